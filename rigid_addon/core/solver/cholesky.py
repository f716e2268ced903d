"""A sparse Cholesky factorisation in blocks of six, with the bodies ordered by minimum degree."""

from ..compiled.decorators import kernel
from ..compiled.lists import append, fill, pop, resize
from ..compiled.records import List
from ..math.algebra import Twist
from ..math.sorting import dequeue, enqueue, sort_by
from ..math.spatial import (
    cholesky,
    minus_applied,
    minus_applied_transposed,
    minus_product,
    over_transposed,
    solve_lower,
    solve_upper,
)
from ..state.constants import PRODUCT_WORK
from ..state.newton import Factor


@kernel
def begin_pattern(factor: Factor, slots: List[int], count: int) -> None:
    """For some of `count` slots."""
    resize(factor.neighbours, count)
    fill(factor.marks, count, -1)
    fill(factor.ranks, count, -1)
    for slot in slots:
        resize(factor.neighbours[slot], 0)


@kernel
def couple(factor: Factor, a: int, b: int) -> None:
    """Slots past the pattern's cannot move, and couple nothing."""
    if max(a, b) >= len(factor.neighbours):
        return
    for other in factor.neighbours[a]:
        if other == b:
            return
    append(factor.neighbours[a], b)
    append(factor.neighbours[b], a)


@kernel
def _eliminate(factor: Factor, slot: int) -> None:
    """Its neighbours all become each other's."""
    column = factor.neighbours[slot]
    for neighbour in column:
        theirs, mark = factor.neighbours[neighbour], len(factor.rows)
        append(factor.rows, neighbour)
        factor.marks[neighbour], place = mark, 0
        for index in range(len(theirs)):
            factor.marks[theirs[index]] = mark
            place = index if theirs[index] == slot else place
        theirs[place] = theirs[len(theirs) - 1]
        pop(theirs)
        for other in column:
            if factor.marks[other] != mark:
                append(theirs, other)
        enqueue(factor.queue, len(theirs), neighbour)


@kernel
def order_by_degree(factor: Factor, slots: List[int], most_work: float) -> bool:
    """Gives up, and returns False, as soon as a factorisation is seen to take more work than this."""
    resize(factor.queue, 0)
    resize(factor.order, 0)
    resize(factor.rows, 0)
    fill(factor.column_starts, 1, 0)
    factor.work = 0.0
    for slot in slots:
        enqueue(factor.queue, len(factor.neighbours[slot]), slot)
    while len(factor.order) < len(slots):
        degree, slot = dequeue(factor.queue)
        if factor.ranks[slot] >= 0 or degree != len(factor.neighbours[slot]):
            continue
        factor.work += PRODUCT_WORK * (degree + 2) ** 2 / 2
        if factor.work > most_work:
            return False
        factor.ranks[slot] = len(factor.order)
        append(factor.order, slot)
        append(factor.rows, slot)
        _eliminate(factor, slot)
        append(factor.column_starts, len(factor.rows))
    for rank in range(len(slots)):
        sort_by(factor.ranks, factor.rows, factor.column_starts[rank], factor.column_starts[rank + 1])
    resize(factor.blocks, len(factor.rows))
    return True


@kernel
def entry_of(factor: Factor, row: int, column: int) -> int:
    """Where the block is kept, for slots of which the column's comes no later in the order."""
    low, high = factor.column_starts[factor.ranks[column]], factor.column_starts[factor.ranks[column] + 1]
    while high - low > 1:
        middle = (low + high) // 2
        if factor.ranks[factor.rows[middle]] <= factor.ranks[row]:
            low = middle
        else:
            high = middle
    return low


@kernel
def factorise(factor: Factor) -> None:
    blocks, rows, starts = factor.blocks, factor.rows, factor.column_starts
    for rank in range(len(factor.order)):
        first, last = starts[rank], starts[rank + 1]
        blocks[first] = cholesky(blocks[first])
        for entry in range(first + 1, last):
            blocks[entry] = over_transposed(blocks[entry], blocks[first])
        for upper in range(first + 1, last):
            target = starts[factor.ranks[rows[upper]]]
            for lower in range(upper, last):
                while rows[target] != rows[lower]:
                    target += 1
                blocks[target] = minus_product(blocks[target], blocks[lower], blocks[upper])


@kernel
def back_substitute(factor: Factor, x: List[Twist]) -> None:
    """Turns the right-hand side, by slot, into the solution."""
    blocks, rows, starts = factor.blocks, factor.rows, factor.column_starts
    for rank in range(len(factor.order)):
        known = x[factor.order[rank]] = solve_lower(blocks[starts[rank]], x[factor.order[rank]])
        for entry in range(starts[rank] + 1, starts[rank + 1]):
            x[rows[entry]] = minus_applied(x[rows[entry]], blocks[entry], known)
    for rank in range(len(factor.order) - 1, -1, -1):
        rest = x[factor.order[rank]]
        for entry in range(starts[rank] + 1, starts[rank + 1]):
            rest = minus_applied_transposed(rest, blocks[entry], x[rows[entry]])
        x[factor.order[rank]] = solve_upper(blocks[starts[rank]], rest)
