"""One step of the whole scene."""

from ..collision.contacts import find_contacts
from ..collision.pairs import find_pairs
from ..compiled.decorators import Task, kernel, task
from ..compiled.team import share, ticks
from ..state.bench import Bench
from ..state.scene import CONTACTS, PAIRS, SOLVE, Scene
from .advance import advance_islands
from .glue import bond_touching_pieces
from .islands import find_islands
from .preparation import prepare_bodies
from .reach import allow_for_blows


@kernel
def _run(scene: Scene, bench: Bench, stage: Task, account: int) -> None:
    began = ticks()
    share(scene, bench, stage, 0, 1)
    scene.ticks[account] += ticks() - began


@task
def look_around(scene: Scene, bench: Bench, _own: Bench, _first: int, _last: int) -> None:
    _run(scene, bench, prepare_bodies, PAIRS)
    _run(scene, bench, find_pairs, PAIRS)
    _run(scene, bench, find_contacts, CONTACTS)


@task
def step(scene: Scene, bench: Bench, _own: Bench, _first: int, _last: int) -> None:
    share(scene, bench, look_around, 0, 1)
    if scene.time == 0:
        _run(scene, bench, bond_touching_pieces, CONTACTS)
    _run(scene, bench, allow_for_blows, PAIRS)
    while scene.reach_grew:
        _run(scene, bench, find_pairs, PAIRS)
        _run(scene, bench, find_contacts, CONTACTS)
        _run(scene, bench, allow_for_blows, PAIRS)
    _run(scene, bench, find_islands, SOLVE)
    _run(scene, bench, advance_islands, SOLVE)
    scene.time += scene.step
