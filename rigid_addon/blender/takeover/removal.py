"""Making and removing actions, in time proportional to their number.

For each data-block that it removes, Blender searches the notifications that it has yet to give its editors, and every
change to an object adds one. In a window there are none when an operator starts, so actions go before objects change.
With no window they pile up for good, so the search is skipped for the actions that no editor can know of.
"""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager

import bpy
from bpy.types import Action

from .. import curves
from ..jobs import Job, each
from .authorship import APPEARS, COPIED, WRITTEN, Edits
from .playback import FIRST_FRAME, RECORDS, SLOT, Slot, baked_slots, is_only_played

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
        with _removing([original for original, _ in self._originals.values()]):
            self._originals.clear()


def new_bake() -> Action:
    """With no slots yet."""
    action = bpy.data.actions.new("Koma !")
    action[RECORDS] = {}
    return _noted(action)


def _noted(action: Action) -> Action:
    if bpy.app.background:
        _never_drawn.add(action.session_uid)
    return action


@contextmanager
def leaving(users: Mapping[Slot, int]) -> Iterator[None]:
    """Around the work that takes so many users from each baked slot. What nobody else uses is removed."""
    left: dict[Action, Counter[int]] = {}
    for (action, handle), count in users.items():
        if action.is_editable:
            left.setdefault(action, Counter())[handle] = count
    spent = {a for a, counts in left.items() if a.users == counts.total() and _handles(a) <= counts.keys()}
    rest = [action for action in left if action not in spent]
    with _removing(spent):
        yield
    for action in filter(is_only_played, rest):
        _move_out(action, left[action])


@contextmanager
def _removing(spent: Collection[Action]) -> Iterator[None]:
    pointed_at = _in_action_editors()
    unknown = {action for action in spent if action.session_uid in _never_drawn and action not in pointed_at}
    if known := [action for action in spent if action not in unknown]:
        bpy.data.batch_remove(known)
    yield
    for action in unknown:
        _never_drawn.discard(action.session_uid)
        bpy.data.actions.remove(action, do_unlink=False, do_ui_user=False)


def abandoned(actions: Iterable[Action]) -> Job[dict[Slot, int]]:
    """For `leaving`: their baked slots that nothing plays, as a deleted object's, unless they hold the user's work."""
    spent: dict[Slot, int] = {}

    def judge(slot: Slot) -> None:
        found = curves.slot_of(*slot) if curves.HAS_SLOTS else None
        if not (found.users() if found else slot.action.users):
            edits = Edits.within(slot)
            if not (edits.whole or edits.pose_keys or edits.visibility or edits.is_reworked):
                spent[slot] = 0

    yield from each("Tidying up", (slot for action in actions for slot in baked_slots(action)), judge)
    return spent


def remove_unused() -> Job[None]:
    with leaving((yield from abandoned(action for action in bpy.data.actions if not action.users))):
        pass


def _in_action_editors() -> set[Action | None]:
    """A script can use one without a window."""
    spaces = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
    return {getattr(space, "action", None) for space in spaces}


def _handles(action: Action) -> set[int]:
    return {slot.handle for slot in action.slots} if curves.HAS_SLOTS else set()


def _move_out(action: Action, handles: Container[int]) -> None:
    """Leaves the action to its other slots."""
    records = action.get(RECORDS, {})
    for slot in [slot for slot in action.slots if slot.handle in handles and not slot.users()]:
        records.pop(str(slot.handle), None)
        action.slots.remove(slot)
    if _handles(action).isdisjoint(slot.handle for slot in baked_slots(action)):
        for name in FIRST_FRAME, RECORDS, SLOT, WRITTEN, COPIED, APPEARS:
            action.pop(name, None)
