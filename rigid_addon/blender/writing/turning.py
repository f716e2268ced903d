"""Turns a body's keys through one of its symmetries. The simulation never hears of it, so its input stays the same."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core import Shape
from ...core.inputs.checks import Floats
from ...core.math import quaternions
from ...core.symmetries import symmetries_of
from ..channels import Channels, channel_names
from ..curves import animated_paths
from ..reading.placement import Placement
from ..takeover.authorship import Keys
from . import rotations
from .sampling import Batch, Samples

CENTRED = 1e-5  # of a body's radius: an origin as near as this to the centre is on it, but for rounding


def one_way_setting(obj: Object) -> str:
    """The name of a setting for which it matters which way round the body is, if it has one."""
    names = "surface_velocity", "follow_rotation"
    return next((n for n in names if np.any(getattr(obj.koma, n)) or f"koma.{n}" in animated_paths(obj)), "")


def holds(obj: Object, start: Channels, shape: Shape) -> bool:
    """Whether the object has been landed, and has neither been moved nor lost that symmetry since."""
    landing = obj.koma_landing
    if not landing.is_turned or Channels.stored_in(landing.start) != start or one_way_setting(obj):
        return False
    return symmetries_of(shape).include(np.array(landing.turn))


def shift(shape: Shape, turn: Floats) -> Floats:
    """m, in the body's axes: how far its origin moves when it is turned about its centre."""
    centre = symmetries_of(shape).centre
    offset = centre - quaternions.rotate(turn, centre)
    return np.asarray(offset * (np.linalg.norm(offset) > CENTRED * np.sqrt(shape.principal_moments.sum())))


def turned(keys: Keys, placed: Placement, shape: Shape, turn: Floats) -> Keys:
    """In the parent's space, so it does not matter how that moves."""
    mode, turn = placed.start.mode, turn / np.linalg.norm(turn)
    frames = np.unique(np.concatenate([points[:, 0] for points in keys.values()])).astype(float)
    values = np.column_stack([np.interp(frames, *keys[name].T) for name in channel_names(mode)])
    # q' = q S  and  x' = x + q (c − S c)
    own = rotations.to_quaternions(mode, values[:, 3:])
    q = quaternions.multiply(np.array(placed.delta_rotation), own)
    x = values[:, :3] * placed.metres_per_unit + quaternions.rotate(q, shift(shape, turn))
    start = (*(x[0] / placed.metres_per_unit).tolist(), *_numbers(mode, quaternions.multiply(own[0], turn)))
    batch = Batch([replace(placed, start=Channels(mode, start), parent=None, delta_location=(0, 0, 0))])
    samples = Samples(np.zeros(len(frames), int), frames, x, quaternions.multiply(q, turn))
    return batch.keys(*batch.refined(samples, [shape]), 0)[placed.body]


def _numbers(mode: str, q: Floats) -> tuple[float, ...]:
    """Of a rotation in this mode, to full precision: the end of a path that begins unturned."""
    unturned = np.array([(1.0, 0, 0, 0) if mode == "QUATERNION" else (0.0, 0, 0, 0)] * 2)
    return tuple(rotations.from_quaternions(mode, np.array([q, q]), np.zeros(2, int), unturned)[1].tolist())
