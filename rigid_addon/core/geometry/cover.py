"""Whether a convex hull fits a solid, or covers a hollow in it.

A hull fits if none of its probes is outside the solid and far from it. Probes lie on the hull's own faces and edges,
and just above every triangle of the surface that the hull has buried. The second kind finds even a pinhole.
"""

from dataclasses import dataclass

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import ZERO, Vec3, cross, dot, norm, unit
from .collider import Floats, Indices, Triangles
from .parts import inside_test
from .piece import Piece
from .points import area_vector, row, store
from .quickhull import quickhull
from .topology import Integers, dots, half_edges, lengths, units

LIFT = 1.15  # a probe is this many times the allowed gap above its triangle


@dataclass(frozen=True, eq=False)
class Wrap:
    """A hull as triangles, which is quicker to make than a Hull."""

    points: Floats
    triangles: Indices
    vectors: Floats  # twice the triangles' areas, along their normals

    @classmethod
    def of(cls, points: Floats, noise: float, coarseness: float) -> "Wrap":
        triangles, _, vectors = quickhull(points, noise, coarseness)
        return cls(points, triangles, vectors)

    def bulk(self, coat: float) -> float:
        """Its volume with a coat of some thickness (m)."""
        cones = np.vdot(self.vectors, self.points[self.triangles[:, 0]] - self.points[0])
        return float(cones / 6 + coat * lengths(self.vectors).sum() / 2)

    def planes(self) -> tuple[Floats, Floats]:
        normals = units(self.vectors)
        return normals, dots(normals, self.points[self.triangles[:, 0]])

    def middles(self) -> Floats:
        """Of its edges and its triangles."""
        starts, ends = half_edges(self.triangles)
        of_edges = (self.points[starts[starts < ends]] + self.points[ends[starts < ends]]) / 2
        return np.concatenate([of_edges, self.points[self.triangles.T].sum(axis=0) / 3])


class Gauge:
    """Holds hulls against one solid. A hull may stand off a triangle by `gap` (m) divided by the triangle's care."""

    def __init__(self, whole: Piece, gap: float, noise: float) -> None:
        self.whole, self.gap, self.noise = whole, gap, noise
        self.is_inside = inside_test(Triangles(whole.vertices, whole.triangles))
        corners = whole.vertices[whole.triangles.T]
        self.lows, self.highs = corners.min(axis=0).T.copy() - gap, corners.max(axis=0).T.copy() + gap

    def fits(self, wrap: Wrap) -> bool:
        near = self._near(wrap.points)
        surface = self.whole.vertices, self.whole.triangles.take(near, axis=0), self.gap / self.whole.care[near]

        def are_snug(probes: Floats) -> bool:
            return _are_close(probes[~self.is_inside(probes)], *surface)

        # Most hulls that fail do so within a few probes.
        middles = wrap.middles()
        return (
            are_snug(middles[::8].copy())
            and are_snug(middles)
            and are_snug(_above_buried(*surface, *wrap.planes(), self.noise))
        )

    def _near(self, points: Floats) -> Integers:
        overlaps = (self.lows < points.max(axis=0)[:, None]) & (self.highs > points.min(axis=0)[:, None])
        return np.flatnonzero(overlaps[0] & overlaps[1] & overlaps[2])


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


@array_kernel
def _above_buried(
    vertices: Floats, triangles: Indices, gaps: Floats, normals: Floats, offsets: Floats, noise: float
) -> Floats:
    """Lifts each triangle along its normal, and returns the middle of whatever part of it is still in the hull."""
    probes, found, first = np.empty((len(triangles), 3)), 0, 0
    polygon, spare = np.empty((2 * len(normals) + 8, 3)), np.empty((2 * len(normals) + 8, 3))
    for triangle in range(len(triangles)):
        count, up = 3, unit(area_vector(vertices, triangles, triangle))
        for side in range(3):
            store(polygon, side, row(vertices, triangles[triangle, side]) + up * (LIFT * gaps[triangle]))
        for turn in range(len(normals)):
            plane = first + turn if first + turn < len(normals) else first + turn - len(normals)
            count = _clip(polygon, count, row(normals, plane), offsets[plane] + noise, spare)
            polygon, spare = spare, polygon
            if count == 0:
                first = plane  # the next triangle is probably beyond the same one
                break
        if count and len(normals):
            middle = ZERO
            for index in range(count):
                middle += row(polygon, index) / count
            store(probes, found, middle)
            found += 1
    return probes[:found]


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


@array_kernel
def _are_close(points: Floats, vertices: Floats, triangles: Indices, gaps: Floats) -> bool:
    """Whether every point is within the gap of some triangle."""
    triangle = 0
    for point in range(len(points)):
        left = len(triangles)
        while left and not _is_within(row(points, point), vertices, triangles, triangle, gaps[triangle]):
            triangle, left = triangle + 1 if triangle + 1 < len(triangles) else 0, left - 1
        if not left:
            return False
    return True
