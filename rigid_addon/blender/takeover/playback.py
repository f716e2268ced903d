"""What an object plays: its bake, or its own animation."""

from typing import Any, NamedTuple

from bpy.types import Action, Object

from .. import curves

# Custom properties of a baked action. They are stored in files, so their names are fixed.
FIRST_FRAME = "koma_first_frame"  # also marks the action as Koma's
SLOT = "koma_slot"  # the handle of the slot that holds the bake: Blender adds others when the mesh is keyed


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


def baked_slot(action: Action) -> int:
    return curves.upgraded(action, action.get(SLOT, curves.BEFORE_SLOTS))


def baked_action(obj: Object) -> Action | None:
    """The bake that it plays. On an object that has not been taken over, any action is the user's choice."""
    data = obj.animation_data
    action = data.action if data else None
    is_playing = action and is_bake(action) and curves.slot_handle(data) == baked_slot(action)
    return action if is_playing and is_taken_over(obj) else None


def sole_bake(obj: Object) -> Action | None:
    """The bake that it plays, if changing that changes nothing else."""
    action = baked_action(obj)
    return action if action and action.is_editable and action.users == 1 else None


def kept_playback(obj: Object) -> Playback:
    kept = obj.koma_before_bake
    return Playback(kept.action, kept.slot_handle, kept.blend_type, kept.extrapolation, kept.influence)


def own_playback(obj: Object) -> Playback:
    """What the object would play without its bake. An action that the user has assigned since then counts."""
    now = Playback.of(obj)
    is_assigned = now.action and now.slot_handle and not baked_action(obj)
    return kept_playback(obj) if is_taken_over(obj) and not is_assigned else now
