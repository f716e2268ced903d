"""Impacts, at one instant.

The points that are approaching are solved together, each for Newton's rebound of e times its approach, while
supports and inelastic contacts only hold. That may set other points approaching, so it is repeated, and a blow
travels through a row of bodies. If a round would gain energy, as Newton's law can with friction or with mixed
restitution, its impulses are scaled back until it does not.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of, sum_of_lanes
from ..compiled.lists import copy_list, one_more
from ..math.algebra import ZERO, dot
from ..state.scene import Scene
from ..state.solver import OPEN, Block, Report, Seat
from ..state.tolerances import TOUCH
from ..state.workspace import Workspace
from .blocks import press_and_slip
from .effort import impact_tolerance, most_impact_rounds
from .glue import break_shattered_bonds, holding_time
from .joint_equations import aim_joints_still, break_overloaded_joints
from .passivity import is_driven
from .solver import AT_AN_INSTANT, share_blocks, solve
from .sweep import scale_impulses, whole_impulse

WIDEST_TOUCH = 2e-3  # of the size
PROMPT = 5e-3  # of a step: a point this close to landing has landed


@kernel
def touching_distance(scene: Scene, seat: Seat, approach: float) -> float:
    return min(max(approach * PROMPT * scene.step, TOUCH * seat.size), WIDEST_TOUCH * seat.size)


@inlined_kernel
def is_striking(scene: Scene, lane: Block, seat: Seat, index: int, approach: float) -> bool:
    if approach <= seat.least_impact or seat.loaded >> index & 1:
        return False
    return lane.gap[index] < touching_distance(scene, seat, approach)


@kernel
def _aim_lane(scene: Scene, workspace: Workspace, lane: Block, seat: Seat, report: Report) -> None:
    seat.struck, lane.least_impulse, lane.slip_target = 0, -lane.bond * holding_time(workspace), ZERO
    for index in range(seat.count):
        row = lane.row[index]
        approach = -dot(row.lever, lane.opened)
        landed = workspace.first_round and seat.landed >> index & 1 == 1
        if lane.bond > 0 or not (landed or is_striking(scene, lane, seat, index, approach)):
            inelastic = seat.restitution == 0 and lane.gap[index] < TOUCH * seat.size
            row.target = 0.0 if lane.bond > 0 or inelastic or seat.loaded >> index & 1 else OPEN
            continue
        if landed:  # it may have back the energy that it lent to lasting contact
            point = seat.manifold.points[index]
            report.banked += seat.restitution**2 * point.absorbed * (point.approach + max(approach, 0.0)) / 2
            approach = max(approach, point.approach)
        row.target = seat.restitution * approach if seat.restitution * approach > seat.least_bounce else 0.0
        report.fastest = max(report.fastest, approach / seat.size)
        report.restitution = max(report.restitution, seat.restitution)
        seat.struck |= 1 << index


@task
def _aim_at_rebounds(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        block, report = workspace.blocks[number], workspace.reports[number]
        scale_impulses(block, 0.0)
        block.opened, block.slipped = press_and_slip(block, workspace.velocities)
        report.fastest = report.restitution = report.banked = 0.0
        for place in range(LANES):
            seat = workspace.seats[number * LANES + place]
            if seat.count:
                _aim_lane(scene, workspace, lane_of(block, place), seat, report)


@task
def _measure_work(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """Impulses J scaled by s add the energy s J·u + s² J·Δu / 2, with u the relative motion before them."""
    for number in range(first, last):
        block, report = workspace.blocks[number], workspace.reports[number]
        pressed, rubbed = whole_impulse(block)
        press, slip = press_and_slip(block, workspace.velocities)
        report.work = sum_of_lanes(dot(pressed, block.opened) + dot(rubbed, block.slipped))
        report.energy = sum_of_lanes(dot(pressed, press) + dot(rubbed, slip)) - report.work


@kernel
def _most_banked(scene: Scene, workspace: Workspace) -> float:
    """No more than the island's bodies lost, unless something driven may have given them some meanwhile."""
    if is_driven(workspace):
        return math.inf
    lost = 0.0
    for index in workspace.bodies:
        lost += scene.bodies[index].absorbed
    return max(lost, 0.0)


@kernel
def _keep_energy_from_growing(scene: Scene, workspace: Workspace, banked: float) -> float:
    share_blocks(scene, workspace, _measure_work)
    banked = min(banked, _most_banked(scene, workspace)) if banked > 0 else 0.0
    work = change = 0.0
    for report in workspace.reports:
        work, change = work + report.work, change + report.energy
    if change <= 0 or work + change / 2 <= banked:
        return 1.0
    scale = (math.sqrt(work**2 + 2 * change * banked) - work) / change
    for slot in range(len(workspace.bodies)):
        workspace.velocities[slot] = (
            workspace.earlier[slot] + (workspace.velocities[slot] - workspace.earlier[slot]) * scale
        )
    return scale


@kernel
def log_impacts(scene: Scene, workspace: Workspace, scale: float) -> None:
    for number in range(len(workspace.seats)):
        seat, lane = workspace.seats[number], lane_of(workspace.blocks[number // LANES], number % LANES)
        if seat.count == 0 or not seat.struck:
            continue
        pair, manifold, impulse, arm = seat.pair, seat.manifold, 0.0, ZERO
        for index in range(manifold.count):
            point = manifold.points[index]
            part = lane.impulses.normal[index] * scale + (point.absorbed if workspace.first_round else 0.0)
            impulse, arm = impulse + part, arm + point.arm * part
        if impulse > 0:
            impact, b = one_more(workspace.impacts), scene.bodies[pair.b]
            impact.time, impact.a, impact.b, impact.impulse = scene.time + workspace.elapsed, pair.a, pair.b, impulse
            impact.point, impact.normal = b.position + arm / impulse, manifold.normal


@kernel
def resolve_impacts(scene: Scene, workspace: Workspace) -> None:
    for _ in range(most_impact_rounds(workspace)):
        share_blocks(scene, workspace, _aim_at_rebounds)
        fastest = restitution = banked = 0.0
        for report in workspace.reports:
            fastest, restitution = max(fastest, report.fastest), max(restitution, report.restitution)
            banked += report.banked
        if fastest == 0:
            break
        copy_list(workspace.earlier, workspace.velocities)
        aim_joints_still(scene, workspace)
        solve(scene, workspace, AT_AN_INSTANT, impact_tolerance(workspace, fastest, restitution))
        if break_overloaded_joints(scene, workspace, True):  # then the blow falls on what is left
            copy_list(workspace.velocities, workspace.earlier)
            continue
        scale = _keep_energy_from_growing(scene, workspace, banked)
        if scene.logs_impacts:
            log_impacts(scene, workspace, scale)
        if workspace.glued:
            share_blocks(scene, workspace, break_shattered_bonds)
        workspace.first_round = False
        if scale < 0.5:  # repeating it would get no further
            break
