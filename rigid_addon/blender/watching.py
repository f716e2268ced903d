"""Listens to Blender: keeps Koma's facts current, and stops a running job before the ground moves under it."""

from contextlib import suppress
from math import inf
from time import perf_counter

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from . import freshness, readout, sides
from .jobs import SLICE, Job, take_slice
from .operators.sliced import SlicedOperator
from .takeover import starts, trail

PAUSE = 0.3  # s without a change before the scene is compared with its bake

_is_stale = False
_is_checked = False
_has_edited_keys = False
_checking: Job[bool] | None = None
_unfollowed: dict[Object, None] = {}  # whose keys may have been edited, the most likely last


def bake_is_stale() -> bool:
    """The latest that is known. Drawing may ask at any time: the check is made later, from a timer."""
    if not _is_checked and not bpy.app.timers.is_registered(_check):
        bpy.app.timers.register(_check, first_interval=PAUSE, persistent=True)
    return _is_stale


def _check() -> float | None:
    global _is_stale, _is_checked, _checking
    if SlicedOperator.running:
        _checking = None
        return PAUSE
    job, _checking = _checking or freshness.checking(bpy.context.scene), None
    try:
        take_slice(job)
    except StopIteration as end:
        _is_stale, _is_checked = end.value, True
        readout.redraw()
        return None
    _checking = job
    return 0.01


def _check_later() -> None:
    global _is_checked, _checking
    _is_checked, _checking = False, None
    if bpy.app.timers.is_registered(_check):
        bpy.app.timers.unregister(_check)
        bpy.app.timers.register(_check, first_interval=PAUSE, persistent=True)


def _follow_edited_keys(depsgraph: Depsgraph) -> None:
    """An edit to one slot updates all objects of the action. A window sees to the selected first, the rest later."""
    updated = (update.id.original for update in depsgraph.updates) if trail.is_watched() else ()
    objects = [block for block in updated if isinstance(block, Object)]
    for obj in sorted(objects, key=lambda obj: obj.select_get(view_layer=depsgraph.view_layer)):
        _unfollowed.pop(obj, None)
        _unfollowed[obj] = None
    if _follow() and not bpy.app.timers.is_registered(_follow):
        bpy.app.timers.register(_follow, first_interval=PAUSE)


def _follow() -> float | None:
    deadline = perf_counter() + (inf if bpy.app.background else SLICE)
    while _unfollowed and trail.is_watched() and perf_counter() < deadline:
        with suppress(ReferenceError):
            if trail.note_edits(_unfollowed.popitem()[0]):
                starts.forget_sighting()
    return 0.01 if _unfollowed else None


@handlers.persistent
def _on_change(scene: Scene, depsgraph: Depsgraph) -> None:
    starts.forget_sighting(unless_still_in=scene)
    if depsgraph.id_type_updated("ACTION"):
        _follow_edited_keys(depsgraph)
    for update in depsgraph.updates:
        block = update.id.original
        freshness.forget(block)
        if isinstance(block, Object):
            readout.outdate(block)
            sides.outdate(block)
        elif isinstance(block, Scene):
            readout.outdate_all()  # Unit Scale may have changed
    _check_later()


@handlers.persistent
def _before_changing_frame(scene: Scene, *_: object) -> None:
    """A script may edit keys and change frame with no update between. Afterwards, every action counts as updated."""
    global _has_edited_keys
    graphs = filter(None, (layer.depsgraph for layer in scene.view_layers))
    _has_edited_keys = any(depsgraph.id_type_updated("ACTION") for depsgraph in graphs)


@handlers.persistent
def _after_changing_frame(scene: Scene, depsgraph: Depsgraph | None) -> None:
    if not trail.is_watched():
        return
    if depsgraph and depsgraph.mode == "VIEWPORT":  # a render runs in another thread, and moves only copies
        if _has_edited_keys:
            _follow_edited_keys(depsgraph)
        starts.sight(scene)
    else:
        starts.forget_sighting()


@handlers.persistent
def _after_loading(*_: object) -> None:
    for obj in bpy.data.objects:
        trail.add_if_missing(obj)


@handlers.persistent
def _after_replacing_data(*_: object) -> None:
    starts.forget_sighting()
    freshness.forget()
    readout.forget_all()
    sides.forget()
    _check_later()


@handlers.persistent
def _before_replacing_data(*_: object) -> None:
    global _checking
    _checking = None
    _unfollowed.clear()
    if SlicedOperator.running:
        SlicedOperator.running.stop()


@handlers.persistent
def _before_undoing(*_: object) -> None:
    """Blender restores only what differs between two steps, so a job that had to be finished needs its own."""
    run = SlicedOperator.running
    _before_replacing_data()
    if run and run.progress.is_final:
        bpy.ops.ed.undo_push(message="Koma")


@handlers.persistent
def _before_saving(*_: object) -> None:
    if SlicedOperator.running and SlicedOperator.running.progress.holds_scene:
        SlicedOperator.running.stop()


HANDLERS = (
    (handlers.depsgraph_update_post, _on_change),
    (handlers.frame_change_pre, _before_changing_frame),
    (handlers.frame_change_post, _after_changing_frame),
    (handlers.load_post, _after_loading),
    (handlers.save_pre, _before_saving),
    (handlers.load_pre, _before_replacing_data),
    *((event, _before_undoing) for event in (handlers.undo_pre, handlers.redo_pre)),
    *((event, _after_replacing_data) for event in (handlers.undo_post, handlers.redo_post, handlers.load_post)),
)


def register() -> None:
    for event, handler in HANDLERS:
        event.append(handler)


def unregister() -> None:
    _before_replacing_data()
    _after_replacing_data()
    for timer in filter(bpy.app.timers.is_registered, (_check, _follow)):
        bpy.app.timers.unregister(timer)
    for event, handler in HANDLERS:
        event.remove(handler)
