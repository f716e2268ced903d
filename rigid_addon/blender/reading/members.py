"""The bodies in what an object shows: one for each instance, or for each separate solid of each."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.geometry.copies import find_copies
from ...core.geometry.loose_parts import loose_parts
from ...core.geometry.topology import members as indices_by_label
from ...core.inputs.checks import Floats, Indices
from .. import attributes
from ..attributes import Attribute
from ..player import nodes
from ..player.figures import WHOLE, fix_texture_space
from . import listing, nesting
from .instances import SETTING_PREFIX, Instances, Looks, as_setting
from .meshes import Surface


@dataclass(frozen=True)
class Members:
    """A row for each body."""

    surfaces: list[Surface]
    surface_numbers: Indices
    instances: Indices  # the one that it is, or is a part of
    parts: Indices  # as in Figures
    fits: Floats  # (bodies, 4, 4): from its surface to its instance's mesh
    settings: dict[str, Attribute]  # those that the mesh gives to its parts


def shown_by(obj: Object, depsgraph: Depsgraph, looks: Looks, with_own_mesh: bool) -> Instances:
    finder = nesting if bpy.app.version >= (4, 5) else listing
    return finder.shown_by(obj, depsgraph, looks, with_own_mesh)


def whole_instances(instances: Instances, looks: Looks) -> Members:
    count = len(instances)
    fits = np.broadcast_to(np.eye(4), (count, 4, 4))
    return Members(looks.surfaces, instances.look_numbers, np.arange(count), np.full(count, WHOLE), fits, {})


def separate_solids(instances: Instances, looks: Looks) -> Members:
    """Also marks the faces of the looks' meshes with the numbers of their parts."""
    surfaces: list[Surface] = []
    found, owners, parts = [], [], []
    for some in indices_by_label(instances.look_numbers):
        look = instances.look_numbers[some[0]]
        solids = _solids(looks.surfaces[look], looks.copies[look].mesh, surfaces)
        looks.check_count(len(solids) * len(some))
        found.append(solids.chosen(np.tile(np.arange(len(solids)), len(some))))
        owners.append(some.repeat(len(solids)))
        parts.append(np.tile(np.arange(len(solids)) if len(solids) > 1 else WHOLE, len(some)))
    solids = Instances.joined(found)
    return Members(
        surfaces, solids.look_numbers, np.concatenate(owners), np.concatenate(parts), solids.matrices, solids.attributes
    )


def _solids(surface: Surface, mesh: Mesh, surfaces: list[Surface]) -> Instances:
    """The parts of one mesh, as instances of the surfaces that are added to the list."""
    vertices, triangles = surface.vertices.astype(float), np.ascontiguousarray(surface.triangles, np.int32)
    parts = loose_parts(vertices, triangles)
    faces, face_parts = attributes.numbers(mesh.loop_triangles, "polygon_index"), np.zeros(len(mesh.polygons), np.int32)
    face_parts[faces] = parts
    copies = find_copies(vertices, triangles, parts, surface.smooth.sum(axis=1))
    models, numbers = np.unique(copies.models, return_inverse=True)
    fits = np.tile(np.eye(4), (len(numbers), 1, 1))
    fits[:, :3, :3], fits[:, :3, 3] = copies.matrices, copies.middles
    settings = _settings(mesh, parts, {"FACE": faces, "POINT": triangles[:, 0]})
    attributes.write(mesh, nodes.PART, Attribute("INT", face_parts), "FACE")
    fix_texture_space(mesh, mesh)
    of_models, first = np.flatnonzero(copies.models[parts] == parts), len(surfaces)
    for model, some in zip(models, indices_by_label(parts[of_models])):
        surfaces.append(surface.part(of_models[some], copies.middles[model]))
    return Instances(first + numbers, fits, settings)


def _settings(mesh: Mesh, parts: Indices, elements: dict[str, np.ndarray]) -> dict[str, Attribute]:
    """The mean over each part. `elements` has a face and a vertex of each triangle."""
    settings = {}
    for each in attributes.users_own(mesh):
        if each.name.startswith(SETTING_PREFIX) and each.domain in elements:
            kind, values = as_setting(each.name, attributes.read(each))
            sums = np.zeros((parts.max() + 1, *values.shape[1:]))
            np.add.at(sums, parts, values[elements[each.domain]])
            settings[each.name] = Attribute(kind, (sums.T / np.bincount(parts)).T.astype(np.float32))
    return settings
