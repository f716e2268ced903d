"""Groups the bodies that are awake and may act on each other within this step, into islands.

The search spreads from the bodies that have the step to do, and wakes what their momentum may reach. It stops at the
sleepers beyond, so its cost does not grow with them, and two disturbances of one heap are two islands.
"""

import math

from ..collision.pairs import fetch_neighbours
from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import append, copy_list, prefetch_items, resize
from ..math.union_find import root_of, unite
from ..state.constants import SPREAD
from ..state.island import Members
from ..state.joints import Joint
from ..state.scene import DRIVEN, NOWHERE, SLEEPER, WAITER, Scene
from ..state.workspace import Workspace
from .waking import enrol, wake


@inlined_kernel
def _other_end(joint: Joint, index: int) -> tuple[int, int]:
    """The body that a joint holds this one to, or -1 if it has broken, and this one's next joint."""
    other = joint.a + joint.b - index if joint.start.broken_at == math.inf else -1
    return other, joint.next_of_a if joint.a == index else joint.next_of_b


@kernel
def _stir(scene: Scene, index: int) -> None:
    if index >= 0 and scene.islands.islanders[index].role >= SLEEPER:
        scene.rests[index].asleep, scene.rests[index].time = False, 0.0
        enrol(scene, index, True)


@kernel
def _stir_round_the_driven(scene: Scene) -> None:
    for index in range(len(scene.order)):
        if scene.islands.islanders[index].role == DRIVEN:
            for partner in scene.broad_phase.neighbours[index].partners:
                _stir(scene, partner.body)
            chained = scene.first_joints[index]
            while chained >= 0:
                other, chained = _other_end(scene.joints[chained], index)
                _stir(scene, other)


@kernel
def _reach(scene: Scene, index: int) -> None:
    """For the first time. A jointed body is awake whenever its island is, since joints tell sleepers of no forces."""
    islands, islander = scene.islands, scene.islands.islanders[index]
    islander.is_reached, islands.parents[index] = True, index
    if islander.role == SLEEPER:
        enrol(scene, index, False)
        if islander.shake == 0 and scene.first_joints[index] < 0:
            return
        wake(scene, index)
    append(islands.queue, index)


@inlined_kernel
def _join(scene: Scene, index: int, other: int, shake: float) -> None:
    islander = scene.islands.islanders[other]
    if islander.role < SLEEPER:
        return
    if not islander.is_reached:
        _reach(scene, other)
    if scene.islands.parents[index] != scene.islands.parents[other]:
        unite(scene.islands.parents, index, other)
    if shake > max(islander.shake, islander.faintest):
        if islander.role == SLEEPER:
            wake(scene, other)
        islander.shake = shake
        append(scene.islands.queue, other)


@kernel
def _spread(scene: Scene) -> None:
    """A body is queued again when more momentum reaches it. The outcome does not depend on their order."""
    islands, share, done = scene.islands, min(SPREAD * 2**scene.attempts, 1.0), 0
    resize(islands.queue, 0)
    for index in range(len(scene.order)):
        if islands.islanders[index].is_due:
            _reach(scene, index)
    while done < len(islands.queue):
        index, done = islands.queue[done], done + 1
        prefetch_items(fetch_neighbours(scene, islands.queue, done, len(islands.queue)).partners, 0, 1)
        shake, chained = islands.islanders[index].shake * share, scene.first_joints[index]
        for partner in scene.broad_phase.neighbours[index].partners:
            _join(scene, index, partner.body, shake)
        while chained >= 0:
            other, chained = _other_end(scene.joints[chained], index)
            if other >= 0:
                _join(scene, index, other, 0.0)


@kernel
def _list_bodies(scene: Scene) -> None:
    """A counting sort of those that were reached, after the islands of earlier attempts."""
    islands, reached, first = scene.islands, scene.islands.queue, len(scene.islands.starts) - 1
    resize(reached, 0)
    for index in scene.order:
        islander = islands.islanders[index]
        if islander.is_reached:
            islander.is_reached, islander.is_due, islander.island = False, False, NOWHERE
            append(reached, index)
    for index in reached:
        root = islands.islanders[root_of(islands.parents, index)]
        if root.island == NOWHERE:
            root.island = len(islands.starts) - 1
            append(islands.starts, 0)
        islands.islanders[index].island = root.island
        islands.starts[root.island + 1] += 1
    end = len(islands.bodies)
    for number in range(first, len(islands.starts) - 1):
        islands.starts[number + 1], end = end, end + islands.starts[number + 1]
    resize(islands.bodies, end)
    for index in reached:
        following = islands.islanders[index].island + 1
        islands.bodies[islands.starts[following]] = index
        islands.starts[following] += 1
    islands.first = first


@task
def find_islands(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    if scene.attempts == 0:
        copy_list(scene.islands.layout, scene.order)
        _stir_round_the_driven(scene)
    _spread(scene)
    _list_bodies(scene)


@inlined_kernel
def _is_listed_under(scene: Scene, rank: int, other: int) -> bool:
    """A pair or a joint belongs to the first of its bodies that is awake."""
    islander = scene.islands.islanders[other]
    return (islander.role < WAITER) | (islander.rank > rank)


@kernel
def list_members(scene: Scene, number: int, members: Members) -> None:
    """In an order that depends on the bodies alone, and not on when or where their pairs were found."""
    islands, count = scene.islands, 0
    for kind in (members.bodies, members.sleepers, members.joints):
        resize(kind, 0)
    for place in range(islands.starts[number], islands.starts[number + 1]):
        index = islands.bodies[place]
        prefetch_items(fetch_neighbours(scene, islands.bodies, place, len(islands.bodies)).partners, 0, 1)
        if islands.islanders[index].role == SLEEPER:
            append(members.sleepers, index)
            continue
        append(members.bodies, index)
        rank, partners = islands.islanders[index].rank, scene.broad_phase.neighbours[index].partners
        resize(members.pairs, count + len(partners))
        for partner in partners:
            members.pairs[count] = partner.pair
            count += _is_listed_under(scene, rank, partner.body)
        following = scene.first_joints[index]
        while following >= 0:
            chained, (other, following) = following, _other_end(scene.joints[following], index)
            if other >= 0 and _is_listed_under(scene, rank, other):
                append(members.joints, chained)
    resize(members.pairs, count)
