"""Material presets, through Blender's own preset system. Koma's are in the presets folder beside this file."""

from pathlib import Path

import bpy
from bpy.types import Context, Operator, Panel
from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel

SUBFOLDER = "koma/material"


class KOMA_PT_material_presets(PresetPanel, Panel):
    bl_label = "Materials"
    preset_subdir = SUBFOLDER
    preset_operator = "script.execute_preset"
    preset_add_operator = "koma.material_preset_add"


class KOMA_OT_material_preset_add(AddPresetBase, Operator):
    """Save the body's density, friction and restitution as a preset, or remove one"""

    bl_idname = "koma.material_preset_add"
    bl_label = "Add Material Preset"
    preset_menu = KOMA_PT_material_presets.__name__
    preset_subdir = SUBFOLDER
    preset_defines = ["body = bpy.context.object.koma"]
    preset_values = ["body.use_mass", "body.density", "body.friction", "body.restitution", "body.rolling_friction"]

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None


CLASSES = (KOMA_PT_material_presets, KOMA_OT_material_preset_add)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.utils.register_preset_path(str(Path(__file__).parent))


def unregister() -> None:
    bpy.utils.unregister_preset_path(str(Path(__file__).parent))
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
