"""Tracks, hand-over, deformation, and keyed gravity and time."""

import numpy as np
import pytest
from core_scenes import (
    G,
    X,
    Y,
    Z,
    ball,
    box,
    box_mesh,
    cube,
    degrees_between,
    drift,
    floor,
    matrix,
    path_of,
    run,
    sheet_mesh,
    turn,
)

from rigid_addon.core import Body, Joint, Keyed, Shape, Track


def steady(frames, start=(0, 0, 0), velocity=(0, 0, 0), axis=Z, spin=0.0):
    """A track at constant velocity and spin, at 24 frames a second."""
    times = (np.asarray(frames) - frames[0]) / 24
    return Track(frames, start + times[:, None] * velocity, [turn(axis, np.degrees(spin * t)) for t in times])


def test_keyed_values_are_linear_between_frames_and_held_outside():
    keyed = Keyed([2, 4, 4.5], [10, 20, 0])
    assert [keyed.at(frame) for frame in (-1, 2, 3, 4.25, 9)] == [10, 10, 15, 10, 0]


def test_a_track_turns_the_short_way_whatever_the_quaternions_signs():
    _, rotation = Track([0, 1], np.zeros((2, 3)), [turn(Z, 10), -turn(Z, 110)]).at(0.25)
    assert degrees_between(rotation, turn(Z, 35)) < 1e-6


def test_passive_bodies_follow_their_tracks_exactly():
    vertices, triangles = box_mesh(0.1, 0.2, 0.3)
    shape = Shape.from_mesh(vertices @ matrix(turn((1, 2, 3), 40)) + (1, 0, 2), triangles)
    tracks = steady(range(25), X, (1, 2, 3), Y, 9), steady([3, 7.5], -9 * X, Y, X, 2), steady([0], 9 * Y)
    motion = run(1.5, *(Body(shape, passive=True, track=track) for track in tracks))
    for body, track in enumerate(tracks):
        positions, rotations = zip(*(track.at(frame) for frame in range(37)))
        assert motion.positions[:, body] == pytest.approx(np.array(positions), abs=1e-9)
        assert degrees_between(motion.rotations[:, body], rotations).max() < 1e-5


@pytest.mark.parametrize("restitution", [0, 0.5])
@pytest.mark.parametrize("how", ["track", "deformation"])
def test_an_animated_fist_hits_with_its_true_velocity_after_a_long_stillness(how, restitution):
    vertices, triangles = box_mesh(0.2, 0.2, 0.2)
    animation = steady([48, 72], velocity=2 * X) if how == "track" else Keyed([48, 72], [vertices, vertices + 2 * X])
    fist = Body(Shape.from_mesh(vertices, triangles), passive=True, **{how: animation})
    motion = run(2.75, Body(cube(0.2), 0.73 * X), fist, gravity=0, restitution=restitution)
    assert motion.linear_velocities[-1, 0] == pytest.approx(2 * (1 + restitution) * X, abs=0.02)


def test_a_turntable_carries_a_block_round():
    table = Body(box(2, 2, 0.1), passive=True, track=steady(range(73), -0.05 * Z, spin=1.5))
    motion = run(3, Body(cube(0.1), (0.5, 0, 0.05), linear_velocity=0.75 * Y, angular_velocity=1.5 * Z), table)
    assert motion.positions[:, 0] == pytest.approx(path_of(motion, 1, np.array([0.5, 0, 0.1])), abs=2e-3)


def test_a_sleeping_body_falls_when_its_support_is_taken_away():
    shelf = Body(box(1, 1, 0.1), passive=True, track=steady([48, 72], -0.05 * Z, -20 * Z))
    motion = run(2.5, Body(cube(0.1), 0.05 * Z), shelf)
    assert motion.at_rest[47, 0]
    assert motion.positions[-1, 0, 2] == pytest.approx(0.05 - G / 8, abs=0.01)


def test_a_deforming_sheet_in_a_turned_object_lifts_what_lies_on_it():
    vertices, triangles = sheet_mesh(2, 4)
    upright = vertices @ matrix(turn(X, 90)).T + (3, 0, 1)
    rising = Keyed([24, 72], [upright, upright - 0.5 * Y])
    ground = Body(Shape.from_mesh(upright, triangles), (-3, -1, 0), turn(X, -90), passive=True, deformation=rising)
    heights = run(4, Body(cube(0.2), 0.1 * Z), ground).positions[:, 0, 2]
    assert heights[[24, 48, 96]] == pytest.approx([0.1, 0.35, 0.6], abs=1e-3)


@pytest.mark.parametrize("release", [12, 12.4, 412])
def test_a_released_body_leaves_with_its_tracks_velocity_and_spin(release):
    track = steady(release + np.arange(-12, 4), Z - np.array([1.5, 0, 2]), (3, 0, 4), Y, 10)
    motion = run(release / 24 + 1, Body(cube(0.1), track=track, release_frame=release))
    free = motion.times >= release / 24 - 1e-9
    t = motion.times[free, None] - release / 24
    assert motion.positions[free, 0] == pytest.approx(Z + t * (3, 0, 4) - G / 2 * t**2 * Z, abs=1e-6)
    assert abs(motion.angular_velocities[free, 0] - 10 * Y).max() < 1e-6


