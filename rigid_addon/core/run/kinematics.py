"""Bodies that animation moves: along a track, or by deforming."""

import numpy as np

from ..inputs.checks import Flags, Floats, Indices
from ..math import quaternions
from ..pipeline.engine import Engine, Table
from .clock import Step
from .roster import Roster
from .tracks import Poses, Tracks, keys_of_motion


class Kinematics:
    """Tells the engine how each of them moves in the coming step, until it is let go."""

    def __init__(self, roster: Roster, is_animated: Flags, is_held: Flags, release_frames: Floats) -> None:
        """`release_frames` are those from which each has no more need of its track."""
        self._roster, self._keys = roster, list(roster.tracks())
        has_no_track = is_animated.copy()
        for keys in self._keys:
            has_no_track[keys.bodies] = False
        if has_no_track.any():
            self._keys.append(roster.standing(np.flatnonzero(has_no_track)))
        self._tracks, self._last_frames = Tracks(self._keys), release_frames
        self.bodies = self._tracks.bodies
        self._release_frames, self._held = release_frames[self.bodies], is_held[self.bodies]
        self._surfaces = {index: roster.vertices_of(index, 0) for index in roster.deforming()}
        self._surfaces_ahead = dict(self._surfaces)
        self._deforming = dict.fromkeys(self._surfaces, True)  # in the latest step
        self._poses = self._poses_ahead = self.poses_at(0)
        self._before = self._poses, self._surfaces
        self.moving: Flags = np.zeros(len(roster), bool)  # in the latest step

    def turning_points(self) -> Floats:
        """The frames at which a step must end, since a body changes course there."""
        found = []
        for keys in self._keys:
            frames = keys_of_motion(keys.frames, keys.positions, keys.rotations)
            found.append(frames[frames < self._last_frames[keys.bodies].max()])
        for body in self._roster.singles:
            if body.deformation:
                found.append(keys_of_motion(body.deformation.frames, body.deformation.values))
        return np.concatenate(found)

    def mesh_poses_at(self, frame: float) -> Poses:
        return self._tracks.at(np.minimum(frame, self._release_frames))

    def poses_at(self, frame: float) -> Poses:
        return self._roster.from_mesh(*self.mesh_poses_at(frame), self.bodies)

    def aim(self, engine: Engine, step: Step) -> bool:
        """Sets the velocities that take each body to its pose at the end of a step. Returns whether any moves."""
        states, rate = engine.states, 1 / step.seconds if step.seconds else 0.0
        (x0, q0), (x1, q1) = self._poses, self.poses_at(step.end)
        self._poses_ahead = x1, q1
        self.moving[self.bodies] = moving = self._held & ((x0 != x1).any(axis=1) | (q0 != q1).any(axis=1))
        held = self.bodies[self._held]
        states["velocity"][held] = (rate * (x1 - x0))[self._held]
        states["spin"][held] = (rate * moving[:, None] * quaternions.turn_between(q0, q1))[self._held]
        for index, before in self._surfaces.items():
            self._surfaces_ahead[index] = after = self._roster.vertices_of(index, step.end)
            shifts = after - before
            if shifts.any() or self._deforming[index]:
                surface = self._roster.shape_of(index).deformed(before)
                engine.deform(engine.bodies["collider"][index], surface, rate * shifts)
            self._deforming[index] = bool(shifts.any())
            self.moving[index] |= self._deforming[index]
        return bool(self.moving.any())

    def end_step(self, engine: Engine, samples: Table, sampled_poses: list[Poses]) -> None:
        """The engine does not move kinematic bodies on, so that they never drift from their tracks."""
        self._before = self._poses, self._surfaces
        held, self._poses, self._surfaces = self.bodies[self._held], self._poses_ahead, dict(self._surfaces_ahead)
        for table, poses in zip((*samples, engine.states), (*sampled_poses, self._poses)):
            table["position"][held], table["rotation"][held] = (part[self._held] for part in poses)

    def take_back(self) -> None:
        self._poses, self._surfaces = self._before

    def hand_over(self, heirs: dict[int, int]) -> None:
        """Once bodies have broken. Each one's heir, which has the same frame, takes over its track; -1 is for none."""
        self.moving = np.append(self.moving, np.zeros(len(self._roster) - len(self.moving), bool))
        for body, heir in heirs.items():
            self.moving[body] = False
            if heir < 0:
                self._held &= self.bodies != body
            else:
                self.bodies = np.where(self.bodies == body, heir, self.bodies)

    def skip_to(self, frame: float, engine: Engine) -> None:
        self._poses = self.poses_at(frame)
        self._surfaces = {index: self._roster.vertices_of(index, frame) for index in self._surfaces}
        self.take_hold(engine, self.bodies[self._held])

    def take_hold(self, engine: Engine, bodies: Indices) -> None:
        """Puts them on their tracks."""
        chosen = np.isin(self.bodies, bodies)
        self._held |= chosen
        engine.move(self.bodies[chosen], self._poses[0][chosen], self._poses[1][chosen])

    def let_go(self, bodies: Indices, frame: float) -> tuple[Floats, Floats]:
        """Returns the shift of the centre of mass and the turn, per frame, with which each leaves its track."""
        shifts, turns = np.zeros((2, len(self._roster), 3))
        if (leaving := np.isin(self.bodies, bodies)).any():
            self._held &= ~leaving
            frames = np.minimum(frame, self._release_frames)
            shift, turn = self._tracks.rates(frames)
            arm = quaternions.rotate(self._tracks.at(frames)[1], self._roster.centers[self.bodies])
            shifts[self.bodies], turns[self.bodies] = shift + np.cross(turn, arm), turn
        return shifts[bodies], turns[bodies]
