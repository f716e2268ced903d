"""Settings that change during a run, and runs that go on from a frame of another."""

from dataclasses import replace

import numpy as np
import pytest
from core_scenes import G, X, Y, Z, ball, box, cube, floor, pen, run, sheet_mesh, world_of

from rigid_addon.core import Body, Crowd, Fracture, Joint, Keyed, Pour, Track

UNTURNED = (1, 0, 0, 0)


def switched(frame, before, after):
    return Keyed([frame - 1e-6, frame], [before, after])


@pytest.mark.parametrize("on_the_floor", [False, True])
def test_a_sleeper_on_a_slope_slides_once_friction_is_keyed_away(on_the_floor):
    keyed = {"friction": switched(48, 0.5, 0)}
    of_floor, of_box = (keyed, {}) if on_the_floor else ({}, keyed)
    motion = run(3, floor(**of_floor), Crowd(cube(0.2), [0.1 * Z], **of_box), gravity=(2, 0, -G))
    assert motion.at_rest[47, 1] and motion.positions[-1, 1, 0] == pytest.approx(1, rel=0.02)


def test_keyed_restitution_and_damping_act_as_they_are_at_the_time():
    bouncing = Body(ball(0.1), (0, 0, 0.1 + G / 8), restitution=switched(24, 1, 0))
    coasting = Body(cube(0.1), (5, 0, 100), linear_velocity=X, linear_damping=Keyed([0, 48], [0, 2]))
    motion = run(2, floor(), bouncing, coasting)
    assert motion.positions[[24, 48], 1, 2] == pytest.approx((0.1 + G / 8, 0.1), abs=2e-3)
    assert motion.linear_velocities[:, 2, 0] == pytest.approx(np.exp(-(motion.times**2) / 2), abs=1e-3)


def test_keyed_groups_open_a_trapdoor_under_a_sleeping_stack_and_close_it_again():
    door = floor(groups=Keyed([0, 48, 72], [1, 2, 1]))
    motion = run(4, door, Crowd(cube(0.2), [0.1 * Z, 0.3 * Z]), Body(cube(0.2), (3, 0, 60)))
    assert motion.at_rest[47, 2:].all()
    assert motion.positions[-1, 1:, 2] == pytest.approx((0.1, 0.1 - 2 * G, 0.3 - 2 * G), abs=0.01)


def test_glue_lets_go_when_it_is_keyed_to_nothing_and_sets_when_it_rises_from_nothing():
    ceiling = Body(box(2, 2, 0.2), 0.2 * Z, passive=True, glue=1e6)
    assert run(2, ceiling, Body(cube(0.2), glue=switched(24, 1e6, 0))).positions[[24, 48], 1, 2] == pytest.approx(
        (0, -G / 2), abs=0.01
    )
    flipped = Keyed([47, 48], [-G * Z, G * Z])
    motion = run(3, floor(glue=1e6), Body(cube(0.2), 0.5 * Z, glue=switched(36, 0, 1e6)), gravity=flipped)
    assert motion.positions[-1, 1, 2] == pytest.approx(0.1, abs=1e-3)


def test_a_joint_lets_go_when_it_is_switched_off_and_does_not_count_as_broken():
    weight = Body(cube(0.2))
    motion = run(3, weight, Joint("FIXED", weight, enabled=Keyed([0, 48], [1, 0])))
    assert motion.positions[[48, 72], 0, 2] == pytest.approx((0, -G / 2), abs=2e-3)
    assert len(motion.broken_joints) == 0


def test_a_rope_that_is_switched_on_catches_its_body():
    weight = Body(cube(0.2))
    late = Joint("ROPE", weight, position_b=Z, length=2, enabled=Keyed([0, 3], [0, 1]))
    motion = run(2, weight, late, Joint("FIXED", weight, enabled=False))
    assert motion.positions[-1, 0, 2] == pytest.approx(-1, abs=2e-3)


def test_a_body_goes_back_to_its_track_and_leaves_it_again_with_the_track_s_velocity():
    track = Track([0, 96], [Z, Z + 4 * X], [UNTURNED] * 2)
    body = Body(cube(0.2), track=track, animated=Keyed([0, 12, 48, 72], [1, 0, 1, 0]), linear_velocity=Y)
    positions = run(3.25, floor(), body).positions[:, 1]
    assert positions[18] == pytest.approx((0.75, 0.25, 1 - G / 32))
    assert positions[48, 2] == pytest.approx(0.1, abs=1e-3)
    assert positions[49:73] == pytest.approx(np.outer(np.arange(49, 73) / 24, X) + Z)
    assert positions[78] == pytest.approx((3.25, 0, 1 - G / 32))


def test_a_body_that_is_free_at_first_takes_no_velocity_from_its_track():
    body = Body(cube(0.2), track=Track([0, 24], [0 * X, X], [UNTURNED] * 2), animated=Keyed([0, 20], [0, 1]))
    assert run(1, body).positions[[12, 24], 0] == pytest.approx(np.array([-G / 8 * Z, X]))


