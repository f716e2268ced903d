"""The Koma tab of the 3D view's sidebar. Drawing only shows what is known: it never measures or compiles."""

import bpy

from . import bake, body, directing, joint, world

register, unregister = bpy.utils.register_classes_factory(
    (*bake.CLASSES, *directing.CLASSES, *body.CLASSES, *joint.CLASSES, *world.CLASSES)
)
