"""A bake loses nothing of the user's, whatever is done before, during or after it."""

import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from props import G, add, bake, floor, go_to, key, keys, link, position, reopen, select

import rigid_addon
from rigid_addon.blender import baking, curves
from rigid_addon.blender.operators.sliced import Run, SlicedOperator
from rigid_addon.blender.takeover.playback import baked_slots

FALL = (0, 0, -G / 2)


def state(scene):
    objects = {
        obj.name: (obj.location[:], obj.rotation_euler[:], keys(obj), obj.koma_before_bake.is_kept)
        for obj in bpy.data.objects
    }
    return objects, bpy.data.actions.keys(), scene.frame_current, scene.koma.step_size, scene.koma.report.summary


def test_enabling_does_not_import_numba():
    script = (
        "import sys, bpy, rigid_addon; rigid_addon.register(); rigid_addon.unregister(); print('numba' in sys.modules)"
    )
    root = Path(rigid_addon.__file__).parent.parent
    assert "False" in subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True).stdout


def test_keys_play_without_the_add_on_over_a_range_that_starts_late(scene, tmp_path):
    scene.frame_start, scene.frame_end, scene.use_gravity = 60, 500, False
    add("Box", linear_velocity=(1, 0, 0))
    bake()
    assert {p.interpolation for c in curves.playing(bpy.data.objects["Box"]) for p in c.keyframe_points} == {"LINEAR"}
    rigid_addon.unregister()
    try:
        reopen(tmp_path)
        assert position(bpy.data.objects["Box"], 500)[0] == pytest.approx(18.3333, abs=1e-3)
    finally:
        rigid_addon.register()


def test_baking_again_from_any_frame_gives_the_same_keys_and_no_orphans(scene):
    floor()
    obj = add("Box", at=(0, 0, 1), angular_velocity=(3, 2, 1))
    obj.rotation_euler = (0.3, 0.2, 9)
    bake()
    first, names = keys(obj), bpy.data.actions.keys()
    for frame in 17, 1, -5, 90:
        go_to(frame)
        bake()
        assert (keys(obj), bpy.data.actions.keys(), scene.frame_current) == (first, names, frame)
    scene.frame_current = 1  # without an update
    bake()
    assert keys(obj) == first


def test_clear_gives_back_the_pose_exactly(scene):
    obj = add("Box", at=(0.1, 0.2, 0.3), angular_velocity=(3, 2, 1))
    obj.rotation_euler = (0.3, 0.2, 9)
    before = state(scene)[:2]
    bake()
    go_to(12)
    bpy.ops.koma.clear()
    assert state(scene)[:2] == before
    assert obj.animation_data is None and obj.koma.role == "ACTIVE"


def test_an_object_moved_or_duplicated_at_the_start_frame_starts_there():
    obj = add("Box")
    bake()
    obj.location.x = 1
    select(obj)
    bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (0, 2, 0)})
    duplicate, sharing = bpy.context.selected_objects[0], link(obj.copy(), (5, 0, 0))
    obj.name = 'Re"named\\'
    bake()
    for each, start in (obj, (1, 0, 0)), (duplicate, (1, 2, 0)), (sharing, (5, 0, 0)):
        assert position(each, 25) - start == pytest.approx(FALL, abs=1e-5)
    assert len(bpy.data.actions) == (1 if curves.HAS_SLOTS else 3)
    bpy.ops.koma.clear()
    assert (duplicate.location[:], len(bpy.data.actions)) == ((1, 2, 0), 0)


def test_a_move_that_was_keyed_at_the_start_frame_counts_and_one_at_another_frame_does_not():
    obj = add("Box")
    bake()
    key(obj, "location", {1: (2, 0, 0)})
    go_to(10)
    obj.location.y = 7
    bake()
    assert position(obj, 1) == pytest.approx((2, 0, 0))


