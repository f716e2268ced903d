"""What may change from frame to frame, judged without evaluating any frame.

A wrong "yes" only costs time, and a wrong "no" would miss a collider's motion, so doubt counts as yes.
"""

from collections.abc import Iterator
from typing import Any

from bpy.types import ID, Collection, NodeTree, Object, Scene

from .channels import DELTA_PATHS, POSE_PATHS, SCALE_PATHS
from .curves import animated_paths
from .player import own_collection, own_modifiers

TRANSFORM_PATHS = POSE_PATHS | DELTA_PATHS | SCALE_PATHS
DEFORMING_PARENTS = ("ARMATURE", "LATTICE")
TIMED_MODIFIERS = {
    *("BUILD", "CLOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE"),
    *("PARTICLE_INSTANCE", "SOFT_BODY", "WAVE"),
}
TIMED_NODES = {"GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput", "GeometryNodeBake"}
TIMED_CONSTRAINTS = {"ACTION", "CAMERA_SOLVER", "FOLLOW_TRACK", "OBJECT_SOLVER", "TRANSFORM_CACHE"}


def blender_moves(obj: Object, scene: Scene) -> bool:
    """Whether Blender's own rigid-body solver moves it."""
    world, body = scene.rigidbody_world, obj.rigid_body
    return bool(world and world.enabled and body and body.type == "ACTIVE" and body.enabled and not body.kinematic)


def targets(struct: Any) -> Iterator[ID]:
    """The data-blocks that a constraint, a modifier or a node's socket refers to."""
    for field in struct.bl_rna.properties:
        if field.type == "POINTER" and field.identifier != "rna_type":
            value = getattr(struct, field.identifier)
            if isinstance(value, ID):
                yield value
    for target in getattr(struct, "targets", ()):
        yield from targets(target)
    yield from (value for value in node_inputs(struct) if isinstance(value, ID))


def node_inputs(modifier: Any) -> list[Any]:
    """The values that a Geometry Nodes modifier hands to its tree."""
    if getattr(modifier, "type", "") != "NODES":
        return []
    if not hasattr(modifier, "properties"):
        return list(modifier.values())
    inputs = getattr(modifier.properties, "inputs", None)
    sockets = (getattr(inputs, field.identifier) for field in inputs.bl_rna.properties) if inputs else ()
    return [socket.value for socket in sockets if hasattr(socket, "value")]


class Changes:
    """Answers for one scene, remembered, since many objects share a parent or a rig."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._known: dict[ID, bool] = {}

    def moves(self, obj: Object) -> bool:
        return self.moves_itself(obj) or self.is_carried(obj)

    def moves_itself(self, obj: Object) -> bool:
        if blender_moves(obj, self.scene):
            return True
        if any(path in TRANSFORM_PATHS or path.startswith("constraints") for path in animated_paths(obj)):
            return True
        return any(self._constraint_changes(constraint) for constraint in obj.constraints)

    def is_carried(self, obj: Object) -> bool:
        """Whether its parent may move it."""
        if obj.parent is None:
            return False
        rides_the_data = obj.parent_type != "OBJECT" or obj.parent.type == "CURVE"
        return self.changes(obj.parent) if rides_the_data else self.moves(obj.parent)

    def deforms(self, obj: Object) -> bool:
        if obj.data and (animated_paths(obj.data) or animated_paths(getattr(obj.data, "shape_keys", None))):
            return True
        if any(path.startswith(("modifiers", "pose")) for path in animated_paths(obj)):
            return True
        if obj.pose and any(self._constraint_changes(c) for bone in obj.pose.bones for c in bone.constraints):
            return True
        if obj.parent and obj.parent_type in DEFORMING_PARENTS and self.changes(obj.parent):
            return True
        if obj.instance_type == "COLLECTION" and own_collection(obj) and self.changes(own_collection(obj)):
            return True
        return any(self._modifier_changes(obj, modifier) for modifier in own_modifiers(obj) if modifier.show_viewport)

    def changes(self, block: ID) -> bool:
        if block not in self._known:
            self._known[block] = False  # ends a cycle
            self._known[block] = self._judge(block)
        return self._known[block]

    def _judge(self, block: ID) -> bool:
        if isinstance(block, Object):
            return self.moves(block) or self.deforms(block)
        if isinstance(block, Collection):
            return any(self.changes(obj) for obj in block.all_objects)
        if isinstance(block, NodeTree):
            for node in block.nodes:
                referred = (target for part in (node, *node.inputs) for target in targets(part))
                if node.bl_idname in TIMED_NODES or any(map(self.changes, referred)):
                    return True
        return bool(animated_paths(block))

    def _constraint_changes(self, constraint: Any) -> bool:
        return constraint.type in TIMED_CONSTRAINTS or any(map(self.changes, targets(constraint)))

    def _modifier_changes(self, obj: Object, modifier: Any) -> bool:
        referred = list(targets(modifier))
        if modifier.type in TIMED_MODIFIERS or any(map(self.changes, referred)):
            return True
        # Moving past a lattice that stands still deforms it too.
        return any(isinstance(block, Object) for block in referred) and self.moves(obj)
