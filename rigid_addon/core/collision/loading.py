"""Colliders -> the scene's flat tables, and the trees over their pieces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lists import resize
from ..compiled.records import dtype_of
from ..geometry import collider as given
from ..geometry.wrapper import wrapper_of
from ..math.algebra import NO_BOX, ZERO, Box, Vec3, grown, norm, swept, union
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import CAPSULE, CYLINDER, HULL, SPHERE, TRIANGLE, Collider, Face, Hull, Patch, Quartet
from ..state.workspace import Workspace
from .bvh import build_tree, refit_tree

Tables = dict[str, NDArray[Any]]

_ROUND_KINDS = {given.Sphere: SPHERE, given.Capsule: CAPSULE, given.Cylinder: CYLINDER}


def _starts(counts: Any) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _quartets(table: NDArray[Any], vertices: NDArray[np.float64]) -> NDArray[Any]:
    """Each hull's last vertex fills its spare lanes."""
    counts = -(-table["vertex_count"] // LANES)
    table["first_quartet"], owners = _starts(counts)[:-1], np.repeat(np.arange(len(table)), counts)
    quartets, hulls = np.zeros(len(owners), dtype_of(Quartet)), table[owners, None]
    places = (np.arange(len(owners))[:, None] - hulls["first_quartet"]) * LANES + np.arange(LANES)
    quartets["number"] = numbers = np.minimum(places, hulls["vertex_count"] - 1)
    quartets["point"] = vertices[hulls["first_vertex"] + numbers].transpose(0, 2, 1)
    return quartets


def _hull_tables(hulls: list[given.Hull]) -> Tables:
    table = np.zeros(len(hulls), dtype_of(Hull))
    table["vertex_count"] = [len(hull.vertices) for hull in hulls]
    table["face_count"] = [len(hull.normals) for hull in hulls]
    table["first_vertex"] = _starts(table["vertex_count"])[:-1]
    table["first_face"] = _starts(table["face_count"])[:-1]

    no_indices = np.zeros(0, np.int64)
    faces = np.zeros(table["face_count"].sum(), dtype_of(Face))
    faces["normal"] = np.concatenate([np.zeros((0, 3)), *(hull.normals for hull in hulls)])
    steps = np.diff(np.concatenate([no_indices, *(hull.face_starts for hull in hulls)]))
    faces["corner_count"] = steps[steps > 0]  # the others step back to the next hull's first face
    faces["first_corner"] = _starts(faces["corner_count"])[:-1]
    table["first_corner"] = faces["first_corner"][table["first_face"]]
    table["corner_count"] = [len(hull.face_vertices) for hull in hulls]
    face_of_corner = np.repeat(np.arange(len(faces)), faces["corner_count"])
    corners = np.concatenate([no_indices, *(hull.face_vertices for hull in hulls)])
    corners += np.repeat(table["first_vertex"], table["face_count"])[face_of_corner]

    following = np.arange(1, len(corners) + 1)
    following[faces["first_corner"] + faces["corner_count"] - 1] = faces["first_corner"]
    spokes = np.stack([corners[following], face_of_corner], axis=1)[np.argsort(corners, kind="stable")]
    spoke_starts = _starts(np.bincount(corners, minlength=table["vertex_count"].sum()))
    numbers = {"corners": corners, "spokes": spokes, "spoke_starts": spoke_starts}
    return {"hulls": table, "faces": faces} | {name: each.astype(np.int32) for name, each in numbers.items()}


def store_patches(patches: given.Patches, collider: Any, all_patches: NDArray[Any]) -> NDArray[Any]:
    """Into a collider's rows of the scene's table, which are returned. One that deforms keeps its worst bulges."""
    first = collider["first_patch"]
    table = all_patches[first : first + collider["patch_count"]]
    table["corners"] = patches.vertices[patches.triangles].reshape(-1, 9)
    table["starts"], table["ends"] = patches.offsets.reshape(2, -1, 9)
    table["twins"], table["is_flat"] = np.where(patches.twins < 0, -1, patches.twins + 3 * first), patches.is_flat
    bulges = np.maximum(table["bulge"], patches.bulges)
    table["ruling"], table["bulge"] = patches.rulings, bulges
    collider["bulge"], collider["least_bulge"] = bulges.max(), bulges.min(where=bulges > 0, initial=np.inf)
    collider["is_rounded"] = patches.is_rounded
    return table


def _load_patches(colliders: Sequence[given.Collider], table: NDArray[Any]) -> NDArray[Any]:
    surfaces = [each.patches if isinstance(each, given.Hulls | given.Triangles) else None for each in colliders]
    table["patch_count"] = [len(each.triangles) if each else 0 for each in surfaces]
    table["first_patch"], table["least_bulge"] = _starts(table["patch_count"])[:-1], np.inf
    patches = np.zeros(table["patch_count"].sum(), dtype_of(Patch))
    for surface, row in zip(surfaces, table):
        if surface:
            store_patches(surface, row, patches)
    return patches


def load_colliders(colliders: Sequence[given.Collider]) -> Tables:
    """The scene's tables of shapes, by the names of its fields. The hulls' vertices come first."""
    wrappers = [wrapper_of(each) if isinstance(each, given.Hulls) and each.hulls[1:] else None for each in colliders]
    hulls: list[given.Hull] = []
    for each, wrapper in zip(colliders, wrappers):
        hulls += [*(each.hulls if isinstance(each, given.Hulls) else ()), *(wrapper[:1] if wrapper else ())]
    vertices = [np.zeros((0, 3)), *(hull.vertices for hull in hulls)]
    triangles = [np.zeros((0, 3), np.int64)]
    next_vertex, next_hull, next_triangle = sum(map(len, vertices)), 0, 0
    rows = []
    for each, wrapper in zip(colliders, wrappers):
        if isinstance(each, given.Hulls):
            rows.append((HULL, next_hull, len(each.hulls), 0, 0.0, 0.0))
            next_hull += len(each.hulls) + bool(wrapper)
        elif isinstance(each, given.Triangles):
            rows.append((TRIANGLE, next_triangle, len(each.triangles), next_vertex, 0.0, 0.0))
            vertices.append(each.vertices)
            triangles.append(each.triangles.astype(np.int64) + next_vertex)
            next_vertex, next_triangle = next_vertex + len(each.vertices), next_triangle + len(each.triangles)
        else:
            rows.append((_ROUND_KINDS[type(each)], 0, 1, 0, each.radius, getattr(each, "half_height", 0.0)))
    table = np.zeros(len(colliders), dtype_of(Collider))
    table[["kind", "first_piece", "piece_count", "first_vertex", "round_radius", "half_height"]] = rows or 0
    table["scale"] = 1
    tables, points = _hull_tables(hulls), np.ascontiguousarray(np.concatenate(vertices))
    table["wrapper"] = np.where((table["piece_count"] == 1) & (table["kind"] != TRIANGLE), 0, -1)
    for row, wrapper in zip(table, wrappers):
        if wrapper:
            row["wrapper"] = row["piece_count"]
            first = tables["hulls"]["first_face"][row["first_piece"] + row["wrapper"]]
            tables["faces"]["is_lid"][first : first + len(wrapper.is_lid)] = wrapper.is_lid
    return tables | {
        "quartets": _quartets(tables["hulls"], points),
        "colliders": table,
        "patches": _load_patches(colliders, table),
        "vertices": points,
        "triangles": np.ascontiguousarray(np.concatenate(triangles)),
    }


def extended(table: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """np.concatenate would repack the records."""
    whole = np.zeros((len(table) + len(more), *table.shape[1:]), table.dtype)
    whole[: len(table)], whole[len(table) :] = table, more
    return whole


def with_colliders(tables: Tables, colliders: Sequence[given.Collider]) -> Tables:
    """The scene's tables of shapes, with more after them that have no smooth surfaces."""
    more = load_colliders(colliders)
    vertices, faces, spokes = len(tables["vertices"]), len(tables["faces"]), len(tables["spokes"])
    is_mesh = more["colliders"]["kind"] == TRIANGLE
    more["colliders"]["first_piece"] += np.where(is_mesh, len(tables["triangles"]), len(tables["hulls"]))
    more["hulls"]["first_face"] += faces
    more["hulls"]["first_quartet"] += len(tables["quartets"])
    more["hulls"]["first_corner"] += len(tables["corners"])
    more["faces"]["first_corner"] += len(tables["corners"])
    more["spokes"] += vertices, faces
    for numbers in more["colliders"]["first_vertex"], more["hulls"]["first_vertex"], more["corners"], more["triangles"]:
        numbers += vertices
    # The vertices of triangles have no spokes.
    unspoked = np.full(vertices + 1 - len(tables["spoke_starts"]), spokes)
    more["spoke_starts"] = np.append(unspoked, spokes + more["spoke_starts"][1:])
    if "vertex_velocities" in tables:
        more["vertex_velocities"] = np.zeros_like(more["vertices"])
    return {name: extended(tables[name], rows) for name, rows in more.items() if len(rows)}


def scale_colliders(colliders: NDArray[Any], scales: NDArray[np.float64]) -> None:
    """That have been measured."""
    for length in "scale", "round_radius", "half_height", "radius", "bulge", "least_bulge":
        colliders[length] *= scales
    colliders["bounds"] *= scales[:, None]


@kernel
def _box_pieces(scene: Scene, collider: Collider, search: Search) -> None:
    """Fills search.boxes and sets the radius. A deforming piece's box holds it throughout the step."""
    resize(search.boxes, collider.piece_count)
    collider.radius = 0.0
    for index in range(collider.piece_count):
        piece, box, is_hull = collider.first_piece + index, NO_BOX, collider.kind == HULL
        for corner in range(scene.hulls[piece].vertex_count if is_hull else 3):
            vertex = scene.hulls[piece].first_vertex + corner if is_hull else scene.triangles[piece].vertices[corner]
            point = scene.vertices[vertex]
            travel = scene.vertex_velocities[vertex] * scene.step if collider.deforms else ZERO
            box = union(box, swept(Box(point, point), travel))
            collider.radius = max(collider.radius, norm(point))
        search.boxes[index] = box


@kernel
def _box_patches(scene: Scene, collider: Collider, search: Search) -> None:
    """Fills search.boxes, and makes room for the bulge round the pieces."""
    resize(search.boxes, collider.patch_count)
    for index in range(collider.patch_count):
        corners = scene.patches[collider.first_patch + index].corners
        search.boxes[index] = union(Box(corners.x, corners.x), swept(Box(corners.y, corners.y), corners.z - corners.y))
    collider.bounds, collider.radius = grown(collider.tree[0].box, collider.bulge), collider.radius + collider.bulge


@kernel
def follow_deformation(scene: Scene, collider: Collider, search: Search) -> None:
    _box_pieces(scene, collider, search)
    refit_tree(collider.tree, search.boxes)
    _box_patches(scene, collider, search)
    refit_tree(collider.patch_tree, search.boxes)
    collider.radius += collider.surface_speed * scene.step


@task
def measure_colliders(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    boxes = workspace.search.boxes
    for collider in scene.colliders:
        if len(collider.tree):  # it was measured before others were added
            continue
        radius, height = collider.round_radius, collider.half_height
        resize(boxes, 1)
        if collider.kind <= TRIANGLE:
            _box_pieces(scene, collider, workspace.search)
        elif collider.kind == CYLINDER:
            corner = Vec3(radius, radius, height)
            boxes[0], collider.radius = Box(-corner, corner), norm(Vec3(radius, 0.0, height))
        else:
            tip = Vec3(0.0, 0.0, height)
            boxes[0], collider.radius = grown(Box(-tip, tip), radius), radius + height
        build_tree(collider.tree, workspace.search)
        _box_patches(scene, collider, workspace.search)
        build_tree(collider.patch_tree, workspace.search)
