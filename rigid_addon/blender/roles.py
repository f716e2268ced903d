"""Giving objects their parts in the simulation: roles, settings and joints."""

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

import bpy
from bpy.types import Collection, Object
from mathutils import Vector

from .curves import plain_settings

SURFACE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


def has_surface(obj: Object) -> bool:
    return obj.type in SURFACE_TYPES or obj.instance_type == "COLLECTION"


def can_be_body(obj: Object) -> bool:
    """An empty can be, with parts or an instanced collection."""
    return obj.type in SURFACE_TYPES or obj.type == "EMPTY"


def ancestors(obj: Object) -> Iterator[Object]:
    while obj.parent:
        obj = obj.parent
        yield obj


def body_of(end: Object, bodies: Container[Object]) -> Object | None:
    """The body that a joint holds: the object itself, or the one that it is a part of."""
    candidates = ancestors(end) if end.koma.role == "PART" else (end,)
    return next((obj for obj in candidates if obj in bodies), None)


def copy_settings(source: Object, targets: Sequence[Object]) -> None:
    for path in "koma", "koma.pour", "koma.fracture":
        group = source.path_resolve(path)
        pointers = (field.identifier for field in group.bl_rna.properties if field.type == "POINTER")
        blocks = [(name, getattr(group, name)) for name in pointers if not group.is_property_readonly(name)]
        settings = [*plain_settings(group), *blocks]
        for target in targets:
            for name, value in settings:
                setattr(target.path_resolve(path), name, value)


def star(hub: Object, others: Sequence[Object]) -> list[tuple[Object, Object]]:
    return [(other, hub) for other in others]


def chain(first: Object, others: Sequence[Object]) -> list[tuple[Object, Object]]:
    """Each link is the nearest to the one before."""
    links, left = [first], {obj: middle(obj) for obj in others}
    while left:
        end = middle(links[-1])
        links.append(min(left, key=lambda obj: (left[obj] - end).length_squared))
        del left[links[-1]]
    return [(later, earlier) for earlier, later in pairwise(links)]


def connect(a: Object, b: Object | None, kind: str, collection: Collection) -> Object:
    """Adds a joint between two objects, or between one and the world. Objects with no role become active."""
    empty = bpy.data.objects.new(f"{kind.title()} {a.name}", None)
    size = max(a.dimensions[:]) or 1.0
    if kind in ("ROPE", "ROD"):
        empty.location = middle(b) if b else middle(a) + Vector((0, 0, 3 * size))
    else:
        empty.location = _meeting_point(a, b) if b else middle(a)
    empty.empty_display_type, empty.empty_display_size, empty.show_in_front = "ARROWS", size / 3, True
    empty.koma_joint.kind, empty.koma_joint.body_a, empty.koma_joint.body_b = kind, a, b
    collection.objects.link(empty)
    for end in a, b:
        if end and end.koma.role == "NONE" and end.is_editable:
            end.koma.role = "ACTIVE"
    return empty


def middle(obj: Object) -> Vector:
    """Of its bounding box, in the world: an origin can be anywhere."""
    return obj.matrix_world @ ((Vector(obj.bound_box[0]) + Vector(obj.bound_box[6])) / 2)


def _meeting_point(a: Object, b: Object) -> Vector:
    """Half way across the gap between their bounding boxes, so that a small body meets a large one at its surface."""
    smaller, larger = sorted((a, b), key=lambda obj: obj.dimensions.length)
    on_larger = _nearest_in_box(larger, middle(smaller))
    return (on_larger + _nearest_in_box(smaller, on_larger)) / 2


def _nearest_in_box(obj: Object, point: Vector) -> Vector:
    local = obj.matrix_world.inverted_safe() @ point
    clamped = [min(max(x, low), high) for x, low, high in zip(local[:], obj.bound_box[0], obj.bound_box[6])]
    return obj.matrix_world @ Vector(clamped)
