"""Newton's method on the velocities, with the bounds of friction held fixed.

Each impulse λ is a trial, base - gain × J v, cut to its bounds. The balance M (v - v*) = Jᵀ λ then says that a strictly
convex function of v is least, so there is one answer, and a line search along each Newton step gets there.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import formula, larger, smaller
from ..compiled.records import List
from ..constraints.rows import speed_of
from ..integration.drift import inertial_product
from ..math.algebra import (
    IDENTITY,
    NO_MATRIX,
    STILL,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    Twist,
    Vec3,
    dot,
    no_longer_than,
    norm,
    outer,
    power,
)
from ..math.spatial import NO_BLOCK, mass_matrix, plus_outer
from ..state.constants import MOST_ITERATIONS, PRODUCT_WORK, ROW_WORK
from ..state.newton import Cone, Factor, Newton
from ..state.problem import Problem
from ..state.scene import Scene
from ..state.workspace import Workspace
from .cholesky import back_substitute, begin_pattern, couple, entry_of, factorise, order_by_degree

FLAT_ENOUGH = 1e-3  # of the slope at which a line search begins


@inlined_kernel
def cone_speed(cone: Cone, motions: List[Twist]) -> Vec3:
    a, b = motions[cone.a], motions[cone.b]
    return cone.linear @ (b.linear - a.linear) + cone.angular_b @ b.angular - cone.angular_a @ a.angular


@inlined_kernel
def _cone_rows(cone: Cone, weights: Vec3) -> tuple[Twist, Twist]:
    """Its three rows, added up with these weights, for each body."""
    linear = weights @ cone.linear
    return Twist(linear, weights @ cone.angular_a), Twist(linear, weights @ cone.angular_b)


@formula
def _cut(trial: float, least: float, most: float) -> float:
    return smaller(larger(trial, least), most)


@kernel
def sum_impulses(newton: Newton, totals: List[Twist]) -> None:
    """Jᵀ λ, by slot, and how much there is of it."""
    for slot in newton.bodies:
        totals[slot], newton.loads[slot] = STILL, 0.0
    # The rows of a joint or a manifold lie together, and are added up before their bodies' totals are touched.
    on_a, on_b, load, rows = STILL, STILL, 0.0, newton.rows
    for number in range(len(rows)):
        row, following = rows[number], rows[min(number + 1, len(rows) - 1)]
        on_a, on_b = on_a + row.along_a * row.impulse, on_b + row.along_b * row.impulse
        load += abs(row.impulse) / row.lever
        if number + 1 == len(rows) or following.a != row.a or following.b != row.b:
            totals[row.a] -= on_a
            totals[row.b] += on_b
            newton.loads[row.a] += load
            newton.loads[row.b] += load
            on_a, on_b, load = STILL, STILL, 0.0
    for cone in newton.cones:
        on_a, on_b = _cone_rows(cone, cone.impulse)
        totals[cone.a] -= on_a
        totals[cone.b] += on_b


@kernel
def _find_impulses(problem: Problem, newton: Newton) -> None:
    """At the present velocities. Notes whether the matrix has changed."""
    is_factored, is_ordered, velocities = newton.is_factored, newton.is_ordered, problem.velocities
    for row in newton.rows:
        trial = row.base - row.gain * speed_of(row, velocities)
        is_free = (row.least <= trial) & (trial <= row.most) & (row.least < row.most)
        is_factored, is_ordered = is_factored & (is_free == row.is_free), is_ordered & (row.in_pattern | (not is_free))
        row.trial, row.impulse, row.is_free = trial, _cut(trial, row.least, row.most), is_free
    newton.is_factored, newton.is_ordered = is_factored, is_ordered
    for cone in newton.cones:
        cone.trial = cone.base - cone_speed(cone, problem.velocities) * cone.gain
        cone.impulse, slides = no_longer_than(cone.trial, cone.bound), norm(cone.trial) > cone.bound
        newton.is_factored &= not (slides or cone.slides)
        cone.slides = slides


@kernel
def _is_balanced(problem: Problem, newton: Newton) -> bool:
    sum_impulses(newton, newton.imbalances)
    balanced = True
    for slot in newton.bodies:
        inertia = problem.inertias[slot]
        imbalance = newton.imbalances[slot] = newton.imbalances[slot] - newton.momenta[slot]
        size = math.sqrt(
            power(imbalance, Twist(imbalance.linear, inertia.inverse_tensor @ imbalance.angular * inertia.mass))
        )
        balanced &= size <= newton.accuracy * (newton.loads[slot] + inertia.mass * inertia.size * problem.tolerance)
    return balanced


@kernel
def order_bodies(problem: Problem, newton: Newton, most_work: float) -> bool:
    """Leaves out the rows that have never been free, as most speculative contacts never are."""
    begin_pattern(newton.factor, newton.bodies, problem.count)
    for row in newton.rows:
        row.in_pattern |= row.is_free
        if row.in_pattern:
            couple(newton.factor, row.a, row.b)
    for cone in newton.cones:
        couple(newton.factor, cone.a, cone.b)
    newton.is_ordered, newton.is_factored = order_by_degree(newton.factor, newton.bodies, most_work), False
    problem.work += len(newton.rows) * ROW_WORK / 2 + newton.factor.work / 4
    return newton.is_ordered


@kernel
def _add_stiffness(factor: Factor, a: int, b: int, along_a: Twist, along_b: Twist, by_a: Twist, by_b: Twist) -> None:
    """Adds Jᵀ K for one row J = (-along_a, along_b), with K = (-by_a, by_b)."""
    count = len(factor.ranks)
    if a < count:
        entry = factor.column_starts[factor.ranks[a]]
        factor.blocks[entry] = plus_outer(factor.blocks[entry], along_a, by_a)
    if b < count:
        entry = factor.column_starts[factor.ranks[b]]
        factor.blocks[entry] = plus_outer(factor.blocks[entry], along_b, by_b)
    if max(a, b) < count:
        a_first = factor.ranks[a] < factor.ranks[b]
        entry = entry_of(factor, b, a) if a_first else entry_of(factor, a, b)
        left, right = (along_b, by_a) if a_first else (along_a, by_b)
        factor.blocks[entry] = plus_outer(factor.blocks[entry], left * -1.0, right)


@kernel
def _find_slope(cone: Cone) -> None:
    """A sliding contact's is (bound/|trial|) (1 - n nᵀ). Taking one n from the last guess saves many iterations."""
    if not cone.slides:
        cone.slope = IDENTITY
    elif cone.bound == 0:
        cone.slope = NO_MATRIX
    else:
        guessed, heading = cone.guess / max(cone.bound, norm(cone.guess)), cone.impulse / cone.bound
        turning = IDENTITY - (outer(guessed, heading) + outer(heading, guessed)) * 0.5
        cone.slope = turning * (cone.bound / norm(cone.trial))


