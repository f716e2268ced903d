"""The table of pairs. Only bodies that are near have one: it is large, and most links never need it."""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import append, copy_through, one_more, pop, resize, stow_through
from ..compiled.records import List
from ..state.contacts import Manifold, Pair
from ..state.scene import District, Scene
from ..state.shapes import TRIANGLE

DISTRICT = 16  # bodies, and the rows that are set aside for them at a time


@inlined_kernel
def district_of(scene: Scene, smaller_body: int) -> District:
    return scene.broad_phase.districts[scene.bodies[smaller_body].rank // DISTRICT]


@kernel
def lose_touch(pair: Pair, gap: float) -> None:
    resize(pair.manifolds, 0)
    resize(pair.curves, 0)
    pair.gap, pair.searched, pair.searched_to, pair.simplex.count = gap, False, -math.inf, 0


@kernel
def forget_contacts(scene: Scene, index: int) -> None:
    pair = scene.pairs[index]
    lose_touch(pair, math.inf)
    pair.glued = pair.may_close = scene.broad_phase.links[pair.link].may_close = False
    pair.saved_in = -1


@kernel
def open_pair(scene: Scene, number: int) -> None:
    """For the link of this number."""
    broad, link = scene.broad_phase, scene.broad_phase.links[number]
    spares = district_of(scene, link.b).spare_pairs
    for _ in range(0 if len(spares) else DISTRICT):
        append(spares, len(scene.pairs))
        pair, one_more(broad.tags).a = one_more(scene.pairs), -1
        one_more(pair.manifolds)  # now, so that their memory lies in the same order
        one_more(pair.saved_manifolds)
    link.pair = pop(spares)
    pair, tag, a, b = scene.pairs[link.pair], broad.tags[link.pair], scene.bodies[link.a], scene.bodies[link.b]
    pair.a, pair.b = tag.a, tag.b = link.a, link.b
    pair.link, pair.size = number, min(a.size, b.size)
    shape_a, shape_b = scene.colliders[a.collider], scene.colliders[b.collider]
    pair.is_convex = shape_a.piece_count + shape_b.piece_count == 2 and TRIANGLE not in (shape_a.kind, shape_b.kind)
    pair.bulge = 0.0
    forget_contacts(scene, link.pair)


@kernel
def close_pair(scene: Scene, number: int) -> None:
    """That of a link, if it has one."""
    broad, link = scene.broad_phase, scene.broad_phase.links[number]
    if link.pair >= 0:
        append(district_of(scene, link.b).spare_pairs, link.pair)
        broad.tags[link.pair].a, link.pair, link.may_close = -1, -1, False


@kernel
def copy_manifolds(target: List[Manifold], source: List[Manifold]) -> None:
    """Most have a single point, and the room for the others is left alone."""
    resize(target, len(source))
    for number in range(len(source)):
        manifold = source[number]
        copy_through(target[number], manifold, manifold.points[manifold.count - 1])


@kernel
def begin_step(pair: Pair, number: int) -> None:
    """Saves the manifolds or, if this step is being done again, puts them back."""
    if pair.saved_in == number:
        lose_touch(pair, math.inf)
        copy_manifolds(pair.manifolds, pair.saved_manifolds)
        pair.glued = True  # until it is looked at
    else:
        resize(pair.saved_manifolds, len(pair.manifolds))
        for index in range(len(pair.manifolds)):
            manifold = pair.manifolds[index]
            stow_through(pair.saved_manifolds[index], manifold, manifold.points[manifold.count - 1])
        pair.saved_in = number
