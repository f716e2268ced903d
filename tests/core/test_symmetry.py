"""Space has no favoured place or direction: turning and moving a scene turns and moves its result."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from core_scenes import G, Z, compose, floor, matrix, run, scattered, sheet_mesh, turn

from rigid_addon import solids
from rigid_addon.core import Body, Shape


@cache
def hollow_shapes():
    meshes = solids.ring(0.15, 0.04), solids.cup(0.12, 0.24, 0.015).shifted((0, 0, -0.12))
    return [Shape.from_mesh(mesh.vertices, mesh.triangles) for mesh in meshes]


@cache
def hills():
    return Shape.from_mesh(*sheet_mesh(4, 12, lambda x, y: 0.08 * np.sin(3 * x) * np.cos(2 * y)))


def random_scene(seed):
    """Convex and round bodies, with concave ones in every other scene. They meet in the air, on a slab or on hills."""
    bodies = scattered(seed, 6)
    if seed % 2:
        bodies[:3] = [replace(body, shape=hollow_shapes()[index % 2]) for index, body in enumerate(bodies[:3])]
    grounds = [], [floor(10)], [Body(hills(), passive=True)]
    return [replace(body, position=body.position + 0.8 * Z) for body in bodies] + grounds[seed % 3]


def differences(seed):
    """The most by which the two results differ: in m, and in the entries of rotation matrices."""
    random = np.random.default_rng(seed)
    q, shift = turn(random.normal(size=3), random.uniform(30, 180)), random.uniform(-50, 50, 3)
    r, bodies = matrix(q), random_scene(seed)
    moved = [
        replace(
            body,
            position=r @ body.position + shift,
            rotation=compose(q, np.array(body.rotation)),
            linear_velocity=r @ body.linear_velocity,
            angular_velocity=r @ body.angular_velocity,
        )
        for body in bodies
    ]
    plain, turned = run(0.5, *bodies), run(0.5, *moved, gravity=r @ (0, 0, -G))
    return (
        abs(turned.positions - plain.positions @ r.T - shift).max(),
        abs(matrix(turned.rotations) - r @ matrix(plain.rotations)).max(),
    )


@pytest.mark.parametrize("seed", range(200, 224))
def test_turning_and_moving_the_scene_turns_and_moves_the_result(seed):
    metres, radians = differences(seed)
    # A cylinder's normal is found to 1e-5 rad, and each bounce magnifies that. Otherwise rounding can only end a solve
    # one sweep sooner or later, which is worth its tolerance: 1e-5 of a size in each step.
    limit = 1e-3 if any(body.shape.kind == "CYLINDER" for body in random_scene(seed)) else 1e-5
    assert metres < limit
    assert radians < 10 * limit
