"""A world in motion, stepped by hand: for live play."""

import math
from collections.abc import Generator

import numpy as np

from .animation import bracket
from .inputs import checks
from .inputs.checks import UNTURNED, Flags, Floats, Vector
from .math import quaternions
from .motion import Records
from .pipeline.engine import Engine, Table, new_joints
from .run import assembly
from .run.driver import Driver
from .run.rays import Hit, first_hit
from .state.bodies import DYNAMIC, WAITING

MOMENTS_AHEAD = 6  # that are kept of a step that goes past what is shown, for a later call that ends within it
CALLS_AHEAD = 16  # as long as the present one, whose ends are kept as well and so are exact
HAND_OVERRUN = 2.0  # of its way: the hand goes on in a step that outlasts the call, or a steady drag would stutter
GRIP_FREQUENCY = 2 * math.pi * 5  # rad/s; under Earth's gravity a held body hangs 1 cm low
GRIP_TURN_DAMPING = 15.0  # 1/s, so that a held body stops swinging
GRIP_STRETCH = 1.0  # m, or the body's diameter if more: the spring pulls no harder than at this stretch


class Simulation:
    """Made by `World.start`. Its arrays are copies, with one row for each body.

    It takes the very steps that `World.simulate` does, so it may be up to one step ahead of what it shows.
    """

    def __init__(self, driver: Driver) -> None:
        self._driver, self._frame, self._shown = driver, 0.0, driver.start()
        self._frames_ahead, self._ahead = np.zeros(1), self._shown[None]  # from what is shown to the end of the step
        self._grip: Grip | None = None

    @property
    def time(self) -> float:
        """Seconds simulated so far."""
        return self._driver.clock.time_at(self._frame)

    @property
    def frame(self) -> float:
        return self._frame

    @property
    def positions(self) -> Floats:
        return self._driver.mesh_poses(self._shown)[0]

    @property
    def rotations(self) -> Floats:
        return self._driver.mesh_poses(self._shown)[1]

    @property
    def linear_velocities(self) -> Floats:
        return np.array(self._shown["velocity"])

    @property
    def angular_velocities(self) -> Floats:
        return np.array(self._shown["spin"])

    @property
    def at_rest(self) -> Flags:
        return self._driver.at_rest()

    @property
    def passive(self) -> Flags:
        return self._driver.roster.rows["passive"].copy()

    @property
    def present(self) -> Flags:
        return self._driver.present(self._frame)

    @property
    def lifetimes(self) -> Floats:
        """As in a `Motion`, so far as they are known."""
        return self._driver.lifetimes.copy()

    @property
    def impacts(self) -> Records:
        """As in a `Motion`, so far."""
        return self._driver.impacts(self.time)

    @property
    def broken_joints(self) -> Records:
        """As in a `Motion`, so far."""
        return self._driver.broken_joints(self.time)

    @property
    def unconverged(self) -> Records:
        """As in a `Motion`, so far."""
        return self._driver.unconverged(self._frame)

    def step(self, seconds: float) -> None:
        """Plays on for this long, in as many steps as the step size calls for. The world's time scale applies."""
        for _ in self.stepping(seconds):
            pass

    def stepping(self, seconds: float) -> Generator[None, None, None]:
        """The work of `step`, a step a turn. Use the simulation for nothing else until it has ended."""
        driver = self._driver
        end = self._frame + checks.number("seconds", seconds, 0) * driver.clock.fps
        driver.clock.refuse_too_many_steps(self._frame, end)
        began, end = self._frame, round(end) if math.isclose(end, round(end)) else end
        self._frame = end
        while driver.frame < end:
            step = driver.next_step()
            if self._grip:
                self._grip.follow(min((step.end - began) / (end - began), HAND_OVERRUN))
            self._frames_ahead = _moments_ahead(end, step.end, end - began)
            self._ahead = driver.take(step, self._frames_ahead.tolist())
            yield
        if self._grip and end > began:
            self._grip.origin = self._grip.target
        before, after, share = bracket(self._frames_ahead, end)
        self._shown = _between(self._ahead[before], self._ahead[after], share)

    def ray_cast(self, origin: Vector, direction: Vector) -> Hit | None:
        """The first mesh that a ray meets, active or passive."""
        start, heading = np.array(checks.vector("origin", origin)), checks.vector("direction", direction)
        if not any(heading):
            raise ValueError("direction must not be zero")
        return first_hit(self._driver, self._shown, self._frame, start, np.array(heading) / math.hypot(*heading))

    def grab(self, body: int, point: Vector) -> None:
        """Takes hold of an active body by a point in the world, and lets go of any other."""
        roster = self._driver.roster
        index = checks.whole_number("body", body, 0, len(roster) - 1)
        if roster.rows["passive"][index]:
            raise ValueError(f"{checks.label('Body', roster.names()[index])} is passive, so it cannot be held")
        held_at = np.array(checks.vector("point", point))
        self.release()
        self._grip = Grip(self._driver.engine, index, held_at, self._shown)

    def drag(self, point: Vector) -> None:
        """Says where the held point should be by the end of the next call of `step`."""
        if not self._grip:
            raise ValueError("There is nothing to drag: call grab first")
        self._grip.target = np.array(checks.vector("point", point))

    def release(self) -> None:
        """Lets go, if anything is held. The body keeps its velocity."""
        if self._grip:
            self._grip.let_go()
            self._grip = None


