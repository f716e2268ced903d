"""Samples whatever is animated, in one pass over the frames. With nothing animated there is no pass."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core import Keyed
from ...core.inputs.checks import Floats
from ..jobs import Job, Progress

SAMPLES_PER_FRAME = 3  # so a collider may turn up to 540° a frame, and a curved path stays curved
RELEASE_LEAD = 1 / 16  # frames: a release velocity is measured over this. Less would drown in float32 rounding


@dataclass
class Series:
    """One thing that is read at the start and, if it is animated, at later frames."""

    read: Callable[[], Any]
    start: Any
    wanted: frozenset[float] = frozenset()

    def __post_init__(self) -> None:
        self._samples = {0.0: self.start}

    def sample(self, frame: float) -> None:
        if frame in self.wanted:
            self._samples[frame] = self.read()

    def arrays(self) -> tuple[Floats, Floats]:
        """The frames, counted from the start, and the values."""
        frames = sorted(self._samples)
        return np.array(frames), np.array([self._samples[frame] for frame in frames], dtype=np.float64)

    def setting(self, index: int | slice | None = None) -> Any:
        """Some of the numbers, in the form that the core takes: Keyed only if they change."""
        frames, values = self.arrays()
        values = values if index is None else values[:, index]
        return values[0].tolist() if (values == values[0]).all() else Keyed(frames, values)


class Timeline:
    def __init__(self, scene: Scene, frame_count: int) -> None:
        self.scene = scene
        self.last = frame_count - 1
        self._animated: list[Series] = []
        self._grids: dict[int, frozenset[float]] = {}

    def every_frame(self, samples: int = SAMPLES_PER_FRAME) -> frozenset[float]:
        if samples not in self._grids:
            self._grids[samples] = frozenset((np.arange(1, self.last * samples + 1) / samples).tolist())
        return self._grids[samples]

    def until_release(self, release: float) -> frozenset[float]:
        if self.last == 0:
            return frozenset()
        return frozenset(frame for frame in self.every_frame() if frame <= release) | {release - RELEASE_LEAD}

    def with_leads(self) -> frozenset[float]:
        """For what may be released at any frame."""
        return self.every_frame() | {frame - RELEASE_LEAD for frame in self.every_frame(1)}

    def watch(self, read: Callable[[], Any], frames: frozenset[float] | None = None, start: Any = None) -> Series:
        series = Series(read, read() if start is None else start, frames or frozenset())
        if frames:
            self._animated.append(series)
        return series

    def watch_if(self, is_animated: bool, read: Callable[[], Any]) -> Series:
        return self.watch(read, self.every_frame() if is_animated else None)

    def play(self) -> Job[None]:
        frames = sorted(frozenset().union(*{series.wanted for series in self._animated}))
        first = self.scene.frame_start
        for done, frame in enumerate(frames):
            yield Progress("Reading animation", done / len(frames), holds_scene=True)
            self.scene.frame_set(first + math.floor(frame), subframe=frame % 1)
            for series in self._animated:
                series.sample(frame)
        if frames:
            self.scene.frame_set(first)
