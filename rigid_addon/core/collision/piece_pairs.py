"""The pairs of pieces that matter between two bodies, found nearest first by walking their trees together.

A contact keeps its bodies from coming any nearer along its normal, so whatever lies well behind a leader's plane is
left out, a branch at a time. The cost thus follows the size of the contact, and not the speed of the bodies.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import append, copy_list, one_more, pop, prefetch, resize
from ..math.algebra import (
    ZERO,
    Box,
    Vec3,
    box_gap,
    centre,
    cross,
    dot,
    grown,
    intersection,
    largest,
    magnitudes,
    no_longer_than,
    placed,
    scaled,
    swept,
    transposed,
)
from ..math.sorting import dequeue, enqueue
from ..state.constants import BRANCH_WORK, FLUSH, GRAZE, LONGEST_TURN, TIE_OF_PIECES, TOUCH
from ..state.contacts import Pair
from ..state.scene import Scene
from ..state.search import PiecePair, Search
from ..state.shapes import TRIANGLE, Collider
from .convex import choose_piece, nth_axis, support
from .front import cover_with_front, sift_front, wrap_up
from .gjk import closing_travel
from .leaders import follow_a_leader
from .piece_gaps import first_guess, separate_pieces

FEW_PIECES = 8  # times the other's: a branch of more pieces is opened without the finer test of its box


@inlined_kernel
def _tie_break(search: Search, one: int, other: int) -> float:
    """In m, and different for any two numbers, so that rounding never decides the order of equal gaps."""
    mixed = one * math.sqrt(2) + other * math.sqrt(3)
    return (mixed - int(mixed)) * TIE_OF_PIECES * search.size


@kernel
def _tilt(search: Search, normal: Vec3) -> Vec3:
    """Dotted with an arm, how far b's turning lifts that point along a normal."""
    return no_longer_than(cross(normal, search.motion.angular) * search.horizon, LONGEST_TURN)


@inlined_kernel
def _box(collider: Collider, node: int) -> Box:
    return scaled(collider.tree[node].box, collider.scale)


@inlined_kernel
def _reach(box: Box, direction: Vec3) -> float:
    return dot(centre(box), direction) + dot(box.high - box.low, magnitudes(direction)) / 2


@kernel
def _bottom_of_b(scene: Scene, search: Search, box: Box, is_piece: bool, direction: Vec3) -> float:
    if is_piece:
        return dot(support(scene, search.b, -direction), direction) - search.b.padding
    return dot(search.origin, direction) - _reach(box, -direction @ search.axes)


@kernel
def _pass_each_other(search: Search, leader: PiecePair, box_a: Box, box_b: Box) -> bool:
    """Whether two boxes, seen along a leader's normal, lie side by side."""
    offset = search.axes @ centre(box_b) + search.origin + leader.slide - centre(box_a)
    half_a, half_b = (box_a.high - box_a.low) / 2, (box_b.high - box_b.low) / 2
    for number in range(6):
        side = cross(leader.normal, nth_axis(number) if number < 3 else search.axes @ nth_axis(number - 3))
        widths = dot(half_a, magnitudes(side)) + dot(half_b, magnitudes(side @ search.axes))
        if abs(dot(offset, side)) > widths + GRAZE * search.size:
            return True
    return False


@kernel
def _is_shielded(scene: Scene, search: Search, pair: Pair, box_a: Box, box_b: Box, are_pieces: bool) -> bool:
    """Whether two boxes, or the chosen pieces in them, are behind a leader's plane and have nothing to add to it."""
    for index in search.leaders:
        leader = search.piece_pairs[index]
        normal, enough = leader.normal, max(leader.gap, 0.0) + search.depth
        top = dot(support(scene, search.a, normal), normal) + search.a.padding if are_pieces else _reach(box_a, normal)
        gap = _bottom_of_b(scene, search, box_b, are_pieces, normal) - top
        if gap > enough and leader.witnessed:  # its point holds, and b can only pivot on that
            tilt = _tilt(search, normal)
            if _bottom_of_b(scene, search, box_b, are_pieces, normal + tilt) - dot(leader.on_a, tilt) - top > enough:
                pair.searched_to = min(pair.searched_to, gap)
                return True
        if gap > leader.gap - GRAZE * search.size and _pass_each_other(search, leader, box_a, box_b):
            return True
    return False


@kernel
def _meet(scene: Scene, search: Search, pair: Pair) -> None:
    """Separates the chosen pieces, and queues them if they are near."""
    piece_a, piece_b = search.a.piece, search.b.piece
    guess = first_guess(scene, search, search.b.middle - search.a.middle)
    normal, gap = separate_pieces(scene, search, pair, guess)
    if gap > search.margin + closing_travel(search, normal):
        return
    # Of pairs that are equally near, one that is square to a triangle is the surest.
    preference = TOUCH * search.size if dot(normal, guess) > FLUSH else 0.0
    enqueue(search.queue, gap - preference + _tie_break(search, piece_a, piece_b), ~len(search.piece_pairs))
    piece_pair = one_more(search.piece_pairs)
    piece_pair.piece_a, piece_pair.piece_b, piece_pair.normal, piece_pair.gap = piece_a, piece_b, normal, gap
    piece_pair.on_a, piece_pair.witnessed, piece_pair.slide = search.witness, True, ZERO


