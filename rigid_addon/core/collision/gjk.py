"""The direction n that best separates two convex pieces: the one with the greatest gap min(n·b) - max(n·a).

Gilbert, Johnson and Keerthi's method finds it for pieces that are apart, but ours rest exactly on each other. So b is
first lifted clear along the best direction so far. The answer for the lifted pieces is never a worse direction for
the true ones, and repeating this climbs to the best nearby. An overlap is thus left by the way that it was entered.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.formulas import either, formula, larger, select, smaller
from ..compiled.lanes import at_greatest, in_lane, lane_numbers, only_lane
from ..math.algebra import TINY, Z_AXIS, Vec3, cross, dot, largest, square, unit
from ..state.constants import (
    ALIKE,
    COARSE_PRECISION,
    CURVED_PRECISION,
    GRAZE,
    LIFT,
    MOST_FACES_TRIED,
    MOST_GJK_STEPS,
    PRECISION,
    SEARCH_WORK,
)
from ..state.contacts import Simplex
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import CYLINDER, HULL, Convex
from .convex import facing_normal, own_vertex, support
from .curved import refine_normal


@formula
def _nearest_on_segment(p: Vec3, q: Vec3) -> tuple[float, float]:
    """The share of the way from p to q that is nearest the origin, and its distance squared."""
    along = smaller(larger(-dot(p, q - p) / (square(q - p) + TINY), 0.0), 1.0)
    return along, square(p + (q - p) * along)


@formula
def _nearest_on_triangles(p: Vec3, q: Vec3, r: Vec3) -> tuple[Vec3, float]:
    normal = cross(q - p, r - p)
    weights = Vec3(dot(cross(q, r - q), normal), dot(cross(r, p - r), normal), dot(cross(p, q - p), normal))
    (on_pq, to_pq), (on_qr, to_qr), (on_rp, to_rp) = (_nearest_on_segment(*ends) for ends in ((p, q), (q, r), (r, p)))
    on_rim = select(to_rp < to_qr, Vec3(on_rp, 0.0, 1 - on_rp), Vec3(0.0, 1 - on_qr, on_qr))
    on_rim = select(smaller(to_qr, to_rp) < to_pq, on_rim, Vec3(1 - on_pq, on_pq, 0.0))
    area, height = square(normal), dot(p, normal)
    is_inside = smaller(-largest(-weights), area - 1e-24 * square(q - p) * square(r - p)) > 0.0
    within = weights / (weights.x + weights.y + weights.z)
    return select(is_inside, within, on_rim), select(
        is_inside, height * height / area, smaller(to_pq, smaller(to_qr, to_rp))
    )


@kernel
def nearest_on_triangle(p: Vec3, q: Vec3, r: Vec3) -> tuple[Vec3, float]:
    """The weights of the corners at the point nearest the origin, and its distance squared. It also takes lanes."""
    return _nearest_on_triangles(p, q, r)


@inlined_kernel
def _move(simplex: Simplex, source: int, target: int) -> None:
    simplex.on_a[target], simplex.on_b[target] = simplex.on_a[source], simplex.on_b[source]


@inlined_kernel
def _corner(simplex: Simplex, index: int, lift: Vec3) -> Vec3:
    return simplex.on_b[index] - simplex.on_a[index] + lift


@kernel
def _reduce(search: Search, lift: Vec3) -> Vec3:
    """Keeps only the corners that span the simplex's nearest point to the origin, and returns that point."""
    simplex = search.simplex
    p, weights = _corner(simplex, 0, lift), Vec3(1.0, 0.0, 0.0)
    q = _corner(simplex, 1, lift) if simplex.count > 1 else p
    r = _corner(simplex, 2, lift) if simplex.count > 2 else p
    if simplex.count == 2:
        along = _nearest_on_segment(p, q)[0]
        weights = Vec3(1 - along, along, 0.0)
    elif simplex.count == 3:
        weights = nearest_on_triangle(p, q, r)[0]
    elif simplex.count == 4:  # the origin is outside, and the newest corner is on the nearest face
        newest = _corner(simplex, 3, lift)
        each, distances = nearest_on_triangle(
            either(only_lane(0), newest, p), either(only_lane(1), newest, q), either(only_lane(2), newest, r)
        )
        replaced = int(at_greatest(either(only_lane(3), -math.inf, -distances), lane_numbers()))
        weights = in_lane(each, replaced)
        _move(simplex, 3, replaced)
        p, q, r = _corner(simplex, 0, lift), _corner(simplex, 1, lift), _corner(simplex, 2, lift)
    search.witness = simplex.on_a[0] * weights.x + simplex.on_a[1] * weights.y + simplex.on_a[2] * weights.z
    simplex.count = 3
    if weights.z <= 0:
        simplex.count = 2
    if weights.y <= 0:
        simplex.count -= 1
        _move(simplex, simplex.count, 1)
    if weights.x <= 0:
        simplex.count -= 1
        _move(simplex, simplex.count, 0)
    if simplex.count < 3:
        return p * weights.x + q * weights.y + r * weights.z
    normal = cross(q - p, r - p)  # far more exact than the weighted sum, when a large face is very near
    return normal * (dot(p, normal) / square(normal))


