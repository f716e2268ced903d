"""Bodies on smooth surfaces move as they would on the curves that the meshes were sampled from."""

from dataclasses import replace

import numpy as np
import pytest
from core_scenes import (
    G,
    X,
    Y,
    Z,
    angle_about,
    ball,
    box,
    capsule,
    compose,
    cube,
    cylinder,
    drift,
    floor,
    integrate,
    lathe_mesh,
    matrix,
    pen,
    run,
    sheet,
    sheet_mesh,
    turn,
    world_of,
)
from smooth_scenes import bevelled_box, bowl, globe, points_on, smooth, strip, torus, wheel

from rigid_addon import solids
from rigid_addon.core import Body, Keyed
from rigid_addon.core.state.constants import SMOOTH_TURN


def energy_drift(motion):
    return np.ptp(motion.energy) / motion.kinetic_energy.max()


@pytest.mark.parametrize("start", [0.5, 0.85])
def test_a_marble_on_a_cycloid_takes_the_same_time_from_any_height(start):
    """The track lies one radius under Huygens's curve, of which it takes 20 faces."""
    size, radius, angles = 0.15, 0.02, np.linspace(-1.2, 1.2, 21)

    def place(angle, depth):
        normal = np.array([-np.sin(angle), 0 * angle, np.cos(angle)])
        return size * np.array([2 * angle + np.sin(2 * angle), 0 * angle, 1 - np.cos(2 * angle)]) - depth * normal

    track = Body(smooth(strip(*place(angles, radius)[::2])), passive=True)
    motion = run(4, Body(ball(radius), place(start, 0)), track, fps=60, friction=1)
    along = np.sqrt(motion.positions[:, 0, 2].clip(0) / (2 * size)) * np.sign(motion.positions[:, 0, 0])
    assert along == pytest.approx(np.sin(start) * np.cos(np.sqrt(G / (4 * size * 1.4)) * motion.times), abs=0.02)
    assert energy_drift(motion) < 0.005


def test_a_ball_leaves_a_smooth_hill_where_it_would_leave_the_curve():
    """Without friction, at two thirds of the radius."""
    angles = np.radians(np.linspace(-80, 80, 21))
    hill = Body(smooth(strip(np.sin(angles), np.cos(angles))), passive=True)
    motion = run(1.6, Body(ball(0.05), 1.05 * Z, linear_velocity=0.05 * X), hill, fps=240, friction=0)
    distances = np.linalg.norm(motion.positions[:, 0], axis=1)
    assert abs(distances[motion.positions[:, 0, 2] > 0.7] - 1.05).max() < 1e-4
    assert motion.linear_velocities[-1, 0, 0] == pytest.approx(2 / 3 * np.sqrt(2 / 3 * G * 1.05), rel=2e-3)


def egg_profile(angle):
    """From its support function h, which is no quadric's: the height of its origin, and two derivatives."""
    return (
        0.02 - 0.002 * np.cos(2 * angle) + 0.0006 * np.cos(3 * angle),
        0.004 * np.sin(2 * angle) - 0.0018 * np.sin(3 * angle),
        0.008 * np.cos(2 * angle) - 0.0054 * np.cos(3 * angle),
    )


def test_a_roly_poly_rocks_as_its_profile_says():
    """A solid of revolution about z, whose lowest point at a tilt θ is h down and h' to the side."""
    tilts = np.linspace(0, np.pi, 17)
    h, slope, _ = egg_profile(tilts)
    radii, heights = h * np.sin(tilts) + slope * np.cos(tilts), slope * np.sin(tilts) - h * np.cos(tilts)
    shape = smooth(lathe_mesh(heights[0], list(zip(radii, heights))[1:-1], heights[-1]))
    offset, start = shape.center_of_mass[2], 0.5

    def rate(state):
        angle, speed = state
        height, slope, bend = egg_profile(angle) + offset * np.array([np.cos(angle), -np.sin(angle), -np.cos(angle)])
        return np.array(
            [speed, -slope * (G + (height + bend) * speed**2) / (shape.inertia[1, 1] + height**2 + slope**2)]
        )

    motion = run(1.5, Body(shape, egg_profile(start)[0] * Z, turn(Y, np.degrees(start))), floor(4), fps=60, friction=1)
    assert angle_about(Y, motion.rotations[:, 0]) == pytest.approx(
        integrate(rate, (start, 0), motion.times)[:, 0], abs=0.03
    )


