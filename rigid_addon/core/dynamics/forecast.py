"""Looks ahead for the next impact, so that an interval can end at its true moment."""

import math

from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..math.algebra import dot
from ..state.scene import Scene
from ..state.solver import Block, Seat
from ..state.workspace import Workspace
from .blocks import press_and_slip
from .effort import MOST_FORCED_INTERVALS, longest_smooth_interval, may_stop_for_impacts
from .impacts import touching_distance
from .solver import share_blocks
from .whip import longest_joint_interval

VIOLENT = 1.5  # sizes in an interval: even a crowd stops for this, or the body would hit things that it should pass


@kernel
def _forecast_lane(scene: Scene, workspace: Workspace, lane: Block, seat: Seat) -> tuple[float, float]:
    """When the first of its points will land, and how fast. A point falls as gap = u t + a t²/2."""
    soonest, fastest, lag = math.inf, 0.0, seat.pull * scene.bodies[workspace.bodies[0]].owed
    for index in range(seat.count):
        seat.landing[index] = 0.0
        approach = lag - dot(lane.row[index].lever, lane.opened)
        gap = max(lane.gap[index] - touching_distance(scene, seat, approach) / 2, 0.0)
        landing = approach**2 + 2 * seat.pull * gap
        if landing <= seat.least_impact**2 or seat.loaded >> index & 1 or lane.bond > 0:
            continue
        landing = math.sqrt(landing)
        wait = 2 * gap / (approach + landing) if approach > 0 else (landing - approach) / seat.pull
        if wait < scene.step - workspace.elapsed:
            seat.landing[index] = landing
            if wait > 0:
                soonest, fastest = min(soonest, wait), max(fastest, landing)
    return soonest, fastest


@task
def _forecast(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        block, report = workspace.blocks[number], workspace.reports[number]
        block.opened = press_and_slip(block, workspace.velocities)[0]
        report.next_impact = report.next_violence = math.inf
        report.restitution = 0.0
        for place in range(LANES):
            seat = workspace.seats[number * LANES + place]
            if seat.count:
                wait, speed = _forecast_lane(scene, workspace, lane_of(block, place), seat)
                if speed > 0:
                    report.next_impact = min(report.next_impact, wait)
                    report.next_violence = min(report.next_violence, max(wait, VIOLENT * seat.size / speed))
                    report.restitution = max(report.restitution, seat.restitution)


@kernel
def choose_interval(scene: Scene, workspace: Workspace) -> None:
    remaining = scene.step - workspace.elapsed
    longest = min(longest_smooth_interval(scene, workspace), longest_joint_interval(scene, workspace))
    if len(workspace.pairs) + len(workspace.joints) == 0:
        longest = remaining
    workspace.interval = remaining / max(math.ceil(remaining / longest - 1e-6), 1)
    share_blocks(scene, workspace, _forecast)
    impact, violence, restitution = math.inf, math.inf, 0.0
    for report in workspace.reports:
        impact, violence = min(impact, report.next_impact), min(violence, report.next_violence)
        restitution = max(restitution, report.restitution)
    if may_stop_for_impacts(workspace, restitution):
        workspace.interval = min(workspace.interval, max(impact, 1e-7 * scene.step))
    elif workspace.intervals < MOST_FORCED_INTERVALS:
        workspace.interval = min(workspace.interval, violence)