def test_a_new_rotation_mode_after_a_bake():
    obj = add("Box", angular_velocity=(0, 0, 1))
    obj.rotation_euler = (0, 0, 1)
    bake()
    go_to(20)
    obj.rotation_mode = "QUATERNION"
    bake()
    go_to(25)
    assert obj.matrix_world.to_euler().z == pytest.approx(2, abs=1e-5)


def test_an_object_that_is_no_longer_active_or_was_deleted_loses_its_bake():
    _, retired, deleted = add("A"), add("B", at=(1, 0, 0)), add("C", at=(2, 0, 0))
    bake()
    go_to(20)
    retired.koma.role = "NONE"
    bpy.data.objects.remove(deleted)
    bake()
    assert (retired.location[:], retired.animation_data, len(bpy.data.actions)) == ((1, 0, 0), None, 1)


def test_a_shared_action_survives_saving_and_its_other_curves_keep_playing(tmp_path):
    obj = add("A")
    key(obj, "location", {1: (0, 0, 0), 25: (5, 0, 0)}, "BEZIER")
    key(obj, "hide_render", {1: False, 10: True}, "CONSTANT")
    key(obj, "color", {1: (0, 0, 0, 1), 5: (1, 1, 1, 1)})
    next(curve for curve in curves.playing(obj) if curve.data_path == "color").modifiers.new("CYCLES")
    link(obj.copy()).delta_location.y = 3
    own, name = keys(obj), obj.animation_data.action.name
    bake()
    reopen(tmp_path)
    reopen(tmp_path)
    objects = list(bpy.data.objects)
    assert position(objects[0], 25) == pytest.approx(FALL, abs=1e-5)
    go_to(15)
    assert objects[0].hide_render and objects[0].color[0] == pytest.approx(0.5)
    bake()
    bpy.ops.koma.clear()
    assert bpy.data.actions.keys() == [name]
    assert [keys(obj) for obj in objects] == [own, own]
    assert position(objects[0], 25) == pytest.approx((5, 0, 0))


@pytest.mark.skipif(not curves.HAS_SLOTS, reason="slots came with Blender 4.4")
def test_each_object_gets_its_own_slot_back():
    a, b = add("A"), add("B")
    key(a, "location", {1: (1, 0, 0)})
    action = a.animation_data.action
    curves.assign(b, action, action.slots.new("OBJECT", "Second").handle)
    key(b, "location", {1: (2, 0, 0)})
    bake()
    bpy.ops.koma.clear()
    assert a.animation_data.action == b.animation_data.action == action
    assert (position(a, 9)[0], position(b, 9)[0]) == (1, 2)


def test_nla_strips_and_blending_come_back():
    obj = add("Box")
    key(obj, "location", {1: (1, 0, 0), 25: (5, 0, 0)})
    data = obj.animation_data
    data.nla_tracks.new().strips.new("Walk", 1, data.action)
    data.action, data.action_blend_type, data.action_influence = None, "ADD", 0.5
    bake()
    assert position(obj, 25) - (1, 0, 0) == pytest.approx(FALL, abs=1e-5)
    bpy.ops.koma.clear()
    assert (data.action, data.action_blend_type, data.action_influence) == (None, "ADD", 0.5)
    assert position(obj, 25) == pytest.approx((5, 0, 0))


def test_keys_added_after_a_bake_outlive_it():
    obj = add("Box")
    bake()
    key(obj, "hide_render", {1: False, 10: True}, "CONSTANT")
    bake()
    key(obj, "hide_render", {20: False}, "CONSTANT")
    bpy.ops.koma.clear()
    assert keys(obj) == {("hide_render", 0): [(1, 0), (10, 1), (20, 0)]}


