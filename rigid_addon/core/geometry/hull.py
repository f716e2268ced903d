"""Convex hulls with whole faces, and the test of whether a mesh is its own hull."""

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import ZERO, Vec3, cross, dot, largest, norm, unit
from ..math.sorting import sort_by
from .collider import Floats, Hull, Indices
from .points import area_vector, bounds, row, store
from .quickhull import quickhull

DENSE = 1000  # points; the hull of more than this is simplified
DENSE_COARSENESS = 7e-4  # share of the hull's thickness


@array_kernel
def size_of(points: Floats) -> float:
    """The longest side of the box round the points."""
    return 2 * largest(bounds(points, 0, len(points))[1])


@array_kernel
def noise_of(points: Floats) -> float:
    """The distance (m) below which a difference is rounding: Blender keeps coordinates as float32."""
    centre, half = bounds(points, 0, len(points))
    size = 2 * norm(half)
    return min(max(1e-6 * size, 2.4e-7 * norm(centre)), 1e-4 * size)


@unfused_kernel
def _order_by_area(areas: Floats, order: Indices, keys: Floats) -> None:
    """The largest first."""
    for triangle in range(len(areas)):
        order[triangle], keys[triangle] = triangle, -norm(row(areas, triangle))
    sort_by(keys, order, 0, len(areas))


@unfused_kernel
def _turns_left(a: Vec3, b: Vec3, c: Vec3, up: Vec3) -> bool:
    return dot(cross(b - a, c - b), up) > 0


