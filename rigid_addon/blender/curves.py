"""F-curves, wherever this Blender keeps them: in the action before 4.4, and in a slot's channel bag since."""

import hashlib
from collections.abc import Container, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, NlaStrip

HAS_SLOTS = bpy.app.version >= (4, 4)
BEFORE_SLOTS = -1  # the handle stored by an older Blender; a newer one gives such an action one slot on loading

# What a keyframe holds, in the types that Blender stores, which it copies fastest.
KEYFRAME_FIELDS: dict[str, Any] = {
    "co": (np.float32, 2),
    "handle_left_type": np.uint8,
    "handle_right_type": np.uint8,
    "handle_left": (np.float32, 2),
    "handle_right": (np.float32, 2),
    "interpolation": np.uint8,
    "easing": np.uint8,
    "type": np.uint8,
    "amplitude": np.float32,
    "back": np.float32,
    "period": np.float32,
}
_INTERPOLATIONS = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items
CONSTANT, LINEAR = _INTERPOLATIONS["CONSTANT"].value, _INTERPOLATIONS["LINEAR"].value
KEYED, GENERATED = (bpy.types.Keyframe.bl_rna.properties["type"].enum_items[t].value for t in ("KEYFRAME", "GENERATED"))
INTERFACE_ONLY = {"name", "active", "is_active", "show_expanded", "is_override_data_local"}


def slot_handle(user: Any) -> int:
    """Of animation data or an NLA strip."""
    return user.action_slot_handle if HAS_SLOTS else BEFORE_SLOTS


def upgraded(action: Action, handle: int) -> int:
    """A stored handle as this Blender has it."""
    if not HAS_SLOTS:
        return BEFORE_SLOTS
    return next((slot.handle for slot in action.slots), 0) if handle == BEFORE_SLOTS else handle


def assign(owner: ID, action: Action | None, handle: int) -> None:
    animation = owner.animation_data or owner.animation_data_create()
    animation.action = action
    if HAS_SLOTS and action:
        animation.action_slot_handle = upgraded(action, handle)


def slot_of(action: Action, handle: int) -> Any:
    """None if it has no such slot. A bake has thousands, so their places are remembered."""
    slots, places = action.slots, _slot_places(action.session_uid)
    place = places.get(handle, len(slots))
    if handle and not (place < len(slots) and slots[place].handle == handle):
        places.clear()
        places.update((slot.handle, index) for index, slot in enumerate(slots))
    return slots[places[handle]] if handle in places else None


@lru_cache(64)
def _slot_places(_session_uid: int) -> dict[int, int]:
    return {}


def _in(action: Action, slot: Any) -> Iterable[FCurve]:
    strips = action.layers[0].strips if slot and action.layers else None  # Blender allows one layer of one strip
    if not strips:
        return ()
    # Blender would search all the bags, and a bake has each in its slot's place.
    bags, place = strips[0].channelbags, _slot_places(action.session_uid).get(slot.handle, 0)
    bag = bags[place] if place < len(bags) and bags[place].slot_handle == slot.handle else strips[0].channelbag(slot)
    return bag.fcurves if bag else ()


def in_slot(action: Action | None, handle: int) -> Iterable[FCurve]:
    if action is None:
        return ()
    return _in(action, slot_of(action, upgraded(action, handle))) if HAS_SLOTS else action.fcurves


def editable(action: Action, handle: int = 0, name: str = "Object") -> tuple[Any, int]:
    """The collection to which a slot's curves are added, and the slot's handle. Makes whatever is missing."""
    if not HAS_SLOTS:
        return action.fcurves, BEFORE_SLOTS
    slot = slot_of(action, upgraded(action, handle)) or action.slots.new("OBJECT", name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot, ensure=True).fcurves, slot.handle


def playing(owner: ID) -> Iterable[FCurve]:
    """The curves of the active action."""
    animation = owner.animation_data
    if not (animation and animation.action):
        return ()
    return _in(animation.action, animation.action_slot) if HAS_SLOTS else animation.action.fcurves


