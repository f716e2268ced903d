"""Fracture settings -> the core's, and the mesh that a single body's pieces will be cut from."""

import numpy as np
from bpy.types import ID, Depsgraph, Object

from ... import solids
from ...core import Fracture
from ...core.inputs.checks import Floats
from ...core.math import quaternions
from .. import units
from ..findings import refusal
from ..player.figures import WHOLE, Figures
from . import members, poses
from .instances import Looks
from .meshes import Surfaces

SEVERAL_MESHES = "Cannot be cut and stay whole, being more than one mesh (join them, or set Bodies to Instances)"
EMPTY_ZONES = {"CUBE": solids.cube(2), "SPHERE": solids.ball(1)}  # by the way that it is displayed


def fracture_of(obj: Object, depsgraph: Depsgraph) -> Fracture | None:
    settings = obj.koma.fracture
    if settings.pattern == "NONE":
        return None
    if not obj.is_editable or obj.override_library:
        raise refusal(obj, "is linked or overridden, so it cannot be given a modifier to break with: make it local")
    zone = _zone_mesh(settings.zone, depsgraph) if settings.zone else None
    try:
        return Fracture(settings.pattern, settings.pieces, settings.strength, settings.seed, zone)
    except ValueError:
        raise refusal(settings.zone, f'is the fracture zone of "{obj.name}", but encloses nothing') from None


def _zone_mesh(zone: Object, depsgraph: Depsgraph) -> tuple[Floats, np.ndarray]:
    matrix = poses.matrix_of(zone)
    if zone.type == "EMPTY" and zone.empty_display_type in EMPTY_ZONES:
        solid = EMPTY_ZONES[zone.empty_display_type]
        vertices, triangles = solid.vertices * zone.empty_display_size, solid.triangles
    else:
        surface = Surfaces(depsgraph).of_body(zone)
        vertices, triangles = surface.vertices, surface.triangles
    return (vertices @ matrix[:3, :3].T + matrix[:3, 3]) * units.metres_per_unit(depsgraph.scene), triangles


def sole_figure(obj: Object, depsgraph: Depsgraph, scraps: list[ID]) -> Figures | None:
    """Of a single body, if it is one mesh on an object that can have a modifier."""
    if obj.type in ("EMPTY", "META") or not obj.koma.use_own_mesh:
        return None
    looks = Looks(obj, scraps)
    shown = members.shown_by(obj, depsgraph, looks, True)
    if len(shown) != 1:
        return None
    (position,), rotation, _ = poses.split([obj])
    matrices = shown.matrices.copy()
    matrices[0, :3, 3] -= position
    matrices[0, :3] = quaternions.rotate(quaternions.inverse(rotation), matrices[0, :3].T).T
    return Figures(looks.copies, shown.look_numbers, np.array([WHOLE]), np.array([0]), matrices, {})
