"""Simulated poses -> the values of keys, for a batch of bodies with one rotation mode, all at once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core import Shape, Track
from ...core.inputs.checks import ORIGIN, UNTURNED, Floats, Indices
from ...core.math import quaternions
from ..channels import channel_names
from ..reading.placement import Placement
from ..takeover.authorship import Keys
from . import rotations

# Between two keys Blender moves each number in a straight line. More keys go in where that would stray:
WOBBLE = 0.004  # of the body's radius, as it does when the origin is far from the centre of mass
TWIST = np.radians(2.0)  # as it does for Euler angles near gimbal lock
CLOSEST_KEYS = 1 / 64  # frames; Blender merges keys a hundredth of a frame apart
REFINEMENTS = 2


class Samples(NamedTuple):
    """Poses in the world, by body and then by frame."""

    bodies: Indices  # within the batch
    frames: Floats  # from the start
    positions: Floats
    rotations: Floats

    def rows(self, chosen: np.ndarray) -> "Samples":
        return Samples(*(column[chosen] for column in self))

    def merged_with(self, others: "Samples") -> "Samples":
        both = Samples._make(np.concatenate(pair) for pair in zip(self, others))
        return both.rows(np.lexsort((both.frames, both.bodies)))


class Batch:
    def __init__(self, placements: Sequence[Placement]) -> None:
        self.placements = placements
        self.mode = placements[0].start.mode
        self.indices = np.array([placed.body for placed in placements])
        self.starts = np.array([placed.start.values for placed in placements])
        self.units = np.array([[placed.metres_per_unit] for placed in placements])
        self.delta_locations = np.array([placed.delta_location for placed in placements])
        self.delta_rotations = np.array([placed.delta_rotation for placed in placements])
        parents = [placed.parent for placed in placements]
        self.parent_positions = np.array([parent.positions[0] if parent else ORIGIN for parent in parents])
        self.parent_rotations = np.array([parent.rotations[0] if parent else UNTURNED for parent in parents])
        self.is_carried = np.array([parent is not None and len(parent.frames) > 1 for parent in parents])
        self.is_plain = not any(parents) and bool((self.delta_rotations == UNTURNED).all())

    def samples(self, positions: Floats, turns: Floats) -> Samples:
        """From arrays (frames, all bodies, 3 and 4), without the frames in which a body lies still."""
        x, q = positions[:, self.indices].swapaxes(0, 1), turns[:, self.indices].swapaxes(0, 1)
        moves = (x[:, 1:] != x[:, :-1]).any(axis=2) | (q[:, 1:] != q[:, :-1]).any(axis=2) | self.is_carried[:, None]
        needed = np.pad(moves, ((0, 0), (1, 0)), constant_values=True) | np.pad(moves, ((0, 0), (0, 1)))
        bodies, frames = needed.nonzero()
        return Samples(bodies, frames.astype(float), x[needed].astype(float), q[needed].astype(float))

    def subframes(self, records: np.ndarray) -> Samples:
        """From `Motion.subframes`."""
        mine = records[np.isin(records["body"], self.indices)]
        return Samples(self.indices.searchsorted(mine["body"]), mine["frame"], mine["position"], mine["rotation"])

    def values(self, samples: Samples) -> Floats:
        """The location and rotation fields at each sample. A body's first sample is where it starts."""
        locations, turns = self._local(samples)
        first, starts = samples.bodies.searchsorted(samples.bodies), self.starts[samples.bodies]
        values = np.hstack((locations, rotations.from_quaternions(self.mode, turns, first, starts[:, 3:])))
        # The way through world matrices rounds. A number that has not changed is the user's own, exactly.
        return np.where(values == values[first], starts, values)

    def refined(self, samples: Samples, shapes: Sequence[Shape]) -> tuple[Samples, Floats]:
        """Enough samples for straight lines between keys to look right, and their values."""
        centres = np.array([shape.center_of_mass for shape in shapes])
        radii = np.array([np.sqrt(shape.principal_moments.sum() / 2) for shape in shapes])  # of gyration
        values = self.values(samples)
        for _ in range(REFINEMENTS):
            gaps = np.flatnonzero(samples.bodies[1:] == samples.bodies[:-1])
            bodies = samples.bodies[gaps]
            locations, turns = self._local(_between(samples, gaps, np.full(len(gaps), 0.5), centres))
            played = (values[gaps] + values[gaps + 1]) / 2
            wobble = np.linalg.norm((played[:, :3] - locations) * self.units[bodies], axis=1) / radii[bodies]
            agreement = np.abs(np.einsum("ij,ij->i", rotations.to_quaternions(self.mode, played[:, 3:]), turns))
            twist = 2 * np.arccos(np.minimum(agreement, 1.0))
            # A chord strays from its arc as the square of its length.
            pieces = np.ceil(np.sqrt(np.maximum(wobble / WOBBLE, twist / TWIST)))
            room = np.minimum(samples.frames[gaps + 1] - samples.frames[gaps], 1) // CLOSEST_KEYS
            added = np.maximum(np.minimum(pieces, room) - 1, 0).astype(int)
            if not added.any():
                break
            ordinal = np.arange(added.sum()) - np.repeat(added.cumsum() - added, added) + 1
            shares = ordinal / np.repeat(added + 1, added)
            samples = samples.merged_with(_between(samples, np.repeat(gaps, added), shares, centres))
            values = self.values(samples)
        return samples, values

    def keys(self, samples: Samples, values: Floats, first_frame: int) -> dict[int, Keys]:
        """By body."""
        names = channel_names(self.mode)
        channels = [curve_points(samples, column, first_frame) for column in values.T]
        return {body: dict(zip(names, points)) for body, *points in zip(self.indices.tolist(), *channels)}

    def _local(self, samples: Samples) -> tuple[Floats, Floats]:
        bodies, x, q = samples.bodies, samples.positions, samples.rotations
        if not self.is_plain:
            origins, turns = self.parent_positions[bodies], self.parent_rotations[bodies]
            for body in np.flatnonzero(self.is_carried).tolist():
                rows = slice(*bodies.searchsorted((body, body + 1)))
                origins[rows], turns[rows] = _along(self.placements[body].parent, samples.frames[rows])
            x = quaternions.rotate(quaternions.inverse(turns), x - origins)
            q = quaternions.multiply(quaternions.inverse(quaternions.multiply(turns, self.delta_rotations[bodies])), q)
        return x / self.units[bodies] - self.delta_locations[bodies], q


