"""The start of an interval: brings an island's contacts up to date, lays them out, and sees what they call for."""

from ..collision.contacts import update_listed_pairs
from ..compiled.algebra import STILL, dot, norm
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill, zero
from ..compiled.team import share
from ..state.bench import Bench
from ..state.scene import Scene
from ..state.solver import Block, Report, Seat
from .blocks import fill_block, prefetch_patches, press_and_slip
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
        point, approach = seat.patch.points[index], lag - dot(lane.row[index].lever, lane.opened)
        report.overlap = max(report.overlap, (norm(point.opening) if lane.bond > 0 else -point.gap) / seat.size)
        if lane.bond == 0 and (seat.landed >> index & 1 or is_striking(scene, lane, seat, index, approach)):
            seat.struck, report.struck = seat.struck | 1 << index, True
            report.restitution = max(report.restitution, seat.restitution)
            report.rebounds |= seat.restitution * max(approach, point.approach) > seat.least_bounce


@task
def _fill_blocks(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    for number in range(first, last):
        prefetch_patches(bench, number + 1, last)
        fill_block(scene, bench, number)
        block, report = bench.blocks[number], bench.reports[number]
        block.opened, block.slipped = press_and_slip(block, bench.velocities)
        zero(report)
        for place in range(LANES):
            if bench.seats[number * LANES + place].count:
                _survey_lane(scene, lane_of(block, place), bench.seats[number * LANES + place], report)


@kernel
def survey_island(scene: Scene, bench: Bench) -> tuple[bool, bool]:
    """Returns whether there is an impact to resolve, and whether anything is out of place."""
    if bench.intervals or bench.just_woken or len(bench.pairs) <= LARGE:  # the step began by updating them
        share(scene, bench, update_listed_pairs, len(bench.pairs), 64)
    lay_out(scene, bench)
    displaced = lay_out_joints(scene, bench)
    copy_list(bench.initial, bench.velocities)
    fill(bench.shifts, len(bench.velocities), STILL)
    fill(bench.pushes, len(bench.velocities), STILL)
    fill(bench.borne, len(bench.velocities), False)
    share_blocks(scene, bench, _fill_blocks)

    struck, rebounds, overlap, bench.first_round = False, False, 0.0, True
    bench.heaviest_load = bench.mean_stress = bench.liveliness = bench.restitution = 0.0
    for report in bench.reports:
        struck, rebounds, overlap = struck or report.struck, rebounds or report.rebounds, max(overlap, report.overlap)
        bench.heaviest_load = max(bench.heaviest_load, report.load)
        bench.liveliness = max(bench.liveliness, report.liveliness)
        bench.restitution = max(bench.restitution, report.restitution)
        bench.mean_stress += report.stress / len(bench.tickets)
    if struck and is_crowd(bench) and not (rebounds or bench.glued or len(bench.joints)):
        struck = False  # lasting contact stops them, and that is all that they need
        if scene.logs_impacts:
            log_impacts(scene, bench, 0.0)
    return struck, displaced or needs_push(scene, bench, overlap)
