"""The impulses of a break. Each keeps momentum and angular momentum, and together they only ever take energy."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..geometry.topology import units
from ..inputs.checks import Floats, Indices
from ..math import quaternions
from ..pipeline.engine import BodyTables, Engine
from ..state.bodies import DYNAMIC, WAITING
from .assembly import launch

TUMBLE = 0.2  # of a loose piece's speed: how fast its rim goes round, along each axis
FALLOFF = 1.5  # the power of the share of the energy that reaches a loose piece, as which its speed goes


def inertias_of(tables: BodyTables, bodies: Any) -> Floats:
    """R I₀ Rᵀ, for each."""
    columns = quaternions.rotate(tables.states["rotation"][bodies][:, None], np.eye(3))
    return np.einsum("bki,bk,bkj->bij", columns, tables.bodies["moments"][bodies], columns)


class Party:
    """One body at the point of a blow."""

    def __init__(self, engine: Engine, body: int, point: Floats) -> None:
        self._engine, self.body, self.point, state = engine, body, point, engine.tables.with_world["states"][body]
        self._arm, self.is_movable = point - state["position"], state["mode"] in (DYNAMIC, WAITING)
        self.mobility = np.zeros((3, 3))  # the point's change of velocity for an impulse there
        if self.is_movable:
            self._mass, self._inertia = engine.bodies["mass"][body], inertias_of(engine.tables, [body])[0]
            lever = np.cross(self._arm, np.eye(3))
            self.mobility = np.eye(3) / self._mass + lever @ np.linalg.solve(self._inertia, lever.T)

    @property
    def velocity(self) -> Floats:
        now = self._engine.present(self.body)
        return np.asarray(now["velocity"] + np.cross(now["spin"], self._arm))

    def push(self, impulse: Floats) -> None:
        if self.is_movable:
            state, turn = self._engine.states[self.body], np.linalg.solve(self._inertia, np.cross(self._arm, impulse))
            state["mode"] = DYNAMIC
            launch(self._engine.tables, self.body, state["velocity"] + impulse / self._mass, state["spin"] + turn)
            self._engine.wake(self.body)


def radius_of(engine: Engine, body: int) -> float:
    return math.inf if body == engine.tables.world else float(engine.bodies["radius"][body])


class Meeting:
    """The two bodies that a row of `state.contacts.Shock` is between."""

    def __init__(self, engine: Engine, shock: Any) -> None:
        self._a, self._b = (Party(engine, int(shock[side]), shock["point"]) for side in "ab")
        self._normal = normal = shock["normal"]
        self._approach = max(float((self._a.velocity - self._b.velocity) @ normal), 0.0)
        self._mobility = float(normal @ (self._a.mobility + self._b.mobility) @ normal)
        self.energy = self._approach**2 / (2 * self._mobility) if self._mobility else 0.0  # J, in their approach

    def take(self, energy: float) -> float:
        """Slows them by the impulse j for which j v − w j²/2 = E, and returns that."""
        impulse = self._approach * (1 - math.sqrt(max(1 - energy / self.energy, 0.0))) / self._mobility
        self._a.push(-impulse * self._normal)
        self._b.push(impulse * self._normal)
        return impulse


def rigid_motion(
    tables: BodyTables, bodies: Indices, momentum: Floats, moment: Floats, about: Floats
) -> tuple[Floats, Floats]:
    """The velocities and spins with which some bodies move as one, with this P and this L about a point."""
    masses, positions = tables.bodies["mass"][bodies], tables.states["position"][bodies]
    centre = masses @ positions / masses.sum()
    arms = positions - centre
    spread = arms.T * masses @ arms
    inertia = inertias_of(tables, bodies).sum(axis=0) + np.trace(spread) * np.eye(3) - spread
    spin = np.linalg.solve(inertia, moment - np.cross(centre - about, momentum))
    return momentum / masses.sum() + np.cross(spin, arms), np.tile(spin, (len(bodies), 1))


class Spray(NamedTuple):
    """How loose pieces are flung apart as the cracks run."""

    thrower: Party  # takes the opposite impulse
    source: Floats  # m: they fly away from here
    reach: float  # m from the thrower's point, beyond which they are slower
    energy: float  # J that has been taken from the blow for this


def scatter(engine: Engine, loose: Indices, spray: Spray, is_held: bool, random: np.random.Generator) -> float:
    """Adds velocities s δ. `is_held` says that the ground can take up a moment. Returns the impulse.

    With u the approach and w the mobility along δ, s = u/w is a dead impact, and √(2E/w) more adds the energy E.
    """
    tables, thrower = engine.tables, spray.thrower
    models, states, inertias = tables.bodies[loose], tables.states[loose], inertias_of(tables, loose)
    masses, arms = models["mass"], states["position"] - thrower.point
    weights = (1 + (arms**2).sum(axis=1, keepdims=True) / spray.reach**2) ** -FALLOFF
    shifts = weights * units(states["position"] - spray.source)
    turns = weights * TUMBLE * random.normal(size=shifts.shape) / models["radius"][:, None]
    if not is_held:
        moment = masses @ np.cross(arms, shifts) + np.einsum("bij,bj->i", inertias, turns)
        more_shifts, more_turns = rigid_motion(tables, loose, np.zeros(3), -moment, thrower.point)
        shifts, turns = shifts + more_shifts, turns + more_turns
    pushes, twists = masses[:, None] * shifts, np.einsum("bij,bj->bi", inertias, turns)
    impulse = pushes.sum(axis=0)
    now = engine.present(loose)
    approach = impulse @ thrower.velocity - (pushes * now["velocity"]).sum() - (twists * now["spin"]).sum()
    mobility = (pushes * shifts).sum() + (twists * turns).sum() + impulse @ thrower.mobility @ impulse
    share = max(approach / mobility + math.sqrt(2 * spray.energy / mobility), 0.0)
    launch(tables, loose, states["velocity"] + share * shifts, states["spin"] + share * turns)
    thrower.push(-share * impulse)
    return float(share * np.linalg.norm(impulse))
