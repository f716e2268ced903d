"""A piece of a solid, and cutting it by a plane.

Where a piece has been cut it has a flat cap, of which only the rim is kept. Triangles across the caps would add
slivers with every cut, and a hull needs none.
"""

from dataclasses import dataclass, field

import numpy as np

from .collider import Floats, Indices
from .topology import (
    Flags,
    Integers,
    area_vectors,
    crosses,
    dots,
    edge_keys,
    first_equal,
    groups,
    half_edges,
    lengths,
    split_edges,
)


@dataclass(frozen=True, eq=False)
class Piece:
    vertices: Floats
    triangles: Indices  # its share of the drawn surface, facing outwards
    care: Floats  # for each triangle, how much a gap over it counts
    # The caps' edges as (start, end, cap), anticlockwise from outside, and each cap's outward normal
    rims: Indices = field(default_factory=lambda: np.empty((0, 3), np.int32))
    cap_normals: Floats = field(default_factory=lambda: np.empty((0, 3)))

    def edges(self) -> tuple[Indices, Indices]:
        """The starts and ends of the triangles' sides and of the rims, so every edge in both directions."""
        starts, ends = half_edges(self.triangles)
        return np.concatenate([starts, self.rims[:, 0]]), np.concatenate([ends, self.rims[:, 1]])

    def cones(self) -> Floats:
        """The share of the volume that each triangle has, then each edge of a rim."""
        points = self.vertices - self.vertices[0]
        a, b, normals = points[self.rims[:, 0]], points[self.rims[:, 1]], self.cap_normals[self.rims[:, 2]]
        under_triangles = dots(area_vectors(points, self.triangles), points[self.triangles[:, 0]])
        return np.concatenate([under_triangles, dots(normals, a) * dots(normals, crosses(a, b))]) / 6

    def compacted(self) -> "Piece":
        used = np.zeros(len(self.vertices), bool)
        used[self.triangles] = used[self.rims[:, :2]] = True
        numbers, rims = np.cumsum(used, dtype=np.int32) - 1, self.rims.copy()
        rims[:, :2] = numbers[rims[:, :2]]
        return Piece(self.vertices[used], numbers[self.triangles], self.care, rims, self.cap_normals)


def separated(piece: Piece, noise: float) -> list[Piece]:
    """The connected parts of a piece. A cavity or a bore, which has a negative volume, stays with what is round it."""
    labels = groups(len(piece.vertices), *piece.edges())
    if not labels.any():
        return [piece]
    labels = np.unique(labels, return_inverse=True)[1]
    lows, highs = np.full((labels.max() + 1, 3), np.inf), np.full((labels.max() + 1, 3), -np.inf)
    np.minimum.at(lows, labels, piece.vertices)
    np.maximum.at(highs, labels, piece.vertices)
    owners = labels[np.concatenate([piece.triangles[:, 0], piece.rims[:, 0]])]
    depths = np.bincount(owners, piece.cones()) / np.maximum(lengths(highs - lows), noise) ** 2
    solids, hollows = np.flatnonzero(depths > noise), np.flatnonzero(depths < -noise)
    around = (lows[solids] < lows[hollows, None] + 10 * noise) & (highs[solids] > highs[hollows, None] - 10 * noise)
    hollow, host = np.nonzero(around.all(axis=2))
    parts = groups(len(depths), hollows[hollow], solids[host])
    of_triangles, of_rims = np.split(parts[owners], [len(piece.triangles)])
    return [
        Piece(
            piece.vertices,
            piece.triangles[of_triangles == part],
            piece.care[of_triangles == part],
            piece.rims[of_rims == part],
            piece.cap_normals,
        ).compacted()
        for part in np.unique(parts[solids])
    ]


def crossings(vertices: Floats, heights: Floats, starts: Indices | Integers, ends: Indices | Integers) -> Floats:
    """The points where edges pass height 0."""
    shares = heights[starts] / (heights[starts] - heights[ends])
    return vertices[starts] + shares[:, None] * (vertices[ends] - vertices[starts])


