"""Manifolds -> blocks at the start of an interval, and forces back to the manifolds at its end."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES, below, either, larger, smaller, sqrt
from ..compiled.lanes import lane_of
from ..compiled.lists import one_more, prefetch, resize
from ..compiled.spread import consecutive
from ..compiled.team import call_with
from ..integration.drift import shift_of
from ..math.algebra import (
    NO_MATRIX,
    STILL,
    TINY,
    ZERO,
    Mat3,
    Twist,
    Vec3,
    across,
    cross,
    dot,
    norm,
    packed,
    perpendicular,
    square,
)
from ..state.bodies import KINEMATIC, WAITING, State
from ..state.constants import HARD_LANDING, LEAST_BOUNCE, LEAST_SPEED, PAIR_WORK, SUPPORT
from ..state.island import Contact
from ..state.problem import IMMOVABLE, Block
from ..state.scene import Scene
from ..state.workspace import Workspace
from .bend import bend_at_corners, bend_on_curves
from .blocks import find_mobilities, lane_at, lane_motion, note_extent
from .colouring import add_edge, assign_lanes, connect_lanes
from .contact_survey import survey_block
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
def _take_contacts(scene: Scene, workspace: Workspace, number: int) -> None:
    problem, constraints = workspace.problem, workspace.constraints
    for place in range(number * LANES, (number + 1) * LANES):
        lane, contact, edge = lane_at(problem, place), constraints.contacts[place], problem.edge_in_lane[place]
        source = constraints.sources[edge if edge >= 0 else problem.edge_in_lane[number * LANES]]
        pair = contact.pair = scene.pairs[source.pair]
        contact.manifold, contact.rebounds, contact.round = pair.manifolds[source.manifold], 0, -1
        lane.count = contact.count = problem.edges[edge].count if edge >= 0 else 0
        # Under even pressure, the mean radius of a regular n-gon over that of its corners; a line has 1/2.
        sides = contact.manifold.sides * (contact.manifold.count > 2)
        lane.spread = max(2 / 3 * (1 - 3.2 / (sides * sides + TINY)), 0.5)
        lane.inverse_mass_a = scene.states[pair.a].inverse_mass * (lane.a < problem.count)
        lane.inverse_mass_b = scene.states[pair.b].inverse_mass * (lane.b < problem.count)


@kernel
def _take_bodies(scene: Scene, block: Block, contacts: Contact) -> float:
    """Returns the weight of the lighter, in N."""
    pair, normal = contacts.pair, contacts.manifold.normal
    body_a, body_b, a, b = scene.bodies[pair.a], scene.bodies[pair.b], scene.states[pair.a], scene.states[pair.b]
    block.inverse_inertia_a = either(block.inverse_mass_a, packed(a.inverse_inertia), packed(NO_MATRIX))
    block.inverse_inertia_b = either(block.inverse_mass_b, packed(b.inverse_inertia), packed(NO_MATRIX))
    block.size, block.terms.radius = pair.size, body_b.radius
    block.friction = block.terms.own_friction = sqrt(body_a.friction * body_b.friction)
    block.terms.restitution = larger(body_a.restitution, body_b.restitution)
    # What rolls, and what falls back after a rebound, is the smaller of the bodies that can.
    size, gravity = either(b.inverse_mass, body_b.size, body_a.size), body_b.acceleration
    gravity = either(b.inverse_mass, gravity, body_a.acceleration)
    block.rolling = either(block.count, larger(body_a.rolling_friction, body_b.rolling_friction) * size, 0.0)
    # A sideways rebound is brought back by no weight, but friction soon uses a slow one up.
    strength, along = norm(gravity), dot(gravity, normal)
    block.terms.restoring = abs(along) + 0.01 * block.friction * strength
    block.terms.least_bounce = sqrt(2.0 * block.terms.restoring * LEAST_BOUNCE * block.size) + LEAST_SPEED * block.size
    hard = HARD_LANDING * sqrt(strength * block.size) + block.terms.least_bounce
    block.terms.least_impact = smaller(hard, block.terms.least_bounce / (block.terms.restitution + TINY))
    return strength / (larger(block.inverse_mass_a, block.inverse_mass_b) + TINY)


@kernel
def _take_forces(block: Block, contacts: Contact, weight: float) -> None:
    manifold, forces = contacts.manifold, block.terms.forces
    for index in range(lane_of(block, 0).most_points):
        forces.normal[index] = either(below(index, block.count), manifold.points[index].force, 0.0)
        block.terms.loaded[index], block.terms.leeway[index] = below(SUPPORT * weight, forces.normal[index]), 0.0
    friction = block.frame @ manifold.friction
    forces.friction = either(block.count, Vec3(friction.x, friction.y, manifold.twist), ZERO)
    forces.twist, forces.rolling = 0.0, ZERO
    if lane_of(block, 0).rolls:
        rolling = block.frame @ manifold.rolling
        forces.rolling = either(block.rolling, Vec3(0.0, rolling.x, rolling.y), ZERO)


@kernel
def _place_points(scene: Scene, block: Block, contacts: Contact) -> None:
    pair, points, normal = contacts.pair, contacts.manifold.points, contacts.manifold.normal
    tangent = perpendicular(normal)
    block.frame = Mat3(tangent, cross(normal, tangent), normal)
    total, lowest_gap, lowest_height = ZERO, math.inf, 0.0
    for index in range(lane_of(block, 0).most_points):
        arm = either(below(index, block.count), points[index].arm, ZERO)
        gap = block.terms.gap[index] = either(below(index, block.count), points[index].gap, ABSENT)
        lowest_height = either(below(gap, lowest_gap), dot(arm, normal), lowest_height)
        total, lowest_gap = total + arm, smaller(lowest_gap, gap)
    # Friction acts at the height of the lowest point, on the surface of the body that gives way.
    share_of_a = block.inverse_mass_a / (block.inverse_mass_a + block.inverse_mass_b + TINY)
    origin = across(total / larger(block.count, 1.0), normal) + normal * (lowest_height - lowest_gap * share_of_a)
    for index in range(lane_of(block, 0).most_points):
        place = block.frame @ (points[index].arm - origin)
        block.points[index].lever = either(below(index, block.count), Vec3(1.0, place.y, -place.x), ZERO)
    # The normal may be that of a landing yet to come. On a sphere it still passes through the centre.
    arm_a, arm_b = origin + pair.offset, origin
    block.arm_a = either(scene.bodies[pair.a].swing_radius, arm_a, normal * dot(arm_a, normal))
    block.arm_b = either(scene.bodies[pair.b].swing_radius, arm_b, normal * dot(arm_b, normal))


@kernel
def _add_rarities(scene: Scene, workspace: Workspace, number: int) -> None:
    """What few contacts have: animation, belts, curved surfaces and glue."""
    lane, contact = lane_at(workspace.problem, number), workspace.constraints.contacts[number]
    pair, manifold = contact.pair, contact.manifold
    body_a, body_b, a, b = scene.bodies[pair.a], scene.bodies[pair.b], scene.states[pair.a], scene.states[pair.b]
    if a.mode == KINEMATIC or b.mode == KINEMATIC:
        carried_b = carried_motion(b) + Twist(manifold.surface_velocity, ZERO)
        lane.terms.carried_press, lane.terms.carried_slip = lane_motion(lane, carried_motion(a), carried_b)
    if square(body_a.surface_velocity) + square(body_b.surface_velocity) > 0:
        belt = lane.frame @ (b.axes @ body_b.surface_velocity - a.axes @ body_a.surface_velocity)
        lane.terms.carried_slip += Vec3(belt.x, belt.y, 0.0)
    if 0 < manifold.curve <= len(pair.curves) and not manifold.bonded:
        call_with(scene, bend_on_curves, workspace, contact, number)
    if manifold.bonded:
        lane.terms.bond = min(body_a.glue, body_b.glue) * manifold.area / manifold.count
    if lane.terms.bond > 0:
        measure_slip(scene, lane, pair, manifold, workspace.plan.elapsed)
        lane.terms.overlap = misfit(lane, contact.count)
        for index in range(contact.count):
            lane.terms.loaded[index] = 1.0


@inlined_kernel
def _fetch_ahead(scene: Scene, workspace: Workspace, number: int) -> None:
    """The manifolds of the next block, and the pairs of the one after."""
    edges, sources = workspace.problem.edge_in_lane, workspace.constraints.sources
    for place in range((number + 1) * LANES, min((number + 3) * LANES, len(edges))):
        if edges[place] >= 0:
            source = sources[edges[place]]
            if place < (number + 2) * LANES:
                prefetch(scene.pairs[source.pair].manifolds[source.manifold], 0.0, 0.9)
            else:
                prefetch(scene.pairs[source.pair], 0.0, 0.25)


@task
def fill_blocks(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem, constraints = workspace.problem, workspace.constraints
    for number in range(first, last):
        block = problem.blocks[number]
        _fetch_ahead(scene, workspace, number)
        connect_lanes(problem, number)
        _take_contacts(scene, workspace, number)
        contacts = constraints.contacts[consecutive(number * LANES, (number + 1) * LANES)]
        weight = _take_bodies(scene, block, contacts)
        note_extent(block)
        _place_points(scene, block, contacts)
        _take_forces(block, contacts, weight)
        bend_at_corners(scene, block, contacts)
        block.terms.carried_press = block.terms.carried_slip = block.terms.bond_slip = ZERO
        block.terms.lift = block.terms.bond = block.terms.overlap = block.terms.roving = 0.0
        block.terms.leverage = 1.0
        for place in range(number * LANES, (number + 1) * LANES):
            if constraints.contacts[place].count:
                _add_rarities(scene, workspace, place)
        find_mobilities(block)
        survey_block(scene, workspace, block, contacts.pair, constraints.surveys[number])


@task
def store_forces(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    contacts, per_second = workspace.constraints.contacts, 1 / workspace.paths.kick
    for number in range(first * LANES, last * LANES):
        soon = contacts[min(number + LANES, len(contacts) - 1)]
        if soon.count:
            prefetch(soon.manifold, 0.0, 0.9)
        contact, lane = contacts[number], lane_at(workspace.problem, number)
        if contact.count == 0 or lane.inverse_mass_a + lane.inverse_mass_b == 0:
            continue
        manifold, impulses = contact.manifold, lane.impulses
        for index in range(contact.count):
            manifold.points[index].force = impulses.normal[index] * per_second
        manifold.friction = Vec3(impulses.friction.x, impulses.friction.y, 0.0) @ lane.frame * per_second
        manifold.twist = impulses.friction.z * per_second
        manifold.rolling = Vec3(impulses.rolling.y, impulses.rolling.z, 0.0) @ lane.frame * per_second
        manifold.bonded = lane.terms.bond > 0 and not has_yielded(
            lane, shift_of(workspace, lane.a), shift_of(workspace, lane.b), workspace.plan.interval
        )
