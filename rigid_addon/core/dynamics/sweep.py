"""One Gauss-Seidel visit to a block of manifolds: the normal impulses, then friction, then rolling."""

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import formula, larger, select, sqrt
from ..compiled.lanes import gather, lane_of, scatter, sum_of_lanes
from ..compiled.lists import prefetch
from ..compiled.records import List
from ..math.algebra import TINY, Mat3, Twist, Vec3, cross, dot, no_longer_than, solve_symmetric, square, transposed
from ..state.scene import Scene
from ..state.solver import Block
from ..state.workspace import Workspace
from .blocks import press_and_slip

IN_CACHE = 64  # blocks


@formula
def wrench_of(frame: Mat3, press: Vec3, slip: Vec3) -> Twist:
    return Twist(Vec3(slip.x, slip.y, press.x) @ frame, Vec3(press.y, press.z, slip.z) @ frame)


@formula
def _response(wrench: Twist, arm: Vec3, inverse_mass: float, inverse_inertia: Mat3) -> Twist:
    return Twist(wrench.linear * inverse_mass, inverse_inertia @ (cross(arm, wrench.linear) + wrench.angular))


@inlined_kernel
def _apply(block: Block, velocities: List[Twist], press: Vec3, slip: Vec3) -> None:
    """Equal and opposite at one point, which keeps both momentum and angular momentum."""
    wrench = wrench_of(block.frame, press, slip)
    on_a = _response(wrench, block.arm_a, block.inverse_mass_a, block.inverse_inertia_a)
    on_b = _response(wrench, block.arm_b, block.inverse_mass_b, block.inverse_inertia_b)
    new_a, new_b = gather(velocities, block.a) - on_a, gather(velocities, block.b) + on_b
    scatter(velocities, block.a, new_a)
    scatter(velocities, block.b, new_b)


@formula
def _manifold_shape(load: Vec3, second_moment: float, spread: float, least_radius: float) -> Vec3:
    """(-y, x, ρ): the centre of pressure, and the mean distance of the pressure from it."""
    per_load = 1.0 / (load.x + TINY)
    y, x = load.y * per_load, -load.z * per_load
    return Vec3(-y, x, larger(spread * sqrt(larger(second_moment * per_load - x * x - y * y, 0.0)), least_radius))


@inlined_kernel
def pressure(block: Block) -> tuple[float, Vec3]:
    """The whole normal impulse, counting what glue can add to it, and the shape of the manifold that bears it."""
    load, second_moment = block.arm_a - block.arm_a, block.spread - block.spread
    for index in range(lane_of(block, 0).rows):
        lever = block.row[index].lever
        weight = (block.impulses.normal[index] - block.least_impulse) * lever.x
        load += lever * weight
        second_moment += weight * (lever.y * lever.y + lever.z * lever.z)
    return larger(load.x, 0.0), _manifold_shape(load, second_moment, block.spread, block.rolling)


@formula
def _coulomb(friction: Vec3, slip: Vec3, mobility: Mat3, shape: Vec3, limit: float) -> Vec3:
    """Sliding f and twisting τ draw on one budget, as over a real manifold: |f|² + (τ/ρ)² ≤ (μ N)².

    If an impulse within that can stop the slip, it sticks. Otherwise it steps against the slip, alike in every
    direction, so that it ends up opposing the slip exactly.
    """
    to_origin = Mat3(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), shape)
    slip, k = slip @ to_origin, transposed(to_origin) @ mobility @ to_origin
    trace = k.x.x + k.y.y + k.z.z
    k = Mat3(k.x, k.y, Vec3(k.z.x, k.z.y, k.z.z + 1e-9 * trace))  # a single point cannot twist
    stuck = friction - solve_symmetric(k, slip + Vec3(0.0, 0.0, 1e-9 * trace * friction.z))
    sliding = no_longer_than(friction - slip * (1.5 / (trace + TINY)), limit)
    return select(square(stuck) < limit * limit, stuck, sliding)


