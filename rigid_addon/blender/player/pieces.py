"""The pieces of broken bodies as meshes: outer faces look as the user's did, and inner ones get their own material."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh

from ...core import Motion, Piece
from ...core.geometry.topology import area_vectors, crosses, dots, members, units
from ...core.inputs.checks import Floats
from .. import attributes
from ..attributes import Attribute
from ..jobs import Job, Progress
from . import marked, nodes
from .figures import WHOLE, Figures, Look, Showing, fix_texture_space

INNER = "koma_inner"  # an attribute of the faces
CRACK, HOLE = -1, -2  # as in Piece.sources
NOT_CARRIED = {"sharp_face", "custom_normal", "material_index", nodes.PART}


def with_pieces(
    showing: Showing, motion: Motion, pieces: Sequence[Piece], unit: float, scraps: list[ID]
) -> Job[Showing]:
    """Adds those of its bodies. A body that can break has one figure, whose attributes its pieces inherit."""
    figures, columns = showing.figures, np.array([piece.body for piece in pieces])
    roots = showing.bodies.searchsorted([piece.root for piece in pieces])
    by_body = figures.bodies.argsort()
    heirs, looks = figures.chosen(by_body[figures.bodies[by_body].searchsorted(roots)]), list(figures.looks)
    look_numbers, parts = np.empty((2, len(pieces)), np.intp)
    for some in members(heirs.look_numbers):
        yield Progress("Making pieces", 0.0)
        look = figures.looks[heirs.look_numbers[some[0]]]
        scraps.append(mesh := marked(bpy.data.meshes.new(f"Koma {showing.name} Pieces")))
        cut = _Cut([pieces[number] for number in some], heirs.chosen(some), look.mesh, unit)
        yield from cut.fill(mesh, showing.inner_material)
        look_numbers[some], parts[some] = len(looks), np.arange(len(some))
        looks.append(Look(mesh, look.color, look.pass_index))
    bodies = len(showing.bodies) + np.arange(len(pieces))
    return replace(
        showing,
        bodies=np.concatenate((showing.bodies, columns)),
        numbers=np.concatenate((showing.numbers, showing.numbers.max() + 1 + np.arange(len(pieces)))),
        centers=np.concatenate((showing.centers, motion.centers_of_mass[columns])),
        figures=figures.followed_by(Figures(looks, look_numbers, parts, bodies, heirs.matrices, heirs.attributes)),
    )


class _Cut:
    """Pieces of one look, end to end and in its coordinates, so that its textures run on across the cracks."""

    def __init__(self, pieces: list[Piece], figures: Figures, whole: Mesh, unit: float) -> None:
        self._whole, self._corners = whole, attributes.numbers(whole.loop_triangles, "loops", 3)
        self._faces = attributes.numbers(whole.loop_triangles, "polygon_index")
        of_faces = attributes.read(whole.attributes[nodes.PART]).values if (figures.parts != WHOLE).any() else None
        by_part = [] if of_faces is None else members(of_faces[self._faces])
        vertices, triangles, sources, count = [], [], [], 0
        for piece, matrix, part in zip(pieces, np.linalg.inv(figures.matrices), figures.parts):
            is_shown = piece.sources != HOLE
            own = piece.sources[is_shown]
            used, numbers = np.unique(piece.triangles[is_shown].ravel(), return_inverse=True)
            vertices.append(piece.vertices[used] / unit @ matrix[:3, :3].T + matrix[:3, 3])
            triangles.append(count + numbers.reshape(-1, 3)[:, :: 1 if np.linalg.det(matrix) > 0 else -1])
            sources.append(own if part == WHOLE else np.where(own == CRACK, CRACK, by_part[part][own]))
            count += len(used)
        self._vertices, self._triangles = np.concatenate(vertices), np.concatenate(triangles).astype(np.int32)
        self._parts, all_sources = (
            np.repeat(np.arange(len(pieces)), [len(each) for each in sources]),
            np.concatenate(sources),
        )
        self._is_inner, self._sources = all_sources == CRACK, all_sources.clip(min=0)
        self._normals = units(area_vectors(self._vertices, self._triangles))
        self._of_corners = attributes.numbers(whole.loops, "vertex_index")
        points = attributes.read(whole.attributes["position"]).values.astype(float)
        self._weights = _weights(
            self._vertices[self._triangles], points[self._of_corners[self._corners[self._sources]]]
        )

    def fill(self, mesh: Mesh, inner_material: Material | None) -> Job[None]:
        whole = self._whole
        mesh.vertices.add(len(self._vertices))
        mesh.loops.add(self._triangles.size)
        mesh.polygons.add(len(self._triangles))
        attributes.write(mesh, "position", Attribute("FLOAT_VECTOR", self._vertices))
        mesh.loops.foreach_set("vertex_index", self._triangles.ravel())
        mesh.polygons.foreach_set("loop_start", np.arange(0, self._triangles.size, 3, dtype=np.int32))
        mesh.update(calc_edges=True)
        fix_texture_space(mesh, whole)
        self._paint(mesh, inner_material)
        for each in attributes.users_own(whole):
            yield Progress("Making pieces", 0.5)
            if each.name not in NOT_CARRIED and each.domain != "EDGE":
                self._carry(mesh, each.name, each.domain, attributes.read(each))
        self._unwrap(mesh)
        mesh.attributes.default_color_name = whole.attributes.default_color_name
        attributes.write(mesh, INNER, Attribute("BOOLEAN", self._is_inner), "FACE")
        attributes.write(mesh, nodes.PART, Attribute("INT", self._parts), "FACE")
        yield Progress("Making pieces", 0.9)
        self._shade(mesh)

    def _paint(self, mesh: Mesh, inner_material: Material | None) -> None:
        materials = list(self._whole.materials) or [None] * bool(inner_material)
        for material in materials + [inner_material] * bool(inner_material):
            mesh.materials.append(material)
        outer = attributes.numbers(self._whole.polygons, "material_index").clip(max=max(len(materials) - 1, 0))
        slots = np.where(self._is_inner, len(materials) * bool(inner_material), outer[self._faces[self._sources]])
        attributes.write(mesh, "material_index", Attribute("INT", slots), "FACE")

    def _carry(self, mesh: Mesh, name: str, domain: str, attribute: Attribute) -> None:
        """An inner face has zeros."""
        if domain == "FACE":
            values = attribute.values[self._faces[self._sources]]
        else:
            values = self._at_corners(attribute.values if domain == "CORNER" else attribute.values[self._of_corners])
        values[self._is_inner] = 0
        is_flat = domain == "FACE"
        values = values if is_flat else values.reshape(-1, *values.shape[2:])
        attributes.write(mesh, name, Attribute(attribute.kind, values), "FACE" if is_flat else "CORNER")

    def _at_corners(self, values: np.ndarray) -> np.ndarray:
        """(triangles, 3, ...), from one for each corner of the whole. What cannot be mixed is the nearest's."""
        given = values[self._corners[self._sources]]
        if values.dtype == np.float32:
            return np.einsum("tik,tk...->ti...", self._weights, given)
        return given[np.arange(len(given))[:, None], self._weights.argmax(axis=2)]

    def _unwrap(self, mesh: Mesh) -> None:
        """Each inner face is laid flat in every UV map, at one repeat to a unit of the mesh."""
        normals = self._normals[self._is_inner]
        across = units(crosses(np.where(abs(normals[:, 2:]) < 0.9, (0, 0, 1.0), (0, 1.0, 0)), normals))
        axes = np.stack((across, crosses(normals, across)), axis=2)
        for name in self._whole.uv_layers.keys() or ["UVMap"]:
            uvs = (
                np.zeros((self._triangles.size, 2))
                if name not in mesh.attributes
                else attributes.read(mesh.attributes[name]).values
            )
            uvs.reshape(-1, 3, 2)[self._is_inner] = self._vertices[self._triangles[self._is_inner]] @ axes
            attributes.write(mesh, name, Attribute("FLOAT2", uvs), "CORNER")
        shown = next((layer.name for layer in self._whole.uv_layers if layer.active_render), 0)
        mesh.uv_layers.active, mesh.uv_layers[shown].active_render = mesh.uv_layers[shown], True

    def _shade(self, mesh: Mesh) -> None:
        if self._whole.normals_domain == "FACE" and not self._whole.has_custom_normals:
            mesh.shade_flat()
            return
        given = np.empty((len(self._whole.loops), 3), np.float32)
        self._whole.corner_normals.foreach_get("vector", given.ravel())
        normals = self._at_corners(given)
        # A piece faces outwards, even where the user's face did not.
        normals *= np.where(dots(normals.sum(axis=1), self._normals) < 0, -1, 1)[:, None, None]
        normals[self._is_inner] = self._normals[self._is_inner, None]
        # The nodes of older Blenders drop custom normals, and are left with this.
        attributes.write(mesh, "sharp_face", Attribute("BOOLEAN", self._is_inner), "FACE")
        mesh.normals_split_custom_set(units(normals.reshape(-1, 3)).tolist())


def _weights(points: Floats, corners: Floats) -> Floats:
    """The barycentric coordinates of three points in each triangle. Both are arrays (triangles, 3, 3)."""
    opposite = np.roll(corners, -2, axis=1) - np.roll(corners, -1, axis=1)
    normals = crosses(opposite[:, 0], opposite[:, 1])
    gradients = np.cross(normals[:, None], opposite) / (dots(normals, normals)[:, None, None] + 1e-300)
    weights = 1 / 3 + (points - corners.mean(axis=1, keepdims=True)) @ gradients.transpose(0, 2, 1)
    return np.asarray(weights.clip(0, 1))
