"""Quaternions <-> the numbers of each of Blender's rotation modes, with no flips or jumps along a body's path.

Rows are the samples of many bodies, one body after another. `first[row]` is the row at which that body begins.
"""

import numpy as np

from ...core.inputs.checks import Floats, Indices
from ...core.math import quaternions

SINGULAR = 1e-4  # nearer than this to a pose in which an angle or axis means nothing, the previous one is kept


def to_quaternions(mode: str, values: Floats) -> Floats:
    if mode == "QUATERNION":
        return _unit(values, quaternions.from_turn(np.zeros(3)))
    if mode == "AXIS_ANGLE":
        return quaternions.from_turn(values[:, :1] * _unit(values[:, 1:], np.zeros(3)))
    (i, j, k), handedness = _axes(mode)
    x, y, z = values[:, i], handedness * values[:, j], values[:, k]
    a = np.sqrt(0.5) * np.sin(y / 2 + np.pi / 4) * np.exp(0.5j * (x - z))
    b = np.sqrt(0.5) * np.cos(y / 2 + np.pi / 4) * np.exp(0.5j * (x + z))
    q = np.empty((len(values), 4))
    q[:, 0], q[:, 1 + i] = a.real + b.real, a.imag + b.imag
    q[:, 1 + j], q[:, 1 + k] = handedness * (a.real - b.real), b.imag - a.imag
    return q


def from_quaternions(mode: str, q: Floats, first: Indices, starts: Floats) -> Floats:
    """`starts[row]` holds the numbers with which that row's body begins."""
    is_first = first == np.arange(len(q))
    q = q.copy()
    q[is_first] = to_quaternions(mode, starts[is_first])
    q = _without_flips(q, first)
    if mode == "QUATERNION":
        lengths = np.linalg.norm(starts, axis=1, keepdims=True)
        return q * np.where(lengths > 0, lengths, 1.0)
    if mode == "AXIS_ANGLE":
        return _axes_and_angles(q, first, is_first, starts)
    return _euler_angles(mode, q, first, is_first, starts)


def _euler_angles(mode: str, q: Floats, first: Indices, is_first: np.ndarray, starts: Floats) -> Floats:
    # For the order XYZ:  (w + y) + i (x − z) = √2 sin(Y/2 + π/4) exp(i (X − Z)/2)
    #                     (w − y) + i (x + z) = √2 cos(Y/2 + π/4) exp(i (X + Z)/2)
    # Both move smoothly. Letting their lengths go negative carries the angles straight through gimbal lock.
    (i, j, k), handedness = _axes(mode)
    w, x, y, z = q[:, 0], q[:, 1 + i], handedness * q[:, 1 + j], q[:, 1 + k]
    phases, lengths = [], []
    for number, sign in ((w + y) + 1j * (x - z), -1), ((w - y) + 1j * (x + z), 1):
        start = (starts[:, i] + sign * starts[:, k]) / 2
        phase = _held(np.where(is_first, start, np.angle(number)), is_first | (np.abs(number) > SINGULAR))
        phases.append(_unwrapped(phase, np.pi, first, start))
        lengths.append((number * np.exp(-1j * phases[-1])).real)
    tilt = _unwrapped(np.arctan2(*lengths), 2 * np.pi, first, handedness * starts[:, j] / 2 + np.pi / 4)
    angles = np.empty((len(q), 3))
    angles[:, i], angles[:, k] = phases[1] + phases[0], phases[1] - phases[0]
    angles[:, j] = handedness * (2 * tilt - np.pi / 2)
    return angles


def _axes_and_angles(q: Floats, first: Indices, is_first: np.ndarray, starts: Floats) -> Floats:
    axes = _unit(np.where(is_first[:, None], starts[:, 1:], q[:, 1:]), np.array([0.0, 1.0, 0.0]))
    axes = _without_flips(_held(axes, is_first | (np.linalg.norm(q[:, 1:], axis=1) > SINGULAR)), first)
    halves = np.arctan2((axes * q[:, 1:]).sum(axis=1), q[:, 0])
    return np.column_stack((2 * _unwrapped(halves, 2 * np.pi, first, starts[:, 0] / 2), axes))


def _axes(order: str) -> tuple[list[int], int]:
    """An order of the other handedness is XYZ seen in a mirror, which reverses the middle axis."""
    return ["XYZ".index(letter) for letter in order], 1 if order in "XYZXY" else -1


def _unit(vectors: Floats, if_zero: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1.0), if_zero)


def _held(values: Floats, is_known: np.ndarray) -> Floats:
    return values[np.maximum.accumulate(np.where(is_known, np.arange(len(values)), 0))]


def _without_flips(vectors: Floats, first: Indices) -> Floats:
    flips = np.cumsum(np.einsum("ij,ij->i", vectors, np.roll(vectors, 1, axis=0)) < 0)
    return np.asarray(vectors * (1 - 2 * ((flips - flips[first]) % 2))[:, None])


def _unwrapped(angles: Floats, period: float, first: Indices, start: Floats) -> Floats:
    turns = np.cumsum(np.round(np.diff(angles, prepend=0.0) / period))
    return np.asarray(start + angles - angles[first] - period * (turns - turns[first]))
