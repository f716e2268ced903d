"""Splits object matrices into a rigid pose, which is simulated, and a stretch, which goes into the shape."""

import math
from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core import Track
from ...core.inputs.checks import Floats
from ...core.math import quaternions
from ..findings import refusal
from .timeline import Series

ROUNDING = 2e-5  # a matrix of float32 numbers says nothing finer than this
FLAT = 1e-5  # of its other scales


def matrix_of(obj: Object) -> Floats:
    return np.array(obj.matrix_world, np.float64)


def nearest_rotations(linear: Floats) -> Floats:
    """The rotation of the polar decomposition. A mirroring matrix gives that of its negative."""
    u, _, vt = np.linalg.svd(linear)
    rotations = u @ vt
    return np.asarray(rotations * np.sign(np.linalg.det(rotations))[:, None, None])


def mirroring(obj: Object) -> Floats:
    return np.diag(np.where(np.multiply(obj.scale[:], obj.delta_scale[:]) < 0, -1.0, 1.0))


def is_sheet(obj: Object) -> bool:
    """Whether it is scaled to zero along one axis, and so still has an area."""
    return obj.scale[:].count(0) == 1 and bool(np.linalg.matrix_rank(np.nan_to_num(matrix_of(obj)[:3, :3])) == 2)


def _thickened(linear: Floats) -> Floats:
    """What is scaled to a sheet is taken to be very thin, so that it has a third axis."""
    normals = np.cross(np.roll(linear, -1, axis=2), np.roll(linear, -2, axis=2), axis=1)
    sizes = np.sqrt(np.linalg.norm(normals, axis=1, keepdims=True))
    return np.where(linear.any(axis=1, keepdims=True), linear, FLAT * normals / np.where(sizes, sizes, 1.0))


def problem_with(obj: Object, may_be_flat: bool = False) -> str:
    """Why no body can be made from this transform, if that is so."""
    matrix = obj.matrix_world
    if not math.isfinite(matrix.determinant() + sum(matrix.translation[:])):
        return "has a location, rotation or scale that is not a finite number"
    if not may_be_flat and (0 in obj.scale[:] or matrix.to_3x3().normalized().determinant() == 0):
        return "has zero scale on an axis"
    return ""


def split(objects: Sequence[Object]) -> tuple[Floats, Floats, Floats]:
    """Positions, quaternions and stretches, with matrix = translation · rotation · stretch.

    The stretch is the object's own scale exactly, if that explains the matrix, so that duplicates share a shape.
    """
    matrices = np.array([matrix_of(obj) for obj in objects])
    scales = np.array([obj.scale[:] for obj in objects]) * np.array([obj.delta_scale[:] for obj in objects])
    matrices[:, :3, :3] = _thickened(matrices[:, :3, :3])
    scales = np.where(scales, scales, np.linalg.norm(matrices[:, :3, :3], axis=1))
    unscaled = matrices[:, :3, :3] / np.where(scales, scales, 1.0)[:, None, :]
    rotations = nearest_rotations(unscaled)
    inherited = rotations.transpose(0, 2, 1) @ unscaled
    factors, is_even = even_scale(inherited)
    inherited[is_even] = factors[is_even, None, None] * np.eye(3)
    return matrices[:, :3, 3], quaternions.from_matrices(rotations), inherited * scales[:, None, :]


def even_scale(stretches: Floats) -> tuple[Floats, np.ndarray]:
    """The mean scale of each stretch, freed of rounding noise, and whether it is the same along all axes."""
    factors = np.trace(stretches, axis1=1, axis2=2) / 3
    is_even = np.abs(stretches - factors[:, None, None] * np.eye(3)).max(axis=(1, 2)) <= ROUNDING * np.abs(factors)
    return np.array([float(f"{factor:.6g}") for factor in factors]), is_even


def follow(obj: Object, series: Series, stretch: Floats, unit: float) -> tuple[Track, Floats]:
    """The track through a series of matrices, and the stretch that is left at each sample."""
    frames, matrices = series.arrays()
    if not np.isfinite(matrices).all():
        raise refusal(obj, "is animated to a location, rotation or scale that is not a finite number")
    linear = _thickened(matrices[:, :3, :3])
    # What is scaled to nothing has no rotation to speak of, and takes that with which it comes back.
    solid = np.flatnonzero(np.linalg.det(linear))
    donors = solid[solid.searchsorted(np.arange(len(frames))).clip(max=len(solid) - 1)] if len(solid) else slice(None)
    rotations = nearest_rotations(linear[donors] @ np.linalg.pinv(stretch))
    track = Track(frames, matrices[:, :3, 3] * unit, quaternions.from_matrices(rotations))
    return track, rotations.transpose(0, 2, 1) @ linear


def stands_still(track: Track) -> bool:
    return bool((track.positions == track.positions[0]).all() and (track.rotations == track.rotations[0]).all())


def differs(arrays: Floats, start: Floats) -> bool:
    return bool(np.abs(arrays - start).max() > ROUNDING * np.abs(start).max())
