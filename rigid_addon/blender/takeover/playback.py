"""What an object plays: its bake, or its own animation."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from bpy.types import Action, FCurve, Object

from .. import curves

# Custom properties of a baked action. They are stored in files, so their names are fixed.
FIRST_FRAME = "koma_first_frame"  # also marks the action as Koma's
RECORDS = "koma_slots"  # from Blender 4.4: the record of each object's slot, by its handle
SLOT = "koma_slot"  # in an action for one object, which is its own record: the handle of the slot that holds the bake


class Slot(NamedTuple):
    """One object's part of a bake. Blender adds slots of its own to the action when a mesh is keyed."""

    action: Action
    handle: int

    @property
    def record(self) -> Any:
        """What Koma wrote there, as custom properties. None if the slot is not Koma's."""
        if (records := self.action.get(RECORDS)) is not None:
            return records.get(str(self.handle))
        return self.action if self in baked_slots(self.action) else None

    def curves(self) -> Iterable[FCurve]:
        return curves.in_slot(self.action, self.handle)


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
        self.blend(obj)

    def blend(self, obj: Object) -> None:
        data = obj.animation_data
        if (data.action_blend_type, data.action_extrapolation, data.action_influence) != self[2:]:
            data.action_blend_type, data.action_extrapolation, data.action_influence = self[2:]


def play(obj: Object, playback: Playback | None) -> None:
    """None leaves it with no animation data."""
    if playback:
        playback.put_on(obj)
    else:
        obj.animation_data_clear()


def is_taken_over(obj: Object) -> bool:
    """The bake of a linked or overridden object belongs to the file that it comes from."""
    return obj.koma_before_bake.is_kept and obj.is_editable and not obj.override_library


def is_posed_by_bake(obj: Object) -> bool:
    return is_taken_over(obj) and not obj.koma_before_bake.keeps_pose


def is_bake(action: Action) -> bool:
    return action.get(FIRST_FRAME) is not None


def baked_slots(action: Action) -> list[Slot]:
    if (records := action.get(RECORDS)) is not None:
        return [Slot(action, int(handle)) for handle in records]
    return [Slot(action, curves.upgraded(action, action.get(SLOT, curves.BEFORE_SLOTS)))] if is_bake(action) else []


def baked_slot(obj: Object) -> Slot | None:
    """The bake that it plays. On an object that has not been taken over, any action is the user's choice."""
    data = obj.animation_data
    slot = Slot(data.action, curves.slot_handle(data)) if data and data.action and is_taken_over(obj) else None
    return slot if slot and slot.record is not None else None


def is_only_played(action: Action) -> bool:
    """Whether its slots' users are all that it has: there is no fake user, and no baked object that waits for it."""
    return action.users == sum(len(slot.users()) for slot in action.slots) if curves.HAS_SLOTS else False


def is_sole_user(slot: Slot, only_played: Callable[[Action], bool] = is_only_played) -> bool:
    """For an object that plays it: whether changing it changes nothing else."""
    action = slot.action
    if not action.is_editable or action.users == 1:
        return action.is_editable
    return only_played(action) and len(curves.slot_of(*slot).users()) == 1


def kept_playback(obj: Object) -> Playback:
    kept = obj.koma_before_bake
    return Playback(kept.action, kept.slot_handle, kept.blend_type, kept.extrapolation, kept.influence)


def own_playback(obj: Object) -> Playback:
    """What the object would play without its bake. An action that the user has assigned since then counts."""
    now = Playback.of(obj)
    is_assigned = now.action and now.slot_handle and not baked_slot(obj)
    return kept_playback(obj) if is_taken_over(obj) and not is_assigned else now
