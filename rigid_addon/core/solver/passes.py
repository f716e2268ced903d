"""Hands a problem to Newton's method: its joints alone, between sweeps, or the whole of it, in passes.

A pass solves a softer problem about the impulses r that it starts from. Where an equation's own gain 1/softness is
more than the pass's, only a share t of it is used, and the trial is (1 - t) r + t (target - speed) / softness. The
gain rises from pass to pass, and each takes the bounds of friction from the one before.
"""

import math

from ..compiled.decorators import JOINTS, kernel, task_for
from ..compiled.formulas import LANES
from ..compiled.lists import append, copy_list, fill, one_more, resize, zero
from ..compiled.team import call
from ..constraints.blocks import about_centre, friction_limit, lane_at, pressure, stretch_within, wrench_of
from ..math.algebra import NO_MATRIX, STILL, X_AXIS, Y_AXIS, ZERO, Mat3, Vec3, dot, norm
from ..state.constants import (
    FIRST_GAIN,
    GAIN_RAMP,
    HOPEFUL_ITERATIONS,
    LOOSE_BALANCE,
    MOST_ITERATIONS,
    MOST_PASSES,
    ROW_WORK,
    STIFFEST,
    TIGHT_BALANCE,
    USUAL_ITERATIONS,
)
from ..state.newton import Cone, Newton, Row
from ..state.problem import OPEN, Block, Problem
from ..state.scene import Scene
from ..state.workspace import Workspace
from .newton import minimise, order_bodies, sum_impulses


@kernel
def _make_room(problem: Problem, newton: Newton) -> None:
    fill(newton.momenta, problem.count + 1, STILL)
    fill(newton.imbalances, problem.count + 1, STILL)
    fill(newton.steps, problem.count + 1, STILL)
    fill(newton.loads, problem.count + 1, 0.0)
    resize(newton.bodies, 0)
    resize(newton.cones, 0)
    resize(newton.rows, 0)
    resize(newton.sources, 0)
    for number in range(len(problem.rows)):
        row = problem.rows[number]
        row.is_free = row.in_pattern = row.least < row.most
        if row.is_free or row.least != 0 or row.impulse != 0:
            append(newton.rows, row)
            append(newton.sources, number)
    newton.is_ordered = newton.is_factored = False
    newton.most_gain = 0.0
    for slot in range(problem.count):
        newton.most_gain += STIFFEST * problem.inertias[slot].mass


@kernel
def _soften(row: Row, gain: float, most_gain: float) -> bool:
    """Returns whether a later pass could give the row more gain."""
    own = min(most_gain * row.lever**2, 1 / row.softness)
    row.gain = min(gain * row.lever**2, own)
    row.base = (1 - row.gain * row.softness) * row.impulse + row.gain * row.target
    return row.gain < own


