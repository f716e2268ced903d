"""Bodies that animation moves: along a track, by deforming, or held until they are released."""

import math
from collections.abc import Sequence

import numpy as np

from ..animation import Track
from ..body import Body
from ..inputs.checks import Flags, Floats
from ..math import quaternions
from ..pipeline.engine import Engine
from ..state.bodies import DYNAMIC, KINEMATIC, WAITING
from .assembly import BodyFrames, deformed_vertices, launch


class Tracks:
    """Many tracks end to end, read all at once at frames that never go back."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.frames = np.concatenate([track.frames for track in tracks])
        self.positions = np.concatenate([track.positions for track in tracks])
        self.rotations = np.concatenate([track.rotations for track in tracks])
        counts = np.array([len(track.frames) for track in tracks])
        self.last = counts.cumsum() - 1
        self.before = self.last - counts + 1

    def at(self, frames: Floats) -> tuple[Floats, Floats]:
        """The pose on each track at its own frame."""
        while True:
            before, after = self.before, np.minimum(self.before + 1, self.last)
            passed = (after > before) & (self.frames[after] <= frames)
            if not passed.any():
                break
            self.before = before + passed
        span = np.where(after > before, self.frames[after] - self.frames[before], np.inf)
        share = np.maximum((frames - self.frames[before]) / span, 0)[:, None]
        positions = self.positions[before] + share * (self.positions[after] - self.positions[before])
        return positions, quaternions.blend(self.rotations[before], self.rotations[after], share)


class Kinematics:
    """Tells the engine how each driven body moves in the coming step, and hands it over when its time comes."""

    def __init__(self, bodies: Sequence[Body], frames: BodyFrames, engine: Engine) -> None:
        self._frames, self._engine, self._table = frames, engine, engine.bodies
        self._indices = np.flatnonzero(self._table["mode"] == KINEMATIC)
        self._bodies = [bodies[index] for index in self._indices.tolist()]
        self._tracks = Tracks([body.track or _standing_still(body) for body in self._bodies])
        self._surfaces = {i: deformed_vertices(body, 0) for i, body in enumerate(self._bodies) if body.deformation}
        self._held = np.ones(len(self._bodies), bool)
        self._poses = self._poses_at(np.zeros(len(self._bodies)))
        self.release_frames = np.array([_release_frame(body) for body in self._bodies])
        self.moving: Flags = np.zeros(len(bodies), bool)  # in the latest step

    def begin_step(self, start: float, end: float, seconds: float) -> None:
        """Sets the velocities that take each body from its pose at one frame to its pose at another."""
        table, rate = self._table, 1 / seconds if seconds else 0.0
        if seconds:
            for number in np.flatnonzero(self._held & (self.release_frames <= start)).tolist():
                self._release(number, (end - start) / seconds)
        (x0, q0), (x1, q1) = self._poses, self._poses_at(np.minimum(end, self.release_frames))
        self._poses = x1, q1
        moving = self._held & ((x0 != x1).any(axis=1) | (q0 != q1).any(axis=1))
        held = self._indices[self._held]
        table["velocity"][held] = (rate * (x1 - x0))[self._held]
        table["spin"][held] = (rate * moving[:, None] * quaternions.turn_between(q0, q1))[self._held]
        for number, before in self._surfaces.items():
            self._surfaces[number] = after = deformed_vertices(self._bodies[number], end)
            self._engine.deform(table["collider"][self._indices[number]], before, rate * (after - before))
            moving[number] |= (before != after).any()
        self.moving[self._indices] = moving
        self._engine.wake(self._indices[moving])

    def end_step(self) -> None:
        """The engine does not move driven bodies on, so that they never drift from their tracks."""
        held = self._indices[self._held]
        self._table["position"][held], self._table["rotation"][held] = (part[self._held] for part in self._poses)

    def _poses_at(self, frames: Floats) -> tuple[Floats, Floats]:
        return self._frames.from_mesh(*self._tracks.at(frames), self._indices)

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
        self._table["mode"][index] = WAITING if body.waits_for_hit else DYNAMIC
        launch(self._table, index, velocity, spin)
        self._engine.wake(index)


def _standing_still(body: Body) -> Track:
    return Track([0], np.array([body.position]), np.array([body.rotation]))


def _release_frame(body: Body) -> float:
    if body.passive:
        return math.inf
    if body.release_frame is None and body.track:
        return max(float(body.track.frames[-1]), 0.0)
    return max(body.release_frame or 0.0, 0.0)
