"""Bodies that cannot move along, or turn about, some of the world's axes. Each has a joint to the world for that."""

import numpy as np

from ..inputs.checks import Flags, Indices
from ..pipeline.engine import Engine, Table, new_joints
from ..state.bodies import DYNAMIC
from .assembly import CYCLES, attach
from .roster import Roster


class Locks:
    """Their joints come after the world's own, from the number `first` on."""

    def __init__(self, roster: Roster, first: int) -> None:
        self._bodies: Indices = np.flatnonzero(roster.rows["locks"].any(axis=1) & ~roster.rows["passive"])
        locks = roster.rows["locks"][self._bodies].reshape(-1, 2, 3)
        # Turns about two axes add up to any turn, so a lock on the third can only hold the spin, from step to step.
        self._holds_spin: Flags = locks[:, 1].sum(axis=1) == 1
        twists = (locks[:, 1] == self._holds_spin[:, None]).argmax(axis=1)  # the axis that is unlike the other two
        order = (twists[:, None, None] + np.arange(3)) % 3
        self._is_locked, self._frames = np.take_along_axis(locks, order, axis=2).reshape(-1, 6), CYCLES[twists]
        self._span = slice(first, first + len(self._bodies))

    def appended_to(self, joints: Table, world: int) -> Table:
        table = new_joints(self._span.stop)
        table[: len(joints)], own = joints, table[self._span]
        own["a"], own["b"], own["frame_a"] = world, self._bodies, self._frames
        own["axes"]["low"][self._is_locked] = own["axes"]["high"][self._is_locked] = 0.0
        return table

    def take_hold(self, engine: Engine, of_all: bool) -> None:
        """As a step begins. A body is held from where it is when the laws of motion take it over."""
        if len(self._bodies) == 0:
            return
        joints = engine.joints[self._span]
        is_new = of_all | (engine.tables.with_world["starts"]["mode"][joints["b"]] != DYNAMIC)
        chosen = np.flatnonzero(is_new | self._holds_spin)
        rows, states = joints[chosen], engine.states[joints["b"][chosen]]
        attach(rows, "b", states["position"], self._frames[chosen], states)
        rows["anchor_a"][is_new[chosen]], rows["state"]["twist"] = states["position"][is_new[chosen]], 0.0
        joints[chosen] = rows
