"""Which normal each two pieces of concave bodies take.

A normal that points out of an inner edge would trip a sliding body. So pairs of pieces are taken nearest first, and one
that a nearer one's plane already separates follows that leader into its manifold.
"""

from ..compiled.decorators import kernel
from ..compiled.lists import append
from ..math.algebra import (
    ZERO,
    Vec3,
    across,
    dot,
    square,
)
from ..state.constants import FLUSH, GRAZE
from ..state.scene import Scene
from ..state.search import PiecePair, Search
from ..state.shapes import Collider
from .arrival import advance_to_arrival, covering_normal, slide_before_landing
from .convex import choose_piece, facing_normal
from .gjk import closing_travel, gap_along


@kernel
def _unhidden_normal(
    scene: Scene, search: Search, piece_pair: PiecePair, leader: PiecePair, a: Collider, b: Collider
) -> Vec3:
    """A closest point that lies under the leader's plane is on an inner edge, where the true normal is the face's."""
    height, slack = dot(piece_pair.on_a - leader.on_a, leader.normal), GRAZE * search.size
    if a.piece_count > 1 and height < slack:
        return facing_normal(scene, search.a, leader.normal)
    if b.piece_count > 1 and height + piece_pair.gap * dot(piece_pair.normal, leader.normal) > leader.gap - slack:
        return -facing_normal(scene, search.b, -leader.normal)
    return piece_pair.normal


@kernel
def _slide_on_to_face(search: Search, piece_pair: PiecePair) -> Vec3:
    """A face that stands in for an inner edge is met only after b has slid on to it."""
    closing = closing_travel(search, piece_pair.normal)
    if closing <= max(piece_pair.gap, 0.0):
        return ZERO
    return across(search.travel, piece_pair.normal) * ((1 + max(piece_pair.gap, 0.0) / closing) / 2)


@kernel
def _choose_normal(scene: Scene, search: Search, piece_pair: PiecePair, a: Collider, b: Collider) -> None:
    """For a new leader."""
    normal = covering_normal(scene, search, piece_pair.normal)
    if square(normal):
        search.refinement.is_level = True
        piece_pair.normal, piece_pair.gap, piece_pair.witnessed = normal, gap_along(scene, search, normal), False
        piece_pair.slide = slide_before_landing(search, normal, piece_pair.gap)
        return
    for other in search.leaders:
        leader = search.piece_pairs[other]
        normal = _unhidden_normal(scene, search, piece_pair, leader, a, b)
        if dot(normal, piece_pair.normal) < FLUSH:
            gap = gap_along(scene, search, normal)
            if gap > min(leader.gap, 0.0) - GRAZE * search.size:
                piece_pair.normal, piece_pair.gap, piece_pair.witnessed = normal, gap, False
                piece_pair.slide = _slide_on_to_face(search, piece_pair)
                return
    normal = piece_pair.normal
    if closing_travel(search, normal) <= piece_pair.gap:
        return
    is_face_of_a = a.piece_count > 1 and dot(facing_normal(scene, search.a, normal), normal) > FLUSH
    if not (is_face_of_a or (b.piece_count > 1 and dot(facing_normal(scene, search.b, -normal), -normal) > FLUSH)):
        search.witness = piece_pair.on_a
        normal, gap, slide = advance_to_arrival(scene, search, normal, piece_pair.gap)
        if gap > 0:
            piece_pair.normal, piece_pair.gap, piece_pair.slide, piece_pair.on_a = normal, gap, slide, search.witness


@kernel
def follow_a_leader(scene: Scene, search: Search, index: int, a: Collider, b: Collider) -> None:
    piece_pair, leaders, slack = search.piece_pairs[index], search.leaders, GRAZE * search.size
    for other in leaders:
        if dot(search.piece_pairs[other].normal, piece_pair.normal) > FLUSH:
            piece_pair.leader = other
            return
    choose_piece(scene, search.a, a, piece_pair.piece_a, search.elapsed)
    choose_piece(scene, search.b, b, piece_pair.piece_b, search.elapsed)
    for other in leaders:
        leader = search.piece_pairs[other]
        if gap_along(scene, search, leader.normal) > leader.gap - slack:
            piece_pair.leader, piece_pair.witnessed = other, False
            return
    _choose_normal(scene, search, piece_pair, a, b)
    piece_pair.leader = index
    append(leaders, index)
