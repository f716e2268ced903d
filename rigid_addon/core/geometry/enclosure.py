"""Finds what a mesh encloses, without trusting its normals.

Every triangle has two sides: 2 t is its front and 2 t + 1 its back. Sides that face each other round an edge are walls
of the same space. A space is enclosed if its walls give it a positive volume. A triangle with such a space on one side
bounds a solid, on both sides is an inner wall, and on neither is a sheet.
"""

from dataclasses import dataclass

import numpy as np

from .collider import Floats, Indices
from .topology import Flags, HalfEdges, Integers, area_vectors, dots, first_equal, groups, lengths, units


@dataclass(frozen=True, eq=False)
class Enclosure:
    vertices: Floats
    triangles: Indices
    half: HalfEdges
    areas: Floats  # (T,)
    spaces: Integers  # (T, 2): the space at the front and at the back
    enclosed: Flags  # (T, 2)
    volumes: Floats  # of each space
    wall_areas: Floats  # of each space

    @classmethod
    def of(cls, vertices: Floats, triangles: Indices, half: HalfEdges, noise: float) -> "Enclosure":
        vectors, half = area_vectors(vertices, triangles) / 2, _untangled(half)
        following, rising = _round_edges(vertices, triangles, half), half.starts < half.ends
        fronts = 2 * np.repeat(np.arange(len(triangles)), 3)
        spaces = groups(2 * len(triangles), fronts + ~rising, (fronts + rising)[following]).reshape(-1, 2)
        cones = dots(vectors, vertices.take(triangles[:, 0], axis=0) - vertices[triangles[0, 0]]) / 3
        areas, front, back = lengths(vectors), spaces[:, 0], spaces[:, 1]
        volumes = np.bincount(back, cones, spaces.size) - np.bincount(front, cones, spaces.size)
        wall_areas = np.bincount(back, areas, spaces.size) + np.bincount(front, areas, spaces.size)
        enclosed = (volumes > noise * wall_areas)[spaces]
        return cls(vertices, triangles, half, areas, spaces, enclosed, volumes, wall_areas)

    @property
    def is_skin(self) -> Flags:
        return self.enclosed[:, 0] != self.enclosed[:, 1]

    @property
    def is_sheet(self) -> Flags:
        return ~(self.enclosed[:, 0] | self.enclosed[:, 1])

    def skin(self) -> tuple[Indices, Integers, Flags]:
        """The triangles that bound solids, facing out; each one's part; and whether it had to be turned over."""
        skin = self.is_skin
        triangles, turned = self.triangles[skin], self.enclosed[skin, 0]
        triangles[turned] = triangles[turned, ::-1]
        inner_walls = self.spaces[self.enclosed[:, 0] & self.enclosed[:, 1]]
        parts = groups(self.spaces.size, inner_walls[:, 0], inner_walls[:, 1])
        return triangles, parts[np.where(turned, self.spaces[skin, 0], self.spaces[skin, 1])], turned


def _patches(half: HalfEdges) -> Integers:
    """For each half-edge, the stretch of surface that it is in. Edges with other than two faces divide them."""
    first, second = half.pairs()
    return np.repeat(groups(len(half.edges) // 3, first // 3, second // 3), 3)


def _untangled(half: HalfEdges) -> HalfEdges:
    """Frees each patch that is closed by itself from whatever else hangs on its edges, which may well cross it."""
    if half.sharing.max() <= 2:
        return half
    patches = _patches(half)
    within_patch = first_equal(half.edges << 32 | patches)
    is_closed = ~np.isin(patches, patches[np.bincount(within_patch)[within_patch] != 2])
    edges = first_equal(half.edges << 32 | np.where(is_closed, patches + 1, 0))
    return HalfEdges(half.starts, half.ends, edges, np.bincount(edges)[edges])


def _round_edges(vertices: Floats, triangles: Indices, half: HalfEdges) -> Integers:
    """For each half-edge, the next one met on turning round its edge."""
    following = half.edges.copy()
    first, second = half.pairs()
    following[first] = second
    crowded = np.flatnonzero(half.sharing > 2)
    if len(crowded):
        starts, ends = half.starts[crowded], half.ends[crowded]
        axes = units(vertices[np.maximum(starts, ends)] - vertices[np.minimum(starts, ends)])
        wings = vertices[triangles[crowded // 3, (crowded + 2) % 3]] - vertices[starts]
        x = units(np.cross(axes, (0.36, 0.53, 0.77)))  # no direction that a model is likely to have
        angles = np.arctan2(dots(wings, np.cross(axes, x)), dots(wings, x))
        # Faces that lie on each other are parted: each sinks behind its normal, and each patch by its own depth.
        sinking = 1e-4 * (1 + _patches(half)[crowded] * 0.618034 % 1)
        order = crowded[np.lexsort((angles + np.where(starts < ends, -sinking, sinking), half.edges[crowded]))]
        begins = np.flatnonzero(np.diff(half.edges[order], prepend=-1))
        following[order] = np.roll(order, -1)
        following[order[np.roll(begins, -1) - 1]] = order[begins]
    return following
