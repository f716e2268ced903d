"""Volume, centre of mass and inertia, integrated exactly over triangles."""

from dataclasses import dataclass

import numpy as np

from ..compiled.decorators import array_kernel
from .collider import Floats, Indices
from .vectors import along, area_vector, dot, length, minus, row, store


@dataclass(frozen=True, eq=False)
class MassProperties:
    volume: float  # m³
    center: Floats  # m, in the mesh's axes
    moments: Floats  # m²: principal moments of inertia per kilogram
    axes: Floats  # a proper rotation whose columns are the principal axes


@array_kernel
def _integrate(
    vertices: Floats, triangles: Indices, solid_count: int, thickness: float
) -> tuple[float, Floats, Floats]:
    """Sums simplices: a tetrahedron from a common apex for each solid triangle, the triangle itself for a sheet.

    Over a simplex of n corners pᵢ and measure V, with s = Σ pᵢ:
        ∫ p = V s / n        ∫ p pᵀ = V (Σ pᵢ pᵢᵀ + s sᵀ) / (n (n + 1))
    """
    apex = row(vertices, triangles[0, 0])  # on the mesh, so that a distant origin costs no precision
    volume, first = 0.0, (0.0, 0.0, 0.0)
    squares = products = (0.0, 0.0, 0.0)  # xx yy zz, and yz zx xy
    for triangle in range(len(triangles)):
        a = minus(row(vertices, triangles[triangle, 0]), apex)
        b = minus(row(vertices, triangles[triangle, 1]), apex)
        c = minus(row(vertices, triangles[triangle, 2]), apex)
        normal, s = area_vector(vertices, triangles, triangle), along(along(a, 1.0, b), 1.0, c)
        measure, n = (dot(normal, a) / 6, 4) if triangle < solid_count else (thickness * length(normal) / 2, 3)
        volume, first, weight = volume + measure, along(first, measure / n, s), measure / (n * (n + 1))
        for x, y, z in (a, b, c, s):
            squares = along(squares, weight, (x * x, y * y, z * z))
            products = along(products, weight, (y * z, z * x, x * y))

    # I = trace(C) 1 − C, where C is the covariance of the mass about its centre
    centre, inertia = np.empty(3), np.empty((3, 3))
    x, y, z = along((0.0, 0.0, 0.0), 1 / volume, first)
    centre[0], centre[1], centre[2] = along(apex, 1.0, (x, y, z))
    xx, yy, zz = along((-x * x, -y * y, -z * z), 1 / volume, squares)
    yz, zx, xy = along((y * z, z * x, x * y), -1 / volume, products)
    if abs(yz) + abs(zx) + abs(xy) < 1e-13 * (xx + yy + zz):
        yz = zx = xy = 0.0  # rounding must not turn a cube's principal axes away from its edges
    for axis, values in enumerate(((yy + zz, xy, zx), (xy, zz + xx, yz), (zx, yz, xx + yy))):
        store(inertia, axis, values)
    return volume, centre, inertia


def mass_properties(vertices: Floats, triangles: Indices, solid_count: int, thickness: float = 0.0) -> MassProperties:
    """The first `solid_count` triangles enclose a solid; the rest are sheets of the given thickness (m)."""
    volume, centre, inertia = _integrate(vertices, triangles, solid_count, thickness)
    moments, axes = np.linalg.eigh(inertia)
    if np.linalg.det(axes) < 0:
        axes[:, 2] *= -1
    return MassProperties(volume, centre, moments, axes)
