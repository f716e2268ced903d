"""Which edges of a mesh that is shaded smooth lie within a curved surface, and which faces are to stay flat.

Creases cut the triangles round a vertex into *fans*, each of which has one normal. Corner 3 t + k is corner k of
triangle t, and also stands for the half-edge that leaves it.
"""

from dataclasses import dataclass

import numpy as np

from .collider import Floats, Triangles
from .topology import (
    Flags,
    HalfEdges,
    Integers,
    area_vectors,
    crosses,
    dots,
    following,
    groups,
    lengths,
    sums_by,
    units,
)

CREASE = np.radians(40)  # an edge that bends more is sharp, however it is shaded
TIP = 0.75 * CREASE  # four quads that meet in no crease lean less
COPLANAR = 1e-4  # rad
PLATE = 5.0  # times the area of a facet in the same fan: so large a facet is meant to be flat


@dataclass(frozen=True, eq=False)
class Fans:
    of_corners: Integers  # numbered from 0
    twins: Integers  # the other half-edge on the same edge, or -1
    opposites: Integers  # (2, corners): at each end of a half-edge, the corner across it, or its own if there is none
    signs: Floats  # by triangle: ±1, which turns all normals to one side
    counted: Flags  # by corner: its triangle has a say in its fan's normal
    pinned: Flags  # by fan: its normal is that of a flat face, and is not fitted
    is_level: Flags  # by triangle: it is in a plane that has vertices of its own, and must stay in it


def find_fans(mesh: Triangles, is_smooth: Flags, noise: float, deforms: bool) -> Fans:
    """`is_smooth` is by half-edge. A mesh that deforms may bend where it begins flat."""
    half, count = HalfEdges.of(mesh.triangles), len(mesh.triangles)
    one, other = half.pairs()
    left, right, is_flipped = one // 3, other // 3, half.starts[one] == half.starts[other]
    sides = groups(
        2 * count, np.append(left, left + count), np.append(right + count * is_flipped, right + count * ~is_flipped)
    )
    signs = np.where(sides[:count] <= sides[count:], 1.0, -1.0)

    vectors = area_vectors(mesh.vertices, mesh.triangles)
    areas, normals = lengths(vectors), units(vectors) * signs[:, None]
    bends = np.arctan2(lengths(crosses(normals[left], normals[right])), dots(normals[left], normals[right]))
    spans = lengths(mesh.vertices[half.ends[one]] - mesh.vertices[half.starts[one]])
    is_flat = (bends < COPLANAR) | (bends * np.minimum(areas[left], areas[right]) < noise * spans)
    is_soft = is_smooth[one] & is_smooth[other] & (bends < CREASE)
    facets = groups(count, left[is_flat], right[is_flat])
    spans_a_curve = _mean_lengths(facets, normals, areas) < np.cos(10 * COPLANAR)  # by slivers, round a fine pole
    is_flat &= (bends < COPLANAR) | ~spans_a_curve[left]
    facets = groups(count, left[is_flat], right[is_flat])
    rises = mesh.vertices[half.ends[following(other)]] - mesh.vertices[half.starts[one]]
    is_convex, bent = dots(rises, normals[left]) < 0, is_soft & ~is_flat
    is_soft[bent] = _follows_a_curve(facets[left[bent]], facets[right[bent]], is_convex[bent], count)
    is_level = _have_inner_vertices(half, facets, np.append(one[is_flat], other[is_flat])) & (not deforms)
    is_soft &= is_flat | ~(is_level[left] & is_level[right])

    corners, twins = np.arange(3 * count), np.full(3 * count, -1)
    twins[one], twins[other], opposites = other, one, np.array([corners, following(corners)])
    for own, twin in (one, other), (other, one):
        opposites[:, own] = np.where(is_flipped, (twin, following(twin)), (following(twin), twin))
    soft = one[is_soft]
    labels = groups(3 * count, np.append(soft, following(soft)), opposites[:, soft].ravel())
    fans = np.unique(np.where(_are_tips(labels, normals.repeat(3, axis=0)), corners, labels), return_inverse=True)[1]
    counted, pinned = _pin_plates(fans, facets.repeat(3), np.bincount(facets, areas))
    return Fans(fans, twins, opposites, signs, counted, pinned, is_level)


def _mean_lengths(facets: Integers, normals: Floats, areas: Floats) -> Floats:
    """By triangle, that of its facet's mean normal, which is 1 in a plane."""
    sums = sums_by(facets, normals * areas[:, None])
    return np.asarray(lengths(sums)[facets] / (np.bincount(facets, areas)[facets] + 1e-300))


def _are_tips(labels: Integers, normals: Floats) -> Flags:
    """By corner. At the tip of a cone the triangles lean far from their mean, and each keeps its own normal."""
    means = units(sums_by(labels, normals))
    return np.asarray(np.bincount(labels, dots(means[labels], normals) > np.cos(TIP))[labels] == 0)


def _have_inner_vertices(half: HalfEdges, facets: Integers, flat: Integers) -> Flags:
    """By triangle, whether its facet has a vertex at which all half-edges are among the flat ones."""
    is_inner = np.ones(half.starts.max() + 1, bool)
    is_inner[np.delete(half.starts, flat)] = is_inner[np.delete(half.ends, flat)] = False
    return np.asarray(np.bincount(facets.repeat(3), is_inner[half.starts])[facets] > 0)


def _follows_a_curve(these: Integers, those: Integers, is_convex: Flags, count: int) -> Flags:
    """Of bent edges between facets. A curve takes two facets in a row that each bend one way at two of their sides.

    So a ramp that leads from a floor to a platform is none.
    """
    sides = np.append(2 * these + is_convex, 2 * those + is_convex)
    distinct = np.unique(sides << 32 | np.append(those, these)) >> 32
    turns = (np.bincount(distinct, minlength=2 * count).reshape(-1, 2) > 1).any(axis=1)
    both, is_curved = turns[these] & turns[those], np.zeros(count, bool)
    is_curved[these[both]] = is_curved[those[both]] = True
    return is_curved[these] | is_curved[those]


def _pin_plates(fans: Integers, facets: Integers, areas: Floats) -> tuple[Flags, Flags]:
    """A fan that touches a plate counts only its largest facets. Fans and facets are by corner."""
    own, largest, smallest = areas[facets], np.zeros(fans.max() + 1), np.full(fans.max() + 1, np.inf)
    np.maximum.at(largest, fans, own)
    np.minimum.at(smallest, fans, own)
    is_plate = np.bincount(facets, own > PLATE * smallest[fans]) > 0
    pinned = np.bincount(fans, is_plate[facets]) > 0
    return ~pinned[fans] | (2 * own > largest[fans]), pinned
