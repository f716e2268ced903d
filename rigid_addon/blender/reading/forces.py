"""Gravity, time and Blender's force fields. A field pushes as hard as it does in Blender's own rigid-body world."""

import math
from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ...core import Field, World, limits
from .. import units
from ..curves import animated_paths
from ..dependencies import Changes
from . import poses
from .timeline import Timeline

GREATEST_DRAG = 2.0  # Blender ignores more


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
        paths = animated_paths(obj) | animated_paths(self.scene)
        self.numbers = timeline.watch_if(any(path.startswith(("field.", "koma.weights")) for path in paths), self._read)
        self.matrices = timeline.watch_if(changes.moves(obj), partial(poses.matrix_of, obj))

    def _read(self) -> tuple[float, ...]:
        """Strength, inflow, linear drag and quadratic drag. Blender divides a push by the frame rate."""
        field, fps = self.obj.field, self.scene.render.fps
        weight = getattr(self.scene.koma.weights, field.type.lower())
        numbers: tuple[float, ...]
        if field.type == "DRAG":
            # In effect Blender's two names are the wrong way round.
            numbers = 0, 0, min(field.quadratic_drag, GREATEST_DRAG), min(field.linear_drag, GREATEST_DRAG) * fps
        elif self._is_whirlpool():
            numbers = field.strength / fps, field.strength**2 / fps, 1 + field.flow, 0
        else:
            numbers = field.strength / fps, 0, field.flow, 0
        return tuple(weight * number for number in numbers)

    def _is_whirlpool(self) -> bool:
        """Blender's usual vortex draws bodies into an orbit, where one of the shape Point only pushes them round."""
        return self.obj.field.type == "VORTEX" and self.obj.field.shape != "POINT"

    def field(self) -> Field:
        field = self.obj.field
        track, _ = poses.follow(self.obj, self.matrices, np.eye(3), self.unit)
        across = 1.0 if field.falloff_type == "CONE" else self.unit
        shape = field.shape if field.shape in ("LINE", "PLANE") else "POINT"
        return Field(
            field.type,
            self.numbers.setting(0),
            track.positions[0],
            track.rotations[0],
            track=None if poses.stands_still(track) else track,
            inflow=self.numbers.setting(1),
            linear_drag=self.numbers.setting(2),
            quadratic_drag=self.numbers.setting(3),
            inverse_square=field.use_gravity_falloff,
            size=(field.size or 1.0) * self.unit,
            seed=field.seed,
            shape="LINE" if self._is_whirlpool() else shape,
            falloff=field.falloff_type,
            z_direction=field.z_direction,
            falloff_power=field.falloff_power,
            min_distance=field.distance_min * self.unit if field.use_min_distance else 0.0,
            max_distance=field.distance_max * self.unit if field.use_max_distance else math.inf,
            radial_power=field.radial_falloff,
            radial_min=field.radial_min * across if field.use_radial_min else 0.0,
            radial_max=field.radial_max * across if field.use_radial_max else math.inf,
            name=self.obj.name,
        )
