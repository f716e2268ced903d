"""Gauss-Seidel sweeps over blocks of contacts: the normal impulses, then friction, then rolling.

Successive sweeps are combined as conjugate gradients are, after Silcowitz-Hansen, Niebe and Erleben.
"""

import math
from typing import TypeVar

from ..compiled.decorators import Task, inlined_kernel, kernel, task
from ..compiled.formulas import formula, larger, select
from ..compiled.lanes import lane_of, sum_of_lanes
from ..compiled.lists import prefetch
from ..compiled.team import share
from ..constraints.blocks import apply_impulse, friction_limit, press_and_slip, pressure, stretch_within, whole_impulse
from ..constraints.colouring import COLOURS
from ..constraints.contacts import BLOCKS_A_TICKET
from ..math.algebra import TINY, Mat3, Twist, Vec3, diagonal, dot, no_longer_than, solve_symmetric, square, transposed
from ..state.constants import WORST_RESIDUAL
from ..state.problem import Block, Problem
from ..state.scene import Scene
from ..state.workspace import Workspace

Unknown = TypeVar("Unknown", float, Vec3, Twist)

IN_CACHE = 64  # blocks
SWEPT_PART = 0.8  # of a block: what a sweep reads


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
def _press_apart(block: Block, press: Vec3) -> tuple[Vec3, Vec3]:
    """Brings each point up to its target speed. Returns the change in the impulse, and the new press."""
    impulses, count, change = block.impulses.normal, lane_of(block, 0).most_points, press - press
    for visit in range(2 * count - 1):  # there and back, so that the corners of a face share its load evenly
        index = visit if visit < count else 2 * count - 2 - visit
        point, old = block.points[index], impulses[index]
        shortfall = point.target - dot(point.lever, press) - block.softness * old
        new = larger(old + point.mass * shortfall, block.least_impulse * point.lever.x)
        impulses[index] = new
        press += point.response * (new - old)
        change += point.lever * (new - old)
    return change, press


@formula
def conjugate(
    now: Unknown, start: Unknown, direction: Unknown, beta: float, remembers: float
) -> tuple[Unknown, Unknown]:
    """Goes on along the direction. Returns where the next sweep starts, and the new direction."""
    ahead = now + direction * beta
    return ahead, (ahead - start) * remembers


@inlined_kernel
def _go_on(block: Block, beta: float, remembers: float) -> None:
    now, start, way = block.impulses, block.start, block.direction
    for index in range(lane_of(block, 0).most_points):
        ahead, way.normal[index] = conjugate(now.normal[index], start.normal[index], way.normal[index], beta, remembers)
        now.normal[index] = start.normal[index] = ahead
    now.friction, way.friction = conjugate(now.friction, start.friction, way.friction, beta, remembers)
    now.twist, way.twist = conjugate(now.twist, start.twist, way.twist, beta, remembers)
    start.friction, start.twist = now.friction, now.twist
    if lane_of(block, 0).rolls:
        now.rolling, way.rolling = conjugate(now.rolling, start.rolling, way.rolling, beta, remembers)
        start.rolling = now.rolling


@task
def sweep(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem = workspace.solving
    for number in range(problem.first_block + first, problem.first_block + last):
        block = problem.blocks[number]
        if len(problem.blocks) > IN_CACHE:
            prefetch(problem.blocks[min(number + 1, len(problem.blocks) - 1)], SWEPT_PART)
        _go_on(block, problem.conjugacy, problem.remembers)
        impulses, softness = block.impulses, block.softness
        old_press, slip = press_and_slip(block, problem.velocities)
        pressed, press = _press_apart(block, old_press)
        load, shape = pressure(block, lane_of(block, 0).most_points)

        old = impulses.friction
        slip += block.slip_per_press @ pressed - block.slip_target
        slip += block.slip_per_slip.z * (dot(shape, old) - impulses.twist)
        limit = friction_limit(block.friction, load, -block.least_impulse * block.count)
        give = old * softness - stretch_within(block.stretch, shape)
        new = _coulomb(old, slip, block.slip_per_slip, shape, limit, give, softness)
        rubbed = Vec3(new.x - old.x, new.y - old.y, dot(shape, new) - impulses.twist)
        impulses.friction, impulses.twist = new, dot(shape, new)
        energy = dot(pressed, press - old_press) + dot(rubbed, block.slip_per_slip @ rubbed)

        if lane_of(block, 0).rolls:
            press += rubbed @ block.slip_per_press - block.rolling_target
            per_angle = softness / (block.size * block.size)
            rolled = _roll(impulses.rolling, press, block.rolling_mobility, per_angle, block.rolling * load)
            rolled, impulses.rolling = rolled - impulses.rolling, rolled
            pressed += rolled
            energy += square(rolled) * block.rolling_mobility * 0.5
        apply_impulse(block, problem.velocities, pressed, rubbed)
        residual = problem.residuals[number]
        residual.energy, residual.error = sum_of_lanes(energy), sum_of_lanes(energy * block.concern)


@task
def warm_start(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """Gives the bodies the impulses that the blocks start with."""
    problem = workspace.solving
    for number in range(problem.first_block + first, problem.first_block + last):
        block = problem.blocks[number]
        count = lane_of(block, 0).most_points
        for index in range(count):
            point = block.points[index]
            point.mass = point.lever.x / (dot(point.response, point.lever) + block.softness)
        block.impulses.twist = dot(pressure(block, count)[1], block.impulses.friction)
        press, slip = whole_impulse(block, count)
        apply_impulse(block, problem.velocities, press, slip)


@kernel
def share_by_colour(scene: Scene, workspace: Workspace, work: Task, first_colour: int) -> None:
    problem = workspace.solving
    for colour in range(first_colour, len(problem.colour_starts) - 1):
        problem.first_block = problem.colour_starts[colour]
        count = problem.colour_starts[colour + 1] - problem.first_block
        share(scene, workspace, work, count, BLOCKS_A_TICKET if colour < COLOURS else count)


@kernel
def measure_sweep(problem: Problem) -> float:
    """Sets the errors that the last sweep's corrections stand for, and returns their energy."""
    energy = total = worst = 0.0
    for residual in problem.residuals:
        energy, total, worst = energy + residual.energy, total + residual.error, max(worst, residual.error)
    problem.worst_error = math.sqrt(worst)
    problem.error = max(math.sqrt(total / max(len(problem.edges), 1)), problem.worst_error / WORST_RESIDUAL)
    return energy
