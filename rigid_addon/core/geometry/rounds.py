"""Spheres, cylinders and capsules: fitting them to a mesh, and their mass properties."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import pi

import numpy as np

from .collider import Capsule, Cylinder, Floats, Indices, Sphere
from .mass import MassProperties

ROUND_KINDS = ("SPHERE", "CYLINDER", "CAPSULE")
TOLERANCE = 0.02  # of the radius: a 16-sided prism is round, a 12-sided one is not
FEWEST_VERTICES = 32  # those of a 16-sided prism


@dataclass(frozen=True, eq=False)
class Round:
    kind: str
    collider: Sphere | Cylinder | Capsule
    center: Floats
    axes: Floats  # the third column is the axis of symmetry

    def misfit(self, points: Floats) -> float:
        """How far the worst point is from the surface, as a share of the radius."""
        x, y, z = ((points - self.center) @ self.axes).T
        shape, across = self.collider, np.hypot(x, y)
        if isinstance(shape, Cylinder):
            # A coin's faces are judged against its thickness.
            beyond_cap = (abs(z) - shape.half_height) / min(shape.radius, shape.half_height)
            return float(abs(np.maximum(across / shape.radius - 1, beyond_cap)).max())
        beyond_segment = np.maximum(abs(z) - shape.half_height, 0) if isinstance(shape, Capsule) else z
        return float(abs(np.hypot(across, beyond_segment) / shape.radius - 1).max())

    def mass_properties(self) -> MassProperties:
        """A barrel of half height h, plus the two halves of a ball at its ends."""
        r, h = self.collider.radius, 0.0 if isinstance(self.collider, Sphere) else self.collider.half_height
        barrel, ball = 2 * pi * r * r * h, 0.0 if isinstance(self.collider, Cylinder) else 4 / 3 * pi * r**3
        axial = barrel * r * r / 2 + ball * 0.4 * r * r
        transverse = barrel * (r * r / 4 + h * h / 3) + ball * (0.4 * r * r + h * h + 0.75 * h * r)
        volume = barrel + ball
        return MassProperties(volume, self.center, np.array([transverse, transverse, axial]) / volume, self.axes)


def recognise(vertices: Floats, triangles: Indices, mass: MassProperties) -> Round | None:
    """The round shape that a solid is within TOLERANCE of, if any."""
    least, middle, most = mass.moments.tolist()
    if len(vertices) < FEWEST_VERTICES or min(middle - least, most - middle) > 2 * TOLERANCE * middle:
        return None
    for kind in ROUND_KINDS:
        for candidate in _candidates(kind, vertices, triangles, mass):
            if candidate.misfit(vertices) <= TOLERANCE >= candidate.misfit(_middles(vertices, triangles)):
                return candidate
    return None


def fit(kind: str, vertices: Floats, triangles: Indices, mass: MassProperties) -> Round:
    """The best shape of one kind, however poor. In a tie the mesh's z axis wins."""
    points = np.vstack([vertices, _middles(vertices, triangles)])
    candidates = list(_candidates(kind, vertices, triangles, mass))
    if kind != "SPHERE":
        candidates.insert(0, _about_axis(kind, vertices, mass.center, np.eye(3)))
    return min(candidates, key=lambda candidate: round(candidate.misfit(points), 4))


def _middles(vertices: Floats, triangles: Indices) -> Floats:
    """The middles of triangles and of their sides, where facets sag most."""
    a, b, c = vertices[triangles.T]
    return np.vstack([(a + b + c) / 3, (a + b) / 2, (b + c) / 2, (c + a) / 2])


def _candidates(kind: str, vertices: Floats, triangles: Indices, mass: MassProperties) -> Iterator[Round]:
    """Shapes through the vertices, not the facets: that is the radius that the user typed."""
    if kind == "SPHERE":
        radius = float(np.linalg.norm(vertices - mass.center, axis=1).mean())
        yield Round(kind, Sphere(radius), mass.center, np.eye(3))
        return
    yield _about_axis(kind, vertices, mass.center, _odd_axis_last(mass.moments, mass.axes))
    if mass.moments[2] < 1.2 * mass.moments[0]:
        # A cylinder √3 radii tall has the same inertia about every axis, but its normals still tell.
        a, b, c = vertices[triangles.T]
        normals = np.cross(b - a, c - a)
        spread = normals.T @ (normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300))
        yield _about_axis(kind, vertices, mass.center, _odd_axis_last(*np.linalg.eigh(spread)))


def _odd_axis_last(values: Floats, axes: Floats) -> Floats:
    """A proper rotation whose third column belongs to the eigenvalue that is unlike the other two."""
    turned = axes[:, [1, 2, 0] if values[1] - values[0] > values[2] - values[1] else [0, 1, 2]]
    return turned * (np.sign(np.linalg.det(turned)), 1, 1)


def _about_axis(kind: str, vertices: Floats, centre: Floats, axes: Floats) -> Round:
    x, y, z = ((vertices - centre) @ axes).T
    radius, low, high = float(np.hypot(x, y).max()), float(z.min()), float(z.max())
    half = max((high - low) / 2, 1e-4 * radius)  # a flat disc still needs a volume
    collider = Cylinder(radius, half) if kind == "CYLINDER" else Capsule(radius, max(half - radius, 0.0))
    return Round(kind, collider, centre + (low + high) / 2 * axes[:, 2], axes)
