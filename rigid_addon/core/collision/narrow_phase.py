"""The narrow phase: brings a pair's manifolds up to date, by the cheapest means that is safe.

Contacts are speculative: a point is kept as far out as its bodies can close within the horizon, at their present
velocities and with a margin for a change of them. Bodies that have hardly moved against each other keep their points
and only measure them again, an idea that Koma takes from Box3D. Otherwise they are searched from the last axis.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import finish_stowing, move_items, prefetch, prefetch_items, resize
from ..compiled.team import call_with, share
from ..math.algebra import (
    IDENTITY,
    ZERO,
    Mat3,
    Twist,
    Vec3,
    across,
    at_arm,
    cross,
    dot,
    inverse,
    matrix,
    norm,
)
from ..state.bodies import DYNAMIC, FAILED, State, axes_at, is_movable, pose_at
from ..state.constants import (
    BACKED,
    COARSE_RESIDUAL,
    CONCAVE_MARGIN,
    GRAZE,
    LONGEST_TURN,
    NEARLY,
    REUSE,
    ROUND_REUSE,
    SHOWN_BULGE,
    SKIN,
)
from ..state.contacts import ContactPoint, Finding, Footing, Manifold, Pair
from ..state.curved import Foot
from ..state.island import FIRST_LOOK, MENDING, SECOND_LOOK
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import CYLINDER, TRIANGLE, Collider
from ..state.workspace import Workspace
from .broad_phase import closest_approach
from .concave_pair import collide_concave
from .convex import choose_piece, fetch_hull, place_body
from .convex_pair import collide_convex
from .pairs import begin_step, copy_manifolds, drift_since_search, link_of, lose_touch
from .settling import measure_curves
from .smooth_pair import follow_or_sow, refine_pair

PAIRS_A_TICKET = 12


@kernel
def _may_collide(scene: Scene, pair: Pair) -> bool:
    index = scene.first_joints[pair.b] if scene.first_joints[pair.a] >= 0 else -1
    while index >= 0:
        joint = scene.joints[index]
        if joint.a + joint.b == pair.a + pair.b and not joint.collide and joint.state.broken_at == math.inf:
            return False
        index = joint.next_of_a if joint.a == pair.b else joint.next_of_b
    share_a_group = scene.bodies[pair.a].groups & scene.bodies[pair.b].groups != 0
    return share_a_group and scene.states[pair.a].mode != FAILED and scene.states[pair.b].mode != FAILED


@kernel
def _is_bonded(pair: Pair) -> bool:
    bonded = False
    for manifold in pair.manifolds:
        bonded |= manifold.bonded
    if not bonded:
        pair.searched_to = -math.inf  # its points were glued in place, not found there
    return bonded


@inlined_kernel
def _allow_bulge(foot: Foot, shape: Collider, other_size: float) -> float:
    """Returns the most that the other body will meet."""
    foot.most_bulge = SHOWN_BULGE * other_size if shape.least_bulge < SHOWN_BULGE * other_size else 0.0
    foot.is_smooth = shape.bulge < foot.most_bulge
    return min(shape.bulge, foot.most_bulge)


@kernel
def _search_pair(scene: Scene, search: Search, pair: Pair, shape_a: Collider, shape_b: Collider) -> None:
    copy_manifolds(search.old_manifolds, pair.manifolds)
    resize(pair.manifolds, 0)
    place_body(search.a, shape_a, IDENTITY, ZERO, search.size)
    place_body(search.b, shape_b, search.axes, search.origin, search.size)
    if min(shape_a.wrapper, shape_b.wrapper) >= 0:
        fetch_hull(scene, search, shape_a)
        fetch_hull(scene, search, shape_b)
        choose_piece(scene, search.a, shape_a, shape_a.wrapper, 0.0)
        choose_piece(scene, search.b, shape_b, shape_b.wrapper, 0.0)
    pair.bulge = _allow_bulge(search.refinement.a, shape_a, scene.bodies[pair.b].size)
    pair.bulge += _allow_bulge(search.refinement.b, shape_b, scene.bodies[pair.a].size)
    search.refinement.bulge = pair.bulge
    if pair.bulge > 0:
        call_with(scene, follow_or_sow, search, pair, 0)
        if not search.refinement.is_sowing:
            return
    resize(pair.curves, 0)
    pair.searched_to = search.margin
    if min(shape_a.wrapper, shape_b.wrapper) < 0 or not collide_convex(scene, search, pair):
        call_with(scene, collide_concave, search, pair, 0)
    elif not pair.is_convex:
        resize(pair.piece_traces, 0)  # they would fall behind
    if pair.bulge > 0:
        call_with(scene, refine_pair, search, pair, 0)
    elif max(shape_a.kind, shape_b.kind) == CYLINDER:
        call_with(scene, measure_curves, search, pair, 0)


@kernel
def _measure_points(pair: Pair, a: State, b: State, axes_a: Mat3, axes_b: Mat3, horizon: float, ready: float) -> None:
    for manifold in pair.manifolds:
        normal = (axes_b if manifold.carried_by_b else axes_a) @ manifold.own_normal
        manifold.normal, manifold.may_close = normal, manifold.bonded
        for index in range(manifold.count):
            point = manifold.points[index]
            arm_a, arm_b = axes_a @ point.on_a, axes_b @ point.on_b
            opening = pair.offset + arm_b - arm_a
            point.gap = dot(opening, normal)
            # The point belongs to the body whose corner it is, and slides over the face that carries the normal.
            point.arm = arm_b - across(opening, normal) if manifold.carried_by_b else arm_b
            velocity = b.velocity + cross(b.spin, arm_b) - a.velocity - cross(a.spin, arm_a)
            closing = max(-dot(velocity + manifold.surface_velocity, normal), 0.0)
            closing += norm(velocity) * LONGEST_TURN / 2 if manifold.curve and pair.bulge else 0.0  # it may bend in
            manifold.may_close |= point.gap - closing * horizon < ready
        pair.may_close |= manifold.may_close


@kernel
def _update_pair(scene: Scene, search: Search, pair: Pair) -> None:
    elapsed, horizon, pair.may_close = search.elapsed, search.horizon, False
    if not _may_collide(scene, pair):
        lose_touch(pair, math.inf)
        return
    body_a, body_b, a, b = scene.bodies[pair.a], scene.bodies[pair.b], scene.states[pair.a], scene.states[pair.b]
    shape_a, shape_b = scene.colliders[body_a.collider], scene.colliders[body_b.collider]
    pose_a, pose_b = pose_at(a, elapsed), pose_at(b, elapsed)
    axes_a, rotation = axes_at(a, elapsed), inverse(pose_a.rotation) * pose_b.rotation
    pair.offset = pose_b.position - pose_a.position
    origin = pair.offset @ axes_a

    # Seen from a, b's origin travels nearly straight. All else that can close a gap within the horizon h goes into
    #     slack = g h²/2 (fall) + δv h + push (stray) + the bend of that path + ω r h (swing) + u h (warp of a surface)
    spin_a = a.spin if shape_a.kind <= TRIANGLE else ZERO
    motion = Twist(b.velocity - at_arm(Twist(a.velocity, spin_a), pair.offset), b.spin - spin_a)
    travel, turn = norm(motion.linear) * horizon, norm(spin_a) * horizon
    fall = max(norm(body_a.acceleration), norm(body_b.acceleration)) * horizon * (horizon + max(a.lag, b.lag)) / 2
    stray = (a.stray_speed + b.stray_speed) * horizon + a.stray_push + b.stray_push
    widest = body_b.radius * (1 if pair.is_convex else CONCAVE_MARGIN)
    unnoticed = SKIN / 2 * max(body_a.size * (a.mode == DYNAMIC), body_b.size * (b.mode == DYNAMIC))
    pair.is_narrow, stray = stray > widest or unnoticed > SKIN * pair.size, min(stray, widest)
    pair.margin = fall + stray + NEARLY * pair.size
    ready = pair.margin + (travel + norm(pair.offset) * turn) * min(turn, 2.0)
    swing = min(b.swing_rate * shape_b.radius * horizon + turn * body_b.swing_radius, 2 * shape_b.radius)
    swing += a.swing_rate * shape_a.radius * horizon if shape_a.kind > TRIANGLE else 0.0
    warp = (shape_a.surface_speed + shape_b.surface_speed) * horizon
    slack = ready + swing + warp

    pair.glued = pair.glued and _is_bonded(pair)
    drift = drift_since_search(pair, origin, rotation, shape_b.radius)
    is_round = shape_a.kind > TRIANGLE or shape_b.kind > TRIANGLE or len(pair.curves) > 0
    round_reuse = ROUND_REUSE + (COARSE_RESIDUAL * search.crowding if pair.bulge else 0.0)
    points_hold = len(pair.manifolds) == 0 or drift < (round_reuse if is_round else REUSE) * pair.size
    still_known = points_hold and drift + travel + slack < pair.searched_to and not (shape_a.deforms or shape_b.deforms)
    radii, depth = shape_a.radius + shape_b.radius, pair.margin + warp + SKIN * pair.size
    if pair.glued or (still_known and len(search.covers) == 0):
        pair.gap = 0.0 if pair.glued else pair.searched_gap - drift
    elif closest_approach(pair.offset, (b.velocity - a.velocity) * horizon) > radii + depth:
        lose_touch(pair, norm(pair.offset) - radii)
    else:
        search.axes, search.origin, search.world_axes = matrix(rotation), origin, axes_a
        search.motion = Twist(motion.linear @ axes_a, motion.angular @ axes_a)
        search.travel = search.motion.linear * horizon
        search.size, search.margin, search.depth = pair.size, slack + SKIN * pair.size, depth
        search.stray = stray
        _search_pair(scene, search, pair, shape_a, shape_b)
        pair.searched, pair.searched_position, pair.searched_rotation = True, origin, rotation
        pair.gap = pair.searched_gap
        if len(pair.manifolds) == 0:  # bodies that were to pass each other may yet be knocked together
            pair.searched_to = min(pair.searched_to, pair.searched_gap)
    if len(pair.manifolds):
        _measure_points(pair, a, b, axes_a, axes_at(b, elapsed), horizon, ready + swing * swing / shape_b.radius)


@inlined_kernel
def holds_firm(scene: Scene, index: int, up: Vec3) -> bool:
    """Against a push down this normal. A body that gives way bares its neighbours' edges, as a brick in a wall does."""
    state, gravity = scene.states[index], scene.bodies[index].acceleration
    return (state.mode != DYNAMIC) | (dot(state.trend.linear - gravity, up) > BACKED * norm(gravity))


