"""The convex hull of points, as triangles.

Points are snapped to a grid of 2^29 steps, on which "is this point above that triangle?" has an exact answer, so no
sliver or near-coplanar input can tangle the hull. Only true corners are added: not points on an edge or in a face.
"""

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import ZERO, Vec3, cross, dot, largest, magnitudes, unit
from .collider import Floats, Indices
from .points import area_vector, bounds, row, store

GRID_STEPS = 2.0**29
BLOCK = 32  # points that share a bounding box
FLAT = 4.0  # a hull no thicker than this many times the noise is a polygon
FREE, PENDING, SETTLED, VISIBLE = 0, 1, 2, 3


@unfused_kernel
def _is_above(grid: Floats, faces: Indices, face: int, point: int) -> bool:
    a = row(grid, faces[face, 0])
    u, v, w = row(grid, faces[face, 1]) - a, row(grid, faces[face, 2]) - a, row(grid, point) - a
    estimate = dot(cross(u, v), w)
    if abs(estimate) > 2.0**60:
        return estimate > 0
    # The determinant fits in 64 bits, so arithmetic that wraps round gets it exactly.
    exact = np.uint64(int(u.y) * int(v.z) - int(u.z) * int(v.y)) * np.uint64(int(w.x))
    exact += np.uint64(int(u.z) * int(v.x) - int(u.x) * int(v.z)) * np.uint64(int(w.y))
    exact += np.uint64(int(u.x) * int(v.y) - int(u.y) * int(v.x)) * np.uint64(int(w.z))
    return bool(np.int64(exact) > 0)


@unfused_kernel
def _farthest(grid: Floats, origin: Vec3, ignored: Vec3) -> int:
    """The point farthest from `origin`, leaving out distance along the unit vector `ignored`."""
    best, farthest = -1.0, 0
    for point in range(len(grid)):
        offset = row(grid, point) - origin
        offset -= ignored * dot(offset, ignored)
        if dot(offset, offset) > best:
            best, farthest = dot(offset, offset), point
    return farthest


