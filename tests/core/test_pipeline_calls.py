"""Results as arrays and files, settling, and batches."""

import pickle
from dataclasses import fields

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
    compose,
    cube,
    degrees_between,
    floor,
    matrix,
    run,
    scattered,
    turn,
    world_of,
)

from rigid_addon.core import Body, Field, Joint, Keyed, Motion, Shape, World


def assert_same(first, second):
    for field in fields(Motion):
        if field.name != "timings":
            assert np.array_equal(getattr(first, field.name), getattr(second, field.name)), field.name


def test_energy_and_momentum_are_those_of_mechanics():
    body = Body(box(0.1, 0.2, 0.4), (1, 0, 2), turn(Z, 90), linear_velocity=3 * Y, angular_velocity=5 * X)
    motion = run(0, body, floor(name="Ground"))
    inertia = 8 * (0.1**2 + 0.4**2) / 12
    assert motion.names.tolist() == ["", "Ground"]
    assert motion.masses == pytest.approx([8, 0])
    assert motion.kinetic_energy == pytest.approx([36 + inertia * 12.5])
    assert motion.energy - motion.kinetic_energy == pytest.approx([8 * G * 2])
    assert motion.momentum[0] == pytest.approx(24 * Y)
    assert motion.angular_momentum[0] == pytest.approx((5 * inertia - 48, 0, 24))


def test_the_impact_log_has_each_bounce_and_nothing_of_lasting_contact():
    world = world_of(floor(), Body(ball(0.1), (1, 2, 1.1), mass=2, restitution=0.5), Body(cube(0.2), 0.1 * Z))
    impacts, fall = world.simulate(72, impacts=True).impacts, np.sqrt(2 / G)
    assert impacts["time"][:3] == pytest.approx(fall * np.array([1, 2, 2.5]), abs=1e-3)
    assert impacts["impulse"][:3] == pytest.approx(2 * 1.5 * G * fall * 0.5 ** np.arange(3), rel=0.01)
    assert impacts["time"].max() < 3 * fall + 0.05
    assert set(impacts[["body_a", "body_b"]].tolist()) == {(0, 1)}
    assert impacts["point"][0] == pytest.approx((1, 2, 0), abs=1e-3)
    assert impacts["normal"][0] == pytest.approx(Z)
    assert len(world.simulate(72).impacts) == 0


def test_impacts_and_breaks_after_a_long_stillness_have_their_true_times():
    hung = Body(cube(0.2), 1.1 * Z, release_frame=48), Joint("FIXED", 0, break_force=1)
    motion = world_of(*hung, floor()).simulate(72, impacts=True)
    assert motion.broken_joints["time"] == pytest.approx([2], abs=0.03)
    assert motion.impacts["time"][0] == pytest.approx(2 + np.sqrt(2 / G), abs=0.03)


def test_a_flat_landing_is_one_impact():
    impacts = world_of(Body(cube(0.2), 0.6 * Z, mass=3), floor()).simulate(24, impacts=True).impacts
    assert impacts["impulse"] == pytest.approx([3 * np.sqrt(G)], rel=0.03)
    assert impacts["normal"][0] == pytest.approx(-Z)


def test_asking_for_impacts_or_subframes_does_not_change_the_motion():
    world = world_of(*scattered(1, speed=8), gravity=0)
    detailed = world.simulate(20, impacts=True, subframes=True)
    assert len(detailed.impacts) > 0
    assert len(detailed.subframes) > 0
    assert np.array_equal(detailed.positions, world.simulate(20).positions)


@pytest.mark.parametrize("spin", [30, 2 * np.pi * 24, 700])
def test_subframes_let_keys_follow_a_fast_spin(spin):
    world = world_of(Body(cube(0.1), angular_velocity=2 * Z), Body(box(0.1, 0.1, 0.02), X, angular_velocity=spin * Z))
    motion = world.simulate(6, subframes=True)
    track = motion.track(1)
    assert set(motion.subframes["body"]) == {1}
    for frame in np.linspace(0, 5, 83):
        position, rotation = track.at(frame)
        assert degrees_between(rotation, turn(Z, np.degrees(spin * frame / 24))) < 0.01
        assert position == pytest.approx(X - G / 2 * (frame / 24) ** 2 * Z, abs=2e-3)
    assert len(world.simulate(6).subframes) == 0


def test_subframes_keep_a_body_with_a_far_origin_from_wobbling():
    vertices, triangles = box_mesh(0.1, 0.1, 0.1)
    body = Body(Shape.from_mesh(vertices + 2 * X, triangles), -2 * X, angular_velocity=6 * Z)
    track = world_of(body, gravity=0).simulate(6, subframes=True).track(0)
    poses = [track.at(frame) for frame in np.linspace(0, 5, 83)]
    assert max(np.linalg.norm(position + matrix(rotation) @ (2 * X)) for position, rotation in poses) < 1e-3


