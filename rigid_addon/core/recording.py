"""A run that is written down frame by frame."""

from collections.abc import Iterator

import numpy as np

from .animation import value_at
from .clock import Step
from .driver import Driver
from .motion import BREAK, IMPACT, OVERLAP, SUBFRAME, Motion, Records
from .subframes import Subframes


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
        count = len(driver.bodies)
        positions, rotations, velocities, spins = (np.empty((frames, count, width)) for width in (3, 4, 3, 3))
        times, at_rest = np.empty(frames), np.empty((frames, count), bool)
        velocities[0], spins[0] = driver.velocities()
        # Velocities at a frame are known only after the next step, which a time scale of 0 may put off.
        known = 1
        if subframes:
            subframes.watch()
        for frame in range(frames):
            if frame:
                yield frame / frames
                for step in driver.steps_until(frame):
                    driver.take(step)
                    if step.seconds and known < frame:
                        velocities[known:frame], spins[known:frame] = driver.velocities_before_step()
                        known = frame
                    if subframes:
                        subframes.watch()
                if subframes:
                    subframes.end_frame()
            positions[frame], rotations[frame] = driver.poses()
            times[frame], at_rest[frame] = driver.time, driver.at_rest()
        own = driver.frames
        self._motion = Motion(
            times=times,
            positions=positions,
            rotations=rotations,
            linear_velocities=velocities,
            angular_velocities=spins,
            at_rest=at_rest,
            gravity=np.array([value_at(driver.forcing.gravity, frame) for frame in range(frames)]),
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
        if known < frames:
            step = next(driver.steps_until(frames))
            driver.take(Step(step.start, step.end, step.seconds or driver.clock.step_size))
            velocities[known:], spins[known:] = driver.velocities_before_step()
        yield 1.0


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
