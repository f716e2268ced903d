"""Targets, keys on settings, joints on moving things, belts and locks."""

import bpy
import numpy as np
import pytest
from crowds import emitter, matrices, model, scatter
from props import G, add, bake, empty, floor, found, joint, key, matrix, notes, position, velocity

from rigid_addon import solids
from rigid_addon.blender import freshness

BOTH = {"follow_position": 1, "follow_rotation": 1}


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_body_gets_to_a_hidden_moving_target_in_place_and_in_turn(scene, unit):
    scene.unit_settings.scale_length, scene.frame_end = unit, 40
    target = empty()
    key(target, "location", {1: (1, 0, 1), 41: (1, 2, 1)})
    target.rotation_euler, target.scale, target.hide_viewport = (1, 2, 3), (2, 2, 2), True
    box = add("Box", target=target, density=20000, **BOTH)
    bake()
    assert position(box, 31) == pytest.approx((1, 1.5, 1), abs=1e-3)
    assert matrix(box, 31)[:3, :3] == pytest.approx(np.array(target.rotation_euler.to_matrix()), abs=1e-3)


def test_a_body_with_no_target_follows_its_own_keys_once_following_is_keyed_in(scene):
    floor()
    box, scene.frame_end = add("Box"), 72
    key(box, "location", {1: (0, 0, 1), 73: (3, 0, 1)})
    key(box.koma, "follow_position", {24: 0, 36: 1})
    bake()
    assert position(box, 24) == pytest.approx((0, 0, 0.1), abs=1e-3)
    assert position(box, 61) == pytest.approx((2.5, 0, 1), abs=1e-3) and "set aside" not in notes()


@pytest.mark.parametrize("is_settled", [False, True])
def test_a_heap_of_instances_gathers_into_its_own_poses(scene, is_settled):
    floor()
    places, scene.frame_end = np.array([(x, 0.01 * z, z) for x in (0, 1) for z in (1, 1.5)]), 72
    logo = scatter(places, model())
    if is_settled:
        bpy.ops.koma.settle()
    else:
        key(logo, "location", {1: (0, 0, 0), 30: (0, 2, 0)})
    for name in BOTH:
        key(logo.koma, name, {24: 0, 36: 1})
    bake()
    assert matrices(logo, 24)[:, :3, 3].max() < 1.3 and matrices(logo, 24)[:, 2, 3].max() < 0.4
    assert matrices(logo, 72)[:, :3, 3] == pytest.approx(np.add(places, (0, 2 * (not is_settled), 0)), abs=1e-3)


def test_poured_bodies_follow_a_target_and_need_one():
    tap = emitter(model(solid=solids.cube(0.05)), count=1)
    tap.koma.follow_position = 1
    with pytest.raises(RuntimeError, match="no Target"):
        bake()
    tap.koma.target = empty(at=(2, 0, 2))
    bake()
    assert matrices(tap, 25)[0, :3, 3] == pytest.approx((2, 0, 2), abs=1e-3)


def test_a_target_that_is_simulated_is_refused_by_name():
    add("Dog", target=add("Cat", at=(1, 0, 0)), **BOTH)
    with pytest.raises(RuntimeError, match=r'"Dog".*"Cat"'):
        bake()


def test_friction_can_be_driven_and_damping_keyed():
    ground, puck = floor(), add("Puck", at=(0, 0, 0.1), linear_velocity=(3, 0, 0))
    ground.koma.driver_add("friction").driver.expression = "0.5 if frame >= 13 else 0"
    flier = add("Flier", at=(0, 5, 50), linear_velocity=(1, 0, 0))
    key(flier.koma, "linear_damping", {1: 0, 25: 2})
    bake()
    assert velocity(puck, 12)[0] == pytest.approx(3, abs=1e-3)
    assert velocity(puck, 25)[0] == pytest.approx(3 - G / 2 * 11.5 / 24, abs=0.1)
    assert velocity(flier, 25)[0] == pytest.approx(np.exp(-((23.5 / 24) ** 2)), abs=2e-3)


