from pathlib import Path

import bpy
import pytest
from props import add, select

from rigid_addon.blender.materials import SUBFOLDER


def choose(name):
    path = bpy.utils.preset_find(name, SUBFOLDER)
    bpy.ops.script.execute_preset(filepath=path, menu_idname="KOMA_PT_material_presets")


def material(obj):
    return [obj.koma.density, obj.koma.friction, obj.koma.restitution, obj.koma.rolling_friction]


@pytest.mark.parametrize("name", ["Glass", "Ice", "Rubber", "Steel", "Stone", "Wood"])
def test_a_preset_sets_what_the_manual_says(name):
    manual = (Path(__file__).parents[2] / "docs" / "viewport.md").read_text(encoding="utf-8")
    row = next(line for line in manual.splitlines() if line.startswith(f"| {name} |"))
    cube = add("Cube", use_mass=True)
    select(cube)
    choose(name)
    assert material(cube) == pytest.approx([float(cell.replace(",", "")) for cell in row.split("|")[2:-1]])
    assert not cube.koma.use_mass


def test_a_users_own_preset_is_saved_and_removed():
    cork, other = add("Cork", density=240, friction=0.7, restitution=0.6), add("Other")
    select(cork)
    bpy.ops.koma.material_preset_add(name="Cork")
    select(other)
    choose("Cork")
    assert material(other) == material(cork)
    bpy.ops.koma.material_preset_add(name="Cork", remove_name=True)
    assert bpy.utils.preset_find("Cork", SUBFOLDER) is None
