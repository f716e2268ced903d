"""How a mesh's triangles hang together. Half-edge 3 t + k runs from corner k of triangle t to its next corner."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..compiled.decorators import array_kernel
from ..math.union_find import separate_all, unite
from .collider import Floats, Indices, Triangles
from .points import area_vector, store

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


@array_kernel
def first_equal(keys: Integers) -> Integers:
    """For each key, the index of the first key that equals it."""
    size = 16
    while size < 2 * len(keys):
        size *= 2
    table, firsts = np.empty(size, np.int32), np.empty(len(keys), np.int64)
    for slot in range(size):
        table[slot] = -1
    for index in range(len(keys)):
        slot = int(np.int64(np.uint64(keys[index]) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33))) & (size - 1)
        while table[slot] >= 0 and keys[table[slot]] != keys[index]:
            slot = (slot + 1) & (size - 1)
        if table[slot] < 0:
            table[slot] = index
        firsts[index] = table[slot]
    return firsts


@array_kernel
def _lowest_linked(count: int, these: Integers, those: Integers) -> Integers:
    parents = np.empty(count, np.int64)
    separate_all(parents)
    for link in range(len(these)):
        unite(parents, these[link], those[link])
    for item in range(count):
        parents[item] = parents[parents[item]]
    return parents


def groups(count: int, these: Integers | Indices, those: Integers | Indices) -> Integers:
    """Labels each of `count` items with the lowest item that a chain of links joins it to."""
    return _lowest_linked(count, np.ascontiguousarray(these, np.int64), np.ascontiguousarray(those, np.int64))


@array_kernel
def area_vectors(vertices: Floats, triangles: Indices) -> Floats:
    """Each triangle's normal times twice its area."""
    vectors = np.empty((len(triangles), 3))
    for triangle in range(len(triangles)):
        store(vectors, triangle, area_vector(vertices, triangles, triangle))
    return vectors


def dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->i", a, b)


def crosses(a: Floats, b: Floats) -> Floats:
    """On short lists this is five times as quick as np.cross."""
    after, before = [1, 2, 0], [2, 0, 1]
    return a.take(after, axis=1) * b.take(before, axis=1) - a.take(before, axis=1) * b.take(after, axis=1)


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dots(vectors, vectors))


def units(vectors: Floats) -> Floats:
    return vectors / np.maximum(lengths(vectors), 1e-300)[:, None]


def sums_by(labels: Integers, vectors: Floats) -> Floats:
    return np.stack([np.bincount(labels, part) for part in vectors.T], axis=1, dtype=np.float64)


def half_edges(triangles: Indices) -> tuple[Indices, Indices]:
    """Their starts and their ends."""
    return triangles.ravel(), triangles.take([1, 2, 0], axis=1).ravel()


def following(half_edges: Integers) -> Integers:
    """The next round each one's triangle."""
    return half_edges + np.where(half_edges % 3 == 2, -2, 1)


def edge_keys(starts: Indices, ends: Indices) -> Integers:
    """One number for an edge, whichever way it is walked."""
    return np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends)


@dataclass(frozen=True, eq=False)
class HalfEdges:
    starts: Indices
    ends: Indices
    edges: Integers  # the first half-edge on the same edge
    sharing: Integers  # how many half-edges are on that edge

    @classmethod
    def of(cls, triangles: Indices) -> "HalfEdges":
        starts, ends = half_edges(triangles)
        edges = first_equal(edge_keys(starts, ends))
        return cls(starts, ends, edges, np.bincount(edges)[edges])

    def pairs(self) -> tuple[Integers, Integers]:
        """The two half-edges of each edge that has exactly two."""
        second = np.flatnonzero((self.sharing == 2) & (self.edges != np.arange(len(self.edges))))
        return self.edges[second], second


def compacted(vertices: Floats, triangles: Indices) -> Triangles:
    """Without the vertices that no triangle uses."""
    used = np.zeros(len(vertices), bool)
    used[triangles.ravel()] = True
    return Triangles(vertices[used], (np.cumsum(used, dtype=np.int32) - 1).take(triangles))


def members(labels: Integers) -> list[Integers]:
    """The indices that bear each label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def split_edges(triangles: Indices, keys: Integers, middles: Indices) -> tuple[Indices, Integers]:
    """Splits the edges with these sorted keys at these vertices. Returns the triangles and where each came from."""
    sources = np.arange(len(triangles))
    for side in range(3 if len(keys) else 0):
        following = (side + 1) % 3
        own = edge_keys(triangles[:, side], triangles[:, following])
        places = np.minimum(np.searchsorted(keys, own), len(keys) - 1)
        split = np.flatnonzero(keys[places] == own)
        count, middle = len(triangles), middles[places[split]]
        triangles, sources = np.concatenate([triangles, triangles[split]]), np.concatenate([sources, sources[split]])
        triangles[split, following] = triangles[count:, side] = middle
    return triangles, sources
