"""Frames, simulated time, and the steps that fill it.

Steps lie on a grid of simulated time, and frames are only samples of it, so neither the frame rate nor the time scale
changes a take. A step is cut short only where animation changes course.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ..animation import Keyed, bracket
from ..inputs import checks
from ..inputs.checks import Floats
from ..limits import MAX_FPS, MAX_STEPS, MIN_FPS

SAME_MOMENT = 1e-7  # of a step: times this close differ only by rounding
NEVER = 1e15  # the frame at which a clock that has stopped for good gets to a later time


class Step(NamedTuple):
    start: float  # frames
    end: float
    time: float  # s of simulated time at its start
    seconds: float  # 0 while the time scale is 0


class Clock:
    def __init__(self, fps: float, step_size: float, time_scale: float | Keyed) -> None:
        self.fps = checks.number("fps", fps, MIN_FPS, MAX_FPS)
        self.step_size = step_size
        scale = time_scale if isinstance(time_scale, Keyed) else Keyed([0], [time_scale])
        frames = np.concatenate(([0], scale.frames[scale.frames > 0], [NEVER]))
        rates = np.interp(frames, scale.frames, scale.values) / self.fps  # s a frame
        times = np.concatenate(([0], np.cumsum(np.diff(frames) * (rates[:-1] + rates[1:]) / 2)))
        self._frames, self._rates, self._times = frames.tolist(), rates.tolist(), times.tolist()  # quicker one by one

    def time_at(self, frame: float) -> float:
        """The integral of the time scale."""
        key, following, share = bracket(self._frames, frame)
        rate = self._rates[key] + share / 2 * (self._rates[following] - self._rates[key])
        return float(self._times[key] + rate * (frame - self._frames[key]))

    def frame_at(self, time: float) -> float:
        """The first at which the clock shows a time after 0. One that is whole but for rounding is whole."""
        key = bisect_left(self._times, time) - 1
        if key == len(self._times) - 1:
            return NEVER
        rate, seconds = self._rates[key], time - self._times[key]
        gain = (self._rates[key + 1] - rate) / (self._frames[key + 1] - self._frames[key])
        frame = float(self._frames[key] + 2 * seconds / (rate + math.sqrt(max(rate**2 + 2 * gain * seconds, 0))))
        return float(round(frame)) if self._is_same(self.time_at(round(frame)), time) else frame

    def step_from(self, frame: float, time: float, cuts: Floats) -> Step:
        """To the next line of the grid, or to the next of the sorted frames in `cuts`."""
        cut = float(cuts[cuts.searchsorted(frame, side="right")])
        standstill = min(math.floor(frame) + 1, cut)
        if self._is_same(self.time_at(standstill), time):
            return Step(frame, standstill, time, 0.0)
        length = self.step_size
        line = math.floor(time / length + SAME_MOMENT)
        end_time, cut_time = (line + 1) * length, self.time_at(cut)
        if cut_time < end_time and not self._is_same(cut_time, end_time):
            return Step(frame, cut, time, cut_time - time)
        end = cut if self._is_same(cut_time, end_time) else self.frame_at(end_time)
        return Step(frame, max(end, frame), time, length if self._is_same(time, line * length) else end_time - time)

    def end_of(self, step: Step) -> float:
        """In s. A line of the grid is met exactly, however many steps have been added up to get there."""
        line = round((step.time + step.seconds) / self.step_size) * self.step_size
        return line if self._is_same(line, step.time + step.seconds) else step.time + step.seconds

    def refuse_too_many_steps(self, start: float, end: float) -> None:
        seconds = self.time_at(end) - self.time_at(start) if end < NEVER else math.inf
        if not max(seconds / self.step_size, end - start) <= MAX_STEPS:
            raise ValueError(
                f"{seconds:g} s at a step_size of {self.step_size:g} s is more than the limit of {MAX_STEPS:,} steps"
            )

    def _is_same(self, time: float, other: float) -> bool:
        return abs(time - other) < SAME_MOMENT * self.step_size
