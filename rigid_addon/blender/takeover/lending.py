"""Sets a bake aside while the scene is read."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import bpy
from bpy.types import Action, Object

from .. import curves
from ..channels import Channels
from ..jobs import PAUSE, Job, Undo, each
from .authorship import Edits
from .playback import Playback, baked_slot, is_only_played, is_sole_user, own_playback, play
from .removal import Blanks

STAGE = "Setting the bake aside"

Playbacks = list[tuple[Object, Playback | None]]


def lend_back(baked: Sequence[tuple[Object, Channels]], undo: Undo) -> Job[None]:
    """Makes baked objects, given with their starts, play what `give_back` would leave them with, until `undo`."""
    drafts: list[Action] = []
    blanks = Blanks("~Koma is reading")
    owns: Playbacks = []
    bakes: Playbacks = []
    silenced: list[tuple[Object, list[bool]]] = []
    only_played = cache(is_only_played)

    def set_aside(obj: Object) -> None:
        own, edits, data = own_playback(obj), Edits.on(obj), obj.animation_data
        if (
            (slot := baked_slot(obj))
            and is_sole_user(slot, only_played)
            and not (own.action or edits or data.nla_tracks)
        ):
            # With nothing to play in its place, muting does as well, and spares Blender two rebuilds of its graph.
            silenced.append((obj, [curve.mute for curve in curves.playing(obj)]))
            return
        if edits:
            draft, handle = (own.action.copy(), own.slot_handle) if own.action else blanks.new(edits.curve_names())
            drafts.append(draft)
            own = own._replace(action=draft, slot_handle=edits.carry_to(draft, handle))
        owns.append((obj, own))
        bakes.append((obj, Playback.of(obj) if data else None))

    undo.callback(blanks.close)
    undo.callback(_remove, drafts)
    yield from each(STAGE, (obj for obj, _ in baked), set_aside)
    if owns or silenced:  # in one turn, since Blender copies the whole action after any change to it
        yield PAUSE
        undo.callback(_play_all, bakes)
        undo.callback(_mute_all, silenced)
        undo.pause()
        _mute_all([(obj, [True] * len(mutes)) for obj, mutes in silenced])
        _play_all(owns)
        yield PAUSE
    yield from each(STAGE, baked, lambda pair: pair[1].put_on(pair[0]))


def _mute_all(objects: list[tuple[Object, list[bool]]]) -> None:
    for obj, mutes in objects:
        with suppress(ReferenceError):
            for curve, mute in zip(curves.playing(obj), mutes):
                curve.mute = mute


def _play_all(playbacks: Playbacks) -> None:
    for obj, playback in playbacks:
        with suppress(ReferenceError):  # a script has deleted it meanwhile
            play(obj, playback)


def _remove(drafts: list[Action]) -> None:
    if drafts:
        bpy.data.batch_remove(drafts)
