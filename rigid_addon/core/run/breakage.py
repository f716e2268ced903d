"""Breaks bodies during a run.

A step reports the blows that may be too much. If one is, the step is taken back and done again up to just before it.
There the striker pays for the cracks and the pieces take the body's place, so that the striker goes on to meet pieces.
"""

import math
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from ..breaking.breakable import children_of, nearest
from ..inputs.checks import Floats, Indices
from ..math import quaternions
from ..motion import IMPACT, Records
from ..piece import Piece
from ..state.bodies import ABSENT
from .background import Work
from .blows import Meeting, Party, Spray, radius_of, scatter
from .breakables import Breakables
from .clearance import Clearance
from .clock import Step
from .driver import Driver
from .succession import Family, succeed
from .verdicts import Judge, Verdict

LEAD = 0.01  # of a step: how long before its blow a body breaks. Any nearer, and the engine takes them as touching.
WINDOW = 0.01  # of a step: blows within it break together. It triples each time that one step is taken back.
MOST_HEARINGS = 2  # of blows on one body in one step that then turn out unable to pay for its cracks
EJECTA = 0.05  # of the energy that a crater takes beyond its cracks': what throws its pieces out


class Breakage:
    def __init__(self, driver: Driver, last_frame: float, most_bodies: int) -> None:
        self._driver, self._end = driver, driver.clock.time_at(last_frame)
        self._breakables, self._clearance = Breakables(driver), Clearance(driver.engine)
        self._judge = Judge(driver, self._breakables, most_bodies)
        self._due: dict[int, Verdict] = {}  # by body
        self._due_frame, self._window, self._dropped = math.inf, WINDOW, Counter[int]()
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

    def before_step(self) -> Work[None]:
        if self._driver.frame >= self._due_frame:
            yield from self._break()
        self._clearance.update(self._driver.time)

    def takes_back(self, step: Step) -> Work[bool]:
        """After a step. If it has broken anything it is undone, and the next one will end in time for that."""
        if not self._breakables:
            return False
        driver, shocks, length = self._driver, self._driver.engine.take_shocks(), self._driver.clock.step_size
        excused = {body for body, count in self._dropped.items() if count >= MOST_HEARINGS}
        verdicts = yield from self._judge.first_breaks(
            shocks[shocks["time"] < self._end], self._window * length, excused
        )
        if not verdicts:
            if not self._due:
                self._window, self._dropped = WINDOW, Counter()
            return False
        driver.take_back(step)
        time = min(verdict.shock["time"] for verdict in verdicts.values()) - LEAD * length
        # A step that was already cut short for a break is not cut again, so that this ends.
        self._due_frame = step.start if self._due or time < step.time + LEAD * length else driver.clock.frame_at(time)
        self._due, self._window = self._due | verdicts, min(3 * self._window, 1.0)
        driver.end_a_step_at(self._due_frame)
        return True

    def _break(self) -> Work[None]:
        engine, due, self._due, self._due_frame = self._driver.engine, self._due, {}, math.inf
        families: list[Family] = []
        settled: list[tuple[Verdict, float, float]] = []
        for body, foreseen in due.items():
            meeting = Meeting(engine, foreseen.shock)
            verdict = (
                foreseen
                if meeting.energy >= foreseen.cost
                else (yield from self._judge.weigh(foreseen.shock, meeting.energy))
            )
            if verdict is None:
                self._dropped[body] += 1
                continue
            # A blow that only makes a crater ends there.
            paid = verdict.cost if verdict.shattering.crater is None else min(meeting.energy, verdict.shock["energy"])
            settled.append((verdict, meeting.take(paid), paid - verdict.cost))
            surroundings = None if engine.bodies["mass"][body] else partial(self._breakables.surroundings, body)
            families.append((body, (yield from children_of(self._breakables[body], verdict.shattering, surroundings))))
        self._judge.close_case(verdict for verdict, _, _ in settled)
        world, broods = engine.tables.world, (yield from succeed(self._driver, families)) if families else []
        for family, bodies, (verdict, impulse, spare) in zip(families, broods, settled):
            verdict = verdict._replace(striker=engine.tables.world) if verdict.striker == world else verdict
            self._note(family, bodies, verdict)
            impulse += self._scatter(family, bodies, verdict, spare)
            if world not in (ends := (verdict.shock["a"], verdict.shock["b"])):
                normal = verdict.shock["normal"] * np.sign(ends[1] - ends[0])
                self._impacts.append((self._driver.time, *sorted(ends), verdict.shock["point"], normal, impulse))
            yield None

    def _in_world(self, piece: int, point: Floats) -> Floats:
        """From the axes of its mesh, as it breaks off."""
        positions, rotations = self._driver.first_poses
        return np.asarray(positions[piece] + quaternions.rotate(rotations[piece], point))

    def _scatter(self, family: Family, bodies: Indices, verdict: Verdict, spare: float) -> float:
        """Pieces fly on ahead of the striker, or back out of a crater. Returns the striker's impulse."""
        engine, (parent, children), (shock, striker, shattering, _) = self._driver.engine, family, verdict
        own, is_loose = self._breakables[parent], np.array([child.is_loose for child in children])
        self._clearance.give(bodies[is_loose], self._driver.time)
        if shattering.crater is not None:
            floor = self._in_world(bodies[0], shattering.crater)
            holder = nearest([child.own.mesh for child in children if not child.is_loose], shattering.crater[None])[0]
            spray = Spray(Party(engine, bodies[~is_loose][holder], floor), floor, math.inf, EJECTA * spare)
        elif engine.tables.with_world["states"]["mode"][striker] != ABSENT:
            source = self._in_world(bodies[0], shattering.pattern.source)
            spray = Spray(Party(engine, striker, shock["point"]), source, radius_of(engine, striker), 0.0)
        else:  # the striker has broken too
            return 0.0
        random = np.random.default_rng([own.fracture.seed, own.variant])
        impulse = scatter(engine, bodies[is_loose], spray, engine.bodies["mass"][parent] == 0, random)
        return impulse if spray.thrower.body == striker else 0.0

    def _note(self, family: Family, bodies: Indices, verdict: Verdict) -> None:
        driver, (parent, children), shattering = self._driver, family, verdict.shattering
        for body, child in zip(bodies.tolist(), children):
            self._breakables[body] = child.own
            mesh, root = child.own.shown(), int(driver.roster.roots[parent])
            self.pieces.append(Piece(body, parent, root, mesh.vertices, mesh.triangles, mesh.sources.astype(np.int32)))
        site, frame = self._in_world(bodies[0], shattering.pattern.site), driver.lifetimes[parent, 1]
        self.breaks.append((driver.time, frame, parent, site, verdict.cost, shattering.crack_area, len(bodies)))
