"""Solves a problem: sweep first, then measure, and go on to Newton's method if the sweeps prove the dearer way."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lanes import lane_of, sum_of_lanes
from ..compiled.lists import copy_list, resize
from ..compiled.records import List
from ..compiled.team import call, share
from ..constraints.blocks import copy_impulses, note_previous, press_and_slip, return_to_previous, whole_impulse
from ..constraints.rows import apply_row, speed_of
from ..math.algebra import Twist, dot
from ..state.constants import COARSE, DEAR_SWEEPS, IMPATIENCE, USUAL_ITERATIONS
from ..state.problem import Problem
from ..state.scene import Scene
from ..state.workspace import Workspace
from .focus import energy_in_focus, refocus, take_all_batches, take_stale_batches
from .passes import begin_joints, is_newton_affordable, solve_in_passes, solve_joints
from .sweeps import carried_on, measure_sweep, share_batches, sweep, warm_start

FEWEST_SWEEPS = 3  # whatever the budget
SAFETY_SWEEPS = 16  # likewise, while some contact's error is unsafe or the joints do not yet hold
WALL_SWEEPS = 8


@task
def _bodies_go_on(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem = workspace.solving
    velocities, previous, beta = problem.velocities, problem.previous, problem.momentum
    for region in range(first, last):
        if not problem.in_focus[region]:
            continue
        for slot in range(problem.region_starts[region], problem.region_starts[region + 1]):
            if beta > 0:
                velocities[slot], previous[slot] = carried_on(velocities[slot], previous[slot], beta)
            else:
                previous[slot] = velocities[slot]


@kernel
def _go_on(scene: Scene, workspace: Workspace, problem: Problem) -> None:
    """By their momentum, for all but the contacts, which go on as the sweep reaches them."""
    share(scene, workspace, _bodies_go_on, 1 << problem.height, 1)
    for row in problem.rows:
        previous = row.previous if problem.momentum > 0 else row.impulse
        row.impulse, row.previous = carried_on(row.impulse, previous, problem.momentum)


@kernel
def _usual_iterations(problem: Problem) -> float:
    """More contacts make for more that open and close on the way."""
    return USUAL_ITERATIONS * math.sqrt(1 + len(problem.edges) / COARSE)


@kernel
def _price(problem: Problem) -> float:
    """The iterations that Newton's method is expected to take."""
    return _usual_iterations(problem) * math.exp(problem.surprise)


@kernel
def _allowed_error(problem: Problem, sweeps: int, spent: float) -> float:
    """Less than the tolerance while the solve is cheap, and more once it is dear, if the motion would hide that."""
    return problem.tolerance * min(spent / problem.cheap, 1.0) ** 2 + problem.noise * max(sweeps / DEAR_SWEEPS - 1, 0.0)


@kernel
def _try_newton(scene: Scene, workspace: Workspace, problem: Problem) -> None:
    """If it is cut short before it has done better than the sweeps, their answer stands."""
    error, worst_error = problem.error, problem.worst_error
    copy_list(problem.previous, problem.velocities)
    for block in problem.blocks:
        note_previous(block)
    for row in problem.rows:
        row.previous = row.impulse
    solve_in_passes(scene, workspace)
    iterations = problem.whole.iterations + 1.0
    if not problem.whole.succeeded:  # all that is known is that it would have taken more
        iterations = max(2 * iterations, _price(problem))
    problem.surprise = math.log(iterations / _usual_iterations(problem))
    if not problem.whole.succeeded and problem.error > worst_error:
        problem.error, problem.worst_error = error, worst_error
        copy_list(problem.velocities, problem.previous)
        for block in problem.blocks:
            return_to_previous(block)
        for row in problem.rows:
            row.impulse = row.previous


@kernel
def _sweep_once(scene: Scene, workspace: Workspace, last_energy: float) -> None:
    """The energy of its corrections, against the last sweep's, says how far the next goes on."""
    problem = workspace.solving
    _go_on(scene, workspace, problem)
    if len(problem.rows):
        call(scene, workspace, solve_joints)
    share_batches(scene, workspace, sweep, False)
    measure_sweep(problem)
    if len(problem.rows) and not problem.joints_hold:
        problem.error = problem.mean_error = problem.worst_error = math.inf
    energy = energy_in_focus(problem)
    problem.momentum = math.sqrt(energy / last_energy) if 0 < energy < last_energy else 0.0


