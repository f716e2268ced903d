"""One step of the whole scene, as a list of stages."""

from ..collision.broad_phase import find_pairs
from ..collision.mid_phase import find_near_pairs
from ..collision.narrow_phase import look_at_pairs
from ..compiled.decorators import Task, kernel, task
from ..compiled.lists import append, resize
from ..compiled.team import call, ticks
from ..constraints.glue import bond_if_touching
from ..islands.grouping import find_islands
from ..islands.sleep import sleep_if_still
from ..state.bodies import Body
from ..state.constants import MOST_ATTEMPTS, OVERHEAD_BODIES, REDO_BUDGET
from ..state.island import FIRST_LOOK
from ..state.scene import PAIRS, SOLVE, Scene
from ..state.workspace import Workspace
from .admission import admit_newcomers
from .advance import advance_islands
from .checks import find_missed_contacts, find_struck_sleepers
from .preparation import prepare_bodies


@kernel
def _run(scene: Scene, workspace: Workspace, stage: Task, account: int) -> None:
    began = ticks()
    call(scene, workspace, stage)
    scene.ticks[account] += ticks() - began


@kernel
def _may_go_on(scene: Scene) -> bool:
    return len(scene.islands.bodies) + scene.attempts * OVERHEAD_BODIES < REDO_BUDGET


@kernel
def _own_up(scene: Scene) -> None:
    """To the islands that were still to be done again when the attempts ran out."""
    for index in range(len(scene.order) if scene.redo else 0):
        scene.outcomes[index].unconverged |= scene.islands.islanders[index].is_due


@kernel
def _keep_impacts(scene: Scene) -> None:
    """Those of the attempts that stand."""
    resize(scene.shocks, 0)
    for workspace in scene.workspaces:
        for impact in workspace.impacts.log:
            if impact.attempt == max(scene.outcomes[impact.a].attempt, scene.outcomes[impact.b].attempt):
                append(scene.impacts, impact)
        for shock in workspace.impacts.shocks:
            if shock.attempt == scene.outcomes[shock.witness].attempt:
                append(scene.shocks, shock)
        resize(workspace.impacts.log, 0)
        resize(workspace.impacts.shocks, 0)


@task
def step(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    _run(scene, workspace, prepare_bodies, PAIRS)
    _run(scene, workspace, find_pairs, PAIRS)
    _run(scene, workspace, find_near_pairs, PAIRS)
    if len(scene.newcomers):
        _run(scene, workspace, admit_newcomers, PAIRS)
    scene.redo = True
    while scene.redo and (scene.attempts < MOST_ATTEMPTS or _may_go_on(scene)):
        scene.redo = False
        _run(scene, workspace, find_islands, PAIRS)
        _run(scene, workspace, advance_islands, SOLVE)
        _run(scene, workspace, find_missed_contacts, PAIRS)
        _run(scene, workspace, find_struck_sleepers, PAIRS)
        scene.attempts += 1
    _own_up(scene)
    _run(scene, workspace, sleep_if_still, SOLVE)
    _keep_impacts(scene)


@kernel
def _may_bond(a: Body, b: Body) -> bool:
    return (a.is_wet or b.is_wet) and a.mass + b.mass > 0


@task
def look_around(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Finds what touches the bodies whose glue is wet, and lets it set."""
    call(scene, workspace, prepare_bodies)
    call(scene, workspace, find_pairs)
    call(scene, workspace, find_near_pairs)
    pairs = workspace.island.pairs
    resize(pairs, 0)
    for index in range(len(scene.pairs)):
        a, b = scene.pairs[index].a, scene.pairs[index].b
        if a >= 0 and _may_bond(scene.bodies[a], scene.bodies[b]):
            append(pairs, index)
    workspace.plan.elapsed, workspace.plan.horizon = 0.0, scene.step
    look_at_pairs(scene, workspace, FIRST_LOOK)
    for index in pairs:
        bond_if_touching(scene, scene.pairs[index])
