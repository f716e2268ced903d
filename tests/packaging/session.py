"""One run of Blender for test_installed.py, in an environment that has bpy and nothing of Koma's."""

import importlib
import importlib.util
import json
import sys
from pathlib import Path

import bpy

MODULE = "bl_ext.user_default.koma"


def enable():
    bpy.ops.preferences.addon_enable(module=MODULE)


def disable():
    bpy.ops.preferences.addon_disable(module=MODULE)
    assert not hasattr(bpy.types.Object, "koma")


def install(archive):
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    assert hasattr(bpy.types.Object, "koma")


def assert_the_cube_falls():
    bpy.context.scene.frame_set(25)
    assert abs(bpy.data.objects["Cube"].matrix_world.translation.z + 9.81 / 2) < 1e-4


def bake():
    bpy.data.objects["Cube"].koma.role = "ACTIVE"
    assert bpy.ops.koma.bake() == {"FINISHED"}
    assert_the_cube_falls()


def first_install(archive):
    assert importlib.util.find_spec("numba") is None
    install(archive)
    assert "numba" not in sys.modules


def first_bake():
    enable()
    bake()
    assert Path(sys.modules["numba"].__file__).is_relative_to(bpy.utils.resource_path("USER"))


def toggle():
    enable()
    disable()
    enable()
    bake()


def example_and_preset():
    enable()
    wood = bpy.utils.preset_find("Wood", "koma/material")
    bpy.ops.script.execute_preset(filepath=wood, menu_idname="KOMA_PT_material_presets")
    assert bpy.context.object.koma.density == 600
    bpy.ops.koma.add_example(example="DOMINOES")
    assert "Domino" in bpy.data.scenes["Dominoes"].objects


def command_line():
    """The bpy module has no --command, so this calls what Blender's executable would."""
    enable()
    bpy.data.objects["Cube"].koma.role = "ACTIVE"
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("shot.blend").resolve()))
    command = importlib.import_module(f"{MODULE}.blender.cli").execute
    assert command(["bake", "--output", "baked.blend", "--report", "report.json"]) == 0
    assert json.loads(Path("report.json").read_text())["ok"]
    bpy.ops.wm.open_mainfile(filepath=str(Path("baked.blend").resolve()))
    assert_the_cube_falls()


def upgrade(archive):
    enable()
    bake()
    install(archive)
    assert sys.modules[MODULE].UPGRADED
    assert bpy.data.objects["Cube"].koma.role == "ACTIVE"
    bake()


if __name__ == "__main__":
    try:
        globals()[sys.argv[1]](*sys.argv[2:])
    finally:
        disable()
