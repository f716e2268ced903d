"""The manifolds between two bodies, of which one or both are trees of pieces: one for each leader among them."""

import math

from ..compiled.decorators import PIECES, kernel, task_for
from ..math.algebra import (
    ZERO,
    Vec3,
    cross,
    dot,
)
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import Collider, Convex
from .clipping import face_each_other, propose_points
from .convex import choose_piece
from .gjk import closing_travel
from .manifolds import begin_manifold, finish_manifold
from .pairs import colliders_of
from .piece_pairs import find_piece_pairs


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
def _make_manifold(scene: Scene, search: Search, pair: Pair, first: int, a: Collider, b: Collider) -> None:
    index = search.order[first]
    leader = search.piece_pairs[index]
    normal, carried_by_b, surface_velocity = leader.normal, False, ZERO
    far_enough = search.margin + closing_travel(search, normal)
    begin_manifold(search, leader.slide, leader.piece_a, leader.piece_b)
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
        propose_points(scene, search, normal, from_b, piece_pair.gap if piece_pair.witnessed else math.inf, far_enough)
    finish_manifold(search, pair, normal, carried_by_b, surface_velocity)


@task_for(PIECES)
def collide_concave(scene: Scene, search: Search, pair: Pair, _first: int, _last: int) -> None:
    a, b = colliders_of(scene, pair)
    find_piece_pairs(scene, search, pair, a, b)
    for place in range(len(search.order)):
        if search.piece_pairs[search.order[place]].leader == search.order[place]:
            _make_manifold(scene, search, pair, place, a, b)
