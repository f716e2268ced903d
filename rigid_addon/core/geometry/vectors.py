"""Vectors as tuples, which compiled code keeps in registers."""

import math

from ..compiled.decorators import kernel
from .collider import Floats, Indices

Vector = tuple[float, float, float]


@kernel
def row(points: Floats, index: int) -> Vector:
    return points[index, 0], points[index, 1], points[index, 2]


@kernel
def store(points: Floats, index: int, a: Vector) -> None:
    points[index, 0], points[index, 1], points[index, 2] = a


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def along(a: Vector, distance: float, b: Vector) -> Vector:
    """a + distance b"""
    return a[0] + distance * b[0], a[1] + distance * b[1], a[2] + distance * b[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def length(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@kernel
def unit(a: Vector) -> Vector:
    """Zero stays zero."""
    return along((0.0, 0.0, 0.0), 1 / max(length(a), 1e-300), a)


@kernel
def area_vector(points: Floats, triangles: Indices, triangle: int) -> Vector:
    """The triangle's normal times twice its area."""
    a = row(points, triangles[triangle, 0])
    return cross(minus(row(points, triangles[triangle, 1]), a), minus(row(points, triangles[triangle, 2]), a))


@kernel
def bounds(points: Floats, start: int, end: int) -> tuple[Vector, Vector]:
    """The centre and the half sides of the box round points[start:end]."""
    low = high = row(points, start)
    for index in range(start, end):
        x, y, z = row(points, index)
        low = min(low[0], x), min(low[1], y), min(low[2], z)
        high = max(high[0], x), max(high[1], y), max(high[2], z)
    half = along((0.0, 0.0, 0.0), 0.5, minus(high, low))
    return along(low, 1.0, half), half
