"""Connect, and the fields of the active empty's kind of joint."""

from typing import Any

from bpy.types import Context, UILayout

from ..settings.joint import AXES
from .sidebar import SidebarPanel, fields, paragraph, wide_fields


class KOMA_PT_joint(SidebarPanel):
    bl_label = "Joint"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, obj = self.form(), context.object
        if obj is None or (obj.type != "EMPTY" and obj.koma_joint.kind == "NONE"):
            row = layout.row(align=True)
            row.operator_menu_enum("koma.connect", "kind", text="Connect").pattern = "TO_ACTIVE"
            row.operator_menu_enum("koma.connect", "kind", text="Chain").pattern = "CHAIN"
            return
        joint = obj.koma_joint
        layout.prop(joint, "kind")
        if joint.kind == "NONE":
            return
        _draw_bodies(layout, context, joint)
        _draw_freedoms(layout, joint)
        layout.label(text="Breaks Above (0 is never)")
        wide_fields(layout, joint, "break_force", "break_torque", "break_impulse")


def _draw_bodies(layout: UILayout, context: Context, joint: Any) -> None:
    layout.prop(joint, "body_a")
    layout.prop(joint, "body_b", placeholder="Deleted" if joint.needs_body_b else "The world")
    if joint.body_a is None:
        paragraph(layout, context, "Choose Body A", "ERROR")
    elif joint.body_a == joint.body_b:
        paragraph(layout, context, "A and B are the same body", "ERROR")
    if joint.body_b is None and joint.needs_body_b:
        wide_fields(layout, joint, "needs_body_b")
    wide_fields(layout, joint, "enabled", "collide", "follows_empty")


def _draw_freedoms(layout: UILayout, joint: Any) -> None:
    kind = joint.kind
    if kind in ("ROPE", "ROD", "SPRING"):
        fields(layout, joint, "anchor")
    if kind in ("ROPE", "ROD") or (kind == "SPRING" and joint.anchor):
        fields(layout, joint, "length")
    if kind == "SPRING":
        wide_fields(layout, joint, "stiffness", "damping")
        if not joint.anchor:
            wide_fields(layout, joint, "angular_stiffness", "angular_damping")
    if kind in ("SLIDER", "PISTON"):
        _draw_option(layout, joint, "use_limits", "lower", "upper")
        _draw_option(layout, joint, "use_motor", "motor_velocity", "motor_force")
    if kind in ("HINGE", "PISTON"):
        _draw_option(layout, joint, "use_angular_limits", "angular_lower", "angular_upper")
    if kind == "HINGE":
        _draw_option(layout, joint, "use_motor", "motor_spin", "motor_torque")
    if kind == "GENERIC":
        for name in AXES:
            _draw_axis(layout, getattr(joint, name), joint.bl_rna.properties[name].name)


def _draw_option(layout: UILayout, joint: Any, switch: str, *names: str) -> None:
    wide_fields(layout, joint, switch, *(names if getattr(joint, switch) else ()))


def _draw_axis(layout: UILayout, axis: Any, label: str) -> None:
    layout.prop(axis, "mode", text=label)
    if axis.mode == "LIMITED":
        wide_fields(layout, axis, "lower", "upper")
    if axis.mode != "LOCKED":
        wide_fields(layout, axis, "stiffness", "damping", "motor_force", *(["motor_speed"] if axis.motor_force else []))


CLASSES = (KOMA_PT_joint,)
