"""Whose each key in a baked action is, by the record of what Koma wrote there.

Koma's keys have Blender's type Generated, which stays with a key that is moved or keyed over. So a key is Koma's if it
has that type and is in the record, and a curve with no key of that type is one that the user made.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, FCurve, Object

from .. import curves
from ..channels import POSE_PATHS, Channels
from . import appearing
from .appearing import VISIBILITY, VisibilityEdits
from .playback import FIRST_FRAME, RECORDS, SLOT, Playback, Slot, baked_slot

# Custom properties of a slot's record. They are stored in files, so their names are fixed.
WRITTEN = "koma_written"  # the pose's keys, as they were written. Version 1.0.0 did not store it
COPIED = "koma_copied_curves"  # a digest of each of the user's curves, as it was when copied
APPEARS = "koma_appears"  # the keys on the visibility, as they were written
TRACE = "koma_trace"  # the body's simulated states, as `tracing` packs them

FEW_KEYS = 3  # new values for this many keys of a curve were keyed by hand, however short the curve is

Keys = dict[tuple[str, int], np.ndarray]  # one body's float32 frames and values, by data path and index


class Content(NamedTuple):
    """What a bake has for one object."""

    keys: Keys  # none if it only appears
    visibility: np.ndarray | None  # keys, if it appears
    own: Playback
    trace: bytes = b""

    def copied(self) -> list[FCurve]:
        """The user's curves that go on playing."""
        own = [curve for curve in curves.in_slot(*self.own[:2]) if not (self.keys and curve.data_path in POSE_PATHS)]
        return [curve for curve in own if self.visibility is None or curves.name_of(curve) != VISIBILITY]

    def curve_names(self) -> list[tuple[str, int]]:
        hiding = [] if self.visibility is None else [VISIBILITY]
        return list(dict.fromkeys([*self.keys, *map(curves.name_of, self.copied()), *hiding]))


def write(slot: Slot, content: Content, first_frame: int) -> None:
    """Replaces all that the slot holds."""
    action, wanted = slot.action, set(content.curve_names())
    collection, _ = curves.editable(*slot)
    # Curves are used again where they can be, since a new one has Blender rebuild its dependency graph.
    for curve in [curve for curve in collection if curves.name_of(curve) not in wanted or not _is_as_new(curve)]:
        collection.remove(curve)
    action[FIRST_FRAME] = first_frame
    if curves.HAS_SLOTS:
        action[RECORDS][str(slot.handle)] = {}
    else:
        action[SLOT] = slot.handle
    record = slot.record
    for name in COPIED, APPEARS, TRACE:
        record.pop(name, None)
    if content.trace:
        record[TRACE] = content.trace
    write_pose(collection, record, content.keys)
    if others := content.copied():
        record[COPIED] = {_key(curve): curves.digest(curves.add_copy(collection, curve)) for curve in others}
    if content.visibility is not None:
        record[APPEARS] = packed({VISIBILITY: content.visibility})
        appearing.fill(collection, content.visibility)
    action.update_tag()


def write_pose(collection: Any, record: Any, keys: Keys) -> None:
    record[WRITTEN] = packed(keys)
    for (path, index), points in keys.items():
        curve = collection.find(path, index=index) or collection.new(path, index=index)
        curves.fill_linear(curve, points)
        curves.set_all(curve, "type", curves.GENERATED)


def first_shown(slot: Slot) -> int | None:
    """The frame at which the object appears."""
    return int(unpacked(slot.record[APPEARS])[VISIBILITY][1, 0]) if APPEARS in slot.record else None


def has_pose_as_written(slot: Slot, keys: Keys) -> bool:
    posing = {curves.name_of(curve): curve for curve in slot.curves() if curve.data_path in POSE_PATHS}
    return posing.keys() == keys.keys() and all(
        curves.is_live(curve) and _is_intact(curve, keys[name]) for name, curve in posing.items()
    )


def _is_as_new(curve: FCurve) -> bool:
    """But for its keys."""
    is_marked = curve.mute or curve.lock or curve.hide or not curve.is_valid
    return not (is_marked or curve.group or curve.sampled_points or _has_effects(curve))


def unpacked(record: Mapping[str, bytes]) -> Keys:
    names = (name.split() for name in record)
    return {
        (path, int(index)): np.frombuffer(points, "<f4").reshape(-1, 2)
        for (path, index), points in zip(names, record.values())
    }


