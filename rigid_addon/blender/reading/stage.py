"""Borrows the scene to read it as it would be without a bake, and puts everything back."""

from collections.abc import Callable
from contextlib import closing

import bpy
from bpy.types import Depsgraph, Object, Scene

from .. import player, takeover
from ..channels import Channels
from ..curves import animated_paths
from ..jobs import PAUSE, Job, Undo, each
from ..takeover import starts, trail
from ..takeover.lending import lend_back
from ..takeover.playback import is_taken_over
from .cast import Cast
from .meshes import makes_instances
from .vetting import STAGE

WATCHED_BY_ONE = 32  # adding a constraint visits all that the object has


def staged(scene: Scene, cast: Cast, read: Callable[[Depsgraph], Job[None]]) -> Job[None]:
    """Reads the scene at its start frame, with baked objects on their own animation and hidden ones evaluated."""
    layer = takeover.view_layer_of(scene)
    with starts.sighting_kept(), trail.unwatched(), closing(Undo()) as undo:
        for obj in player.players(cast.active if cast.as_seen else layer.objects):
            _switch_off_take(obj, undo)
        breakable = [obj for obj in (*cast.bodies, *cast.crowds) if obj.koma.fracture.pattern != "NONE"]
        for obj in {*cast.sources(), *breakable, *filter(None, (body.koma.fracture.zone for body in breakable))}:
            if not obj.visible_get(view_layer=layer):
                _reveal(obj, scene, undo)
        if not cast.as_seen:
            yield from _stage(scene, cast, undo)
        layer.update()
        yield from read(layer.depsgraph)
        yield from undo.unwinding()


def _stage(scene: Scene, cast: Cast, undo: Undo) -> Job[None]:
    layer = takeover.view_layer_of(scene)
    baked: list[tuple[Object, Channels]] = []
    hidden: list[Object] = []

    def note_pose(obj: Object) -> None:
        if is_taken_over(obj):
            takeover.check_can_give_back([obj])
            baked.append((obj, starts.start_of(obj, scene)))
        if is_taken_over(obj) or (obj.animation_data and obj.is_editable):
            # Changing frame throws away a move that has not been keyed, so those are put back last.
            undo.callback(Channels.of(obj).put_on, obj)

    def note_if_hidden(obj: Object) -> None:
        if not obj.visible_get(view_layer=layer) or _may_hide(obj):
            hidden.append(obj)

    yield from each("Finding start poses", layer.objects, note_pose)
    undo.pause()
    undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
    undo.pause()
    yield from lend_back(baked, undo)
    yield from each(STAGE, cast.everyone(), note_if_hidden)
    for obj in filter(makes_instances, hidden):
        _reveal(obj, scene, undo)
    if hidden:
        watchers: list[Object] = []
        undo.callback(bpy.data.batch_remove, watchers)
        for begin in range(0, len(hidden), WATCHED_BY_ONE):
            watchers.append(bpy.data.objects.new("Koma is reading", None))
            _depend_on(watchers[-1], hidden[begin : begin + WATCHED_BY_ONE], scene)
    yield PAUSE
    scene.frame_set(scene.frame_start)
    yield PAUSE


def _switch_off_take(obj: Object, undo: Undo) -> None:
    if (own := player.own_collection(obj)) != obj.instance_collection:
        undo.callback(setattr, obj, "instance_collection", obj.instance_collection)
        obj.instance_collection = own
    elif (modifier := player.modifier_of(obj)).show_viewport:
        undo.callback(setattr, modifier, "show_viewport", True)
        modifier.show_viewport = False


def _may_hide(obj: Object) -> bool:
    return "hide_viewport" in animated_paths(obj)


def _reveal(obj: Object, scene: Scene, undo: Undo) -> None:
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
        constraint.target, constraint.influence = obj, 0.0
