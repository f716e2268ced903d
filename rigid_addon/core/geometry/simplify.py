"""Thins a dense mesh by sliding vertices onto their neighbours, so the vertices that remain are the mesh's own.

A vertex carries the planes of all the triangles that it stands for, as a quadric Q (Garland and Heckbert's measure):
moving it to p costs (p, 1)ᵀ Q (p, 1), the sum of their squared distances weighted by area.
"""

from collections.abc import Generator

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import Vec3, cross, dot, norm
from .collider import Floats, Indices, Triangles
from .hull import noise_of, size_of
from .points import area_vector, row
from .quickhull import quickhull
from .topology import HalfEdges, Integers, area_vectors, compacted, lengths, units

OUTLINE_COARSENESS = 1e-3  # the corners of this hull stay, so that the body rests on a plane as drawn
POINTS_A_CELL = 200  # about, in the grid that sorts them for that hull
# The grain of a rough scan stalls thinning. It then starts afresh, with smoothed normals and these tolerances.
STILL_DENSE, ROUGHNESSES = 20_000, (1.0, 2.0, 2.0, 2.0)
WEIGHT = 10  # the column after a quadric's ten numbers: the area that it stands for, or 0 if the vertex must stay


@unfused_kernel
def _cost(quadrics: Floats, vertex: int, point: Vec3) -> float:
    q, x, y, z = quadrics[vertex], point.x, point.y, point.z
    return float(
        x * (q[0] * x + 2 * (q[1] * y + q[2] * z + q[3]))
        + y * (q[4] * y + 2 * (q[5] * z + q[6]))
        + z * (q[7] * z + 2 * q[8])
        + q[9]
    )


@unfused_kernel
def _can_slide(points: Floats, triangles: Indices, fans: Indices, first: int, target: int, marks: Indices) -> bool:
    """Whether no triangle round a vertex would fold over, and the surface would not be pinched.

    `first` is a corner at the vertex, and `fans` leads from each to the next. `marks` flags the target's neighbours.
    """
    corner, pinches = first, 0
    while corner >= 0:
        triangle = corner // 3
        b, c = triangles[triangle, (corner + 1) % 3], triangles[triangle, (corner + 2) % 3]
        if target in (b, c):
            pinches -= 1
        else:
            before = area_vector(points, triangles, triangle)
            after = cross(row(points, b) - row(points, target), row(points, c) - row(points, target))
            if dot(before, after) < 0.7 * norm(before) * norm(after) or norm(after) < 1e-3 * norm(before):
                return False
            pinches += (marks[b] == target) + (marks[c] == target)
        corner = fans[corner]
    return pinches <= 0