@inlined_kernel
def on_ground(pair: Pair, mover: int, manifold: Manifold, point: ContactPoint) -> Vec3:
    """On the other body, from the mover's origin, in world axes."""
    return point.arm - manifold.normal * point.gap if mover == pair.b else point.arm + pair.offset


@kernel
def _note_finding(scene: Scene, pair: Pair, finding: Finding, footing: Footing) -> None:
    finding.a, finding.b, finding.may_close, finding.is_narrow = pair.a, pair.b, pair.may_close, pair.is_narrow
    finding.is_meeting = finding.backs_a = finding.backs_b = False
    finding.count = pair.manifolds[0].count if len(pair.manifolds) == 1 else 0
    if finding.count:
        manifold, point = pair.manifolds[0], pair.manifolds[0].points[0]
        footing.normal, footing.clearance = manifold.normal, GRAZE * pair.size + manifold.slide
        footing.under_a, footing.under_b = (
            on_ground(pair, pair.a, manifold, point),
            on_ground(pair, pair.b, manifold, point),
        )
    for manifold in pair.manifolds:
        if manifold.may_close:
            force = 0.0
            for index in range(manifold.count):
                force += manifold.points[index].force
            finding.is_meeting |= (finding.work > 0) | (force == 0)
            finding.backs_a |= is_movable(scene.states[pair.a]) & holds_firm(scene, pair.b, -manifold.normal)
            finding.backs_b |= is_movable(scene.states[pair.b]) & holds_firm(scene, pair.a, manifold.normal)


