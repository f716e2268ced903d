"""When each body comes into the world, and when it is the laws of motion that move it."""

import numpy as np

from ..inputs.checks import Flags, Floats, Indices
from ..pipeline.engine import BodyTables, Engine
from ..pour import Pour
from ..state.bodies import ABSENT, DYNAMIC, KINEMATIC, STATIC, WAITING
from .assembly import launch
from .clock import Step
from .kinematics import Kinematics
from .roster import EVERY, Roster


class Entrances:
    """An active body is held until its release, and whenever it is `animated`. Poured ones are left to their spouts."""

    def __init__(self, roster: Roster) -> None:
        self._roster, rows = roster, roster.rows
        self._is_active, may_return = ~rows["passive"], roster.ever_has("animated") & ~rows["passive"]
        self.is_animated: Flags = may_return | (rows["passive"] & roster.ever_has("growth"))
        self.is_animated[roster.deforming()] = True
        frames = rows["release_frame"].copy()
        for keys in roster.tracks():
            self.is_animated[keys.bodies] = True
            by_default = np.where(rows["passive"][keys.bodies], 0, keys.frames[-1])
            frames[keys.bodies] = np.where(np.isnan(frames[keys.bodies]), by_default, frames[keys.bodies])
        is_switched = may_return & np.isnan(rows["release_frame"])
        frames[is_switched] = np.where(rows["animated"][is_switched], 0, np.nan)
        self._frames = np.nan_to_num(frames).clip(min=0)
        is_late = rows["appears"] & (self._frames > 0)
        self._is_due = is_late | (self._is_active & ~np.isnan(frames))
        self._next_frame = self._frames.min(where=self._is_due, initial=np.inf)
        self._is_fresh = self._is_due & self._is_active  # it has yet to be let go for the first time
        self.starts_held: Flags = self._is_due | rows["passive"]
        self.release_frames: Floats = np.where(rows["passive"] | may_return, np.inf, self._frames)
        self.arrival_frames: Floats = np.where(is_late, self._frames, 0.0)
        for crowd, span in roster.spans():
            if isinstance(crowd, Pour):
                self.arrival_frames[span] = np.inf

    @property
    def are_over(self) -> bool:
        return bool(self._next_frame == np.inf)

    def turning_points(self) -> Floats:
        return np.unique(self._frames[self._is_due])

    def open(self, tables: BodyTables) -> None:
        """Gives every body its mode at the start."""
        rows = self._roster.rows
        modes = np.where(self._is_due, KINEMATIC, np.where(rows["waits_for_hit"], WAITING, DYNAMIC))
        modes = np.where(self._is_active, modes, np.where(self.is_animated, KINEMATIC, STATIC))
        tables.states["mode"] = np.where(self.arrival_frames > 0, ABSENT, modes)
        free = np.flatnonzero(tables.states["mode"] == DYNAMIC)
        launch(tables, free, rows["linear_velocity"][free], rows["angular_velocity"][free])

    def begin_step(self, engine: Engine, kinematics: Kinematics | None, step: Step, switched: bool) -> bool:
        """`switched` says that some bodies' `animated` may have changed. Returns whether anything may have."""
        if step.start < self._next_frame and not switched:
            return False
        due = np.flatnonzero(self._is_due & (self._frames <= step.start))
        self._is_due[due] = False
        self._next_frame = self._frames.min(where=self._is_due, initial=np.inf)
        engine.states["mode"][due] = np.where(self._is_active[due] | self.is_animated[due], KINEMATIC, STATIC)
        if not self._is_active[due].all():
            engine.wake(EVERY)  # a sleeper does not feel what stands still
        count = len(self._frames)
        modes, animated = engine.states["mode"][:count], self._roster.rows["animated"][:count]
        caught = np.flatnonzero(animated & np.isin(modes, (DYNAMIC, WAITING)))
        self._let_go(engine, kinematics, step, self._is_active & (modes == KINEMATIC) & ~self._is_due & ~animated)
        if kinematics and len(caught):
            modes[caught], engine.states["lag"][caught] = KINEMATIC, 0.0
            kinematics.take_hold(engine, caught)
        return True

    def _let_go(self, engine: Engine, kinematics: Kinematics | None, step: Step, chosen: Flags) -> None:
        """Start velocities, and waiting for a hit, are for the first time only."""
        bodies: Indices = np.flatnonzero(chosen)
        rows, is_fresh = self._roster.rows[bodies], self._is_fresh[bodies, None]
        velocity, spin = rows["linear_velocity"] * is_fresh, rows["angular_velocity"] * is_fresh
        if kinematics:
            shift, turn = kinematics.let_go(bodies, step.start)
            frames_a_second = (step.end - step.start) / step.seconds
            velocity, spin = velocity + frames_a_second * shift, spin + frames_a_second * turn
        waits = rows["waits_for_hit"][:, None] & is_fresh
        engine.states["mode"][bodies], self._is_fresh[bodies] = np.where(waits[:, 0], WAITING, DYNAMIC), False
        launch(engine.tables, bodies, velocity * ~waits, spin * ~waits)
        engine.wake(bodies)
