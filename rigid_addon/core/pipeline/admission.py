"""Bodies that ask to come into the world as a step begins. Those that would be inside another are turned away."""

from ..collision.broad_phase import find_pairs, take_box_away
from ..collision.mid_phase import may_touch
from ..collision.narrow_phase import look_at_pairs
from ..collision.pairs import close_pair, open_pair
from ..compiled.decorators import kernel, task
from ..compiled.lists import append, resize
from ..compiled.team import call
from ..state.bodies import ABSENT
from ..state.contacts import Pair
from ..state.island import LATER_LOOK
from ..state.scene import Scene
from ..state.workspace import Workspace


@kernel
def _look_at_newcomers(scene: Scene, workspace: Workspace) -> None:
    """Opens a pair for each of their links that is near, and lists those links in `workspace.noted`."""
    links, outcomes = scene.broad_phase.links, scene.outcomes
    resize(workspace.island.pairs, 0)
    for index in range(len(links)):
        link = links[index]
        is_new = link.a >= 0 and (outcomes[link.a].is_newcomer or outcomes[link.b].is_newcomer)
        if is_new and may_touch(scene, link, False):
            open_pair(scene, index)
            append(workspace.noted, index)
            append(workspace.island.pairs, link.pair)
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
            scene.outcomes[index].stands, scene.outcomes[index].is_newcomer = True, False
            take_box_away(scene, index, scene.broad_phase.outgrown)


@task
def admit_newcomers(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    if len(scene.newcomers) == 0:
        return
    for index in scene.newcomers:
        scene.outcomes[index].is_newcomer = True
    _look_at_newcomers(scene, workspace)
    for among_newcomers in (False, True):
        for index in workspace.island.pairs:
            _part(scene, scene.pairs[index], among_newcomers)
        _turn_away(scene)
    for index in workspace.noted:
        close_pair(scene, index)
    resize(workspace.noted, 0)
    call(scene, workspace, find_pairs)
