"""The kicks of an island's leapfrog, in which contacts and joints answer gravity, and the removal of overlap.

A kick is solved so that no gap is negative at the end of the drift that follows it. Velocities therefore belong to the
middles of the drifts. A half kick that only stops touching points from closing brings them up to the present.
"""

from ..compiled.decorators import Task, kernel, task
from ..compiled.lists import copy_list, fill, resize
from ..compiled.team import call, share
from ..constraints.contact_targets import aim_ahead, aim_apart, aim_at_present, take_up_pushes
from ..constraints.contacts import BLOCKS_A_TICKET
from ..constraints.joint_targets import aim_joints_ahead, aim_joints_at_present, aim_joints_home
from ..constraints.joints import break_if_overloaded
from ..math.algebra import STILL, TINY, ZERO, Twist, stride
from ..state.constants import CHEAP_SOLVE, LONGEST_PUSH, MOST_REAIMS
from ..state.scene import Scene
from ..state.workspace import Workspace
from .solve import converge, keep_passive, solve


@kernel
def share_blocks(scene: Scene, workspace: Workspace, work: Task) -> None:
    share(scene, workspace, work, len(workspace.problem.blocks), BLOCKS_A_TICKET)


@kernel
def _solve_island(scene: Scene, workspace: Workspace, tolerance: float, share_of_budget: float) -> None:
    problem = workspace.problem
    problem.tolerance, problem.cheap = tolerance, CHEAP_SOLVE
    problem.budget, problem.work, problem.error = max(workspace.plan.budget, 0.0) * share_of_budget, 0.0, 0.0
    if len(problem.blocks) + len(problem.rows):
        solve(scene, workspace, problem)


@kernel
def _apply_gravity(scene: Scene, workspace: Workspace, seconds: float) -> None:
    problem, workspace.paths.kick = workspace.problem, seconds
    copy_list(workspace.paths.unkicked, problem.velocities)
    for slot in range(problem.count):
        problem.velocities[slot] += Twist(scene.bodies[workspace.island.movers[slot]].acceleration * seconds, ZERO)


@task
def push_apart(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Takes overlap away by moving bodies, which gives them no speed."""
    problem, paths = workspace.problem, workspace.paths
    copy_list(paths.unkicked, problem.velocities)
    fill(problem.velocities, len(paths.unkicked), STILL)
    share_blocks(scene, workspace, aim_apart)
    aim_joints_home(scene, workspace)
    tolerance = min(workspace.constraints.survey.overlap, LONGEST_PUSH) * scene.knobs[2] / scene.usual_step
    _solve_island(scene, workspace, tolerance, 0.25)
    workspace.plan.budget -= problem.work
    scene.counters[13] += problem.work
    for slot in range(problem.count):
        push, radius = problem.velocities[slot] * scene.usual_step, scene.bodies[workspace.island.movers[slot]].radius
        # A body that is wedged asks for the impossible.
        paths.pushes[slot] = push * min(1.0, radius / (stride(push, 3 * radius) + TINY))
    copy_list(problem.velocities, paths.unkicked)
    share_blocks(scene, workspace, take_up_pushes)


@task
def catch_up(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Gives the half kick that is owed. Points that are about to strike are left for the impact."""
    _apply_gravity(scene, workspace, workspace.paths.lag)
    share_blocks(scene, workspace, aim_at_present)
    aim_joints_at_present(scene, workspace)
    _solve_island(scene, workspace, workspace.plan.tolerance * scene.knobs[3], 0.25)
    if workspace.problem.error > workspace.problem.tolerance:
        keep_passive(workspace.problem)
    workspace.plan.budget -= workspace.problem.work
    scene.counters[14] += workspace.problem.work
    workspace.paths.lag = 0.0


@kernel
def _break_joints(scene: Scene, workspace: Workspace) -> bool:
    starts, time, broke = workspace.constraints.joint_starts, scene.time + workspace.plan.elapsed, False
    for number in range(len(workspace.island.joints)):
        joint, rows = scene.joints[workspace.island.joints[number]], workspace.problem.rows
        broke |= break_if_overloaded(joint, rows, starts[number], starts[number + 1], workspace.paths.kick, time)
    return broke


@task
def kick(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    problem, paths, plan = workspace.problem, workspace.paths, workspace.plan
    _apply_gravity(scene, workspace, paths.lag + plan.interval / 2)
    share_blocks(scene, workspace, aim_ahead)
    for row in problem.rows:
        row.impulse = 0.0
    aim_joints_ahead(scene, workspace)
    _solve_island(scene, workspace, plan.tolerance, 1.0)
    for _ in range(MOST_REAIMS if len(problem.rows) else 0):
        if not _break_joints(scene, workspace) and aim_joints_ahead(scene, workspace) <= plan.tolerance:
            break
        call(scene, workspace, converge)
    if problem.error > problem.tolerance:
        scene.counters[10] += 1
        keep_passive(problem)
    plan.budget -= problem.work
    scene.counters[15] += problem.work
    resize(paths.shifts, len(problem.velocities))
    for slot in range(len(problem.velocities)):
        paths.shifts[slot] = problem.velocities[slot] * plan.interval + paths.offsets[slot]
