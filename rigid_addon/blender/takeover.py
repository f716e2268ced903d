"""How a bake takes an object over, and how it gives the object back.

A baked object plays an action of Koma's, which holds the simulated pose and a copy of the user's other curves
(visibility, scale and so on). The user's own action and pose wait in `Object.koma_before_bake`.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
from bpy.types import Action, FCurve, Object, Scene

from . import curves
from .channels import POSE_PATHS, Channels, channel_names, rotation_width

# Custom properties of a baked action. They are stored in files, so their names are fixed.
FIRST_FRAME = "koma_first_frame"  # also marks the action as Koma's
COPIED = "koma_copied_curves"  # a digest of each of the user's curves, as it was when copied


class Playback(NamedTuple):
    """What an object's animation data plays."""

    action: Action | None = None
    slot_handle: int = 0
    blend_type: Any = "REPLACE"
    extrapolation: Any = "HOLD"
    influence: float = 1.0

    @classmethod
    def of(cls, obj: Object) -> "Playback":
        data = obj.animation_data
        if data is None:
            return cls()
        blending = data.action_blend_type, data.action_extrapolation, data.action_influence
        return cls(data.action, curves.slot_handle(data), *blending)

    def put_on(self, obj: Object) -> None:
        curves.assign(obj, self.action, self.slot_handle)
        data = obj.animation_data
        if (data.action_blend_type, data.action_extrapolation, data.action_influence) != self[2:]:
            data.action_blend_type, data.action_extrapolation, data.action_influence = self[2:]


def baked_action(obj: Object) -> Action | None:
    action = obj.animation_data.action if obj.animation_data else None
    return action if action and _is_baked(action) else None


def _is_baked(action: Action) -> bool:
    return action.get(FIRST_FRAME) is not None


def is_taken_over(obj: Object) -> bool:
    return obj.is_editable and obj.koma_before_bake.is_kept


def own_playback(obj: Object) -> Playback:
    """What the object would play without its bake. An action that the user has assigned since then counts."""
    now = Playback.of(obj)
    if not is_taken_over(obj) or (now.action and not baked_action(obj)):
        return now
    kept = obj.koma_before_bake
    return Playback(*(getattr(kept, name) for name in Playback._fields))


def start_channels(obj: Object, scene: Scene) -> Channels:
    """Where the object starts: as before the bake, unless the user has since moved it at the start frame."""
    action = baked_action(obj)
    if not (action and is_taken_over(obj)):
        return Channels.of(obj)
    kept, now = obj.koma_before_bake, Channels.of(obj)
    mode, first, frame = kept.rotation_mode, action[FIRST_FRAME], scene.frame_current_final
    values = [*kept.location, *kept.rotation[: rotation_width(mode)]]
    keyed = {(curve.data_path, curve.array_index): curve for curve in curves.playing(obj) if not curve.mute}
    # Blender does not animate what is hidden, so a hidden object's fields say nothing.
    at_start = (frame <= first or frame == scene.frame_start) and obj.visible_get(view_layer=view_layer_of(scene))
    shown = dict(zip(channel_names(now.mode), now.values)) if at_start else {}
    channels = [(i, name, keyed[name]) for i, name in enumerate(channel_names(mode)) if name in keyed]
    if any(name in shown and shown[name] != curve.evaluate(frame) for _, name, curve in channels):
        return now
    for i, _, curve in channels:
        if curve.keyframe_points and curve.keyframe_points[0].co[0] == first:
            values[i] = curve.keyframe_points[0].co[1]  # the user may have keyed a move
    return Channels(mode, tuple(values))


def view_layer_of(scene: Scene) -> Any:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def blank_action(first_frame: int) -> tuple[Action, int]:
    """With its slot's handle. Making a slot visits every data-block in the file, so a bake copies this one."""
    # Blender sorts from the end of its list, so renaming the copies is quick only if their new names come later.
    action = bpy.data.actions.new("Koma !")
    action[FIRST_FRAME] = first_frame
    return action, curves.editable(action)[1]


