"""The result of a run, as arrays."""

import dataclasses
import os
import tempfile
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .animation import Track
from .inputs import checks
from .inputs.checks import Flags, Floats, Indices
from .math import quaternions
from .piece import Piece, packed, unpacked

Records = NDArray[np.void]

# The normal points from body_a to body_b, and the impulse (N s) acts on body_b along it.
IMPACT = np.dtype(
    [("time", "f8"), ("body_a", "i4"), ("body_b", "i4"), ("point", "f8", 3), ("normal", "f8", 3), ("impulse", "f8")]
)
OVERLAP = np.dtype([("body_a", "i4"), ("body_b", "i4"), ("depth", "f8")])
BREAK = np.dtype([("joint", "i4"), ("time", "f8")])
# The point is in the world, the energy (J) went into the cracks, and their area is in m².
FRACTURE = np.dtype(
    [
        ("time", "f8"),
        ("frame", "f8"),
        ("body", "i4"),
        ("point", "f8", 3),
        ("energy", "f8"),
        ("area", "f8"),
        ("pieces", "i4"),
    ]
)
UNBREAKABLE = np.dtype([("body", "i4"), ("cause", "U96")])
UNCONVERGED = np.dtype([("body", "i4"), ("frame", "i4")])
SUBFRAME = np.dtype([("body", "i4"), ("frame", "f8"), ("position", "f8", 3), ("rotation", "f8", 4)])


