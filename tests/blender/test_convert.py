"""Convert, judged where possible against what Blender's own solver does with the same scene."""

import math

import bpy
import numpy as np
import pytest
from bullet import before_and_after, constrain, convert, field, limited, play, rigid
from props import G, add, bake, empty, floor, found, key, keys, link, notes, position, select, velocity

from rigid_addon import solids


def test_mass_damping_speed_and_gravity_weight(scene):
    obj = rigid(add("Box"), mass=3, linear_damping=0.6, collision_collections=[i == 4 for i in range(20)])
    scene.rigidbody_world.time_scale, scene.rigidbody_world.effector_weights.gravity = 0.5, 0.8
    theirs, ours = before_and_after(obj)
    assert ours == pytest.approx(theirs, abs=0.01)
    assert scene.koma.simulate().masses == pytest.approx([3]) and obj.koma.groups[4]
    assert obj.rigid_body and not scene.rigidbody_world.enabled


def test_friction_and_restitution_multiply(scene):
    rigid(floor(), "PASSIVE", friction=0.5, restitution=0.5)
    ball = rigid(add("Ball", solids.ball(0.1), at=(0, 0, 0.6)), restitution=0.8, collision_shape="SPHERE", friction=0.4)
    bpy.ops.koma.convert()
    ground = bpy.data.objects["Floor"].koma
    assert (ball.koma.friction * ground.friction) ** 0.5 == pytest.approx(0.2)
    assert max(ball.koma.restitution, ground.restitution) == pytest.approx(0.4)
    assert not notes()
    rigid(add("Other", at=(1, 0, 1)), restitution=0.8)
    bpy.ops.koma.convert()
    assert found("NOTE") == {"Ball", "Other"}  # 0.64 against each other, which 0.4 each cannot give


def test_the_animated_and_deactivated_flags():
    pusher = rigid(add("Pusher", at=(0, 5, 0)), kinematic=True)
    sleeper = rigid(add("Sleeper", at=(0, 3, 0)), use_deactivation=True, use_start_deactivated=True)
    thrown = rigid(add("Thrown"), linear_damping=0)
    key(thrown, "location", {1: (0, 0, 0), 25: (2, 0, 0)})
    key(thrown.rigid_body, "kinematic", {1: True, 10: False}, "CONSTANT")
    bpy.ops.koma.convert()
    assert (pusher.koma.role, thrown.koma.start, thrown.koma.release_frame) == ("PASSIVE", "RELEASE", 9)
    bake()
    assert position(sleeper, 25) == pytest.approx((0, 3, 0))
    assert velocity(thrown, 25)[0] == pytest.approx(2, abs=1e-3)


def test_a_compound_parent_is_made_of_its_children(scene):
    parent = rigid(add("Parent"), collision_shape="COMPOUND", mass=5)
    for x in 1, 2:
        rigid(add("Child", at=(x, 0, 0))).parent = parent
    bpy.ops.koma.convert()
    motion = scene.koma.simulate()
    assert motion.masses == pytest.approx([5]) and motion.centers_of_mass[0] == pytest.approx((1.5, 0, 0), abs=1e-6)


PINNED = {"lin_x": (0, 0), "lin_y": (0, 0), "lin_z": (0, 0)}
SPRUNG = {"use_spring_z": True, "spring_stiffness_z": 40, "spring_damping_z": 8}
TURNING = {"use_motor_ang": True, "motor_ang_target_velocity": 1}


