"""Whether a convex hull fits a solid, or covers a hollow in it.

A hull fits if none of its probes is outside the solid and far from it. Probes lie on the hull's own faces and edges,
and just above every triangle of the surface that the hull has buried. The second kind finds even a pinhole.
"""

from typing import NamedTuple

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import ZERO, Vec3, cross, dot, norm, unit
from .allowance import Allowance
from .box_tree import next_near
from .collider import Floats, Indices
from .piece import Piece
from .points import area_vector, bounds, row, store
from .quickhull import quickhull

LIFT = 1.15  # a probe is this many times the allowed gap above its triangle
SETUP = 10  # lifting a triangle is as much work as holding it against this many planes
STRIDE = 7919  # a prime. Probes are taken this far apart, so that the first few are spread over the hull.


class Wrap(NamedTuple):
    """A hull as triangles, which is quicker to make than a Hull."""

    points: Floats
    triangles: Indices
    planes: Floats  # (T, 4): the unit normal, and the offset along it
    middles: Floats  # of its triangles and edges


class Gauge:
    """Holds hulls against one solid. A hull may stand off a triangle by `gap` (m) divided by the triangle's care."""

    def __init__(self, whole: Piece, boxes: Floats, gap: float, noise: float, allowance: Allowance) -> None:
        """The solid's triangles are in the order of the box tree."""
        self.gap, self.noise, self.allowance = gap, noise, allowance
        grown = (boxes.reshape(-1, 2, 3) + LIFT * np.array([[-gap], [gap]])).reshape(-1, 3)
        self.surface = whole.vertices, whole.triangles, gap / whole.care, grown

    def wrap(self, points: Floats, coarseness: float) -> Wrap:
        triangles, _, vectors = quickhull(points, self.noise, coarseness)
        self.allowance.pay_for_hull(len(points), len(triangles))
        return Wrap(points, triangles, *_planes_and_middles(points, triangles, vectors))

    def fits(self, wrap: Wrap) -> bool:
        if not self.are_snug(wrap.middles):
            return False
        probes, visits = _above_buried(wrap.points, wrap.planes, self.noise, *self.surface)
        self.allowance.pay_for_burial(visits)
        return self.are_snug(probes)

    def are_snug(self, probes: Floats) -> bool:
        snug, visits = _are_snug(probes, *self.surface)
        self.allowance.pay_for_probes(visits)
        return snug


@array_kernel
def _planes_and_middles(points: Floats, triangles: Indices, vectors: Floats) -> tuple[Floats, Floats]:
    planes, middles, found = np.empty((len(triangles), 4)), np.empty((4 * len(triangles), 3)), 0
    for triangle in range(len(triangles)):
        store(planes, triangle, unit(row(vectors, triangle)))
        planes[triangle, 3] = dot(row(planes, triangle), row(points, triangles[triangle, 0]))
        middle = ZERO
        for side in range(3):
            start, end = triangles[triangle, side], triangles[triangle, (side + 1) % 3]
            middle += row(points, start) / 3
            store(middles, found, (row(points, start) + row(points, end)) / 2)
            found += start < end
        store(middles, found, middle)
        found += 1
    return planes, middles[:found]


