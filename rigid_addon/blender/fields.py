"""Which of Blender's force fields act in a scene, and what Koma makes simpler in them."""

from collections.abc import Iterator

from bpy.types import Collection, Object, Scene

from .curves import animated_paths, may_vary
from .roles import ancestors
from .takeover import view_layer_of

KINDS = ("FORCE", "WIND", "VORTEX", "TURBULENCE", "DRAG")
READ_ONCE = frozenset(
    f"field.{name}"
    for name in (
        "type",
        "shape",
        "falloff_type",
        "z_direction",
        "use_gravity_falloff",
        "size",
        "seed",
        "noise",
        "use_absorption",
    )
)


def has_field(obj: Object) -> bool:
    return bool(obj.field and obj.field.type != "NONE")


def switched_on(scene: Scene) -> list[Object]:
    """As in Blender's own simulations, a field is off if it or its collection is disabled in viewports."""
    found = (obj for obj in _enabled_objects(scene) if has_field(obj))
    on = (obj for obj in found if not obj.hide_viewport or "hide_viewport" in animated_paths(obj))
    return sorted(on, key=lambda obj: obj.name_full)


def simplified(scene: Scene, fields: list[Object], active: set[Object]) -> Iterator[tuple[str, list[Object]]]:
    """Each way in which Koma falls short of Blender, with the objects concerned."""
    known = [obj for obj in fields if obj.field.type in KINDS]
    unknown = [obj for obj in fields if obj.field.type not in KINDS]
    unknown += sorted(filter(_has_particle_field, _enabled_objects(scene)), key=lambda obj: obj.name_full)
    yield "Left out, being a kind of force field that Koma does not have", unknown
    yield (
        "Force fields taken without their noise, or as a point for a surface",
        [obj for obj in known if obj.field.noise or obj.field.shape in ("SURFACE", "POINTS")],
    )
    yield "Force fields that nothing absorbs", [obj for obj in known if obj.field.use_absorption]
    yield (
        "Force fields whose kind, shape, pattern or visibility is animated, which is not followed",
        [obj for obj in known if may_vary(obj, READ_ONCE | {"hide_viewport"})],
    )
    yield (
        "Force fields that do not follow the active body they are on",
        [obj for obj in known if not active.isdisjoint((obj, *ancestors(obj)))],
    )


def _enabled_objects(scene: Scene) -> set[Object]:
    if scene.koma.field_collection:
        return set(_in_collection(scene.koma.field_collection))
    found: set[Object] = set()
    waiting = [view_layer_of(scene).layer_collection]
    while waiting:
        layer = waiting.pop()
        if not layer.collection.hide_viewport:
            found.update(() if layer.exclude else layer.collection.objects)
            waiting.extend(layer.children)
    return found


def _in_collection(collection: Collection) -> Iterator[Object]:
    if not collection.hide_viewport:
        yield from collection.objects
        for child in collection.children:
            yield from _in_collection(child)


def _has_particle_field(obj: Object) -> bool:
    settings = (system.settings for system in obj.particle_systems)
    return any(
        field and field.type != "NONE" for each in settings for field in (each.force_field_1, each.force_field_2)
    )
