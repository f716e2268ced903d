"""Joints go with bodies that are left in new poses, or the next bake would pin them where they used to be."""

from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion

from ...core.inputs.checks import Floats, Vector
from .. import units
from ..jobs import Job, each
from ..reading import Reading
from ..roles import ancestors, body_of


def carry_joints(scene: Scene, reading: Reading, positions: Floats, rotations: Floats) -> Job[None]:
    """A joint's empty goes with body B, and its End on A with body A. Poses are arrays (bodies, 3 and 4)."""
    unit = units.metres_per_unit(scene)
    indices = {placed.session_uid: placed.body for placed in reading.placements}
    bodies = {obj: indices[obj.session_uid] for obj in scene.objects if obj.session_uid in indices}
    names = {joint.name for joint in reading.world.joints}
    targets = {}

    def aim(joint: Object) -> None:
        for empty, end in (joint, joint.koma_joint.body_b), (joint.koma_joint.anchor, joint.koma_joint.body_a):
            index = bodies.get(body_of(end, bodies)) if end else None
            if index is not None and empty and _is_loose(empty, bodies):
                body = reading.world.bodies[index]
                before = _matrix(body.position, body.rotation, unit)
                after = _matrix(positions[index], rotations[index], unit)
                targets[empty] = after @ before.inverted() @ empty.matrix_world

    yield from each("Moving joints", (obj for obj in scene.objects if obj.name in names), aim)
    # In one turn: an update between a parent and its child would change what the child's matrix is set against.
    for empty in sorted(targets, key=lambda obj: len(list(ancestors(obj)))):
        empty.matrix_world = targets[empty]


def _is_loose(obj: Object, bodies: dict[Object, int]) -> bool:
    """Whether it is only a marker, which no body carries already."""
    is_marker = obj.type == "EMPTY" and obj.koma.role == "NONE" and obj.is_editable
    return is_marker and bodies.keys().isdisjoint(ancestors(obj))


def _matrix(position: Vector, rotation: Vector, unit: float) -> Matrix:
    return Matrix.LocRotScale([x / unit for x in position], Quaternion(list(rotation)), None)
