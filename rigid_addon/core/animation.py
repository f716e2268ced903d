"""Values and poses that change from frame to frame. Frame 0 is the start, and frames may be fractions."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .inputs import checks
from .inputs.checks import Floats
from .math import quaternions


class Keyed:
    """A number or an array sampled at frames: linear between them, and held before the first and after the last."""

    def __init__(self, frames: ArrayLike, values: ArrayLike) -> None:
        self.frames = _checked_frames(frames)
        self.values = checks.array("values", values)
        if self.values.shape[:1] != self.frames.shape:
            raise ValueError(f"values must have one entry for each of the {len(self.frames)} frames")

    def at(self, frame: float) -> Floats:
        before, after, share = bracket(self.frames, frame)
        return np.asarray(self.values[before] + share * (self.values[after] - self.values[before]))

    def held_at(self, frame: float) -> Floats:
        """For a switch, which keeps each value until the next key."""
        return np.asarray(self.values[bracket(self.frames, frame)[0]])

    def changes(self) -> Floats:
        """The frames whose values differ from those before."""
        return self.frames[1:][np.diff(self.values, axis=0).any(axis=tuple(range(1, self.values.ndim)))]


class Track:
    """The pose of a mesh's origin sampled at frames. Between them it moves straight and turns the short way."""

    def __init__(self, frames: ArrayLike, positions: ArrayLike, rotations: ArrayLike) -> None:
        self.frames = _checked_frames(frames)
        self.positions = checks.array("positions", positions)
        rotations = checks.array("rotations", rotations)
        count = len(self.frames)
        if self.positions.shape != (count, 3):
            raise ValueError(f"positions must have the shape ({count}, 3), not {self.positions.shape}")
        if rotations.shape != (count, 4) or not rotations.any(axis=1).all():
            raise ValueError(f"rotations must be {count} quaternions (w, x, y, z), none of them zero")
        self.rotations: Floats = rotations / np.linalg.norm(rotations, axis=1, keepdims=True)

    def at(self, frame: float) -> tuple[Floats, Floats]:
        """The position and the rotation."""
        before, after, share = bracket(self.frames, frame)
        position = self.positions[before] + share * (self.positions[after] - self.positions[before])
        return position, quaternions.blend(self.rotations[before], self.rotations[after], share)

    def rates(self, frame: float) -> tuple[Floats, Floats]:
        """The shift and the turn (axis times angle) per frame with which it arrives at a frame, or leaves its first."""
        if len(self.frames) == 1 or not self.frames[0] <= frame <= self.frames[-1]:
            return np.zeros(3), np.zeros(3)
        after = max(1, int(self.frames.searchsorted(frame)))
        span = self.frames[after] - self.frames[after - 1]
        turn = quaternions.turn_between(self.rotations[after - 1], self.rotations[after])
        return (self.positions[after] - self.positions[after - 1]) / span, turn / span


def bracket(frames: Floats | list[float], frame: float) -> tuple[int, int, float]:
    """The samples on either side of a frame, and how far it lies from the first to the second."""
    after = bisect_right(frames, frame)
    if after == 0:
        return 0, 0, 0.0
    if after == len(frames):
        return after - 1, after - 1, 0.0
    return after - 1, after, float((frame - frames[after - 1]) / (frames[after] - frames[after - 1]))


def value_at(setting: Any, frame: float) -> Any:
    """The value of a setting that may be keyed."""
    return setting.at(frame) if isinstance(setting, Keyed) else setting


def keyable_number(argument: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float | Keyed:
    if not isinstance(value, Keyed):
        return checks.number(argument, value, low, high)
    if value.values.ndim != 1:
        raise ValueError(f"{argument} must be keyed with one number a frame")
    for extreme in value.values.min(), value.values.max():
        checks.number(argument, float(extreme), low, high)
    return value


def keyable_whole_number(argument: str, value: Any, low: int, high: int) -> int | Keyed:
    if not isinstance(value, Keyed):
        return checks.whole_number(argument, value, low, high)
    if (value.values % 1).any():
        raise ValueError(f"{argument} must be keyed with whole numbers")
    keyable_number(argument, value, low, high)
    return value


def keyable_switch(argument: str, value: Any) -> bool | Keyed:
    if not isinstance(value, Keyed):
        return bool(value)
    keyable_whole_number(argument, value, 0, 1)
    return value


def keyable_vector(argument: str, value: Any) -> tuple[float, float, float] | Keyed:
    if not isinstance(value, Keyed):
        return checks.vector(argument, value)
    if value.values.shape[1:] != (3,):
        raise ValueError(f"{argument} must be keyed with three numbers a frame")
    return value


def _checked_frames(frames: ArrayLike) -> Floats:
    checked = checks.array("frames", frames)
    if checked.ndim != 1 or len(checked) == 0 or (np.diff(checked) <= 0).any():
        raise ValueError("frames must be one or more numbers, each greater than the last")
    return checked
