"""Union-find's islands, against the transitive closure of who is near or joined to whom."""

import numpy as np
import pytest
from core_scenes import ball
from stage_tools import Stages

from rigid_addon.core import Body, Joint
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
