"""Frames, simulated time, and the steps that fill it."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..animation import Keyed
from ..inputs import checks
from ..inputs.checks import Floats
from ..limits import MAX_FPS, MAX_STEPS, MIN_FPS


class Step(NamedTuple):
    start: float  # frames
    end: float
    seconds: float  # of simulated time; 0 while the time scale is 0


class Clock:
    def __init__(self, fps: float, step_size: float, time_scale: float | Keyed) -> None:
        self.fps = checks.number("fps", fps, MIN_FPS, MAX_FPS)
        self.step_size = step_size
        self.time_scale = time_scale

    def seconds(self, start: float, end: float) -> float:
        """The simulated time between two frames: the integral of the time scale."""
        scale = self.time_scale
        if not isinstance(scale, Keyed):
            return scale * (end - start) / self.fps
        frames = np.concatenate(([start], _between(scale.frames, start, end), [end]))
        values = np.interp(frames, scale.frames, scale.values)
        return float(np.diff(frames) @ (values[:-1] + values[1:])) / 2 / self.fps

    def steps(self, start: float, end: float, cuts: Floats) -> Iterator[Step]:
        """Equal steps no longer than the step size. A step ends at each of the sorted frames in `cuts`."""
        for first, last in itertools.pairwise([start, *_between(cuts, start, end).tolist(), end]):
            seconds = self.seconds(first, last)
            count = max(1, math.ceil(seconds / self.step_size - 1e-6))  # rounding must not add a step
            for number in range(count):
                stop = last if number == count - 1 else first + (last - first) * (number + 1) / count
                yield Step(first + (last - first) * number / count, stop, seconds / count)

    def refuse_too_many_steps(self, start: float, end: float) -> None:
        seconds = self.seconds(start, end)
        if not max(seconds / self.step_size, end - start) <= MAX_STEPS:
            raise ValueError(
                f"{seconds:g} s at a step_size of {self.step_size:g} s is more than the limit of {MAX_STEPS:,} steps"
            )


def _between(frames: Floats, start: float, end: float) -> Floats:
    return frames[frames.searchsorted(start, side="right") : frames.searchsorted(end)]
