"""Feet on convex pieces: the point that is nearest a target, with the normal and the curvature there."""

from ..compiled.decorators import kernel
from ..math.algebra import NO_MATRIX, TINY, Z_AXIS, Vec3, across, cross, dot, norm, outer, square, unit
from ..math.curvature import tangent_plane
from ..state.constants import SHARP
from ..state.curved import Foot
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import CYLINDER, TRIANGLE, Convex
from .convex import find_outline
from .patches import step_on_patches


@kernel
def _on_edge(foot: Foot, point: Vec3, along: Vec3, outward: Vec3, bend: float, sharp: float) -> None:
    """`bend` is the edge's own curvature about the normal that it is given."""
    foot.point, foot.normal = point, unit(across(outward, along))
    over = cross(foot.normal, along)
    foot.curvature = outer(along, along) * bend + outer(over, over) * sharp


@kernel
def _on_polygon(convex: Convex, foot: Foot, target: Vec3, outward: Vec3, sharp: float) -> None:
    outline, normal, nearest = convex.outline, convex.outline_normal, 1e300
    foot.point, foot.normal, foot.curvature = target - normal * dot(target - outline[0], normal), normal, NO_MATRIX
    previous = outline[len(outline) - 1]
    for corner in range(0 if foot.is_on_plane else len(outline)):
        start, edge, previous = previous, outline[corner] - previous, outline[corner]
        share = min(max(dot(target - start, edge) / square(edge), 0.0), 1.0)
        point = start + edge * share
        if dot(target - start, cross(normal, edge)) < 0 and square(target - point) < nearest:
            nearest = square(target - point)
            if 0 < share < 1:
                _on_edge(foot, point, unit(edge), outward, 0.0, sharp)
            else:
                foot.point, foot.normal, foot.curvature = point, outward, tangent_plane(outward) * sharp


@kernel
def _on_capsule(convex: Convex, foot: Foot, target: Vec3) -> None:
    """A sphere is one of no length."""
    axis = convex.axes @ Z_AXIS
    height = dot(target - convex.origin, axis)
    core = convex.origin + axis * min(max(height, -convex.half_height), convex.half_height)
    foot.normal = unit(target - core)
    foot.point, around = core + foot.normal * convex.radius, tangent_plane(foot.normal)
    foot.curvature = (around - outer(axis, axis) if abs(height) < convex.half_height else around) * (1 / convex.radius)


@kernel
def _on_cylinder(convex: Convex, foot: Foot, target: Vec3, outward: Vec3, sharp: float) -> None:
    axis, offset = convex.axes @ Z_AXIS, target - convex.origin
    axis, spoke = axis if dot(offset, axis) > 0 else -axis, across(offset, axis)
    above, beside = dot(offset, axis) - convex.half_height, norm(spoke) - convex.radius
    spoke = spoke / (norm(spoke) + TINY)
    along = cross(axis, spoke)
    if min(above, beside) > 0:
        bend = dot(unit(across(outward, along)), spoke) / convex.radius
        _on_edge(foot, target - axis * above - spoke * beside, along, outward, bend, sharp)
    elif above > beside:
        foot.point, foot.normal, foot.curvature = target - axis * above, axis, NO_MATRIX
    else:
        foot.point, foot.normal = target - spoke * beside, spoke
        foot.curvature = outer(along, along) * (1 / convex.radius)


@kernel
def step_foot(scene: Scene, search: Search, convex: Convex, foot: Foot, target: Vec3, outward: Vec3) -> None:
    """The target lies a little outside the surface, in about the outward direction that is given."""
    if foot.is_smooth:
        step_on_patches(scene, search, convex, foot, target, outward)
    elif convex.kind <= TRIANGLE:
        find_outline(scene, convex, outward)
        _on_polygon(convex, foot, target, outward, SHARP / search.size)
    elif convex.kind == CYLINDER:
        _on_cylinder(convex, foot, target, outward, SHARP / search.size)
    else:
        _on_capsule(convex, foot, target)
