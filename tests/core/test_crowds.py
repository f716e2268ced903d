"""Hundreds of bodies in one island obey the same laws as a handful."""

import itertools

import numpy as np
import pytest
from core_scenes import X, Z, ball, box, cube, cylinder, drift, floor, matrix, pen, run, turn

from rigid_addon import solids
from rigid_addon.core import Body, Shape, Track


def lattice(side, pitch, layers=None):
    return pitch * (np.array(list(itertools.product(range(side), range(side), range(layers or side)))) - (side - 1) / 2)


def gable(courses, length, **settings):
    brick = box(0.215, 0.1025, 0.065)
    places = [(0.22 * (i + k / 2), 0, 0.065 * (k + 0.5)) for k in range(courses) for i in range(length - k)]
    return [Body(brick, place, **settings) for place in places]


def test_a_gas_of_elastic_balls_keeps_its_energy():
    places = lattice(7, 0.12) + np.random.default_rng(0).uniform(-0.008, 0.008, (343, 3))
    motion = run(
        2, *(Body(ball(0.05), x, linear_velocity=-4 * x) for x in places), gravity=0, friction=0, restitution=1
    )
    assert (np.einsum("ij,ij->i", motion.linear_velocities[-1], motion.positions[-1]) > 0).mean() > 0.95
    assert motion.kinetic_energy == pytest.approx(motion.kinetic_energy[0], rel=0.002)


def test_weightless_rubble_keeps_its_angular_momentum_as_it_clumps():
    rubble = [Body(cube(0.2), x, linear_velocity=np.cross(0.5 * Z, x) - x) for x in lattice(6, 0.3)]
    motion = run(2, *rubble, gravity=0)
    per_mass = (np.cross(motion.positions, motion.linear_velocities) + motion.angular_velocities * 0.2**2 / 6).sum(
        axis=1
    )
    assert motion.kinetic_energy[-1] < 0.5 * motion.kinetic_energy[0]
    assert np.linalg.norm(per_mass - per_mass[0], axis=1).max() < 1e-3 * np.linalg.norm(per_mass[0])


def test_a_dry_brick_gable_stands_without_creep_and_falls_asleep():
    motion = run(2, *gable(24, 30), floor(), friction=0.7)
    assert drift(motion) < 5e-5
    assert motion.at_rest[-1].all()
    assert len(motion.unconverged) == 0


@pytest.mark.parametrize(("thickness", "stands"), [(0.113, True), (0.102, False)])
def test_a_round_arch_needs_the_thickness_that_milankovitch_found(thickness, stands):
    radii = 1 + thickness * np.array([-0.5, 0.5])  # the least is 0.1075
    corners = itertools.product(radii, np.radians([0, 5]), (-0.2, 0.2))
    stone = solids.Solid.of(solids.Manifold.hull_points([(r * np.cos(a), y, r * np.sin(a)) for r, a, y in corners]))
    shape = Shape.from_mesh(stone.vertices, stone.triangles)
    motion = run(6, *(Body(shape, rotation=turn((0, -1, 0), 5 * i)) for i in range(36)), floor(), friction=0.8)
    crown = matrix(motion.rotations[:, 18]) @ X + motion.positions[:, 18]
    assert np.ptp(crown[:, 2]) < 2e-4 if stands else np.ptp(crown[:, 2]) > 0.5


def test_marbles_in_a_jar_come_to_rest_and_none_is_inside_another():
    places = lattice(5, 0.02, 12) + 0.05 * Z + np.random.default_rng(1).uniform(-0.0015, 0.0015, (300, 3))
    marbles = [Body(ball(0.008), place) for place in places]
    motion = run(3, *marbles, *pen(0.051, 0.5), friction=0.3, restitution=0.6, rolling_friction=0.02)
    last = motion.positions[-1, :300]
    assert (np.linalg.norm(last[:, None] - last, axis=2) + np.eye(300)).min() > 0.016 - 0.005 * 0.008
    assert motion.at_rest[-1].all()


