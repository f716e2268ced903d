"""Finds the impulses that bring every contact and joint of an island to its target."""

from ..compiled.decorators import Task, kernel, task
from ..compiled.team import share
from ..state.bench import Bench
from ..state.scene import Scene
from .acceleration import accelerate, forget_directions
from .effort import BLOCKS_A_TICKET, most_sweeps, tolerable_error
from .joint_rows import aim_joints_ahead
from .joint_solver import solve_joints
from .layout import COLOURS
from .sweep import sweep

PLAIN_SWEEPS = 3  # most solves need no more, and joints have found their curved paths by then
AT_AN_INSTANT, FOR_A_SUBSTEP = 0, 1


@kernel
def share_blocks(scene: Scene, bench: Bench, work: Task) -> None:
    share(scene, bench, work, len(bench.blocks), BLOCKS_A_TICKET)


@kernel
def share_by_colour(scene: Scene, bench: Bench, work: Task) -> None:
    """For work that changes velocities."""
    for colour in range(len(bench.colour_starts) - 1):
        bench.first_block = bench.colour_starts[colour]
        count = bench.colour_starts[colour + 1] - bench.first_block
        share(scene, bench, work, count, BLOCKS_A_TICKET if colour < COLOURS else count)


@task
def _converge(scene: Scene, bench: Bench, _own: Bench, _first: int, span: int) -> None:
    last_energy, limit = 0.0, most_sweeps(bench)
    for sweeps in range(1, limit + 1):
        energy = error = 0.0
        if len(bench.joint_rows):
            if span == FOR_A_SUBSTEP and sweeps <= PLAIN_SWEEPS:
                aim_joints_ahead(scene, bench)
            energy, error = solve_joints(scene, bench)
        share_by_colour(scene, bench, sweep)
        for report in bench.reports:
            energy, error = energy + report.energy, error + report.error
        if sweeps == limit or not error > tolerable_error(scene, sweeps):
            break
        if sweeps == PLAIN_SWEEPS:
            forget_directions(bench)
        if sweeps >= PLAIN_SWEEPS:
            accelerate(bench, energy / last_energy if sweeps > PLAIN_SWEEPS else 1.0)
        last_energy = energy
    if len(bench.joint_rows):
        solve_joints(scene, bench)  # what error is left goes to the contacts, where it shows least


@kernel
def solve(scene: Scene, bench: Bench, span: int) -> None:
    bench.factored = False
    share(scene, bench, _converge, span, 2)
