"""Runs the engine through a world's steps: what recording, settling and live stepping have in common."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..animation import Keyed
from ..body import Body
from ..compiled.decorators import ANY_SCENE, compile_tasks
from ..crowd import FOLLOWING, Crowd
from ..field import Field
from ..geometry.collider import Collider
from ..inputs.checks import Flags, Floats, Indices, Vector
from ..joint import Joint
from ..motion import BREAK, IMPACT, UNCONVERGED, Past, Records
from ..pipeline.engine import BodyTables, Engine, Table
from ..pour import Pour
from ..state.bodies import ABSENT, DYNAMIC, FAILED, KINEMATIC
from . import assembly, ordering
from .clock import NEVER, Clock, Step
from .entrances import Entrances
from .following import Following
from .forcing import Forcing
from .keying import Keying
from .kinematics import Kinematics
from .locks import Locks
from .preparing import preparing
from .resuming import resume
from .rooms import find_rooms
from .roster import EVERY, Roster, needed_colliders
from .spout import Spout

FRAME_WIDTHS = 3, 4, 3, 3


class Setup(NamedTuple):
    """A world, as it is when a run begins."""

    bodies: tuple[Body, ...]
    crowds: tuple[Crowd, ...]
    order: Indices  # all the bodies, in the order in which they are solved
    joints: tuple[Joint, ...]
    ends: list[tuple[int, int]]  # each joint's bodies
    fields: tuple[Field, ...]
    gravity: Vector | Keyed
    clock: Clock
    shape_time: float = 0.0  # s that went into preparing its shapes


def prepared(setup: Setup, progress: Callable[[float], None] | None) -> Setup:
    """Does the slow work that later runs share: convex pieces and compiling. `progress` is told only 0."""
    began = time.perf_counter()
    for _ in preparing(needed_colliders(setup.bodies, setup.crowds)):
        if progress:
            progress(0.0)
    seconds = time.perf_counter() - began
    compile_tasks(ANY_SCENE)
    return setup._replace(shape_time=seconds)


class Driver:
    def __init__(self, setup: Setup, impacts: bool = False) -> None:
        began = time.perf_counter()
        self.clock, self.roster, self.logs_impacts = setup.clock, Roster(setup.bodies, setup.crowds), impacts
        self._entrances = entrances = Entrances(self.roster)
        animation = entrances.is_animated, entrances.starts_held, entrances.release_frames
        self._kinematics = Kinematics(self.roster, *animation) if entrances.is_animated.any() else None
        self._spouts = [
            Spout(crowd, span, self.roster) for crowd, span in self.roster.spans() if isinstance(crowd, Pour)
        ]
        self.lifetimes = np.column_stack((entrances.arrival_frames, np.full(len(self.roster), np.inf)))  # frames
        self.first_poses = self._starting_poses()  # of the meshes; a poured body's is known once it has come out
        tables = assembly.body_tables(self.roster, setup.order, *self.first_poses)
        entrances.open(tables)
        self._meshes = assembly.mesh_table(self.roster, EVERY, self.first_poses, tables)
        self.rooms = find_rooms(self.roster, tables)
        colliders, tables.bodies["collider"] = assembly.colliders_of(self.roster, self.rooms)
        self.joint_order = ordering.joint_order(setup.joints, setup.ends, setup.order)
        joints, ends = [setup.joints[i] for i in self.joint_order], [setup.ends[i] for i in self.joint_order]
        self._keying, self._locks = Keying(self.roster, joints), Locks(self.roster, len(joints))
        joint_table = self._locks.appended_to(assembly.joint_table(joints, ends, tables), tables.world)
        self._keying.switch_joints(joint_table, tables)
        follows = self.roster.ever_has(*FOLLOWING)
        following = Following(self.roster, follows, self.clock.step_size) if follows.any() else None
        self.setup_time = setup.shape_time + time.perf_counter() - began

        rows, growing = self.roster.rows, np.flatnonzero(self.roster.ever_has("growth"))
        growth = growing, rows["growth"][growing]
        self.engine = Engine(colliders, rows["scale"], growth, tables, joint_table, self.clock.step_size, impacts)
        self.forcing = Forcing(setup.gravity, ordering.sorted_fields(setup.fields), joints, following, self.engine)
        self._locks.take_hold(self.engine, of_all=True)
        cuts = [each.turning_points() for each in (entrances, self._keying, self._kinematics) if each]
        self._cuts = np.union1d(np.concatenate(cuts), [NEVER, *(each.pour.due_frames[0] for each in self._spouts)])
        self.frame = self.time = self._first_new_frame = 0.0
        self._is_idle = True  # the latest step had nothing to do
        self._unconverged_at = np.full(len(self.roster), np.inf)  # frames

    @property
    def tables(self) -> BodyTables:
        return self.engine.tables

    def _starting_poses(self) -> tuple[Floats, Floats]:
        positions, rotations = self.roster.rows["position"].copy(), self.roster.rows["rotation"].copy()
        if self._kinematics:
            positions[self._kinematics.bodies], rotations[self._kinematics.bodies] = self._kinematics.mesh_poses_at(0)
        return positions, rotations

    def go_on_from(self, past: Past) -> None:
        """In place of the steps up to its last frame. Joints and glue hold as they were when they were set."""
        frames = self._keying.fastening_frames()
        for frame in frames[(frames > 0) & (frames < past.last_frame)].astype(int).tolist():
            arrays = past.positions, past.rotations, past.linear_velocities, past.angular_velocities
            positions, rotations, velocities, spins = (array[: frame + 1] for array in arrays)
            self._skip_to(Past(positions, rotations, velocities, spins, past.lifetimes))
            self._keying.begin_step(self.engine, Step(frame, frame, self.time, 0.0))
            self._keying.switch_joints(self.engine.joints, self.tables)
        self._skip_to(past)

    def _skip_to(self, past: Past) -> None:
        engine, frame = self.engine, past.last_frame
        self.frame, self.time = frame, self.clock.time_at(frame)
        self._first_new_frame = math.nextafter(frame, math.inf)
        before = Step(math.nextafter(frame, 0), frame, self.time, self.clock.step_size)
        self._keying.begin_step(engine, before, but="glue")
        if self._kinematics:
            self._kinematics.skip_to(frame, engine)
        self._entrances.begin_step(engine, self._kinematics, before, True)
        for spout in self._spouts:
            born = spout.skip(past.lifetimes[:, 0] <= frame)
            engine.states["mode"][born], self.lifetimes[born, 0] = DYNAMIC, past.lifetimes[born, 0]
            self.first_poses[0][born], self.first_poses[1][born] = past.positions[0, born], past.rotations[0, born]
        self._spouts = [spout for spout in self._spouts if not spout.is_empty]
        resume(engine, self.roster, past, self.joint_order, self.time)
        self._keying.begin_step(engine, before)  # glue sets where the bodies are now
        self._keying.switch_joints(engine.joints, self.tables)
        self._locks.take_hold(engine, of_all=True)

    def end_a_step_at(self, frame: float) -> None:
        self._cuts = np.union1d(self._cuts, [frame])

    def next_step(self) -> Step:
        return self.clock.step_from(self.frame, self.time, self._cuts)

    def start(self) -> Table:
        """Rows of `state.bodies.Sample` for frame 0, in which animation is already under way."""
        self._animate(self.next_step())
        return self.engine.present()

    def take(self, step: Step, frames: Sequence[float] = ()) -> Table:
        """Returns rows of `state.bodies.Sample`, (frames, bodies), for frames within the step."""
        tracked = [self._kinematics.poses_at(frame) for frame in frames] if self._kinematics else []
        animated = self._animate(step)
        newcomers = [spout.offer(self.engine, step) for spout in self._spouts] if step.seconds else []
        if step.seconds:
            self._locks.take_hold(self.engine, of_all=False)
            self.forcing.begin_step(step)
        self._is_idle = not (step.seconds and (animated or self.engine.is_any_awake()))
        if not self._is_idle:
            times = [min(max(self.clock.time_at(frame) - step.time, 0), step.seconds) for frame in frames]
            samples = self.engine.step(step.time, step.seconds, times, np.concatenate(newcomers) if newcomers else ())
            self._note_births(step)
            unconverged = self.tables.outcomes["unconverged"]
            if unconverged.any():
                self._unconverged_at[unconverged] = np.minimum(self._unconverged_at[unconverged], step.end)
        else:
            samples = np.repeat(self.engine.present()[None], len(frames), axis=0)
            if animated:  # no time passes, so nothing can feel what has moved
                self.engine.wake(EVERY)
        if self._kinematics:
            self._kinematics.end_step(self.engine, samples, tracked)
        self.frame, self.time = step.end, self.clock.end_of(step)
        return samples

    def take_back(self, step: Step) -> None:
        """Undoes the latest step, of an engine that watches for shocks. Bodies that came in as it began stay in."""
        self.engine.take_back()
        if self._kinematics:
            self._kinematics.take_back()
        self._unconverged_at[self._unconverged_at == step.end] = np.inf
        self.frame, self.time = step.start, step.time

    def replace(self, heirs: dict[int, int], parents: Indices, colliders: list[Collider], pieces: BodyTables) -> None:
        """Puts pieces, which are in the roster already, in place of their parents. `heirs` is as for Kinematics."""
        first, states, gone = len(self.engine.bodies), self.engine.states, np.unique(parents)
        poses = self.roster.to_mesh(states["position"][parents], states["rotation"][parents], parents)
        states["mode"][gone], states["lag"][gone] = ABSENT, 0.0
        assembly.launch(self.tables, gone, np.zeros((len(gone), 3)), np.zeros((len(gone), 3)))
        self.engine.add(colliders, pieces)
        self.forcing.take_in(first, self.frame)
        self._keying.take_in(first)
        if self._kinematics:
            self._kinematics.hand_over(heirs)
        self.lifetimes[gone, 1] = frame = math.nextafter(self.frame, math.inf)  # this very frame has been sampled
        self.lifetimes = np.vstack((self.lifetimes, np.tile((frame, np.inf), (len(parents), 1))))
        self.first_poses = np.vstack((self.first_poses[0], poses[0])), np.vstack((self.first_poses[1], poses[1]))
        self._meshes = np.append(self._meshes, assembly.mesh_table(self.roster, slice(first, None), poses, pieces))
        self._unconverged_at = np.append(self._unconverged_at, np.full(len(parents), np.inf))

    def _animate(self, step: Step) -> bool:
        """Returns whether animation moves anything in the step."""
        if step.seconds:
            switched = self._keying.begin_step(self.engine, step)
            if self._entrances.begin_step(self.engine, self._kinematics, step, switched):
                self.engine.wake(self._keying.switch_joints(self.engine.joints, self.tables))
        return self._kinematics is not None and self._kinematics.aim(self.engine, step)

    def _note_births(self, step: Step) -> None:
        for spout in self._spouts:
            born, *poses = spout.take_back(self.engine)
            self.lifetimes[born, 0] = max(step.start, self._first_new_frame)
            self.first_poses[0][born], self.first_poses[1][born] = self.roster.to_mesh(poses[0], poses[1], born)
        self._spouts = [spout for spout in self._spouts if not spout.is_empty]

    def mesh_poses(self, sample: Table) -> tuple[Floats, Floats]:
        """Positions and rotations. A body that has not moved keeps its bits."""
        frame = [np.zeros((len(sample), width)) for width in FRAME_WIDTHS]
        self.write_frame(sample, frame)
        return frame[0], frame[1]

    def write_frame(self, sample: Table, frame: Sequence[Floats]) -> None:
        """The meshes' positions and rotations, and the velocities and spins, into contiguous arrays of zeros."""
        self.engine.pose_meshes(self._meshes, sample, frame)

    def at_rest(self) -> Flags:
        """Asleep, or calm in an island that is awake for another body's sake."""
        moving = self.engine.awake() & ~self.tables.rests["calm"]
        return ~(moving | self._kinematics.moving) if self._kinematics else ~moving

    def has_ended(self) -> bool:
        """Whether nothing will ever move again."""
        if not self._is_idle:
            return False
        is_scripted = self._kinematics is not None or len(self._spouts) > 0 or not self._entrances.are_over
        is_steady = self.frame > self._keying.last_change and self.forcing.is_steady_from(self.frame)
        return not is_scripted and is_steady and not self.engine.awake().any()

    def held(self) -> Flags:
        """Active bodies that have not been released yet, or have not come in."""
        return np.isin(self.tables.states["mode"], (KINEMATIC, ABSENT)) & (self.tables.bodies["mass"] > 0)

    def present(self, frame: float) -> Flags:
        return np.asarray((self.lifetimes[:, 0] <= frame) & (frame < self.lifetimes[:, 1]))

    def impacts(self, until: float) -> Records:
        """`until` is in seconds."""
        log = self.engine.impacts()
        log = log[log["time"] <= until]
        impacts = np.empty(len(log), IMPACT)
        impacts["body_a"], impacts["body_b"] = np.sort((log["a"], log["b"]), axis=0)
        impacts["normal"] = log["normal"] * np.sign(log["b"] - log["a"])[:, None]
        impacts["time"], impacts["point"], impacts["impulse"] = log["time"], log["point"], log["impulse"]
        return impacts

    def broken_joints(self, until: float) -> Records:
        """`until` is in seconds."""
        breaks = np.empty(len(self.joint_order), BREAK)
        breaks["joint"], breaks["time"] = self.joint_order, self.engine.joints["state"]["broken_at"][: len(breaks)]
        return np.sort(breaks[(breaks["time"] >= 0) & (breaks["time"] <= until)], order=["time", "joint"])

    def failed(self) -> Indices:
        return np.flatnonzero(self.tables.states["mode"] == FAILED)

    def unconverged(self, last_frame: float) -> Records:
        """Each body with the first whole frame that shows its error. The last step may go past `last_frame`."""
        bodies = np.flatnonzero(np.isfinite(self._unconverged_at))
        records = np.empty(len(bodies), UNCONVERGED)
        records["body"], records["frame"] = bodies, np.ceil(self._unconverged_at[bodies].clip(max=last_frame))
        return np.sort(records, order=["frame", "body"])
