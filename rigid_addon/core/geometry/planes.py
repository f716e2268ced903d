"""Where to cut a concave piece. A plane is four numbers: its unit normal, and its offset along that."""

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import Vec3, dot, norm, unit
from ..math.sorting import sort_by
from .allowance import Allowance
from .collider import Floats, Indices
from .cover import Wrap
from .piece import Piece
from .points import area_vector, crossing, row, store
from .quickhull import quickhull
from .topology import Integers, area_vectors, edge_keys, first_equal, half_edges

FLAT_BEND = 2e-3  # rad: an edge that bends less is inside a face
DEEPEST_EDGES, WIDEST_EDGES = 6, 4  # how many grooves offer planes
SOUNDED_GROOVES = 500  # the deepest are found among this many
CROSSED_RIDGE = 0.3  # what a new corner costs, against one groove removed
COAT = 0.03  # share of a piece's length
CLEAR_WIN = 3.0  # a plane that removes this many grooves follows the design of the mesh
TRIAL_COARSENESS = 0.02  # of the hulls that cuts are compared by

# The columns of an edge: its two vertices, the third corners of its two triangles, those triangles, and its bend
START, END, LEFT_WING, RIGHT_WING, LEFT, RIGHT, BEND = range(7)
GROOVE, FLAT, RIDGE = -1, 0, 1


def edges_of(piece: Piece) -> Indices:
    """The edges between two of a piece's triangles."""
    vectors = area_vectors(piece.vertices, piece.triangles)
    return _edges(piece.vertices, piece.triangles, vectors, first_equal(edge_keys(*half_edges(piece.triangles))))


def best_plane(piece: Piece, wrap: Wrap, snap: float, exact: bool, allowance: Allowance) -> Floats:
    """Where to cut a piece, given its hull. An `exact` cut follows the mesh's own edges wherever it can."""
    planes, best, score = _along_grooves(piece.vertices, piece.triangles, edges_of(piece), wrap.planes, snap)
    if score < CLEAR_WIN and not (exact and score > -np.inf):
        planes, length = _across(piece, wrap, planes)
        allowance.pay_for_trials(len(planes), len(piece.vertices))
        best = least_bulky(piece.vertices, piece.triangles, piece.rims, planes, COAT * length, snap)
    plane: Floats = planes[best]
    return plane


def _across(piece: Piece, wrap: Wrap, along_grooves: Floats) -> tuple[Floats, float]:
    """The plane that halves a piece's length, then some through its deepest groove if it has one; and that length."""
    centred = piece.vertices - piece.vertices.take(wrap.triangles.ravel(), axis=0).sum(axis=0) / wrap.triangles.size
    _, middle_axis, long_axis = np.linalg.eigh(centred.T @ centred)[1].T
    planes = np.empty((4, 4))
    planes[0, :3] = planes[3, :3] = long_axis
    planes[2, :3] = middle_axis
    reach = piece.vertices @ long_axis
    low, high = reach.min(), reach.max()
    planes[0, 3] = (low + high) / 2
    if not len(along_grooves):
        return planes[:1], high - low
    planes[1, :3] = along_grooves[0, :3]
    planes[1:, 3] = planes[1:, :3] @ along_grooves[-1, :3]
    return planes, high - low


@array_kernel
def _edges(vertices: Floats, triangles: Indices, vectors: Floats, firsts: Integers) -> Indices:
    edges, found = np.empty((len(firsts), 7), np.int32), 0
    for half in range(len(firsts)):
        if firsts[half] != half:
            left, right = firsts[half] // 3, half // 3
            start, wing = triangles[left, firsts[half] % 3], triangles[right, (half + 2) % 3]
            edges[found, START], edges[found, END] = start, triangles[left, (firsts[half] + 1) % 3]
            edges[found, LEFT_WING], edges[found, RIGHT_WING] = triangles[left, (firsts[half] + 2) % 3], wing
            edges[found, LEFT], edges[found, RIGHT], edges[found, BEND] = left, right, FLAT
            normal = unit(row(vectors, left))
            if norm(normal - unit(row(vectors, right))) > FLAT_BEND:
                edges[found, BEND] = GROOVE if dot(normal, row(vertices, wing) - row(vertices, start)) > 0 else RIDGE
            found += 1
    return edges[:found]


@unfused_kernel
def _score(vertices: Floats, edges: Indices, normal: Vec3, offset: float, snap: float, sides: Indices) -> float:
    """The grooves that a plane removes, less the edges that it crosses."""
    lowest = highest = removed = grooves = ridges = 0
    for vertex in range(len(vertices)):
        height = dot(row(vertices, vertex), normal) - offset
        sides[vertex] = side = int(height > snap) - int(height < -snap)
        lowest, highest = min(lowest, side), max(highest, side)
    for edge in range(len(edges)):
        a, b, bend = sides[edges[edge, START]], sides[edges[edge, END]], edges[edge, BEND]
        grooves += (a * b < 0) & (bend == GROOVE)
        ridges += (a * b < 0) & (bend == RIDGE)
        if a | b == 0 and bend == GROOVE:
            removed += sides[edges[edge, LEFT_WING]] != sides[edges[edge, RIGHT_WING]]
    return removed - grooves - CROSSED_RIDGE * ridges if removed and lowest < 0 < highest else -np.inf


