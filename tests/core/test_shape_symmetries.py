"""The rotations that leave a shape as it was: the groups of the textbook, in any pose and however they are meshed."""

from itertools import pairwise, product

import numpy as np
import pytest
from manifold3d import Manifold

from rigid_addon import solids
from rigid_addon.core import Shape, quaternions
from rigid_addon.core.symmetries import symmetries_of

GOLDEN = (1 + 5**0.5) / 2
SIGNS = np.array(list(product((-1, 1), repeat=3)), float)
PIPS = {1: [4], 2: [0, 8], 3: [0, 4, 8], 4: [0, 2, 6, 8], 5: [0, 2, 4, 6, 8], 6: [0, 1, 2, 6, 7, 8]}


def hull(points):
    return Manifold.hull_points(np.array(points, float))


def cube(side=2.0):
    return Manifold.cube((side,) * 3, True)


def dimpled_die():
    die = cube()
    for number, places in PIPS.items():
        axis, sign = min(number, 7 - number) - 1, 1 if number > 3 else -1
        for place in places:
            die -= Manifold.sphere(0.17, 8).translate(np.roll((sign, (place // 3 - 1) / 2, (place % 3 - 1) / 2), axis))
    return die


def rounded_die():
    grid = np.array([point for point in product(np.linspace(-1, 1, 29), repeat=3) if max(map(abs, point)) == 1])
    return hull(grid / np.linalg.norm(grid, 4, axis=1, keepdims=True))


def prism(sides):
    return Manifold.cylinder(1.0, 1.0, 1.0, sides, True)


GROUPS = {
    "d4": (lambda: hull(SIGNS[SIGNS.prod(axis=1) > 0]), 12),
    "d6": (cube, 24),
    "d20": (lambda: hull([np.roll((0, a, b * GOLDEN), k) for _, a, b in SIGNS[:4] for k in range(3)]), 60),
    "bevelled": (lambda: hull([s * np.roll((1, 0.9, 0.9), k) for s in SIGNS for k in range(3)]), 24),
    "rounded and dense": (rounded_die, 24),
    "dimpled": (dimpled_die, 24),
    "brick": (lambda: Manifold.cube((1, 2, 3)), 4),
    "nearly a cube": (lambda: Manifold.cube((1, 1, 1.01)), 8),
    "nut": (lambda: prism(6) - prism(12).scale((0.5, 0.5, 2)), 12),
    "pyramid": (lambda: Manifold.cylinder(1.0, 1.0, 0.0, 5), 5),
    "open box": (lambda: cube() - cube(1.8).translate((0, 0, 0.2)), 4),
    "drilled": (lambda: cube() - prism(8).scale((0.1, 0.1, 3)), 8),
    "loaded": (lambda: cube() - cube(0.7).translate((0.5, 0.3, 0.1)), 1),
    "chipped": (lambda: cube().trim_by_plane((-1, -2, -3), -1.45), 1),
}


def random_turn(random):
    return quaternions.from_turn(random.normal(size=3) * 2)


def placed(vertices, faces, random):
    """Anywhere and of any size, in the precision of Blender's meshes."""
    points = (quaternions.rotate(random_turn(random), vertices) + random.normal(size=3)) * 10 ** random.uniform(-2, 1)
    return Shape.from_mesh(points.astype(np.float32), faces)


@pytest.mark.parametrize("name", GROUPS)
def test_a_solid_has_its_group_and_each_turn_keeps_its_outline_and_inertia(name):
    make, order = GROUPS[name]
    random, mesh = np.random.default_rng(len(name)), make().to_mesh()
    for _ in range(2):
        shape = placed(mesh.vert_properties[:, :3].astype(float), mesh.tri_verts, random)
        found = symmetries_of(shape)
        assert len(found.turns) == order
        points, directions = shape.vertices - found.centre, random.normal(size=(50, 3))
        reach = (points @ directions.T).max(axis=0)
        for turn in found.turns:
            assert (quaternions.rotate(turn, points) @ directions.T).max(axis=0) == pytest.approx(reach, rel=1e-4)
            matrix = quaternions.rotate(turn, np.eye(3))
            slack = (0.02 if name == "dimpled" else 1e-4) * shape.principal_moments.max()
            assert matrix @ shape.inertia @ matrix.T == pytest.approx(shape.inertia, abs=slack)
            assert found.include(quaternions.multiply(turn, found.turns[-1]))
        assert not found.include(random_turn(random))


def test_a_rock_has_none_and_a_square_card_has_eight():
    random = np.random.default_rng(1)
    for _ in range(10):
        rock = solids.rock(random, 1.0)
        assert symmetries_of(placed(rock.vertices, rock.faces, random)).is_trivial
    assert len(symmetries_of(placed(SIGNS[:4] * (0, 1, 1), [(0, 1, 3), (0, 3, 2)], random)).turns) == 8


def test_a_ball_turns_any_side_anywhere_and_a_coin_keeps_its_axis():
    random = np.random.default_rng(2)
    ball, coin = (
        Shape.from_mesh(solid.vertices, solid.triangles) for solid in (solids.ball(1.0), solids.cylinder(1.0, 0.1))
    )
    sides = [quaternions.rotate(random_turn(random), np.eye(3)[:2]) for _ in range(20)]
    for side, goal in [*((a[0], b[1]) for a, b in pairwise(sides)), (sides[0][0], -sides[0][0])]:
        turn, left = symmetries_of(ball).nearest(side, goal)
        assert quaternions.rotate(turn, side) == pytest.approx(goal) and left < 1e-6
        turn, left = symmetries_of(coin).nearest(side, goal)
        assert left == pytest.approx(abs(np.arccos(abs(side[2])) - np.arccos(abs(goal[2]))), abs=5e-3)
        assert symmetries_of(coin).include(turn)
