"""Breaks bodies during a run.

A step reports the blows that may be too much. If one is, the step is taken back and done again up to just before it.
There the striker pays for the cracks and the pieces take the body's place, so that the striker goes on to meet pieces.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..breaking.breakable import children_of, nearest
from ..breaking.shattering import Shattering
from ..breaking.whole import Uncuttable
from ..inputs.checks import Floats, Indices
from ..math import quaternions
from ..motion import IMPACT, Records
from ..piece import Piece
from ..pipeline.engine import Table
from ..state.bodies import ABSENT, KINEMATIC
from .background import Work
from .blows import Party, Spray, brake, scatter
from .breakables import Breakables
from .clearance import Clearance
from .clock import Step
from .driver import Driver
from .succession import Family, succeed

LEAD = 0.01  # of a step: how long before its blow a body breaks. Any nearer, and the engine takes them as touching.
WINDOW = 0.01  # of a step: blows within it break together. It doubles each time that one step is taken back.
EJECTA = 0.05  # of the energy that a crater takes beyond its cracks': what throws its pieces out
PROVED = 1.2  # times the energy of a blow that a body has borne: no lesser one is looked into again


class Verdict(NamedTuple):
    """A blow that is more than a body can bear."""

    shock: Any  # a row of `state.contacts.Shock`
    striker: int
    shattering: Shattering


class Breakage:
    def __init__(self, driver: Driver, last_frame: float, most_bodies: int) -> None:
        self._driver, self._last_frame, self._most_bodies = driver, last_frame, most_bodies
        self._breakables = Breakables(driver)
        self._clearance = Clearance(driver.engine)
        self._due: dict[int, Verdict] = {}  # by body
        self._due_frame, self._window = math.inf, WINDOW
        self._impacts: list[tuple[Any, ...]] = []
        self.pieces: list[Piece] = []
        self.breaks: list[tuple[Any, ...]] = []
        self.unbreakable = self._breakables.unbreakable

    def prepare(self) -> Work[None]:
        if self._breakables:
            self._driver.engine.watch_for_shocks()
        yield from self._breakables.prepare()

    def among(self, impacts: Records) -> Records:
        """Adds the blows that broke bodies to the engine's impacts."""
        every = np.concatenate((impacts, np.array(self._impacts, IMPACT)))
        return every[every["time"].argsort(kind="stable")]

    def takes_back(self, step: Step) -> Work[bool]:
        """After a step. If it has broken anything it is undone, and the next one will end in time for that."""
        driver, clock = self._driver, self._driver.clock
        verdicts = (yield from self._judge(driver.engine.take_shocks())) if self._breakables else {}
        if not verdicts:
            self._window = self._window if self._due else WINDOW
            return False
        driver.take_back(step)
        time = min(verdict.shock["time"] for verdict in verdicts.values()) - LEAD * clock.step_size
        # A step that was already cut short for a break is not cut again, so that this ends.
        is_now = self._due or time < step.time + LEAD * clock.step_size
        self._due_frame = step.start if is_now else clock.frame_at(time)
        self._due, self._window = self._due | verdicts, min(2 * self._window, 1.0)
        driver.end_a_step_at(self._due_frame)
        return True

    def _judge(self, shocks: Table) -> Work[dict[int, Verdict]]:
        """The first blow that is too much, and those that follow closely. Each body answers to its hardest."""
        clock, verdicts = self._driver.clock, dict[int, Verdict]()
        shocks = shocks[shocks["time"] < clock.time_at(self._last_frame)]
        while len(shocks) and not verdicts:
            is_close = shocks["time"] <= shocks["time"][0] + self._window * clock.step_size
            close, shocks = shocks[is_close], shocks[~is_close]
            for shock in close[(-close["energy"]).argsort(kind="stable")]:
                body = int(shock["body"])
                if body not in verdicts:
                    is_same_blow = (
                        (close["time"] == shock["time"]) & (close["a"] == shock["a"]) & (close["b"] == shock["b"])
                    )
                    coming = sum(each.shattering.count for each in (self._due | verdicts).values())
                    if verdict := (yield from self._try(shock, len(set(close["body"][is_same_blow])), coming)):
                        verdicts[body] = verdict
        return verdicts

    def _try(self, shock: Any, sharers: int, coming: int) -> Work[Verdict | None]:
        """`sharers` are the bodies among which the blow is divided, and `coming` the pieces that are due already."""
        roster, engine, body = self._driver.roster, self._driver.engine, int(shock["body"])
        model, own = engine.bodies[body], self._breakables[body]
        is_held = model["mass"] > 0 and engine.states["mode"][body] == KINEMATIC
        site, heading = roster.centers[body] + roster.axes[body] @ shock["site"], roster.axes[body] @ shock["heading"]
        if is_held or not 0 < model["bearable_energy"] < shock["energy"] or not own.may_break_at(site, heading):
            return None
        pair = [int(shock["a"]), int(shock["b"])]
        striker = sum(pair) - body if body in pair else max(pair, key=lambda each: engine.bodies["mass"][each])
        try:
            if len(roster) + coming + own.quota > self._most_bodies:
                raise Uncuttable(f"its pieces would take this run past its limit of {self._most_bodies:,} bodies")
            work = own.struck(site, heading, shock["energy"] / sharers, engine.bodies["radius"][striker])
            shattering = yield from work
        except Uncuttable as cause:
            self.unbreakable[int(roster.roots[body])], model["bearable_energy"] = str(cause), 0.0
            return None
        if shattering is None:
            model["bearable_energy"] = PROVED * shock["energy"] / sharers
        return Verdict(shock, striker, shattering) if shattering else None

    def before_step(self) -> Work[None]:
        if self._driver.frame >= self._due_frame:
            yield from self._break()
        self._clearance.update(self._driver.time)

    def _break(self) -> Work[None]:
        driver, engine = self._driver, self._driver.engine
        verdicts, self._due, self._due_frame = self._due, {}, math.inf
        families: list[Family] = []
        for body, verdict in verdicts.items():
            surroundings = None if engine.bodies["mass"][body] else partial(self._breakables.surroundings, body)
            families.append((body, (yield from children_of(self._breakables[body], verdict.shattering, surroundings))))
        payments = [self._pay(body, verdict) for body, verdict in verdicts.items()]
        broods = yield from succeed(driver, families)
        for family, bodies, (impulse, spare) in zip(families, broods, payments):
            verdict = verdicts[family[0]]
            self._note(family, bodies, verdict, impulse + self._scatter(family, bodies, verdict, spare))
            yield None

    def _cost(self, body: int, verdict: Verdict) -> float:
        return verdict.shattering.crack_area * self._breakables[body].fracture.crack_energy

    def _pay(self, body: int, verdict: Verdict) -> tuple[float, float]:
        """A blow that only makes a crater ends there. Returns the impulse, and the energy taken beyond the cracks'."""
        shock, cost = verdict.shock, self._cost(body, verdict)
        a, b = (Party(self._driver.engine, int(shock[side]), shock["point"]) for side in "ab")
        owed = cost if verdict.shattering.crater is None else shock["energy"]
        impulse, paid = brake(a, b, shock["normal"], shock["energy"], owed)
        return impulse, max(paid - cost, 0.0)

    def _in_world(self, piece: int, point: Floats) -> Floats:
        """From the axes of its mesh, as it breaks off."""
        positions, rotations = self._driver.first_poses
        return np.asarray(positions[piece] + quaternions.rotate(rotations[piece], point))

    def _scatter(self, family: Family, bodies: Indices, verdict: Verdict, spare: float) -> float:
        """Pieces fly on ahead of the striker, or back out of a crater. Returns the striker's impulse."""
        engine, (parent, children), (shock, striker, shattering) = self._driver.engine, family, verdict
        own, is_loose = self._breakables[parent], np.array([child.is_loose for child in children])
        self._clearance.give(bodies[is_loose], self._driver.time)
        if shattering.crater is not None:
            floor = self._in_world(bodies[0], shattering.crater)
            holder = nearest([child.own.mesh for child in children if not child.is_loose], shattering.crater[None])[0]
            spray = Spray(Party(engine, bodies[~is_loose][holder], floor), floor, math.inf, EJECTA * spare)
        elif engine.states["mode"][striker] != ABSENT:
            source = self._in_world(bodies[0], shattering.pattern.source)
            spray = Spray(Party(engine, striker, shock["point"]), source, engine.bodies["radius"][striker], 0.0)
        else:  # the striker has broken too
            return 0.0
        random = np.random.default_rng([own.fracture.seed, own.variant])
        impulse = scatter(engine, bodies[is_loose], spray, engine.bodies["mass"][parent] == 0, random)
        return impulse if spray.thrower.body == striker else 0.0

    def _note(self, family: Family, bodies: Indices, verdict: Verdict, impulse: float) -> None:
        driver, (parent, children), (shock, _, shattering) = self._driver, family, verdict
        for body, child in zip(bodies.tolist(), children):
            self._breakables[body] = child.own
            mesh, root = child.own.shown(), int(driver.roster.roots[parent])
            self.pieces.append(Piece(body, parent, root, mesh.vertices, mesh.triangles, mesh.sources.astype(np.int32)))
        site, frame = self._in_world(bodies[0], shattering.pattern.site), driver.lifetimes[parent, 1]
        self.breaks.append(
            (driver.time, frame, parent, site, self._cost(parent, verdict), shattering.crack_area, len(bodies))
        )
        a, b = sorted((shock["a"], shock["b"]))
        self._impacts.append(
            (driver.time, a, b, shock["point"], shock["normal"] * np.sign(shock["b"] - shock["a"]), impulse)
        )
