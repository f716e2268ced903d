"""A bake that keeps the first frames of the one before."""

import bpy
import numpy as np
import pytest
from crowds import emitter, instance_attribute, matrices, model, scatter
from props import G, add, bake, empty, floor, go_to, joint, key, keys, matrix, position, reopen, select, velocity
from user import everything

from rigid_addon import solids


def path(obj, last, first=1):
    return np.array([matrix(obj, frame) for frame in np.arange(first, last + 0.01, 0.25)])


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_the_first_frames_stay_bit_for_bit_and_the_rest_go_on_as_they_would_have(mode, tmp_path):
    brick = add("Brick", solids.box(0.1, 0.2, 0.4), linear_velocity=(1, 0, 3), angular_velocity=(50, 9, 30))
    brick.rotation_mode, brick.parent = mode, empty(at=(1, 2, 3))
    brick.parent.rotation_euler = (1, 2, 3)
    bake()
    before = path(brick, 25)
    reopen(tmp_path)
    bake(from_frame=12)
    after = path(bpy.data.objects["Brick"], 25)
    assert (after[:45] == before[:45]).all()
    assert after[:, :3, 3] == pytest.approx(before[:, :3, 3], abs=1e-4)
    assert after == pytest.approx(before, abs=0.08)


def test_it_goes_on_with_the_present_settings_and_without_a_jolt_and_does_so_again(scene):
    ground = floor(friction=0)
    puck = add("Puck", at=(0, 0, 0.1), linear_velocity=(3, 0, 0))
    bake()
    before = path(puck, 13)
    ground.koma.friction, scene.frame_end = 0.5, 40
    bake(from_frame=13)
    assert (path(puck, 13) == before).all()
    assert velocity(puck, 14) == pytest.approx((3 - G / 2 / 48, 0, 0), abs=0.02)
    assert position(puck, 40)[0] == pytest.approx(1.5 + 9 / G, abs=5e-3)
    before = path(puck, 19)
    ground.koma.friction = 0
    bake(from_frame=19)
    assert (path(puck, 19) == before).all() and velocity(puck, 40)[0] == pytest.approx(3 - G / 8, abs=0.03)


def test_a_kept_take_that_is_shown_again_can_be_gone_on_from(scene):
    ball = add("Ball", linear_velocity=(1, 0, 0))
    bake()
    bpy.ops.koma.keep_take(name="A")
    ball.koma.linear_velocity = (-5, 0, 0)
    bake()
    bpy.ops.koma.show_take(name="A")
    scene.use_gravity = False
    bake(from_frame=13)
    assert position(ball, 25) == pytest.approx((1, 0, -G / 8 - G / 4), abs=1e-4)


def test_a_stack_stays_at_rest_and_a_body_added_since_sets_off_at_that_frame():
    floor()
    stack = [add(f"Box {i}", at=(0, 0, 0.1 + 0.2 * i)) for i in range(5)]
    bake()
    late = add("Late", at=(3, 0, 3), linear_velocity=(1, 0, 0))
    bake(from_frame=13)
    assert position(stack[-1], 25) == pytest.approx(position(stack[-1], 13), abs=1e-4)
    assert position(late, 13) == pytest.approx((3, 0, 3))
    assert position(late, 25) == pytest.approx((3.5, 0, 3 - G / 8), abs=1e-4)


def test_a_landed_die_keeps_its_frames_and_its_side(scene):
    floor()
    scene.frame_end = 60
    die = add("Die", at=(0, 0, 0.5), angular_velocity=(9, 5, 3))
    bake()
    select(die)
    bpy.ops.koma.land(up=(1, 0, 0))
    before = path(die, 60)
    bake(from_frame=5)
    after = path(die, 60)
    assert (after[:17] == before[:17]).all() and after[:24] == pytest.approx(before[:24], abs=0.02)
    assert after[-1, 2, 0] == pytest.approx(1, abs=1e-3)


def test_joints_hold_as_they_were_made_and_one_that_broke_stays_broken():
    bob, dropped = add("Bob", at=(1, 0, 0)), add("Dropped", at=(0, 5, 0))
    joint("BALL", bob)
    weak = joint("FIXED", dropped, at=(0, 5, 0), break_force=1)
    bake()
    before = position(bob, 25), position(dropped, 25)
    weak.name, weak.koma_joint.break_force = "Renamed", 0
    bake(from_frame=10)
    assert np.array((position(bob, 25), position(dropped, 25))) == pytest.approx(np.array(before), abs=3e-3)


def test_instances_keep_their_frames_and_their_last_impacts(scene):
    floor()
    scene.unit_settings.scale_length = 0.7
    thing = model(solid=solids.Solid(solids.cube(0.2).vertices + 0.3, solids.cube(0.2).triangles))
    crowd = scatter([(0, 0, 0), (1, 0, 9)], thing, linear_velocity=(0, 1, 0), angular_velocity=(0, 0, 9))
    bake()
    frames = [1, 7.5, 12.9, 13]
    before, end = [matrices(crowd, frame) for frame in frames], matrices(crowd, 25)
    struck = instance_attribute(crowd, 25, "koma_impact_time")
    crowd.koma.linear_velocity = (9, 9, 9)
    bake(from_frame=13)
    assert np.array_equal([matrices(crowd, frame) for frame in frames], before)
    assert matrices(crowd, 25) == pytest.approx(end, abs=5e-3)
    assert struck[0] > 0 and np.array_equal(instance_attribute(crowd, 25, "koma_impact_time"), struck)