def packed(keys: Keys) -> dict[str, bytes]:
    return {f"{path} {index}": points.astype("<f4").tobytes() for (path, index), points in keys.items()}


def written(slot: Slot, start: Channels | None = None) -> Keys:
    """For a bake of version 1.0.0 the record is made up of the keys that look like its own, and of the `start`."""
    if WRITTEN in (record := slot.record):
        return unpacked(record[WRITTEN])
    keys, first_values = {}, start.by_name() if start else {}
    for curve in slot.curves():
        if curve.data_path in POSE_PATHS and len(points := curves.keyframes(curve, "co")[_generated(curve, record)]):
            points[0] = record[FIRST_FRAME], first_values.get(curves.name_of(curve), points[0, 1])
            keys[curves.name_of(curve)] = points
    return keys


def add_record(slot: Slot, start: Channels) -> None:
    """Brings a bake of version 1.0.0 up to date."""
    keys = written(slot, start)
    for curve in slot.curves():
        if curves.name_of(curve) in keys:
            kinds = np.where(_generated(curve, slot.record), curves.GENERATED, curves.keyframes(curve, "type"))
            curve.keyframe_points.foreach_set("type", kinds.astype(np.uint8))
    slot.record[WRITTEN] = packed(keys)


def _generated(curve: FCurve, record: Any) -> np.ndarray:
    if WRITTEN in record:
        return np.asarray(curves.keyframes(curve, "type") == curves.GENERATED)
    # Version 1.0.0 added linear keys in bulk, which leaves out the easing period that an inserted key is given.
    is_linear = curves.keyframes(curve, "interpolation") == curves.LINEAR
    return np.asarray(is_linear & (curves.keyframes(curve, "period") == 0))


def _is_intact(curve: FCurve, points: np.ndarray) -> bool:
    """The common case, judged quickly."""
    return (
        curves.keyframes(curve, "co").tobytes() == points.tobytes()
        and curves.all_have(curve, "type", curves.GENERATED)
        and curves.all_have(curve, "interpolation", curves.LINEAR)
        and not _has_effects(curve)
    )


def _has_effects(curve: FCurve) -> bool:
    return bool(curve.modifiers) or curve.extrapolation != "CONSTANT"


def _key(curve: FCurve) -> str:
    """A data path can be longer than the name of a custom property may be."""
    return hashlib.sha1(f"{curve.data_path} {curve.array_index}".encode()).hexdigest()


class PoseKeys(NamedTuple):
    """Keys of the user's on a curve of Koma's."""

    curve: FCurve
    frames: np.ndarray
    start: np.ndarray  # the first key as it was written, which is the user's own pose


