"""Gauss-Seidel sweeps over blocks of contacts: the normal impulses, then friction, then rolling.

Each sweep starts a little past the last one's answer, at x + β (x − the answer before), as in Nesterov's method. β is
the rate at which the corrections have been seen to shrink, or 0 if they have grown.
"""

import math
from typing import TypeVar

from ..compiled.decorators import Task, inlined_kernel, kernel, task
from ..compiled.formulas import formula, larger, select
from ..compiled.lanes import gather, lane_of, sum_of_lanes
from ..compiled.lists import prefetch, resize
from ..compiled.records import List, dtype_of
from ..compiled.team import share
from ..constraints.blocks import (
    apply_impulse,
    friction_limit,
    note_previous,
    pressure,
    relative_motion,
    stretch_within,
    whole_impulse,
)
from ..constraints.colouring import node_at
from ..math.algebra import (
    TINY,
    ZERO,
    Mat3,
    Twist,
    Vec3,
    diagonal,
    dot,
    no_longer_than,
    solve_symmetric,
    square,
    transposed,
    unpacked,
)
from ..state.constants import BLOCK_WORK
from ..state.contacts import MOST_POINTS
from ..state.problem import Block, Point, Problem, Visit
from ..state.scene import Scene
from ..state.workspace import Workspace

Unknown = TypeVar("Unknown", float, Vec3, Twist)

TOGETHER = 4  # blocks
IN_CACHE = 64  # blocks
POINT_SHARE = dtype_of(Point).itemsize / dtype_of(Block).itemsize


@formula
def _coulomb(
    friction: Vec3, slip: Vec3, mobility: Mat3, shape: Vec3, limit: float, give: Vec3, softness: float
) -> Vec3:
    """Sliding f and twisting τ draw on one budget, as over a real region: |f|² + (τ/ρ)² ≤ (μ N)².

    If an impulse within that can stop the slip, it sticks. Otherwise it steps against the slip, alike in every
    direction, so that it ends up opposing the slip exactly.
    """
    to_origin = Mat3(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), shape)
    slip = slip @ to_origin + give
    k = transposed(to_origin) @ mobility @ to_origin + diagonal(Vec3(softness, softness, softness))
    stuck = friction - solve_symmetric(k, slip)
    sliding = no_longer_than(friction - slip * (1.5 / (k.x.x + k.y.y + k.z.z + TINY)), limit)
    return select(square(stuck) < limit * limit, stuck, sliding)


@formula
def _roll(rolling: Vec3, press: Vec3, mobility: float, softness: float, limit: float) -> Vec3:
    excess = Vec3(0.0, press.y, press.z) + rolling * softness
    return no_longer_than(rolling - excess / (mobility + softness), limit)


@inlined_kernel
def _press_apart(block: Block, visit: Visit, turn: int) -> None:
    """Brings a point up to its target speed. They go there and back, so that a face's corners share its load evenly."""
    last = lane_of(block, 0).most_points - 1
    if turn <= 2 * last:
        index = min(turn, 2 * last - turn)
        point, old = block.points[index], block.impulses.normal[index]
        shortfall = point.target - block.softness * old - dot(point.lever, visit.press)
        new = block.impulses.normal[index] = larger(old + point.mass * shortfall, block.least_impulse * point.lever.x)
        visit.press += point.response * (new - old)
        visit.pressed += point.lever * (new - old)


@formula
def carried_on(now: Unknown, previous: Unknown, beta: float) -> tuple[Unknown, Unknown]:
    """Returns where the next sweep starts, and what is previous by then."""
    return now + (now - previous) * beta, now


@inlined_kernel
def _go_on(block: Block, beta: float) -> None:
    now, previous = block.impulses, block.previous
    for index in range(lane_of(block, 0).most_points):
        now.normal[index], previous.normal[index] = carried_on(now.normal[index], previous.normal[index], beta)
    now.friction, previous.friction = carried_on(now.friction, previous.friction, beta)
    now.twist, previous.twist = carried_on(now.twist, previous.twist, beta)
    if lane_of(block, 0).rolls:
        now.rolling, block.terms.previous_rolling = carried_on(now.rolling, block.terms.previous_rolling, beta)


@inlined_kernel
def _arrive(problem: Problem, block: Block, visit: Visit) -> None:
    if problem.momentum > 0:
        _go_on(block, problem.momentum)
    else:
        note_previous(block)
    visit.a, visit.b = gather(problem.velocities, block.a), gather(problem.velocities, block.b)
    press, visit.slip = relative_motion(block.frame, block.arm_a, block.arm_b, visit.a, visit.b)
    visit.press, visit.old_press, visit.pressed = press, press, ZERO


@inlined_kernel
def _rub(block: Block, visit: Visit) -> None:
    impulses, old, shape = block.impulses, block.impulses.friction, visit.shape
    slip = visit.slip + block.slip_per_press @ visit.pressed - block.slip_target
    mobility = unpacked(block.slip_per_slip)
    slip += mobility.z * (dot(shape, old) - impulses.twist)
    limit = friction_limit(block.friction, visit.load, -block.least_impulse * block.count)
    give = old * block.softness - stretch_within(block.stretch, shape)
    visit.rubbed = _coulomb(old, slip, mobility, shape, limit, give, block.softness)