@unfused_kernel
def _highest(grid: Floats, boxes: Floats, origin: Vec3, up: Vec3, least: float, noise: float) -> tuple[int, float]:
    """The highest point if it is more than `least` above `origin` (else -1), and its height.

    Of points that are level to within the noise, the one farthest from the centre wins: it is a corner.
    """
    level, spread = dot(origin, up), magnitudes(up)
    top, winner, winners_height, winners_reach = least, -1, least, 0.0
    for block in range(len(boxes) // 2):
        if dot(row(boxes, 2 * block), up) + dot(row(boxes, 2 * block + 1), spread) - level < max(least, top - noise):
            continue
        for point in range(block * BLOCK, min(len(grid), (block + 1) * BLOCK)):
            position = row(grid, point)
            height = dot(position, up) - level
            if height > least and height > top - noise:
                top, reach = max(top, height), dot(position, position)
                if reach > winners_reach or winners_height < top - noise:
                    winner, winners_height, winners_reach = point, height, reach
    return winner, top


@unfused_kernel
def _add_point(grid: Floats, faces: Indices, across: Indices, states: Indices, lists: Indices, first: int, point: int,
               used: int) -> int:  # fmt: skip
    """Replaces the faces that see `point` by a cone from their horizon. Returns how many slots are now in use."""
    visible, horizon_end, horizon_face, cone = lists[0], lists[1], lists[2], lists[3]
    visible[0], states[first] = first, VISIBLE
    seen, done, edges, start = 1, 0, 0, 0
    while done < seen:
        face = visible[done]
        done += 1
        for side in range(3):
            other = across[face, side]
            if states[other] == VISIBLE:
                continue
            if _is_above(grid, faces, other, point):
                visible[seen], states[other] = other, VISIBLE
                seen += 1
            else:
                start = faces[face, side]
                horizon_end[start], horizon_face[start] = faces[face, (side + 1) % 3], other
                edges += 1
    for edge in range(max(edges, seen)):
        if edge < seen:
            cone[edge], states[visible[edge]] = visible[edge], FREE
        else:
            cone[edge] = used
            used += 1
    for edge in range(edges):
        face, end, other = cone[edge], horizon_end[start], horizon_face[start]
        faces[face, 0], faces[face, 1], faces[face, 2], states[face] = start, end, point, PENDING
        across[face, 0], across[face, 1], across[face, 2] = other, cone[(edge + 1) % edges], cone[(edge - 1) % edges]
        for side in range(3):
            if faces[other, side] == end:
                across[other, side] = face
        start = end
    return used


@unfused_kernel
def _snap(points: Floats, grid: Floats, boxes: Floats) -> float:
    """Fills in the points on the grid and the box of each block of them. Returns the grid's steps per metre."""
    count = len(points)
    centre, half = bounds(points, 0, count)
    scale = GRID_STEPS / max(2 * largest(half), 1e-200)
    for point in range(count):
        place = (row(points, point) - centre) * scale
        store(grid, point, Vec3(np.rint(place.x), np.rint(place.y), np.rint(place.z)))
    for block in range(len(boxes) // 2):
        centre, half = bounds(grid, block * BLOCK, min(count, (block + 1) * BLOCK))
        store(boxes, 2 * block, centre)
        store(boxes, 2 * block + 1, half)
    return scale


@array_kernel
def quickhull(points: Floats, noise: float, coarseness: float) -> tuple[Indices, Indices, Floats]:
    """The hull's triangles, the triangle across each of their sides, and their area vectors. None if it is flat.

    A point is left out if it adds less than `noise` (m), or less than `coarseness` times the hull's thickness.
    """
    grid, boxes = np.empty((len(points), 3)), np.empty((2 * ((len(points) + BLOCK - 1) // BLOCK), 3))
    scale = _snap(points, grid, boxes)
    noise, slots = max(noise * scale, 2.0), 4 * len(points) + 4
    faces, across = np.empty((slots, 3), np.int32), np.empty((slots, 3), np.int32)
    states, lists = np.empty(slots, np.int32), np.empty((4, slots), np.int32)

    # Begin with the two sides of one large triangle.
    a = _farthest(grid, ZERO, ZERO)
    origin = row(grid, a)
    b = _farthest(grid, origin, ZERO)
    c = _farthest(grid, origin, unit(row(grid, b) - origin))
    up = unit(cross(row(grid, b) - origin, row(grid, c) - origin))
    for side in range(3):
        faces[0, side], faces[1, side], across[0, side], across[1, side] = (a, b, c)[side], (a, c, b)[side], 1, 0
    states[0] = states[1] = PENDING
    thickness = _highest(grid, boxes, origin, up, 0.0, 0.0)[1]
    thickness += _highest(grid, boxes, origin, -up, 0.0, 0.0)[1]
    used = 2 if thickness > FLAT * noise else 0
    # Beyond a sharp edge a point can be far out and yet close to both planes, so thin hulls need a finer limit.
    least = max(max(min(noise, 1e-3 * thickness), coarseness * thickness), 2.0)

    growing = True
    while growing:
        growing = False
        for face in range(used):
            if states[face] == PENDING:
                states[face], up = SETTLED, unit(area_vector(grid, faces, face))
                point = _highest(grid, boxes, row(grid, faces[face, 0]), up, least, min(noise, least))[0]
                if point >= 0 and used + 2 <= slots and _is_above(grid, faces, face, point):
                    used, growing = _add_point(grid, faces, across, states, lists, face, point, used), True

    count, renumbered, areas = 0, lists[0], np.empty((used, 3))
    for face in range(used):
        renumbered[face] = count
        count += states[face] != FREE
    for face in range(used):
        if states[face] != FREE:
            store(areas, renumbered[face], area_vector(grid, faces, face) / scale**2)
            for side in range(3):
                faces[renumbered[face], side] = faces[face, side]
                across[renumbered[face], side] = renumbered[across[face, side]]
    return faces[:count], across[:count], areas[:count]
