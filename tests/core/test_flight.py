"""Bodies that touch nothing."""

import numpy as np
import pytest
from core_scenes import (
    G,
    Y,
    Z,
    box,
    box_mesh,
    cube,
    degrees_between,
    floor,
    matrix,
    path_of,
    run,
    tetrahedron,
    turn,
    turning_rate,
)

from rigid_addon.core import Body, Shape


@pytest.mark.parametrize("fps", [7, 24, 29.97, 240])
def test_a_throw_follows_its_parabola_and_keeps_its_spin(fps):
    motion = run(1.25, Body(cube(0.1), Z, linear_velocity=(3, 0, 4), angular_velocity=10 * Y), fps=fps)
    t = motion.times[:, None]
    assert motion.times == pytest.approx(np.arange(len(t)) / fps)
    assert motion.positions[:, 0] == pytest.approx(Z + t * (3, 0, 4) - G / 2 * t**2 * Z, abs=1e-9)
    assert motion.linear_velocities[:, 0] == pytest.approx((3, 0, 4) - G * t * Z, abs=1e-9)
    assert abs(motion.angular_velocities[:, 0] - 10 * Y).max() < 1e-9
    assert degrees_between(motion.rotations[:, 0], [turn(Y, np.degrees(10 * s)) for s in motion.times]).max() < 1e-6


def test_a_box_spun_about_its_middle_axis_flips_on_time():
    motion = run(10, Body(box(0.1, 0.4, 0.7), angular_velocity=(0.1, 10, 0)), gravity=0, fps=60)
    spin = np.einsum("fi,fi->f", matrix(motion.rotations[:, 0]) @ Y, motion.angular_velocities[:, 0])
    before = np.flatnonzero(spin[:-1] * spin[1:] < 0)
    flips = motion.times[before] + spin[before] / (spin[before] - spin[before + 1]) / 60
    assert flips == pytest.approx(0.848 + 1.695 * np.arange(6), abs=0.01)
    assert motion.energy == pytest.approx(motion.energy[0], rel=1e-5)
    assert abs(motion.angular_momentum - motion.angular_momentum[0]).max() < 1e-9


def test_a_mesh_turned_inside_its_object_tumbles_the_same():
    vertices, triangles = box_mesh(0.1, 0.4, 0.7)
    turned = vertices @ matrix(turn((1, 1, 1), 30)).T
    plain = Body(box(0.1, 0.4, 0.7), angular_velocity=(0.1, 10, 0))
    askew = Body(Shape.from_mesh(turned, triangles), rotation=turn((1, 1, 1), -30), angular_velocity=(0.1, 10, 0))
    expected = path_of(run(4, plain, gravity=0), 0, vertices)
    assert path_of(run(4, askew, gravity=0), 0, turned) == pytest.approx(expected, abs=1e-6)


def test_plain_euler_steps_of_the_state_equation_converge_on_the_result():
    shape = tetrahedron([(0.2, 0, 0), (0.9, 0.1, 0), (0.3, 0.5, 0.1), (0.2, 0.1, 0.3)])
    start, velocity, spin = turn((1, 2, 3), 50), np.array([1.0, -2, 3]), np.array([3.0, -1, 2])
    motion = run(0.5, Body(shape, rotation=start, linear_velocity=velocity, angular_velocity=spin))
    rate = turning_rate(shape.inertia, matrix(start) @ shape.inertia @ matrix(start).T @ spin)

    def errors(steps):
        h, x, q, v = 0.5 / steps, matrix(start) @ shape.center_of_mass, start, velocity
        for _ in range(steps):
            x, q, v = x + h * v, q + h * rate(q), v - h * G * Z
            q /= np.linalg.norm(q)
        centre = path_of(motion, 0, shape.center_of_mass)[-1]
        return np.array([np.linalg.norm(x - centre), degrees_between(q, motion.rotations[-1, 0])])

    coarse, fine, finer = errors(50), errors(200), errors(800)
    assert coarse / fine == pytest.approx([4, 4], rel=0.1)
    assert fine / finer == pytest.approx([4, 4], rel=0.1)


def test_damping_is_an_exponential_decay():
    body = Body(cube(0.3), linear_velocity=(2, 0, 0), angular_velocity=5 * Z, linear_damping=0.7, angular_damping=1.5)
    motion = run(2, body, gravity=0)
    assert motion.linear_velocities[:, 0, 0] == pytest.approx(2 * np.exp(-0.7 * motion.times), rel=2e-3)
    assert motion.angular_velocities[:, 0, 2] == pytest.approx(5 * np.exp(-1.5 * motion.times), rel=2e-3)
    assert motion.positions[-1, 0, 0] == pytest.approx(2 / 0.7 * (1 - np.exp(-1.4)), rel=0.01)


@pytest.mark.parametrize("origin", [(0.05, 0.05, 0.15), (1.0, -0.3, 0.2)])
def test_the_place_of_the_origin_does_not_change_a_fall(origin):
    vertices, triangles = box_mesh(0.1, 0.1, 0.3)
    tilt, centre = turn(Y, 30), 0.36 * Z
    centred = run(1.5, Body(box(0.1, 0.1, 0.3), centre, tilt), floor())
    aside = run(1.5, Body(Shape.from_mesh(vertices - origin, triangles), centre + matrix(tilt) @ origin, tilt), floor())
    assert path_of(aside, 0, vertices - origin) == pytest.approx(path_of(centred, 0, vertices), abs=1e-5)


def test_a_damped_fall_tends_to_its_terminal_speed_by_the_closed_form():
    motion = run(3, Body(cube(0.2), linear_damping=2))
    fall = G / 2 * (motion.times + np.expm1(-2 * motion.times) / 2)
    assert -motion.positions[:, 0, 2] == pytest.approx(fall, abs=1e-3)
