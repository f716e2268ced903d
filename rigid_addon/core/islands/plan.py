"""How much effort an island gets. That follows from the island alone, and decides how closely the one model is solved.

An interval is always short enough to be safe. It is shortened further, to be steady and then to be smooth, as far as a
fixed number of visits to constraints allows. A solve goes on until its error is small, against the size and against the
island's own motion. All of this draws on a budget, which is the only thing that can cut it short.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..math.algebra import TINY, norm
from ..state.bodies import DYNAMIC, State
from ..state.constants import (
    BALLAST_FALL,
    COARSE,
    COARSE_RESIDUAL,
    COARSE_SLOP,
    CREEP_TIME,
    DEAD_STILL,
    DEFAULT_STEP,
    DISTRESSED_VISITS,
    EXTREME,
    FORGETTING,
    INTERVAL_BUDGET,
    LARGE,
    MOST_ATTEMPTS,
    MOST_SMOOTH_INTERVALS,
    MOST_WAGES,
    OVERHEAD_BODIES,
    PAIR_WORK,
    RELIEF,
    RESIDUAL,
    RESIDUAL_OF_BLOW,
    RESIDUAL_OF_MOTION,
    SAVINGS,
    SLOP,
    SLOP_OF_MOTION,
    SMOOTH_FALL,
    SMOOTHING_VISITS,
    SOLVE_BUDGET,
    STAY_PUT,
    STEADYING_VISITS,
    VISIBLE,
    WAGE,
    WATCH,
)
from ..state.island import Memory, Plan
from ..state.scene import Scene
from ..state.workspace import Workspace

SLIVER_OF_TIME = 1e-6  # of a step: no interval is shorter, or leaves less


@inlined_kernel
def _owing(scene: Scene, state: State) -> float:
    """After this step's wage."""
    return max(state.spent - WAGE * scene.step / scene.usual_step, 0.0)


@inlined_kernel
def recall(scene: Scene, memory: Memory, state: State) -> None:
    memory.surprise, memory.looseness = memory.surprise + state.surprise, memory.looseness + state.looseness
    memory.savings, memory.haste = memory.savings + SAVINGS * WAGE - _owing(scene, state), memory.haste + state.haste
    memory.distress, memory.most_haste = max(memory.distress, state.distress), max(memory.most_haste, state.haste)
    memory.lag = max(memory.lag, state.lag if state.mode == DYNAMIC else 0.0)


@inlined_kernel
def _opening_haste(scene: Scene, workspace: Workspace) -> float:
    """A body that comes from a small island is used to short intervals, and must not force them on a crowd."""
    total = most = 0.0
    for memory in workspace.memories:
        total, most = total + memory.haste, max(most, memory.most_haste)
    steadiest = _rate_for(STEADYING_VISITS, len(workspace.island.pairs), min(scene.usual_step, DEFAULT_STEP))
    return max(min(most, steadiest), total / len(workspace.island.bodies))


@kernel
def open_account(scene: Scene, workspace: Workspace) -> None:
    """Each body earns a wage and may save it up, so an island can afford a hard step but not a run of them."""
    plan, paths, bodies, savings = workspace.plan, workspace.paths, workspace.island.bodies, 0.0
    plan.elapsed, plan.intervals, plan.attempts, plan.work, plan.rushed = 0.0, 0, 0, 0.0, False
    plan.haste = _opening_haste(scene, workspace)
    plan.surprise = plan.looseness = plan.distress = plan.shortfall = plan.credit = paths.opening_lag = 0.0
    for memory in workspace.memories:
        plan.surprise += memory.surprise * (FORGETTING / len(bodies))
        plan.looseness += memory.looseness * (1 / len(bodies))
        plan.distress, paths.opening_lag = max(plan.distress, memory.distress), max(paths.opening_lag, memory.lag)
        savings += memory.savings
    plan.scale = plan.heap_scale = max((len(bodies) + len(workspace.island.sleepers)) / LARGE, 1.0)
    plan.least_coarseness = plan.sleeping_weight = 0.0
    for index in workspace.island.sleepers:
        plan.least_coarseness = max(plan.least_coarseness, scene.rests[index].coarseness)
        plan.heap_scale = max(plan.heap_scale, scene.rests[index].heap_scale)
        plan.sleeping_weight += scene.bodies[index].mass * norm(scene.bodies[index].acceleration)
    plan.leniency = plan.scale**EXTREME
    plan.wealth = (savings / (len(bodies) * WAGE * SAVINGS)) ** 2
    funds = min(savings / len(bodies), MOST_WAGES * WAGE) * (len(bodies) + OVERHEAD_BODIES)
    plan.funds = plan.opening_funds = min(funds, SOLVE_BUDGET * plan.scale)


