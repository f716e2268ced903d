"""Blender's collision shapes -> Koma's, and where the two differ enough to be seen."""

from itertools import product
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ..takeover import view_layer_of
from .conversion import Conversion

SHAPES = {"BOX": "CONVEX_HULL", "CONE": "CONVEX_HULL", "COMPOUND": "AUTO"}  # the others keep their names
FROM_MESH = ("CONVEX_HULL", "MESH")
DEFORMERS = {  # the modifiers that only move vertices
    *("ARMATURE", "CAST", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LAPLACIANDEFORM"),
    *("LAPLACIANSMOOTH", "LATTICE", "MESH_CACHE", "MESH_DEFORM", "PARTICLE_SYSTEM", "SHRINKWRAP", "SIMPLE_DEFORM"),
    *("SMOOTH", "SOFT_BODY", "SURFACE", "SURFACE_DEFORM", "WARP", "WAVE"),
}
NOTICED = 0.05  # of a body's greatest extent
DIRECTIONS = np.array([np.array(way) / np.linalg.norm(way) for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])
FACES_TRIED = 64  # for a hollow


class Form(NamedTuple):
    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3)


def convert_shapes(bodies: list[Object], conversion: Conversion) -> None:
    for obj in bodies:
        _convert_shape(obj, conversion)
    layer = view_layer_of(conversion.scene)
    layer.update()
    known: dict[Mesh, Form] = {}
    forms = {obj: _form(obj, layer.depsgraph, known) for obj in bodies}
    parts: dict[Object, list[Object]] = {}
    for obj in bodies:
        if obj.koma.role == "PART":
            parts.setdefault(obj.parent, []).append(obj)
    for obj in bodies:
        if obj.rigid_body.collision_shape != "COMPOUND":
            _note_differences(obj, forms[obj], conversion)
        elif obj not in parts and obj.koma.role != "PART":
            obj.koma.groups = [False] * len(obj.koma.groups)  # it has no shape at all
        if obj.koma.role == "ACTIVE" and _is_off_centre(obj, parts.get(obj, []), forms):
            conversion.note("Balance about the centre of their mesh, where Blender took their origin", obj)


def _convert_shape(obj: Object, conversion: Conversion) -> None:
    old, new = obj.rigid_body, obj.koma
    new.shape, new.surface = SHAPES.get(old.collision_shape, old.collision_shape), "FACETED"
    new.use_own_mesh = old.collision_shape != "COMPOUND"
    # Deform is the mesh before the first modifier that does more than move vertices.
    deforming = [modifier.type in DEFORMERS for modifier in obj.modifiers if modifier.show_viewport]
    is_deformed = any(deforming[:1]) or obj.data.shape_keys or obj.parent_type in ("ARMATURE", "LATTICE")
    source = old.mesh_source if old.collision_shape in FROM_MESH else "FINAL"
    new.use_modifiers = source == "FINAL" or (source == "DEFORM" and bool(is_deformed or not deforming))
    if source == "DEFORM" and is_deformed and not all(deforming):
        conversion.note("Collide with all their modifiers, where Blender took only the deforming ones", obj)
    follows = old.collision_shape == "MESH" and old.use_deform
    if new.role != "ACTIVE" and not follows and new.use_modifiers and conversion.changes.deforms(obj):
        conversion.note("Collide as they deform, where Blender kept their first shape", obj)
    if new.role == "ACTIVE" and follows and conversion.changes.deforms(obj):
        conversion.note("Collide as they are at the start frame, where Blender let them deform", obj)


def _form(obj: Object, depsgraph: Depsgraph, known: dict[Mesh, Form]) -> Form:
    is_modified = obj.koma.use_modifiers and (obj.modifiers or obj.data.shape_keys)
    mesh = cast(Mesh, obj.evaluated_get(depsgraph).data if is_modified else obj.data)
    if is_modified or mesh not in known:
        form = Form(np.empty((len(mesh.vertices), 3), np.float32), np.empty((len(mesh.loop_triangles), 3), np.int32))
        mesh.vertices.foreach_get("co", form.vertices.ravel())
        mesh.loop_triangles.foreach_get("vertices", form.triangles.ravel())
        is_usable = len(form.triangles) and np.isfinite(form.vertices).all()
        form = form if is_usable else Form(form.vertices[:0], form.triangles[:0])
        return form if is_modified else known.setdefault(mesh, form)
    return known[mesh]


