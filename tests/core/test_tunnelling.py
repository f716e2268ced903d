"""Nothing passes through anything, however fast, thin or spinning."""

import numpy as np
import pytest
from core_scenes import X, Y, Z, ball, box, capsule, cube, cylinder, floor, path_of, run, sheet, turn

from rigid_addon.core import Body

SHOTS = {
    "cube": cube(0.02),
    "ball": ball(0.005),
    "plate": box(0.001, 0.1, 0.1),
    "needle": capsule(0.002, 0.04),
    "coin": cylinder(0.012, 0.002),
}


@pytest.mark.parametrize("shot", SHOTS)
@pytest.mark.parametrize("wall", [box(60, 60, 0.002), sheet(60, 5)], ids=["solid", "surface"])
@pytest.mark.parametrize(("speed", "spin"), [(40, 0), (900, 0), (150, 300)])
def test_a_shot_does_not_pass_a_thin_wall(shot, wall, speed, spin):
    body = Body(
        SHOTS[shot], (0.3, 0.1, 3.7), turn((1, 2, 0), 35), linear_velocity=-speed * Z, angular_velocity=spin * Y
    )
    motion = run(0.125, body, Body(wall, passive=True), gravity=0, restitution=0.3)
    assert motion.positions[:, 0, 2].min() > 0
    assert motion.energy[-1] < motion.energy[0]


def test_a_shot_does_not_pass_a_free_thin_plate():
    shot = Body(cube(0.02), -4.1 * X, linear_velocity=300 * X, mass=0.1)
    motion = run(0.25, shot, Body(box(0.002, 0.5, 0.5), mass=0.4), gravity=0)
    assert motion.linear_velocities[-1, :, 0] == pytest.approx([60, 60], rel=0.01)
    assert (motion.positions[:, 0, 0] < motion.positions[:, 1, 0]).all()


@pytest.mark.parametrize("heading", [-X, Y], ids=["head on", "crossing"])
def test_two_small_shots_meet_in_mid_air(heading):
    first = Body(ball(0.01), -2.3 * X, linear_velocity=250 * X)
    second = Body(ball(0.01), -2.3 * heading, linear_velocity=250 * heading)
    motion = run(0.125, first, second, gravity=0, friction=0, restitution=1)
    assert motion.linear_velocities[-1] == pytest.approx(250 * np.array([heading, X]), abs=2.5)


@pytest.mark.parametrize("restitution", [0, 0.9])
def test_a_body_struck_from_rest_does_not_pass_the_wall_behind_it(restitution):
    hammer = Body(cube(0.1), -3.3 * X, linear_velocity=120 * X, density=8000)
    wall = Body(box(0.005, 3, 3), 0.4 * X, passive=True)
    motion = run(0.5, hammer, Body(cube(0.04)), wall, gravity=0, restitution=restitution)
    assert motion.positions[:, :2, 0].max() < 0.3975 - 0.02 + 1e-3


@pytest.mark.parametrize("passive", [True, False])
def test_a_fast_spinning_bar_hits_a_thin_post(passive):
    bar = Body(box(1, 0.01, 0.01), angular_velocity=400 * Z)
    post = Body(box(0.01, 0.01, 0.3), (0, 0.45, 0), passive=passive)
    motion = run(1 / 24, bar, post, gravity=0, friction=0)
    assert np.linalg.norm(motion.linear_velocities[-1, 0]) > 10


def test_a_spinning_plank_keeps_its_corners_above_the_floor():
    plank = box(0.8, 0.1, 0.01)
    motion = run(2, Body(plank, 0.6 * Z, angular_velocity=(5, 90, 3)), floor(200), restitution=0.4, fps=60)
    assert path_of(motion, 0, plank.vertices)[..., 2].min() > -1e-3


def test_a_fast_body_that_only_just_misses_is_not_deflected():
    motion = run(
        0.125, Body(ball(0.02), (-5, 0.521, 0), linear_velocity=200 * X), Body(cube(1), passive=True), gravity=0
    )
    assert motion.linear_velocities[-1, 0] == pytest.approx(200 * X, abs=1e-6)


@pytest.mark.parametrize(("thickness", "gap", "height"), [(0.03, 0.01, 2.5), (0.005, 0.002, 1)])
def test_a_spaced_stack_that_falls_together_keeps_its_order(thickness, gap, height):
    boards = [Body(box(0.6, 0.3, thickness), (0, 0, height + i * (thickness + gap))) for i in range(16)]
    motion = run(1.2, *boards, floor(), fps=60)
    assert np.diff(motion.positions[:, :16, 2]).min() > 0.95 * thickness


@pytest.mark.parametrize("speed", [1.5, 4, 6, 6.03, 7])
def test_a_ram_drives_a_spaced_row_before_it(speed):
    row = [Body(box(0.03, 0.2, 0.2), 0.036 * i * X) for i in range(16)]
    ram = Body(cube(0.4), -0.33 * X, linear_velocity=speed * X)
    motion = run(0.4, *row, ram, gravity=0, fps=60)
    assert np.diff(motion.positions[:, :16, 0]).min() > 0.95 * 0.03
    assert motion.linear_velocities[-1, :, 0] == pytest.approx(speed * 64 / (64 + 16 * 1.2), rel=0.02)


def test_a_small_fast_ball_passes_cleanly_through_a_hole_in_a_loose_wall():
    places = [(0.2 * i, 0, 0.1 + 0.2 * k) for i in range(-8, 9) for k in range(9) if (i, k) != (0, 8)]
    wall = [Body(box(0.2, 0.1, 0.2), place) for place in places]
    shot = Body(ball(0.09), (0, -0.7, 1.705), linear_velocity=(0, 40, 0))
    motion = run(0.25, shot, *wall, floor())
    assert motion.linear_velocities[-1, 0, :2] == pytest.approx((0, 40), abs=1e-6)
