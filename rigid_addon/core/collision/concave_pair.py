"""The manifolds between two bodies, of which one or both are trees of pieces.

Each two near pieces give a normal. A normal that points out of an inner edge would trip a sliding body, so the pairs
are taken nearest first, and one that a nearer one's plane already separates joins that one's manifold.
"""

import math

from ..compiled.decorators import kernel
from ..compiled.lists import append, one_more, pop, resize
from ..math.algebra import (
    ZERO,
    Box,
    Vec3,
    across,
    box_gap,
    centre,
    cross,
    dot,
    grown,
    intersection,
    largest,
    placed,
    swept,
    unit,
)
from ..math.sorting import sort_by
from ..state.constants import GRAZE, TOUCH
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import PiecePair, Search
from ..state.shapes import TRIANGLE, Collider, Convex
from .clipping import FLUSH, face_each_other, propose_points
from .convex import bounding_box, choose_piece, facing_normal, triangle_normal
from .gjk import closing_travel, gap_along, separate_afresh
from .manifolds import SAME_MANIFOLD, begin_manifold, finish_manifold

THIN = 0.25  # of the size: how far a thin body may have slipped through a triangle and still be brought back


@kernel
def _first_guess(scene: Scene, search: Search, towards_b: Vec3) -> Vec3:
    if search.a.kind != TRIANGLE and search.b.kind != TRIANGLE:
        return unit(towards_b)
    flat = search.a if search.a.kind == TRIANGLE else search.b
    if search.a.kind != search.b.kind:
        towards_b = towards_b + (search.a.middle - flat.corners[0] if search.a.kind == TRIANGLE else ZERO)
        towards_b = towards_b + (flat.corners[0] - search.b.middle if search.b.kind == TRIANGLE else ZERO)
    guess = triangle_normal(flat, towards_b)
    for old in search.old_manifolds:
        before = search.axes @ old.own_normal if old.carried_by_b else old.own_normal
        if dot(before, guess) < -SAME_MANIFOLD and gap_along(scene, search, -guess) > -THIN * search.size:
            return -guess
    return guess


@kernel
def _meet(scene: Scene, search: Search, a: Collider, b: Collider, piece_a: int, piece_b: int) -> None:
    choose_piece(scene, search.a, a, piece_a, search.elapsed)
    choose_piece(scene, search.b, b, piece_b, search.elapsed)
    guess = _first_guess(scene, search, search.b.middle - search.a.middle)
    normal, gap = separate_afresh(scene, search, guess, 0.0)
    if gap > search.margin + closing_travel(search, normal):
        return
    piece_pair = one_more(search.piece_pairs)
    piece_pair.piece_a, piece_pair.piece_b, piece_pair.normal, piece_pair.gap = piece_a, piece_b, normal, gap
    piece_pair.on_a, piece_pair.witnessed = search.witness, True
    # Of pairs that are equally near, one that is square to a triangle is the surest.
    append(search.ranks, gap - (TOUCH * search.size if dot(normal, guess) > FLUSH else 0.0))


@kernel
def _tight_box(scene: Scene, search: Search, b: Collider) -> Box:
    if b.piece_count > 1 or b.kind == TRIANGLE:
        return grown(Box(search.origin, search.origin), b.radius)
    choose_piece(scene, search.b, b, 0, 0.0)
    return bounding_box(scene, search.b)


@kernel
def _find_piece_pairs(scene: Scene, search: Search, a: Collider, b: Collider) -> None:
    """Walks the two trees together. A convex body is a tree of one leaf."""
    stack, travel = search.stack, search.motion.linear * search.horizon
    whole = box_b = reach_b = _tight_box(scene, search, b)
    boxed = -1
    resize(search.piece_pairs, 0)
    resize(search.ranks, 0)
    resize(stack, 0)
    append(stack, 0)
    while len(stack):
        nodes = pop(stack)
        node_a, node_b = nodes >> 32, nodes & 0xFFFFFFFF
        own_box_b, child_b = b.tree[node_b].box, b.tree[node_b].child
        if node_b != boxed:
            box_b = intersection(placed(own_box_b, search.axes, search.origin), whole)
            reach_b, boxed = grown(swept(box_b, travel), search.margin), node_b
        box_a, child_a = a.tree[node_a].box, a.tree[node_a].child
        if box_gap(box_a, reach_b) > 0:
            continue
        if child_a < 0 and child_b < 0:
            search.a.middle, search.b.middle = centre(box_a), search.axes @ centre(own_box_b) + search.origin
            _meet(scene, search, a, b, ~child_a, ~child_b)
        elif child_a < 0 or (child_b >= 0 and largest(box_b.high - box_b.low) > largest(box_a.high - box_a.low)):
            append(stack, node_a << 32 | child_b)
            append(stack, node_a << 32 | child_b + 1)
        else:
            for child in range(child_a, child_a + 2):
                if box_gap(a.tree[child].box, reach_b) <= 0:
                    append(stack, child << 32 | node_b)


