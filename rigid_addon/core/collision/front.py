"""Where a walk down a large tree starts. The way down is long and hardly changes, so a pair keeps the nodes that lie
round its smaller body: its front. Most triangles in that are then set aside four at a time.
"""

import math

from ..compiled.decorators import PIECES, kernel, task_for
from ..compiled.formulas import LANES, either, formula, larger, select, smaller
from ..compiled.lanes import in_lane
from ..compiled.lists import append, one_more, resize
from ..compiled.spread import consecutive
from ..math.algebra import (
    NO_BOX,
    Box,
    Mat3,
    Vec3,
    cross,
    dot,
    grown,
    largest,
    overhang,
    scaled,
    square,
    swept,
    union,
    unit,
)
from ..state.constants import CLIMB_FROM, ROOM, STEPS_AHEAD
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import HULL, TRIANGLE, Collider
from .bvh import list_nodes
from .convex import bounding_box, choose_piece, own_vertex, triangle_normal
from .gjk import nearest_on_triangle, separate
from .pairs import colliders_of

WIDEST_FRONT = 32  # nodes


@kernel
def wrap_up(scene: Scene, search: Search, b: Collider) -> Box:
    """Returns b's box, and leaves a few points whose hull, once padded, holds b."""
    resize(search.cloud, 0)
    if b.wrapper >= 0:
        choose_piece(scene, search.b, b, b.wrapper, 0.0)
    if b.wrapper < 0 or b.kind != HULL or search.b.hull.vertex_count >= CLIMB_FROM:
        append(search.cloud, search.origin)
        search.cloud_padding = b.radius
        return bounding_box(scene, search.b) if b.wrapper >= 0 else grown(Box(search.origin, search.origin), b.radius)
    hull, axes, origin, box, search.cloud_padding = search.b.hull, search.axes, search.origin, NO_BOX, 0.0
    resize(search.cloud, hull.vertex_count)
    for number in range(hull.vertex_count):
        search.cloud[number] = point = axes @ own_vertex(scene, search.b, hull.first_vertex + number) + origin
        box = union(box, Box(point, point))
    return box


@kernel
def cover_with_front(scene: Scene, search: Search, pair: Pair, a: Collider, b: Collider, needed: Box) -> None:
    if not a.deforms and overhang(scaled(needed, 1 / a.scale), pair.front_box) <= 0:
        return
    pair.front_box = scaled(grown(swept(needed, search.travel * STEPS_AHEAD), ROOM * b.radius), 1 / a.scale)
    list_nodes(a.tree, pair.front_box, WIDEST_FRONT, search.stack, search.slices)
    resize(pair.front, 0)
    for node in search.slices:
        outpost, piece = one_more(pair.front), ~a.tree[node].child
        is_triangle = a.kind == TRIANGLE and piece >= 0 and not a.deforms
        outpost.node, outpost.triangle = node, a.first_piece + piece if is_triangle else -1
        for corner in range(3):
            outpost.vertices[corner] = scene.triangles[outpost.triangle].vertices[corner] if is_triangle else 0


@formula
def _gap_along(direction: Vec3, bottom: float, corners: Mat3) -> float:
    """A direction that has come out as zero tells nothing."""
    return select(square(direction) > 0.5, bottom - largest(corners @ direction), -math.inf)


@formula
def _clearance(gap: float, direction: Vec3, travel: Vec3) -> float:
    return gap + smaller(dot(travel, direction), 0.0)


@kernel
def sift_front(scene: Scene, search: Search, pair: Pair, a: Collider) -> None:
    """Bounds each triangle's gap from below, along its normal and along the line from it to b's middle."""
    middle, vertices = search.b.middle, scene.vertices
    resize(search.least_gaps, len(pair.front) + LANES)
    for start in range(0, len(pair.front), LANES):
        numbers = pair.front[consecutive(start, len(pair.front))].vertices
        corners = Mat3(vertices[numbers[0]], vertices[numbers[1]], vertices[numbers[2]]) * a.scale
        offsets = Mat3(middle - corners.x, middle - corners.y, middle - corners.z)
        normal = cross(corners.y - corners.x, corners.z - corners.x)
        normal = unit(normal * dot(normal, offsets.x))
        way = unit(nearest_on_triangle(offsets.x, offsets.y, offsets.z)[0] @ offsets)
        above, beside = dot(search.cloud[0], normal), dot(search.cloud[0], way)
        for point in search.cloud:
            above, beside = smaller(above, dot(point, normal)), smaller(beside, dot(point, way))
        above = _gap_along(normal, above - search.cloud_padding, corners)
        beside = _gap_along(way, beside - search.cloud_padding, corners)
        clearances = larger(_clearance(above, normal, search.travel), _clearance(beside, way, search.travel))
        gaps = either(clearances - search.margin, math.inf, larger(above, beside))
        for lane in range(LANES):
            search.least_gaps[start + lane] = in_lane(gaps, lane)


@task_for(PIECES)
def check_front(scene: Scene, search: Search, pair: Pair, _first: int, _last: int) -> None:
    """Notes whether b, as the search poses it, is known to be farther than the margin from every triangle."""
    a, b = colliders_of(scene, pair)
    search.is_clear = not a.deforms and overhang(scaled(wrap_up(scene, search, b), 1 / a.scale), pair.front_box) <= 0
    if search.is_clear:
        sift_front(scene, search, pair, a)
    for place in range(len(pair.front)):
        search.is_clear &= pair.front[place].triangle >= 0
        if search.is_clear and search.least_gaps[place] < math.inf:
            choose_piece(scene, search.a, a, pair.front[place].triangle - a.first_piece, 0.0)
            search.simplex.count, up = 0, triangle_normal(search.a, search.b.middle - search.a.corners[0])
            search.is_clear = separate(scene, search, up, 0.0)[1] > search.margin
