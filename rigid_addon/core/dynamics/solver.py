"""Finds the impulses that bring every contact and joint of an island to its target."""

from ..compiled.decorators import Task, kernel, task
from ..compiled.team import share
from ..state.scene import Scene
from ..state.workspace import Workspace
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
def share_blocks(scene: Scene, workspace: Workspace, work: Task) -> None:
    share(scene, workspace, work, len(workspace.blocks), BLOCKS_A_TICKET)


@kernel
def share_by_colour(scene: Scene, workspace: Workspace, work: Task) -> None:
    """For work that changes velocities."""
    if len(workspace.blocks) < 2 * BLOCKS_A_TICKET or not workspace.member.may_share:
        workspace.first_block = 0
        share(scene, workspace, work, len(workspace.blocks), len(workspace.blocks) + 1)
        return
    for colour in range(len(workspace.colour_starts) - 1):
        workspace.first_block = workspace.colour_starts[colour]
        count = workspace.colour_starts[colour + 1] - workspace.first_block
        share(scene, workspace, work, count, BLOCKS_A_TICKET if colour < COLOURS else count + 1)


@kernel
def _round(scene: Scene, workspace: Workspace, aim: bool, direct: bool) -> tuple[float, float]:
    """A direct solve, of the joints or of everything, and then a sweep. Returns how much they had to correct."""
    energy = error = 0.0
    if aim and len(workspace.equations):
        aim_joints_ahead(scene, workspace)
    if direct:
        energy, error = solve_with_contacts(scene, workspace)
    elif len(workspace.equations):
        energy, error = solve_directly(scene, workspace, JOINT_GUESSES)
    share_by_colour(scene, workspace, sweep)
    for report in workspace.reports:
        energy, error = energy + report.energy, error + report.error
    return energy, error


@kernel
def _skyline_width(workspace: Workspace) -> float:
    if workspace.width == 0:
        workspace.width, workspace.factored = arrange_equations(workspace, True), False
        if workspace.width > WIDEST_SKYLINE:
            arrange_equations(workspace, False)
    return workspace.width


@task
def _converge(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, span: int) -> None:
    last_energy, limit, plain = 0.0, most_sweeps(scene, workspace), 0
    direct_rounds = DIRECT_ROUNDS if is_demanding(workspace) and _skyline_width(workspace) <= CHAIN_WIDTH else 0
    for sweeps in range(1, limit + 1):
        if sweeps == PATIENCE and may_need_direct_solve(workspace) and _skyline_width(workspace) <= WIDEST_SKYLINE:
            direct_rounds = DIRECT_ROUNDS
        energy, error = _round(scene, workspace, span == FOR_A_SUBSTEP and sweeps <= PLAIN_SWEEPS, direct_rounds > 0)
        if sweeps == limit or not error > tolerable_error(workspace, sweeps):
            break
        plain, direct_rounds = 0 if direct_rounds or workspace.frictionless else plain + 1, max(direct_rounds - 1, 0)
        if plain == PLAIN_SWEEPS:
            forget_directions(workspace)
        if plain >= PLAIN_SWEEPS:
            accelerate(workspace, energy / last_energy if plain > PLAIN_SWEEPS else 1.0)
        last_energy = energy
    if len(workspace.equations) and len(workspace.blocks):
        solve_directly(scene, workspace, JOINT_GUESSES)  # what error is left goes to the contacts, where it shows least


@kernel
def solve(scene: Scene, workspace: Workspace, span: int, tolerance: float) -> None:
    """The tolerance is in sizes per second."""
    workspace.factored, workspace.tolerance = False, tolerance
    share(scene, workspace, _converge, span, 2)
