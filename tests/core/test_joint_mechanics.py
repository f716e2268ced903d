"""Each kind of joint against its closed form."""

import numpy as np
import pytest
from core_scenes import (
    G,
    X,
    Y,
    Z,
    angle_about,
    ball,
    box,
    cube,
    degrees_between,
    drift,
    floor,
    integrate,
    matrix,
    path_of,
    run,
    turn,
)

from rigid_addon.core import Axis, Body, Joint, Keyed

Z_ALONG_Y = turn(X, -90)
X_ALONG_Z = turn(Y, -90)
LOCKED = Axis(0, 0)


def oscillation(times, stiffness, damping, position=0.0, speed=0.0):
    """x'' = -stiffness x - damping x'"""
    rate = np.sqrt(stiffness - damping**2 / 4)
    swing = position * np.cos(rate * times) + (speed + damping / 2 * position) / rate * np.sin(rate * times)
    return np.exp(-damping / 2 * times) * swing


def test_a_fixed_joint_makes_two_bodies_tumble_as_one():
    spin = np.array([1.0, 3, 0.5])
    halves = [
        Body(box(0.2, 0.3, 0.1), x * X, linear_velocity=np.cross(spin, x * X), angular_velocity=spin)
        for x in (-0.1, 0.1)
    ]
    joined = run(2, *halves, Joint("FIXED", 0, 1, (0, 0.1, 0)), gravity=0)
    whole = run(2, Body(box(0.4, 0.3, 0.1), angular_velocity=spin), gravity=0)
    assert degrees_between(joined.rotations, whole.rotations).max() < 1
    assert joined.positions[:, 1] == pytest.approx(path_of(whole, 0, 0.1 * X), abs=2e-3)


def test_a_cantilever_of_fixed_joints_does_not_sag():
    beam = [Body(box(0.2, 0.05, 0.05), (0.2 * i + 0.1) * X) for i in range(8)]
    joints = [Joint("FIXED", i, i - 1 if i else None, 0.2 * i * X) for i in range(8)]
    assert drift(run(3, *beam, *joints)) < 1e-3


@pytest.mark.parametrize(("kind", "sideways"), [("BALL", 0), ("HINGE", 0), ("HINGE", 0.4)])
def test_a_compound_pendulum_keeps_time(kind, sideways):
    shape, tilt = box(0.2, 0.1, 0.6), turn(Y, 75)
    bob = Body(shape, matrix(tilt) @ (0, sideways, -0.45), tilt)
    motion = run(6, bob, Joint(kind, 0, rotation=Z_ALONG_Y))
    pull = G * 0.45 / (shape.inertia[1, 1] + 0.45**2)
    expected = integrate(lambda s: np.array([s[1], -pull * np.sin(s[0])]), (np.radians(75), 0), motion.times, 4)
    assert angle_about(Y, motion.rotations[:, 0]) == pytest.approx(expected[:, 0], abs=np.radians(1))
    assert abs(path_of(motion, 0, np.array([0, -sideways, 0.45]))).max() < 2e-4


def test_a_conical_pendulum_on_a_rod_keeps_its_circle():
    radius, depth = 0.3, 0.4
    rate = np.sqrt(G / depth)
    bob = Body(ball(0.03), (radius, 0, -depth), linear_velocity=rate * radius * Y)
    motion = run(4, bob, Joint("ROD", 0, position=bob.position, position_b=(0, 0, 0)))
    angle = rate * motion.times
    circle = np.stack([radius * np.cos(angle), radius * np.sin(angle), np.full_like(angle, -depth)], axis=1)
    assert motion.positions[:, 0] == pytest.approx(circle, abs=5e-3)


def test_a_rope_is_slack_until_its_length_and_a_rod_pushes_too():
    def heights(kind, **settings):
        joint = Joint(kind, 0, position=0.3 * Z, position_b=(0, 0, 0), **settings)
        return run(1, Body(ball(0.02), 0.3 * Z), joint).positions[:, 0, 2]

    fall = 0.3 - G / 2 * (np.arange(25) / 24) ** 2
    assert heights("ROPE", length=0.8) == pytest.approx(np.maximum(fall, -0.8), abs=1e-3)
    assert heights("ROD") == pytest.approx(0.3, abs=1e-4)


