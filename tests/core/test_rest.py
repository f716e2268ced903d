"""Bodies that should stand, and bodies that should not."""

import itertools

import numpy as np
import pytest
from core_scenes import (
    X,
    Y,
    Z,
    angle_about,
    ball,
    box,
    cube,
    cylinder,
    degrees_between,
    drift,
    floor,
    matrix,
    path_of,
    pebble,
    run,
    sheet,
    turn,
    world_of,
)

from rigid_addon.core import Body


def tower(count, size, seed=0, base=(0, 0, 0)):
    random = np.random.default_rng(seed)
    places = [size * np.array([*random.uniform(-0.04, 0.04, 2), i + 0.5]) for i in range(count)]
    return [Body(cube(size), base + place, turn(Z, random.uniform(-30, 30))) for place in places]


@pytest.mark.parametrize(("count", "size"), [(25, 0.15), (12, 0.003), (12, 30.0)])
def test_a_careless_tower_stands_and_falls_asleep(count, size):
    motion = run(10, *tower(count, size), floor(20 * size))
    assert drift(motion) < 0.005 * size
    assert motion.at_rest[-1].all()


def test_a_pyramid_stands():
    bricks = [(0.21 * (i + row / 2), 0, 0.05 + 0.1 * row) for row in range(10) for i in range(10 - row)]
    assert drift(run(4, *(Body(box(0.2, 0.1, 0.1), place) for place in bricks), floor())) < 2e-4


@pytest.mark.parametrize("densities", [(8, 8000), (8, 8, 8, 8000), (8000, 8, 8000, 8, 8000), (5, 50, 500, 5000)])
def test_light_bodies_carry_ones_a_thousand_times_as_heavy(densities):
    stack = [Body(cube(0.3), (0.02 * (i % 2), 0, 0.15 + 0.3 * i), density=d) for i, d in enumerate(densities)]
    assert drift(run(5, *stack, floor())) < 3e-4


def test_a_heavy_body_dropped_on_a_light_one_does_not_crush_it():
    motion = run(2, Body(cube(0.25), 0.125 * Z, mass=0.5), Body(cube(0.25), (0.03, 0.02, 0.9), mass=500), floor())
    assert motion.positions[:, 0, 2].min() > 0.125 - 5e-4
    assert motion.positions[-1, :2] == pytest.approx(np.array([(0, 0, 0.125), (0.03, 0.02, 0.375)]), abs=5e-4)


@pytest.mark.parametrize(("height", "seconds"), [(0.5, 6), (40, 40)])
@pytest.mark.parametrize("past_balance", [0.01, -0.01])
def test_a_body_that_slowly_starts_to_topple_is_not_put_to_sleep(height, seconds, past_balance):
    tilt = turn(Y, np.degrees(np.arctan(0.2)) + past_balance)
    post = Body(box(height / 5, height / 5, height), matrix(tilt) @ (-height / 10, 0, height / 2), tilt)
    motion = run(seconds, post, floor(10 * height), friction=1)
    lean = np.degrees(angle_about(Y, motion.rotations[:, 0]))
    if past_balance > 0:
        assert lean[-1] == pytest.approx(90, abs=0.1)
    else:  # it falls back, and may rock from edge to edge for a long time
        assert lean.min() < 0.1
        assert abs(lean[-24:]).max() < 9


@pytest.mark.parametrize(("overhang", "stands"), [(0.97, True), (1.03, False)])
def test_a_harmonic_stack_stands_just_as_far_as_statics_allows(overhang, stands):
    reach = np.cumsum([0, *(overhang * 0.3 / n for n in range(5, 0, -1))])
    planks = [Body(box(0.6, 0.2, 0.04), (x, 0, 0.02 + 0.04 * i)) for i, x in enumerate(reach)]
    moved = drift(run(5, *planks, floor()))
    assert moved < 5e-4 if stands else moved > 0.1


def test_sizes_from_two_millimetres_to_fifty_metres_share_a_scene():
    sizes = np.array([50, 4, 0.3, 0.025, 0.002])
    heights = np.cumsum(sizes) - sizes / 2
    stack = [Body(cube(s), (z + lift) * Z) for s, z, lift in zip(sizes, heights, np.cumsum(0.02 * sizes))]
    rested = run(4, *stack, floor(400)).positions[-1, :5]
    gaps = np.diff(rested[:, 2], prepend=0) - np.diff(heights, prepend=0)
    assert (abs(gaps) < 0.005 * sizes).all()
    assert (abs(np.diff(rested[:, :2], axis=0)).max(axis=1) < 0.1 * sizes[1:]).all()


def test_ten_kilometres_from_the_origin_nothing_changes():
    def scene(base):
        table = Body(box(2, 2, 0.1), base - 0.05 * Z, passive=True)
        return run(2, *tower(6, 0.01, base=base), Body(cube(0.01), base + 0.1 * X + 0.03 * Z, turn(X, 20)), table)

    far = np.array([8000.0, -6000, 500])
    assert scene(far).positions - far == pytest.approx(scene(np.zeros(3)).positions, abs=1e-5)


