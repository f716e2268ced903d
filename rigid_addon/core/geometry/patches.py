"""The curved surface that a smooth mesh shows: a cubic patch on each triangle, after Vlachos and others' PN triangles.

    x(w) = Σ wᵢ pᵢ + Σ oᵢⱼ (wᵢ² wⱼ + w₀ w₁ w₂ / 2)

The offset oᵢⱼ turns the edge from corner i to corner j into the tangent plane at i. Patches that share an edge share
its offsets, so the surface has no cracks, and it passes through every vertex.
"""

import numpy as np

from ..compiled.decorators import array_kernel, unfused_kernel
from ..math.algebra import ZERO, Vec3, across, cross, dot, norm, unit
from ..state.constants import GENTLE
from .collider import Floats, Patches, Triangles
from .creases import Fans
from .hull import noise_of, size_of
from .normals import fan_normals
from .points import row, store
from .topology import Flags, Integers, area_vectors, compacted, dots, following, groups, lengths, units

MOST_BULGE = 0.02  # of the mesh's size: a patch that stands farther off its triangle would be seen to, and stays flat
STEEPEST = 0.5  # offset over edge: more would round off the tip of a cone
FEW_STRAIGHT = 0.05  # of the edges, by their lengths squared
DISTINCT = 0.05  # the sine from which the normals on two sides of an edge tell which way it runs


def patches_on(mesh: Triangles, fans: Fans) -> Patches:
    corners = np.arange(mesh.triangles.size)
    points, noise = mesh.vertices[mesh.triangles.ravel()], noise_of(compacted(mesh.vertices, mesh.triangles).vertices)
    edges, face_normals = points[following(corners)] - points, units(area_vectors(mesh.vertices, mesh.triangles))
    normals = fan_normals(points, edges, (face_normals * fans.signs[:, None]).repeat(3, axis=0), fans)
    is_level = fans.is_level.repeat(3)
    normals = np.where(is_level[:, None], face_normals.repeat(3, axis=0), normals[fans.of_corners])
    offsets = _offsets(edges, normals, is_level, fans.opposites, noise / 16).reshape(2, -1, 3, 3)
    size = size_of(points)
    would_show = (_bulges(offsets, face_normals) > MOST_BULGE * size).repeat(3)
    offsets[:, (would_show | would_show[fans.opposites[0]]).reshape(-1, 3)] = 0
    is_flat = abs(np.einsum("etki,ti->tek", offsets, face_normals)).max(axis=(1, 2)) < 10 * noise
    bulges = _by_region(_bulges(offsets, face_normals), fans)
    rulings, is_rounded = _straight_lines(edges, offsets, size)
    twins, is_held_flat = fans.twins.reshape(-1, 3), bool(would_show.any())
    return Patches(mesh.vertices, mesh.triangles, offsets, twins, is_flat, rulings, bulges, is_held_flat, is_rounded)


def _by_region(bulges: Floats, fans: Fans) -> Floats:
    """For each patch, the greatest of all that it is smoothly joined to."""
    regions = groups(len(fans.pinned), fans.of_corners[::3].repeat(2), fans.of_corners.reshape(-1, 3)[:, 1:].ravel())
    regions, greatest = regions[fans.of_corners[::3]], np.zeros(len(regions))
    np.maximum.at(greatest, regions, bulges)
    return greatest[regions]


def _straight_lines(edges: Floats, offsets: Floats, size: float) -> tuple[Floats, bool]:
    """Each patch's ruling, and whether there are few. An edge of length l curves by |o₀ + o₁| / l²."""
    squares = dots(edges, edges)
    straight = squares * (lengths(offsets.sum(axis=0).reshape(-1, 3)) * size < GENTLE * squares)
    longest = np.arange(0, len(edges), 3) + straight.reshape(-1, 3).argmax(axis=1)
    return units(edges[longest]) * (straight[longest, None] > 0), bool(straight.sum() < FEW_STRAIGHT * squares.sum())


@array_kernel
def _offsets(edges: Floats, normals: Floats, is_level: Flags, opposites: Integers, noise: float) -> Floats:
    """At the start and at the end of each half-edge. The arguments are by corner."""
    offsets = np.empty((2 * len(edges), 3))
    for start in range(len(edges)):
        for end in range(2):
            own, other = start - start % 3 + (start + end) % 3, opposites[end, start]
            edge, weight = row(edges, start) * (1.0 - 2 * end), 1.0 + is_level[own] - is_level[other]
            offset = _offset(edge, row(normals, own), row(normals, other), weight)
            store(offsets, end * len(edges) + start, offset if noise < norm(offset) < STEEPEST * norm(edge) else ZERO)
    return offsets


@unfused_kernel
def _offset(edge: Vec3, normal: Vec3, opposite: Vec3, weight: float) -> Vec3:
    """A sharp edge runs where the tangent planes of its two sides meet, so that a rim curves too.

    Any other runs in their mean, in which the first has this weight out of 2.
    """
    meeting, opposite = cross(normal, opposite), opposite if dot(normal, opposite) > 0 else -opposite
    mean = unit(normal * weight + opposite * (2 - weight))
    return -across(edge, unit(meeting)) if norm(meeting) > DISTINCT else -mean * dot(mean, edge)


def _bulges(offsets: Floats, face_normals: Floats) -> Floats:
    """How far each patch stands off its triangle, at its middle or along an edge."""
    start, end = offsets.reshape(2, -1, 3)
    of_edges = np.maximum(lengths(2 * start + end), lengths(start + 2 * end)).reshape(-1, 3).T / 12
    return np.maximum.reduce([*of_edges, abs(np.einsum("etki,ti->t", offsets, face_normals)) / 18])


def split_in_four(patches: Patches) -> Triangles:
    """A mesh with the patches' volume. Its new vertices stand a third too far out, to offset its facets."""
    corners, twins = patches.vertices[patches.triangles], patches.twins.ravel()
    middles = ((corners + corners[:, [1, 2, 0]]) / 2 + patches.offsets.sum(axis=0) / 6).reshape(-1, 3)
    own = np.arange(len(twins))
    kept, numbers = np.unique(np.where(twins < 0, own, np.minimum(own, twins)), return_inverse=True)
    six = np.hstack([patches.triangles, len(patches.vertices) + numbers.reshape(-1, 3)])
    triangles = six[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    return Triangles(np.vstack([patches.vertices, middles[kept]]), np.ascontiguousarray(triangles, np.int32))
