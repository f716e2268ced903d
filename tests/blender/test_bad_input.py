"""What cannot be simulated gets a message that names the object and the cause, and the previous bake stays."""

import math
from itertools import pairwise

import bpy
import numpy as np
import pytest
from props import G, add, bake, empty, floor, found, joint, key, keys, position, select

from rigid_addon import solids
from rigid_addon.blender.dependencies import Changes


def empty_mesh(obj):
    obj.data.clear_geometry()
    return "empty mesh"


def zero_scale(obj):
    obj.scale.y = 0
    return "zero scale"


def zero_scale_of_its_parent(obj):
    obj.parent = empty()
    obj.parent.scale.z = 0
    return "zero scale"


def nan_vertex(obj):
    obj.data.vertices.foreach_set("co", [math.nan] * 24)
    return "not finite"


def nan_location(obj):
    obj.location.x = math.nan
    return "finite"


def nan_velocity(obj):
    obj.koma.linear_velocity[0] = math.nan
    return "linear_velocity"


def edit_mode(obj):
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    return "Edit Mode"


def constraint(obj):
    obj.constraints.new("LIMIT_LOCATION").use_min_z = True
    return "constraint"


def driver(obj):
    obj.driver_add("location", 2)
    return "driver on location"


def animated_delta(obj):
    key(obj, "delta_location", {1: (0, 0, 0), 9: (1, 0, 0)})
    return "delta"


def active_parent(obj):
    obj.parent, obj.parent_type = bpy.data.objects["Good"], "VERTEX"
    return 'parented to the active body "Good"'


def shear(obj):
    obj.parent = empty()
    obj.parent.scale, obj.rotation_euler = (1, 2, 1), (0, 0, 0.5)
    return "sheared"


def part_of_nothing(obj):
    obj.koma.role = "PART"
    return "not parented"


def changing_vertex_count(obj):
    obj.koma.role = "PASSIVE"
    key(obj.modifiers.new("Array", "ARRAY"), "count", {1: 1, 25: 3})
    return "number of vertices"


def too_many_triangles(obj):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=300, y_subdivisions=300)
    obj.data, grid = bpy.context.object.data, bpy.context.object
    for _ in range(28):
        part = grid.copy()
        part.parent, part.koma.role = obj, "PART"
        bpy.context.scene.collection.objects.link(part)
    return "limit"


def joint_named_bad(a, b):
    bpy.data.objects["Bad"].name = "Other"
    obj = joint("HINGE", a, b)
    obj.name = "Bad"
    return obj.koma_joint


def joint_without_a_body(_):
    joint_named_bad(None, None)
    return "Body A is missing"


def joint_to_itself(obj):
    joint_named_bad(obj, obj)
    return "same body"


def joint_to_a_removed_body(obj):
    joint_named_bad(bpy.data.objects["Good"], obj)
    bpy.data.objects.remove(obj)
    return "Body B is missing"


def joint_to_a_body_deleted_in_the_viewport(obj):
    joint_named_bad(bpy.data.objects["Good"], obj)
    select(obj)
    bpy.ops.object.delete()
    return "deleted"


def joint_to_a_mere_mesh(obj):
    joint_named_bad(obj, None)
    obj.koma.role = "NONE"
    return "not an active or passive body"


def joint_with_crossed_limits(obj):
    settings = joint_named_bad(obj, None)
    settings.use_angular_limits, settings.angular_lower = True, 3
    return "lower limit"


FAULTS = (
    *(empty_mesh, zero_scale, zero_scale_of_its_parent, nan_vertex, nan_location, nan_velocity, edit_mode, constraint),
    *(driver, animated_delta, active_parent, shear, part_of_nothing, changing_vertex_count, too_many_triangles),
    *(joint_without_a_body, joint_to_itself, joint_to_a_removed_body, joint_to_a_body_deleted_in_the_viewport),
    *(joint_to_a_mere_mesh, joint_with_crossed_limits),
)


def assert_refused(message):
    with pytest.raises(RuntimeError, match=message) as error:
        bpy.ops.koma.bake()
    assert "Traceback" not in str(error.value)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_message_names_the_object_and_the_cause(fault):
    good = add("Good")
    bake()
    before = keys(good)
    assert_refused(f'"Bad".*{fault(add("Bad", at=(3, 0, 0)))}')
    assert keys(good) == before


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault not in (edit_mode, too_many_triangles)])
def test_the_rest_can_be_baked_without_what_is_refused(fault):
    good = add("Good")
    fault(add("Bad", at=(3, 0, 0)))
    assert_refused("Or press Bake Without Refused")
    bake(skip_refused=True)
    assert found("NOTE") == {"Bad"} and position(good, 25) == pytest.approx((0, 0, -G / 2), abs=1e-5)


def test_all_that_are_refused_are_named_at_once_and_their_joints_go_with_them():
    good, bad, worse = (add(name, at=(x, 0, 0)) for x, name in enumerate(("Good", "Bad", "Worse")))
    joint("FIXED", good, bad)
    empty_mesh(bad), zero_scale(worse)
    assert_refused('"Bad" has an empty mesh.*Also refused: "Worse"')
    bake(skip_refused=True)
    assert found("NOTE") == {"Bad", "Worse", "Joint"}