@kernel
def _assemble(problem: Problem, newton: Newton) -> None:
    """M + Jᵀ (gain × slope) J"""
    factor = newton.factor
    for entry in range(len(factor.blocks)):
        factor.blocks[entry] = NO_BLOCK
    for slot in newton.bodies:
        inertia = problem.inertias[slot]
        factor.blocks[factor.column_starts[factor.ranks[slot]]] = mass_matrix(inertia.mass, inertia.tensor)
    for row in newton.rows:
        if row.is_free:
            _add_stiffness(
                factor, row.a, row.b, row.along_a, row.along_b, row.along_a * row.gain, row.along_b * row.gain
            )
    for cone in newton.cones:
        _find_slope(cone)
        for axis in range(3):
            pick = X_AXIS if axis == 0 else Y_AXIS if axis == 1 else Z_AXIS
            (along_a, along_b), (by_a, by_b) = _cone_rows(cone, pick), _cone_rows(cone, pick @ cone.slope * cone.gain)
            _add_stiffness(factor, cone.a, cone.b, along_a, along_b, by_a, by_b)


@kernel
def _slope_at(newton: Newton, length: float, start: float, curvature: float) -> float:
    """Of the convex function, this far along the step."""
    slope = start + length * curvature
    for row in newton.rows:
        slope -= row.rate * (_cut(row.trial - length * row.gain * row.rate, row.least, row.most) - row.impulse)
    for cone in newton.cones:
        slope -= dot(
            cone.rate, no_longer_than(cone.trial - cone.rate * (length * cone.gain), cone.bound) - cone.impulse
        )
    return slope


