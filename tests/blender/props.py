"""Building small scenes, and reading back what plays."""

from pathlib import Path

import bpy
import numpy as np

from rigid_addon import solids
from rigid_addon.blender import curves

G = 9.81
FILE_OF_1_0 = str(Path(__file__).with_name("released") / "1.0.0.blend")


def add(name, solid=None, role="ACTIVE", at=(0, 0, 0), **settings):
    """A cube of 0.2 m unless told otherwise."""
    solid = solid or solids.cube(0.2)
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(solid.vertices.tolist(), [], solid.faces.tolist())
    obj = link(bpy.data.objects.new(name, mesh), at)
    obj.koma.role = role
    for setting, value in settings.items():
        setattr(obj.koma, setting, value)
    return obj


def floor(**settings):
    return add("Floor", solids.box(20, 20, 1), **{"role": "PASSIVE", "at": (0, 0, -0.5)} | settings)


def empty(name="Empty", at=(0, 0, 0)):
    return link(bpy.data.objects.new(name, None), at)


def joint(kind, a, b=None, at=(0, 0, 0), **settings):
    obj = empty("Joint", at)
    for setting, value in ({"kind": kind, "body_a": a, "body_b": b} | settings).items():
        setattr(obj.koma_joint, setting, value)
    return obj


def link(obj, at=None):
    bpy.context.scene.collection.objects.link(obj)
    if at is not None:
        obj.location = at
    return obj


def select(*objects):
    """The last becomes the active object."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def key(struct, name, values, interpolation="LINEAR"):
    """From a dict of frames and values."""
    for frame, value in values.items():
        setattr(struct, name, value)
        struct.keyframe_insert(name, frame=frame)
    for curve in curves.playing(struct.id_data):
        if curve.data_path == struct.path_from_id(name):
            for point in curve.keyframe_points:
                point.interpolation = interpolation


def clear_keyframes(obj):
    """Object > Animation > Clear Keyframes."""
    select(obj)
    window = bpy.context.window_manager.windows[0]
    with bpy.context.temp_override(window=window, area=next(a for a in window.screen.areas if a.type == "VIEW_3D")):
        bpy.ops.anim.keyframe_clear_v3d()


def bake(**options):
    assert bpy.ops.koma.bake(**options) == {"FINISHED"}


def go_to(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)


def matrix(obj, frame):
    go_to(frame)
    return np.array(obj.matrix_world, float)


def position(obj, frame):
    return matrix(obj, frame)[:3, 3]


def velocity(obj, frame):
    """The mean over the frame before."""
    return (position(obj, frame) - position(obj, frame - 1)) * 24


def corners(obj, frame):
    m = matrix(obj, frame)
    return np.array([vertex.co for vertex in obj.data.vertices]) @ m[:3, :3].T + m[:3, 3]


def keys(obj):
    return {
        (curve.data_path, curve.array_index): [point.co[:] for point in curve.keyframe_points]
        for curve in curves.playing(obj)
    }


def found(kind):
    """The names in the report's findings of one kind."""
    findings = bpy.context.scene.koma.report.findings
    return {entry.name for finding in findings if finding.kind == kind for entry in finding.objects}


def notes():
    return " ".join(finding.text for finding in bpy.context.scene.koma.report.findings)


def reopen(folder):
    path = str(folder / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    return bpy.context.scene
