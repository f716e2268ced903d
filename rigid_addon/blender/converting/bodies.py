"""Blender's rigid bodies -> `Object.koma`."""

from collections import Counter
from functools import reduce

import numpy as np
from bpy.types import Object

from .. import units
from ..curves import animated_paths
from ..dependencies import TRANSFORM_PATHS
from .conversion import Conversion, for_the_frame_ahead
from .starts import convert_start

GREATEST_DAMPING = 0.999999  # Blender's 1 stops a body at once, which no rate does
TIME_TO_DEACTIVATE = 2.0  # s for which Blender lets a body be slow
LIKE_RESTITUTION = 0.01
EVEN_SCALE = 2e-5  # the share by which rounding makes its axes differ


def is_part(obj: Object) -> bool:
    return bool(obj.parent and obj.parent.rigid_body and obj.parent.rigid_body.collision_shape == "COMPOUND")


def convert_body(obj: Object, conversion: Conversion) -> None:
    old, new = obj.rigid_body, obj.koma
    if is_part(obj):
        new.role = "PART"
        return
    new.bodies, new.use_mass, new.mass = "WHOLE", True, conversion.first(old, "mass")
    new.lock_location, new.lock_rotation = obj.lock_location, obj.lock_rotation
    # Blender takes the product of a pair's friction, which is the geometric mean of the squares.
    conversion.put(new, "friction", conversion.values(old, "friction") ** 2)
    # In Blender a second leaves (1 − d) of the speed; here it leaves exp(−damping).
    for name in "linear_damping", "angular_damping":
        conversion.put(new, name, -np.log1p(-np.minimum(conversion.values(old, name), GREATEST_DAMPING)))
    conversion.put(new, "groups", for_the_frame_ahead(conversion.values(old, "collision_collections")))
    convert_start(obj, conversion)
    if new.role == "ACTIVE" and obj.parent:
        _undo_uneven_parent(obj, conversion)
    if new.role == "ACTIVE" and old.use_deactivation and _may_be_stopped(obj, conversion):
        conversion.note("Move on until at rest, where Blender deactivated them once they were slow", obj)
    conversion.note_the_rest(old)


def _undo_uneven_parent(obj: Object, conversion: Conversion) -> None:
    """Keys under a parent with an uneven scale would shear the body. Blender's solver has no use for the parent."""
    inherited = obj.parent.matrix_world @ obj.matrix_parent_inverse
    scales = np.linalg.svd(np.nan_to_num(np.array(inherited)[:3, :3]), compute_uv=False)
    is_plain = obj.parent_type == "OBJECT" and not obj.constraints and TRANSFORM_PATHS.isdisjoint(animated_paths(obj))
    if is_plain and 0 < scales[-1] < (1 - EVEN_SCALE) * scales[0]:
        obj.matrix_basis, obj.matrix_parent_inverse = inherited @ obj.matrix_basis, obj.parent.matrix_world.inverted()
        conversion.note("Now hold the uneven scale of their parent in their own transform", obj)


def _may_be_stopped(obj: Object, conversion: Conversion) -> bool:
    old = obj.rigid_body
    seconds = (len(conversion.frames) - 1) / units.frame_rate(conversion.scene)
    seconds *= conversion.values(conversion.world, "time_scale").mean()
    return bool(seconds > TIME_TO_DEACTIVATE and old.deactivate_linear_velocity and old.deactivate_angular_velocity)


def match_restitution(bodies: list[Object], conversion: Conversion) -> None:
    """Blender takes the product of a pair's restitution and Koma the larger, so some scenes have no exact match.

    Each body gets its product with the least bouncy body of the other role. That is exact between active and passive
    bodies whenever either side is all alike, and it never makes them bouncier than they were.
    """
    old = {obj: conversion.values(obj.rigid_body, "restitution") for obj in bodies}
    colliding = [obj for obj in bodies if conversion.values(obj.rigid_body, "collision_collections").any()]
    active, passive = ([obj for obj in colliding if obj.koma.role == role] for role in ("ACTIVE", "PASSIVE"))
    least = {"ACTIVE": _least(old, passive or active), "PASSIVE": _least(old, active or passive)}
    new = {obj: np.minimum(old[obj] * least[obj.koma.role], 1.0) for obj in bodies}
    for obj in bodies:
        conversion.put(obj.koma, "restitution", new[obj])
    what = "Bounce differently against some bodies, since Koma takes a pair's larger restitution"
    conversion.note(what, *_mismatched(active, colliding, old, new))


def _least(values: dict[Object, np.ndarray], objects: list[Object]) -> np.ndarray:
    """Frame by frame."""
    return reduce(np.minimum, (values[obj] for obj in objects)) if objects else np.zeros(1)


def _mismatched(
    active: list[Object], bodies: list[Object], old: dict[Object, np.ndarray], new: dict[Object, np.ndarray]
) -> list[Object]:
    """Judged at the bounciest. Bodies that are nearly alike are judged together, so there are few pairs to try."""
    kinds = {obj: (round(old[obj].max(), 3), round(new[obj].max(), 3)) for obj in bodies}
    counts = Counter(kinds.values())
    before, after = np.array(list(counts)).reshape(-1, 2).T
    is_off = {}
    for place, (kind, count) in enumerate(counts.items()):
        errors = np.abs(kind[0] * before - np.maximum(kind[1], after))
        errors[place] *= count > 1
        is_off[kind] = errors.max() > LIKE_RESTITUTION
    return [obj for obj in active if is_off[kinds[obj]]]
