"""Where a baked object starts.

Its fields hold whatever was last put there, by the user or by the bake's keys, and the keys' pose need not be this
frame's: Blender does not animate what is hidden or just appended, another scene may be at another frame, and deleting
keys leaves their last pose. So a number is the user's only if the keys cannot have left it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from .. import curves
from ..channels import Channels, channel_names, orientation, rotation_path
from . import trail
from .playback import FIRST_FRAME, baked_slot, is_posed_by_bake

SAME_TURN = 1e-6  # between unit quaternions: what a change of rotation mode may add by rounding


class Sighting(NamedTuple):
    """The poses that Blender left on arriving at the start frame. Any change to them since is the user's."""

    moment: tuple[int, float] = (0, 0.0)  # the scene's session_uid, and the frame
    poses: dict[int, Channels] = {}  # by session_uid


_sighting = Sighting()


def sight(scene: Scene) -> None:
    """For when Blender has just applied the keys. It tells a move to a pose on the baked path from a left-over one."""
    global _sighting
    baked = filter(is_posed_by_bake, scene.objects) if scene.frame_current_final == scene.frame_start else ()
    _sighting = Sighting(_moment(scene), {obj.session_uid: Channels.of(obj) for obj in baked})


def forget_sighting(unless_still_in: Scene | None = None) -> None:
    global _sighting
    if unless_still_in is None or _moment(unless_still_in) != _sighting.moment:
        _sighting = Sighting()


@contextmanager
def sighting_kept() -> Iterator[None]:
    """Around work that changes frame and then puts every pose back."""
    global _sighting
    before = _sighting
    try:
        yield
    finally:
        _sighting = before


def _moment(scene: Scene) -> tuple[int, float]:
    return scene.session_uid, scene.frame_current_final


def start_of(obj: Object, scene: Scene) -> Channels:
    """As before the bake, but for what the user has moved: at the start frame, or where no baked key overrides it."""
    now = Channels.of(obj)
    if not is_posed_by_bake(obj) or now == (before := Channels.before_bake(obj)):
        return now
    beginning = _first_keys(obj, before) if obj.koma_landing.is_turned else before
    moved = _as_moved(obj, scene, now, beginning)
    return before if moved == beginning else moved


def own_start_of(obj: Object, scene: Scene) -> Channels:
    """What Clear gives back. A kept take may start elsewhere, and looking at it must not cost the user their pose."""
    start, own = start_of(obj, scene), obj.koma_before_bake.own_start
    return Channels.stored_in(own) if own.rotation_mode and start == Channels.before_bake(obj) else start


def _first_keys(obj: Object, before: Channels) -> Channels:
    keys = trail.as_written(obj)
    values = (float(keys[name][0, 1]) if name in keys else value for name, value in before.by_name().items())
    return Channels(before.mode, tuple(values))


def _as_moved(obj: Object, scene: Scene, now: Channels, before: Channels) -> Channels:
    slot, frame = baked_slot(obj), scene.frame_current_final
    action = slot.action if slot else None
    playing = {curves.name_of(curve): curve for curve in curves.playing(obj) if curves.is_live(curve)} if action else {}
    is_played = np.array([name in playing for name in channel_names(before.mode)])
    is_at_start = action is not None and (frame <= action[FIRST_FRAME] or frame == scene.frame_start)
    is_comparable = rotation_path(now.mode) == rotation_path(before.mode)
    if (is_played.all() and is_comparable and not is_at_start) or (action and not trail.as_written(obj)):
        return before

    poses = trail.poses(obj, playing, frame)
    shown = np.array(now.values if is_comparable else now.values[:3] + before.values[3:], np.float32)
    is_left = _left_by_playing_keys(obj, scene, shown, poses, is_played) if is_at_start else is_played.copy()
    # With no keys to override it, a location or a rotation stays as the user sees it, so it is all theirs or none.
    is_on_trail = (poses == shown).any(axis=0) | is_played
    is_left[:3] |= ~is_played[:3] & is_on_trail[:3].all()
    is_left[3:] |= ~is_played[3:] & is_on_trail[3:].all()
    location = tuple(old if left else new for old, new, left in zip(before.values, now.values, is_left[:3]))
    is_turn_left = is_comparable and bool(is_left[3:].all())
    if not (is_turn_left or (is_comparable and is_played[3:].all())):
        is_turn_left = _is_turned_like(now, before.mode, poses)
    rotation = before if is_turn_left else now
    return Channels(rotation.mode, location + rotation.values[3:])


def _left_by_playing_keys(
    obj: Object, scene: Scene, shown: np.ndarray, poses: np.ndarray, is_played: np.ndarray
) -> np.ndarray:
    matches = (poses == shown) & is_played
    seen = _sighting.poses.get(obj.session_uid) if _sighting.moment == _moment(scene) else None
    if seen and len(seen.values) == len(shown):
        return np.asarray(matches[0] | ((np.array(seen.values, np.float32) == shown) & is_played))
    return np.array(matches[matches.sum(axis=1).argmax()])  # the pose that explains the most numbers


def _is_turned_like(now: Channels, mode: str, poses: np.ndarray) -> bool:
    """Whether its rotation is one of theirs, in whatever numbers a change of rotation mode has left it."""
    turn = np.array(orientation(now.mode, now.values[3:])[:])
    turns = np.array([orientation(mode, row)[:] for row in np.unique(poses[:, 3:], axis=0).tolist()])
    return bool(np.minimum(abs(turns - turn).max(axis=1), abs(turns + turn).max(axis=1)).min() < SAME_TURN)
