"""Where to cut a concave piece."""

from dataclasses import dataclass

import numpy as np

from .collider import Floats, Indices
from .cover import Wrap
from .piece import Piece, crossings
from .topology import Flags, HalfEdges, Integers, area_vectors, dots, lengths, units

FLAT_BEND = 2e-3  # rad: an edge that bends less is inside a face
DEEPEST_EDGES, WIDEST_EDGES = 6, 4  # how many grooves offer planes
CROSSED_RIDGE = 0.3  # what a new corner costs, against one groove removed
COAT = 0.03  # share of a piece's length
CLEAR_WIN = 3.0  # a plane that removes this many grooves follows the design of the mesh

Plane = tuple[Floats, float]


@dataclass(frozen=True, eq=False)
class Edges:
    """The edges of a piece that have two triangles."""

    ends: Indices  # (E, 2) vertices
    wings: Indices  # (E, 2): the third corners of the two triangles
    triangles: Integers  # (E, 2)
    normals: Floats  # (E, 2, 3)
    areas: Floats  # (E, 2)
    is_groove: Flags
    is_ridge: Flags

    @classmethod
    def of(cls, piece: Piece) -> "Edges":
        half = HalfEdges.of(piece.triangles)
        pairs = np.stack(half.pairs(), axis=1)
        triangles, ends = pairs // 3, half.starts[pairs]
        wings, vectors = piece.triangles[triangles, (pairs + 2) % 3], area_vectors(piece.vertices, piece.triangles)
        normals = units(vectors)[triangles]
        bent = lengths(normals[:, 0] - normals[:, 1]) > FLAT_BEND
        hollow = dots(normals[:, 0], piece.vertices[wings[:, 1]] - piece.vertices[ends[:, 0]]) > 0
        return cls(ends, wings, triangles, normals, lengths(vectors)[triangles] / 2, bent & hollow, bent & ~hollow)


def best_plane(piece: Piece, wrap: Wrap, snap: float, exact: bool) -> Plane:
    """Where to cut a piece, given its hull. An `exact` cut follows the mesh's own edges wherever it can."""
    edges, centre = Edges.of(piece), piece.vertices[wrap.triangles.ravel()].mean(axis=0)
    grooves = np.flatnonzero(edges.is_groove)
    if len(grooves):
        sample = grooves[:: 1 + len(grooves) // 500]
        middles = piece.vertices[edges.ends[sample]].mean(axis=1)
        normals, offsets = wrap.planes()
        by_depth = np.argsort((middles @ normals.T - offsets).max(axis=1))
        widest = grooves[np.argsort(-edges.areas[grooves].max(axis=1))[:WIDEST_EDGES]]
        plane, score = _along_grooves(piece, edges, np.append(sample[by_depth[:DEEPEST_EDGES]], widest), snap)
        if score >= CLEAR_WIN or (exact and score > -np.inf):
            return plane
    a, b, c = np.linalg.eigh((piece.vertices - centre).T @ (piece.vertices - centre))[1].T
    reach = piece.vertices @ c
    planes = [(c, (reach.min() + reach.max()) / 2)]
    if len(grooves):
        bisector = units(np.diff(edges.normals[sample[by_depth[0]]], axis=0))[0]
        slanted = np.sqrt(0.5) * np.array([c + b, c - b, c + a, c - a])
        planes += [(normal, normal @ middles[by_depth[0]]) for normal in (bisector, b, c, *slanted)]
    return min(planes, key=lambda plane: _bulk_after(piece, plane, COAT * np.ptp(reach), snap))


def _along_grooves(piece: Piece, edges: Edges, chosen: Integers, snap: float) -> tuple[Plane, float]:
    """Of the grooves' bisectors and faces, the plane that removes most grooves and crosses fewest edges."""
    left, right = edges.normals[chosen, 0], edges.normals[chosen, 1]
    normals = np.concatenate([units(left - right), left, right])
    offsets = dots(normals, np.tile(piece.vertices[edges.ends[chosen, 0]], (3, 1)))
    heights = piece.vertices @ normals.T - offsets
    sides = (heights > snap).astype(np.int8) - (heights < -snap)
    (a, b), (c, d) = sides[edges.ends[edges.is_groove].T], sides[edges.wings[edges.is_groove].T]
    removed = ((a == 0) & (b == 0) & (c != d)).sum(axis=0)
    ridge_a, ridge_b = sides[edges.ends[edges.is_ridge].T]
    scores = removed - (a * b < 0).sum(axis=0) - CROSSED_RIDGE * (ridge_a * ridge_b < 0).sum(axis=0)
    scores[(removed == 0) | (sides.max(axis=0) < 1) | (sides.min(axis=0) > -1)] = -np.inf
    best = scores.argmax()
    return (normals[best], offsets[best]), scores[best]


def _bulk_after(piece: Piece, plane: Plane, coat: float, snap: float) -> float:
    """The size of the two hulls that a cut would leave. By bare volume, slicing into wafers would seem best."""
    heights = piece.vertices @ plane[0] - plane[1]
    if min(heights.max(), -heights.min()) < 0.1 * np.ptp(heights) + snap:
        return np.inf
    starts, ends = piece.edges()
    above = heights > 0
    crossing = above[starts] > above[ends]
    rim = crossings(piece.vertices, heights, starts[crossing], ends[crossing])
    return sum(Wrap.of(np.concatenate([piece.vertices[side], rim]), snap, 0.02).bulk(coat) for side in (above, ~above))
