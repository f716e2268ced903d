"""Check and redo. Contacts are found for the motion that bodies have, and this finds where they went further."""

from ..collision.broad_phase import box_in_envelope, find_pairs, gather_notes
from ..collision.convex import choose_piece, place_body
from ..collision.front import check_front
from ..collision.gjk import separate
from ..collision.mid_phase import find_near_pairs
from ..collision.narrow_phase import PAIRS_A_TICKET, look_at_pairs
from ..collision.pairs import colliders_of, forget_contacts
from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.records import List
from ..compiled.team import call, call_with, share
from ..integration.drift import BODIES_A_TICKET, shift_of
from ..islands.waking import enrol, is_struck, wake
from ..math.algebra import (
    IDENTITY,
    STILL,
    ZERO,
    Pose,
    Twist,
    Vec3,
    dot,
    half_width,
    inverse,
    matrix,
    norm,
    rotate,
    small_turn,
    stride,
    unit,
)
from ..state.bodies import axes_at, pose_at
from ..state.constants import MISSED_OVERLAP, SKIN, VISIBLE, WIDENING
from ..state.contacts import Pair
from ..state.island import LATER_LOOK
from ..state.problem import IMMOVABLE
from ..state.scene import NOWHERE, SLEEPER, Scene
from ..state.search import Search
from ..state.shapes import TRIANGLE
from ..state.workspace import Workspace


@inlined_kernel
def _displacement(scene: Scene, workspace: Workspace, index: int) -> tuple[Twist, Twist]:
    """A body's displacement in this interval, and the part of it that its velocity did not foretell."""
    state = scene.states[index]
    foretold = Twist(state.velocity, state.spin) * workspace.plan.interval
    slot = scene.islands.slots[index]
    if slot == IMMOVABLE:
        return foretold, STILL
    shift = shift_of(workspace, slot) + workspace.paths.pushes[slot]
    return shift, shift - foretold


@kernel
def _harmless_overlap(scene: Scene, pair: Pair, coarseness: float) -> float:
    """In m: what the next interval can push apart again, by the way that it was entered."""
    thickness = scene.bodies[pair.a].thickness + scene.bodies[pair.b].thickness
    return max(min(thickness / 2, MISSED_OVERLAP * coarseness * pair.size), SKIN * pair.size)


@kernel
def _may_have_met(scene: Scene, workspace: Workspace, pair: Pair) -> bool:
    """Whether a pair may have run into each other where they had no contact."""
    (shift_a, stray_a), (shift_b, stray_b) = (
        _displacement(scene, workspace, pair.a),
        _displacement(scene, workspace, pair.b),
    )
    radius_a, radius_b = scene.bodies[pair.a].swing_radius, scene.bodies[pair.b].swing_radius
    harmless = _harmless_overlap(scene, pair, workspace.plan.coarseness)
    # A turn of the larger body matters only where the smaller is.
    radius_a = min(radius_a, norm(pair.offset) + scene.bodies[pair.b].radius)
    turned = norm(stray_a.angular) * radius_a + norm(stray_b.angular) * radius_b
    if norm(stray_b.linear - stray_a.linear) + turned <= pair.margin + harmless:
        return False
    swung, travel = norm(shift_a.angular) * radius_a + norm(shift_b.angular) * radius_b, shift_b.linear - shift_a.linear
    if not (pair.is_convex and pair.searched):
        return norm(travel) + swung > pair.gap + harmless
    if pair.may_close:  # its plane stops all straight travel
        return turned > pair.margin + harmless
    axis = axes_at(scene.states[pair.a], workspace.plan.elapsed) @ pair.trace.axis
    return swung - dot(travel, axis) > pair.gap + harmless


@kernel
def _pose_at_end(scene: Scene, workspace: Workspace, index: int, origin: Vec3) -> Pose:
    shift, start = _displacement(scene, workspace, index)[0], pose_at(scene.states[index], workspace.plan.elapsed)
    return Pose(origin + shift.linear, small_turn(shift.angular) * start.rotation)


