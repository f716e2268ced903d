"""From candidate points to a manifold of at most four, which takes over the forces of the manifold before it."""

from ..compiled.decorators import kernel
from ..compiled.formulas import either
from ..compiled.lists import one_more, resize, zero_through
from ..math.algebra import TINY, ZERO, Vec3, across, at_arm, cross, dot, norm, square
from ..state.constants import BEARING, CLEAR_GAIN, GRAZE, HABIT, LEAN, SAME_MANIFOLD, SKIN, TIE
from ..state.contacts import Manifold, Pair
from ..state.search import Search


@kernel
def begin_manifold(search: Search, slide: Vec3, piece_a: int, piece_b: int) -> None:
    resize(search.candidates, 0)
    search.piece_a, search.piece_b = piece_a, piece_b
    search.sides, search.area, search.slide = 0, 0.0, slide


@kernel
def _add_point(search: Search, manifold: Manifold, normal: Vec3, chosen: int) -> Vec3:
    candidate, point = search.candidates[chosen], manifold.points[manifold.count]
    point.on_a = candidate.on_a
    point.on_b = (candidate.on_a + normal * candidate.gap - search.origin) @ search.axes
    point.gap, point.force, search.chosen[manifold.count] = candidate.gap, 0.0, chosen
    manifold.count += 1
    return candidate.on_a


@kernel
def _lowest(search: Search, normal: Vec3, leaning: Vec3) -> tuple[int, int]:
    """Rates every candidate. Returns the lowest, and the one that the bodies' turning will bring clearly lower, or -1.

    On a level face, the lowest is the one that the load leans towards.
    """
    best, height = 0, 1e300
    for index in range(len(search.candidates)):
        here = search.candidates[index].gap - LEAN * dot(search.candidates[index].on_a, leaning)
        if here < height - TIE * search.size:
            best, height = index, here
    floor, future_floor, coming = search.candidates[best].gap, 1e300, -1
    for index in range(len(search.candidates)):
        candidate = search.candidates[index]
        rise = dot(at_arm(search.motion, candidate.on_a - search.origin), normal) * search.horizon
        candidate.worth = candidate.gap + rise
        coming = index if candidate.worth < future_floor - TIE * search.size else coming
        future_floor = min(future_floor, candidate.worth)
    coming = coming if future_floor < search.candidates[best].worth - BEARING * search.size else -1
    # Points that huddle round the lowest would let a blow tip the far side of a ring through the floor.
    for candidate in search.candidates:
        height = max(min(candidate.gap - floor, candidate.worth - future_floor), 0.0)
        candidate.worth = 1 / (1 + height / (BEARING * search.size + search.stray))
    return best, coming


@kernel
def _choose_points(search: Search, manifold: Manifold, normal: Vec3, leaning: Vec3) -> None:
    """The lowest; the one that will be, or else the farthest from it; and then the two that add most to the area."""
    lowest, coming = _lowest(search, normal, leaning)
    first = second = third = _add_point(search, manifold, normal, lowest)
    apart = (GRAZE * search.size) ** 2
    if coming >= 0 and square(across(search.candidates[coming].on_a - first, normal)) > apart:
        second = third = _add_point(search, manifold, normal, coming)
    while manifold.count < min(len(search.candidates), 4):
        best, most, per_base = -1, 0.0, 1 / (square(second - first) + TINY)
        for index in range(len(search.candidates)):
            point = search.candidates[index].on_a
            if manifold.count == 1:
                gain = square(across(point - first, normal))
            else:
                gain = dot(cross(point - first, second - first), normal)
                if manifold.count == 3:
                    beyond = dot(cross(point - second, third - second), normal)
                    gain = max(gain, beyond, dot(cross(point - third, first - third), normal), 0.0)
                gain = gain * gain * per_base
            worth = either(gain - apart, gain * search.candidates[index].worth ** 2, 0.0)
            is_better = worth > (1 + CLEAR_GAIN) * most
            best, most = best + (index - best) * is_better, most + (worth - most) * is_better
        if best < 0:
            return
        third = _add_point(search, manifold, normal, best)
        if manifold.count == 2:
            second = third
        elif dot(cross(second - first, third - first), normal) < 0:
            second, third = third, second


