"""Convert, judged where possible against what Blender's own solver does with the same scene."""

import bpy
import numpy as np
import pytest
from props import add, bake, empty, floor, found, key, matrix, notes, position, select, velocity

from rigid_addon import solids


def rigid(obj, kind="ACTIVE", **settings):
    obj.koma.role = "NONE"
    select(obj)
    bpy.ops.rigidbody.object_add(type=kind)
    for name, value in settings.items():
        setattr(obj.rigid_body, name, value)
    return obj


def constrain(kind, a, b, **settings):
    obj = empty("Constraint")
    select(obj)
    bpy.ops.rigidbody.constraint_add(type=kind)
    for name, value in ({"object1": a, "object2": b} | settings).items():
        setattr(obj.rigid_body_constraint, name, value)
    return obj


def before_and_after(obj):
    """Its matrix at the last frame, by Blender's solver and then by Koma."""
    theirs = [matrix(obj, frame) for frame in range(1, 26)][-1]
    assert bpy.ops.koma.convert() == {"FINISHED"}
    bake()
    return theirs, matrix(obj, 25)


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


def limited(**ranges):
    return {
        name: value
        for axis, (lower, upper) in ranges.items()
        for name, value in ((f"use_limit_{axis}", True), (f"limit_{axis}_lower", lower), (f"limit_{axis}_upper", upper))
    }


PINNED = {"lin_x": (0, 0), "lin_y": (0, 0), "lin_z": (0, 0)}
SPRUNG = {"use_spring_z": True, "spring_stiffness_z": 40, "spring_damping_z": 8}
TURNING = {"use_motor_ang": True, "motor_ang_target_velocity": 1}


@pytest.mark.parametrize(
    ("kind", "gravity", "settings"),
    [
        ("FIXED", (0, 0, -5), {}),
        ("POINT", (0, 0, -1), {}),
        ("HINGE", (0, 5, 0), limited(ang_z=(-0.2, 0.5))),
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
    key(a.rigid_body, "friction", {1: 0, 9: 1})
    key(scene.rigidbody_world, "time_scale", {1: 1, 25: 0})
    motor = constrain("MOTOR", a, b, use_breaking=True, breaking_threshold=7, **TURNING)
    key(motor.rigid_body_constraint, "motor_ang_target_velocity", {1: 0, 25: 4})
    loose = constrain("FIXED", a, None)
    bpy.ops.koma.convert()
    scene.frame_set(13)
    assert (scene.koma.time_scale, motor.koma_joint.angular_x.motor_speed) == pytest.approx((0.5, 2))
    assert motor.koma_joint.break_impulse == 7
    assert found("NOTE") == {"A", "Rock", loose.name} and "rigid_body.friction" in notes()


def test_a_body_that_both_solvers_would_move_gets_a_warning():
    rigid(add("Box")).koma.role = "ACTIVE"
    bake()
    assert found("NOTE") == {"Box"} and "own rigid-body world" in notes()


def test_nothing_to_convert():
    with pytest.raises(RuntimeError, match="none of Blender's own"):
        bpy.ops.koma.convert()
