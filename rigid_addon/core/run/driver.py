"""Runs the engine through a world's frames: what recording, settling and live stepping have in common."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..inputs.checks import Flags, Floats, Indices
from ..pipeline.engine import Engine
from ..state.bodies import DYNAMIC, FAILED, KINEMATIC
from . import assembly
from .clock import Clock, Step
from .forcing import Forcing, velocities_now
from .kinematics import Kinematics
from .rooms import find_rooms

if TYPE_CHECKING:
    from ..world import World


class Driver:
    def __init__(
        self, world: "World", clock: Clock, impacts: bool = False, progress: Callable[[float], None] | None = None
    ) -> None:
        began = time.perf_counter()
        self.bodies, self.clock = tuple(world.bodies), clock
        self.frames = assembly.BodyFrames(self.bodies)
        positions, rotations = assembly.starting_poses(self.bodies)
        self.table = table = assembly.body_table(self.bodies, self.frames, positions, rotations)
        self._mesh_poses = _by_component(positions, rotations)
        self._body_poses = self.body_poses()
        colliders, table["collider"] = assembly.colliders_of(self.bodies, find_rooms(self.bodies, table), progress)
        joints = assembly.joint_table(world.joints, [world.ends(joint) for joint in world.joints], table)
        self.setup_time = time.perf_counter() - began

        self.engine = Engine(colliders, table, joints, impacts)
        self.forcing = Forcing(world.gravity, world.fields, world.joints, self.engine)
        self._kinematics = Kinematics(self.bodies, self.frames, self.engine) if KINEMATIC in table["mode"] else None
        self._cuts = np.unique(self._kinematics.release_frames) if self._kinematics else np.empty(0)
        self.overlaps = self.engine.overlaps()
        self.frame = self.time = 0.0
        self._was_awake = self._awake()
        self._time_skipped = {0.0: 0.0}  # the total, by the engine's own time

    def steps_until(self, frame: float) -> Iterator[Step]:
        return self.clock.steps(self.frame, frame, self._cuts)

    def take(self, step: Step) -> None:
        animated = False
        if self._kinematics:
            self._kinematics.begin_step(*step)
            animated = bool(self._kinematics.moving.any())
        if step.seconds:
            self.forcing.begin_step((step.start + step.end) / 2, step.seconds)
            self._was_awake = self._awake()
            if animated or self._was_awake.any():
                self.engine.step(step.seconds)
            else:
                self._time_skipped[self.engine.time] = self.time + step.seconds - self.engine.time
        elif animated:  # no time passes, so nothing can feel what has moved
            self.engine.wake(assembly.EVERY)
        if self._kinematics:
            self._kinematics.end_step()
        self.frame = step.end
        self.time += step.seconds

    def true_times(self, engine_times: Floats) -> Floats:
        """The engine's clock stands still through the steps that it is spared."""
        moments, skipped = np.array(list(self._time_skipped.items())).T
        return np.asarray(engine_times + skipped[moments.searchsorted(engine_times, side="right") - 1])

    def body_poses(self) -> Floats:
        return _by_component(self.table["position"], self.table["rotation"])

    def corrected(self, body_poses: Floats) -> Floats:
        """Poses from just before the latest step, with the overlaps and joint errors that it began by removing."""
        snapshot = self.table["snapshot"]
        return np.where(self._was_awake, _by_component(snapshot["position"], snapshot["rotation"]), body_poses)

    def poses(self, body_poses: Floats | None = None) -> tuple[Floats, Floats]:
        """The meshes' positions and rotations, now by default, in arrays that later calls write over."""
        now = self.body_poses() if body_poses is None else body_poses
        moved = np.flatnonzero((now != self._body_poses).any(axis=0))
        self._body_poses = now
        if len(moved):
            poses = now.take(moved, axis=1)
            positions, rotations = self.frames.to_mesh(poses[:3].T, poses[3:].T, moved)
            for row, values in zip(self._mesh_poses, (*positions.T, *rotations.T)):
                row[moved] = values
        return self._mesh_poses[:3].T, self._mesh_poses[3:].T

    def velocities(self) -> tuple[Floats, Floats]:
        """Linear and angular, now. Those of a body that something bears on are a fraction of a step old."""
        resting = self.at_rest()[:, None]
        return np.where(resting, 0.0, velocities_now(self.table)), np.where(resting, 0.0, self.table["spin"])

    def velocities_before_step(self) -> tuple[Floats, Floats]:
        """Linear and angular, at the very instant when the latest step began."""
        table, mode = self.table, self.table["mode"]
        velocity, spin = table["snapshot"]["velocity"].copy(), table["snapshot"]["spin"].copy()
        still = np.flatnonzero(~self._was_awake | (mode != DYNAMIC))
        velocity[still] = spin[still] = 0.0
        if self._kinematics:
            driven = mode == KINEMATIC
            velocity[driven], spin[driven] = table["velocity"][driven], table["spin"][driven]
        return velocity, spin

    def at_rest(self) -> Flags:
        return ~(self._awake() | self._kinematics.moving) if self._kinematics else ~self._awake()

    def held(self) -> Flags:
        """Active bodies that have not been released yet."""
        return np.asarray((self.table["mode"] == KINEMATIC) & (self.table["mass"] > 0))

    def failed(self) -> Indices:
        return np.flatnonzero(self.table["mode"] == FAILED)

    def _awake(self) -> Flags:
        return np.asarray((self.table["mode"] == DYNAMIC) & ~self.table["asleep"])


def _by_component(positions: Floats, rotations: Floats) -> Floats:
    """Poses as seven rows. This runs every frame, and numpy is several times quicker along long rows."""
    return np.array((*positions.T, *rotations.T))
