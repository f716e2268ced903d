"""Gravity, time and Blender's force fields. A field pushes as hard as it does in Blender's own rigid-body world."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core import Field, World, limits
from ...core.inputs.checks import Floats
from .. import units
from ..curves import animated_paths
from ..dependencies import Changes
from . import poses
from .timeline import Timeline

GREATEST_DRAG = 2.0  # Blender ignores more
NO_END = 1e30  # m or degrees: a range that is switched off, as a number that can be keyed
STRENGTHS = ("strength", "inflow", "linear_drag", "quadratic_drag")
RANGES = ("falloff_power", "radial_power", "min_distance", "radial_min", "max_distance", "radial_max")


class WorldReader:
    def __init__(self, timeline: Timeline) -> None:
        scene = timeline.scene
        paths = {"gravity", "use_gravity", "koma.time_scale", "koma.weights.gravity"}
        self.numbers = timeline.watch_if(not paths.isdisjoint(animated_paths(scene)), partial(self._read, scene))

    @staticmethod
    def _read(scene: Scene) -> tuple[float, ...]:
        factor = scene.use_gravity * scene.koma.weights.gravity * units.metres_per_unit(scene)
        return (*(component * factor for component in scene.gravity), scene.koma.time_scale)

    def world(self, step_size: float, still: bool) -> World:
        # The field's own bounds, rounded to float32, lie a hair outside the core's.
        step_size = min(max(step_size, limits.MIN_STEP_SIZE), limits.MAX_STEP_SIZE)
        return World(self.numbers.setting(slice(3)), step_size, 1.0 if still else self.numbers.setting(3))


class FieldReader:
    def __init__(self, obj: Object, timeline: Timeline, changes: Changes) -> None:
        self.obj, self.scene = obj, timeline.scene
        self.unit = units.metres_per_unit(self.scene)
        # The length and the mass that the field's strengths count in.
        in_scene_units = self.scene.koma.fields_in_scene_units
        self.metre, self.kilogram = (self.unit, units.kilograms_per_unit(self.scene)) if in_scene_units else (1.0, 1.0)
        paths = animated_paths(obj) | animated_paths(self.scene)
        is_keyed = any(path.startswith(("field.", "koma.weights")) for path in paths)
        self.numbers = timeline.watch_if(is_keyed, self._read_strengths)
        self.ranges = timeline.watch_if(is_keyed, self._read_ranges)
        self.matrices = timeline.watch_if(changes.moves(obj), partial(_axes_of, obj))

    def _read_strengths(self) -> tuple[float, ...]:
        """Those of `STRENGTHS`, and the drag that does not fall off. Blender divides a push by the frame rate."""
        field, fps = self.obj.field, self.scene.render.fps
        weight = getattr(self.scene.koma.weights, field.type.lower(), 0.0) * field.apply_to_location
        push = weight * field.strength / fps
        numbers: tuple[float, ...]
        if field.type == "DRAG":
            # In effect Blender's two names are the wrong way round.
            linear, quadratic = min(field.quadratic_drag, GREATEST_DRAG), min(field.linear_drag, GREATEST_DRAG) * fps
            numbers = 0, 0, weight * linear, weight * quadratic / self.metre, 0
        elif self._is_whirlpool():
            numbers = push, push**2 * fps, weight * field.flow, 0, weight != 0
        else:
            lengths = 0 if field.type == "VORTEX" else 3 if field.type == "FORCE" and field.use_gravity_falloff else 1
            numbers = push * self.metre**lengths, 0, weight * field.flow, 0, 0
        return tuple(self.kilogram * number for number in numbers)

    def _read_ranges(self) -> tuple[float, ...]:
        """Those of `RANGES`."""
        field = self.obj.field
        across = 1.0 if field.falloff_type == "CONE" else self.unit
        return (
            field.falloff_power,
            field.radial_falloff,
            field.distance_min * self.unit * field.use_min_distance,
            field.radial_min * across * field.use_radial_min,
            field.distance_max * self.unit if field.use_max_distance else NO_END,
            field.radial_max * across if field.use_radial_max else NO_END,
        )

    def _is_whirlpool(self) -> bool:
        """Blender's usual vortex draws bodies into an orbit, where one of the shape Point only pushes them round."""
        return self.obj.field.type == "VORTEX" and self.obj.field.shape != "POINT"

    def fields(self) -> list[Field]:
        field = self.obj.field
        track, _ = poses.follow(self.obj, self.matrices, np.eye(3), self.unit)
        shape = field.shape if field.shape in ("LINE", "PLANE") else "POINT"
        keyable: dict[str, Any] = {name: self.numbers.setting(index) for index, name in enumerate(STRENGTHS)}
        keyable |= {name: self.ranges.setting(index) for index, name in enumerate(RANGES)}
        whole = Field(
            field.type,
            position=track.positions[0],
            rotation=track.rotations[0],
            track=None if poses.stands_still(track) else track,
            inverse_square=field.use_gravity_falloff,
            size=(field.size or 1.0) * self.unit,
            seed=field.seed,
            shape="LINE" if self._is_whirlpool() else shape,
            falloff=field.falloff_type,
            falloff_length=self.metre,
            z_direction=field.z_direction,
            wakes=self.scene.koma.fields_wake,
            name=self.obj.name,
            **keyable,
        )
        if not self._is_whirlpool():
            return [whole]
        drag = self.numbers.setting(len(STRENGTHS))
        return [whole, replace(whole, kind="DRAG", linear_drag=drag, falloff_power=0.0, radial_power=0.0)]


def _axes_of(obj: Object) -> Floats:
    """Its matrix without scale. A field goes by its z axis, wherever a mirror or a shear has left that."""
    matrix = poses.matrix_of(obj)
    if np.isfinite(matrix).all() and matrix[:3, 2].any():
        z = matrix[:3, 2] / np.linalg.norm(matrix[:3, 2])
        y = next(y for y in np.cross(z, [matrix[:3, 0], *np.eye(3)]) if np.linalg.norm(y) > poses.ROUNDING)
        y /= np.linalg.norm(y)
        matrix[:3, :3] = np.column_stack((np.cross(y, z), y, z))
    return matrix
