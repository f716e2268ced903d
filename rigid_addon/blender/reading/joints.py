"""Empties -> joints."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from ...core import Axis, Body, Joint, Track, World
from ...core.inputs.checks import Floats
from ...core.math import quaternions
from .. import units
from ..curves import animated_paths
from ..dependencies import Changes
from ..findings import refusal
from ..roles import ancestors, body_of
from ..settings.joint import AXES
from . import poses
from .cast import Cast
from .timeline import Timeline

UNCARRIED = "Joints that hold on to their bodies, and so do not follow their empties' animation"


class JointReader:
    """An empty that moves carries the end of the joint that no active body holds."""

    def __init__(self, obj: Object, cast: Cast, timeline: Timeline, changes: Changes) -> None:
        if problem := poses.problem_with(obj, poses.is_sheet(obj)):
            raise refusal(obj, problem)
        self.obj, self.settings = obj, obj.koma_joint
        self.unit = units.metres_per_unit(timeline.scene)
        keyed = {path for path in animated_paths(obj) if path.startswith("koma_joint.")}
        self.motor_speeds = timeline.watch_if(bool(keyed - {"koma_joint.enabled"}), self._read_motor_speeds)
        frames = timeline.every_frame(1) if "koma_joint.enabled" in keyed else None
        self._enabled = timeline.watch(lambda: self.settings.enabled, frames)
        self._matrices = None
        if (
            self.settings.follows_empty
            and self._moves_by_itself(obj, changes)
            and cast.active.isdisjoint(ancestors(obj))
        ):
            self._matrices = timeline.watch_if(True, partial(poses.matrix_of, obj))
        self.is_left_behind = bool(self.settings.anchor and self._moves_by_itself(self.settings.anchor, changes))

    def _moves_by_itself(self, empty: Object, changes: Changes) -> bool:
        """And not only along with one of its bodies."""
        for obj in empty, *ancestors(empty):
            if obj in (self.settings.body_a, self.settings.body_b):
                return False
            if changes.moves_itself(obj) or (obj.parent_type != "OBJECT" and changes.is_carried(obj)):
                return True
        return bool(changes.moves(empty))

    def add_to(self, world: World, bodies: dict[Object, Body]) -> None:
        joint = self._joint(bodies)
        a, b = (None if end < 0 else world.bodies[end] for end in world.ends(joint))
        if a and (track := self._track()):
            end = "body_b" if b is None or b.passive else "body_a" if a.passive and not joint.spans_two_points else ""
            self.is_left_behind |= not end
            if end and b and not joint.collide:  # which only a joint between these two can see to
                world.add(Joint("GENERIC", a, b, axes=[Axis()] * 6, enabled=joint.enabled, name=joint.name))
            if end:
                carrier = Body(a.shape, track=track, passive=True, groups=0, name=joint.name)
                world.add(carrier)
                joint = replace(joint, body_b=carrier) if end == "body_b" else replace(joint, body_a=carrier)
        world.add(joint)

    def _track(self) -> Track | None:
        if self._matrices is None:
            return None
        track = poses.follow(self.obj, self._matrices, poses.split([self.obj])[2][0], self.unit)[0]
        return None if poses.stands_still(track) else track

    def _read_motor_speeds(self) -> list[float]:
        """Six for a generic joint, or else one."""
        settings = self.settings
        if settings.kind == "GENERIC":
            return [getattr(settings, name).motor_speed * self._unit_of(name) for name in AXES]
        return [settings.motor_spin if settings.kind == "HINGE" else settings.motor_velocity * self.unit]

    def _unit_of(self, axis: str) -> float:
        return self.unit if axis.startswith("linear") else 1.0

    def _joint(self, bodies: dict[Object, Body]) -> Joint:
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
            enabled=self._enabled.setting(),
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
