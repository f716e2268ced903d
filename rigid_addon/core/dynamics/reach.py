"""How far the blows that are coming in this step may throw each body.

Pairs and islands are found before anything is solved, so a struck body must already count as near whatever it could
fly into. A blow at speed u moves each body by at most (1 + e) u times the other's share of their mass, and is
passed on in the same way by every body within that reach. A moving body may also be stopped outright, however light
the other is, since that one may be backed by the floor; and a heavy ram drives a whole row before it.
"""

from ..collision.broad_phase import keep_within_bounds
from ..compiled.decorators import kernel, task
from ..compiled.lists import one_more, resize
from ..math.algebra import norm
from ..state.bodies import DYNAMIC, WAITING, Body
from ..state.scene import Scene
from ..state.tolerances import GRAZE
from ..state.workspace import Workspace
from .sleep import DOZING_CROWD

MOST_HOPS = 64
HOP_ALLOWANCE = 20_000  # visits to pairs; each visit can pass a blow on many times
SURPRISE = 0.05  # of the size: a reach that grows by more calls for another look round


@kernel
def is_movable(body: Body) -> bool:
    return body.mode == DYNAMIC or body.mode == WAITING


@kernel
def _throw(scene: Scene, body: Body, by: Body, distance: float) -> bool:
    """Returns whether this adds much to the body's reach."""
    if distance <= 0 or not is_movable(body):
        return False
    share = by.mass / (by.mass + body.mass) if is_movable(by) else 1.0
    backing = max(by.mass, by.backing) if is_movable(by) else 1e30 * by.moves
    rebound = 1 + max(body.restitution, by.restitution)
    stopped = min(distance, rebound * norm(body.velocity) * scene.step)
    reach = max(rebound * share * distance, stopped, distance * backing / (backing + body.mass))
    if reach < 1.1 * body.reach + GRAZE * body.size:
        return False
    body.backing = max(body.backing, backing - body.mass)
    scene.reach_grew |= reach > 1.5 * body.reach + SURPRISE * body.size
    body.reach = reach
    return True


@kernel
def _strike(scene: Scene, body: Body, by: Body, distance: float) -> None:
    if 1 < by.company < DOZING_CROWD and by.company_mass > 4 * by.mass:
        # It may be the front of a row that is being driven, and have picked up only half of the row's speed so far.
        by.backing, distance = max(by.backing, by.company_mass), 2 * distance
    _throw(scene, body, by, distance)


@kernel
def _pass_on(scene: Scene, farthest: float) -> None:
    resize(scene.blow_paths, 0)
    for index in scene.near_pairs:
        pair = scene.pairs[index]
        if pair.gap < 2 * farthest and is_movable(scene.bodies[pair.a]) and is_movable(scene.bodies[pair.b]):
            path = one_more(scene.blow_paths)
            path.a, path.b, path.gap = pair.a, pair.b, max(pair.gap, 0.0)
    for hop in range(min(max(HOP_ALLOWANCE // (len(scene.blow_paths) + 1), 4), MOST_HOPS)):
        spread = False
        for place in range(len(scene.blow_paths)):
            path = scene.blow_paths[len(scene.blow_paths) - 1 - place if hop % 2 else place]
            a, b = scene.bodies[path.a], scene.bodies[path.b]
            if abs(a.reach - b.reach) > path.gap or a.mass > b.mass * 1.5 or b.mass > a.mass * 1.5:
                spread |= _throw(scene, a, b, b.reach - path.gap)
                spread |= _throw(scene, b, a, a.reach - path.gap)
        if not spread:
            break


@task
def allow_for_blows(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    farthest, scene.reach_grew = 0.0, False
    for index in scene.near_pairs:
        pair = scene.pairs[index]
        if pair.closing * scene.step > GRAZE * pair.size and pair.stamp == scene.stamp:
            a, b = scene.bodies[pair.a], scene.bodies[pair.b]
            _strike(scene, a, b, pair.closing * scene.step)
            _strike(scene, b, a, pair.closing * scene.step)
            farthest = max(farthest, a.reach, b.reach)
    if farthest > 0:
        _pass_on(scene, farthest)
    for index in range(len(scene.bodies) if scene.reach_grew else 0):
        if scene.bodies[index].reach > 0:
            keep_within_bounds(scene, index)
