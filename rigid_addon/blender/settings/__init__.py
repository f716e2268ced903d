"""Everything that Koma stores in a .blend file.

Files outlive versions: never rename a property, change a default or reuse an enum number.
"""

import bpy
from bpy.props import PointerProperty

from . import before_bake, body, directing, joint, world

CLASSES = (*body.CLASSES, *before_bake.CLASSES, *directing.CLASSES, *joint.CLASSES, *world.CLASSES)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Object.koma = PointerProperty(type=body.KomaBody)
    bpy.types.Object.koma_joint = PointerProperty(type=joint.KomaJoint)
    bpy.types.Object.koma_before_bake = PointerProperty(type=before_bake.KomaBeforeBake)
    bpy.types.Scene.koma = PointerProperty(type=world.KomaWorld)
    directing.attach()


def unregister() -> None:
    directing.detach()
    del bpy.types.Scene.koma
    del bpy.types.Object.koma_before_bake
    del bpy.types.Object.koma_joint
    del bpy.types.Object.koma
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
