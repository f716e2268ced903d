"""Puts what the user has done to baked objects into their own actions, before the bake goes."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field

import bpy
from bpy.types import Action, Object

from .. import curves
from ..findings import Finding, finding
from ..jobs import Job, each
from .authorship import Edits
from .playback import Slot, baked_slot, is_taken_over, kept_playback, own_playback
from .removal import Blanks

STAGE = "Keeping your edits"

# A custom property of `Object.koma_before_bake`: the object's name when it was baked, which a duplicate inherits.
BAKED_AS = "baked_as"


@dataclass
class KeptWork:
    """The names of the objects concerned."""

    edited: list[str] = field(default_factory=list)
    keyed: list[str] = field(default_factory=list)  # of those, the ones with new keys on their pose
    reworked: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    contested: list[str] = field(default_factory=list)

    def __add__(self, other: "KeptWork") -> "KeptWork":
        return KeptWork(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values())))

    def findings(self) -> list[Finding]:
        return [
            *finding("NOTE", "Your location and rotation keys are now part of their own animation", self.keyed),
            *finding("NOTE", "The bake that you edited is kept as an action with a fake user", self.reworked),
            *finding("NOTE", "Their earlier animation is kept as an action with a fake user", self.displaced),
            *finding("NOTE", "Appear is at odds with a driver or NLA strip on their visibility", self.contested),
        ]


def mark_original(obj: Object) -> None:
    obj.koma_before_bake[BAKED_AS] = obj.name


def keep_own_work(objects: Iterable[Object]) -> Job[KeptWork]:
    """The objects must lose their bake next, or their edits would be carried again."""
    work = KeptWork()
    groups: dict[tuple[Slot, Action | None, int], list[Object]] = {}
    taken = list(filter(is_taken_over, objects))
    if not taken:
        return work

    def sort(obj: Object) -> None:
        if bake := baked_slot(obj):
            groups.setdefault((bake, *_own_slot(obj)), []).append(obj)
        else:
            _keep_displaced_action(obj, work)

    def keep(slots: tuple[Slot, Action | None, int]) -> None:
        ((action, _), own, handle), group = slots, groups[slots]
        edits = Edits.on(group[0])
        if edits.is_reworked and action.is_editable:
            action.use_fake_user = True
            work.reworked += (obj.name for obj in group)
        if edits:
            players[own, handle] -= len(group)
            _carry(edits, group, players[own, handle] > 0, work, blanks)

    yield from _separate_duplicates()
    yield from each(STAGE, taken, sort)
    players = Counter((yield from each(STAGE, bpy.data.objects, _own_slot)))
    with closing(Blanks("~Koma")) as blanks:
        yield from each(STAGE, groups, keep)
    return work


def _own_slot(obj: Object) -> tuple[Action | None, int]:
    action, handle = own_playback(obj)[:2]
    return action, curves.upgraded(action, handle) if action else 0


def _separate_duplicates() -> Job[None]:
    """Shift+D copies the action that an object plays, but not the one that waits for it. Alt+D copies neither."""
    families: dict[tuple[Action, str], dict[Slot | Object, list[Object]]] = {}

    def sort(obj: Object) -> None:
        kept = obj.koma_before_bake
        if is_taken_over(obj) and kept.action and BAKED_AS in kept and own_playback(obj) == kept_playback(obj):
            family = families.setdefault((kept.action, kept[BAKED_AS]), {})
            family.setdefault(baked_slot(obj) or obj, []).append(obj)

    def separate(origin: tuple[Action, str]) -> None:
        action, name = origin
        original_first = sorted(families[origin].values(), key=lambda twins: all(obj.name != name for obj in twins))
        for twins in original_first[1:]:
            copy = _copy(action)
            for obj in twins:
                obj.koma_before_bake.action = copy

    yield from each(STAGE, bpy.data.objects, sort)
    yield from each(STAGE, families, separate)


def _keep_displaced_action(obj: Object, work: KeptWork) -> None:
    """With the bake in its place, the user could not see that assigning an action would leave this one unused."""
    kept, earlier = obj.koma_before_bake, obj.koma_before_bake.action
    if earlier and earlier != own_playback(obj).action:
        kept.action = None
        if not earlier.users and earlier.is_editable and curves.in_slot(earlier, kept.slot_handle):
            earlier.use_fake_user = True
            work.displaced.append(obj.name)


def _carry(edits: Edits, group: list[Object], is_shared: bool, work: KeptWork, blanks: Blanks) -> None:
    """An edit goes only to the objects that showed it."""
    own, names = own_playback(group[0]), [obj.name for obj in group]
    handle = own.slot_handle
    if own.action is None:
        action, handle = blanks.new(edits.curve_names())
        action.name = f"{names[0]}Action"
    elif is_shared or not own.action.is_editable:
        action = _copy(own.action)
    else:
        action = own.action
        if edits.overwrites_hidden_keys(own):
            earlier = action.copy()
            earlier.name, earlier.use_fake_user = f"{action.name} before bake", True
            work.displaced += names
    handle = edits.carry_to(action, handle)
    for obj in group:
        obj.koma_before_bake.action, obj.koma_before_bake.slot_handle = action, handle
    work.edited += names
    work.keyed += names if edits.pose_curves() else ()


def _copy(action: Action) -> Action:
    copy = action.copy()
    copy.use_fake_user = False
    return copy
