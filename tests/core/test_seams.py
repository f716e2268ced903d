"""Flush seams deflect nothing: tiles act as the one slab that they make up."""

import itertools

import numpy as np
import pytest
from core_scenes import X, Y, Z, ball, blocks_mesh, box, capsule, cube, cylinder, floor, run, sheet, turn

from rigid_addon.core import Body, Shape

TILE, THICK = 0.5, 0.2
SPANS = range(-2, 6), range(-2, 2)
STOOL = Shape.from_mesh(
    *blocks_mesh((-0.1, -0.05, 0.05, 0.1), (-0.1, 0.1), (-0.1, 0, 0.05), lambda x, y, z: z > 0 or abs(x) > 0.05)
)
LYING = turn(X, 90)
# Each reaches 0.1 below its origin. The spin is what rolls it at a unit of speed along x.
MOVERS = {
    "ball": (ball(0.1), turn(X, 0), 10),
    "cube": (cube(0.2), turn(Z, 0), 0),
    "askew cube": (cube(0.2), turn(Z, 25), 0),
    "puck": (cylinder(0.15, 0.2), turn(X, 0), 0),
    "wheel": (cylinder(0.1, 0.15), LYING, 10),
    "capsule": (capsule(0.1, 0.1), LYING, 10),
    "stool": (STOOL, turn(Z, 10), 0),
    "crate": (box(0.9, 0.7, 0.2), turn(Z, 5), 0),  # larger than a tile
}


def ground(kind):
    """Its top is at z = 0, with seams along both axes."""
    if kind == "slab":
        return [Body(box(8 * TILE, 4 * TILE, THICK), (2 * TILE, 0, -THICK / 2), passive=True)]
    places = [TILE * np.array([i + 0.5, j + 0.5, 0]) for i, j in itertools.product(*SPANS)]
    if kind == "sheets":
        return [Body(sheet(TILE), place, passive=True) for place in places]
    settings = {"passive": True} if kind == "static" else {"density": 1e7}
    tiles = [Body(box(TILE, TILE, THICK), place - THICK / 2 * Z, **settings) for place in places]
    return tiles if kind == "static" else [*tiles, Body(floor().shape, floor().position - THICK * Z, passive=True)]


def worst_difference(kind, mover, seconds, **settings):
    """Between the velocities on tiles and those on a slab, in m/s."""
    tiled, plain = (run(seconds, mover, *ground(each), **settings) for each in (kind, "slab"))
    return abs(tiled.linear_velocities[:, 0] - plain.linear_velocities[:, 0]).max()


@pytest.mark.parametrize("kind", ["static", "sheets", "resting"])
@pytest.mark.parametrize("name", MOVERS)
def test_a_body_slides_or_rolls_over_tiles_as_over_a_slab(kind, name):
    shape, rotation, spin = MOVERS[name]
    for speed, friction in (0.3, 0), (2, 0.1), (12, 0.1):
        velocity, spin_axis = speed * (X + 0.1 * Y * (spin == 0)), speed * spin * Y
        mover = Body(shape, (-0.15, -0.03, 0.1), rotation, linear_velocity=velocity, angular_velocity=spin_axis)
        assert worst_difference(kind, mover, min(2 / speed, 1), friction=friction, restitution=0.3) < 0.01 * speed


@pytest.mark.parametrize("kind", ["static", "sheets", "resting"])
def test_a_box_that_stands_at_a_seam_starts_to_slide_over_it(kind):
    for gap in 0, 1e-4, 1e-3:
        mover = Body(cube(0.2), (-0.1 - gap, 0.25, 0.1))
        assert worst_difference(kind, mover, 1, gravity=(0.05, 0, -9.81), friction=0) < 1e-3


@pytest.mark.parametrize("kind", ["static", "sheets", "resting"])
@pytest.mark.parametrize("name", MOVERS)
def test_a_body_that_lands_by_a_seam_keeps_its_speed_along_the_floor(kind, name):
    shape, rotation, _ = MOVERS[name]
    random = np.random.default_rng(1)
    for speed, slope, restitution in itertools.product((3, 40), (0, 0.5, 3), (0, 0.6)):
        velocity = speed * (slope * X - Z) / np.hypot(slope, 1)
        landing = np.array([random.uniform(-0.15, 0.05), random.uniform(-0.15, 0.15), 0.1])
        mover = Body(shape, landing - velocity * random.uniform(0.01, 0.03), rotation, linear_velocity=velocity)
        motion = run(0.06, mover, *ground(kind), fps=50, friction=0, restitution=restitution)
        assert motion.linear_velocities[-1, 0, :2] == pytest.approx(velocity[:2], abs=0.01 * speed)
        assert motion.positions[-1, 0, 2] > 0.099
