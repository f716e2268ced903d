"""Loads that arrive all at once, where a solver that is cut short could add energy."""

import itertools

import numpy as np
import pytest
from core_scenes import ball, cube, floor, path_of, pen, run

from rigid_addon import solids
from rigid_addon.core import Body, Joint, Shape


def rope(bodies, a, b, length):
    return Joint("ROPE", a, b, position=bodies[a].position, position_b=bodies[b].position, length=length)


def energy_gained(motion):
    """As a share of the most kinetic energy that there ever is."""
    return (motion.energy - np.minimum.accumulate(motion.energy)).max() / motion.kinetic_energy.max()


@pytest.mark.parametrize("step_size", [1 / 60, 0.1])
def test_a_slack_rope_catches_a_heavy_weight(step_size):
    knots = [Body(ball(0.01), (0.05 * i, 0, 0), mass=8 if i == 12 else 0.02, passive=i == 0) for i in range(13)]
    motion = run(1.5, *knots, *(rope(knots, i, i + 1, 0.1) for i in range(12)), step_size=step_size, fps=240)
    assert np.linalg.norm(np.diff(motion.positions, axis=1), axis=2).max() < 0.1005
    assert motion.positions[:, -1, 2].min() == pytest.approx(-np.sqrt(1.2**2 - 0.6**2), abs=0.005)  # where it is taut
    assert energy_gained(motion) < 0.002


def test_a_net_catches_a_heavy_ball():
    grid = list(itertools.product(range(6), repeat=2))
    knots = [Body(ball(0.03), (0.1 * i, 0.1 * j, 0), mass=0.05, passive=bool({i, j} & {0, 5})) for i, j in grid]
    links = [(6 * i + j, 6 * i + j + 1) for i, j in grid if 0 < i < 5 and j < 5]
    links += [(6 * i + j, 6 * i + j + 6) for i, j in grid if 0 < j < 5 and i < 5]
    weight = Body(ball(0.12), (0.26, 0.24, 0.7), mass=6)
    motion = run(0.75, *knots, weight, *(rope(knots, a, b, 0.105) for a, b in links))
    assert motion.positions[:, -1, 2].min() > -0.1
    assert energy_gained(motion) < 0.05


def test_a_crowd_is_no_trampoline():
    places = itertools.product(np.arange(-3, 4) * 0.06, np.arange(-3, 4) * 0.06, np.arange(5) * 0.06 + 0.03)
    anvil = Body(cube(0.3), (0, 0, 1), density=7800)
    motion = run(0.8, anvil, *(Body(cube(0.06), place) for place in places), floor())
    landed = motion.times > np.sqrt(2 * 0.55 / 9.81)
    assert motion.positions[landed, 0, 2].max() < 0.46


@pytest.mark.parametrize("seed", range(2))
def test_steel_balls_do_not_tip_plastic_rings_into_the_floor(seed):
    random, radius, tube = np.random.default_rng(seed), 0.004, 0.0006
    ring = solids.ring(radius - tube, tube)
    shape, bodies = Shape.from_mesh(ring.vertices, ring.triangles), []
    for x, y, level in itertools.product(np.arange(4) - 1.5, np.arange(4) - 1.5, range(4)):
        place, thrown = 2.1 * radius * np.array([x, y, level + 1]), 0.2 * random.normal(size=3)
        kind = {"shape": shape, "density": 1000} if level < 2 else {"shape": ball(radius), "density": 7800}
        bodies.append(Body(position=place, rotation=random.normal(size=4), linear_velocity=thrown, **kind))
    motion = run(0.3, *bodies, *pen(4.3 * radius, 0.1), fps=120)
    rings = [index for index, body in enumerate(bodies) if body.shape is shape]
    assert min(path_of(motion, index, ring.vertices)[..., 2].min() for index in rings) > -tube
