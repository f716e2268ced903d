"""Which batches the next sweep takes.

Among very many contacts a few are always slow to converge. Once the mean error is small enough, sweeps keep to the
regions round those few, and follow the error if it moves. Otherwise a body would cost more, the larger its island.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import copy_list, fill
from ..compiled.records import List
from ..state.problem import Batch, Problem

WORTH_A_RESTART = 0.25  # of the blocks that are swept


@inlined_kernel
def _mark_regions(flags: List[int], batch: Batch) -> None:
    for region in range(batch.first_region, batch.last_region + 1):
        flags[region] = True


@inlined_kernel
def _reaches(batch: Batch, flags: List[int]) -> bool:
    found = False
    for region in range(batch.first_region, batch.last_region + 1):
        found |= flags[region] != 0
    return found


@inlined_kernel
def take_all_batches(problem: Problem) -> None:
    for batch in problem.batches:
        batch.is_settled = batch.is_stale = False
    fill(problem.in_focus, 1 << problem.height, True)


@inlined_kernel
def take_stale_batches(problem: Problem) -> bool:
    """So that the next sweep measures what has been done to their bodies. Returns whether there were any."""
    found = False
    for batch in problem.batches:
        if batch.is_stale:
            batch.is_settled, batch.is_stale, problem.momentum, found = False, False, 0.0, True
            _mark_regions(problem.in_focus, batch)
    return found


@inlined_kernel
def energy_in_focus(problem: Problem) -> float:
    """Of the last corrections in the batches that are swept."""
    energy = 0.0
    for batch in problem.batches:
        energy += 0.0 if batch.is_settled else batch.energy
    return energy


@inlined_kernel
def _find_trouble(problem: Problem, allowed: float) -> None:
    """Joints are solved in every sweep, and carry its corrections to any of their bodies."""
    fill(problem.troubled, 1 << problem.height, problem.mean_error > allowed)
    for batch in problem.batches:
        worst = math.sqrt(batch.worst_error)
        if worst / problem.worst_share > allowed or worst > problem.safe_error:
            _mark_regions(problem.troubled, batch)
    for row in problem.rows:
        problem.troubled[problem.regions[row.a]] = problem.troubled[problem.regions[row.b]] = True


@kernel
def refocus(problem: Problem, allowed: float) -> None:
    """A change costs the sweeps their momentum, so they drop batches only if that saves most of their work."""
    _find_trouble(problem, allowed)
    needed = swept = 0
    for batch in problem.batches:
        needed += (batch.last - batch.first) * _reaches(batch, problem.troubled)
        swept += (batch.last - batch.first) * (not batch.is_settled)
    copy_list(problem.in_focus, problem.troubled)
    for batch in problem.batches:
        is_settled = (batch.is_settled or needed <= WORTH_A_RESTART * swept) and not _reaches(batch, problem.troubled)
        if is_settled != batch.is_settled:
            batch.is_settled, problem.momentum = is_settled, 0.0
        if not is_settled:
            _mark_regions(problem.in_focus, batch)
    for batch in problem.batches:
        batch.is_stale = batch.is_settled and (batch.is_stale or _reaches(batch, problem.in_focus))
