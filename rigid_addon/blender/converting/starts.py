"""When Blender holds a body, and how it lets go."""

import math

import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from .. import constraints, units
from ..curves import animated_paths, may_vary
from ..dependencies import TRANSFORM_PATHS
from .conversion import Conversion

RELEASE_LEAD = 1 / 16  # frames over which a bake measures the velocity at a release
SAME_SPEED = 0.01  # as a share of it


def convert_start(obj: Object, conversion: Conversion) -> None:
    """Blender holds a body to its animation while Animated is on, and wherever it is while Dynamic is off."""
    old, new, frames = obj.rigid_body, obj.koma, conversion.frames
    is_early = frames <= conversion.world.point_cache.frame_start
    is_animated = conversion.values(old, "kinematic") | is_early
    is_held = is_animated | ~conversion.values(old, "enabled") | (old.type == "PASSIVE")
    is_held[0] = True
    release = len(frames) - 1 if is_held.all() else int(is_held.argmin()) - 1
    if not is_animated[1 : release + 1].all() and _moves(obj, conversion):
        conversion.note("Collide where their animation takes them, which in Blender needs Animated on", obj)
    new.role, new.start, new.animated = "PASSIVE" if is_held.all() else "ACTIVE", "AT_ONCE", False
    new.linear_velocity = new.angular_velocity = (0, 0, 0)
    if is_held.all():
        return
    if (is_held & ~is_animated)[release + 1 :].any():
        conversion.note("Move on when Dynamic is keyed off, where Blender froze them", obj)
    follows = is_animated | (np.arange(len(frames)) <= release)
    # Being animated wakes a body.
    sleeps = old.use_deactivation and old.use_start_deactivated
    if sleeps and not conversion.values(old, "kinematic")[1 : release + 1].any():
        new.start = "WHEN_HIT"
    if follows[release + 1 :].any() or (release and new.start == "WHEN_HIT"):
        conversion.put(new, "animated", follows)
    elif release:
        new.start, new.release_frame = "RELEASE", int(frames[release])
    _key_constraints_off(obj, follows, conversion)


def _moves(obj: Object, conversion: Conversion) -> bool:
    is_moved = obj.parent or obj.constraints or may_vary(obj, TRANSFORM_PATHS)
    return bool(is_moved) and conversion.changes.moves(obj)


def _key_constraints_off(obj: Object, follows: np.ndarray, conversion: Conversion) -> None:
    """Blender's solver overrules a body's constraints, but they would overrule a bake."""
    for constraint in constraints.overruling(obj, conversion.frames[~follows].tolist()):
        if animated_paths(obj).isdisjoint(constraint.path_from_id(name) for name in ("enabled", "mute")):
            conversion.put(constraint, "enabled", follows)
            conversion.note("Their constraints are now keyed off while they are free, as Blender ignored them", obj)


def match_throws(bodies: list[Object], conversion: Conversion) -> None:
    """Blender lets go with the mean velocity of the last frame, and Koma with that of the last moment.

    The two differ where keys are eased, and a body's start velocity makes up for that.
    """
    by_frame: dict[int, list[Object]] = {}
    for obj in bodies:
        if obj.koma.role == "ACTIVE" and obj.koma.start == "RELEASE" and _moves(obj, conversion):
            by_frame.setdefault(obj.koma.release_frame, []).append(obj)
    if not by_frame:
        return
    with conversion.playing():
        for frame, thrown in sorted(by_frame.items()):
            poses = [_matrices(thrown, frame - lead, conversion) for lead in (1, RELEASE_LEAD, 0)]
            for obj, before, lately, now in zip(thrown, *poses):
                _match_throw(obj, frame, before, lately, now, conversion)


def _matrices(objects: list[Object], frame: float, conversion: Conversion) -> list[Matrix]:
    conversion.scene.frame_set(math.floor(frame), subframe=frame % 1)
    return [obj.matrix_world.copy() for obj in objects]


def _match_throw(obj: Object, frame: int, before: Matrix, lately: Matrix, now: Matrix, conversion: Conversion) -> None:
    row = frame - conversion.scene.frame_start
    was_animated = conversion.values(obj.rigid_body, "kinematic").take(row, mode="clip")
    was_animated &= frame > conversion.world.point_cache.frame_start
    time_scale = conversion.values(conversion.world, "time_scale").take(row, mode="clip")
    frames_a_second = units.frame_rate(conversion.scene) / (float(time_scale) or 1.0)
    arm = now.to_3x3() @ (Vector(obj.bound_box[0]) + Vector(obj.bound_box[6])) / 2
    theirs, ours = _twist(before if was_animated else now, now, arm), _twist(lately, now, arm)
    for name, mean, last in zip(("linear_velocity", "angular_velocity"), theirs, ours):
        lacking = mean - last / RELEASE_LEAD
        if lacking.length > SAME_SPEED * mean.length:
            setattr(obj.koma, name, lacking * frames_a_second)


def _twist(start: Matrix, end: Matrix, arm: Vector) -> tuple[Vector, Vector]:
    """The shift of the point at the end of the arm, and the turn."""
    turn = end.to_quaternion() @ start.to_quaternion().inverted()
    sine = Vector(turn[1:]) * math.copysign(1, turn.w)
    spin = sine.normalized() * 2 * math.atan2(sine.length, abs(turn.w))
    return end.translation - start.translation + Vector(np.cross(spin[:], arm[:]).tolist()), spin
