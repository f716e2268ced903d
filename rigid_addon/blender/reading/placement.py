"""What it takes to turn an active body's simulated pose back into its object's own fields."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object
from mathutils import Euler

from ...core import Body, Track
from ...core.inputs.checks import UNTURNED, Floats, Vector
from ...core.math import quaternions
from ..channels import Channels
from ..findings import refusal
from . import poses
from .timeline import Series


@dataclass(frozen=True)
class Placement:
    """world = parent · translation(location + delta_location) · delta_rotation · rotation"""

    body: int  # its index in the world
    session_uid: int  # finds the object again after a new name, and fails to after its deletion
    name: str
    start: Channels
    delta_location: Vector
    delta_rotation: Vector
    parent: Track | None  # in metres; one sample if it stands still
    metres_per_unit: float  # of the object's location: Unit Scale times the parent's scale, negative if mirrored
    carrier: int | None = None  # the active body that moves its parent, which is then given as at the start


def parent_matrix(obj: Object) -> Floats:
    """Whatever stands between the object's own transform and the world, be it an object, a bone or a vertex."""
    return poses.matrix_of(obj) @ np.linalg.pinv(np.array(obj.matrix_basis, np.float64))


def place(obj: Object, body: int, parent: Series | None, unit: float) -> Placement:
    track = None
    if parent is not None:
        track, stretches = poses.follow(obj, parent, np.eye(3), unit)
        factors, is_even = poses.even_scale(stretches)
        if not is_even.all() or poses.differs(factors, factors[0]):
            parent_name = f'parent "{obj.parent.name}"' if obj.parent else "constraint's target"
            raise refusal(
                obj,
                f"would be sheared or resized as it moves, since its {parent_name} has an uneven or animated scale: "
                "apply that scale, or unparent it",
            )
        unit *= factors[0]
    start = Channels.of(obj)
    return Placement(body, obj.session_uid, obj.name, start, obj.delta_location[:], _delta_rotation(obj), track, unit)


def riding(placed: Placement, carrier: Body, positions: Floats, rotations: Floats) -> Placement:
    """With a parent that goes along with the carrier, given that body's poses in the frames after the start."""
    assert placed.parent
    x, q = placed.parent.positions, placed.parent.rotations
    turns = quaternions.multiply(rotations.astype(float), quaternions.inverse(np.array(carrier.rotation)))
    x = np.vstack((x, positions + quaternions.rotate(turns, x - carrier.position)))
    return replace(placed, parent=Track(np.arange(len(x)), x, np.vstack((q, quaternions.multiply(turns, q)))))


def _delta_rotation(obj: Object) -> Vector:
    mode = obj.rotation_mode
    if mode == "QUATERNION":
        return obj.delta_rotation_quaternion.normalized()[:]
    return UNTURNED if mode == "AXIS_ANGLE" else Euler(obj.delta_rotation_euler[:], mode).to_quaternion()[:]