def curve_points(samples: Samples, values: Floats, first_frame: int) -> list[np.ndarray]:
    """Each body's points on one curve, less those that lie inside or at the end of a level stretch."""
    points = np.column_stack((samples.frames + first_frame, values)).astype(np.float32)
    begins = np.diff(samples.bodies, prepend=-1) != 0
    changes = (points[:, 1] != np.roll(points[:, 1], 1)) & ~begins
    needed = begins | changes | np.roll(changes, -1)
    points, bounds = points[needed], np.flatnonzero(begins[needed]).tolist()
    return [points[begin:end] for begin, end in pairwise([*bounds, len(points)])]


def _between(samples: Samples, rows: Indices, shares: Floats, centres: Floats) -> Samples:
    """Part of the way from each row to the next: the centre of mass goes straight, and the body turns steadily."""
    a, b, share = samples.rows(rows), samples.rows(rows + 1), shares[:, None]
    q = quaternions.blend(a.rotations, b.rotations, share)
    arm_a, arm_b, arm = (quaternions.rotate(turn, centres[a.bodies]) for turn in (a.rotations, b.rotations, q))
    x = a.positions + share * (b.positions - a.positions) + (arm_a + share * (arm_b - arm_a) - arm)
    return Samples(a.bodies, a.frames + shares * (b.frames - a.frames), x, q)


def _along(track: Track, frames: Floats) -> tuple[Floats, Floats]:
    place = np.interp(frames, track.frames, np.arange(len(track.frames)))
    before = np.minimum(place.astype(int), len(track.frames) - 2)
    share = (place - before)[:, None]
    x, q = track.positions, track.rotations
    return x[before] + share * (x[before + 1] - x[before]), quaternions.blend(q[before], q[before + 1], share)
