"""A symmetric matrix with six rows for each body, stored from each row's first entry to the diagonal.

With the bodies in reversed breadth-first order (Cuthill and McKee's), a chain, a tree or a tower gives a narrow
skyline, and Cholesky's method fills in nothing outside it.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import append, fill, one_more, resize
from ..math.algebra import Twist
from ..state.solver import Skyline


@kernel
def begin_links(skyline: Skyline, bodies: int, slots: int) -> None:
    skyline.bodies = bodies
    fill(skyline.first_links, bodies, -1)
    fill(skyline.ranks, slots, -1)
    resize(skyline.links, 0)


@kernel
def add_link(skyline: Skyline, a: int, b: int) -> None:
    """Between two slots. One that cannot move is no part of the matrix, so the other is linked to itself."""
    for _ in range(2):
        if a < skyline.bodies:
            link = one_more(skyline.links)
            link.slot, link.next = b if b < skyline.bodies else a, skyline.first_links[a]
            skyline.first_links[a] = len(skyline.links) - 1
        a, b = b, a


@kernel
def arrange(skyline: Skyline) -> float:
    """Orders the linked bodies. Returns the mean square of the skyline's width in bodies, which sets its cost."""
    slots, ranks, visited = skyline.slots, skyline.ranks, 0
    resize(slots, 0)
    for start in range(skyline.bodies):
        if ranks[start] < 0 and skyline.first_links[start] >= 0:
            ranks[start] = 0
            append(slots, start)
        while visited < len(slots):
            link = skyline.first_links[slots[visited]]
            while link >= 0:
                if ranks[skyline.links[link].slot] < 0:
                    ranks[skyline.links[link].slot] = 0
                    append(slots, skyline.links[link].slot)
                link = skyline.links[link].next
            visited += 1
    for place in range(len(slots)):
        ranks[slots[place]] = len(slots) - 1 - place
    resize(skyline.row_starts, 6 * len(slots))
    resize(skyline.first_columns, 6 * len(slots))
    skyline.entries, cost = 0, 0.0
    for rank in range(len(slots)):
        first, link = rank, skyline.first_links[slots[len(slots) - 1 - rank]]
        while link >= 0:
            first, link = min(first, ranks[skyline.links[link].slot]), skyline.links[link].next
        cost += (rank + 1 - first) ** 2 / len(slots)
        for row in range(6 * rank, 6 * rank + 6):
            skyline.first_columns[row], skyline.row_starts[row] = 6 * first, skyline.entries - 6 * first
            skyline.entries += row + 1 - 6 * first
    return cost


@inlined_kernel
def part(twist: Twist, index: int) -> float:
    half = twist.linear if index < 3 else twist.angular
    return half.x if index % 3 == 0 else half.y if index % 3 == 1 else half.z


@kernel
def add_outer(skyline: Skyline, late: int, left: Twist, early: int, right: Twist) -> None:
    """Adds left rightᵀ to the block of two ranks, on and under the diagonal."""
    for row in range(6):
        start, factor = skyline.row_starts[6 * late + row] + 6 * early, part(left, row)
        for column in range(6):
            if column <= row or late != early:
                skyline.matrix[start + column] += factor * part(right, column)


@kernel
def factor(skyline: Skyline) -> None:
    """In place. The diagonal ends up holding its reciprocals."""
    matrix, starts, firsts = skyline.matrix, skyline.row_starts, skyline.first_columns
    for row in range(len(starts)):
        here = starts[row]
        for column in range(firsts[row], row + 1):
            there, entry = starts[column], matrix[here + column]
            for inner in range(max(firsts[row], firsts[column]), column):
                entry -= matrix[here + inner] * matrix[there + inner]
            if column < row:
                matrix[here + column] = entry * matrix[there + column]
            else:
                matrix[here + row] = 1 / math.sqrt(max(entry, 1e-15 * matrix[here + row]))


@kernel
def substitute(skyline: Skyline) -> None:
    """Turns the right-hand side in skyline.unknowns into the solution."""
    matrix, starts, unknowns = skyline.matrix, skyline.row_starts, skyline.unknowns
    for row in range(len(starts)):
        value = unknowns[row]
        for column in range(skyline.first_columns[row], row):
            value -= matrix[starts[row] + column] * unknowns[column]
        unknowns[row] = value * matrix[starts[row] + row]
    for row in range(len(starts) - 1, -1, -1):
        unknowns[row] *= matrix[starts[row] + row]
        for column in range(skyline.first_columns[row], row):
            unknowns[column] -= matrix[starts[row] + column] * unknowns[row]


@kernel
def add_to_unknowns(skyline: Skyline, slot: int, twist: Twist) -> None:
    if skyline.ranks[slot] >= 0:
        for index in range(6):
            skyline.unknowns[6 * skyline.ranks[slot] + index] += part(twist, index)


@kernel
def dot_with_unknowns(skyline: Skyline, slot: int, twist: Twist) -> float:
    total = 0.0
    if skyline.ranks[slot] >= 0:
        for index in range(6):
            total += skyline.unknowns[6 * skyline.ranks[slot] + index] * part(twist, index)
    return total
