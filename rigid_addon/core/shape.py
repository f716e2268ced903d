"""A mesh as the simulator sees it: its mass properties and what it collides as."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from numpy.typing import ArrayLike

from .geometry import cleanup, rounds
from .geometry.collider import Collider, Floats, Hull, Hulls, Indices, Patches, Triangles
from .geometry.concave import concave_collider, stretched
from .geometry.decomposition import Work
from .geometry.hull import convex_hull, noise_of
from .geometry.outline import outline
from .geometry.reading import Reading, read
from .geometry.shading import Shading
from .geometry.smoothing import Smoothing, smooth_mass
from .geometry.topology import compacted
from .inputs import checks

KINDS = ("AUTO", "CONVEX_HULL", "MESH", *rounds.ROUND_KINDS)
SLICE = 0.1  # s of work between two turns of Shape.preparing


class Shape:
    """Make one with Shape.from_mesh. Any number of bodies can share it."""

    _given: Indices | None = None  # version 1.0.0 pickled none

    def __init__(
        self, reading: Reading, kind: str, shading: Shading | None = None, given: Indices | None = None
    ) -> None:
        self._reading, self._asked, self._given = reading, kind, given
        self._round = _round_shape(reading, kind)
        self._smoothing = Smoothing(reading, shading) if shading else None
        is_as_drawn = not self._round and (kind != "CONVEX_HULL" or reading.hull is not None)
        self._patches = self._smoothing.patches if self._smoothing and is_as_drawn else None
        self._mass = self._round.mass_properties() if self._round else smooth_mass(reading, self._patches)
        self._colliders: dict[bool, Collider] = {}
        self._pieces: Hulls | Triangles | None = None  # in the mesh's axes
        self._model: tuple[Callable[[], Shape], Floats] | None = None
        self._surface: Triangles | None = None
        if self._round:
            kind = self._round.kind
        elif kind == "AUTO":
            kind = "CONVEX_HULL" if reading.hull else "MESH"
        self.kind = kind
        self.notes = reading.notes + (self._smoothing.notes if self._smoothing and is_as_drawn else ())
        self.is_shell = not (reading.solid or self._round)

    @classmethod
    def from_mesh(
        cls,
        vertices: ArrayLike,
        triangles: ArrayLike,
        kind: str = "AUTO",
        progress: Callable[[float], None] | None = None,
        *,
        smooth: ArrayLike = False,
        normals: ArrayLike | None = None,
    ) -> "Shape":
        """Reads vertices (n, 3) in metres and triangles (m, 3) of vertex numbers, tidy or not.

        `kind` is one of KINDS. `progress` is called with the share that is done, and cancels by raising.
        `smooth` asks for the curved surface that smooth shading shows: for the whole mesh, for each triangle (m,), or
        across each side (m, 3), where side k leaves corner k. An edge is also sharp where `normals` (m, 3, 3) differ.
        """
        checks.choice("kind", kind, KINDS)
        points, faces = cleanup.checked(vertices, triangles)
        shading = Shading.checked(faces, smooth, normals)
        return cls(read(points, faces, progress or (lambda _: None)), kind, shading, faces)

    @property
    def bulge(self) -> float:
        """m: the farthest that its smooth surface stands off the mesh, or 0 if it has none."""
        return self._patches.bulge if self._patches else 0.0

    @property
    def volume(self) -> float:
        """m³. For a shell, its area times a nominal thickness."""
        return self._mass.volume

    @property
    def center_of_mass(self) -> Floats:
        """m, in the mesh's axes."""
        return self._mass.center

    @property
    def inertia(self) -> Floats:
        """m²: the inertia tensor per kilogram about the centre of mass, in the mesh's axes."""
        return self._mass.axes * self._mass.moments @ self._mass.axes.T

    @property
    def principal_moments(self) -> Floats:
        """m², per kilogram. Least first, but a round shape's axis of symmetry is always the third."""
        return self._mass.moments

    @property
    def principal_axes(self) -> Floats:
        """A proper rotation whose columns are the axes of the principal moments."""
        return self._mass.axes

    @property
    def vertices(self) -> Floats:
        """m, in the mesh's axes and numbered as they were given."""
        return self._reading.drawn.vertices

    @property
    def triangles(self) -> Indices:
        """With seams joined, and without collapsed or repeated ones."""
        return self._reading.drawn.triangles

    @property
    def given_triangles(self) -> Indices:
        """Just as they were given."""
        return self.triangles if self._given is None else self._given

    def collider(self, active: bool, progress: Callable[[float], None] | None = None) -> Collider:
        """What a body of this shape collides as, in the body frame. Slow the first time if active and concave."""
        for done in self.preparing(active):
            if progress:
                progress(done)
        return self._colliders[active]

    def preparing(self, active: bool) -> Iterator[float]:
        """Does the work of collider() in short slices, yielding the share that is done. It may be abandoned."""
        began = time.perf_counter()
        for done in () if active in self._colliders else self._prepare(active):
            if time.perf_counter() - began > SLICE:
                yield done
                began = time.perf_counter()
        yield 1.0

    def take_pieces_from(self, model: Callable[[], "Shape"], stretch: Floats) -> None:
        """Saves cutting up a copy. `stretch` (3, 3) takes the model's mesh to this one, and must scale it about evenly.

        The model is asked for only if the pieces are needed.
        """
        self._model = model, stretch

    def surface(self) -> Triangles:
        """The triangles as drawn, in the body frame. Vertices are numbered as they were given."""
        self._surface = self._surface or Triangles(self._in_body_frame(self.vertices), self.triangles)
        return self._surface

    def walls(self) -> Triangles:
        """The same as a collider, for a body that others are inside."""
        patches = self._smoothing.patches if self._smoothing else None
        return replace(self.surface(), patches=self._placed_patches(patches))

    def deformed(self, vertices: Floats) -> Triangles:
        """The triangles as a collider, on other vertices in the body frame."""
        return Triangles(vertices, self.triangles, self._smoothing.deformed(vertices) if self._smoothing else None)

    def outline(self, active: bool) -> tuple[Floats, Indices]:
        """The collider as points in the mesh's axes and the pairs of them that lines join."""
        points, edges = outline(self.collider(active))
        return points @ self._mass.axes.T + self._mass.center, edges

    def uncut(self, active: bool) -> "Shape | None":
        """The shape, this or its model, that has yet to be cut up for such a body."""
        if active in self._colliders or not self._needs_pieces(active):
            return None
        source = self._model[0]() if self._model else self
        if source is not self:
            return source.uncut(active)
        return None if self._pieces else self

    def _needs_pieces(self, active: bool) -> bool:
        return active and self.kind == "MESH" and not self._reading.hull

    def _prepare(self, active: bool) -> Work[None]:
        reading = self._reading
        collider: Collider
        if self._needs_pieces(active):
            collider = self._placed((yield from self.cutting_up()))
        elif not active and (self.kind == "MESH" or (self._asked == "AUTO" and reading.has_holes)):
            collider = self._placed(compacted(self.vertices, self.triangles))
        elif self._round:
            collider = self._round.collider
        elif reading.hull:
            collider = self._placed(Hulls((reading.hull,)))
        else:
            points = compacted(self.vertices, self.triangles).vertices
            collider = self._placed(Hulls((convex_hull(points, noise_of(points)),)))
        self._colliders[active] = collider

    def cutting_up(self) -> Work[Hulls | Triangles]:
        if self._model:
            model, stretch = self._model
            return stretched((yield from model().cutting_up()), stretch)
        self._pieces = self._pieces or (yield from concave_collider(self._reading))
        return self._pieces

    def _in_body_frame(self, points: Floats) -> Floats:
        return (points - self._mass.center) @ self._mass.axes

    def _placed_patches(self, patches: Patches | None) -> Patches | None:
        if patches is None:
            return None
        vertices, axes = self._in_body_frame(patches.vertices), self._mass.axes
        return replace(patches, vertices=vertices, offsets=patches.offsets @ axes, rulings=patches.rulings @ axes)

    def _placed(self, collider: Hulls | Triangles) -> Collider:
        patches = self._placed_patches(self._patches)
        if isinstance(collider, Triangles):
            return Triangles(self._in_body_frame(collider.vertices), collider.triangles, patches)
        return Hulls(
            tuple(
                Hull(self._in_body_frame(h.vertices), h.normals @ self._mass.axes, h.face_starts, h.face_vertices)
                for h in collider.hulls
            ),
            patches,
        )


def _round_shape(reading: Reading, kind: str) -> rounds.Round | None:
    if kind in rounds.ROUND_KINDS:
        mesh = compacted(reading.drawn.vertices, reading.drawn.triangles)
        return rounds.fit(kind, mesh.vertices, mesh.triangles, reading.mass)
    if kind == "AUTO" and reading.solid and not reading.sheets:
        return rounds.recognise(reading.solid.vertices, reading.solid.triangles, reading.mass)
    return None