@formula
def friction_limit(friction: float, load: float, cohesion: float) -> float:
    """Mohr and Coulomb's law: μ N, plus what glue can bear. The load counts that cohesion once already."""
    return friction * larger(load - cohesion, 0.0) + cohesion


@formula
def _roll(rolling: Vec3, press: Vec3, mobility: Mat3, limit: float) -> Vec3:
    return no_longer_than(rolling - Vec3(0.0, press.y, press.z) / (mobility.y.y + mobility.z.z + TINY), limit)


@inlined_kernel
def _press_apart(block: Block, press: Vec3) -> tuple[Vec3, Vec3]:
    """Brings each point up to its target speed. Returns the change in the impulse, and the new press."""
    impulses, rows, change = block.impulses.normal, lane_of(block, 0).rows, press - press
    for visit in range(2 * rows - 1):  # there and back, so that the corners of a face share its load evenly
        index = visit if visit < rows else 2 * rows - 2 - visit
        row, old = block.row[index], impulses[index]
        new = larger(old + row.mass * (row.target - dot(row.lever, press)), block.least_impulse * row.lever.x)
        impulses[index] = new
        press += row.response * (new - old)
        change += row.lever * (new - old)
    return change, press


@task
def sweep(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(workspace.first_block + first, workspace.first_block + last):
        block = workspace.blocks[number]
        if len(workspace.blocks) > IN_CACHE:
            prefetch(workspace.blocks[min(number + 1, len(workspace.blocks) - 1)], 0.62)
        impulses = block.impulses
        old_press, slip = press_and_slip(block, workspace.velocities)
        pressed, press = _press_apart(block, old_press)
        energy, rubbed = dot(pressed, press - old_press), slip - slip
        if not workspace.frictionless or workspace.glued:
            load, shape = pressure(block)
            old = impulses.friction
            slip += block.slip_per_press @ pressed - block.slip_target
            slip += block.slip_per_slip.z * (dot(shape, old) - impulses.twist)
            friction = block.friction * (0.0 if workspace.frictionless else 1.0)
            limit = friction_limit(friction, load, -block.least_impulse * block.points)
            new = _coulomb(old, slip, block.slip_per_slip, shape, limit)
            rubbed = Vec3(new.x - old.x, new.y - old.y, dot(shape, new) - impulses.twist)
            impulses.friction, impulses.twist = new, dot(shape, new)
            energy += dot(rubbed, block.slip_per_slip @ rubbed)
            if lane_of(block, 0).rolls:
                press += rubbed @ block.slip_per_press
                rolled = _roll(impulses.rolling, press, block.press_per_press, block.rolling * load) - impulses.rolling
                impulses.rolling += rolled
                pressed += rolled
                energy += dot(rolled, block.press_per_press @ rolled)
        _apply(block, workspace.velocities, pressed, rubbed)
        report = workspace.reports[number]
        report.energy, report.error = sum_of_lanes(energy), sum_of_lanes(energy * block.error_weight)


@kernel
def whole_impulse(block: Block) -> tuple[Vec3, Vec3]:
    """As a press and a slip."""
    impulses = block.impulses
    press = impulses.rolling
    for index in range(lane_of(block, 0).rows):
        press += block.row[index].lever * impulses.normal[index]
    return press, Vec3(impulses.friction.x, impulses.friction.y, impulses.twist)


@task
def apply_warm_start(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(workspace.first_block + first, workspace.first_block + last):
        block = workspace.blocks[number]
        block.impulses.twist = dot(pressure(block)[1], block.impulses.friction)
        press, slip = whole_impulse(block)
        _apply(block, workspace.velocities, press, slip)


@kernel
def scale_impulses(block: Block, scale: float) -> None:
    impulses = block.impulses
    for index in range(lane_of(block, 0).rows):
        impulses.normal[index] *= scale
    impulses.friction *= scale
    impulses.twist *= scale
    impulses.rolling *= scale
    block.least_impulse *= scale
