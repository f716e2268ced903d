"""A joint's six coordinates, and how fast each changes with the motion of its bodies."""

import math

from ..compiled.decorators import kernel
from ..math.algebra import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Pose,
    Twist,
    Vec3,
    cross,
    dot,
    inverse,
    norm,
    perpendicular,
    rotate,
    unit,
)
from ..state.joints import TWIST, Joint


@kernel
def _separation(joint: Joint, a: Pose, b: Pose) -> Vec3:
    return b.position - a.position + rotate(b.rotation, joint.anchor_b) - rotate(a.rotation, joint.anchor_a)


@kernel
def frame_axis(joint: Joint, axis: int, a: Pose) -> Vec3:
    return rotate(a.rotation * joint.frame_a, X_AXIS if axis == 0 else Y_AXIS if axis == 1 else Z_AXIS)


@kernel
def _direction(joint: Joint, axis: int, a: Pose, separation: Vec3) -> Vec3:
    if not joint.radial or norm(separation) == 0:
        return frame_axis(joint, axis, a)
    along = unit(separation)
    return along if axis == 0 else perpendicular(along) if axis == 1 else cross(along, perpendicular(along))


@kernel
def coordinate(joint: Joint, axis: int, a: Pose, b: Pose) -> float:
    """The turn is split into a twist about x and a swing of x, whose angles are measured stereographically."""
    if axis < TWIST:
        separation = _separation(joint, a, b)
        return dot(separation, _direction(joint, axis, a, separation))
    turn = inverse(a.rotation * joint.frame_a) * b.rotation * joint.frame_b
    if axis == TWIST:
        last = joint.state.twist
        return last + (2 * math.atan2(turn.v.x, turn.w) - last + math.pi) % (2 * math.pi) - math.pi
    swung = rotate(turn, X_AXIS)
    return 2 * math.atan2(-swung.z if axis == TWIST + 1 else swung.y, 1 + swung.x)


@kernel
def jacobian(joint: Joint, axis: int, a: Pose, b: Pose) -> tuple[Twist, Twist]:
    """The coordinate changes at along_b · (v_b, ω_b) - along_a · (v_a, ω_a)."""
    if axis < TWIST:
        direction, arm = _direction(joint, axis, a, _separation(joint, a, b)), rotate(b.rotation, joint.anchor_b)
        return Twist(direction, cross(arm + b.position - a.position, direction)), Twist(
            direction, cross(arm, direction)
        )
    frame = a.rotation * joint.frame_a
    swung = rotate(inverse(frame) * b.rotation * joint.frame_b, X_AXIS)
    near = max(1 + swung.x, 1e-3)  # folded right back, twist and swing cannot be told apart
    if axis == TWIST:
        about = (X_AXIS + swung) / near
    elif axis == TWIST + 1:
        about = cross(swung, Vec3(swung.z, 0.0, -near)) * (2 / (near**2 + swung.z**2))
    else:
        about = cross(swung, Vec3(-swung.y, near, 0.0)) * (2 / (near**2 + swung.y**2))
    along = Twist(ZERO, rotate(frame, about))
    return along, along
