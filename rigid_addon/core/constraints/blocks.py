"""The algebra of a block of contacts. It serves whole blocks and single lanes alike."""

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.formulas import LANES, formula, larger, sqrt
from ..compiled.lanes import gather, lane_of, scatter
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
    packed,
    skew,
    transposed,
    unpacked,
)
from ..state.problem import Block, Impulses, Problem

ONE_POINT = 1e-12  # of the size squared: a pressure whose spread is less has none but for rounding


@inlined_kernel
def lane_at(problem: Problem, number: int) -> Block:
    return lane_of(problem.blocks[number // LANES], number % LANES)


@formula
def relative_motion(frame: Mat3, arm_a: Vec3, arm_b: Vec3, a: Twist, b: Twist) -> tuple[Vec3, Vec3]:
    linear, angular = frame @ (at_arm(b, arm_b) - at_arm(a, arm_a)), frame @ (b.angular - a.angular)
    return Vec3(linear.z, angular.x, angular.y), Vec3(linear.x, linear.y, angular.z)


@inlined_kernel
def press_and_slip(block: Block, motions: List[Twist]) -> tuple[Vec3, Vec3]:
    return relative_motion(block.frame, block.arm_a, block.arm_b, gather(motions, block.a), gather(motions, block.b))


@kernel
def lane_motion(lane: Block, a: Twist, b: Twist) -> tuple[Vec3, Vec3]:
    """The press and the slip in one lane."""
    return relative_motion(lane.frame, lane.arm_a, lane.arm_b, a, b)


@inlined_kernel
def lane_press(lane: Block, motions: List[Twist]) -> Vec3:
    return relative_motion(lane.frame, lane.arm_a, lane.arm_b, motions[lane.a], motions[lane.b])[0]


@formula
def wrench_of(frame: Mat3, press: Vec3, slip: Vec3) -> Twist:
    return Twist(Vec3(slip.x, slip.y, press.x) @ frame, Vec3(press.y, press.z, slip.z) @ frame)


@formula
def about_centre(wrench: Twist, arm: Vec3) -> Twist:
    return Twist(wrench.linear, cross(arm, wrench.linear) + wrench.angular)


@formula
def response(impulse: Twist, inverse_mass: float, inverse_inertia: Mat3) -> Twist:
    return Twist(impulse.linear * inverse_mass, inverse_inertia @ impulse.angular)


@inlined_kernel
def responses(block: Block, press: Vec3, slip: Vec3) -> tuple[Twist, Twist]:
    """What an impulse takes from a's velocity, and adds to b's."""
    wrench = wrench_of(block.frame, press, slip)
    on_a = response(about_centre(wrench, block.arm_a), block.inverse_mass_a, unpacked(block.inverse_inertia_a))
    return on_a, response(about_centre(wrench, block.arm_b), block.inverse_mass_b, unpacked(block.inverse_inertia_b))


@inlined_kernel
def apply_impulse(block: Block, velocities: List[Twist], a: Twist, b: Twist, press: Vec3, slip: Vec3) -> None:
    """Equal and opposite at one point, which keeps both momentum and angular momentum."""
    on_a, on_b = responses(block, press, slip)
    scatter(velocities, block.a, a - on_a)
    scatter(velocities, block.b, b + on_b)


@formula
def _mobility(
    frame: Mat3, arm_a: Vec3, arm_b: Vec3, inverse_mass: float, inertia_a: Mat3, inertia_b: Mat3
) -> tuple[Mat3, Mat3, Mat3]:
    """How an impulse j with moment m at the contact's origin changes the relative motion there. Over both bodies,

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
def find_mobilities(block: Block) -> None:
    inverse_mass = block.inverse_mass_a + block.inverse_mass_b
    inertia_a, inertia_b = unpacked(block.inverse_inertia_a), unpacked(block.inverse_inertia_b)
    press_per_press, block.slip_per_press, slip_per_slip = _mobility(
        block.frame, block.arm_a, block.arm_b, inverse_mass, inertia_a, inertia_b
    )
    block.slip_per_slip = packed(slip_per_slip)
    block.terms.rolling_mobility = press_per_press.y.y + press_per_press.z.z
    for index in range(lane_of(block, 0).most_points):
        block.points[index].response = press_per_press @ block.points[index].lever


@kernel
def weigh_points(block: Block) -> None:
    """Once its softness is known."""
    for index in range(lane_of(block, 0).most_points):
        point = block.points[index]
        point.mass = point.lever.x / (dot(point.response, point.lever) + block.softness)


@kernel
def note_extent(block: Block) -> None:
    """Lets sweeps skip what no lane has."""
    first = lane_of(block, 0)
    first.most_points, first.rolls = 0, False
    for place in range(LANES):
        lane = lane_of(block, place)
        first.most_points, first.rolls = max(first.most_points, int(lane.count)), first.rolls or lane.rolling > 0
        if lane.count == 0:
            lane.size = lane.softness = 1.0


@formula
def _pressure_shape(load: Vec3, second_moment: float, spread: float, least_radius: float, size: float) -> Vec3:
    per_load = 1.0 / (load.x + TINY)
    y, x = load.y * per_load, -load.z * per_load
    variance = second_moment * per_load - x * x - y * y - ONE_POINT * size * size
    return Vec3(-y, x, larger(spread * sqrt(larger(variance, 0.0)), least_radius))


@inlined_kernel
def pressure(block: Block, count: int) -> tuple[float, Vec3]:
    """The whole normal impulse, counting what glue can add to it, and its shape (-y, x, ρ).

    (x, y) is the centre of pressure, where friction acts, and ρ is the mean distance of the pressure from there.
    """
    load, second_moment = ZERO, 0.0
    for index in range(count):
        lever = block.points[index].lever
        weight = (block.impulses.normal[index] - block.least_impulse) * lever.x
        load += lever * weight
        second_moment += weight * (lever.y * lever.y + lever.z * lever.z)
    return larger(load.x, 0.0), _pressure_shape(load, second_moment, block.spread, block.rolling, block.size)


@formula
def friction_limit(friction: float, load: float, cohesion: float) -> float:
    """Mohr and Coulomb's law: μ N, plus what glue can bear. The load counts that cohesion once already."""
    return friction * larger(load - cohesion, 0.0) + cohesion


@formula
def stretch_within(stretch: Vec3, shape: Vec3) -> Vec3:
    """A single point cannot hold a twist."""
    return Vec3(stretch.x, stretch.y, stretch.z * (shape.z / (shape.z + TINY)))


@kernel
def whole_impulse(block: Block, count: int) -> tuple[Vec3, Vec3]:
    """As a press and a slip."""
    impulses = block.impulses
    press = impulses.rolling
    for index in range(count):
        press += block.points[index].lever * impulses.normal[index]
    return press, Vec3(impulses.friction.x, impulses.friction.y, impulses.twist)


@kernel
def copy_impulses(impulses: Impulses, source: Impulses, scale: float, count: int) -> None:
    for index in range(count):
        impulses.normal[index] = source.normal[index] * scale
    impulses.friction, impulses.twist = source.friction * scale, source.twist * scale
    impulses.rolling = source.rolling * scale


@inlined_kernel
def note_previous(block: Block) -> None:
    now, previous = block.impulses, block.previous
    for index in range(lane_of(block, 0).most_points):
        previous.normal[index] = now.normal[index]
    previous.friction, previous.twist = now.friction, now.twist
    if lane_of(block, 0).rolls:
        block.terms.previous_rolling = now.rolling


@kernel
def return_to_previous(block: Block) -> None:
    now, previous = block.impulses, block.previous
    for index in range(lane_of(block, 0).most_points):
        now.normal[index] = previous.normal[index]
    now.friction, now.twist = previous.friction, previous.twist
    if lane_of(block, 0).rolls:
        now.rolling = block.terms.previous_rolling
