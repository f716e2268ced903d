"""A piece of a solid, and its connected parts.

Where a piece has been cut it has a flat cap, of which only the rim is kept. Triangles across the caps would add
slivers with every cut, and a hull needs none.
"""

from typing import NamedTuple

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import NO_BOX, Box, cross, dot, norm, overhang, union
from ..math.union_find import root_of, separate_all, unite
from .collider import Floats, Indices
from .points import area_vector, row, store, triple
from .topology import Integers


class Piece(NamedTuple):
    vertices: Floats
    triangles: Indices  # its share of the drawn surface, facing outwards
    care: Floats  # for each triangle, how much a gap over it counts
    # The caps' edges as (start, end, cap), anticlockwise from outside, and each cap's outward normal
    rims: Indices = np.empty((0, 3), np.int32)
    cap_normals: Floats = np.empty((0, 3))


def separated(piece: Piece, noise: float) -> list[Piece]:
    """The connected parts of a piece. A cavity or a bore, which has a negative volume, stays with what is round it."""
    labels, solids = _parts(piece.vertices, piece.triangles, piece.rims, piece.cap_normals, noise)
    return [Piece(*_part(*piece[:4], labels, label), piece.cap_normals) for label in set(solids.tolist())]


@unfused_kernel
def _measure(
    vertices: Floats, triangles: Indices, rims: Indices, cap_normals: Floats, labels: Integers, volumes: Floats
) -> None:
    """Labels each vertex with its part, and adds up the parts' volumes."""
    separate_all(labels)
    for triangle in range(len(triangles)):
        a, b, c = triple(triangles, triangle)
        unite(labels, a, b)
        unite(labels, a, c)
    for rim in range(len(rims)):
        a, b, _ = triple(rims, rim)
        unite(labels, a, b)
    for vertex in range(len(vertices)):
        labels[vertex], volumes[vertex] = labels[labels[vertex]], 0.0
    for triangle in range(len(triangles)):
        part = labels[triangles[triangle, 0]]
        corner = row(vertices, triangles[triangle, 0]) - row(vertices, part)
        volumes[part] += dot(area_vector(vertices, triangles, triangle), corner) / 6
    for rim in range(len(rims)):
        part, normal = labels[rims[rim, 0]], row(cap_normals, rims[rim, 2])
        u, v = row(vertices, rims[rim, 0]) - row(vertices, part), row(vertices, rims[rim, 1]) - row(vertices, part)
        volumes[part] += dot(normal, u) * dot(normal, cross(u, v)) / 6


@unfused_kernel
def _box(corners: Floats, part: int) -> Box:
    return Box(row(corners, 2 * part), row(corners, 2 * part + 1))


@array_kernel
def _parts(
    vertices: Floats, triangles: Indices, rims: Indices, cap_normals: Floats, noise: float
) -> tuple[Integers, Integers]:
    """Each vertex's label, and the labels that are solid, some more than once."""
    count = len(vertices)
    labels, solids = np.empty(count, np.int64), np.empty(count, np.int64)
    volumes, corners, found = np.empty(count), np.empty((2 * count, 3)), 0
    _measure(vertices, triangles, rims, cap_normals, labels, volumes)
    for vertex in range(count):
        part, point = labels[vertex], row(vertices, vertex)
        box = union(NO_BOX if part == vertex else _box(corners, part), Box(point, point))
        store(corners, 2 * part, box.low)
        store(corners, 2 * part + 1, box.high)
    parts = 0
    for part in range(count):
        parts += labels[part] == part
    for part in range(count):
        if labels[part] == part:
            box = _box(corners, part)
            volumes[part] /= max(norm(box.high - box.low), noise) ** 2  # now a depth
            solids[found] = part
            found += volumes[part] > noise or parts == 1
    for hollow in range(count):
        for solid in range(found if volumes[hollow] < -noise else 0):
            if overhang(_box(corners, hollow), _box(corners, solids[solid])) < 10 * noise:
                unite(labels, hollow, solids[solid])
    for vertex in range(count):
        labels[vertex] = labels[labels[vertex]]
    for solid in range(found):
        solids[solid] = root_of(labels, solids[solid])
    return labels, solids[:found]


@array_kernel
def _part(
    vertices: Floats, triangles: Indices, care: Floats, rims: Indices, labels: Integers, label: int
) -> tuple[Floats, Indices, Floats, Indices]:
    numbers, corners, faces, edges = np.empty(len(vertices), np.int64), 0, 0, 0
    for vertex in range(len(vertices)):
        numbers[vertex] = corners
        corners += labels[vertex] == label
    own_vertices, own_triangles = np.empty((corners, 3)), np.empty((len(triangles), 3), np.int32)
    own_care, own_rims = np.empty(len(triangles)), np.empty((len(rims), 3), np.int32)
    for vertex in range(len(vertices)):
        if labels[vertex] == label:
            store(own_vertices, numbers[vertex], row(vertices, vertex))
    for triangle in range(len(triangles)):
        for side in range(3):
            own_triangles[faces, side] = numbers[triangles[triangle, side]]
        own_care[faces] = care[triangle]
        faces += labels[triangles[triangle, 0]] == label
    for rim in range(len(rims)):
        own_rims[edges, 0], own_rims[edges, 1] = numbers[rims[rim, 0]], numbers[rims[rim, 1]]
        own_rims[edges, 2] = rims[rim, 2]
        edges += labels[rims[rim, 0]] == label
    return own_vertices, own_triangles[:faces], own_care[:faces], own_rims[:edges]