@array_kernel
def _along_grooves(
    vertices: Floats, triangles: Indices, edges: Indices, hull: Floats, snap: float
) -> tuple[Floats, int, float]:
    """The bisectors and faces of some grooves as planes, which of them scores best, and its score.

    The first bisects the deepest groove, and one more row holds that groove's middle.
    """
    grooves, sample, count = np.empty(len(edges), np.int32), np.empty(len(edges), np.int32), 0
    narrowness, heights = np.empty(len(edges)), np.empty(len(edges))
    for edge in range(len(edges)):
        if edges[edge, BEND] == GROOVE:
            left = area_vector(vertices, triangles, edges[edge, LEFT] + 0)
            right = area_vector(vertices, triangles, edges[edge, RIGHT] + 0)
            grooves[count], narrowness[edge] = edge, -max(dot(left, left), dot(right, right))
            count += 1
    sounded = 0
    for groove in range(0, count, 1 + count // SOUNDED_GROOVES):
        edge, height = int(grooves[groove]), -np.inf
        middle = (row(vertices, edges[edge, START]) + row(vertices, edges[edge, END])) / 2
        for face in range(len(hull)):
            height = max(height, dot(middle, row(hull, face)) - hull[face, 3])
        sample[sounded], heights[edge] = edge, height
        sounded += 1
    sort_by(heights, sample, 0, sounded)
    sort_by(narrowness, grooves, 0, count)
    deep = min(sounded, DEEPEST_EDGES)
    chosen = deep + min(count, WIDEST_EDGES)
    planes, sides = np.empty((3 * chosen + (count > 0), 4)), np.empty(len(vertices), np.int32)
    best, best_score = 0, -np.inf
    for plane in range(3 * chosen):
        rank = plane % chosen
        edge = int(sample[rank] if rank < deep else grooves[rank - deep])
        left = unit(area_vector(vertices, triangles, edges[edge, LEFT] + 0))
        right = unit(area_vector(vertices, triangles, edges[edge, RIGHT] + 0))
        normal = unit(left - right) if plane < chosen else left if plane < 2 * chosen else right
        store(planes, plane, normal)
        planes[plane, 3] = dot(normal, row(vertices, edges[edge, START]))
        score = _score(vertices, edges, normal, planes[plane, 3], snap, sides)
        if score > best_score:
            best, best_score = plane, score
        if plane == 0:
            store(planes, 3 * chosen, (row(vertices, edges[edge, START]) + row(vertices, edges[edge, END])) / 2)
    return planes, best, best_score


@unfused_kernel
def _crossings(vertices: Floats, heights: Floats, loops: Indices, sides: int, points: Floats, count: int) -> int:
    """Adds the points where the first few sides of each loop go down through height 0."""
    for loop in range(len(loops)):
        for side in range(sides):
            start, end = loops[loop, side] + 0, loops[loop, (side + 1) % 3] + 0
            if heights[start] > 0 and heights[end] <= 0:
                store(points, count, crossing(vertices, heights, start, end))
                count += 1
    return count


@array_kernel
def least_bulky(vertices: Floats, triangles: Indices, rims: Indices, planes: Floats, coat: float, snap: float) -> int:
    """The plane that leaves the two smallest hulls, coated. By bare volume, slicing into wafers would seem best."""
    heights, points = np.empty(len(vertices)), np.empty((len(vertices) + len(triangles) + len(rims), 3))
    best, least = 0, np.inf
    for plane in range(len(planes)):
        low, high = np.inf, -np.inf
        for vertex in range(len(vertices)):
            heights[vertex] = dot(row(vertices, vertex), row(planes, plane)) - planes[plane, 3]
            low, high = min(low, heights[vertex]), max(high, heights[vertex])
        if min(high, -low) < 0.1 * (high - low) + snap:
            continue
        rim = _crossings(vertices, heights, rims, 1, points, _crossings(vertices, heights, triangles, 3, points, 0))
        bulk = 0.0
        for side in range(2):
            if bulk >= least:
                break
            count = rim
            for vertex in range(len(vertices)):
                if (heights[vertex] > 0) == side:
                    store(points, count, row(vertices, vertex))
                    count += 1
            faces, _, vectors = quickhull(points[:count], snap, float(TRIAL_COARSENESS))
            for face in range(len(faces)):
                vector = row(vectors, face)
                bulk += dot(vector, row(points, faces[face, 0]) - row(points, 0)) / 6 + coat * norm(vector) / 2
        if bulk < least:
            best, least = plane, bulk
    return best
