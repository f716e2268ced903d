"""Operators. They are thin: what each does is an ordinary function elsewhere."""

import bpy

from . import directing, editing, live, simulating

register, unregister = bpy.utils.register_classes_factory(
    (*simulating.CLASSES, *live.CLASSES, *editing.CLASSES, *directing.CLASSES)
)
