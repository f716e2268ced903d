"""A run that keeps only the poses in which the bodies come to rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .inputs.checks import Floats, Indices
from .motion import UNCONVERGED, Records
from .run.driver import Driver


@dataclass(frozen=True, eq=False)
class Settled:
    positions: Floats  # (bodies, 3) m, of each mesh's own origin
    rotations: Floats  # (bodies, 4)
    unsettled: Indices  # active bodies that were still moving or held at the time limit, or had failed
    time: float  # s of simulated time that it took
    unconverged: Records = field(default_factory=lambda: np.empty(0, UNCONVERGED))  # as in a Motion


class Settling:
    """Iterating does one frame a turn and yields the share of the time limit used. Then `settled` has the result."""

    def __init__(self, driver: Driver, last_frame: float) -> None:
        self._settled: Settled | None = None
        self._turns = self._settle(driver, last_frame)

    def __iter__(self) -> "Settling":
        return self

    def __next__(self) -> float:
        return next(self._turns)

    @property
    def settled(self) -> Settled:
        if self._settled is None:
            raise RuntimeError("The settling has not finished")
        return self._settled

    def _settle(self, driver: Driver, last_frame: float) -> Iterator[float]:
        driver.end_a_step_at(last_frame)
        frame = 0
        while driver.frame < last_frame:
            driver.take(driver.next_step())
            if driver.at_rest().all() and not driver.held().any():
                break
            while frame + 1 <= driver.frame:
                frame += 1
                yield frame / last_frame
        unsettled = np.flatnonzero(~driver.at_rest() & (driver.engine.bodies["mass"] > 0) | driver.held())
        positions, rotations = (poses.copy() for poses in driver.mesh_poses(driver.engine.states))
        unsettled = np.union1d(unsettled, driver.failed())
        self._settled = Settled(positions, rotations, unsettled, driver.time, driver.unconverged(last_frame))
        yield 1.0
