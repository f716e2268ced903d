"""One interval of one island, as a list of stages."""

import math

from ..collision.narrow_phase import look_at_pairs
from ..collision.seams import close_seams
from ..compiled.decorators import kernel, task
from ..compiled.lists import resize
from ..compiled.team import call, ticks
from ..constraints.burden import burden_sleepers
from ..constraints.contacts import store_forces
from ..constraints.joints import forecast_limits, store_joint_forces
from ..constraints.rows import if_jointed
from ..integration.drift import drift
from ..islands.plan import may_try_again, note_shortfall, pay_solver, plan_effort, plan_horizon, plan_interval
from ..islands.waiting import release_struck_bodies
from ..solver.forecast import forecast_impacts
from ..solver.leapfrog import catch_up, kick, share_blocks
from ..solver.overlap import push_apart
from ..solver.shocks import log_crush
from ..solver.territories import next_impact, queue_impacts, resolve_impacts
from ..state.constants import VISIBLE
from ..state.island import FIRST_LOOK, LATER_LOOK, MENDING, WHOLE_ISLAND
from ..state.scene import Scene
from ..state.workspace import Workspace
from .assembly import build_problem
from .checks import kept_to_margins, name_the_outrun


@kernel
def _find_contacts(scene: Scene, workspace: Workspace) -> None:
    plan, began = workspace.plan, ticks()
    is_first = plan.intervals + plan.attempts == 0
    look_at_pairs(scene, workspace, MENDING if plan.is_mending else FIRST_LOOK if is_first else LATER_LOOK)
    call(scene, workspace, close_seams)
    workspace.contact_ticks, plan.is_mending = workspace.contact_ticks + ticks() - began, False


@task
def _meet_impacts(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Resolves those that are due now, chooses the interval, and resolves those that fall within it."""
    plan, forecast = workspace.plan, workspace.impacts.forecast
    forecast_impacts(scene, workspace)
    soonest = forecast.soonest
    queued = soonest == 0 or (soonest < plan.horizon and not plan.stops_for_impacts)
    if queued:
        if workspace.paths.lag > 0 and plan.stops_for_impacts:
            call(scene, workspace, catch_up)
            forecast_impacts(scene, workspace)
        queue_impacts(workspace)
        call(scene, workspace, resolve_impacts)
        soonest = next_impact(workspace, WHOLE_ISLAND) if plan.budget > 0 else math.inf
    plan.next_limit = math.inf
    if_jointed(scene, workspace, forecast_limits)
    plan_interval(scene, workspace, min(soonest, plan.next_limit))
    if queued and not plan.stops_for_impacts:
        call(scene, workspace, resolve_impacts)


@kernel
def _attempt(scene: Scene, workspace: Workspace) -> bool:
    """Works out the bodies' paths, and returns whether they stand. Nothing has moved yet."""
    plan = workspace.plan
    _find_contacts(scene, workspace)
    call(scene, workspace, build_problem)
    plan_effort(scene, workspace)
    if workspace.constraints.survey.overlap > plan.slop:
        call(scene, workspace, push_apart)
    call(scene, workspace, _meet_impacts)
    if release_struck_bodies(scene, workspace):
        return False
    call(scene, workspace, kick)
    pay_solver(plan)
    return (workspace.paths.miss <= VISIBLE and kept_to_margins(scene, workspace)) or not may_try_again(scene, plan)


@kernel
def _take_back(scene: Scene, workspace: Workspace, logged: int, shocks: int) -> None:
    """Wider margins may be enough. If they have been tried, or cannot help, the interval is halved."""
    plan = workspace.plan
    resize(workspace.impacts.log, logged)
    resize(workspace.impacts.shocks, shocks)
    for index in workspace.island.joints:
        if scene.joints[index].state.broken_at >= scene.time + plan.elapsed:
            scene.joints[index].state.broken_at = math.inf
    if plan.attempts or workspace.paths.miss > VISIBLE:
        plan.haste, plan.is_mending = 2 / plan.interval, False
    plan.attempts += 1
    if not plan.is_mending:
        plan_horizon(scene, plan)


@task
def advance_interval(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    plan, logged, shocks = workspace.plan, len(workspace.impacts.log), len(workspace.impacts.shocks)
    plan_horizon(scene, plan)
    while not _attempt(scene, workspace):
        _take_back(scene, workspace, logged, shocks)
    if plan.is_mending:
        name_the_outrun(scene, workspace)
    if scene.logs_shocks:
        call(scene, workspace, log_crush)
    note_shortfall(workspace)
    burden_sleepers(scene, workspace)
    share_blocks(scene, workspace, store_forces)
    if_jointed(scene, workspace, store_joint_forces)
    call(scene, workspace, drift)
