"""The triangles that a body shows: its evaluated mesh, its instances and its parts, in the body's own axes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import cast

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.geometry.topology import edge_keys, half_edges
from ..dependencies import DEFORMING_PARENTS
from ..findings import refusal
from ..player import own_modifiers
from ..roles import SURFACE_TYPES

MAX_TRIANGLES = 5_000_000  # in one body
CUBE_FACES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: np.ndarray  # (n, 3), Blender units
    triangles: np.ndarray  # (m, 3)
    smooth: np.ndarray  # (m, 3): whether it is shaded smooth across each side
    normals: np.ndarray | None = None  # (m, 3, 3), if only they tell where it is sharp.

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha1(self.vertices.tobytes() + self.triangles.tobytes()).digest()

    @cached_property
    def shading_digest(self) -> bytes:
        """Empty if it is all shaded flat."""
        normals = b"" if self.normals is None else self.normals.tobytes()
        return hashlib.sha1(self.smooth.tobytes() + normals).digest() if self.smooth.any() else b""

    @cached_property
    def problem(self) -> str:
        """Why no body can be made from it, if that is so."""
        if len(self.triangles) == 0:
            return "has an empty mesh: there are no faces to collide with"
        if not np.isfinite(self.vertices).all():
            return "has vertices whose coordinates are not finite numbers (NaN or infinity)"
        return ""

    def part(self, triangles: np.ndarray, origin: np.ndarray) -> "Surface":
        """Some of its triangles, measured from another origin."""
        used, numbers = np.unique(self.triangles[triangles].ravel(), return_inverse=True)
        normals = None if self.normals is None else self.normals[triangles]
        return Surface(self.vertices[used] - origin, numbers.reshape(-1, 3), self.smooth[triangles], normals)

    def transformed(self, matrix: object) -> "Surface":
        m = np.array(matrix, np.float64)
        vertices = self.vertices @ m[:3, :3].T + m[:3, 3]
        if not np.linalg.det(m[:3, :3]) < 0:
            return replace(self, vertices=vertices)
        normals = None if self.normals is None else self.normals[:, ::-1]
        return Surface(vertices, self.triangles[:, ::-1], self.smooth[:, [1, 0, 2]], normals)


NOTHING = Surface(np.empty((0, 3), np.float32), np.empty((0, 3), np.int32), np.empty((0, 3), bool))

# What a body without faces is simulated as, colliding with nothing: a unit cube, as in Blender.
STAND_IN = Surface(
    np.array(list(product((-0.5, 0.5), repeat=3)), np.float32),
    np.array([[(a, b, c), (a, c, d)] for a, b, c, d in CUBE_FACES], np.int32).reshape(-1, 3),
    np.zeros((12, 3), bool),
)


class Surfaces:
    """Reads from one dependency graph. A mesh that no modifier changes is read once, however many objects use it."""

    def __init__(self, depsgraph: Depsgraph) -> None:
        self.depsgraph = depsgraph
        self._plain: dict[Mesh, Surface] = {}
        self._instances: dict[Object, list[tuple[Surface, object]]] | None = None
        self._instances_frame = 0.0
        self._orders: dict[tuple[Object, int], list[int]] = {}

    def of_body(self, obj: Object, parts: Sequence[Object] = ()) -> Surface:
        pieces = self._pieces(obj) if obj.koma.use_own_mesh or not parts else []
        for part in parts:
            into_body = obj.matrix_world.inverted_safe() @ part.matrix_world
            pieces += [piece.transformed(into_body) for piece in self._pieces(part)]
        if len(pieces) <= 1:
            return pieces[0] if pieces else NOTHING
        _check_count(obj, sum(len(piece.triangles) for piece in pieces))
        pieces = self._in_order(obj, pieces)
        return joined(pieces)

    def _in_order(self, obj: Object, pieces: list[Surface]) -> list[Surface]:
        """By place and form, and not by name or collection. The first order is kept, since pieces may move."""
        if (obj, len(pieces)) not in self._orders:
            keys = [(piece.vertices[:1].tolist(), piece.digest) for piece in pieces]
            self._orders[obj, len(pieces)] = sorted(range(len(pieces)), key=keys.__getitem__)
        return [pieces[index] for index in self._orders[obj, len(pieces)]]

    def _pieces(self, obj: Object) -> list[Surface]:
        if obj.type == "MESH" and not obj.koma.use_modifiers and obj.koma.fracture.pattern == "NONE":
            return [self._base(obj)]
        if not makes_instances(obj):
            return [self._own(obj)] if obj.type in SURFACE_TYPES else []
        instances = self._instances_of(obj)
        _check_count(obj, sum(len(surface.triangles) for surface, _ in instances))
        # The mesh of a curve or a text is one of its instances.
        own = [self._own(obj)] if obj.type == "MESH" else []
        return own + [surface.transformed(matrix) for surface, matrix in instances]

    def _own(self, obj: Object) -> Surface:
        if obj.type != "MESH" or own_modifiers(obj) or obj.data.shape_keys or obj.parent_type in DEFORMING_PARENTS:
            return _read_evaluated(obj.evaluated_get(self.depsgraph))
        return self._base(obj)

    def _base(self, obj: Object) -> Surface:
        mesh = cast(Mesh, obj.data)
        if mesh not in self._plain:
            self._plain[mesh] = read_mesh(mesh, obj)
        return self._plain[mesh]

    def _instances_of(self, obj: Object) -> list[tuple[Surface, object]]:
        """Blender lists instances only for the whole scene, so they are gathered once a frame."""
        frame = self.depsgraph.scene.frame_current_final
        if self._instances is None or self._instances_frame != frame:
            self._instances, self._instances_frame = {}, frame
            read: dict[int, Surface] = {}
            for instance in self.depsgraph.object_instances:
                if instance.is_instance and instance.object.type == "MESH":
                    mesh, parent = cast(Mesh, instance.object.data), instance.parent
                    if mesh.as_pointer() not in read:
                        read[mesh.as_pointer()] = read_mesh(mesh, parent)
                    matrix = parent.matrix_world.inverted_safe() @ instance.matrix_world
                    self._instances.setdefault(parent.original, []).append((read[mesh.as_pointer()], matrix))
        return self._instances.get(obj, [])


def joined(pieces: list[Surface]) -> Surface:
    offsets = np.cumsum([0] + [len(piece.vertices) for piece in pieces])
    triangles = np.concatenate([piece.triangles + offset for piece, offset in zip(pieces, offsets)])
    vertices, smooth = np.concatenate([p.vertices for p in pieces]), np.concatenate([p.smooth for p in pieces])
    if all(piece.normals is None for piece in pieces):
        return Surface(vertices, triangles, smooth)
    normals = [np.zeros((*p.triangles.shape, 3), np.float32) if p.normals is None else p.normals for p in pieces]
    return Surface(vertices, triangles, smooth, np.concatenate(normals))


def read_mesh(mesh: Mesh, owner: Object) -> Surface:
    corner_count = len(mesh.loops)
    _check_count(owner, corner_count - 2 * len(mesh.polygons))
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    vertex_of_corner = np.empty(corner_count, np.int32)
    mesh.loops.foreach_get("vertex_index", vertex_of_corner)
    corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("loops", corners.ravel())
    triangles = vertex_of_corner[corners]
    # Custom normals overrule the marks, and Edge Split leaves none: its cuts would pass for seams.
    if mesh.has_custom_normals or any(each.type == "EDGE_SPLIT" and each.show_viewport for each in owner.modifiers):
        normals = np.empty((corner_count, 3), np.float32)
        mesh.corner_normals.foreach_get("vector", normals.ravel())
        return Surface(vertices, triangles, np.ones(triangles.shape, bool), normals[corners])
    return Surface(vertices, triangles, _smooth_sides(mesh, triangles))


def _smooth_sides(mesh: Mesh, triangles: np.ndarray) -> np.ndarray:
    smooth, is_sharp = np.empty(len(mesh.polygons), bool), np.empty(len(mesh.edges), bool)
    mesh.polygons.foreach_get("use_smooth", smooth)
    if not smooth.any():
        return np.zeros(triangles.shape, bool)
    faces, ends = np.empty(len(triangles), np.int32), np.empty((len(mesh.edges), 2), np.int32)
    mesh.loop_triangles.foreach_get("polygon_index", faces)
    mesh.edges.foreach_get("use_edge_sharp", is_sharp)
    mesh.edges.foreach_get("vertices", ends.ravel())
    is_marked = np.isin(edge_keys(*half_edges(triangles)), edge_keys(*ends[is_sharp].T)).reshape(-1, 3)
    return np.asarray(smooth[faces, None] & ~is_marked)


def _read_evaluated(evaluated: Object) -> Surface:
    mesh = evaluated.to_mesh()
    try:
        return read_mesh(mesh, evaluated) if mesh else NOTHING
    finally:
        evaluated.to_mesh_clear()


def makes_instances(obj: Object) -> bool:
    return obj.instance_type != "NONE" or any(modifier.type == "NODES" for modifier in own_modifiers(obj))


def _check_count(obj: Object, triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise refusal(obj, f"has {triangles:,} triangles, and the limit for one body is {MAX_TRIANGLES:,}")
