"""Takes each island through the step, in as many intervals as that island needs."""

from ..compiled.decorators import inlined_kernel, task
from ..compiled.lists import zero
from ..compiled.team import call, call_with, share, share_during, ticks
from ..integration.drift import BODIES_A_TICKET, open_tallies
from ..islands.grouping import list_members
from ..islands.layout import lay_out
from ..islands.plan import close_account, open_account, recall
from ..islands.sleep import note_overlaps
from ..math.algebra import STILL
from ..state.constants import COARSE, VISIBLE
from ..state.scene import Scene
from ..state.workspace import Workspace
from .checks import widen_if_escaped
from .interval import advance_interval
from .preparation import sample_standing

WHOLE_TEAM = 150  # bodies: so large an island gets every thread, where smaller ones get a thread each
TICKETS = 64


@task
def _begin_bodies(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """From the start of the step, whatever an earlier attempt at it did."""
    for place in range(first, last):
        index = workspace.island.bodies[place]
        if scene.attempts:
            learnt = scene.states[index].stray_speed, scene.states[index].stray_push
            scene.states[index] = scene.starts[index]
            scene.states[index].stray_speed, scene.states[index].stray_push = learnt
            sample_standing(scene, index)
        scene.broad_phase.proxies[index].moves = True
        scene.outcomes[index].attempt, scene.rests[index].overlap = scene.attempts, 0.0
        scene.outcomes[index].unconverged, scene.outcomes[index].jolt = False, STILL
        zero(scene.outcomes[index].envelope)
        recall(scene, workspace.memories[place // BODIES_A_TICKET], scene.states[index])


@task
def _end_bodies(scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    plan = workspace.plan
    for place in range(first, last):
        index = workspace.island.bodies[place]
        outcome = scene.outcomes[index]
        outcome.coarseness, outcome.heap_scale = plan.coarseness, plan.heap_scale
        outcome.unconverged |= plan.rushed or plan.shortfall > VISIBLE
        close_account(scene, workspace, scene.states[index])
        widen_if_escaped(scene, index, own.noted)


@inlined_kernel
def _size_of(scene: Scene, number: int) -> int:
    return scene.islands.starts[number + 1] - scene.islands.starts[number]


@inlined_kernel
def _is_large(scene: Scene, number: int) -> bool:
    return _size_of(scene, number) > WHOLE_TEAM


@task
def _advance_island(scene: Scene, workspace: Workspace, _own: Workspace, number: int, _last: int) -> None:
    plan, members, began = workspace.plan, workspace.island, ticks()
    if _is_large(scene, number):
        lay_out(scene, number, workspace.search)
    list_members(scene, number, members)
    open_tallies(workspace.memories, len(members.bodies))
    members.has_failure = False
    share(scene, workspace, _begin_bodies, len(members.bodies), BODIES_A_TICKET)
    for index in members.joints:
        scene.joints[index].state = scene.joints[index].start
    open_account(scene, workspace)
    plan.crowding = min(len(members.pairs) / (4 * COARSE), 1.0) ** 2
    while plan.elapsed < scene.step:
        call(scene, workspace, advance_interval)
        is_last = plan.interval == scene.step - plan.elapsed
        plan.elapsed = scene.step if is_last else plan.elapsed + plan.interval
        plan.intervals, plan.attempts = plan.intervals + 1, 0
    plan.crowding = 0.0
    share(scene, workspace, _end_bodies, len(members.bodies), BODIES_A_TICKET)
    note_overlaps(scene, workspace)
    for index in members.sleepers:
        scene.outcomes[index].coarseness, scene.outcomes[index].heap_scale = plan.coarseness, plan.heap_scale
    workspace.island_ticks += ticks() - began


@task
def _advance_large(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    unshared = 0
    for number in range(scene.islands.first, len(scene.islands.starts) - 1):
        if _is_large(scene, number):
            call_with(scene, _advance_island, workspace, workspace, number)
        else:
            unshared = max(unshared, _size_of(scene, number))
    scene.unshared = unshared


@task
def _advance_small(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    for number in range(scene.islands.first + first, scene.islands.first + last):
        if not _is_large(scene, number):
            call_with(scene, _advance_island, own, own, number)


@task
def advance_islands(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    count = len(scene.islands.starts) - 1 - scene.islands.first
    share_during(scene, workspace, _advance_large, _advance_small, count, 1 + count // TICKETS)