@pytest.mark.parametrize("ground", ["slab", "triangles", "tiles"])
def test_a_tyre_rolls_down_a_slope_without_a_bump(ground):
    tiles = [Body(box(0.4, 2, 0.2), (0.4 * i, 0, -0.1), passive=True) for i in range(-1, 8)]
    ground = {"slab": [floor()], "triangles": [Body(sheet(8, 23), passive=True)], "tiles": tiles}[ground]
    gravity = matrix(turn(Y, -10)) @ (-G * Z)
    motion = run(2, Body(smooth(torus(0.25, 0.05)), 0.3 * Z, turn(X, 90)), *ground, gravity=gravity)
    acceleration = gravity[0] / (1 + (0.25**2 + 0.75 * 0.05**2) / 0.3**2)
    assert motion.linear_velocities[:, 0, 0] == pytest.approx(acceleration * motion.times, abs=0.01)
    assert motion.positions[:, 0, 2] == pytest.approx(0.3, abs=1e-4)


def test_a_tapered_cup_rolls_round_the_tip_of_its_cone():
    """On a line of contact between two rims, both of 16 sides."""
    half_angle = np.arctan(0.25)
    cone = smooth(lathe_mesh(0.1, [(0.025, 0.1), (0.05, 0.2)], 0.2, 16))
    lying = turn(Y, 90 - np.degrees(half_angle))
    velocity = np.cross(-5 * X, matrix(lying) @ cone.center_of_mass)
    motion = run(3, Body(cone, rotation=lying, linear_velocity=velocity, angular_velocity=-5 * X), floor(4), friction=1)
    assert abs(motion.positions[:, 0]).max() < 2e-3
    assert energy_drift(motion) < 0.03


@pytest.mark.parametrize("rider", [cube(0.04), smooth(globe((0.03, 0.025, 0.02)))], ids=["die", "pebble"])
def test_a_body_that_slides_in_a_bowl_keeps_its_energy(rider):
    tilt = turn(Y, 30)
    place = 0.3 * Z - matrix(tilt) @ (0.279 * Z)
    motion = run(3, Body(rider, place, tilt), Body(smooth(bowl(0.3, 0.02)), passive=True), friction=0)
    assert np.ptp(motion.energy[3:]) < 0.03 * motion.kinetic_energy.max()


def test_a_marble_in_a_free_bowl_keeps_the_energy_of_both():
    dish = Body(smooth(bowl(0.1, 0.005)), 0.005 * Z)
    marble = Body(ball(0.02), 0.105 * Z - matrix(turn(Y, 25)) @ (0.08 * Z))
    motion = run(3, marble, dish, floor(4), friction=1)
    assert np.ptp(motion.rotations[:, 1, 2]) > 0.02
    assert energy_drift(motion) < 0.03


def test_a_marble_circles_inside_a_smooth_globe():
    lean, reach = np.radians(60), 0.28
    start = reach * np.array([np.sin(lean), 0, -np.cos(lean)])
    marble = Body(ball(0.02), start, linear_velocity=np.sqrt(G * start[0] * np.tan(lean)) * Y)
    motion = run(3, marble, Body(smooth(globe(0.3, 32)), passive=True), friction=0)
    assert motion.positions[:, 0, 2] == pytest.approx(start[2], abs=2e-3)