def _moments_ahead(shown: float, step_end: float, call_length: float) -> Floats:
    """All in frames."""
    if shown > step_end:
        return np.empty(0)
    calls = shown + call_length * np.arange(CALLS_AHEAD + 1)
    return np.union1d(np.linspace(shown, step_end, MOMENTS_AHEAD), calls[calls < step_end])


def _between(first: Table, second: Table, share: float) -> Table:
    sample = first.copy()
    if share:
        for name in "position", "velocity", "spin":
            sample[name] += share * (second[name] - first[name])
        sample["rotation"] = quaternions.blend(first["rotation"], second["rotation"], share)
    return sample


class Grip:
    """A critically damped spring from a hand to a point of a body. It is a joint, so contacts can resist it."""

    def __init__(self, engine: Engine, index: int, point: Floats, shown: Table) -> None:
        self._engine, self._index = engine, index
        self._body, self._state = engine.bodies[index], engine.states[index]
        self.origin = self.target = point
        spring = new_joints(1)
        spring["a"], spring["b"], spring["collide"] = engine.tables.world, index, True
        spring["axes"]["stiffness"][:, :3] = self._body["mass"] * GRIP_FREQUENCY**2
        spring["axes"]["damping"][:, :3] = 2 * self._body["mass"] * GRIP_FREQUENCY
        assembly.attach(spring, "b", point[None], np.array([UNTURNED]), shown[index : index + 1])
        # Concatenating would repack the rows, whose layout the engine relies on.
        joints = new_joints(len(engine.joints) + 1)
        joints[:-1], joints[-1:] = engine.joints, spring
        engine.set_joints(joints)
        self._own_damping = float(self._body["angular_damping"])
        self._body["angular_damping"] += GRIP_TURN_DAMPING
        if self._state["mode"] == WAITING:
            self._state["mode"] = DYNAMIC

    def follow(self, share: float) -> None:
        """Puts the hand this share of the way from the origin to the target."""
        hand = self.origin + share * (self.target - self.origin)
        state, spring = self._state, self._engine.joints[-1]
        held = state["position"] + quaternions.rotate(state["rotation"], spring["anchor_b"])
        stretch, most = hand - held, max(GRIP_STRETCH, 2 * self._body["radius"])
        spring["anchor_a"] = held + stretch * most / max(most, math.hypot(*stretch))
        self._engine.wake(self._index)

    def let_go(self) -> None:
        self._engine.set_joints(self._engine.joints[:-1])
        self._body["angular_damping"] = self._own_damping
        self._engine.wake(self._index)
