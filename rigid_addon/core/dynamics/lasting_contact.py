"""The leapfrog of an island: kicks, in which contacts and joints answer gravity, and drifts between them.

A kick is solved so that no gap is negative at the end of the drift that follows it. Velocities therefore belong to
the middles of the drifts. A half kick that only stops touching points from closing brings them up to the present.
"""

from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES, formula, larger, select
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill
from ..math.algebra import ZERO, Twist, dot
from ..state.scene import Scene
from ..state.solver import OPEN
from ..state.tolerances import TOUCH
from ..state.workspace import Workspace
from .blocks import press_and_slip, recall_forces
from .effort import lasting_tolerance, substeps
from .glue import break_strained_bonds
from .joint_equations import aim_joints_now, break_overloaded_joints
from .passivity import keep_kick_passive
from .solver import AT_AN_INSTANT, FOR_A_SUBSTEP, share_blocks, share_by_colour, solve
from .sweep import apply_warm_start, scale_impulses


@task
def _aim_at_present(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        recall_forces(workspace.blocks[number], workspace.kick)
        for place in range(LANES):
            seat, lane = workspace.seats[number * LANES + place], lane_of(workspace.blocks[number], place)
            for index in range(seat.count):
                holds = lane.bond > 0 or seat.bearing >> index & 1 or lane.gap[index] < TOUCH * seat.size
                lane.row[index].target = 0.0 if holds and not seat.struck >> index & 1 else OPEN


@kernel
def _level_debts(scene: Scene, workspace: Workspace) -> float:
    """Makes every body owe as much as the most, and returns that.

    A newcomer in free flight is simply set back. One that has just woken is in balance, and needs nothing.
    """
    owed = 0.0
    for index in workspace.bodies:
        owed = max(owed, scene.bodies[index].owed)
    for slot in range(len(workspace.bodies)):
        body = scene.bodies[workspace.bodies[slot]]
        if not body.supported:
            workspace.velocities[slot] -= Twist(body.acceleration * (owed - body.owed), ZERO)
        body.owed = owed
    return owed


@kernel
def _apply_gravity(scene: Scene, workspace: Workspace, seconds: float) -> None:
    for slot in range(len(workspace.bodies)):
        workspace.velocities[slot] += Twist(scene.bodies[workspace.bodies[slot]].acceleration * seconds, ZERO)


@kernel
def catch_up(scene: Scene, workspace: Workspace) -> None:
    """Gives the half kick that is owed. Points that have just struck are left for the impact."""
    owed = _level_debts(scene, workspace)
    _apply_gravity(scene, workspace, owed)
    if owed > 0 and len(workspace.blocks) + len(workspace.equations):
        workspace.kick, workspace.substep = owed, 2 * owed
        share_blocks(scene, workspace, _aim_at_present)
        share_by_colour(scene, workspace, apply_warm_start)
        aim_joints_now(scene, workspace)
        solve(scene, workspace, AT_AN_INSTANT, lasting_tolerance(scene, workspace))
    for index in workspace.bodies:
        scene.bodies[index].owed = 0.0


@formula
def _least_speed(gap: float, bond: float, substep: float) -> float:
    """An open gap may just close. An overlap must not deepen, but is not undone here, as that would add speed."""
    return select(bond > 0.0, 0.0, -larger(gap, 0.0) / substep)


@task
def _aim_ahead(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        block = workspace.blocks[number]
        rows = lane_of(block, 0).rows
        if workspace.rescale == 0:
            recall_forces(block, workspace.kick)
        else:
            for index in range(rows):
                block.absorbed[index] += block.impulses.normal[index]
            scale_impulses(block, workspace.rescale)
        opened = press_and_slip(block, workspace.shifts)[0]
        if workspace.glued:
            break_strained_bonds(workspace, number, False)
        for index in range(rows):
            row = block.row[index]
            gap = block.gap[index] + dot(row.lever, opened)
            row.target = _least_speed(gap, block.bond * row.lever.x, workspace.substep)
        block.slip_target = block.bend * -(workspace.drifted + workspace.substep / 2)


@kernel
def _kick(scene: Scene, workspace: Workspace, seconds: float, is_first: bool) -> None:
    """Starts from the last forces. After the first substep that is simply the last change of velocity again."""
    workspace.rescale, workspace.kick = 0.0 if is_first else seconds / workspace.kick, seconds
    if is_first:
        _apply_gravity(scene, workspace, seconds)
    for slot in range(0 if is_first else len(workspace.bodies)):
        velocity = workspace.velocities[slot]
        workspace.velocities[slot] += (velocity - workspace.earlier[slot]) * workspace.rescale
        workspace.earlier[slot] = velocity
    if len(workspace.blocks) + len(workspace.equations) == 0:
        return
    share_blocks(scene, workspace, _aim_ahead)
    if is_first:
        share_by_colour(scene, workspace, apply_warm_start)
    for equation in workspace.equations:
        equation.impulse *= workspace.rescale
    solve(scene, workspace, FOR_A_SUBSTEP, lasting_tolerance(scene, workspace))
    keep_kick_passive(scene, workspace)


@kernel
def leapfrog(scene: Scene, workspace: Workspace) -> None:
    """Through workspace.interval, with the lever arms held as they are. Displacements add up in workspace.shifts."""
    count = max(substeps(scene, workspace), 1)
    workspace.substep, workspace.drifted = workspace.interval / count, 0.0
    owed = _level_debts(scene, workspace)
    copy_list(workspace.earlier, workspace.velocities)
    for substep in range(count):
        seconds = workspace.substep if substep else workspace.substep / 2 + owed
        _kick(scene, workspace, seconds, substep == 0)
        for slot in range(len(workspace.shifts)):
            workspace.shifts[slot] += workspace.velocities[slot] * workspace.substep
        workspace.drifted += workspace.substep
    for index in workspace.bodies:
        scene.bodies[index].owed = workspace.substep / 2
    fill(workspace.borne, len(workspace.velocities), False)
    break_overloaded_joints(scene, workspace, False)
