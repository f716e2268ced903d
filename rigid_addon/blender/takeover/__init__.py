"""How a bake takes an object over, and how it gives the object back.

A baked object plays an action of Koma's, which holds the simulated pose and a copy of the user's other curves
(visibility, scale and so on). The user's own action and pose wait in `Object.koma_before_bake`.

The rule: Koma records the keys that it writes. What still matches that record is Koma's, and all else is the user's.
So Koma removes a key only if it is as it was written (`authorship`), and a pose is never the start if the recorded keys
may have left it in the object's fields (`starts`). Neither asks what the user has done, only what is there now.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from .. import curves
from ..channels import Channels
from ..findings import refusal
from . import authorship, removal, starts, trail
from .authorship import Edits
from .own_work import KeptWork, keep_own_work, mark_original
from .playback import FIRST_FRAME, SLOT, Playback, baked_action, baked_slot, is_taken_over, own_playback


def view_layer_of(scene: Scene) -> Any:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def check_can_give_back(objects: Iterable[Object]) -> None:
    for obj in objects:
        if obj.animation_data and obj.animation_data.use_tweak_mode and is_taken_over(obj):
            raise refusal(obj, "has an NLA strip in Tweak Mode: leave Tweak Mode first")


def blank_action() -> tuple[Action, int]:
    """With its slot's handle. Making a slot visits every data-block in the file, so a bake copies this one."""
    # Blender sorts from the end of its list, so renaming the copies is quick only if their new names come later.
    action = bpy.data.actions.new("Koma !")
    action[FIRST_FRAME] = 0
    action[SLOT] = handle = curves.editable(action)[1]
    return action, handle


def can_refill(obj: Object, handle: int) -> bool:
    """Whether its baked action is its alone. Making, naming or removing an action visits all the others."""
    action = baked_action(obj)
    if not (action and action.is_editable):
        return False
    return action.users == 1 and curves.slot_handle(obj.animation_data) == handle


def take_over(bakes: Mapping[Object, tuple[Channels, Action]]) -> None:
    """Comes after `keep_own_work`, with each object's start and an action that `authorship.write` has filled."""
    replaced = (old for obj, (_, new) in bakes.items() if (old := baked_action(obj)) and old != new)
    owns = [own_playback(obj) for obj in bakes]
    with removal.leaving(Counter(replaced)):
        for (obj, (start, action)), own in zip(bakes.items(), owns):
            _take_over(obj, own, start, action)


def _take_over(obj: Object, own: Playback, start: Channels, action: Action) -> None:
    kept, handle = obj.koma_before_bake, baked_slot(action)
    authorship.copy_other_curves(own, action, handle)
    for name, value in own._asdict().items():
        if getattr(kept, name) != value:
            setattr(kept, name, value)
    if not kept.is_kept:
        kept.is_kept, kept.had_animation_data = True, obj.animation_data is not None
    kept.rotation_mode, kept.location, kept.rotation = start.mode, start.values[:3], (*start.values[3:], 0.0)[:4]
    trail.begin(obj, action)
    start.put_on(obj)  # or a hidden object would keep a pose of the last bake, which is in no record now
    mark_original(obj)
    Playback(action, handle).put_on(obj)


def give_back(objects: Iterable[Object], scene: Scene) -> tuple[int, KeptWork]:
    """Removes the bake from those that have one. Returns how many did, and what was kept of the user's."""
    taken = {obj: starts.start_of(obj, scene) for obj in objects if is_taken_over(obj)}
    check_can_give_back(taken)
    work = keep_own_work(taken)
    owns = [own_playback(obj) for obj in taken]
    with removal.leaving(Counter(filter(None, map(baked_action, taken)))):
        for (obj, start), own in zip(taken.items(), owns):
            own.put_on(obj)
            data, kept = obj.animation_data, obj.koma_before_bake
            if not (kept.had_animation_data or data.action or data.drivers or data.nla_tracks):
                obj.animation_data_clear()
            kept.action = None
            obj.property_unset("koma_before_bake")
            start.put_on(obj)
    removal.remove_unused()
    return len(taken), work


def lend_back(baked: Mapping[Object, Channels], undo: ExitStack) -> None:
    """Makes baked objects, given with their starts, play what `give_back` would leave them with until `undo` closes."""
    drafts: list[Action] = []
    undo.callback(bpy.data.batch_remove, drafts)
    for obj, start in baked.items():
        own = own_playback(obj)
        if edits := Edits.on(obj):
            drafts.append(own.action.copy() if own.action else bpy.data.actions.new("Koma is reading"))
            own = own._replace(action=drafts[-1], slot_handle=edits.carry_to(drafts[-1], own.slot_handle))
        undo.callback(_restore, obj, Playback.of(obj) if obj.animation_data else None)
        own.put_on(obj)
        start.put_on(obj)


def _restore(obj: Object, playback: Playback | None) -> None:
    with suppress(ReferenceError):  # a script has deleted it meanwhile
        if playback:
            playback.put_on(obj)
        else:
            obj.animation_data_clear()
