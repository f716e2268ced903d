"""Finds the impulses that bring every contact and joint of an island to its target."""

from ..compiled.decorators import Task, kernel, task
from ..compiled.team import share
from ..state.bench import Bench
from ..state.scene import Scene
from .acceleration import accelerate, forget_directions
from .contact_equations import arrange_equations, solve_with_contacts
from .direct import JOINT_GUESSES, solve_directly
from .effort import (
    BLOCKS_A_TICKET,
    CHAIN_WIDTH,
    DIRECT_ROUNDS,
    WIDEST_SKYLINE,
    is_demanding,
    may_need_direct_solve,
    most_sweeps,
    tolerable_error,
)
from .joint_equations import aim_joints_ahead
from .layout import COLOURS
from .sweep import sweep

PLAIN_SWEEPS = 3  # most solves need no more, and joints have found their curved paths by then
PATIENCE = 24  # sweeps, before a direct solve is tried
AT_AN_INSTANT, FOR_A_SUBSTEP = 0, 1


@kernel
def share_blocks(scene: Scene, bench: Bench, work: Task) -> None:
    share(scene, bench, work, len(bench.blocks), BLOCKS_A_TICKET)


@kernel
def share_by_colour(scene: Scene, bench: Bench, work: Task) -> None:
    """For work that changes velocities."""
    if len(bench.blocks) < 2 * BLOCKS_A_TICKET or not bench.member.may_share:
        bench.first_block = 0
        share(scene, bench, work, len(bench.blocks), len(bench.blocks) + 1)
        return
    for colour in range(len(bench.colour_starts) - 1):
        bench.first_block = bench.colour_starts[colour]
        count = bench.colour_starts[colour + 1] - bench.first_block
        share(scene, bench, work, count, BLOCKS_A_TICKET if colour < COLOURS else count + 1)


@kernel
def _round(scene: Scene, bench: Bench, aim: bool, direct: bool) -> tuple[float, float]:
    """A direct solve, of the joints or of everything, and then a sweep. Returns how much they had to correct."""
    energy = error = 0.0
    if aim and len(bench.equations):
        aim_joints_ahead(scene, bench)
    if direct:
        energy, error = solve_with_contacts(scene, bench)
    elif len(bench.equations):
        energy, error = solve_directly(scene, bench, JOINT_GUESSES)
    share_by_colour(scene, bench, sweep)
    for report in bench.reports:
        energy, error = energy + report.energy, error + report.error
    return energy, error


@kernel
def _skyline_width(bench: Bench) -> float:
    if bench.width == 0:
        bench.width, bench.factored = arrange_equations(bench, True), False
        if bench.width > WIDEST_SKYLINE:
            arrange_equations(bench, False)
    return bench.width


@task
def _converge(scene: Scene, bench: Bench, _own: Bench, _first: int, span: int) -> None:
    last_energy, limit, plain = 0.0, most_sweeps(scene, bench), 0
    direct_rounds = DIRECT_ROUNDS if is_demanding(bench) and _skyline_width(bench) <= CHAIN_WIDTH else 0
    for sweeps in range(1, limit + 1):
        if sweeps == PATIENCE and may_need_direct_solve(bench) and _skyline_width(bench) <= WIDEST_SKYLINE:
            direct_rounds = DIRECT_ROUNDS
        energy, error = _round(scene, bench, span == FOR_A_SUBSTEP and sweeps <= PLAIN_SWEEPS, direct_rounds > 0)
        if sweeps == limit or not error > tolerable_error(bench, sweeps):
            break
        plain, direct_rounds = 0 if direct_rounds or bench.frictionless else plain + 1, max(direct_rounds - 1, 0)
        if plain == PLAIN_SWEEPS:
            forget_directions(bench)
        if plain >= PLAIN_SWEEPS:
            accelerate(bench, energy / last_energy if plain > PLAIN_SWEEPS else 1.0)
        last_energy = energy
    if len(bench.equations) and len(bench.blocks):
        solve_directly(scene, bench, JOINT_GUESSES)  # what error is left goes to the contacts, where it shows least


@kernel
def solve(scene: Scene, bench: Bench, span: int, tolerance: float) -> None:
    """The tolerance is in sizes per second."""
    bench.factored, bench.tolerance = False, tolerance
    share(scene, bench, _converge, span, 2)
