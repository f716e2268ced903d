"""A mesh as the simulator sees it: its mass properties and what it collides as."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .geometry import rounds
from .geometry.collider import Collider, Floats, Hull, Hulls, Indices, Triangles
from .geometry.hull import convex_hull, hull_if_convex, noise_of
from .geometry.mass import MassProperties, mass_properties

Progress = Callable[[float], None]


@dataclass(eq=False)
class Shape:
    kind: str
    vertices: Floats
    triangles: Indices
    is_shell: bool
    notes: tuple[str, ...]
    _mass: MassProperties
    _simple: Collider | None

    @classmethod
    def from_mesh(
        cls, vertices: ArrayLike, triangles: ArrayLike, kind: str = "AUTO", progress: Progress | None = None
    ) -> "Shape":
        points, faces = np.array(vertices, np.float64, order="C"), np.array(triangles, np.int32, order="C")
        hull = hull_if_convex(points, faces)
        ends = np.sort(np.stack([faces, np.roll(faces, 1, axis=1)], -1).reshape(-1, 2)).astype(np.int64)
        closed = hull is not None or (np.unique(ends @ (len(points), 1), return_counts=True)[1] == 2).all()
        mass = mass_properties(points, faces, len(faces) * int(closed), 0.005 * np.ptp(points, axis=0).max())
        if closed and kind == "AUTO" and (found := rounds.recognise(points, faces, mass)):
            return cls(found.kind, points, faces, False, (), found.mass_properties(), found.collider)
        shape = cls("CONVEX_HULL" if hull else "MESH", points, faces, not closed, (), mass, None)
        shape._simple = shape._placed(hull) if hull else None
        return shape

    @property
    def volume(self) -> float:
        return self._mass.volume

    @property
    def center_of_mass(self) -> Floats:
        return self._mass.center

    @property
    def principal_moments(self) -> Floats:
        return self._mass.moments

    @property
    def principal_axes(self) -> Floats:
        return self._mass.axes

    @property
    def inertia(self) -> Floats:
        return self._mass.axes * self._mass.moments @ self._mass.axes.T

    def collider(self, active: bool, progress: Progress | None = None) -> Collider:
        if self._simple:
            return self._simple
        return self._placed(convex_hull(self.vertices, noise_of(self.vertices))) if active else self.surface()

    def preparing(self, active: bool) -> Iterator[float]:
        yield 1.0

    def surface(self) -> Triangles:
        return Triangles((self.vertices - self._mass.center) @ self._mass.axes, self.triangles)

    def _placed(self, hull: Hull) -> Hulls:
        vertices, normals = (hull.vertices - self._mass.center) @ self._mass.axes, hull.normals @ self._mass.axes
        return Hulls((Hull(vertices, normals, hull.face_starts, hull.face_vertices),))