def test_restitution_can_be_keyed_on_instances():
    floor()
    balls = scatter([(0, 0, 0.1 + G / 32), (1, 0, 0.1 + G / 8)], model(solid=solids.ball(0.1)))
    key(balls.koma, "restitution", {1: 1, 10: 0}, "CONSTANT")
    bake()
    assert matrices(balls, 13)[0, 2, 3] == pytest.approx(0.1 + G / 32, abs=2e-3)
    assert matrices(balls, 25)[1, 2, 3] == pytest.approx(0.1, abs=2e-3)


def by_groups(box):
    key(floor().koma, "groups", {1: [True] + [False] * 19, 13: [False] * 20}, "CONSTANT")


def by_glue(box):
    add("Ceiling", role="PASSIVE", at=(0, 0, 0.3), glue=1e6)
    key(box.koma, "glue", {1: 1e6, 13: 0}, "CONSTANT")


def by_a_joint(box):
    key(joint("FIXED", box).koma_joint, "enabled", {1: True, 13: False}, "CONSTANT")


@pytest.mark.parametrize("hold", [by_groups, by_glue, by_a_joint])
def test_a_body_falls_from_the_frame_at_which_a_key_lets_it_go(hold):
    box = add("Box", at=(0, 0, 0.1))
    hold(box)
    bake()
    assert position(box, 13)[2] == pytest.approx(0.1, abs=1e-3)
    assert position(box, 25)[2] == pytest.approx(0.1 - G / 8, abs=G / 2 / 120)  # to half a step
    assert not found("BROKEN")


def test_a_body_is_on_its_animation_in_just_the_frames_in_which_animated_is_on():
    box = add("Box")
    key(box, "location", {1: (0, 0, 0), 25: (2, 0, 0)})
    key(box.koma, "animated", {1: True, 6: False, 15: True, 20: False}, "CONSTANT")
    bake()
    for frame in range(1, 26):
        free = max(frame - (5 if frame < 15 else 19), 0) / 24
        assert position(box, frame) == pytest.approx(((frame - 1) / 12, 0, -G / 2 * free**2), abs=1e-3)


@pytest.mark.parametrize("least", [0, 0.01, 3])
def test_a_body_that_is_scaled_until_its_release_collides_at_the_size_that_it_has_then(least):
    floor()
    box, near = add("Box", at=(0, 0, 0.5), start="RELEASE", release_frame=10), add("Near", at=(5, 0, 0.1))
    box.rotation_euler.z = 0.5
    key(box, "scale", {1: (least,) * 3, 8: (2, 2, 2)})
    bake()
    assert position(box, 25) == pytest.approx((0, 0, 0.2), abs=1e-3) and "size" not in notes()
    assert box.rotation_euler[:] == pytest.approx((0, 0, 0.5), abs=1e-3) and position(near, 25)[0] == 5


def test_a_body_that_has_yet_to_pop_in_is_no_obstacle():
    box, passing = add("Box", start="RELEASE", release_frame=24), add("Passing", at=(0.15, 0, 0.5))
    key(box, "scale", {20: (0, 0, 0), 24: (1, 1, 1)})
    bake()
    assert position(passing, 25) == pytest.approx((0.15, 0, 0.5 - G / 2), abs=1e-4)


def hand(on_a_bone):
    if not on_a_bone:
        return empty()
    bpy.ops.object.armature_add(location=(0, 0, -1))
    return bpy.context.object


@pytest.mark.parametrize("on_a_bone", [False, True])
@pytest.mark.parametrize("kind", ["ROPE", "BALL"])
def test_a_lantern_swings_from_a_hand(kind, on_a_bone):
    lantern, holder = add("Lantern", at=(0, 0, -0.5)), hand(on_a_bone)
    hook = joint(kind, lantern)
    hook.parent = holder
    if on_a_bone:
        hook.parent_type, hook.parent_bone = "BONE", "Bone"
    key(holder.pose.bones[0] if on_a_bone else holder, "location", {1: (0, 0, 0), 13: (0.3, 0, 0)}, "BEZIER")
    bake()
    arms = np.array([position(lantern, frame) - position(hook, frame) for frame in range(1, 26)])
    assert np.linalg.norm(arms, axis=1) == pytest.approx(0.5, abs=2e-3)
    assert arms[:, 0].min() < -0.05 and arms[:, 0].max() > 0.05


