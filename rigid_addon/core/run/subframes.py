"""Poses between frames, for bodies whose motion one key a frame would misrepresent."""

import numpy as np

from ..inputs.checks import Floats, Indices
from ..math import quaternions
from ..motion import SUBFRAME, Records
from ..pipeline.engine import Table
from .driver import Driver

MAX_TURN = np.pi / 4  # rad between neighbouring poses
WOBBLE = 0.01  # of a body's radius: how far it may stray when its origin moves straight between poses
MAX_PARTS = 256  # of a frame


class Subframes:
    """Watches the steps without changing them, and keeps poses only where they are needed. A crowd gets none."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        # An origin at r from the centre of mass cuts across an arc of θ, and misses it by r θ² / 8.
        singles = driver.engine.bodies[: len(driver.roster.singles)]
        arm = np.linalg.norm(driver.roster.centers[: len(singles)], axis=1) / singles["radius"]
        self._parts_a_radian = np.maximum(1 / MAX_TURN, np.sqrt(arm / (8 * WOBBLE))) * (singles["mass"] > 0)
        self._moments: list[tuple[float, float]] = []  # the frame and the time of each state
        self._states: list[Floats] = []
        self._found = [np.empty(0, SUBFRAME)]

    def watch(self, frame: float, time: float, states: Table) -> None:
        """Call at every frame and at the end of every step, in order."""
        if not self._moments or frame > self._moments[-1][0]:
            self._moments.append((frame, time))
            states = states[: len(self._parts_a_radian)]
            self._states.append(np.hstack((states["position"], states["rotation"], states["spin"])))

    def end_frame(self) -> None:
        (frames, times), states = np.transpose(self._moments), np.array(self._states)
        del self._moments[:-1], self._states[:-1]
        rates = np.linalg.norm(states[..., 7:], axis=2)
        turns = np.diff(times) @ np.maximum(rates[:-1], rates[1:])
        extra = np.ceil(turns * self._parts_a_radian).clip(1, MAX_PARTS).astype(np.intp) - 1
        if extra.any():
            bodies = np.repeat(np.arange(len(extra)), extra)
            numbers = 1 + np.arange(len(bodies)) - (extra.cumsum() - extra)[bodies]
            found = np.empty(len(bodies), SUBFRAME)
            found["body"], found["frame"] = bodies, frames[0] + numbers / (extra[bodies] + 1)
            poses = _interpolate(frames, times, states, bodies, found["frame"])
            found["position"], found["rotation"] = self._driver.roster.to_mesh(*poses, bodies)
            self._found.append(found)

    def records(self) -> Records:
        found = np.concatenate(self._found)
        return found[found["body"].argsort(kind="stable")]


def _interpolate(frames: Floats, times: Floats, states: Floats, bodies: Indices, at: Floats) -> tuple[Floats, Floats]:
    step = frames.searchsorted(at) - 1
    share = ((at - frames[step]) / np.diff(frames)[step])[:, None]
    seconds = np.diff(times)[step, None]
    (x0, q0, w0), (x1, q1, w1) = (np.hsplit(states[end, bodies], (3, 7)) for end in (step, step + 1))
    # A body may turn many times within a step, so each end is carried to the moment at its own spin.
    forward = quaternions.multiply(quaternions.from_turn(share * seconds * w0), q0)
    backward = quaternions.multiply(quaternions.from_turn((share - 1) * seconds * w1), q1)
    return x0 + share * (x1 - x0), quaternions.blend(forward, backward, share)
