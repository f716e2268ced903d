"""From a normal to contact points: where the outlines of two pieces overlap, seen along it."""

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import one_more, resize
from ..compiled.records import List
from ..math.algebra import ZERO, Vec3, across, cross, dot, square
from ..state.constants import FLUSH, GRAZE, PARALLEL, SKIN, STEEP, TIE, TOUCH
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import HULL, Convex
from .convex import find_outline, own_vertex


@kernel
def face_each_other(scene: Scene, search: Search, normal: Vec3) -> tuple[Vec3, bool]:
    """Finds both outlines. Returns the normal, made exact if it is a face's, and whether b's face is the squarer."""
    find_outline(scene, search.a, normal)
    find_outline(scene, search.b, -normal)
    on_a, on_b = dot(search.a.outline_normal, normal), -dot(search.b.outline_normal, normal)
    if on_b > on_a + 1e-12:
        return -search.b.outline_normal if on_b > FLUSH else normal, True
    return search.a.outline_normal if on_a > FLUSH else normal, False


@kernel
def _clip(source: List[Vec3], target: List[Vec3], corner: Vec3, inward: Vec3) -> None:
    """One stage of Sutherland and Hodgman's method, for a polygon, a segment or a point."""
    count, kept = len(source), 0
    resize(target, 2 * count + 1)
    previous = source[count - 1] if count else corner
    corner -= inward * TIE  # a point on the line is inside
    was = dot(previous - corner, inward)
    for index in range(count):
        point = source[index]
        depth = dot(point - corner, inward)
        # Both points are written and then kept or not, since the processor could not foresee a branch.
        target[kept] = previous + (point - previous) * (was / (was - depth))
        kept += ((depth < 0) != (was < 0)) & ((count > 2) | (index == 1))
        target[kept] = point
        kept += depth >= 0
        previous, was = point, depth
    resize(target, kept)


@inlined_kernel
def propose(search: Search, on_a: Vec3, gap: float) -> None:
    candidate = one_more(search.candidates)
    candidate.on_a, candidate.gap = on_a, gap
    candidate.piece_a, candidate.piece_b = search.a.piece, search.b.piece


@kernel
def _covers(outline: List[Vec3], point: Vec3, outward: Vec3) -> bool:
    previous, is_outside = outline[len(outline) - 1], False
    for corner in outline:
        is_outside |= dot(point - corner, cross(outward, corner - previous)) < -TIE * square(corner - previous)
        previous = corner
    return not is_outside


@kernel
def _propose_neighbours(
    scene: Scene, search: Search, from_b: bool, outward: Vec3, slide: Vec3, far_enough: float
) -> None:
    """A tumbling hull may land on any vertex next to its lowest, and not all are on its facing face."""
    base, guest = (search.b, search.a) if from_b else (search.a, search.b)
    plane = base.outline_normal / dot(base.outline_normal, outward)
    # Two heights of a vertex, each as a plane in the guest's own frame: its gap, and its depth behind the facing face.
    rise, level = plane @ guest.axes, dot(guest.origin + slide - base.outline[0], plane)
    facing, face_level = guest.outline_normal @ guest.axes, dot(guest.outline[0] - guest.origin, guest.outline_normal)
    for spoke in range(scene.spoke_starts[guest.vertex], scene.spoke_starts[guest.vertex + 1]):
        vertex = own_vertex(scene, guest, scene.spokes[spoke].tip)
        gap = dot(vertex, rise) + level
        if (gap < far_enough) & (face_level - dot(vertex, facing) > TOUCH * search.size):
            point = guest.axes @ vertex + guest.origin
            if _covers(base.outline, point + slide, outward):
                propose(search, point if from_b else point - outward * gap, gap)


@kernel
def _clip_to(search: Search, base: Convex, guest: Convex, outward: Vec3, slide: Vec3) -> List[Vec3]:
    """The part of the guest's outline that is over the base's, once it has slid."""
    source, target, spare = guest.outline, search.polygon, search.clipped
    previous = base.outline[len(base.outline) - 1]
    for corner in base.outline:
        inward = cross(outward, corner - previous) if len(base.outline) > 2 else previous - corner
        _clip(source, target, corner - slide, inward)
        source, target, spare, previous = target, spare, target, corner
    return source


@kernel
def _measure_flush_area(search: Search, polygon: List[Vec3], outward: Vec3) -> None:
    for corner in range(2, len(polygon)):
        search.area += abs(dot(cross(polygon[corner - 1] - polygon[0], polygon[corner] - polygon[0]), outward)) / 2


@kernel
def _base_plane(base: Convex, guest: Convex, outward: Vec3) -> Vec3:
    """The normal of the plane through the base's outline that gaps are measured from, or zero if there is none."""
    if len(base.outline) > 2:
        return base.outline_normal
    if len(base.outline) < 2 or len(guest.outline) != 2:
        return ZERO
    along, other = base.outline[1] - base.outline[0], across(guest.outline[1] - guest.outline[0], outward)
    if square(cross(across(along, outward), other)) > PARALLEL * square(along) * square(other):
        return ZERO
    return outward - along * (dot(along, outward) / square(along))


@kernel
def propose_points(scene: Scene, search: Search, normal: Vec3, from_b: bool, gap: float, far_enough: float) -> None:
    """Adds candidates from the two outlines, as they will overlap once b has slid.

    `gap` is that at search.witness, which is added if the outlines miss it; pass infinity if there is no witness.
    """
    base, guest = (search.b, search.a) if from_b else (search.a, search.b)
    outward, slide = (-normal, -search.slide) if from_b else (normal, search.slide)
    plane, lowest, highest = _base_plane(base, guest, outward), 1e300, -1e300
    if dot(plane, outward) > STEEP:
        plane /= dot(plane, outward)
        polygon = _clip_to(search, base, guest, outward, slide)
        for point in polygon:
            here = dot(point + slide - base.outline[0], plane)
            lowest, highest = min(lowest, here), max(highest, here)
            if here < far_enough:
                propose(search, point if from_b else point - normal * here, here)
        if highest < SKIN * search.size:
            _measure_flush_area(search, polygon, outward)
        if guest.kind == HULL and far_enough > 2 * SKIN * search.size:
            _propose_neighbours(scene, search, from_b, outward, slide, far_enough)
        search.sides = max(search.sides, min(len(polygon), len(search.b.outline)))
    if lowest > gap + GRAZE * search.size:
        propose(search, search.witness, gap)
