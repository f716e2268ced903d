"""How far the blows that are coming in this step may throw each body.

Pairs and islands are found before anything is solved, so a struck body must already count as near whatever it could
fly into. A blow at speed u moves each body by at most (1 + e) u times the other's share of their mass, and is
passed on in the same way by every body within that reach.
"""

from ..collision.pairs import keep_within_bounds
from ..compiled.decorators import kernel, task
from ..compiled.lists import append, resize
from ..state.bench import Bench
from ..state.bodies import DYNAMIC, WAITING, Body
from ..state.scene import Scene
from ..state.tolerances import GRAZE

MOST_HOPS = 64


@kernel
def is_movable(body: Body) -> bool:
    return body.mode == DYNAMIC or body.mode == WAITING


@kernel
def _throw(body: Body, by: Body, distance: float) -> bool:
    """Returns whether this adds much to the body's reach."""
    if distance <= 0 or not is_movable(body):
        return False
    share = by.mass / (by.mass + body.mass) if is_movable(by) else 1.0
    reach = (1 + max(body.restitution, by.restitution)) * share * distance
    if reach < 1.2 * body.reach + GRAZE * body.size:
        return False
    body.reach = reach
    return True


@task
def allow_for_blows(scene: Scene, _bench: Bench, _own: Bench, _first: int, _last: int) -> None:
    farthest = 0.0
    for pair in scene.pairs:
        if pair.in_use and pair.closing * scene.step > GRAZE * pair.size and pair.stamp == scene.stamp:
            a, b = scene.bodies[pair.a], scene.bodies[pair.b]
            _throw(a, b, pair.closing * scene.step)
            _throw(b, a, pair.closing * scene.step)
            farthest = max(farthest, a.reach, b.reach)
    if farthest == 0:
        return
    resize(scene.near_pairs, 0)
    for index in range(len(scene.pairs)):
        if scene.pairs[index].in_use and scene.pairs[index].gap < 2 * farthest:
            append(scene.near_pairs, index)
    for _ in range(MOST_HOPS):
        spread = False
        for index in scene.near_pairs:
            pair = scene.pairs[index]
            a, b, gap = scene.bodies[pair.a], scene.bodies[pair.b], max(pair.gap, 0.0)
            if is_movable(a) and is_movable(b):
                spread |= _throw(a, b, b.reach - gap)
                spread |= _throw(b, a, a.reach - gap)
        if not spread:
            break
    for index in range(len(scene.bodies)):
        if scene.bodies[index].reach > 0:
            keep_within_bounds(scene, index)
