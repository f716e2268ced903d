"""One step of the whole scene."""

from ..collision.broad_phase import find_pairs
from ..collision.narrow_phase import find_contacts
from ..compiled.decorators import Task, kernel, task
from ..compiled.team import share, ticks
from ..dynamics.advance import advance_islands
from ..dynamics.glue import bond_touching_pieces
from ..dynamics.islands import find_islands
from ..dynamics.reach import allow_for_blows
from ..state.scene import CONTACTS, PAIRS, SOLVE, Scene
from ..state.workspace import Workspace
from .preparation import prepare_bodies


@kernel
def _run(scene: Scene, workspace: Workspace, stage: Task, account: int) -> None:
    began = ticks()
    share(scene, workspace, stage, 0, 1)
    scene.ticks[account] += ticks() - began


@task
def look_around(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    _run(scene, workspace, prepare_bodies, PAIRS)
    _run(scene, workspace, find_pairs, PAIRS)
    _run(scene, workspace, find_contacts, CONTACTS)


@task
def step(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    share(scene, workspace, look_around, 0, 1)
    if scene.time == 0:
        _run(scene, workspace, bond_touching_pieces, CONTACTS)
    _run(scene, workspace, allow_for_blows, PAIRS)
    while scene.reach_grew:
        _run(scene, workspace, find_pairs, PAIRS)
        _run(scene, workspace, find_contacts, CONTACTS)
        _run(scene, workspace, allow_for_blows, PAIRS)
    _run(scene, workspace, find_islands, SOLVE)
    _run(scene, workspace, advance_islands, SOLVE)
    scene.time += scene.step
