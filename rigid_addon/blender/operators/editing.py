"""The operators that change settings or the selection."""

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, Operator

from .. import roles, units
from ..converting import convert
from ..findings import SceneError, counted
from ..settings import body, joint
from .sliced import fail, tell


class EditingOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    def edit(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            self.edit(context)
        except Exception as error:  # noqa: BLE001
            return fail(self, error)
        return {"FINISHED"}


def selected_bodies(context: Context) -> list[Object]:
    """The selected objects that can be bodies and can be edited."""
    selected = [obj for obj in context.view_layer.objects.selected if obj.is_editable]
    chosen = [obj for obj in selected if roles.has_surface(obj) or obj.koma.role != "NONE"]
    # An empty that holds parts can be a body, but one that is swept up with meshes is not meant to be.
    chosen = chosen or [obj for obj in selected if obj.type == "EMPTY" and obj.children]
    if not chosen:
        raise SceneError("Select one or more meshes that belong to this file")
    return chosen


def select_only(context: Context, objects: list[Object]) -> None:
    for obj in list(context.view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[0]


class KOMA_OT_set_role(EditingOperator):
    """Give the selected objects a role in the simulation"""

    bl_idname = "koma.set_role"
    bl_label = "Set Role"

    role: EnumProperty(name="Role", items=body.ROLES, default="ACTIVE")

    @classmethod
    def description(cls, _context: Context, properties: "KOMA_OT_set_role") -> str:
        meaning = next(tooltip for role, _, tooltip, _ in body.ROLES if role == properties.role)
        return f"Each selected object {meaning[0].lower()}{meaning[1:]}"

    def edit(self, context: Context) -> None:
        for obj in selected_bodies(context):
            obj.koma.role = self.role


class KOMA_OT_copy_settings(EditingOperator):
    """Copy the active object's body settings to the other selected objects"""

    bl_idname = "koma.copy_settings"
    bl_label = "Copy to Selected"

    def edit(self, context: Context) -> None:
        source = context.view_layer.objects.active
        others = [obj for obj in selected_bodies(context) if obj != source]
        if source is None or not others:
            raise SceneError("Select the objects to copy to, and last the one to copy from")
        roles.copy_settings(source, others)
        self.report({"INFO"}, f"Copied to {counted(len(others), 'object', 'objects')}")


class KOMA_OT_connect(EditingOperator):
    """Add joints between the selected objects. A single object is joined to the world"""

    bl_idname = "koma.connect"
    bl_label = "Connect"

    kind: EnumProperty(name="Kind", items=joint.KINDS[1:], default="FIXED")
    pattern: EnumProperty(
        name="Pattern",
        items=(
            ("TO_ACTIVE", "Selected to Active", "Join each selected object to the active one", 0),
            ("CHAIN", "Chain", "Start at the active object, and join each to the nearest that is left", 1),
        ),
    )

    def edit(self, context: Context) -> None:
        chosen, active = selected_bodies(context), context.view_layer.objects.active
        hub = active if active in chosen else chosen[0]
        others = [obj for obj in chosen if obj != hub]
        if context.scene.frame_current != context.scene.frame_start:
            context.scene.frame_set(context.scene.frame_start)  # a joint holds its bodies as they are there
        context.view_layer.update()
        pairs = (roles.chain if self.pattern == "CHAIN" else roles.star)(hub, others) or [(hub, None)]
        collection = context.collection if context.collection.is_editable else context.scene.collection
        select_only(context, [roles.connect(a, b, self.kind, collection) for a, b in pairs])


class KOMA_OT_convert(EditingOperator):
    """Carry Blender's own rigid bodies, constraints and world over to Koma, and switch that world off"""

    bl_idname = "koma.convert"
    bl_label = "Convert Blender's Rigid Bodies"

    def edit(self, context: Context) -> None:
        tell(self, *convert(context.scene))


class KOMA_OT_select_finding(EditingOperator):
    """Select these objects"""

    bl_idname = "koma.select_finding"
    bl_label = "Select"

    index: IntProperty(min=0, options={"HIDDEN"})

    def edit(self, context: Context) -> None:
        findings = context.scene.koma.report.findings
        names = set(findings[self.index].objects.keys()) if self.index < len(findings) else set()
        objects = [obj for obj in context.view_layer.objects if obj.name in names and obj.visible_get()]
        if not objects:
            raise SceneError("Those objects are hidden, or have been renamed or deleted")
        select_only(context, objects)


class KOMA_OT_mend_gravity(EditingOperator):
    """Set the scene's gravity to Earth's at the present Unit Scale, keeping its direction"""

    bl_idname = "koma.mend_gravity"
    bl_label = "Use Earth's Gravity"

    def edit(self, context: Context) -> None:
        scene = context.scene
        scene.gravity = scene.gravity.normalized() * units.EARTH_GRAVITY / units.metres_per_unit(scene)


CLASSES = (
    KOMA_OT_set_role,
    KOMA_OT_copy_settings,
    KOMA_OT_connect,
    KOMA_OT_convert,
    KOMA_OT_select_finding,
    KOMA_OT_mend_gravity,
)
