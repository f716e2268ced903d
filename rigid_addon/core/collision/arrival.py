"""The normal of a speculative contact.

Such a contact is a plane without end. One that leans on an edge stands in the way of a body that would have cleared the
edge, so the plane is taken where the body arrives, or from a surface that the edge lies flush with.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import append, resize
from ..compiled.records import List
from ..math.algebra import ZERO, Vec3, across, dot, norm, square
from ..state.constants import FLUSH, GRAZE, MOST_ADVANCES, SKIN
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import HULL, Convex
from .convex import facing_face, facing_normal, move_piece, own_vertex, support
from .gjk import closing_travel, gap_along, separate


@kernel
def slide_before_landing(search: Search, normal: Vec3, gap: float) -> Vec3:
    """How far b goes along a plane before it comes down on it."""
    closing = closing_travel(search, normal)
    return across(search.travel, normal) * (gap / closing) if closing > gap > GRAZE * search.size else ZERO


@kernel
def covering_normal(scene: Scene, search: Search, normal: Vec3) -> Vec3:
    """That of a cover which one piece has a face in and the other lies over, or zero."""
    slack = GRAZE * search.size
    for cover in search.covers:
        piece, up = (search.a, cover.normal) if cover.covers_a else (search.b, -cover.normal)
        is_level = dot(cover.normal, normal) > FLUSH and search.refinement.bulge == 0  # a seed may yet go over the edge
        if is_level or abs(dot(support(scene, piece, up) - cover.point, up)) > slack:
            continue
        is_flat = piece.padding == 0 and dot(facing_normal(scene, piece, up), up) > FLUSH
        if is_flat and gap_along(scene, search, cover.normal) > min(cover.gap, 0.0) - slack:
            return cover.normal
    return ZERO


@inlined_kernel
def _is_among(numbers: List[int], number: int) -> bool:
    found = False
    for each in numbers:
        found |= each == number
    return found


@kernel
def _skimmed_face(scene: Scene, search: Search, hull: Convex, outward: float, normal: Vec3, nearest: Vec3) -> Vec3:
    if hull.kind != HULL:
        return ZERO
    slack, facing = GRAZE * search.size, scene.faces[facing_face(scene, hull, normal * outward)]
    own_nearest, own_travel = (nearest - hull.origin) @ hull.axes, search.travel @ hull.axes * outward
    tried = search.stack
    resize(tried, 0)
    for corner in range(facing.first_corner, facing.first_corner + facing.corner_count):
        vertex = scene.corners[corner]
        to_corner = own_vertex(scene, hull, vertex) - own_nearest
        for spoke in range(scene.spoke_starts[vertex], scene.spoke_starts[vertex + 1]):
            number = scene.spokes[spoke].face
            own = scene.faces[number].normal
            if max(dot(to_corner, own), -dot(own_travel, own)) < slack and not _is_among(tried, number):
                face = hull.axes @ own * outward
                if dot(face, normal) < FLUSH and gap_along(scene, search, face) > closing_travel(search, face) - slack:
                    return face
                append(tried, number)
    return ZERO


@kernel
def skimming_normal(scene: Scene, search: Search, normal: Vec3, gap: float) -> Vec3:
    """That of a face at the witness which the other piece only skims, as it does from one tile to the next, or zero."""
    if closing_travel(search, normal) <= max(gap, 0.0) + GRAZE * search.size:
        return ZERO
    face = _skimmed_face(scene, search, search.a, 1.0, normal, search.witness)
    return face if square(face) else _skimmed_face(scene, search, search.b, -1.0, normal, search.witness + normal * gap)


@kernel
def advance_to_arrival(scene: Scene, search: Search, normal: Vec3, gap: float) -> tuple[Vec3, float, Vec3]:
    """The normal where b will meet a or pass it, the gap along that now, and how far b will have slid by then.

    A fast body may cross the plane that separates it now and still miss. So b is moved up to that plane and separated
    again until it arrives or is seen to pass: conservative advancement.
    """
    if norm(slide_before_landing(search, normal, gap)) < SKIN * search.size:
        return normal, gap, ZERO
    share = 0.0
    for _ in range(MOST_ADVANCES):
        closing = closing_travel(search, normal)
        if gap < GRAZE * search.size or closing * (1 - share) <= gap:
            break
        share += gap / closing
        move_piece(search.b, search.travel * (gap / closing))
        search.simplex.count = 0
        normal, gap = separate(scene, search, normal, math.inf)
    move_piece(search.b, search.travel * -share)
    slide = across(search.travel, normal) * share
    search.witness -= slide
    return normal, gap - dot(search.travel, normal) * share, slide
