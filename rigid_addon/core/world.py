"""A world: bodies, joints and fields, and the ways to run them."""

from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from .animation import Keyed, keyable_number, keyable_vector
from .body import Body
from .field import Field
from .inputs import checks
from .inputs.checks import Vector
from .joint import Joint
from .limits import DEFAULT_STEP_SIZE, MAX_BODIES, MAX_FRAMES, MAX_POSES, MAX_STEP_SIZE, MAX_TIME_SCALE, MIN_STEP_SIZE
from .motion import Motion
from .recording import Recording
from .run.clock import Clock
from .run.driver import Driver, Setup, prepared
from .settling import Settled, Settling
from .simulation import Simulation

WORLD = -1  # in place of a body's index
Progress = Callable[[float], None]  # is told the share done, and cancels by raising


class World:
    """A scene as it starts. Running it changes nothing in it, so every run gives the same result."""

    # The bodies' indices in the order in which they are solved, which a chaotic take depends on. None: as added.
    order: Sequence[int] | None = None

    def __init__(
        self,
        gravity: Vector | Keyed = (0.0, 0.0, -9.81),
        step_size: float = DEFAULT_STEP_SIZE,
        time_scale: float | Keyed = 1.0,
    ) -> None:
        self.gravity = gravity  # m/s²
        self.step_size = step_size  # s: the longest step
        self.time_scale = time_scale  # simulated seconds in one second of frames
        self._check_settings()
        self.bodies: list[Body] = []
        self.joints: list[Joint] = []
        self.fields: list[Field] = []
        self._indices: dict[Body, int] = {}

    def add(self, item: Body | Joint | Field) -> int:
        """Returns its index among the bodies, the joints or the fields. A joint's bodies must be added first."""
        if isinstance(item, Body):
            if len(self.bodies) == MAX_BODIES:
                raise ValueError(f"A world holds at most {MAX_BODIES:,} bodies")
            if item in self._indices:
                raise ValueError(f"{checks.label('Body', item.name)} is in this world already")
            self._indices[item] = len(self.bodies)
            self.bodies.append(item)
            return len(self.bodies) - 1
        if isinstance(item, Joint):
            a, b = self.ends(item)
            if a == b:
                raise ValueError(f"{checks.label('Joint', item.name)}: body_a and body_b are the same body")
            self.joints.append(item)
            return len(self.joints) - 1
        if isinstance(item, Field):
            self.fields.append(item)
            return len(self.fields) - 1
        raise ValueError(f"item must be a Body, a Joint or a Field, not {type(item).__name__}")

    def simulate(
        self,
        frames: int,
        fps: float = 24,
        *,
        impacts: bool = False,
        subframes: bool = False,
        progress: Progress | None = None,
    ) -> Motion:
        """Frame 0 is the start. `impacts` asks for a log of them, and `subframes` for poses between frames."""
        recording = self._recording(frames, fps, impacts, subframes, progress)
        _finish(recording, progress)
        return recording.motion

    def recording(self, frames: int, fps: float = 24, *, impacts: bool = False, subframes: bool = False) -> Recording:
        """The work of `simulate`, a frame at a time."""
        return self._recording(frames, fps, impacts, subframes, None)

    def settle(self, time_limit: float = 30.0, progress: Progress | None = None, *, fps: float = 24) -> Settled:
        """Runs until every body has been released and all are at rest, or for `time_limit` seconds."""
        settling = self._settling(time_limit, fps, progress)
        _finish(settling, progress)
        return settling.settled

    def settling(self, time_limit: float = 30.0, *, fps: float = 24) -> Settling:
        """The work of `settle`, a frame at a time."""
        return self._settling(time_limit, fps, None)

    def start(self, fps: float = 24) -> Simulation:
        """A run to step by hand. `fps` says how long the frames of keyed values are."""
        return Simulation(Driver(self._setup(fps)))

    def overlaps(self) -> list[tuple[int, int, float]]:
        """The pairs of bodies that start inside each other, with the depth in metres."""
        return Driver(self._setup(24)).engine.overlaps

    def ends(self, joint: Joint) -> tuple[int, int]:
        """The indices of a joint's two bodies, with -1 for the world."""
        a = self._index(joint, "body_a", joint.body_a)
        return a, WORLD if joint.body_b is None else self._index(joint, "body_b", joint.body_b)

    def _index(self, joint: Joint, argument: str, body: Body | int) -> int:
        index = self._indices.get(body) if isinstance(body, Body) else int(body)
        if index is None or index >= len(self.bodies):
            raise ValueError(f"{checks.label('Joint', joint.name)}: {argument} is not in this world")
        return index

    def _check_settings(self) -> None:
        self.gravity = keyable_vector("gravity", self.gravity)
        self.step_size = checks.number("step_size", self.step_size, MIN_STEP_SIZE, MAX_STEP_SIZE)
        self.time_scale = keyable_number("time_scale", self.time_scale, 0, MAX_TIME_SCALE)

    def _setup(self, fps: float) -> Setup:
        self._check_settings()
        every, clock = np.arange(len(self.bodies)), Clock(fps, self.step_size, self.time_scale)
        order = every if self.order is None else checks.array("order", self.order)
        if order.ndim != 1 or not np.array_equal(np.sort(order), every):
            raise ValueError("order must hold the index of each body once")
        ends = [self.ends(joint) for joint in self.joints]
        bodies, joints, fields = tuple(self.bodies), tuple(self.joints), tuple(self.fields)
        return Setup(bodies, order.astype(np.intp), joints, ends, fields, self.gravity, clock)

    def _recording(
        self, frames: int, fps: float, impacts: bool, subframes: bool, progress: Progress | None
    ) -> Recording:
        frames, setup = checks.whole_number("frames", frames, 1, MAX_FRAMES), self._setup(fps)
        if frames * len(self.bodies) > MAX_POSES:
            raise ValueError(
                f"{frames:,} frames of {len(self.bodies):,} bodies is more than the limit of {MAX_POSES:,} poses"
            )
        setup.clock.refuse_too_many_steps(0, frames - 1)
        return Recording(prepared(setup, progress), frames, impacts, subframes)

    def _settling(self, time_limit: float, fps: float, progress: Progress | None) -> Settling:
        setup = self._setup(fps)
        last_frame = checks.number("time_limit", time_limit, 0) * setup.clock.fps
        setup.clock.refuse_too_many_steps(0, last_frame)
        return Settling(prepared(setup, progress), last_frame)


def _finish(turns: Recording | Settling, progress: Progress | None) -> None:
    with closing(turns):
        for share in turns.polling():
            if progress:
                progress(share)
