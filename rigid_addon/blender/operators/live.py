"""Live mode's mouse and keys."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Area, Context, Event
from bpy_extras import view3d_utils

from ..hand import Hand, Pointer
from ..jobs import Job
from .simulating import SceneOperator

KEYS = (
    "Left mouse: hold, drag and throw a body     Middle mouse, wheel: look around     Enter: keep {}     Esc: restore"
)


class KOMA_OT_live(SceneOperator):
    """Run the simulation in the viewport, and hold, drag and throw bodies with the mouse"""

    bl_idname = "koma.live"
    bl_label = "Live"
    bl_options = {"UNDO"}

    def job(self, context: Context) -> Job[Any]:
        from ..live import perform

        return perform(context.scene, self._hand, context.scene.koma.record)

    def execute(self, _context: Context) -> set[str]:
        self.report({"ERROR"}, "Live mode needs a window and a mouse. In a script, use the core's World.start")
        return {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._hand = Hand()
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        return super().invoke(context, event)

    def modal(self, context: Context, event: Event) -> set[str]:
        hand = self._hand
        if hand.is_playing:
            pointer = pointer_at(context.screen.areas, event.mouse_x, event.mouse_y)
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                hand.let_go()
            elif event.type == "LEFTMOUSE" and pointer:
                hand.press(pointer)
            elif event.type == "MOUSEMOVE" and pointer:
                hand.move(pointer)
            elif event.type in ("RET", "NUMPAD_ENTER") and event.value == "PRESS":
                hand.is_done = True
        result = super().modal(context, event)
        if hand.is_playing and self.running:
            context.workspace.status_text_set(KEYS.format("the keys" if context.scene.koma.record else "the poses"))
        return result


def pointer_at(areas: Iterable[Area], x: int, y: int) -> Pointer | None:
    """The line of sight through a point of the window, if a 3D view is there."""
    for region in (region for area in areas if area.type == "VIEW_3D" for region in area.regions):
        spot = x - region.x, y - region.y
        if region.type == "WINDOW" and 0 <= spot[0] < region.width and 0 <= spot[1] < region.height:
            view = region.data
            return Pointer(
                view3d_utils.region_2d_to_origin_3d(region, view, spot)[:],
                view3d_utils.region_2d_to_vector_3d(region, view, spot)[:],
                (-view.view_matrix[2].xyz)[:],
            )
    return None


CLASSES = (KOMA_OT_live,)
