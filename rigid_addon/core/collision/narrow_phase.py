"""The narrow phase: brings a pair's manifolds up to date, by the cheapest means that is safe.

Bodies that have hardly moved against each other keep their points and only measure them again, an idea that Koma
takes from Box3D. Otherwise they are searched afresh, starting from the last separating axis.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import copy_list, prefetch, resize
from ..compiled.team import share
from ..math.algebra import (
    Z_AXIS,
    ZERO,
    Mat3,
    Quat,
    Twist,
    Vec3,
    across,
    at_arm,
    chord,
    cross,
    dot,
    inverse,
    matrix,
    norm,
    unit,
)
from ..state.bodies import DYNAMIC, FAILED, KINEMATIC, WAITING, Body
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import SPHERE, TRIANGLE, Collider
from ..state.tolerances import MOST_REACH, SKIN
from ..state.workspace import Workspace
from .concave_pair import collide_concave
from .convex import IDENTITY, choose_piece, place_body
from .convex_pair import collide_convex

REUSE = 1e-2  # of the size: how far two bodies may move against each other on the same points
MOST_CONVEX_REACH = 3.0  # sizes: a convex pair has only one manifold, so it can afford to look farther
READY = 2e-3  # of the size: a manifold that may come this close goes to the solver


@kernel
def pose_at(body: Body, elapsed: float) -> tuple[Vec3, Quat]:
    """Islands move their own bodies, but a driven body serves many, each at its own time within the step."""
    if body.mode != KINEMATIC or elapsed == 0:
        return body.position, body.rotation
    half_angle = norm(body.spin) * elapsed / 2
    turn = Quat(math.cos(half_angle), unit(body.spin) * math.sin(half_angle))
    return body.position + body.velocity * elapsed, turn * body.rotation


@kernel
def _may_collide(scene: Scene, pair: Pair) -> bool:
    a, b = scene.bodies[pair.a], scene.bodies[pair.b]
    if a.groups & b.groups == 0 or a.mode == FAILED or b.mode == FAILED:
        return False
    index = b.first_joint if a.first_joint >= 0 else -1
    while index >= 0:
        joint = scene.joints[index]
        if joint.a + joint.b == pair.a + pair.b and not (joint.collide or joint.broken):
            return False
        index = joint.next_of_a if joint.a == pair.b else joint.next_of_b
    held_together = pair.glued or (scene.time == 0 and min(a.glue, b.glue) > 0)  # until they are released
    return a.mode == DYNAMIC or b.mode == DYNAMIC or a.mode == WAITING or b.mode == WAITING or held_together


@inlined_kernel
def swing_speed(body: Body, collider: Collider) -> float:
    """The fastest that spin can move a body's surface. Spin about an axis of symmetry moves none of it."""
    if collider.kind <= TRIANGLE:
        return norm(body.spin) * collider.radius + collider.surface_speed
    return 0.0 if collider.kind == SPHERE else norm(across(body.spin, body.axes @ Z_AXIS)) * collider.radius


@inlined_kernel
def _reach(scene: Scene, pair: Pair) -> float:
    a, b = scene.bodies[pair.a], scene.bodies[pair.b]
    is_convex = scene.colliders[a.collider].piece_count + scene.colliders[b.collider].piece_count == 2
    return min(max(a.reach, b.reach), (MOST_CONVEX_REACH if is_convex else MOST_REACH) * pair.size)


@kernel
def _is_bonded(pair: Pair) -> bool:
    bonded = False
    for manifold in pair.manifolds:
        bonded |= manifold.bonded
    if not bonded:
        pair.searched_to = -math.inf  # its points were glued in place, not found there
    return bonded


@kernel
def _search_pair(scene: Scene, search: Search, pair: Pair, shape_a: Collider, shape_b: Collider) -> None:
    copy_list(search.old_manifolds, pair.manifolds)
    resize(pair.manifolds, 0)
    pair.searched_to = search.margin
    place_body(search.a, shape_a, IDENTITY, ZERO)
    place_body(search.b, shape_b, search.axes, search.origin)
    if shape_a.kind == TRIANGLE or shape_b.kind == TRIANGLE or shape_a.piece_count + shape_b.piece_count > 2:
        collide_concave(scene, search, pair, shape_a, shape_b)
    else:
        choose_piece(scene, search.a, shape_a, 0, 0.0)
        choose_piece(scene, search.b, shape_b, 0, 0.0)
        collide_convex(scene, search, pair)


@kernel
def _measure_points(pair: Pair, a: Body, b: Body, axes_a: Mat3, axes_b: Mat3, horizon: float, ready: float) -> None:
    for manifold in pair.manifolds:
        normal = (axes_b if manifold.carried_by_b else axes_a) @ manifold.own_normal
        manifold.normal, manifold.may_close = normal, manifold.bonded
        for index in range(manifold.count):
            point = manifold.points[index]
            arm_a, arm_b = axes_a @ point.on_a, axes_b @ point.on_b
            point.opening = pair.offset + arm_b - arm_a
            point.gap = dot(point.opening, normal)
            # The point belongs to the body whose corner it is, and slides over the face that carries the normal.
            point.arm = arm_b - across(point.opening, normal) if manifold.carried_by_b else arm_b
            velocity = b.velocity + cross(b.spin, arm_b) - a.velocity - cross(a.spin, arm_a) + manifold.surface_velocity
            closing = max(-dot(velocity, normal), 0.0)
            manifold.may_close |= point.gap - closing * horizon < ready
            if point.gap - closing * horizon < ready - pair.reach:
                pair.closing = max(pair.closing, closing)
        pair.may_close |= manifold.may_close


