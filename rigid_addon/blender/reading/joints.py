"""Empties -> joints."""

import math
from typing import Any

import numpy as np
from bpy.types import Object

from ...core import Axis, Body, Joint
from ...core.inputs.checks import Floats
from ...core.math import quaternions
from .. import units
from ..curves import animated_paths
from ..findings import refusal
from ..roles import body_of
from ..settings.joint import AXES
from . import poses
from .timeline import Timeline


class JointReader:
    def __init__(self, obj: Object, timeline: Timeline) -> None:
        if problem := poses.problem_with(obj):
            raise refusal(obj, problem)
        self.obj, self.settings = obj, obj.koma_joint
        self.unit = units.metres_per_unit(timeline.scene)
        is_keyed = any(path.startswith("koma_joint.") for path in animated_paths(obj))
        self.motor_speeds = timeline.watch_if(is_keyed, self._read_motor_speeds)

    def _read_motor_speeds(self) -> list[float]:
        """Six for a generic joint, or else one."""
        settings = self.settings
        if settings.kind == "GENERIC":
            return [getattr(settings, name).motor_speed * self._unit_of(name) for name in AXES]
        return [settings.motor_spin if settings.kind == "HINGE" else settings.motor_velocity * self.unit]

    def _unit_of(self, axis: str) -> float:
        return self.unit if axis.startswith("linear") else 1.0

    def joint(self, bodies: dict[Object, Body]) -> Joint:
        settings = self.settings
        a = bodies[body_of(settings.body_a, bodies)]
        b = bodies[body_of(settings.body_b, bodies)] if settings.body_b else None
        (position,), (rotation,), _ = poses.split([self.obj])
        return Joint(
            settings.kind,
            a,
            b,
            rotation=rotation,
            break_force=settings.break_force or math.inf,
            break_torque=settings.break_torque or math.inf,
            break_impulse=settings.break_impulse or math.inf,
            collide=settings.collide,
            name=self.obj.name,
            **self._ends(position * self.unit, a),
            **self._freedoms(),
        )

    def _ends(self, here: Floats, a: Body) -> dict[str, Any]:
        kind, anchor = self.settings.kind, self.settings.anchor
        if kind not in ("ROPE", "ROD") and not (kind == "SPRING" and anchor):
            return {"position": here}
        if anchor:
            on_a = poses.matrix_of(anchor)[:3, 3] * self.unit
        else:
            on_a = a.position + quaternions.rotate(np.array(a.rotation), a.shape.center_of_mass)
        return {"position": on_a, "position_b": here, "length": self.settings.length * self.unit or None}

    def _freedoms(self) -> dict[str, Any]:
        """Only what the panel shows for this kind: the other fields keep values from kinds tried before."""
        settings, kind = self.settings, self.settings.kind
        freedoms: dict[str, Any] = {}
        if kind == "SPRING":
            names = "stiffness", "damping", "angular_stiffness", "angular_damping"
            freedoms |= {name: getattr(settings, name) for name in names}
        if kind == "GENERIC":
            freedoms["axes"] = [self._axis(name) for name in AXES]
        if kind in ("SLIDER", "PISTON") and settings.use_limits:
            freedoms["limits"] = self._limits(settings.lower, settings.upper, self.unit)
        if kind in ("HINGE", "PISTON") and settings.use_angular_limits:
            freedoms["angular_limits"] = self._limits(settings.angular_lower, settings.angular_upper, 1.0)
        if kind in ("HINGE", "SLIDER", "PISTON") and settings.use_motor:
            freedoms["motor_speed"] = self.motor_speeds.setting(0)
            freedoms["motor_force"] = settings.motor_torque if kind == "HINGE" else settings.motor_force
        return freedoms

    def _axis(self, name: str) -> Axis:
        axis = getattr(self.settings, name)
        if axis.mode == "LOCKED":
            return Axis(0.0, 0.0)
        low, high = (axis.lower, axis.upper) if axis.mode == "LIMITED" else (-math.inf, math.inf)
        motor = self.motor_speeds.setting(AXES.index(name)), axis.motor_force
        return Axis(*self._limits(low, high, self._unit_of(name)), axis.stiffness, axis.damping, *motor)

    def _limits(self, lower: float, upper: float, unit: float) -> tuple[float, float]:
        if lower > upper:
            raise refusal(self.obj, "is a joint whose lower limit lies above its upper limit")
        return lower * unit, upper * unit
