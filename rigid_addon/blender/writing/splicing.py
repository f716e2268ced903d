"""Joins the first frames of one bake's keys to the rest of another's."""

from typing import NamedTuple

import numpy as np

from ..channels import channel_names
from ..marking import Blow
from ..takeover.authorship import Keys
from . import rotations
from .sampling import Samples, curve_points


class Kept(NamedTuple):
    """Of an earlier bake."""

    frame: int  # the last
    keys: dict[int, Keys]  # by body
    blows: list[Blow]


def spliced(earlier: Keys, later: Keys, mode: str, frame: int) -> Keys:
    """The two have the same pose at that frame, though its numbers may differ by rounding and by whole turns."""
    names = channel_names(mode)
    frames = np.unique(np.concatenate([points[points[:, 0] > frame, 0] for points in later.values()] + [[frame]]))
    joint = np.array([np.interp(frame, *earlier[name].T) for name in names])
    values = np.column_stack([np.interp(frames, *later[name].T) for name in names])
    is_unchanged, first = values == values[0], np.zeros(len(frames), np.intp)
    is_unchanged[:, 3:] = is_unchanged[:, 3:].all(axis=1, keepdims=True)
    turns = rotations.to_quaternions(mode, values[:, 3:])
    values[:, 3:] = rotations.from_quaternions(mode, turns, first, np.tile(joint[3:], (len(frames), 1)))
    samples, values = Samples(first, frames, values[:, :3], turns), np.where(is_unchanged, joint, values)
    return {
        name: np.vstack((earlier[name][earlier[name][:, 0] < frame], *curve_points(samples, column, 0)))
        for name, column in zip(names, values.T)
    }
