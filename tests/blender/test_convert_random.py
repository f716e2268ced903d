"""Random small scenes, played by both solvers: each body ends alike, or Convert has named what differs.

The motion is kept simple, so that it is not chaotic: a few bodies far apart, each with one thing to do.
"""

import math

import numpy as np
import pytest
from bullet import constrain, convert, field, limited, play, rigid, set_up
from props import add, bake, found, key

from rigid_addon import solids

APART = 30.0
AXES = "lin_x", "lin_y", "lin_z", "ang_x", "ang_y", "ang_z"


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def between(self, low, high, size=None):
        return np.asarray(self.random.uniform(low, high, size)).tolist()

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def chance(self, share):
        return bool(self.random.random() < share)


def box(dice, at, **settings):
    obj = add("Box", solids.box(*dice.between(0.6, 1.0, 3)), at=at)
    drawn = {"mass": dice.between(0.5, 5), "linear_damping": dice.pick(0.04, 0.6), "angular_damping": 0.5}
    return rigid(obj, collision_shape="BOX", **drawn | settings)


def flying(dice, x):
    obj = box(dice, (x, 1, 1))
    obj.lock_location = [dice.chance(0.2) for _ in "xyz"]
    if dice.chance(0.3):
        key(obj.rigid_body, "linear_damping", {5: 0, 15: 0.9})
    if dice.chance(0.2):
        set_up(obj.rigid_body, {"use_deactivation": True, "use_start_deactivated": True})
    return [obj]


def sliding(dice, x):
    slope = rigid(add("Slope", solids.box(20, 20, 1), at=(x, 0, 0)), "PASSIVE", collision_shape="BOX")
    slope.rotation_euler.x, slope.rigid_body.friction = dice.between(0.2, 0.5), dice.between(0.3, 1)
    obj = rigid(add("Slab", solids.box(1, 1, 0.2)), friction=dice.between(0, 0.8), mass=dice.between(1, 9))
    obj.rotation_euler = slope.rotation_euler
    obj.location = x, -0.6 * math.sin(slope.rotation_euler.x), 0.6 * math.cos(slope.rotation_euler.x)
    if dice.chance(0.3):
        key(obj.rigid_body, "friction", {8: 0, 12: 1})
    if dice.chance(0.2):
        key(obj.rigid_body, "collision_collections", {1: [True] * 20, 12: [False] * 20}, "CONSTANT")
    return [obj, slope]


def thrown(dice, x):
    obj, release = box(dice, (x, 0, 0)), dice.pick(3, 6, 9)
    end = np.add((x, 0, 0), np.array(dice.between(-0.15, 0.15, 3)) * release)
    key(obj, "location", {1: (x, 0, 0), release + dice.pick(0, 0, 2): end}, dice.pick("BEZIER", "LINEAR"))
    switches = {1: True, release + 1: False} | ({15: True, 18: False} if dice.chance(0.3) else {})
    key(obj.rigid_body, "kinematic", switches, "CONSTANT")
    return [obj]


def joined(dice, x):
    kind = dice.pick("FIXED", "POINT", "HINGE", "SLIDER", "PISTON", "GENERIC", "GENERIC_SPRING", "MOTOR")
    # A motor does not hold its body, so that is turned about its own centre.
    obj, anchor = box(dice, (x, 0, 0) if kind == "MOTOR" else (x, 2, 0)), add("Anchor", at=(x, 0, 0))
    rigid(anchor, "PASSIVE", collision_collections=[False] * 20)
    ranges = dict.fromkeys(AXES, (0, 0))
    axis = {"HINGE": "ang_z", "SLIDER": "lin_x"}.get(kind) or dice.pick("lin_x", "lin_z", "ang_x")
    ranges[axis] = dice.pick((-dice.between(0, 0.6), dice.between(0, 0.6)), (1, -1), (0, math.tau), (-math.pi, math.pi))
    joint = constrain(kind, anchor, obj, (x, 0, 0), **limited(**ranges))
    joint.rotation_euler.y = math.pi / 2 if kind == "HINGE" else dice.pick(0, 0.5) * (axis != "ang_x")
    old, spring = joint.rigid_body_constraint, axis.removeprefix("lin_")
    set_up(old, {f"use_spring_{spring}": True, f"spring_stiffness_{spring}": dice.pick(30, 100, 1e6)})
    set_up(
        old, {f"spring_damping_{spring}": dice.between(2, 20), "spring_type": dice.pick(*["SPRING2"] * 4, "SPRING1")}
    )
    motor = dice.pick("lin", "ang")
    set_up(old, {f"use_motor_{motor}": True, f"motor_{motor}_target_velocity": dice.between(-2, 2)})
    set_up(old, {f"motor_{motor}_max_impulse": dice.pick(0.3, 30), "disable_collisions": False})
    if dice.chance(0.2):
        key(old, "enabled", {1: True, dice.pick(4, 12): False}, "CONSTANT")
    elif kind == "FIXED":
        set_up(old, {"use_breaking": True, "breaking_threshold": dice.pick(1e-3, 30)})
    return [obj, joint]