@inlined_kernel
def _must_give_up(problem: Problem, sweeps: int) -> bool:
    fewest = FEWEST_SWEEPS if problem.worst_error < problem.safe_error else SAFETY_SWEEPS
    return (problem.work > problem.budget and sweeps >= fewest) or not energy_in_focus(problem) < math.inf


@task
def converge(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """From impulses that the velocities already have in them."""
    problem, began = workspace.solving, workspace.solving.work
    resize(problem.previous, problem.count)
    take_all_batches(problem)
    if len(problem.rows):
        call(scene, workspace, begin_joints)
    problem.momentum, sweeps, next_look, is_checking = 0.0, 0, 1, False
    while True:
        _sweep_once(scene, workspace, energy_in_focus(problem) if sweeps else math.inf)
        sweeps, spent = sweeps + 1, problem.work - began
        allowed = _allowed_error(problem, sweeps, spent)
        has_converged = problem.error <= allowed and problem.worst_error <= problem.safe_error
        if sweeps >= next_look and not has_converged:
            next_look *= 2
            most_work = min(IMPATIENCE * spent, problem.budget - problem.work) + problem.credit
            if is_newton_affordable(problem, most_work / _price(problem)):
                problem.budget, problem.credit = problem.budget + problem.credit, 0.0
                _try_newton(scene, workspace, problem)
                return
        is_over = has_converged or _must_give_up(problem, sweeps)
        is_checking = is_over and not is_checking and take_stale_batches(problem)
        if is_over and not is_checking:
            break
        if problem.height and not is_over:
            refocus(problem, allowed)
    if has_converged:
        problem.tolerance, problem.credit = max(problem.tolerance, problem.error), 0.0
    else:
        problem.credit += spent


@kernel
def solve(scene: Scene, workspace: Workspace, problem: Problem, is_warm: bool) -> None:
    """From the free velocities, and the impulses that its rows, and if it is warm its blocks, are to start with."""
    workspace.solving, problem.work = problem, 0.0
    if is_warm:
        share_batches(scene, workspace, warm_start, False)
    for row in problem.rows:
        apply_row(problem, row, row.impulse)
    call(scene, workspace, converge)


@task
def hold_walls(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """After a solve that fell short: moves its error out of the contacts with what cannot move, so nothing escapes."""
    problem = workspace.solving
    problem.momentum = 0.0
    for _ in range(WALL_SWEEPS):
        share_batches(scene, workspace, sweep, True)


@kernel
def _power_of_impulses(problem: Problem, velocities: List[Twist]) -> float:
    """λ · u, with u the relative motion of the bodies that cannot be pushed included."""
    total = 0.0
    for block in problem.blocks:
        pressed, rubbed = whole_impulse(block, lane_of(block, 0).most_points)
        press, slip = press_and_slip(block, velocities)
        total += sum_of_lanes(
            dot(pressed, press + block.terms.carried_press) + dot(rubbed, slip + block.terms.carried_slip)
        )
    for row in problem.rows:
        total += row.impulse * (speed_of(row, velocities) - row.driven)
    return total


@kernel
def keep_passive(problem: Problem, unkicked: List[Twist]) -> float:
    """Scales the impulses back, if need be, so that the energy s λ·u + s² λ·Δu / 2 that they add is nil. Returns s.

    Gravity acts all the while, so u is the mean of the motion without its kick and with it.
    """
    free = _power_of_impulses(problem, problem.free)
    change = _power_of_impulses(problem, problem.velocities) - free
    before = (free + _power_of_impulses(problem, unkicked)) / 2
    if change <= 0 or before + change / 2 <= 0:
        return 1.0
    scale = max(-2 * before / change, 0.0)
    for slot in range(problem.count):
        problem.velocities[slot] = problem.free[slot] + (problem.velocities[slot] - problem.free[slot]) * scale
    for block in problem.blocks:
        copy_impulses(block.impulses, block.impulses, scale, lane_of(block, 0).most_points)
    for row in problem.rows:
        row.impulse *= scale
    return scale
