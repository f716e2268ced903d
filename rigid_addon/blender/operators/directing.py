"""The operators that work on a finished bake: takes, landing and markers."""

from typing import Any

from bpy.props import FloatProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object

from .. import marking, takes
from ..findings import Finding, SceneError
from ..jobs import Job
from .sliced import SlicedOperator, tell


def take_name(description: str = "The name of the take") -> Any:
    return StringProperty(name="Name", description=description, options={"SKIP_SAVE"})


class DirectingOperator(SlicedOperator):
    """Its job returns a summary."""

    needs_core = False

    def job(self, context: Context) -> Job[Any]:
        yield from ()
        return self.at_once(context)

    def at_once(self, context: Context) -> str:
        raise NotImplementedError

    def conclude(self, outcome: Any) -> None:
        tell(self, outcome, [])


class KOMA_OT_keep_take(DirectingOperator):
    """Keep the present bake, so that it can be shown again after other bakes"""

    bl_idname = "koma.keep_take"
    bl_label = "Keep Take"
    bl_options = {"UNDO"}

    name: take_name("Replaces a take of that name. With none, the take gets a number")

    def job(self, context: Context) -> Job[Any]:
        return takes.keep(context.scene, self.name)


class KOMA_OT_show_take(DirectingOperator):
    """Play this take in place of the present bake, which is lost unless it has been kept"""

    bl_idname = "koma.show_take"
    bl_label = "Show Take"
    bl_options = {"UNDO"}

    name: take_name()

    def job(self, context: Context) -> Job[Any]:
        return takes.show(context.scene, self.name)

    def conclude(self, outcome: tuple[str, list[Finding]]) -> None:
        tell(self, *outcome)


class KOMA_OT_remove_take(DirectingOperator):
    """Forget this take. What plays goes on playing"""

    bl_idname = "koma.remove_take"
    bl_label = "Remove Take"
    bl_options = {"UNDO"}

    name: take_name()

    def job(self, context: Context) -> Job[Any]:
        return takes.remove(context.scene, self.name)


class KOMA_OT_rename_take(DirectingOperator):
    """Give this take another name"""

    bl_idname = "koma.rename_take"
    bl_label = "Rename Take"
    bl_options = {"UNDO"}
    bl_property = "new_name"

    name: take_name()
    new_name: take_name("Its new name")

    def invoke(self, context: Context, _event: Event) -> set[str]:
        self.new_name = self.new_name or self.name
        return set(context.window_manager.invoke_props_dialog(self))

    def cancel(self, _context: Context) -> None:
        """The dialog has begun no job."""

    def draw(self, _context: Context) -> None:
        self.layout.prop(self, "new_name", text="")

    def at_once(self, context: Context) -> str:
        takes.rename(context.scene, self.name, self.new_name)
        return f'Renamed the take to "{self.new_name}"'


def _selected_body(context: Context) -> Object:
    """The active object, unless it is not selected and just one other is."""
    objects = context.view_layer.objects
    obj = objects.selected[0] if len(objects.selected) == 1 else objects.active
    if obj is None:
        raise SceneError("Select the body to land")
    return obj


class KOMA_OT_land(DirectingOperator):
    """Make the selected body end with this side up, by turning its whole take. Nothing else changes"""

    bl_idname = "koma.land"
    bl_label = "Land This Side Up"
    needs_core = True

    up: FloatVectorProperty(
        name="Up", description="A direction in the object's own axes", default=(0, 0, 1), subtype="XYZ"
    )

    def at_once(self, context: Context) -> str:
        from ..landing import land

        return land(_selected_body(context), context.scene, self.up[:])


class KOMA_OT_reset_landing(DirectingOperator):
    """Let the selected body land as it was simulated"""

    bl_idname = "koma.reset_landing"
    bl_label = "Land as Simulated"
    needs_core = True

    def at_once(self, context: Context) -> str:
        from ..landing import reset

        return reset(_selected_body(context), context.scene)


class KOMA_OT_mark_impacts(DirectingOperator):
    """Put a timeline marker on each blow of the bake, in place of those that Koma put there before"""

    bl_idname = "koma.mark_impacts"
    bl_label = "Mark Impacts"

    threshold: FloatProperty(
        name="Threshold (N s)", description="Weaker blows get no marker", default=0.1, min=0, precision=4
    )
    limit: IntProperty(
        name="Limit",
        description="At most this many markers, on the strongest blows",
        default=marking.MOST_BLOWS,
        min=0,
        max=marking.MOST_BLOWS,
    )

    def at_once(self, context: Context) -> str:
        summary = marking.mark(context.scene, self.threshold, self.limit)
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return summary


CLASSES = (
    *(KOMA_OT_keep_take, KOMA_OT_show_take, KOMA_OT_remove_take, KOMA_OT_rename_take),
    *(KOMA_OT_land, KOMA_OT_reset_landing, KOMA_OT_mark_impacts),
)