@task
def update_pairs(scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    """The island's, at the time and for the horizon of its plan. A second look takes only those with covers."""
    pairs, plan, search = workspace.island.pairs, workspace.plan, own.search
    search.elapsed, search.horizon, search.crowding = plan.elapsed, plan.horizon, plan.crowding
    search.look = plan.looks & 0xFFFF
    resize(search.fetched_in, len(scene.hulls))
    for place in range(first, last):
        finding, pair = workspace.findings[place], scene.pairs[pairs[place]]
        if plan.look == SECOND_LOOK and not finding.is_meeting:
            continue
        if plan.look == MENDING and not finding.outran:
            finding.work, finding.is_meeting = 0.0, False
            continue
        prefetch(scene.pairs[pairs[min(place + 6, len(pairs) - 1)]], 0.0, 0.5)
        soon = scene.pairs[pairs[min(place + 2, last - 1)]]  # another thread may be moving a later one's list
        if len(soon.manifolds):
            prefetch(soon.manifolds[0], 0.0, 0.9)
        prefetch(soon, 0.5, 0.5 + (0.375 if soon.is_convex else 0.5) * soon.is_restless)
        if not pair.is_convex and pair.is_restless:
            prefetch_items(pair.front, 0, len(pair.front))
            prefetch_items(pair.piece_traces, 0, len(pair.piece_traces))
        if plan.look == FIRST_LOOK:
            begin_step(pair, scene.number)
        search.work, could_close = finding.work if plan.look == SECOND_LOOK else 0.0, pair.may_close
        if plan.look == SECOND_LOOK:
            move_items(search.covers, workspace.seams[place].covers)
        _update_pair(scene, search, pair)
        resize(search.covers, 0)
        pair.is_restless = search.work > 0
        finding.work = search.work
        if could_close != pair.may_close:  # a write takes the link's neighbours from other cores' caches
            link_of(scene, pair).may_close = pair.may_close
        _note_finding(scene, pair, finding, workspace.footings[place])
    if plan.look == FIRST_LOOK and len(pairs):
        finish_stowing()


@kernel
def look_at_pairs(scene: Scene, workspace: Workspace, look: int) -> None:
    workspace.plan.look, workspace.plan.looks = look, workspace.plan.looks + 1
    resize(workspace.findings, len(workspace.island.pairs))
    resize(workspace.footings, len(workspace.island.pairs))
    resize(workspace.seams, len(workspace.island.pairs))
    # A second look passes most pairs by.
    share(scene, workspace, update_pairs, len(workspace.findings), PAIRS_A_TICKET * (16 if look == SECOND_LOOK else 1))
