"""Hides an object from the render until a frame, in its baked action, and leaves it as the user has it from then on."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve, Object

from .. import curves

VISIBILITY = ("hide_render", 0)
TRUE_ABOVE = 1 - np.finfo(np.float32).eps  # how Blender reads a switch from a curve


def own_curve(obj: Object) -> FCurve | None:
    own = curves.in_slot(obj.koma_before_bake.action, obj.koma_before_bake.slot_handle)
    return next((curve for curve in own if curves.name_of(curve) == VISIBILITY), None)


def points(obj: Object, frame: int) -> np.ndarray:
    """Keys that hide it before the frame. From then on there is one for each key and change of the user's curve."""
    kept, own = obj.koma_before_bake, own_curve(obj)
    if own is None or not curves.is_live(own):
        return np.array([(frame - 1, True), (frame, kept.hide_render)], np.float32)
    keyed = curves.keyframes(own, "co")[:, 0]
    last = max(frame, own.range()[1], *(scene.frame_end for scene in bpy.data.scenes))
    frames = np.union1d(np.arange(frame, np.ceil(last) + 1), keyed[keyed > frame])
    hidden = np.array([own.evaluate(time) > TRUE_ABOVE for time in frames.tolist()])
    needed = np.append(True, hidden[1:] != hidden[:-1]) | np.isin(frames, keyed)
    return np.array([(frame - 1, True), *zip(frames[needed], hidden[needed])], np.float32)


def fill(collection: Any, keys: np.ndarray) -> None:
    curve = _ensured(collection)
    curve.mute = False
    curves.fill_linear(curve, keys)
    curves.set_all(curve, "interpolation", curves.CONSTANT)
    curves.set_all(curve, "type", curves.GENERATED)


class VisibilityEdits(NamedTuple):
    """What the user has done to those keys."""

    curve: FCurve | None
    keyed: np.ndarray  # frames
    deleted: np.ndarray

    def __bool__(self) -> bool:
        return bool(len(self.keyed) or len(self.deleted))

    @classmethod
    def on(cls, curve: FCurve | None, written: np.ndarray, own: FCurve | None) -> "VisibilityEdits":
        theirs = np.intersect1d(written[1:, 0], curves.keyframes(own, "co")[:, 0] if own else ())
        if curve is None:
            return cls(None, theirs[:0], theirs)
        now = curves.keyframes(curve, "co")
        is_komas = (now[:, None] == written).all(axis=2).any(axis=1)
        is_komas &= curves.keyframes(curve, "type") == curves.GENERATED
        return cls(curve, now[~is_komas, 0], np.setdiff1d(theirs, now[:, 0]))

    def carry_to(self, collection: Any) -> None:
        own = _ensured(collection)
        for index in np.flatnonzero(np.isin(curves.keyframes(own, "co")[:, 0], self.deleted))[::-1].tolist():
            own.keyframe_points.remove(own.keyframe_points[index])
        if self.curve:
            curves.insert_keys(own, self.curve, self.keyed)
        if own.is_empty:
            collection.remove(own)


def _ensured(collection: Any) -> FCurve:
    path, index = VISIBILITY
    return collection.find(path, index=index) or collection.new(path, index=index)


def remember(obj: Object) -> None:
    """The user's own value, before keys override it."""
    if not (kept := obj.koma_before_bake).appears:
        kept.appears, kept.hide_render = True, obj.hide_render


def give_back(obj: Object) -> None:
    if (kept := obj.koma_before_bake).appears:
        kept.appears, obj.hide_render = False, kept.hide_render


def mute(baked: Iterable[FCurve]) -> None:
    """So that the object can be hidden for good."""
    for curve in baked:
        curve.mute |= curves.name_of(curve) == VISIBILITY


def is_contested(obj: Object) -> bool:
    """A driver overrides the keys, and the keys override an NLA strip."""
    return any(curves.name_of(curve) == VISIBILITY for curve in curves.beside_the_action(obj) if not curve.mute)
