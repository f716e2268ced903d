"""The kicks of an island's leapfrog, in which contacts and joints answer gravity.

A kick is solved so that no gap is negative at the end of the drift that follows it. Velocities therefore belong to the
middles of the drifts. A half kick that only stops touching points from closing brings them up to the present.
"""

import math

from ..compiled.decorators import JOINTS, Task, kernel, task, task_for
from ..compiled.team import call, share
from ..constraints.ballast import shed_ballast, take_ballast_for_kick
from ..constraints.contact_targets import aim_ahead, aim_at_present
from ..constraints.contacts import BLOCKS_A_TICKET
from ..constraints.joint_targets import aim_joints_ahead, aim_joints_at_present
from ..constraints.joints import break_if_overloaded
from ..constraints.rows import if_jointed
from ..integration.drift import BODIES_A_TICKET
from ..state.bodies import free_acceleration
from ..state.constants import (
    BLOCK_WORK,
    CATCH_UP_RESIDUAL,
    CHEAP_SOLVE,
    CHEAP_SWEEPS,
    DEAR_SWEEPS,
    MOST_REAIMS,
    SAFE_ERROR,
    SIDE_BUDGET,
    VISIBLE,
    WORST_RESIDUAL,
)
from ..state.island import Plan
from ..state.problem import Problem
from ..state.scene import Scene
from ..state.workspace import Workspace
from .solve import converge, hold_walls, keep_passive, solve


@kernel
def share_blocks(scene: Scene, workspace: Workspace, work: Task) -> None:
    share(scene, workspace, work, len(workspace.problem.blocks), BLOCKS_A_TICKET)


@kernel
def set_effort(problem: Problem, plan: Plan, tolerance: float, noise: float, share_of_budget: float) -> None:
    problem.tolerance, problem.safe_error, problem.cheap = tolerance, math.inf, CHEAP_SOLVE
    problem.worst_share = WORST_RESIDUAL * plan.leniency
    problem.noise = noise + tolerance * plan.coarseness / DEAR_SWEEPS
    problem.budget, problem.credit, problem.surprise = max(plan.budget, 0.0) * share_of_budget, 0.0, plan.surprise


@kernel
def solve_island(scene: Scene, workspace: Workspace, is_warm: bool) -> None:
    problem = workspace.problem
    problem.work = problem.error = problem.worst_error = 0.0
    if len(problem.blocks) + len(problem.rows):
        solve(scene, workspace, problem, is_warm)


@task
def _pull_bodies(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem, paths = workspace.problem, workspace.paths
    for slot in range(first, last):
        paths.unkicked[slot] = problem.velocities[slot]
        pull = free_acceleration(scene.bodies[workspace.island.movers[slot]])  # ballast has no weight
        problem.free[slot] = problem.velocities[slot] = paths.unkicked[slot] + pull * (paths.kick / paths.ballast[slot])


@kernel
def _apply_gravity(scene: Scene, workspace: Workspace, seconds: float) -> None:
    workspace.paths.kick = seconds
    share(scene, workspace, _pull_bodies, workspace.problem.count, BODIES_A_TICKET)


@task
def catch_up(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Gives the half kick that is owed. Points that are about to strike are left for the impact."""
    _apply_gravity(scene, workspace, workspace.paths.lag)
    share_blocks(scene, workspace, aim_at_present)
    if_jointed(scene, workspace, aim_joints_at_present)
    set_effort(
        workspace.problem,
        workspace.plan,
        workspace.plan.tolerance * CATCH_UP_RESIDUAL,
        workspace.plan.noise,
        SIDE_BUDGET,
    )
    solve_island(scene, workspace, True)
    if workspace.problem.error > workspace.problem.tolerance:
        keep_passive(workspace.problem, workspace.paths.unkicked)
    workspace.plan.budget -= workspace.problem.work
    workspace.paths.lag = 0.0


@kernel
def _break_joints(scene: Scene, workspace: Workspace) -> bool:
    starts, time, broke = workspace.constraints.joint_starts, scene.time + workspace.plan.elapsed, False
    for number in range(len(workspace.island.joints)):
        joint, rows = scene.joints[workspace.island.joints[number]], workspace.problem.rows
        broke |= break_if_overloaded(joint, rows, starts[number], starts[number + 1], workspace.paths.kick, time)
    return broke


@task_for(JOINTS)
def _follow_curves(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Aims the joints anew and solves again, while that brings them closer."""
    paths, enough = workspace.paths, workspace.plan.tolerance * workspace.plan.interval
    paths.miss = math.inf
    for turn in range(MOST_REAIMS + 1):
        broke, last = _break_joints(scene, workspace), paths.miss
        call(scene, workspace, aim_joints_ahead)
        if turn == MOST_REAIMS or not (broke or enough < paths.miss < 2 * last):
            break
        call(scene, workspace, converge)


@task
def kick(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    problem, paths, plan = workspace.problem, workspace.paths, workspace.plan
    take_ballast_for_kick(scene, workspace)
    _apply_gravity(scene, workspace, paths.lag + plan.interval / 2)
    share_blocks(scene, workspace, aim_ahead)
    for row in problem.rows:
        row.impulse = 0.0
    if_jointed(scene, workspace, aim_joints_ahead)
    set_effort(problem, plan, plan.tolerance, plan.noise, 1.0)
    problem.budget = max(problem.budget, SIDE_BUDGET * plan.opening_budget)  # whatever the impacts have spent
    problem.safe_error, problem.credit = SAFE_ERROR / plan.interval, min(plan.credit, plan.funds / 2)
    problem.cheap += CHEAP_SWEEPS * BLOCK_WORK * len(problem.blocks)
    solve_island(scene, workspace, True)
    if len(problem.rows):
        call(scene, workspace, _follow_curves)
    plan.surprise, plan.credit = problem.surprise, problem.credit
    fell_short = problem.error > plan.tolerance or paths.miss > VISIBLE
    kept = keep_passive(problem, paths.unkicked) if fell_short else 1.0
    if kept < 1 or problem.worst_error > problem.safe_error:
        call(scene, workspace, hold_walls)
    shed_ballast(scene, workspace)
    plan.budget -= problem.work
