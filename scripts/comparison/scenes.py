"""What an engine is given and what it hands back. SI units, z up."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from rigid_addon import solids
from rigid_addon.solids import Solid

EARTH = 9.81  # m/s²


@dataclass(eq=False)
class Part:
    solid: Solid  # about its centre of mass, which is where Blender's solver needs the origin
    position: ArrayLike = (0, 0, 0)
    rotation: Rotation = field(default_factory=Rotation.identity)
    _: KW_ONLY
    form: str = "BOX"  # or SPHERE, CONVEX_HULL, MESH: the best choice for an engine that has to be told
    velocity: ArrayLike = (0, 0, 0)
    spin: ArrayLike = (0, 0, 0)
    density: float = 1000.0
    passive: bool = False
    pieces: int = 0  # of stone, that it can break into; Koma's core only

    @property
    def quaternion(self) -> NDArray:
        return self.rotation.as_quat(scalar_first=True)

    @property
    def half_size(self) -> NDArray:
        return self.solid.vertices.max(axis=0)

    @property
    def mass(self) -> float:
        return self.density * volume_and_centroid(self.solid)[0]


@dataclass(eq=False)
class Link:
    """A ball joint or, given a stiffness, a spring."""

    a: Part
    b: Part
    position: ArrayLike
    stiffness: float = 0.0
    damping: float = 0.0


@dataclass
class Setup:
    parts: Sequence[Part]
    seconds: float
    _: KW_ONLY
    fps: int = 24
    gravity: float = EARTH
    friction: float = 0.5  # of every pair, whatever an engine's rule for combining
    restitution: float = 0.0
    glue: float = 0.0  # Pa; Koma only
    smooth: bool = False  # the shading of every mesh; Koma only
    links: Sequence[Link] = ()

    @property
    def breaks(self) -> bool:
        return any(part.pieces for part in self.parts)

    @property
    def needs_koma(self) -> bool:
        return bool(self.glue) or self.smooth or self.breaks

    @property
    def frames(self) -> int:
        return round(self.seconds * self.fps) + 1

    @property
    def times(self) -> NDArray:
        return np.arange(self.frames) / self.fps


@dataclass
class Run:
    positions: NDArray  # (frames, parts, 3)
    rotations: NDArray  # (frames, parts, 4), w first
    seconds: float  # of computing
    stages: dict[str, float] = field(default_factory=dict)
    pieces: dict[int, NDArray] = field(default_factory=dict)  # the vertices of each column after the parts'
    gone: Sequence[int] = ()  # the columns that broke

    def direction(self, part: int, local: ArrayLike) -> NDArray:
        """(frames, 3): where a vector fixed in a part points."""
        return Rotation.from_quat(self.rotations[:, part], scalar_first=True).apply(np.array(local, float))

    def point(self, part: int, local: ArrayLike) -> NDArray:
        return self.positions[:, part] + self.direction(part, local)


class Unsupported(Exception):
    """The engine, or its Python binding, has no way to run this scene."""


def turn(axes: str, *degrees: float) -> Rotation:
    return Rotation.from_euler(axes, np.squeeze(degrees), degrees=True)


@cache
def volume_and_centroid(solid: Solid) -> tuple[float, NDArray]:
    a, b, c = solid.vertices[solid.triangles.T]
    volumes = (np.cross(a, b) * c).sum(axis=1) / 6  # of the tetrahedra from the origin to each triangle
    return volumes.sum(), np.average((a + b + c) / 4, axis=0, weights=volumes)


def in_place(pieces: Iterable[Solid], form: str = "CONVEX_HULL") -> list[Part]:
    """Each piece where it was modelled, with its origin moved to its centre of mass."""
    centres = {piece: volume_and_centroid(piece)[1] for piece in pieces}
    return [Part(piece.shifted(-centre), centre, form=form) for piece, centre in centres.items()]


def ground(side: float = 30.0) -> Part:
    """Its top is z = 0."""
    return Part(solids.box(side, side, side / 50), (0, 0, -side / 100), passive=True)
