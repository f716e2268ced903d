"""The gap between two pieces of concave bodies, and the normal along which it is measured."""

import math

from ..compiled.decorators import kernel
from ..compiled.lists import one_more
from ..math.algebra import ZERO, Mat3, Vec3, cross, dot, unit
from ..state.constants import GRAZE, SAME_MANIFOLD, SLIP_THROUGH
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import CYLINDER, TRIANGLE
from .convex import support, triangle_normal
from .gjk import closing_travel, gap_along, nearest_on_triangle, separate_afresh
from .traces import follow_trace, leave_trace


@kernel
def first_guess(scene: Scene, search: Search, towards_b: Vec3) -> Vec3:
    if search.a.kind != TRIANGLE and search.b.kind != TRIANGLE:
        return unit(towards_b)
    flat = search.a if search.a.kind == TRIANGLE else search.b
    if search.a.kind != search.b.kind:
        towards_b = towards_b + (search.a.middle - flat.corners[0] if search.a.kind == TRIANGLE else ZERO)
        towards_b = towards_b + (flat.corners[0] - search.b.middle if search.b.kind == TRIANGLE else ZERO)
    guess = triangle_normal(flat, towards_b)
    for old in search.old_manifolds:
        before = search.axes @ old.own_normal if old.carried_by_b else old.own_normal
        if dot(before, guess) < -SAME_MANIFOLD and gap_along(scene, search, -guess) > -SLIP_THROUGH * search.size:
            return -guess
    return guess


@kernel
def _gap_over_triangle(scene: Scene, search: Search, normal: Vec3) -> float:
    """If a is a triangle with this normal, and b's lowest point is right over it. Otherwise -inf."""
    if search.a.kind != TRIANGLE or search.b.kind == CYLINDER:
        return -math.inf
    lowest, p, q, r = support(scene, search.b, -normal), search.a.corners[0], search.a.corners[1], search.a.corners[2]
    u, v, w = (
        dot(cross(q - p, lowest - p), normal),
        dot(cross(r - q, lowest - q), normal),
        dot(cross(p - r, lowest - r), normal),
    )
    search.witness = lowest - normal * dot(lowest - p, normal)
    return dot(lowest - p, normal) - search.b.padding if min(u, v, w) > 0 or max(u, v, w) < 0 else -math.inf


@kernel
def _is_aside(scene: Scene, search: Search, guess: Vec3) -> bool:
    """Whether b stays clear of a triangle a, judged along the line from that to b's middle, as most that are clear do.

    Otherwise the triangle and b's nearest point that way are left as a simplex, which is often the answer.
    """
    simplex, corners, middle = search.simplex, search.a.corners, search.b.middle
    simplex.count = 0
    if search.a.kind != TRIANGLE or search.b.kind == TRIANGLE:
        return False
    offsets = Mat3(middle - corners[0], middle - corners[1], middle - corners[2])
    way = unit(nearest_on_triangle(offsets.x, offsets.y, offsets.z)[0] @ offsets)
    if dot(way, guess) <= 0:
        return False
    nearest, simplex.count = support(scene, search.b, -way), 3
    for corner in range(3):
        simplex.on_a[corner], simplex.on_b[corner] = corners[corner], nearest
    gap = dot(nearest - support(scene, search.a, way), way) - search.b.padding
    return gap > search.margin + closing_travel(search, way)


@kernel
def _old_trace(search: Search, piece_a: int, piece_b: int) -> int:
    found = -1
    for number in range(len(search.old_traces)):
        old = search.old_traces[number]
        found = number if (old.piece_a == piece_a) & (old.piece_b == piece_b) else found
    return found


@kernel
def separate_pieces(scene: Scene, search: Search, pair: Pair, guess: Vec3) -> tuple[Vec3, float]:
    """The chosen ones, by the cheapest means that applies. A gap that cannot close may be given as infinite."""
    old, slack = _old_trace(search, search.a.piece, search.b.piece), GRAZE * search.size
    if old < 0 and _is_aside(scene, search, guess):
        return guess, math.inf
    normal, gap = guess, _gap_over_triangle(scene, search, guess)
    if gap >= -slack:
        return normal, gap
    if old >= 0:
        normal, gap = follow_trace(scene, search, search.old_traces[old].trace, 0.0)
        if gap < -slack:  # it may have come in over an inner edge, which is no way out
            search.simplex.count = 0
    if gap < -slack:
        normal, gap = separate_afresh(scene, search, guess, 0.0)
    if gap >= -slack:
        new = one_more(pair.piece_traces)
        new.piece_a, new.piece_b = search.a.piece, search.b.piece
        leave_trace(search, new.trace, normal, gap)
    return normal, gap
