"""The public names, and what bad arguments are told."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from core_scenes import X, box_mesh, cube, world_of

from rigid_addon import core
from rigid_addon.core import Axis, Body, Field, Joint, Keyed, Track, World, limits

ARGUMENTS = {
    "Keyed": "frames values",
    "Track": "frames positions rotations",
    "Body": "shape position rotation linear_velocity angular_velocity density mass friction restitution "
    "rolling_friction linear_damping angular_damping passive name groups glue track release_frame waits_for_hit "
    "deformation",
    "Crowd": "shapes positions rotations shape_numbers scales name fracture target settings",
    "Pour": "shapes count vertices triangles frame_start frame_end position rotation track deformation size_spread "
    "seed name settings",
    "Fracture": "pattern pieces strength seed zone grain",
    "Past": "positions rotations linear_velocities angular_velocities lifetimes broken_joints impacts subframes",
    "Piece": "body parent root vertices triangles sources",
    "Axis": "low high stiffness damping motor_speed motor_force",
    "Joint": "kind body_a body_b position rotation stiffness damping angular_stiffness angular_damping limits "
    "angular_limits motor_speed motor_force position_b length axes break_force break_torque break_impulse collide name",
    "Field": "kind strength position rotation track linear_drag quadratic_drag inflow inverse_square size seed shape "
    "falloff z_direction falloff_power min_distance max_distance radial_power radial_min radial_max name",
    "World": "gravity step_size time_scale",
    "Motion": "times positions rotations linear_velocities angular_velocities at_rest gravity names masses "
    "centers_of_mass inertias impacts subframes overlaps broken_joints failed timings",
    "Settled": "positions rotations unsettled time",
    "Hit": "body point normal distance",
    "compile_kernels": "progress",
    "run_batch": "worlds run executor make progress total in_flight",
}
MEMBERS = {
    "Shape": "from_mesh volume center_of_mass inertia",
    "World": "add overlaps start simulate recording settle settling",
    "Motion": "energy kinetic_energy momentum angular_momentum track save load until",
    "Recording": "motion",
    "Settling": "settled",
    "Simulation": "step positions rotations linear_velocities angular_velocities at_rest ray_cast grab drag release",
}


def test_the_public_names_stay():
    assert set(core.__all__) == {"DEFAULT_STEP_SIZE", *ARGUMENTS, *MEMBERS}
    for name, arguments in ARGUMENTS.items():
        released, present = arguments.split(), list(inspect.signature(getattr(core, name)).parameters.values())
        assert [each.name for each in present[: len(released)]] == released
        assert all(each.default is not each.empty for each in present[len(released) :]), "an addition must be optional"
    for name, members in MEMBERS.items():
        assert set(members.split()) <= set(dir(getattr(core, name)))


def test_the_core_never_imports_blender():
    script = """
import importlib, pkgutil, sys
sys.modules.update(bpy=None, mathutils=None, bmesh=None)
from rigid_addon import core
for module in pkgutil.walk_packages(core.__path__, "rigid_addon.core."):
    importlib.import_module(module.name)
