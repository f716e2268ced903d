"""The effort that an island is given."""

import itertools

import numpy as np
from core_scenes import G, Z, cube, pen
from stage_tools import Stages

from rigid_addon.core import Body


def test_a_heap_that_is_woken_is_solved_no_more_closely_than_when_it_fell_asleep():
    random, places = np.random.default_rng(0), 0.18 * (np.array(list(itertools.product(range(6), repeat=3))) - 2.5)
    heap = [Body(cube(0.1), place + 0.55 * Z, random.normal(size=4)) for place in places]
    stages, tolerances = Stages(*heap, *pen(0.55, 2), gravity=G), []

    def tolerance_of_a_step():
        stages.step()
        return stages.largest_workspace()["plan"]["tolerance"]

    while stages.engine.awake().any() and len(tolerances) < 600:
        tolerances.append(tolerance_of_a_step())
    assert not stages.engine.awake().any()
    stages.engine.wake(slice(None))
    assert tolerance_of_a_step() > np.median(tolerances[-30:]) / 10
