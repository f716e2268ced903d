"""Joints. Every kind is a preset of one general joint with six axes."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from .animation import Keyed, keyable_number, keyable_switch
from .body import Body
from .inputs import checks
from .inputs.checks import ORIGIN, UNTURNED, Vector
from .limits import MAX_BODIES

KINDS = ("FIXED", "BALL", "HINGE", "SLIDER", "PISTON", "SPRING", "ROPE", "ROD", "GENERIC")


@dataclass(frozen=True)
class Axis:
    """One of a joint's six freedoms, 0 at the start. It is free by default, and locked if low equals high."""

    low: float = -math.inf  # m or rad
    high: float = math.inf
    stiffness: float = 0.0  # N/m or N m/rad, pulling towards 0
    damping: float = 0.0  # N s/m or N m s/rad
    motor_speed: float | Keyed = 0.0  # m/s or rad/s
    motor_force: float = 0.0  # N or N m at most; 0 is no motor

    def __post_init__(self) -> None:
        checks.interval("low and high", (self.low, self.high))
        checks.number("stiffness", self.stiffness, 0)
        checks.number("damping", self.damping, 0)
        keyable_number("motor_speed", self.motor_speed)
        checks.bound("motor_force", self.motor_force)


LOCKED = Axis(0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Joint:
    """Joins body_a to body_b, or to the world.

    Limits, springs and motors measure how body_a has moved since the start, relative to body_b, in the joint's frame.
    A HINGE turns about z, a SLIDER moves along x, and a PISTON does both along and about x. A setting that
    a kind has no use for is ignored.
    """

    kind: str
    body_a: Body | int  # a body in the world, or its index
    body_b: Body | int | None = None
    position: Vector = ORIGIN  # m: the joint's frame in the world at the start
    rotation: Vector = UNTURNED
    _: KW_ONLY
    stiffness: float = 0.0  # N/m, on each axis that may slide
    damping: float = 0.0  # N s/m
    angular_stiffness: float = 0.0  # N m/rad, on each axis that may turn
    angular_damping: float = 0.0  # N m s/rad
    limits: tuple[float, float] | None = None  # m: SLIDER, PISTON
    angular_limits: tuple[float, float] | None = None  # rad, any number of turns: HINGE, PISTON
    motor_speed: float | Keyed = 0.0  # rad/s: HINGE; m/s: SLIDER, PISTON
    motor_force: float = 0.0  # N m or N at most; 0 is no motor
    position_b: Vector | None = None  # m, in the world: body_b's end of a ROPE, a ROD or a SPRING between two points
    length: float | None = None  # m, of those three; by default the distance between the ends at the start
    axes: Sequence[Axis] | None = None  # GENERIC: along x, y, z, then about x, y, z
    break_force: float = math.inf  # N
    break_torque: float = math.inf  # N m
    break_impulse: float = math.inf  # N s
    collide: bool = False  # whether the two bodies collide while the joint holds
    name: str = ""  # for messages
    enabled: bool | Keyed = True  # it takes hold of its bodies as they lie when it is first on

    def __post_init__(self) -> None:
        with checks.naming("Joint", self.name):
            self._check_attachment()
            self._check_settings()

    @property
    def spans_two_points(self) -> bool:
        """Whether it acts only on the distance between position and position_b."""
        return self.kind in ("ROPE", "ROD", "SPRING") and self.position_b is not None

    def six_axes(self) -> tuple[Axis, ...]:
        """The general joint that this is. Between two points, the first axis is their distance less the length."""
        if self.kind == "GENERIC" and self.axes is not None:
            return tuple(self.axes)
        free = Axis()
        stretch = Axis(stiffness=self.stiffness, damping=self.damping)
        if self.spans_two_points:
            return ({"ROPE": Axis(high=0.0), "ROD": LOCKED, "SPRING": stretch}[self.kind],) + (free,) * 5
        bend = Axis(stiffness=self.angular_stiffness, damping=self.angular_damping)
        motor = (self.motor_speed, self.motor_force)
        slide = Axis(*(self.limits or (free.low, free.high)), self.stiffness, self.damping, *motor)
        turning = (*(self.angular_limits or (free.low, free.high)), self.angular_stiffness, self.angular_damping)
        return {
            "FIXED": (LOCKED,) * 6,
            "BALL": (LOCKED,) * 3 + (bend,) * 3,
            "HINGE": (LOCKED,) * 5 + (Axis(*turning, *motor),),
            "SLIDER": (slide,) + (LOCKED,) * 5,
            "PISTON": (slide, LOCKED, LOCKED, Axis(*turning), LOCKED, LOCKED),
            "SPRING": (stretch,) * 3 + (bend,) * 3,
        }[self.kind]

    def _check_attachment(self) -> None:
        checks.choice("kind", self.kind, KINDS)
        if self.body_a is None:
            raise ValueError("body_a is missing")
        for argument, body in ("body_a", self.body_a), ("body_b", self.body_b):
            if body is not None and not isinstance(body, Body):
                checks.whole_number(f"{argument}, if not a Body,", body, 0, MAX_BODIES - 1)
        checks.store(
            self,
            position=checks.vector("position", self.position),
            rotation=checks.quaternion("rotation", self.rotation),
        )
        if self.position_b is not None:
            checks.store(self, position_b=checks.vector("position_b", self.position_b))
        elif self.kind in ("ROPE", "ROD"):
            raise ValueError(f"a {self.kind} needs position_b, its other end")
        if self.length is not None:
            checks.number("length", self.length, 0)

    def _check_settings(self) -> None:
        for argument in "stiffness", "damping", "angular_stiffness", "angular_damping":
            checks.number(argument, getattr(self, argument), 0)
        for argument in "motor_force", "break_force", "break_torque", "break_impulse":
            checks.bound(argument, getattr(self, argument))
        for argument in "limits", "angular_limits":
            if getattr(self, argument) is not None:
                checks.store(self, **{argument: checks.interval(argument, getattr(self, argument))})
        keyable_number("motor_speed", self.motor_speed)
        checks.store(self, enabled=keyable_switch("enabled", self.enabled))
        if self.kind == "GENERIC":
            if not isinstance(self.axes, Sequence) or [isinstance(axis, Axis) for axis in self.axes] != [True] * 6:
                raise ValueError("axes must be six Axis objects")
            checks.store(self, axes=tuple(self.axes))
