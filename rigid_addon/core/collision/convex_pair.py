"""The manifold between two convex bodies."""

import math

from ..compiled.decorators import kernel
from ..math.algebra import ZERO, Vec3, across, dot, norm, unit
from ..state.constants import GRAZE, SKIN
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import HULL, TRIANGLE, Convex
from .clipping import FLUSH, face_each_other, propose_points
from .gjk import closing_travel, gap_along, separate, separate_afresh
from .manifolds import begin_manifold, finish_manifold

CLOSE = 0.25  # of the size
GLANCING = 0.1  # of the size: so much sideways travel before landing may change the normal
MOST_ADVANCES = 6


@kernel
def _separate_as_before(scene: Scene, search: Search, pair: Pair, spare: float) -> tuple[Vec3, float]:
    """Starts from the last search's axis and simplex, which are usually still the answer."""
    kept, simplex = pair.simplex, search.simplex
    simplex.count = kept.count
    if pair.searched:
        search.a.vertex, search.b.vertex = pair.vertex_a, pair.vertex_b
    for corner in range(kept.count):
        simplex.on_a[corner], simplex.on_b[corner] = kept.on_a[corner], search.axes @ kept.on_b[corner] + search.origin
    normal, gap = separate(scene, search, pair.axis, spare) if pair.searched else (ZERO, -1e300)
    # An overlap is believed only of bodies that were already close: the old axis may have fallen far behind.
    was_close = pair.searched and pair.searched_gap < CLOSE * search.size and search.a.kind <= TRIANGLE
    if gap < -GRAZE * search.size and not was_close:
        normal, gap = separate_afresh(scene, search, unit(search.b.middle - search.a.middle), spare)
    pair.vertex_a, pair.vertex_b = search.a.vertex, search.b.vertex
    kept.count, pair.axis = min(simplex.count, 3), normal
    for corner in range(kept.count):
        kept.on_a[corner] = simplex.on_a[corner]
        kept.on_b[corner] = (simplex.on_b[corner] - search.origin) @ search.axes
    return normal, gap


@kernel
def _way_past(scene: Scene, search: Search, hull: Convex, outward: float, normal: Vec3) -> Vec3:
    """A face of a hull that the other body will only skim, as it does across the joint between two tiles, or zero."""
    if hull.kind != HULL:
        return ZERO
    vertex = hull.vertex
    for spoke in range(scene.spoke_starts[vertex], scene.spoke_starts[vertex + 1]):
        face = hull.axes @ scene.faces[scene.spokes[spoke].face].normal * outward
        if dot(face, normal) < FLUSH and closing_travel(search, face) < GRAZE * search.size:
            if gap_along(scene, search, face) - closing_travel(search, face) > -GRAZE * search.size:
                return face
    return ZERO


@kernel
def _normal_on_arrival(scene: Scene, search: Search, normal: Vec3, gap: float) -> tuple[Vec3, Vec3]:
    """The normal where b will meet a, or pass it, and how far b will have slid sideways by then.

    A fast body may cross the plane that separates it now and still miss. So b is moved up to that plane and separated
    again until it arrives or is seen to pass: conservative advancement.
    """
    travel, start, share = search.motion.linear * search.horizon, search.b.origin, 0.0
    for _ in range(MOST_ADVANCES):
        closing = closing_travel(search, normal)
        if gap < SKIN * search.size or closing * (1 - share) <= gap:
            break
        share += gap / closing
        search.b.origin, search.simplex.count = start + travel * share, 0
        normal, gap = separate(scene, search, normal, math.inf)
    search.b.origin = start
    return normal, across(travel, normal) * share


@kernel
def collide_convex(scene: Scene, search: Search, pair: Pair) -> None:
    # Knowing the gap a little farther out than is needed spares the next few searches.
    normal, gap = _separate_as_before(scene, search, pair, CLOSE * search.size)
    closing, slide, pair.searched_gap = closing_travel(search, normal), ZERO, gap
    if gap > search.margin + closing:
        pair.searched_to = gap
        return
    if closing > max(gap, 0.0) + GRAZE * search.size:
        level = _way_past(scene, search, search.a, 1.0, normal)
        if norm(level) == 0:
            level = _way_past(scene, search, search.b, -1.0, normal)
        if norm(level) > 0:
            normal, gap = level, math.inf
        elif norm(across(search.motion.linear, normal)) * search.horizon * gap > GLANCING * search.size * closing:
            normal, slide = _normal_on_arrival(scene, search, normal, gap)
            gap = gap_along(scene, search, normal)
            search.witness -= slide
            if gap < 0:  # it has gone past by then
                return
    begin_manifold(search)
    normal, from_b = face_each_other(scene, search, normal)
    propose_points(scene, search, normal, from_b, gap, search.margin + closing_travel(search, normal), slide)
    finish_manifold(search, pair, normal, from_b, ZERO)
