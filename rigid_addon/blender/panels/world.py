"""The settings of the whole scene."""

from bpy.types import Context

from .sidebar import SidebarPanel, fields, wide_fields


class KOMA_PT_world(SidebarPanel):
    bl_label = "World"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, scene = self.layout, context.scene
        fields(layout, scene, "frame_start", "frame_end")
        fields(layout, scene.koma, "step_size", "time_scale", "settle_time")
        layout.prop(scene, "use_gravity", text="Gravity")
        column = layout.column()
        column.active = scene.use_gravity
        column.prop(scene, "gravity", text="")


class KOMA_PT_fields(SidebarPanel):
    bl_label = "Field Weights"
    bl_parent_id = "KOMA_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings = context.scene.koma
        fields(self.form(), settings, "field_collection")
        fields(self.layout, settings, "fields_in_scene_units", "fields_wake")
        wide_fields(self.layout, settings.weights, "gravity", "force", "wind", "vortex", "turbulence", "drag")


CLASSES = (KOMA_PT_world, KOMA_PT_fields)
