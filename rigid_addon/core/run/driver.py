"""Runs the engine through a world's steps: what recording, settling and live stepping have in common."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..animation import Keyed
from ..body import Body
from ..compiled.decorators import compile_tasks
from ..field import Field
from ..inputs.checks import Flags, Floats, Indices, Vector
from ..joint import Joint
from ..motion import UNCONVERGED, Records
from ..pipeline.engine import Engine, Table
from ..state.bodies import FAILED, KINEMATIC
from . import assembly, ordering
from .clock import NEVER, Clock, Step
from .forcing import Forcing
from .kinematics import Kinematics
from .rooms import find_rooms


class Setup(NamedTuple):
    """A world, as it is when a run begins."""

    bodies: tuple[Body, ...]
    order: Indices  # the bodies, in the order in which they are solved
    joints: tuple[Joint, ...]
    ends: list[tuple[int, int]]  # each joint's bodies
    fields: tuple[Field, ...]
    gravity: Vector | Keyed
    clock: Clock
    shape_time: float = 0.0  # s that went into preparing its shapes


def prepared(setup: Setup, progress: Callable[[float], None] | None) -> Setup:
    """Does the slow work that later runs share: convex pieces and compiling. `progress` is told only 0."""
    began = time.perf_counter()
    for shape in dict.fromkeys(body.shape for body in setup.bodies if not body.passive):
        shape.collider(True, (lambda _: progress(0.0)) if progress else None)
    seconds = time.perf_counter() - began
    compile_tasks()
    return setup._replace(shape_time=seconds)


class Driver:
    def __init__(self, setup: Setup, impacts: bool = False) -> None:
        began = time.perf_counter()
        self.bodies, self.clock = setup.bodies, setup.clock
        self.frames = assembly.BodyFrames(self.bodies)
        positions, rotations = assembly.starting_poses(self.bodies)
        self.tables = tables = assembly.body_tables(self.bodies, setup.order, self.frames, positions, rotations)
        self._mesh_poses = _by_component(positions, rotations)
        self._body_poses = _by_component(tables.states["position"], tables.states["rotation"])
        rooms = find_rooms(self.bodies, tables)
        colliders, tables.bodies["collider"] = assembly.colliders_of(self.bodies, rooms)
        self.joint_order = ordering.joint_order(setup.joints, setup.ends, setup.order)
        joints, ends = [setup.joints[i] for i in self.joint_order], [setup.ends[i] for i in self.joint_order]
        joint_table = assembly.joint_table(joints, ends, tables)
        self.setup_time = setup.shape_time + time.perf_counter() - began

        self.engine = Engine(colliders, tables, joint_table, self.clock.step_size, impacts)
        self.forcing = Forcing(setup.gravity, ordering.sorted_fields(setup.fields), joints, self.engine)
        is_animated = KINEMATIC in tables.states["mode"]
        self._kinematics = Kinematics(self.bodies, self.frames, self.engine) if is_animated else None
        self._cuts = np.append(self._kinematics.turning_points() if self._kinematics else [], NEVER)
        self.frame = self.time = 0.0
        self._unconverged_at = np.full(len(self.bodies), np.inf)  # frames

    def end_a_step_at(self, frame: float) -> None:
        self._cuts = np.union1d(self._cuts, [frame])

    def next_step(self) -> Step:
        return self.clock.step_from(self.frame, self.time, self._cuts)

    def start(self) -> Table:
        """Rows of `state.bodies.Sample` for frame 0, in which animation is already under way."""
        if self._kinematics:
            self._kinematics.aim(self.next_step())
        return self.engine.present()

    def take(self, step: Step, frames: Sequence[float] = ()) -> Table:
        """Returns rows of `state.bodies.Sample`, (frames, bodies), for frames within the step."""
        tracked = [self._kinematics.poses_at(frame) for frame in frames] if self._kinematics else []
        animated = self._kinematics is not None and self._kinematics.aim(step)
        if step.seconds:
            self.forcing.begin_step((step.start + step.end) / 2, step.seconds)
        if step.seconds and (animated or self.engine.awake().any()):
            times = [min(max(self.clock.time_at(frame) - step.time, 0), step.seconds) for frame in frames]
            samples = self.engine.step(step.time, step.seconds, times)
            unconverged = self.tables.outcomes["unconverged"]
            if unconverged.any():
                self._unconverged_at[unconverged] = np.minimum(self._unconverged_at[unconverged], step.end)
        else:
            samples = np.repeat(self.engine.present()[None], len(frames), axis=0)
            if animated:  # no time passes, so nothing can feel what has moved
                self.engine.wake(assembly.EVERY)
        if self._kinematics:
            self._kinematics.end_step(samples, tracked)
        self.frame, self.time = step.end, self.clock.end_of(step)
        return samples

    def mesh_poses(self, sample: Table) -> tuple[Floats, Floats]:
        """Positions and rotations, in arrays that later calls write over. A body that has not moved keeps its bits."""
        now = _by_component(sample["position"], sample["rotation"])
        moved = np.flatnonzero((now != self._body_poses).any(axis=0))
        self._body_poses = now
        if len(moved):
            poses = now.take(moved, axis=1)
            positions, rotations = self.frames.to_mesh(poses[:3].T, poses[3:].T, moved)
            for row, values in zip(self._mesh_poses, (*positions.T, *rotations.T)):
                row[moved] = values
        return self._mesh_poses[:3].T, self._mesh_poses[3:].T

    def at_rest(self) -> Flags:
        """Asleep, or calm in an island that is awake for another body's sake."""
        moving = self.engine.awake() & ~self.tables.rests["calm"]
        return ~(moving | self._kinematics.moving) if self._kinematics else ~moving

    def has_ended(self) -> bool:
        """Whether nothing will ever move again."""
        return self._kinematics is None and self.forcing.is_steady and not self.engine.awake().any()

    def held(self) -> Flags:
        """Active bodies that have not been released yet."""
        return np.asarray((self.tables.states["mode"] == KINEMATIC) & (self.tables.bodies["mass"] > 0))

    def failed(self) -> Indices:
        return np.flatnonzero(self.tables.states["mode"] == FAILED)

    def unconverged(self, last_frame: float) -> Records:
        """Each body with the first whole frame that shows its error. The last step may go past `last_frame`."""
        bodies = np.flatnonzero(np.isfinite(self._unconverged_at))
        records = np.empty(len(bodies), UNCONVERGED)
        records["body"], records["frame"] = bodies, np.ceil(self._unconverged_at[bodies].clip(max=last_frame))
        return np.sort(records, order=["frame", "body"])


def _by_component(positions: Floats, rotations: Floats) -> Floats:
    """Poses as seven rows. This runs every frame, and numpy is several times quicker along long rows."""
    return np.array((*positions.T, *rotations.T))
