"""Blender's own rigid bodies -> Koma's settings. Blender's are left as they are, with their world switched off."""

from bpy.types import Scene

from ..findings import Finding, SceneError, counted, finding, publish
from .bodies import convert_body, match_restitution
from .joints import convert_constraint
from .keys import Losses, carry

FIELD_WEIGHTS = ("force", "wind", "vortex", "turbulence", "drag")


def convert(scene: Scene) -> tuple[str, list[Finding]]:
    """Returns a summary, and what could not be carried over."""
    world = scene.rigidbody_world
    bodies = [obj for obj in world.collection.all_objects if obj.rigid_body] if world and world.collection else []
    if not bodies:
        raise SceneError("The scene has none of Blender's own rigid bodies to convert")
    joints = [obj for obj in world.constraints.all_objects if obj.rigid_body_constraint] if world.constraints else []
    losses: Losses = {}
    for obj in bodies + joints:
        if not obj.is_editable:
            losses.setdefault("Not converted, being linked from another file", []).append(obj.name)
    bodies, joints = ([obj for obj in objects if obj.is_editable] for objects in (bodies, joints))
    for obj in bodies:
        convert_body(obj, scene, losses)
    match_restitution([obj for obj in bodies if obj.koma.role != "PART"], losses)
    for obj in joints:
        convert_constraint(obj, losses)
    findings = [entry for what, names in losses.items() for entry in finding("NOTE", what, names)]
    findings += _convert_world(scene)
    summary = f"Converted {counted(len(bodies), 'body', 'bodies')} and {counted(len(joints), 'joint', 'joints')}"
    publish(scene, summary, findings)
    return summary, findings


def _convert_world(scene: Scene) -> list[Finding]:
    world, weights = scene.rigidbody_world, scene.rigidbody_world.effector_weights
    carry(world, "time_scale", scene.koma, "time_scale")
    carry(weights, "gravity", scene.koma.weights, "gravity")
    for kind in FIELD_WEIGHTS:
        setattr(scene.koma.weights, kind, weights.all * getattr(weights, kind))
    scene.koma.field_collection = weights.collection
    world.enabled = False
    start = world.point_cache.frame_start
    if start == scene.frame_start:
        return []
    return [Finding("NOTE", f"Blender's simulation began at frame {start}, and Koma's begins at {scene.frame_start}")]
