"""What users' files and scripts rely on. Lines and files may be added to `released`, but never changed or removed."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from crowds import matrices
from props import bake, found, matrix

RELEASED = Path(__file__).with_name("released")
UNRELEASED_NAMES = Path(__file__).with_name("unreleased_names.txt")  # a release moves these lines to names.txt


def described(path, field):
    """A property's line in names.txt, and those of the properties inside it."""
    if field.type == "ENUM":
        yield from (f"{path} item {item.identifier}={item.value}" for item in field.enum_items)
    if field.type in ("POINTER", "COLLECTION"):
        yield f"{path} {field.type}"
        if field.fixed_type.identifier.startswith("Koma"):
            yield from members(path, field.fixed_type)
    else:
        default = field.default_array[:] if getattr(field, "is_array", False) else [field.default]
        yield " ".join([path, field.type, *(f"{x:g}" if isinstance(x, int | float) else repr(x) for x in default)])


def members(path, struct):
    # Blender gives every group a name, which counts as the add-on's own from 5.3.
    inherited = struct.base.properties.keys() if struct.identifier.startswith("Koma") else ()
    for field in struct.properties:
        if field.is_runtime and field.identifier not in inherited:
            yield from described(f"{path}.{field.identifier}", field)


def public_names():
    for owner in bpy.types.Object, bpy.types.Scene:
        yield from (line for line in members(owner.__name__, owner.bl_rna) if ".koma" in line)
    for name in dir(bpy.ops.koma):
        yield f"ops.koma.{name}"
        yield from members(f"ops.koma.{name}", getattr(bpy.ops.koma, name).get_rna_type())


def test_operators_properties_defaults_and_enum_numbers_stay():
    released, present = set((RELEASED / "names.txt").read_text().splitlines()), set(public_names())
    assert sorted(released - present) == [], "these have been released, and must come back"
    assert present - released == set(UNRELEASED_NAMES.read_text().splitlines()), "list new names as unreleased"


def assert_holds(block, settings):
    for path, expected in settings.items():
        value = block.path_resolve(path)
        assert np.array_equal(value.name if isinstance(value, bpy.types.ID) else value, expected), path


def assert_plays(poses):
    for name, frames in poses.items():
        for frame, expected in frames.items():
            assert matrix(bpy.data.objects[name], int(frame))[:3] == pytest.approx(np.array(expected), abs=1e-5)


def assert_plays_bake(record):
    assert_plays(record["baked"])
    for name, expected in record.get("instances", {}).items():
        assert matrices(bpy.data.objects[name], bpy.context.scene.frame_end) == pytest.approx(
            np.array(expected), abs=1e-5
        )


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.blend")), ids=lambda path: path.stem)
def test_a_released_versions_file_opens_whole_and_bakes_and_clears(path):
    record = json.loads(path.with_suffix(".json").read_text())
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert_holds(bpy.context.scene, record["scene"])
    for name, settings in record["objects"].items():
        assert_holds(bpy.data.objects[name], settings)
    assert_plays_bake(record)
    assert found("RESTLESS") & record["baked"].keys()
    bake()
    for take in bpy.context.scene.koma.takes:
        bpy.ops.koma.show_take(name=take.name)
        assert_plays_bake(record)
    bpy.ops.koma.clear()
    assert_plays(record["cleared"])
