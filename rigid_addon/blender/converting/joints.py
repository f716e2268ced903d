"""Blender's rigid-body constraints -> `Object.koma_joint`.

Blender measures the second object against the first, and Koma A against B, so the second object becomes A.
But its angular limits (but for a piston's) run clockwise, and its motors drive the first object forwards.
"""

import math
from typing import Any

from bpy.types import Object

from ..settings.joint import AXES
from .conversion import Conversion, for_the_frame_ahead
from .springs import spring_of, substep

KINDS = {"POINT": "BALL", "GENERIC_SPRING": "GENERIC", "MOTOR": "GENERIC"}  # the others keep their names
LEAST_THRESHOLD = 1e-9  # Koma's 0 never breaks
SMALL_TURN = math.radians(30)  # below this, it matters little in which order turns are taken
NO_TURN = 1e-6  # rad: what rounding leaves of a whole turn


def convert_constraint(obj: Object, bodies: set[Object], conversion: Conversion) -> bool:
    """Returns whether it became a joint."""
    old, new = obj.rigid_body_constraint, obj.koma_joint
    if not (old.object1 in bodies and old.object2 in bodies and old.object1 != old.object2):
        conversion.note("Not converted, being without two bodies", obj)
        return False
    new.kind = KINDS.get(old.type, old.type)
    # A turn is measured about the second object's axis, so a motor that only turns can keep its ends and its sign.
    only_turns = old.type == "MOTOR" and not conversion.values(old, "use_motor_lin").any()
    new.body_a, new.body_b = (old.object1, old.object2) if only_turns else (old.object2, old.object1)
    new.collide, new.use_motor = not conversion.first(old, "disable_collisions"), False
    new.follows_empty = False
    new.use_limits, new.lower, new.upper = _limits(old, "lin_x", conversion)
    turn = "ang_z" if old.type == "HINGE" else "ang_x"
    new.use_angular_limits, new.angular_lower, new.angular_upper = _limits(old, turn, conversion)
    if new.kind == "GENERIC":
        for name in AXES:
            _convert_axis(old, getattr(new, name), f"{name[:3]}_{name[-1]}", conversion)
        _note_compound_turns(obj, conversion)
    is_enabled = conversion.values(old, "enabled")
    if old.type == "MOTOR":
        is_enabled = is_enabled & _convert_motors(obj, conversion)
    conversion.put(new, "enabled", for_the_frame_ahead(is_enabled))
    _convert_breaking(obj, conversion)
    if not new.collide and (new.break_impulse or not is_enabled.all()):
        conversion.note("Their bodies collide once the joint is broken or off, which in Blender they never did", obj)
    if old.type != "MOTOR" and is_enabled.any() and not for_the_frame_ahead(is_enabled)[0]:
        conversion.note(
            "Take hold where their bodies are, where Blender pulled those back as they were at the start", obj
        )
    conversion.note_the_rest(old)
    return True


def _limits(old: Any, axis: str, conversion: Conversion) -> tuple[bool, float, float]:
    """Whether there are any, and the two. Limits the wrong way round leave the axis free in Blender."""
    lower, upper = (conversion.first(old, f"limit_{axis}_{end}") for end in ("lower", "upper"))
    is_limited = conversion.first(old, f"use_limit_{axis}") and old.type != "MOTOR"
    if axis.startswith("lin"):
        return is_limited and lower <= upper, lower, upper
    # Blender knows an angle only within one turn. It brings a hinge's range there whole, and other limits one by one.
    if old.type == "HINGE":
        half, middle = (upper - lower) / 2, _within_a_turn((lower + upper) / 2)
        is_limited, lower, upper = is_limited and half < math.pi - NO_TURN, middle - half, middle + half
    else:
        lower, upper = _within_a_turn(lower), _within_a_turn(upper)
    is_limited = is_limited and lower <= upper
    lower, upper = (angle * (abs(angle) > NO_TURN) for angle in (lower, upper))
    return (is_limited, lower, upper) if old.type == "PISTON" else (is_limited, -upper, -lower)


def _within_a_turn(angle: float) -> float:
    return math.remainder(angle, math.tau)


def _convert_axis(old: Any, new: Any, axis: str, conversion: Conversion) -> None:
    is_limited, new.lower, new.upper = _limits(old, axis, conversion)
    new.mode = "FREE" if not is_limited else "LOCKED" if new.lower == new.upper == 0 else "LIMITED"
    new.stiffness, new.damping = spring_of(old, axis, conversion) if new.mode != "LOCKED" else (0, 0)
    new.motor_force = 0.0


def _note_compound_turns(obj: Object, conversion: Conversion) -> None:
    axes = [getattr(obj.koma_joint, name) for name in AXES[3:]]
    wide = [axis for axis in axes if axis.mode == "FREE" or max(-axis.lower, axis.upper) > SMALL_TURN]
    wide = [axis for axis in wide if axis.mode != "LOCKED"]
    if len(wide) > 1 and any(axis.mode != "FREE" or axis.stiffness for axis in axes):
        conversion.note("A wide turn about two axes at once is measured otherwise than by Blender's Euler angles", obj)


def _convert_motors(obj: Object, conversion: Conversion) -> Any:
    """Returns when any of them runs."""
    old, new = obj.rigid_body_constraint, obj.koma_joint
    runs = {kind: conversion.values(old, f"use_motor_{kind}") for kind in ("lin", "ang")}
    either = runs["lin"] | runs["ang"]
    newton = conversion.kilogram * conversion.metre
    for axis, kind, unit in (new.linear_x, "lin", newton), (new.angular_x, "ang", newton * conversion.metre):
        if runs[kind].any():
            axis.motor_force = conversion.first(old, f"motor_{kind}_max_impulse") * unit  # a force, despite its name
            if new.body_a == old.object1:
                conversion.carry(old, f"motor_{kind}_target_velocity", axis, "motor_speed")
            else:
                conversion.put(axis, "motor_speed", -conversion.values(old, f"motor_{kind}_target_velocity"))
            if (runs[kind] != either).any():
                conversion.note("Their two motors are switched on and off together", obj)
    return either | (not either.any())


def _convert_breaking(obj: Object, conversion: Conversion) -> None:
    """Blender sets its threshold against the impulse, and the angular impulse, of a single substep."""
    old, new = obj.rigid_body_constraint, obj.koma_joint
    threshold = max(conversion.first(old, "breaking_threshold"), LEAST_THRESHOLD)
    new.break_impulse = conversion.first(old, "use_breaking") * threshold * conversion.kilogram * conversion.metre
    new.break_force = new.break_impulse / substep(conversion)
    # Against a passive body, these three measure torque about the other's centre of mass, where its weight has none.
    is_spared = old.type in ("HINGE", "SLIDER", "PISTON") and "PASSIVE" in (new.body_a.koma.role, new.body_b.koma.role)
    new.break_torque = 0.0 if is_spared else new.break_force * conversion.metre
    if new.break_impulse and len(conversion.values(conversion.world, "time_scale")) > 1:
        conversion.note("Break under the same load at any Speed, where in Blender slow motion made them stronger", obj)
