"""The buttons that run the simulator, its progress, and its report."""

from bpy.types import Context, UILayout

from .. import units, watching
from ..operators.simulating import SKIP_LABEL, refused
from ..operators.sliced import SlicedOperator
from .sidebar import SidebarPanel, paragraph

ICONS = {
    "NOTE": "INFO",
    "RESTLESS": "INFO",
    "BROKEN": "UNLINKED",
    "FRACTURED": "MOD_EXPLODE",
}  # the other kinds are warnings


class KOMA_PT_bake(SidebarPanel):
    bl_label = "Simulation"

    def draw(self, context: Context) -> None:
        layout, scene = self.layout, context.scene
        if SlicedOperator.running:
            progress = SlicedOperator.running.progress
            row = layout.row()
            row.scale_y = 1.5
            row.progress(factor=progress.share, text=f"{progress.share:.0%}")
            paragraph(layout, context, f"{progress.stage}." + ("" if progress.is_final else " Esc cancels."))
            return
        row = layout.row(align=True)
        row.scale_y = 1.5
        row.operator("koma.bake", icon="PHYSICS")
        row.operator("koma.clear", icon="X")
        row = layout.row(align=True)
        row.operator("koma.settle")
        row.operator("koma.drop_selected")
        row = layout.row(align=True)
        row.operator("koma.live", icon="VIEW_PAN")
        row.prop(scene.koma, "record", icon="REC")
        if scene.rigidbody_world and scene.rigidbody_world.enabled:
            layout.operator("koma.convert", text="Convert Rigid Bodies", icon="RIGID_BODY")
        if units.scale_has_skewed_gravity(scene):
            gravity = scene.gravity.length * units.metres_per_unit(scene)
            box = layout.box()
            paragraph(box, context, f"Unit Scale has left gravity at {gravity:.3g} m/s²", "ERROR")
            box.operator("koma.mend_gravity")
        if cause := refused.get(scene.session_uid):
            box = layout.box()
            paragraph(box, context, cause, "ERROR")
            box.operator("koma.bake", text=SKIP_LABEL).skip_refused = True
        if scene.koma.report.summary:
            _draw_report(layout.box(), context)


def _draw_report(box: UILayout, context: Context) -> None:
    report = context.scene.koma.report
    paragraph(box, context, report.summary, "CHECKMARK")
    if report.fingerprint and watching.bake_is_stale():
        paragraph(box, context, "The scene has changed since: bake again", "FILE_REFRESH")
    for index, entry in enumerate(report.findings):
        paragraph(box, context, entry.text, ICONS.get(entry.kind, "ERROR"))
        if entry.objects:
            label = f"Select {len(entry.objects):,}"
            box.operator("koma.select_finding", text=label, icon="RESTRICT_SELECT_OFF").index = index


CLASSES = (KOMA_PT_bake,)
