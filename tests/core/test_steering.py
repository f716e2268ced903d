"""Targets, belts and locks."""

import numpy as np
import pytest
from core_scenes import G, X, Y, Z, ball, box, cube, floor, matrix, run

from rigid_addon.core import Body, Crowd, Field, Fracture, Keyed, Pour, Shape, Track
from rigid_addon.core.math import quaternions

UNTURNED = (1, 0, 0, 0)
TURNED = quaternions.from_turn(np.array([1.0, 2.0, -1.5]))
BOTH = {"follow_position": 1, "follow_rotation": 1}


def spot(position, rotation=UNTURNED):
    return Track([0], [position], [rotation])


def angles(rotations, goal):
    return np.linalg.norm(quaternions.turn_between(rotations, np.array(goal)), axis=-1)


@pytest.mark.parametrize("step_size", [1 / 240, 1 / 60, 1 / 24])
@pytest.mark.parametrize(("shape", "mass"), [(cube(0.2), 1e-3), (box(1, 0.01, 0.02), 1e4)])
def test_a_follower_gets_there_without_sag_or_ringing_whatever_its_mass(shape, mass, step_size):
    body = Body(shape, mass=mass, linear_damping=2, target=spot((2, 0, 1), TURNED), **BOTH)
    motion = run(2, body, Field("WIND", strength=3 * mass), step_size=step_size)
    assert motion.positions[-1, 0] == pytest.approx((2, 0, 1), abs=1e-5)
    assert np.diff(motion.positions[:, 0, 0]).min() > -1e-9
    left = angles(motion.rotations[:, 0], TURNED)
    assert left[-1] < 1e-4 and np.diff(left).max() < 1e-6
    assert motion.at_rest[-1, 0]


def test_the_approach_is_critically_damped():
    motion = run(1, Body(cube(0.2), target=spot(X), follow_position=1), step_size=1e-3)
    assert 1 - motion.positions[:, 0, 0] == pytest.approx(
        (1 + 15 * motion.times) * np.exp(-15 * motion.times), abs=1e-3
    )


def test_half_the_weight_leaves_half_of_gravity_on_a_softer_spring():
    motion = run(2, Body(cube(0.2), follow_position=0.5), step_size=4e-3)
    assert motion.positions[-1, 0, 2] == pytest.approx(-G / 2 / 7.5**2, rel=0.04)


def test_a_follower_keeps_up_with_a_target_that_circles_and_spins():
    frames = np.arange(0, 80, 1 / 3)
    angle = frames / 24 * 3
    path = np.column_stack((np.cos(angle), np.sin(angle), 0 * angle))
    track = Track(frames, path, quaternions.from_turn(np.outer(angle, (1, 1, 1))))
    motion = run(3, Body(box(0.1, 0.2, 0.4), target=track, **BOTH))
    assert motion.positions[30:, 0] == pytest.approx(path[90:219:3], abs=2e-3)
    assert angles(motion.rotations[30:, 0], track.rotations[90:219:3]).max() < 0.01


def test_a_target_that_jumps_is_not_overshot():
    track = Track([0, 24, 24.3], [0 * X, 0 * X, X], [UNTURNED] * 3)
    x = run(3, Body(cube(0.2), target=track, follow_position=1)).positions[:, 0, 0]
    assert x.max() < 1.01 and x[-1] == pytest.approx(1, abs=1e-4)


def test_it_is_the_origin_that_goes_to_the_target():
    shape = cube(0.2)
    body = Body(
        Shape.from_mesh(shape.vertices + Z, shape.triangles), rotation=TURNED, target=spot(Y), follow_position=1
    )
    motion = run(2, body)
    assert motion.positions[-1, 0] == pytest.approx(Y, abs=1e-5)
    assert angles(motion.rotations[-1, 0], TURNED) < 1e-9


def test_a_follower_is_stopped_by_a_wall_and_shoves_what_is_loose():
    wall, loose = Body(box(0.1, 4, 4), (2, 0, 0), passive=True), Body(cube(0.1), (0.5, 5, 0))
    stopped = Body(cube(0.2), target=spot(3 * X), **BOTH)
    shoving = Body(cube(0.2), 5 * Y, target=spot((1, 5, 0)), **BOTH)
    motion = run(2, wall, loose, stopped, shoving, gravity=(0, 0, 0))
    assert motion.positions[:, 2, 0].max() < 1.852 and motion.positions[-1, 2] == pytest.approx(1.85 * X, abs=2e-3)
    assert motion.positions[-1, 1, 0] > 2 and motion.positions[-1, 3] == pytest.approx((1, 5, 0), abs=1e-4)


def test_a_heap_that_has_gone_to_sleep_gathers_into_its_own_poses():
    places = np.array([(x, 0, z) for x in np.arange(4) * 0.5 for z in (1, 1.5)]) + np.outer(range(8), 0.02 * X)
    rise = Keyed([72, 96], [0, 1])
    motion = run(6, floor(), Crowd(cube(0.2), places, TURNED, follow_position=rise, follow_rotation=rise))
    assert motion.at_rest[72].all() and motion.positions[72, 1:, 2].max() < 0.4
    assert motion.positions[-1, 1:] == pytest.approx(places, abs=1e-4)
    assert angles(motion.rotations[-1, 1:], TURNED).max() < 1e-3


