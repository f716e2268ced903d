"""The compiled engine, as Python sees it: tables of bodies and joints, and a step."""

import time
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..collision.loading import (
    extended,
    load_colliders,
    measure_colliders,
    scale_colliders,
    store_patches,
    with_colliders,
)
from ..compiled import lists, team
from ..compiled.decorators import ANY_SCENE, CURVES, JOINTS, NEWCOMERS, PIECES, SHOCKS, Task, compile_tasks
from ..compiled.records import dtype_of
from ..geometry.collider import Collider, Triangles
from ..math import quaternions
from ..state.bodies import DYNAMIC, STATIC, WAITING, Body, Outcome, Rest, Sample, State
from ..state.constants import BREAKING_STRAIN, VISIBLE
from ..state.joints import Joint
from ..state.scene import PAIRS, SOLVE, Frame, Scene
from ..state.shapes import CYLINDER, TRIANGLE
from ..state.workspace import Workspace
from .posing import pose_meshes
from .preparation import size_bodies
from .step import look_around, step

Table = NDArray[Any]

TEAM_WORK = 64  # moving bodies; fewer are not worth waking a second thread for
NEARLY_ALL = 0.9  # of those: while one small island holds so many, helpers would only spin
GLANCES = 32  # at bodies that sleep, which cost a step as much as one that moves
TEAM_POSES = 2000  # bodies: fewer are posed by one thread


class BodyTables:
    """Rows of `state.bodies.Body` and `State`. Fill in collider, groups, rank, mass, material, acceleration and state.

    Each table has one more row behind it, for the world, whose number is `world`.
    """

    def __init__(self, count: int) -> None:
        self.world = count
        self.with_world = {
            name: np.zeros(count + 1, dtype_of(kind))
            for name, kind in (
                ("bodies", Body),
                ("states", State),
                ("starts", State),
                ("outcomes", Outcome),
                ("rests", Rest),
            )
        }
        self.with_world["states"]["rotation"][:, 0], self.with_world["states"]["mode"] = 1, STATIC
        self.bodies, self.states, _, self.outcomes, self.rests = (table[:count] for table in self.with_world.values())


def new_joints(count: int) -> Table:
    """Rows of `state.joints.Joint`, free on every axis and unbreakable."""
    joints = np.zeros(count, dtype_of(Joint))
    joints["frame_a"][:, 0] = joints["frame_b"][:, 0] = 1
    joints["axes"]["low"] = -np.inf
    joints["axes"]["high"] = joints["break_force"] = joints["break_torque"] = joints["break_impulse"] = np.inf
    joints["state"]["broken_at"] = np.inf
    return joints


def _needs_of(colliders: Table) -> list[str]:
    has_pieces = (colliders["kind"] == TRIANGLE) | (colliders["piece_count"] > 1)
    has_curves = (colliders["kind"] == CYLINDER) | (colliders["patch_count"] > 0)
    return [need for need, flags in ((PIECES, has_pieces), (CURVES, has_curves)) if flags.any()]


