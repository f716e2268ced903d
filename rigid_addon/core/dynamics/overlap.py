"""Takes overlap away by moving bodies, which gives them no speed. The solver's velocities stand for displacements."""

from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill
from ..math.algebra import STILL, TINY, norm
from ..state.scene import Scene
from ..state.tolerances import TOUCH, VISIBLE_OVERLAP
from ..state.workspace import Workspace
from .effort import CROWD
from .glue import is_at_its_strength
from .joint_equations import aim_joints_home
from .sleep import DOZING_CROWD
from .solver import AT_AN_INSTANT, share_blocks, solve

CROWD_SLOP = 2e-3  # of the size: chasing less than this would keep a heap from ever resting
CROWD_PUSH_EVERY = 4  # steps
UNYIELDING = 1e3  # times its strength, for glue that is being put back in place
LONGEST_PUSH = 0.1  # of the size, in one interval


@kernel
def allowed_overlap(workspace: Workspace) -> float:
    """As a share of the size."""
    return max(TOUCH, CROWD_SLOP * min(workspace.company / CROWD, 1.0))


@kernel
def needs_push(scene: Scene, workspace: Workspace, overlap: float) -> bool:
    """A crowd always has a little overlap somewhere, and sees to it only now and then."""
    if len(workspace.bodies) < workspace.company:  # among sleepers there is no room to move
        return False
    lenient = workspace.company >= DOZING_CROWD and scene.stamp % CROWD_PUSH_EVERY != 0
    return overlap > (VISIBLE_OVERLAP * 2 if lenient else allowed_overlap(workspace))


@task
def _aim_apart(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    slop = allowed_overlap(workspace) / 2
    for number in range(first * LANES, last * LANES):
        seat, lane = workspace.seats[number], lane_of(workspace.blocks[number // LANES], number % LANES)
        for index in range(seat.count):
            gap = lane.gap[index]
            distance = -gap if gap > 0 else min(max(-gap - slop * seat.size, 0.0), LONGEST_PUSH * seat.size)
            lane.row[index].target = distance / scene.step
            if lane.bond > 0 and not is_at_its_strength(lane, seat.count):  # what has yielded does not heal
                lane.row[index].target, lane.least_impulse = -gap / scene.step, -UNYIELDING * lane.bond * scene.step
                lane.slip_target = -lane.bond_slip / scene.step


@kernel
def push_apart(scene: Scene, workspace: Workspace) -> None:
    """Leaves the displacements in workspace.pushes, and in workspace.shifts for the gaps to come."""
    copy_list(workspace.earlier, workspace.velocities)
    fill(workspace.velocities, len(workspace.earlier), STILL)
    share_blocks(scene, workspace, _aim_apart)
    aim_joints_home(scene, workspace)
    workspace.frictionless = True
    solve(scene, workspace, AT_AN_INSTANT, allowed_overlap(workspace) / 4 / scene.step)
    workspace.frictionless = False
    for slot in range(len(workspace.bodies)):
        push, body = workspace.velocities[slot] * scene.step, scene.bodies[workspace.bodies[slot]]
        # A body that is wedged asks for the impossible.
        push *= min(1.0, body.radius / (norm(push.linear) + 3 * norm(push.angular) * body.radius + TINY))
        workspace.shifts[slot] = workspace.pushes[slot] = push
    copy_list(workspace.velocities, workspace.earlier)
