"""The sides on which a body can land, for the interface. Drawing may ask at any time: a timer does the work later."""

from typing import NamedTuple

import bpy
from bpy.types import Object

from . import readout
from .findings import SceneError
from .operators.sliced import SlicedOperator


class Sides(NamedTuple):
    choices: list[tuple[str, tuple[float, ...]]] = []  # labels, and values for `koma.land`
    message: str = ""  # why there are none


_known = Sides()
_owner = 0  # the session_uid of the object that it is about
_is_current = False


def of(obj: Object) -> Sides:
    """The latest that is known about the active object, which may be nothing yet."""
    measured = readout.of(obj)
    if measured.shape is None:
        return Sides(message=measured.message)
    if not (_is_current and _owner == obj.session_uid) and not bpy.app.timers.is_registered(catch_up):
        bpy.app.timers.register(catch_up, first_interval=readout.PAUSE)
    return _known if _owner == obj.session_uid else Sides(message="Measuring")


def outdate(obj: Object) -> None:
    global _is_current
    _is_current &= obj.session_uid != _owner


def forget() -> None:
    global _owner
    _owner = 0
    if bpy.app.timers.is_registered(catch_up):
        bpy.app.timers.unregister(catch_up)


def catch_up() -> float | None:
    """Returns when to be called again, as a timer does."""
    global _known, _owner, _is_current
    if (obj := bpy.context.view_layer.objects.active) is None:
        return None
    measured = readout.of(obj)
    if SlicedOperator.running or not measured.is_current:
        return readout.PAUSE
    if measured.shape:
        from .landing import sides

        try:
            choices = sides(obj, bpy.context.scene, measured.shape)
            _known = Sides(choices, "" if choices else "It has no symmetry that brings another side up.")
        except SceneError as error:
            _known = Sides(message=str(error))
        _owner, _is_current = obj.session_uid, True
        readout.redraw()
    return None