@inlined_kernel
def closing_travel(search: Search, normal: Vec3) -> float:
    return max(-dot(search.travel, normal), 0.0)


@kernel
def gap_along(scene: Scene, search: Search, normal: Vec3) -> float:
    cores = dot(support(scene, search.b, -normal) - support(scene, search.a, normal), normal)
    return cores - search.a.padding - search.b.padding


@kernel
def separate(scene: Scene, search: Search, normal: Vec3, spare: float) -> tuple[Vec3, float]:
    """Climbs from a first guess, and from search.simplex if that has corners. Gives up once a gap cannot close in this
    step, with this much to spare.
    """
    simplex, padding = search.simplex, search.a.padding + search.b.padding
    is_curved = max(search.a.kind, search.b.kind) == CYLINDER
    curved_precision = CURVED_PRECISION + COARSE_PRECISION * search.crowding
    precision = (curved_precision if is_curved else PRECISION) * search.size
    trial, best, distance = normal, -1e300, 1e300
    lift = normal * 0.0
    search.work += SEARCH_WORK
    for _ in range(MOST_GJK_STEPS):
        on_a, on_b = support(scene, search.a, trial), support(scene, search.b, -trial)
        gap = dot(on_b - on_a, trial)
        if gap - padding > search.margin + closing_travel(search, trial) + spare:
            return trial, gap - padding
        arrived = distance - (gap + dot(lift, trial)) < precision
        if arrived and (gap < best + precision or square(lift) == 0):
            normal, best = trial, gap
            break
        if gap > best:
            normal, best = trial, gap
        if simplex.count == 0 or (distance < 1e300 and not arrived):
            simplex.on_a[simplex.count], simplex.on_b[simplex.count] = on_a, on_b
            simplex.count += 1
        lift = normal * max(LIFT * search.size - best, 0.0)
        nearest = _reduce(search, lift)
        trial = unit(nearest)
        distance = dot(nearest, trial)
        if square(trial - normal) < ALIKE and distance - (best + dot(lift, normal)) < precision:
            break  # the next supports would be the same again
    if is_curved:
        normal, best = refine_normal(scene, search, normal, best)
    search.witness += normal * search.a.padding
    return normal, best - padding


@kernel
def _best_face(scene: Scene, search: Search, convex: Convex, sign: float, best: Vec3, gap: float) -> tuple[Vec3, float]:
    is_hull, other = convex.kind == HULL, search.b if sign > 0 else search.a
    count = convex.hull.face_count if is_hull else 2
    for number in range(0, count, 1 + count // MOST_FACES_TRIED):
        if is_hull:
            face = scene.faces[convex.hull.first_face + number]
            outward, corner = convex.axes @ face.normal, own_vertex(scene, convex, scene.corners[face.first_corner])
            height = dot(support(scene, other, -outward) - convex.origin, outward) - dot(corner, face.normal)
            normal, here = outward * sign, height - other.padding
        else:
            normal = facing_normal(scene, convex, convex.axes @ Z_AXIS) * (1.0 - 2.0 * number)
            here = gap_along(scene, search, normal)
        if here > gap + convex.tie:
            best, gap = normal, here
    return best, gap


@inlined_kernel
def cores_overlap(search: Search, gap: float) -> bool:
    """Only then can a climb have ended anywhere but on the one answer."""
    return gap + search.a.padding + search.b.padding < -GRAZE * search.size


@kernel
def separate_afresh(scene: Scene, search: Search, guess: Vec3, spare: float) -> tuple[Vec3, float]:
    """For pieces with no history, where a climb from the guess might end on the wrong side."""
    normal, gap = separate(scene, search, guess if square(guess) > 0.5 else Z_AXIS, spare)
    if not cores_overlap(search, gap):
        return normal, gap
    better, better_gap = _best_face(scene, search, search.a, 1.0, normal, gap)
    better, better_gap = _best_face(scene, search, search.b, -1.0, better, better_gap)
    if better_gap <= gap + GRAZE * search.size:
        return normal, gap
    search.simplex.count = 0
    return separate(scene, search, better, spare)
