"""A crowd is the bodies that it stands for, at any scale."""

import pickle

import numpy as np
import pytest
from core_scenes import G, Z, ball, blocks_mesh, box, box_mesh, cube, cylinder, floor, lathe_mesh, run, turn, world_of

from rigid_addon.core import Body, Crowd, Keyed, Motion, Shape, Track, World

EGG = lathe_mesh(-0.1, [(0.07 * np.sin(a), -0.1 * np.cos(a)) for a in np.linspace(0, np.pi, 9)[1:-1]], 0.1, 12)
MESHES = {
    "box": (box_mesh(0.2, 0.14, 0.1), {}),
    "dense hull": (EGG, {"kind": "MESH"}),
    "smooth": (EGG, {"smooth": True}),
    "cylinder": (lathe_mesh(-0.05, [(0.1, -0.05), (0.1, 0.05)], 0.05), {}),
    "concave": (blocks_mesh((-0.1, 0, 0.1), (-0.05, 0.05), (-0.1, 0, 0.1), lambda x, y, z: min(x, z) < 0), {}),
}


def test_a_crowd_moves_bit_for_bit_as_its_bodies_do():
    random = np.random.default_rng(0)
    shapes, count = [cube(0.2), ball(0.1), cylinder(0.1, 0.15)], 20
    positions = random.uniform(-0.1, 0.1, (count, 3)) + np.arange(1, count + 1)[:, None] * 0.5 * Z
    rotations = np.tile([(1.0, 0, 0, 0), (0.5, 0.5, 0.5, 0.5)], (count // 2, 1))
    settings = {
        "linear_velocity": random.normal(0, 0.1, (count, 3)),
        "density": random.uniform(500, 2000, count),
        "restitution": random.uniform(0, 0.5, count),
        "release_frame": random.integers(0, 4, count),
    }
    bodies = [
        Body(shapes[i % 3], positions[i], rotations[i], **{name: each[i] for name, each in settings.items()})
        for i in range(count)
    ]
    crowd = Crowd(shapes, positions, rotations, shape_numbers=np.arange(count) % 3, **settings)
    singly, together = run(2, floor(), *bodies), run(2, crowd, floor())
    assert np.array_equal(singly.positions, together.positions)
    assert np.array_equal(singly.rotations, together.rotations)


@pytest.mark.parametrize("scale", [0.25, 4.0])
@pytest.mark.parametrize("name", MESHES)
def test_a_scaled_body_moves_as_one_that_was_modelled_at_that_size(name, scale):
    """Gravity is scaled too, so both are the same motion as at full size."""
    (vertices, triangles), options = MESHES[name]
    places, turns = scale * np.array([(0, 0, 0.2), (0.02, 0.01, 0.5)]), [turn((1, 2, 0), 25), turn((0, 1, 1), 70)]
    ground, shape = floor(8 * scale), Shape.from_mesh(vertices, triangles, **options)
    modelled = Shape.from_mesh(vertices * scale, triangles, **options)
    expected = run(0.4, ground, Crowd(modelled, places, turns), gravity=G * scale)
    motion = run(0.4, ground, Crowd(shape, places, turns, scales=scale), gravity=G * scale)
    assert motion.masses == pytest.approx(expected.masses)
    assert motion.inertias == pytest.approx(expected.inertias, abs=1e-9 * expected.inertias.max())
    assert abs(motion.positions - expected.positions).max() < 1e-3 * scale


def test_a_scaled_obstacle_of_triangles_holds_a_ball_at_its_own_height():
    step = Shape.from_mesh(*MESHES["concave"][0])
    motion = run(1, Body(ball(0.05), (0.5, 0, 0.3)), Crowd(step, [(0, 0, 0)], scales=10, passive=True))
    assert motion.positions[-1, 0] == pytest.approx((0.5, 0, 0.05), abs=1e-3)


def test_a_keyed_crowd_follows_its_tracks_and_leaves_them_as_a_body_does():
    frames, offset = [0, 6, 12], Shape.from_mesh(*blocks_mesh((0.1, 0.3), (0, 0.1), (0, 0.1)))
    positions = np.array([[(0.1 * f, y, 0.01 * f * f) for y in (0, 5)] for f in frames])
    rotations = np.array([[turn(Z, 5 * f * way) for way in (1, -2)] for f in frames])
    bodies = [
        Body(offset, track=Track(frames, positions[:, i], rotations[:, i]), release_frame=6 + 3 * i) for i in (0, 1)
    ]
    crowd = Crowd(offset, Keyed(frames, positions), Keyed(frames, rotations), release_frame=(6, 9))
    assert run(1, crowd).positions == pytest.approx(run(1, *bodies).positions, abs=1e-12)


def test_a_crowd_is_glued_to_a_single_body():
    wall = Body(box(0.2, 1, 1), (-0.2, 0, 0), passive=True, glue=1e6)
    motion = run(0.5, wall, Crowd(cube(0.2), [(0, -0.3, 0), (0, 0.3, 0)], glue=(1e6, 0)))
    assert motion.positions[-1, 1:, 2] == pytest.approx((0, -G / 8), abs=2e-3)


def test_crowds_come_after_all_single_bodies_in_the_results(tmp_path):
    first, second = Crowd(cube(0.1), [(1, 0, 0), (2, 0, 0)], name="A"), Crowd(cube(0.1), [(3, 0, 0)], name="B")
    world = world_of(first, second, Body(cube(0.1), name="C"))
    assert (world.span(first), world.span(second), world.body_count) == (slice(1, 3), slice(3, 4), 4)
    pickle.loads(pickle.dumps(world)).simulate(2, dtype=np.float32).save(tmp_path / "motion.npz")
    motion = Motion.load(tmp_path / "motion.npz")
    assert motion.names.tolist() == ["C", "A", "A", "B"]
    assert motion.positions[0, :, 0].tolist() == [0, 1, 2, 3] and motion.positions.dtype == np.float32


def test_a_ray_finds_a_scaled_body_and_a_hand_holds_it():
    simulation = world_of(Crowd(cube(0.2), [(0, 0, 0), (1, 0, 0)], scales=(1, 3))).start()
    hit = simulation.ray_cast((1.25, 0, 5), -Z)
    assert (hit.body, hit.point[2]) == (1, pytest.approx(0.3))
    simulation.grab(hit.body, (1, 0, 0.3))
    simulation.step(1)
    assert simulation.positions[:, 2] == pytest.approx((-G / 2, 0), abs=0.02)


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("shapes", []),
        ("positions", [0, 0, 0]),
        ("positions", np.zeros((200_001, 3))),
        ("rotations", np.zeros((2, 4))),
        ("shape_numbers", 1),
        ("scales", (1, 0)),
        ("friction", (1, 2, 3)),
        ("density", (1, np.nan)),
        ("groups", 0.5),
        ("colour", 1),
    ],
)
def test_a_bad_argument_is_named(argument, value):
    with pytest.raises(ValueError, match=f'Crowd "Sweets": {argument} '):
        Crowd(**{"shapes": cube(1), "positions": np.zeros((2, 3)), "name": "Sweets"} | {argument: value})


def test_too_many_poses_are_refused_at_once():
    world = World()
    world.add(Crowd(cube(1), np.zeros((100_000, 3))))
    with pytest.raises(ValueError, match="limit of 50,000,000 poses"):
        world.simulate(501)