@dataclass
class Edits:
    """What is the user's in a baked action. It is true if there is something to carry to their own action."""

    whole: dict[str, FCurve] = field(default_factory=dict)  # curves that they made, and copies that they changed
    deleted: set[str] = field(default_factory=set)  # copies
    copied: dict[str, str] = field(default_factory=dict)  # the digests of their curves, as the bake was given them
    pose_keys: list[PoseKeys] = field(default_factory=list)
    visibility: VisibilityEdits | None = None  # of an object that appears
    is_reworked: bool = False  # Koma's curves were retimed, reshaped or given modifiers, which no few keys can carry

    def __bool__(self) -> bool:
        return bool(self.whole or self.deleted or self.pose_keys or self.visibility)

    @classmethod
    def on(cls, obj: Object) -> "Edits":
        slot = baked_slot(obj)
        return cls.within(slot, obj) if slot else cls()

    @classmethod
    def within(cls, slot: Slot, obj: Object | None = None) -> "Edits":
        record, keys = slot.record, written(slot, Channels.before_bake(obj) if obj else None)
        copied = dict(record.get(COPIED, {}))
        edits, baked, is_intact, hiding = cls(deleted=set(copied), copied=copied), [], True, None
        for curve in slot.curves():
            points = keys.get(curves.name_of(curve))
            if points is not None and _is_intact(curve, points):
                baked.append((curve, points))
            elif points is not None and (_generated(curve, record).any() or curve.sampled_points):
                baked.append((curve, points))
                is_intact = False
            elif APPEARS in record and curves.name_of(curve) == VISIBILITY:
                hiding = curve
                edits.is_reworked |= _has_effects(curve)
            else:
                key = _key(curve)
                edits.deleted.discard(key)
                is_blank = curve.data_path in POSE_PATHS and curve.is_empty and key not in copied
                if not is_blank and curves.digest(curve) != copied.get(key):
                    edits.whole[key] = curve
        if APPEARS in record:
            own = appearing.own_curve(obj) if obj else None
            edits.visibility = VisibilityEdits.on(hiding, unpacked(record[APPEARS])[VISIBILITY], own)
        if not is_intact:
            edits._sort_pose_keys(baked, record)
        return edits

    def _sort_pose_keys(self, baked: list[tuple[FCurve, np.ndarray]], record: Any) -> None:
        inserted: dict[str, list[float]] = {}
        keyed_over: dict[str, list[float]] = {}
        for curve, points in baked:
            now, generated = curves.keyframes(curve, "co"), _generated(curve, record)
            is_bent = (curves.keyframes(curve, "interpolation")[generated] != curves.LINEAR).any()
            self.is_reworked |= bool(is_bent or curve.sampled_points) or _has_effects(curve)
            frames, values = now[generated].T
            recorded = points[np.minimum(points[:, 0].searchsorted(frames), len(points) - 1)]
            changed = frames[values != recorded[:, 1]]
            self.is_reworked |= bool((frames != recorded[:, 0]).any()) or len(changed) > max(len(points) / 2, FEW_KEYS)
            inserted.setdefault(curve.data_path, []).extend(now[~generated, 0])
            keyed_over.setdefault(curve.data_path, []).extend(changed)
        for curve, points in baked:
            # Keying a location keys all its numbers, though those that stay the same leave no trace.
            keyed = inserted[curve.data_path] + ([] if self.is_reworked else keyed_over[curve.data_path])
            if len(frames := np.intersect1d(curves.keyframes(curve, "co")[:, 0], keyed)):
                self.pose_keys.append(PoseKeys(curve, frames, points[0]))

    def pose_curves(self) -> list[FCurve]:
        """Those on which the user has keyed the pose."""
        made = [curve for curve in self.whole.values() if curve.data_path in POSE_PATHS]
        return made + [keys.curve for keys in self.pose_keys]

    def curve_names(self) -> list[tuple[str, int]]:
        """Of the curves that `carry_to` fills."""
        carried = (*self.whole.values(), *(keys.curve for keys in self.pose_keys))
        return list(dict.fromkeys(map(curves.name_of, carried))) + [VISIBILITY] * bool(self.visibility)

    def overwrites_hidden_keys(self, own: Playback) -> bool:
        """A bake hides the user's keys on the pose, and an earlier take also hides what they have keyed since."""
        for curve in curves.in_slot(*own[:2]):
            key = _key(curve)
            if (key in self.whole or key in self.deleted) and curves.digest(curve) != self.copied.get(key):
                return True
        hidden = {curves.name_of(curve): curve for curve in curves.in_slot(*own[:2]) if curve.data_path in POSE_PATHS}
        for curve, frames, _ in self.pose_keys:
            if earlier := hidden.get(curves.name_of(curve)):
                shared = np.intersect1d(curves.keyframes(earlier, "co")[:, 0], frames).tolist()
                if earlier.sampled_points or any(earlier.evaluate(f) != curve.evaluate(f) for f in shared):
                    return True
        return False

    def carry_to(self, action: Action, handle: int) -> int:
        """Returns the handle of the slot, which is made if it is missing."""
        collection, handle = curves.editable(action, handle)
        for curve in [curve for curve in collection if _key(curve) in self.deleted]:
            collection.remove(curve)
        for curve in self.whole.values():
            curves.add_copy(collection, curve)
        for keys in self.pose_keys:
            _insert(collection, keys)
        if self.visibility:
            self.visibility.carry_to(collection)
        return handle


def _insert(collection: Any, keys: PoseKeys) -> None:
    path, index = curves.name_of(keys.curve)
    curve = collection.find(path, index=index) or collection.new(path, index=index)
    if curve.is_empty:
        # On its own, a later key would hold the object in that pose from the start.
        anchors = keys.start[None] if keys.frames[0] > keys.start[0] else np.empty((0, 2), np.float32)
        curves.fill_linear(curve, anchors)
    curves.insert_keys(curve, keys.curve, keys.frames)
