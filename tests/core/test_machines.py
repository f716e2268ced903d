"""What perfectly rigid bodies have no answer for, or many: squeezes, redundant supports and huge ratios of mass."""

import itertools

import numpy as np
import pytest
from core_scenes import G, X, Y, Z, ball, box, cube, cylinder, drift, floor, run, turn

from rigid_addon.core import Body, Joint, Track


def keyed(shape, frames, places, **settings):
    return Body(shape, passive=True, track=Track(frames, places, [turn(Z, 0)] * len(frames)), **settings)


@pytest.mark.parametrize("too_far", [1e-4, 1e-3, 1e-2])
@pytest.mark.parametrize("shape", [cube(0.2), ball(0.1)], ids=["cube", "ball"])
def test_a_press_that_goes_too_far_neither_shifts_nor_throws_what_it_squeezes(shape, too_far):
    heights = np.array([0.35, 0.25 - too_far, 0.25 - too_far, 0.35])
    motion = run(2, Body(shape, 0.1 * Z), keyed(box(1, 1, 0.1), [0, 12, 24, 36], heights[:, None] * Z), floor())
    path = motion.positions[:, 0] - 0.1 * Z
    assert abs(path[:, :2]).max() < 1e-5
    assert -too_far - 1e-4 < path[:, 2].min() and path[:, 2].max() < 1e-4
    assert abs(path[-1, 2]) < 5e-5


@pytest.mark.parametrize("too_far", [1e-4, 1e-3])
def test_a_gripper_that_closes_too_far_lifts_its_part_straight_up(too_far):
    reach = [(0.045, 0.03), (0.025 - too_far, 0.03), (0.025 - too_far, 0.03), (0.025 - too_far, 0.23)]
    fingers = [keyed(box(0.01, 0.03, 0.05), [0, 12, 18, 42], [(s * x, 0, z) for x, z in reach]) for s in (-1, 1)]
    motion = run(2.5, Body(cube(0.04), 0.02 * Z), *fingers, floor(), friction=0.8)
    assert motion.positions[-1, 0] == pytest.approx(0.22 * Z, abs=too_far + 1e-4)
    assert abs(motion.positions[:, 0, 1]).max() < 1e-5


def test_four_driven_wheels_share_the_load_and_none_spins():
    corners = [(x, y, 0.3) for x, y in itertools.product((-1.2, 1.2), (-0.9, 0.9))]
    axle, torque = turn(X, -90), 100.0
    wheels = [Body(cylinder(0.3, 0.2), corner, axle, mass=20) for corner in corners]
    motors = [Joint("HINGE", 1 + i, 0, corners[i], axle, motor_speed=100, motor_force=torque) for i in range(4)]
    motion = run(2, Body(box(3, 1.4, 0.3), 0.4 * Z, mass=400), *wheels, *motors, floor(100), friction=0.8)
    speed = 4 * torque / 0.3 / (400 + 4 * 20 * 1.5) * 2
    assert motion.linear_velocities[-1, 0] == pytest.approx(speed * X, abs=0.005 * speed)
    assert motion.angular_velocities[-1, 1:5] @ Y * 0.3 == pytest.approx(speed, rel=0.005)


@pytest.mark.parametrize("drop", [0, 0.05])
def test_a_playing_card_carries_a_tonne(drop):
    card = Body(box(0.09, 0.06, 3e-4), 1.5e-4 * Z, mass=0.002)
    motion = run(1.5, card, Body(cube(0.5), (0.2503 + drop) * Z, mass=1000), floor(), restitution=0)
    assert motion.positions[-1, :2] == pytest.approx(np.outer([1.5e-4, 0.2503], Z), abs=2e-5)
    assert motion.at_rest[-1].all()


def test_a_stack_of_a_million_to_one_stands():
    stack = [Body(cube(0.1), (0.05 + 0.1 * i) * Z, mass=10.0 ** (i - 3)) for i in range(7)]
    assert drift(run(2, *stack, floor())) < 5e-5


def test_a_ball_rattles_ever_faster_under_a_press_and_is_then_held():
    press = keyed(box(1, 1, 0.1), [0, 24], [0.55 * Z, 0.2499 * Z])
    motion = run(1.5, Body(ball(0.1), 0.3 * Z), press, floor(), restitution=0.9)
    assert motion.positions[24:, 0] == pytest.approx(np.tile(0.1 * Z, (13, 1)), abs=2e-4)


@pytest.mark.parametrize("strength", [0.5, 2.0])
def test_a_joint_that_breaks_takes_only_what_it_can_bear_out_of_a_blow(strength):
    target, shot = Body(ball(0.1), mass=1), Body(ball(0.1), -0.5 * X, linear_velocity=10 * X, mass=1)
    motion = run(0.25, target, shot, Joint("FIXED", 0, break_impulse=strength), gravity=0, restitution=0)
    assert len(motion.broken_joints) == 1
    assert motion.linear_velocities[-1, :, 0].sum() == pytest.approx(10 - strength, rel=0.01)


@pytest.mark.parametrize("ground", [(100, 100, 5), (4, 0.2, 0.01)], ids=["slab", "plank"])
def test_rolling_friction_does_not_depend_on_the_size_of_the_floor(ground):
    roller = Body(ball(0.05), 0.05 * Z, linear_velocity=X, angular_velocity=20 * Y)
    motion = run(1, roller, Body(box(*ground), -ground[2] / 2 * Z, passive=True), rolling_friction=0.1)
    assert motion.linear_velocities[-1, 0, 0] == pytest.approx(1 - 0.1 * G * 5 / 7, rel=0.01)
