"""Settle, Drop Selected, and the bake as arrays."""

import bpy
import numpy as np
import pytest
from props import G, add, bake, corners, empty, floor, found, go_to, joint, select

from rigid_addon import solids


def test_settle_keeps_the_poses_writes_no_keys_and_names_who_did_not_settle():
    floor()
    box, _ = add("Box", at=(0, 0, 1)), add("Lost", at=(30, 0, 1))
    box.rotation_euler = (0.3, 0.2, 0)
    bake()
    go_to(7)
    assert bpy.ops.koma.settle(time_limit=3) == {"FINISHED"}
    assert np.sort(corners(box, 1)[:, 2])[:4] == pytest.approx(0, abs=1e-4)
    assert not bpy.data.actions and found("RESTLESS") == {"Lost"}


def test_drop_selected_needs_no_settings_and_lands_on_what_is_visible():
    floor(role="NONE")
    add("Table", solids.cube(1), role="NONE", at=(0, 0, 0.5))
    add("Hidden lid", solids.box(9, 9, 0.1), role="NONE", at=(0, 0, 1.5)).hide_set(True)
    add("No faces", role="NONE").data.clear_geometry()
    bystander = add("Bystander", at=(5, 0, 2))
    on_table, root, child = add("A", role="NONE", at=(0, 0, 2)), empty(at=(2, 0, 2)), add("B", role="NONE")
    child.parent = root
    select(on_table, root)
    assert bpy.ops.koma.drop_selected() == {"FINISHED"}
    assert (on_table.location.z, root.location.z, bystander.location.z) == pytest.approx((1.1, 0.1, 2), abs=1e-4)
    assert on_table.koma.role == "NONE" and not bpy.data.actions


def test_drop_selected_with_nothing_selected():
    with pytest.raises(RuntimeError, match="Select the meshes"):
        bpy.ops.koma.drop_selected()


def test_the_bake_as_arrays_with_names_and_impacts(scene):
    floor()
    add("Box", at=(0, 0, 0.1 + G / 8))
    motion = scene.koma.simulate(impacts=True)
    assert list(motion.names) == ["Box", "Floor"] and motion.positions.shape == (25, 2, 3)
    assert motion.impacts["time"][0] == pytest.approx(0.5, abs=1e-3)
    assert motion.impacts["impulse"].sum() == pytest.approx(8 * G / 2, rel=0.01)
    assert not bpy.data.actions


def test_a_scene_other_than_the_current_one(scene):
    other = bpy.data.scenes.new("Other")
    obj = add("Box", at=(0, 0, 3))
    other.collection.objects.link(obj)
    scene.collection.objects.unlink(obj)
    other.frame_end = 25
    assert other.koma.simulate().positions[-1, 0] == pytest.approx((0, 0, 3 - G / 2))


def test_joints_go_with_the_bodies_that_settle(scene):
    floor()
    a, b = add("A", at=(0, 0, 2)), add("B", at=(0.4, 0, 2))
    hinge = joint("BALL", a, b, at=(0.2, 0, 2))
    rope = joint("ROPE", a, at=(0, 0, 3), length=5, anchor=empty("Knot", (0, 0, 2.1)))
    bpy.ops.koma.settle()
    assert hinge.location[:] == pytest.approx((0.2, 0, 0.1), abs=1e-3)
    assert rope.koma_joint.anchor.location[:] == pytest.approx((0, 0, 0.2), abs=1e-3)
    assert rope.location[:] == (0, 0, 3)


def test_drop_selected_falls_through_a_boolean_cutter_into_the_hollow():
    block = add("Block", solids.cube(2), role="NONE", at=(0, 0, -1))
    cutter = add("Cutter", solids.cube(1), role="NONE")
    block.modifiers.new("Boolean", "BOOLEAN").object, cutter.display_type = cutter, "WIRE"
    box = add("Box", role="NONE", at=(0, 0, 2))
    select(box)
    bpy.ops.koma.drop_selected()
    assert box.location.z == pytest.approx(-0.4, abs=1e-3)


def test_drop_selected_names_an_obstacle_that_it_cannot_use():
    floor(role="NONE")
    add("Flattened", role="NONE", at=(0, 0, 1)).scale = (1, 0, 0)
    select(add("Box", role="NONE", at=(0, 0, 2)))
    bpy.ops.koma.drop_selected()
    assert found("NOTE") == {"Flattened"}
