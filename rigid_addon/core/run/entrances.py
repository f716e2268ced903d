"""When each body comes into the world, and when the laws of motion take it over."""

import numpy as np

from ..inputs.checks import Flags, Floats, Indices
from ..pipeline.engine import BodyTables, Engine, Table
from ..pour import Pour
from ..state.bodies import ABSENT, DYNAMIC, KINEMATIC, STATIC, WAITING
from .assembly import launch
from .clock import Step
from .kinematics import Kinematics
from .roster import EVERY, Roster

NOT_YET = -np.inf  # in place of the time at which a joint broke, while one of its bodies is absent


class Entrances:
    """Poured bodies are left absent, for their spouts to bring in."""

    def __init__(self, roster: Roster) -> None:
        self._rows = rows = roster.rows
        self.is_animated: Flags = np.zeros(len(roster), bool)
        self.is_animated[roster.deforming()] = True
        frames = rows["release_frame"].copy()
        for keys in roster.tracks():
            self.is_animated[keys.bodies] = True
            by_default = np.where(rows["passive"][keys.bodies], 0, keys.frames[-1])
            frames[keys.bodies] = np.where(np.isnan(frames[keys.bodies]), by_default, frames[keys.bodies])
        self._frames = np.nan_to_num(frames).clip(min=0)
        self._is_late = rows["appears"] & (self._frames > 0)
        self._is_due = self._is_late | (~rows["passive"] & ~np.isnan(frames))
        self.release_frames: Floats = np.where(rows["passive"], np.inf, self._frames)
        self.arrival_frames: Floats = np.where(self._is_late, self._frames, 0.0)
        for crowd, span in roster.spans():
            if isinstance(crowd, Pour):
                self.arrival_frames[span] = np.inf

    @property
    def are_over(self) -> bool:
        return not self._is_due.any()

    def turning_points(self) -> Floats:
        return np.unique(self._frames[self._is_due])

    def open(self, tables: BodyTables) -> None:
        """Gives every body its mode at the start."""
        modes = np.where(self._is_due, KINEMATIC, self._own_modes(EVERY))
        tables.states["mode"] = np.where(self.arrival_frames > 0, ABSENT, modes)
        free = np.flatnonzero(tables.states["mode"] == DYNAMIC)
        launch(tables, free, self._rows["linear_velocity"][free], self._rows["angular_velocity"][free])

    def begin_step(self, engine: Engine, kinematics: Kinematics | None, step: Step) -> None:
        due = np.flatnonzero(self._is_due & (self._frames <= step.start))
        if len(due) == 0:
            return
        self._is_due[due], engine.states["mode"][due] = False, self._own_modes(due)
        active = due[~self._rows["passive"][due]]
        velocity, spin = self._rows["linear_velocity"][active], self._rows["angular_velocity"][active]
        if kinematics:
            shift, turn = kinematics.let_go(active)
            frames_a_second = (step.end - step.start) / step.seconds
            velocity, spin = velocity + frames_a_second * shift, spin + frames_a_second * turn
        is_free = ~self._rows["waits_for_hit"][active, None]
        launch(engine.tables, active, velocity * is_free, spin * is_free)
        engine.wake(active if len(active) == len(due) else EVERY)  # a sleeper does not feel what stands still
        if self._is_late[due].any():
            hold_back_joints(engine.joints, engine.tables)

    def _own_modes(self, which: Indices | slice) -> Indices:
        passive_modes = np.where(self.is_animated[which], KINEMATIC, STATIC)
        active_modes = np.where(self._rows["waits_for_hit"][which], WAITING, DYNAMIC)
        return np.where(self._rows["passive"][which], passive_modes, active_modes)


def hold_back_joints(joints: Table, tables: BodyTables) -> None:
    """A joint acts only once both of its bodies are there."""
    is_absent, broken_at = tables.with_world["states"]["mode"] == ABSENT, joints["state"]["broken_at"]
    broken_at[broken_at == NOT_YET] = np.inf
    broken_at[(broken_at == np.inf) & (is_absent[joints["a"]] | is_absent[joints["b"]])] = NOT_YET
