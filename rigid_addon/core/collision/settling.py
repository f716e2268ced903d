"""From a seed on the flat meshes to the point near it where the curved surfaces are closest.

There the two normals are opposite. Each step δ of Newton's method solves (S_a + S_b) δ = -(n_a + n_b), but only along
directions in which the surfaces curve apart. So the ends of a line of contact stay where they are.
"""

from ..compiled.decorators import CURVES, kernel, task_for
from ..compiled.lists import one_more
from ..math.algebra import ZERO, Mat3, Vec3, across, dot, no_longer_than, norm, square, unit
from ..math.curvature import offset_curvature, step_for_turn, trace, turned
from ..state.constants import (
    COARSE_SETTLED,
    FLUSH,
    GENTLE,
    LIFT,
    LONGEST_TURN,
    LYING_FLAT,
    MOST_SETTLING,
    NEARLY,
    SEARCH_WORK,
    SETTLED,
    STEEP,
)
from ..state.contacts import Manifold, Pair
from ..state.curved import Seed, Touch
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import TRIANGLE, Collider, Convex
from .convex import choose_piece, facing_normal, move_piece
from .feet import step_foot
from .pairs import colliders_of
from .patches import find_patch, flat_normal


@kernel
def _faces_squarely(scene: Scene, convex: Convex, outward: Vec3) -> bool:
    return convex.kind <= TRIANGLE and dot(facing_normal(scene, convex, outward), outward) > FLUSH


@kernel
def _set_down(scene: Scene, search: Search, collider: Collider, is_a: bool, seed: Seed) -> bool:
    """One body's foot, at a seed. Returns whether the flat mesh is the true surface there."""
    refinement = search.refinement
    convex, foot = (search.a, refinement.a) if is_a else (search.b, refinement.b)
    point, outward = (seed.on_a, seed.normal) if is_a else (seed.on_a + seed.normal * seed.gap, -seed.normal)
    foot.point = point
    if foot.most_bulge > 0:
        target = point + outward * (LIFT * search.size) + (seed.slide if is_a else ZERO) - convex.origin
        find_patch(scene, search, collider, foot, target @ convex.axes, outward @ convex.axes)
        foot.is_smooth = scene.patches[foot.patch].bulge * collider.scale < foot.most_bulge
    if not foot.is_smooth:
        choose_piece(scene, convex, collider, seed.piece_a if is_a else seed.piece_b, search.elapsed)
        has_neighbours = refinement.is_level or (collider.piece_count > 1 and (is_a or collider.kind == TRIANGLE))
        foot.is_on_plane = has_neighbours and _faces_squarely(scene, convex, outward)
        return True
    patch = scene.patches[foot.patch]
    return patch.is_flat and abs(dot(convex.axes @ flat_normal(patch), outward)) > LYING_FLAT


@kernel
def _step_both(scene: Scene, search: Search, place: Vec3, normal: Vec3, gap: float, doubt: float) -> float:
    """Returns how far the feet have moved. Their targets must be outside, though a surface be `doubt` farther out."""
    a, b, lift = search.refinement.a, search.refinement.b, LIFT * search.size
    before_a, before_b = a.point, b.point
    step_foot(scene, search, search.a, a, place + normal * (lift + doubt * a.is_smooth), normal)
    step_foot(scene, search, search.b, b, place + normal * (gap - lift - doubt * b.is_smooth), -normal)
    return norm(a.point - before_a) + norm(b.point - before_b)


