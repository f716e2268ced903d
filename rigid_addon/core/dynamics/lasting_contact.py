"""The leapfrog of an island: kicks, in which contacts and joints answer gravity, and drifts between them.

A kick is solved so that no gap is negative at the end of the drift that follows it. Velocities therefore belong to
the middles of the drifts. A half kick that only stops touching points from closing brings them up to the present.
"""

from ..compiled.algebra import ZERO, Twist, dot
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES, formula, larger, select
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill
from ..state.bench import Bench
from ..state.scene import Scene
from ..state.solver import OPEN
from ..state.tolerances import TOUCH
from .blocks import press_and_slip, recall_forces
from .effort import lasting_tolerance, substeps
from .glue import break_strained_bonds
from .joint_equations import aim_joints_now, break_overloaded_joints
from .passivity import keep_kick_passive
from .solver import AT_AN_INSTANT, FOR_A_SUBSTEP, share_blocks, share_by_colour, solve
from .sweep import apply_warm_start, scale_impulses


@task
def _aim_at_present(_scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    for number in range(first, last):
        recall_forces(bench.blocks[number], bench.kick)
        for place in range(LANES):
            seat, lane = bench.seats[number * LANES + place], lane_of(bench.blocks[number], place)
            for index in range(seat.count):
                holds = lane.bond > 0 or seat.bearing >> index & 1 or lane.gap[index] < TOUCH * seat.size
                lane.row[index].target = 0.0 if holds and not seat.struck >> index & 1 else OPEN


@kernel
def _level_debts(scene: Scene, bench: Bench) -> float:
    """Makes every body owe as much as the most, and returns that.

    A newcomer in free flight is simply set back. One that has just woken is in balance, and needs nothing.
    """
    owed = 0.0
    for index in bench.bodies:
        owed = max(owed, scene.bodies[index].owed)
    for slot in range(len(bench.bodies)):
        body = scene.bodies[bench.bodies[slot]]
        if not body.supported:
            bench.velocities[slot] -= Twist(body.acceleration * (owed - body.owed), ZERO)
        body.owed = owed
    return owed


@kernel
def _apply_gravity(scene: Scene, bench: Bench, seconds: float) -> None:
    for slot in range(len(bench.bodies)):
        bench.velocities[slot] += Twist(scene.bodies[bench.bodies[slot]].acceleration * seconds, ZERO)


@kernel
def catch_up(scene: Scene, bench: Bench) -> None:
    """Gives the half kick that is owed. Points that have just struck are left for the impact."""
    owed = _level_debts(scene, bench)
    _apply_gravity(scene, bench, owed)
    if owed > 0 and len(bench.blocks) + len(bench.equations):
        bench.kick, bench.substep = owed, 2 * owed
        share_blocks(scene, bench, _aim_at_present)
        share_by_colour(scene, bench, apply_warm_start)
        aim_joints_now(scene, bench)
        solve(scene, bench, AT_AN_INSTANT, lasting_tolerance(scene, bench))
    for index in bench.bodies:
        scene.bodies[index].owed = 0.0


@formula
def _least_speed(gap: float, bond: float, substep: float) -> float:
    """An open gap may just close. An overlap must not deepen, but is not undone here, as that would add speed."""
    return select(bond > 0.0, 0.0, -larger(gap, 0.0) / substep)


@task
def _aim_ahead(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    for number in range(first, last):
        block = bench.blocks[number]
        rows = lane_of(block, 0).rows
        if bench.rescale == 0:
            recall_forces(block, bench.kick)
        else:
            for index in range(rows):
                block.absorbed[index] += block.impulses.normal[index]
            scale_impulses(block, bench.rescale)
        opened = press_and_slip(block, bench.shifts)[0]
        if bench.glued:
            break_strained_bonds(bench, number, False)
        for index in range(rows):
            row = block.row[index]
            gap = block.gap[index] + dot(row.lever, opened)
            row.target = _least_speed(gap, block.bond * row.lever.x, bench.substep)
        block.slip_target = block.bend * -(bench.drifted + bench.substep / 2)


@kernel
def _kick(scene: Scene, bench: Bench, seconds: float, is_first: bool) -> None:
    """Starts from the last forces. After the first substep that is simply the last change of velocity again."""
    bench.rescale, bench.kick = 0.0 if is_first else seconds / bench.kick, seconds
    if is_first:
        _apply_gravity(scene, bench, seconds)
    for slot in range(0 if is_first else len(bench.bodies)):
        velocity = bench.velocities[slot]
        bench.velocities[slot] += (velocity - bench.earlier[slot]) * bench.rescale
        bench.earlier[slot] = velocity
    if len(bench.blocks) + len(bench.equations) == 0:
        return
    share_blocks(scene, bench, _aim_ahead)
    if is_first:
        share_by_colour(scene, bench, apply_warm_start)
    for equation in bench.equations:
        equation.impulse *= bench.rescale
    solve(scene, bench, FOR_A_SUBSTEP, lasting_tolerance(scene, bench))
    keep_kick_passive(scene, bench)


@kernel
def leapfrog(scene: Scene, bench: Bench) -> None:
    """Through bench.interval, with the lever arms held as they are. The displacements add up in bench.shifts."""
    count = max(substeps(scene, bench), 1)
    bench.substep, bench.drifted = bench.interval / count, 0.0
    owed = _level_debts(scene, bench)
    copy_list(bench.earlier, bench.velocities)
    for substep in range(count):
        seconds = bench.substep if substep else bench.substep / 2 + owed
        _kick(scene, bench, seconds, substep == 0)
        for slot in range(len(bench.shifts)):
            bench.shifts[slot] += bench.velocities[slot] * bench.substep
        bench.drifted += bench.substep
    for index in bench.bodies:
        scene.bodies[index].owed = bench.substep / 2
    fill(bench.borne, len(bench.velocities), False)
    break_overloaded_joints(scene, bench, False)