@pytest.mark.parametrize(
    ("kind", "gravity", "settings"),
    [
        ("FIXED", (0, 0, -5), {}),
        ("POINT", (0, 0, -1), {}),
        ("HINGE", (0, 5, 0), limited(ang_z=(-0.2, 0.5))),
        ("HINGE", (0, 5, 0), limited(ang_z=(math.tau - 0.2, math.tau))),
        ("HINGE", (0, 1, 0), limited(ang_z=(0, math.tau))),
        ("SLIDER", (3, 0, -5), limited(lin_x=(-0.2, 0.5))),
        ("PISTON", (3, 0, 5), limited(lin_x=(-0.2, 0.5), ang_x=(-0.2, 0.5))),
        ("GENERIC", (0, 3, 0), limited(**PINNED | {"lin_y": (-0.2, 0.5)}, ang_x=(0, 0), ang_y=(0, 0), ang_z=(0, 0))),
        ("GENERIC", (0, 0, 5), limited(**PINNED, ang_x=(-0.2, 0.5), ang_y=(0, 0), ang_z=(0, 0))),
        ("GENERIC_SPRING", (0, 0, 5), limited(**PINNED, ang_x=(-0.2, 0.5), ang_y=(0, 0), ang_z=(0, 0))),
        ("GENERIC_SPRING", (0, 0, -5), limited(ang_x=(0, 0), ang_y=(0, 0), ang_z=(0, 0)) | SPRUNG),
        ("MOTOR", (0, 0, 0), TURNING | {"motor_ang_max_impulse": 0.01}),
        ("MOTOR", (0, 0, 0), {"use_motor_lin": True, "motor_lin_target_velocity": 0.5}),
    ],
)
def test_a_constraint_moves_as_it_did(scene, kind, gravity, settings):
    scene.gravity = gravity
    anchor = rigid(add("Anchor", at=(0, 0, 0) if kind == "MOTOR" else (0, 0, 2)), "PASSIVE")
    obj = rigid(add("Box", at=(0.3, 0, 0) if kind == "MOTOR" else (0.3, 0.3, 0)))
    constrain(kind, anchor, obj, **settings)
    theirs, ours = before_and_after(obj)
    assert ours == pytest.approx(theirs, abs=0.06)


def test_keyed_speeds_and_breaking_are_carried_and_the_rest_is_listed(scene):
    a, b = rigid(add("A")), rigid(add("Rock", solids.rock(np.random.default_rng(0), 0.1), at=(1, 0, 0)))
    b.rigid_body.collision_shape = "BOX"
    key(a.rigid_body, "mass", {1: 1, 9: 2})
    key(scene.rigidbody_world, "time_scale", {1: 1, 25: 0})
    motor = constrain("MOTOR", a, b, use_breaking=True, breaking_threshold=7, **TURNING)
    key(motor.rigid_body_constraint, "motor_ang_target_velocity", {1: 0, 25: 4})
    loose = constrain("FIXED", a, None)
    bpy.ops.koma.convert()
    scene.frame_set(13)
    assert (scene.koma.time_scale, motor.koma_joint.angular_x.motor_speed) == pytest.approx((0.5, 2))
    assert motor.koma_joint.break_impulse == 7
    assert found("NOTE") == {"A", "Rock", motor.name, loose.name} and "rigid_body.mass" in notes()


def test_a_body_that_both_solvers_would_move_gets_a_warning():
    rigid(add("Box")).koma.role = "ACTIVE"
    bake()
    assert found("NOTE") == {"Box"} and "own rigid-body world" in notes()


def test_nothing_to_convert():
    with pytest.raises(RuntimeError, match="none of Blender's own"):
        bpy.ops.koma.convert()


def assert_plays_alike(*objects, within=0.05):
    theirs = play(objects)
    convert()
    listed = found("NOTE")
    bake()
    assert play(objects) == pytest.approx(theirs, abs=within)
    return listed


def hung(kind, mass=1, at=(0, 0, 0), **settings):
    obj = rigid(add("Box", at=at), mass=mass)
    return obj, constrain(kind, rigid(add("Anchor", at=(0, 0, 2)), "PASSIVE"), obj, **settings)


