"""Cutting a piece by a plane.

Edges are looked up in a table of links. Link 0 is unused but for holding their number. Each other row is (start, end,
the next link with that start, a value), and `heads` has the first link of each start, or 0.
"""

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import cross, dot
from ..math.sorting import sort_by
from .collider import Floats, Indices
from .piece import Piece
from .points import area_vector, crossing, row, store, triple

START, END, NEXT, VALUE = range(4)


def cut(piece: Piece, plane: Floats, snap: float) -> list[Piece]:
    """What is on each side of a plane. A vertex within `snap` (m) of it counts as on it, which avoids wafers."""
    halves = []
    for facing in (-plane, plane):
        cap_normals = np.concatenate([piece.cap_normals, facing[None, :3]])
        vertices, triangles, care, rims = _behind(*piece[:4], cap_normals, facing[3], snap)
        if len(vertices):
            halves.append(Piece(vertices, triangles, care, rims, cap_normals))
    return halves


@unfused_kernel
def _find(links: Indices, heads: Indices, start: int, end: int) -> int:
    link = heads[start] + 0
    while link and links[link, END] != end:
        link = links[link, NEXT]
    return int(link)


@unfused_kernel
def _add(links: Indices, heads: Indices, start: int, end: int) -> int:
    link = links[0, 0] = links[0, 0] + 1
    links[link, START], links[link, END], links[link, NEXT], heads[start] = start, end, heads[start], link
    return int(link)


@unfused_kernel
def _clear(links: Indices, heads: Indices) -> None:
    links[0, 0] = 0
    for start in range(len(heads)):
        heads[start] = 0


@unfused_kernel
def _toggle(links: Indices, heads: Indices, start: int, end: int) -> None:
    """Adds an edge, unless it cancels its opposite, whose end then becomes -1."""
    opposite = _find(links, heads, end, start)
    if opposite:
        links[opposite, END] = -1
    else:
        _add(links, heads, start, end)


@unfused_kernel
def _corner(
    vertices: Floats, heights: Floats, start: int, end: int, links: Indices, heads: Indices, points: Floats
) -> int:
    """Numbers a vertex, or the point where the edge from it to `end` meets the plane if it is in front."""
    if heights[start] <= 0:
        end = start
    start, end = min(start, end), max(start, end)
    link = _find(links, heads, start, end)
    if not link:
        link = _add(links, heads, start, end)
        links[link, VALUE] = start != end or heights[start] == 0
        store(points, link - 1, row(vertices, start) if start == end else crossing(vertices, heights, start, end))
    return link - 1


@unfused_kernel
def _put(table: Indices, index: int, a: int, b: int, c: int) -> int:
    table[index, 0], table[index, 1], table[index, 2] = a, b, c
    return index + 1


@unfused_kernel
def _close_rims(points: Floats, on_plane: Indices, cap_normals: Floats, rims: Indices, count: int, links: Indices,
                heads: Indices, order: Indices, positions: Floats) -> int:  # fmt: skip
    """Along the line where the plane meets a cap, joins the first loose end to the first loose start, and so on."""
    caps, outward = len(points), row(cap_normals, len(cap_normals) - 1)  # cap c counts as vertex caps + c
    _clear(links, heads)
    for rim in range(count):
        start, end, cap = triple(rims, rim)
        if on_plane[end]:
            _toggle(links, heads, end, caps + cap)
        if on_plane[start]:
            _toggle(links, heads, caps + cap, start)
    loose = 0
    for link in range(1, links[0, 0] + 1):
        start, end, _ = triple(links, link)
        if end >= 0:
            vertex, cap = min(start, end), max(start, end)
            order[loose], positions[link] = link, dot(row(points, vertex), cross(row(cap_normals, cap - caps), outward))
            loose += 1
    sort_by(positions, order, 0, loose)
    for first in range(loose):
        start, cap, _ = triple(links, order[first] + 0)
        for second in range(loose if cap >= caps else 0):
            if links[order[second], START] == cap:
                count = _put(rims, count, start, links[order[second], END] + 0, cap - caps)
                links[order[second], START] = -1
                break
    return count


@array_kernel
def _behind(
    vertices: Floats, triangles: Indices, care: Floats, rims: Indices, cap_normals: Floats, offset: float, snap: float
) -> tuple[Floats, Indices, Floats, Indices]:
    """The part of a piece that is behind a plane, whose normal is the last of `cap_normals`."""
    cap, heights = len(cap_normals) - 1, np.empty(len(vertices))
    for vertex in range(len(vertices)):
        height = dot(row(vertices, vertex), row(cap_normals, cap)) - offset
        heights[vertex] = height if abs(height) > snap else 0.0
    most = 4 * len(triangles) + 4 * len(rims) + 1
    points, kept, kept_care = np.empty((most, 3)), np.empty((2 * len(triangles), 3), np.int32), np.empty(most)
    kept_rims, links = np.empty((most, 3), np.int32), np.empty((most, 4), np.int32)
    heads, on_plane = np.empty(len(vertices), np.int32), np.empty(most, np.int32)
    _clear(links, heads)
    faces = edges = 0
    for triangle in range(len(triangles)):
        a, b, c = triple(triangles, triangle)
        if min(heights[a], heights[b], heights[c]) >= 0 and (
            heights[a] + heights[b] + heights[c] > 0  # else it is in the plane, and goes with the solid behind it
            or dot(area_vector(vertices, triangles, triangle), row(cap_normals, cap)) <= 0
        ):
            continue
        first = last = -1
        for _ in range(3):
            # Each side gives its start if that is kept, and then the point where it crosses.
            for is_crossing in range(heights[a] > 0, 1 + (heights[a] * heights[b] < 0)):
                start, end = (b, a) if is_crossing and heights[a] < 0 else (a, b)
                corner = _corner(vertices, heights, start, end, links, heads, points)
                if first < 0:
                    first = corner
                    continue
                if last >= 0:
                    kept_care[faces] = care[triangle]
                    faces = _put(kept, faces, first, last, corner)
                last = corner
            a, b, c = b, c, a
    for rim in range(len(rims)):
        a, b, c = triple(rims, rim)
        if min(heights[a], heights[b]) < 0:
            start = _corner(vertices, heights, a, b, links, heads, points)
            end = _corner(vertices, heights, b, a, links, heads, points)
            edges = _put(kept_rims, edges, start, end, c)
    points = points[: links[0, 0]]
    for point in range(len(points)):
        on_plane[point] = links[point + 1, VALUE]

    heads, first_chord = np.empty(len(points) + cap, np.int32), edges
    order, positions = np.empty(most, np.int32), np.empty(most)
    edges = _close_rims(points, on_plane, cap_normals, kept_rims, edges, links, heads, order, positions)
    # The new cap's rim runs against every edge in the plane that has no opposite.
    _clear(links, heads)
    for triangle in range(faces):
        a, b, c = triple(kept, triangle)
        for _ in range(3):
            a, b, c = b, c, a
            if on_plane[a] and on_plane[b]:
                _toggle(links, heads, a, b)
    for chord in range(first_chord, edges):
        a, b, _ = triple(kept_rims, chord)
        _toggle(links, heads, a, b)
    for link in range(1, links[0, 0] + 1):
        a, b, _ = triple(links, link)
        if b >= 0:
            edges = _put(kept_rims, edges, b, a, cap)
    return points, kept[:faces], kept_care[:faces], kept_rims[:edges]
