"""The normal of each fan of a smooth mesh, from a quadric through the two rings round it. An ellipsoid's is exact.

    z = a x + b y + c x² + d x y + e y² + f x z + g y z + h z²

The frame is that of a first guess, which the fit tilts by a and b.
"""

import math

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import TINY, Vec3, cross, dot, no_longer_than, norm, perpendicular, square, unit
from .collider import Floats
from .creases import Fans
from .points import row, store
from .topology import Flags, Integers, crosses, dots, following, lengths, sums_by, units

TERMS = 8
POLE = 64  # triangles: beyond a fan of more, as on a fine lathe, every fan would meet every other


def fan_normals(points: Floats, edges: Floats, face_normals: Floats, fans: Fans) -> Floats:
    """The arguments are by corner. The first guess is the mean of a fan's triangles, weighted by their angles."""
    behind = -edges[following(following(np.arange(len(edges))))]
    weights = np.arctan2(lengths(crosses(edges, behind)), dots(edges, behind)) * fans.counted
    guesses = units(sums_by(fans.of_corners, face_normals * weights[:, None]))
    places = np.empty_like(guesses)
    places[fans.of_corners] = points
    starts = np.append(0, np.cumsum(np.bincount(fans.of_corners)))
    triangles = fans.of_corners.reshape(-1, 3)[np.argsort(fans.of_corners, kind="stable") // 3]
    return _fitted(places, guesses, fans.pinned, starts, triangles)


@array_kernel
def _fitted(places: Floats, guesses: Floats, pinned: Flags, starts: Integers, triangles: Integers) -> Floats:
    """The triangles of each fan, as their three fans, begin at its start."""
    normals = np.empty((len(places), 3))
    rings, seen_by = np.empty(len(places), np.int64), np.empty(len(places), np.int64)
    sums = np.empty((TERMS + 1, TERMS + 1))
    for fan in range(len(places)):
        seen_by[fan] = -1
    for fan in range(len(places)):
        normal = row(guesses, fan)
        if not pinned[fan]:
            rings[0], seen_by[fan] = fan, fan
            count = _widen(rings, 1, fan, starts, triangles, seen_by)
            for place in range(1, count):
                if starts[rings[place] + 1] - starts[rings[place]] <= POLE:
                    count = _widen(rings, count, rings[place], starts, triangles, seen_by)
            normal = unit(normal - _tilt(places, guesses, rings, count, sums))
        store(normals, fan, normal)
    return normals


@unfused_kernel
def _widen(rings: Integers, count: int, fan: int, starts: Integers, triangles: Integers, seen_by: Integers) -> int:
    """Adds a fan's neighbours to the rings, which begin with their hub, and returns the new count."""
    for triangle in range(starts[fan], starts[fan + 1]):
        for corner in range(3):
            other = triangles[triangle, corner]
            if seen_by[other] != rings[0]:
                rings[count], seen_by[other], count = other, rings[0], count + 1
    return count


@unfused_kernel
def _tilt(places: Floats, guesses: Floats, rings: Integers, count: int, sums: Floats) -> Vec3:
    """a x̂ + b ŷ by least squares, with each equation divided by its chord's length squared."""
    hub, up = row(places, rings[0]), row(guesses, rings[0])
    east = perpendicular(up)
    north, scale, spread, scatter = cross(up, east), 0.0, 0.0, Vec3(TINY, 0.0, TINY)
    for place in range(1, count):
        turn = row(guesses, rings[place]) - up
        x, y = dot(turn, east), dot(turn, north)
        scale += norm(row(places, rings[place]) - hub) / (count - 1)
        spread, scatter = max(spread, norm(turn)), scatter + Vec3(x * x, x * y, y * y)
    _set_prior(sums, scatter / (scatter.x + scatter.z))
    for place in range(1, count):
        chord = (row(places, rings[place]) - hub) / scale
        x, y, z, weight = dot(chord, east), dot(chord, north), dot(chord, up), 1 / (square(chord) + 1e-12) ** 2
        terms = (x * x, math.sqrt(2.0) * x * y, y * y, x * z, y * z, z * z, x, y, z)  # √2: alike for any x̂
        for i in range(TERMS + 1):
            sums[TERMS, i] = terms[i]  # a spare row, which is quicker to index than a tuple
        for i in range(TERMS):
            weighted = sums[TERMS, i] * weight
            for j in range(i, TERMS + 1):
                sums[i, j] += weighted * sums[TERMS, j]
    a, b = _last_two_unknowns(sums)
    return no_longer_than(east * a + north * b, spread)  # a fit to noise may say anything


@unfused_kernel
def _set_prior(sums: Floats, scatter: Vec3) -> None:
    """The rings may leave the quadric open: a cone's two rims also lie on a barrel. So a normal tilts less readily in a
    direction in which its neighbours' hardly turn, by the inverse square of their scatter (xx, xy, yy).
    """
    for i in range(TERMS):
        for j in range(TERMS + 1):
            sums[i, j] = 0.0
        sums[i, i] = 1e-8 if i < 3 else 1e-5  # at an open edge, a parabola is likelier than a twisted quadric
    xx, xy, yy = scatter.x + 1e-4, scatter.y, scatter.z + 1e-4
    stiffness = 2e-6 / (xx * yy - xy * xy) ** 2
    sums[6, 6], sums[7, 7] = stiffness * (yy * yy + xy * xy), stiffness * (xx * xx + xy * xy)
    sums[6, 7] = -stiffness * xy * (xx + yy)


@unfused_kernel
def _last_two_unknowns(sums: Floats) -> tuple[float, float]:
    """Gaussian elimination on the upper half of symmetric equations, whose right side is the last column."""
    for pivot in range(TERMS - 1):
        for i in range(pivot + 1, TERMS):
            factor = sums[pivot, i] / sums[pivot, pivot]
            for j in range(i, TERMS + 1):
                sums[i, j] -= factor * sums[pivot, j]
    b = sums[7, 8] / sums[7, 7]
    return (sums[6, 8] - sums[6, 7] * b) / sums[6, 6], b
