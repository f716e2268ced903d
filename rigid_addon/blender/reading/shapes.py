"""Shapes, kept from bake to bake. They are found by their content, so a changed mesh can never get a stale one."""

from collections import OrderedDict
from functools import partial

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix, Quaternion

from ...core import Shape
from ...core.inputs.checks import Floats
from .. import units
from ..findings import refusal
from ..roles import ancestors
from . import poses
from .meshes import Surface, Surfaces

SPARE = 64  # shapes kept beyond those of the last bake
SPARE_TRIANGLES = 1_000_000  # more shapes are kept while all of them come to no more than this
BARE_SHAPE = 200  # triangles that take as much memory as a shape without any
SCALE_ROUNDING = 3e-6  # what a few products of float32 matrices leave, as a share of the scale
LIKE_PROPORTIONS = 0.02  # copies share their pieces only if no direction is stretched this much more than another

Key = tuple[bytes, bytes, bytes, str]

_kept: OrderedDict[Key, Shape] = OrderedDict()
_capacity = SPARE
_kept_triangles = 0


def make_room_for(count: int, beside_the_last: bool = False) -> None:
    global _capacity
    _capacity = 2 * count + (_capacity if beside_the_last else SPARE)  # each may have a model


def kept_shape(obj: Object, surface: Surface, stretch: Floats) -> Shape | None:
    return _kept.get(_key(surface, obj.koma.shape, obj.koma.surface == "AUTO", _as_typed(stretch)))


def shape_from(obj: Object, surface: Surface, stretch: Floats) -> Shape:
    """`stretch` takes the surface to metres, in the axes of the simulated body."""
    try:
        return _shape(surface, obj.koma.shape, obj.koma.surface == "AUTO", _as_typed(stretch))
    except ValueError as error:
        raise refusal(obj, f"cannot be made into a body: {error}") from None


def ingredients(obj: Object, depsgraph: Depsgraph) -> tuple[Surface, Floats]:
    """The surface and the stretch of one body, as it is at the current frame."""
    parts = [child for child in obj.children_recursive if child.koma.role == "PART" and _body_above(child) == obj]
    surface = Surfaces(depsgraph).of_body(obj, parts)
    if problem := poses.problem_with(obj) or surface.problem:
        raise refusal(obj, problem)
    return surface, poses.split([obj])[2][0] * units.metres_per_unit(depsgraph.scene)


def shape_to_world(obj: Object, unit: float) -> Matrix:
    """From a shape's mesh axes, in metres, to Blender's world."""
    positions, rotations, _ = poses.split([obj])
    return Matrix.LocRotScale(positions[0], Quaternion(rotations[0]), (1 / unit,) * 3)


def _body_above(part: Object) -> Object | None:
    return next((obj for obj in ancestors(part) if obj.koma.role in ("ACTIVE", "PASSIVE")), None)


def _shape(surface: Surface, kind: str, is_smooth: bool, stretch: Floats, is_model: bool = False) -> Shape:
    """Copies of all sizes take their pieces from one model, which does not depend on which of them came first."""
    key = _key(surface, kind, is_smooth, stretch)
    if key not in _kept:
        mesh = surface.transformed([[*row, 0.0] for row in stretch])
        smooth = mesh.smooth if is_smooth else False
        shape = Shape.from_mesh(mesh.vertices, mesh.triangles, kind=kind, smooth=smooth, normals=mesh.normals)
        if shape.kind == "MESH" and not is_model and (proportions := _proportions(stretch)) is not None:
            model = partial(_shape, surface, kind, is_smooth, proportions, is_model=True)
            shape.take_pieces_from(model, stretch @ np.linalg.inv(proportions))
        _keep(key, shape)
    _kept.move_to_end(key)
    return _kept[key]


def _keep(key: Key, shape: Shape) -> None:
    global _kept_triangles
    _kept[key] = shape
    _kept_triangles += BARE_SHAPE + len(shape.triangles)
    while len(_kept) > _capacity and _kept_triangles > SPARE_TRIANGLES:
        _kept_triangles -= BARE_SHAPE + len(_kept.popitem(last=False)[1].triangles)


def _key(surface: Surface, kind: str, is_smooth: bool, stretch: Floats) -> Key:
    shading = surface.shading_digest if is_smooth else b""
    return surface.digest, shading, (stretch + 0.0).tobytes(), kind  # adding 0 turns -0 into 0


def _rounded(stretch: Floats, digits: int) -> Floats:
    """Each axis to some significant digits of its largest number."""
    steps = 10.0 ** (digits - 1 - np.floor(np.log10(abs(stretch).max(axis=0))))
    return np.asarray(np.rint(stretch * steps) / steps)


def _as_typed(stretch: Floats) -> Floats:
    """A stretch that is a round number but for rounding noise becomes that number, so that copies share a shape."""
    typed = _rounded(stretch, 4)
    return typed if (abs(typed - stretch) <= SCALE_ROUNDING * abs(stretch).max(axis=0)).all() else stretch


def _proportions(stretch: Floats) -> Floats | None:
    """The stretch of the model, or None if this is its own."""
    proportions = _rounded(stretch / abs(stretch).max(), 3)
    if (proportions == stretch).all():
        return None
    error = proportions @ np.linalg.pinv(stretch) * abs(stretch).max() - np.eye(3)
    return proportions if np.linalg.norm(error, 2) < LIKE_PROPORTIONS / 2 else None
