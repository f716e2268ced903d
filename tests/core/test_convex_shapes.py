"""Mass properties, hulls and round shapes of tidy meshes."""

import pickle
from math import pi

import geometry_meshes as meshes
import numpy as np
import pytest
from manifold3d import Manifold
from numpy.testing import assert_allclose

from rigid_addon.core import Shape
from rigid_addon.core.geometry.collider import Capsule, Cylinder, Hulls, Sphere, Triangles


def only_hull(shape, active=True):
    (hull,) = shape.collider(active).hulls
    return hull


@pytest.mark.parametrize("size", [0.002, 1, 50])
@pytest.mark.parametrize("distance", [0, 10_000])
def test_box_has_its_closed_form_inertia_at_any_size_and_place(size, distance):
    turn, centre = meshes.random_rotation(np.random.default_rng(1)), np.full(3, distance / 3**0.5)
    vertices, triangles = meshes.box(size * np.array([1, 2, 4]))
    shape = Shape.from_mesh(vertices @ turn.T + centre, triangles)
    moments = size**2 * np.array([20, 17, 5]) / 12
    assert shape.volume == pytest.approx(8 * size**3, rel=1e-8)
    assert_allclose(shape.center_of_mass, centre, atol=1e-8 * size, rtol=0)
    assert_allclose(shape.inertia, turn * moments @ turn.T, atol=1e-8 * size**2)
    assert_allclose(shape.principal_moments, moments[::-1], rtol=1e-8)
    assert np.linalg.det(shape.principal_axes) == pytest.approx(1)
    assert_allclose(abs(only_hull(shape).vertices), np.tile([2, 1, 0.5], (8, 1)) * size, rtol=1e-7)
    assert (shape.kind, shape.notes, shape.is_shell) == ("CONVEX_HULL", (), False)


def test_concave_solid_is_the_sum_of_its_blocks():
    blocks = [(np.array([3.0, 1, 1]), np.array([1.5, 0.5, 0])), (np.array([1.0, 2, 1]), np.array([0.5, 2, 0]))]
    bar, post = (Manifold.cube(sides, True).translate(centre) for sides, centre in blocks)
    shape = Shape.from_mesh(*meshes.from_manifold(bar + post))
    centre = sum(sides.prod() * middle for sides, middle in blocks) / 5
    spread = sum(s.prod() * (np.diag(s**2 / 12) + np.outer(c - centre, c - centre)) for s, c in blocks) / 5
    assert (shape.kind, shape.volume) == ("MESH", pytest.approx(5))
    assert_allclose(shape.center_of_mass, centre, atol=1e-12)
    assert_allclose(shape.inertia, np.trace(spread) * np.eye(3) - spread, atol=1e-12)


@pytest.mark.parametrize("sides", [(1, 1, 1), (0.002, 0.003, 0.001), (50, 20, 0.1)])
@pytest.mark.parametrize("cells", [1, 7])
def test_rounded_and_subdivided_box_is_six_faces(sides, cells):
    rng = np.random.default_rng(2)
    for _ in range(10):
        hull = only_hull(Shape.from_mesh(*meshes.as_blender_keeps_it(meshes.box(sides, cells=cells), rng)))
        assert (len(hull.vertices), len(hull.normals)) == (8, 6)


def test_random_fragments_are_sound_polyhedra():
    rng = np.random.default_rng(3)
    for _ in range(100):
        fragment = Manifold.cube((1, 1, 1), True)
        for _ in range(12):
            # Some cuts only just nick a corner, which leaves slivers.
            normal = meshes.random_rotation(rng)[0]
            reach = (meshes.from_manifold(fragment)[0] @ normal).min()
            fragment = fragment.trim_by_plane(normal, reach * (1 - 0.5 * 10 ** rng.uniform(-7, 0)))
        vertices, triangles = meshes.as_blender_keeps_it(meshes.from_manifold(fragment), rng)
        shape = Shape.from_mesh(vertices, triangles)
        assert (shape.kind, shape.volume) == ("CONVEX_HULL", pytest.approx(fragment.volume(), rel=1e-5))
        meshes.assert_is_polyhedron(only_hull(shape), 1e-5)
        assert abs(meshes.height_above(shape, vertices)).max() < 1e-5


def test_dense_convex_mesh_is_simplified_within_a_thousandth():
    vertices, triangles = meshes.from_manifold(Manifold.sphere(0.5, 240).scale((1, 0.7, 0.5)))
    shape = Shape.from_mesh(vertices, triangles)
    assert len(only_hull(shape).vertices) < len(vertices) / 3
    assert abs(meshes.height_above(shape, vertices[::20])).max() < 1e-3


def capsule(radius, half_height):
    return meshes.lathe(meshes.arc(radius, -90, 0, 8, -half_height) + meshes.arc(radius, 0, 90, 8, half_height), 32)


@pytest.mark.parametrize(
    ("mesh", "collider", "volume"),
    [
        (meshes.ball(0.3), Sphere(0.3), 4 / 3 * pi * 0.3**3),
        (meshes.from_manifold(Manifold.sphere(2, 40)), Sphere(2), 4 / 3 * pi * 8),
        (meshes.prism(1, 2, 32), Cylinder(1, 1), 2 * pi),
        (meshes.prism(1, 3**0.5, 32), Cylinder(1, 3**0.5 / 2), 3**0.5 * pi),  # the same inertia about every axis
        (meshes.prism(0.01, 0.001, 32), Cylinder(0.01, 0.0005), 1e-7 * pi),
        (meshes.prism(0.1, 10, 16), Cylinder(0.1, 5), 0.1 * pi),
        (capsule(1, 2), Capsule(1, 2), 16 / 3 * pi),
    ],
)
def test_round_meshes_are_recognised_in_any_pose(mesh, collider, volume):
    vertices, triangles = meshes.as_blender_keeps_it(mesh, np.random.default_rng(4))
    shape = Shape.from_mesh(vertices, triangles)
    assert shape.kind == type(collider).__name__.upper()
    assert vars(shape.collider(True)) == vars(shape.collider(False)) == pytest.approx(vars(collider), rel=1e-4)
    assert shape.volume == pytest.approx(volume, rel=1e-4)
    assert np.linalg.det(shape.principal_axes) == pytest.approx(1)
    outline = shape.outline(True)[0]
    assert_allclose((outline @ shape.principal_axes[:, 2]).max(), (vertices @ shape.principal_axes[:, 2]).max(), 1e-2)