def _note_differences(obj: Object, form: Form, conversion: Conversion) -> None:
    old, shape = obj.rigid_body, obj.rigid_body.collision_shape
    if not conversion.values(old, "collision_collections").any():
        return
    if len(form.vertices) == 0:
        conversion.note("Collide with nothing, having no faces, where Blender made up a shape", obj)
        return
    scale = np.abs(obj.matrix_world.to_scale()[:])
    vertices = form.vertices * scale
    noticed = NOTICED * np.ptp(vertices, axis=0).max()
    if shape not in FROM_MESH:
        reach = _reach(shape, np.ptp(form.vertices, axis=0) / 2, scale)
        if np.abs((vertices @ DIRECTIONS.T).max(axis=0) - reach).max() > noticed:
            conversion.note(f"Their shape follows the mesh, which Blender's {shape.title()} did not", obj)
    if obj.koma.role == "PART" and shape != "MESH" and _depth_of_hollows(Form(vertices, form.triangles)) > noticed:
        conversion.note("Parts that keep their hollows, which Blender filled in", obj)
    if obj.matrix_world.is_negative and np.abs(vertices.min(axis=0) + vertices.max(axis=0)).max() > noticed:
        conversion.note("Collide as they are shown, where Blender ignored that they are mirrored", obj)
    is_padded = {"CONVEX_HULL": old.use_margin, "CONE": True, "MESH": old.type == "ACTIVE"}.get(shape)
    if is_padded and old.collision_margin > noticed:
        conversion.note("Rest on their surfaces, where Blender kept a margin round them", obj)


def _reach(shape: str, half: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """How far Blender's shape reaches in each direction. It has the size of the bounding box, but round the origin."""
    across, along = np.hypot(*DIRECTIONS.T[:2]), DIRECTIONS[:, 2]
    radius, height = half[:2].max() * scale[0], half[2] * scale[2]
    return {
        "BOX": np.abs(DIRECTIONS) @ (half * scale),
        "SPHERE": np.full(len(DIRECTIONS), half.max() * scale[0]),
        "CYLINDER": radius * across + height * np.abs(along),
        "CAPSULE": radius + max(half[2] - half[:2].max(), 0) * scale[2] * np.abs(along),
        "CONE": np.maximum(height * along, radius * across - height * along),
    }[shape]


def _depth_of_hollows(form: Form) -> float:
    """How far the mesh stands out on both sides of any of its faces."""
    a, b, c = form.vertices[form.triangles[:: len(form.triangles) // FACES_TRIED + 1]].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    heights = form.vertices @ normals.T - (a * normals).sum(axis=1)
    return float(np.minimum(heights.max(axis=0), -heights.min(axis=0)).max())


def _is_off_centre(obj: Object, parts: list[Object], forms: dict[Object, Form]) -> bool:
    """Whether the centre of mass is far from the origin."""
    placed = [(np.array(part.matrix_local), forms[part]) for part in parts] or [(np.eye(4), forms[obj])]
    corners = np.concatenate([(form.vertices @ m[:3, :3].T + m[:3, 3])[form.triangles] for m, form in placed])
    if len(corners) == 0:
        return False
    corners *= obj.matrix_world.to_scale()[:]
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    centre = (low + high) / 2
    volumes = np.linalg.det(corners - centre) / 6  # of the tetrahedra between that point and the faces
    if abs(volumes.sum()) > 1e-6 * (high - low).max() ** 3:
        centre += volumes @ (corners - centre).sum(axis=1) / 4 / volumes.sum()
    return bool(np.linalg.norm(centre) > NOTICED * (high - low).max())