@pytest.mark.parametrize("unit", [1, 0.01])
@pytest.mark.parametrize(
    ("kind", "mass", "arm", "breaks"),
    [
        ("POINT", 200, 0, False),
        ("POINT", 300, 0, True),
        ("FIXED", 40, 3, False),
        ("FIXED", 100, 3, True),
        ("HINGE", 200, 3, False),
    ],
)
def test_a_steady_load_breaks_a_joint_where_it_did(scene, unit, kind, mass, arm, breaks):
    """10 N s in a substep of 1/240 s is the weight of 245 kg."""
    scene.unit_settings.scale_length = unit
    obj, _ = hung(kind, mass, (arm, 0, 0), use_breaking=True)
    obj.scale = [10] * 3
    assert [pose[2, 3] < -1 for pose in before_and_after(obj)] == [breaks] * 2


def test_a_joint_keyed_off_lets_go_in_the_same_frame():
    obj, joint = hung("FIXED")
    key(joint.rigid_body_constraint, "enabled", {1: True, 10: False}, "CONSTANT")
    assert_plays_alike(obj)


@pytest.mark.parametrize("again", [{}, {14: True, 19: False}])
def test_eased_keys_let_go_with_the_speed_and_spin_of_their_last_frame(scene, again):
    obj = rigid(add("Box"), collision_shape="BOX")
    scene.rigidbody_world.time_scale = 0.5
    key(obj, "location", {1: (0, 0, 0), 6: (1, 0, 0), 10: (1, 0, 0), 18: (1, 1, 0)}, "BEZIER")
    key(obj, "rotation_euler", {1: (0, 0, 0), 6: (0, 0, 1)}, "BEZIER")
    key(obj.rigid_body, "kinematic", {1: True, 7: False} | again, "CONSTANT")
    assert not assert_plays_alike(obj)


def test_a_cache_that_begins_late_holds_the_bodies(scene):
    obj = rigid(add("Box"))
    scene.rigidbody_world.point_cache.frame_start = 12
    assert_plays_alike(obj)


def test_locked_axes_stay_locked():
    rigid(floor(), "PASSIVE")
    leaning, floating = rigid(add("Pole", solids.box(0.1, 0.1, 1), at=(0, 0, 0.55))), rigid(add("Box", at=(2, 0, 1)))
    leaning.rotation_euler, leaning.lock_rotation, floating.lock_location[2] = (0.3, 0, 0), [True] * 3, True
    assert not assert_plays_alike(leaning, floating)


def test_a_field_wakes_only_what_it_reaches():
    near, far = (rigid(add("Box", at=(x, 0, 0)), use_deactivation=True, use_start_deactivated=True) for x in (1, 9))
    field("WIND", strength=100, shape="POINT", use_max_distance=True, distance_max=5)
    assert not assert_plays_alike(near, far)
    assert position(near, 25)[2] < -1 and position(far, 25)[2] == 0


def test_a_field_is_off_in_a_disabled_collection(scene):
    obj, wind, off = rigid(add("Box")), field("WIND", strength=100), bpy.data.collections.new("Off")
    scene.collection.children.link(off)
    off.objects.link(wind)
    scene.collection.objects.unlink(wind)
    off.hide_viewport = True
    assert not assert_plays_alike(obj)


@pytest.mark.parametrize("source", ["BASE", "DEFORM", "FINAL"])
@pytest.mark.parametrize("modifier", ["ARRAY", "DISPLACE"])
def test_the_mesh_source(source, modifier):
    rigid(floor(), "PASSIVE")
    obj = rigid(add("Box", at=(0, 0, 1)), mesh_source=source)
    if modifier == "ARRAY":
        obj.modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 0, -1)
    else:
        obj.modifiers.new("Displace", "DISPLACE")
    theirs, ours = before_and_after(obj)
    assert ours[2, 3] == pytest.approx(theirs[2, 3], abs=0.02)


def test_bodies_that_only_the_world_has_are_simulated_and_stay_unseen(scene):
    ground, obj, shown = rigid(floor(), "PASSIVE"), rigid(add("Box", at=(0, 0, 0.3))), empty()
    shown.constraints.new("COPY_TRANSFORMS").target = obj
    for body in ground, obj:
        scene.collection.objects.unlink(body)
    assert assert_plays_alike(shown) == {"Floor", "Box"}
    assert position(shown, 25)[2] == pytest.approx(0.1, abs=1e-3) and not obj.visible_get()