@dataclass(frozen=True, eq=False, repr=False)
class Past:
    """The first frames of a motion, from the last of which a run can go on. The fields are as in a `Motion`."""

    positions: Floats
    rotations: Floats
    linear_velocities: Floats
    angular_velocities: Floats
    lifetimes: Floats
    broken_joints: Records = dataclasses.field(default_factory=lambda: np.empty(0, BREAK))
    impacts: Records = dataclasses.field(default_factory=lambda: np.empty(0, IMPACT))
    subframes: Records = dataclasses.field(default_factory=lambda: np.empty(0, SUBFRAME))

    @property
    def last_frame(self) -> int:
        return len(self.positions) - 1


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """What every body did, frame by frame. Frame 0 is the start, and bodies are in the order added, crowds last."""

    times: Floats  # (frames,) s of simulated time
    positions: Floats  # (frames, bodies, 3) m, of each mesh's own origin
    rotations: Floats  # (frames, bodies, 4) quaternions (w, x, y, z)
    linear_velocities: Floats  # (frames, bodies, 3) m/s, of the centres of mass
    angular_velocities: Floats  # (frames, bodies, 3) rad/s, world axes
    at_rest: Flags  # (frames, bodies)
    gravity: Floats  # (frames, 3) m/s²
    names: NDArray[np.str_]  # (bodies,)
    masses: Floats  # (bodies,) kg, 0 for a passive body
    centers_of_mass: Floats  # (bodies, 3) m, mesh axes
    inertias: Floats  # (bodies, 3, 3) kg m², mesh axes
    impacts: Records  # IMPACT, in order of time; empty unless asked for
    subframes: Records  # SUBFRAME, by body and then by frame; empty unless asked for
    overlaps: Records  # OVERLAP, at the start
    broken_joints: Records  # BREAK, in order of time
    failed: Indices  # bodies that stopped being finite, and were frozen in their last good pose
    timings: dict[str, float]  # s of computing, by stage
    # UNCONVERGED, by frame: each body whose island ran out of budget with a visible error, and when it first did
    unconverged: Records = dataclasses.field(default_factory=lambda: np.empty(0, UNCONVERGED))
    # (bodies, 2): the frame from which each is in the world, and the one from which it is gone. Infinity is never.
    lifetimes: Floats = dataclasses.field(default_factory=lambda: np.empty((0, 2)))
    pieces: tuple[Piece, ...] = dataclasses.field(default_factory=tuple)  # the bodies after the world's own, in order
    breaks: Records = dataclasses.field(default_factory=lambda: np.empty(0, FRACTURE))  # in order of time
    # UNBREAKABLE: the bodies that have a Fracture and cannot be cut
    unbreakable: Records = dataclasses.field(default_factory=lambda: np.empty(0, UNBREAKABLE))

    def __post_init__(self) -> None:
        if len(self.lifetimes) == 0:
            checks.store(self, lifetimes=np.tile((0.0, np.inf), (len(self.masses), 1)))

    def __repr__(self) -> str:
        return f"<Motion of {len(self.masses)} bodies over {len(self.times)} frames>"

    @property
    def present(self) -> Flags:
        """(frames, bodies)"""
        return self._present_at(np.arange(len(self.times))[:, None])

    @property
    def kinetic_energy(self) -> Floats:
        """(frames,) J"""
        return self._totals[:, 0]

    @property
    def energy(self) -> Floats:
        """(frames,) J: kinetic, plus gravity's potential measured from the world's origin. Springs are not counted."""
        return self._totals[:, 0] + self._totals[:, 1]

    @property
    def momentum(self) -> Floats:
        """(frames, 3) kg m/s"""
        return self._totals[:, 2:5]

    @property
    def angular_momentum(self) -> Floats:
        """(frames, 3) kg m²/s, about the world's origin"""
        return self._totals[:, 5:]

    def track(self, body: int) -> Track:
        """One body's poses at the frames and its sub-frames, in order."""
        between = self.subframes[self.subframes["body"] == body]
        frames = np.concatenate((np.arange(len(self.times)), between["frame"]))
        positions = np.concatenate((self.positions[:, body], between["position"]))
        rotations = np.concatenate((self.rotations[:, body], between["rotation"]))
        order = frames.argsort()
        return Track(frames[order], positions[order], rotations[order])

    def until(self, frame: int) -> Past:
        """For `World.simulate` to go on from."""
        checks.whole_number("frame", frame, 0, len(self.times) - 1)
        if (self.breaks["frame"] <= frame).any():
            raise ValueError(f"No run can go on from frame {frame}, since a body has broken by then")
        own, time = slice(len(self.masses) - len(self.pieces)), self.times[frame]
        arrays = self.positions, self.rotations, self.linear_velocities, self.angular_velocities
        positions, rotations, velocities, spins = (array[: frame + 1, own] for array in arrays)
        lifetimes = np.where(self.lifetimes[own] > frame, np.inf, self.lifetimes[own])
        broken, impacts = (records[records["time"] <= time] for records in (self.broken_joints, self.impacts))
        subframes = self.subframes[self.subframes["frame"] < frame]
        return Past(positions, rotations, velocities, spins, lifetimes, broken, impacts, subframes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .npz that numpy alone can read. The file appears whole or not at all."""
        names = [field.name for field in fields(self)] + ["kinetic_energy", "energy", "momentum", "angular_momentum"]
        arrays: dict[str, Any] = {name: getattr(self, name) for name in names}
        arrays["timings"] = np.array(list(self.timings.items()), dtype=[("stage", "U32"), ("seconds", "f8")])
        arrays |= packed(self.pieces)
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder) / "motion.npz"
            np.savez(draft, **arrays)
            draft.replace(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Motion":
        with np.load(path, allow_pickle=False) as file:
            needed = (field.name for field in fields(cls) if field.default_factory is dataclasses.MISSING)
            missing = [name for name in needed if name not in file]
            if missing:
                raise ValueError(f"path {os.fspath(path)!r} is not a saved Motion: it has no {missing[0]}")
            arrays = {field.name: file[field.name] for field in fields(cls) if field.name in file}
            arrays["pieces"] = unpacked(file) if "pieces" in file else ()
        return cls(timings=dict(arrays.pop("timings").tolist()), **arrays)

    @cached_property
    def _totals(self) -> Floats:
        """Worked out only when asked for, and a frame at a time to need little memory."""
        return np.array([self._totals_at(frame) for frame in range(len(self.times))])

    def _present_at(self, frame: int | Indices) -> Flags:
        return np.asarray((self.lifetimes[:, 0] <= frame) & (frame < self.lifetimes[:, 1]))

    def _totals_at(self, frame: int) -> Floats:
        is_present = self._present_at(frame)
        q, v = self.rotations[frame], self.linear_velocities[frame]
        masses, w = self.masses * is_present, self.angular_velocities[frame] * is_present[:, None]
        x = self.positions[frame] + quaternions.rotate(q, self.centers_of_mass)
        # P = m v and L = R I₀ Rᵀ ω
        p = masses[:, None] * v
        spin_in_mesh_axes = quaternions.rotate(quaternions.inverse(q), w)
        own = quaternions.rotate(q, np.einsum("bij,bj->bi", self.inertias, spin_in_mesh_axes))
        kinetic = (np.vdot(p, v) + np.vdot(own, w)) / 2
        potential = -masses @ x @ self.gravity[frame]
        return np.concatenate(([kinetic, potential], p.sum(axis=0), (np.cross(x, p) + own).sum(axis=0)))
