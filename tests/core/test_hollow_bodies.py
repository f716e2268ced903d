"""Bins, rooms and bricks keep their hollows."""

import itertools

import numpy as np
import pytest
from core_scenes import G, X, Z, ball, blocks_mesh, box_mesh, cube, drift, floor, path_of, run

from rigid_addon.core import Body, Shape


def open_bin(x, y, z, wall):
    """The top of its inner bottom is at z = 0."""
    lines = [(-size / 2 - wall, -size / 2, size / 2, size / 2 + wall) for size in (x, y)]
    return Shape.from_mesh(*blocks_mesh(*lines, (-wall, 0, z), lambda a, b, c: c < 0 or abs(a) + abs(b) > 1e-9))


def test_an_open_bin_has_no_lid():
    places = itertools.product((-0.12, -0.06, 0, 0.06, 0.12), (-0.03, 0.03), (0.28, 0.4))
    cubes = [Body(cube(0.05), place) for place in places]
    motion = run(5, *cubes, Body(open_bin(0.4, 0.3, 0.2, 0.005), passive=True))
    corners = np.array([path_of(motion, i, cube(0.05).vertices)[-1] for i in range(20)])
    assert motion.at_rest[-1].all()
    assert (abs(corners - 0.1 * Z) < np.array([0.2, 0.15, 0.1]) + 1e-4).all()


def test_a_loose_bin_holds_a_ball_and_is_dragged_along_by_it():
    bin_ = Body(open_bin(0.4, 0.3, 0.2, 0.01), mass=3)
    motion = run(1, bin_, Body(ball(0.05), 0.1 * Z, linear_velocity=2 * X, mass=1), gravity=0, friction=0)
    assert motion.momentum[-1] == pytest.approx(2 * X, abs=1e-5)
    assert motion.linear_velocities[-1, :, 0] == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("winding", [1, -1], ids=["outward", "inward"])
def test_a_closed_mesh_with_a_body_inside_is_a_room(winding):
    vertices, triangles = box_mesh(4, 4, 2.5)
    room = Body(Shape.from_mesh(vertices, triangles[:, ::winding]), 1.25 * Z, passive=True)
    motion = run(2, Body(cube(0.2), (0.3, -0.4, 0.6)), Body(cube(0.2), 3 * Z), room)
    assert motion.positions[:, 0, 2] == pytest.approx(np.maximum(0.6 - G / 2 * motion.times**2, 0.1), abs=1e-4)
    assert abs(motion.positions[:, 0, :2] - (0.3, -0.4)).max() < 1e-5
    assert motion.positions[-1, 1, 2] == pytest.approx(2.6, abs=1e-4), "its roof still carries"
    assert len(motion.overlaps) == 0


def test_a_body_that_stands_on_the_floor_of_a_room_is_inside_it():
    assert drift(run(1, Body(cube(0.2), (1.9, 0, 0.1)), Body(cube(4), 2 * Z, passive=True))) < 1e-5


def test_a_ball_stays_inside_a_round_room():
    motion = run(2, Body(ball(0.05), 0.4 * X), Body(ball(1), passive=True))
    assert np.linalg.norm(motion.positions[:, 0], axis=1).max() == pytest.approx(0.95, abs=0.01)


def test_a_body_partly_inside_a_solid_is_an_overlap_and_not_in_a_room():
    motion = run(2, Body(cube(0.2), 0.45 * Z), Body(cube(1), passive=True))
    assert motion.overlaps["depth"] == pytest.approx([0.15])
    assert motion.positions[-1, 0, 2] == pytest.approx(0.6, abs=1e-3)


def test_snug_toy_bricks_stand():
    stud, socket = 2.4, 2.42  # half widths, mm

    def filled(x, y, z):
        from_stud = max(abs(abs(x) - 8), abs(y))
        return from_stud < stud if z > 9.6 else z > 8 or from_stud > socket

    around = np.array([-socket, -stud, stud, socket])
    vertices, triangles = blocks_mesh((-16, *around - 8, *around + 8, 16), (-8, *around, 8), (0, 8, 9.6, 11.3), filled)
    brick = Shape.from_mesh(vertices / 1000, triangles)
    assert drift(run(10, *(Body(brick, 0.0096 * i * Z) for i in range(5)), floor(1))) < 5e-5
