"""A take follows from the physics alone: not from names, the order of making, collections, or how it is sampled."""

from functools import partial

import bpy
import numpy as np
import pytest
from props import add, bake, empty, floor, joint, key, keys

from rigid_addon import solids

ARRAYS = "positions", "rotations", "linear_velocities", "angular_velocities"


def dice(count=6):
    """Thrown into a heap, so that any change of rounding grows."""
    random = np.random.default_rng(4)
    for number in range(count):
        place = (0.1 * (number % 2), 0.05 * (number % 3), 0.25 + 0.36 * number)
        yield partial(add, f"Die {number}", at=place, angular_velocity=random.normal(size=3) * 4, restitution=0.3)


def force(name, kind, strength, at):
    bpy.ops.object.effector_add(type=kind, location=at)
    field = bpy.context.object
    field.name, field.field.strength = name, strength
    return field


def joined(name, *arguments, **settings):
    obj = joint(*arguments, **settings)
    obj.name = name
    return obj


def part(name, parent, size, at):
    obj = add(name, solids.box(*size), "PART", at)
    obj.parent = bpy.data.objects[parent]
    return obj


def holder(name, role, at):
    obj = empty(name, at)
    obj.koma.role = role
    return obj


def instanced(name, size, at):
    obj = add(name, solids.box(*size), "NONE", at)
    bpy.context.scene.collection.objects.unlink(obj)
    bpy.data.collections["Kit"].objects.link(obj)
    return obj


def kit():
    obj = holder("Kit", "ACTIVE", (0.1, -0.45, 0.9))
    obj.instance_type, obj.instance_collection = "COLLECTION", bpy.data.collections.new("Kit")
    return obj


def paddle(name, start, end):
    obj = part(name, "Paddles", (0.1, 0.6, 0.3), start)
    key(obj, "location", {1: start, 25: end})
    return obj


def workshop():
    """Makers of objects in two stages, each of which may be run in any order."""
    named = bpy.data.objects
    bodies = [
        floor,
        *dice(),
        kit,
        lambda: holder("Hammer", "ACTIVE", (0, 0.45, 0.6)),
        lambda: holder("Paddles", "PASSIVE", (0, 0, 0.15)),
        # These three have one origin, and the last two differ only in their joints.
        lambda: add("Hub", solids.ball(0.06), at=(2, 0, 1)),
        lambda: add("Twin 1", solids.box(0.5, 0.05, 0.05), at=(2, 0, 1), groups=[False] * 20),
        lambda: add("Twin 2", solids.box(0.5, 0.05, 0.05), at=(2, 0, 1), groups=[False] * 20),
    ]
    others = [
        lambda: part("Head", "Hammer", (0.3, 0.1, 0.1), (0, 0, 0.2)),
        lambda: part("Shaft", "Hammer", (0.05, 0.05, 0.4), (0.01, 0, 0)),
        lambda: part("Grip", "Hammer", (0.08, 0.08, 0.1), (0.01, 0, -0.2)),
        lambda: instanced("Bar", (0.3, 0.07, 0.07), (0, 0, 0)),
        lambda: instanced("Knob", (0.1, 0.1, 0.2), (0.13, 0.01, 0.03)),
        lambda: paddle("Left", (-0.6, 0, 0), (-0.2, 0, 0)),
        lambda: paddle("Right", (0.6, 0, 0), (0.45, 0, 0)),
        lambda: joined("Rope", "ROPE", named["Die 5"], named["Die 4"], at=(0, 0.05, 1.7)),
        lambda: joined("Pivot", "BALL", named["Hub"], at=(2.3, 0.1, 1.2)),
        lambda: joined("Axle", "HINGE", named["Twin 1"], named["Hub"], at=(2.1, 0, 1)),
        *(
            lambda k=k: joined(f"Spring {k}", "SPRING", named["Twin 2"], named["Hub"], at=(1.9, 0, 1), stiffness=k)
            for k in (70, 110, 230)
        ),
        lambda: force("Wind", "WIND", 31, (0, 0, 0)),
        lambda: force("Gust", "WIND", 17, (0, 0, 0)),
        lambda: force("Eddies", "TURBULENCE", 90, (0, 0, 1)),
        lambda: force("Push", "FORCE", 53, (0.3, 0.1, 0)),
    ]
    return bodies, others


def take_of_workshop(seed=None):
    """Each body's arrays, by the name that it was made with. A seed shuffles all that must not matter."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, random, made = bpy.context.scene, np.random.default_rng(seed), []
    scene.frame_end = 25
    for makers in workshop():
        made += [make() for make in (makers if seed is None else random.permutation(makers))]
    for obj in made:
        if obj.field and obj.field.type != "NONE":
            obj.field.seed = 1  # Blender draws one from the clock
    first_names = {obj: obj.name for obj in made}
    for obj, number in zip(made if seed is not None else (), random.permutation(len(made))):
        obj.name = f"Object {number}"
        if obj.name in scene.collection.objects and number % 2:
            collection = bpy.data.collections.new(f"Collection {random.integers(99)}")
            scene.collection.children.link(collection)
            collection.objects.link(obj)
            scene.collection.objects.unlink(obj)
    motion = scene.koma.simulate()
    assert motion.names.tolist() == sorted(motion.names)
    return {
        first_names[bpy.data.objects[name]]: [getattr(motion, array)[:, body].tobytes() for array in ARRAYS]
        for body, name in enumerate(motion.names.tolist())
    }


@pytest.mark.parametrize("seed", range(4))
def test_names_the_order_of_making_and_collections_change_no_bit(seed):
    plain, shuffled = take_of_workshop(), take_of_workshop(seed)
    assert [name for name in plain if plain[name] != shuffled[name]] == []


def test_renaming_a_body_changes_no_key():
    floor()
    thrown = [make() for make in dice()]
    bake()
    before = [keys(die) for die in thrown]
    thrown[0].name = "Hero"
    bake()
    assert [keys(die) for die in thrown] == before


def test_parts_that_pass_each_other_keep_their_vertices(scene):
    scene.use_gravity = False
    holder("Paddles", "PASSIVE", (0, 0, 0))
    paddle("Left", (-1, 2, 0), (1, 2, 0))
    paddle("Right", (1, -2, 0), (-1, -2, 0))
    add("Bystander", at=(0, 0, 0))
    assert not scene.koma.simulate().positions.any()


@pytest.mark.parametrize(("fps", "time_scale"), [(48, 1), (6, 1), (30, 1), (24, 0.25), (24, 2), (25, 0.625)])
def test_the_frame_rate_and_the_time_scale_only_sample_a_take(scene, fps, time_scale):
    def at_each_second():
        frames_a_second = round(scene.render.fps / scene.koma.time_scale)
        scene.frame_end = 1 + 2 * frames_a_second
        motion = scene.koma.simulate()
        return np.dstack((motion.positions, motion.rotations))[::frames_a_second]

    floor()
    thrown = [make() for make in dice()]
    joint("ROPE", thrown[5], thrown[4], at=thrown[4].location)
    usual = at_each_second()
    scene.render.fps, scene.koma.time_scale = fps, time_scale
    assert at_each_second() == pytest.approx(usual, rel=0, abs=1e-12)  # a frame's time is rounded
