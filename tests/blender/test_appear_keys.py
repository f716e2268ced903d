"""What appears is hidden from the render until its frame, and is as the user has it from then on."""

import bpy
import numpy as np
import pytest
from props import add, empty, go_to, key, keys, position, reopen

from rigid_addon.blender import curves, freshness
from rigid_addon.blender.jobs import finish
from rigid_addon.blender.reading import read_scene
from rigid_addon.blender.writing import apply_poses, write_keys

FRAMES = range(-3, 26)


def bake_with(**frames):
    """The objects of these names appear at these frames."""
    scene = bpy.context.scene
    reading = finish(read_scene(scene))
    reading.appearances = {bpy.data.objects[name].session_uid: frame for name, frame in frames.items()}
    motion = reading.world.simulate(reading.frame_count, reading.fps)
    return finish(write_keys(scene, reading, motion.positions, motion.rotations)), motion


def shown(obj):
    return [frame for frame in FRAMES if go_to(frame) or not obj.hide_render]


@pytest.fixture(params=["active", "passive", "child"])
def late(request):
    box = add("Box", at=(5, 0, 0))
    obj = empty("Late") if request.param == "child" else add("Late", role=request.param.upper())
    obj.parent = box if request.param == "child" else None
    return obj


@pytest.mark.parametrize("is_hidden", [False, True])
@pytest.mark.parametrize("then", [bake_with, lambda: bpy.ops.koma.clear()])
def test_the_users_value_shows_from_the_frame_on_and_comes_back(late, tmp_path, is_hidden, then):
    late.hide_render = is_hidden
    for frame in 6, 10:
        bake_with(Late=frame)
        assert shown(late) == ([] if is_hidden else list(range(frame, 26)))
        go_to(2)
    reopen(tmp_path)
    then()
    late = bpy.data.objects["Late"]
    assert late.hide_render == is_hidden and ("hide_render", 0) not in keys(late)
    bpy.ops.koma.clear()
    assert late.animation_data is None and not bpy.data.actions


def test_the_users_keys_play_from_the_frame_on_and_come_back(late):
    key(late, "hide_render", {1: False, 4: True, 7: False}, "CONSTANT")
    (curve,) = curves.playing(late)
    curve.modifiers.new("CYCLES")
    before, digest, action = shown(late), curves.digest(curve), late.animation_data.action
    for frame in 14, 8:
        bake_with(Late=frame)
        assert shown(late) == [each for each in before if each >= frame]
    bpy.ops.koma.clear()
    assert late.animation_data.action == action and curves.digest(curve) == digest and len(bpy.data.actions) == 1


@pytest.mark.parametrize("own", [{}, {1: False}])
def test_only_the_users_new_keys_go_to_their_action(late, own):
    key(late, "hide_render", own, "CONSTANT")
    bake_with(Late=10)
    key(late, "hide_render", {20: True}, "CONSTANT")
    assert shown(late) == list(range(10, 20))
    bake_with(Late=12)
    bpy.ops.koma.clear()
    assert keys(late) == {("hide_render", 0): [*own.items(), (20, True)]}
    assert not any(curve.modifiers for curve in curves.playing(late))


def test_a_key_of_the_users_that_they_delete_from_the_bake_stays_deleted(late):
    key(late, "hide_render", {1: False, 15: True, 20: False}, "CONSTANT")
    bake_with(Late=10)
    late.keyframe_delete("hide_render", frame=20)
    bpy.ops.koma.clear()
    assert keys(late) == {("hide_render", 0): [(1, False), (15, True)]}


def test_a_kept_take_appears_as_it_did(late):
    bake_with(Late=10)
    bpy.ops.koma.keep_take(name="A")
    bake_with()
    bpy.ops.koma.show_take(name="A")
    assert shown(late) == list(range(10, 26))


def test_a_passive_body_goes_on_playing_and_is_read_rightly_again(scene):
    add("Box", at=(0, 0, 0.2))
    lift = add("Lift", role="PASSIVE")
    key(lift, "location", {1: (0, 0, 0), 25: (0, 0, 1)}, "BEZIER")
    path, own, as_read = [position(lift, f) for f in FRAMES], keys(lift), finish(freshness.fingerprint(scene))
    _, first = bake_with(Lift=3)
    assert np.array_equal([position(lift, f) for f in FRAMES], path)
    assert finish(freshness.fingerprint(scene)) == as_read
    assert np.array_equal(bake_with(Lift=3)[1].positions, first.positions)
    key(lift, "location", {30: (0, 0, 2)}, "BEZIER")
    bpy.ops.koma.clear()
    assert keys(lift) == {name: [*points, (30, (0, 0, 2)[name[1]])] for name, points in own.items()}


def test_a_passive_body_can_be_moved_at_any_frame_and_change_its_role():
    add("Box", at=(5, 0, 0))
    obj = add("Late")
    bake_with(Late=5)
    go_to(20)
    obj.koma.role = "PASSIVE"
    bake_with(Late=5)
    assert position(obj, 22).tolist() == [0, 0, 0]
    obj.location.x = 2
    obj.koma.role = "ACTIVE"
    bake_with(Late=5)
    assert position(obj, 1).tolist() == [2, 0, 0] and position(obj, 25)[2] < -4


def test_a_driver_on_the_visibility_is_reported():
    add("Late").driver_add("hide_render")
    assert bake_with(Late=5)[0].findings()[0].objects == ("Late",)


@pytest.mark.parametrize("has_placements", [False, True])
def test_poses_may_be_float32_and_for_more_bodies_than_there_are_objects(scene, has_placements):
    obj = add("Box", angular_velocity=(1, 2, 3))
    reading = finish(read_scene(scene))
    motion = reading.world.simulate(reading.frame_count, reading.fps)
    x, q = (np.tile(poses, (1, 3, 1)).astype(np.float32) for poses in (motion.positions, motion.rotations))
    reading.placements = reading.placements if has_placements else []
    end = x[-1, 0] * has_placements
    finish(write_keys(scene, reading, x, q))
    assert position(obj, 25) == pytest.approx(end) and len(bpy.data.actions) == has_placements
    finish(apply_poses(scene, reading, x[-1], q[-1]))
    assert position(obj, 1) == pytest.approx(end)
