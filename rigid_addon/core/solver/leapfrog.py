"""The kicks of an island's leapfrog, in which contacts and joints answer gravity, and the removal of overlap.

A kick is solved so that no gap is negative at the end of the drift that follows it. Velocities therefore belong to the
middles of the drifts. A half kick that only stops touching points from closing brings them up to the present.
"""

import math

from ..compiled.decorators import Task, kernel, task
from ..compiled.lists import copy_list, fill, resize
from ..compiled.team import call, share
from ..constraints.contact_targets import aim_ahead, aim_apart, aim_at_present, take_up_pushes
from ..constraints.contacts import BLOCKS_A_TICKET
from ..constraints.joint_targets import aim_joints_ahead, aim_joints_at_present, aim_joints_home
from ..constraints.joints import break_if_overloaded
from ..math.algebra import STILL, TINY, ZERO, Twist, norm
from ..state.bodies import Body
from ..state.constants import (
    BLOCK_WORK,
    CATCH_UP_RESIDUAL,
    CHEAP_SOLVE,
    CHEAP_SWEEPS,
    DEAR_SWEEPS,
    LONGEST_PUSH,
    MOST_REAIMS,
    PUSH_RESIDUAL,
    SAFE_ERROR,
    SIDE_BUDGET,
    SKIN,
    VISIBLE,
)
from ..state.scene import Scene
from ..state.workspace import Workspace
from .solve import converge, keep_passive, solve


@kernel
def share_blocks(scene: Scene, workspace: Workspace, work: Task) -> None:
    share(scene, workspace, work, len(workspace.problem.blocks), BLOCKS_A_TICKET)


@kernel
def _solve_island(
    scene: Scene, workspace: Workspace, tolerance: float, share_of_budget: float, cheap_sweeps: int
) -> None:
    problem = workspace.problem
    problem.tolerance, problem.cheap = tolerance, CHEAP_SOLVE + cheap_sweeps * BLOCK_WORK * len(problem.blocks)
    problem.noise, problem.surprise = (
        workspace.plan.noise + tolerance * workspace.plan.coarseness / DEAR_SWEEPS,
        workspace.plan.surprise,
    )
    problem.budget = max(workspace.plan.budget, 0.0) * share_of_budget
    problem.work = problem.error = problem.worst_error = 0.0
    if len(problem.blocks) + len(problem.rows):
        solve(scene, workspace, problem)


@kernel
def _apply_gravity(scene: Scene, workspace: Workspace, seconds: float) -> None:
    problem, workspace.paths.kick = workspace.problem, seconds
    copy_list(workspace.paths.unkicked, problem.velocities)
    for slot in range(problem.count):
        problem.velocities[slot] += Twist(scene.bodies[workspace.island.movers[slot]].acceleration * seconds, ZERO)


@kernel
def _longest_share(body: Body, push: Twist) -> float:
    """A push is worked out along straight lines, and a turn θ strays from them by θ² r / 2."""
    widest_turn = math.sqrt(2 * SKIN * body.size / body.radius) if body.swing_radius else 1.0
    return min(1.0, body.radius / (norm(push.linear) + TINY), widest_turn / (norm(push.angular) + TINY))


@kernel
def _limit_pushes(scene: Scene, workspace: Workspace) -> None:
    """A body that is wedged asks for the impossible. Jointed bodies are all held back alike, or they would part."""
    problem, movers = workspace.problem, workspace.island.movers
    safe = jointed = min(1.0, problem.safe_error / (problem.worst_error + TINY))
    for slot in range(problem.count):
        if scene.first_joints[movers[slot]] >= 0:
            jointed = min(
                jointed, _longest_share(scene.bodies[movers[slot]], problem.velocities[slot] * scene.usual_step)
            )
    for slot in range(problem.count):
        push = problem.velocities[slot] * scene.usual_step
        part = (
            jointed
            if scene.first_joints[movers[slot]] >= 0
            else min(safe, _longest_share(scene.bodies[movers[slot]], push))
        )
        workspace.paths.pushes[slot] = push * part


@task
def push_apart(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Takes overlap away by moving bodies, which gives them no speed."""
    problem, paths = workspace.problem, workspace.paths
    copy_list(paths.unkicked, problem.velocities)
    fill(problem.velocities, len(paths.unkicked), STILL)
    share_blocks(scene, workspace, aim_apart)
    aim_joints_home(scene, workspace)
    problem.safe_error = SAFE_ERROR / scene.usual_step
    tolerance = min(workspace.constraints.survey.overlap, LONGEST_PUSH) * PUSH_RESIDUAL / scene.usual_step
    _solve_island(scene, workspace, tolerance + workspace.plan.noise, SIDE_BUDGET, 0)
    workspace.plan.budget -= problem.work
    _limit_pushes(scene, workspace)
    copy_list(problem.velocities, paths.unkicked)
    share_blocks(scene, workspace, take_up_pushes)


@task
def catch_up(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Gives the half kick that is owed. Points that are about to strike are left for the impact."""
    _apply_gravity(scene, workspace, workspace.paths.lag)
    share_blocks(scene, workspace, aim_at_present)
    aim_joints_at_present(scene, workspace)
    workspace.problem.safe_error = math.inf  # nothing moves by it
    _solve_island(scene, workspace, workspace.plan.tolerance * CATCH_UP_RESIDUAL, SIDE_BUDGET, 0)
    if workspace.problem.error > workspace.problem.tolerance:
        keep_passive(workspace.problem)
    workspace.plan.budget -= workspace.problem.work
    workspace.paths.lag = 0.0


@kernel
def _break_joints(scene: Scene, workspace: Workspace) -> bool:
    starts, time, broke = workspace.constraints.joint_starts, scene.time + workspace.plan.elapsed, False
    for number in range(len(workspace.island.joints)):
        joint, rows = scene.joints[workspace.island.joints[number]], workspace.problem.rows
        broke |= break_if_overloaded(joint, rows, starts[number], starts[number + 1], workspace.paths.kick, time)
    return broke


@kernel
def _follow_curves(scene: Scene, workspace: Workspace) -> float:
    """Aims the joints anew and solves again, while that brings them closer. Returns their miss in sizes per second."""
    miss = math.inf
    for turn in range(MOST_REAIMS + 1):
        broke = _break_joints(scene, workspace)
        last, miss = miss, aim_joints_ahead(scene, workspace)
        if turn == MOST_REAIMS or not (broke or workspace.plan.tolerance < miss < 2 * last):
            break
        call(scene, workspace, converge)
    return miss


@task
def kick(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    problem, paths, plan = workspace.problem, workspace.paths, workspace.plan
    _apply_gravity(scene, workspace, paths.lag + plan.interval / 2)
    share_blocks(scene, workspace, aim_ahead)
    for row in problem.rows:
        row.impulse = 0.0
    aim_joints_ahead(scene, workspace)
    problem.safe_error = SAFE_ERROR / plan.interval
    _solve_island(scene, workspace, plan.tolerance, 1.0, CHEAP_SWEEPS)
    paths.miss = _follow_curves(scene, workspace) * plan.interval if len(problem.rows) else 0.0
    plan.surprise = problem.surprise
    if problem.error > plan.tolerance or paths.miss > VISIBLE:
        keep_passive(problem)
    plan.budget -= problem.work
    resize(paths.shifts, len(problem.velocities))
    for slot in range(len(problem.velocities)):
        paths.shifts[slot] = problem.velocities[slot] * plan.interval + paths.offsets[slot]
