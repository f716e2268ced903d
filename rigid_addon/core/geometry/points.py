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
def triple(table: Indices, index: int) -> tuple[int, int, int]:
    """Adding 0 widens them. A kernel that is passed both widths of integer is compiled twice."""
    return table[index, 0] + 0, table[index, 1] + 0, table[index, 2] + 0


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


@unfused_kernel
def crossing(points: Floats, heights: Floats, start: int, end: int) -> Vec3:
    """The point where an edge passes height 0."""
    share = heights[start] / (heights[start] - heights[end])
    return row(points, start) + (row(points, end) - row(points, start)) * share