@pytest.mark.parametrize("shape", [cube(1), ball(0.5)])
def test_a_body_that_grows_pushes_only_what_it_has_reached(shape):
    growing = Body(shape, passive=True, growth=Keyed([0, 48], [0.1, 1]))
    motion = run(3, growing, Body(cube(0.2), 0.4 * X), gravity=(0, 0, 0))
    assert motion.positions[24, 1, 0] == 0.4 and motion.positions[-1, 1, 0] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize(
    "wrong", [{"groups": Keyed([0], [0.5])}, {"friction": Keyed([0], [-1])}, {"follow_position": 2}, {"locks": (1, 0)}]
)
def test_wrong_keys_are_refused(wrong):
    for make in (lambda: Body(cube(1), **wrong)), (lambda: Crowd(cube(1), [X], **wrong)):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            make()


def go_on(world, frame, frames=73, changed=None):
    first = world.simulate(frames, impacts=True, subframes=True)
    second = (changed or world).simulate(frames, impacts=True, subframes=True, after=first.until(frame))
    assert (second.positions == first.positions)[: frame + 1][first.present[: frame + 1]].all()
    assert second.times == pytest.approx(first.times)
    return first, second


def test_a_run_goes_on_from_a_frame_as_it_would_have():
    bob, door = Body(cube(0.1), (1, 5, 2)), Body(box(1, 0.1, 0.1), (0, -5, 2), angular_velocity=8 * Z)
    carried = Track([0, 72], [(5, 0, 1), (8, 0, 1)], [UNTURNED] * 2)
    world = world_of(
        floor(),
        Body(box(0.1, 0.2, 0.3), (0, 9, 60), angular_velocity=(1, 9, 2), linear_velocity=X),
        Crowd(cube(0.2), np.outer(0.1 + 0.2 * np.arange(5), Z)),
        *(bob, Joint("BALL", bob, position=(0, 5, 2))),
        *(door, Joint("HINGE", door, position=door.position, angular_limits=(-1, 15))),
        Body(cube(0.2), track=carried, release_frame=20, linear_velocity=Y),
        Body(cube(0.2), track=Track(carried.frames, carried.positions - 3 * Y, carried.rotations), release_frame=50),
        Body(cube(0.2), (-3, 0, 1), waits_for_hit=True),
        Body(cube(0.2), (-5, 0, 1), appears=True, release_frame=31, linear_velocity=Y),
    )
    first, second = go_on(world, 31)
    assert second.positions == pytest.approx(first.positions, abs=5e-3)
    assert abs((second.rotations * first.rotations).sum(axis=2)).min() > 0.999


def test_a_run_goes_on_with_new_settings_and_without_a_jolt():
    puck = Body(cube(0.2), 0.1 * Z, linear_velocity=3 * X, friction=0)
    _, second = go_on(world_of(floor(), puck), 24, changed=world_of(floor(), replace(puck, friction=0.5)))
    expected = np.clip(3 - G / 2 * (second.times - 1), 0, 3)
    assert second.linear_velocities[:, 1] == pytest.approx(np.outer(expected, X), abs=0.03)


def test_glue_that_has_parted_and_joints_that_have_broken_stay_so_and_the_rest_hold():
    ceiling = Body(box(9, 2, 0.2), 2.2 * Z, passive=True, glue=1e6)
    weight, strong = Body(cube(0.2), (5, 5, 1)), Body(cube(0.2), 2 * Z, glue=1e6)
    weak = Body(cube(0.2), (2, 0, 2), glue=100)
    world = world_of(floor(), ceiling, strong, weak, weight, Joint("FIXED", weight, position=(5, 5, 1), break_force=9))
    first, second = go_on(world, 30)
    assert second.positions[-1, 2:, 2] == pytest.approx((2, 0.1, 0.1), abs=1e-3)
    assert second.broken_joints.tolist() == first.broken_joints.tolist()


def test_a_pour_goes_on_with_those_that_are_still_to_come():
    first, second = go_on(world_of(*pen(0.5, 1), Pour(ball(0.04), 40, *sheet_mesh(0.6, 1), 0, 40, position=Z / 2)), 20)
    assert (second.present[:21] == first.present[:21]).all() and second.present[-1].all()
    assert second.positions[-1, 5:, 2].max() < 0.3


def test_a_run_goes_on_from_before_a_break_but_not_from_after_it():
    world = world_of(floor(), Body(cube(0.3), 3 * Z, fracture=Fracture("GLASS", pieces=8)))
    first = world.simulate(30)
    assert len(world.simulate(30, after=first.until(10)).pieces) > 3
    with pytest.raises(ValueError, match="has broken"):
        first.until(25)
