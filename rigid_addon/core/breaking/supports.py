"""What is left standing of a passive body."""

import numpy as np
from manifold3d import Manifold

from ..geometry.collider import Floats, Triangles
from ..geometry.hull import size_of
from ..geometry.parts import manifold_of
from ..geometry.topology import crosses, dots, lengths, units
from .fragment import Fragment

TOUCHING = 2e-3  # of a body's size: a support this near holds it
SUNK = 0.03  # of a piece's size: no deeper is made up for by its clearance
TETRAHEDRON = np.array([(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)])


def standing(body: Fragment, remainders: list[Fragment], surroundings: Floats) -> list[bool]:
    """Which remainders are held up. `surroundings` (n, 3, 3) are the corners of other passive bodies' triangles.

    Each separate part of the body is judged alone. If it touches its surroundings, what still does so stands. If it was
    placed in the air, its largest remainder does.
    """
    reach = TOUCHING * size_of(body.vertices)
    supports, solids = _thickened(near(body, surroundings), reach / 2), [remainder.solid() for remainder in remainders]
    stands = [_touches(solid, supports, reach) for solid in solids]
    parts = body.solid().decompose()
    for part in parts:
        if not _touches(part, supports, reach):
            volumes = [(solid ^ part if parts[1:] else solid).volume() for solid in solids]
            if max(volumes, default=0.0) > 0:
                stands[int(np.argmax(volumes))] = True
    return stands


def near(body: Fragment, corners: Floats) -> Floats:
    """Those of some triangles that may touch it."""
    reach = TOUCHING * size_of(body.vertices)
    low, high = body.vertices.min(axis=0) - reach, body.vertices.max(axis=0) + reach
    return corners[((corners.min(axis=1) < high) & (corners.max(axis=1) > low)).all(axis=1)]


def is_sunk(part: Fragment, exposed: Floats, corners: Floats) -> bool:
    """Whether a piece would start inside another body: the way to it from an exposed point goes in and not out."""
    if len(corners) == 0:
        return False
    offsets = part.vertices - part.mass.center
    tips = offsets[np.append(offsets.argmin(axis=0), offsets.argmax(axis=0))]
    ways, (a, b, c) = part.mass.center + (1 - SUNK) * tips - exposed, (corners - exposed).swapaxes(0, 1)
    # A way is u a + v b + w c. It crosses the triangle if all three are positive and they add up to more than 1.
    volumes = dots(a, crosses(b, c))
    weights = np.array([ways @ crosses(p, q).T for p, q in ((b, c), (c, a), (a, b))]) * np.sign(volumes)
    return bool((((weights > 0).all(axis=0) & (weights.sum(axis=0) > abs(volumes))).sum(axis=1) % 2).any())


def _touches(solid: Manifold, supports: Manifold, reach: float) -> bool:
    return not supports.is_empty() and bool(solid.min_gap(supports, reach) < reach)


def _thickened(corners: Floats, depth: float) -> Manifold:
    """A flat tetrahedron on each triangle, since a floor need not be a solid."""
    normals = crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    corners, normals = corners[lengths(normals) > 0], units(normals[lengths(normals) > 0])
    points = np.concatenate([corners, (corners.mean(axis=1) - depth * normals)[:, None]], axis=1)
    triangles = TETRAHEDRON + 4 * np.arange(len(corners))[:, None, None]
    return manifold_of(Triangles(points.reshape(-1, 3), triangles.reshape(-1, 3).astype(np.int32)))
