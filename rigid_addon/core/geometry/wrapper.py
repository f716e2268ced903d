"""The convex hull round a body's pieces. Most contacts of a body that is nearly convex are that hull's."""

from typing import NamedTuple

import numpy as np

from .collider import Hull, Hulls
from .hull import DENSE, convex_hull, noise_of, size_of
from .topology import Flags, dots

ON_PIECE = 1e-3  # of the size


class Wrapper(NamedTuple):
    hull: Hull
    is_lid: Flags  # by face: it lies on no one piece, and so may span a hollow


def wrapper_of(collider: Hulls) -> Wrapper | None:
    """None if it would need simplifying, since it would then not hold the pieces."""
    points = np.unique(np.concatenate([piece.vertices for piece in collider.hulls]), axis=0)
    if len(points) > DENSE:
        return None
    hull, slack = convex_hull(points, noise_of(points)), ON_PIECE * size_of(points)
    is_lid = np.ones(len(hull.normals), bool)
    for piece in collider.hulls:
        offsets = dots(piece.normals, piece.vertices[piece.face_vertices[piece.face_starts[:-1]]])
        is_within = (hull.vertices @ piece.normals.T < offsets + slack).all(axis=1)
        is_lid &= ~np.logical_and.reduceat(is_within[hull.face_vertices], hull.face_starts[:-1])
    return Wrapper(hull, is_lid)
