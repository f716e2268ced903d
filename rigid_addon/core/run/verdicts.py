"""Decides which of the blows that a step reports are more than their bodies can bear."""

from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import numpy as np

from ..breaking.shattering import Shattering
from ..breaking.whole import Uncuttable
from ..pipeline.engine import Table
from ..state.bodies import KINEMATIC
from .background import Work
from .blows import radius_of
from .breakables import Breakables
from .driver import Driver

PROVED = 1.2  # times the energy of a blow that a body has borne: no lesser one is looked into again
# Each break costs a step done again, and debris would cost dozens for chips that are lost in the crash.
CRASH = 0.1  # s after a blow that broke a body, or one of its pieces
FAINT = 0.05  # of that blow's energy: meanwhile its debris deals no lesser one


class Verdict(NamedTuple):
    shock: Any  # a row of `state.contacts.Shock`
    striker: int
    shattering: Shattering
    cost: float  # J, of its cracks


class Judge:
    def __init__(self, driver: Driver, breakables: Breakables, most_bodies: int) -> None:
        self._driver, self._breakables, self._most_bodies = driver, breakables, most_bodies
        self._promised = 0  # pieces, of breaks that are yet to come
        self._crashes: dict[int, tuple[float, float]] = {}  # the time and the energy of such a blow, by root

    def first_breaks(self, shocks: Table, window: float, excused: Container[int]) -> Work[dict[int, Verdict]]:
        """The first blow that is too much, and those within a window (s) of it. Each body answers to its hardest."""
        verdicts: dict[int, Verdict] = {}
        while len(shocks) and not verdicts:
            is_close = shocks["time"] <= shocks["time"][0] + window
            close, shocks = shocks[is_close], shocks[~is_close]
            for shock in close[(-close["energy"]).argsort(kind="stable")]:
                body = int(shock["body"])
                if body not in verdicts and body not in excused and not self._is_faint(shock):
                    is_same = (close["time"] == shock["time"]) & (close["a"] == shock["a"]) & (close["b"] == shock["b"])
                    if verdict := (yield from self.weigh(shock, shock["energy"] / len(set(close["body"][is_same])))):
                        verdicts[body] = verdict
                        self._promised += verdict.shattering.count
        return verdicts

    def _is_faint(self, shock: Any) -> bool:
        """Whether it is a slight blow, and all that moves in it is the debris of a crash."""
        masses = self._driver.tables.with_world["bodies"]["mass"]
        return all(self._is_lost(shock, shock[side], FAINT) for side in "ab" if masses[shock[side]] > 0)

    def _is_lost(self, shock: Any, body: int, share: float) -> bool:
        time, energy = self._crashes.get(self._driver.roster.roots[body], (0.0, 0.0))
        return bool(shock["time"] < time + CRASH and shock["energy"] < share * energy)

    def close_case(self, carried_out: Iterable[Verdict]) -> None:
        """The other verdicts have been dropped."""
        self._promised = 0
        for shock, *_ in carried_out:
            if not self._is_lost(shock, shock["body"], 1.0):
                self._crashes[self._driver.roster.roots[shock["body"]]] = shock["time"], shock["energy"]

    def weigh(self, shock: Any, energy: float) -> Work[Verdict | None]:
        """`energy` (J) is the part of the blow that falls to the body."""
        roster, engine, body = self._driver.roster, self._driver.engine, int(shock["body"])
        models, own = engine.tables.with_world["bodies"], self._breakables[body]
        is_held = models["mass"][body] > 0 and engine.states["mode"][body] == KINEMATIC
        site, heading = roster.centers[body] + roster.axes[body] @ shock["site"], roster.axes[body] @ shock["heading"]
        if is_held or not 0 < models["bearable_energy"][body] < energy or not own.may_break_at(site, heading):
            return None
        striker = max((int(shock[side]) for side in "ab"), key=lambda each: (each != body, models["mass"][each]))
        try:
            if len(roster) + self._promised + own.quota > self._most_bodies:
                raise Uncuttable(f"its pieces would take this run past its limit of {self._most_bodies:,} bodies")
            ground = np.empty((0, 3, 3)) if models["mass"][body] else self._breakables.surroundings(body)
            shattering = yield from own.struck(site, heading, energy, radius_of(engine, striker), ground)
        except Uncuttable as cause:
            self._breakables.unbreakable[int(roster.roots[body])], models["bearable_energy"][body] = str(cause), 0.0
            return None
        if shattering is None:
            models["bearable_energy"][body] = PROVED * energy
            return None
        return Verdict(shock, striker, shattering, shattering.crack_area * own.fracture.crack_energy)
