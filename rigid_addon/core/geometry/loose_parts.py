"""The separate solids of a mesh, as a person would count them."""

import numpy as np

from .cleanup import welded
from .collider import Floats, Indices
from .hull import noise_of
from .topology import HalfEdges, Integers, area_vectors, crosses, dots, edge_keys, groups, lengths, units

NUDGE = 1e-3  # rad by which a face counts as leaning into its solid, which parts two that lie back to back
LARGER = 1.01  # times its area: a part cannot be inside one that is less than this
INSIDE = 0.25  # the winding number past which a point is in a solid, or in a socket that has been left open
PAIRS_AT_ONCE = 200_000  # of points and triangles


def loose_parts(vertices: Floats, triangles: Indices) -> Integers:
    """Numbers each triangle's solid, from 0.

    Seams are closed, but solids that only touch stay apart. What lies inside a solid belongs to it: the wall of a
    cavity, or an eye in a head.
    """
    if dots(area_vectors(vertices, triangles), vertices[triangles[:, 0]] - vertices.mean(axis=0)).sum() < 0:
        triangles = np.ascontiguousarray(triangles[:, ::-1])
    corners = np.repeat(triangles[:, 0], 2), triangles[:, 1:].ravel()
    links = map(np.concatenate, zip(corners, _seams(vertices, triangles)))
    parts = _numbered(groups(len(vertices), *links)[triangles[:, 0]])
    return _numbered(groups(int(parts.max()) + 1, *_guests_and_hosts(vertices, triangles, parts))[parts])


def _numbered(labels: Integers) -> Integers:
    return np.unique(labels, return_inverse=True)[1]


def _seams(vertices: Floats, triangles: Indices) -> tuple[Indices, Indices]:
    """Pairs of vertices whose faces meet across an open edge. Where more than two do, each goes with its own solid."""
    half = HalfEdges.of(triangles)
    rim = np.flatnonzero(half.sharing == 1)
    if len(rim) == 0:
        return half.starts[:0], half.starts[:0]
    stand_ins = welded(vertices, np.union1d(half.starts[rim], half.ends[rim]).astype(np.int64), noise_of(vertices))
    starts, ends = stand_ins[half.starts[rim]], stand_ins[half.ends[rim]]
    low, high = vertices[np.minimum(starts, ends)], vertices[np.maximum(starts, ends)]
    axes, wings = units(high - low), vertices[triangles[rim // 3, (rim + 2) % 3]] - low
    u = units(crosses(axes, np.eye(3)[abs(axes).argmin(axis=1)]))
    # A face that runs against the axis has its solid on the side of greater angles.
    opens = starts > ends
    angles = (np.arctan2(dots(wings, crosses(axes, u)), dots(wings, u)) + np.where(opens, NUDGE, -NUDGE)) % (2 * np.pi)
    keys = edge_keys(starts, ends)
    order = np.lexsort((angles, keys))
    firsts, afters = keys[order].searchsorted(keys[order]), keys[order].searchsorted(keys[order], "right")
    following = np.where(np.arange(1, len(order) + 1) < afters, np.arange(1, len(order) + 1), firsts)
    is_joined = opens[order] | (afters - firsts == 2)
    return half.starts[rim[order[is_joined]]], half.starts[rim[order[following[is_joined]]]]


def _guests_and_hosts(vertices: Floats, triangles: Indices, parts: Integers) -> tuple[Integers, Integers]:
    """The parts whose middles are in solid matter, and the smallest part round each."""
    order = np.argsort(parts, kind="stable")
    corners, starts = vertices[triangles[order]], parts[order].searchsorted(np.arange(parts.max() + 2))
    low = np.minimum.reduceat(corners.reshape(-1, 3), 3 * starts[:-1])
    high = np.maximum.reduceat(corners.reshape(-1, 3), 3 * starts[:-1])
    areas = np.bincount(parts, lengths(area_vectors(vertices, triangles)))
    middles, by_x = (low + high) / 2, np.argsort(low[:, 0])
    windings, hosts, along_x = np.zeros(len(areas)), np.full(len(areas), -1), low[by_x, 0]
    for host in np.argsort(-areas)[: np.count_nonzero(areas > LARGER * areas.min())].tolist():
        guests = by_x[slice(*along_x.searchsorted((low[host, 0], high[host, 0])))]
        guests = guests[((low[guests] > low[host]) & (high[guests] < high[host])).all(axis=1)]
        if len(guests):
            turns = _winding_numbers(middles[guests], corners[starts[host] : starts[host + 1]])
            windings[guests] += turns
            hosts[guests[abs(turns) > INSIDE]] = host
    guests = np.flatnonzero((abs(windings) > INSIDE) & (hosts >= 0))
    return guests, hosts[guests]


def _winding_numbers(points: Floats, corners: Floats) -> Floats:
    """The share of all directions from each point that the triangles cover, which holes change only a little.

    tan(Ω/2) = a·(b×c) / (1 + a·b + b·c + c·a), for unit vectors to the corners (Van Oosterom and Strackee)
    """
    numbers = []
    for some in np.array_split(points, min(len(points) * len(corners) // PAIRS_AT_ONCE + 1, len(points))):
        a, b, c = (units((corners[:, k] - some[:, None]).reshape(-1, 3)) for k in range(3))
        halves = np.arctan2(dots(a, crosses(b, c)), 1 + dots(a, b) + dots(b, c) + dots(c, a))
        numbers.append(halves.reshape(len(some), -1).sum(axis=1) / (2 * np.pi))
    return np.concatenate(numbers)
