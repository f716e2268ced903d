"""Shapes, kept from bake to bake. They are found by their content, so a changed mesh can never get a stale one."""

from collections import OrderedDict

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

Key = tuple[bytes, bytes, bytes, str]

_kept: OrderedDict[Key, Shape] = OrderedDict()
_capacity = SPARE


def make_room_for(body_count: int) -> None:
    global _capacity
    _capacity = body_count + SPARE


def kept_shape(obj: Object, surface: Surface, stretch: Floats) -> Shape | None:
    return _kept.get(_key(obj, surface, stretch))


def shape_from(obj: Object, surface: Surface, stretch: Floats) -> Shape:
    """`stretch` takes the surface to metres, in the axes of the simulated body."""
    key = _key(obj, surface, stretch)
    if key not in _kept:
        stretched = surface.transformed([[*row, 0.0] for row in stretch])
        try:
            _kept[key] = Shape.from_mesh(
                stretched.vertices,
                stretched.triangles,
                kind=obj.koma.shape,
                smooth=stretched.smooth if obj.koma.surface == "AUTO" else False,
                normals=stretched.normals,
            )
        except ValueError as error:
            raise refusal(obj, f"cannot be made into a body: {error}") from None
        while len(_kept) > _capacity:
            _kept.popitem(last=False)
    _kept.move_to_end(key)
    return _kept[key]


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


def _key(obj: Object, surface: Surface, stretch: Floats) -> Key:
    shading = surface.shading_digest if obj.koma.surface == "AUTO" else b""
    return surface.digest, shading, (stretch + 0.0).tobytes(), obj.koma.shape  # adding 0 turns -0 into 0
