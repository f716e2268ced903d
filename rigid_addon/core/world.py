"""A world: bodies, joints and fields, and the ways to run them."""

from collections.abc import Callable

from . import checks
from .animation import Keyed, keyable_number, keyable_vector
from .body import Body
from .checks import Vector
from .field import Field
from .joint import Joint
from .limits import DEFAULT_STEP_SIZE, MAX_BODIES, MAX_STEP_SIZE, MAX_TIME_SCALE, MIN_STEP_SIZE

Progress = Callable[[float], None]


class World:
    """A scene as it starts. Running it changes nothing in it, so every run gives the same result."""

    def __init__(
        self,
        gravity: Vector | Keyed = (0.0, 0.0, -9.81),
        step_size: float = DEFAULT_STEP_SIZE,
        time_scale: float | Keyed = 1.0,
    ) -> None:
        self.gravity = keyable_vector("gravity", gravity)  # m/s²
        self.step_size = checks.number("step_size", step_size, MIN_STEP_SIZE, MAX_STEP_SIZE)  # s: the longest step
        self.time_scale = keyable_number("time_scale", time_scale, 0, MAX_TIME_SCALE)  # simulated s in 1 s of frames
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

    def ends(self, joint: Joint) -> tuple[int, int]:
        """The indices of a joint's two bodies, with -1 for the world."""
        owner = checks.label("Joint", joint.name)
        a = self.index(joint.body_a, f"{owner}: body_a")
        return a, -1 if joint.body_b is None else self.index(joint.body_b, f"{owner}: body_b")

    def index(self, body: Body | int, argument: str = "body") -> int:
        """The index of a body of this world, given as itself or as an index."""
        index = (
            self._indices.get(body) if isinstance(body, Body) else checks.whole_number(argument, body, 0, MAX_BODIES)
        )
        if index is None or index >= len(self.bodies):
            raise ValueError(f"{argument} is not in this world")
        return index
