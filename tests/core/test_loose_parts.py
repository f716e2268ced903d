"""The separate solids of a mesh, and which are copies."""

import numpy as np
import pytest
from core_scenes import box_mesh, lathe_mesh, matrix
from smooth_scenes import bowl

from rigid_addon.core.geometry.copies import find_copies
from rigid_addon.core.geometry.loose_parts import loose_parts


def joined(*meshes):
    """With the number of the mesh that each triangle is from."""
    firsts = np.cumsum([0] + [len(vertices) for vertices, _ in meshes])
    triangles = np.vstack([triangles + first for (_, triangles), first in zip(meshes, firsts)]).astype(np.int32)
    vertices = np.vstack([vertices for vertices, _ in meshes]).astype(np.float32).astype(float)
    return vertices, triangles, np.repeat(range(len(meshes)), [len(triangles) for _, triangles in meshes])


def moved(mesh, shift=0, linear=None):
    return mesh[0] @ (np.eye(3) if linear is None else linear).T + shift, mesh[1]


def in_splinters(mesh):
    return mesh[0][mesh[1].ravel()], np.arange(mesh[1].size).reshape(-1, 3)


def flipped(mesh):
    return mesh[0], mesh[1][:, ::-1]


@pytest.mark.parametrize("spoil", [lambda mesh: mesh, in_splinters, flipped, lambda mesh: flipped(in_splinters(mesh))])
@pytest.mark.parametrize("seed", range(3))
def test_bricks_that_touch_stay_apart(spoil, seed):
    turn = matrix(np.random.default_rng(seed).normal(size=4))
    bricks = [
        moved(moved(spoil(box_mesh(2, 1, 1)), np.multiply(cell, (2, 1, 1))), 5, turn) for cell in np.ndindex(2, 2, 2)
    ]
    vertices, triangles, expected = joined(*bricks)
    assert np.array_equal(loose_parts(vertices, triangles), expected)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([box_mesh(0.2, 0.2, 0.2)], [0, 0]),  # buried
        ([flipped(box_mesh(0.9, 0.9, 0.9))], [0, 0]),  # a cavity
        ([flipped(box_mesh(0.9, 0.9, 0.9)), box_mesh(0.2, 0.2, 0.2)], [0, 0, 1]),  # a rattle
        ([moved(box_mesh(1, 1, 1), 0.9)], [0, 1]),
    ],
)
def test_what_is_inside_a_solid_belongs_to_it(others, expected):
    vertices, triangles, owners = joined(box_mesh(1, 1, 1), *others)
    assert np.array_equal(loose_parts(vertices, triangles), np.array(expected)[owners])


def test_what_lies_in_a_bowl_does_not():
    dish = bowl(1, 0.1)
    vertices, triangles, owners = joined(
        (dish.vertices, dish.faces), moved(flipped(box_mesh(0.2, 0.2, 0.2)), (0, 0, 0.2))
    )
    assert np.array_equal(loose_parts(vertices, triangles), owners)


@pytest.mark.parametrize("seed", range(5))
def test_copies_are_found_however_they_are_placed(seed):
    random = np.random.default_rng(seed)
    models = box_mesh(0.1, 0.2, 0.3), box_mesh(0.1, 0.2, 0.301), lathe_mesh(0, [(0.1, 0.1)], 0.3, 5)
    kinds = random.integers(3, size=60)
    factors = random.uniform(0.5, 2, 60) * random.choice([1, -1], 60)
    meshes = [
        moved(models[k], random.normal(0, 10, 3), f * matrix(random.normal(size=4))) for k, f in zip(kinds, factors)
    ]
    vertices, triangles, parts = joined(*meshes)
    copies = find_copies(vertices, triangles, parts, np.zeros(len(parts), int))
    assert len(set(copies.models)) == 3 and np.array_equal(kinds[copies.models], kinds)
    for (points, _), model, linear, middle in zip(meshes, *copies):
        assert (meshes[model][0] - copies.middles[model]) @ linear.T + middle == pytest.approx(points, abs=3e-5)
