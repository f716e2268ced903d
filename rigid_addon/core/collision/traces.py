"""Separating two pieces from where the last search of them ended, which is usually still the answer."""

from ..compiled.decorators import inlined_kernel, kernel
from ..math.algebra import Vec3, cross, dot, unit
from ..state.constants import CLOSE, SAME_MANIFOLD
from ..state.contacts import Simplex, Trace
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import TRIANGLE
from .gjk import separate


@inlined_kernel
def _carried_axis(simplex: Simplex, axis: Vec3) -> Vec3:
    """The last axis, as the features that gave it have turned since."""
    if simplex.count < 3:
        return axis
    p, q, r = simplex.on_b[0] - simplex.on_a[0], simplex.on_b[1] - simplex.on_a[1], simplex.on_b[2] - simplex.on_a[2]
    normal = cross(q - p, r - p)
    normal = unit(normal * dot(normal, axis))
    return normal if dot(normal, axis) > SAME_MANIFOLD else axis


@kernel
def follow_trace(scene: Scene, search: Search, trace: Trace, spare: float) -> tuple[Vec3, float]:
    """Believe an overlap only if the trace was close: otherwise its axis may have fallen far behind."""
    simplex, search.a.vertex, search.b.vertex = search.simplex, trace.vertex_a, trace.vertex_b
    simplex.count = trace.count
    for corner in range(trace.count):
        simplex.on_a[corner] = trace.on_a[corner]
        simplex.on_b[corner] = search.axes @ trace.on_b[corner] + search.origin
    return separate(scene, search, _carried_axis(simplex, trace.axis), spare)


@kernel
def leave_trace(search: Search, trace: Trace, normal: Vec3, gap: float) -> None:
    simplex, trace.vertex_a, trace.vertex_b = search.simplex, search.a.vertex, search.b.vertex
    trace.axis, trace.count = normal, min(simplex.count, 3)
    trace.is_close = gap < CLOSE * search.size and search.a.kind <= TRIANGLE
    for corner in range(trace.count):
        trace.on_a[corner] = simplex.on_a[corner]
        trace.on_b[corner] = (simplex.on_b[corner] - search.origin) @ search.axes
