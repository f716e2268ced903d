"""The table of pairs. Only bodies that are near have one: it is large, and most links never need it."""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import append, copy_through, one_more, pop, prefetch, resize, stow_through
from ..compiled.records import List
from ..math.algebra import NO_BOX, Quat, Vec3, chord, norm
from ..state.bodies import STATIC
from ..state.contacts import Link, Manifold, Pair, Partner
from ..state.scene import District, Neighbours, Scene
from ..state.shapes import TRIANGLE, Collider

DISTRICT = 16  # bodies, and the rows that are set aside for them at a time


@inlined_kernel
def _district_of(scene: Scene, smaller_body: int) -> District:
    return scene.broad_phase.districts[scene.islands.islanders[smaller_body].rank // DISTRICT]


@inlined_kernel
def link_of(scene: Scene, pair: Pair) -> Link:
    return scene.broad_phase.neighbours[pair.b].links[pair.link]


@inlined_kernel
def colliders_of(scene: Scene, pair: Pair) -> tuple[Collider, Collider]:
    return scene.colliders[scene.bodies[pair.a].collider], scene.colliders[scene.bodies[pair.b].collider]


@inlined_kernel
def drift_since_search(pair: Pair, origin: Vec3, rotation: Quat, radius: float) -> float:
    """The most that b's surface has moved, if this is its pose in a's frame now."""
    return norm(origin - pair.searched_position) + chord(rotation, pair.searched_rotation) * radius


@kernel
def lose_touch(pair: Pair, gap: float) -> None:
    resize(pair.manifolds, 0)
    resize(pair.curves, 0)
    pair.gap, pair.searched, pair.searched_to = gap, False, -math.inf


@kernel
def forget_contacts(scene: Scene, index: int) -> None:
    pair = scene.pairs[index]
    lose_touch(pair, math.inf)
    pair.glued = pair.may_close = link_of(scene, pair).may_close = False
    pair.saved_in = -1


@kernel
def _add_partner(scene: Scene, index: int, other: int, pair: int) -> None:
    partners, islanders = scene.broad_phase.neighbours[index].partners, scene.islands.islanders
    if scene.states[index].mode != STATIC:
        place = len(partners)
        one_more(partners)
        while place and islanders[partners[place - 1].body].rank > islanders[other].rank:
            partners[place], place = partners[place - 1], place - 1
        partners[place].body, partners[place].pair = other, pair


@kernel
def _drop_partner(partners: List[Partner], other: int) -> None:
    kept = 0
    for partner in partners:
        partners[kept].body, partners[kept].pair = partner.body, partner.pair
        kept += partners[kept].body != other
    resize(partners, kept)


@kernel
def open_pair(scene: Scene, owner: int, number: int) -> None:
    """For one of a body's links."""
    link, spares = scene.broad_phase.neighbours[owner].links[number], _district_of(scene, owner).spare_pairs
    for _ in range(0 if len(spares) else DISTRICT):
        append(spares, len(scene.pairs))
        pair = one_more(scene.pairs)
        pair.a = -1
        one_more(pair.manifolds)  # now, so that their memory lies in the same order
        one_more(pair.saved_manifolds)
    link.pair = pop(spares)
    pair, a, b = scene.pairs[link.pair], scene.bodies[link.a], scene.bodies[link.b]
    pair.a, pair.b, pair.link, pair.size, pair.bulge = link.a, link.b, number, min(a.size, b.size), 0.0
    shape_a, shape_b = colliders_of(scene, pair)
    pair.is_convex = shape_a.piece_count + shape_b.piece_count == 2 and TRIANGLE not in (shape_a.kind, shape_b.kind)
    pair.front_box = NO_BOX
    forget_contacts(scene, link.pair)
    _add_partner(scene, link.a, link.b, link.pair)
    _add_partner(scene, link.b, link.a, link.pair)


@kernel
def close_pair(scene: Scene, link: Link) -> None:
    append(_district_of(scene, link.b).spare_pairs, link.pair)
    _drop_partner(scene.broad_phase.neighbours[link.a].partners, link.b)
    _drop_partner(scene.broad_phase.neighbours[link.b].partners, link.a)
    scene.pairs[link.pair].a, link.pair, link.may_close = -1, -1, False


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


@inlined_kernel
def fetch_neighbours(scene: Scene, bodies: List[int], place: int, end: int) -> Neighbours:
    """For a pass over these bodies that has come to this place. Returns those of a later one, which have arrived."""
    prefetch(scene.broad_phase.neighbours[bodies[min(place + 8, end - 1)]], 0.0, 1.0)
    return scene.broad_phase.neighbours[bodies[min(place + 3, end - 1)]]
