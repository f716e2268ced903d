"""Joints and glue, from the settings on empties to the keys."""

import bpy
import numpy as np
import pytest
from props import G, add, bake, empty, floor, found, joint, key, matrix, position, select

from rigid_addon import solids


def turn_about_z(obj, frame):
    m = matrix(obj, frame)
    return np.arctan2(m[1, 0], m[0, 0])


def test_a_spring_swings_about_its_static_stretch():
    obj = add("Weight", use_mass=True, mass=2)
    joint("SPRING", obj, stiffness=2 * (2 * np.pi) ** 2)
    bake()
    assert (position(obj, 13)[2], position(obj, 25)[2]) == pytest.approx((-2 * G / (2 * np.pi) ** 2, 0), abs=5e-3)


@pytest.mark.parametrize("kind", ["BALL", "HINGE", "ROD", "ROPE"])
def test_a_pendulum_keeps_its_length(kind):
    obj = add("Bob", solids.cube(0.1), at=(0.6, 0, -0.8))
    joint(kind, obj).rotation_euler = (np.pi / 2, 0, 0)
    bake()
    assert np.linalg.norm(position(obj, 13)) == pytest.approx(1, abs=1e-3)
    assert position(obj, 25)[0] == pytest.approx(-0.6, abs=0.02)


def test_a_slack_rope_tied_to_a_marker():
    obj = add("Crate", at=(0, 0, -1))
    joint("ROPE", obj, anchor=empty("Eye", (0, 0, -0.9)), length=1.5)
    bake()
    assert position(obj, 25)[2] == pytest.approx(-1.6, abs=2e-3)


@pytest.mark.parametrize("kind", ["SLIDER", "PISTON", "GENERIC"])
def test_a_slide_stops_at_its_limit(scene, kind):
    scene.gravity = (5, 0, -5)
    obj = add("Carriage")
    axis = joint(kind, obj, use_limits=True, lower=-0.1, upper=0.4).koma_joint.linear_x
    axis.mode, axis.lower, axis.upper = "LIMITED", -0.1, 0.4
    bake()
    assert position(obj, 25) == pytest.approx((0.4, 0, 0), abs=1e-3)


def test_a_motor_follows_its_keyed_speed():
    obj = add("Wheel")
    key(joint("HINGE", obj, use_motor=True).koma_joint, "motor_spin", {1: 0, 25: 4})
    bake()
    assert turn_about_z(obj, 25) == pytest.approx(2, abs=0.05)


def test_a_joint_that_breaks_is_reported():
    held, dropped = add("Held"), add("Dropped", at=(1, 0, 0))
    joint("FIXED", held, break_force=1.2 * 8 * G)
    weak = joint("FIXED", dropped, at=(1, 0, 0), break_force=0.8 * 8 * G)
    bake()
    assert position(held, 25)[2] == pytest.approx(0, abs=1e-4) and position(dropped, 25)[2] < -4
    assert found("BROKEN") == {weak.name}


@pytest.mark.parametrize(("glue", "holds"), [(1e5, True), (100, False)])
def test_glue_holds_a_block_under_a_ceiling_if_it_is_strong_enough(glue, holds):
    floor(glue=glue)
    obj = add("Block", at=(0, 0, -1.1), glue=glue)  # its weight makes about 2,000 Pa
    bake()
    assert (position(obj, 25)[2] > -1.101) == holds


def test_connect_makes_a_chain_from_the_active_object():
    links = [add(name, role="NONE", at=(x, 0, 0)) for name, x in (("C", 0.3), ("A", 0.6), ("B", 0))]
    select(*links)
    bpy.ops.koma.connect(kind="BALL", pattern="CHAIN")
    made = {(o.koma_joint.body_a.name, o.koma_joint.body_b.name): o.location.x for o in bpy.context.selected_objects}
    assert made == pytest.approx({("C", "B"): 0.15, ("A", "C"): 0.45})
    assert {obj.koma.role for obj in links} == {"ACTIVE"}


def test_connect_in_the_middle_of_a_bake_joins_the_bodies_where_they_start():
    obj = add("Box", at=(0, 0, 1))
    bake()
    position(obj, 20)
    select(obj)
    bpy.ops.koma.connect(kind="BALL")
    assert bpy.context.object.location[:] == pytest.approx((0, 0, 1))


def test_connect_joins_the_selection_to_the_active_object_or_one_object_to_the_world():
    a, b, hub = add("A", at=(1, 0, 0)), add("B", at=(2, 0, 0)), add("Hub")
    select(a, b, hub)
    bpy.ops.koma.connect()
    select(hub)
    bpy.ops.koma.connect()
    bake()
    assert position(b, 25) == pytest.approx((2, 0, 0), abs=2e-3)
