"""A closed mesh whose triangles know where they came from. Lengths are metres in the axes of the unbroken mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from manifold3d import Manifold

from ..geometry.collider import Floats, Indices, Triangles
from ..geometry.mass import MassProperties, mass_properties
from ..geometry.parts import manifold_of
from ..geometry.topology import Integers, area_vectors, lengths

# In place of a triangle of the given mesh.
CRACK = -1
LID = -2  # over a hole that the mesh had
FRESH = -3  # a crack that the blow in hand is opening


@dataclass(frozen=True, eq=False)
class Fragment:
    vertices: Floats
    triangles: Indices  # facing outwards
    sources: Integers  # for each triangle, the given one that it lies on

    @classmethod
    def of(cls, solid: Manifold) -> "Fragment":
        mesh = solid.to_mesh64()
        sources = np.array(mesh.face_id, np.int64) + FRESH
        return cls(np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int32), sources)

    def solid(self) -> Manifold:
        return manifold_of(Triangles(self.vertices, self.triangles), self.sources - FRESH)

    @cached_property
    def mass(self) -> MassProperties:
        return mass_properties(self.vertices, self.triangles, len(self.triangles))

    @cached_property
    def areas(self) -> Floats:
        """m², of each triangle."""
        return lengths(area_vectors(self.vertices, self.triangles)) / 2

    @property
    def fresh_area(self) -> float:
        return float(self.areas[self.sources == FRESH].sum())

    def aged(self) -> "Fragment":
        """Once its fresh cracks have been paid for."""
        return Fragment(self.vertices, self.triangles, np.where(self.sources == FRESH, CRACK, self.sources))


def cutter(vertices: Floats, triangles: Indices) -> Manifold:
    """A solid whose faces become fresh cracks in what it cuts."""
    return Fragment(vertices, triangles, np.full(len(triangles), FRESH)).solid()


def joined(parts: list[Fragment]) -> Fragment:
    """Of parts that do not meet."""
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts)]).tolist()
    return Fragment(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.triangles + first for part, first in zip(parts, firsts)]),
        np.concatenate([part.sources for part in parts]),
    )
