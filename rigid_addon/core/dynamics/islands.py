"""Groups the bodies that may act on each other within this step, and wakes those that must move.

A group that has any body awake wakes as a whole, except for a crowd in which a few are still settling. There only
those few and their neighbours are moved, and the rest wake for a blow, or now and then to check their balance.
"""

from ..compiled.decorators import kernel, task
from ..compiled.lists import fill, one_more, resize, zero
from ..compiled.records import List
from ..integration.free_flight import derive_motion
from ..math.algebra import ZERO
from ..pipeline.preparation import body_of
from ..state.bodies import DYNAMIC, WAITING, Body
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.tolerances import GRAZE
from ..state.workspace import Workspace
from .reach import is_movable
from .sleep import DOZING_CROWD, DROWSY, QUIET, SETTLING, SHAKEN

NOWHERE = -1  # in place of an island's number
HARD_BLOW = 0.05  # of a resting body's size in one step
BALANCE_CHECK = 48  # steps


@kernel
def _root(parents: List[int], index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@kernel
def _unite(parents: List[int], first: int, second: int) -> None:
    one, other = _root(parents, first), _root(parents, second)
    parents[max(one, other)] = min(one, other)


@kernel
def _plant_forest(scene: Scene) -> None:
    resize(scene.parents, len(scene.bodies))
    for index in range(len(scene.bodies)):
        scene.parents[index] = index


@kernel
def _may_interact(pair: Pair, a: Body, b: Body, step: float) -> bool:
    if (a.mode == WAITING) != (b.mode == WAITING):  # it takes a blow, and not a mere touch, to set one off
        return pair.closing * step > GRAZE * pair.size or (min(a.reach, b.reach) > 0 and pair.may_close)
    return pair.may_close or (pair.gap < a.reach + b.reach and a.reach + b.reach > 0)


@kernel
def _disturb(scene: Scene, index: int, by: Body, blow: float) -> None:
    """Notes what one body of a link means for the other. The blow is how far they close in a step."""
    body = body_of(scene, index)
    if not is_movable(body):
        return
    if not is_movable(by):
        if by.moves:
            scene.unrest[index], body.still_time, body.calm = SHAKEN, 0.0, False
    elif not by.calm:
        hard = body.calm and blow * max(by.mass / body.mass, 1.0) > HARD_BLOW * body.size
        scene.unrest[index] = max(scene.unrest[index], SHAKEN if hard or body.mode == WAITING else SETTLING)


@kernel
def _link(scene: Scene, first: int, second: int, blow: float) -> None:
    a, b = body_of(scene, first), body_of(scene, second)
    if is_movable(a) and is_movable(b):
        _unite(scene.parents, first, second)
    _disturb(scene, first, b, blow)
    _disturb(scene, second, a, blow)


@kernel
def _find_groups(scene: Scene) -> None:
    _plant_forest(scene)
    resize(scene.unrest, len(scene.bodies))
    for index in range(len(scene.bodies)):
        body = scene.bodies[index]
        scene.unrest[index] = QUIET if body.inverse_mass == 0 else DROWSY if body.calm else SETTLING
    for index in scene.near_pairs:
        pair = scene.pairs[index]
        pair.links = _may_interact(pair, scene.bodies[pair.a], scene.bodies[pair.b], scene.step)
        if pair.links:
            _link(scene, pair.a, pair.b, pair.closing * scene.step)
    for joint in scene.joints:
        if not joint.broken:
            _link(scene, joint.a, joint.b, 0.0)


@kernel
def _wake(body: Body) -> None:
    if body.mode == WAITING:  # the blow may come late in the step, and it must not start to fall before that
        body.mode, body.withheld, body.acceleration = DYNAMIC, body.acceleration, ZERO
    body.asleep = False
    derive_motion(body)


@kernel
def _wake_groups(scene: Scene) -> bool:
    """Returns whether any is left partly asleep."""
    worst, members, partly = scene.worst_unrest, scene.members, False
    fill(worst, len(scene.bodies), QUIET)
    fill(members, len(scene.bodies), 0)
    fill(scene.member_masses, len(scene.bodies), 0.0)
    for index in range(len(scene.bodies)):
        root, unrest = _root(scene.parents, index), scene.unrest[index]
        scene.parents[index], members[root] = root, members[root] + 1
        scene.member_masses[root] += scene.bodies[index].mass
        worst[root] = max(worst[root], SHAKEN if unrest and scene.bodies[index].first_joint >= 0 else unrest)
    for index in range(len(scene.bodies)):
        body, root = scene.bodies[index], scene.parents[index]
        body.company, body.company_mass = members[root], scene.member_masses[root]
        if worst[root] == QUIET or body.inverse_mass > 0:
            continue
        whole = worst[root] == SHAKEN or members[root] < DOZING_CROWD or scene.stamp % BALANCE_CHECK == 0
        if whole or scene.unrest[index] or body.first_joint >= 0:
            _wake(body)
        else:
            partly = True
    return partly


@kernel
def _regroup_the_awake(scene: Scene) -> None:
    _plant_forest(scene)
    for index in scene.near_pairs:
        pair = scene.pairs[index]
        if pair.links and min(scene.bodies[pair.a].inverse_mass, scene.bodies[pair.b].inverse_mass) > 0:
            _unite(scene.parents, pair.a, pair.b)
    for joint in scene.joints:
        if not joint.broken and min(body_of(scene, joint.a).inverse_mass, body_of(scene, joint.b).inverse_mass) > 0:
            _unite(scene.parents, joint.a, joint.b)


@kernel
def _number_islands(scene: Scene) -> None:
    """A root is the first body of its island, so it is numbered before the others ask."""
    resize(scene.islands, 0)
    scene.world.island = NOWHERE
    for index in range(len(scene.bodies)):
        body, root = scene.bodies[index], _root(scene.parents, index)
        if body.inverse_mass == 0:
            body.island = NOWHERE
            continue
        if root == index:
            body.island = len(scene.islands)
            zero(one_more(scene.islands))
        body.island = scene.bodies[root].island
        scene.islands[body.island].body_count += 1
        scene.islands[body.island].just_woken |= not body.moves
        body.moves = True


@kernel
def _island_of(a: Body, b: Body) -> int:
    return max(a.island, b.island) if a.island == b.island or min(a.island, b.island) == NOWHERE else NOWHERE


@kernel
def _list_members(scene: Scene, counting: bool) -> None:
    for index in scene.near_pairs:
        number = _island_of(scene.bodies[scene.watches[index].a], scene.bodies[scene.watches[index].b])
        if number != NOWHERE:
            island = scene.islands[number]
            if not counting:
                scene.island_pairs[island.first_pair + island.pair_count] = index
            island.pair_count += 1
    for index in range(len(scene.joints)):
        joint = scene.joints[index]
        number = NOWHERE if joint.broken else _island_of(body_of(scene, joint.a), body_of(scene, joint.b))
        if number != NOWHERE:
            island = scene.islands[number]
            if not counting:
                scene.island_joints[island.first_joint + island.joint_count] = index
            island.joint_count += 1


@kernel
def _list_islands(scene: Scene) -> None:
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
        if scene.bodies[index].island != NOWHERE:
            island = scene.islands[scene.bodies[index].island]
            scene.island_bodies[island.first_body + island.body_count] = index
            island.body_count += 1
    scene.moving = bodies


@task
def find_islands(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    _find_groups(scene)
    if _wake_groups(scene):
        _regroup_the_awake(scene)
    _number_islands(scene)
    _list_islands(scene)
