"""Patches -> blocks at the start of an interval, and forces back to the manifolds at its end."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES, formula
from ..compiled.lanes import gather, lane_of
from ..compiled.lists import prefetch, zero
from ..compiled.records import List
from ..math.algebra import (
    TINY,
    ZERO,
    Mat3,
    Twist,
    Vec3,
    at_arm,
    cross,
    diagonal,
    dot,
    norm,
    perpendicular,
    skew,
    square,
    transposed,
)
from ..state.bodies import Body
from ..state.contacts import MOST_POINTS, Manifold, Pair
from ..state.scene import Scene
from ..state.shapes import TRIANGLE
from ..state.solver import OPEN, Block, Seat
from ..state.tolerances import SKIN
from ..state.workspace import Workspace

ABSENT = 1e30  # m: the gap of a point that a lane does not have
LEAST_BOUNCE = 1e-3  # of the size: a rebound that would rise less than this cannot be seen
LEAST_SPEED = 1e-4  # sizes per second: nor can a slower one, even with no gravity
HARD_LANDING = 0.3  # of √(g size): a faster landing is an impact even if it does not rebound
SUPPORT = 0.02  # of the lighter body's weight


@formula
def _relative_motion(frame: Mat3, arm_a: Vec3, arm_b: Vec3, a: Twist, b: Twist) -> tuple[Vec3, Vec3]:
    linear, angular = frame @ (at_arm(b, arm_b) - at_arm(a, arm_a)), frame @ (b.angular - a.angular)
    return Vec3(linear.z, angular.x, angular.y), Vec3(linear.x, linear.y, angular.z)


@inlined_kernel
def press_and_slip(block: Block, motions: List[Twist]) -> tuple[Vec3, Vec3]:
    return _relative_motion(block.frame, block.arm_a, block.arm_b, gather(motions, block.a), gather(motions, block.b))


@formula
def _mobility(
    frame: Mat3, arm_a: Vec3, arm_b: Vec3, inverse_mass: float, inertia_a: Mat3, inertia_b: Mat3
) -> tuple[Mat3, Mat3, Mat3]:
    """How an impulse j with moment m at the manifold's origin changes the relative motion. Over both bodies,

    Δω = I⁻¹ (r × j + m) and Δv = j/m + Δω × r.
    """
    turn_a, turn_b = frame @ inertia_a @ transposed(frame), frame @ inertia_b @ transposed(frame)
    lever_a, lever_b = skew(frame @ arm_a), skew(frame @ arm_b)
    mixed_a, mixed_b = turn_a @ lever_a, turn_b @ lever_b
    v = diagonal(Vec3(inverse_mass, inverse_mass, inverse_mass)) - lever_a @ mixed_a - lever_b @ mixed_b
    m, w = mixed_a + mixed_b, turn_a + turn_b
    return (
        Mat3(Vec3(v.z.z, m.x.z, m.y.z), Vec3(m.x.z, w.x.x, w.x.y), Vec3(m.y.z, w.x.y, w.y.y)),
        Mat3(Vec3(v.x.z, m.x.x, m.y.x), Vec3(v.y.z, m.x.y, m.y.y), Vec3(m.z.z, w.x.z, w.y.z)),
        Mat3(Vec3(v.x.x, v.x.y, m.z.x), Vec3(v.x.y, v.y.y, m.z.y), Vec3(m.z.x, m.z.y, w.z.z)),
    )


@kernel
def _weigh(workspace: Workspace, block: Block, rows: int) -> None:
    block.inverse_mass_a = gather(workspace.inverse_masses, block.a)
    block.inverse_mass_b = gather(workspace.inverse_masses, block.b)
    block.inverse_inertia_a = gather(workspace.inverse_inertias, block.a)
    block.inverse_inertia_b = gather(workspace.inverse_inertias, block.b)
    inverse_mass = block.inverse_mass_a + block.inverse_mass_b
    block.press_per_press, block.slip_per_press, block.slip_per_slip = _mobility(
        block.frame, block.arm_a, block.arm_b, inverse_mass, block.inverse_inertia_a, block.inverse_inertia_b
    )
    block.error_weight *= inverse_mass
    for index in range(rows):
        row = block.row[index]
        row.response = block.press_per_press @ row.lever
        row.mass = 1.0 / (dot(row.response, row.lever) + 1e-100)


@kernel
def _set_thresholds(seat: Seat, pair: Pair, manifold: Manifold, a: Body, b: Body, friction: float) -> None:
    gravity = a.acceleration if a.inverse_mass > 0 else b.acceleration
    falling_a = a.acceleration if a.inverse_mass > 0 and not a.supported else ZERO
    falling_b = b.acceleration if b.inverse_mass > 0 and not b.supported else ZERO
    strength = norm(gravity)
    # A sideways rebound is brought back by no weight, but friction soon uses a slow one up.
    restoring = abs(dot(gravity, manifold.normal)) + 0.01 * friction * strength
    seat.size, seat.restitution, seat.struck = pair.size, max(a.restitution, b.restitution), 0
    seat.weight = strength / max(a.inverse_mass, b.inverse_mass)
    seat.pull = max(dot(falling_a - falling_b, manifold.normal), 0.0)
    seat.least_bounce = math.sqrt(2 * restoring * LEAST_BOUNCE * pair.size) + LEAST_SPEED * pair.size
    hard = HARD_LANDING * math.sqrt(strength * pair.size) + seat.least_bounce
    seat.least_impact = min(hard, seat.least_bounce / (seat.restitution + TINY))


@kernel
def _note_history(lane: Block, seat: Seat) -> None:
    manifold, forces = seat.manifold, lane.forces
    seat.loaded = seat.bearing = seat.landed = 0
    for index in range(seat.count):
        point = manifold.points[index]
        forces.normal[index] = point.force
        seat.loaded |= (point.force > SUPPORT * seat.weight) << index
        seat.bearing |= (point.force > 0) << index
        seat.landed |= (point.absorbed > 0 and point.gap < SKIN * seat.size) << index
    friction, rolling = lane.frame @ manifold.friction, lane.frame @ manifold.rolling
    forces.friction, forces.rolling = Vec3(friction.x, friction.y, manifold.twist), Vec3(0.0, rolling.x, rolling.y)


@kernel
def _measure_slip(lane: Block, manifold: Manifold) -> None:
    """The rigid slide and twist that best fit how far the glued points have parted."""
    slide, twist, spread = ZERO, 0.0, TINY
    for index in range(manifold.count):
        opening, lever = lane.frame @ manifold.points[index].opening, lane.row[index].lever
        slide += opening / manifold.count
        twist -= lever.z * opening.y + lever.y * opening.x
        spread += lever.y**2 + lever.z**2
    lane.bond_slip = Vec3(slide.x, slide.y, twist / spread)


@inlined_kernel
def _swerve(body: Body, arm: Vec3) -> Vec3:
    """The acceleration of a point of a freely turning body: ω × (ω × r) + I⁻¹ (L × ω) × r."""
    wobble = body.inverse_inertia @ cross(body.angular_momentum, body.spin)
    return cross(body.spin, cross(body.spin, arm)) + cross(wobble, arm)


@kernel
def _fill_lane(scene: Scene, lane: Block, seat: Seat) -> None:
    pair = seat.pair
    manifold, a, b = seat.manifold, scene.bodies[pair.a], scene.bodies[pair.b]
    tangent = perpendicular(manifold.normal)
    frame = Mat3(tangent, cross(manifold.normal, tangent), manifold.normal)
    middle, pressure, load, lowest = ZERO, ZERO, 0.0, manifold.points[0]
    for index in range(manifold.count):
        point = manifold.points[index]
        middle += point.arm / manifold.count
        pressure, load = pressure + point.arm * abs(point.force), load + abs(point.force)
        if point.gap < lowest.gap:
            lowest = point
    # Friction acts at the height of the lowest point, on the surface of the body that gives way.
    height = dot(lowest.arm - middle, manifold.normal) - lowest.gap * a.inverse_mass / (a.inverse_mass + b.inverse_mass)
    origin = middle + manifold.normal * height
    lane.frame, lane.arm_b, lane.arm_a = frame, origin, origin + pair.offset
    for index in range(manifold.count):
        point = manifold.points[index]
        place = frame @ (point.arm - origin)
        lane.row[index].lever, lane.gap[index] = Vec3(1.0, place.y, -place.x), point.gap
    lane.friction, lane.spread = math.sqrt(a.friction * b.friction), manifold.spread if manifold.count > 2 else 0.5
    lane.rolling = max(a.rolling_friction, b.rolling_friction) * pair.size
    lane.error_weight, lane.points = 1 / pair.size**2, manifold.count
    _set_thresholds(seat, pair, manifold, a, b, lane.friction)
    _note_history(lane, seat)
    if load > 0 and scene.colliders[a.collider].kind <= TRIANGLE and scene.colliders[b.collider].kind <= TRIANGLE:
        bend = frame @ (_swerve(b, pressure / load) - _swerve(a, pressure / load + pair.offset))
        lane.bend = Vec3(bend.x, bend.y, 0.0)
    if manifold.bonded:
        lane.bond = min(a.glue, b.glue) * manifold.area / manifold.count
        _measure_slip(lane, manifold)


@kernel
def fill_block(scene: Scene, workspace: Workspace, number: int) -> None:
    block, rows, rolls = workspace.blocks[number], 0, False
    zero(block)
    for place in range(LANES):
        lane, seat = lane_of(block, place), workspace.seats[number * LANES + place]
        lane.a, lane.b = seat.a, seat.b
        for index in range(MOST_POINTS):
            lane.gap[index], lane.row[index].target = ABSENT, OPEN
        if seat.count:
            _fill_lane(scene, lane, seat)
            rows, rolls = max(rows, seat.count), rolls or lane.rolling > 0
    lane_of(block, 0).rows, lane_of(block, 0).rolls = rows, rolls
    _weigh(workspace, block, rows)


@kernel
def recall_forces(block: Block, seconds: float) -> None:
    """The warm start: the impulses that the last forces would give over this time."""
    impulses, forces = block.impulses, block.forces
    for index in range(lane_of(block, 0).rows):
        impulses.normal[index] = forces.normal[index] * seconds
    impulses.friction, impulses.rolling = forces.friction * seconds, forces.rolling * seconds
    block.least_impulse, block.slip_target = block.bond * -seconds, block.bend - block.bend


@kernel
def prefetch_manifolds(workspace: Workspace, number: int, last: int) -> None:
    for place in range(number * LANES, min(number + 1, last) * LANES):
        seat = workspace.seats[place]
        if seat.count:
            prefetch(seat.manifold, (seat.count + 1.5) / (MOST_POINTS + 1.5))
            prefetch(seat.pair, 0.3)


@task
def store_forces(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first * LANES, last * LANES):
        seat, lane = workspace.seats[number], lane_of(workspace.blocks[number // LANES], number % LANES)
        if number % LANES == 0:
            prefetch_manifolds(workspace, number // LANES + 1, last)
        if seat.count == 0:
            continue
        manifold, impulses, bears = seat.manifold, lane.impulses, False
        for index in range(seat.count):
            point = manifold.points[index]
            point.approach = seat.landing[index]
            point.absorbed = lane.absorbed[index] + impulses.normal[index] if point.approach > 0 else 0.0
            point.force = 0.0 if point.approach > 0 else impulses.normal[index] / workspace.kick  # a landing is no load
            bears |= point.force != 0
        per_second = 1 / workspace.kick if bears else 0.0
        manifold.friction = Vec3(impulses.friction.x, impulses.friction.y, 0.0) @ lane.frame * per_second
        manifold.twist = impulses.friction.z * per_second
        manifold.rolling = Vec3(impulses.rolling.y, impulses.rolling.z, 0.0) @ lane.frame * per_second
        if bears or square(impulses.friction) > 0:
            workspace.borne[seat.a] = workspace.borne[seat.b] = True
