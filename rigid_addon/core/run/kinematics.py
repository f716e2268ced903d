"""Bodies that animation moves: along a track, by deforming, or held until they are released."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..animation import Track
from ..body import Body
from ..inputs.checks import Flags, Floats
from ..math import quaternions
from ..pipeline.engine import Engine, Table
from ..state.bodies import DYNAMIC, KINEMATIC, WAITING
from .assembly import BodyFrames, deformed_vertices, launch
from .clock import Step

Poses = tuple[Floats, Floats]


class Tracks:
    """Many tracks end to end, read all at once. That is quick for frames near the last."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.frames = np.concatenate([track.frames for track in tracks])
        self.positions = np.concatenate([track.positions for track in tracks])
        self.rotations = np.concatenate([track.rotations for track in tracks])
        counts = np.array([len(track.frames) for track in tracks])
        self.last = counts.cumsum() - 1
        self.before = self.first = self.last - counts + 1

    def at(self, frames: Floats) -> tuple[Floats, Floats]:
        """The pose on each track at its own frame."""
        while True:
            before, after = self.before, np.minimum(self.before + 1, self.last)
            passed = (after > before) & (self.frames[after] <= frames)
            early = (before > self.first) & (self.frames[before] > frames)
            if not (passed | early).any():
                break
            self.before = before + passed - early
        span = np.where(after > before, self.frames[after] - self.frames[before], np.inf)
        share = np.maximum((frames - self.frames[before]) / span, 0)[:, None]
        positions = self.positions[before] + share * (self.positions[after] - self.positions[before])
        return positions, quaternions.blend(self.rotations[before], self.rotations[after], share)


class Kinematics:
    """Tells the engine how each kinematic body moves in the coming step, and hands it over when its time comes."""

    def __init__(self, bodies: Sequence[Body], frames: BodyFrames, engine: Engine) -> None:
        self._frames, self._engine, self._states = frames, engine, engine.states
        self._indices = np.flatnonzero(self._states["mode"] == KINEMATIC)
        self._bodies = [bodies[index] for index in self._indices.tolist()]
        self._tracks = Tracks([body.track or _standing_still(body) for body in self._bodies])
        self._surfaces = {i: deformed_vertices(body, 0) for i, body in enumerate(self._bodies) if body.deformation}
        self._surfaces_ahead = dict(self._surfaces)
        self._deforming = dict.fromkeys(self._surfaces, True)  # in the latest step
        self._held = np.ones(len(self._bodies), bool)
        self.release_frames = np.array([_release_frame(body) for body in self._bodies])
        self._poses = self._poses_ahead = self.poses_at(0)
        self.moving: Flags = np.zeros(len(bodies), bool)  # in the latest step

    def turning_points(self) -> Floats:
        """The frames at which a step must end, since a body changes course there or is released."""
        found = [self.release_frames[np.isfinite(self.release_frames)]]
        for body, release in zip(self._bodies, self.release_frames):
            if body.track:
                keys = _keys_of_motion(body.track.frames, np.hstack((body.track.positions, body.track.rotations)))
                found.append(keys[keys < release])
            if body.deformation:
                found.append(_keys_of_motion(body.deformation.frames, body.deformation.values))
        return np.unique(np.concatenate(found))

    def poses_at(self, frame: float) -> Poses:
        return self._frames.from_mesh(*self._tracks.at(np.minimum(frame, self.release_frames)), self._indices)

    def aim(self, step: Step) -> bool:
        """Sets the velocities that take each body to its pose at the end of a step. Returns whether any moves."""
        states, rate = self._states, 1 / step.seconds if step.seconds else 0.0
        if step.seconds:
            for number in np.flatnonzero(self._held & (self.release_frames <= step.start)).tolist():
                self._release(number, (step.end - step.start) * rate)
        (x0, q0), (x1, q1) = self._poses, self.poses_at(step.end)
        self._poses_ahead = x1, q1
        moving = self._held & ((x0 != x1).any(axis=1) | (q0 != q1).any(axis=1))
        held = self._indices[self._held]
        states["velocity"][held] = (rate * (x1 - x0))[self._held]
        states["spin"][held] = (rate * moving[:, None] * quaternions.turn_between(q0, q1))[self._held]
        for number, before in self._surfaces.items():
            self._surfaces_ahead[number] = after = deformed_vertices(self._bodies[number], step.end)
            shifts, collider = after - before, self._engine.bodies["collider"][self._indices[number]]
            if shifts.any() or self._deforming[number]:
                self._engine.deform(collider, self._bodies[number].shape.deformed(before), rate * shifts)
            self._deforming[number] = bool(shifts.any())
            moving[number] |= self._deforming[number]
        self.moving[self._indices] = moving
        return bool(moving.any())

    def end_step(self, samples: Table, sampled_poses: list[Poses]) -> None:
        """The engine does not move kinematic bodies on, so that they never drift from their tracks."""
        held, self._poses, self._surfaces = self._indices[self._held], self._poses_ahead, dict(self._surfaces_ahead)
        for table, poses in zip((*samples, self._states), (*sampled_poses, self._poses)):
            table["position"][held], table["rotation"][held] = (part[self._held] for part in poses)

    def _release(self, number: int, frames_a_second: float) -> None:
        body, index = self._bodies[number], self._indices[number]
        velocity, spin = np.array(body.linear_velocity), np.array(body.angular_velocity)
        if body.track:
            frame = self.release_frames[number]
            shift, turn = body.track.rates(frame)
            arm = quaternions.rotate(body.track.at(frame)[1], self._frames.centers[index])
            velocity += frames_a_second * (shift + np.cross(turn, arm))
            spin += frames_a_second * turn
        if body.waits_for_hit:
            velocity = spin = np.zeros(3)
        self._held[number] = False
        self._states["mode"][index] = WAITING if body.waits_for_hit else DYNAMIC
        launch(self._engine.tables, index, velocity, spin)
        self._engine.wake(index)


def _keys_of_motion(frames: Floats, values: Floats) -> Floats:
    """The keys with motion on either side. Those that crowd between two frames give way to these frames."""
    moves = np.array([False, *((one != other).any() for one, other in itertools.pairwise(values)), False])
    is_alone = np.diff(frames, prepend=-np.inf).clip(max=np.diff(frames, append=np.inf)) >= 1
    turns = moves[:-1] | moves[1:]
    crowded = frames[turns & ~is_alone]
    return np.concatenate((frames[turns & is_alone], np.floor(crowded), np.ceil(crowded)))


def _standing_still(body: Body) -> Track:
    return Track([0], np.array([body.position]), np.array([body.rotation]))


def _release_frame(body: Body) -> float:
    if body.passive:
        return math.inf
    if body.release_frame is None and body.track:
        return max(float(body.track.frames[-1]), 0.0)
    return max(body.release_frame or 0.0, 0.0)