@pytest.mark.parametrize("way", ["driver", "NLA"])
def test_a_setting_that_is_animated_indirectly_gets_keys(scene, way):
    obj = rigid(add("Box"))
    if way == "driver":
        obj.rigid_body.driver_add("kinematic").driver.expression = "frame < 10"
        obj.rigid_body.driver_add("linear_damping").driver.expression = "frame / 50"
    else:
        key(obj.rigid_body, "kinematic", {1: True, 10: False}, "CONSTANT")
        key(obj.rigid_body, "linear_damping", {1: 0.02, 25: 0.5})
        obj.animation_data.nla_tracks.new().strips.new("Strip", 1, obj.animation_data.action)
        obj.animation_data.action = None
    convert()
    scene.frame_set(20)
    assert obj.koma.release_frame == 9 and not notes() and ("koma.linear_damping", 0) in keys(obj)
    assert obj.koma.linear_damping == pytest.approx(-math.log(1 - 0.4))


def test_a_world_that_is_keyed_on_stays_off(scene):
    rigid(add("Box"))
    key(scene.rigidbody_world, "enabled", {1: True})
    convert()
    scene.frame_set(5)
    assert not scene.rigidbody_world.enabled and "muted" in notes()


def test_an_anchor_without_faces_and_a_floor_without_height():
    anchor = rigid(add("Anchor", at=(0, 0, 2)), "PASSIVE", kinematic=True, collision_collections=[False] * 20)
    anchor.data.clear_geometry()
    key(anchor, "location", {1: (0, 0, 2), 25: (0, 0, 3)})
    weight, box = rigid(add("Weight", at=(0, 0, 1))), rigid(add("Box", at=(2, 0, 0.1)))
    constrain("POINT", anchor, weight, (0, 0, 2))
    rigid(floor(at=(0, 0, 0)), "PASSIVE").scale.z = 0
    assert not assert_plays_alike(weight, box)


@pytest.mark.parametrize("kind", ["LIMIT_LOCATION", "COPY_LOCATION", "CHILD_OF", "TRACK_TO"])
def test_constraints_place_a_body_until_it_is_free(kind):
    obj, target = rigid(add("Box", at=(0, 0, 1))), empty(at=(1, 0, 0))
    key(target, "location", {1: (1, 0, 0), 25: (1, 2, 0)})
    key(obj.rigid_body, "kinematic", {1: True, 8: False}, "CONSTANT")
    constraint = obj.constraints.new(kind)
    if kind == "LIMIT_LOCATION":
        constraint.use_min_z = True
    else:
        constraint.target = target
    assert_plays_alike(obj, within=0.08)


def test_a_body_ignores_the_active_body_that_it_is_parented_to():
    rigid(floor(at=(0, 0, -0.8)), "PASSIVE", collision_shape="BOX")
    parent, child = rigid(add("Parent"), collision_shape="BOX"), rigid(add("Child", at=(1, 0, 9)))
    child.parent = parent
    child.rigid_body.linear_damping = 0
    convert()  # what Blender itself shows depends on where it cuts the cycle between the two
    assert found("NOTE") == {"Child"}
    bake()
    assert play([child])[:, 0, 2, 3] == pytest.approx(9 - G / 2 * (np.arange(25) / 24) ** 2, abs=1e-4)
    assert position(parent, 25)[2] == pytest.approx(-0.2, abs=1e-3)