def test_a_surface_that_bends_into_a_bowl_is_smooth_as_it_does():
    vertices, triangles = sheet_mesh(0.8, 10)
    bent = vertices + np.outer(1 - np.sqrt(1 - (vertices**2).sum(axis=1)), Z)
    cloth = Body(smooth((vertices, triangles)), passive=True, deformation=Keyed([0, 24], np.array([vertices, bent])))
    motion = run(5, Body(ball(0.03), (0.2, 0.05, 0.03)), cloth, friction=1)
    assert np.linalg.norm(motion.positions[30:, 0] - Z, axis=1) == pytest.approx(0.97, abs=5e-5)
    assert np.ptp(motion.energy[30:]) < 0.005 * motion.kinetic_energy.max()


@pytest.mark.parametrize("speed", [5, 60])
def test_a_fast_ball_follows_a_quarter_pipe_up(speed):
    angles = np.radians(np.linspace(0, 90, 13))
    pipe = smooth(strip([-3, *(0.5 * np.sin(angles))], [0, *(0.5 - 0.5 * np.cos(angles))]))
    motion = run(0.7, Body(ball(0.03), (-2, 0, 0.03), linear_velocity=speed * X), Body(pipe, passive=True), friction=0)
    velocity = motion.linear_velocities[-1, 0]
    assert abs(velocity[0]) < SMOOTH_TURN / 2 * speed  # the lip is passed within an interval
    assert motion.energy[-1] == pytest.approx(motion.energy[0], rel=0.03)


