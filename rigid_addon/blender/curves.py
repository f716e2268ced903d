"""F-curves, wherever this Blender keeps them: in the action before 4.4, and in a slot's channel bag since."""

import hashlib
from collections.abc import Container, Iterable, Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, NlaStrip

HAS_SLOTS = bpy.app.version >= (4, 4)
BEFORE_SLOTS = -1  # the handle stored by an older Blender; a newer one gives such an action one slot on loading

# What a keyframe holds: the attribute, how many numbers it has, and of what type.
KEYFRAME_FIELDS = (
    ("co", 2, np.float32),
    ("handle_left_type", 1, np.int32),
    ("handle_right_type", 1, np.int32),
    ("handle_left", 2, np.float32),
    ("handle_right", 2, np.float32),
    ("interpolation", 1, np.int32),
    ("easing", 1, np.int32),
    ("type", 1, np.int32),
    ("amplitude", 1, np.float32),
    ("back", 1, np.float32),
    ("period", 1, np.float32),
)
LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value
INTERFACE_ONLY = {"name", "active", "is_active", "show_expanded", "is_override_data_local"}


def slot_handle(user: Any) -> int:
    """Of animation data or an NLA strip."""
    return user.action_slot_handle if HAS_SLOTS else BEFORE_SLOTS


def _upgraded(action: Action, handle: int) -> int:
    return next((slot.handle for slot in action.slots), 0) if handle == BEFORE_SLOTS else handle


def assign(owner: ID, action: Action | None, handle: int) -> None:
    animation = owner.animation_data or owner.animation_data_create()
    animation.action = action
    if HAS_SLOTS and action:
        animation.action_slot_handle = _upgraded(action, handle)


def in_slot(action: Action | None, handle: int) -> Iterable[FCurve]:
    if action is None:
        return ()
    if not HAS_SLOTS:
        return action.fcurves
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return next((bag.fcurves for bag in bags if bag.slot_handle == _upgraded(action, handle)), ())


def editable(action: Action, handle: int = 0) -> tuple[Any, int]:
    """The collection to which a slot's curves are added, and the slot's handle. Makes whatever is missing."""
    if not HAS_SLOTS:
        return action.fcurves, BEFORE_SLOTS
    handle = _upgraded(action, handle)
    slot = next((slot for slot in action.slots if slot.handle == handle), None) or action.slots.new("OBJECT", "Object")
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot, ensure=True).fcurves, slot.handle


def playing(owner: ID) -> Iterable[FCurve]:
    """The curves of the active action."""
    animation = owner.animation_data
    return in_slot(animation.action, slot_handle(animation)) if animation else ()


def strips(owner: ID) -> Iterator[NlaStrip]:
    animation = owner.animation_data
    tracks = animation.nla_tracks if animation and animation.use_nla else ()
    waiting = [strip for track in tracks if not track.mute for strip in track.strips]
    while waiting:
        strip = waiting.pop()
        waiting.extend(strip.strips)
        yield strip


def beside_the_action(owner: ID) -> Iterator[FCurve]:
    """Drivers, and the curves of NLA strips."""
    if owner.animation_data:
        yield from owner.animation_data.drivers
        for strip in strips(owner):
            yield from in_slot(strip.action, slot_handle(strip))


def animated_paths(owner: ID | None) -> set[str]:
    if owner is None or not getattr(owner, "animation_data", None):
        return set()
    return {curve.data_path for curve in (*playing(owner), *beside_the_action(owner)) if not curve.mute}


def may_vary(owner: ID, paths: Container[str]) -> bool:
    """Keying a pose keys the scale too, so level curves are common."""
    if any(curve.data_path in paths for curve in beside_the_action(owner)):
        return True
    keyed = (curve for curve in playing(owner) if curve.data_path in paths and not curve.mute)
    return any(c.modifiers or c.sampled_points or len({key.co[1] for key in c.keyframe_points}) > 1 for c in keyed)


def add_linear(collection: Any, path: str, index: int, points: np.ndarray) -> FCurve:
    """A new curve through an array (keys, 2) of float32 frames and values."""
    curve = collection.new(path, index=index)
    keys = curve.keyframe_points
    keys.add(len(points))
    keys.foreach_set("co", points.ravel())
    keys.foreach_set("interpolation", np.full(len(points), LINEAR, np.int32))
    curve.update()
    return curve


def add_copy(collection: Any, source: FCurve, path: str = "") -> FCurve:
    """With a `path`, the copy animates another property."""
    path = path or source.data_path
    if source.sampled_points:
        points = np.array([point.co for point in source.sampled_points], np.float32)
        curve = add_linear(collection, path, source.array_index, points)
    else:
        curve = collection.new(path, index=source.array_index)
        curve.keyframe_points.add(len(source.keyframe_points))
        for attribute, values in _keyframe_arrays(source):
            curve.keyframe_points.foreach_set(attribute, values)
    curve.extrapolation, curve.auto_smoothing = source.extrapolation, source.auto_smoothing
    curve.mute = source.mute or bool(source.group and source.group.mute)
    for original in source.modifiers:
        modifier = curve.modifiers.new(original.type)
        for name, value in plain_settings(original):
            setattr(modifier, name, value)
        for point in getattr(original, "control_points", ()):
            twin = modifier.control_points.add(point.frame)
            twin.min, twin.max = point.min, point.max
    return curve


def digest(curve: FCurve) -> str:
    """Changes when the curve is edited."""
    settings = (curve.extrapolation, curve.mute, [list(plain_settings(modifier)) for modifier in curve.modifiers])
    hashed = hashlib.sha1(repr((curve.data_path, curve.array_index, settings)).encode())
    for _, values in _keyframe_arrays(curve):
        hashed.update(values.tobytes())
    return hashed.hexdigest()


def plain_settings(struct: Any) -> Iterator[tuple[str, Any]]:
    """The numbers, switches and choices of any Blender struct that a user can set."""
    for field in struct.bl_rna.properties:
        if not (field.is_readonly or field.type in ("POINTER", "COLLECTION") or field.identifier in INTERFACE_ONLY):
            value = getattr(struct, field.identifier)
            yield field.identifier, value[:] if getattr(field, "is_array", False) else value


def _keyframe_arrays(curve: FCurve) -> Iterator[tuple[str, np.ndarray]]:
    for attribute, width, kind in KEYFRAME_FIELDS:
        values = np.empty(width * len(curve.keyframe_points), kind)
        curve.keyframe_points.foreach_get(attribute, values)
        yield attribute, values