def test_what_cannot_move_a_body_is_not_refused():
    obj = add("Box")
    for kind in "LIMIT_LOCATION", "COPY_LOCATION", "LIMIT_SCALE":
        obj.constraints.new(kind)
    tracking = obj.constraints.new("TRACK_TO")
    tracking.target = empty(at=(1, 1, 1))
    key(tracking, "influence", {1: 0, 9: 0})
    key(obj, "delta_location", {1: (1, 0, 0), 9: (1, 0, 0)})
    obj.driver_add("rotation_quaternion", 0)
    bake()
    assert position(obj, 25) == pytest.approx((1, 0, -G / 2), abs=1e-5)


@pytest.mark.parametrize("operator", ["bake", "settle"])
def test_an_active_child_of_an_active_body_moves_as_if_it_had_no_parent(operator):
    floor()
    bodies = [add("Box", at=(x, 0, 1), angular_velocity=(x, 1, 2)) for x in range(3)]
    bodies[0].scale = 1, 2, 3
    expected = bpy.context.scene.koma.simulate().positions[-1, :3]
    for parent, child in pairwise(bodies):
        child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted()
        bpy.context.view_layer.update()
    getattr(bpy.ops.koma, operator)()
    ends = np.array([position(obj, 25) for obj in bodies])
    assert ends == pytest.approx(expected, abs=1e-3 if operator == "bake" else 0.3)


def test_a_long_chain_of_constraints_is_followed_to_its_end():
    links = [empty() for _ in range(1100)]
    for earlier, later in pairwise(links):
        later.constraints.new("COPY_LOCATION").target = earlier
    changes = Changes(bpy.context.scene)
    key(links[0], "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    assert changes.moves(links[-1]) and changes.moves(links[500]) and not changes.deforms(links[-1])


def test_no_bodies():
    floor()
    assert_refused("no active bodies")


def test_an_empty_frame_range(scene):
    add("Box")
    scene.frame_end = scene.frame_start
    assert_refused("frame range 1 to 1 is empty")


@pytest.mark.parametrize(("bodies", "frames", "step", "what"), [(20, 900_000, 0.1, "keys"), (1, 9000, 1e-5, "steps")])
def test_a_bake_past_a_limit_is_refused(scene, bodies, frames, step, what):
    for x in range(bodies):
        add("Box", at=(x, 0, 0))
    scene.frame_end, scene.koma.step_size = frames, step
    assert_refused(f"{what}, and the limit is")


def test_an_excluded_collection_is_left_out_and_named(scene):
    obj, ground, shelf = add("Box", at=(0, 0, 1)), floor(), bpy.data.collections.new("Shelf")
    scene.collection.children.link(shelf)
    scene.collection.objects.unlink(ground)
    shelf.objects.link(ground)
    bpy.context.view_layer.layer_collection.children["Shelf"].exclude = True
    bake()
    assert found("NOTE") == {"Floor"} and position(obj, 25)[2] < 0


def test_a_hidden_active_body_is_baked_the_same_twice():
    obj = add("Box", at=(0, 0, 1))
    bake()
    position(obj, 20)
    obj.hide_viewport = True
    position(obj, 1)
    bake()
    obj.hide_viewport = False
    assert position(obj, 25)[2] == pytest.approx(1 - G / 2, abs=1e-5)


def test_linked_objects_can_be_obstacles_but_cannot_be_moved(scene, tmp_path):
    path, originals = str(tmp_path / "library.blend"), {floor(), add("Linked", at=(0, 0, 5))}
    bpy.data.libraries.write(path, originals)
    bpy.data.batch_remove(originals)
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.objects = ["Floor", "Linked"]
    ground, linked = loaded.objects
    scene.collection.objects.link(ground)
    box = add("Box", at=(0, 0, 1))
    box.data = linked.data
    bake()
    assert position(box, 25)[2] == pytest.approx(0.1, abs=1e-4)
    scene.collection.objects.link(linked)
    assert_refused('"Linked" is linked from another file')
    linked.override_create(remap_local_usages=True)
    assert_refused('"Linked" is a library override')


def test_a_body_that_goes_non_finite_is_frozen_and_harms_no_other():
    good, bad = add("Good", at=(9, 0, 0), use_mass=True), add("Bad", solids.cube(0.1), use_mass=True, mass=1e-6)
    bpy.ops.object.effector_add(type="FORCE")
    field = bpy.context.object.field
    field.strength, field.flow, field.use_max_distance, field.distance_max = 3e38, 0, True, 1
    bad.location.x, bad.koma.mass = 0.1, 1e-12
    bake()
    assert found("FAILED") == {"Bad"}
    assert all(math.isfinite(value) for points in keys(bad).values() for _, value in points)
    assert position(good, 25) == pytest.approx((9, 0, -G / 2), abs=1e-5)


@pytest.mark.parametrize("operator", ["bake", "settle", "drop_selected"])
def test_too_many_bodies_are_refused_before_any_is_read(monkeypatch, operator):
    monkeypatch.setattr("rigid_addon.core.limits.MAX_BODIES", 2)
    boxes = [add("Box", at=(x, 0, 0)) for x in range(3)]
    empty_mesh(boxes[0])
    select(*boxes)
    with pytest.raises(RuntimeError, match="3 bodies, and the limit is 2"):
        getattr(bpy.ops.koma, operator)()


def test_bodies_that_a_constraint_ties_to_an_active_body_are_named():
    leader, follower = add("Leader"), add("Follower", role="PASSIVE", at=(1, 0, 0))
    follower.parent = empty()
    follower.parent.constraints.new("COPY_LOCATION").target = leader
    bake()
    assert found("NOTE") == {"Follower"}
    follower.koma.role = "ACTIVE"
    assert_refused('"Follower" has a parent that is constrained to the active body "Leader"')
