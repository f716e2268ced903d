"""Koma removes only the keys that it wrote and that are still as it wrote them."""

import sys

import bpy
import numpy as np
import pytest
from props import (
    FILE_OF_1_0,
    add,
    bake,
    clear_keyframes,
    floor,
    go_to,
    key,
    keys,
    link,
    notes,
    position,
    reopen,
    select,
)

from rigid_addon.blender import curves, review, takeover
from rigid_addon.blender.jobs import finish


def curve(obj, path="location", index=2):
    return next(each for each in curves.playing(obj) if curves.name_of(each) == (path, index))


def points(action, path="location", index=2):
    found = (each for each in curves.in_slot(action, curves.BEFORE_SLOTS) if curves.name_of(each) == (path, index))
    return curves.keyframes(next(found), "co").tolist()


def spared():
    return [action for action in bpy.data.actions if action.use_fake_user]


@pytest.fixture
def box():
    floor()
    obj = add("Box", at=(0, 0, 1))
    bake()
    return obj


@pytest.mark.parametrize("clears_first", [False, True])
def test_a_body_that_is_made_passive_and_keyed_by_hand_plays_those_keys(box, clears_first):
    if clears_first:
        clear_keyframes(box)
    box.koma.role = "PASSIVE"
    key(box, "location", {1: (-2, 0, 1), 25: (2, 0, 3)})
    add("Other", at=(5, 0, 1))
    bake()
    assert keys(box) == {("location", i): [(1, a), (25, b)] for i, (a, b) in enumerate([(-2, 2), (0, 0), (1, 3)])}


def test_a_key_in_mid_flight_stays_and_does_not_move_the_start(box):
    key(box, "location", {6: (0, 2, 0.5)})
    bake()
    assert position(box, 1).tolist() == [0, 0, 1] and 'their own animation: "Box"' in notes()
    bpy.ops.koma.clear()
    assert keys(box) == {("location", i): [(1, a), (6, b)] for i, (a, b) in enumerate([(0, 0), (0, 2), (1, 0.5)])}
    assert {point.type for point in curve(box).keyframe_points} == {"KEYFRAME"}


def test_a_key_over_one_that_the_bake_hid_leaves_the_earlier_action_in_the_file():
    obj = add("Box")
    key(obj, "location", {1: (0, 0, 1), 9: (0, 0, 2)})
    bake()
    key(obj, "location", {1: (0, 0, 5)})
    bpy.ops.koma.clear()
    assert keys(obj)["location", 2] == [(1, 5), (9, 2)]
    assert [points(action) for action in spared()] == [[[1, 1], [9, 2]]]


def test_the_action_that_a_new_one_displaces_unseen_stays_in_the_file():
    obj = add("Box")
    key(obj, "location", {1: (0, 0, 1), 9: (0, 0, 2)})
    bake()
    obj.animation_data.action = None
    key(obj, "hide_render", {3: True})
    bpy.ops.koma.clear()
    assert keys(obj) == {("hide_render", 0): [(3, 1)]}
    assert [points(action) for action in spared()] == [[[1, 1], [9, 2]]]


def shift(curve, frames, height):
    curve.keyframe_points.foreach_set("co", (curves.keyframes(curve, "co") + np.float32([frames, height])).ravel())
    curve.update()


@pytest.mark.parametrize(
    "rework",
    [
        lambda curve: shift(curve, -4, 0),
        lambda curve: shift(curve, 0, 0.5),
        lambda curve: curve.modifiers.new("NOISE"),
        lambda curve: setattr(curve.keyframe_points[3], "interpolation", "CONSTANT"),
        lambda curve: curve.convert_to_samples(1, 25),
    ],
)
@pytest.mark.parametrize("then", [bake, lambda: bpy.ops.koma.clear()])
def test_a_reworked_bake_is_set_aside_whole(box, rework, then):
    rework(curve(box))
    action, before = box.animation_data.action, curves.digest(curve(box))
    go_to(1)
    then()
    assert spared() == [action] and position(box, 1).tolist() == [0, 0, 1]
    assert before in map(curves.digest, curves.in_slot(action, curves.BEFORE_SLOTS))
    bpy.ops.koma.clear()
    assert box.animation_data is None


def test_deleting_baked_keys_leaves_nothing_to_keep(box):
    for _ in range(4):
        curve(box).keyframe_points.remove(curve(box).keyframe_points[0])
    go_to(1)
    bpy.ops.koma.clear()
    assert (box.location[:], len(bpy.data.actions)) == ((0, 0, 1), 0)


def test_an_unlinked_bake_with_keys_of_the_users_is_not_removed(box):
    key(box, "hide_render", {3: True})
    name, box.animation_data.action = box.animation_data.action.name, None
    bpy.ops.koma.clear()
    assert points(bpy.data.actions[name], "hide_render", 0) == [[3, 1]]


