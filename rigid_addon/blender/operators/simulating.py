"""The operators that run the simulator, and Clear. The core is imported only when one of them runs."""

from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Scene

from .. import player, readout, takeover
from ..findings import Refusal, SceneError, counted, publish
from ..jobs import Job, all_or_nothing
from ..settings.world import step_size_field, time_limit_field
from ..takeover.own_work import KeptWork
from .sliced import SlicedOperator, tell

SKIP_LABEL = "Bake Without Refused"

refused: dict[int, str] = {}  # why the last bake of a scene was, by its session_uid: a refusal changes no file


class SceneOperator(SlicedOperator):
    def check_first(self, context: Context) -> None:
        if not any(obj.koma.role == "ACTIVE" for obj in context.scene.objects):
            raise SceneError("The scene has no active bodies: select a mesh and press Active")

    def own_or_scenes(self, name: str, default: float) -> float:
        """An operator's field starts as the scene's setting, which the redo panel then shows."""
        if not self.properties.is_property_set(name):
            setattr(self, name, default)
        return getattr(self, name)


class KOMA_OT_bake(SceneOperator):
    """Simulate the scene's frame range and write the motion as keyframes"""

    bl_idname = "koma.bake"
    bl_label = "Bake"

    step_size: step_size_field(options={"SKIP_SAVE"})
    skip_refused: BoolProperty(
        name="Skip Refused Objects",
        description="Leave out the objects that cannot be simulated, and their joints. The report names them",
        options={"SKIP_SAVE"},
    )
    from_frame: IntProperty(
        name="From Frame", description="Frames up to this one stay", options={"SKIP_SAVE", "HIDDEN"}
    )

    @classmethod
    def description(cls, _context: Context, properties: Any) -> str:
        goes_on = "Keep the bake up to this frame, and simulate the rest with the present settings"
        return goes_on if properties.is_property_set("from_frame") else str(cls.__doc__)

    def job(self, context: Context) -> Job[Any]:
        from ..baking import bake

        from_frame = self.from_frame if self.properties.is_property_set("from_frame") else None
        step_size = self.own_or_scenes("step_size", context.scene.koma.step_size)
        return _offering_to_skip(
            bake(context.scene, step_size, from_frame, self.skip_refused), context.scene, self.skip_refused
        )


def _offering_to_skip(job: Job[Any], scene: Scene, has_skipped: bool) -> Job[Any]:
    refused.pop(scene.session_uid, None)
    try:
        return (yield from job)
    except Refusal as error:
        if has_skipped:
            raise
        refused[scene.session_uid] = str(error)
        raise SceneError(f"{error}. Or press {SKIP_LABEL}") from None


class KOMA_OT_settle(SceneOperator):
    """Simulate until everything is at rest and leave the bodies there, with no keyframes"""

    bl_idname = "koma.settle"
    bl_label = "Settle"

    time_limit: time_limit_field(options={"SKIP_SAVE"})

    def job(self, context: Context) -> Job[Any]:
        from ..baking import settle

        return settle(context.scene, self.own_or_scenes("time_limit", context.scene.koma.settle_time))


class KOMA_OT_drop_selected(SceneOperator):
    """Let the selected objects fall onto the other visible meshes and leave them there. They need no settings"""

    bl_idname = "koma.drop_selected"
    bl_label = "Drop Selected"

    time_limit: time_limit_field(options={"SKIP_SAVE"})

    def check_first(self, context: Context) -> None:
        if not context.view_layer.objects.selected:
            raise SceneError("Select the meshes to drop")

    def job(self, context: Context) -> Job[Any]:
        from ..baking import settle

        limit = self.own_or_scenes("time_limit", context.scene.koma.settle_time)
        return settle(context.scene, limit, list(context.view_layer.objects.selected))


class KOMA_OT_measure(SlicedOperator):
    """Work out the shape and mass of this dense mesh now. The next bake will find them ready"""

    bl_idname = "koma.measure"
    bl_label = "Measure"
    bl_options = {"INTERNAL"}

    def job(self, context: Context) -> Job[Any]:
        if context.object is None:
            raise SceneError("There is no active object to measure")
        return readout.measure(context.object)

    def conclude(self, _outcome: None) -> None:
        readout.redraw()


class KOMA_OT_make_real(SlicedOperator):
    """Turn the selected object's instances, parts or pieces into objects with keyframes, for export, and disable it"""

    bl_idname = "koma.make_real"
    bl_label = "Make Real"

    def job(self, context: Context) -> Job[Any]:
        from ..making_real import make_real

        objects = context.view_layer.objects
        return make_real(context.scene, list(objects.selected) or list(filter(None, [objects.active])))

    def conclude(self, summary: str) -> None:
        tell(self, summary, [])


class KOMA_OT_clear(SlicedOperator):
    """Remove the baked keyframes, and give each object back its pose and its own animation"""

    bl_idname = "koma.clear"
    bl_label = "Clear"
    needs_core = False

    def job(self, context: Context) -> Job[Any]:
        return clear(context.scene)

    def conclude(self, outcome: tuple[int, KeptWork]) -> None:
        count, work = outcome
        tell(self, f"Cleared {counted(count, 'body', 'bodies')}", work.findings())


@all_or_nothing
def clear(scene: Scene) -> Job[tuple[int, KeptWork]]:
    count, work = yield from takeover.give_back(scene.objects, scene)
    count += player.clear(scene.objects)
    publish(scene, "")
    return count, work


CLASSES = (KOMA_OT_bake, KOMA_OT_settle, KOMA_OT_drop_selected, KOMA_OT_measure, KOMA_OT_make_real, KOMA_OT_clear)