@pytest.mark.parametrize("thickness", [0.002, 0.0002])
def test_thin_plates_fall_into_a_pile_in_order(thickness):
    plates = [Body(box(0.3, 0.2, thickness), (0.01 * i, 0, 0.02 + 0.02 * i), turn(Z, 17 * i)) for i in range(6)]
    motion = run(2, *plates, Body(sheet(3, 4), passive=True))
    assert motion.positions[-1, :6, 2] / thickness == pytest.approx(np.arange(6) + 0.5, abs=0.1)


def test_a_sheet_of_no_thickness_lies_on_the_floor_and_carries_a_box():
    motion = run(2, Body(sheet(0.5), 0.1 * Z, turn(X, 10)), Body(cube(0.1), 0.4 * Z), floor())
    assert motion.positions[-1, :2, 2] == pytest.approx([0, 0.05], abs=1e-3)


def test_props_rest_on_a_triangle_mesh_desk_with_no_gap():
    random = np.random.default_rng(5)
    shapes = [pebble(random, random.uniform(0.03, 0.1)) for _ in range(10)]
    props = [Body(s, (0.3 * (i % 5) - 0.6, 0.4 * (i // 5), 0.95), random.normal(size=4)) for i, s in enumerate(shapes)]
    motion = run(5, *props, Body(sheet(3, 12), 0.75 * Z, passive=True))
    lowest = [path_of(motion, i, shape.vertices)[-1, :, 2].min() for i, shape in enumerate(shapes)]
    assert lowest == pytest.approx([0.75] * 10, abs=1e-4)


def test_stacked_cylinders_close_their_gaps():
    motion = run(3, *(Body(cylinder(0.03, 0.02), (0.011 + 0.021 * i) * Z) for i in range(3)), floor())
    assert motion.positions[-1, :3, 2] == pytest.approx([0.01, 0.03, 0.05], abs=5e-5)


@pytest.mark.parametrize("material", [{}, {"friction": 100, "linear_damping": 0.99, "angular_damping": 0.99}])
def test_a_box_that_is_called_settled_lies_flat(material):
    random = np.random.default_rng(7)
    places = itertools.product(range(-7, 8), range(-5, 5), [0.3])
    boxes = [Body(box(0.16, 0.06, 0.21), place, random.normal(size=4)) for place in places]
    settled = world_of(*boxes, floor(), **material).settle(time_limit=10)
    resting = np.setdiff1d(range(150), settled.unsettled)
    assert len(resting) > 140
    assert abs(matrix(settled.rotations[resting])[:, 2]).max(axis=1).min() > np.cos(np.radians(0.1))


def test_boxes_placed_right_on_a_shelf_do_not_hop():
    boxes = [Body(box(0.06, 0.04, 0.12), (0.09 * i - 0.4, 0.013 * i, 0.06)) for i in range(10)]
    assert drift(run(10, *boxes, Body(sheet(1.2, 7), passive=True))) < 1e-5


@pytest.mark.parametrize("gravity", [0, 9.81])
def test_a_cube_cut_into_touching_octants_stays_put(gravity):
    octants = [Body(cube(0.5), p) for p in itertools.product((-0.25, 0.25), (-0.25, 0.25), (0.25, 0.75))]
    motion = run(10, *octants, floor(), gravity=gravity)
    assert drift(motion) < 5e-5
    assert len(motion.overlaps) == 0


@pytest.mark.parametrize("shape", [cube(0.1), ball(0.05)], ids=["cubes", "balls"])
def test_overlapping_bodies_are_reported_and_part_without_being_thrown(shape):
    world = world_of(Body(shape), Body(shape, 0.08 * X), Body(shape, X), gravity=0, restitution=1)
    motion = world.simulate(72)
    assert world.overlaps() == [(0, 1, pytest.approx(0.02, abs=1e-6))]
    assert motion.overlaps.tolist() == world.overlaps()
    assert motion.kinetic_energy.max() < 1e-9
    assert np.linalg.norm(motion.positions[-1, 1] - motion.positions[-1, 0]) == pytest.approx(0.1, abs=1e-3)


def test_a_body_sunk_in_the_floor_rises_no_higher_than_the_surface():
    heights = run(3, Body(cube(0.4), 0.05 * Z), floor(), restitution=0.8).positions[:, 0, 2]
    assert heights.max() < 0.2 + 1e-3
    assert heights[-1] == pytest.approx(0.2, abs=2e-4)


def test_a_sleeping_tower_wakes_as_a_whole_when_it_is_hit():
    shot = Body(ball(0.1), (-18, 0, 0.1), linear_velocity=6 * X, density=8000, friction=0)
    motion = run(5, *tower(4, 0.2), shot, floor(80))
    assert motion.at_rest[60, :4].all()
    assert motion.positions[-1, 3, 2] < 0.55


def test_dominoes_fall_in_turn():
    first = Body(box(0.01, 0.03, 0.06), 0.0304 * Z, turn(Y, 13))
    others = [Body(box(0.01, 0.03, 0.06), (0.04 * i, 0, 0.03)) for i in range(1, 20)]
    motion = run(3, first, *others, floor(), friction=0.35, fps=60)
    fallen = degrees_between(motion.rotations[:, :20], turn(Y, 0)) > 30
    assert fallen[-1].all()
    assert (np.diff(fallen.argmax(axis=0)) > 0).all()
