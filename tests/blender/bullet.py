"""Building scenes for Blender's own solver, and playing them in both."""

import bpy
import numpy as np
from props import bake, empty, matrix, select


def set_up(struct, settings):
    for name, value in settings.items():
        setattr(struct, name, value)


def rigid(obj, kind="ACTIVE", **settings):
    obj.koma.role = "NONE"
    select(obj)
    bpy.ops.rigidbody.object_add(type=kind)
    set_up(obj.rigid_body, settings)
    return obj


def constrain(kind, a, b, at=(0, 0, 0), **settings):
    obj = empty("Constraint", at)
    select(obj)
    bpy.ops.rigidbody.constraint_add(type=kind)
    set_up(obj.rigid_body_constraint, {"object1": a, "object2": b} | settings)
    return obj


def field(kind, at=(0, 0, 0), **settings):
    bpy.ops.object.effector_add(type=kind, location=at)
    set_up(bpy.context.object.field, settings)
    return bpy.context.object


def limited(**ranges):
    return {
        name: value
        for axis, (lower, upper) in ranges.items()
        for name, value in ((f"use_limit_{axis}", True), (f"limit_{axis}_lower", lower), (f"limit_{axis}_upper", upper))
    }


def play(objects):
    """Their matrices, (frames, objects, 4, 4)."""
    scene = bpy.context.scene
    if scene.rigidbody_world.enabled:
        # Blender may step before it has evaluated an object's keyed settings, unless its transform is keyed too.
        for obj in scene.objects:
            if obj.animation_data:
                obj.keyframe_insert("scale", frame=scene.frame_start)
    poses = []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        poses.append([obj.matrix_world.copy() for obj in objects])
    scene.frame_set(scene.frame_start)
    return np.array(poses)


def convert():
    assert bpy.ops.koma.convert() == {"FINISHED"}


def before_and_after(obj):
    """Its matrix at the last frame, by Blender's solver and then by Koma."""
    theirs = play([obj])[-1, 0]
    convert()
    bake()
    return theirs, matrix(obj, bpy.context.scene.frame_end)