def test_a_slider_runs_down_its_axis_to_its_limit_without_turning():
    frame = turn(Y, 30)
    motion = run(1.5, Body(cube(0.1), (0, 0.3, 0.1)), Joint("SLIDER", 0, rotation=frame, limits=(-1, 1.2)))
    travel = np.minimum(G / 4 * motion.times**2, 1.2)
    assert motion.positions[:, 0] == pytest.approx((0, 0.3, 0.1) + travel[:, None] * (matrix(frame) @ X), abs=3e-3)
    assert degrees_between(motion.rotations[:, 0], turn(Z, 0)).max() < 0.1


def test_a_piston_slides_along_and_turns_about_one_axis():
    body = Body(cube(0.2), linear_velocity=(0.5, 1, 0), angular_velocity=(4, 0, 3))
    motion = run(2, body, Joint("PISTON", 0))
    assert motion.positions[:, 0] == pytest.approx(0.5 * motion.times[:, None] * X, abs=3e-4)
    assert degrees_between(motion.rotations[-1, 0], turn(X, np.degrees(8))) < 0.5


@pytest.mark.parametrize(("spin", "limits", "stop"), [(3, (-0.2, 0.7), 0.7), (8, (-1, 11), 11), (-8, (-4.5, 0), -4.5)])
def test_a_hinge_stops_at_its_limit_even_beyond_half_a_turn(spin, limits, stop):
    motion = run(2, Body(cube(0.2), angular_velocity=spin * Z), Joint("HINGE", 0, angular_limits=limits))
    expected = np.clip(spin * motion.times, *limits)
    assert expected[-1] == stop
    assert angle_about(Z, motion.rotations[:, 0]) == pytest.approx(expected, abs=0.01)


def test_a_hinge_motor_spins_up_at_its_greatest_torque_and_then_holds_its_speed():
    motion = run(2, Body(cube(0.3), 0.2 * X, mass=4), Joint("HINGE", 0, motor_speed=6, motor_force=1.1))
    inertia = 4 * (0.3**2 / 6 + 0.2**2)
    assert motion.angular_velocities[:, 0, 2] == pytest.approx(np.minimum(1.1 / inertia * motion.times, 6), abs=0.04)


def test_a_motor_between_free_bodies_turns_them_opposite_ways():
    pair = Body(cube(0.2), mass=1), Body(cube(0.2), 0.3 * Z, mass=3)
    motion = run(1, *pair, Joint("HINGE", 0, 1, motor_speed=8, motor_force=5), gravity=0)
    assert motion.angular_velocities[-1, :, 2] == pytest.approx([6, -2], abs=0.01)


@pytest.mark.parametrize(("force", "speed"), [(30, 0.5), (15, 15 / 2 - G)])
def test_a_slider_motor_lifts_only_what_its_force_allows(force, speed):
    lift = Joint("SLIDER", 0, rotation=X_ALONG_Z, motor_speed=0.5, motor_force=force)
    assert run(1, Body(cube(0.1), mass=2), lift).linear_velocities[-1, 0, 2] == pytest.approx(speed, abs=0.005)


def test_a_motor_follows_its_keyed_speed_even_after_a_long_wait():
    speed = Keyed([72, 96, 120], [0, 4, -2])
    motion = run(6, Body(cube(0.2)), Joint("HINGE", 0, motor_speed=speed, motor_force=np.inf))
    assert angle_about(Z, motion.rotations[:, 0])[[72, 96, 120, 144]] == pytest.approx([0, 2, 3, 1], abs=0.02)


@pytest.mark.parametrize("ends", [{}, {"position_b": 2 * Z}], ids=["one point", "two points"])
def test_a_spring_rings_down_like_a_damped_oscillator(ends):
    motion = run(5, Body(cube(0.1), mass=3), Joint("SPRING", 0, stiffness=240, damping=1.8, **ends))
    sag = 3 * G / 240
    assert motion.positions[:, 0, 2] == pytest.approx(oscillation(motion.times, 80, 0.6, sag) - sag, abs=0.01 * sag)


