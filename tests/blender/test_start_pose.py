"""A pose that the bake's keys left behind is never the start, and a move by the user is."""

import sys

import bpy
import pytest
from props import FILE_OF_1_0, add, bake, clear_keyframes, floor, go_to, key, link, reopen

from rigid_addon.blender import curves, freshness, watching
from rigid_addon.blender.takeover import trail

START = ((0, 0, 1), (0.25, 0.5, 0))


def pose(obj):
    return obj.location[:], obj.rotation_euler[:]


def cleared(obj):
    bpy.ops.koma.clear()
    return pose(obj)


@pytest.fixture
def box():
    floor()
    obj = add("Box", at=START[0], linear_velocity=(1, 0, 0), angular_velocity=(3, 2, 1))
    obj.rotation_euler = START[1]
    bake()
    return obj


def leave_behind(obj, frame):
    go_to(frame)
    obj.hide_viewport = True
    go_to(1)
    obj.hide_viewport = False
    bpy.context.view_layer.update()
    assert pose(obj) != START


@pytest.mark.parametrize("frame", [9, 9.37])
def test_the_pose_in_which_it_was_hidden(box, frame):
    leave_behind(box, frame)
    assert not freshness.is_stale(bpy.context.scene)
    bake()
    assert cleared(box) == START


def test_sliding_a_left_over_pose_changes_that_number_alone(box):
    leave_behind(box, 9)
    box.location.y = 3
    assert cleared(box) == ((0, 3, 1), START[1])


def test_the_pose_that_another_scene_shows(box, scene):
    bpy.ops.scene.new(type="LINK_COPY")
    other, bpy.context.window.scene = bpy.context.scene, scene
    scene.frame_set(9, subframe=0.37)
    assert other.koma.simulate().positions[0, 0] == pytest.approx(START[0])


@pytest.mark.parametrize("has_a_gap", [False, True])
def test_the_pose_in_which_its_keys_were_cleared(box, tmp_path, has_a_gap):
    for curve in curves.playing(box) if has_a_gap else ():
        while len(curve.keyframe_points) > 4:
            curve.keyframe_points.remove(curve.keyframe_points[2])
    go_to(9)
    clear_keyframes(box)
    go_to(1)
    reopen(tmp_path)
    assert cleared(bpy.data.objects["Box"]) == START


def test_the_pose_that_outlives_the_action_in_a_new_rotation_mode(box):
    go_to(9)
    bpy.data.actions.remove(box.animation_data.action)
    box.rotation_mode = "QUATERNION"
    bpy.ops.koma.clear()
    assert box.location[:] == START[0]
    assert box.rotation_quaternion.to_euler()[:] == pytest.approx(START[1], abs=1e-6)


def test_an_appended_bake_of_version_1_0_whose_keys_are_then_cleared():
    with bpy.data.libraries.load(FILE_OF_1_0) as (_, loaded):
        loaded.objects = ["Drum"]
    obj = link(loaded.objects[0])
    start = pose(obj)
    go_to(9)
    clear_keyframes(obj)
    assert pose(obj) != start and cleared(obj) == start


def test_with_no_keys_a_move_counts_at_any_frame(box):
    go_to(9)
    clear_keyframes(box)
    box.location.y = 3
    moved = box.location[:]
    go_to(20)
    assert cleared(box) == (moved, START[1])


@pytest.mark.parametrize("plays_first", [False, True])
def test_a_move_to_a_place_on_the_baked_path_counts(scene, plays_first):
    scene.use_gravity = False
    obj = add("Box", linear_velocity=(1, 0, 0))
    bake()
    end = curves.keyframes(next(iter(curves.playing(obj))), "co")[-1, 1]
    if plays_first:
        go_to(25)
        go_to(1)
    obj.location.x = end
    scene.koma.simulate()
    assert cleared(obj)[0] == (end, 0, 0)


def test_a_keyed_move_makes_the_bake_stale_until_the_next(box, scene):
    key(box, "location", {1: (2, 0, 1)})
    go_to(9)
    assert freshness.is_stale(scene)
    bake()
    assert not freshness.is_stale(scene)


def test_playing_does_not_read_the_keys(box):
    calls = []
    sys.setprofile(lambda frame, *_: calls.append(frame.f_code))
    try:
        go_to(2)
    finally:
        sys.setprofile(None)
    assert watching._after_changing_frame.__code__ in calls and trail.note_edits.__code__ not in calls
