"""A run that keeps only the poses in which the bodies come to rest."""

from dataclasses import dataclass, field

import numpy as np

from .inputs.checks import Floats, Indices
from .motion import UNCONVERGED, Records
from .run.background import Turns, Work
from .run.driver import Driver, Setup


@dataclass(frozen=True, eq=False)
class Settled:
    positions: Floats  # (bodies, 3) m, of each mesh's own origin
    rotations: Floats  # (bodies, 4)
    unsettled: Indices  # active bodies that were still moving or held at the time limit, or had failed
    time: float  # s of simulated time that it took
    unconverged: Records = field(default_factory=lambda: np.empty(0, UNCONVERGED))  # as in a Motion
    absent: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # bodies that had not come in by then


class Settling(Turns[Settled]):
    """Iterating gives one frame a turn and yields the share of the time limit used. Then `settled` has the result."""

    def __init__(self, setup: Setup, last_frame: float) -> None:
        super().__init__(_settle(setup, last_frame))

    @property
    def settled(self) -> Settled:
        if self._result is None:
            raise RuntimeError("The settling has not finished")
        return self._result


def _settle(setup: Setup, last_frame: float) -> Work[Settled]:
    driver, frame = Driver(setup), 0
    driver.end_a_step_at(last_frame)
    while driver.frame < last_frame:
        yield None
        driver.take(driver.next_step())
        if driver.at_rest().all() and not driver.held().any():
            break
        while frame + 1 <= driver.frame:
            frame += 1
            yield frame / last_frame
    unsettled = np.flatnonzero(~driver.at_rest() & (driver.engine.bodies["mass"] > 0) | driver.held())
    positions, rotations = driver.mesh_poses(driver.engine.present())
    absent = np.flatnonzero(~driver.present(driver.frame))
    unsettled = np.setdiff1d(np.union1d(unsettled, driver.failed()), absent)
    return Settled(positions, rotations, unsettled, driver.time, driver.unconverged(last_frame), absent)
