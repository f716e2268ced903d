"""Making and removing actions, in time proportional to their number.

For each data-block that it removes, Blender searches the notifications that it has yet to give its editors, and every
change to an object adds one. In a window there are none when an operator starts, so actions go before objects change.
With no window they pile up for good, so the search is skipped for the actions that no editor can know of.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import bpy
from bpy.types import Action

from .. import curves
from ..jobs import Job, each
from .authorship import APPEARS, COPIED, WRITTEN, Edits
from .playback import FIRST_FRAME, SLOT, baked_slot, is_bake

_never_drawn: set[int] = set()  # session_uid of the actions made with no window. Loading a file gives out new ones


class Blanks:
    """Makes actions with a slot and empty curves. They are copies, since a new slot visits every data-block."""

    def __init__(self, name: str) -> None:
        """Blender sorts from the end of its list, so making or renaming an action is quick only if its name is late."""
        self._name = name
        self._originals: dict[tuple[tuple[str, int], ...], tuple[Action, int]] = {}

    def new(self, names: Iterable[tuple[str, int]]) -> tuple[Action, int]:
        """With its slot's handle."""
        names = tuple(names)
        if names not in self._originals:
            original = bpy.data.actions.new(self._name)
            collection, handle = curves.editable(original)
            for path, index in names:
                collection.new(path, index=index)
            self._originals[names] = _noted(original), handle
        original, handle = self._originals[names]
        return _noted(original.copy()), handle

    def close(self) -> None:
        with leaving({original: 0 for original, _ in self._originals.values()}):
            self._originals.clear()


def _noted(action: Action) -> Action:
    if bpy.app.background:
        _never_drawn.add(action.session_uid)
    return action


@contextmanager
def leaving(users: Mapping[Action, int]) -> Iterator[None]:
    """Around the work that takes so many users from each baked action. What nobody else uses is removed."""
    local = [action for action in users if action.is_editable]
    with_guests = set(filter(_has_other_slots, local))
    spent = [action for action in local if action.users == users[action] and action not in with_guests]
    pointed_at = _in_action_editors()
    unknown = {action for action in spent if action.session_uid in _never_drawn and action not in pointed_at}
    if known := [action for action in spent if action not in unknown]:
        bpy.data.batch_remove(known)
    yield
    for action in unknown:
        _never_drawn.discard(action.session_uid)
        bpy.data.actions.remove(action, do_unlink=False, do_ui_user=False)
    for action in with_guests:
        _move_out(action)


def remove_unused() -> Job[None]:
    """The bakes of deleted objects, unless something in them is the user's."""
    spent: dict[Action, int] = {}

    def judge(action: Action) -> None:
        edits = Edits.within(action)
        if not (edits.whole or edits.pose_keys or edits.visibility or edits.is_reworked):
            spent[action] = 0

    yield from each("Tidying up", (a for a in bpy.data.actions if not a.users and is_bake(a)), judge)
    with leaving(spent):
        pass


def _in_action_editors() -> set[Action | None]:
    """A script can use one without a window."""
    spaces = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
    return {getattr(space, "action", None) for space in spaces}


def _has_other_slots(action: Action) -> bool:
    return curves.HAS_SLOTS and is_bake(action) and any(slot.handle != baked_slot(action) for slot in action.slots)


def _move_out(action: Action) -> None:
    """Leaves the action to the other slots, once nothing plays Koma's."""
    own = [slot for slot in action.slots if slot.handle == baked_slot(action)]
    if not (action.use_fake_user or any(slot.users() for slot in own)):
        for slot in own:
            action.slots.remove(slot)
        for name in FIRST_FRAME, SLOT, WRITTEN, COPIED, APPEARS:
            action.pop(name, None)
