"""Finds an object's instances before Blender 4.5, which only lists them one by one and without their attributes."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ..attributes import Attribute
from ..graph import Graph
from ..roles import SURFACE_TYPES
from .instances import Instances, Looks, attributes_of
from .poses import matrix_of

NO_LEVEL = 2**31 - 1  # in an instance's persistent_id


def shown_by(obj: Object, depsgraph: Depsgraph, looks: Looks, with_own_mesh: bool) -> Instances:
    """Their matrices are in the world."""
    evaluated, numbers, matrices, has_faces = obj.evaluated_get(depsgraph), [], [], []
    for instance in depsgraph.object_instances:
        if not instance.is_instance or instance.parent.original != obj:
            continue
        shown: Any = instance.object
        if shown.type not in SURFACE_TYPES and shown.type != "EMPTY":
            looks.leave_out()
        # The mesh of a curve or a text is listed as its first instance.
        is_own = shown.original == obj and np.array(instance.persistent_id)[1] == NO_LEVEL
        if shown.type == "MESH" and not is_own and len(shown.data.vertices):
            numbers.append(looks.number(shown.data, shown))
            matrices.append(instance.matrix_world.copy())
            has_faces.append(len(shown.data.polygons) > 0)
            looks.check_count(len(numbers))
    own = _own_mesh(evaluated, looks) if with_own_mesh and obj.type in SURFACE_TYPES else []
    found = _attributes(obj, depsgraph, looks, len(numbers)) if looks.copies and numbers else {}
    instances = Instances(np.array(numbers, np.intp), np.array(matrices, float).reshape(-1, 4, 4), found)
    return Instances.joined([*own, instances.chosen(np.flatnonzero(has_faces))])


def _own_mesh(evaluated: Object, looks: Looks) -> list[Instances]:
    mesh = evaluated.to_mesh()
    try:
        has_faces = mesh is not None and len(mesh.polygons) > 0
        return [Instances.one(looks.number(mesh, evaluated)).placed(matrix_of(evaluated)[None])] if has_faces else []
    finally:
        evaluated.to_mesh_clear()


def _attributes(obj: Object, depsgraph: Depsgraph, looks: Looks, count: int) -> dict[str, Attribute]:
    """Nodes reduce each instance to one vertex, which inherits them."""
    if not any(modifier.type == "NODES" for modifier in obj.modifiers):
        return {}
    graph = Graph("Koma is reading")
    instances = graph.node("GeometryNodeSeparateComponents", {0: graph.geometry_of(obj)})["Instances"]
    vertices = graph.node("GeometryNodeDeleteGeometry", {0: instances, 1: graph.node("GeometryNodeInputIndex")[0]})[0]
    tree = graph.finish(graph.node("GeometryNodeRealizeInstances", {0: vertices})[0])
    probe = bpy.data.objects.new(tree.name, bpy.data.meshes.new(tree.name))
    try:
        probe.modifiers.new(tree.name, "NODES").node_group = tree
        depsgraph.scene.collection.objects.link(probe)
        depsgraph.view_layer.update()
        mesh = probe.evaluated_get(depsgraph).data
        of_meshes = {each.name for look in looks.copies for each in look.mesh.attributes}
        found = {name: each for name, each in attributes_of(mesh).items() if name not in of_meshes}
        if found and len(mesh.vertices) != count:
            looks.notes.append(
                "Before Blender 4.5, attributes cannot be read where some instanced objects are disabled"
            )
            return {}
        return found
    finally:
        bpy.data.batch_remove([probe, probe.data, tree])
