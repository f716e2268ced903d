"""The lines that the viewport is given to draw. Drawing them needs a window."""

import bpy
import numpy as np
import pytest
from props import add, bake, corners, go_to, joint, select

from rigid_addon import solids
from rigid_addon.blender import compiling, overlay, readout
from rigid_addon.blender.overlay import bodies


@pytest.fixture(autouse=True)
def no_child_compiler(monkeypatch):
    monkeypatch.setattr(compiling, "is_done", lambda: True)  # a test compiles in its own process


def drawn(*selected):
    """Points in the world by meaning, once the timers have done what drawing asked of them."""
    select(*selected)
    list(overlay.sketch(bpy.context))
    readout.catch_up()
    list(overlay.sketch(bpy.context))
    while bodies._wanted:
        bodies.make_outlines()
    lines = {}
    for stroke in overlay.sketch(bpy.context):
        m = np.array(stroke.to_world)
        lines.setdefault(stroke.meaning, []).extend(stroke.points @ m[:3, :3].T + m[:3, 3])
    return {meaning: np.array(points) for meaning, points in lines.items()}


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_mirrored_box_with_its_origin_aside_shows_its_edges_centre_and_axes(scene, unit):
    scene.unit_settings.scale_length = unit
    box = add("Box", solids.cube(1).shifted((2, 0, 0)), at=(1, 2, 3))
    box.scale, box.rotation_euler = (-1, 2, 3), (0.3, 0.5, 0.7)
    lines, vertices = drawn(box), corners(box, 1)
    assert len(lines["collider"]) == 2 * 12
    assert np.linalg.norm(lines["collider"][:, None] - vertices, axis=2).min(axis=1).max() < 1e-5
    assert lines["centre of mass"].mean(axis=0) == pytest.approx(vertices.mean(axis=0), abs=1e-3)
    axes = lines["principal axis"][1::2] - lines["principal axis"][::2]
    along_edges = np.abs(axes @ np.array(box.rotation_euler.to_matrix()))
    assert along_edges.sum(axis=0) == pytest.approx(1.3 * np.array([1, 2, 3]), abs=1e-4)


def test_the_collider_of_a_ring_has_its_hole_unless_it_is_a_hull():
    ring = add("Ring", solids.ring(1, 0.2))
    assert np.linalg.norm(drawn(ring)["collider"], axis=1).min() == pytest.approx(0.8, abs=0.03)
    ring.koma.shape = "CONVEX_HULL"
    assert np.linalg.norm(drawn(ring)["collider"], axis=1).min() > 0.99


def test_arrows_show_the_start_velocity_and_the_sense_of_the_spin(scene):
    cube = add("Cube", solids.cube(0.2).shifted((1, 0, 0)), linear_velocity=(0, 4, 0), angular_velocity=(0, 0, -5))
    lines = drawn(cube)
    assert lines["velocity"][:2] == pytest.approx(np.array([(1, 0, 0), (1, 1, 0)]), abs=1e-6)
    _, tip, first, second = lines["spin"][:4] - (1, 0, 0)
    assert tip[2] < 0
    assert np.cross(first, second)[2] < 0
    bake()
    go_to(10)
    assert "velocity" not in drawn(cube)


def test_a_hinge_shows_its_sector_and_a_slider_its_rail():
    cube = add("Cube")
    hinge = joint("HINGE", cube, use_angular_limits=True, angular_lower=-0.5, angular_upper=2)
    x, y, _ = drawn(hinge)["angular_z"].T
    assert (np.arctan2(y, x).min(), np.arctan2(y, x).max()) == pytest.approx((-0.5, 2), abs=1e-6)
    slider = joint("SLIDER", cube, at=(0, 0, 1), use_limits=True, lower=-0.25, upper=0.5)
    slider.rotation_euler.y, slider.scale = -np.pi / 2, (3, 3, 3)
    z = drawn(slider)["linear_x"][:, 2]
    assert (z.min(), z.max()) == pytest.approx((0.75, 1.5), abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "meanings"),
    [
        ("FIXED", "arm"),
        ("BALL", "arm angular_x angular_y angular_z"),
        ("PISTON", "arm linear_x angular_x"),
        ("SPRING", "arm linear_x linear_y linear_z"),
        ("ROPE", "span"),
        ("GENERIC", "arm angular_y"),
    ],
)
def test_each_kind_of_joint_shows_its_freedoms(kind, meanings):
    empty = joint(kind, add("Cube"), at=(0, 0, 1))
    empty.koma_joint.angular_y.mode = "LIMITED"
    assert set(drawn(empty)) == set(meanings.split())
    empty.koma_joint.body_a = None
    assert set(drawn(empty)) == set(meanings.split()) - {"arm", "span"}


def test_nothing_is_drawn_when_switched_off_or_scaled_to_nothing(scene):
    cube = add("Cube", linear_velocity=(1, 0, 0))
    assert drawn(cube)
    scene.koma.show_starts, cube.scale.x = False, 0
    assert not drawn(cube)
    scene.koma.show_shapes, cube.scale.x = False, 1
    assert not drawn(cube)
