"""Add > Koma Examples. The scripts in the project's examples folder save the same scenes."""

from pathlib import Path

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Menu, Operator, Scene

from .scenes import EXAMPLES
from .stage import Stage


def build(example: str, scene: Scene) -> None:
    scene.name, fill = EXAMPLES[example]
    fill(Stage(scene))


def bake_in_new_file(example: str) -> Scene:
    bpy.ops.wm.read_homefile(use_empty=True)
    build(example, bpy.context.scene)
    bpy.ops.koma.bake()
    return bpy.context.scene


def save_baked(example: str, path: str) -> None:
    """For a script outside Blender: enables the add-on, and saves the example with its bake."""
    from .. import register, unregister

    register()
    try:
        bake_in_new_file(example)
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(path).resolve()))
    finally:
        unregister()


class KOMA_OT_add_example(Operator):
    """Open an example, ready to bake, as a new scene. The current scene is left as it is"""

    bl_idname = "koma.add_example"
    bl_label = "Koma Examples"
    bl_options = {"UNDO"}

    example: EnumProperty(
        name="Example",
        items=[
            (key, title, fill.__doc__ or "", number) for number, (key, (title, fill)) in enumerate(EXAMPLES.items())
        ],
    )

    def execute(self, context: Context) -> set[str]:
        scene = bpy.data.scenes.new("Example")
        build(self.example, scene)
        if context.window:
            context.window.scene = scene
        if context.area and context.area.type == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"  # the scenes range from dice to houses
        return {"FINISHED"}


def draw_in_add_menu(menu: Menu, _context: Context) -> None:
    menu.layout.operator_menu_enum(KOMA_OT_add_example.bl_idname, "example", icon="RIGID_BODY")


def register() -> None:
    bpy.utils.register_class(KOMA_OT_add_example)
    bpy.types.VIEW3D_MT_add.append(draw_in_add_menu)  # type: ignore[arg-type]


def unregister() -> None:
    bpy.types.VIEW3D_MT_add.remove(draw_in_add_menu)  # type: ignore[arg-type]
    bpy.utils.unregister_class(KOMA_OT_add_example)
