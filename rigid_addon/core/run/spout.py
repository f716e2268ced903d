"""Brings a pour's bodies into the world, as they fall due and as there is room for them."""

import math

import numpy as np

from ..inputs.checks import Flags, Floats, Indices
from ..pipeline.engine import Engine
from ..pour import Pour
from ..state.bodies import ABSENT, DYNAMIC
from .assembly import launch
from .clock import Step
from .roster import Roster

SPARE_TRIES = 3  # in a step, beyond as many bodies as would cover the emitter


class Spout:
    """Each step, those that are overdue try a random spot and turn. The engine sends back any that is blocked."""

    def __init__(self, pour: Pour, span: slice, roster: Roster) -> None:
        self.pour, self._rows = pour, roster.rows
        self._waiting, self._first = np.arange(span.start, span.stop), span.start
        self._random = np.random.default_rng([pour.seed, 1])
        self._trying: Indices = self._waiting[:0]

    @property
    def is_empty(self) -> bool:
        return len(self._waiting) == 0

    def skip(self, is_out: Flags) -> Indices:
        """Leaves out, and returns, those of its bodies that are out already."""
        born, self._waiting = self._waiting[is_out[self._waiting]], self._waiting[~is_out[self._waiting]]
        return born

    def offer(self, engine: Engine, step: Step) -> Indices:
        """Returns the bodies that try to come out in this step."""
        due_count = self.pour.due_frames.searchsorted(step.start, side="right")
        overdue = self._waiting[: self._waiting.searchsorted(self._first + due_count)]
        self._poses = np.empty((0, 3)), np.empty((0, 4))
        if len(overdue):
            footprint = math.pi * np.mean(engine.bodies["size"][overdue] ** 2)
            overdue = overdue[: int(min(self.pour.areas(step.start).sum() / footprint, len(overdue))) + SPARE_TRIES]
            turns = self._random.normal(size=(len(overdue), 4))
            turns /= np.linalg.norm(turns, axis=1, keepdims=True)
            rows, pull = self._rows[overdue], engine.bodies["acceleration"][overdue]
            ages = self._ages(overdue, engine.bodies["size"][overdue], step)
            flown = ages * (rows["linear_velocity"] + pull * ages / 2)
            self._poses = self.pour.spots(self._random, len(overdue), step.start) + flown, turns
            engine.states["position"][overdue], engine.states["rotation"][overdue] = self._poses
            engine.states["mode"][overdue] = DYNAMIC
            launch(engine.tables, overdue, rows["linear_velocity"] + pull * ages, rows["angular_velocity"])
        self._trying = overdue
        return overdue

    def _ages(self, bodies: Indices, sizes: Floats, step: Step) -> Floats:
        """s since each fell due, or a stream would come in layers. None starts far enough on to skip a wall."""
        lateness = (step.start - self.pour.due_frames[bodies - self._first]) / (step.end - step.start)
        ways = np.linalg.norm(self._rows["linear_velocity"][bodies], axis=1) * step.seconds
        return np.asarray(lateness.round(9) % 1 * step.seconds / np.maximum(ways / (2 * sizes), 1))[:, None]

    def take_back(self, engine: Engine) -> tuple[Indices, Floats, Floats]:
        """After the step. Returns those that came out, and the poses of their body frames as they did."""
        is_out = engine.states["mode"][self._trying] != ABSENT
        blocked, born = self._trying[~is_out], self._trying[is_out]
        launch(engine.tables, blocked, np.zeros((len(blocked), 3)), np.zeros((len(blocked), 3)))
        self._waiting = np.concatenate((blocked, self._waiting[len(self._trying) :]))
        return born, self._poses[0][is_out], self._poses[1][is_out]
