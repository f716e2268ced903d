"""What the panel knows after a bake, and about a body."""

import bpy
import pytest
from props import add, bake, empty, floor, found, go_to, joint, key, notes, reopen, select

from rigid_addon import solids
from rigid_addon.blender import compiling, freshness, readout, units
from rigid_addon.blender.jobs import finish


def test_the_report_names_who_overlapped_fell_or_kept_moving(scene):
    floor()
    add("Calm", at=(3, 0, 0.1))
    add("Inside", at=(0, 0, 0.1))
    add("Outside", at=(0.15, 0, 0.1))
    add("Lost", at=(30, 0, 1))
    add("Slider", at=(0, 3, 0.1), friction=0, linear_velocity=(1, 0, 0))
    joint("ROD", add("Pendulum", at=(40, 0, -5)), at=(43, 0, -4))
    bake()
    assert found("OVERLAPPED") == {"Inside", "Outside"} and found("FELL") == {"Lost"}
    assert {"Slider", "Pendulum"} <= found("RESTLESS") and "Calm" not in found("RESTLESS")
    assert scene.koma.report.seconds > 0 and "6 bodies" in scene.koma.report.summary
    bpy.ops.koma.select_finding(index=0)
    assert {obj.name for obj in bpy.context.selected_objects} == {"Inside", "Outside"}


def is_stale():
    bpy.context.view_layer.update()
    return freshness.is_stale(bpy.context.scene)


@pytest.fixture
def box(scene):
    ground = floor()
    ground.parent = empty("Stage")
    key(ground, "location", {1: (0, 0, -1), 25: (1, 0, -1)})
    key(scene.koma, "time_scale", {1: 1, 25: 0.5})
    obj = add("Box")
    bake()
    return obj


def test_playing_selecting_and_reopening_do_not_make_a_bake_stale(box, tmp_path):
    assert not is_stale()
    go_to(14)
    select(box)
    add("Bystander", role="NONE")
    assert not is_stale()
    reopen(tmp_path)
    assert not is_stale()


@pytest.mark.parametrize(
    "change",
    [
        lambda box: setattr(box.koma, "friction", 0.1),
        lambda box: setattr(box, "location", (1, 0, 0)),
        lambda box: setattr(box.data.vertices[0], "co", (1, 1, 1)),
        lambda box: box.modifiers.new("Bevel", "BEVEL"),
        lambda box: bpy.data.objects.remove(box),
        lambda _: add("Newcomer"),
        lambda _: setattr(bpy.context.scene, "frame_end", 30),
        lambda _: setattr(bpy.data.objects["Stage"], "location", (0, 0, -1)),
        lambda _: key(bpy.data.objects["Floor"], "location", {12: (0, 0, -3)}),
    ],
)
def test_a_change_that_matters_makes_a_bake_stale(box, change):
    assert not is_stale()
    change(box)
    assert is_stale()


def nudge(struct, name, value):
    setattr(struct, name, value)
    struct.id_data.update_tag()


def lengthen_the_bone(rig):
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones[0].tail.z = 2
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize(
    "change",
    [
        lambda objects: lengthen_the_bone(objects["Armature"]),
        lambda objects: nudge(objects["Armature"].pose.bones[0], "scale", (2, 2, 2)),
        lambda objects: objects["Armature"].pose.bones[0].constraints.new("LIMIT_LOCATION"),
        lambda objects: nudge(objects["Floor"].data.vertices[0].groups[0], "weight", 0.5),
        lambda objects: nudge(objects["Rail"].data.splines[0].bezier_points[0], "co", (0, 0, 1)),
        lambda objects: nudge(objects["Rail"].data, "bevel_depth", 0.2),
    ],
)
def test_edits_to_bones_weights_and_curves_make_a_bake_stale(change, tmp_path):
    bpy.ops.object.armature_add()
    rig, ground = bpy.context.object, floor()
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 25: (1, 0, 0)})
    ground.modifiers.new("Armature", "ARMATURE").object = rig
    ground.vertex_groups.new(name="Bone").add(range(8), 1.0, "REPLACE")
    bpy.ops.curve.primitive_bezier_curve_add(location=(5, 0, 1))
    rail = bpy.context.object
    rail.name, rail.data.bevel_depth, rail.koma.role = "Rail", 0.1, "PASSIVE"
    add("Box", at=(0, 0, 1))
    bake()
    go_to(14)
    nudge(rail.data.splines[0].bezier_points[0], "select_control_point", False)
    reopen(tmp_path)
    assert not is_stale()
    change(bpy.data.objects)
    assert is_stale()


def test_the_read_out_is_measured_later_and_follows_the_object():
    finish(compiling.in_background())
    obj = add("Ball", solids.ball(0.1))
    assert readout.of(obj).shape is None
    readout.catch_up()
    assert readout.of(obj).shape.kind == "SPHERE"
    obj.scale.z = 2
    bpy.context.view_layer.update()
    readout.of(obj)
    readout.catch_up()
    assert readout.of(obj).shape.kind == "CONVEX_HULL"


def test_a_dense_mesh_is_measured_only_on_request():
    finish(compiling.in_background())
    obj = add("Field", solids.landscape(1, 130, lambda x, y: x * y), role="PASSIVE")
    readout.of(obj)
    readout.catch_up()
    assert readout.of(obj).is_dense
    select(obj)
    bpy.ops.koma.measure()
    assert readout.of(obj).shape.is_shell


def test_unit_scale_that_skews_gravity_is_noticed(scene):
    assert not units.scale_has_skewed_gravity(scene)
    scene.unit_settings.scale_length = 0.01
    assert units.scale_has_skewed_gravity(scene)
    bpy.ops.koma.mend_gravity()
    assert not units.scale_has_skewed_gravity(scene)


def test_roles_and_settings_go_to_the_selection():
    a, b, lamp = add("A", role="NONE"), add("B", role="NONE"), empty()
    select(lamp, a, b)
    bpy.ops.koma.set_role(role="PASSIVE")
    b.koma.friction, b.koma.groups[3] = 0.9, True
    bpy.ops.koma.copy_settings()
    assert (a.koma.role, lamp.koma.role, a.koma.groups[3]) == ("PASSIVE", "NONE", True)
    assert a.koma.friction == pytest.approx(0.9)


@pytest.mark.parametrize("size", [1, 2])
def test_keys_that_are_set_aside_are_mentioned_and_scale_only_if_it_changes(size):
    obj = add("Box")
    key(obj, "location", {1: (0, 0, 0), 25: (1, 0, 0)})
    key(obj, "scale", {1: (1, 1, 1), 25: (size, 1, 1)})
    bake()
    assert "set aside" in notes() and ("change size" in notes()) == (size == 2)


def test_a_swinging_chain_of_rings_has_not_fallen_out_of_the_world(scene):
    for i in range(4):
        bpy.ops.mesh.primitive_torus_add(
            major_segments=12, minor_segments=6, major_radius=0.2, minor_radius=0.04,
            location=(0.3 * i, 0, 0), rotation=(1.5708 * (i % 2), 0, 0),
        )  # fmt: skip
        bpy.context.object.koma.role = "ACTIVE" if i else "PASSIVE"
    scene.frame_end = 12
    bake()
    assert len(found("RESTLESS")) == 3 and not found("FELL")
