"""Manifolds -> blocks at the start of an interval, and forces back to the manifolds at its end."""

import math

from ..collision.narrow_phase import swing_speed
from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import one_more, prefetch, resize, zero
from ..math.algebra import STILL, TINY, ZERO, Mat3, Twist, Vec3, across, cross, dot, norm, perpendicular, square, stride
from ..state.bodies import DYNAMIC, KINEMATIC, WAITING, Body, State
from ..state.constants import (
    CRUSHED,
    HARD_LANDING,
    LEAST_BOUNCE,
    LEAST_SPEED,
    LONGEST_ROCK,
    LONGEST_TURN,
    MISMATCH,
    NEARLY,
    PAIR_WORK,
    SMOOTH_TURN,
    SUPPORT,
)
from ..state.contacts import MOST_POINTS, Manifold, Pair
from ..state.island import Contact, Survey
from ..state.problem import IMMOVABLE, Block
from ..state.scene import Scene
from ..state.shapes import TRIANGLE
from ..state.workspace import Workspace
from .bend import bend_at_corners, bend_on_curves
from .blocks import find_mobilities, lane_at, lane_motion, note_extent
from .colouring import add_edge, assign_lanes, connect_lanes
from .glue import has_yielded, measure_slip, misfit

BLOCKS_A_TICKET = 4
ABSENT = 1e30  # m: the gap of a point that a lane does not have


@inlined_kernel
def carried_motion(state: State) -> Twist:
    return Twist(state.velocity, state.spin) if state.mode == KINEMATIC else STILL


@inlined_kernel
def _list_contact(workspace: Workspace, a: int, b: int, pair: int, manifold: int, count: int) -> None:
    source = one_more(workspace.constraints.sources)
    source.pair, source.manifold = pair, manifold
    add_edge(workspace.problem, a, b, count)


@kernel
def list_contacts(scene: Scene, workspace: Workspace) -> None:
    """Those that can move a body, or set off one that is waiting."""
    problem, pairs, work = workspace.problem, workspace.island.pairs, workspace.plan.work
    resize(problem.edges, 0)
    resize(workspace.constraints.sources, 0)
    for place in range(len(pairs)):
        finding = workspace.findings[place]
        work += PAIR_WORK + finding.work
        if not finding.may_close:
            continue
        a, b = scene.islands.slots[finding.a], scene.islands.slots[finding.b]
        if (
            max(a, b) == IMMOVABLE
            and scene.states[finding.a].mode + scene.states[finding.b].mode != WAITING + KINEMATIC
        ):
            continue
        if finding.count:
            _list_contact(workspace, a, b, pairs[place], 0, finding.count)
            continue
        manifolds = scene.pairs[pairs[place]].manifolds
        for number in range(len(manifolds)):
            if manifolds[number].may_close:
                _list_contact(workspace, a, b, pairs[place], number, manifolds[number].count)
    workspace.plan.work = work
    assign_lanes(problem)
    resize(workspace.constraints.contacts, len(problem.edge_in_lane))
    resize(workspace.constraints.surveys, len(problem.blocks))


@kernel
def _place_points(lane: Block, manifold: Manifold, pair: Pair, share_of_a: float) -> None:
    tangent = perpendicular(manifold.normal)
    frame = Mat3(tangent, cross(manifold.normal, tangent), manifold.normal)
    middle, lowest = ZERO, manifold.points[0]
    for index in range(manifold.count):
        middle += manifold.points[index].arm / manifold.count
        if manifold.points[index].gap < lowest.gap:
            lowest = manifold.points[index]
    # Friction acts at the height of the lowest point, on the surface of the body that gives way.
    origin = middle + manifold.normal * (dot(lowest.arm - middle, manifold.normal) - lowest.gap * share_of_a)
    lane.frame, lane.arm_b, lane.arm_a, lane.count = frame, origin, origin + pair.offset, manifold.count
    for index in range(manifold.count):
        point = manifold.points[index]
        place = frame @ (point.arm - origin)
        lane.points[index].lever, lane.gap[index] = Vec3(1.0, place.y, -place.x), point.gap
        lane.forces.normal[index] = point.force
    friction, rolling = frame @ manifold.friction, frame @ manifold.rolling
    lane.forces.friction = Vec3(friction.x, friction.y, manifold.twist)
    lane.forces.rolling = Vec3(0.0, rolling.x, rolling.y)


