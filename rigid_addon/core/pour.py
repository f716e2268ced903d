"""A crowd that comes out of a surface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .animation import Keyed, Track, value_at
from .crowd import FOLLOWING, Crowd, checked_shapes
from .geometry import cleanup
from .inputs import checks
from .inputs.checks import ORIGIN, UNTURNED, Floats, Vector
from .limits import MAX_BODIES, SCALE_RANGE
from .math import quaternions
from .shape import Shape


class Pour(Crowd):
    """`count` bodies that come out of some triangles, at an even rate from one frame to another and in random turns.

    The emitter is placed and animated as a passive Body is, but is no obstacle. Each shape is drawn equally often, and
    sizes are spread evenly over 1 ± `size_spread`. A body that would be born inside another waits, and tries elsewhere.
    """

    def __init__(
        self,
        shapes: Shape | Sequence[Shape],
        count: int,
        vertices: ArrayLike,
        triangles: ArrayLike,
        frame_start: float = 0.0,
        frame_end: float = 0.0,
        *,
        position: Vector = ORIGIN,
        rotation: Vector = UNTURNED,
        track: Track | None = None,
        deformation: Keyed | None = None,
        size_spread: float = 0.0,
        seed: int = 0,
        name: str = "",
        **settings: Any,
    ) -> None:
        with checks.naming("Pour", name):
            shapes, count = checked_shapes(shapes), checks.whole_number("count", count, 1, MAX_BODIES)
            self.vertices, self.triangles = cleanup.checked(vertices, triangles)
            self._animate(
                checks.vector("position", position), checks.quaternion("rotation", rotation), track, deformation
            )
            if not self.areas(0).any():
                raise ValueError("the triangles have no area to pour from")
            first = checks.number("frame_start", frame_start)
            self.due_frames = np.linspace(first, checks.number("frame_end", frame_end, first), count)
            self.seed = checks.whole_number("seed", seed, 0, 2**63)
            spread = checks.number("size_spread", size_spread, 0, 1 - SCALE_RANGE[0])
            for setting in settings.keys() & {"passive", "release_frame", "waits_for_hit", "appears", "animated"}:
                raise ValueError(f"{setting} has no meaning for poured bodies")
            if settings.get("target") is None and any(np.any(settings.get(weight)) for weight in FOLLOWING):
                raise ValueError("poured bodies have no poses of their own to follow, so they need a target")
        random = np.random.default_rng(self.seed)
        super().__init__(
            shapes,
            self.spots(random, count, first),
            random.normal(size=(count, 4)),
            shape_numbers=random.permutation(np.resize(random.permutation(len(shapes)), count)),
            scales=1 + spread * random.uniform(-1, 1, count),
            name=name,
            **settings,
        )

    def _animate(self, position: Vector, rotation: Vector, track: Track | None, deformation: Keyed | None) -> None:
        self.track, self.deformation = track or Track([0], np.array([position]), np.array([rotation])), deformation
        checks.instance("track", self.track, Track)
        if deformation is not None:
            checks.instance("deformation", deformation, Keyed)
            if deformation.values.shape[1:] != self.vertices.shape:
                raise ValueError("deformation must be keyed with three numbers for each of the vertices")

    def areas(self, frame: float) -> Floats:
        """m², of each triangle."""
        a, b, c = self._corners(frame)
        return np.asarray(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)

    def spots(self, random: np.random.Generator, count: int, frame: float) -> Floats:
        """Points in the world, spread evenly over the emitter as it is at a frame."""
        ends = self.areas(frame).cumsum()
        corners = self._corners(frame)[:, ends.searchsorted(random.random(count) * ends[-1])]
        position, rotation = self.track.at(frame)
        return position + quaternions.rotate(
            rotation, np.einsum("ik,kij->ij", random.dirichlet(np.ones(3), count), corners)
        )

    def _corners(self, frame: float) -> Floats:
        return np.asarray(value_at(self.deformation or self.vertices, frame)[self.triangles.T])
