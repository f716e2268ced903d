"""What may change from frame to frame, judged without evaluating any frame.

A wrong "yes" only costs time, and a wrong "no" would miss a collider's motion, so doubt counts as yes.
"""

from collections.abc import Callable, Iterator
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

Question = tuple[Callable[[Any], "Reasons"], ID]
Reasons = Iterator[bool | Question]  # for a yes: facts, and other questions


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
        self._known: dict[Question, bool] = {}

    def moves(self, obj: Object) -> bool:
        return self._answer((self._moving, obj))

    def moves_itself(self, obj: Object) -> bool:
        return self._answer((self._moving_itself, obj))

    def is_carried(self, obj: Object) -> bool:
        """Whether its parent may move it."""
        return self._answer((self._being_carried, obj))

    def deforms(self, obj: Object) -> bool:
        return self._answer((self._deforming, obj))

    def changes(self, block: ID) -> bool:
        return self._answer((self._changing, block))

    def _answer(self, question: Question) -> bool:
        """Yes if any of its reasons is. Rigs have cycles, and chains too long for recursion, so this is a search."""
        known, waiting = self._known, [question]
        askers: dict[Question, list[Question]] = {}
        affirmed = []
        while waiting:
            if (asked := waiting.pop()) in known:
                continue
            known[asked] = False
            for reason in asked[0](asked[1]):
                if reason is True or (reason and known.get(reason)):
                    affirmed.append(asked)
                    break
                if reason:
                    askers.setdefault(reason, []).append(asked)
                    waiting.append(reason)
        while affirmed:
            known[asked := affirmed.pop()] = True
            affirmed += askers.pop(asked, ())
        return known[question]

    def _moving(self, obj: Object) -> Reasons:
        yield self._moving_itself, obj
        yield self._being_carried, obj

    def _moving_itself(self, obj: Object) -> Reasons:
        yield blender_moves(obj, self.scene)
        yield any(path in TRANSFORM_PATHS or path.startswith("constraints") for path in animated_paths(obj))
        yield from self._constraining(obj.constraints)

    def _being_carried(self, obj: Object) -> Reasons:
        if obj.parent:
            rides_the_data = obj.parent_type != "OBJECT" or obj.parent.type == "CURVE"
            yield self._changing if rides_the_data else self._moving, obj.parent

    def _deforming(self, obj: Object) -> Reasons:
        yield bool(animated_paths(obj.data) or animated_paths(getattr(obj.data, "shape_keys", None)))
        yield any(path.startswith(("modifiers", "pose")) for path in animated_paths(obj))
        for bone in obj.pose.bones if obj.pose else ():
            yield from self._constraining(bone.constraints)
        if obj.parent and obj.parent_type in DEFORMING_PARENTS:
            yield self._changing, obj.parent
        if obj.instance_type == "COLLECTION" and own_collection(obj):
            yield self._changing, own_collection(obj)
        for modifier in own_modifiers(obj):
            if modifier.show_viewport:
                yield modifier.type in TIMED_MODIFIERS
                for block in targets(modifier):
                    yield self._changing, block
                    if isinstance(block, Object):  # moving past a lattice that stands still deforms it too
                        yield self._moving, obj

    def _changing(self, block: ID) -> Reasons:
        if isinstance(block, Object):
            yield from ((self._moving, block), (self._deforming, block))
            return
        yield bool(animated_paths(block))
        if isinstance(block, Collection):
            yield from ((self._changing, obj) for obj in block.all_objects)
        for node in block.nodes if isinstance(block, NodeTree) else ():
            yield node.bl_idname in TIMED_NODES
            yield from ((self._changing, target) for part in (node, *node.inputs) for target in targets(part))

    def _constraining(self, constraints: Any) -> Reasons:
        for constraint in constraints:
            yield constraint.type in TIMED_CONSTRAINTS
            yield from ((self._changing, target) for target in targets(constraint))