@pytest.mark.parametrize("hand_is_a", [False, True])
def test_a_hand_picks_up_a_box_as_it_lies_when_the_joint_comes_on(hand_is_a):
    floor()
    box, hand = add("Box", at=(1, 0, 0.1)), add("Hand", role="PASSIVE")
    key(hand, "location", {1: (0, 0, 2), 9: (1, 0, 0.35), 10: (1, 0, 0.35), 25: (1, 1, 1.35)})
    grip = joint("FIXED", *[hand, box][:: 1 if hand_is_a else -1])
    grip.parent = hand
    key(grip.koma_joint, "enabled", {1: False, 10: True}, "CONSTANT")
    for options in {}, {"from_frame": 10}, {"from_frame": 15}:
        bake(**options)
        assert position(box, 25) == pytest.approx((1, 1, 1.1), abs=2e-3)


def test_a_moving_empty_between_two_active_bodies_is_named():
    pin = joint("BALL", add("A"), add("B", at=(1, 0, 0)))
    key(pin, "location", {1: (0, 0, 0), 25: (1, 0, 0)})
    bake()
    assert pin.name in found("NOTE")


def test_a_belt_carries_along_its_own_axes_and_stands_still_for_settle(scene):
    scene.unit_settings.scale_length = 0.5
    belt, box = floor(surface_velocity=(1, 0, 0)), add("Box", at=(0, 0, 0.1))
    belt.rotation_euler.z = np.pi / 2
    bake()
    assert velocity(box, 25) == pytest.approx((0, 1, 0), abs=1e-3) and not belt.animation_data
    bpy.ops.koma.settle()
    assert box.location[:] == pytest.approx((0, 0, 0.1), abs=1e-3)


def test_locks_hold_the_worlds_axes():
    box = add("Box", linear_velocity=(1, 1, 0), angular_velocity=(1, 1, 1))
    box.koma.lock_location, box.koma.lock_rotation = (False, True, True), (True, True, False)
    bake()
    assert position(box, 25) == pytest.approx((1, 0, 0), abs=1e-3)
    assert box.rotation_euler[:] == pytest.approx((0, 0, 1), abs=5e-3)


def test_the_bake_goes_stale_with_these_settings_and_not_with_the_frame(scene):
    box = add("Box", target=empty())
    key(box.koma, "follow_position", {1: 0, 25: 1})
    changes = (box.koma.target, "location"), (box.koma, "surface_velocity"), (box.koma, "lock_location")
    for owner, name in changes:
        bake()
        position(box, 13)
        freshness.forget()
        assert not freshness.is_stale(scene)
        getattr(owner, name)[0] = 1
        freshness.forget()
        assert freshness.is_stale(scene)


def test_a_body_that_grows_from_nothing_to_a_negative_scale_lies_where_it_is_shown():
    floor()
    cube = solids.cube(0.2)
    box = add("Box", solids.Solid(cube.vertices + 0.3, cube.triangles), start="RELEASE", release_frame=10)
    key(box, "scale", {1: (0, 0, 0), 8: (-1, 1, 1)})
    bake()
    assert position(box, 25) == pytest.approx((0, 0, -0.2), abs=1e-3)
    assert box.rotation_euler[:] == pytest.approx((0, 0, 0), abs=1e-3)


@pytest.mark.parametrize("is_inherited", [False, True])
@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, -1, 1)])
def test_a_mirrored_belt_carries_along_its_own_axes(scale, is_inherited):
    belt, box = floor(surface_velocity=(1, 0, 0)), add("Box", at=(0, 0, 0.1))
    belt.parent = empty()
    (belt.parent if is_inherited else belt).scale = scale
    bake()
    assert velocity(box, 25) == pytest.approx((scale[0], 0, 0), abs=1e-3)


def test_the_origin_of_a_spinning_body_gets_to_its_target_though_it_is_off_centre():
    cube, settings = solids.cube(0.2), {"follow_position": 1, "angular_velocity": (0, 0, 5)}
    box = add("Box", solids.Solid(cube.vertices + 0.3, cube.triangles), target=empty(at=(1, 0, 1)), **settings)
    bake()
    assert position(box, 25) == pytest.approx((1, 0, 1), abs=3e-3)
