"""The manifolds between two bodies, of which one or both are smooth.

The flat meshes are searched as usual, with a margin that is wider by the bulge, and their points are seeds that settle
on the curved surfaces. Many end in one place. A flat manifold that is left with no point of its own still guards the
way ahead of a fast body, from just behind the surface.
"""

from ..compiled.decorators import CURVES, kernel, task_for
from ..compiled.lists import one_more, resize
from ..math.algebra import ZERO, Vec3, dot, norm, square
from ..state.constants import CLOSE, FLUSH, GENTLE, LYING_FLAT, SKIN, VISIBLE
from ..state.contacts import Curve, Pair
from ..state.curved import Seed, Touch
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import SPHERE, Collider
from .arrival import slide_before_landing
from .clipping import propose
from .gjk import closing_travel
from .manifolds import begin_manifold, finish_manifold
from .pairs import colliders_of
from .settling import descend, note_curve, settle


@kernel
def _is_known(search: Search, touch: Touch) -> bool:
    """Whether an earlier seed has settled where the latest has."""
    for number in range(len(search.refinement.touches) - 1):
        other = search.refinement.touches[number]
        if (
            square(other.on_a - touch.on_a) < (VISIBLE * search.size) ** 2
            and dot(other.normal, touch.normal) > LYING_FLAT
        ):
            return True
    return False


@kernel
def _settle_seeds(scene: Scene, search: Search, pair: Pair, a: Collider, b: Collider) -> None:
    seeds, touches = search.refinement.seeds, search.refinement.touches
    resize(touches, 0)
    for number in range(len(seeds)):
        seed, touch, slide = seeds[number], one_more(touches), seeds[number].slide
        touch.seed, touch.is_used = number, False
        is_lowest = number == 0 or seeds[number - 1].group != seed.group
        seed.slide = slide if pair.is_convex else ZERO  # the way ahead on a concave body is left to the guards
        seed.has_failed = not settle(scene, search, seed, touch, a, b, is_lowest)
        seed.slide = slide
        if seed.has_failed or _is_known(search, touch):
            resize(touches, len(touches) - 1)
        elif touch.is_alone:
            return


@kernel
def _begin_like(search: Search, seed: Seed, normal: Vec3) -> None:
    begin_manifold(search, seed.slide, seed.piece_a, seed.piece_b)
    if dot(normal, seed.normal) > LYING_FLAT:
        search.sides, search.area = seed.sides, seed.area


@kernel
def _gather_touches(search: Search, pair: Pair) -> None:
    """Into a manifold for each normal, the nearest first."""
    touches = search.refinement.touches
    for _ in range(len(touches)):
        nearest = -1
        for number in range(len(touches)):
            if not touches[number].is_used and (nearest < 0 or touches[number].gap < touches[nearest].gap):
                nearest = number
        if nearest < 0:
            return
        leader = touches[nearest]
        seed, far_enough = search.refinement.seeds[leader.seed], search.margin + closing_travel(search, leader.normal)
        _begin_like(search, seed, leader.normal)
        for touch in touches:
            if not touch.is_used and dot(touch.normal, leader.normal) > FLUSH:
                touch.is_used = True
                if touch.gap < far_enough:
                    propose(search, touch.on_a, touch.gap)
        finish_manifold(search, pair, leader.normal, seed.carried_by_b and not leader.is_curved, seed.surface_velocity)
        if leader.is_curved and len(search.candidates):
            note_curve(search, pair, pair.manifolds[len(pair.manifolds) - 1], leader.curvature_a, leader.curvature_b)


@kernel
def _post_guard(search: Search, pair: Pair, first: int, last: int) -> None:
    """From the seeds of one flat manifold. Those that have failed to settle stand in for the surface in any case."""
    refinement, lowest = search.refinement, search.refinement.seeds[first]
    has_failed = False
    for number in range(first, last):
        has_failed |= refinement.seeds[number].has_failed
    for touch in refinement.touches:
        if first <= touch.seed < last and not has_failed:
            return
    retreat = refinement.bulge if len(refinement.touches) and not has_failed else 0.0
    if has_failed or 0 < lowest.gap + retreat < closing_travel(search, lowest.normal):
        _begin_like(search, lowest, lowest.normal)
        for number in range(first, last):
            seed = refinement.seeds[number]
            if seed.has_failed == has_failed:
                propose(search, seed.on_a - seed.normal * retreat, seed.gap + retreat)
        finish_manifold(search, pair, lowest.normal, lowest.carried_by_b, lowest.surface_velocity)
        pair.manifolds[len(pair.manifolds) - 1].is_guard = not has_failed


