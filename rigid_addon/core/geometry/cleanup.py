"""Checks a mesh and joins up its triangles. No vertex moves, and vertices keep their numbers."""

import numpy as np
from numpy.typing import ArrayLike

from .collider import Floats, Indices
from .topology import Flags, HalfEdges, Integers, area_vectors, dots, edge_keys, first_equal, groups, split_edges

MAX_TRIANGLES = 5_000_000
MAX_COORDINATE = 1e12  # m
MAX_STITCHED_EDGES = 3000  # stitching compares every open edge with every other


def checked(vertices: ArrayLike, triangles: ArrayLike) -> tuple[Floats, Indices]:
    """The mesh as arrays of its own."""
    try:
        points = np.array(vertices, np.float64, order="C")
    except (TypeError, ValueError):
        raise ValueError("vertices must be an array of numbers with shape (n, 3)") from None
    try:
        faces = np.asarray(triangles)
    except ValueError:
        raise ValueError("triangles must be an array of whole numbers with shape (n, 3)") from None
    if not points.size or not faces.size:
        raise ValueError(f"the mesh is empty: it has no {'triangles' if points.size else 'vertices'}")
    if points.shape[1:] != (3,):
        raise ValueError(f"vertices must have shape (n, 3), not {points.shape}")
    if faces.shape[1:] != (3,) or faces.dtype.kind not in "iu":
        raise ValueError(f"triangles must be whole numbers with shape (n, 3), not {faces.dtype} {faces.shape}")
    if len(faces) > MAX_TRIANGLES:
        raise ValueError(f"the mesh has {len(faces):,} triangles, and the limit is {MAX_TRIANGLES:,}")
    if not abs(points).max() <= MAX_COORDINATE:
        raise ValueError(f"vertices must be finite (no NaN or infinity) and within {MAX_COORDINATE:g} m of the origin")
    if faces.astype(np.uint64).max() >= len(points):  # a negative index wraps round to a huge one
        raise ValueError(f"triangles must hold vertex numbers from 0 to {len(points) - 1}")
    return points, np.array(faces, np.int32, order="C")


def has_area(vertices: Floats, triangles: Indices, noise: float) -> Flags:
    vectors = area_vectors(vertices, triangles)
    return dots(vectors, vectors) > (0.01 * noise**2) ** 2


def joined(vertices: Floats, triangles: Indices, noise: float, notes: list[str]) -> tuple[Indices, HalfEdges]:
    """Welds seams, stitches cracks, and drops collapsed and repeated triangles."""
    count = len(triangles)
    triangles, half = _distinct(triangles)
    # With no seam to close, closed parts that touch stay separate parts.
    rim = np.union1d(half.starts[half.sharing != 2], half.ends[half.sharing != 2]).astype(np.int64)
    if len(rim) and (welded(vertices, rim, noise)[rim] != rim).any():
        stand_ins = welded(vertices, np.flatnonzero(np.bincount(triangles.ravel())), noise)
        merged = np.count_nonzero(stand_ins != np.arange(len(vertices)))
        notes.append(f"Split seams were joined ({merged:,} doubled vertices).")
        triangles, half = _distinct(stand_ins.take(triangles))
    if len(triangles) < count:
        notes.append(f"Collapsed or repeated triangles were ignored ({count - len(triangles):,}).")
    count = len(triangles)
    while (stitched := _stitched(vertices, triangles, half, noise)) is not None and len(stitched) < 4 * count + 100:
        triangles, half = stitched, HalfEdges.of(stitched)
    if len(triangles) > count:
        notes.append("Cracks where a vertex lay on another face's edge were closed.")
    return triangles, half


def welded(vertices: Floats, candidates: Integers, noise: float) -> Indices:
    """Each vertex's stand-in. Two points within `noise` share a cell in at least one of four shifted grids."""
    cells = (vertices[candidates] - vertices[candidates].min(axis=0)) / (4 * noise)
    keys = [(cells + shift / 4).astype(np.int64) @ np.array([1, 1 << 21, 1 << 42]) for shift in range(4)]
    twins = np.concatenate([candidates[first_equal(each)] for each in keys])
    return groups(len(vertices), np.tile(candidates, 4), twins).astype(np.int32)


def _distinct(triangles: Indices) -> tuple[Indices, HalfEdges]:
    """One copy of each triangle that has three different corners."""
    a, b, c = triangles.T
    triangles = triangles.compress((a != b) & (b != c) & (c != a), axis=0)
    half = HalfEdges.of(triangles)
    a, b, c = half.edges.reshape(-1, 3).T  # any two edges name a triangle
    keys = np.minimum(np.minimum(a, b), c) << 32 | np.maximum(np.maximum(a, b), c)
    if (firsts := first_equal(keys) == np.arange(len(triangles))).all():
        return triangles, half
    return triangles[firsts], HalfEdges.of(triangles[firsts])


def _stitched(vertices: Floats, triangles: Indices, half: HalfEdges, noise: float) -> Indices | None:
    """Splits each open edge at one of the open edges' vertices that lie on it. None if there are none."""
    starts, ends = half.starts[half.sharing == 1], half.ends[half.sharing == 1]
    if not 0 < len(starts) <= MAX_STITCHED_EDGES:
        return None
    rim = np.union1d(starts, ends)
    points, origins = vertices[rim] - vertices[rim[0]], vertices[starts] - vertices[rim[0]]
    spans = vertices[ends] - vertices[starts]
    middles, squares = origins + spans / 2, dots(spans, spans)
    # Only points in the ball round an edge can be on it: |p − m|² < |span / 2|²
    products = np.einsum("ie,ip->ep", 2 * middles.T.copy(), points.T.copy())  # BLAS would leave threads spinning
    edge, point = np.nonzero(products - dots(points, points) > (dots(middles, middles) - squares / 4)[:, None])
    offsets = points[point] - middles[edge]
    shares = dots(offsets, spans[edge]) / squares[edge]
    aside = offsets - shares[:, None] * spans[edge]
    owners = triangles[np.flatnonzero(half.sharing == 1) // 3]
    on_edge = (dots(aside, aside) < noise**2) & ((0.5 - abs(shares)) ** 2 * squares[edge] > noise**2)
    on_edge &= (owners[edge] != rim[point, None]).all(axis=1)
    if not on_edge.any():
        return None
    central_first = np.flatnonzero(on_edge)[np.argsort(abs(shares[on_edge]))]
    keys, chosen = np.unique(edge_keys(starts, ends)[edge[central_first]], return_index=True)
    return split_edges(triangles, keys, rim[point[central_first[chosen]]])[0]
