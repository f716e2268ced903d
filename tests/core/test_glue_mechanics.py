"""Glue holds touching bodies, with a strength in pascals over the area that they share."""

import itertools

import numpy as np
import pytest
from core_scenes import G, X, Y, Z, ball, box, cube, drift, floor, run

from rigid_addon.core import Body


@pytest.mark.parametrize("width", [0.2, 0.05])
@pytest.mark.parametrize("margin", [0.9, 1.1])
def test_glue_carries_its_strength_times_the_shared_area(width, margin):
    strength = margin * 5 * G / (width * 0.2)
    ceiling = Body(box(width, 1, 0.2), 0.2 * Z, passive=True, glue=1e9)
    motion = run(1, Body(cube(0.2), mass=5, glue=strength), ceiling)
    assert drift(motion) < 1e-4 if margin > 1 else motion.positions[-1, 0, 2] < -4


@pytest.mark.parametrize(("gap", "glue"), [(0.01, 1e9), (0, 0)], ids=["apart", "one side bare"])
def test_glue_needs_both_bodies_glued_and_touching(gap, glue):
    motion = run(0.5, Body(cube(0.2), glue=1e9), Body(cube(0.2), (0.2 + gap) * Z, passive=True, glue=glue))
    assert motion.positions[-1, 0, 2] == pytest.approx(-G / 8, abs=1e-3)


@pytest.mark.parametrize("start", [{}, {"release_frame": 6}, {"waits_for_hit": True}], ids=["free", "held", "waiting"])
def test_a_glued_beam_sticks_out_from_a_wall_and_catches_a_ball(start):
    beam = [Body(cube(0.1), 0.1 * i * X, passive=i == 0, glue=1e7, **start) for i in range(7)]
    motion = run(2, *beam, Body(ball(0.02), (0.6, 0, 0.6)))
    assert abs(motion.positions[:, :7] - motion.positions[0, :7]).max() < 5e-4
    assert motion.positions[-1, 7, 2] == pytest.approx(0.07, abs=5e-4)


def test_a_glued_wall_stands_until_it_is_hit_and_breaks_around_the_hit():
    places = np.array([(0.2 * i, 0, 0.1 + 0.2 * k) for i, k in itertools.product(range(-7, 8), range(9))])
    wall = [Body(box(0.2, 0.1, 0.2), place, glue=2e5, groups=3) for place in places]
    shot = Body(ball(0.09), (0, -30, 1.1 - G / 2), linear_velocity=30 * Y + G * Z, mass=20, groups=2)
    motion = run(1.5, *wall, shot, floor(glue=1e7))
    moved = np.linalg.norm(motion.positions[:, : len(wall)] - places, axis=2)
    from_hit = np.linalg.norm(places - 1.1 * Z, axis=1)
    assert moved[:23].max() < 1e-4
    assert moved[-1, from_hit.argmin()] > 1
    assert np.mean(moved[-1, from_hit > 1] < 0.02) > 0.8
