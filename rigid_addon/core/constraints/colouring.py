"""Gives a problem's contacts their lanes, in batches that threads can take without waiting for each other.

The slots are cut into regions, which are the leaves of a binary tree. A contact goes into the batch of the lowest node
that holds both its bodies, so batches of one height share no body, and most contacts are in leaves: nested dissection.
Nodes are numbered from left to right, and leaves have the even numbers. Within a batch, contacts of one colour share no
body that can move, so they can be solved side by side in lanes.
"""

from numba.cpython.unsafe.numbers import trailing_zeros

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import append, fill, one_more, resize
from ..math.algebra import STILL
from ..state.contacts import MOST_POINTS
from ..state.problem import IMMOVABLE, Edge, Problem

COLOURS = 62  # a bit each. The contacts of a body with more go in blocks of their own, which are solved one by one.
ASIDE = 3  # slots for each batch, of which the middle one stands for what cannot move and shares no cache line
CUT = 64  # edges: a problem has √(edges / CUT) regions, which leaves about a fifth of a heap's contacts between them


@inlined_kernel
def add_edge(problem: Problem, a: int, b: int, count: int) -> None:
    edge = one_more(problem.edges)
    edge.a, edge.b, edge.count = a, b, count


@inlined_kernel
def node_at(height: int, number: int) -> int:
    """Among the nodes of a height, from the left."""
    return ((2 * number + 1) << height) - 1


@inlined_kernel
def movers_of(edge: Edge) -> tuple[int, int]:
    """Its slots, with one standing in for the other if that cannot move."""
    last = max(edge.a, edge.b, 0)
    return last if min(edge.a, edge.b) == IMMOVABLE else min(edge.a, edge.b), last


@kernel
def _cut_regions(problem: Problem) -> None:
    """With about as many contacts in each."""
    starts, tallies, before, problem.height = problem.region_starts, problem.key_starts, 0, 0
    while CUT << 2 * (problem.height + 1) <= len(problem.edges):
        problem.height += 1
    fill(problem.regions, problem.count + 1, 0)
    fill(starts, 1, 0)
    if problem.height:
        fill(tallies, problem.count + 1, 0)
        for edge in problem.edges:
            tallies[movers_of(edge)[0]] += 1
        for slot in range(problem.count):
            while len(starts) * (len(problem.edges) + 1) <= before << problem.height:
                append(starts, slot)
            problem.regions[slot], before = len(starts) - 1, before + tallies[slot]
    while len(starts) <= 1 << problem.height:
        append(starts, problem.count)


@inlined_kernel
def _take_colour(problem: Problem, edge: Edge, is_wall: bool) -> None:
    (one, other), taken, height = movers_of(edge), problem.colours_taken, 0
    while problem.regions[one] >> height != problem.regions[other] >> height:
        height += 1
    edge.batch = node_at(height, problem.regions[one] >> height)
    batch = problem.batches[edge.batch]
    batch.first_region = min(batch.first_region, problem.regions[one])
    batch.last_region = max(batch.last_region, problem.regions[other])
    one, other = one + height * (problem.count + 1), other + height * (problem.count + 1)
    used = taken[one] | taken[other] | ((1 << batch.first_wall_colour) - 1 if is_wall else 0)
    edge.colour = trailing_zeros(~used | 1 << COLOURS)
    if max(edge.a, edge.b) != IMMOVABLE:
        taken[one], taken[other] = taken[one] | 1 << edge.colour, taken[other] | 1 << edge.colour
    batch.colours = max(batch.colours, edge.colour + 1)


@kernel
def _colour_edges(problem: Problem) -> int:
    """Returns the most colours that a batch needs. Walls come last, so what error a sweep leaves is not in them."""
    fill(problem.colours_taken, (problem.height + 1) * (problem.count + 1), 0)
    resize(problem.batches, (2 << problem.height) - 1)
    for batch in problem.batches:
        batch.colours, batch.first_region, batch.last_region = 0, len(problem.batches), -1
    for walls in range(2):
        for batch in problem.batches:
            batch.first_wall_colour = min(batch.colours, COLOURS // 2)
        for edge in problem.edges:
            if (min(edge.a, edge.b) == IMMOVABLE) == walls:
                _take_colour(problem, edge, walls == 1)
    colours = 0
    for batch in problem.batches:
        colours = max(colours, batch.colours)
    return colours


@inlined_kernel
def _lanes_for(edge: Edge) -> int:
    return LANES if edge.colour == COLOURS else 1


@inlined_kernel
def _key(edge: Edge, colours: int) -> int:
    return (edge.batch * colours + edge.colour + 1) * MOST_POINTS - edge.count


@kernel
def _place_blocks(problem: Problem, colours: int) -> None:
    """Turns each key's number of lanes into its first lane. Each colour starts on a new block."""
    starts, ends, lanes = problem.key_starts, problem.colour_ends, 0
    resize(ends, 0)
    for number in range(len(problem.batches)):
        batch = problem.batches[number]
        batch.first = batch.first_wall = len(ends)
        for colour in range(batch.colours):
            for key in range((number * colours + colour) * MOST_POINTS, (number * colours + colour + 1) * MOST_POINTS):
                starts[key], lanes = lanes, lanes + starts[key]
            lanes += -lanes % LANES
            while len(ends) < lanes // LANES:
                append(ends, lanes // LANES if colour < COLOURS else len(ends) + 1)
            batch.first_wall = len(ends) if colour < batch.first_wall_colour else batch.first_wall
        batch.last = len(ends)


@kernel
def assign_lanes(problem: Problem) -> None:
    """A counting sort: by batch, by colour, and then by the number of points."""
    _cut_regions(problem)
    starts, colours = problem.key_starts, _colour_edges(problem)
    fill(starts, len(problem.batches) * colours * MOST_POINTS, 0)
    for edge in problem.edges:
        starts[_key(edge, colours)] += _lanes_for(edge)
    _place_blocks(problem, colours)
    blocks = len(problem.colour_ends)
    fill(problem.edge_in_lane, blocks * LANES, -1)
    for number in range(len(problem.edges)):
        edge = problem.edges[number]
        key = _key(edge, colours)
        problem.edge_in_lane[starts[key]] = number
        starts[key] += _lanes_for(edge)
    resize(problem.blocks, blocks)
    resize(problem.terms, blocks)
    resize(problem.velocities, problem.count + 1 + ASIDE * len(problem.batches))
    for slot in range(problem.count, len(problem.velocities)):
        problem.velocities[slot] = STILL


@kernel
def connect_lanes(problem: Problem, number: int) -> None:
    """Points each lane of a block at its bodies' slots, and at its terms."""
    still = problem.count + 1 + ASIDE * problem.edges[problem.edge_in_lane[number * LANES]].batch + ASIDE // 2
    for place in range(LANES):
        lane, edge = lane_of(problem.blocks[number], place), problem.edge_in_lane[number * LANES + place]
        a, b = (problem.edges[edge].a, problem.edges[edge].b) if edge >= 0 else (IMMOVABLE, IMMOVABLE)
        lane.a, lane.b = still if a == IMMOVABLE else a, still if b == IMMOVABLE else b
        lane.terms = lane_of(problem.terms[number], place)
