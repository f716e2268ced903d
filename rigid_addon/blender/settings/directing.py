"""What directing a shot leaves on objects and on markers."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, NodeTree, PropertyGroup

from .before_bake import KomaPose


class KomaLanding(PropertyGroup):
    """The symmetry through which an object's keys are turned whenever they are written."""

    is_turned: BoolProperty(options={"HIDDEN"})
    turn: FloatVectorProperty(size=4, default=(1, 0, 0, 0), options={"HIDDEN"})  # a quaternion, in the body's axes
    start: PointerProperty(type=KomaPose)  # it holds for as long as the object starts here


class KomaTakePart(PropertyGroup):
    """An object's part of a kept take. Its keys are packed into a custom property.

    It lives on the object, so it follows a new name and goes with a deleted object.
    """

    take: StringProperty(options={"HIDDEN"})  # the uid
    kept_as: StringProperty(options={"HIDDEN"})  # the object's name then, which a duplicate inherits
    start: PointerProperty(type=KomaPose)
    appears: BoolProperty(options={"HIDDEN"})
    appears_at: IntProperty(options={"HIDDEN"})
    landing: PointerProperty(type=KomaLanding)
    edited: PointerProperty(type=Action)  # the curves of its pose, if the user had changed them
    tree: PointerProperty(type=NodeTree)  # which plays its instances or pieces


CLASSES = (KomaLanding, KomaTakePart)


def attach() -> None:
    bpy.types.Object.koma_landing = PointerProperty(type=KomaLanding)
    bpy.types.Object.koma_takes = CollectionProperty(type=KomaTakePart)
    bpy.types.TimelineMarker.koma_made = StringProperty(options={"HIDDEN"})  # its frame and name, as Koma made it


def detach() -> None:
    del bpy.types.TimelineMarker.koma_made
    del bpy.types.Object.koma_takes
    del bpy.types.Object.koma_landing
