"""The active object's body settings, and what Koma makes of its mesh."""

from typing import TYPE_CHECKING

from bpy.types import Context, Object, UILayout

from .. import player, readout, roles, units
from ..materials import KOMA_PT_material_presets
from .sidebar import SidebarPanel, fields, paragraph, wide_fields

if TYPE_CHECKING:
    from ...core import Shape

CHOSEN = {
    "CONVEX_HULL": "a convex solid",
    "MESH": "its mesh, hollows included",
    "SPHERE": "a true sphere",
    "CYLINDER": "a true cylinder",
    "CAPSULE": "a true capsule",
}


class KOMA_PT_body(SidebarPanel):
    bl_label = "Body"

    def draw(self, context: Context) -> None:
        layout, obj = self.form(), context.object
        role = obj.koma.role if obj else "NONE"
        row = layout.row(align=True)
        row.operator("koma.set_role", text="Active", depress=role == "ACTIVE").role = "ACTIVE"
        row.operator("koma.set_role", text="Passive", depress=role == "PASSIVE").role = "PASSIVE"
        if obj and obj.parent:
            row.operator("koma.set_role", text="Part", depress=role == "PART").role = "PART"
        row.operator("koma.set_role", text="", icon="X").role = "NONE"
        if role == "NONE":
            if obj is None or roles.has_surface(obj):
                paragraph(layout, context, "Make what should move Active, and what it should hit Passive.")
            return
        if role == "PART":
            paragraph(layout, context, "One solid with the body that it is parented to, whose settings apply.")
        else:
            layout.prop(obj.koma, "bodies")
            layout.prop(obj.koma, "shape")
            layout.prop(obj.koma, "surface")
        if obj.type == "MESH" and obj.koma.bodies == "WHOLE" and (obj.modifiers or not obj.koma.use_modifiers):
            layout.prop(obj.koma, "use_modifiers")
        if role != "PART" and obj.koma.bodies == "WHOLE":
            if not obj.koma.use_own_mesh or any(child.koma.role == "PART" for child in obj.children):
                layout.prop(obj.koma, "use_own_mesh")
            _draw_shape(layout.box(), context, obj)
        if player.shown(obj):
            layout.operator("koma.make_real", icon="OUTLINER_OB_MESH")
        layout.operator("koma.copy_settings", icon="COPYDOWN")


def _draw_shape(box: UILayout, context: Context, obj: Object) -> None:
    known = readout.of(obj)
    if known.shape is None:
        paragraph(box, context, known.message)
        if known.is_dense:
            box.operator("koma.measure")
        return
    paragraph(box, context, f"Collides as {CHOSEN[known.shape.kind]}")
    if known.shape.bulge:
        paragraph(box, context, f"Smooth, up to {float(f'{1000 * known.shape.bulge:.2g}'):g} mm off the mesh")
    for note in known.shape.notes:
        paragraph(box, context, note, "INFO")
    if obj.koma.role == "ACTIVE":
        column = box.column(align=True)
        column.scale_y = 0.8
        for line in _mass_lines(obj, known.shape, units.kilograms_per_unit(context.scene)):
            column.label(text=line, translate=False)


def _mass_lines(obj: Object, shape: "Shape", kilograms_per_unit: float) -> list[str]:
    mass = obj.koma.mass * kilograms_per_unit if obj.koma.use_mass else obj.koma.density * shape.volume
    noise = 1e-6 * shape.principal_moments.sum() ** 0.5
    return [
        f"Mass: {mass:,.0f} kg" if mass >= 1000 else f"Mass: {mass:.4g} kg",
        "Centre of mass, from origin (m):",
        "   " + ",  ".join(f"{x if abs(x) > noise else 0:.3g}" for x in shape.center_of_mass),
        "Principal moments (kg·m²):",
        "   " + ",  ".join(f"{mass * moment:.4g}" for moment in shape.principal_moments),
    ]


class BodyPanel(SidebarPanel):
    bl_parent_id = "KOMA_PT_body"
    roles: tuple[str, ...] = ("ACTIVE", "PASSIVE")

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and context.object.koma.role in cls.roles


class KOMA_PT_pour(BodyPanel):
    bl_label = "Pour"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and context.object.koma.bodies == "POUR"

    def draw(self, context: Context) -> None:
        layout, pour = self.form(), context.object.koma.pour
        layout.prop(pour, "collection")
        if pour.collection is None:
            paragraph(layout, context, "Choose a collection of the things to pour", "INFO")
        wide_fields(layout, pour, "count", "frame_start", "frame_end")
        wide_fields(layout, pour, "size_spread", "seed")


class KOMA_PT_material(BodyPanel):
    bl_label = "Material"

    def draw_header_preset(self, _context: Context) -> None:
        KOMA_PT_material_presets.draw_panel_header(self.layout)

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.object.koma
        if settings.role == "ACTIVE" or settings.fracture.pattern != "NONE":
            wide_fields(layout, settings, "use_mass", "mass" if settings.use_mass else "density")
        wide_fields(layout, settings, "friction", "restitution", "rolling_friction")
        if settings.role == "ACTIVE":
            wide_fields(layout, settings, "linear_damping", "angular_damping")
        wide_fields(layout, settings, "glue")


class KOMA_PT_start(BodyPanel):
    bl_label = "Start"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), context.object.koma
        if settings.role == "PASSIVE":
            row = layout.row(align=True)
            row.prop_enum(settings, "start", "AT_ONCE")
            row.prop_enum(settings, "start", "APPEAR")
            wide_fields(layout, settings, *["release_frame"] * (settings.start == "APPEAR"))
            return
        if settings.bodies != "POUR":
            fields(layout, settings, "start")
            wide_fields(layout, settings, *["release_frame"] * (settings.start in ("RELEASE", "APPEAR")), "animated")
        wide_fields(layout, settings, "linear_velocity")
        column = layout.column(align=True)
        column.use_property_split = False
        column.label(text="Spin per Second:")
        for index, axis in enumerate("XYZ"):  # Blender leaves these unlabelled
            column.prop(settings, "angular_velocity", index=index, text=axis)


class KOMA_PT_fracture(BodyPanel):
    bl_label = "Fracture"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, fracture = self.form(), context.object.koma.fracture
        fields(layout, fracture, "pattern")
        if fracture.pattern != "NONE":
            wide_fields(layout, fracture, "strength", "pieces", "seed")
            layout.prop(fracture, "inner_material")
            layout.prop(fracture, "zone")


class KOMA_PT_steering(BodyPanel):
    bl_label = "Steering"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), context.object.koma
        if settings.role == "ACTIVE":
            layout.prop(settings, "target", placeholder="Its own pose")
            wide_fields(layout, settings, "follow_position", "follow_rotation")
            for name in "lock_location", "lock_rotation":
                column = layout.column(align=True)
                column.use_property_split = False
                column.label(text=f"{settings.bl_rna.properties[name].name}:")
                row = column.row(align=True)
                for index, axis in enumerate("XYZ"):
                    row.prop(settings, name, index=index, text=axis, toggle=True)
        wide_fields(layout, settings, "surface_velocity")


class KOMA_PT_groups(BodyPanel):
    bl_label = "Collision Groups"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        self.layout.prop(context.object.koma, "groups", text="")


CLASSES = (
    KOMA_PT_body,
    KOMA_PT_pour,
    KOMA_PT_material,
    KOMA_PT_start,
    KOMA_PT_fracture,
    KOMA_PT_steering,
    KOMA_PT_groups,
)