@pytest.mark.parametrize("mesh", [meshes.ball(1, 96), meshes.prism(1, 3, 200), capsule(1, 2)])
def test_round_inertia_is_the_limit_of_a_fine_mesh(mesh):
    assert_allclose(Shape.from_mesh(*mesh).inertia, Shape.from_mesh(*mesh, "MESH").inertia, rtol=0.01, atol=1e-9)


def icosahedron():
    golden = (1 + 5**0.5) / 2
    return meshes.hull_of([np.roll((0, a, b * golden), k) for a in (-1, 1) for b in (-1, 1) for k in range(3)])


@pytest.mark.parametrize(
    ("mesh", "kind"),
    [
        (icosahedron(), "CONVEX_HULL"),
        (meshes.prism(1, 1, 6), "CONVEX_HULL"),
        (meshes.prism(1, 1, 12), "CONVEX_HULL"),
        ((meshes.ball()[0] * (1, 1, 0.9), meshes.ball()[1]), "CONVEX_HULL"),
        (meshes.lathe([(0, 0), (1, 0.01), (0, 0.02)], 32), "CONVEX_HULL"),  # a lens
        (meshes.lathe([(0, 0), (1, 0), (1, 40), (0, 44)], 32), "CONVEX_HULL"),  # a pencil
        (meshes.tube(0.05, 1, 1, 32), "MESH"),
        (meshes.cup(1, 2, 0.1, 32), "MESH"),
    ],
)
def test_other_meshes_are_not_round(mesh, kind):
    assert Shape.from_mesh(*mesh).kind == kind


def test_a_chosen_kind_is_obeyed():
    assert Shape.from_mesh(*icosahedron(), "SPHERE").collider(True).radius == pytest.approx(1.902113)
    assert vars(Shape.from_mesh(*meshes.prism(1, 3, 6), "CYLINDER").collider(True)) == pytest.approx(
        vars(Cylinder(1, 1.5))
    )
    assert vars(Shape.from_mesh(*meshes.prism(1, 8, 6), "CAPSULE").collider(True)) == pytest.approx(vars(Capsule(1, 3)))
    assert len(only_hull(Shape.from_mesh(*meshes.prism(1, 1, 32), "CONVEX_HULL")).normals) == 34
    assert len(only_hull(Shape.from_mesh(*meshes.cup(1, 1, 0.1), "CONVEX_HULL"), active=False).normals) == 18
    as_mesh = Shape.from_mesh(*meshes.ball(), "MESH")
    assert isinstance(as_mesh.collider(True), Hulls)
    assert isinstance(as_mesh.collider(False), Triangles)


def test_outline_of_a_box_is_its_twelve_edges():
    points, edges = Shape.from_mesh(*meshes.box((1, 2, 3), centre=(5, 0, 0))).outline(True)
    assert_allclose(points.mean(axis=0), (5, 0, 0), atol=1e-12)
    assert_allclose(np.sort(np.linalg.norm(np.subtract(*points[edges.T]), axis=1)), np.repeat([1, 2, 3], 4))


def test_shape_pickles_and_keeps_its_own_copy_of_the_mesh():
    vertices, triangles = meshes.cup(1, 1, 0.1)
    shape = Shape.from_mesh(vertices, triangles)
    pieces = len(shape.collider(True).hulls)
    vertices[:] = 0
    copy = pickle.loads(pickle.dumps(shape))
    assert len(copy.collider(True).hulls) == pieces
    assert np.ptp(copy.vertices) == 2


CUBE = meshes.box()


@pytest.mark.parametrize(
    ("vertices", "triangles", "message"),
    [
        ([], [], "empty"),
        (CUBE[0], [], "no triangles"),
        (CUBE[0][:, :2], CUBE[1], "vertices must have shape"),
        ("cube", CUBE[1], "vertices must be an array"),
        (CUBE[0], [[0, 1, 2], [0, 1]], "triangles must be"),
        (CUBE[0], CUBE[1] + 0.5, "whole numbers"),
        (CUBE[0], CUBE[1] + 1, "from 0 to 7"),
        (CUBE[0], CUBE[1] - 1, "from 0 to 7"),
        (CUBE[0] * (1, 1, np.nan), CUBE[1], "finite"),
        (CUBE[0] + np.inf, CUBE[1], "finite"),
        (CUBE[0] * 0, CUBE[1], "no area"),
        (CUBE[0][:, :1] * (0.3, 0.5, 0.7) + 1, CUBE[1], "no area"),
        (CUBE[0], np.broadcast_to([0, 1, 2], (5_000_001, 3)), "limit is 5,000,000"),
    ],
)
def test_bad_meshes_are_refused_with_the_cause(vertices, triangles, message):
    with pytest.raises(ValueError, match=message):
        Shape.from_mesh(vertices, triangles)


def test_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="kind must be one of"):
        Shape.from_mesh(*CUBE, "BLOB")