@pytest.mark.parametrize("seed", [2, 6, 10])
def test_a_slab_a_thousand_times_as_heavy_rests_on_gravel(seed):
    random = np.random.default_rng(seed)
    rocks = [solids.rock(random, 0.3) for _ in range(75)]
    gravel = [
        Body(Shape.from_mesh(rock.vertices, rock.triangles), place + 1.8 * Z, random.normal(size=4))
        for rock, place in zip(rocks, lattice(5, 0.62, 3))
    ]
    motion = run(8, *gravel, Body(box(3, 3, 0.4), 2.5 * Z, density=7800), *pen(1.6, 4), restitution=0)
    lowest = [
        matrix(q)[2] @ rock.vertices.T + x[2] for rock, q, x in zip(rocks, motion.rotations[-1], motion.positions[-1])
    ]
    assert motion.masses[75] > 500 * np.median(motion.masses[:75])
    assert np.concatenate(lowest).min() > -5e-4
    assert motion.at_rest[-1].all()


def test_the_far_end_of_a_wall_sleeps_while_a_top_spins_on_it_and_wakes_when_it_is_undermined():
    wall = gable(3, 40)
    top = Body(ball(0.04), (0.22, 0, 0.235), angular_velocity=(0, 0, 200))
    shot = Body(box(0.4, 0.1, 0.05), (0.22 * 38.5, -30, 0.025), linear_velocity=(0, 20, 0), mass=30, friction=0)
    motion = run(2.5, *wall, top, shot, floor(100))
    before = motion.times < 1.45
    assert not motion.at_rest[:, len(wall)].any()
    assert motion.at_rest[before][-1, 20:40].all()
    assert motion.positions[-1, 38:40, 1].min() > 0.5
    assert motion.positions[-1, 40 + 38, 2] < 0.065


def test_a_weightless_crowd_that_has_fallen_asleep_takes_all_the_momentum_of_a_gentle_push():
    crowd = [Body(cube(0.2), place) for place in lattice(5, 0.2)]
    motion = run(3, *crowd, Body(cube(0.2), -0.64 * X, linear_velocity=0.03 * X), gravity=0, restitution=0)
    assert motion.at_rest[18, :125].all()
    assert motion.linear_velocities[36, :, 0].sum() == pytest.approx(0.03, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_of_steel_coins_stops_ringing(seed):
    random, coin = np.random.default_rng(seed), cylinder(0.012, 0.002)
    coins = [Body(coin, place + 0.06 * Z, random.normal(size=4)) for place in lattice(4, 0.026)]
    motion = run(1.5, *coins, *pen(0.055, 0.3), friction=0.4, restitution=0.65)
    assert np.median(np.linalg.norm(motion.linear_velocities[18:, :64], axis=2), axis=1).max() < 0.002


def test_a_turned_heap_is_solved_in_the_same_order():
    """So it differs only by rounding, where any other order would differ by the solver's tolerance."""
    places = lattice(7, 0.1, 4) + 0.35 * Z
    q, speeds = turn((1, 2, 3), 70), np.random.default_rng(0).normal(0, 0.05, places.shape)
    r = matrix(q)
    plain = run(0.1, *(Body(cube(0.1), x, linear_velocity=v) for x, v in zip(places, speeds)), gravity=0)
    turned = run(0.1, *(Body(cube(0.1), r @ x, q, linear_velocity=r @ v) for x, v in zip(places, speeds)), gravity=0)
    assert abs(turned.positions - plain.positions @ r.T).max() < 1e-7


def test_hundreds_of_bricks_wait_on_a_platform_that_passes_under_them():
    bricks = [Body(cube(0.1), place + Z, waits_for_hit=True) for place in lattice(20, 0.1, 1)]
    track = Track([0, 24], [(0, 0, -0.5), (0.5, 0, -0.5)], [(1, 0, 0, 0)] * 2)
    motion = run(0.25, *bricks, Body(box(4, 4, 1), passive=True, track=track))
    assert (motion.positions[-1, :400] == motion.positions[0, :400]).all()