@kernel
def pay_solver(plan: Plan) -> None:
    """A solve does a few sweeps even with nothing to pay for them. That comes out of the budget for intervals."""
    funds = plan.funds - plan.opening_budget + plan.budget
    plan.funds, plan.work = max(funds, 0.0), plan.work + max(-funds, 0.0)


@kernel
def note_shortfall(workspace: Workspace) -> None:
    """Of an interval that stands. An overlap that the kick could not hold counts as its error."""
    plan, problem = workspace.plan, workspace.problem
    error = (problem.error - problem.tolerance) * plan.interval
    if error > 0:
        plan.shortfall = max(plan.shortfall, error, workspace.constraints.survey.overlap)
    if workspace.paths.miss > VISIBLE:  # a smaller one is mended by the next kick
        plan.shortfall = max(plan.shortfall, workspace.paths.miss)
    if plan.shortfall > VISIBLE:
        plan.distress = 1.0


@kernel
def close_account(scene: Scene, workspace: Workspace, state: State) -> None:
    """For one of the island's bodies."""
    plan = workspace.plan
    share = (plan.opening_funds - plan.funds) / (len(workspace.island.bodies) + OVERHEAD_BODIES)
    state.spent, state.surprise = min(_owing(scene, state) + share, SAVINGS * WAGE), plan.surprise
    state.looseness = plan.looseness
    state.distress = plan.distress if plan.shortfall else max(plan.distress - RELIEF, 0.0)


@kernel
def _evenly(remaining: float, rate: float) -> float:
    """The longest interval that goes into the rest of the step a whole number of times, at no less than this rate."""
    return remaining / max(math.ceil(min(remaining * rate, 1 / SLIVER_OF_TIME) - 1e-6), 1)


@kernel
def _affordable_rate(plan: Plan, remaining: float) -> float:
    """The most intervals a second that the rest of the budget pays for."""
    cost = plan.work / max(plan.intervals + plan.attempts, 1) + 10 * PAIR_WORK
    return max(INTERVAL_BUDGET * plan.scale - plan.work, 0.0) / cost / remaining


@kernel
def may_try_again(scene: Scene, plan: Plan) -> bool:
    """Not if the budget would make the next attempt at an interval longer than the one that failed."""
    return plan.attempts < MOST_ATTEMPTS and _affordable_rate(plan, scene.step - plan.elapsed) * plan.interval > 1


@kernel
def plan_horizon(scene: Scene, plan: Plan) -> None:
    remaining = scene.step - plan.elapsed
    plan.horizon, plan.is_mending = _evenly(remaining, min(plan.haste, _affordable_rate(plan, remaining))), False


@kernel
def _falling_rate(workspace: Workspace) -> float:
    """Bodies must not fall far against their size in an interval."""
    return math.sqrt(workspace.constraints.load.gravity / workspace.constraints.load.size) / SMOOTH_FALL


