"""What can be done with a finished bake. All of it starts folded."""

from typing import Any

from bpy.types import Context

from .. import sides
from ..operators.sliced import SlicedOperator
from ..takeover.playback import is_posed_by_bake
from .sidebar import SidebarPanel, paragraph


class DirectingPanel(SidebarPanel):
    bl_parent_id = "KOMA_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}


class KOMA_PT_takes(DirectingPanel):
    bl_label = "Takes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.koma.report.summary or context.scene.koma.takes)

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.koma
        column = layout.column(align=True)
        for take in settings.takes:
            row, is_shown = column.row(align=True), take.uid == settings.shown_take
            icon: Any = "RADIOBUT_ON" if is_shown else "RADIOBUT_OFF"
            row.operator(
                "koma.show_take", text=take.name, icon=icon, depress=is_shown, translate=False
            ).name = take.name
            row.operator("koma.rename_take", text="", icon="GREASEPENCIL").name = take.name
            row.operator("koma.remove_take", text="", icon="X").name = take.name
        layout.operator("koma.keep_take", icon="ADD")
        frame = context.scene.frame_current
        if settings.report.frame_count and context.scene.frame_start < frame < context.scene.frame_end:
            layout.operator("koma.bake", text=f"Bake from Frame {frame}", icon="NEXT_KEYFRAME").from_frame = frame
        layout.operator("koma.mark_impacts", icon="MARKER_HLT")


class KOMA_PT_landing(DirectingPanel):
    bl_label = "Land This Side Up"

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        return obj is not None and (is_posed_by_bake(obj) or obj.koma_landing.is_turned)

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, context.object
        if is_posed_by_bake(obj) and not SlicedOperator.running:
            choices, message = sides.of(obj)
            grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
            for label, up in choices:
                grid.operator("koma.land", text=label, translate=False).up = up
            paragraph(layout, context, message)
        if obj.koma_landing.is_turned:
            layout.operator("koma.reset_landing", icon="LOOP_BACK")


CLASSES = (KOMA_PT_takes, KOMA_PT_landing)
