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
class Hulls:
    """The union of convex pieces, which may touch or overlap."""

    hulls: tuple[Hull, ...]


@dataclass(frozen=True, eq=False)
class Triangles:
    """A two-sided surface. Triangles that meet along an edge share its two vertex numbers."""

    vertices: Floats  # (V, 3)
    triangles: Indices  # (T, 3)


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
