"""Which surface a mesh that is shaded smooth gets, and what it then weighs."""

import numpy as np
import pytest
from core_scenes import box_mesh, cylinder, lathe_mesh, matrix, sheet_mesh
from smooth_scenes import bevelled_box, globe, smooth, strip, torus

from rigid_addon.core import Shape

AXES = np.array([0.03, 0.02, 0.015])


def test_an_ellipsoid_weighs_as_one():
    shape = smooth(globe(AXES))
    assert shape.volume == pytest.approx(4 / 3 * np.pi * AXES.prod(), rel=2e-3)
    assert np.diag(shape.inertia) == pytest.approx(((AXES**2).sum() - AXES**2) / 5, rel=2e-3)
    assert Shape.from_mesh(*globe(AXES)).volume < 0.975 * shape.volume


def test_a_torus_weighs_as_one():
    shape = smooth(torus(0.25, 0.05))
    assert shape.volume == pytest.approx(2 * np.pi**2 * 0.25 * 0.05**2, rel=5e-3)
    assert shape.inertia[2, 2] == pytest.approx(0.25**2 + 0.75 * 0.05**2, rel=1e-3)


def test_the_rim_of_a_flat_face_is_a_curve():
    shape = smooth(lathe_mesh(0, [(1, 0), (0.7, 1)], 1, 16))
    assert shape.volume == pytest.approx(np.pi / 3 * (1 + 0.7 + 0.7**2), rel=2e-3)


@pytest.mark.parametrize("height", [0.8, 2, 6])
def test_a_cone_keeps_its_tip(height):
    assert smooth(lathe_mesh(0, [(1, 0)], height)).volume == pytest.approx(np.pi / 3 * height, rel=2e-3)


def test_the_bulge_is_how_far_the_surface_stands_off_the_mesh():
    angles = np.radians(np.linspace(-90, 90, 13))
    assert smooth(strip(np.sin(angles), -np.cos(angles))).bulge == pytest.approx(1 - np.cos(np.pi / 24), rel=0.02)


SLOPE = np.tan(np.radians(20))
FLAT = {
    "cube": box_mesh(1, 1, 1),
    "hexagonal nut": lathe_mesh(0, [(1, 0), (1, 1)], 1, 6),
    "floor and ramp": strip([-1, 0, 1], [0, 0, SLOPE]),
    "floor, ramp and platform": strip([-9, 0, 1, 2], [0, 0, SLOPE, SLOPE]),
    "hump": strip(range(6), SLOPE * np.array([0, 0, 1, 1, 0, 0])),
    "flight of ramps": strip(range(12), SLOPE * (np.arange(12) // 2)),
}


@pytest.mark.parametrize("name", FLAT)
def test_planes_that_meet_stay_planes(name):
    assert smooth(FLAT[name]).bulge == 0


def test_the_planes_of_a_grid_stay_flat_round_a_platform():
    vertices, triangles = sheet_mesh(8, 8)
    vertices = vertices + np.outer(abs(vertices).max(axis=1) < 1.5, (0, 0, SLOPE))
    shape = smooth((vertices, triangles))
    patches = shape.collider(False).patches
    heights = (patches.vertices @ shape.principal_axes.T)[patches.triangles, 2]
    assert patches.is_flat[np.ptp(heights, axis=1) < 1e-6].all()


def test_normals_that_show_flat_faces_leave_them_flat():
    vertices, triangles = globe(AXES, 400)
    corners = vertices[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert smooth((vertices, triangles), normals=normals[:, None].repeat(3, axis=1)).bulge == 0


def test_a_bevelled_box_keeps_its_faces_and_rounds_its_edges():
    shape, side, bevel = smooth(bevelled_box(1, 0.1)), 0.8, 0.1
    assert shape.volume == pytest.approx(
        side**3 + 6 * side**2 * bevel + np.pi * (3 * side + 4 / 3 * bevel) * bevel**2, rel=3e-4
    )
    patches = shape.collider(True).patches
    corners = patches.vertices[patches.triangles] @ shape.principal_axes.T
    on_faces = (abs(corners) > 0.5 - 1e-6).all(axis=1).any(axis=1)
    assert on_faces.sum() == 12 and not patches.offsets[:, on_faces].any()


def test_a_mesh_that_would_be_seen_to_float_stays_faceted_and_says_so():
    shape = smooth(globe(1.0, 10))
    assert shape.bulge < 0.02 * 2 and "too coarse" in shape.notes[-1]
    assert smooth(globe(AXES)).notes == ()


def test_callers_that_do_not_ask_and_round_shapes_get_no_patches():
    assert Shape.from_mesh(*globe(AXES)).collider(True).patches is None
    drum = smooth(lathe_mesh(-0.5, [(1, -0.5), (1, 0.5)], 0.5))
    assert (drum.kind, drum.bulge, drum.volume) == ("CYLINDER", 0, pytest.approx(cylinder(1, 1).volume))


def untidy(random, vertices, triangles):
    """Every seam is split, and half the faces are flipped."""
    triangles = np.where(random.random((len(triangles), 1)) < 0.5, triangles, triangles[:, ::-1])
    return vertices[random.permutation(triangles)].reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)


@pytest.mark.parametrize("seed", range(5))
def test_an_untidy_turned_mesh_gets_the_surface_of_a_clean_one(seed):
    random = np.random.default_rng(seed)
    vertices, triangles = globe(random.uniform(0.5, 1, 3))
    vertices = vertices * (1 + 0.15 * np.sin(2 * vertices @ random.normal(size=(3, 1)) / 2))
    clean = smooth((vertices, triangles))
    other = smooth(untidy(random, vertices @ matrix(random.normal(size=4)), triangles))
    assert clean.bulge > 0
    assert (other.bulge, other.volume) == pytest.approx((clean.bulge, clean.volume), rel=1e-4)
    assert other.principal_moments == pytest.approx(clean.principal_moments, rel=1e-4)


def test_sides_and_split_normals_mark_sharp_edges_alike():
    """A thick lens, whose normals jump by 24° at its rim."""
    edge, radii = np.radians(78), np.sin(np.radians(np.linspace(0, 78, 9)[1:])) / np.sin(np.radians(78))
    heights = np.sqrt(1 / np.sin(edge) ** 2 - radii**2) - 1 / np.tan(edge)
    top = 1 / np.sin(edge) - 1 / np.tan(edge)
    vertices, triangles = lathe_mesh(-top, [*zip(radii, -heights), *zip(radii[-2::-1], heights[-2::-1])], top)
    corners = vertices[triangles]
    on_rim = abs(corners[..., 2]) < 1e-9
    normals = corners + np.sign(corners[..., 2].sum(axis=1))[:, None, None] * np.array([0, 0, 1 / np.tan(edge)])
    marked = smooth((vertices, triangles), smooth=~(on_rim & np.roll(on_rim, -1, axis=1)))
    split = smooth((corners.reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)), normals=normals)
    lens = np.pi * top * (3 + top**2) / 3
    assert (marked.volume, split.volume) == pytest.approx((lens, lens), rel=3e-4)
    assert marked.volume == pytest.approx(split.volume) != smooth((vertices, triangles)).volume


@pytest.mark.parametrize("options", [{"smooth": "yes"}, {"smooth": [True]}, {"normals": np.zeros((3, 3))}])
def test_bad_shading_is_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        smooth(globe(), **options)