@kernel
def _ends_clear(scene: Scene, workspace: Workspace, search: Search, pair: Pair) -> bool:
    """Whether b's wrapper ends with a harmless overlap of a's, or of a's triangles, and cannot have crossed them."""
    shift_a, shift_b = _displacement(scene, workspace, pair.a)[0], _displacement(scene, workspace, pair.b)[0]
    a, b, (shape_a, shape_b) = scene.bodies[pair.a], scene.bodies[pair.b], colliders_of(scene, pair)
    swung = norm(shift_a.angular) * a.swing_radius + norm(shift_b.angular) * b.swing_radius
    thickness = half_width(shape_b.bounds) + (half_width(shape_a.bounds) if shape_a.wrapper >= 0 else 0.0)
    if shape_b.wrapper < 0 or norm(shift_b.linear - shift_a.linear) + swung > pair.gap + thickness:
        return False
    end_a, end_b = _pose_at_end(scene, workspace, pair.a, ZERO), _pose_at_end(scene, workspace, pair.b, pair.offset)
    search.axes = matrix(inverse(end_a.rotation) * end_b.rotation)
    search.origin = rotate(inverse(end_a.rotation), end_b.position - end_a.position)
    place_body(search.a, shape_a, IDENTITY, ZERO, pair.size)
    place_body(search.b, shape_b, search.axes, search.origin, pair.size)
    allowed = _harmless_overlap(scene, pair, workspace.plan.coarseness) * workspace.plan.leniency / 2
    search.size, search.travel, search.margin, search.simplex.count = pair.size, ZERO, pair.bulge - allowed, 0
    if shape_a.kind == TRIANGLE:
        call_with(scene, check_front, search, pair, 0)
        return search.is_clear
    if shape_a.wrapper < 0:
        return False
    choose_piece(scene, search.a, shape_a, shape_a.wrapper, 0.0)
    choose_piece(scene, search.b, shape_b, shape_b.wrapper, 0.0)
    return separate(scene, search, pair.trace.axis if pair.searched else unit(search.origin), 0.0)[1] > search.margin


