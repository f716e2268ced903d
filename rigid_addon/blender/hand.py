"""What the user does in live mode, kept until the simulation's next frame takes it up."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from ..core import Simulation


class Pointer(NamedTuple):
    """The line of sight through the mouse, in Blender's units."""

    origin: Sequence[float]
    direction: Sequence[float]
    forward: Sequence[float]  # of the view


class Hand:
    def __init__(self) -> None:
        self.is_playing = False  # the scene has been read, and the clock runs
        self.is_done = False
        self._click: Pointer | None = None
        self._pointer: Pointer | None = None  # while the button is down
        self._held: np.ndarray | None = None  # m: where the held point was last asked to be

    def press(self, pointer: Pointer) -> None:
        self._click = self._pointer = pointer

    def move(self, pointer: Pointer) -> None:
        if self._pointer:
            self._pointer = pointer

    def let_go(self) -> None:
        self._click = self._pointer = None

    def act(self, simulation: "Simulation", metres_per_unit: float, share: float) -> None:
        """Takes hold, drags this share of the way to the pointer, or lets go."""
        if self._click or not self._pointer:
            simulation.release()
            self._held = None
        if self._click:
            hit = simulation.ray_cast(np.multiply(self._click.origin, metres_per_unit), self._click.direction)
            if hit and not simulation.passive[hit.body]:
                simulation.grab(hit.body, hit.point)
                self._held = np.array(hit.point)
            self._click = None
        if self._held is not None:
            origin, direction, forward = np.array(self._pointer, float)
            origin *= metres_per_unit
            # The held point keeps its depth in the view.
            target = origin + direction * ((self._held - origin) @ forward / (direction @ forward))
            self._held = self._held + share * (target - self._held)
            simulation.drag(self._held)
