"""Borrows the scene to read it as it would be without a bake, and puts everything back."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import bpy
from bpy.types import Depsgraph, Object, Scene

from .. import takeover
from ..channels import Channels
from ..curves import animated_paths
from ..takeover import starts
from ..takeover.playback import is_taken_over
from .cast import Cast
from .meshes import makes_instances


@contextmanager
def staged(scene: Scene, cast: Cast) -> Iterator[Depsgraph]:
    """The scene at its start frame, with baked objects on their own animation and hidden ones evaluated."""
    layer = takeover.view_layer_of(scene)
    if cast.as_seen:
        yield layer.depsgraph
        return
    takeover.check_can_give_back(layer.objects)
    baked = {obj: starts.start_of(obj, scene) for obj in layer.objects if is_taken_over(obj)}
    # Changing frame throws away a move that has not been keyed, so those are put back last.
    shown = [
        (obj, Channels.of(obj)) for obj in layer.objects if obj in baked or (obj.animation_data and obj.is_editable)
    ]
    with starts.sighting_kept(), ExitStack() as undo:
        undo.callback(_return_to, scene, scene.frame_current, scene.frame_subframe, shown)
        takeover.lend_back(baked, undo)
        hidden = [obj for obj in cast.everyone() if not obj.visible_get(view_layer=layer) or _may_hide(obj)]
        for obj in filter(makes_instances, hidden):
            _reveal(obj, scene, undo)
        if hidden:
            watcher = bpy.data.objects.new("Koma is reading", None)
            undo.callback(bpy.data.objects.remove, watcher)
            _depend_on(watcher, hidden, scene)
        scene.frame_set(scene.frame_start)
        yield layer.depsgraph


def _may_hide(obj: Object) -> bool:
    return "hide_viewport" in animated_paths(obj)


def _reveal(obj: Object, scene: Scene, undo: ExitStack) -> None:
    """Blender lists no instances of a hidden object, even if it evaluates it."""
    layer = takeover.view_layer_of(scene)
    if obj.hide_get(view_layer=layer):
        undo.callback(obj.hide_set, True, view_layer=layer)
        obj.hide_set(False, view_layer=layer)
    if obj.hide_viewport:
        undo.callback(setattr, obj, "hide_viewport", True)
        obj.hide_viewport = False
    if scene.collection not in obj.users_collection:  # its own collection may be the hidden one
        undo.callback(scene.collection.objects.unlink, obj)
        scene.collection.objects.link(obj)


def _depend_on(watcher: Object, hidden: list[Object], scene: Scene) -> None:
    """Blender evaluates a hidden object only if a visible one depends on it."""
    scene.collection.objects.link(watcher)
    for obj in hidden:
        constraint = watcher.constraints.new("SHRINKWRAP" if obj.type == "MESH" else "COPY_LOCATION")
        constraint.name, constraint.target, constraint.influence = str(obj.session_uid), obj, 0.0


def _return_to(scene: Scene, frame: int, subframe: float, shown: list[tuple[Object, Channels]]) -> None:
    scene.frame_set(frame, subframe=subframe)
    for obj, channels in shown:
        with suppress(ReferenceError):  # a script has deleted it meanwhile
            channels.put_on(obj)
