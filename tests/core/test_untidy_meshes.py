"""An untidy mesh is the solid that a person would see, and the shape says what it had to interpret."""

from math import pi

import geometry_meshes as meshes
import numpy as np
import pytest
from manifold3d import Manifold
from numpy.testing import assert_allclose

from rigid_addon.core import Shape
from rigid_addon.core.geometry.collider import Hulls, Sphere, Triangles


def assert_same_solid(mesh, tidy, note, rel=1e-6):
    shape, right = Shape.from_mesh(*mesh), Shape.from_mesh(*tidy)
    assert (shape.kind, shape.is_shell, right.notes) == (right.kind, False, ())
    assert shape.volume == pytest.approx(right.volume, rel=rel)
    assert_allclose(shape.center_of_mass, right.center_of_mass, atol=rel)
    assert_allclose(shape.inertia, right.inertia, atol=rel)
    assert note in " ".join(shape.notes)
    return shape


def mixed_normals(mesh):
    return mesh[0], np.where(np.random.default_rng(0).random((len(mesh[1]), 1)) < 0.5, mesh[1], mesh[1][:, ::-1])


def loose_seams(mesh):
    vertices, triangles = meshes.split_apart(mesh)
    return vertices + np.random.default_rng(0).uniform(-1e-7, 1e-7, vertices.shape), triangles


def with_sliver(mesh):
    (a, b, c), middle = mesh[1][0], len(mesh[0])
    vertices = np.vstack([mesh[0], (mesh[0][a] + mesh[0][b]) / 2])
    return vertices, np.vstack([mesh[1][1:], [(a, middle, c), (middle, b, c), (a, b, middle)]])


DAMAGE = {
    "split seams": (meshes.split_apart, "seams"),
    "rounded seams": (loose_seams, "seams"),
    "flipped": (meshes.flipped, "Normals"),
    "mixed normals": (mixed_normals, "Normals"),
    "loose vertices": (lambda mesh: (np.vstack([mesh[0], [(90, 0, 0), (0, 0, 0.01)]]), mesh[1]), "Loose"),
    "collapsed faces": (lambda mesh: (mesh[0], np.vstack([mesh[1], [(0, 0, 1), (2, 2, 2)]])), "Collapsed"),
    "sliver": (with_sliver, ""),
    "crack": (lambda mesh: (with_sliver(mesh)[0], with_sliver(mesh)[1][:-1]), "Cracks"),
    "repeated faces": (lambda mesh: (mesh[0], np.vstack([mesh[1], mesh[1][:3]])), "repeated"),
    "two-sided": (lambda mesh: (mesh[0], np.vstack([mesh[1], mesh[1][:, ::-1]])), "repeated"),
    "doubled in place": (lambda mesh: meshes.together(mesh, meshes.flipped(mesh)), "overlap"),
    "missing triangle": (lambda mesh: (mesh[0], mesh[1][1:]), "Holes"),
    "all at once": (lambda mesh: loose_seams(mixed_normals((mesh[0], mesh[1][1:]))), "Holes"),
}


@pytest.mark.parametrize("tidy", [meshes.box((1, 1.5, 2), (1, 0, 0)), meshes.cup(1, 1, 0.2), meshes.ball()])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_changes_nothing(damage, tidy):
    harm, note = DAMAGE[damage]
    shape = assert_same_solid(harm(tidy), tidy, note, rel=1e-4)
    collider, right = shape.collider(True), Shape.from_mesh(*tidy).collider(True)
    assert type(collider) is type(right)
    if isinstance(right, Hulls):
        meshes.assert_collides_as_drawn(shape, tidy, 1e-3)


def test_faces_of_different_density_are_stitched():
    (coarse, coarse_faces), (fine, fine_faces) = meshes.box(), meshes.box(cells=5)
    top, rest = (fine[fine_faces][..., 2] > 0.499).all(axis=1), (coarse[coarse_faces][..., 2] < 0).any(axis=1)
    assert_same_solid(meshes.together((fine, fine_faces[top]), (coarse, coarse_faces[rest])), meshes.box(), "Cracks")


def test_small_holes_are_shut_for_mass_but_a_passive_mesh_keeps_them():
    vertices, triangles = meshes.box(cells=10)
    hole = abs(vertices[triangles][..., :2]).max(axis=(1, 2)) < 0.21
    shape = assert_same_solid((vertices, triangles[~hole]), meshes.box(), "Holes")
    assert isinstance(shape.collider(True), Hulls)
    assert len(shape.collider(False).triangles) == (~hole).sum()