@kernel
def plan_effort(scene: Scene, workspace: Workspace) -> None:
    """From the survey of its constraints."""
    plan, survey, step = workspace.plan, workspace.constraints.survey, scene.usual_step
    constraints = len(workspace.problem.edges) + len(workspace.island.joints)
    motion = (survey.motion / max(survey.touching, 1.0)) ** 2
    # Where bodies move much faster than their contacts do, as in a wall that sways, errors add up along the way.
    # Bodies that have just woken are too still to tell, so what was known of them counts as a little motion.
    known = survey.touching * math.sqrt(DEAD_STILL * STAY_PUT / WATCH) + TINY
    plan.looseness = min((survey.motion + known * plan.looseness) / (survey.pace + known), 1.0)
    # At worst they are in one column of n, where each also tilts all that is above it, and they add up as n².
    incoherence = max(plan.looseness**2, 1 / min(constraints * (constraints + 1) / 2 + 1, COARSE))
    coarseness = min((constraints + 3 * len(workspace.island.sleepers)) / COARSE, 1.0)
    plan.interval, plan.coarseness = 0.0, max(coarseness, plan.least_coarseness)
    plan.stops_for_impacts = (plan.intervals + 2) * (constraints + 1) < SMOOTHING_VISITS
    # Large bodies do everything slowly, so an error has longer to act on them.
    falling = _falling_rate(workspace)
    pace = min(max(falling, 1 / WATCH), 1 / step) if falling else 1 / step
    plan.noise = (RESIDUAL_OF_MOTION * motion + RESIDUAL_OF_BLOW * survey.blow) * plan.coarseness**2
    plan.tolerance = (RESIDUAL + COARSE_RESIDUAL * plan.coarseness * incoherence) * incoherence * pace + plan.noise
    plan.slop = SLOP + (COARSE_SLOP + SLOP_OF_MOTION * motion * step) * plan.coarseness
    # Recovery does work, so it must die down with the motion or it would keep a heap swaying. And sleepers cannot make
    # room, so a body that is wedged between them would only press ever harder.
    plan.recovery = 0.0 if len(workspace.island.sleepers) else min(plan.noise, plan.slop / CREEP_TIME) * plan.coarseness
    # Many cheap intervals are safer than one dear solve, so an island that is poor shares its funds out evenly.
    plan.budget = plan.opening_budget = (
        plan.funds * max(plan.horizon / (scene.step - plan.elapsed), plan.wealth / 4) / 2
    )


@kernel
def _rate_for(visits: float, constraints: int, step: float) -> float:
    """The most intervals a second that so many visits in a step pay for, in whole intervals."""
    return math.floor(visits / (constraints + 1)) / step


@kernel
def plan_interval(scene: Scene, workspace: Workspace, next_event: float) -> None:
    """h = 1 / min(max(safe, steady, smooth), affordable), all four being numbers of intervals a second."""
    plan, survey, remaining = workspace.plan, workspace.constraints.survey, scene.step - workspace.plan.elapsed
    constraints = len(workspace.problem.edges) + len(workspace.island.joints)
    step = min(scene.usual_step, DEFAULT_STEP)
    falling = _falling_rate(workspace) if constraints else 0.0
    safe = max(survey.turning, 1 / workspace.impacts.forecast.longest) / plan.leniency
    # An island in distress does better with fewer intervals, and more to spend on each.
    visits = STEADYING_VISITS * (DISTRESSED_VISITS / STEADYING_VISITS) ** plan.distress
    wages = WAGE * (len(workspace.island.bodies) + OVERHEAD_BODIES) / step
    paid_for = wages * (plan.intervals + plan.attempts + 1) / (plan.work + PAIR_WORK)
    ballasted = falling * SMOOTH_FALL / BALLAST_FALL
    rocking = max(min(survey.rocking, max(paid_for, ballasted)), survey.whipping)
    rocking = min(rocking, max(_rate_for(visits, constraints, step), ballasted))
    steady = min(max(rocking, survey.sliding, falling * SMOOTH_FALL), _rate_for(STEADYING_VISITS, constraints, step))
    smooth = min(
        max(survey.swinging, falling),
        min(_rate_for(SMOOTHING_VISITS, constraints, step), MOST_SMOOTH_INTERVALS / DEFAULT_STEP),
    )
    affordable = _affordable_rate(plan, remaining)
    plan.rushed |= safe > 4 * max(affordable, 1 / remaining)
    plan.interval = min(_evenly(remaining, min(max(safe, steady, smooth), affordable)), plan.horizon)
    if plan.stops_for_impacts:
        plan.interval = min(max(next_event, SLIVER_OF_TIME * scene.step), plan.interval)
    if plan.interval > remaining - SLIVER_OF_TIME * scene.step:
        plan.interval = remaining
    plan.haste = max(safe, steady, smooth, plan.haste) / (1.2 if plan.attempts else 2.0)