@kernel
def descend(scene: Scene, search: Search, touch: Touch, radius: float, least: float, doubt: float) -> bool:
    """Returns whether it has come to rest. Where the normals still differ, the less convex body's is taken."""
    a, b, place, normal, gap = search.refinement.a, search.refinement.b, touch.on_a, touch.normal, touch.gap
    longest, turn, bends = radius / 2 + max(gap, 0.0), 1.0, ZERO
    near_b, enough = ZERO, SETTLED + COARSE_SETTLED * search.crowding
    for _ in range(MOST_SETTLING):
        search.work += SEARCH_WORK / 2
        moved = _step_both(scene, search, place, normal, gap, doubt)
        place += normal * dot(a.point - place, normal)
        gap = dot(b.point - place, normal)
        # Seen from a, b's surface is as if it had been grown across the gap.
        grown, near_b = offset_curvature(b.curvature, b.normal, max(gap, 0.0)), b.point + b.normal * max(gap, 0.0)
        normal_a = a.normal + a.curvature @ across(place - a.point, normal)
        normal_b = b.normal + grown @ across(place - near_b, normal)
        step, bends = step_for_turn(a.curvature + grown, normal, -normal_a - normal_b, least, longest)
        is_b_flatter = 2 * trace(grown) < trace(a.curvature)
        better = -normal_b - grown @ step if is_b_flatter else normal_a + a.curvature @ step
        change = no_longer_than(across(unit(better), normal), LONGEST_TURN)
        place, normal, turn, longest = place + step, unit(normal + change), norm(change), longest * 0.7
        doubt = min(abs(dot(step, a.normal + b.normal)), search.refinement.bulge)
        lag = min(moved, norm(place - a.point) + norm(place - near_b))
        if max(turn, (norm(step) + lag) / search.size) < enough:
            break
    touch.on_a, touch.normal = a.point + across(place - a.point, normal), normal
    touch.gap = dot(b.point - a.point, normal)
    touch.is_alone = search.refinement.is_rounded and bends.y * radius > GENTLE
    touch.curvature_a, touch.curvature_b = a.curvature, b.curvature
    return max(turn, norm(across(near_b - a.point, normal)) / search.size) < enough + 2 * LIFT


@kernel
def settle(scene: Scene, search: Search, seed: Seed, touch: Touch, a: Collider, b: Collider, is_lowest: bool) -> bool:
    """Fills in the touch, and returns whether it is to be trusted.

    Only a manifold's lowest seed follows a gentle curve. The others stay apart, to steady the body as it rocks.
    """
    touch.on_a, touch.gap, touch.normal, touch.is_alone = seed.on_a, seed.gap, seed.normal, False
    touch.is_curved = not (_set_down(scene, search, a, True, seed) & _set_down(scene, search, b, False, seed))
    if not touch.is_curved:
        return True
    gentlest = 2 * NEARLY * search.size / b.radius**2  # a curve that is gentler stays within NEARLY under the body
    # A body that is still far off is taken to where it arrives.
    shift = seed.slide - seed.normal * max(seed.gap - search.refinement.bulge, 0.0) if square(seed.slide) else ZERO
    touch.on_a, touch.gap = touch.on_a + seed.slide, touch.gap + dot(shift, seed.normal)
    move_piece(search.b, shift)
    least = gentlest if is_lowest else GENTLE / b.radius
    has_settled = descend(scene, search, touch, b.radius, least, min(search.refinement.bulge, b.radius / 4))
    move_piece(search.b, -shift)
    touch.on_a, touch.gap = touch.on_a - across(shift, touch.normal), touch.gap - dot(shift, touch.normal)
    # A seed in a corner may find the other surface edge on, and take the wrong side of it for the outside.
    is_too_deep = touch.gap < min(seed.gap, 0.0) - search.refinement.bulge
    return has_settled and not (is_too_deep and dot(touch.normal, seed.normal) < STEEP)


@kernel
def note_curve(search: Search, pair: Pair, manifold: Manifold, of_a: Mat3, of_b: Mat3) -> None:
    curve = one_more(pair.curves)
    curve.of_a, curve.of_b = turned(of_a, search.world_axes), turned(of_b, search.world_axes)
    curve.is_alone = False
    manifold.curve = len(pair.curves)


@task_for(CURVES)
def measure_curves(scene: Scene, search: Search, pair: Pair, _first: int, _last: int) -> None:
    """Of manifolds that are exact as they are, at their lowest points."""
    (a, b), feet = colliders_of(scene, pair), search.refinement
    for manifold in pair.manifolds:
        normal = search.axes @ manifold.own_normal if manifold.carried_by_b else manifold.own_normal
        choose_piece(scene, search.a, a, manifold.piece_a, search.elapsed)
        choose_piece(scene, search.b, b, manifold.piece_b, search.elapsed)
        feet.a.is_on_plane = _faces_squarely(scene, search.a, normal)
        feet.b.is_on_plane = _faces_squarely(scene, search.b, -normal)
        _step_both(scene, search, manifold.points[0].on_a, normal, manifold.points[0].gap, 0.0)
        note_curve(search, pair, manifold, feet.a.curvature, feet.b.curvature)
