"""Blender's own rigid bodies -> Koma's settings. Blender's are left as they are, with their world switched off."""

from bpy.types import Collection, Object, Scene

from ..findings import Finding, SceneError, counted, publish
from .bodies import convert_body, match_restitution
from .conversion import Conversion
from .joints import convert_constraint
from .shapes import convert_shapes
from .sleepers import wake_neighbours
from .starts import match_throws
from .world import break_cycles, convert_world, gather_absent, note_fields, switch_off


def convert(scene: Scene) -> tuple[str, list[Finding]]:
    """Returns a summary, and what could not be carried over."""
    world = scene.rigidbody_world
    bodies = [obj for obj in _members(world.collection if world else None) if obj.rigid_body and obj.type == "MESH"]
    if not bodies:
        raise SceneError("The scene has none of Blender's own rigid bodies to convert")
    if editing := next((obj for obj in bodies if obj.mode == "EDIT"), None):
        raise SceneError(f'"{editing.name}" is in Edit Mode: go back to Object Mode first')
    joints = [obj for obj in _members(world.constraints) if obj.rigid_body_constraint]
    conversion = Conversion(scene)
    conversion.note("Not converted, being linked from another file", *(o for o in bodies + joints if not o.is_editable))
    bodies, joints = ([obj for obj in objects if obj.is_editable] for objects in (bodies, joints))
    switch_off(conversion)
    gather_absent(bodies + joints, conversion)
    conversion.play_indirect_animation([scene, *bodies, *joints])
    convert_world(conversion)
    for obj in bodies:
        convert_body(obj, conversion)
    whole = [obj for obj in bodies if obj.koma.role != "PART"]
    convert_shapes(bodies, conversion)
    match_restitution(whole, conversion)
    match_throws(whole, conversion)
    note_fields(whole, conversion)
    ends = set(whole)
    joints = [obj for obj in joints if convert_constraint(obj, ends, conversion)]
    wake_neighbours(whole, joints, conversion)
    break_cycles(whole, conversion)
    summary = f"Converted {counted(len(bodies), 'body', 'bodies')} and {counted(len(joints), 'joint', 'joints')}"
    findings = conversion.findings()
    publish(scene, summary, findings)
    return summary, findings


def _members(collection: Collection | None) -> list[Object]:
    return list(collection.all_objects) if collection else []
