"""Animated colliders, hand-over, and the settings that can be keyed."""

import bpy
import numpy as np
import pytest
from props import G, add, bake, empty, floor, key, matrix, position, select, velocity

from rigid_addon import solids

PUNCH = {1: (0, 0, 0), 25: (2, 0, 0)}  # 2 m/s


def rig():
    """An armature whose one bone punches."""
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    key(armature.pose.bones[0], "location", PUNCH)
    return armature


def by_keys(fist):
    key(fist, "location", PUNCH)


def by_a_driver(fist):
    fist.driver_add("location", 0).driver.expression = "(frame - 1) / 12"


def by_a_parent(fist):
    fist.parent = empty()
    by_keys(fist.parent)


def by_a_constraint(fist):
    fist.constraints.new("COPY_LOCATION").target = target = empty()
    by_keys(target)


def by_a_bone(fist):
    fist.parent, fist.parent_type, fist.parent_bone, fist.location = rig(), "BONE", "Bone", (0, -1, 0)


def by_an_armature_modifier(fist):
    fist.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    fist.modifiers.new("Armature", "ARMATURE").object = rig()


def by_a_shape_key(fist):
    fist.shape_key_add()
    punched = fist.shape_key_add()
    for point in punched.data:
        point.co.x += 2
    key(punched, "value", {1: 0, 25: 1})


def by_scale(fist):
    key(fist, "scale", {1: (1, 1, 1), 25: (21, 1, 1)})