core.compile_kernels()
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], timeout=300).returncode == 0


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("shape", box_mesh(1, 1, 1)),
        ("position", (0, np.nan, 0)),
        ("position", (1, 2)),
        ("position", "abc"),
        ("rotation", (0, 0, 0, 0)),
        ("rotation", np.eye(4)),
        ("linear_velocity", 3),
        ("angular_velocity", (np.inf, 0, 0)),
        ("density", 0),
        ("mass", -1),
        ("friction", -0.1),
        ("friction", "high"),
        ("restitution", 1.1),
        ("rolling_friction", np.nan),
        ("linear_damping", -1),
        ("angular_damping", np.inf),
        ("groups", 1.5),
        ("glue", -5),
        ("track", [(0, 0, 0)]),
        ("release_frame", np.nan),
        ("deformation", Keyed([0], np.zeros((1, 8, 3)))),
    ],
)
def test_a_bad_body_is_named_with_the_argument_at_fault(argument, value):
    with pytest.raises(ValueError, match=f'^Body "Crate": {argument} '):
        Body(**{"shape": cube(1), "name": "Crate", argument: value})


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"kind": "WELD"}, "kind"),
        ({"body_a": None}, "body_a is missing"),
        ({"body_a": -1}, "body_a"),
        ({"body_b": 2}, "body_b is not in this world"),
        ({"body_b": Body(cube(1))}, "body_b is not in this world"),
        ({"body_b": 0}, "the same body"),
        ({"kind": "ROPE"}, "position_b"),
        ({"kind": "GENERIC", "axes": [Axis()] * 5}, "axes"),
        ({"angular_limits": (1, -1)}, "angular_limits"),
        ({"stiffness": -1}, "stiffness"),
        ({"break_force": np.nan}, "break_force"),
        ({"motor_speed": Keyed([0], [X])}, "motor_speed"),
    ],
)
def test_a_bad_joint_is_named_with_its_fault(settings, complaint):
    world = world_of(Body(cube(1)), Body(cube(1), 2 * X))
    with pytest.raises(ValueError, match=f'^Joint "Door": .*{complaint}'):
        world.add(Joint(**{"kind": "HINGE", "body_a": 0, "name": "Door"} | settings))
    assert world.joints == []


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda: World(gravity=-9.81), "gravity"),
        (lambda: World(gravity=Keyed([0], [1])), "gravity"),
        (lambda: World(step_size=0), "step_size"),
        (lambda: World(step_size=1), "step_size"),
        (lambda: World(time_scale=Keyed([0, 1], [1, -1])), "time_scale"),
        (lambda: World().add(cube(1)), "item"),
        (lambda: World().simulate(0), "frames"),
        (lambda: World().simulate(2.5), "frames"),
        (lambda: World().simulate(5, fps=0), "fps"),
        (lambda: World().settle(-1), "time_limit"),
        (lambda: World().start().step(-1), "seconds"),
        (lambda: World().start().ray_cast(X, (0, 0, 0)), "direction"),
        (lambda: Keyed([1, 1], [0, 0]), "frames"),
        (lambda: Keyed([0, 1], [0]), "values"),
        (lambda: Keyed([0], [np.nan]), "values"),
        (lambda: Track([0], [(0, 0)], [(1, 0, 0, 0)]), "positions"),
        (lambda: Track([0], [X], [(0, 0, 0, 0)]), "rotations"),
        (lambda: Axis(1, 0), "low and high"),
        (lambda: Field("MAGNET", name="Pull"), 'Field "Pull": kind'),
        (lambda: Field("TURBULENCE", size=0), "Field: size"),
        (lambda: Body(cube(1), passive=True, deformation=Keyed([0], np.zeros((1, 5, 3)))), "Body: deformation"),
    ],
)
def test_other_bad_arguments_are_named(call, argument):
    with pytest.raises(ValueError, match=f"^{argument} "):
        call()


def test_a_setting_changed_on_a_world_is_checked_before_a_run():
    world = World()
    world.step_size = -1
    with pytest.raises(ValueError, match="step_size"):
        world.simulate(2)


@pytest.mark.parametrize("order", [[0], [0, 0], [1, 2], [-1, 0], [0.5, 1], "ab", 3, [[0, 1]]])
def test_an_order_must_hold_each_body_once(order):
    world = world_of(Body(cube(1)), Body(cube(1), 2 * X))
    world.order = order
    with pytest.raises(ValueError, match=r"^order "):
        world.simulate(2)


def test_runs_past_the_limits_are_refused_before_any_work():
    crowd = world_of(*(Body(cube(0.5), i * X) for i in range(100)))
    with pytest.raises(ValueError, match="poses"):
        crowd.recording(limits.MAX_POSES // 100 + 1)
    with pytest.raises(ValueError, match="steps"):
        World(step_size=limits.MIN_STEP_SIZE).recording(10_000)
    with pytest.raises(ValueError, match="steps"):
        World().settle(1e9)
    with pytest.raises(ValueError, match="steps"):
        World().start().step(1e9)


def test_a_world_refuses_one_body_too_many_and_the_same_body_twice(monkeypatch):
    monkeypatch.setattr(core.world, "MAX_BODIES", 2)
    body = Body(cube(1), name="Crate")
    with pytest.raises(ValueError, match='"Crate" is in this world already'):
        world_of(body, body)
    with pytest.raises(ValueError, match="at most 2 bodies"):
        world_of(*(Body(cube(1)) for _ in range(3)))
