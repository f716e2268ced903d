"""Listens to Blender: keeps Koma's facts current, and stops a running job before the ground moves under it."""

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from . import freshness, readout
from .jobs import Job, take_slice
from .operators.sliced import SlicedOperator
from .takeover import starts, trail

PAUSE = 0.3  # s without a change before the scene is compared with its bake

_is_stale = False
_is_checked = False
_has_edited_keys = False
_checking: Job[bool] | None = None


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
    for update in depsgraph.updates if trail.is_watched() else ():
        if isinstance(update.id, Object) and trail.note_edits(update.id.original):
            starts.forget_sighting()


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
    _check_later()


@handlers.persistent
def _before_replacing_data(*_: object) -> None:
    global _checking
    _checking = None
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
    if bpy.app.timers.is_registered(_check):
        bpy.app.timers.unregister(_check)
    for event, handler in HANDLERS:
        event.remove(handler)
