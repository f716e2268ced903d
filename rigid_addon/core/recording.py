"""A run that is written down frame by frame."""

import math
import mmap
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from .animation import value_at
from .limits import MAX_BODIES, MAX_POSES
from .motion import FRACTURE, OVERLAP, SUBFRAME, UNBREAKABLE, Motion, Past
from .pipeline.engine import Table
from .pour import Pour
from .run.background import Turns, Work
from .run.breakage import Breakage
from .run.driver import Driver, Setup
from .run.subframes import Subframes


class Recording(Turns[Motion]):
    """An iterator that gives one frame a turn and yields the share done. Then `motion` has the result."""

    def __init__(
        self, setup: Setup, frames: int, impacts: bool, subframes: bool, dtype: DTypeLike, past: Past | None = None
    ) -> None:
        super().__init__(_record(setup, frames, impacts, subframes, dtype, past))

    @property
    def motion(self) -> Motion:
        if self._result is None:
            raise RuntimeError("The recording has not finished")
        return self._result


def _record(
    setup: Setup, frames: int, impacts: bool, wants_subframes: bool, dtype: DTypeLike, past: Past | None
) -> Work[Motion]:
    driver = Driver(setup, impacts)
    subframes = Subframes(driver) if wants_subframes else None
    sheet, frame = Sheet(driver, frames, subframes, dtype), past.last_frame + 1 if past else 1
    breakage = Breakage(driver, frames - 1, min(MAX_BODIES, MAX_POSES // frames))
    yield from breakage.prepare()
    if past and past.last_frame:
        driver.go_on_from(past)
    sheet.write(frame - 1, driver.start())
    if past:
        sheet.copy(past)
    if frame < frames:
        yield frame / frames
    while frame < frames and not driver.has_ended():
        yield from breakage.before_step()
        step = driver.next_step()
        due = range(frame, min(math.floor(step.end) + 1, frames))
        samples = driver.take(step, due)
        if (yield from breakage.takes_back(step)):
            continue
        for sample in samples:
            sheet.write(frame, sample)
            frame += 1
            if frame < frames:
                yield frame / frames
        if subframes and frame < frames:
            subframes.watch(driver.frame, driver.time, driver.engine.states)
        yield None
    sample = driver.engine.present()
    for rest in range(frame, frames):
        if rest == frame:
            sheet.write(rest, sample)
        else:
            sheet.repeat(rest)
        if rest + 1 < frames:
            yield (rest + 1) / frames
    yield from sheet.pose_the_unborn()
    yield from sheet.pose_the_pieces()
    motion = _motion(driver, sheet, subframes, breakage)
    return _with_records_of(past, motion) if past else motion


def _with_records_of(past: Past, motion: Motion) -> Motion:
    subframes = np.concatenate((past.subframes, motion.subframes))
    subframes = subframes[subframes["body"].argsort(kind="stable")]
    return replace(motion, impacts=np.concatenate((past.impacts, motion.impacts)), subframes=subframes)


def _sparse_zeros(shape: tuple[int, int, int], dtype: DTypeLike) -> Table:
    """Pages that are never written take no memory, so a sleeper's velocities cost none. numpy's pages are too large."""
    memory = mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize + 1, access=mmap.ACCESS_COPY)
    return np.ndarray(shape, dtype, memory)


class Sheet:
    """The rows of a motion, one for each frame."""

    def __init__(self, driver: Driver, frames: int, subframes: Subframes | None, dtype: DTypeLike) -> None:
        self._driver, self._subframes, count = driver, subframes, len(driver.roster)
        self._own_count = count
        self.positions, self.rotations = (np.zeros((frames, count, width), dtype) for width in (3, 4))
        self.velocities, self.spins = (_sparse_zeros((frames, count, 3), dtype) for _ in range(2))
        self.times, self.at_rest = np.zeros(frames), np.empty((frames, count), bool)

    def write(self, frame: int, sample: Table) -> None:
        driver, count = self._driver, len(sample)
        if count > self.at_rest.shape[1]:
            self._set_width(2 * count - self._own_count, frame)
        rows = [each[frame, :count] for each in (self.positions, self.rotations, self.velocities, self.spins)]
        doubles = [each if each.dtype == float else np.zeros(each.shape) for each in rows]
        driver.write_frame(sample, doubles)
        for each, values in zip(rows, doubles):
            if each is not values:
                each[:] = values
        self.times[frame], self.at_rest[frame, :count] = driver.clock.time_at(frame), driver.at_rest()
        if self._subframes:
            self._subframes.watch(frame, self.times[frame], sample)
            if frame:
                self._subframes.end_frame()

    def copy(self, past: Past) -> None:
        count = past.last_frame + 1
        self.positions[:count], self.rotations[:count] = past.positions, past.rotations
        self.velocities[:count], self.spins[:count] = past.linear_velocities, past.angular_velocities
        self.at_rest[:count] = ~(past.linear_velocities.any(axis=2) | past.angular_velocities.any(axis=2))
        self.times[:count] = [self._driver.clock.time_at(frame) for frame in range(count)]

    def repeat(self, frame: int) -> None:
        """The frame before, in which all is still."""
        for rows in self.positions, self.rotations, self.at_rest:
            rows[frame] = rows[frame - 1]
        self.times[frame] = self._driver.clock.time_at(frame)

    def _set_width(self, count: int, written: int) -> None:
        """Keeps the frames that have been written."""
        for name in "positions", "rotations", "velocities", "spins", "at_rest":
            rows = getattr(self, name)
            wider, kept = np.zeros((len(rows), count, *rows.shape[2:]), rows.dtype), min(count, rows.shape[1])
            wider[:written, :kept] = rows[:written, :kept]
            setattr(self, name, wider)

    def pose_the_pieces(self) -> Work[None]:
        """Until it breaks off, each is shown where it does."""
        driver, span = self._driver, slice(self._own_count, None)
        if len(driver.roster) != self.at_rest.shape[1]:
            self._set_width(len(driver.roster), len(self.times))
        for frame in range(len(self.times)):
            is_unborn = driver.lifetimes[span, 0] > frame
            if not is_unborn.any():
                break
            for rows, first in zip((self.positions, self.rotations), driver.first_poses):
                np.copyto(rows[frame, span], first[span], where=is_unborn[:, None])
            self.at_rest[frame, span] |= is_unborn
            yield None

    def pose_the_unborn(self) -> Work[None]:
        """A poured body has tried many spots, and is shown at the one where it came out."""
        driver = self._driver
        for span in (span for crowd, span in driver.roster.spans() if isinstance(crowd, Pour)):
            for frame in range(len(self.times)):
                is_unborn = driver.lifetimes[span, :1] >= frame
                if not is_unborn.any():
                    break
                for rows, first in zip((self.positions, self.rotations), driver.first_poses):
                    np.copyto(rows[frame, span], first[span], where=is_unborn)
                is_due = driver.lifetimes[span, :1] == frame
                for rows, name in (self.velocities, "linear_velocity"), (self.spins, "angular_velocity"):
                    np.copyto(rows[frame, span], driver.roster.rows[name][span] * is_due, where=is_unborn)
                yield None


def _motion(driver: Driver, sheet: Sheet, subframes: Subframes | None, breakage: Breakage) -> Motion:
    """The last step may have gone past the last frame, and what happened there is left out."""
    own, models, end = driver.roster, driver.engine.bodies, sheet.times[-1]
    return Motion(
        times=sheet.times,
        positions=sheet.positions,
        rotations=sheet.rotations,
        linear_velocities=sheet.velocities,
        angular_velocities=sheet.spins,
        at_rest=sheet.at_rest,
        gravity=np.array([value_at(driver.forcing.gravity, frame) for frame in range(len(sheet.times))]),
        names=own.names(),
        masses=models["mass"].copy(),
        centers_of_mass=own.centers,
        inertias=own.axes * models["moments"][:, None] @ own.axes.transpose(0, 2, 1),
        impacts=breakage.among(driver.impacts(end)) if driver.logs_impacts else driver.impacts(end),
        subframes=subframes.records() if subframes else np.empty(0, SUBFRAME),
        overlaps=np.array(driver.engine.overlaps, OVERLAP),
        broken_joints=driver.broken_joints(end),
        failed=driver.failed(),
        timings={"shapes": driver.setup_time} | driver.engine.timings,
        unconverged=driver.unconverged(len(sheet.times) - 1),
        lifetimes=np.where(driver.lifetimes > len(sheet.times) - 1, np.inf, driver.lifetimes),
        pieces=tuple(breakage.pieces),
        breaks=np.array(breakage.breaks, FRACTURE),
        unbreakable=np.array(sorted(breakage.unbreakable.items()), UNBREAKABLE),
    )
