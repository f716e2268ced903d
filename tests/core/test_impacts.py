"""Impacts: their size, their moment, and their way through touching bodies."""

import numpy as np
import pytest
from core_scenes import (
    G,
    X,
    Z,
    ball,
    box,
    cube,
    floor,
    integrate,
    matrix,
    run,
    tetrahedron,
    turn,
    turning_rate,
)

from rigid_addon.core import Body


def arriving(shape, mass, centre, rotation, velocity, spin, seconds):
    """A free body that will be in the given state after some seconds, and its inertia tensor at that moment."""
    inertia = matrix(rotation) @ (mass * shape.inertia) @ matrix(rotation).T
    earlier = integrate(turning_rate(mass * shape.inertia, inertia @ spin), rotation, [0, -seconds])[-1]
    r = matrix(earlier)
    origin = centre - seconds * velocity - r @ shape.center_of_mass
    earlier_spin = r @ np.linalg.solve(mass * shape.inertia, r.T @ inertia @ spin)
    return Body(shape, origin, earlier, linear_velocity=velocity, angular_velocity=earlier_spin, mass=mass), inertia


@pytest.mark.parametrize("restitution", [0.2, 0.6, 1.0])
def test_two_free_spinning_bodies_exchange_the_impulse_of_the_formula(restitution):
    # At the moment of impact the spike's tip is at the world's origin, on the slab's top face.
    spike = tetrahedron([(0, 0, 0), (0.4, 0, 0.5), (0, 0.3, 0.6), (-0.1, -0.1, 0.5)])
    ra, rb = -spike.center_of_mass, np.array([0.2, -0.1, 0.15])
    va, wa, vb, wb = np.array([[0.3, 0.1, -2], [1, -2, 1.5], [-0.2, 0.1, 0.5], [0.8, 0.5, -1]])
    a, inertia_a = arriving(spike, 3, -ra, turn(Z, 0), va, wa, 0.03)
    b, inertia_b = arriving(box(0.9, 0.6, 0.3), 7, -rb, turn(Z, 0), vb, wb, 0.03)
    motion = run(1 / 24, a, b, gravity=0, friction=0, restitution=restitution)

    closing = (va + np.cross(wa, ra) - vb - np.cross(wb, rb)) @ Z
    turning = [Z @ np.cross(np.linalg.solve(i, np.cross(r, Z)), r) for i, r in ((inertia_a, ra), (inertia_b, rb))]
    j = -(1 + restitution) * closing / (1 / 3 + 1 / 7 + sum(turning))
    r = matrix(motion.rotations[1])
    own = np.einsum("bij,bjk,blk,bl->bi", r, motion.inertias, r, motion.angular_velocities[1])
    assert motion.linear_velocities[1] == pytest.approx(np.array([va + j * Z / 3, vb - j * Z / 7]), abs=0.005 * j / 3)
    expected = np.array([inertia_a @ wa + np.cross(ra, j * Z), inertia_b @ wb - np.cross(rb, j * Z)])
    assert own == pytest.approx(expected, abs=0.005 * j * np.linalg.norm(rb))


@pytest.mark.parametrize("gap", [0.101, 0.113, 0.1249, 0.13])
def test_an_impact_happens_at_its_true_moment_within_the_step(gap):
    wall = Body(box(1, 3, 3), (0.55 + gap, 0, 0), passive=True)
    motion = run(0.25, Body(cube(0.1), linear_velocity=3 * X), wall, gravity=0, restitution=0.5)
    assert motion.positions[-1, 0, 0] == pytest.approx(gap - 1.5 * (0.25 - gap / 3), abs=2e-4)


@pytest.mark.parametrize("shape", [ball(0.06), cube(0.12)], ids=["ball", "cube"])
def test_bounces_lose_e_squared_of_their_energy_and_come_to_rest(shape):
    motion = run(4, Body(shape, 0.86 * Z), floor(), restitution=0.7, fps=60)
    fall = np.sqrt(2 * 0.8 / G)
    apexes = fall * np.array([1.7, 1 + 1.4 + 0.49, 1 + 1.4 + 0.98 + 0.343])
    heights = motion.energy[(apexes * 60).round().astype(int)] / (motion.masses[0] * G) - 0.06
    assert heights == pytest.approx(0.8 * 0.49 ** np.arange(1, 4), rel=0.005)
    assert motion.at_rest[-1, 0]
    assert abs(motion.positions[motion.times > fall * 1.7 / 0.3 + 0.05, 0, 2] - 0.06).max() < 2e-5


