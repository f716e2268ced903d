"""Finds an object's instances by walking its evaluated geometry, which Python can read from Blender 4.5."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Collection, Depsgraph, Object
from mathutils import Matrix

from ...core.geometry.topology import members
from .. import attributes
from ..roles import SURFACE_TYPES
from .instances import Instances, Looks, attributes_of


def shown_by(obj: Object, depsgraph: Depsgraph, looks: Looks, with_own_mesh: bool) -> Instances:
    """Their matrices are in the world."""
    evaluated = obj.evaluated_get(depsgraph)
    return _in_object(evaluated, looks, with_own_mesh).placed(np.array([evaluated.matrix_world], float))


def _in_object(obj: Object, looks: Looks, with_own_mesh: bool = True) -> Instances:
    if obj.type in SURFACE_TYPES or obj.modifiers:
        return _in_geometry(obj.evaluated_geometry(), obj, looks, with_own_mesh)
    if obj.instance_type == "COLLECTION" and obj.instance_collection:
        return _in_collection(obj.instance_collection, looks)
    if obj.type != "EMPTY":
        looks.leave_out()
    return Instances.joined([])


def _in_collection(collection: Collection, looks: Looks) -> Instances:
    offset = Matrix.Translation((-collection.instance_offset)[:])
    objects = dict.fromkeys(_visible_objects(collection))
    return Instances.joined(
        [_in_object(obj, looks).placed(np.array([offset @ obj.matrix_world], float)) for obj in objects]
    )


def _visible_objects(collection: Collection) -> Iterator[Object]:
    yield from (obj for obj in collection.objects if not obj.hide_viewport)
    for child in collection.children:
        yield from () if child.hide_viewport else _visible_objects(child)


def _in_geometry(geometry: Any, holder: Object, looks: Looks, with_own_mesh: bool = True) -> Instances:
    has_faces = geometry.mesh is not None and len(geometry.mesh.polygons) > 0
    own = [Instances.one(looks.number(geometry.mesh, holder))] if has_faces and with_own_mesh else []
    if (points := geometry.instances_pointcloud()) is None or not len(points.points):
        return Instances.joined(own)
    matrices, picks = (
        attributes.read(points.attributes[name]).values for name in ("instance_transform", ".reference_index")
    )
    inherited, references, parts, places = attributes_of(points), geometry.instance_references(), [], []
    for some in members(picks):
        inner = _in_reference(references[picks[some[0]]], holder, looks)
        looks.check_count(len(inner) * len(some))
        parts.append(
            inner.placed(matrices[some].astype(float), {name: each.rows(some) for name, each in inherited.items()})
        )
        places.append(some.repeat(len(inner)))
    return Instances.joined([*own, Instances.joined(parts).chosen(np.concatenate(places).argsort(kind="stable"))])


def _in_reference(reference: Any, holder: Object, looks: Looks) -> Instances:
    if isinstance(reference, Object):
        return _in_object(reference, looks)
    if isinstance(reference, Collection):
        return _in_collection(reference, looks)
    return _in_geometry(reference, holder, looks) if reference is not None else Instances.joined([])
