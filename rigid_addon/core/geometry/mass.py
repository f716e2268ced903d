"""Volume, centre of mass and inertia, integrated exactly over triangles."""

from dataclasses import dataclass

import numpy as np

from ..compiled.decorators import array_kernel
from ..compiled.formulas import formula
from ..math.algebra import ZERO, Vec3, cross, dot, norm, times
from .collider import Floats, Indices
from .points import area_vector, row, store


@dataclass(frozen=True, eq=False)
class MassProperties:
    volume: float  # m³
    center: Floats  # m, in the mesh's axes
    moments: Floats  # m²: principal moments of inertia per kilogram
    axes: Floats  # a proper rotation whose columns are the principal axes


@formula
def _mixed_products(p: Vec3) -> Vec3:
    return Vec3(p.y * p.z, p.z * p.x, p.x * p.y)


@array_kernel
def _integrate(
    vertices: Floats, triangles: Indices, solid_count: int, thickness: float
) -> tuple[float, Floats, Floats]:
    """Sums simplices: a tetrahedron from a common apex for each solid triangle, the triangle itself for a sheet.

    Over a simplex of n corners pᵢ and measure V, with s = Σ pᵢ:
        ∫ p = V s / n        ∫ p pᵀ = V (Σ pᵢ pᵢᵀ + s sᵀ) / (n (n + 1))
    """
    apex = row(vertices, triangles[0, 0])  # on the mesh, so that a distant origin costs no precision
    volume, first = 0.0, ZERO
    squares = products = ZERO  # xx yy zz, and yz zx xy
    for triangle in range(len(triangles)):
        a = row(vertices, triangles[triangle, 0]) - apex
        b = row(vertices, triangles[triangle, 1]) - apex
        c = row(vertices, triangles[triangle, 2]) - apex
        normal, s = area_vector(vertices, triangles, triangle), a + b + c
        measure, n = (dot(normal, a) / 6, 4) if triangle < solid_count else (thickness * norm(normal) / 2, 3)
        volume, first, weight = volume + measure, first + s * (measure / n), measure / (n * (n + 1))
        for p in (a, b, c, s):
            squares, products = squares + times(p, p) * weight, products + _mixed_products(p) * weight

    # I = trace(C) 1 − C, where C is the covariance of the mass about its centre
    centre, inertia, mean = np.empty((1, 3)), np.empty((3, 3)), first / volume
    store(centre, 0, apex + mean)
    spread, mixed = squares / volume - times(mean, mean), _mixed_products(mean) - products / volume
    xx, yy, zz, yz, zx, xy = spread.x, spread.y, spread.z, mixed.x, mixed.y, mixed.z
    if abs(yz) + abs(zx) + abs(xy) < 1e-13 * (xx + yy + zz):
        yz = zx = xy = 0.0  # rounding must not turn a cube's principal axes away from its edges
    store(inertia, 0, Vec3(yy + zz, xy, zx))
    store(inertia, 1, Vec3(xy, zz + xx, yz))
    store(inertia, 2, Vec3(zx, yz, xx + yy))
    return volume, centre[0], inertia


def mass_properties(vertices: Floats, triangles: Indices, solid_count: int, thickness: float = 0.0) -> MassProperties:
    """The first `solid_count` triangles enclose a solid; the rest are sheets of the given thickness (m)."""
    volume, centre, inertia = _integrate(vertices, triangles, solid_count, thickness)
    moments, axes = np.linalg.eigh(inertia)
    x, y, z = (Vec3(*each) for each in axes.tolist())
    if dot(cross(x, y), z) < 0:
        axes[:, 2] *= -1
    return MassProperties(volume, centre, moments, axes)
