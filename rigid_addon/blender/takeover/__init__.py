"""How a bake takes an object over, and how it gives the object back.

A baked object plays an action of Koma's, which holds the simulated pose and a copy of the user's other curves
(visibility, scale and so on). The user's own action and pose wait in `Object.koma_before_bake`.

The rule: Koma records the keys that it writes. What still matches that record is Koma's, and all else is the user's.
So Koma removes a key only if it is as it was written (`authorship`), and a pose is never the start if the recorded keys
may have left it in the object's fields (`starts`). Neither asks what the user has done, only what is there now.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

import bpy
from bpy.types import Action, Object, Scene

from .. import curves
from ..channels import Channels
from ..findings import refusal
from ..jobs import NO_RETURN, PAUSE, Job, each
from . import appearing, authorship, removal, starts, trail
from .authorship import Content, Keys
from .own_work import KeptWork, keep_own_work, mark_original
from .playback import Playback, baked_action, is_taken_over, kept_playback, own_playback, play, sole_bake


class Take(NamedTuple):
    obj: Object
    start: Channels
    keys: Keys  # none leaves its pose to the user
    appears_at: int | None = None  # a frame


class Swap(NamedTuple):
    obj: Object
    bake: Action | None  # the one that it leaves
    playback: Playback | None  # None leaves it with no animation data


def view_layer_of(scene: Scene) -> Any:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def check_can_give_back(objects: Iterable[Object]) -> None:
    for obj in objects:
        if obj.animation_data and obj.animation_data.use_tweak_mode and is_taken_over(obj):
            raise refusal(obj, "has an NLA strip in Tweak Mode: leave Tweak Mode first")


def take_over(takes: Sequence[Take], first_frame: int) -> Job[KeptWork]:
    """Gives each object its keys, in the baked action that it has if that is its alone."""
    swaps: list[Swap] = []

    def prepare(take: Take) -> None:
        _keep_as_found(take)
        if take.appears_at is not None and appearing.is_contested(take.obj):
            work.contested.append(take.obj.name)
        if not _can_refill(take.obj):
            blank = blanks.new(_content(take).curve_names())
            swaps.append(Swap(take.obj, baked_action(take.obj), Playback(*blank)))

    yield NO_RETURN
    work = yield from keep_own_work(take.obj for take in takes if _exists(take.obj))
    with closing(removal.Blanks("Koma !")) as blanks:  # just before the names that they are given
        yield from each("Making actions", takes, prepare)
        yield from _swap(swaps)
    yield PAUSE
    yield from each("Storing keys", takes, lambda take: _fill(take, first_frame))
    return work


def _keep_as_found(take: Take) -> None:
    obj, start, kept = take.obj, take.start, take.obj.koma_before_bake
    for name, value in own_playback(obj)._asdict().items():
        if getattr(kept, name) != value:
            setattr(kept, name, value)
    if not kept.is_kept:
        kept.is_kept, kept.had_animation_data = True, obj.animation_data is not None
    if Channels.before_bake(obj) != start:
        kept.rotation_mode, kept.location, kept.rotation = start.mode, start.values[:3], (*start.values[3:], 0.0)[:4]
    kept.keeps_pose = not take.keys
    if take.appears_at is not None:
        appearing.remember(obj)
    mark_original(obj)


def _content(take: Take) -> Content:
    visibility = None if take.appears_at is None else appearing.points(take.obj, take.appears_at)
    return Content(take.keys, visibility, kept_playback(take.obj))


def _can_refill(obj: Object) -> bool:
    """Making, naming or removing an action visits all the others."""
    return bool(sole_bake(obj) and curves.slot_handle(obj.animation_data))


def _fill(take: Take, first_frame: int) -> None:
    obj, start, keys, _ = take
    action, handle = Playback.of(obj)[:2]
    authorship.write(action, handle, _content(take), first_frame)
    if action.name != (name := f"Koma {obj.name}"):
        action.name = name
    trail.begin(obj, action)
    if take.appears_at is None:
        appearing.give_back(obj)
    (Playback() if keys else kept_playback(obj)).blend(obj)
    _start_from(obj, start)  # or a hidden object would keep a pose of the last bake, which is in no record now


def give_back(objects: Iterable[Object], scene: Scene) -> Job[tuple[int, KeptWork]]:
    """Removes the bake from those that have one. Returns how many did, and what was kept of the user's."""
    baked = list(filter(is_taken_over, objects))
    check_can_give_back(baked)
    taken = yield from each("Finding start poses", baked, lambda obj: (obj, starts.start_of(obj, scene)))
    yield NO_RETURN
    with trail.unwatched():
        work = yield from keep_own_work(filter(_exists, baked))
        yield from _swap((yield from each("Removing keys", baked, _way_back)))
    if baked:
        yield PAUSE
    yield from each("Restoring poses", taken, lambda pair: _release(*pair))
    yield from removal.remove_unused()
    return len(taken), work


def _way_back(obj: Object) -> Swap:
    own, data = own_playback(obj), obj.animation_data
    needs_data = obj.koma_before_bake.had_animation_data or own.action or (data and (data.drivers or data.nla_tracks))
    return Swap(obj, baked_action(obj), own if needs_data else None)


def _release(obj: Object, start: Channels) -> None:
    if obj.koma_before_bake.action:
        obj.koma_before_bake.action = None
    appearing.give_back(obj)
    obj.property_unset("koma_before_bake")
    _start_from(obj, start)


def _start_from(obj: Object, start: Channels) -> None:
    """What it plays is applied over that at the next update."""
    start.put_on(obj)
    obj.update_tag(refresh={"TIME"})


def _swap(swaps: Sequence[Swap]) -> Job[None]:
    """All in one turn, so that Blender rebuilds its dependency graph once."""
    if swaps:
        yield PAUSE
        present = [swap for swap in swaps if _exists(swap.obj)]
        with removal.leaving(Counter(swap.bake for swap in present if swap.bake)):
            for obj, _, playback in present:
                play(obj, playback)


def _exists(obj: Object) -> bool:
    """A script may delete one between two slices."""
    with suppress(ReferenceError):
        return bool(obj.name)
    return False
