"""The compiled engine, as Python sees it: tables of bodies and joints, and a step."""

import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..collision.loading import load_colliders, measure_colliders
from ..compiled import lists, team
from ..compiled.decorators import Task, compile_tasks
from ..compiled.records import dtype_of
from ..geometry.collider import Collider
from ..state.bodies import Body
from ..state.joints import Joint
from ..state.scene import Scene
from ..state.tolerances import VISIBLE_OVERLAP
from ..state.workspace import Workspace
from .preparation import size_bodies
from .step import look_around, step

Table = NDArray[Any]

TEAM_WORK = 64  # moving bodies; fewer are not worth waking a second thread for


def new_bodies(count: int) -> Table:
    """Rows of `state.bodies.Body`. Fill in mode, collider, groups, state, mass, moments, material and acceleration."""
    bodies = np.zeros(count, dtype_of(Body))
    bodies["rotation"][:, 0] = bodies["groups"] = 1
    return bodies


def new_joints(count: int) -> Table:
    """Rows of `state.joints.Joint`, free on every axis and unbreakable."""
    joints = np.zeros(count, dtype_of(Joint))
    joints["frame_a"][:, 0] = joints["frame_b"][:, 0] = 1
    joints["axes"]["low"] = -np.inf
    joints["axes"]["high"] = joints["break_force"] = joints["break_torque"] = joints["break_impulse"] = np.inf
    return joints


def compile_engine(progress: Callable[[float], None] | None = None) -> None:
    """Compiles the engine, or loads it from the cache."""
    compile_tasks(progress)
    team.compile_launcher()


class Engine:
    """Steps the tables that it is given, in place.

    Between steps any field that the caller filled in may be changed. Call `wake` for the bodies that this concerns,
    since a sleeper notices only a touch.
    """

    def __init__(self, colliders: Sequence[Collider], bodies: Table, joints: Table, log_impacts: bool = False) -> None:
        compile_tasks()
        self.bodies = bodies
        self._seconds = 0.0
        self._scene = np.zeros(1, dtype_of(Scene))
        self._scene["logs_impacts"] = log_impacts
        self._tables = load_colliders(colliders)
        self._tables["bodies"] = bodies
        self._tables["workspaces"] = np.zeros(team.MOST_THREADS, dtype_of(Workspace))
        for name, table in self._tables.items():
            lists.lend(self._scene[name], table)
        self.set_joints(joints)
        weakref.finalize(self, lists.release, self._scene, self._tables)
        self._run(measure_colliders)
        self._run(size_bodies)

    @property
    def time(self) -> float:
        """Seconds simulated so far."""
        return float(self._scene["time"][0])

    @property
    def timings(self) -> dict[str, float]:
        """Seconds spent so far on each kind of work."""
        ticks = self._scene["ticks"][0]
        return dict(
            zip(("pairs", "contacts", "solve"), (self._seconds * ticks / max(ticks.sum(), 1)).tolist(), strict=True)
        )

    def set_joints(self, joints: Table) -> None:
        self.joints = self._tables["joints"] = joints
        lists.lend(self._scene["joints"], joints)

    def wake(self, bodies: Any) -> None:
        """Wakes the bodies that this numpy index picks, and with them their islands."""
        self.bodies["asleep"][bodies] = False
        self.bodies["still_time"][bodies] = 0

    def deform(self, collider: int, vertices: NDArray[np.float64], velocities: NDArray[np.float64]) -> None:
        """Gives `Triangles` their vertices now and velocities for the next step, in the frame of their driven body."""
        shape = self._tables["colliders"][collider]
        span = slice(shape["first_vertex"], shape["first_vertex"] + len(vertices))
        if "vertex_velocities" not in self._tables:
            self._tables["vertex_velocities"] = np.zeros_like(self._tables["vertices"])
            lists.lend(self._scene["vertex_velocities"], self._tables["vertex_velocities"])
        self._tables["vertices"][span], self._tables["vertex_velocities"][span] = vertices, velocities
        shape["deforms"] = True
        shape["surface_speed"] = np.linalg.norm(velocities, axis=1).max()

    def step(self, seconds: float) -> None:
        """Moves everything on. Afterwards each body's `snapshot` holds the instant at which this step began."""
        self._scene["step"] = seconds
        self._run(step)

    def overlaps(self) -> list[tuple[int, int, float]]:
        """The pairs of bodies that are visibly inside each other now, and by how many metres."""
        self._scene["step"] = 0.0
        self._run(look_around)
        table, near = lists.view(self._scene["pairs"]), lists.view(self._scene["near_pairs"])
        found = table[near[table["gap"][near] < -VISIBLE_OVERLAP * table["size"][near]]]
        return sorted((min(a, b), max(a, b), -gap) for a, b, gap in found[["a", "b", "gap"]].tolist())

    def impacts(self) -> Table:
        """Rows of `state.contacts.Impact` for every impact so far, in order of time, if they are logged."""
        logs = [lists.view(log) for log in self._tables["workspaces"]["impacts"].reshape(-1, 1)]
        return np.sort(np.concatenate(logs), order=["time", "a", "b", "impulse"])

    def _run(self, work: Task) -> None:
        began = time.perf_counter()
        threads = team.size() if self._scene["moving"][0] >= TEAM_WORK else 1
        team.run(work, self._scene, self._tables["workspaces"], threads)
        self._seconds += time.perf_counter() - began
