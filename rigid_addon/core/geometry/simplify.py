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
from .topology import HalfEdges, area_vectors, compacted, dots, lengths, units

OUTLINE_COARSENESS = 1e-3  # the corners of this hull stay, so that the body rests on a plane as drawn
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


def _quadrics(points: Floats, triangles: Indices, care: Floats, smooth: bool) -> Floats:
    vectors, quadrics = area_vectors(points, triangles), np.zeros((len(points), WEIGHT + 1))
    areas = lengths(vectors)
    for _ in range(2 * smooth):
        at_vertices = np.stack([np.bincount(triangles.ravel(), np.repeat(axis, 3)) for axis in vectors.T], axis=1)
        vectors = at_vertices[triangles.T].sum(axis=0)
    normals = units(vectors)

    def add_planes(corners: Indices, normals: Floats, weights: Floats) -> None:
        planes = [*normals.T, -dots(normals, points[corners[:, 0]])]
        for column, (i, j) in enumerate(zip(*np.triu_indices(4))):
            terms = weights * planes[i] * planes[j]
            quadrics[:, column] += sum(np.bincount(each, terms, len(points)) for each in corners.T)

    add_planes(triangles, normals, areas * care**2)
    quadrics[:, WEIGHT] = np.bincount(triangles.ravel(), np.repeat(areas, 3), len(points))
    # An open edge is held by a plane that stands upright on it.
    half = HalfEdges.of(triangles)
    rim = np.flatnonzero(half.sharing == 1)
    upright = units(np.cross(points[half.ends[rim]] - points[half.starts[rim]], normals[rim // 3]))
    add_planes(np.stack([half.starts[rim], half.ends[rim]], axis=1), upright, 30 * areas[rim // 3])
    quadrics[quickhull(points, noise_of(points), OUTLINE_COARSENESS)[0], WEIGHT] = 0
    quadrics[np.intersect1d(triangles[care > 1], triangles[care <= 1]), WEIGHT] = 0  # the outlines of large faces
    return quadrics


def simplified(mesh: Triangles, care: Floats, tolerance: float) -> Generator[float, None, tuple[Triangles, Floats]]:
    """Moves the surface by about `tolerance` (root mean square, a share of its size) divided by each triangle's `care`.

    Yields its progress, and returns the thinner mesh with the care of the triangles that are left.
    """
    points = (mesh.vertices - mesh.vertices.mean(axis=0)) / size_of(mesh.vertices)
    triangles = mesh.triangles.copy()
    for roughness in ROUGHNESSES:
        quadrics = _quadrics(points, triangles, care, smooth=roughness > 1)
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