def test_a_pour_goes_on_pouring():
    tap = emitter(model(solid=solids.cube(0.05)), count=20, frame_end=20)
    bake()
    before = matrices(tap, 10)
    bake(from_frame=10)
    assert np.array_equal(matrices(tap, 10), before) and len(matrices(tap, 25)) == 20


def test_after_a_break_keyed_changes_can_be_made_and_others_are_refused(scene):
    ground, glass = floor(), add("Glass", solids.cube(0.3), at=(0, 0, 2))
    glass.koma.fracture.pattern, glass.koma.fracture.pieces, scene.frame_end = "GLASS", 8, 50
    bake()
    before = matrices(glass, 25)
    key(glass.koma, "follow_position", {26: 0, 30: 1})
    bake(from_frame=25)
    assert len(before) > 3 and np.array_equal(matrices(glass, 25), before)
    assert matrices(glass, 50)[:, 2, 3].min() > 1
    ground.koma.friction = 0
    with pytest.raises(RuntimeError, match="bake from frame 15"):
        bake(from_frame=25)
    bake(from_frame=15)
    assert len(matrices(glass, 25)) > 3


def test_the_blows_before_that_frame_are_kept_for_markers(scene):
    floor()
    add("Ball", solids.ball(0.1), at=(0, 0, 0.4), restitution=0.8)
    bake()
    before = sorted((blow.frame, round(blow.impulse, 1)) for blow in scene.koma.report.blows)
    bake(from_frame=10)
    assert len(before) > 1 and sorted((b.frame, round(b.impulse, 1)) for b in scene.koma.report.blows) == before


def move(scene, box):
    go_to(1)
    box.location.x += 1


def key_early(scene, box):
    go_to(5)
    box.location.x += 1
    box.keyframe_insert("location")


@pytest.mark.parametrize(
    ("change", "frame", "message"),
    [
        (lambda scene, box: bpy.ops.koma.clear(), 10, "no bake"),
        (lambda scene, box: None, 25, "frame 24 at the latest"),
        (lambda scene, box: setattr(scene, "frame_start", 0), 10, "starts at frame 1"),
        (lambda scene, box: setattr(box, "scale", (2, 1, 1)), 10, '"Box" has been moved or changed'),
        (lambda scene, box: setattr(box, "delta_rotation_euler", (1, 0, 0)), 10, '"Box" has been moved or changed'),
        (lambda scene, box: setattr(box.koma, "animated", True), 10, '"Box" would jump'),
        (lambda scene, box: setattr(box.koma, "role", "PASSIVE"), 10, '"Box" is no longer active'),
        (lambda scene, box: key(box.parent, "location", {1: (0, 0, 0), 9: (1, 0, 0)}), 10, '"Box" has a parent'),
        (move, 10, '"Box" has been moved'),
        (key_early, 10, '"Box" has been moved'),
    ],
)
def test_what_cannot_be_kept_is_refused_and_changes_nothing(scene, change, frame, message):
    box, _ = add("Box"), add("Other", at=(3, 0, 0))
    box.parent = empty()
    bake()
    change(scene, box)
    bpy.context.view_layer.update()
    before = everything(), keys(box)
    with pytest.raises(RuntimeError, match=message):
        bake(from_frame=frame)
    assert (everything(), keys(box)) == before


def test_a_joint_that_broke_in_slow_motion_stays_broken_from_any_later_frame(scene):
    scene.koma.time_scale, box = 0.25, add("Box")
    key(joint("FIXED", box, break_force=1).koma_joint, "enabled", {1: False, 8: True}, "CONSTANT")
    bake()
    broke, end = scene.koma.report.broken_joints[0].frame, position(box, 25)
    for frame in 20, 15:
        bake(from_frame=frame)
        assert scene.koma.report.broken_joints[0].frame == pytest.approx(broke, abs=1e-3)
        assert position(box, 25) == pytest.approx(end, abs=1e-4)


@pytest.mark.parametrize("frame", [15, 20])
def test_glue_that_was_keyed_on_before_that_frame_still_holds(scene, frame):
    floor()
    scene.frame_end = 50
    lower, upper = add("Lower", at=(0, 0, 0.1), glue=1e6, target=empty(at=(1, 0, 1))), add("Upper", at=(0, 0, 0.6))
    lower.koma.target.rotation_euler.x = 2
    key(upper.koma, "glue", {1: 0, 15: 1e6}, "CONSTANT")
    for name in "follow_position", "follow_rotation":
        key(lower.koma, name, {25: 0, 26: 1})
    bake()
    end = position(upper, 50)
    bake(from_frame=frame)
    assert end[2] > 0.5 and position(upper, 50) == pytest.approx(end, abs=5e-3)


@pytest.mark.parametrize(
    ("start", "was", "now", "is_refused"),
    [
        ("RELEASE", 5, 20, True),
        ("APPEAR", 5, 8, True),
        ("APPEAR", 20, 5, True),
        ("RELEASE", 20, 5, False),
        ("APPEAR", 20, 16, False),
        ("APPEAR", 15, 15, False),
    ],
)
def test_a_release_can_be_changed_unless_the_kept_frames_contradict_it(start, was, now, is_refused):
    box = add("Box", start=start, release_frame=was)
    key(box, "location", {1: (0, 0, 0), 25: (2, 0, 0)})
    bake()
    box.koma.release_frame = now
    if is_refused:
        with pytest.raises(RuntimeError, match="Box"):
            bake(from_frame=15)
    else:
        bake(from_frame=15)
        assert position(box, 16) == pytest.approx((1.25, 0, 0), abs=0.01)
