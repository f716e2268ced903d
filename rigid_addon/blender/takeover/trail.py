"""Every pose that a bake's keys may have left in an object. It is noted on the object, since it outlives the keys."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import FCurve, Object

from .. import curves
from ..channels import POSE_PATHS, Channels
from . import authorship
from .authorship import WRITTEN, Keys
from .playback import Slot, baked_slot

# A custom property of `Object.koma_before_bake`, beside a copy of the slot's `WRITTEN`.
EDITED = "koma_edited"  # the curves that have played with other keys since, as they last were

_unwatching = 0


@contextmanager
def unwatched() -> Iterator[None]:
    """Around Koma's own changes to baked actions and the update that follows them, which would read every key."""
    global _unwatching
    _unwatching += 1
    try:
        yield
    finally:
        _unwatching -= 1


def is_watched() -> bool:
    return not _unwatching


def begin(obj: Object, slot: Slot) -> None:
    obj.koma_before_bake[WRITTEN] = slot.record[WRITTEN]
    obj.koma_before_bake.pop(EDITED, None)


def add_if_missing(obj: Object) -> None:
    """For a bake of version 1.0.0, while its keys are there to be read."""
    if WRITTEN not in obj.koma_before_bake and (slot := baked_slot(obj)) and slot.action.is_editable:
        authorship.add_record(slot, Channels.before_bake(obj))
        begin(obj, slot)


def note_edits(obj: Object) -> bool:
    """For when Blender has applied an action that may have changed or been appended. Returns whether there is news."""
    if not baked_slot(obj) or obj.koma_before_bake.keeps_pose:
        return False
    add_if_missing(obj)
    kept = obj.koma_before_bake
    keyed = (curve for curve in curves.playing(obj) if curve.data_path in POSE_PATHS and curve.keyframe_points)
    now = authorship.packed({curves.name_of(curve): curves.keyframes(curve, "co") for curve in keyed})
    written, edited = kept.get(WRITTEN, {}), dict(kept.get(EDITED, {}))
    news = {name: points for name, points in now.items() if points not in (written.get(name), edited.get(name))}
    if news:
        kept[EDITED] = edited | news
    return bool(news)


def as_written(obj: Object) -> Keys:
    """Empty if the keys of a bake by version 1.0.0 were gone before a later version saw them."""
    if WRITTEN in obj.koma_before_bake:
        return authorship.unpacked(obj.koma_before_bake[WRITTEN])
    slot = baked_slot(obj)
    return authorship.written(slot, Channels.before_bake(obj)) if slot else {}


def poses(obj: Object, playing: dict[tuple[str, int], FCurve], frame: float) -> np.ndarray:
    """A row of channels for each pose, beginning with the one that the keys give at this frame."""
    written = as_written(obj)
    edited = written | authorship.unpacked(obj.koma_before_bake.get(EDITED, {}))
    frames = _frames(written, edited)
    columns = []
    for name, start in Channels.before_bake(obj).by_name().items():
        column = [_along(keys[name], frames) if name in keys else [start] * len(frames) for keys in (written, edited)]
        curve = playing.get(name)
        if curve and (curve.modifiers or not np.array_equal(curves.keyframes(curve, "co"), written.get(name, ()))):
            column.append([curve.evaluate(time) for time in frames.tolist()])
        else:
            column.append(column[0])
        columns.append(np.concatenate(([curve.evaluate(frame) if curve else start], *column)))
    return np.array(columns, np.float32).T


def _frames(*records: Keys) -> np.ndarray:
    """The whole frames that the keys span, and any sub-frame that a scene is at."""
    ends = [points[end, 0] for keys in records for points in keys.values() for end in (0, -1)]
    whole = np.arange(np.floor(min(ends)), np.ceil(max(ends)) + 1) if ends else np.empty(0)
    return np.append(whole, [scene.frame_current_final for scene in bpy.data.scenes]).astype(np.float32)


def _along(points: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Linear keys at these frames, in the steps and the precision that Blender uses, so that every bit agrees."""
    before = np.maximum(points[:, 0].searchsorted(frames, side="right") - 1, 0)
    (begin, first), (end, last) = points[before].T, points[np.minimum(before + 1, len(points) - 1)].T
    return np.asarray((last - first) * np.maximum(frames - begin, 0) / np.where(end > begin, end - begin, 1) + first)
