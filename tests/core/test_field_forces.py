"""Force fields, in newtons."""

import numpy as np
import pytest
from core_scenes import G, X, Y, Z, ball, cube, drift, floor, integrate, run, turn

from rigid_addon.core import Body, Field, Keyed, Track

POINT = np.array([1.0, 2, 2])
AROUND = np.array([-2.0, 1, 0])


@pytest.mark.parametrize(
    ("field", "force"),
    [
        (Field("FORCE", 6), 2 * POINT),
        (Field("FORCE", 6, (1, 2, 5)), -6 * Z),
        (Field("FORCE", 6, POINT), 0 * Z),
        (Field("FORCE", 6, shape="PLANE"), 6 * Z),
        (Field("FORCE", 5**0.5, shape="LINE"), (1, 2, 0)),
        (Field("FORCE", -27, inverse_square=True), -POINT),
        (Field("FORCE", 48, falloff_power=2), POINT),
        (Field("WIND", 6, rotation=turn(Y, 90)), 6 * X),
        (Field("WIND", 6, falloff_power=1, min_distance=1), 2 * Z),
        (Field("WIND", 6, falloff_power=1, min_distance=4), 6 * Z),
        (Field("WIND", 6, max_distance=2.5), 0 * Z),
        (Field("WIND", 6, max_distance=2.5, shape="PLANE"), 6 * Z),
        (Field("WIND", 6, z_direction="NEGATIVE"), 0 * Z),
        (Field("WIND", 6, falloff="TUBE", falloff_power=1, radial_power=1), 2 / (1 + 5**0.5) * Z),
        (Field("WIND", 6, falloff="CONE", radial_max=48), 0 * Z),
        (Field("WIND", 6, falloff="CONE", radial_max=49), 6 * Z),
        (Field("VORTEX", 5**0.5), 3 * AROUND),
        (Field("VORTEX", 2, shape="LINE", inflow=3), 2 * AROUND - (3, 6, 0)),
        (Field("WIND", Keyed([0, 10], [0, 6]), track=Track([0], [Z], [turn(X, -90)])), 3 * Y),
    ],
)
def test_a_fields_force_at_a_point(field, force):
    push, _, _ = field.push_and_drag(5, POINT[None])
    assert push[0] == pytest.approx(force, abs=1e-9)


def test_wind_accelerates_each_body_by_its_mass_and_moves_no_passive_one():
    bodies = Body(cube(0.1), mass=2), Body(cube(0.1), Y, mass=8), Body(cube(0.1), 2 * Y, passive=True)
    motion = run(2, *bodies, Field("WIND", 4, rotation=turn(Y, 90)), gravity=0)
    assert motion.positions[-1, :, 0] == pytest.approx([4, 1, 0], abs=1e-6)


def test_an_orbit_in_an_inverse_square_field_stays_round():
    planet = Body(ball(0.05), X, linear_velocity=2 * Y, mass=3)
    motion = run(2 * np.pi, planet, Field("FORCE", -12, inverse_square=True), gravity=0)
    angle = 2 * motion.times
    assert np.linalg.norm(motion.positions[:, 0], axis=1) == pytest.approx(1, abs=5e-4)
    assert np.unwrap(np.arctan2(motion.positions[:, 0, 1], motion.positions[:, 0, 0])) == pytest.approx(angle, rel=1e-3)


@pytest.mark.parametrize(("linear", "quadratic"), [(1.5, 0), (0, 0.4), (1, 0.2)])
def test_a_fall_through_drag_follows_its_equation(linear, quadratic):
    motion = run(3, Body(cube(0.1), mass=0.5), Field("DRAG", linear_drag=linear, quadratic_drag=quadratic))
    expected = integrate(lambda v: G - (linear * v + quadratic * v**2) / 0.5, [0], motion.times)[:, 0]
    assert -motion.linear_velocities[:, 0, 2] == pytest.approx(expected, abs=0.003 * expected[-1])


@pytest.mark.parametrize(
    ("drag", "terminal"), [({"linear_drag": 1}, 1e-5 * G), ({"quadratic_drag": 1}, (1e-5 * G) ** 0.5)]
)
def test_drag_on_a_very_light_body_is_stable(drag, terminal):
    motion = run(1, Body(cube(0.002), linear_velocity=5 * X, mass=1e-5), Field("DRAG", **drag))
    assert motion.linear_velocities[-1, 0] == pytest.approx(-terminal * Z, abs=0.01 * terminal)


def test_turbulence_is_smooth_seeded_and_half_as_strong_as_its_strength():
    points = np.random.default_rng(0).uniform(-30, 30, (4000, 3))

    def forces(seed, shift=0.0):
        return Field("TURBULENCE", 10, size=2, seed=seed).push_and_drag(0, points + shift)[0]

    assert np.sqrt((forces(1) ** 2).sum(axis=1).mean()) == pytest.approx(5, rel=0.1)
    assert abs(forces(1).mean(axis=0)).max() < 0.3
    assert abs(forces(1, 0.01) - forces(1)).max() < 0.5 < abs(forces(2) - forces(1)).mean()


def test_a_gust_wakes_a_sleeping_body_and_a_steady_breeze_lets_it_sleep():
    wind = Field("WIND", Keyed([48, 48.001], [1, 0.5 * G + 2]), rotation=turn(Y, 90))
    motion = run(3, Body(cube(0.2), 0.1 * Z, mass=1), floor(), wind)
    assert motion.at_rest[47, 0]
    assert motion.positions[-1, 0, 0] == pytest.approx(1, rel=0.02)


def test_a_field_does_not_move_a_body_that_is_held_or_waits_for_a_hit():
    bodies = Body(cube(0.1), release_frame=100), Body(cube(0.1), X, waits_for_hit=True)
    assert drift(run(1, *bodies, Field("WIND", Keyed([0, 24], [0, 50])))) == 0
