"""Groups the bodies that may act on each other within this step. A group with any work to do is an island."""

import math

from ..compiled.decorators import kernel, task
from ..compiled.lists import append, fill, resize
from ..math.sorting import sort_by
from ..math.union_find import root_of, separate_all, unite
from ..state.bodies import KINEMATIC, is_movable
from ..state.island import Members
from ..state.scene import NOWHERE, Scene
from ..state.workspace import Workspace


@kernel
def _holder(scene: Scene, a: int, b: int) -> int:
    """The one of two bodies that their pair or joint is listed under: the first that can move, or NOWHERE."""
    moves_a, moves_b = is_movable(scene.starts[a]), is_movable(scene.starts[b])
    if moves_a and moves_b:
        return a if scene.bodies[a].rank < scene.bodies[b].rank else b
    return a if moves_a else b if moves_b else NOWHERE


@kernel
def _link(scene: Scene, a: int, b: int, first_attempt: bool) -> None:
    holder = _holder(scene, a, b)
    if holder == NOWHERE:
        return
    other = a + b - holder
    if is_movable(scene.starts[other]):
        unite(scene.islands.parents, scene.bodies[a].rank, scene.bodies[b].rank)
    elif first_attempt and scene.starts[other].mode == KINEMATIC and scene.broad_phase.proxies[other].moves:
        scene.outcomes[holder].stands, scene.rests[holder].asleep, scene.rests[holder].time = False, False, 0.0


@kernel
def _unite_bodies(scene: Scene) -> None:
    islands = scene.islands
    resize(islands.parents, len(scene.order))
    separate_all(islands.parents)
    fill(islands.pair_starts, len(scene.bodies), 0)
    for link in scene.broad_phase.links:
        if link.near:
            _link(scene, link.a, link.b, scene.attempts == 0)
            islands.pair_starts[_holder(scene, link.a, link.b) % len(scene.bodies)] += 1
    for joint in scene.joints:
        if joint.start.broken_at == math.inf:
            _link(scene, joint.a, joint.b, scene.attempts == 0)


@kernel
def _list_pairs(scene: Scene) -> None:
    """A counting sort. The pairs of bodies that cannot move come last, under the world."""
    islands, links = scene.islands, scene.broad_phase.links
    for index in range(len(scene.order)):
        islands.pair_starts[index + 1] += islands.pair_starts[index]
    resize(islands.pairs, islands.pair_starts[len(scene.order)])
    resize(islands.partners, len(links))
    for index in range(len(links)):
        link = links[index]
        if link.near:
            holder = _holder(scene, link.a, link.b) % len(scene.bodies)
            islands.pair_starts[holder] -= 1
            islands.pairs[islands.pair_starts[holder]] = index
            islands.partners[index] = scene.bodies[link.b if holder == link.a else link.a].rank


@kernel
def _list_bodies(scene: Scene) -> None:
    """A counting sort again, over the groups that have a body with something to do."""
    islands, order = scene.islands, scene.order
    fill(islands.numbers, len(scene.bodies), NOWHERE)
    resize(islands.starts, 0)
    for rank in range(len(order)):
        root = order[root_of(islands.parents, rank)]
        if (
            is_movable(scene.starts[root])
            and not scene.outcomes[order[rank]].stands
            and islands.numbers[root] == NOWHERE
        ):
            islands.numbers[root] = len(islands.starts)
            append(islands.starts, 0)
    for rank in range(len(order)):
        number = islands.numbers[order[rank]] = islands.numbers[order[root_of(islands.parents, rank)]]
        if number != NOWHERE:
            islands.starts[number] += 1
    append(islands.starts, 0)
    for number in range(len(islands.starts) - 1):
        islands.starts[number + 1] += islands.starts[number]
    resize(islands.bodies, islands.starts[len(islands.starts) - 1])
    for rank in range(len(order) - 1, -1, -1):
        number = islands.numbers[order[rank]]
        if number != NOWHERE:
            islands.starts[number] -= 1
            islands.bodies[islands.starts[number]] = order[rank]


@task
def find_islands(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    _unite_bodies(scene)
    _list_pairs(scene)
    _list_bodies(scene)


@kernel
def _is_awake(scene: Scene, index: int) -> bool:
    return not scene.rests[index].asleep and is_movable(scene.starts[index])


@kernel
def list_members(scene: Scene, number: int, members: Members) -> None:
    """In an order that depends on the bodies' ranks alone, and not on when or where their pairs were found."""
    islands = scene.islands
    resize(members.bodies, 0)
    resize(members.sleepers, 0)
    resize(members.pairs, 0)
    resize(members.joints, 0)
    for place in range(islands.starts[number], islands.starts[number + 1]):
        index = islands.bodies[place]
        first = len(members.pairs)
        append(members.sleepers if scene.rests[index].asleep else members.bodies, index)
        for entry in range(islands.pair_starts[index], islands.pair_starts[index + 1]):
            link = scene.broad_phase.links[islands.pairs[entry]]
            if _is_awake(scene, link.a) or _is_awake(scene, link.b):
                append(members.pairs, islands.pairs[entry])
        sort_by(islands.partners, members.pairs, first, len(members.pairs))
        chained = scene.first_joints[index]
        while chained >= 0:
            joint = scene.joints[chained]
            if joint.start.broken_at == math.inf and _holder(scene, joint.a, joint.b) == index:
                append(members.joints, chained)
            chained = joint.next_of_a if joint.a == index else joint.next_of_b
