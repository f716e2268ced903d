"""Real pieces crumble at their edges as they part. Rigid ones that fit exactly lock like an arch, and stop any blow.

So a loose piece collides as a little smaller than it is, and grows to its size while it gets clear of the rest.
"""

import numpy as np

from ..inputs.checks import Floats, Indices
from ..pipeline.engine import Engine

FIRST_CLEARANCE = 0.03  # of its size
LAST_CLEARANCE = 0.001  # keeps the pieces that never moved from being wedged
PARTING = 1.2  # s from the one to the other


class Clearance:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._bodies: Indices = np.empty(0, np.intp)
        self._births: Floats = np.empty(0)  # s

    def give(self, bodies: Indices, time: float) -> None:
        self._bodies, self._births = (
            np.append(self._bodies, bodies),
            np.append(self._births, np.full(len(bodies), time)),
        )

    def update(self, time: float) -> None:
        """Before a step."""
        if len(self._bodies):
            left = np.maximum(1 - (time - self._births) / PARTING, 0.0)
            self._engine.rescale(self._bodies, 1 - LAST_CLEARANCE - (FIRST_CLEARANCE - LAST_CLEARANCE) * left)
            self._bodies, self._births = self._bodies[left > 0], self._births[left > 0]
