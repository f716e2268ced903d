"""The rows of an array of points, as vectors."""

from ..compiled.decorators import unfused_kernel
from ..math.algebra import NO_BOX, Box, Vec3, cross, union
from .collider import Floats, Indices


@unfused_kernel
def row(points: Floats, index: int) -> Vec3:
    return Vec3(points[index, 0], points[index, 1], points[index, 2])


@unfused_kernel
def store(points: Floats, index: int, a: Vec3) -> None:
    points[index, 0], points[index, 1], points[index, 2] = a.x, a.y, a.z


@unfused_kernel
def area_vector(points: Floats, triangles: Indices, triangle: int) -> Vec3:
    """The triangle's normal times twice its area."""
    a = row(points, triangles[triangle, 0])
    return cross(row(points, triangles[triangle, 1]) - a, row(points, triangles[triangle, 2]) - a)


@unfused_kernel
def bounds(points: Floats, start: int, end: int) -> tuple[Vec3, Vec3]:
    """The centre and the half sides of the box round points[start:end]."""
    box = NO_BOX
    for index in range(start, end):
        box = union(box, Box(row(points, index), row(points, index)))
    half = (box.high - box.low) * 0.5
    return box.low + half, half
