"""However an object is placed, the same solid in the world moves in the same way."""

from itertools import pairwise

import bpy
import numpy as np
import pytest
from props import G, add, bake, corners, empty, floor, key, keys, link, matrix, position
from mathutils import Euler, Matrix

from rigid_addon import solids
from rigid_addon.blender.jobs import finish
from rigid_addon.blender.reading import read_scene
from rigid_addon.blender.writing import rotations

MODES = ("QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
THROWN = {"linear_velocity": (1, 0, 2), "angular_velocity": (3, 5, 2)}
BRICK = solids.box(0.1, 0.2, 0.4)


def twin_of(obj):
    """The same solid, with its whole transform applied to the mesh."""
    return add("Twin", solids.Solid(corners(obj, 1), BRICK.faces), groups=[False] * 20, **THROWN)


def assert_moves_like_its_twin(obj):
    twin = twin_of(obj)
    bake()
    for frame in 1, 2, 13, 25:
        assert corners(obj, frame) == pytest.approx(corners(twin, frame), abs=2e-5)
    assert corners(obj, 25).mean(axis=0) - corners(obj, 1).mean(axis=0) == pytest.approx((1, 0, 2 - G / 2), abs=1e-4)


@pytest.mark.parametrize("mode", MODES)
def test_every_rotation_mode_with_delta_transforms(mode):
    obj = add("Brick", BRICK, at=(1, 2, 3), **THROWN)
    obj.rotation_euler = (0.3, -2.0, 7.0)
    obj.rotation_mode = mode
    obj.delta_location, obj.delta_scale = (0.5, 0, 1), (1, 2, 1)
    obj.delta_rotation_euler, obj.delta_rotation_quaternion = (0.2, 0.4, 0.1), (1, 0.2, 0.3, 0)
    assert_moves_like_its_twin(obj)
    assert obj.rotation_mode == mode


@pytest.mark.parametrize("scale", [2.5, -0.5])
@pytest.mark.parametrize("is_animated", [False, True])
def test_a_parent_does_not_change_the_motion(scale, is_animated):
    parent, obj = empty(at=(1, 0, 1)), add("Brick", BRICK, at=(0, 1, 0), **THROWN)
    parent.rotation_euler, parent.scale = (0.4, 0.1, 1.0), (scale,) * 3
    obj.parent, obj.scale, obj.matrix_parent_inverse = parent, (1, -2, 1), Matrix.Rotation(0.5, 4, "X")
    if is_animated:
        key(parent, "rotation_euler", {1: (0.4, 0.1, 1.0), 25: (2, 1, 0)})
    assert_moves_like_its_twin(obj)


def test_the_origin_does_not_change_a_tumble():
    floor(groups=[True] * 20)
    tilt, box, copies = Matrix.Rotation(np.radians(30), 4, "X"), solids.box(0.1, 0.1, 0.3), []
    for group, origin in enumerate([(0, 0, 0), (0.05, 0.05, -0.15), (1, 0, 0)]):
        obj = add("Box", box.shifted(-np.array(origin)), groups=[i == group for i in range(20)])
        obj.matrix_world = Matrix.Translation((0, 0, 0.355)) @ tilt @ Matrix.Translation(origin)
        copies.append(obj)
    meshes = [[vertex.co[:] for vertex in obj.data.vertices] for obj in copies]
    bake()
    for frame in range(1, 26):
        for other in copies[1:]:
            assert corners(other, frame) == pytest.approx(corners(copies[0], frame), abs=1e-5)
    assert corners(copies[0], 25)[:, 2].min() == pytest.approx(0, abs=1e-3)
    assert meshes == [[vertex.co[:] for vertex in obj.data.vertices] for obj in copies]


def test_unapplied_and_mirrored_scale_give_the_true_mass_and_moments(scene):
    stretched, mirrored = add("A", solids.cube(1), **THROWN), add("B", solids.cube(1), at=(0, 2, 0), **THROWN)
    stretched.scale, mirrored.scale = (0.1, 0.2, 0.4), (-0.1, 0.2, 0.4)
    add("C", BRICK, at=(0, 4, 0), **THROWN)
    motion = scene.koma.simulate()
    assert motion.masses == pytest.approx([8] * 3, rel=1e-6)
    for body in range(3):
        assert motion.inertias[body].diagonal() == pytest.approx((0.13333, 0.11333, 0.03333), abs=1e-5)
        assert motion.rotations[:, body] == pytest.approx(motion.rotations[:, 2], abs=1e-5)


@pytest.mark.parametrize("turn", [0, 30])
def test_a_box_flips_about_its_middle_axis_however_its_mesh_is_turned(scene, turn):
    scene.use_gravity, scene.frame_end = False, 121
    inside = Matrix.Rotation(np.radians(turn), 3, (1, 1, 1))
    box = solids.box(0.1, 0.4, 0.7)
    obj = add("Box", solids.Solid(box.vertices @ np.array(inside).T, box.faces), angular_velocity=(0.1, 10, 0))
    obj.rotation_euler = inside.inverted().to_euler()
    bake()
    # Angular momentum stays along the world's Y, so the spin about the box's Y changes sign with this.
    along = np.array([(matrix(obj, frame)[:3, :3] @ np.array(inside))[1, 1] for frame in range(1, 122)])
    flips = np.flatnonzero(along[1:] * along[:-1] < 0)
    times = (flips + along[flips] / (along[flips] - along[flips + 1])) / 24
    assert times == pytest.approx(0.848 + 1.695 * np.arange(3), abs=0.01)


def test_a_sheared_obstacle_collides_as_it_is_drawn():
    parent, ground = empty(), floor()
    parent.scale, ground.parent, ground.rotation_euler = (1, 1, 0.1), parent, (0.2, 0, 0)
    box = add("Box", at=(0, 0, 0.3))
    bake()
    top = corners(ground, 1)[[vertex.co.z > 0 for vertex in ground.data.vertices]]
    normal = np.cross(top[1] - top[0], top[2] - top[0])
    heights = (corners(box, 25) - top[0]) @ normal / np.linalg.norm(normal) * np.sign(normal[2])
    assert np.sort(heights)[:4] == pytest.approx(0, abs=2e-4)


def test_any_frame_rate_and_start_frame(scene):
    scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end = 30, 1.001, 100, 130
    obj = add("Box")
    bake()
    assert position(obj, 100) == pytest.approx((0, 0, 0))
    assert position(obj, 130)[2] == pytest.approx(-G / 2 * 1.001**2, rel=1e-5)


def test_values_mean_what_their_fields_show_under_unit_scale(scene):
    scene.unit_settings.scale_length = 0.01
    obj = add("A", solids.cube(10), linear_velocity=(100, 0, 0))
    add("B", solids.cube(10), at=(0, 50, 0), use_mass=True, mass=3e6)
    assert bpy.ops.koma.mend_gravity() == {"FINISHED"}
    assert scene.koma.simulate().masses == pytest.approx((1, 3), rel=1e-5)
    bake()
    assert position(obj, 25) == pytest.approx((100, 0, -100 * G / 2), rel=1e-5)


def test_duplicates_share_a_shape_that_is_kept_until_the_mesh_changes(scene):
    def shapes():
        return [body.shape for body in finish(read_scene(scene)).world.bodies]

    obj = add("A")
    obj.scale = (0.3, 0.7, 1.1)
    link(obj.copy(), (1, 0, 0)).rotation_euler = (0.3, 0.2, 0.1)
    first = shapes()
    assert first[0] is first[1] is shapes()[0]
    obj.data.transform(Matrix.Scale(2, 4))
    assert shapes()[0].volume == pytest.approx(8 * first[0].volume)


def test_a_text_object_is_a_body():
    floor()
    bpy.ops.object.text_add(location=(0, 0, 0.5))
    text = bpy.context.object
    text.data.body, text.data.extrude, text.koma.role = "L", 0.1, "ACTIVE"
    bake()
    assert position(text, 25) == pytest.approx((0, 0, 0.1), abs=1e-3)


def test_modifiers_parts_and_instances_count(scene):
    row = add("A")
    row.modifiers.new("Array", "ARRAY").relative_offset_displace = (2, 0, 0)
    holder, part = add("B", at=(0, 2, 0)), add("Part", role="PART", at=(0, 0, 1))
    part.parent = holder
    kit, instancer = bpy.data.collections.new("Kit"), empty("C", (0, 4, 0))
    kit.objects.link(bpy.data.objects.new("Piece", row.data))
    instancer.instance_type, instancer.instance_collection, instancer.koma.role = "COLLECTION", kit, "ACTIVE"
    motion = scene.koma.simulate()
    assert motion.masses == pytest.approx((16, 16, 8), rel=1e-5)
    assert motion.centers_of_mass == pytest.approx(np.array([(0.2, 0, 0), (0, 0, 0.5), (0, 0, 0)]), abs=1e-6)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", [(0, 1, 0), (1, 0, 0), (0, 0, 1), (1, 2, 3)])
def test_rotation_values_are_right_and_smooth_through_whole_turns(mode, axis):
    angles = np.linspace(0, 4 * np.pi, 193)  # meets gimbal lock and the unturned pose exactly
    q = np.column_stack((np.cos(angles / 2), np.outer(np.sin(angles / 2), axis / np.linalg.norm(axis))))
    signs = np.random.default_rng(0).choice((-1, 1), (len(q), 1))
    start = {"QUATERNION": (1, 0, 0, 0), "AXIS_ANGLE": (0, *axis / np.linalg.norm(axis))}.get(mode, (0, 2 * np.pi, 0))
    values = rotations.from_quaternions(
        mode, q * signs, np.zeros(len(q), int), np.tile(np.array(start, float), (len(q), 1))
    )
    assert values[0] == pytest.approx(start)
    assert np.abs(np.diff(values, axis=0)).max() < 0.5
    assert np.abs((rotations.to_quaternions(mode, values) * q).sum(axis=1)) == pytest.approx(1)
    if len(mode) == 3:
        blenders = np.array([Euler(row, mode).to_quaternion() for row in values])
        assert np.abs((blenders * q).sum(axis=1)) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_a_fast_top_turns_the_right_way_between_frames(scene, mode):
    scene.use_gravity = False
    obj = add("Top", BRICK, angular_velocity=(0, 0, 140))  # nearly a whole turn a frame, which would play backwards
    obj.rotation_mode = mode
    bake()
    for frame in 1.1, 1.5, 7.37, 24.9:
        angle = 140 * (frame - 1) / 24
        assert matrix(obj, frame)[:2, 0] == pytest.approx((np.cos(angle), np.sin(angle)), abs=0.02)


def test_a_body_with_a_far_origin_does_not_wobble_between_keys(scene):
    scene.use_gravity = False
    obj = add("Shard", solids.cube(0.2).shifted((3, 0, 0)), angular_velocity=(0, 0, 10))
    bake()
    for frame in np.linspace(1, 25, 50):
        assert corners(obj, frame).mean(axis=0) == pytest.approx((3, 0, 0), abs=1e-3)


def test_a_body_gets_no_keys_while_it_lies_still(scene):
    scene.frame_end = 200
    floor()
    obj = add("Box", at=(0, 0, 0.5))
    bake()
    assert max(frame for points in keys(obj).values() for frame, _ in points) < 50
    assert position(obj, 200) == pytest.approx((0, 0, 0.1), abs=1e-4)


def test_copies_on_the_vertices_of_a_mesh_count(scene):
    holder, copied = add("A", solids.cube(1)), add("Copied", role="NONE")
    copied.parent, holder.instance_type = holder, "VERTS"
    assert scene.koma.simulate().masses == pytest.approx([1000 + 8 * 7], rel=0.01)


@pytest.mark.parametrize("as_instance", [False, True])
def test_what_nodes_make_of_a_curve_counts_once(scene, as_instance):
    tree = bpy.data.node_groups.new("Cube", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = ["GeometryNodeMeshCube", *["GeometryNodeGeometryToInstance"] * as_instance, "NodeGroupOutput"]
    for a, b in pairwise([tree.nodes.new(kind) for kind in kinds]):
        tree.links.new(a.outputs[0], b.inputs[0])
    obj = link(bpy.data.objects.new("Curve", bpy.data.curves.new("Curve", "CURVE")))
    obj.modifiers.new("Nodes", "NODES").node_group, obj.koma.role = tree, "ACTIVE"
    assert scene.koma.simulate().masses == pytest.approx([1000])


@pytest.mark.parametrize("how", ["eye", "disabled", "collection"])
def test_the_instances_of_a_hidden_body_count_and_it_stays_hidden(scene, how):
    holder, shelf = add("A", solids.cube(1)), bpy.data.collections.new("Shelf")
    add("Copied", role="NONE").parent, holder.instance_type = holder, "VERTS"
    scene.collection.children.link(shelf)
    shelf.objects.link(holder)
    scene.collection.objects.unlink(holder)
    masses = scene.koma.simulate().masses
    holder.hide_set(how == "eye")
    holder.hide_viewport, shelf.hide_viewport = how == "disabled", how == "collection"
    assert scene.koma.simulate().masses == pytest.approx(masses)
    assert not holder.visible_get() and holder.users_collection == (shelf,)