@array_kernel
def _merge_faces(
    points: Floats, triangles: Indices, across: Indices, areas: Floats, noise: float
) -> tuple[Floats, Floats, Indices, Indices]:
    """Grows each face from its largest triangle for as long as it stays flat and convex. Returns a Hull's fields."""
    count = len(triangles)
    normals, vertices = np.empty((count, 3)), np.empty((count // 2 + 2, 3))
    starts, loops = np.empty(count + 1, np.int32), np.empty(3 * count, np.int32)
    links, marks = np.empty((4, len(points)), np.int32), np.empty((3, count), np.int32)
    after, before, last_face, numbers, taken, members = links[0], links[1], links[2], links[3], marks[0], marks[1]
    for triangle in range(count):
        taken[triangle] = 0
        for side in range(3):
            last_face[triangles[triangle, side]] = numbers[triangles[triangle, side]] = -1
    faces = corners = starts[0] = 0
    _order_by_area(areas, marks[2], np.empty(count))
    for rank in range(count):
        seed = marks[2, rank]
        if taken[seed]:
            continue
        for side in range(3):
            a, b = triangles[seed, side], triangles[seed, (side + 1) % 3]
            after[a], before[b], last_face[a] = b, a, faces
        taken[seed], members[0], size, done = 1, seed, 1, 0
        area, origin = row(areas, seed), row(points, triangles[seed, 0])
        while done < size:
            for side in range(3):
                other = across[members[done], side]
                a, b = triangles[members[done], side], triangles[members[done], (side + 1) % 3]
                c = triangles[other, 0] + triangles[other, 1] + triangles[other, 2] - a - b
                up, new = unit(area), row(points, c)
                if taken[other] or last_face[c] == faces or abs(dot(new - origin, up)) > noise:
                    continue
                if (
                    _turns_left(row(points, before[a]), row(points, a), new, up)
                    and _turns_left(row(points, a), new, row(points, b), up)
                    and _turns_left(new, row(points, b), row(points, after[b]), up)
                ):
                    after[a], before[c], after[c], before[b], last_face[c] = c, a, b, c, faces
                    taken[other], members[size], area = 1, other, area + row(areas, other)
                    size += 1
            done += 1
        store(normals, faces, unit(area))
        a = triangles[seed, 0]
        starts[faces + 1] = starts[faces] + size + 2
        for slot in range(starts[faces], starts[faces + 1]):
            if numbers[a] < 0:
                store(vertices, corners, row(points, a))
                numbers[a] = corners
                corners += 1
            loops[slot], a = numbers[a], after[a]
        faces += 1
    return vertices[:corners], normals[:faces], starts[: faces + 1], loops[: starts[faces]]


@array_kernel
def _may_be_convex(vertices: Floats, triangles: Indices, noise: float) -> float:
    """Volume over area if the mesh is closed and every triangle faces away from its middle, else 0."""
    middle = total = ZERO
    for vertex in range(len(vertices)):
        middle += row(vertices, vertex) / len(vertices)
    volume = area = least = 0.0
    for triangle in range(len(triangles)):
        normal = area_vector(vertices, triangles, triangle)
        cone = dot(normal, row(vertices, triangles[triangle, 0]) - middle) / 3
        total, volume, area, least = total + normal, volume + cone, area + norm(normal), min(least, cone)
    return volume / area if norm(total) < 1e-9 * area and least >= -noise * area and volume > noise * area else 0.0


@array_kernel
def _lies_on(
    vertices: Floats, triangles: Indices, corners: Floats, normals: Floats, starts: Indices, loops: Indices, gap: float
) -> bool:
    """Whether the middle of every triangle is within `gap` of the surface of a hull."""
    offsets = np.empty(len(normals))
    for face in range(len(normals)):
        offsets[face] = dot(row(normals, face), row(corners, loops[starts[face]])) - gap
    face = 0
    for triangle in range(len(triangles)):
        middle, tried = ZERO, 0
        for side in range(3):
            middle += row(vertices, triangles[triangle, side]) / 3
        while dot(row(normals, face), middle) < offsets[face]:
            face, tried = face + 1 if face + 1 < len(normals) else 0, tried + 1
            if tried == len(normals):
                return False
    return True


def convex_hull(points: Floats, noise: float, coarseness: float = 0.0) -> Hull:
    """The hull of points that do not all lie on a line. See quickhull for the two tolerances."""
    triangles, across, areas = quickhull(points, noise, max(coarseness, DENSE_COARSENESS * (len(points) > DENSE)))
    if not len(triangles):
        return _polygon(points, noise)
    return Hull(*_merge_faces(points, triangles, across, areas, noise))


def _polygon(points: Floats, noise: float) -> Hull:
    """The hull of points in a plane."""
    centred = points - points.mean(axis=0)
    normal = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    first = int(np.linalg.norm(centred, axis=1).argmax())
    loop, ahead = [first], [first, int(np.linalg.norm(points - points[first], axis=1).argmax())]
    while ahead:
        outward = np.cross(points[ahead[-1]] - points[loop[-1]], normal)
        heights = (centred - centred[loop[-1]]) @ outward / np.linalg.norm(outward)
        if heights.max() > noise:
            level = np.flatnonzero(heights > heights.max() - noise / 2)
            ahead.append(int(level[np.linalg.norm(centred[level], axis=1).argmax()]))
        else:
            loop.append(ahead.pop())
    count = len(loop) - 1
    front = np.arange(count, dtype=np.int32)
    starts = np.array([0, count, 2 * count], np.int32)
    return Hull(points[loop[:-1]], np.array([normal, -normal]), starts, np.concatenate([front, front[::-1]]))


def hull_if_convex(vertices: Floats, triangles: Indices) -> Hull | None:
    """The mesh as a Hull, if it is convex, closed, welded and facing outwards."""
    if len(triangles) != 2 * len(vertices) - 4:  # Euler's formula
        return None
    noise = noise_of(vertices)
    depth = _may_be_convex(vertices, triangles, noise)
    if not depth:
        return None
    hull = convex_hull(vertices, noise)
    gap = min(20 * noise, max(noise, 0.01 * depth))
    convex = _lies_on(vertices, triangles, hull.vertices, hull.normals, hull.face_starts, hull.face_vertices, gap)
    return hull if convex else None


def hull_if_flat(vertices: Floats, area: float, noise: float) -> Hull | None:
    """A sheet of this area (m²) as a Hull, if it is flat and convex."""
    centred = vertices - vertices[0]
    if np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1][:, 0]) > 2 * noise:
        return None
    hull = _polygon(vertices, noise)
    corners = hull.vertices - vertices[0]
    hull_area = np.cross(corners, np.roll(corners, -1, axis=0)).sum(axis=0) @ hull.normals[0] / 2
    return hull if len(corners) > 2 and abs(hull_area - area) < 10 * noise * size_of(corners) else None
