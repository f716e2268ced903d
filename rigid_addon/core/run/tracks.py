"""Many bodies' tracks end to end, read all at once. That is quick for frames near the last."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..inputs.checks import Floats, Indices
from ..math import quaternions
from .roster import Keys

Poses = tuple[Floats, Floats]


class Tracks:
    def __init__(self, groups: Sequence[Keys]) -> None:
        self.bodies: Indices = np.concatenate([keys.bodies for keys in groups])
        self.frames = np.concatenate([np.tile(keys.frames, len(keys.bodies)) for keys in groups])
        self.positions = np.concatenate([keys.positions.swapaxes(0, 1).reshape(-1, 3) for keys in groups])
        self.rotations = np.concatenate([keys.rotations.swapaxes(0, 1).reshape(-1, 4) for keys in groups])
        counts = np.repeat([len(keys.frames) for keys in groups], [len(keys.bodies) for keys in groups])
        self.last = counts.cumsum() - 1
        self._before = self.first = self.last - counts + 1

    def at(self, frames: Floats) -> Poses:
        """The pose on each track at its own frame."""
        before, after = self._bracket(frames)
        span = np.where(after > before, self.frames[after] - self.frames[before], np.inf)
        share = np.maximum((frames - self.frames[before]) / span, 0)[:, None]
        positions = self.positions[before] + share * (self.positions[after] - self.positions[before])
        return positions, quaternions.blend(self.rotations[before], self.rotations[after], share)

    def rates(self, frames: Floats) -> tuple[Floats, Floats]:
        """As `Track.rates`, for each track at its own frame."""
        before, _ = self._bracket(frames)
        before = before - ((self.frames[before] == frames) & (before > self.first))
        after = np.minimum(before + 1, self.last)
        is_under_way = (after > before) & (frames >= self.frames[before])
        span = np.where(is_under_way, self.frames[after] - self.frames[before], np.inf)[:, None]
        turns = quaternions.turn_between(self.rotations[before], self.rotations[after])
        return (self.positions[after] - self.positions[before]) / span, turns / span

    def _bracket(self, frames: Floats) -> tuple[Indices, Indices]:
        while True:
            before, after = self._before, np.minimum(self._before + 1, self.last)
            passed = (after > before) & (self.frames[after] <= frames)
            early = (before > self.first) & (self.frames[before] > frames)
            if not (passed | early).any():
                return before, after
            self._before = before + passed - early


def keys_of_motion(frames: Floats, *values: Floats) -> Floats:
    """The keys with motion on either side. Those that crowd between two frames give way to these frames."""
    changes = ([(one != other).any() for one, other in itertools.pairwise(each)] for each in values)
    moves = np.array([False, *map(any, zip(*changes)), False])
    is_alone = np.diff(frames, prepend=-np.inf).clip(max=np.diff(frames, append=np.inf)) >= 1
    turns = moves[:-1] | moves[1:]
    crowded = frames[turns & ~is_alone]
    return np.concatenate((frames[turns & is_alone], np.floor(crowded), np.ceil(crowded)))
