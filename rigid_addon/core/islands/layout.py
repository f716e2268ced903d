"""Puts a large island's bodies in order along its length, so that any run of them lies close together.

Threads take runs, and then seldom need what another has written. The order depends only on where the bodies lie
against each other, so turning or moving the scene does not change it.
"""

import math

from ..compiled.decorators import kernel
from ..compiled.lists import fill, resize
from ..compiled.records import List
from ..math.algebra import NO_MATRIX, TINY, ZERO, Vec3, dot, outer, unit
from ..state.scene import Scene
from ..state.search import Search

REACH = 1.7 * math.sqrt(2)  # standard deviations that the slices span each way; irrational, so no body is on an edge
ITERATIONS = 4  # more would let rounding choose the axis of a symmetric heap


@kernel
def _long_axis(centres: List[Vec3]) -> tuple[Vec3, Vec3]:
    """The middle, and the axis over the standard deviation along it: power iteration from the way that ranks rise."""
    middle, axis, spread = ZERO, ZERO, NO_MATRIX
    for centre in centres:
        middle += centre * (1 / len(centres))
    for place in range(len(centres)):
        arm = centres[place] - middle
        axis, spread = axis + arm * float(place), spread + outer(arm, arm)
    for _ in range(ITERATIONS):
        axis = unit(spread @ axis)
    return middle, axis / math.sqrt(dot(axis, spread @ axis) / len(centres) + TINY)


@kernel
def lay_out(scene: Scene, number: int, search: Search) -> None:
    """A counting sort into slices, about a body thick in a heap, within which the bodies stay in order of rank."""
    islands, by_rank, starts, slices, centres = scene.islands, search.order, search.stack, search.slices, search.centres
    first, last = islands.starts[number], islands.starts[number + 1]
    resize(by_rank, last - first)
    resize(centres, last - first)
    for place in range(last - first):
        by_rank[place] = islands.bodies[first + place]
        centres[place] = scene.broad_phase.proxies[by_rank[place]].centre
    (middle, axis), count = _long_axis(centres), int(math.sqrt(last - first)) | 1
    resize(slices, last - first)
    fill(starts, count + 1, 0)
    for place in range(last - first):
        along = (dot(centres[place] - middle, axis) / REACH + 1) / 2
        slices[place] = int(min(count - 1.0, max(0.0, along * count)))
        starts[slices[place] + 1] += 1
    for each in range(count):
        starts[each + 1] += starts[each]
    for place in range(last - first):
        islands.bodies[first + starts[slices[place]]] = by_rank[place]
        if scene.attempts == 0:  # a later island may share sleepers with an earlier, and would list them twice
            islands.layout[islands.islanders[by_rank[starts[slices[place]]]].rank] = by_rank[place]
        starts[slices[place]] += 1
