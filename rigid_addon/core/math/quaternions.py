"""Unit quaternions (w, x, y, z) in bulk. Components lie along the last axis, and the other axes broadcast."""

import numpy as np

from ..inputs.checks import Floats


def multiply(p: Floats, q: Floats) -> Floats:
    """The turn q followed by the turn p."""
    a, b, c, d = p[..., 0], p[..., 1], p[..., 2], p[..., 3]
    w, x, y, z = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    product = (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )
    return _joined(*product)


def inverse(q: Floats) -> Floats:
    return _joined(q[..., 0], -q[..., 1], -q[..., 2], -q[..., 3])


def rotate(q: Floats, v: Floats) -> Floats:
    # v' = v + w t + u × t, with u = (x, y, z) and t = 2 u × v
    w, x, y, z = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    a, b, c = v[..., 0], v[..., 1], v[..., 2]
    r, s, t = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return _joined(a + w * r + y * t - z * s, b + w * s + z * r - x * t, c + w * t + x * s - y * r)


def from_turn(turn: Floats) -> Floats:
    """From axis times angle."""
    half = np.linalg.norm(turn, axis=-1, keepdims=True) / 2
    return np.concatenate((np.cos(half), turn * np.sinc(half / np.pi) / 2), axis=-1)


def turn_between(start: Floats, end: Floats) -> Floats:
    """The shortest turn from one rotation to another, as axis times angle in world axes."""
    q = multiply(end, inverse(start))
    half = np.arctan2(np.linalg.norm(q[..., 1:], axis=-1, keepdims=True), np.abs(q[..., :1]))
    return np.asarray(np.copysign(2.0, q[..., :1]) * q[..., 1:] / np.sinc(half / np.pi))


def blend(start: Floats, end: Floats, share: float | Floats) -> Floats:
    """Part of the way from one rotation to another, turning steadily."""
    return multiply(from_turn(share * turn_between(start, end)), start)


def from_matrices(m: Floats) -> Floats:
    """From an array (n, 3, 3) of rotation matrices."""
    # Every row of 4 q qᵀ is a multiple of q, and the one with the largest diagonal entry rounds least.
    trace = np.trace(m, axis1=1, axis2=2)
    outer = np.empty((len(m), 4, 4))
    outer[:, 0, 0] = 1 + trace
    outer[:, 0, 1:] = outer[:, 1:, 0] = m[:, (2, 0, 1), (1, 2, 0)] - m[:, (1, 2, 0), (2, 0, 1)]
    outer[:, 1:, 1:] = m + m.transpose(0, 2, 1) + (1 - trace)[:, None, None] * np.eye(3)
    rows = outer[np.arange(len(m)), outer.diagonal(axis1=1, axis2=2).argmax(axis=1)]
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _joined(*components: Floats) -> Floats:
    """Each component stays in one piece in memory, which is what numpy is quick with."""
    joined = np.array(components)
    return joined.transpose(*range(1, joined.ndim), 0)