@kernel
def _sort_nearest_first(search: Search) -> None:
    resize(search.order, len(search.ranks))
    for index in range(len(search.ranks)):
        search.order[index] = index
    sort_by(search.ranks, search.order, 0, len(search.ranks))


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
def _follow_a_leader(scene: Scene, search: Search, index: int, a: Collider, b: Collider) -> None:
    piece_pair, leaders, slack = search.piece_pairs[index], search.stack, GRAZE * search.size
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
    for other in leaders:
        leader = search.piece_pairs[other]
        normal = _unhidden_normal(scene, search, piece_pair, leader, a, b)
        if dot(normal, piece_pair.normal) < FLUSH:
            gap = gap_along(scene, search, normal)
            if gap > min(leader.gap, 0.0) - slack:
                piece_pair.normal, piece_pair.gap, piece_pair.witnessed = normal, gap, False
                break
    piece_pair.leader = index
    append(leaders, index)


@kernel
def _surface_velocity(scene: Scene, convex: Convex, collider: Collider, piece: int, point: Vec3) -> Vec3:
    """Of a deforming triangle, at its point nearest to the one given."""
    velocity, total = ZERO, 1e-300
    if not collider.deforms:
        return velocity
    normal = cross(convex.corners[1] - convex.corners[0], convex.corners[2] - convex.corners[0])
    for corner in range(3):
        facing = cross(convex.corners[(corner + 1) % 3] - point, convex.corners[(corner + 2) % 3] - point)
        weight = max(dot(facing, normal), 0.0)
        velocity += scene.vertex_velocities[scene.triangles[collider.first_piece + piece].vertices[corner]] * weight
        total += weight
    return convex.axes @ velocity / total


@kernel
def _slide_before_landing(search: Search, piece_pair: PiecePair) -> Vec3:
    """A face that stands in for an inner edge is met only after b has slid on to it."""
    closing = closing_travel(search, piece_pair.normal)
    if piece_pair.witnessed or closing <= max(piece_pair.gap, 0.0):
        return ZERO
    return across(search.motion.linear, piece_pair.normal) * (
        search.horizon * (1 + max(piece_pair.gap, 0.0) / closing) / 2
    )


@kernel
def _make_manifold(scene: Scene, search: Search, pair: Pair, first: int, a: Collider, b: Collider) -> None:
    index = search.order[first]
    leader = search.piece_pairs[index]
    normal, carried_by_b, surface_velocity = leader.normal, False, ZERO
    slide, far_enough = _slide_before_landing(search, leader), search.margin + closing_travel(search, normal)
    begin_manifold(search)
    for place in range(first, len(search.order)):
        piece_pair = search.piece_pairs[search.order[place]]
        if piece_pair.leader != index:
            continue
        choose_piece(scene, search.a, a, piece_pair.piece_a, search.elapsed)
        choose_piece(scene, search.b, b, piece_pair.piece_b, search.elapsed)
        exact, from_b = face_each_other(scene, search, normal)
        if place == first:
            normal, carried_by_b = exact, from_b
            surface_velocity = _surface_velocity(scene, search.b, b, piece_pair.piece_b, piece_pair.on_a)
            surface_velocity -= _surface_velocity(scene, search.a, a, piece_pair.piece_a, piece_pair.on_a)
        search.witness = piece_pair.on_a
        propose_points(
            scene, search, normal, from_b, piece_pair.gap if piece_pair.witnessed else math.inf, far_enough, slide
        )
    finish_manifold(search, pair, normal, carried_by_b, surface_velocity)


@kernel
def collide_concave(scene: Scene, search: Search, pair: Pair, a: Collider, b: Collider) -> None:
    _find_piece_pairs(scene, search, a, b)
    _sort_nearest_first(search)
    resize(search.stack, 0)
    pair.searched_gap = search.margin
    for index in search.order:
        pair.searched_gap = min(pair.searched_gap, search.piece_pairs[index].gap)
        _follow_a_leader(scene, search, index, a, b)
    for place in range(len(search.order)):
        if search.piece_pairs[search.order[place]].leader == search.order[place]:
            _make_manifold(scene, search, pair, place, a, b)