@task_for(JOINTS)
def begin_joints(_scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    problem, newton = workspace.solving, workspace.solving.joints_alone
    _make_room(problem, newton)
    for row in problem.rows:
        newton.loads[row.a] = newton.loads[row.b] = 1.0
    for slot in range(problem.count):
        if newton.loads[slot]:
            append(newton.bodies, slot)
    newton.gain, newton.may_give_up = math.inf, False


@kernel
def _first_gain(problem: Problem) -> float:
    gain = 0.0
    for slot in range(problem.count):
        gain += FIRST_GAIN * problem.inertias[slot].mass / problem.count
    return gain


@kernel
def _pass_over_joints(scene: Scene, workspace: Workspace) -> bool:
    """Returns whether that has solved them. If it fails, nothing has changed."""
    problem, newton, is_soft = workspace.solving, workspace.solving.joints_alone, False
    for number in range(len(newton.sources)):
        row = newton.rows[number]
        row.impulse = problem.rows[newton.sources[number]].impulse
        is_soft |= _soften(row, newton.gain, newton.most_gain) and row.least < row.most
    newton.accuracy, newton.most_iterations = LOOSE_BALANCE if is_soft else TIGHT_BALANCE, USUAL_ITERATIONS
    newton.is_factored &= newton.gain == math.inf
    sum_impulses(newton, newton.momenta)
    resize(newton.fallback, problem.count)
    for slot in newton.bodies:
        newton.fallback[slot] = problem.velocities[slot]
    problem.newton = newton
    call(scene, workspace, minimise)
    for number in range(len(newton.sources) if newton.succeeded else 0):
        problem.rows[newton.sources[number]].impulse = newton.rows[number].impulse
    for slot in newton.bodies:
        problem.velocities[slot] = problem.velocities[slot] if newton.succeeded else newton.fallback[slot]
    return newton.succeeded and not is_soft


@task_for(JOINTS)
def solve_joints(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """With the contacts' impulses as they are. Sets whether they hold.

    Their whole stiffness is tried first. If too many ropes and limits change for that, each sweep makes a soft pass.
    """
    newton = workspace.solving.joints_alone
    holds = _pass_over_joints(scene, workspace)
    if not newton.succeeded:
        first = _first_gain(workspace.solving)
        newton.gain = first if newton.gain == math.inf else newton.gain / GAIN_RAMP
        holds = _pass_over_joints(scene, workspace)
    newton.gain *= GAIN_RAMP if newton.succeeded else 1 / GAIN_RAMP
    workspace.solving.joints_hold = holds


@kernel
def _add_normal_rows(problem: Problem, newton: Newton, lane: Block) -> None:
    for index in range(int(lane.count)):
        point, row = lane.points[index], one_more(newton.rows)
        wrench = wrench_of(lane.frame, point.lever, ZERO)
        zero(row)
        row.a, row.b, row.lever = min(lane.a, problem.count), min(lane.b, problem.count), 1.0
        row.along_a, row.along_b = about_centre(wrench, lane.arm_a), about_centre(wrench, lane.arm_b)
        row.target, row.softness, row.impulse = point.target, lane.softness, lane.impulses.normal[index]
        row.least, row.most = lane.least_impulse, math.inf if point.target > OPEN else lane.least_impulse
        row.is_free, row.in_pattern = row.impulse > row.least, row.least < 0  # glue rubs even while it yields


@kernel
def _add_cone(problem: Problem, lane: Block, impulse: Vec3, target: Vec3, bound: float, gain: float) -> Cone:
    cone = one_more(problem.whole.cones)
    cone.a, cone.b, cone.bound = min(lane.a, problem.count), min(lane.b, problem.count), bound
    cone.impulse, cone.guess, cone.gain = impulse, impulse, min(gain, 1 / lane.softness)
    cone.base = impulse * (1 - cone.gain * lane.softness) + target * cone.gain
    return cone


@kernel
def _rubs(lane: Block, load: float) -> bool:
    return friction_limit(lane.friction, load, -lane.least_impulse * lane.count) > 0


@kernel
def _add_cones(problem: Problem, lane: Block, gain: float) -> None:
    """Friction at the centre of pressure, with its twist taken over ρ, and rolling, taken over the size."""
    load, shape = pressure(lane, int(lane.count))
    if _rubs(lane, load):
        x = wrench_of(lane.frame, ZERO, Vec3(1.0, 0.0, shape.x))
        y = wrench_of(lane.frame, ZERO, Vec3(0.0, 1.0, shape.y))
        slip, twist = lane.slip_target, lane.frame.z * shape.z
        target = Vec3(slip.x, slip.y, 0.0) + shape * slip.z + stretch_within(lane.stretch, shape)
        bound = friction_limit(lane.friction, load, -lane.least_impulse * lane.count)
        cone = _add_cone(problem, lane, stretch_within(lane.impulses.friction, shape), target, bound, gain)
        cone.linear = Mat3(x.linear, y.linear, ZERO)
        cone.angular_a = Mat3(about_centre(x, lane.arm_a).angular, about_centre(y, lane.arm_a).angular, twist)
        cone.angular_b = Mat3(about_centre(x, lane.arm_b).angular, about_centre(y, lane.arm_b).angular, twist)
    if lane.rolling * load > 0:
        target = Vec3(0.0, lane.terms.rolling_target.y, lane.terms.rolling_target.z) * lane.size
        cone = _add_cone(
            problem, lane, lane.impulses.rolling / lane.size, target, lane.rolling * load / lane.size, gain
        )
        cone.linear = NO_MATRIX
        cone.angular_a = cone.angular_b = Mat3(ZERO, X_AXIS @ lane.frame, Y_AXIS @ lane.frame) * lane.size


@kernel
def _begin_pass(problem: Problem, gain: float) -> bool:
    """Returns whether it is softer than the problem."""
    newton, is_soft = problem.whole, False
    for row in newton.rows:
        is_soft |= _soften(row, gain, newton.most_gain) and row.least < row.most
    resize(newton.cones, 0)
    for number in range(len(problem.blocks) * LANES):
        _add_cones(problem, lane_at(problem, number), min(gain, newton.most_gain))
    newton.accuracy, newton.is_factored = LOOSE_BALANCE if is_soft else TIGHT_BALANCE, False
    copy_list(newton.fallback, problem.velocities)
    problem.work += len(newton.cones) * ROW_WORK
    return is_soft


@kernel
def _end_pass(problem: Problem) -> float:
    """Hands the impulses back. Returns how much the pass has changed the velocities, in sizes per second."""
    newton, row, cone, change = problem.whole, len(problem.whole.sources), 0, 0.0
    for number in range(len(newton.sources)):
        problem.rows[newton.sources[number]].impulse = newton.rows[number].impulse
    for number in range(len(problem.blocks) * LANES):
        lane = lane_at(problem, number)
        impulses = lane.impulses
        load, shape = pressure(lane, int(lane.count))  # as the pass had them
        impulses.friction = newton.cones[cone].impulse if _rubs(lane, load) else ZERO
        cone += _rubs(lane, load)
        impulses.rolling = newton.cones[cone].impulse * lane.size if lane.rolling * load > 0 else ZERO
        cone += lane.rolling * load > 0
        impulses.twist = dot(shape, impulses.friction)
        for index in range(int(lane.count)):
            impulses.normal[index], row = newton.rows[row].impulse, row + 1
    for slot in range(problem.count):
        step = problem.velocities[slot] - newton.fallback[slot]
        change = max(change, norm(step.linear) / problem.inertias[slot].size + norm(step.angular))
    return change


@kernel
def _set_up(problem: Problem) -> None:
    _make_room(problem, problem.whole)
    for slot in range(problem.count):
        append(problem.whole.bodies, slot)
    for number in range(len(problem.blocks) * LANES):
        _add_normal_rows(problem, problem.whole, lane_at(problem, number))


@kernel
def is_newton_affordable(problem: Problem, most_work: float) -> bool:
    """Sets the whole problem up, if one iteration on it would take no more work than this."""
    newton = problem.whole
    most_work -= (len(problem.rows) + 5 * len(problem.edges)) * ROW_WORK
    if most_work < 0:
        return False
    _set_up(problem)
    return order_bodies(problem, newton, most_work)


@kernel
def _make_passes(scene: Scene, workspace: Workspace, gain: float) -> None:
    """Until one changes nothing, or fails. Then the last that ended is kept."""
    problem, newton = workspace.solving, workspace.solving.whole
    for number in range(MOST_PASSES):
        is_soft = _begin_pass(problem, gain)
        if number == 0:
            sum_impulses(newton, newton.momenta)
        call(scene, workspace, minimise)
        if not newton.succeeded:
            copy_list(problem.velocities, newton.fallback)
            return
        problem.error = problem.worst_error = _end_pass(problem)
        gain *= GAIN_RAMP
        if problem.error <= min(problem.tolerance, problem.safe_error) and not is_soft:
            return


@kernel
def solve_in_passes(scene: Scene, workspace: Workspace) -> None:
    """Goes on from the sweeps. The whole stiffness is tried first, which is quick if few contacts will change."""
    problem, newton = workspace.solving, workspace.solving.whole
    problem.newton, newton.may_give_up, newton.iterations = newton, True, 0
    newton.most_iterations = HOPEFUL_ITERATIONS
    _make_passes(scene, workspace, math.inf)
    if not newton.succeeded:
        _set_up(problem)
        newton.most_iterations = MOST_ITERATIONS
        _make_passes(scene, workspace, _first_gain(problem))