def keying(struct: Any, name: str) -> list[FCurve]:
    """The live curves that the active action has for a setting."""
    path = struct.path_from_id(name)
    return [curve for curve in playing(struct.id_data) if curve.data_path == path and is_live(curve)]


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


def name_of(curve: FCurve) -> tuple[str, int]:
    return curve.data_path, curve.array_index


def is_live(curve: FCurve) -> bool:
    """Whether Blender applies it."""
    return not (curve.mute or (curve.group and curve.group.mute) or curve.is_empty)


def keyframes(curve: FCurve, attribute: str) -> np.ndarray:
    """One of `KEYFRAME_FIELDS`, with a row for each key."""
    values = np.empty(len(curve.keyframe_points), KEYFRAME_FIELDS[attribute])
    curve.keyframe_points.foreach_get(attribute, values.ravel())
    return values


def set_all(curve: FCurve, attribute: str, item: int) -> None:
    curve.keyframe_points.foreach_set(attribute, np.frombuffer(bytes([item]) * len(curve.keyframe_points), np.uint8))


def all_have(curve: FCurve, attribute: str, item: int) -> bool:
    return not keyframes(curve, attribute).tobytes().strip(bytes([item]))


def fill_linear(curve: FCurve, points: np.ndarray) -> None:
    """Replaces its keys with an array (keys, 2) of float32 frames and values."""
    _fill(curve, {"co": points})
    set_all(curve, "interpolation", LINEAR)
    curve.update()


def insert_keys(curve: FCurve, source: FCurve, frames: np.ndarray) -> None:
    """Those of another curve at these frames, as if they had been keyed here by hand."""
    _unsample(curve)
    stays, comes = ~np.isin(keyframes(curve, "co")[:, 0], frames), np.isin(keyframes(source, "co")[:, 0], frames)
    new = {attribute: keyframes(source, attribute)[comes] for attribute in KEYFRAME_FIELDS}
    new["type"][new["type"] == GENERATED] = KEYED
    _fill(curve, {name: np.concatenate((keyframes(curve, name)[stays], values)) for name, values in new.items()})
    curve.update()  # sorts them


def add_copy(collection: Any, source: FCurve, path: str = "") -> FCurve:
    """With a `path`, the copy animates another property. A curve that is there is overwritten, and keeps its group."""
    path, index = path or source.data_path, source.array_index
    curve = collection.find(path, index=index) or collection.new(path, index=index)
    _unsample(curve)
    if source.sampled_points:
        fill_linear(curve, np.array([point.co for point in source.sampled_points], np.float32))
    else:
        _fill(curve, {attribute: keyframes(source, attribute) for attribute in KEYFRAME_FIELDS})
    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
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
    for attribute in KEYFRAME_FIELDS:
        values = keyframes(curve, attribute)
        hashed.update((values.astype(np.int32) if values.dtype == np.uint8 else values).tobytes())  # as files have it
    return hashed.hexdigest()


def plain_settings(struct: Any) -> Iterator[tuple[str, Any]]:
    """The numbers, switches and choices of any Blender struct that a user can set."""
    kind: Any = type(struct)
    for name, is_array in _plain_fields(kind):
        value = getattr(struct, name)
        yield name, value[:] if is_array else value


@cache
def _plain_fields(kind: Any) -> list[tuple[str, bool]]:
    return [
        (field.identifier, getattr(field, "is_array", False))
        for field in kind.bl_rna.properties
        if not (field.is_readonly or field.type in ("POINTER", "COLLECTION") or field.identifier in INTERFACE_ONLY)
    ]


def _fill(curve: FCurve, fields: dict[str, np.ndarray]) -> None:
    keys = curve.keyframe_points
    keys.clear()
    keys.add(len(fields["co"]))
    for attribute, values in fields.items():
        keys.foreach_set(attribute, values.ravel())


def _unsample(curve: FCurve) -> None:
    if samples := curve.sampled_points:
        curve.convert_to_keyframes(int(samples[0].co[0]), int(samples[-1].co[0]) + 1)
