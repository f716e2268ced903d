"""How a bake takes an object over, and how it gives the object back.

A baked object plays a slot of Koma's action (before Blender 4.4, an action of its own), which holds the simulated pose
and a copy of the user's other curves (visibility, scale and so on). The user's own action and pose wait in
`Object.koma_before_bake`.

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

from .. import curves, marking
from ..channels import Channels
from ..findings import refusal
from ..jobs import NO_RETURN, PAUSE, Job, each
from . import appearing, authorship, removal, starts, trail
from .authorship import Content, Keys
from .own_work import KeptWork, keep_own_work, mark_original
from .playback import Playback, Slot, baked_slot, is_sole_user, is_taken_over, kept_playback, own_playback, play

MAKING = "Making actions"


class Take(NamedTuple):
    obj: Object
    start: Channels
    keys: Keys  # none leaves its pose to the user
    appears_at: int | None = None  # a frame
    own_start: Channels | None = None  # what Clear gives back, if that is not the start
    trace: bytes = b""


class Swap(NamedTuple):
    obj: Object
    bake: Slot | None  # the one that it leaves
    playback: Playback | None  # None leaves it with no animation data


def action_name(scene: Scene) -> str:
    return f"Koma {scene.name}"


def view_layer_of(scene: Scene) -> Any:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def check_can_give_back(objects: Iterable[Object]) -> None:
    for obj in objects:
        if obj.animation_data and obj.animation_data.use_tweak_mode and is_taken_over(obj):
            raise refusal(obj, "has an NLA strip in Tweak Mode: leave Tweak Mode first")


def take_over(takes: Sequence[Take], first_frame: int, name: str) -> Job[KeptWork]:
    """Gives each object its keys. From Blender 4.4 they are in one action, of this name."""
    yield NO_RETURN
    work = yield from keep_own_work(take.obj for take in takes if _exists(take.obj))
    parts = yield from each(MAKING, takes, lambda take: (take, _content(take, work)))
    slots = yield from (_slots_of_one_action(parts) if curves.HAS_SLOTS else _an_action_each(parts))
    swaps: list[Swap] = []

    def store(part: tuple[Take, Content]) -> None:
        (obj, *_), content = part
        if slot := slots.get(obj):
            authorship.write(slot, content, first_frame)
            if (bake := baked_slot(obj)) != slot:
                swaps.append(Swap(obj, bake, Playback(*slot)))

    def begin(take: Take) -> None:
        action = _begin(take, slots[take.obj])
        if action.name != (wanted := name if curves.HAS_SLOTS else f"Koma {take.obj.name}") and action not in named:
            action.name = wanted
            named.add(action)

    named: set[Action] = set()
    yield from each("Storing keys", parts, store)
    yield from _swap(swaps)
    yield PAUSE
    yield from each("Starting the bake", (take for take, _ in parts if take.obj in slots), begin)
    yield from removal.remove_unused()
    return work


def _content(take: Take, work: KeptWork) -> Content:
    obj, kept = take.obj, take.obj.koma_before_bake
    for name, value in own_playback(obj)._asdict().items():
        if getattr(kept, name) != value:
            setattr(kept, name, value)
    if not kept.is_kept:
        kept.is_kept, kept.had_animation_data = True, obj.animation_data is not None
    if Channels.before_bake(obj) != take.start:
        take.start.store_in(kept)
    kept.property_unset("own_start")
    if take.own_start:
        take.own_start.store_in(kept.own_start)
    kept.keeps_pose = not take.keys
    mark_original(obj)
    if take.appears_at is None:
        return Content(take.keys, None, kept_playback(obj), take.trace)
    appearing.remember(obj)
    work.contested += [obj.name] if appearing.is_contested(obj) else ()
    return Content(take.keys, appearing.points(obj, take.appears_at), kept_playback(obj), take.trace)


def _slots_of_one_action(parts: Sequence[tuple[Take, Content]]) -> Job[dict[Object, Slot]]:
    """A new one, filled before anything plays it: Blender copies a playing action whole after every change to it."""
    if not parts:
        return {}
    action, slots = removal.new_bake(), {}

    def add_slot(part: tuple[Take, Content]) -> tuple[Any, list[tuple[str, int]]]:
        (obj, *_), content = part
        collection, handle = curves.editable(action, name=obj.name)
        slots[obj] = Slot(action, handle)
        return collection, content.curve_names()

    wanted = yield from each(MAKING, parts, add_slot)
    yield PAUSE
    for collection, names in wanted:  # in one turn, so that Blender rebuilds its dependency graph once
        for path, index in names:
            collection.new(path, index=index)
    yield PAUSE
    return slots


def _an_action_each(parts: Sequence[tuple[Take, Content]]) -> Job[dict[Object, Slot]]:
    """The one that it has if that is its alone: making, naming or removing an action visits all the others."""

    def find(part: tuple[Take, Content]) -> tuple[Object, Slot]:
        (obj, *_), content = part
        slot = baked_slot(obj)
        return obj, slot if slot and is_sole_user(slot) else Slot(*blanks.new(content.curve_names()))

    with closing(removal.Blanks("Koma !")) as blanks:  # just before the names that they are given
        return dict((yield from each(MAKING, parts, find)))


def _begin(take: Take, slot: Slot) -> Action:
    obj = take.obj
    trail.begin(obj, slot)
    if take.appears_at is None:
        appearing.give_back(obj)
    (Playback() if take.keys else kept_playback(obj)).blend(obj)
    _start_from(obj, take.start)  # or a hidden object would keep a pose of the last bake, which is in no record now
    return slot.action


def give_back(objects: Iterable[Object], scene: Scene) -> Job[tuple[int, KeptWork]]:
    """Removes the bake from those that have one. Returns how many did, and what was kept of the user's."""
    baked = list(filter(is_taken_over, objects))
    check_can_give_back(baked)
    taken = yield from each("Finding start poses", baked, lambda obj: (obj, starts.own_start_of(obj, scene)))
    yield NO_RETURN
    scene.koma.shown_take = ""
    with trail.unwatched():
        work = yield from keep_own_work(filter(_exists, baked))
        yield from _swap((yield from each("Removing keys", baked, _way_back)))
    if baked:
        yield PAUSE
    yield from each("Restoring poses", taken, lambda pair: _release(*pair))
    yield from removal.remove_unused()
    if not any(map(is_taken_over, scene.objects)):
        marking.store(scene, None)
    return len(taken), work


def _way_back(obj: Object) -> Swap:
    own, data = own_playback(obj), obj.animation_data
    needs_data = obj.koma_before_bake.had_animation_data or own.action or (data and (data.drivers or data.nla_tracks))
    return Swap(obj, baked_slot(obj), own if needs_data else None)


def _release(obj: Object, start: Channels) -> None:
    kept = obj.koma_before_bake
    if kept.action:
        kept.action = None
    if kept.own_start.rotation_mode == start.mode != obj.rotation_mode == kept.rotation_mode:  # a kept take's mode
        obj.rotation_mode = start.mode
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
        shared = {swap.bake.action for swap in swaps if swap.bake and curves.HAS_SLOTS}
        unplayed = yield from removal.abandoned(shared)
        yield PAUSE
        present = [swap for swap in swaps if _exists(swap.obj)]
        with removal.leaving(unplayed | Counter(swap.bake for swap in present if swap.bake)):
            for obj, _, playback in present:
                play(obj, playback)


def _exists(obj: Object) -> bool:
    """A script may delete one between two slices."""
    with suppress(ReferenceError):
        return bool(obj.name)
    return False