def dice_throw():
    random = np.random.default_rng(11)
    walls = [Body(box(0.02, 1, 0.2), 0.16 * X, passive=True), Body(box(1, 0.02, 0.2), 0.16 * Y, passive=True)]
    dice = [
        Body(
            cube(0.016),
            (0.035 * (i % 3), 0.035 * (i // 3), 0.06),
            random.normal(size=4),
            linear_velocity=0.5 * (X + Y) / np.sqrt(2),
            angular_velocity=matrix(random.normal(size=4)) @ (30 * X),
        )
        for i in range(6)
    ]
    return world_of(*dice, *walls, floor(2), restitution=0.4)


def test_thrown_dice_all_rest_on_a_face_and_do_the_same_again():
    world = dice_throw()
    motion = world.simulate(96)
    assert motion.at_rest[-1].all()
    assert not motion.at_rest[1, :6].any()
    assert motion.positions[-1, :6, 2] == pytest.approx([0.008] * 6, abs=2e-5)
    assert_same(motion, world.simulate(96))


def test_the_order_of_solving_decides_a_take_and_the_order_of_adding_does_not():
    bodies = dice_throw().bodies
    springs = [Joint("SPRING", bodies[0], bodies[1], bodies[0].position, stiffness=k) for k in (0.3, 0.7, 1.1)]
    fields = [Field("WIND", strength, rotation=turn(X, 80)) for strength in (1e-3, 3e-3, 7e-4)]
    forwards, backwards = world_of(*bodies, *springs, *fields), world_of(*bodies[::-1], *springs[::-1], *fields[::-1])
    backwards.order = range(len(bodies))[::-1]
    assert np.array_equal(backwards.simulate(24).positions[:, ::-1], forwards.simulate(24).positions)


def test_a_die_can_be_turned_by_a_symmetry_after_the_throw_to_show_another_face():
    rotation = dice_throw().simulate(96).rotations[-1, 0]
    up = matrix(rotation).T @ Z
    turned = compose(rotation, turn(np.roll(up.round(), 1), 90))
    assert abs((matrix(turned).T @ Z) @ up) < 0.01
    assert abs(matrix(turned)[2]).max() == pytest.approx(1, abs=1e-5)


def test_worlds_and_motions_pickle():
    bob = Body(ball(0.1), X)
    world = world_of(bob, *scattered(2), Joint("BALL", bob), Field("WIND", Keyed([0, 5], [0, 9])))
    motion = world.simulate(12, impacts=True)
    assert_same(pickle.loads(pickle.dumps(world)).simulate(12, impacts=True), motion)
    assert_same(pickle.loads(pickle.dumps(motion)), motion)


def test_a_motion_saves_to_a_file_that_numpy_alone_reads(tmp_path):
    motion = dice_throw().simulate(12, impacts=True, subframes=True)
    motion.save(tmp_path / "throw.npz")
    with np.load(tmp_path / "throw.npz", allow_pickle=False) as file:
        assert np.array_equal(file["energy"], motion.energy)
    loaded = Motion.load(tmp_path / "throw.npz")
    assert_same(loaded, motion)
    assert loaded.timings == motion.timings != {}
    assert [path.name for path in tmp_path.iterdir()] == ["throw.npz"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(path, **arrays):
        path.write_bytes(b"half")
        raise OSError("No space left")

    (tmp_path / "old.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        run(0, floor()).save(tmp_path / "old.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_another_npz_is_not_taken_for_a_motion(tmp_path):
    np.savez(tmp_path / "other.npz", positions=np.zeros(3))
    with pytest.raises(ValueError, match="not a saved Motion"):
        Motion.load(tmp_path / "other.npz")


def test_a_recording_does_a_frame_a_turn():
    world = dice_throw()
    recording = world.recording(9)
    with pytest.raises(RuntimeError, match="not finished"):
        _ = recording.motion
    assert list(recording) == pytest.approx(np.arange(1, 10) / 9)
    assert_same(recording.motion, world.simulate(9))


def test_progress_rises_to_one_and_cancels_by_raising():
    def cancel(share):
        if share > 0.5:
            raise KeyboardInterrupt

    shares, world = [], dice_throw()
    motion = world.simulate(10, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(KeyboardInterrupt):
        world.simulate(10, progress=cancel)
    assert_same(world.simulate(10), motion)


def test_settling_stops_when_all_is_at_rest():
    settled = world_of(Body(cube(0.2), Z), floor()).settle(time_limit=60)
    assert settled.positions[0] == pytest.approx(0.1 * Z, abs=1e-4)
    assert len(settled.unsettled) == 0
    assert settled.time < 2


def test_settling_names_the_bodies_that_do_not_settle():
    settled = world_of(Body(cube(0.2), Z), Body(cube(0.2), 99 * X), floor()).settle(time_limit=2.01)
    assert settled.unsettled.tolist() == [1]
    assert settled.time == pytest.approx(2.01)


def test_settling_can_be_done_a_frame_a_turn():
    world = world_of(Body(cube(0.2), Z), floor())
    settling = world.settling(10)
    shares = list(settling)
    assert shares[:2] + shares[-1:] == pytest.approx([1 / 240, 2 / 240, 1])
    assert np.array_equal(settling.settled.positions, world.settle(10).positions)


def test_settling_waits_for_a_release():
    settled = world_of(Body(cube(0.2), Z, release_frame=60), floor()).settle()
    assert settled.positions[0] == pytest.approx(0.1 * Z, abs=1e-4)


def test_a_body_that_stops_being_finite_is_frozen_and_harms_no_other():
    others = Body(cube(0.2), (9, 0, 1)), floor()
    blast = Field("WIND", Keyed([5, 6], [0, 1e308]), 50 * Z, max_distance=3)
    motion = run(1, *others, Body(cube(0.01), 50 * Z, mass=1e-9), blast)
    assert motion.failed.tolist() == [2]
    assert motion.positions[-1, 2] == pytest.approx(motion.positions[5, 2], abs=0.1)
    assert np.isfinite(motion.energy).all()
    assert motion.positions[:, :2] == pytest.approx(run(1, *others).positions, abs=1e-6)


def test_an_empty_world_runs():
    assert World().simulate(3).positions.shape == (3, 0, 3)
    assert World().overlaps() == []
