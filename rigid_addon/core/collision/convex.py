"""Convex pieces: posing them, their farthest point in a direction, and the outline that they show that way."""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.formulas import LANES, formula, larger, select
from ..compiled.lanes import at_greatest
from ..compiled.lists import prefetch_items, resize
from ..math.algebra import (
    NO_BOX,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Box,
    Mat3,
    Vec3,
    centre,
    cross,
    dot,
    grown,
    square,
    union,
    unit,
)
from ..state.constants import ALIKE, CLIMB_FROM, LEVEL_CAP, RIM_POINTS, TIE
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import CAPSULE, CYLINDER, HULL, SPHERE, TRIANGLE, Collider, Convex

RIM_COSINE, RIM_SINE = math.cos(2 * math.pi / RIM_POINTS), math.sin(2 * math.pi / RIM_POINTS)


@inlined_kernel
def nth_axis(number: int) -> Vec3:
    return X_AXIS if number == 0 else Y_AXIS if number == 1 else Z_AXIS


@inlined_kernel
def own_vertex(scene: Scene, convex: Convex, vertex: int) -> Vec3:
    """In its body's frame."""
    return scene.vertices[vertex] * convex.scale


@kernel
def place_body(convex: Convex, collider: Collider, axes: Mat3, origin: Vec3, size: float) -> None:
    convex.kind, convex.axes, convex.origin = collider.kind, axes, origin
    convex.vertex = convex.piece = -1
    convex.middle, convex.tie = axes @ centre(collider.bounds) + origin, TIE * size
    convex.scale, convex.radius, convex.half_height = collider.scale, collider.round_radius, collider.half_height
    convex.padding = 0.0 if collider.kind == CYLINDER else collider.round_radius


@kernel
def choose_piece(scene: Scene, convex: Convex, collider: Collider, index: int, elapsed: float) -> None:
    if convex.piece == index:
        return
    convex.piece, convex.aim = index, ZERO
    if collider.kind == HULL:
        convex.hull = scene.hulls[collider.first_piece + index]
        if not 0 <= convex.vertex - convex.hull.first_vertex < convex.hull.vertex_count:
            convex.vertex = -1
    elif collider.kind == TRIANGLE:
        triangle = scene.triangles[collider.first_piece + index]
        for corner in range(3):
            point = own_vertex(scene, convex, triangle.vertices[corner])
            if collider.deforms:
                point += scene.vertex_velocities[triangle.vertices[corner]] * elapsed
            convex.corners[corner] = convex.axes @ point + convex.origin


