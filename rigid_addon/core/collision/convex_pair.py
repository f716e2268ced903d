"""The manifold between two convex bodies, or between the wrappers of concave ones where those are the true surface."""

import math

from ..compiled.decorators import kernel
from ..math.algebra import ZERO, Vec3, square, unit
from ..state.constants import CLOSE, SKIN, VISIBLE
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import HULL, Convex
from .arrival import advance_to_arrival, covering_normal, skimming_normal, slide_before_landing
from .clipping import face_each_other, propose_points
from .convex import facing_face
from .gjk import closing_travel, cores_overlap, gap_along, separate_afresh
from .manifolds import begin_manifold, finish_manifold
from .traces import follow_trace, leave_trace


@kernel
def _separate_as_before(scene: Scene, search: Search, pair: Pair, spare: float) -> tuple[Vec3, float]:
    normal, gap = follow_trace(scene, search, pair.trace, spare) if pair.searched else (ZERO, -math.inf)
    if cores_overlap(search, gap) and not (pair.searched and (pair.trace.is_close or not pair.is_convex)):
        search.simplex.count = 0
        normal, gap = separate_afresh(scene, search, unit(search.b.middle - search.a.middle), spare)
    leave_trace(search, pair.trace, normal, gap)
    return normal, gap


@kernel
def _shows_lid(scene: Scene, convex: Convex, outward: Vec3) -> bool:
    return convex.kind == HULL and scene.faces[facing_face(scene, convex, outward)].is_lid


@kernel
def collide_convex(scene: Scene, search: Search, pair: Pair) -> bool:
    """Returns False if the pieces within the wrappers have to be searched."""
    # Knowing the gap a little farther out than is needed spares the next few searches.
    normal, gap = _separate_as_before(scene, search, pair, CLOSE * search.size)
    pair.searched_gap = gap
    if gap > search.margin + closing_travel(search, normal):
        pair.searched_to = gap
        return True
    if (gap < -VISIBLE * search.size or pair.bulge > 0) and not pair.is_convex:
        return False
    level = covering_normal(scene, search, normal)
    if square(level) == 0:
        level = skimming_normal(scene, search, normal, gap)
    search.refinement.is_level, slide = square(level) > 0, ZERO
    if square(level):
        normal, gap, slide = level, math.inf, slide_before_landing(search, level, gap_along(scene, search, level))
    elif pair.bulge == 0 or gap > pair.bulge + SKIN * search.size:  # or the smooth surfaces may have arrived already
        normal, gap, slide = advance_to_arrival(scene, search, normal, gap)
        if gap < 0 < pair.searched_gap:  # it has gone past by then
            return pair.is_convex
    if not pair.is_convex and (_shows_lid(scene, search.a, normal) or _shows_lid(scene, search.b, -normal)):
        return False
    begin_manifold(search, slide, search.a.piece, search.b.piece)
    normal, from_b = face_each_other(scene, search, normal)
    propose_points(scene, search, normal, from_b, gap, search.margin + closing_travel(search, normal))
    finish_manifold(search, pair, normal, from_b, ZERO)
    return True