def can_refill(obj: Object, handle: int) -> bool:
    """Whether its baked action is its alone. Making, naming or removing an action visits all the others."""
    action = baked_action(obj)
    if not (action and is_taken_over(obj) and action.is_editable):
        return False
    return action.users == 1 and curves.slot_handle(obj.animation_data) == handle


def prepare(obj: Object, action: Action, handle: int, first_frame: int) -> Any:
    """Leaves an action with only copies of the user's other curves, and returns the collection for the pose's."""
    keep_edits(obj)
    collection, _ = curves.editable(action, handle)
    collection.clear()
    action[FIRST_FRAME] = first_frame
    action.pop(COPIED, None)
    copies = [curves.add_copy(collection, curve) for curve in _other_curves(*own_playback(obj)[:2]).values()]
    if copies:
        action[COPIED] = {_key(curve): curves.digest(curve) for curve in copies}
    return collection


def take_over(obj: Object, start: Channels, action: Action, handle: int) -> None:
    kept = obj.koma_before_bake
    for name, value in own_playback(obj)._asdict().items():
        if getattr(kept, name) != value:
            setattr(kept, name, value)
    if not kept.is_kept:
        kept.is_kept, kept.had_animation_data = True, obj.animation_data is not None
    kept.rotation_mode, kept.location, kept.rotation = start.mode, start.values[:3], (*start.values[3:], 0.0)[:4]
    Playback(action, handle).put_on(obj)


def give_back(objects: Iterable[Object], scene: Scene) -> int:
    """Removes the bake from those that have one, and returns how many did."""
    taken = [(obj, start_channels(obj, scene)) for obj in objects if is_taken_over(obj)]
    for obj, start in taken:
        keep_edits(obj)
        own_playback(obj).put_on(obj)
        data, kept = obj.animation_data, obj.koma_before_bake
        if not (kept.had_animation_data or data.action or data.drivers or data.nla_tracks):
            obj.animation_data_clear()
        kept.action = None
        obj.property_unset("koma_before_bake")
        start.put_on(obj)
    remove_unused_actions()
    return len(taken)


def remove_unused_actions() -> None:
    """Also those of baked objects that have been deleted."""
    unused = [action for action in bpy.data.actions if not action.users and _is_baked(action)]
    if unused:
        bpy.data.batch_remove(unused)


def keep_edits(obj: Object) -> None:
    """Whatever the user keys on a baked object lands in Koma's action. This carries it to the user's own."""
    action = baked_action(obj)
    if not (action and is_taken_over(obj)):
        return
    present = _other_curves(action, curves.slot_handle(obj.animation_data))
    digests = {key: curves.digest(curve) for key, curve in present.items()}
    copied = dict(action.get(COPIED, {}))
    if digests == copied:
        return
    kept = obj.koma_before_bake
    if kept.action is None:
        kept.action = bpy.data.actions.new(f"{obj.name}Action")
    elif not kept.action.is_editable:
        kept.action = kept.action.copy()
    collection, kept.slot_handle = curves.editable(kept.action, kept.slot_handle)
    own = _other_curves(kept.action, kept.slot_handle)
    for key in sorted(digests.keys() | copied.keys()):
        if digests.get(key) != copied.get(key):
            if key in own:
                collection.remove(own[key])
            if key in present:
                curves.add_copy(collection, present[key])
    if action.users == 1:  # a duplicate that shares the action has yet to take these edits
        action[COPIED] = digests


def _other_curves(action: Action | None, handle: int) -> dict[str, FCurve]:
    return {_key(curve): curve for curve in curves.in_slot(action, handle) if curve.data_path not in POSE_PATHS}


def _key(curve: FCurve) -> str:
    """A data path can be longer than the name of a custom property may be."""
    return hashlib.sha1(f"{curve.data_path} {curve.array_index}".encode()).hexdigest()