@inlined_kernel
def _offer(scene: Scene, search: Search, a: Collider, b: Collider, node_a: int, node_b: int, placed_b: Box) -> None:
    """Queues two nodes if they are near along the axes of both bodies, ahead of any pieces that they hold."""
    box_a, box_b = _box(a, node_a), _box(b, node_b)
    if box_gap(box_a, swept(placed_b, search.travel)) > search.margin:
        return
    below = a.tree[node_a].child
    if below >= 0:
        prefetch(a.tree[below], 0.0, 2.0)
    elif a.kind == TRIANGLE:
        prefetch(scene.triangles[a.first_piece + ~below], 0.0, 1.0)
    if a.tree[node_a].count > FEW_PIECES * b.tree[node_b].count and box_gap(box_a, placed_b) < 0:
        append(search.overlapping, node_a << 32 | node_b)  # so large a branch would pass any finer test
        return
    placed_a = placed(box_a, transposed(search.axes), -search.origin @ search.axes)
    least = max(box_gap(box_a, placed_b), box_gap(placed_a, box_b)) - 2 * TOUCH * search.size
    if least < 0:
        append(search.overlapping, node_a << 32 | node_b)
    elif box_gap(placed_a, swept(box_b, search.travel @ search.axes)) <= search.margin:
        enqueue(search.queue, least + _tie_break(search, node_a, node_b), node_a << 32 | node_b)


@kernel
def _open(scene: Scene, search: Search, pair: Pair, a: Collider, b: Collider, nodes: int, whole_b: Box) -> None:
    """Splits the larger of two nodes or, if both are leaves, goes on to their pieces."""
    node_a, node_b = nodes >> 32, nodes & 0xFFFFFFFF
    box_a, child_a, box_b, child_b = _box(a, node_a), a.tree[node_a].child, _box(b, node_b), b.tree[node_b].child
    if _is_shielded(scene, search, pair, box_a, box_b, False):
        return
    if child_a < 0 and child_b < 0:
        search.a.middle, search.b.middle = centre(box_a), search.axes @ centre(box_b) + search.origin
        choose_piece(scene, search.a, a, ~child_a, search.elapsed)
        choose_piece(scene, search.b, b, ~child_b, search.elapsed)
        if not _is_shielded(scene, search, pair, box_a, box_b, True):
            _meet(scene, search, pair)
    elif child_a < 0 or (child_b >= 0 and largest(box_b.high - box_b.low) > largest(box_a.high - box_a.low)):
        for child in range(child_b, child_b + 2):
            placed_b = intersection(placed(_box(b, child), search.axes, search.origin), whole_b)
            _offer(scene, search, a, b, node_a, child, placed_b)
    else:
        is_whole = b.piece_count == 1 and b.kind != TRIANGLE
        placed_b = whole_b if is_whole else intersection(placed(box_b, search.axes, search.origin), whole_b)
        for child in range(child_a, child_a + 2):
            _offer(scene, search, a, b, child, node_b, placed_b)


@kernel
def _begin_at_front(scene: Scene, search: Search, pair: Pair, a: Collider, b: Collider, whole_b: Box) -> None:
    cover_with_front(scene, search, pair, a, b, grown(swept(whole_b, search.travel), search.margin))
    if a.kind == TRIANGLE and not a.deforms:
        sift_front(scene, search, pair, a)
    for place in range(len(pair.front)):
        node, triangle = pair.front[place].node, pair.front[place].triangle
        if triangle < 0:
            _offer(scene, search, a, b, node, 0, whole_b)
        elif search.least_gaps[place] < math.inf:
            prefetch(a.tree[node], 0.0, 1.0)
            prefetch(scene.triangles[triangle], 0.0, 1.0)
            least = search.least_gaps[place] - 2 * TOUCH * search.size
            enqueue(search.queue, least + _tie_break(search, node, 0), node << 32)


@kernel
def find_piece_pairs(scene: Scene, search: Search, pair: Pair, a: Collider, b: Collider) -> None:
    """Leaves them in search.order, each with its leader. A convex body is a tree of one leaf."""
    resize(search.piece_pairs, 0)
    resize(search.leaders, 0)
    resize(search.order, 0)
    resize(search.queue, 0)
    resize(search.overlapping, 0)
    copy_list(search.old_traces, pair.piece_traces)
    resize(pair.piece_traces, 0)
    if a.deforms or b.deforms or not pair.searched:
        resize(search.old_traces, 0)
    whole_b, pair.searched_gap = wrap_up(scene, search, b), search.margin
    _begin_at_front(scene, search, pair, a, b, whole_b)
    while len(search.queue) + len(search.overlapping):
        item = pop(search.overlapping) if len(search.overlapping) else dequeue(search.queue)[1]
        search.work += BRANCH_WORK
        if item >= 0:
            _open(scene, search, pair, a, b, item, whole_b)
        else:
            pair.searched_gap = min(pair.searched_gap, search.piece_pairs[~item].gap)
            append(search.order, ~item)
            follow_a_leader(scene, search, ~item, a, b)