@kernel
def _update_pair(scene: Scene, search: Search, pair: Pair, elapsed: float) -> None:
    pair.may_close, pair.closing, pair.reach = False, 0.0, _reach(scene, pair)
    if not _may_collide(scene, pair):
        resize(pair.manifolds, 0)
        pair.gap, pair.searched_to, pair.stamp = math.inf, -math.inf, 0
        return
    a, b, horizon = scene.bodies[pair.a], scene.bodies[pair.b], scene.step - elapsed
    shape_a, shape_b = scene.colliders[a.collider], scene.colliders[b.collider]
    (position_a, rotation_a), (position_b, rotation_b) = pose_at(a, elapsed), pose_at(b, elapsed)
    axes_a, rotation = matrix(rotation_a), inverse(rotation_a) * rotation_b
    pair.offset = position_b - position_a
    origin = pair.offset @ axes_a

    # Seen from a, b's origin travels nearly straight. All else that can close a gap goes into the slack.
    is_round = shape_a.kind > TRIANGLE or shape_b.kind > TRIANGLE
    spin_a = a.spin if shape_a.kind <= TRIANGLE else ZERO
    motion = Twist(b.velocity - at_arm(Twist(a.velocity, spin_a), pair.offset), b.spin - spin_a)
    travel, turn = norm(motion.linear) * horizon, norm(spin_a) * horizon
    fall = max(norm(a.acceleration), norm(b.acceleration)) * horizon**2
    ready = fall + pair.reach + (travel + norm(pair.offset) * turn) * min(turn, 2.0) + READY * pair.size
    swing = min(swing_speed(b, shape_b) * horizon + turn * shape_b.radius, 2 * shape_b.radius)
    swing += (swing_speed(a, shape_a) if shape_a.kind > TRIANGLE else shape_a.surface_speed) * horizon
    slack = ready + swing + shape_b.surface_speed * horizon

    pair.glued = pair.glued and _is_bonded(pair)
    drift = norm(origin - pair.searched_position) + chord(rotation, pair.searched_rotation) * shape_b.radius
    points_hold = len(pair.manifolds) == 0 or (drift < REUSE * pair.size and not is_round)
    still_known = points_hold and drift + travel + slack < pair.searched_to and not (shape_a.deforms or shape_b.deforms)
    balls_apart = norm(pair.offset) - shape_a.radius - shape_b.radius
    if pair.glued or still_known:
        pair.gap = pair.searched_gap - drift
    elif balls_apart > travel + slack + SKIN * pair.size:
        resize(pair.manifolds, 0)
        pair.gap, pair.searched_to, pair.stamp = balls_apart, -math.inf, 0
        return
    else:
        search.axes, search.origin, search.world_axes = matrix(rotation), origin, axes_a
        search.motion = Twist(motion.linear @ axes_a, motion.angular @ axes_a)
        search.up = unit(-(a.acceleration if a.mode == DYNAMIC else b.acceleration)) @ axes_a
        search.elapsed, search.horizon, search.size, search.margin = (
            elapsed,
            horizon,
            pair.size,
            slack + SKIN * pair.size,
        )
        _search_pair(scene, search, pair, shape_a, shape_b)
        pair.searched_position, pair.searched_rotation, pair.gap = origin, rotation, pair.searched_gap
    pair.stamp = scene.stamp
    if len(pair.manifolds):
        _measure_points(pair, a, b, axes_a, matrix(rotation_b), horizon, ready + swing * swing / shape_b.radius)


@task
def update_listed_pairs(scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    """Of workspace.pairs, at workspace.elapsed."""
    for place in range(first, last):
        prefetch(scene.pairs[workspace.pairs[min(place + 6, last - 1)]], 0.6)
        soon = scene.pairs[workspace.pairs[min(place + 2, last - 1)]]
        if len(soon.manifolds):
            prefetch(soon.manifolds[0], 0.8)
        prefetch(scene.bodies[soon.a], 0.5)
        prefetch(scene.bodies[soon.b], 0.5)
        pair = scene.pairs[workspace.pairs[place]]
        a, b = scene.bodies[pair.a], scene.bodies[pair.b]
        if workspace.contacts_stale or _reach(scene, pair) > 2 * pair.reach + READY * pair.size:
            _update_pair(scene, own.search, pair, workspace.elapsed)
        elif pair.stamp != scene.stamp and (a.moves or b.moves or pair.gap == math.inf):
            _update_pair(scene, own.search, pair, workspace.elapsed)
            # A moving body always keeps an eye on walls, however wrong the forecast of its reach may be.
            if len(pair.manifolds) == 0 and pair.gap < math.inf and a.mode == DYNAMIC and b.mode == DYNAMIC:
                scene.watches[workspace.pairs[place]].safe_until = pair.gap + a.odometer + b.odometer


@task
def find_contacts(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    near, ahead, count = scene.near_pairs, scene.odometers_ahead, 0
    resize(near, len(scene.watches))
    for index in range(len(scene.watches)):
        watch = scene.watches[index]
        near[count] = index
        count += (watch.a >= 0) & (ahead[max(watch.a, 0)] + ahead[watch.b] > watch.safe_until)
    resize(near, count)
    copy_list(workspace.pairs, near)
    workspace.elapsed, workspace.contacts_stale = 0.0, False
    share(scene, workspace, update_listed_pairs, count, 64)