@kernel
def fetch_hull(scene: Scene, search: Search, collider: Collider) -> None:
    """A small one whole, once in each look. A search would wait for its parts one after another."""
    number = collider.first_piece + collider.wrapper
    if collider.kind != HULL or search.fetched_in[number] == search.look:
        return
    hull, search.fetched_in[number] = scene.hulls[number], search.look
    if hull.vertex_count < CLIMB_FROM:
        prefetch_items(scene.quartets, hull.first_quartet, (hull.vertex_count + LANES - 1) // LANES)
        prefetch_items(scene.vertices, hull.first_vertex, hull.vertex_count)
        prefetch_items(scene.spoke_starts, hull.first_vertex, hull.vertex_count)
        prefetch_items(scene.faces, hull.first_face, hull.face_count)
        prefetch_items(scene.spokes, hull.first_corner, hull.corner_count)
        prefetch_items(scene.corners, hull.first_corner, hull.corner_count)


@kernel
def move_piece(convex: Convex, shift: Vec3) -> None:
    convex.origin += shift
    for corner in range(3 if convex.kind == TRIANGLE else 0):
        convex.corners[corner] += shift


@kernel
def triangle_normal(convex: Convex, towards: Vec3) -> Vec3:
    normal = unit(cross(convex.corners[1] - convex.corners[0], convex.corners[2] - convex.corners[0]))
    if square(normal) < 0.5:  # it has no area
        return unit(towards)
    return normal if dot(normal, towards) >= -convex.tie else -normal


@formula
def _higher(height: float, number: float, other_height: float, other_number: float) -> tuple[float, float]:
    return larger(height, other_height), select(other_height > height, other_number, number)


@inlined_kernel
def _scan(scene: Scene, convex: Convex, direction: Vec3, stride: int) -> int:
    """For the farthest of some vertices. Each counts as a little lower than the last, so the first wins a tie."""
    hull = convex.hull
    quartet = scene.quartets[hull.first_quartet]
    height, number = dot(quartet.point, direction) - quartet.number * convex.tie, quartet.number
    for index in range(
        hull.first_quartet + stride, hull.first_quartet + (hull.vertex_count + LANES - 1) // LANES, stride
    ):
        quartet = scene.quartets[index]
        here = dot(quartet.point, direction) - quartet.number * convex.tie
        height, number = _higher(height, number, here, quartet.number)
    return hull.first_vertex + int(at_greatest(height, number))


@inlined_kernel
def _climb(scene: Scene, convex: Convex, direction: Vec3) -> int:
    """To the farthest vertex, from the latest."""
    vertices, best, tie = scene.vertices, convex.vertex, convex.tie
    height = dot(vertices[best], direction) + tie
    start = -1
    while start != best:
        start = best
        for spoke in range(scene.spoke_starts[start], scene.spoke_starts[start + 1]):
            vertex = scene.spokes[spoke].tip
            here = dot(vertices[vertex], direction)
            best = vertex if here > height else best
            height = max(height, here + tie)
    return best


@inlined_kernel
def _farthest_vertex(scene: Scene, convex: Convex, direction: Vec3) -> int:
    direction = direction * convex.scale  # a tie is in metres
    if convex.hull.vertex_count < CLIMB_FROM:
        return _scan(scene, convex, direction, 1)
    if convex.vertex < 0:
        convex.vertex = _scan(scene, convex, direction, convex.hull.vertex_count // CLIMB_FROM + 1)
    return _climb(scene, convex, direction)


@kernel
def support(scene: Scene, convex: Convex, direction: Vec3) -> Vec3:
    """The farthest point in a direction, without the padding."""
    if convex.kind == TRIANGLE:
        first, second, third = convex.corners[0], convex.corners[1], convex.corners[2]
        best = first if dot(first - second, direction) > -convex.tie else second
        return best if dot(best - third, direction) > -convex.tie else third
    own = direction @ convex.axes
    if convex.kind == HULL:
        convex.vertex, convex.aim = _farthest_vertex(scene, convex, own), direction
        point = own_vertex(scene, convex, convex.vertex)
    else:
        point = Vec3(0.0, 0.0, convex.half_height if own.z > TIE else -convex.half_height)
        if convex.kind == CYLINDER:
            outward = Vec3(own.x, own.y, 0.0)
            point += unit(outward) * convex.radius if square(outward) > TIE**2 else ZERO
    return convex.axes @ point + convex.origin


@kernel
def bounding_box(scene: Scene, convex: Convex) -> Box:
    box = NO_BOX
    for side in range(6):
        point = support(scene, convex, (X_AXIS if side < 2 else Y_AXIS if side < 4 else Z_AXIS) * (side % 2 - 0.5))
        box = union(box, Box(point, point))
    return grown(box, convex.padding)


@kernel
def facing_face(scene: Scene, convex: Convex, direction: Vec3) -> int:
    """Only the faces round the farthest vertex can touch; all the others face away."""
    own = direction @ convex.axes
    if square(direction - convex.aim) > ALIKE:
        support(scene, convex, direction)
    best, alignment = 0, -2.0
    for spoke in range(scene.spoke_starts[convex.vertex], scene.spoke_starts[convex.vertex + 1]):
        face = scene.spokes[spoke].face
        here = dot(scene.faces[face].normal, own)
        best = face if here > alignment else best
        alignment = max(alignment, here + TIE)
    return best


@kernel
def facing_normal(scene: Scene, convex: Convex, direction: Vec3) -> Vec3:
    """The normal of the flat face that best faces a direction, or that direction on a round piece."""
    if convex.kind == HULL:
        return convex.axes @ scene.faces[facing_face(scene, convex, direction)].normal
    return triangle_normal(convex, direction) if convex.kind == TRIANGLE else direction


@kernel
def _outline_round(convex: Convex, direction: Vec3) -> None:
    outline, own, axis = convex.outline, direction @ convex.axes, convex.axes @ Z_AXIS
    outward = Vec3(own.x, own.y, 0.0)
    convex.outline_normal = ZERO
    if convex.kind == SPHERE:
        resize(outline, 1)
        outline[0] = convex.origin + direction * convex.padding
    elif convex.kind == CAPSULE or own.z**2 < 0.5 + TIE:
        side = (direction if convex.kind == CAPSULE else convex.axes @ unit(outward)) * convex.radius
        resize(outline, 2)
        outline[0] = convex.origin + side + axis * convex.half_height
        outline[1] = convex.origin + side - axis * convex.half_height
    else:
        normal = axis if own.z > 0 else -axis
        spoke = convex.axes @ (unit(outward) if square(outward) > LEVEL_CAP**2 else X_AXIS) * convex.radius
        resize(outline, RIM_POINTS)
        for corner in range(RIM_POINTS):
            outline[corner] = convex.origin + normal * convex.half_height + spoke
            spoke = spoke * RIM_COSINE + cross(normal, spoke) * RIM_SINE
        convex.outline_normal = normal


@kernel
def find_outline(scene: Scene, convex: Convex, direction: Vec3) -> None:
    """A polygon runs anticlockwise about its normal. A segment or a point has a zero normal."""
    outline = convex.outline
    if convex.kind == HULL:
        face = scene.faces[facing_face(scene, convex, direction)]
        axes, origin = convex.axes, convex.origin
        resize(outline, face.corner_count)
        for corner in range(face.corner_count):
            outline[corner] = axes @ own_vertex(scene, convex, scene.corners[face.first_corner + corner]) + origin
        convex.outline_normal = axes @ face.normal
    elif convex.kind == TRIANGLE:
        first, second, third = convex.corners[0], convex.corners[1], convex.corners[2]
        normal = unit(cross(second - first, third - first))
        if dot(normal, direction) < -TIE:
            second, third, normal = third, second, -normal
        resize(outline, 3)
        outline[0], outline[1], outline[2], convex.outline_normal = first, second, third, normal
    else:
        _outline_round(convex, direction)
