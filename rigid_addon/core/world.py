"""A world: bodies, crowds, joints and fields, and the ways to run them."""

from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import DTypeLike

from .animation import Keyed, keyable_number, keyable_vector
from .body import Body
from .crowd import Crowd
from .field import Field
from .inputs import checks
from .inputs.checks import Vector
from .joint import Joint
from .limits import DEFAULT_STEP_SIZE, MAX_BODIES, MAX_FRAMES, MAX_POSES, MAX_STEP_SIZE, MAX_TIME_SCALE, MIN_STEP_SIZE
from .motion import Motion, Past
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
        self.crowds: list[Crowd] = []
        self.joints: list[Joint] = []
        self.fields: list[Field] = []
        self._indices: dict[Body, int] = {}

    def __copy__(self) -> "World":
        """One that changes to this leave alone. What it holds cannot be changed, and so is shared."""
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, value.copy() if isinstance(value, list | dict | np.ndarray) else value)
        return twin

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"crowds": []} | state)  # version 1.0.0 pickled none

    @property
    def body_count(self) -> int:
        """Those of its crowds included."""
        return len(self.bodies) + sum(map(len, self.crowds))

    def span(self, crowd: Crowd) -> slice:
        """The indices of a crowd's bodies in the results. They come after all single bodies, even those added later."""
        if crowd not in self.crowds:
            raise ValueError(f"{checks.label('Crowd', crowd.name)} is not in this world")
        first = len(self.bodies) + sum(map(len, self.crowds[: self.crowds.index(crowd)]))
        return slice(first, first + len(crowd))

    def add(self, item: Body | Crowd | Joint | Field) -> int:
        """Returns its index among its kind. A joint's bodies must be added first."""
        if (
            isinstance(item, Body | Crowd)
            and self.body_count + (len(item) if isinstance(item, Crowd) else 1) > MAX_BODIES
        ):
            raise ValueError(f"A world holds at most {MAX_BODIES:,} bodies")
        if isinstance(item, Crowd):
            if item in self.crowds:
                raise ValueError(f"{checks.label('Crowd', item.name)} is in this world already")
            self.crowds.append(item)
            return len(self.crowds) - 1
        if isinstance(item, Body):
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
        raise ValueError(f"item must be a Body, a Crowd, a Joint or a Field, not {type(item).__name__}")

    def simulate(
        self,
        frames: int,
        fps: float = 24,
        *,
        impacts: bool = False,
        subframes: bool = False,
        progress: Progress | None = None,
        dtype: DTypeLike = np.float64,
        after: Past | None = None,
    ) -> Motion:
        """Frame 0 is the start. `impacts` asks for a log of them, and `subframes` for poses between frames.

        A `dtype` of float32 halves the memory that the result takes, and does not change the simulation.
        The result begins with the frames of `after`, if that is given, and goes on from the last of them.
        """
        recording = self._recording(frames, fps, impacts, subframes, dtype, after, progress)
        _finish(recording, progress)
        return recording.motion

    def recording(
        self,
        frames: int,
        fps: float = 24,
        *,
        impacts: bool = False,
        subframes: bool = False,
        dtype: DTypeLike = np.float64,
        after: Past | None = None,
    ) -> Recording:
        """The work of `simulate`, a frame at a time."""
        return self._recording(frames, fps, impacts, subframes, dtype, after, None)

    def settle(self, time_limit: float = 30.0, progress: Progress | None = None, *, fps: float = 24) -> Settled:
        """Runs until every body has been released and all are at rest, or for `time_limit` seconds."""
        settling = self._settling(time_limit, fps, progress)
        _finish(settling, progress)
        return settling.settled

    def settling(self, time_limit: float = 30.0, *, fps: float = 24) -> Settling:
        """The work of `settle`, a frame at a time."""
        return self._settling(time_limit, fps, None)

    def start(self, fps: float = 24, *, impacts: bool = False) -> Simulation:
        """A run to step by hand. `fps` says how long the frames of keyed values are."""
        return Simulation(Driver(self._setup(fps), impacts))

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
        every, clock = np.arange(self.body_count), Clock(fps, self.step_size, self.time_scale)
        order = every if self.order is None else checks.array("order", self.order)
        if order.ndim != 1 or not np.array_equal(np.sort(order), every):
            raise ValueError("order must hold the index of each body once")
        ends = [self.ends(joint) for joint in self.joints]
        bodies, joints, fields = tuple(self.bodies), tuple(self.joints), tuple(self.fields)
        return Setup(bodies, tuple(self.crowds), order.astype(np.intp), joints, ends, fields, self.gravity, clock)

    def _recording(
        self,
        frames: int,
        fps: float,
        impacts: bool,
        subframes: bool,
        dtype: DTypeLike,
        after: Past | None,
        progress: Progress | None,
    ) -> Recording:
        frames, setup = checks.whole_number("frames", frames, 1, MAX_FRAMES), self._setup(fps)
        if dtype not in (np.float32, np.float64, float):
            raise ValueError(f"dtype must be numpy's float32 or float64, not {dtype!r}")
        if frames * self.body_count > MAX_POSES:
            raise ValueError(
                f"{frames:,} frames of {self.body_count:,} bodies is more than the limit of {MAX_POSES:,} poses"
            )
        if after is not None:
            checks.instance("after", after, Past)
            if after.last_frame >= frames or after.positions.shape[1] != self.body_count:
                raise ValueError(f"after must have at most {frames:,} frames, of {self.body_count:,} bodies")
        setup.clock.refuse_too_many_steps(0, frames - 1)
        return Recording(prepared(setup, progress), frames, impacts, subframes, dtype, after)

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
