"""The removal of overlap. It moves bodies, and gives them no speed."""

import math

from ..compiled.decorators import kernel, task
from ..compiled.lists import swap_lists
from ..compiled.team import call, share
from ..constraints.ballast import shed_ballast, take_ballast_for_push
from ..constraints.contact_targets import aim_apart, take_up_pushes
from ..constraints.joint_targets import aim_joints_home
from ..constraints.rows import if_jointed
from ..integration.drift import BODIES_A_TICKET
from ..math.algebra import TINY, Twist, norm
from ..state.bodies import Body
from ..state.constants import LONGEST_PUSH, PUSH_RESIDUAL, SAFE_ERROR, SIDE_BUDGET, SKIN
from ..state.scene import Scene
from ..state.workspace import Workspace
from .leapfrog import set_effort, share_blocks, solve_island
from .solve import hold_walls


@kernel
def _longest_share(body: Body, push: Twist) -> float:
    """A push is worked out along straight lines, and a turn θ strays from them by θ² r / 2."""
    widest_turn = math.sqrt(2 * SKIN * body.size / body.radius) if body.swing_radius else 1.0
    return min(1.0, body.radius / (norm(push.linear) + TINY), widest_turn / (norm(push.angular) + TINY))


@task
def _limit_pushes(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """A body that is wedged asks for the impossible."""
    pushes, movers = workspace.paths.pushes, workspace.island.movers
    for slot in range(first, last):
        pushes[slot] *= scene.usual_step
        if scene.first_joints[movers[slot]] < 0:
            pushes[slot] *= min(workspace.paths.safe_share, _longest_share(scene.bodies[movers[slot]], pushes[slot]))


@kernel
def _limit_jointed_pushes(scene: Scene, workspace: Workspace) -> None:
    """Those are all held back alike, or they would part."""
    pushes, movers, least = workspace.paths.pushes, workspace.island.movers, workspace.paths.safe_share
    for slot in range(len(movers)):
        if scene.first_joints[movers[slot]] >= 0:
            least = min(least, _longest_share(scene.bodies[movers[slot]], pushes[slot]))
    for slot in range(len(movers)):
        if scene.first_joints[movers[slot]] >= 0:
            pushes[slot] *= least


@task
def push_apart(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    problem, paths, plan, step = workspace.problem, workspace.paths, workspace.plan, scene.usual_step
    swap_lists(problem.velocities, paths.pushes)  # which are all nil so far
    take_ballast_for_push(scene, workspace)
    share_blocks(scene, workspace, aim_apart)
    if_jointed(scene, workspace, aim_joints_home)
    deepest, noise = min(workspace.constraints.survey.overlap, LONGEST_PUSH), plan.noise * plan.horizon / step
    set_effort(problem, plan, PUSH_RESIDUAL * deepest / step + noise, noise, SIDE_BUDGET)
    solve_island(scene, workspace, False)
    plan.budget -= problem.work
    # A push that fell short may overshoot. But one that is held back too far never catches up with the kicks' errors.
    paths.safe_share = min(max(SAFE_ERROR / (problem.worst_error * step + TINY), 0.5), 1.0)
    if paths.safe_share < 1:
        call(scene, workspace, hold_walls)
    shed_ballast(scene, workspace)
    swap_lists(problem.velocities, paths.pushes)
    share(scene, workspace, _limit_pushes, problem.count, BODIES_A_TICKET)
    _limit_jointed_pushes(scene, workspace)
    share_blocks(scene, workspace, take_up_pushes)