@kernel
def _predecessor(search: Search, normal: Vec3) -> int:
    """The old manifold with the nearest normal, of those that have not been taken over yet."""
    best, alignment = -1, SAME_MANIFOLD
    for index in range(len(search.old_manifolds)):
        old = search.old_manifolds[index]
        here = dot(search.axes @ old.own_normal if old.carried_by_b else old.own_normal, normal)
        if old.count and not old.is_guard and here > alignment + TIE:
            best, alignment = index, here
    return best


@kernel
def _leaning(search: Search, old: Manifold) -> Vec3:
    """Towards the old centre of pressure, and a little towards the old first point so that the choice holds still."""
    middle, pressure, load = ZERO, ZERO, 1e-300
    for index in range(old.count):
        point = old.points[index]
        middle += point.on_a / old.count
        pressure += point.on_a * point.force
        load += point.force
    lean = (old.points[0].on_a - middle) * HABIT + (pressure / load - middle if load > 1e-300 else ZERO)
    return lean / (norm(lean) + 1e-300)


@kernel
def _take_over(search: Search, manifold: Manifold, old: Manifold) -> None:
    """Each old point hands its force to the nearest new one that is about as low."""
    manifold.friction, manifold.twist, manifold.rolling = old.friction, old.twist, old.rolling
    for index in range(old.count):
        giver, heir, nearest = old.points[index], 0, 1e300
        for other in range(manifold.count):
            point = manifold.points[other]
            height = point.gap - manifold.points[0].gap
            distance = square(point.on_b - giver.on_b) + (height / SKIN) ** 2
            if distance < nearest - TIE * search.size**2:
                heir, nearest = other, distance
        manifold.points[heir].force += giver.force
    old.count = 0


@kernel
def _sow(search: Search, normal: Vec3, carried_by_b: bool, surface_velocity: Vec3) -> None:
    search.sown.count, group = 0, len(search.refinement.seeds)
    _choose_points(search, search.sown, normal, ZERO)
    for index in range(search.sown.count):
        seed, candidate = one_more(search.refinement.seeds), search.candidates[search.chosen[index]]
        seed.group, seed.on_a, seed.gap, seed.has_failed = group, candidate.on_a, candidate.gap, False
        seed.piece_a, seed.piece_b = candidate.piece_a, candidate.piece_b
        seed.normal, seed.carried_by_b, seed.surface_velocity = normal, carried_by_b, surface_velocity
        seed.slide, seed.sides, seed.area = search.slide, search.sides, search.area


@kernel
def finish_manifold(search: Search, pair: Pair, normal: Vec3, carried_by_b: bool, surface_velocity: Vec3) -> None:
    if len(search.candidates) == 0:
        return
    if search.refinement.is_sowing:
        _sow(search, normal, carried_by_b, surface_velocity)
        return
    manifold = one_more(pair.manifolds)
    zero_through(manifold, manifold.points[0])
    manifold.carried_by_b, manifold.own_normal = carried_by_b, normal @ search.axes if carried_by_b else normal
    manifold.area, manifold.surface_velocity = search.area, search.world_axes @ surface_velocity
    manifold.slide, manifold.piece_a, manifold.piece_b = norm(search.slide), search.piece_a, search.piece_b
    manifold.sides = min(search.sides, 127)
    old = _predecessor(search, normal)
    leaning = _leaning(search, search.old_manifolds[old]) if old >= 0 and len(search.candidates) > 4 else ZERO
    _choose_points(search, manifold, normal, leaning)
    if old >= 0:
        _take_over(search, manifold, search.old_manifolds[old])