@kernel
def _remember(search: Search, curve: Curve, touch: Touch) -> None:
    a, b = search.refinement.a, search.refinement.b
    curve.is_alone, curve.on_a, curve.normal, curve.gap = touch.is_alone, touch.on_a, touch.normal, touch.gap
    curve.patch_a, curve.patch_b, curve.weights_a, curve.weights_b = a.patch, b.patch, a.weights, b.weights


@kernel
def _follow_point(scene: Scene, search: Search, pair: Pair, radius: float) -> bool:
    """Two convex bodies that met in one point need no seeds to find it again. Returns whether that has been enough."""
    a, b, curve = search.refinement.a, search.refinement.b, pair.curves[0]
    resize(search.refinement.touches, 1)
    touch = search.refinement.touches[0]
    touch.on_a, touch.normal, touch.gap, a.point, b.point = curve.on_a, curve.normal, curve.gap, ZERO, ZERO
    a.patch, b.patch, a.weights, b.weights = curve.patch_a, curve.patch_b, curve.weights_a, curve.weights_b
    a.barred, b.barred, a.is_on_plane, b.is_on_plane = -1, -1, False, False
    if not (descend(scene, search, touch, radius, GENTLE / radius, 0.0) and touch.is_alone):
        return False
    is_far_off = touch.gap > SKIN * search.size
    if is_far_off and norm(slide_before_landing(search, touch.normal, touch.gap)) > CLOSE * search.size:
        return False
    pair.trace.axis, pair.trace.is_close = touch.normal, touch.gap < CLOSE * search.size
    pair.searched_gap, pair.searched_to = touch.gap, max(search.margin, touch.gap)
    if touch.gap < search.margin + closing_travel(search, touch.normal):
        resize(pair.curves, 0)
        begin_manifold(search, ZERO, 0, 0)
        propose(search, touch.on_a, touch.gap)
        finish_manifold(search, pair, touch.normal, False, ZERO)
        note_curve(search, pair, pair.manifolds[0], touch.curvature_a, touch.curvature_b)
    _remember(search, curve, touch)
    return True


@task_for(CURVES)
def follow_or_sow(scene: Scene, search: Search, pair: Pair, _first: int, _last: int) -> None:
    """Finds the pair's one point again, or else readies a search of the flat meshes for seeds."""
    (a, b), refinement, bulge = colliders_of(scene, pair), search.refinement, pair.bulge
    is_rounded = (refinement.a.is_smooth and a.is_rounded) or (refinement.b.is_smooth and b.is_rounded)
    refinement.is_rounded = pair.is_convex and (is_rounded or SPHERE in (a.kind, b.kind))
    refinement.is_rounded &= bulge == a.bulge * refinement.a.is_smooth + b.bulge * refinement.b.is_smooth
    can_follow = pair.searched and len(pair.curves) and pair.curves[0].is_alone and len(search.covers) == 0
    if not (can_follow and _follow_point(scene, search, pair, b.radius)):
        resize(refinement.seeds, 0)
        refinement.is_sowing, refinement.is_level = True, False
        search.margin, search.depth = search.margin + bulge, search.depth + bulge


@task_for(CURVES)
def refine_pair(scene: Scene, search: Search, pair: Pair, _first: int, _last: int) -> None:
    """Turns the seeds of the search in hand into a pair's manifolds."""
    (a, b), seeds, first = colliders_of(scene, pair), search.refinement.seeds, 0
    search.refinement.is_sowing, search.margin = False, search.margin - pair.bulge
    pair.searched_to, pair.searched_gap = pair.searched_to - pair.bulge, pair.searched_gap - pair.bulge
    _settle_seeds(scene, search, pair, a, b)
    _gather_touches(search, pair)
    if len(pair.curves) == len(search.refinement.touches) == 1 and not search.refinement.is_level:
        _remember(search, pair.curves[0], search.refinement.touches[0])
    for last in range(1, len(seeds) + 1):
        if last == len(seeds) or seeds[last].group != seeds[first].group:
            _post_guard(search, pair, first, last)
            first = last
    pair.searched_gap = search.margin if len(search.refinement.touches) else pair.searched_gap
    for touch in search.refinement.touches:
        pair.searched_gap = min(pair.searched_gap, touch.gap)