def test_bones_follow_their_bodies_and_bodies_their_bones():
    """As rigging add-ons build a tail: hidden bodies, of which the first rides on an animated bone."""
    rig = link(bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig")))
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name in "Root", "Tail":
        rig.data.edit_bones.new(name).tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    root, tail, tip = rigid(add("Root"), kinematic=True), rigid(add("Tail", at=(0, 1, -1))), empty("Tip")
    constrain("POINT", root, tail, (0, 1, 0))
    for obj, bone in (root, "Root"), (tip, "Tail"):
        obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", bone
    rig.pose.bones["Tail"].constraints.new("COPY_TRANSFORMS").target = tail
    key(rig, "location", {1: (0, 0, 0), 25: (0, 0, 1)})
    convert()
    root.hide_viewport = tail.hide_viewport = True
    for _ in range(2):
        bake()
        assert position(tip, 25) == pytest.approx((0, 2, 0), abs=1e-3) and not found("NOTE")
    glove = add("Glove", role="PASSIVE", at=(5, 0, 0))
    glove.parent, glove.parent_type, glove.parent_bone = rig, "BONE", "Tail"
    bake()
    assert found("NOTE") == {"Glove"}


def test_a_constraints_empty_counts_only_at_the_start():
    obj, joint = hung("FIXED")
    key(joint, "location", {1: (0, 0, 0), 25: (2, 0, 0)})
    assert not assert_plays_alike(obj)


def test_a_floor_without_height_may_move_and_turn():
    ground, box = floor(at=(0, 0, 0)), add("Box", at=(0, 0, 0.1))
    ground.scale.z = 0
    key(ground, "location", {1: (0, 0, 0), 25: (0, 0, 1)})
    key(ground, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 1)})
    bake()
    assert position(box, 25) == pytest.approx((0, 0, 1.1), abs=1e-3)


def test_a_deactivated_body_waits_on_once_it_is_dynamic():
    obj = rigid(add("Box"), use_deactivation=True, use_start_deactivated=True)
    key(obj.rigid_body, "enabled", {1: False, 5: True}, "CONSTANT")
    assert not assert_plays_alike(obj)


def test_a_parent_with_an_uneven_scale_is_no_hindrance():
    obj = rigid(add("Box", at=(1, 1, 1)))
    obj.parent = empty(at=(0, 0, 1))
    obj.parent.scale, obj.parent.rotation_euler.z = (1, 2, 3), 0.5
    assert assert_plays_alike(obj) == {"Box"}


ASLEEP = {"use_deactivation": True, "use_start_deactivated": True}


def test_sleepers_beside_or_joined_to_what_is_awake_start_at_once():
    beside, joined, alone = (rigid(add("Sleeper", at=(x, 0, 0)), **ASLEEP) for x in (0.21, 2, 4))
    rigid(add("Awake"))
    constrain("POINT", beside, joined, (1, 0, 0))
    rigid(add("Animated", at=(6, 0, 0.21)), "PASSIVE", kinematic=True)
    assert not assert_plays_alike(beside, joined, alone, rigid(add("Sleeper", at=(6, 0, 0)), **ASLEEP))
    assert position(alone, 25)[2] == 0 and position(joined, 25)[2] < -4


def test_a_blow_wakes_the_sleepers_that_are_joined_to_the_one_that_it_hits():
    left, middle, right = (rigid(add("Sleeper", at=(x, 0, 0)), **ASLEEP) for x in (-1, 0, 1))
    for end in left, right:
        constrain("FIXED", middle, end)
    rigid(add("Hammer", at=(0, 0, 1)))
    convert()
    bake()
    hit = math.sqrt(2 * 0.8 / G)  # s; the four then share the hammer's momentum
    assert position(right, 25)[2] == pytest.approx(-G * hit / 4 * (1 - hit) - G / 2 * (1 - hit) ** 2, abs=0.05)


def test_collision_collections_keyed_off_drop_a_body_in_the_same_frame():
    rigid(floor(), "PASSIVE", collision_shape="BOX")
    obj = rigid(add("Box", at=(0, 0, 0.1)), collision_shape="BOX")
    key(obj.rigid_body, "collision_collections", {1: [True] * 20, 12: [False] * 20}, "CONSTANT")
    assert not assert_plays_alike(obj)


def test_a_joint_that_is_keyed_on_is_listed():
    _, joint = hung("FIXED", disable_collisions=False)
    key(joint.rigid_body_constraint, "enabled", {1: False, 10: True}, "CONSTANT")
    convert()
    assert found("NOTE") == {joint.name}