def test_a_spring_between_two_points_relaxes_to_its_length():
    spring = Joint("SPRING", 0, 1, (0, 0, 0), position_b=X, length=0.6, stiffness=20, damping=0.5)
    motion = run(3, Body(cube(0.1), mass=1), Body(cube(0.1), X, mass=1), spring, gravity=0)
    distance = motion.positions[:, 1, 0] - motion.positions[:, 0, 0]
    assert distance == pytest.approx(0.6 + oscillation(motion.times, 40, 1, 0.4), abs=0.004)


@pytest.mark.parametrize("kind", ["SPRING", "HINGE"])
def test_a_torsion_spring_rings_down_like_a_damped_oscillator(kind):
    joint = Joint(kind, 0, angular_stiffness=1.8, angular_damping=0.03)
    motion = run(4, Body(cube(0.3), angular_velocity=3 * Z, mass=4), joint, gravity=0)
    assert angle_about(Z, motion.rotations[:, 0]) == pytest.approx(oscillation(motion.times, 30, 0.5, 0, 3), abs=0.006)


@pytest.mark.parametrize("step_size", [0.1, 1 / 60, 1e-3])
@pytest.mark.parametrize("stiffness", [1e5, 1e12])
def test_a_stiff_spring_is_stable_at_any_step(stiffness, step_size):
    body = Body(cube(0.1), linear_velocity=X, mass=1)
    motion = run(2, body, Joint("SPRING", 0, stiffness=stiffness), gravity=0, step_size=step_size, fps=10)
    assert motion.kinetic_energy.max() <= 0.5 * 1.001
    assert drift(motion) < 1.01 / np.sqrt(stiffness) + 1e-6


def test_each_axis_of_a_generic_joint_does_its_own_thing():
    axes = Axis(), Axis(-0.1, 0.25), Axis(stiffness=100, damping=1), LOCKED, LOCKED, Axis()
    body = Body(cube(0.1), linear_velocity=(1, 1, 0), angular_velocity=(2, 2, 2), mass=2)
    motion = run(2, body, Joint("GENERIC", 0, axes=axes))
    t, sag = motion.times, 2 * G / 100
    expected = np.stack([t, np.minimum(t, 0.25), oscillation(t, 50, 0.5, sag) - sag], axis=1)
    assert motion.positions[:, 0] == pytest.approx(expected, abs=3e-3)
    assert motion.angular_velocities[-1, 0] == pytest.approx(2 * Z, abs=0.01)


@pytest.mark.parametrize(("kind", "heavy"), [("BALL", 1), ("BALL", 300), ("HINGE", 300)])
def test_a_long_chain_with_a_heavy_end_neither_stretches_nor_gains_energy(kind, heavy):
    links = [Body(box(0.08, 0.03, 0.03), (0.1 * i + 0.05) * X, mass=heavy if i == 23 else 1) for i in range(24)]
    joints = [Joint(kind, i, i - 1 if i else None, 0.1 * i * X, Z_ALONG_Y) for i in range(24)]
    motion = run(3, *links, *joints, groups=0)
    near, far = (np.stack([path_of(motion, i, x * X) for i in range(24)], axis=1) for x in (-0.05, 0.05))
    gaps = np.linalg.norm(near[:, 0], axis=1) + np.linalg.norm(near[:, 1:] - far[:, :-1], axis=2).sum(axis=1)
    swing = motion.kinetic_energy.max()
    assert gaps.max() < 0.003 * 2.4
    assert motion.positions[:, -1, 2].min() < -2.2
    assert motion.energy.max() < 0.005 * swing
    assert motion.energy[24] > -0.05 * swing