def test_the_bodies_of_a_crowd_follow_those_of_another_one_for_one():
    places, goals = np.outer(range(3), X), np.outer(range(3), X) + np.outer((3, 1, 2), Z)
    motion = run(2, Crowd(cube(0.2), places, target=Crowd(cube(1), goals), follow_position=(1, 0, 1)))
    assert motion.positions[-1] == pytest.approx(np.array([goals[0], X - 2 * G * Z, goals[2]]), abs=1e-4)


def test_pieces_go_back_to_their_places_in_what_they_were_part_of():
    rise = Keyed([36, 60], [0, 1])
    steering = {"follow_position": rise, "follow_rotation": rise, "groups": Keyed([0, 60], [1, 0])}
    glass = Body(cube(0.3), 3 * Z, fracture=Fracture("GLASS", pieces=8), **steering)
    motion = run(5, floor(), glass)
    pieces = np.flatnonzero(motion.present[-1])[1:]
    assert len(pieces) > 3 and abs(motion.positions[-1, pieces] - 3 * Z).max() < 1e-4


def test_following_changes_nothing_before_it_is_keyed_in():
    def thrown(**more):
        return run(2, floor(), Body(cube(0.2), Z, TURNED, angular_velocity=(3, 2, 1), restitution=0.5, **more))

    assert (thrown().positions[:31] == thrown(follow_position=Keyed([31, 40], [0, 1])).positions[:31]).all()


def test_poured_bodies_need_a_target_to_follow():
    with pytest.raises(ValueError, match="need a target"):
        Pour(ball(0.1), 3, np.eye(3), [(0, 1, 2)], follow_position=1)


def test_a_belt_drags_a_box_up_to_its_speed_and_stays_where_it_is():
    turn = quaternions.from_turn(np.pi / 2 * Z)
    belt = Body(box(30, 2, 0.2), -0.1 * Z, turn, passive=True, surface_velocity=(2, 0, 5))
    motion = run(1, belt, Body(cube(0.2), 0.1 * Z))
    assert motion.linear_velocities[:, 1] == pytest.approx(np.outer(np.minimum(G / 2 * motion.times, 2), Y), abs=0.03)
    assert motion.positions[-1, 1] == pytest.approx((0, 2 - 4 / G, 0.1), abs=3e-3)
    assert (motion.positions[:, 0] == motion.positions[0, 0]).all()


def test_a_ball_on_a_belt_ends_at_two_sevenths_of_its_speed():
    motion = run(1, floor(surface_velocity=X), Body(ball(0.1), 0.1 * Z))
    assert motion.linear_velocities[-1, 1] == pytest.approx(2 / 7 * X, abs=1e-3)


def test_an_active_body_drives_on_its_own_belt_and_a_belt_that_starts_wakes_its_load():
    tank = Body(box(1, 0.5, 0.2), (0, 3, 0.1), surface_velocity=Keyed([48, 49], [0 * X, -X]))
    belt = Body(box(9, 1, 0.2), Z, passive=True, surface_velocity=Keyed([48, 49], [0 * X, X]))
    motion = run(3, floor(), tank, belt, Body(cube(0.2), 1.2 * Z))
    assert motion.at_rest[47].all()
    assert motion.linear_velocities[-1, [1, 3]] == pytest.approx(np.array([X, X]), abs=1e-3)


def test_locks_keep_a_heap_in_its_plane():
    random = np.random.default_rng(1)
    places = np.column_stack((random.uniform(-0.1, 0.1, (6, 2)), 0.3 + 0.4 * np.arange(6)))
    heap = Crowd(cube(0.2), places, linear_velocity=Y, angular_velocity=(3, 3, 3), locks=(0, 1, 0, 1, 0, 1))
    motion = run(4, floor(), heap)
    assert abs(motion.positions[:, 1:, 1] - places[:, 1]).max() < 1e-3
    assert abs(matrix(motion.rotations[:, 1:])[..., 1] - Y).max() < 5e-3
    assert motion.at_rest[-1].all() and len(motion.broken_joints) == 0


def test_a_lock_on_one_turn_leaves_no_spin_about_that_axis_however_the_body_tumbles():
    body = Body(box(0.1, 0.2, 0.4), rotation=TURNED, angular_velocity=(4, 3, 2), locks=(0, 0, 1, 0, 0, 1))
    motion = run(4, body, fps=60)
    spins = 60 * quaternions.turn_between(motion.rotations[:-1, 0], motion.rotations[1:, 0])
    assert abs(spins[:, 2]).max() < 0.02 and abs(motion.positions[:, 0, 2]).max() < 1e-3
    assert motion.kinetic_energy[-1] == pytest.approx(motion.kinetic_energy[1], rel=0.1)


def test_a_lock_holds_a_body_from_where_it_is_released():
    track = Track([0, 12], [0 * X, X + Z], [UNTURNED] * 2)
    motion = run(1, Body(cube(0.2), track=track, locks=(0, 0, 1, 0, 0, 0)))
    assert motion.positions[-1, 0] == pytest.approx((2, 0, 1), abs=1e-3)
