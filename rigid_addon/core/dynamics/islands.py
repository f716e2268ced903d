"""Groups the bodies that may act on each other within this step. An island sleeps and wakes as a whole."""

from ..compiled.decorators import kernel, task
from ..compiled.lists import one_more, resize, zero
from ..compiled.records import List
from ..state.bench import Bench
from ..state.bodies import DYNAMIC, WAITING, Body
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.tolerances import GRAZE
from .free_motion import derive_motion
from .preparation import body_of
from .reach import is_movable

ASLEEP, STIRRED = -1, -2  # in place of an island's number


@kernel
def _root(parents: List[int], index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@kernel
def _link(scene: Scene, first: int, second: int) -> None:
    a, b = body_of(scene, first), body_of(scene, second)
    if is_movable(a) and is_movable(b):
        one, other = _root(scene.parents, first), _root(scene.parents, second)
        scene.parents[max(one, other)] = min(one, other)
    elif is_movable(a) and b.moves:
        a.island, a.still_time = STIRRED, 0.0
    elif is_movable(b) and a.moves:
        b.island, b.still_time = STIRRED, 0.0


@kernel
def _may_interact(scene: Scene, pair: Pair) -> bool:
    a, b = scene.bodies[pair.a], scene.bodies[pair.b]
    if (a.mode == WAITING) != (b.mode == WAITING):  # it takes a blow, and not a mere touch, to set one off
        return pair.closing * scene.step > GRAZE * pair.size or (min(a.reach, b.reach) > 0 and pair.may_close)
    return pair.may_close or pair.gap < a.reach + b.reach - (0.0 if a.reach + b.reach else 1e300)


@kernel
def _join_up(scene: Scene) -> None:
    resize(scene.parents, len(scene.bodies))
    for index in range(len(scene.bodies)):
        body = scene.bodies[index]
        scene.parents[index], body.island = index, STIRRED if body.mode == DYNAMIC and not body.asleep else ASLEEP
    for pair in scene.pairs:
        if pair.in_use and _may_interact(scene, pair):
            _link(scene, pair.a, pair.b)
    for joint in scene.joints:
        if not joint.broken:
            _link(scene, joint.a, joint.b)


@kernel
def _number_islands(scene: Scene) -> None:
    """A root is the first body of its island, so it is numbered before the others ask."""
    for index in range(len(scene.bodies)):
        if scene.bodies[index].island == STIRRED:
            scene.bodies[_root(scene.parents, index)].island = STIRRED
    resize(scene.islands, 0)
    for index in range(len(scene.bodies)):
        body, root = scene.bodies[index], scene.bodies[_root(scene.parents, index)]
        if root.island == STIRRED:
            root.island = len(scene.islands)
            zero(one_more(scene.islands))
        body.island = root.island
        if body.island != ASLEEP:
            scene.islands[body.island].body_count += 1
            body.asleep, body.moves = False, True
            if body.mode == WAITING:
                body.mode = DYNAMIC
                derive_motion(body)


@kernel
def _island_of(a: Body, b: Body) -> int:
    if a.mode == DYNAMIC and b.mode == DYNAMIC:
        return a.island if a.island == b.island else ASLEEP
    return a.island if a.mode == DYNAMIC else b.island if b.mode == DYNAMIC else ASLEEP


@kernel
def _list_members(scene: Scene, counting: bool) -> None:
    for index in range(len(scene.pairs)):
        pair = scene.pairs[index]
        number = _island_of(scene.bodies[pair.a], scene.bodies[pair.b]) if pair.in_use else ASLEEP
        if number != ASLEEP:
            island = scene.islands[number]
            if not counting:
                scene.island_pairs[island.first_pair + island.pair_count] = index
            island.pair_count += 1
    for index in range(len(scene.joints)):
        joint = scene.joints[index]
        number = ASLEEP if joint.broken else _island_of(body_of(scene, joint.a), body_of(scene, joint.b))
        if number != ASLEEP:
            island = scene.islands[number]
            if not counting:
                scene.island_joints[island.first_joint + island.joint_count] = index
            island.joint_count += 1


@task
def find_islands(scene: Scene, _bench: Bench, _own: Bench, _first: int, _last: int) -> None:
    _join_up(scene)
    _number_islands(scene)
    _list_members(scene, True)
    bodies = pairs = joints = 0
    for island in scene.islands:
        island.first_body, island.first_pair, island.first_joint = bodies, pairs, joints
        bodies, pairs, joints = bodies + island.body_count, pairs + island.pair_count, joints + island.joint_count
        island.body_count = island.pair_count = island.joint_count = 0
    resize(scene.island_bodies, bodies)
    resize(scene.island_pairs, pairs)
    resize(scene.island_joints, joints)
    _list_members(scene, False)
    for index in range(len(scene.bodies)):
        if scene.bodies[index].island != ASLEEP:
            island = scene.islands[scene.bodies[index].island]
            scene.island_bodies[island.first_body + island.body_count] = index
            island.body_count += 1
    scene.moving = bodies
