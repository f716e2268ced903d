"""The exact normal between a cylinder and another piece.

GJK only closes in on a curve, and where it stops depends on rounding. But by then it has found which features are
nearest, and between those the gap is a smooth function of the normal n, so Newton's method finishes the job. Its slope
is the offset between the two supports. Its curvature is the gap itself, and r t tᵀ / |n across the axis| for each rim
with the tangent t. A straight edge allows only the normals that are square to it.
"""

from ..compiled.decorators import kernel
from ..compiled.records import Inline
from ..math.algebra import Z_AXIS, ZERO, Vec3, across, cross, dot, norm, perpendicular, square, unit
from ..state.constants import CURVED_PRECISION, LEVEL_CAP, MOST_REFINEMENTS, TIE
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import CYLINDER, Convex
from .convex import support


@kernel
def _straight_edge(convex: Convex, points: Inline[Vec3], count: int) -> Vec3:
    """The direction of one that a simplex's points on a piece span, or zero."""
    axis = convex.axes @ Z_AXIS
    for index in range(1, count):
        span = points[index] - points[0]
        if convex.kind == CYLINDER:
            if abs(dot(span, axis)) > convex.half_height:
                return axis
        elif norm(span) > convex.tie:
            return unit(span)
    return ZERO


@kernel
def _rim_tangent(convex: Convex, normal: Vec3) -> Vec3:
    """Scaled so that its outer square is the rim's part of the curvature."""
    tangent = cross(convex.axes @ Z_AXIS, normal)
    if convex.kind != CYLINDER or square(tangent) < LEVEL_CAP**2:
        return ZERO
    return tangent * (convex.radius / norm(tangent) ** 3) ** 0.5


@kernel
def _newton_step(scene: Scene, search: Search, normal: Vec3, edge: Vec3) -> Vec3:
    offset = support(scene, search.b, -normal) - support(scene, search.a, normal)
    gap, rim_a, rim_b = dot(offset, normal), _rim_tangent(search.a, normal), _rim_tangent(search.b, normal)
    u = unit(cross(normal, edge)) if square(edge) else perpendicular(normal)
    v = cross(normal, u)
    uu = gap + dot(rim_a, u) ** 2 + dot(rim_b, u) ** 2
    if square(edge):
        return u * (dot(offset, u) / uu)
    uv, vv = (
        dot(rim_a, u) * dot(rim_a, v) + dot(rim_b, u) * dot(rim_b, v),
        gap + dot(rim_a, v) ** 2 + dot(rim_b, v) ** 2,
    )
    along_u, along_v = dot(offset, u), dot(offset, v)
    return (u * (vv * along_u - uv * along_v) + v * (uu * along_v - uv * along_u)) / (uu * vv - uv**2)


@kernel
def refine_normal(scene: Scene, search: Search, normal: Vec3, gap: float) -> tuple[Vec3, float]:
    """GJK's normal and gap between the cores, and its witness, made exact. They stay if that is no better."""
    simplex = search.simplex
    edge_a = _straight_edge(search.a, simplex.on_a, simplex.count)
    edge_b = _straight_edge(search.b, simplex.on_b, simplex.count)
    edge, crossing = edge_a if square(edge_a) else edge_b, cross(edge_a, edge_b)
    edges_cross = square(crossing) > TIE
    exact = unit(crossing * dot(crossing, normal) if edges_cross else across(normal, edge))
    for _ in range(0 if edges_cross else MOST_REFINEMENTS):
        exact = unit(exact + _newton_step(scene, search, exact, edge))
    on_a, on_b = support(scene, search.a, exact), support(scene, search.b, -exact)
    exact_gap = dot(on_b - on_a, exact)
    if not (exact_gap > gap - CURVED_PRECISION * search.size and square(exact) > 0.5):
        return normal, gap
    if edges_cross:
        search.witness = on_a + edge_a * (dot(cross(on_b - on_a, edge_b), crossing) / square(crossing))
    elif square(edge_a) == 0:
        search.witness = on_a
    elif square(edge_b) == 0:
        search.witness = on_b - exact * exact_gap
    return exact, exact_gap