def cut(piece: Piece, normal: Floats, offset: float, snap: float) -> list[Piece]:
    """What is on each side of a plane. A vertex within `snap` (m) of it counts as on it, which avoids wafers."""
    heights = piece.vertices @ normal - offset
    sides = np.sign(heights) * (abs(heights) > snap)
    starts, ends = piece.edges()
    crossing = sides[starts] * sides[ends] < 0
    keys = np.unique(edge_keys(starts[crossing], ends[crossing]))
    vertices = np.concatenate([piece.vertices, crossings(piece.vertices, heights, keys >> 32, keys & 0xFFFFFFFF)])
    middles = np.arange(len(piece.vertices), len(vertices), dtype=np.int32)
    sides = np.concatenate([sides, np.zeros(len(keys))])

    triangles, sources = split_edges(piece.triangles, keys, middles)
    triangle_sides = sides[triangles].sum(axis=1)
    in_plane = triangle_sides == 0  # these go with the solid behind them
    triangle_sides[in_plane] = np.where(area_vectors(vertices, triangles[in_plane]) @ normal > 0, -1, 1)

    split = np.flatnonzero(crossing[3 * len(piece.triangles) :])
    rims = np.concatenate([piece.rims, piece.rims[split]])
    rims[split, 1] = rims[len(piece.rims) :, 0] = middles[np.searchsorted(keys, edge_keys(*rims[split, :2].T))]
    rim_sides = sides[rims[:, 0]] + sides[rims[:, 1]]

    halves = []
    for side in (1, -1):
        kept = triangle_sides * side > 0
        half = Piece(
            vertices, triangles[kept], piece.care[sources[kept]], rims[rim_sides * side > 0], piece.cap_normals
        )
        if len(half.triangles) or len(half.rims):
            halves.append(_capped(half, sides == 0, -side * normal).compacted())
    return halves


def _capped(half: Piece, on_plane: Flags, outward: Floats) -> Piece:
    """Closes the rims that the cut left open, and adds the new cap."""
    chords = _chords(half, on_plane, outward)
    starts, ends = half_edges(half.triangles)
    in_plane = on_plane[starts] & on_plane[ends]
    starts, ends = np.append(starts[in_plane], chords[:, 0]), np.append(ends[in_plane], chords[:, 1])
    keys = _unmatched(starts.astype(np.int64) << 32 | ends, ends.astype(np.int64) << 32 | starts)[0]
    rim = np.stack([keys & 0xFFFFFFFF, keys >> 32, np.full(len(keys), len(half.cap_normals))], axis=1)
    rims = np.concatenate([half.rims, chords, rim]).astype(np.int32)
    return Piece(half.vertices, half.triangles, half.care, rims, np.vstack([half.cap_normals, outward]))


def _chords(half: Piece, on_plane: Flags, outward: Floats) -> Integers:
    """Along the line where the plane meets a cap, joins the first loose end to the first loose start, and so on."""
    starts, ends, caps = half.rims.astype(np.int64).T
    directions = crosses(half.cap_normals, outward[None])

    def along_line(loose: Integers) -> Integers:
        positions = dots(half.vertices[loose & 0xFFFFFFFF], directions[loose >> 32])
        return loose[np.lexsort((positions, loose >> 32))]

    froms, tos = map(
        along_line, _unmatched((caps << 32 | ends)[on_plane[ends]], (caps << 32 | starts)[on_plane[starts]])
    )
    return np.stack([froms & 0xFFFFFFFF, tos & 0xFFFFFFFF, froms >> 32], axis=1)


def _unmatched(these: Integers, those: Integers) -> tuple[Integers, Integers]:
    """What is left of two lists when equal items cancel in pairs."""
    items = np.concatenate([these, those])
    surplus = np.bincount(first_equal(items), np.repeat([1, -1], [len(these), len(those)]), len(items)).astype(int)
    return np.repeat(items, np.maximum(surplus, 0)), np.repeat(items, np.maximum(-surplus, 0))