def test_cancelling_at_any_stage_changes_nothing(scene):
    scene.frame_end = 4
    key(floor(), "location", {1: (0, 0, -1), 4: (1, 0, -1)})
    obj, hidden = add("Box"), add("Hidden", role="PASSIVE", at=(3, 0, 0))
    hidden.hide_viewport = True
    bake()
    obj.location.x = 0.5
    before = state(scene)
    stages = [progress.stage for progress in baking.simulate(scene)] + ["Writing keys"]
    assert {"Reading meshes", "Reading animation", "Making shapes", "Simulating"} < set(stages)
    for stage in dict.fromkeys(stages):
        job = baking.bake(scene, step_size=0.01)
        next(progress for progress in job if progress.stage == stage)
        job.close()
        bpy.context.view_layer.update()
        assert state(scene) == before


def test_a_body_deleted_during_the_simulation_stops_the_bake(scene):
    add("Stays")
    obj, job = add("Goes", at=(1, 0, 0)), baking.bake(scene)
    next(progress for progress in job if progress.stage == "Simulating")
    bpy.data.objects.remove(obj)
    with pytest.raises(ValueError, match='"Goes" was deleted'):
        list(job)
    assert not bpy.data.actions


@pytest.mark.parametrize("event", ["save", "undo", "open"])
def test_saving_undoing_or_opening_a_file_stops_a_bake_that_holds_the_scene(scene, tmp_path, event):
    add("Box")
    bake()
    go_to(9)
    before, path = state(scene), str(tmp_path / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    run = SlicedOperator.running = Run(baking.bake(scene), bpy.context)
    run.progress = next(progress for progress in run.job if progress.stage == "Reading meshes")
    assert state(scene) != before
    if event == "undo":
        bpy.ops.ed.undo()
    else:
        if event == "save":
            bpy.ops.wm.save_mainfile()
        bpy.ops.wm.open_mainfile(filepath=path)
    assert SlicedOperator.running is None
    assert state(bpy.context.scene) == before


def test_a_bake_can_be_undone_and_redone():
    add("Box")
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    bpy.ops.koma.bake("EXEC_DEFAULT", True, step_size=0.01)
    bpy.ops.ed.undo()
    assert not bpy.data.actions and bpy.context.scene.koma.step_size == pytest.approx(1 / 60)
    bpy.ops.ed.redo()
    assert position(bpy.data.objects["Box"], 25) == pytest.approx(FALL, abs=1e-5)
    assert bpy.context.scene.koma.step_size == pytest.approx(0.01)


def test_a_muted_group_of_curves_stays_muted():
    obj = add("Box")
    for frame, size in (1, 1), (25, 3):
        obj.scale = (size,) * 3
        obj.keyframe_insert("scale", frame=frame, group="Size")
    for curve in curves.playing(obj):
        curve.group.mute = True
    obj.scale = (1, 1, 1)
    bake()
    go_to(25)
    assert obj.scale[:] == (1, 1, 1)


def test_baking_again_plays_at_once_and_spares_a_take_with_a_fake_user():
    kept, replaced = add("Kept"), add("Replaced", at=(1, 0, 0))
    bake()
    take, before = kept.animation_data.action, keys(kept)
    take.use_fake_user = True
    go_to(25)
    kept.koma.linear_velocity = replaced.koma.linear_velocity = (0, 2, 0)
    bake()
    assert (kept.matrix_world[1][3], replaced.matrix_world[1][3]) == pytest.approx((2, 2))
    kept.animation_data.action = take
    assert keys(kept) == before


def test_an_earlier_take_that_is_put_back_does_not_cost_the_keys_made_since():
    obj = add("Box")
    bake()
    obj.keyframe_insert("scale", frame=1)
    take = obj.animation_data.action
    take.use_fake_user = True
    bpy.ops.koma.clear()
    obj.keyframe_insert("scale", frame=20)
    handle = curves.slot_handle(obj.animation_data)
    bake()
    curves.assign(obj, *baked_slots(take)[0])
    bpy.ops.koma.clear()
    (earlier,) = (action for action in bpy.data.actions if action.name.endswith("before bake"))
    assert earlier.use_fake_user
    assert [[key.co.x for key in curve.keyframe_points] for curve in curves.in_slot(earlier, handle)] == [[1, 20]] * 3