@task
def _check_pairs(scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    pairs, outcomes, own.search.crowding = workspace.island.pairs, scene.outcomes, workspace.plan.crowding
    for place in range(first, last):
        finding, pair = workspace.findings[place], scene.pairs[pairs[place]]
        is_suspect = finding.is_narrow or outcomes[finding.a].strayed or outcomes[finding.b].strayed
        may_have_met = is_suspect and _may_have_met(scene, workspace, pair)
        finding.outran = may_have_met and not _ends_clear(scene, workspace, own.search, pair)
        if finding.outran:
            workspace.plan.is_mending = True


@task
def _check_bodies(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    plan, outcomes = workspace.plan, scene.outcomes
    fading = 0.5 ** (plan.interval / scene.usual_step)
    for slot in range(first, last):
        index = workspace.island.movers[slot]
        body, state = scene.bodies[index], scene.states[index]
        surprise, push = _displacement(scene, workspace, index)[1], workspace.paths.pushes[slot]
        foreseen = state.stray_speed * plan.interval + state.stray_push + SKIN / 2 * body.size
        # A second attempt keeps most pairs' old margins.
        strayed = stride(surprise, body.swing_radius) > foreseen
        outcomes[index].strayed = strayed or (plan.attempts > 0 and outcomes[index].strayed)
        fall = norm(body.acceleration) * plan.interval * (plan.interval / 2 + state.lag)
        stray = max(stride(surprise - push, body.swing_radius) - fall, 0.0)
        state.stray_speed = max(WIDENING * stray / plan.interval, state.stray_speed * fading)
        state.stray_push = max(WIDENING * stride(push, body.swing_radius), state.stray_push * fading)


@kernel
def kept_to_margins(scene: Scene, workspace: Workspace) -> bool:
    """Whether the interval's contacts covered its motion. Either way, each body's margin learns from it."""
    share(scene, workspace, _check_bodies, workspace.problem.count, BODIES_A_TICKET)
    share(scene, workspace, _check_pairs, len(workspace.findings), 16 * PAIRS_A_TICKET)
    return not workspace.plan.is_mending


@kernel
def name_the_outrun(scene: Scene, workspace: Workspace) -> None:
    """For an interval that has to stand though it failed its check. The other bodies are none the worse."""
    for finding in workspace.findings:
        if finding.outran:
            for index in (finding.a, finding.b):
                if scene.islands.slots[index] != IMMOVABLE:  # other threads may be at work on the rest
                    scene.outcomes[index].unconverged = True


@kernel
def widen_if_escaped(scene: Scene, index: int, outgrown: List[int]) -> None:
    allowed, went = scene.broad_phase.proxies[index].envelope, scene.outcomes[index].envelope
    if went.stray + max(went.swing - allowed.swing, 0.0) > allowed.stray:
        allowed.stray = max(allowed.stray, WIDENING * went.stray + SKIN * scene.bodies[index].size)
        allowed.swing = max(allowed.swing, WIDENING * went.swing)
        box_in_envelope(scene, index, outgrown)
        if not scene.islands.has_escapee:  # a write would take the record from other cores' caches
            scene.islands.has_escapee = True


@kernel
def _travel(scene: Scene, pair: Pair) -> float:
    """How far two bodies have moved against each other in the step."""
    a, b = pose_at(scene.states[pair.a], scene.step), pose_at(scene.states[pair.b], scene.step)
    travel = b.position - scene.starts[pair.b].position - a.position + scene.starts[pair.a].position
    return norm(travel) + scene.outcomes[pair.a].envelope.swing + scene.outcomes[pair.b].envelope.swing


@kernel
def _reopen(scene: Scene, index: int, wariness: float) -> None:
    """Takes back the step of a body's island, whose envelopes are to allow for this share of their travel."""
    islands, number = scene.islands, scene.islands.islanders[index].island
    if islands.islanders[index].role < SLEEPER or islands.islanders[index].is_due:
        return
    for place in range(islands.starts[number], islands.starts[number + 1]) if number != NOWHERE else range(0):
        member, proxy = islands.bodies[place], scene.broad_phase.proxies[islands.bodies[place]]
        if islands.islanders[member].role != SLEEPER and not islands.islanders[member].is_due:
            enrol(scene, member, True)
            proxy.wariness = max(proxy.wariness, wariness)
    scene.rests[index].asleep, scene.redo = False, True
    enrol(scene, index, True)


@task
def find_missed_contacts(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Among the pairs that were not near, but would have been had the envelopes been known."""
    suspects, outcomes, plan = workspace.island.pairs, scene.outcomes, workspace.plan
    if not scene.islands.has_escapee:
        return
    scene.islands.has_escapee, scene.broad_phase.only_opens = False, True
    gather_notes(scene, scene.broad_phase.outgrown)
    call(scene, workspace, find_pairs)
    call(scene, workspace, find_near_pairs)
    scene.broad_phase.only_opens = False
    plan.elapsed, plan.horizon = scene.step, 0.0
    look_at_pairs(scene, workspace, LATER_LOOK)
    for index in suspects:
        pair = scene.pairs[index]
        thickness = scene.bodies[pair.a].thickness + scene.bodies[pair.b].thickness
        across = thickness + min(thickness, pair.size)
        coarseness = max(outcomes[pair.a].coarseness, outcomes[pair.b].coarseness)
        harmless = max(VISIBLE * pair.size, _harmless_overlap(scene, pair, coarseness) * coarseness)
        if pair.gap < -harmless or _travel(scene, pair) > pair.gap + across:
            _reopen(scene, pair.a, 1.0)
            _reopen(scene, pair.b, 1.0)
        forget_contacts(scene, index)  # they are of the step's end


@task
def find_struck_sleepers(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    islands = scene.islands
    for place in range(islands.starts[islands.first], len(islands.bodies)):
        index = islands.bodies[place]
        if islands.islanders[index].role == SLEEPER and is_struck(scene, index):
            wake(scene, index)
            _reopen(scene, index, 0.0)