@unfused_kernel
def _clip(polygon: Floats, count: int, normal: Vec3, limit: float, kept: Floats) -> int:
    """Copies the part of a polygon that is behind a plane, and returns how many corners it has."""
    size = 0
    for index in range(min(count, len(kept) // 2)):
        a, b = row(polygon, index), row(polygon, index + 1 if index + 1 < count else 0)
        over_a, over_b = dot(normal, a) - limit, dot(normal, b) - limit
        if over_a <= 0:
            store(kept, size, a)
            size += 1
        if (over_a <= 0) != (over_b <= 0):
            store(kept, size, a + (b - a) * (over_a / (over_a - over_b)))
            size += 1
    return size


@unfused_kernel
def _plane_beneath(polygon: Floats, planes: Floats, first: int, noise: float) -> int:
    """A plane that has the whole triangle in front of it, or -1. The search begins at `first`."""
    a, b, c = row(polygon, 0), row(polygon, 1), row(polygon, 2)
    for turn in range(len(planes)):
        plane = first + turn if first + turn < len(planes) else first + turn - len(planes)
        normal = row(planes, plane)
        if min(dot(normal, a), dot(normal, b), dot(normal, c)) > planes[plane, 3] + noise:
            return plane
    return -1


@array_kernel
def _above_buried(
    points: Floats, planes: Floats, noise: float, vertices: Floats, triangles: Indices, gaps: Floats, boxes: Floats
) -> tuple[Floats, int]:
    """Lifts each triangle along its normal, and returns the middle of whatever part of it is still in a hull.

    Also counts how often it held a triangle against a plane.
    """
    probes, found, first, triangle, visits = np.empty((len(triangles), 3)), 0, 0, -1, 0
    polygon, spare = np.empty((2 * len(planes) + 8, 3)), np.empty((2 * len(planes) + 8, 3))
    centre, half = bounds(points, 0, len(points))
    while len(planes):
        triangle = next_near(boxes, len(triangles), triangle, centre - half, centre + half)
        if triangle < 0:
            break
        count, up = 3, unit(area_vector(vertices, triangles, triangle))
        for side in range(3):
            store(polygon, side, row(vertices, triangles[triangle, side]) + up * (LIFT * gaps[triangle]))
        plane = _plane_beneath(polygon, planes, first, noise)
        visits += SETUP + ((plane - first) % len(planes) if plane >= 0 else 3 * len(planes))
        if plane >= 0:
            first = plane  # the next triangle is probably beyond the same one
            continue
        for plane in range(len(planes)):
            if not _is_behind(polygon, count, row(planes, plane), planes[plane, 3] + noise):
                count = _clip(polygon, count, row(planes, plane), planes[plane, 3] + noise, spare)
                polygon, spare = spare, polygon
                if not count:
                    break
        middle = ZERO
        for index in range(count):
            middle += row(polygon, index) / count
        store(probes, found, middle)
        found += count > 0
    return probes[:found], visits


@unfused_kernel
def _is_behind(polygon: Floats, count: int, normal: Vec3, limit: float) -> bool:
    top = limit
    for index in range(count):
        top = max(top, dot(normal, row(polygon, index)))
    return top <= limit


@unfused_kernel
def _is_within(point: Vec3, vertices: Floats, triangles: Indices, triangle: int, reach: float) -> bool:
    vector = area_vector(vertices, triangles, triangle)
    if dot(vector, point - row(vertices, triangles[triangle, 0])) ** 2 > reach**2 * dot(vector, vector):
        return False
    is_over = True
    for side in range(3):
        start = row(vertices, triangles[triangle, side])
        edge, offset = row(vertices, triangles[triangle, (side + 1) % 3]) - start, point - start
        if norm(offset - edge * min(max(dot(offset, edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0)) <= reach:
            return True
        is_over &= dot(cross(edge, offset), vector) > 0
    return is_over


@unfused_kernel
def _turn(a: Vec3, b: Vec3) -> int:
    """1 if an edge passes the z axis anticlockwise, else -1. A tie is broken as if the axis were nudged."""
    area = a.x * b.y - a.y * b.x
    if area == 0:
        area = a.y - b.y if a.y != b.y else b.x - a.x
    return int(area > 0) - int(area < 0)


@unfused_kernel
def _winding(point: Vec3, vertices: Floats, triangles: Indices, boxes: Floats) -> tuple[int, int]:
    """How many more times a ray up from the point leaves the solid than enters it, and the triangles tried."""
    winding, visits, triangle, top = 0, 0, -1, Vec3(point.x, point.y, np.inf)
    while True:
        triangle = next_near(boxes, len(triangles), triangle, point, top)
        if triangle < 0:
            return winding, visits
        visits += 1
        a, b = row(vertices, triangles[triangle, 0]) - point, row(vertices, triangles[triangle, 1]) - point
        c = row(vertices, triangles[triangle, 2]) - point
        turn = _turn(a, b)
        if turn == _turn(b, c) and turn == _turn(c, a) and turn * dot(cross(b - a, c - a), a) > 0:
            winding += turn


@array_kernel
def _are_snug(probes: Floats, vertices: Floats, triangles: Indices, gaps: Floats, boxes: Floats) -> tuple[bool, int]:
    """Whether every probe is within the gap of some triangle or else inside the solid, and the triangles tried."""
    stride, visits = STRIDE if len(probes) % STRIDE else 1, 0
    for probe in range(len(probes)):
        point, triangle = row(probes, probe * stride % len(probes)), -1
        while True:
            triangle, visits = next_near(boxes, len(triangles), triangle, point, point), visits + 1
            if triangle < 0 or _is_within(point, vertices, triangles, triangle, gaps[triangle]):
                break
        if triangle < 0:
            winding, tried = _winding(point, vertices, triangles, boxes)
            visits += tried
            if winding <= 0:
                return False, visits
    return True, visits
