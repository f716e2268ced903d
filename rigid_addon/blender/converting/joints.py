"""Blender's rigid-body constraints -> `Object.koma_joint`.

Blender measures the second object against the first, and Koma A against B, so the second object becomes A.
But its angular limits (but for a piston's) run clockwise, and its motors drive the first object forwards.
"""

from typing import Any

from bpy.types import Object

from ..settings.joint import AXES
from .keys import Losses, carry, note_other_keys

KINDS = {"POINT": "BALL", "GENERIC_SPRING": "GENERIC", "MOTOR": "GENERIC"}  # the others keep their names
MOTOR_SPEEDS = ("motor_lin_target_velocity", "motor_ang_target_velocity")


def convert_constraint(obj: Object, losses: Losses) -> None:
    old, new = obj.rigid_body_constraint, obj.koma_joint
    note_other_keys(old, MOTOR_SPEEDS, losses)
    has_bodies = all(end and end.koma.role != "NONE" for end in (old.object1, old.object2))
    if not (old.enabled and has_bodies and old.object1 != old.object2):
        losses.setdefault("Not converted, being disabled or without two bodies", []).append(obj.name)
        return
    new.kind = KINDS.get(old.type, old.type)
    new.body_a, new.body_b = (old.object1, old.object2) if old.type == "MOTOR" else (old.object2, old.object1)
    new.collide = not old.disable_collisions
    new.break_impulse = max(old.breaking_threshold, 1e-9) if old.use_breaking else 0.0
    new.use_limits, new.lower, new.upper = _limits(old, "lin_x")
    new.use_angular_limits, new.angular_lower, new.angular_upper = _limits(
        old, "ang_z" if old.type == "HINGE" else "ang_x"
    )
    if new.kind == "GENERIC":
        for name in AXES:
            _convert_axis(old, getattr(new, name), f"{name[:3]}_{name[-1]}")
    if old.type == "MOTOR":
        for axis, kind in (new.linear_x, "lin"), (new.angular_x, "ang"):
            if getattr(old, f"use_motor_{kind}"):
                axis.motor_force = getattr(old, f"motor_{kind}_max_impulse")  # it acts as a force, despite its name
                carry(old, f"motor_{kind}_target_velocity", axis, "motor_speed")


def _limits(old: Any, axis: str) -> tuple[bool, float, float]:
    """Whether there are any, and the two. Limits the wrong way round leave the axis free in Blender."""
    lower, upper = getattr(old, f"limit_{axis}_lower"), getattr(old, f"limit_{axis}_upper")
    is_limited = getattr(old, f"use_limit_{axis}") and lower <= upper and old.type != "MOTOR"
    is_clockwise = axis.startswith("ang") and old.type != "PISTON"
    return (is_limited, -upper, -lower) if is_clockwise else (is_limited, lower, upper)


def _convert_axis(old: Any, new: Any, axis: str) -> None:
    is_limited, new.lower, new.upper = _limits(old, axis)
    new.mode = "FREE" if not is_limited else "LOCKED" if new.lower == new.upper == 0 else "LIMITED"
    spring = axis.removeprefix("lin_")
    is_sprung = old.type == "GENERIC_SPRING" and getattr(old, f"use_spring_{spring}")
    new.stiffness = getattr(old, f"spring_stiffness_{spring}") if is_sprung else 0.0
    new.damping = getattr(old, f"spring_damping_{spring}") if is_sprung else 0.0
    new.motor_force = 0.0