@kernel
def _set_thresholds(contact: Contact, lane: Block, gravity: Vec3) -> None:
    strength = norm(gravity)
    # A sideways rebound is brought back by no weight, but friction soon uses a slow one up.
    restoring = abs(dot(gravity, contact.manifold.normal)) + 0.01 * lane.friction * strength
    contact.least_bounce = math.sqrt(2 * restoring * LEAST_BOUNCE * lane.size) + LEAST_SPEED * lane.size
    hard = HARD_LANDING * math.sqrt(strength * lane.size) + contact.least_bounce
    contact.least_impact = min(hard, contact.least_bounce / (contact.restitution + TINY))
    weight = strength / (max(lane.inverse_mass_a, lane.inverse_mass_b) + TINY)
    contact.loaded, contact.due, contact.rebounds, contact.round = 0, math.inf, 0, -1
    for index in range(contact.count):
        contact.loaded |= (lane.forces.normal[index] > SUPPORT * weight or lane.bond > 0) << index


@kernel
def _fill_lane(scene: Scene, lane: Block, contact: Contact, horizon: float) -> None:
    pair, manifold = contact.pair, contact.manifold
    body_a, body_b, a, b = scene.bodies[pair.a], scene.bodies[pair.b], scene.states[pair.a], scene.states[pair.b]
    if not scene.rests[pair.a].asleep:
        lane.inverse_mass_a, lane.inverse_inertia_a = a.inverse_mass, a.inverse_inertia
    if not scene.rests[pair.b].asleep:
        lane.inverse_mass_b, lane.inverse_inertia_b = b.inverse_mass, b.inverse_inertia
    _place_points(lane, manifold, pair, lane.inverse_mass_a / (lane.inverse_mass_a + lane.inverse_mass_b + TINY))
    # The normal may be that of a landing yet to come. On a sphere it still passes through the centre.
    lane.arm_a -= across(lane.arm_a, manifold.normal) if body_a.swing_radius == 0 else ZERO
    lane.arm_b -= across(lane.arm_b, manifold.normal) if body_b.swing_radius == 0 else ZERO
    if a.mode == KINEMATIC or b.mode == KINEMATIC:
        carried_b = carried_motion(b) + Twist(manifold.surface_velocity, ZERO)
        lane.carried_press, lane.carried_slip = lane_motion(lane, carried_motion(a), carried_b)
    if square(body_a.surface_velocity) + square(body_b.surface_velocity) > 0:
        belt = lane.frame @ (b.axes @ body_b.surface_velocity - a.axes @ body_a.surface_velocity)
        lane.carried_slip += Vec3(belt.x, belt.y, 0.0)
    lane.size, lane.spread = pair.size, manifold.spread if manifold.count > 2 else 0.5
    lane.friction = lane.own_friction = math.sqrt(body_a.friction * body_b.friction)
    rolling_body = body_b if b.mode == DYNAMIC else body_a  # the smaller, of those that can roll
    lane.rolling = max(body_a.rolling_friction, body_b.rolling_friction) * rolling_body.size
    contact.roving, contact.leverage = 0.0, 1.0
    if 0 < manifold.curve <= len(pair.curves) and not manifold.bonded:
        bend_on_curves(scene, lane, contact, horizon)
    elif max(scene.colliders[body_a.collider].kind, scene.colliders[body_b.collider].kind) <= TRIANGLE:
        bend_at_corners(scene, lane, contact)
    if manifold.bonded:
        lane.bond = min(body_a.glue, body_b.glue) * manifold.area / manifold.count
        measure_slip(lane, manifold)
    contact.count, contact.restitution = manifold.count, max(body_a.restitution, body_b.restitution)
    _set_thresholds(contact, lane, rolling_body.acceleration)


@kernel
def _turning_rate(scene: Scene, body: Body, state: State) -> float:
    return swing_speed(state, scene.colliders[body.collider]) / body.radius


@kernel
def _concern(lane: Block, overlap: float) -> float:
    """A sweep hardly moves a heavy body that rests on a light one, and by that error it sways and crushes the other."""
    light, heavy = max(lane.inverse_mass_a, lane.inverse_mass_b), min(lane.inverse_mass_a, lane.inverse_mass_b)
    mismatch = min(1 + light / (heavy * MISMATCH), MISMATCH) if heavy else 1.0
    return (light + heavy) * mismatch * ((1 + min(overlap / lane.size, 1.0) / CRUSHED) / lane.size) ** 2


