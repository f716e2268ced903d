"""Groups the bodies that may act on each other within this step. A group with any work to do is an island."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import append, copy_list, fill, resize
from ..math.sorting import sort_by
from ..math.union_find import root_of, separate_all, unite
from ..state.bodies import KINEMATIC, is_movable
from ..state.island import Members
from ..state.scene import NOWHERE, Scene
from ..state.workspace import Workspace


@kernel
def _rank_bodies(scene: Scene) -> None:
    """So that the first of any two is one that can move, if either can."""
    count = len(scene.order)
    fill(scene.islands.ranks, count + 1, 2 * count)
    resize(scene.islands.shakes, count)
    for index in range(count):
        scene.islands.ranks[index] = scene.bodies[index].rank + (0 if is_movable(scene.starts[index]) else count)


@inlined_kernel
def _link(scene: Scene, a: int, b: int) -> int:
    """Returns the rank that their pair is listed under."""
    ranks, count = scene.islands.ranks, len(scene.order)
    first, second = min(ranks[a], ranks[b]), max(ranks[a], ranks[b])
    if second < count:
        unite(scene.islands.parents, first, second)
    elif first < count and scene.attempts == 0:
        index, other = (a, b) if ranks[a] == first else (b, a)
        if scene.starts[other].mode == KINEMATIC and scene.broad_phase.proxies[other].moves:
            scene.outcomes[index].stands, scene.rests[index].asleep, scene.rests[index].time = False, False, 0.0
    return min(first, count)


@kernel
def _unite_bodies(scene: Scene) -> None:
    islands = scene.islands
    resize(islands.parents, len(scene.order))
    separate_all(islands.parents)
    fill(islands.pair_starts, len(scene.order) + 1, 0)
    for tag in scene.broad_phase.tags:
        if tag.a >= 0:
            islands.pair_starts[_link(scene, tag.a, tag.b)] += 1
    for joint in scene.joints:
        if joint.start.broken_at == math.inf:
            _link(scene, joint.a, joint.b)


@kernel
def _list_pairs(scene: Scene) -> None:
    """A counting sort. The pairs of bodies that cannot move come last."""
    islands, tags, count = scene.islands, scene.broad_phase.tags, len(scene.order)
    for rank in range(count):
        islands.pair_starts[rank + 1] += islands.pair_starts[rank]
    resize(islands.pairs, islands.pair_starts[count])
    resize(islands.partners, islands.pair_starts[count])
    for index in range(len(tags)):
        if tags[index].a >= 0:
            one, other = islands.ranks[tags[index].a], islands.ranks[tags[index].b]
            entry = islands.pair_starts[min(one, other, count)] = islands.pair_starts[min(one, other, count)] - 1
            islands.pairs[entry], islands.partners[entry] = index, max(one, other)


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
    copy_list(scene.islands.layout, scene.order)
    _rank_bodies(scene)
    _unite_bodies(scene)
    _list_pairs(scene)
    _list_bodies(scene)


@kernel
def list_members(scene: Scene, number: int, members: Members) -> None:
    """In an order that depends on the bodies alone, and not on when or where their pairs were found."""
    islands = scene.islands
    resize(members.bodies, 0)
    resize(members.sleepers, 0)
    resize(members.pairs, 0)
    resize(members.joints, 0)
    for place in range(islands.starts[number], islands.starts[number + 1]):
        index = islands.bodies[place]
        first, rank, is_asleep = len(members.pairs), islands.ranks[index], scene.rests[index].asleep
        append(members.sleepers if is_asleep else members.bodies, index)
        for entry in range(islands.pair_starts[rank], islands.pair_starts[rank + 1]):
            partner = islands.partners[entry]
            if not is_asleep or (partner < len(scene.order) and not scene.rests[scene.order[partner]].asleep):
                append(members.pairs, entry)
        sort_by(islands.partners, members.pairs, first, len(members.pairs))
        chained = scene.first_joints[index]
        while chained >= 0:
            joint = scene.joints[chained]
            if joint.start.broken_at == math.inf and rank == min(islands.ranks[joint.a], islands.ranks[joint.b]):
                append(members.joints, chained)
            chained = joint.next_of_a if joint.a == index else joint.next_of_b
    for place in range(len(members.pairs)):
        members.pairs[place] = islands.pairs[members.pairs[place]]
