"""The start of an interval: brings an island's contacts up to date, lays them out, and sees what they call for."""

from ..collision.narrow_phase import update_listed_pairs
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill, zero
from ..compiled.team import share
from ..math.algebra import STILL, dot, norm
from ..state.scene import Scene
from ..state.solver import Block, Report, Seat
from ..state.workspace import Workspace
from .blocks import fill_block, prefetch_manifolds, press_and_slip
from .effort import LARGE, is_crowd, weigh_demand
from .impacts import is_striking, log_impacts
from .joint_equations import lay_out_joints
from .layout import lay_out
from .overlap import needs_push
from .solver import share_blocks


@kernel
def _survey_lane(scene: Scene, lane: Block, seat: Seat, report: Report) -> None:
    weigh_demand(report, seat, lane)
    lag = seat.pull * max(scene.bodies[seat.pair.a].owed, scene.bodies[seat.pair.b].owed)
    for index in range(seat.count):
        point, approach = seat.manifold.points[index], lag - dot(lane.row[index].lever, lane.opened)
        report.overlap = max(report.overlap, (norm(point.opening) if lane.bond > 0 else -point.gap) / seat.size)
        if lane.bond == 0 and (seat.landed >> index & 1 or is_striking(scene, lane, seat, index, approach)):
            seat.struck, report.struck = seat.struck | 1 << index, True
            report.restitution = max(report.restitution, seat.restitution)
            report.rebounds |= seat.restitution * max(approach, point.approach) > seat.least_bounce


@task
def _fill_blocks(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        prefetch_manifolds(workspace, number + 1, last)
        fill_block(scene, workspace, number)
        block, report = workspace.blocks[number], workspace.reports[number]
        block.opened, block.slipped = press_and_slip(block, workspace.velocities)
        zero(report)
        for place in range(LANES):
            if workspace.seats[number * LANES + place].count:
                _survey_lane(scene, lane_of(block, place), workspace.seats[number * LANES + place], report)


@kernel
def survey_island(scene: Scene, workspace: Workspace) -> tuple[bool, bool]:
    """Returns whether there is an impact to resolve, and whether anything is out of place."""
    if workspace.intervals or workspace.just_woken or len(workspace.pairs) <= LARGE:  # the step began by updating them
        share(scene, workspace, update_listed_pairs, len(workspace.pairs), 64)
    lay_out(scene, workspace)
    displaced = lay_out_joints(scene, workspace)
    copy_list(workspace.initial, workspace.velocities)
    fill(workspace.shifts, len(workspace.velocities), STILL)
    fill(workspace.pushes, len(workspace.velocities), STILL)
    fill(workspace.borne, len(workspace.velocities), False)
    share_blocks(scene, workspace, _fill_blocks)

    struck, rebounds, overlap, workspace.first_round = False, False, 0.0, True
    workspace.heaviest_load = workspace.mean_stress = workspace.liveliness = workspace.restitution = 0.0
    for report in workspace.reports:
        struck, rebounds, overlap = struck or report.struck, rebounds or report.rebounds, max(overlap, report.overlap)
        workspace.heaviest_load = max(workspace.heaviest_load, report.load)
        workspace.liveliness = max(workspace.liveliness, report.liveliness)
        workspace.restitution = max(workspace.restitution, report.restitution)
        workspace.mean_stress += report.stress / len(workspace.tickets)
    if struck and is_crowd(workspace) and not (rebounds or workspace.glued or len(workspace.joints)):
        struck = False  # lasting contact stops them, and that is all that they need
        if scene.logs_impacts:
            log_impacts(scene, workspace, 0.0)
    return struck, displaced or needs_push(scene, workspace, overlap)