@kernel
def _survey_lane(scene: Scene, workspace: Workspace, lane: Block, contact: Contact, survey: Survey) -> None:
    pair, velocities = contact.pair, workspace.problem.velocities
    body_a, body_b, a, b = scene.bodies[pair.a], scene.bodies[pair.b], scene.states[pair.a], scene.states[pair.b]
    press, slip = lane_motion(lane, velocities[lane.a], velocities[lane.b])
    press, slip = press + lane.carried_press, slip + lane.carried_slip
    speed, force, overlap = -1.0, 0.0, misfit(lane, contact.count) if lane.bond > 0 else 0.0
    for index in range(contact.count):
        lever = lane.points[index].lever
        approach, force = -dot(lever, press), force + lane.forces.normal[index]
        overlap = max(overlap, -lane.gap[index])
        if lane.gap[index] < max(approach, 0.0) * workspace.plan.horizon + NEARLY * lane.size:
            survey.fastest, survey.blow = max(survey.fastest, approach), max(survey.blow, approach / lane.size)
            speed = max(speed, norm(Vec3(approach, slip.x - slip.z * lever.y, slip.y - slip.z * lever.z)))
    turning = max(_turning_rate(scene, body_a, a), _turning_rate(scene, body_b, b))
    contact.overlap, survey.overlap = overlap, max(survey.overlap, overlap / lane.size)
    survey.turning = max(survey.turning, turning / LONGEST_TURN)
    lane.concern = _concern(lane, overlap)
    if speed >= 0:
        survey.motion, survey.touching = survey.motion + math.sqrt(speed / lane.size), survey.touching + 1
        pace = max(stride(velocities[lane.a], body_a.radius), stride(velocities[lane.b], body_b.radius))
        survey.pace += math.sqrt(pace / lane.size)
        # A force F at an arm r stiffens a body against turning by F r, and it rocks at about √(F / m r).
        agility = max(a.inverse_mass / body_a.radius, b.inverse_mass / body_b.radius)
        rocking = math.sqrt(abs(force) * contact.leverage * agility)
        survey.rocking = max(survey.rocking, rocking / LONGEST_ROCK)
        survey.sliding = max(survey.sliding, max(speed / body_b.radius, contact.roving) / LONGEST_ROCK)
        turning = max(turning, contact.roving)
    survey.swinging = max(survey.swinging, turning / SMOOTH_TURN)


@inlined_kernel
def _fetch_ahead(scene: Scene, workspace: Workspace, number: int) -> None:
    """The manifolds of the next block, and the pairs of the one after."""
    edges, sources = workspace.problem.edge_in_lane, workspace.constraints.sources
    for place in range((number + 1) * LANES, min((number + 3) * LANES, len(edges))):
        if edges[place] >= 0:
            source = sources[edges[place]]
            if place < (number + 2) * LANES:
                prefetch(scene.pairs[source.pair].manifolds[source.manifold], 0.6)
            else:
                prefetch(scene.pairs[source.pair], 0.3)


@task
def fill_blocks(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem, constraints = workspace.problem, workspace.constraints
    for number in range(first, last):
        block = problem.blocks[number]
        _fetch_ahead(scene, workspace, number)
        zero(block)
        zero(constraints.surveys[number])
        connect_lanes(problem, number)
        for place in range(LANES):
            lane, edge = lane_of(block, place), problem.edge_in_lane[number * LANES + place]
            contact = constraints.contacts[number * LANES + place]
            contact.count = 0
            for index in range(MOST_POINTS):
                lane.gap[index] = ABSENT
            if edge >= 0:
                contact.pair = scene.pairs[constraints.sources[edge].pair]
                contact.manifold = contact.pair.manifolds[constraints.sources[edge].manifold]
                _fill_lane(scene, lane, contact, workspace.plan.horizon)
                _survey_lane(scene, workspace, lane, contact, constraints.surveys[number])
        note_extent(block)
        find_mobilities(block)


@task
def store_forces(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    contacts, shifts, per_second = workspace.constraints.contacts, workspace.paths.shifts, 1 / workspace.paths.kick
    for number in range(first * LANES, last * LANES):
        soon = contacts[min(number + LANES, len(contacts) - 1)]
        if soon.count:
            prefetch(soon.manifold, 0.7)
        contact, lane = contacts[number], lane_at(workspace.problem, number)
        if contact.count == 0 or lane.inverse_mass_a + lane.inverse_mass_b == 0:
            continue
        manifold, impulses = contact.manifold, lane.impulses
        for index in range(contact.count):
            manifold.points[index].force = impulses.normal[index] * per_second
        manifold.friction = Vec3(impulses.friction.x, impulses.friction.y, 0.0) @ lane.frame * per_second
        manifold.twist = impulses.friction.z * per_second
        manifold.rolling = Vec3(impulses.rolling.y, impulses.rolling.z, 0.0) @ lane.frame * per_second
        manifold.bonded = lane.bond > 0 and not has_yielded(lane, shifts, workspace.plan.interval)