def test_halves_that_do_not_quite_meet_are_a_solid():
    halves = [meshes.lathe(meshes.arc(1, *span, 8, z), 32, closed=False) for *span, z in ((-90, 0, 0), (0, 90, 1e-3))]
    assert Shape.from_mesh(*meshes.together(*halves)).volume == pytest.approx(4 / 3 * pi, rel=0.02)


def test_open_part_that_ends_inside_another_is_solid():
    peg = meshes.lathe([(0.2, 0), (0.2, 1), (0, 1)], 16, closed=False)
    tidy = Manifold.cube((1, 1, 1), True) + Manifold.cylinder(1, 0.2, 0.2, 16)
    assert_same_solid(meshes.together(meshes.box(), peg), meshes.from_manifold(tidy), "Holes")


@pytest.mark.parametrize("untidy", [lambda mesh: mesh, meshes.split_apart, meshes.flipped])
@pytest.mark.parametrize(
    ("offset", "volume"),
    [
        ((0.5, 0.5, 0.5), 15 / 8),
        ((0.5, 0.25, 0), 13 / 8),
        ((1, 0, 0), 2),
        ((1, 1, 0), 2),
        ((1, 1, 1), 2),
        ((3, 0, 0), 2),
    ],
)
def test_parts_count_once_whether_they_overlap_touch_or_stand_apart(offset, volume, untidy):
    shape = Shape.from_mesh(*untidy(meshes.together(meshes.box(), meshes.box(centre=offset))))
    assert shape.volume == pytest.approx(volume)
    assert_allclose(shape.center_of_mass, np.array(offset) / 2, atol=1e-9)
    assert ("overlap" in " ".join(shape.notes)) == (volume < 2)
    assert (meshes.height_above(shape, [(0, 0, 0.1), np.add(offset, (0, 0, 0.1))]) < 1e-9).all()


@pytest.mark.parametrize("untidy", [lambda mesh: mesh, meshes.split_apart])
@pytest.mark.parametrize(("post", "volume"), [((1, 2, 1), 4), ((1, 1, 1), 3), ((2, 2, 2), 9)])
def test_overlapping_parts_may_share_corners(post, volume, untidy):
    blocks = [meshes.box(sides, np.array(sides) / 2) for sides in ((3, 1, 1), post)]
    assert Shape.from_mesh(*untidy(meshes.together(*blocks))).volume == pytest.approx(volume)


def test_inner_wall_is_ignored():
    vertices, triangles = meshes.box(cells=2)
    ring = np.flatnonzero(abs(vertices[:, 2]) < 1e-9)
    ring = ring[np.argsort(np.arctan2(vertices[ring, 1], vertices[ring, 0]))]
    wall = np.c_[ring, np.roll(ring, 1), np.full(len(ring), len(vertices))]
    assert_same_solid((np.vstack([vertices, (0, 0, 0)]), np.vstack([triangles, wall])), meshes.box(), "inside")


@pytest.mark.parametrize("untidy", [lambda mesh: mesh, meshes.flipped])
def test_cavity_is_empty_and_can_hold_a_part(untidy):
    walls = meshes.together(meshes.box((2, 2, 2)), meshes.flipped(meshes.box()))
    shape = Shape.from_mesh(*untidy(walls))
    assert shape.volume == pytest.approx(7)
    assert_allclose(shape.principal_moments, (2**5 - 1) / 6 / 7)
    assert "cavities" in shape.notes[0]
    meshes.assert_collides_as_drawn(shape, walls, 1e-4)
    assert Shape.from_mesh(*untidy(meshes.together(walls, meshes.box((0.5, 0.5, 0.5))))).volume == pytest.approx(7.125)


def test_buried_part_that_faces_out_is_no_cavity():
    assert_same_solid(meshes.together(meshes.box((2, 2, 2)), meshes.box()), meshes.box((2, 2, 2)), "overlap")


def test_fin_collides_but_adds_no_mass():
    vertices, triangles = meshes.box()
    a, b = np.flatnonzero((vertices[:, :2] > 0).all(axis=1))
    shape = Shape.from_mesh(np.vstack([vertices, (1.5, 1, 0)]), np.vstack([triangles, (a, b, 8)]))
    assert shape.volume == pytest.approx(1)
    assert sorted(len(hull.normals) for hull in shape.collider(True).hulls) == [2, 6]