def add_field(dice, x):
    kind = dice.pick("FORCE", "WIND", "VORTEX", "DRAG")
    strength = dice.between(0.02, 0.3) if kind == "DRAG" else dice.between(1, 6) * (1 if kind == "VORTEX" else 30)
    obj = field(kind, (x + 1, -1, 0), strength=strength, flow=dice.pick(0, 1), use_max_distance=True, distance_max=12)
    obj.rotation_euler, obj.scale = dice.between(-0.5, 0.5, 3), [dice.pick(1, 2, -1) for _ in "xyz"]
    set_up(
        obj.field,
        {
            "shape": dice.pick("POINT", "PLANE", "POINT" if kind == "VORTEX" else "LINE"),
            "falloff_type": dice.pick("SPHERE", "TUBE"),
        },
    )
    set_up(obj.field, {"falloff_power": dice.pick(0, 0.5), "radial_falloff": dice.pick(0, 0.5)})
    set_up(
        obj.field, {"use_min_distance": dice.chance(0.3), "distance_min": 1, "use_gravity_falloff": dice.chance(0.3)}
    )
    if dice.chance(0.3):
        key(obj.field, dice.pick("distance_min", "falloff_power"), {8: 0, 16: 2})
    return obj


def set_up_world(dice, scene):
    scene.unit_settings.scale_length = dice.pick(1, 1, 0.01, 10)
    scene.render.fps, scene.render.fps_base = dice.pick((24, 1), (30, 1.001), (60, 2))
    world = scene.rigidbody_world
    world.substeps_per_frame, world.time_scale = dice.pick(10, 20), dice.pick(1, 1, 0.5)
    world.solver_iterations = 100  # or its joints give, which is an error and no setting
    for name in "all", "gravity", "force", "wind", "vortex", "drag":
        setattr(world.effector_weights, name, dice.pick(1, 1, 0.6))


def compare(seed, scene):
    """For each body: how far off it ends, as a share of what is allowed, and whether that is listed."""
    dice = Dice(seed)
    groups = [build(dice, APART * place) for place, build in enumerate((flying, thrown, sliding, joined, joined))]
    fields = [add_field(dice, 0).name] if dice.chance(0.6) else []
    set_up_world(dice, scene)
    bodies = [group[0] for group in groups]
    theirs = play(bodies)
    convert()
    listed = found("NOTE")
    bake()
    # Of a point on each body that is away from all of its axes, so that a turn counts too.
    theirs, ours = (poses @ (0.3, 0.3, 0.3, 1) for poses in (theirs, play(bodies)))
    travel = np.linalg.norm(np.diff(theirs, axis=0), axis=2).sum(axis=0)
    misses = np.linalg.norm(ours[-1] - theirs[-1], axis=1) / (0.05 + 0.1 * travel)
    return [(miss, not listed.isdisjoint([obj.name for obj in group] + fields)) for miss, group in zip(misses, groups)]


@pytest.mark.parametrize("seed", range(16))
def test_a_random_scene_ends_alike_or_the_difference_is_listed(scene, seed):
    outcomes = compare(seed, scene)
    assert all(miss < 1 or is_listed for miss, is_listed in outcomes), outcomes
    assert not any(is_listed for _, is_listed in (outcomes[0], outcomes[2])), "these two have no excuse"
