"""A run that is written down frame by frame."""

from collections.abc import Iterator

import numpy as np

from .animation import value_at
from .inputs.checks import Floats
from .motion import BREAK, IMPACT, OVERLAP, SUBFRAME, Motion, Records
from .run.clock import Step
from .run.driver import Driver
from .run.subframes import Subframes


class Recording:
    """An iterator that does one frame a turn and yields the share done. Then `motion` has the result."""

    def __init__(self, driver: Driver, frames: int, subframes: bool) -> None:
        self._motion: Motion | None = None
        self._turns = self._record(driver, frames, Subframes(driver) if subframes else None)

    def __iter__(self) -> "Recording":
        return self

    def __next__(self) -> float:
        return next(self._turns)

    @property
    def motion(self) -> Motion:
        if self._motion is None:
            raise RuntimeError("The recording has not finished")
        return self._motion

    def _record(self, driver: Driver, frames: int, subframes: Subframes | None) -> Iterator[float]:
        sheet = Sheet(driver, frames)
        for frame in range(1, frames):
            yield frame / frames
            for step in driver.steps_until(frame):
                sheet.take(step)
                if subframes:
                    subframes.watch()
            sheet.begin_row(frame)
            if subframes:
                subframes.end_frame()
        motion = _motion(driver, sheet, subframes)  # first, so that nothing past the last frame is logged
        sheet.finish()
        self._motion = motion
        yield 1.0


class Sheet:
    """The rows of a motion, one for each frame.

    The engine's exact state at a frame is known only once it has taken the next step, so a row is finished then.
    A time scale of 0 may put that off for many frames.
    """

    def __init__(self, driver: Driver, frames: int) -> None:
        self._driver, count = driver, len(driver.bodies)
        self.positions, self.rotations, self.velocities, self.spins = (
            np.empty((frames, count, n)) for n in (3, 4, 3, 3)
        )
        self.times, self.at_rest = np.zeros(frames), np.empty((frames, count), bool)
        self.positions[0], self.rotations[0] = driver.poses()
        self.at_rest[0] = driver.at_rest()
        self._begun, self._finished = 1, 0  # rows
        self._poses: Floats | None = None  # for the latest row, until they are written

    def begin_row(self, frame: int) -> None:
        self.times[frame], self.at_rest[frame] = self._driver.time, self._driver.at_rest()
        self._begun, self._poses = frame + 1, self._driver.body_poses()

    def take(self, step: Step) -> None:
        driver, unfinished = self._driver, slice(self._finished, self._begun)
        driver.take(step)
        if self._poses is not None:
            poses = driver.corrected(self._poses) if step.seconds else self._poses
            self.positions[self._begun - 1], self.rotations[self._begun - 1] = driver.poses(poses)
            self._poses = None
        if step.seconds and self._finished < self._begun:
            self.velocities[unfinished], self.spins[unfinished] = driver.velocities_before_step()
            self._finished = self._begun

    def finish(self) -> None:
        """Takes one step past the last frame."""
        if self._finished < self._begun:
            step = next(self._driver.steps_until(self._begun))
            self.take(step._replace(seconds=step.seconds or self._driver.clock.step_size))
        self.at_rest[0] &= ~(self.velocities[0].any(axis=1) | self.spins[0].any(axis=1))


def _motion(driver: Driver, sheet: Sheet, subframes: Subframes | None) -> Motion:
    own = driver.frames
    return Motion(
        times=sheet.times,
        positions=sheet.positions,
        rotations=sheet.rotations,
        linear_velocities=sheet.velocities,
        angular_velocities=sheet.spins,
        at_rest=sheet.at_rest,
        gravity=np.array([value_at(driver.forcing.gravity, frame) for frame in range(len(sheet.times))]),
        names=np.array([body.name for body in driver.bodies], str),
        masses=driver.table["mass"].copy(),
        centers_of_mass=own.centers,
        inertias=own.axes * driver.table["moments"][:, None] @ own.axes.transpose(0, 2, 1),
        impacts=_impacts(driver),
        subframes=subframes.records() if subframes else np.empty(0, SUBFRAME),
        overlaps=np.array(driver.overlaps, OVERLAP),
        broken_joints=_broken_joints(driver),
        failed=driver.failed(),
        timings={"shapes": driver.setup_time} | driver.engine.timings,
    )


def _impacts(driver: Driver) -> Records:
    log = driver.engine.impacts()
    impacts = np.empty(len(log), IMPACT)
    impacts["time"] = driver.true_times(log["time"])
    impacts["body_a"], impacts["body_b"] = np.sort((log["a"], log["b"]), axis=0)
    impacts["normal"] = log["normal"] * np.sign(log["b"] - log["a"])[:, None]
    impacts["point"], impacts["impulse"] = log["point"], log["impulse"]
    return impacts


def _broken_joints(driver: Driver) -> Records:
    joints = driver.engine.joints
    broken = np.flatnonzero(joints["broken"])
    breaks = np.empty(len(broken), BREAK)
    breaks["joint"], breaks["time"] = broken, driver.true_times(joints["broken_at"][broken])
    return np.sort(breaks, order="time")
