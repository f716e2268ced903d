"""What Koma draws over the selected objects in the 3D view."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, RegionView3D, SpaceView3D
import gpu
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..operators.sliced import SlicedOperator
from ..panels.sidebar import SidebarPanel, wide_fields
from . import bodies, joints
from .strokes import Stroke

DEPTH_BIAS = 0.003  # of the distance from the eye
MOST_OBJECTS = 32  # selecting a thousand shards must not slow the viewport

_handles: list[Any] = []


def sketch(context: Context) -> Iterator[Stroke]:
    scene, settings = context.scene, context.scene.koma
    selected = (obj for obj in context.selected_objects if obj.koma.role != "NONE" or obj.koma_joint.kind != "NONE")
    for obj in islice(selected, MOST_OBJECTS):
        if settings.show_shapes and obj.koma.role in ("ACTIVE", "PASSIVE"):
            yield from bodies.shape_strokes(obj, scene)
        is_at_start = scene.frame_current <= scene.frame_start or not obj.koma_before_bake.is_kept
        if settings.show_starts and obj.koma.role == "ACTIVE" and is_at_start:
            yield from bodies.start_strokes(obj, scene)
        if settings.show_joints and obj.koma_joint.kind != "NONE":
            yield from joints.joint_strokes(obj, scene)


def draw() -> None:
    context = bpy.context
    if SlicedOperator.running or context.mode != "OBJECT" or not context.space_data.overlay.show_overlays:
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    for stroke in sketch(context):
        gpu.state.depth_test_set("NONE" if stroke.shows_through else "LESS_EQUAL")
        with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_projection_matrix(brought_nearer(context.region_data))
            gpu.matrix.multiply_matrix(stroke.to_world)
            shader.bind()
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", stroke.width * context.preferences.system.ui_scale)
            shader.uniform_float("color", stroke.colour)
            content: Any = {"pos": np.ascontiguousarray(stroke.points, np.float32)}
            batch_for_shader(shader, "LINES", content).draw(shader)
    gpu.state.blend_set("NONE")
    gpu.state.depth_test_set("NONE")


def brought_nearer(view: RegionView3D) -> Matrix:
    """The view's projection with depths a little short, so that lines which lie on a surface are not lost in it."""
    projection = view.window_matrix.copy()
    projection[2][3] += DEPTH_BIAS * (
        projection[2][3] if view.is_perspective else projection[2][2] * view.view_distance
    )
    return projection


class KOMA_PT_overlays(SidebarPanel):
    bl_label = "Overlays"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        wide_fields(self.layout, context.scene.koma, "show_shapes", "show_starts", "show_joints")


def register() -> None:
    bpy.utils.register_class(KOMA_PT_overlays)
    _handles.append(SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    bodies.forget()
    bpy.utils.unregister_class(KOMA_PT_overlays)