def by_geometry_nodes(fist):
    tree = bpy.data.node_groups.new("Slide", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeSetPosition", "NodeGroupOutput", "GeometryNodeInputSceneTime"
    source, move, sink, time, speed = map(tree.nodes.new, (*kinds, "ShaderNodeVectorMath"))
    speed.operation, speed.inputs[1].default_value = "MULTIPLY", (2, 0, 0)
    wires = (source, move.inputs[0]), (move, sink.inputs[0]), (time, speed.inputs[0]), (speed, move.inputs["Offset"])
    for node, socket in wires:
        tree.links.new(node.outputs[0], socket)
    fist.modifiers.new("Nodes", "NODES").node_group = tree


def by_instances_of_an_object_given_to_nodes(fist):
    tree = bpy.data.node_groups.new("Borrow", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    name = tree.interface.new_socket("Model", socket_type="NodeSocketObject").identifier
    source, info, sink = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodeObjectInfo", "NodeGroupOutput"))
    info.transform_space, info.inputs["As Instance"].default_value = "RELATIVE", True
    tree.links.new(source.outputs[0], info.inputs["Object"])
    tree.links.new(info.outputs["Geometry"], sink.inputs[0])
    modifier, model = fist.modifiers.new("Nodes", "NODES"), add("Model", role="NONE")
    modifier.node_group = tree
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, name).value = model
    else:
        modifier[name] = model
    by_keys(model)


def while_hidden(fist):
    by_an_armature_modifier(fist)
    fist.hide_viewport = True


def while_keyed_hidden(fist):
    by_keys(fist)
    key(fist, "hide_viewport", {1: False, 2: True}, "CONSTANT")


MOVERS = (
    *(by_keys, by_a_driver, by_a_parent, by_a_constraint, by_a_bone, by_an_armature_modifier, by_a_shape_key),
    *(by_scale, by_geometry_nodes, by_instances_of_an_object_given_to_nodes, while_hidden, while_keyed_hidden),
)


@pytest.mark.parametrize("restitution", [0, 0.5])
@pytest.mark.parametrize("move", MOVERS)
def test_a_moving_collider_pushes_with_its_true_velocity(scene, move, restitution):
    scene.use_gravity = False
    move(add("Fist", role="PASSIVE"))
    cube = add("Cube", at=(0.73, 0, 0), restitution=restitution)
    bake()
    assert position(cube, 5) == pytest.approx((0.73, 0, 0))
    assert velocity(cube, 20) == pytest.approx((2 * (1 + restitution), 0, 0), abs=0.02)


def test_a_scene_with_no_animated_collider_is_not_evaluated_frame_by_frame():
    floor().modifiers.new("Bevel", "BEVEL")
    add("Box", at=(0, 0, 1))
    by_keys(empty("Camera rig"))
    frames = []
    bpy.app.handlers.frame_change_post.append(lambda scene, _: frames.append(scene.frame_current))
    bake()
    bake()
    assert set(frames) <= {1}


def assert_follows_the_arc(obj, release):
    for frames in 6, 12, 24:
        t = frames / 24
        assert position(obj, release + frames) == pytest.approx((3 * t, 0, 1 + 4 * t - G / 2 * t**2), abs=2e-3)
        assert matrix(obj, release + frames)[0, :3] == pytest.approx((np.cos(10 * t), 0, np.sin(10 * t)), abs=2e-3)


def test_a_throw_with_a_start_velocity():
    obj = add("Cube", solids.cube(0.1), at=(0, 0, 1), linear_velocity=(3, 0, 4), angular_velocity=(0, 10, 0))
    bake()
    assert_follows_the_arc(obj, 1)


@pytest.mark.parametrize("release", [1, 7, 407])
def test_a_body_leaves_its_animation_with_that_velocity_and_spin(scene, release):
    scene.frame_end = release + 24
    obj = add("Cube", solids.cube(0.1), start="RELEASE", release_frame=release)
    key(obj, "location", {release - 6: (-0.75, 0, 0), release: (0, 0, 1)})
    key(obj, "rotation_euler", {release - 6: (0, -2.5, 0), release: (0, 0, 0)})
    for _ in range(2):
        bake()
        assert_follows_the_arc(obj, release)
    if release > 1:
        assert position(obj, release - 3) == pytest.approx((-0.375, 0, 0.5), abs=1e-5)


def test_a_body_is_thrown_by_the_bone_that_carries_it():
    obj = add("Ball", start="RELEASE", release_frame=13)
    by_a_bone(obj)
    bake()
    assert position(obj, 13) == pytest.approx((1, 0, 0), abs=1e-5)
    assert position(obj, 25) == pytest.approx((2, 0, -G / 8), abs=1e-3)


def test_a_body_with_no_animation_hangs_until_its_release():
    obj = add("Box", start="RELEASE", release_frame=13)
    bake()
    assert (position(obj, 13)[2], position(obj, 25)[2]) == pytest.approx((0, -G / 8), abs=1e-5)


def test_a_body_waits_until_it_is_hit():
    target = add("Target", start="WHEN_HIT")
    add("Stone", at=(0, 0, 0.2 + G / 8))
    bake()
    assert position(target, 12) == pytest.approx((0, 0, 0))
    assert velocity(target, 25)[2] == pytest.approx(-G / 4 - G * (0.5 - 1 / 48), rel=0.03)


def test_keyed_gravity(scene):
    obj = add("Box")
    key(scene, "gravity", {1: (0, 0, 0), 25: (6, 0, 0)})
    bake()
    assert position(obj, 25) == pytest.approx((1, 0, 0), abs=2e-3)  # x = t³


def test_keyed_time_scale_is_slow_motion(scene):
    obj = add("Box")
    key(scene.koma, "time_scale", {1: 1, 25: 0})
    bake()
    assert position(obj, 25)[2] == pytest.approx(-G / 8, rel=1e-3)


def test_bodies_collide_only_within_a_group():
    floor()
    held, ghost = add("Held", at=(0, 0, 0.1)), add("Ghost", at=(1, 0, 0.1), groups=[i == 19 for i in range(20)])
    bake()
    assert (position(held, 25)[2], position(ghost, 25)[2]) == pytest.approx((0.1, 0.1 - G / 2), abs=1e-4)


def add_field(kind, **settings):
    bpy.ops.object.effector_add(type=kind, rotation=(0.3, 0.2, 0))
    for name, value in settings.items():
        setattr(bpy.context.object.field, name, value)
    return bpy.context.object


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("FORCE", {"strength": 50, "falloff_power": 2}),
        ("FORCE", {"strength": 50, "use_max_distance": True, "distance_max": 1.6}),
        ("WIND", {"strength": 40}),
        ("WIND", {"strength": 40, "falloff_type": "TUBE", "radial_falloff": 1}),
        ("VORTEX", {"strength": 5}),
        ("VORTEX", {"strength": 10, "shape": "POINT"}),
        ("DRAG", {"linear_drag": 0.01, "quadratic_drag": 0.5}),
    ],
)
def test_a_force_field_pushes_as_it_does_in_blenders_own_world(scene, kind, settings):
    scene.gravity = (0, 0, -2 if kind == "DRAG" else 0)
    add_field(kind, **settings)
    obj = add("Box", role="NONE", at=(1, 0.5, 0.5))
    select(obj)
    bpy.ops.rigidbody.object_add()
    obj.rigid_body.linear_damping = 0
    theirs = [position(obj, frame) - (1, 0.5, 0.5) for frame in range(1, 26)][-1]
    bpy.ops.koma.convert()
    bake()
    assert np.linalg.norm(position(obj, 25) - (1, 0.5, 0.5) - theirs) < 0.07 * np.linalg.norm(theirs)


def test_keyed_field_strength_and_turbulence(scene):
    scene.use_gravity = False
    obj, wind = add("Box", use_mass=True, mass=1), add_field("WIND", flow=0)
    wind.rotation_euler = (0, 0, 0)
    key(wind.field, "strength", {1: 0, 25: 6 * 24})
    bake()
    assert position(obj, 25) == pytest.approx((0, 0, 1), abs=5e-3)
    add_field("TURBULENCE", strength=100)
    bake()
    assert np.linalg.norm(position(obj, 25)[:2]) > 0.05