def test_the_first_frame_has_the_velocity_of_an_animation_under_way():
    thrown = Body(cube(0.1), track=steady([-3, 0], velocity=2 * X), release_frame=0)
    motion = run(0.5, thrown, Body(cube(0.1), passive=True, track=steady([0, 24], Y, Z)), gravity=0)
    assert abs(motion.linear_velocities - np.array([2 * X, Z])).max() < 1e-9
    assert not motion.at_rest.any()


def test_a_body_swung_about_a_far_origin_leaves_along_the_tangent():
    vertices, triangles = box_mesh(0.1, 0.1, 0.1)
    stone = Body(Shape.from_mesh(vertices + X, triangles), track=steady(range(7), spin=2 * np.pi))
    assert run(1, stone, gravity=0).linear_velocities[-1, 0] == pytest.approx(-2 * np.pi * X, abs=1e-6)


def test_a_held_body_pushes_like_a_passive_one_and_starts_with_its_own_velocity():
    held = Body(cube(0.2), release_frame=24, linear_velocity=Y)
    motion = run(2, held, Body(cube(0.2), -0.5 * X, linear_velocity=X), gravity=0, restitution=1)
    assert motion.positions[[24, 48], 0] == pytest.approx(np.array([0 * Y, Y]), abs=1e-9)
    assert motion.linear_velocities[-1, 1] == pytest.approx(-X, abs=1e-3)


def test_a_released_body_lands_on_the_floor():
    motion = run(2, Body(cube(0.2), track=steady([0, 12], 0.1 * Z, Z)), floor())
    assert motion.positions[-1, 0] == pytest.approx(0.1 * Z, abs=1e-4)


def test_a_joint_to_an_animated_body_drags_its_load_along():
    crane = Body(cube(0.1), passive=True, track=steady([48, 96], Z, 0.5 * Z))
    motion = run(3, Body(cube(0.1)), crane, Joint("ROD", 0, 1, position_b=Z))
    assert motion.positions[-1, 0] == pytest.approx(0.5 * Z, abs=1e-3)


@pytest.mark.parametrize("gap", [3.0, 3.02], ids=["as a step ends", "within a step"])
def test_a_body_that_waits_hangs_in_the_air_until_it_is_hit(gap):
    shot = Body(cube(0.2), (-0.2 - gap, 0, -G / 2), linear_velocity=3 * X + G * Z)
    motion = run(1.5, Body(cube(0.2), waits_for_hit=True), Body(cube(0.2), 5 * Y, waits_for_hit=True), shot, friction=0)
    assert abs(motion.positions[:24, 0]).max() == 0
    assert motion.positions[-1, 0] == pytest.approx((0.75, 0, -G / 8), abs=0.05)
    assert motion.positions[-1, 1] == pytest.approx(5 * Y)


def test_keyed_gravity_is_integrated_and_wakes_sleepers():
    gravity = Keyed([48, 72], [-G * Z, G * Z])
    motion = run(3, Body(cube(0.2), 0.1 * Z), floor(), gravity=gravity)
    assert motion.at_rest[47, 0]
    assert motion.linear_velocities[-1, 0, 2] == pytest.approx(G / 4, rel=0.005)


def test_a_keyed_time_scale_slows_and_stops_the_same_motion():
    scale = Keyed([6, 12, 18, 18.5], [1, 0, 0, 3])
    motion = run(1, Body(ball(0.1), linear_velocity=X), time_scale=scale)
    assert motion.times[[6, 12, 18, 24]] * 24 == pytest.approx([6, 9, 9, 9.75 + 16.5])
    assert motion.positions[:, 0] == pytest.approx(motion.times[:, None] * X - G / 2 * motion.times[:, None] ** 2 * Z)


def test_a_stack_goes_on_unchanged_after_time_has_stood_still():
    scene = Body(cube(0.2), 0.15 * Z), Body(cube(0.2), (0.05, 0, 0.9), restitution=0.4), floor()
    pause = Keyed([9, 9 + 1e-9, 21 - 1e-9, 21], [1, 0, 0, 1])
    paused, plain = run(1.5, *scene, time_scale=pause), run(1, *scene)
    assert paused.positions[21:] == pytest.approx(plain.positions[9:], abs=1e-4)
    assert abs(paused.positions[10:22] - paused.positions[10]).max() < 1e-4


def test_while_time_stands_still_only_animation_moves():
    mover = Body(cube(0.1), passive=True, track=steady([0, 24], 2 * Y, X))
    assert drift(run(1, Body(cube(0.1), linear_velocity=X), time_scale=0)) == 0
    assert run(1, Body(cube(0.1)), mover, time_scale=0).positions[-1] == pytest.approx(np.array([0 * X, 2 * Y + X]))