class Engine:
    """Steps the tables that it is given, in place.

    Between steps any field that the caller filled in may be changed. Call `wake` for the bodies that this concerns,
    since a sleeper notices only a touch.
    """

    def __init__(
        self,
        colliders: Sequence[Collider],
        scales: NDArray[np.float64],
        growth: tuple[NDArray[np.intp], NDArray[np.float64]],
        tables: BodyTables,
        joints: Table,
        usual_step: float,
        log_impacts: bool,
    ) -> None:
        """`scales` has the factor by which each body is larger than its collider. `growth` is for `rescale`."""
        self.tables, self.bodies, self.states = tables, tables.bodies, tables.states
        self._seconds = 0.0
        self._scene = np.zeros(1, dtype_of(Scene))
        self._scene["usual_step"], self._scene["logs_impacts"] = usual_step, log_impacts
        self._lent: dict[str, Table] = {}
        self._fields = {name: self._scene[name] for name in Scene.__annotations__}  # numpy is slow to make these views
        self._frame = [self._scene["frame"][name] for name in Frame.__annotations__]
        workspaces = np.zeros(team.most_threads(), dtype_of(Workspace))
        order = self.bodies["rank"].argsort().astype(np.int64)
        self._lend(**load_colliders(colliders), **tables.with_world, order=order, workspaces=workspaces)
        compile_tasks(ANY_SCENE, *_needs_of(self._lent["colliders"]))
        self.set_joints(joints)
        weakref.finalize(self, lists.release, self._scene, self._lent)
        self._scene["awake"] = np.count_nonzero(self.awake())
        self._run(measure_colliders)
        self._scale_colliders(scales, growth[0])
        self._run(size_bodies)
        self.rescale(*growth)
        self.let_glue_set(slice(None))
        self.overlaps = self._overlaps()

    @property
    def timings(self) -> dict[str, float]:
        """Seconds spent so far on each kind of work."""
        ticks, workspaces = self._scene["ticks"][0], self._lent["workspaces"]
        pairs, islands = (self._seconds * ticks[[PAIRS, SOLVE]] / max(ticks.sum(), 1)).tolist()
        contacts = islands * float(workspaces["contact_ticks"].sum() / max(workspaces["island_ticks"].sum(), 1))
        return {"pairs": pairs, "contacts": contacts, "solve": islands - contacts}

    def set_joints(self, joints: Table) -> None:
        if len(joints):
            compile_tasks(JOINTS)
        self.joints = joints
        self._lend(joints=joints)

    def awake(self) -> NDArray[np.bool_]:
        return np.asarray((self.states["mode"] == DYNAMIC) & ~self.tables.rests["asleep"])

    def is_any_awake(self) -> bool:
        """Or may be: one that has been stopped since the latest step costs a step that does nothing."""
        return bool(self._fields["awake"][0] or self.awake().any())

    def wake(self, bodies: Any) -> None:
        """Wakes the bodies that this numpy index picks, and with them their islands."""
        rests = self.tables.rests
        rests["asleep"][bodies], rests["calm"][bodies], rests["time"][bodies] = False, False, 0

    def deform(self, collider: int, surface: Triangles, velocities: NDArray[np.float64]) -> None:
        """Gives `Triangles` their form now and their vertices' velocities for the next step, in their body's frame."""
        vertices = surface.vertices
        shape = self._lent["colliders"][collider]
        span = slice(shape["first_vertex"], shape["first_vertex"] + len(vertices))
        if "vertex_velocities" not in self._lent:
            self._lend(vertex_velocities=np.zeros_like(self._lent["vertices"]))
        self._lent["vertices"][span], self._lent["vertex_velocities"][span] = vertices, velocities
        shape["deforms"] = True
        if surface.patches:
            rows = store_patches(surface.patches, shape, self._lent["patches"])
            rows["velocities"] = velocities[surface.triangles].reshape(-1, 9)
        shape["surface_speed"] = np.linalg.norm(velocities, axis=1).max()

    def step(self, start: float, seconds: float, sample_times: Sequence[float] = (), newcomers: Any = ()) -> Table:
        """Moves everything on from a time. Returns rows of `Sample`, (times, bodies), for times within the step.

        The `newcomers` are bodies that have just been made dynamic. Those that are inside another become absent again.
        """
        samples = np.empty((len(sample_times), len(self.bodies)), dtype_of(Sample))
        self._lend(sample_times=np.array(sample_times, float), samples=samples.ravel())
        if len(newcomers) or len(self._lent.get("newcomers", ())):
            compile_tasks(NEWCOMERS)
            self._lend(newcomers=np.array(newcomers, np.int64))
        self._fields["time"][0], self._fields["step"][0] = start, seconds
        if self._fields["logs_shocks"][0]:
            self._before = self.tables.rests.copy(), len(lists.view(self._scene["impacts"]))
        self._run(step)
        return samples

    def pose_meshes(self, meshes: Table, sample: Table, frame: Sequence[Table]) -> None:
        """Writes the lists of a `state.scene.Frame`, which must be zeros, from a row of `Sample` for each `Mesh`."""
        self._lend(meshes=meshes, samples=sample)
        for storage, rows in zip(self._frame, frame):
            lists.lend(storage, rows)
        team.run(pose_meshes, self._scene, self._lent["workspaces"], team.size() if len(meshes) > TEAM_POSES else 1)

    def watch_for_shocks(self) -> None:
        """From now on a step reports the blows that bodies may not bear, and can be taken back."""
        compile_tasks(SHOCKS)
        self._scene["logs_shocks"] = True

    def take_shocks(self) -> Table:
        """Rows of `state.contacts.Shock` for the latest step, in an order that threads do not affect."""
        log, ranks = lists.view(self._scene["shocks"]), self.bodies["rank"]
        log = log[
            np.lexsort(
                (*log["site"].T, log["energy"], ranks[log["b"]], ranks[log["a"]], ranks[log["body"]], log["time"])
            )
        ]
        self._scene["shocks"]["length"] = 0
        return log

    def take_back(self) -> None:
        """Undoes the latest step, from what the engine keeps in order to do an island again."""
        self.states[:], self.joints["state"] = self.tables.with_world["starts"][:-1], self.joints["start"]
        self.tables.rests[:], self._scene["impacts"]["length"] = self._before
        pairs = lists.view(self._scene["pairs"])
        used = np.flatnonzero(pairs["saved_in"] == self._scene["number"][0])
        pairs["manifolds"][used], pairs["saved_manifolds"][used] = (
            pairs["saved_manifolds"][used],
            pairs["manifolds"][used],
        )
        pairs["curves"]["length"][used] = 0
        pairs["gap"][used], pairs["searched_to"][used], pairs["saved_in"][used] = np.inf, -np.inf, -1
        pairs["searched"][used], pairs["glued"][used] = False, True  # until it is looked at

    def neighbours(self, body: int) -> NDArray[np.int64]:
        """The bodies that are near it."""
        a, b = (lists.view(self._scene["pairs"])[side] for side in "ab")
        return np.asarray((a + b - body)[(a == body) | ((b == body) & (a >= 0))])

    def add(self, colliders: Sequence[Collider], more: BodyTables) -> None:
        """Bodies with a collider each, which take the numbers and ranks after the rest. All tables are made anew."""
        first, tables = len(self.bodies), BodyTables(len(self.bodies) + len(more.bodies))
        more.bodies["collider"] = len(self._lent["colliders"]) + np.arange(len(colliders))
        more.bodies["rank"] = first + np.arange(len(colliders))
        for name, table in tables.with_world.items():
            table[:first], table[first:] = self.tables.with_world[name][:first], more.with_world[name]
        for side in self.joints["a"], self.joints["b"]:
            side[side == first] = tables.world
        self.tables, self.bodies, self.states = tables, tables.bodies, tables.states
        self._lend(**with_colliders(self._lent, colliders), **tables.with_world)
        self._lend(order=extended(self._lent["order"], more.bodies["rank"]))
        self._scene["first_added"] = first
        compile_tasks(*_needs_of(self._lent["colliders"]))
        self._run(measure_colliders)
        self._run(size_bodies)

    def rescale(self, bodies: NDArray[np.intp], shares: NDArray[np.float64]) -> None:
        """Makes bodies with colliders of their own collide as these shares, at most 1, of their full size."""
        own, pairs = self.bodies["collider"][bodies], lists.view(self._scene["pairs"])
        colliders = self._lent["colliders"][own]
        scale_colliders(colliders, shares * self.bodies["radius"][bodies] / colliders["radius"])
        self._lent["colliders"][own] = colliders
        is_changed = np.zeros(len(self.bodies), bool)
        is_changed[bodies] = True
        if len(pairs):
            changed = is_changed[pairs["a"]] | is_changed[pairs["b"]]
            pairs["searched_to"][changed], pairs["piece_traces"]["length"][changed] = -np.inf, 0
            pairs["trace"]["count"][changed] = 0  # its corners are no longer the bodies' own
        self.wake(bodies[self.tables.rests["asleep"][bodies]])

    def let_glue_set(self, bodies: Any) -> None:
        """Bonds the bodies that this numpy index picks with what they touch."""
        self.bodies["is_wet"][bodies], self._scene["step"] = True, 0.0
        self._lend(sample_times=np.empty(0))
        self._run(look_around)
        self.bodies["is_wet"] = False

    def move(self, bodies: NDArray[np.intp], positions: Table, rotations: Table) -> None:
        """Puts bodies elsewhere at once. Glue parts where that strains it."""
        states, pairs = self.states, lists.view(self._scene["pairs"])
        states["position"][bodies], states["rotation"][bodies] = positions, rotations
        glued = np.flatnonzero(pairs["glued"])
        a, b = states[pairs["a"][glued]], states[pairs["b"][glued]]
        back = quaternions.inverse(a["rotation"])
        shift = quaternions.rotate(back, b["position"] - a["position"]) - pairs["searched_position"][glued]
        turn = quaternions.turn_between(pairs["searched_rotation"][glued], quaternions.multiply(back, b["rotation"]))
        strain = np.linalg.norm(shift, axis=1) / pairs["size"][glued] + np.linalg.norm(turn, axis=1)
        if len(parted := glued[strain > BREAKING_STRAIN]):
            pairs["manifolds"]["length"][parted], pairs["searched_to"][parted] = 0, -np.inf
        self.wake(slice(None))

    def present(self, bodies: Any = slice(-1)) -> Table:
        """Rows of `Sample` for this moment. The bodies go by their numbers, and may include the world."""
        states = self.tables.with_world["states"][bodies]
        sample, made_up = np.empty(states.shape, dtype_of(Sample)), states["trend"] * states["lag"][..., None]
        sample["position"], sample["rotation"] = states["position"], states["rotation"]
        sample["velocity"], sample["spin"] = states["velocity"] + made_up[..., :3], states["spin"] + made_up[..., 3:]
        return sample

    def impacts(self) -> Table:
        """Rows of `state.contacts.Impact` for every impact so far, in order of time, if they are logged."""
        log = lists.view(self._scene["impacts"])
        return log[np.lexsort([log[name] for name in ("impulse", "b", "a", "time")])]

    def _scale_colliders(self, scales: NDArray[np.float64], growing: NDArray[np.intp]) -> None:
        """Gives each body that is not always of its collider's size a row of its own, which borrows the trees."""
        originals, scaled = self._lent["colliders"], np.union1d(np.flatnonzero(scales != 1), growing)
        colliders = originals[np.append(np.arange(len(originals)), self.bodies["collider"][scaled])]
        copies = colliders[len(originals) :]
        scale_colliders(copies, scales[scaled])
        copies["tree"]["allocation"] = copies["patch_tree"]["allocation"] = 0
        self.bodies["collider"][scaled] = len(originals) + np.arange(len(scaled))
        self._lend(colliders=colliders)

    def _overlaps(self) -> list[tuple[int, int, float]]:
        """The pairs of bodies that begin visibly inside each other, and by how many metres."""
        found = lists.view(self._scene["pairs"])
        movable = np.isin(self.states["mode"], (DYNAMIC, WAITING))
        is_deep = found["gap"] + found["bulge"] < -VISIBLE * found["size"]  # a mesh may be placed on its facets
        found = found[is_deep & (found["a"] >= 0) & (movable[found["a"]] | movable[found["b"]])]
        return sorted((min(a, b), max(a, b), -gap) for a, b, gap in found[["a", "b", "gap"]].tolist())

    def _lend(self, **tables: Table) -> None:
        for name, table in tables.items():
            self._lent[name] = table
            lists.lend(self._fields[name], table)

    def _run(self, work: Task) -> None:
        began = time.perf_counter()
        awake, unshared = int(self._fields["awake"][0]), int(self._fields["unshared"][0])
        shareable = awake if unshared < NEARLY_ALL * awake else 0
        threads = team.size() if shareable + len(self.bodies) / GLANCES >= TEAM_WORK else 1
        team.run(work, self._scene, self._lent["workspaces"], threads)
        self._seconds += time.perf_counter() - began