@inlined_kernel
def _leave(problem: Problem, block: Block, visit: Visit) -> float:
    """Returns the energy of the visit's corrections."""
    pressed, new = visit.pressed, visit.rubbed
    impulses, old = block.impulses, block.impulses.friction
    rubbed = Vec3(new.x - old.x, new.y - old.y, dot(visit.shape, new) - impulses.twist)
    impulses.friction, impulses.twist = new, dot(visit.shape, new)
    energy = dot(pressed, visit.press - visit.old_press) + dot(rubbed, unpacked(block.slip_per_slip) @ rubbed)
    if lane_of(block, 0).rolls:
        press = visit.press + rubbed @ block.slip_per_press - block.terms.rolling_target
        per_angle = block.softness / (block.size * block.size)
        rolled = _roll(impulses.rolling, press, block.terms.rolling_mobility, per_angle, block.rolling * visit.load)
        rolled, impulses.rolling = rolled - impulses.rolling, rolled
        pressed += rolled
        energy += square(rolled) * block.terms.rolling_mobility * 0.5
    apply_impulse(block, problem.velocities, visit.a, visit.b, pressed, rubbed)
    return energy


@inlined_kernel
def _fetch_ahead(problem: Problem, number: int, quarter: int, points: int) -> None:
    """A whole block at once would fill the processor's queue, and hold up the sums."""
    if len(problem.blocks) > IN_CACHE:
        share = (1 - (MOST_POINTS - points) * POINT_SHARE) / 4
        prefetch(problem.blocks[min(number, len(problem.blocks) - 1)], quarter * share, (quarter + 1) * share)


@inlined_kernel
def _visit(problem: Problem, visits: List[Visit], first: int, count: int, points: int) -> None:
    """A visit is one long chain of sums, so a few blocks go through each stage together, to keep the processor busy."""
    blocks, turns = problem.blocks, 0
    for place in range(count):
        _fetch_ahead(problem, first + count + place, 0, points)
        _arrive(problem, blocks[first + place], visits[place])
        turns = max(turns, 2 * lane_of(blocks[first + place], 0).most_points - 1)
    for turn in range(turns):
        for place in range(count):
            _press_apart(blocks[first + place], visits[place], turn)
    for place in range(count):
        _fetch_ahead(problem, first + count + place, 1, points)
        block = blocks[first + place]
        visits[place].load, visits[place].shape = pressure(block, lane_of(block, 0).most_points)
    for place in range(count):
        _fetch_ahead(problem, first + count + place, 2, points)
        _rub(blocks[first + place], visits[place])


@task
def sweep(_scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    problem, visits = workspace.solving, own.visits
    resize(visits, TOGETHER)
    for number in range(first, last):
        batch = problem.batches[node_at(problem.height_in_hand, number)]
        if batch.is_settled and not problem.only_walls:
            continue
        start, energy, error, worst = batch.first_wall if problem.only_walls else batch.first, 0.0, 0.0, 0.0
        while start < batch.last:
            count = min(problem.colour_ends[start] - start, TOGETHER)
            # Within a colour they come in order of their points, most first.
            is_last = start + 2 * count > problem.colour_ends[start]
            points = MOST_POINTS if is_last else lane_of(problem.blocks[start + count - 1], 0).most_points
            _visit(problem, visits, start, count, points)
            for place in range(count):
                _fetch_ahead(problem, start + count + place, 3, points)
                block = problem.blocks[start + place]
                correction = _leave(problem, block, visits[place])
                energy, squared = energy + correction, sum_of_lanes(correction * block.concern)
                error, worst = error + squared, max(worst, squared)
            start += count
        batch.energy, batch.error, batch.worst_error = sum_of_lanes(energy), error, worst


@task
def warm_start(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """Gives the bodies the impulses that the blocks start with."""
    problem = workspace.solving
    for number in range(first, last):
        batch = problem.batches[node_at(problem.height_in_hand, number)]
        for index in range(batch.first, batch.last):
            block = problem.blocks[index]
            count = lane_of(block, 0).most_points
            block.impulses.twist = dot(pressure(block, count)[1], block.impulses.friction)
            press, slip = whole_impulse(block, count)
            a, b = gather(problem.velocities, block.a), gather(problem.velocities, block.b)
            apply_impulse(block, problem.velocities, a, b, press, slip)


@kernel
def share_batches(scene: Scene, workspace: Workspace, work: Task, only_walls: bool) -> None:
    """From the root of their tree to its leaves, which hold all the walls."""
    problem = workspace.solving
    problem.only_walls = only_walls
    for height in range(0 if only_walls else problem.height, -1, -1):
        problem.height_in_hand = height
        share(scene, workspace, work, 1 << (problem.height - height), 1)


@kernel
def measure_sweep(problem: Problem) -> None:
    """Sets the errors that each batch's last corrections stand for, and counts the work."""
    total, worst, blocks = 0.0, 0.0, 1
    for batch in problem.batches:
        total, worst = total + batch.error, max(worst, batch.worst_error)
        blocks += 0 if batch.is_settled else batch.last - batch.first
    problem.mean_error, problem.worst_error = math.sqrt(total / max(len(problem.edges), 1)), math.sqrt(worst)
    problem.error = max(problem.mean_error, problem.worst_error / problem.worst_share)
    problem.work += BLOCK_WORK * blocks
