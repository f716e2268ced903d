"""Union-find's islands, against the transitive closure of who is near or joined to whom."""

import numpy as np
import pytest
from core_scenes import G, ball, cube, floor
from stage_tools import Stages

from rigid_addon.core import Body, Joint
from rigid_addon.core.compiled.lists import view
from rigid_addon.core.islands.grouping import find_islands


@pytest.mark.parametrize("seed", range(5))
def test_islands_are_the_connected_groups_and_a_passive_body_connects_nothing(seed):
    random, count = np.random.default_rng(seed), 120
    places, passive = random.uniform(0, 1.6, (count, 3)), random.random(count) < 0.15
    bodies = [Body(ball(0.1), place, passive=bool(fixed)) for place, fixed in zip(places, passive)]
    joined = [random.choice(np.flatnonzero(~passive), 2, replace=False).tolist() for _ in range(10)]
    stages = Stages(*bodies, *(Joint("BALL", a, b, position=places[a]) for a, b in joined))
    stages.look_ahead(1 / 60)
    stages.run(find_islands)

    reaches = np.eye(count, dtype=bool)
    for a, b in [*stages.links(near=True), *joined]:
        reaches[a, b] = reaches[b, a] = not (passive[a] or passive[b])
    for through in range(count):
        reaches |= reaches[:, [through]] & reaches[through]
    expected = {tuple(np.flatnonzero(row)) for row in reaches[~passive]}
    found = np.split(stages.table("islands", "bodies"), stages.table("islands", "starts")[1:-1])
    assert sorted(tuple(sorted(island)) for island in found) == sorted(expected)
    assert len(expected) > 5 and max(map(len, expected)) > 5


@pytest.mark.parametrize("seed", range(3))
def test_two_disturbances_of_one_sleeping_row_are_two_islands_each_walled_in_by_sleepers(seed):
    row = [Body(cube(0.1), (0.1 * place, 0, 0.05)) for place in range(60)]
    stages, nudged = Stages(*row, floor(), gravity=G), np.random.default_rng(seed).integers((5, 40), (20, 55))
    stages.put_to_sleep()
    stages.engine.wake(nudged)
    stages.engine.states["momentum"][nudged] = 0.05, 0, 0
    stages.look_ahead(1 / 60)
    stages.run(find_islands)

    found = np.split(stages.table("islands", "bodies"), stages.table("islands", "starts")[1:-1])
    awake = stages.engine.awake()
    assert len(found) == 2 < awake.sum() < 25
    for island, body in zip(found, nudged):
        assert body in island
        assert island.tolist() == list(range(island[0], island[-1] + 1))
        assert awake[island].tolist() == [False, *[True] * (len(island) - 2), False]


@pytest.mark.parametrize("seed", range(3))
def test_each_body_lists_the_pairs_that_it_is_in_as_they_come_and_go(seed):
    random = np.random.default_rng(seed)
    places, velocities = random.uniform(0, 1.8, (100, 3)), random.normal(size=(100, 3))
    stages = Stages(*(Body(ball(0.1), x, linear_velocity=v) for x, v in zip(places, velocities)))
    for _ in range(30):
        stages.step()
        pairs, lists = stages.table("pairs"), stages.table("broad_phase", "neighbours")["partners"]
        for body in range(len(places)):
            own = np.flatnonzero((pairs["a"] == body) | ((pairs["b"] == body) & (pairs["a"] >= 0)))
            others = pairs["a"][own] + pairs["b"][own] - body
            assert view(lists[body : body + 1]).tolist() == sorted(zip(others.tolist(), own.tolist()))
