"""Saves a baked .blend in which no setting has its default, and a record of what it holds, for the tests.

Run it once for each release that adds a setting, on the oldest Blender supported. Never replace an earlier one:

    uv run --python 3.11 --no-dev --isolated --with bpy==4.2.23 --with "numpy<2" scripts/make_fixture.py
"""

import json
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PropertyGroup, Scene

import rigid_addon
from rigid_addon import solids
from rigid_addon.blender.examples.stage import RED, Stage
from rigid_addon.blender.settings import body, joint

ROOT = Path(__file__).resolve().parents[1]
FRAMES = (1, 4, 13)


def fields(group: PropertyGroup) -> Iterator[tuple[PropertyGroup, Any]]:
    """Each property with the group that holds it, through nested groups."""
    for field in group.bl_rna.properties:
        if field.identifier in ("rna_type", "name"):
            continue
        if isinstance(value := getattr(group, field.identifier), PropertyGroup):
            yield from fields(value)
        else:
            yield group, field


def vary(settings: PropertyGroup, turn: int) -> None:
    """Moves every plain setting off its default. Successive turns go through all the items of each enum."""
    for number, (group, field) in enumerate(fields(settings)):
        value = getattr(group, field.identifier)
        if field.type == "ENUM":
            value = field.enum_items[turn % len(field.enum_items)].identifier
        elif field.type == "BOOLEAN":
            value = np.logical_not(value).tolist()
        elif field.type == "FLOAT":
            value = (1.25 * np.array(value) + 0.001 * (number + 1)).tolist()
        elif field.type == "INT":
            value += 3
        else:
            continue
        setattr(group, field.identifier, value)


def build(scene: Scene) -> list[Object]:
    stage, scene.frame_end = Stage(scene), FRAMES[-1]
    drum = stage.mesh("Drum", solids.cylinder(0.2, 0.6), RED)
    drums = [stage.body(drum, (i, 0, 1)) for i in range(len(body.SHAPES))]
    for turn, obj in enumerate(drums):
        vary(obj.koma, turn)
        obj.koma.role, obj.koma.bodies = "ACTIVE", "WHOLE"
        obj.koma.animated, obj.koma.lock_location = turn == 2, (False, True, False)
    stage.body(drum, (0, 0, 0.5), role="PART").parent = drums[0]
    floor = stage.body(stage.mesh("Floor", solids.box(20, 20, 1), RED), (0, 0, -0.5), role="PASSIVE")
    for frame, y in (1, 0), (4, 0.5):  # its own animation, which the bake must keep for Clear
        drums[1].location.y = y
        drums[1].keyframe_insert("location", frame=frame)
    anchor = stage.add("Anchor", None, (5, 0, 1.2))
    for turn, (kind, *_) in enumerate(joint.KINDS):
        empty = stage.joint(kind, (5, 0, 2), body_a=drums[-1], body_b=floor, anchor=anchor)
        vary(empty.koma_joint, turn)
    drums[3].koma.target = anchor
    vary(scene.koma, 0)
    scene.koma.field_collection = bpy.data.collections.new("Fields")
    scene.frame_set(1)
    return drums


def add_many(scene: Scene) -> list[Object]:
    """The objects that play through a modifier."""
    stage = Stage(scene)
    cube = stage.mesh("Cube", solids.cube(0.2), RED)
    glass = stage.body(cube, (0, -3, 0.5), linear_velocity=(0, 0, -12))
    glass.koma.fracture.pattern, glass.koma.fracture.pieces = "GLASS", 6
    glass.koma.fracture.inner_material, glass.koma.fracture.zone = (
        cube.materials[1],
        stage.add("Zone", None, (0, -3, 0)),
    )
    glass.koma.fracture.zone.empty_display_type = "CUBE"
    spout = stage.body(stage.mesh("Spout", solids.box(1, 1, 0.1), RED), (2, -3, 2), bodies="POUR")
    spout.koma.pour.collection, spout.koma.pour.count, spout.koma.pour.frame_end = (
        bpy.data.collections.new("From"),
        3,
        6,
    )
    spout.koma.pour.collection.objects.link(bpy.data.objects.new("Poured", cube))
    parts = stage.body(cube, (4, -3, 1), bodies="LOOSE_PARTS")
    parts.modifiers.new("Array", "ARRAY").relative_offset_displace[0] = 2
    return [glass, spout, parts, stage.scatter("Instances", cube, [(7, -3, 1), (8, -3, 1)])]


def plain(value: Any) -> Any:
    if isinstance(value, bpy.types.ID):
        return value.name
    return value if value is None or isinstance(value, str) else np.array(value).tolist()


def settings_of(*groups: PropertyGroup) -> dict[str, Any]:
    return {
        group.path_from_id(field.identifier): plain(getattr(group, field.identifier))
        for settings in groups
        for group, field in fields(settings)
        if field.type != "COLLECTION" and group.is_property_set(field.identifier)
    }


def poses_of(objects: list[Object]) -> dict[str, dict[int, Any]]:
    poses: dict[str, dict[int, Any]] = {obj.name: {} for obj in objects}
    for frame in reversed(FRAMES):
        bpy.context.scene.frame_set(frame)
        for obj in objects:
            poses[obj.name][frame] = np.array(obj.matrix_world, float)[:3].round(6).tolist()
    return poses


def instances_of(objects: list[Object]) -> dict[str, Any]:
    """Their matrices in the last frame."""
    bpy.context.scene.frame_set(FRAMES[-1])
    found: dict[str, Any] = {obj.name: [] for obj in objects}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.is_instance and instance.parent.name in found:
            found[instance.parent.name].append(np.array(instance.matrix_world, float).round(6).tolist())
    return found


def main() -> None:
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    path = ROOT / "tests" / "blender" / "released" / f"{version}.blend"
    if path.exists():
        sys.exit(f"{path} exists, and users have files like it: keep it, and raise the version for a new one")
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    many, drums = add_many(scene), build(scene)
    before = poses_of(drums)
    bpy.ops.koma.bake()
    bpy.ops.koma.keep_take(name="Kept")
    record = {
        "scene": settings_of(scene.koma),
        "objects": {obj.name: settings_of(obj.koma, obj.koma_joint) for obj in scene.objects},
        "instances": instances_of(many),
        "baked": poses_of(drums),
        "cleared": before,
    }
    with tempfile.TemporaryDirectory() as folder:  # a .blend remembers where it was saved
        draft = Path(folder) / path.name
        bpy.ops.wm.save_as_mainfile(filepath=str(draft), compress=True)
        path.write_bytes(draft.read_bytes())
    path.with_suffix(".json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    rigid_addon.register()
    try:
        main()
    finally:
        rigid_addon.unregister()