@kernel
def _search_line(problem: Problem, newton: Newton) -> float:
    """How much of the step to take. The slope only rises, and its zero is found by the Illinois method."""
    start = curvature = 0.0
    for slot in newton.bodies:
        start -= power(newton.imbalances[slot], newton.steps[slot])
        curvature += inertial_product(problem.inertias[slot], newton.steps[slot], newton.steps[slot])
    for row in newton.rows:
        row.rate = speed_of(row, newton.steps)
    for cone in newton.cones:
        cone.rate = cone_speed(cone, newton.steps)
        cone.guess = cone.impulse - cone.slope @ cone.rate * cone.gain
    if not start < 0:
        return 0.0
    low, high, at_low, at_high, length, side = 0.0, 1.0, start, _slope_at(newton, 1.0, start, curvature), 1.0, 0
    slope = max(at_high, 0.0)
    for _ in range(MOST_ITERATIONS):
        if abs(slope) <= -FLAT_ENOUGH * start:
            break
        length = low + (high - low) * at_low / (at_low - at_high)
        slope = _slope_at(newton, length, start, curvature)
        problem.work += (len(newton.rows) + 3 * len(newton.cones)) * ROW_WORK / 50
        if slope < 0:
            low, at_low, at_high, side = length, slope, at_high / 2 if side < 0 else at_high, -1
        else:
            high, at_high, at_low, side = length, slope, at_low / 2 if side > 0 else at_low, 1
    return length


@kernel
def _advance(problem: Problem, newton: Newton, length: float) -> None:
    for slot in newton.bodies:
        step, inertia = newton.steps[slot] * length, problem.inertias[slot]
        problem.velocities[slot] += step
        newton.momenta[slot] += Twist(step.linear * inertia.mass, inertia.tensor @ step.angular)


@task
def minimise(_scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Of the problem's `newton`. Sets whether it has succeeded within the problem's budget."""
    problem, newton = workspace.solving, workspace.solving.newton
    newton.succeeded, full_steps = True, 0
    for _ in range(newton.most_iterations):
        _find_impulses(problem, newton)
        problem.work += (len(newton.rows) + 3 * len(newton.cones)) * ROW_WORK / 3
        # Two whole steps on one unchanged matrix leave nothing but rounding.
        if (full_steps >= 2 and newton.is_factored) or _is_balanced(problem, newton):
            return
        if problem.work > problem.budget and newton.may_give_up:
            break
        if not (newton.is_ordered or order_bodies(problem, newton, problem.budget if newton.may_give_up else math.inf)):
            break
        if not newton.is_factored:
            _assemble(problem, newton)
            factorise(newton.factor)
            newton.is_factored, full_steps = True, 0
            problem.work += (len(newton.rows) + 3 * len(newton.cones)) * ROW_WORK * 2 / 3 + newton.factor.work
        for slot in newton.bodies:
            newton.steps[slot] = newton.imbalances[slot]
        back_substitute(newton.factor, newton.steps)
        newton.iterations += 1
        problem.work += len(newton.factor.blocks) * PRODUCT_WORK + len(newton.rows) * ROW_WORK / 6
        length = _search_line(problem, newton)
        if length == 0:
            break
        _advance(problem, newton, length)
        full_steps += length == 1
    newton.succeeded = False
