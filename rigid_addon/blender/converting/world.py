"""Blender's rigid-body world -> `Scene.koma`."""

import bpy
import numpy as np
from bpy.types import Object

from .. import curves, fields
from ..leaders import Leaders
from ..takeover import view_layer_of
from .conversion import Conversion

UNSEEN = "Koma Unseen"


def switch_off(conversion: Conversion) -> None:
    scene, world = conversion.scene, conversion.world
    animation = (*curves.playing(scene), *curves.beside_the_action(scene))
    for curve in animation:
        if curve.data_path == world.path_from_id("enabled") and not curve.mute:
            curve.mute = True
            conversion.note("The animation that switches Blender's rigid-body world on has been muted", scene)
    world.enabled = False


def gather_absent(objects: list[Object], conversion: Conversion) -> None:
    """Blender simulates all of its world's collections, and Koma only what the view layer has."""
    scene, layer = conversion.scene, view_layer_of(conversion.scene)
    layer.update()
    present = set(layer.objects)
    if absent := [obj for obj in dict.fromkeys(objects) if obj not in present]:
        unseen = bpy.data.collections.new(UNSEEN)
        unseen.hide_viewport = unseen.hide_render = True
        for obj in absent:
            unseen.objects.link(obj)
        scene.collection.children.link(unseen)
        layer.update()
        conversion.note(f'Put in the hidden collection "{unseen.name}", since the view layer lacked them', *absent)


def break_cycles(bodies: list[Object], conversion: Conversion) -> None:
    """Even while it is off, Blender's world evaluates its bodies in a cycle if one is moved by another."""
    world, leaders = conversion.world, Leaders({obj for obj in bodies if obj.koma.role == "ACTIVE"})
    if led := list(filter(leaders.of, bodies)):
        collection, world.collection.use_fake_user = world.collection, True
        world.collection = None
        what = f'Would lag behind the body that they follow, so Blender\'s world has let go of "{collection.name}"'
        conversion.note(what, *led)


def convert_world(conversion: Conversion) -> None:
    scene, world = conversion.scene, conversion.world
    weights, cache = world.effector_weights, world.point_cache
    conversion.carry(world, "time_scale", scene.koma, "time_scale")
    everything = conversion.values(weights, "all")
    conversion.put(scene.koma.weights, "gravity", everything * conversion.values(weights, "gravity"))
    for kind in map(str.lower, fields.KINDS):  # Blender passes over a field whose weight is negative
        conversion.put(scene.koma.weights, kind, np.maximum(everything * conversion.values(weights, kind), 0))
    scene.koma.field_collection = weights.collection
    scene.koma.fields_in_scene_units = scene.koma.fields_wake = True
    if cache.frame_start != scene.frame_start:
        held = ", with the bodies held until then" * (cache.frame_start > scene.frame_start)
        began = f"Blender's simulation began at frame {cache.frame_start}"
        conversion.note(f"{began}, and Koma's begins at {scene.frame_start}{held}", scene)
    if cache.frame_end < scene.frame_end:
        ended = f"Blender's simulation stopped at frame {cache.frame_end}"
        conversion.note(f"{ended}, and Koma's goes on to {scene.frame_end}", scene)
    if cache.use_external:
        conversion.note("Blender played a cache from outside this file, which Koma does not read", scene)
    for struct in world, weights:
        conversion.note_the_rest(struct)


def note_fields(bodies: list[Object], conversion: Conversion) -> None:
    """Fields need no converting, since a bake reads them as they are."""
    scene, active = conversion.scene, {obj for obj in bodies if obj.koma.role == "ACTIVE"}
    found = fields.switched_on(scene)
    for what, objects in fields.simplified(scene, found, active):
        conversion.note(what, *objects)
    for obj in found:
        conversion.note_unknown(obj.field)
        if obj.field.type == "TURBULENCE":
            conversion.note("Turbulence has another pattern", obj)
    if len(found) > 1:
        conversion.note(
            "Feel force fields, which in Blender a body with a field does not", *(obj for obj in found if obj in active)
        )
    if found:
        held = (obj for obj in bodies if obj in active and _is_held_at_first(obj, conversion))
        conversion.note(
            "Leave without the kick of all the field forces that Blender saved up while it held them", *held
        )
    if collection := scene.koma.field_collection:
        disabled = (obj for obj in collection.all_objects if fields.has_field(obj) and obj.hide_viewport)
        conversion.note("Force fields that are off, being disabled in viewports", *disabled)


def _is_held_at_first(obj: Object, conversion: Conversion) -> bool:
    old = obj.rigid_body
    return bool((conversion.values(old, "kinematic") | ~conversion.values(old, "enabled")).take(1, mode="clip"))
