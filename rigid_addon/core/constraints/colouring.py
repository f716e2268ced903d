"""Gives a problem's contacts their lanes.

Contacts of one colour share no body that can move, so they can be solved side by side in lanes and on any threads.
"""

from ..compiled.decorators import kernel
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import append, fill, one_more, resize
from ..math.algebra import STILL
from ..state.contacts import MOST_POINTS
from ..state.problem import IMMOVABLE, Edge, Problem

COLOURS = 62  # a bit each. The contacts of a body with more go in blocks of their own, which are solved one by one.
REGION = 512  # edges. Sorting only within such runs gives a thread the same bodies in every colour.


@kernel
def add_edge(problem: Problem, a: int, b: int, count: int) -> None:
    edge = one_more(problem.edges)
    edge.a, edge.b, edge.count = a, b, count


@kernel
def _take_colour(problem: Problem, edge: Edge, colour: int) -> int:
    taken = problem.colours_taken
    used = (taken[edge.a] if edge.a != IMMOVABLE else 0) | (taken[edge.b] if edge.b != IMMOVABLE else 0)
    while colour < COLOURS and used >> colour & 1:
        colour += 1
    if edge.a != IMMOVABLE:
        taken[edge.a] |= 1 << colour
    if edge.b != IMMOVABLE:
        taken[edge.b] |= 1 << colour
    edge.colour = colour
    return colour


@kernel
def _colour_edges(problem: Problem) -> int:
    """Returns how many colours they need. Walls come last, so that what error a sweep leaves is not in them."""
    fill(problem.colours_taken, problem.count, 0)
    colours = 0
    for walls in range(2):
        first = problem.first_wall_colour = min(colours, COLOURS // 2)
        for edge in problem.edges:
            if (min(edge.a, edge.b) == IMMOVABLE) == walls:
                colours = max(colours, _take_colour(problem, edge, first) + 1)
    return colours


@kernel
def _lanes_for(edge: Edge) -> int:
    return LANES if edge.colour == COLOURS else 1


@kernel
def _key(edge: Edge, number: int, keys_a_colour: int) -> int:
    return edge.colour * keys_a_colour + (number // REGION + 1) * MOST_POINTS - edge.count


@kernel
def assign_lanes(problem: Problem) -> None:
    """A counting sort, which starts each colour on a new block."""
    starts, keys_a_colour = problem.key_starts, (len(problem.edges) // REGION + 1) * MOST_POINTS
    fill(starts, _colour_edges(problem) * keys_a_colour, 0)
    for number in range(len(problem.edges)):
        edge = problem.edges[number]
        starts[_key(edge, number, keys_a_colour)] += _lanes_for(edge)
    fill(problem.colour_starts, 1, 0)
    lanes = 0
    for key in range(len(starts)):
        starts[key], lanes = lanes, lanes + starts[key]
        if (key + 1) % keys_a_colour == 0:
            lanes += -lanes % LANES
            append(problem.colour_starts, lanes // LANES)
    fill(problem.edge_in_lane, lanes, -1)
    for number in range(len(problem.edges)):
        edge = problem.edges[number]
        key = _key(edge, number, keys_a_colour)
        problem.edge_in_lane[starts[key]] = number
        starts[key] += _lanes_for(edge)
    resize(problem.blocks, lanes // LANES)
    resize(problem.residuals, lanes // LANES)
    resize(problem.velocities, problem.count + 1 + lanes // LANES)
    for slot in range(problem.count, len(problem.velocities)):
        problem.velocities[slot] = STILL


@kernel
def connect_lanes(problem: Problem, number: int) -> None:
    """Points each lane of a block at its bodies' slots."""
    still = problem.count + 1 + number
    for place in range(LANES):
        lane, edge = lane_of(problem.blocks[number], place), problem.edge_in_lane[number * LANES + place]
        a, b = (problem.edges[edge].a, problem.edges[edge].b) if edge >= 0 else (IMMOVABLE, IMMOVABLE)
        lane.a, lane.b = still if a == IMMOVABLE else a, still if b == IMMOVABLE else b