def test_eulers_disc_keeps_its_tilt():
    radius, half, lean = 0.05, 0.002, turn(Y, 15)
    disc, axis = cylinder(radius, 2 * half), matrix(lean) @ Z
    arm = matrix(lean) @ (radius, 0, -half)  # with the centre still, it turns about this line
    precession = np.linalg.solve(np.array([Z, axis]).T[::2], arm[::2])[0]
    momentum = matrix(lean) @ disc.inertia @ matrix(lean).T @ arm
    spin = arm * np.sqrt(-G * arm[0] / (precession * momentum[0]))
    motion = run(3, Body(disc, -arm[2] * Z, lean, angular_velocity=spin), floor(4), friction=1)
    assert np.degrees(np.arccos(matrix(motion.rotations[:, 0])[:, 2, 2])) == pytest.approx(15, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_bevelled_boxes_stack_as_faceted_ones_do(seed):
    random, shape = np.random.default_rng(seed), smooth(bevelled_box(0.2, 0.02))
    stack = [Body(shape, (*random.uniform(-0.01, 0.01, 2), 0.1 + 0.2 * i), turn(Z, 7 * i)) for i in range(10)]
    motion = run(2, *stack, floor())
    assert drift(motion) < 5e-5 and motion.at_rest[-1].all()


@pytest.mark.parametrize(
    ("mesh", "rotation", "height"),
    [(torus(0.25, 0.05), turn(X, 0), 0.05), (lathe_mesh(-0.2, [(0.1, -0.2), (0.1, 0.2)], 0.2, 14), turn(X, 90), 0.1)],
    ids=["a tyre lying down", "a barrel on its side"],
)
def test_a_line_of_contact_comes_to_rest(mesh, rotation, height):
    motion = run(2, Body(smooth(mesh), (height + 0.01) * Z, rotation), floor(), rolling_friction=0.01)
    assert motion.positions[-1, 0] == pytest.approx(height * Z, abs=3e-4) and motion.at_rest[-1].all()


@pytest.mark.parametrize(("sides", "width", "lean"), [(12, 0.2, 15), (14, 0.3, 6), (15, 0.1, 3)])
def test_a_narrow_wheel_stays_on_its_tread(sides, width, lean):
    motion = run(4, Body(smooth(wheel(sides, width)), Z, compose(turn(X, 90), turn(Z, lean))), floor())
    assert abs(matrix(motion.rotations[:, 0])[:, 2, 2]).max() < 1e-3


def random_solid(random):
    sides, stretch = int(random.integers(14, 40)), random.uniform(0.5, 1, 3)
    lumpy, triangles = globe(1.0, 2 * (sides // 2 + 3))
    lumpy = lumpy * (1 + 0.12 * np.sin(lumpy @ random.normal(size=(3, 1)) * 1.5))
    meshes = [(lumpy, triangles), wheel(sides, random.uniform(0.2, 3), random.uniform(0.4, 0.95))]
    meshes += [
        lathe_mesh(0, [(1, 0)], random.uniform(1, 4), sides),
        torus(0.7, 0.3),
        bevelled_box(2, 0.3),
        bowl(1, 0.1),
    ]
    mesh = meshes[random.integers(len(meshes))]
    vertices, triangles = mesh if isinstance(mesh, tuple) else (mesh.vertices, mesh.triangles)
    return smooth((0.1 * vertices * stretch, triangles))


@pytest.mark.parametrize("seed", range(16))
def test_a_tumbling_solid_gains_no_energy_and_ends_on_its_smooth_surface(seed):
    random = np.random.default_rng(seed)
    shape = random_solid(random)
    body = Body(shape, 0.5 * Z, random.normal(size=4), angular_velocity=random.normal(size=3) * 5)
    motion = run(5, body, floor(100), rolling_friction=0.02, restitution=0.2)
    lowest = (matrix(motion.rotations[:, 0])[:, 2] @ points_on(shape).T).min(axis=1) + motion.positions[:, 0, 2]
    assert (motion.energy - np.minimum.accumulate(motion.energy)).max() < 0.002 * motion.energy[0]
    assert lowest.min() > -1e-3 and abs(lowest[-1]) < 1e-4


def test_a_faceted_ring_that_tumbles_rolls_on_to_its_next_corner_without_dipping():
    mesh, dips = torus(0.07, 0.03), []
    shape = smooth(mesh, smooth=False)
    for seed in range(12):
        random = np.random.default_rng(seed)
        ring = Body(shape, 0.2 * Z, random.normal(size=4), angular_velocity=10 * random.normal(size=3))
        motion = run(1, ring, Body(sheet(20), passive=True), fps=60)
        dips.append(-(motion.positions[:, 0, 2:] + matrix(motion.rotations[:, 0])[:, 2] @ shape.vertices.T).min())
    assert np.mean(dips) < 0.1 * SMOOTH_TURN**2 / 8  # the sag of the arc that it turns through in an interval


def test_an_egg_rocks_over_a_fine_pole():
    motion = run(3, Body(smooth(globe((1, 0.8, 0.6), 160)), 0.61 * Z, turn(Y, 10)), floor(), friction=1)
    assert np.ptp(motion.energy[2:]) < 0.02 * motion.kinetic_energy.max()


ARC = np.radians(np.linspace(-90, 90, 17))
PIPE, COARSE_PIPE = (strip(radius * np.sin(ARC), -radius * np.cos(ARC)) for radius in (0.5, 5))
TRACKS = {
    "in two halves": [strip(0.5 * np.sin(half), -0.5 * np.cos(half)) for half in (ARC[:9], ARC[8:])],
    "joined to a coarse one": [(np.vstack([PIPE[0], COARSE_PIPE[0] + Y]), np.vstack([PIPE[1], COARSE_PIPE[1] + 34]))],
}


@pytest.mark.parametrize("name", TRACKS)
def test_a_marble_keeps_its_energy_in_a_half_pipe(name):
    marble = Body(ball(0.03), matrix(turn(Y, 60)) @ (-0.47 * Z))
    assert energy_drift(run(4, marble, *(Body(smooth(mesh), passive=True) for mesh in TRACKS[name]), friction=2)) < 0.01


def test_a_floor_with_a_ramp_stays_flat_while_it_deforms():
    vertices, triangles = strip([-3, 0, 3], [0, 0, 1], 4)
    ground = Body(smooth((vertices, triangles)), passive=True, deformation=Keyed([0, 24], [vertices, vertices * 1.01]))
    assert run(1.5, Body(cube(1), (-1.5, 0, 0.5)), ground).positions[-1, 0, 2] == pytest.approx(0.5, abs=1e-4)


def test_a_bowl_rests_in_a_bowl():
    lower, upper = Body(smooth(bowl(0.1, 0.01)), passive=True), Body(smooth(bowl(0.085, 0.01)), 0.02 * Z)
    motion = run(2, upper, lower, rolling_friction=0.01)
    assert motion.positions[-1, 0] == pytest.approx(0.01 * Z, abs=1e-4) and motion.at_rest[-1].all()


@pytest.mark.parametrize("seed", range(12))
def test_dice_in_the_corner_of_a_smooth_cup_stay_on_its_floor(seed):
    random, die = np.random.default_rng(seed), cube(0.016)
    places = [(0.013 * np.cos(2.4 * i), 0.013 * np.sin(2.4 * i), 0.1 + 0.03 * i) for i in range(5)]
    dice = [Body(die, place, random.normal(size=4), restitution=0.4) for place in places]
    motion = run(0.8, *dice, Body(smooth(solids.cup(0.036, 0.08, 0.003)), release_frame=100), fps=120)
    corners = motion.positions[:, :5, None] + die.vertices @ matrix(motion.rotations[:, :5]).swapaxes(-1, -2)
    is_low = corners[..., 2] < 0.01
    is_within = np.hypot(corners[..., 0], corners[..., 1]) < 0.036
    assert corners[is_low & is_within, 2].min() == pytest.approx(0.003, abs=2e-4)
    assert len(motion.unconverged) == 0


def test_a_body_that_is_small_against_the_bulge_meets_the_facets():
    angles = np.radians(np.linspace(-90, 90, 16))
    trough = smooth(strip(np.sin(angles), -np.cos(angles)))
    motion = run(1, Body(cube(0.01), -0.98 * Z), Body(trough, passive=True))
    assert motion.positions[-1, 0, 2] == pytest.approx(0.005 - np.cos(np.pi / 30), abs=1e-5)


def test_a_mesh_that_is_set_down_on_a_facet_is_not_said_to_overlap():
    barrel = smooth(lathe_mesh(-0.2, [(0.1, -0.2), (0.1, 0.2)], 0.2, 14))
    assert world_of(Body(barrel, 0.1 * np.cos(np.pi / 14) * Z, turn(X, 90)), floor()).overlaps() == []


@pytest.mark.parametrize("seed", range(6))
def test_a_heap_of_smooth_and_faceted_bodies_gains_no_energy_and_rests(seed):
    random = np.random.default_rng(seed)
    shapes = [smooth(globe(random.uniform(0.04, 0.1, 3))) for _ in range(3)]
    shapes += [smooth(bevelled_box(0.1, 0.02)), smooth(torus(0.07, 0.025)), box(0.1, 0.08, 0.06)]
    shapes += [
        smooth(lathe_mesh(-0.05, [(0.04, -0.05), (0.06, 0.05)], 0.05, 20)),
        capsule(0.03, 0.05),
        cylinder(0.05, 0.06),
    ]
    places = 0.21 * (np.array(list(np.ndindex(2, 2, 6))) - (0.5, 0.5, -1))
    bodies = [Body(shapes[random.integers(len(shapes))], place, random.normal(size=4)) for place in places]
    ground = [Body(smooth(bowl(0.4, 0.02)), passive=True)] if seed % 2 else pen(0.22, 2)
    motion = run(
        6, *(replace(body, position=body.position + 0.1 * Z) for body in bodies), *ground, rolling_friction=0.03
    )
    assert (motion.energy - np.minimum.accumulate(motion.energy)).max() < 0.002 * motion.energy[0]
    assert motion.at_rest[-1].all()
    ends = [
        replace(body, position=x, rotation=q) for body, x, q in zip(bodies, motion.positions[-1], motion.rotations[-1])
    ]
    assert world_of(*ends, *ground).overlaps() == []
