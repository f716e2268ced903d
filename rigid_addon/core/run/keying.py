"""The settings of bodies and joints that change from frame to frame."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..animation import Keyed
from ..crowd import SWITCHES
from ..inputs.checks import Flags, Floats, Indices
from ..joint import Joint
from ..pipeline.engine import BodyTables, Engine, Table
from ..state.bodies import ABSENT, DYNAMIC
from .assembly import MATERIAL, gripping, surface_velocities
from .clock import Step
from .roster import EVERY, Roster

SWITCHED_OFF = -np.inf  # in place of the time at which a joint broke


class Sheet(NamedTuple):
    """One setting of all that have it keyed at the same frames."""

    name: str
    keyed: Keyed  # a column for each that was keyed
    rows: Indices  # of the bodies or joints
    columns: Indices  # one for each of those


def _sheets(settings: Iterable[tuple[str, Keyed, slice]]) -> list[Sheet]:
    alike: dict[tuple[str, bytes], list[tuple[Keyed, Indices]]] = {}
    for name, keyed, span in settings:
        alike.setdefault((name, keyed.frames.tobytes()), []).append((keyed, np.arange(span.start, span.stop)))
    sheets = []
    for (name, _), members in alike.items():
        keys, rows = zip(*members)
        together = Keyed(keys[0].frames, np.stack([keyed.values for keyed in keys], axis=1))
        columns = np.arange(len(rows)).repeat([len(each) for each in rows])
        sheets.append(Sheet(name, together, np.concatenate(rows), columns))
    return sheets


class Keying:
    """Keeps the roster's rows and the engine's tables up to date. Pieces have the keys of what they were part of."""

    def __init__(self, roster: Roster, joints: Sequence[Joint]) -> None:
        self._roster, self._sheets = roster, _sheets(roster.keyed())
        self._joint_sheets = _sheets(
            ("enabled", joint.enabled, slice(index, index + 1))
            for index, joint in enumerate(joints)
            if isinstance(joint.enabled, Keyed)
        )
        self._enabled: Flags = np.array(
            [joint.enabled.held_at(0) if isinstance(joint.enabled, Keyed) else joint.enabled for joint in joints], bool
        )
        self._has_held = self._enabled.copy()
        every = self._sheets + self._joint_sheets
        self.last_change = max((sheet.keyed.changes().max(initial=-1) for sheet in every), default=-1.0)  # frames

    def turning_points(self) -> Floats:
        """The frames at which a switch is thrown."""
        switches = [sheet for sheet in self._sheets if sheet.name in SWITCHES] + self._joint_sheets
        return np.concatenate([[], *(sheet.keyed.changes() for sheet in switches)])

    def fastening_frames(self) -> Floats:
        """The first whole frame from each time that a body gets glue or loses it, or a joint is switched."""
        glues = (Keyed(keyed.frames, (keyed.values > 0) * 1.0) for name, keyed, *_ in self._sheets if name == "glue")
        switches = (sheet.keyed.changes() for sheet in self._joint_sheets)
        return np.unique(np.ceil(np.concatenate([[], *(glue.changes() for glue in glues), *switches])))

    def take_in(self, first: int) -> None:
        """The pieces from this one on, which have just been added."""
        roots = self._roster.roots
        for number, sheet in enumerate(self._sheets):
            pieces = first + np.flatnonzero(np.isin(roots[first:], sheet.rows))
            columns = np.append(sheet.columns, sheet.columns[sheet.rows.searchsorted(roots[pieces])])
            self._sheets[number] = sheet._replace(rows=np.append(sheet.rows, pieces), columns=columns)

    def begin_step(self, engine: Engine, step: Step, but: str = "") -> bool:
        """Returns whether a switch has been thrown. `but` names a setting that is left as it is."""
        switched, settings = False, self._roster.rows
        for name, keyed, bodies, columns in self._sheets:
            if name == but:
                continue
            now = keyed.held_at(step.start) if name in SWITCHES else keyed.at((step.start + step.end) / 2)
            is_new = (settings[name][bodies] != now[columns]).reshape(len(bodies), -1).any(axis=1)
            if is_new.any():
                settings[name][bodies] = now[columns]
                self._tell(engine, name, bodies[is_new])
                switched |= name in SWITCHES
        for _, keyed, joints, columns in self._joint_sheets:
            now = keyed.held_at(step.start)[columns]
            switched |= bool((self._enabled[joints] != now).any())
            self._enabled[joints] = now
        return switched

    def _tell(self, engine: Engine, name: str, bodies: Indices) -> None:
        values, wet = self._roster.rows[name][bodies], bodies[:0]
        if name == "glue":
            wet = bodies[engine.bodies["glue"][bodies] == 0]
        if name in MATERIAL:
            engine.bodies[name][bodies] = values
        if name == "surface_velocity":
            engine.bodies[name][bodies] = surface_velocities(self._roster, bodies)
        if name == "growth":
            engine.rescale(bodies, values)
        # Sleepers are told of changes only by the bodies that push them.
        engine.wake(bodies if name != "groups" and (engine.states["mode"][bodies] == DYNAMIC).all() else EVERY)
        if len(wet):
            engine.let_glue_set(wet)

    def switch_joints(self, table: Table, tables: BodyTables) -> Indices:
        """A joint acts while it is enabled and both of its bodies are there. Returns the bodies that this concerns."""
        joints = table[: len(self._enabled)]
        is_absent, broken_at = tables.with_world["states"]["mode"] == ABSENT, joints["state"]["broken_at"]
        is_on = self._enabled & ~is_absent[joints["a"]] & ~is_absent[joints["b"]]
        thrown = np.isinf(broken_at) & (is_on != (broken_at == np.inf))
        broken_at[thrown], joints["state"]["force"][thrown] = np.where(is_on[thrown], np.inf, SWITCHED_OFF), 0.0
        is_late = thrown & is_on & ~self._has_held & ~joints["radial"]
        joints[is_late], self._has_held = gripping(joints[is_late], tables), self._has_held | is_on
        return np.setdiff1d([joints["a"][thrown], joints["b"][thrown]], tables.world)