@array_kernel
def _thin_once(points: Floats, triangles: Indices, quadrics: Floats, tolerance: float) -> None:
    """Slides vertices that are not neighbours, in place. Triangles that vanish are left with two equal corners."""
    lists, fans = np.empty((3, len(points)), np.int32), np.empty(3 * len(triangles), np.int32)
    firsts, locked, marks = lists[0], lists[1], lists[2]
    for vertex in range(len(points)):
        firsts[vertex], locked[vertex], marks[vertex] = -1, 0, -1
    for corner in range(len(fans)):
        vertex = triangles[corner // 3, corner % 3]
        fans[corner], firsts[vertex] = firsts[vertex], corner
    for vertex in range(len(points)):
        if locked[vertex] or quadrics[vertex, WEIGHT] == 0:
            continue
        least, target, corner = tolerance**2 * quadrics[vertex, WEIGHT], -1, firsts[vertex]
        while corner >= 0:
            other = triangles[corner // 3, (corner + 1) % 3]
            place = row(points, other)
            offset = place - row(points, vertex)
            # On a flat stretch the shortest slide wins, which keeps triangles plump.
            cost = _cost(quadrics, vertex, place) + 1e-9 * quadrics[vertex, WEIGHT] * dot(offset, offset)
            if cost < least and locked[other] < 2:
                around = firsts[other]
                while around >= 0:
                    marks[triangles[around // 3, (around + 1) % 3]] = other
                    marks[triangles[around // 3, (around + 2) % 3]] = other
                    around = fans[around]
                if _can_slide(points, triangles, fans, firsts[vertex], other, marks):
                    least, target = cost, other
            corner = fans[corner]
        corner = firsts[vertex]
        while target >= 0 and corner >= 0:
            for side in range(3):
                locked[triangles[corner // 3, side]] |= 1
            triangles[corner // 3, corner % 3], locked[target] = target, 2
            corner = fans[corner]
        for column in range(WEIGHT + (quadrics[target, WEIGHT] > 0) if target >= 0 else 0):
            quadrics[target, column] += quadrics[vertex, column]


@array_kernel
def _add_planes(points: Floats, corners: Indices, normals: Floats, weights: Floats, quadrics: Floats) -> None:
    """Gives each row of corners the plane through the first of them."""
    for index in range(len(corners)):
        normal = row(normals, index)
        plane, column = (normal.x, normal.y, normal.z, -dot(normal, row(points, corners[index, 0]))), 0
        for i in range(4):
            for j in range(i, 4):
                for corner in range(corners.shape[1]):
                    quadrics[corners[index, corner], column] += weights[index] * plane[i] * plane[j]
                column += 1


def _quadrics(points: Floats, triangles: Indices, care: Floats, smooth: bool, is_closed: bool) -> Floats:
    vectors, quadrics = area_vectors(points, triangles), np.zeros((len(points), WEIGHT + 1))
    areas, corners = lengths(vectors), triangles.T.astype(np.int64, order="C")

    def at_vertices(values: Floats) -> Floats:
        return np.sum([np.bincount(each, values, len(points)) for each in corners], axis=0, dtype=np.float64)

    for _ in range(2 * smooth):
        vectors = np.stack([at_vertices(axis).take(corners).sum(axis=0) for axis in vectors.T.copy()], axis=1)
    normals = units(vectors)
    _add_planes(points, triangles, normals, areas * care**2, quadrics)
    quadrics[:, WEIGHT] = at_vertices(areas)
    if not is_closed:  # an open edge is held by a plane that stands upright on it
        half = HalfEdges.of(triangles)
        rim = np.flatnonzero(half.sharing == 1)
        upright = units(np.cross(points[half.ends[rim]] - points[half.starts[rim]], normals[rim // 3]))
        ends = np.stack([half.starts[rim], half.ends[rim]], axis=1)
        _add_planes(points, ends, upright, 30 * areas[rim // 3], quadrics)
    quadrics[at_vertices(care - 1) * at_vertices(np.where(care > 1, 0.0, 1.0)) > 0, WEIGHT] = 0  # round large faces
    return quadrics


def _outline(points: Floats) -> Integers:
    """The corners of the hull of points within 1 of the origin. It is found far sooner if neighbours come together."""
    across = int(np.sqrt(len(points) / POINTS_A_CELL)) + 1
    x, y, z = ((points.T + 1) * across).astype(np.int64)
    order = np.argsort(x << 40 | y << 20 | z, kind="stable")
    return order[quickhull(points.take(order, axis=0), noise_of(points), OUTLINE_COARSENESS)[0]]


def simplified(
    mesh: Triangles, care: Floats, tolerance: float, is_closed: bool
) -> Generator[float, None, tuple[Triangles, Floats]]:
    """Moves the surface by about `tolerance` (root mean square, a share of its size) divided by each triangle's `care`.

    Yields its progress, and returns the thinner mesh with the care of the triangles that are left.
    """
    points = (mesh.vertices - mesh.vertices.mean(axis=0)) / size_of(mesh.vertices)
    triangles = mesh.triangles.copy()
    yield 0.0
    outline = _outline(points)
    for roughness in ROUGHNESSES:
        yield 1 - len(triangles) / len(mesh.triangles)
        quadrics = _quadrics(points, triangles, care, roughness > 1, is_closed)
        quadrics[outline, WEIGHT] = 0
        for share in (0.25, 1.0):  # the cheapest slides go first
            before = 2 * len(triangles)
            while len(triangles) < 0.98 * before:
                yield 1 - len(triangles) / len(mesh.triangles)
                before = len(triangles)
                _thin_once(points, triangles, quadrics, share * roughness * tolerance)
                a, b, c = triangles.T
                left = (a != b) & (b != c) & (c != a)
                triangles, care = triangles.compress(left, axis=0), care[left]
        if len(triangles) < STILL_DENSE:
            break
    return compacted(mesh.vertices, triangles), care
