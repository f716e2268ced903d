"""What a body collides as, its centre of mass and principal axes, and how it is thrown."""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from .. import readout, units
from ..operators.sliced import SlicedOperator
from .strokes import AXIS_COLOURS, Stroke, arc, arrow, arrowhead, path

if TYPE_CHECKING:
    from ...core import Shape

COLLIDER, CENTRE, VELOCITY, SPIN = (0.1, 0.95, 0.8, 0.55), (1, 1, 1, 1), (1, 0.85, 0.1, 1), (1, 0.4, 0.95, 1)
GLIMPSE = 0.25  # s: an arrow shows how far the body would travel or turn in this time
MOST_TRIANGLES = 100_000  # a denser obstacle would slow the viewport, and its lines would hide it

_outlines: "WeakKeyDictionary[Shape, dict[bool, np.ndarray]]" = WeakKeyDictionary()
_wanted: "dict[tuple[Shape, bool], Iterator[float]]" = {}


def shape_strokes(obj: Object, scene: Scene) -> Iterator[Stroke]:
    shape, is_active = readout.of(obj).shape, obj.koma.role == "ACTIVE"
    if shape is None or (to_world := _shape_to_world(obj, scene)) is None:
        return
    if (is_active or len(shape.triangles) <= MOST_TRIANGLES) and (lines := _outline(shape, is_active)) is not None:
        yield Stroke("collider", COLLIDER, lines, to_world, width=1.0, shows_through=False)
    if is_active:
        centre, moments = shape.center_of_mass, shape.principal_moments
        # Half the sides of the box that has the same inertia, and a little more.
        reaches = 1.3 * np.sqrt(3 * np.maximum(moments.sum() / 2 - moments, 0))
        for colour, axis, reach in zip(AXIS_COLOURS, shape.principal_axes.T, reaches):
            yield Stroke("principal axis", colour, path(centre - reach * axis, centre + reach * axis), to_world)
        rings = np.vstack([arc(axis, 0.06 * reaches.max()) for axis in shape.principal_axes.T])
        yield Stroke("centre of mass", CENTRE, centre + rings, to_world)


def start_strokes(obj: Object, scene: Scene) -> Iterator[Stroke]:
    velocity, spin = np.array(obj.koma.linear_velocity), np.array(obj.koma.angular_velocity)
    if not (velocity.any() or spin.any()):
        return
    centre, size = centre_of(obj, scene), obj.dimensions.length or 1.0
    if velocity.any():
        yield Stroke("velocity", VELOCITY, arrow(centre, GLIMPSE * velocity, 0.15 * size))
    if spin.any():
        rate = float(np.linalg.norm(spin))
        axle = 0.75 * size * spin / rate
        curl = centre + 0.8 * axle + arc(spin, 0.2 * size, 0, min(GLIMPSE * rate, 1.8 * np.pi))
        head = arrowhead(curl[-1], np.cross(spin, curl[-1] - centre), 0.08 * size)
        yield Stroke("spin", SPIN, np.vstack([path(centre, centre + axle), curl, head]))


def centre_of(obj: Object, scene: Scene) -> np.ndarray:
    """The centre of mass in the world, or the origin while the shape is not known."""
    shape = readout.of(obj).shape if obj.koma.role in ("ACTIVE", "PASSIVE") else None
    if shape is None or (to_world := _shape_to_world(obj, scene)) is None:
        return np.array(obj.matrix_world.translation)
    return np.array(to_world @ Vector(shape.center_of_mass.tolist()))


def _shape_to_world(obj: Object, scene: Scene) -> Matrix | None:
    from ..reading import poses, shapes  # there is a shape, so the core is loaded already

    # While the user scales an object through zero, its last shape is still on show.
    return None if poses.problem_with(obj) else shapes.shape_to_world(obj, units.metres_per_unit(scene))


def _outline(shape: "Shape", is_active: bool) -> np.ndarray | None:
    """None until a timer has made the collider, which for a concave mesh takes too long to do while drawing."""
    lines = _outlines.get(shape, {}).get(is_active)
    if lines is None and (shape, is_active) not in _wanted:
        _wanted[shape, is_active] = shape.preparing(is_active)
        if not bpy.app.timers.is_registered(make_outlines):
            bpy.app.timers.register(make_outlines, persistent=True)
    return lines


def make_outlines() -> float | None:
    """Does a slice of the latest request. Returns when to be called again, as a timer does."""
    if SlicedOperator.running:
        return 1.0
    (shape, is_active), slices = _wanted.popitem()
    if next(slices, None) is None:
        vertices, edges = shape.outline(is_active)
        _outlines.setdefault(shape, {})[is_active] = vertices[edges.ravel()].astype(np.float32)
        readout.redraw()
    else:
        _wanted[shape, is_active] = slices
    return 0.02 if _wanted else None


def forget() -> None:
    _wanted.clear()
    if bpy.app.timers.is_registered(make_outlines):
        bpy.app.timers.unregister(make_outlines)
