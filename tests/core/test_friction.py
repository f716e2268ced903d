"""Sliding, spinning and rolling."""

import numpy as np
import pytest
from core_scenes import (
    G,
    X,
    Y,
    Z,
    ball,
    box,
    capsule,
    cube,
    cylinder,
    drift,
    floor,
    lathe_mesh,
    matrix,
    run,
    sheet,
    turn,
)

from rigid_addon.core import Body, Shape

DOWNHILL = np.array([0.6, 0.8, 0])
ACROSS = turn(DOWNHILL, 90)  # lays a round shape's axis across the slope


def slope(degrees):
    """Gravity as a tilted floor feels it."""
    return G * (np.sin(np.radians(degrees)) * DOWNHILL - np.cos(np.radians(degrees)) * Z)


@pytest.mark.parametrize("friction", [0.1, 0.4, 0.9])
def test_a_block_holds_just_below_the_angle_of_friction_and_slides_above_it(friction):
    block, angle = Body(box(0.5, 0.4, 0.1), 0.05 * Z), np.degrees(np.arctan(friction))
    assert drift(run(6, block, floor(), gravity=slope(angle - 0.5), friction=friction)) < 1e-4
    pull = slope(angle + 3)
    slid = run(2, block, floor(), gravity=pull, friction=friction).positions[-1, 0] - block.position
    expected = 2 * (pull @ DOWNHILL + friction * pull[2])
    assert slid == pytest.approx(expected * DOWNHILL, abs=0.005 * expected)


def test_a_pair_takes_the_geometric_mean_of_its_frictions():
    block = Body(box(0.3, 0.3, 0.1), 0.05 * Z, linear_velocity=3 * DOWNHILL, friction=0.1)
    motion = run(2, block, floor(friction=0.9))
    assert motion.positions[-1, 0] - block.position == pytest.approx(9 / (2 * 0.3 * G) * DOWNHILL, abs=0.005)


@pytest.mark.parametrize(
    ("shape", "mean_radius"),
    [(cylinder(0.2, 0.04), 0.2 * 2 / 3), (box(0.4, 0.4, 0.04), 0.4 * 0.3826)],
    ids=["disc", "tile"],
)
def test_a_spin_is_braked_by_friction_over_the_whole_patch(shape, mean_radius):
    motion = run(0.5, Body(shape, 0.02 * Z, angular_velocity=20 * Z), floor(), friction=0.3)
    braking = (20 - motion.angular_velocities[-1, 0, 2]) / 0.5
    assert braking == pytest.approx(0.3 * G * mean_radius / shape.inertia[2, 2], rel=0.05)


def test_a_spinning_disc_slides_farther_and_stops_sliding_and_spinning_together():
    disc = Body(cylinder(0.1, 0.01), 0.005 * Z, linear_velocity=X, angular_velocity=40 * Z)
    motion = run(3, disc, floor(), friction=0.2, fps=60)
    slides = np.linalg.norm(motion.linear_velocities[:, 0], axis=1) > 0.005
    spins = abs(motion.angular_velocities[:, 0, 2]) > 0.05
    assert not spins[-1]
    assert slides.sum() == pytest.approx(spins.sum(), rel=0.05)
    assert motion.positions[-1, 0, 0] > 2 / (2 * 0.2 * G)


@pytest.mark.parametrize(
    ("shape", "inertia"),
    # A capsule as long in its middle as it is wide has 3/5 of its mass in the cylinder.
    [(ball(0.08), 2 / 5), (cylinder(0.08, 0.2), 1 / 2), (capsule(0.08, 0.08), 3 / 5 / 2 + 2 / 5 * 2 / 5)],
    ids=["sphere", "cylinder", "capsule"],
)
@pytest.mark.parametrize("ground", [floor(), Body(sheet(16, 40), passive=True)], ids=["solid", "triangles"])
def test_round_things_roll_down_a_slope(shape, inertia, ground):
    motion = run(2, Body(shape, 0.08 * Z, ACROSS), ground, gravity=slope(12))
    distance = 2 * slope(12) @ DOWNHILL / (1 + inertia)
    assert motion.positions[-1, 0] - 0.08 * Z == pytest.approx(distance * DOWNHILL, abs=0.005 * distance)
    assert abs(motion.positions[:, 0, 2] - 0.08).max() < 1e-4


def test_a_sliding_ball_ends_up_rolling_at_five_sevenths_of_its_speed():
    motion = run(3, Body(ball(0.1), 0.1 * Z, linear_velocity=3.5 * X), floor(), friction=0.25)
    assert motion.linear_velocities[-1, 0] == pytest.approx(2.5 * X, abs=0.005)
    assert motion.angular_velocities[-1, 0] == pytest.approx(25 * Y, abs=0.05)


def test_rolling_friction_stops_a_ball_where_its_torque_says():
    rolling = Body(ball(0.05), 0.05 * Z, linear_velocity=X, angular_velocity=20 * Y)
    motion = run(6, rolling, floor(), rolling_friction=0.04)
    assert motion.positions[-1, 0, 0] == pytest.approx(1 / (2 * 5 / 7 * 0.04 * G), rel=0.02)
    assert motion.at_rest[-1, 0]


def test_rolling_friction_holds_a_ball_on_a_gentle_slope():
    assert drift(run(4, Body(ball(0.05), 0.05 * Z), floor(), gravity=slope(2), rolling_friction=0.05)) < 2e-4


@pytest.mark.parametrize("shape", [cube(0.2), ball(0.1), cylinder(0.15, 0.2)], ids=["cube", "ball", "puck"])
def test_nothing_catches_on_the_inner_edges_of_a_mesh(shape):
    body = Body(shape, (-4, -3, 0.1), turn(Z, 25), linear_velocity=(4, 2.7, 0))
    motion = run(2, body, Body(sheet(12, 50), passive=True), friction=0)
    assert motion.positions[:, 0] == pytest.approx(body.position + motion.times[:, None] * (4, 2.7, 0), abs=3e-4)


def test_a_fast_top_precesses_at_the_gyroscopic_rate():
    top = Shape.from_mesh(*lathe_mesh(0, [(0.05, 0.04)], 0.04, sides=12))
    tilt, spin = turn(X, 15), 400
    motion = run(2, Body(top, rotation=tilt, angular_velocity=spin * matrix(tilt) @ Z), floor(), friction=0, fps=60)
    axis = matrix(motion.rotations[:, 0]) @ Z
    swept = np.unwrap(np.arctan2(axis[:, 1], axis[:, 0]))
    assert (swept[-1] - swept[0]) / 2 == pytest.approx(G * 0.03 / (top.inertia[2, 2] * spin), rel=0.02)
    assert np.degrees(np.arccos(axis[:, 2])) == pytest.approx(15, abs=0.5)
