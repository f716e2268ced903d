"""What acts on bodies from outside the engine: gravity, force fields, targets and keyed motors."""

from collections.abc import Sequence

import numpy as np

from ..animation import Keyed, value_at
from ..field import Field
from ..inputs.checks import Floats, Indices, Vector
from ..joint import Joint
from ..pipeline.engine import Engine
from ..state.bodies import DYNAMIC, WAITING
from .assembly import engine_axes
from .clock import Step
from .following import Following

NOTICED_CHANGE = 1e-3  # of its acceleration: what it takes to wake a sleeper


class Forcing:
    """Gives each body one acceleration for the coming step, and each keyed motor one speed."""

    def __init__(
        self,
        gravity: Vector | Keyed,
        fields: Sequence[Field],
        joints: Sequence[Joint],
        following: Following | None,
        engine: Engine,
    ) -> None:
        self.gravity, self._following = gravity, following
        self._fields, self._engine = tuple(fields), engine
        self._motors = [
            (index, number, axis.motor_speed)
            for index, joint in enumerate(joints)
            for number, axis in enumerate(engine_axes(joint)[0])
            if isinstance(axis.motor_speed, Keyed)
        ]
        by_rank = engine.bodies["rank"].argsort()  # a matrix product may round a row by its place
        self._active = by_rank[engine.bodies["mass"][by_rank] > 0]
        engine.bodies["acceleration"][self._active] = value_at(gravity, 0)
        self._pull_when_awake = engine.bodies["acceleration"][self._active]

    def take_in(self, first: int, frame: float) -> None:
        """The bodies from this one on, which have just been added."""
        active = first + np.flatnonzero(self._engine.bodies["mass"][first:] > 0)
        self._engine.bodies["acceleration"][active] = value_at(self.gravity, frame)
        self._active = np.append(self._active, active)
        self._pull_when_awake = np.vstack((self._pull_when_awake, self._engine.bodies["acceleration"][active]))

    def is_steady_from(self, frame: float) -> bool:
        targets_move = self._following is not None and frame < self._following.last_frame
        return not (self._motors or self._fields or isinstance(self.gravity, Keyed) or targets_move)

    def begin_step(self, step: Step) -> None:
        frame = (step.start + step.end) / 2
        for index, number, keyed in self._motors:
            joint, speed = self._engine.joints[index], keyed.at(frame)
            if joint["axes"]["motor_speed"][number] != speed:
                joint["axes"]["motor_speed"][number] = speed
                self._engine.wake([body for body in (joint["a"], joint["b"]) if body != self._engine.tables.world])
        if self._fields or self._following or isinstance(self.gravity, Keyed):
            # A force too great for floating point is left for the engine to find, which freezes that body.
            with np.errstate(over="ignore", invalid="ignore"):
                self._accelerate(frame, step.seconds)
                if self._following:
                    self._following.steer(self._engine, step)

    def _accelerate(self, frame: float, seconds: float) -> None:
        table, active = self._engine.bodies, self._active
        asleep, masses = self._engine.tables.rests["asleep"][active], table["mass"][active, None]
        now = self._engine.present()[active]
        velocities = now["velocity"]
        midway = now["position"] + seconds / 2 * velocities
        pull = np.zeros_like(midway) + value_at(self.gravity, frame)
        linear, quadratic = np.zeros((2, len(active), 1))
        for field in self._fields:
            push, linear_drag, quadratic_drag = field.push_and_drag(frame, midway)
            if field.wakes:
                self._free(active[push.any(axis=1)])
            pull += push / masses
            linear += linear_drag / masses
            quadratic += quadratic_drag / masses
        table["acceleration"][active] = _with_drag(pull, linear, quadratic, velocities, seconds)

        change = np.abs(pull - self._pull_when_awake).max(axis=1)
        undisturbed = asleep & (change <= NOTICED_CHANGE * np.abs(self._pull_when_awake).max(axis=1))
        self._engine.wake(active[asleep & ~undisturbed])
        self._pull_when_awake[~undisturbed] = pull[~undisturbed]

    def _free(self, bodies: Indices) -> None:
        modes = self._engine.states["mode"]
        waiting = bodies[modes[bodies] == WAITING]
        modes[waiting] = DYNAMIC
        self._engine.wake(waiting)


def _with_drag(a: Floats, linear: Floats, quadratic: Floats, v: Floats, h: float) -> Floats:
    """The mean of v' = a − (linear + quadratic |v|) v over a step h. It is stable however strong the drag."""
    # The speed s at mid-step, by a backward Euler step: s (1 + (linear + quadratic s) h/2) = |v + a h/2|
    undragged = np.linalg.norm(v + h / 2 * a, axis=1, keepdims=True)
    b = 1 + h / 2 * np.maximum(linear, 0)
    speed = 2 * undragged / (b + np.sqrt(b * b + 2 * h * np.maximum(quadratic, 0) * undragged))
    # With k held, Δv = (a − k v) (1 − exp(−k h)) / k exactly.
    k = linear + quadratic * speed
    return np.asarray((a - k * v) * np.divide(-np.expm1(-k * h), k * h, out=np.ones_like(k), where=k != 0))