def test_a_closed_loop_of_hinges_swings_as_a_parallelogram():
    shape, tilt = box(0.04, 0.04, 0.5), turn(Y, 50)
    down = matrix(tilt) @ (-0.5 * Z)
    cranks = [Body(shape, x * X + down / 2, tilt, mass=1) for x in (0, 0.8)]
    pins = (0, None, 0 * X), (1, None, 0.8 * X), (0, 2, down), (1, 2, 0.8 * X + down)
    coupler = Body(box(0.8, 0.04, 0.04), 0.4 * X + down, mass=5)
    motion = run(4, *cranks, coupler, *(Joint("HINGE", *pin, Z_ALONG_Y) for pin in pins))
    pull = G * (2 * 0.25 + 5 * 0.5) / (2 * (shape.inertia[1, 1] + 0.25**2) + 5 * 0.5**2)
    expected = integrate(lambda s: np.array([s[1], -pull * np.sin(s[0])]), (np.radians(50), 0), motion.times, 4)
    assert angle_about(Y, motion.rotations[:, 1]) == pytest.approx(expected[:, 0], abs=np.radians(1))
    assert degrees_between(motion.rotations[:, 2], turn(Y, 0)).max() < 0.1


def test_an_impact_passes_through_a_joint():
    striker = Body(ball(0.05), -0.33 * X, linear_velocity=3 * X, mass=1)
    joined = Body(cube(0.1), mass=1), Body(cube(0.1), 0.3 * X, mass=1), Joint("FIXED", 1, 2, 0.15 * X)
    motion = run(0.25, striker, *joined, gravity=0, restitution=1)
    assert motion.linear_velocities[-1, :, 0] == pytest.approx([-1, 2, 2], abs=0.02)


def test_newtons_cradle_sends_out_only_the_far_ball_and_gains_no_energy():
    pivots = [(0.02001 * i, 0, 0.15) for i in range(5)]
    lifts = [turn(Y, 30 * (i == 0)) for i in range(5)]
    balls = [Body(ball(0.01), pivot + matrix(lift) @ (-0.15 * Z), lift) for pivot, lift in zip(pivots, lifts)]
    strings = [Joint("HINGE", i, None, pivot, Z_ALONG_Y) for i, pivot in enumerate(pivots)]
    motion = run(4, *balls, *strings, friction=0, restitution=1, fps=60)
    angles = np.degrees([angle_about(Y, motion.rotations[:, i]) for i in range(5)])
    assert angles[4, :36].min() == pytest.approx(-30, abs=0.3)
    assert abs(angles[:4, 14:33]).max() < 0.3
    assert motion.energy.max() < motion.energy[0] * 1.002
    assert motion.energy[-1] > motion.energy[0] * 0.97


@pytest.mark.parametrize(("setting", "load"), [("break_force", 2 * G), ("break_torque", 2 * G * 0.3)])
@pytest.mark.parametrize("margin", [0.95, 1.05])
def test_a_joint_breaks_only_past_its_stated_load(setting, load, margin):
    motion = run(1, Body(cube(0.1), 0.3 * X, mass=2), Joint("FIXED", 0, **{setting: margin * load}))
    assert motion.broken_joints["joint"].tolist() == ([0] if margin < 1 else [])
    assert motion.positions[-1, 0, 2] < -4 if margin < 1 else drift(motion) < 1e-4


@pytest.mark.parametrize(("strength", "upper"), [(1, 0.15), (6, 0.2)])
def test_bodies_collide_again_once_their_joint_has_broken(strength, upper):
    cubes = Body(cube(0.1), 1.05 * Z, mass=1), Body(cube(0.1), 1.2 * Z, mass=1)
    motion = run(2, *cubes, floor(), Joint("FIXED", 0, 1, 1.125 * Z, break_impulse=strength))
    assert motion.positions[-1, :2, 2] == pytest.approx([0.05, upper], abs=2e-4)
    assert motion.broken_joints["time"] == pytest.approx([np.sqrt(2 / G)] * (strength == 1), abs=1 / 60)


@pytest.mark.parametrize(("collide", "height"), [(True, 0.2), (False, -0.5)])
def test_whether_jointed_bodies_collide_is_a_setting(collide, height):
    rail = Joint("SLIDER", 0, 1, rotation=X_ALONG_Z, limits=(-1, 1), collide=collide)
    motion = run(1, Body(cube(0.2), 0.5 * Z), Body(cube(0.2), passive=True), rail)
    assert motion.positions[-1, 0, 2] == pytest.approx(height, abs=1e-3)
