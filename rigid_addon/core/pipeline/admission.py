"""Bodies that ask to come into the world as a step begins. Those that would be inside another are turned away."""

from ..collision.broad_phase import find_pairs, take_box_away
from ..collision.narrow_phase import look_at_pairs
from ..collision.pairs import forget_contacts
from ..compiled.decorators import NEWCOMERS, kernel, task_for
from ..compiled.lists import append, resize
from ..compiled.team import call
from ..islands.waking import enrol
from ..state.bodies import ABSENT
from ..state.contacts import Pair
from ..state.island import LATER_LOOK
from ..state.scene import Scene
from ..state.workspace import Workspace


@kernel
def _look_at_newcomers(scene: Scene, workspace: Workspace) -> None:
    resize(workspace.island.pairs, 0)
    for index in scene.newcomers:
        for partner in scene.broad_phase.neighbours[index].partners:
            if partner.body > index or not scene.outcomes[partner.body].is_newcomer:
                append(workspace.island.pairs, partner.pair)
    workspace.plan.elapsed = workspace.plan.horizon = 0.0
    look_at_pairs(scene, workspace, LATER_LOOK)


@kernel
def _part(scene: Scene, pair: Pair, among_newcomers: bool) -> None:
    """Of two newcomers the later gives way, unless the earlier has had to give way to a body that was there."""
    a_is_new, b_is_new = scene.outcomes[pair.a].is_newcomer, scene.outcomes[pair.b].is_newcomer
    if pair.gap >= 0 or (a_is_new and b_is_new) != among_newcomers:
        return
    a_gives_way = scene.bodies[pair.a].rank > scene.bodies[pair.b].rank if among_newcomers else a_is_new
    scene.states[pair.a if a_gives_way else pair.b].mode = ABSENT


@kernel
def _turn_away(scene: Scene) -> None:
    for index in scene.newcomers:
        if scene.states[index].mode == ABSENT:
            scene.starts[index].mode, scene.broad_phase.proxies[index].moves = ABSENT, False
            scene.outcomes[index].is_newcomer = False
            enrol(scene, index, False)
            take_box_away(scene, index, scene.broad_phase.outgrown)


@task_for(NEWCOMERS)
def admit_newcomers(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    for index in scene.newcomers:
        scene.outcomes[index].is_newcomer = True
    _look_at_newcomers(scene, workspace)
    for among_newcomers in (False, True):
        for index in workspace.island.pairs:
            _part(scene, scene.pairs[index], among_newcomers)
        _turn_away(scene)
    for index in workspace.island.pairs:
        forget_contacts(scene, index)
    call(scene, workspace, find_pairs)
