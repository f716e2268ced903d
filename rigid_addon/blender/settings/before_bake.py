"""`Object.koma_before_bake`: what a bake remembers in order to give the object back."""

from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, PropertyGroup


class KomaPose(PropertyGroup):
    location: FloatVectorProperty(options={"HIDDEN"})
    rotation_mode: StringProperty(options={"HIDDEN"})  # empty if there is no pose
    rotation: FloatVectorProperty(size=4, options={"HIDDEN"})


class KomaBeforeBake(PropertyGroup):
    """The object as its owner left it. It lives on the object, so it follows a copy or a new name."""

    is_kept: BoolProperty(options={"HIDDEN"})
    location: FloatVectorProperty(options={"HIDDEN"})
    rotation_mode: StringProperty(options={"HIDDEN"})
    rotation: FloatVectorProperty(size=4, options={"HIDDEN"})  # the channels of that mode; Euler angles use three
    had_animation_data: BoolProperty(options={"HIDDEN"})
    action: PointerProperty(type=Action)  # counts as a user, so the action is saved with the file
    slot_handle: IntProperty(options={"HIDDEN"})  # 0 is no slot
    blend_type: StringProperty(default="REPLACE", options={"HIDDEN"})
    extrapolation: StringProperty(default="HOLD", options={"HIDDEN"})
    influence: FloatProperty(default=1, options={"HIDDEN"})
    keeps_pose: BoolProperty(options={"HIDDEN"})  # the bake only makes it appear, and its pose stays the user's
    appears: BoolProperty(options={"HIDDEN"})
    hide_render: BoolProperty(options={"HIDDEN"})  # if it appears
    own_start: PointerProperty(type=KomaPose)  # the user's, while a kept take that starts elsewhere is on show


CLASSES = (KomaPose, KomaBeforeBake)
