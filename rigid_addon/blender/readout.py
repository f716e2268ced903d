"""The shape of a body, for the interface. Drawing may ask at any time: the work is done later, from a timer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import bpy
from bpy.types import Object

from . import compiling, player
from .findings import SceneError
from .jobs import Job, Progress

if TYPE_CHECKING:
    from ..core import Shape

QUICK_TRIANGLES = 30_000  # a denser mesh is measured only when the user asks
PAUSE = 0.2  # s: the timer waits for a drag to pause


@dataclass
class Readout:
    shape: "Shape | None" = None  # in metres, with the object's scale applied
    message: str = ""  # why there is no shape
    is_dense: bool = False  # there is none until Measure is pressed
    is_current: bool = True


_readouts: dict[int, Readout] = {}  # by session_uid
_wanted: set[int] = set()


def of(obj: Object) -> Readout:
    """The latest that is known, which may be nothing yet."""
    readout = _readouts.get(obj.session_uid, Readout(message="Measuring", is_current=False))
    if not readout.is_current:
        _wanted.add(obj.session_uid)
        if not bpy.app.timers.is_registered(catch_up):
            bpy.app.timers.register(catch_up, first_interval=PAUSE, persistent=True)
    return readout


def outdate(obj: Object) -> None:
    while obj:
        if obj.session_uid in _readouts:
            _readouts[obj.session_uid].is_current = False
        obj = obj.parent if obj.koma.role == "PART" else None


def outdate_all() -> None:
    for readout in _readouts.values():
        readout.is_current = False


def forget_all() -> None:
    _readouts.clear()
    _wanted.clear()
    if bpy.app.timers.is_registered(catch_up):
        bpy.app.timers.unregister(catch_up)


def catch_up() -> float | None:
    """Measures what has been asked for. Returns when to be called again, as a timer does."""
    try:
        waiting = Readout(message=compiling.ANNOUNCEMENT) if compiling.poll() else None
        again = 1.0 if waiting else None
    except SceneError as error:
        waiting, again = Readout(message=str(error)), None
    for obj in bpy.context.scene.objects:
        if obj.session_uid in _wanted:
            _readouts[obj.session_uid] = waiting or _measured(obj, QUICK_TRIANGLES)
    if again is None:
        _wanted.clear()
    redraw()
    return again


def measure(obj: Object) -> Job[None]:
    """However dense it is, and with its collider, so that the next bake finds both ready."""
    yield Progress("Making shapes", 0.0, holds_scene=True)
    is_active, readout = obj.koma.role == "ACTIVE", _measured(obj, float("inf"))
    _readouts[obj.session_uid] = readout
    for share in readout.shape.preparing(is_active) if readout.shape else ():
        yield Progress("Making shapes", share)


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _measured(obj: Object, most_triangles: float) -> Readout:
    from .reading import shapes

    if obj.koma.bodies != "WHOLE":
        return Readout(message="Many bodies")
    if player.shown(obj):
        return Readout(message="Breaks in this bake")
    if obj.mode == "EDIT":
        return Readout(message="Measured on leaving Edit Mode")
    try:
        surface, stretch = shapes.ingredients(obj, bpy.context.evaluated_depsgraph_get())
        if len(surface.triangles) > most_triangles and not shapes.kept_shape(obj, surface, stretch):
            return Readout(message=f"{len(surface.triangles):,} triangles", is_dense=True)
        return Readout(shapes.shape_from(obj, surface, stretch))
    except SceneError as error:
        return Readout(message=str(error))
