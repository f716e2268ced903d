"""What a body collides as. Lengths are metres in the body frame: from the centre of mass, along the principal axes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Hull:
    """A convex polyhedron. A flat convex polygon is a hull of two opposite faces.

    Face f is face_vertices[face_starts[f] : face_starts[f + 1]], anticlockwise seen from outside.
    Every edge belongs to exactly two faces, which run along it in opposite directions.
    """

    vertices: Floats  # (V, 3)
    normals: Floats  # (F, 3), unit and outward
    face_starts: Indices  # (F + 1,)
    face_vertices: Indices


@dataclass(frozen=True, eq=False)
class Patches:
    """A smooth surface on a mesh, as `patches` makes it."""

    vertices: Floats  # (V, 3)
    triangles: Indices  # (T, 3)
    offsets: Floats  # (2, T, 3, 3): at the start and at the end of each triangle's edges
    twins: NDArray[np.int64]  # (T, 3): the other half-edge on each edge, or -1
    is_flat: NDArray[np.bool_]  # (T,)
    rulings: Floats  # (T, 3): the direction of an edge that stays straight, as a cone's does, or zero
    bulges: Floats  # (T,), m: the farthest that each one's region, between sharp edges, stands off the mesh
    is_held_flat: bool  # somewhere, since it would stand off too far
    is_rounded: bool  # it curves every way, as a pebble does, with no straight line or flat face to speak of

    @property
    def bulge(self) -> float:
        return float(self.bulges.max())


@dataclass(frozen=True, eq=False)
class Hulls:
    """The union of convex pieces, which may touch or overlap."""

    hulls: tuple[Hull, ...]
    patches: Patches | None = None  # the smooth surface that they stand for


@dataclass(frozen=True, eq=False)
class Triangles:
    """A two-sided surface. Triangles that meet along an edge share its two vertex numbers."""

    vertices: Floats  # (V, 3)
    triangles: Indices  # (T, 3)
    patches: Patches | None = None  # the smooth surface that they stand for


@dataclass(frozen=True)
class Sphere:
    radius: float


@dataclass(frozen=True)
class Capsule:
    """The points within `radius` of the z axis between -half_height and half_height."""

    radius: float
    half_height: float


@dataclass(frozen=True)
class Cylinder:
    """Its axis is z."""

    radius: float
    half_height: float


Collider = Hulls | Triangles | Sphere | Capsule | Cylinder
