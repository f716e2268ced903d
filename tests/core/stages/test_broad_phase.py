"""The broad and mid phases, against all pairs."""

import itertools

import numpy as np
import pytest
from core_scenes import ball, box, capsule, cylinder, matrix, pebble
from stage_tools import Stages, greatest, unit

from rigid_addon.core import Body

STEP = 1 / 60


def swarm(random, shapes, count, width):
    return [
        Body(
            shapes[random.integers(len(shapes))],
            random.uniform(0, width, 3),
            random.normal(size=4),
            linear_velocity=random.normal(size=3) * random.choice([0.1, 3, 20]),
            angular_velocity=random.normal(size=3) * random.choice([0.1, 5, 40]),
            passive=index % 10 == 0,
        )
        for index in range(count)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_all_whose_boxes_meet_are_linked_once_and_each_box_holds_its_body(seed):
    random = np.random.default_rng(seed)
    shapes = box(0.9, 0.1, 0.05), ball(0.15), cylinder(0.12, 0.25), capsule(0.08, 0.1), pebble(random, 0.4)
    stages = Stages(*swarm(random, shapes, 80, 4))
    states, seen = stages.engine.states, set()
    for _ in range(25):  # long enough for the hierarchy to be refitted and rebuilt
        stages.look_ahead(STEP)
        low, high = stages.table("broad_phase", "proxies")["box"].reshape(-1, 2, 3).transpose(1, 0, 2)
        moves = states["inverse_mass"] > 0
        meet = ((low[:, None] <= high) & (low <= high[:, None])).all(axis=2) & (moves[:, None] | moves)
        links, meeting = stages.links(), set(map(tuple, np.argwhere(np.triu(meet, 1)).tolist()))
        assert len(set(links)) == len(links) < 1.5 * len(meeting)
        assert meeting <= set(links)
        for body in range(len(states)):
            assert (stages.reach(body, np.eye(3)) <= high[body] + 1e-12).all()
            assert (stages.reach(body, -np.eye(3)) <= -low[body] + 1e-12).all()
        seen.update(stages.links())
        states["position"][moves] = (states["position"] + states["velocity"] * STEP)[moves] % 4
    assert len(seen) > 2 * len(stages.links()) > 0, "pairs do come and go"


def boxes_overlap(corners_a, axes_a, corners_b, axes_b):
    """By the separating axis theorem."""
    directions = np.vstack([axes_a.T, axes_b.T, np.cross(axes_a.T[:, None], axes_b.T).reshape(9, 3)])
    a, b = corners_a @ directions.T, corners_b @ directions.T
    return ((a.min(axis=0) <= b.max(axis=0)) & (b.min(axis=0) <= a.max(axis=0))).all()


@pytest.mark.parametrize("seed", range(3))
def test_every_pair_that_would_touch_within_the_step_is_near(seed):
    random = np.random.default_rng(seed)
    stages = Stages(*swarm(random, (box(0.9, 0.1, 0.05), box(0.3, 0.3, 0.3), box(0.6, 0.5, 0.01)), 60, 2.2))
    stages.look_ahead(STEP)
    states, touching = stages.engine.states, set()
    for time in np.linspace(0, STEP, 9):
        half = np.linalg.norm(states["spin"], axis=1, keepdims=True) * time / 2
        turns = matrix(np.hstack([np.cos(half), np.sin(half) * unit(states["spin"] + 1e-30)]))
        axes, places = turns @ matrix(states["rotation"]), states["position"] + states["velocity"] * time
        corners = [stages.own_pieces(body)[0] @ axes[body].T + places[body] for body in range(len(states))]
        for a, b in itertools.combinations(range(len(states)), 2):
            may_meet = states["inverse_mass"][[a, b]].any() and np.linalg.norm(places[a] - places[b]) < 1
            if may_meet and boxes_overlap(corners[a], axes[a], corners[b], axes[b]):
                touching.add((a, b))
    near = set(stages.links(near=True))
    assert len(touching) > 20
    assert touching <= near
    assert len(near) < 0.7 * len(stages.links()), "it does cull"


@pytest.mark.parametrize("seed", range(3))
def test_a_link_that_is_passed_by_as_far_apart_is_so(seed):
    random = np.random.default_rng(seed)
    places, velocities = random.uniform(0, 2.5, (150, 3)), random.normal(size=(150, 3))
    stages, spared = Stages(*(Body(ball(0.1), x, linear_velocity=v) for x, v in zip(places, velocities))), 0
    for step in range(40):
        stages.engine.step(step / 60, 1 / 60)
        links, odometers = stages.link_rows(), stages.table("broad_phase", "odometers")["of_sphere"]
        links = links[
            (links["a"] >= 0)
            & ~links["is_dormant"]
            & (odometers[links["a"]] + odometers[links["b"]] < links["apart_until"])
        ]
        a, b = (stages.table("broad_phase", "proxies")[links[side]] for side in "ab")
        shares = np.linspace(0, 1, 21)[:, None, None]
        distances = np.linalg.norm(b["centre"] - a["centre"] + shares * (b["travel"] - a["travel"]), axis=2)
        assert (distances > a["reach"] + b["reach"]).all()
        spared += len(links)
    assert spared > 100


@pytest.mark.parametrize("seed", range(3))
def test_the_surfaces_of_a_link_that_lies_dormant_are_apart(seed):
    random = np.random.default_rng(seed)
    shape, places = pebble(random, 0.3), 0.26 * np.array(list(itertools.product(range(4), repeat=3)))
    motions = random.normal(size=(len(places), 2, 3)) * [[0.02], [0.2]]
    stages = Stages(
        *(
            Body(shape, x, random.normal(size=4), linear_velocity=v, angular_velocity=w)
            for x, (v, w) in zip(places, motions)
        )
    )
    dormant = woken = set()
    for step in range(120):
        stages.engine.step(step / 60, 1 / 60)
        links = stages.link_rows()
        now = set(links[links["is_dormant"] & (links["a"] >= 0)][["a", "b"]].tolist())
        dormant, woken = now, woken | (dormant - now)
        for a, b in sorted(now)[:: 4 if step % 20 == 19 else 1000][1:]:
            assert greatest(lambda n, a=a, b=b: -stages.reach(b, -n) - stages.reach(a, n), random) > 0
    assert len(woken) > 5


def test_a_push_in_a_very_short_step_widens_an_envelope_by_no_more_than_its_length():
    cube = box(0.1, 0.1, 0.1)
    stages = Stages(Body(cube), Body(cube, (0.09, 0, 0)), Body(cube, (0, 1, 0)))
    stages.engine.step(0, 1e-8)
    stages.look_ahead(STEP)
    assert stages.links() == [(0, 1)]
    assert 0.005 < stages.table("broad_phase", "proxies")["envelope"]["stray"].max() < 0.02
