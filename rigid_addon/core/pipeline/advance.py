"""Takes each island through the step, in as many intervals as that island needs."""

from ..compiled.decorators import kernel, task
from ..compiled.lists import zero
from ..compiled.team import call, share, ticks
from ..islands.grouping import list_members
from ..islands.layout import lay_out
from ..islands.plan import close_account, open_account
from ..islands.sleep import note_overlaps
from ..islands.waking import wake_shaken
from ..state.constants import VISIBLE
from ..state.scene import Scene
from ..state.workspace import Workspace
from .interval import advance_interval
from .preparation import sample_standing

WHOLE_TEAM = 150  # bodies: so large an island gets every thread, where smaller ones get a thread each
TICKETS = 64


@kernel
def _begin(scene: Scene, workspace: Workspace) -> None:
    """From the start of the step, whatever an earlier attempt at it did."""
    for index in workspace.island.bodies:
        state, stray_speed = scene.states[index], scene.states[index].stray_speed
        if scene.attempts:
            scene.states[index] = scene.starts[index]
            state.stray_speed = stray_speed
            sample_standing(scene, index)
        scene.broad_phase.proxies[index].moves = True
        scene.outcomes[index].attempt, scene.rests[index].overlap = scene.attempts, 0.0
        scene.outcomes[index].unconverged = False
        zero(scene.outcomes[index].envelope)
    for index in workspace.island.joints:
        scene.joints[index].state = scene.joints[index].start
    open_account(scene, workspace)


@kernel
def _advance_island(scene: Scene, workspace: Workspace, number: int) -> None:
    plan = workspace.plan
    wake_shaken(scene, number)
    if scene.islands.taking_large:
        lay_out(scene, number, workspace.search)
    list_members(scene, number, workspace.island)
    _begin(scene, workspace)
    while plan.elapsed < scene.step:
        call(scene, workspace, advance_interval)
        is_last = plan.interval == scene.step - plan.elapsed
        plan.elapsed, plan.intervals, plan.attempts = (
            scene.step if is_last else plan.elapsed + plan.interval,
            plan.intervals + 1,
            0,
        )
    close_account(scene, workspace)
    unconverged = plan.rushed or plan.shortfall > VISIBLE
    for index in workspace.island.bodies:
        outcome = scene.outcomes[index]
        outcome.stands, outcome.escaped, outcome.unconverged = True, False, outcome.unconverged or unconverged
        outcome.coarseness = plan.coarseness
    note_overlaps(scene, workspace)
    for index in workspace.island.sleepers:
        scene.outcomes[index].stands, scene.outcomes[index].coarseness = True, plan.coarseness


@task
def _advance_listed(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    starts, began = scene.islands.starts, ticks()
    for number in range(first, last):
        if (starts[number + 1] - starts[number] > WHOLE_TEAM) == scene.islands.taking_large:
            _advance_island(scene, own, number)
    own.island_ticks += ticks() - began


@task
def advance_islands(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    count = len(scene.islands.starts) - 1
    scene.islands.taking_large = True
    share(scene, workspace, _advance_listed, count, count + 1)
    scene.islands.taking_large = False
    share(scene, workspace, _advance_listed, count, 1 + count // TICKETS)
