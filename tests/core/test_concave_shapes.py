"""A moving concave solid collides as convex pieces that keep its holes and hollows."""

import geometry_meshes as meshes
import numpy as np
import pytest
from manifold3d import Manifold
from numpy.testing import assert_allclose
from smooth_scenes import globe

from rigid_addon.core import Shape
from rigid_addon.core.geometry import allowance
from rigid_addon.core.geometry.collider import Triangles


def brick(sides):
    """Eight studs, over sockets with 0.02 mm of clearance."""
    solid = Manifold.cube((32, 16, 9.6))
    for x, y in np.ndindex(4, 2):
        solid += Manifold.cylinder(2.7, 2.4, 2.4, sides).translate((4 + 8 * x, 4 + 8 * y, 8.6))
        solid -= Manifold.cylinder(3, 2.42, 2.42, sides).translate((4 + 8 * x, 4 + 8 * y, -1))
    return meshes.from_manifold(solid.scale((1e-3, 1e-3, 1e-3)))


def lumpy(rng, segments):
    vertices, triangles = meshes.from_manifold(Manifold.sphere(1, segments))
    return vertices * (1 + 0.1 * np.sin(vertices @ rng.normal(0, 2, (3, 4))).sum(axis=1, keepdims=True)), triangles


@pytest.mark.parametrize(
    ("mesh", "pieces"),
    [
        (meshes.tube(0.18, 0.25, 0.3), 16),
        (meshes.torus(0.2, 0.04), 16),
        (meshes.cup(0.5, 0.6, 0.04), 17),
        (meshes.cup(0.001, 0.002, 0.0001), 17),
        (meshes.tube(5, 25, 0.05), 16),  # a washer thinner than the tolerance still has its hole
        (meshes.tube(0.005, 1, 1, 6), 6),
    ],
)
def test_simple_solids_are_cut_exactly_into_few_pieces(mesh, pieces):
    size, rng = np.ptp(mesh[0], axis=0).max(), np.random.default_rng(1)
    for posed in (mesh, meshes.as_blender_keeps_it(mesh, rng), meshes.as_blender_keeps_it(mesh, rng, offset=3)):
        shape = Shape.from_mesh(*posed)
        assert len(shape.collider(True).hulls) <= pieces
        meshes.assert_collides_as_drawn(shape, posed, 1e-4 * size)
        for hull in shape.collider(True).hulls:
            meshes.assert_is_polyhedron(hull, 1e-5 * size)


@pytest.mark.parametrize("sides", [16, 32])
def test_toy_brick_keeps_its_clearance(sides):
    mesh = meshes.as_blender_keeps_it(brick(sides), np.random.default_rng(2))
    meshes.assert_collides_as_drawn(Shape.from_mesh(*mesh), mesh, 1e-5)


@pytest.mark.parametrize(("seed", "segments"), [(0, 32), (2, 120)])
def test_smooth_solids_are_within_half_a_percent_and_rest_as_drawn(seed, segments):
    rng = np.random.default_rng(seed)
    vertices, triangles = mesh = lumpy(rng, segments)
    shape, size = Shape.from_mesh(*mesh), np.ptp(vertices, axis=0).max()
    meshes.assert_collides_as_drawn(shape, (vertices, triangles[:: 1 + len(triangles) // 2000]), 0.005 * size)
    downs = rng.normal(size=(3, 200))
    downs /= np.linalg.norm(downs, axis=0)
    shortfall = (vertices @ downs).max(axis=0) - (shape.outline(True)[0] @ downs).max(axis=0)
    assert -1e-9 < shortfall.min() < shortfall.max() < 0.0015 * size


def test_grain_of_a_rough_scan_is_not_cut_into_pieces():
    vertices, triangles = smooth = meshes.torus(1, 0.4, 300, 120)
    shape = Shape.from_mesh(vertices + np.random.default_rng(4).normal(0, 0.0015, vertices.shape), triangles)
    assert len(shape.collider(True).hulls) < 60
    meshes.assert_collides_as_drawn(shape, (smooth[0], triangles[::101]), 0.006 * 2.8)


def test_dense_cup_with_a_rounded_corner_keeps_its_flat_bottom():
    fillet = [(0.7 + r, z) for r, z in meshes.arc(0.2, 0, -90, 24, z=0.3)]
    shape = Shape.from_mesh(*meshes.lathe([(0, 0), (1, 0), (1, 1), (0.9, 1), *fillet, (0, 0.1)], 96))
    bottom = np.c_[np.random.default_rng(3).uniform(-0.48, 0.48, (200, 2)), np.full(200, 0.1)]
    assert_allclose(meshes.height_above(shape, bottom + np.array([0, 0, 1e-3])), 1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_faces_of_no_area_do_not_hide_a_hollow(seed):
    rng = np.random.default_rng(seed)
    clean = vertices, triangles = meshes.cup(1, 1, 0.2, 6)
    for share in rng.choice([0, 0.3, 0.5], 30):  # 0 doubles a vertex, as a cancelled extrusion does
        index, new = rng.integers(len(triangles)), len(vertices)
        a, b, c = np.roll(triangles[index], rng.integers(3))
        vertices = np.vstack([vertices, vertices[a] + share * (vertices[b] - vertices[a])])
        triangles = np.vstack([np.delete(triangles, index, axis=0), (a, new, c), (new, b, c), (a, b, new)])
    shape = Shape.from_mesh(vertices, triangles)
    assert len(shape.collider(True).hulls) <= 8
    meshes.assert_collides_as_drawn(shape, clean, 2e-4)


def test_less_work_gives_more_pieces_and_then_triangles_but_no_worse_a_fit(monkeypatch):
    mesh, counts = lumpy(np.random.default_rng(2), 48), []
    for per_triangle in 40 * 0.8 ** np.arange(40):
        monkeypatch.setattr(allowance, "PER_TRIANGLE", per_triangle)
        shape = Shape.from_mesh(*mesh)
        if isinstance(collider := shape.collider(True), Triangles):
            break
        counts.append(len(collider.hulls))
        meshes.assert_collides_as_drawn(shape, mesh, 0.005 * np.ptp(mesh[0], axis=0).max())
    assert len(collider.triangles) == len(mesh[1])
    assert counts == sorted(counts) and counts[0] < counts[-1]


def test_passive_concave_mesh_is_its_own_triangles():
    vertices, triangles = meshes.cup(1, 1, 0.1)
    shape = Shape.from_mesh(vertices, triangles)
    surface = shape.collider(False)
    corners = surface.vertices[surface.triangles] @ shape.principal_axes.T + shape.center_of_mass
    assert_allclose(corners, vertices[triangles], atol=1e-12)


def test_preparing_reports_progress_and_survives_a_cancel(monkeypatch):
    monkeypatch.setattr("rigid_addon.core.shape.SLICE", -1)
    shape = Shape.from_mesh(*meshes.torus(0.2, 0.04))

    def cancel(done):
        if done > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shape.collider(True, cancel)
    shares = list(shape.preparing(True))
    assert len(shares) > 16
    assert shares[0] >= 0 and shares == sorted(shares) and shares[-1] == 1
    assert list(shape.preparing(True)) == [1]
    assert len(shape.collider(True).hulls) == 16


@pytest.mark.parametrize(("bend", "is_whole"), [(25, True), (60, False)])
def test_a_bean_is_one_piece_for_as_long_as_its_hull_fits(bend, is_whole):
    vertices, triangles = globe((0.011, 0.006, 0.006), 16)
    vertices[:, 1] += bend * vertices[:, 0] ** 2
    assert (len(Shape.from_mesh(vertices, triangles).collider(True).hulls) == 1) == is_whole
