"""A mesh is cut into convex pieces once, for all its copies and bakes."""

import bpy
import numpy as np
import pytest

from rigid_addon.blender.reading import shapes
from rigid_addon.core import shape as core_shape


@pytest.fixture
def cuts(monkeypatch):
    """The meshes that get cut up, starting with nothing kept."""
    readings, cut_up = [], core_shape.concave_collider
    monkeypatch.setattr(shapes, "_kept", type(shapes._kept)())
    monkeypatch.setattr(shapes, "_kept_triangles", 0)
    monkeypatch.setattr(core_shape, "concave_collider", lambda reading: readings.append(reading) or cut_up(reading))
    return readings


def ring():
    bpy.ops.mesh.primitive_torus_add(major_segments=8, minor_segments=4)
    return bpy.context.object


def prepared(obj, scale):
    obj.scale = scale
    shape = shapes.shape_from(obj, *shapes.ingredients(obj, bpy.context.evaluated_depsgraph_get()))
    shape.collider(True)
    return shape


def test_copies_whose_scales_differ_by_rounding_share_a_shape(cuts):
    obj, noises = ring(), np.random.default_rng(0).normal(0, 3e-7, (10, 3))
    assert len({prepared(obj, 1 + noise) for noise in noises}) == len(cuts) == 1


@pytest.mark.parametrize("proportions", [(1, 1, 1), (0.31416, -1, 0.0271828)])
def test_copies_of_any_size_are_cut_once_and_keep_their_own_size(cuts, proportions):
    obj = ring()
    for size in np.random.default_rng(1).uniform(0.01, 5, 6):
        shape = prepared(obj, size * np.array(proportions))
        assert np.ptp(shape.outline(True)[0], axis=0) == pytest.approx(obj.dimensions[:], rel=1e-5)
        for hull in shape.collider(True).hulls:
            heights = hull.vertices @ hull.normals.T
            own = heights[hull.face_vertices[hull.face_starts[:-1]], np.arange(len(hull.normals))]
            assert own == pytest.approx(heights.max(axis=0), abs=1e-5 * size)
    assert len(cuts) == 1


def test_shapes_are_kept_until_they_are_both_many_and_large(cuts, monkeypatch):
    obj = ring()
    shapes.make_room_for(1)
    first = prepared(obj, (1, 1, 1))
    for height in range(2, 100):
        prepared(obj, (1, 1, height))
    assert prepared(obj, (1, 1, 1)) is first
    monkeypatch.setattr(shapes, "SPARE_TRIANGLES", 0)
    prepared(obj, (1, 2, 3))
    assert len(shapes._kept) == 2 + shapes.SPARE
