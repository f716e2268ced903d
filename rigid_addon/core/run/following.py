"""Bodies that are pulled to a target.

With weight w, a body's error e obeys e'' + 2 ω e' + ω² e = 0 at ω = w Ω: it is critically damped, whatever the mass.
The share w of outside forces and damping is lifted, and the same share of the target's own motion is fed forward.
"""

import numpy as np

from ..animation import Track
from ..body import Body
from ..crowd import FOLLOWING, Crowd
from ..inputs.checks import Flags, Floats, Indices
from ..math import quaternions
from ..pipeline.engine import Engine
from ..state.bodies import DYNAMIC
from .clock import Step
from .roster import Keys, Roster
from .tracks import Poses, Tracks

FREQUENCY = 15.0  # Ω, rad/s: a thousandth of the way is left after 0.6 s


def _goal_of(follower: Body | Crowd) -> tuple[Floats, Floats, Floats]:
    """Frames, and the poses at them of one track or of one for each body."""
    goal: Body | Crowd | Track = follower if follower.target is None else follower.target
    if isinstance(goal, Body):
        goal = goal.track or Track([0], np.array([goal.position]), np.array([goal.rotation]))
    if isinstance(goal, Track):
        return goal.frames, goal.positions[:, None], goal.rotations[:, None]
    return goal.keys or (np.zeros(1), goal.rows["position"][None], goal.rows["rotation"][None])


def _pull(weights: Floats, error: Floats, velocity: Floats, before: Floats, after: Floats, h: float) -> Floats:
    """The acceleration to hold for a step h, in which the target's velocity goes from `before` to `after`."""
    # These gains give the stepped error a double root at p = exp(−ω h), however long the step.
    gain = -np.expm1(-FREQUENCY * weights * h)
    stiffness, damping = (gain / h) ** 2, gain * (4 - gain) / (2 * h)
    return np.asarray(stiffness * error + damping * (weights * before - velocity) + weights * (after - before) / h)


class Following:
    """A piece follows the target of what it was part of, and so goes back to its place in that."""

    def __init__(self, roster: Roster, follows: Flags, usual_step: float) -> None:
        self._roster, self._usual_step = roster, usual_step
        self._track_numbers, self._is_own = np.full(len(roster), -1), np.zeros(len(roster), bool)
        followers: list[tuple[Body | Crowd, slice]] = [(body, slice(i, i + 1)) for i, body in enumerate(roster.singles)]
        goals: list[Keys] = []
        count = 0
        for follower, span in (*followers, *roster.spans()):
            if follows[span].any():
                frames, positions, rotations = _goal_of(follower)
                goals.append(Keys(count + np.arange(positions.shape[1]), frames, positions, rotations))
                self._track_numbers[span], self._is_own[span] = goals[-1].bodies, follower.target is None
                count += positions.shape[1]
        self._tracks = Tracks(goals)
        self.last_frame = float(self._tracks.frames.max())

    def steer(self, engine: Engine, step: Step) -> None:
        """Changes the accelerations that outside forces have just given for a step."""
        rows, models = self._roster.rows, engine.bodies
        models["angular_acceleration"], followers = 0.0, np.flatnonzero(self._track_numbers[self._roster.roots] >= 0)
        for damping, weight in zip(("linear_damping", "angular_damping"), FOLLOWING):
            models[damping][followers] = rows[damping][followers] * (1 - rows[weight][followers])
        bodies = np.flatnonzero(np.any([rows[name] for name in FOLLOWING], axis=0) & (engine.states["mode"] == DYNAMIC))
        if len(bodies) == 0:
            return
        now, h = engine.present(bodies), step.seconds
        moving, turning = (rows[name][bodies, None] for name in FOLLOWING)
        # The mesh's origin goes to a target. Unless it is turned to match, that depends on how the body lies.
        goes_by_origin = (turning == 0) & ~self._is_own[self._roster.roots[bodies], None]
        origins, turns = self._roster.to_mesh(now["position"], now["rotation"], bodies)
        lie = np.where(goes_by_origin, turns, np.nan)
        position, rotation = self._poses(bodies, step.start, lie)
        reach = (step.end - step.start) / h * self._usual_step
        (v0, w0), (v1, w1) = (self._rates(bodies, frame, reach, lie) for frame in (step.start, step.end))
        engine.wake(bodies[np.hstack((moving * v0, moving * v1, turning * w0, turning * w1)).any(axis=1)])

        velocity, spin = now["velocity"], now["spin"]
        circling = goes_by_origin * np.cross(spin, now["position"] - origins)  # of the centre, about the origin
        v0, v1 = v0 + circling, v1 + circling + h * np.cross(spin, circling)
        pull = _pull(moving, position - now["position"], velocity, v0, v1, h)
        models["acceleration"][bodies] = (1 - moving) * models["acceleration"][bodies] + pull

        # Left alone, ω' = −I⁻¹ (ω × I ω).
        moments, own_spin = models["moments"][bodies], quaternions.rotate(quaternions.inverse(now["rotation"]), spin)
        wobble = -quaternions.rotate(now["rotation"], np.cross(own_spin, moments * own_spin) / moments)
        pull = _pull(turning, quaternions.turn_between(now["rotation"], rotation), spin, w0, w1, h)
        models["angular_acceleration"][bodies] = pull - turning * wobble

    def _poses(self, bodies: Indices, frame: float, lie: Floats) -> Poses:
        """Of the body frames, were they at their targets. A `lie` that is not NaN takes the place of a rotation."""
        numbers = self._track_numbers[self._roster.roots[bodies]]
        positions, rotations = self._tracks.at(np.full(len(self._tracks.bodies), frame))
        return self._roster.from_mesh(positions[numbers], np.where(np.isnan(lie), rotations[numbers], lie), bodies)

    def _rates(self, bodies: Indices, frame: float, reach: float, lie: Floats) -> tuple[Floats, Floats]:
        """The targets' velocity and spin, over the usual step either way, which is `reach` in frames."""
        if frame - reach >= self.last_frame:
            return np.zeros((len(bodies), 3)), np.zeros((len(bodies), 3))
        (x0, q0), (x1, q1) = self._poses(bodies, frame - reach, lie), self._poses(bodies, frame + reach, lie)
        turn = quaternions.turn_between(q0, q1) * (q0 != q1).any(axis=1, keepdims=True)
        return (x1 - x0) / (2 * self._usual_step), turn / (2 * self._usual_step)