@pytest.mark.parametrize("speed", [0.002, 0.05])
def test_a_slow_elastic_body_still_rebounds(speed):
    wall = Body(box(1, 3, 3), (0.6 + 1.3 * speed, 0, 0), passive=True)
    motion = run(3, Body(cube(0.2), linear_velocity=speed * X), wall, gravity=0, restitution=1)
    assert motion.linear_velocities[-1, 0] == pytest.approx(-speed * X, abs=0.005 * speed)


@pytest.mark.parametrize("gap", [0, 1e-5])
@pytest.mark.parametrize("strikers", [1, 2, 3])
def test_as_many_balls_leave_a_row_as_struck_it(strikers, gap):
    speeds = 0.628 * (np.arange(5) < strikers)
    row = [
        Body(ball(0.01), (i * (0.02 + gap) - 0.1 * speed) * X, linear_velocity=speed * X)
        for i, speed in enumerate(speeds)
    ]
    motion = run(0.5, *row, gravity=0, friction=0, restitution=1)
    assert motion.linear_velocities[-1, :, 0] == pytest.approx(speeds[::-1], abs=0.003)


def rack(rows, radius):
    places = [(np.sqrt(3) * row, 2 * i - row, 0) for row in range(rows) for i in range(row + 1)]
    return [Body(ball(radius), radius * np.array(place)) for place in places]


def test_a_ball_that_hits_two_at_once_comes_back_at_a_fifth_of_its_speed():
    cue = Body(ball(0.03), -0.1 * X, linear_velocity=2 * X)
    motion = run(0.25, cue, *rack(2, 0.03)[1:], gravity=0, friction=0, restitution=1)
    expected = 2 / 5 * np.array([(-1, 0, 0), (3, -np.sqrt(3), 0), (3, np.sqrt(3), 0)])
    assert motion.linear_velocities[-1] == pytest.approx(expected, abs=0.01)


def test_a_billiard_break_keeps_its_energy_and_its_symmetry():
    cue = Body(ball(0.028), -0.5 * X, linear_velocity=8 * X)
    motion = run(0.25, cue, *rack(5, 0.028), gravity=0, friction=0, restitution=1)
    start, velocities = motion.positions[0], motion.linear_velocities[-1]
    mirror = [np.linalg.norm(start - place * (1, -1, 1), axis=1).argmin() for place in start]
    assert motion.energy == pytest.approx(motion.energy[0], rel=0.005)
    assert motion.momentum[-1] == pytest.approx(motion.momentum[0], abs=1e-6)
    assert velocities[mirror] * (1, -1, 1) == pytest.approx(velocities, abs=0.08)
    assert np.linalg.norm(velocities[[11, 15]], axis=1).min() > 1, "the back corners fly out"


@pytest.mark.parametrize("ratio", [16, 100, 900])
def test_a_light_block_rattles_between_a_heavy_one_and_a_wall(ratio):
    light, heavy = 0.0, -1.0
    while light > heavy or light < 0:
        if light > heavy:
            centre = (light + ratio * heavy) / (1 + ratio)
            light, heavy = 2 * centre - light, 2 * centre - heavy
        else:
            light = -light
    wall = Body(box(1, 3, 3), -0.5 * X, passive=True)
    blocks = Body(cube(0.2), 0.4 * X, mass=1), Body(cube(0.2), 0.8 * X, linear_velocity=-X, mass=ratio)
    motion = run(4, *blocks, wall, gravity=0, friction=0, restitution=1)
    assert motion.linear_velocities[-1, :2, 0] == pytest.approx([light, heavy], abs=0.01)
    assert motion.positions[:, 0, 0].min() > 0.1 - 1e-4


def test_a_pair_takes_the_larger_restitution():
    pair = Body(ball(0.1), linear_velocity=X, restitution=0.2), Body(ball(0.1), 0.3 * X, restitution=0.6)
    assert run(0.5, *pair, gravity=0).linear_velocities[-1, :, 0] == pytest.approx([0.2, 0.8], abs=1e-3)


def test_a_tumbling_elastic_box_keeps_its_energy():
    motion = run(8, Body(box(0.5, 0.3, 0.2), 1.5 * Z, turn((3, 1, 2), 40)), floor(), friction=0, restitution=1)
    assert motion.energy == pytest.approx(motion.energy[0], rel=0.01)


def test_bodies_collide_only_if_they_share_a_group():
    bodies = [Body(cube(0.1), (i, 0, 0.2), groups=groups) for i, groups in enumerate([0b011, 0b100, 1 << 31, 0])]
    heights = run(1, *bodies, floor(groups=1 << 31 | 0b010)).positions[-1, :4, 2]
    assert heights == pytest.approx([0.05, 0.2 - G / 2, 0.05, 0.2 - G / 2], abs=1e-4)