@pytest.mark.parametrize("keyed_after_clear", [False, True])
@pytest.mark.parametrize("is_linked", [False, True])
def test_a_duplicate_shares_its_animation_only_if_it_is_linked(is_linked, keyed_after_clear):
    obj = add("Box")
    key(obj, "hide_render", {1: False})
    action = obj.animation_data.action
    bake()
    select(obj)
    bpy.ops.object.duplicate(linked=is_linked)
    if keyed_after_clear:
        bpy.ops.koma.clear()
    key(bpy.context.object, "hide_render", {10: True})
    bpy.ops.koma.clear()
    assert keys(bpy.context.object) == {("hide_render", 0): [(1, 0), (10, 1)]}
    assert (keys(obj) == keys(bpy.context.object)) == is_linked
    assert obj.animation_data.action == action


def test_an_edited_curve_stays_in_its_group():
    obj = add("Box")
    obj.keyframe_insert("scale", frame=1, group="Size")
    bake()
    key(obj, "scale", {9: (2, 2, 2)})
    bpy.ops.koma.clear()
    assert [(each.group.name, len(each.keyframe_points)) for each in curves.playing(obj)] == [("Size", 2)] * 3


@pytest.mark.skipif(not curves.HAS_SLOTS, reason="slots came with Blender 4.4")
def test_keys_in_another_slot_of_the_baked_action_stay(box):
    action = box.animation_data.action
    curves.assign(box.data, action, action.slots.new("MESH", "Mesh").handle)
    box.data.vertices[0].co = (1, 2, 3)
    box.data.vertices[0].keyframe_insert("co", frame=9)
    bpy.ops.koma.clear()
    assert (box.animation_data, len(action.slots)) == (None, 1)
    assert keys(box.data) == {("vertices[0].co", i): [(9, i + 1)] for i in range(3)}


def test_a_bake_in_an_nla_strip_stays_and_tweak_mode_is_refused(box):
    data, before = box.animation_data, keys(box)
    track = data.nla_tracks.new()
    strip = track.strips.new("Take", 1, data.action)
    data.action, data.nla_tracks.active, strip.select = None, track, True
    data.use_tweak_mode = True
    with pytest.raises(RuntimeError, match="Tweak Mode"):
        bpy.ops.koma.clear()
    data.use_tweak_mode = False
    bpy.ops.koma.clear()
    assert points(strip.action) == [list(point) for point in before["location", 2]]


@pytest.mark.parametrize("linked", ["object", "override", "scene"])
def test_the_bake_of_a_linked_object_goes_on_playing(box, tmp_path, linked):
    path, landed = str(tmp_path / "library.blend"), position(box, 25)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.objects, loaded.scenes = ["Box"], ["Scene"]
    obj = link(loaded.objects[0])
    if linked == "override":
        obj = obj.override_create(remap_local_usages=True)
    elif linked == "scene":
        bpy.context.window.scene = loaded.scenes[0]
    assert bpy.ops.koma.clear() == {"FINISHED"}
    assert position(obj, 25) == pytest.approx(landed)


def test_keys_on_a_bake_of_version_1_0_are_told_from_its_own():
    bpy.ops.wm.open_mainfile(filepath=FILE_OF_1_0)
    obj = bpy.data.objects[bpy.data.meshes["Drum"].name]
    start = obj.location[:]
    key(obj, "location", {4: (7, 8, 9)})
    bpy.ops.koma.clear()
    assert list(keys(obj).values()) == [[(1, a), (4, pytest.approx(b))] for a, b in zip(start, (7, 8, 9))]
    assert not spared() and not [action for action in bpy.data.actions if action.name.startswith("Koma")]


def test_an_unexpected_error_gives_a_plain_message_and_changes_nothing(box, monkeypatch, tmp_path):
    key(box, "hide_render", {3: True})
    box.koma.linear_velocity = (1, 0, 0)
    before = keys(box), bpy.data.actions.keys(), box.koma_before_bake.action
    monkeypatch.setattr(review, "of_motion", lambda *_: {}["lost"])
    with pytest.raises(RuntimeError, match=r"did not expect.*KeyError: 'lost'") as error:
        bpy.ops.koma.bake()
    assert "Traceback" not in str(error.value)
    assert (keys(box), bpy.data.actions.keys(), box.koma_before_bake.action) == before


@pytest.mark.parametrize("is_reopened", [False, True])
def test_clear_makes_as_many_calls_for_each_body_however_many_there_are(tmp_path, is_reopened):
    def calls_to_clear(count):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.frame_end = 3
        for i in range(count):
            add(f"Box {i}", at=(i, 0, 0))
        bake()
        scene, calls = reopen(tmp_path) if is_reopened else bpy.context.scene, []
        sys.setprofile(lambda _, event, function: calls.append(function.__name__ if event == "c_call" else event))
        try:
            finish(takeover.give_back(scene.objects, scene))
        finally:
            sys.setprofile(None)
        assert not bpy.data.actions and calls.count("batch_remove") <= 1  # which visits the whole file
        return len(calls)

    calls_to_clear(1)  # loads whatever is loaded once
    few, more, most = map(calls_to_clear, (10, 20, 40))
    assert most - more == 2 * (more - few)
