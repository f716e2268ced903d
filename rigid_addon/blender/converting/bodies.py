"""Blender's rigid bodies -> `Object.koma`."""

import math

import numpy as np
from bpy.types import Object, Scene

from .keys import Losses, curve_of, note_other_keys

SHAPES = {"BOX": "CONVEX_HULL", "CONE": "CONVEX_HULL", "COMPOUND": "AUTO"}  # the others keep their names
GREATEST_DAMPING = 0.999999  # Blender's 1 stops a body at once, which no rate does


def convert_body(obj: Object, scene: Scene, losses: Losses) -> None:
    old, new = obj.rigid_body, obj.koma
    if obj.parent and obj.parent.rigid_body and obj.parent.rigid_body.collision_shape == "COMPOUND":
        new.role = "PART"
        return
    new.shape = SHAPES.get(old.collision_shape, old.collision_shape)
    new.use_own_mesh = old.collision_shape != "COMPOUND"
    if old.collision_shape == "CONE" or (old.collision_shape == "BOX" and not _is_box(obj)):
        losses.setdefault("A Box or Cone shape became the mesh's convex hull", []).append(obj.name)
    new.use_mass, new.mass = True, old.mass
    # Blender takes the product of a pair's friction, which is the geometric mean of the squares.
    new.friction = old.friction**2
    # In Blender a second leaves (1 − d) of the speed; here it leaves exp(−damping).
    new.linear_damping = -math.log1p(-min(old.linear_damping, GREATEST_DAMPING))
    new.angular_damping = -math.log1p(-min(old.angular_damping, GREATEST_DAMPING))
    new.groups = old.collision_collections
    _convert_start(obj, scene, losses)
    note_other_keys(old, ("kinematic", "enabled"), losses)


def _is_box(obj: Object) -> bool:
    return len(obj.data.vertices) <= 24 and {v.co[:] for v in obj.data.vertices} == {c[:] for c in obj.bound_box}


def _convert_start(obj: Object, scene: Scene, losses: Losses) -> None:
    """Blender holds a body to its animation while Animated is on or Dynamic is off."""
    old, new = obj.rigid_body, obj.koma
    frames = range(scene.frame_start, scene.frame_end + 1)

    def flag(name: str) -> np.ndarray:
        curve = curve_of(old, name)
        return np.array([curve.evaluate(frame) > 0.5 for frame in frames] if curve else [getattr(old, name)])

    is_held = flag("kinematic") | ~flag("enabled")
    new.role = "PASSIVE" if old.type == "PASSIVE" or is_held.all() else "ACTIVE"
    new.start = "WHEN_HIT" if old.use_deactivation and old.use_start_deactivated else "AT_ONCE"
    if new.role == "ACTIVE" and is_held.any():
        first_free = int(is_held.argmin())
        if first_free:
            new.start, new.release_frame = "RELEASE", frames[first_free - 1]
        if is_held[first_free:].any():
            losses.setdefault("Going back to the animation after release is not carried over", []).append(obj.name)


def match_restitution(bodies: list[Object], losses: Losses) -> None:
    """Blender takes the product of a pair's restitution and Koma the larger, so some scenes have no exact match.

    Each body gets its product with the least bouncy body of the other role. That is exact between active and passive
    bodies whenever either side is all alike, and it never makes them bouncier than they were.
    """
    old = {obj: min(obj.rigid_body.restitution, 1.0) for obj in bodies}
    active = [obj for obj in bodies if obj.koma.role == "ACTIVE"]
    passive = [obj for obj in bodies if obj.koma.role == "PASSIVE"]
    for side, partners in (active, passive or active), (passive, active or passive):
        least = min((old[obj] for obj in partners), default=0.0)
        for obj in side:
            obj.koma.restitution = old[obj] * least
    alike: dict[tuple[str, float, float], list[Object]] = {}
    for obj in bodies:
        alike.setdefault((obj.koma.role, old[obj], obj.koma.restitution), []).append(obj)
    for (role, before, after), objects in alike.items():
        pairs = (key for key, others in alike.items() if others is not objects or len(objects) > 1)
        if role == "ACTIVE" and any(abs(before * theirs - max(after, now)) > 0.01 for _, theirs, now in pairs):
            what = "Bounce differently against some bodies, since Koma takes a pair's larger restitution"
            losses.setdefault(what, []).extend(obj.name for obj in objects)