def test_plane_is_a_shell_and_one_flat_hull():
    shape = Shape.from_mesh(*meshes.as_blender_keeps_it(meshes.sheet(6), np.random.default_rng(1)))
    assert shape.is_shell
    assert "thin shell" in shape.notes[0]
    assert_allclose(shape.principal_moments, np.array([1, 1, 2]) / 3, rtol=1e-5)
    for active in (True, False):
        (hull,) = shape.collider(active).hulls
        assert (len(hull.vertices), len(hull.normals)) == (4, 2)
        meshes.assert_is_polyhedron(hull, 1e-5)


def test_flat_sheet_keeps_its_holes():
    assert isinstance(Shape.from_mesh(*meshes.lathe([(0.1, 0), (1, 0)], 16, closed=False)).collider(False), Triangles)


def test_bowl_of_no_thickness_is_a_shell():
    shape = Shape.from_mesh(*meshes.lathe(meshes.arc(1, -90, 0, 40), 160, closed=False))
    assert shape.is_shell
    assert_allclose(shape.center_of_mass, (0, 0, -0.5), atol=1e-3)
    assert_allclose(shape.inertia, np.diag([5 / 12, 5 / 12, 2 / 3]), atol=1e-3)
    thinned = shape.collider(True)
    assert len(thinned.triangles) < len(shape.triangles)
    middles = thinned.vertices[thinned.triangles].mean(axis=1) @ shape.principal_axes.T + shape.center_of_mass
    assert_allclose(np.linalg.norm(middles, axis=1), 1, atol=0.005 * 2)


@pytest.mark.parametrize(("sides", "height"), [(4, 1.4), (32, 2), (32, 8)])
def test_open_box_or_tumbler_of_no_thickness_gets_no_lid(sides, height):
    shape = Shape.from_mesh(*meshes.lathe([(0, 0), (1, 0), (1, height)], sides, closed=False))
    assert shape.is_shell
    assert isinstance(shape.collider(True), Triangles)


def test_triangle_soup_is_a_shell():
    vertices = np.random.default_rng(2).random((60, 3))
    shape = Shape.from_mesh(vertices, np.arange(60).reshape(-1, 3))
    assert shape.is_shell
    assert len(shape.collider(True).triangles) == 20


def test_surface_keeps_the_callers_vertex_numbers_and_joins_seams():
    vertices, triangles = meshes.split_apart(meshes.ball())
    shape = Shape.from_mesh(np.vstack([(5, 5, 5), vertices]), triangles + 1)
    surface = shape.surface()
    assert isinstance(shape.collider(False), Sphere)
    assert_allclose((surface.vertices @ shape.principal_axes.T + shape.center_of_mass)[1:], vertices, atol=1e-12)
    assert len(np.unique(surface.triangles)) == len(meshes.ball()[0])


def test_face_doubled_with_the_other_diagonal_leaves_the_solid_whole():
    vertices, triangles = meshes.box()
    top = triangles[(vertices[triangles][..., 2] > 0).all(axis=1)]
    (a, c), (b, d) = np.intersect1d(*top), np.setxor1d(*top)
    shape = Shape.from_mesh(vertices, np.vstack([triangles, [(b, d, a), (d, b, c)]]))
    assert shape.volume == pytest.approx(1)


def test_missing_quad_in_a_thin_wall_is_a_hole():
    vertices, triangles = tidy = meshes.tube(0.9, 1, 1, 8)
    outer = np.flatnonzero((np.hypot(*vertices[triangles].T[:2]) > 0.95).all(axis=0))
    assert_same_solid((vertices, np.delete(triangles, outer[:2], axis=0)), tidy, "Holes")


def test_any_tangle_of_triangles_has_the_inertia_of_a_real_body():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        count = rng.integers(4, 12)
        vertices = rng.integers(0, 3, (count, 3)) if seed % 2 else rng.random((count, 3))
        triangles = np.vstack([rng.integers(0, count, (rng.integers(60), 3)), count + np.arange(3)])
        shape = Shape.from_mesh(np.vstack([vertices, np.eye(3)]), triangles)
        least, middle, most = shape.principal_moments
        assert shape.volume > 0 and least > 0 and most <= (least + middle) * (1 + 1e-9)
