"""What is shaded smooth collides smooth, however the shading was made."""

import bpy
import numpy as np
import pytest
from props import add, bake, floor, position, select

from rigid_addon import solids
from rigid_addon.blender import freshness
from rigid_addon.blender.reading.meshes import Surfaces
from rigid_addon.blender.reading.shapes import shape_from

RADIUS = 0.5


def half_pipe(**settings):
    angles = np.radians(np.linspace(-90, 90, 17))
    vertices = [(RADIUS * np.sin(a), y, RADIUS * (1 - np.cos(a))) for a in angles for y in (-0.1, 0.1)]
    quads = [(i, i + 2, i + 3, i + 1) for i in range(0, 32, 2)]
    return add("Pipe", solids.Solid(np.array(vertices), np.array(quads)), "PASSIVE", **settings)


def height_kept():
    """By a marble, after two swings."""
    reach, lean = RADIUS - 0.03, np.radians(60)
    marble = add("Marble", solids.ball(0.03), at=(reach * np.sin(lean), 0, RADIUS - reach * np.cos(lean)), friction=2)
    bpy.context.scene.frame_end = 100
    bake()
    return (max(position(marble, frame)[2] for frame in range(70, 100)) - 0.03) / (reach / 2)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 2, 1)])
def test_a_marble_keeps_its_height_in_a_smooth_half_pipe(scale):
    pipe = half_pipe()
    pipe.data.shade_smooth()
    pipe.scale = scale
    assert height_kept() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("is_smooth", "surface"), [(False, "AUTO"), (True, "FACETED")])
def test_facets_take_its_height(is_smooth, surface):
    pipe = half_pipe(surface=surface)
    pipe.data.polygons.foreach_set("use_smooth", [is_smooth] * 16)
    assert height_kept() < 0.7


def test_a_pipe_that_a_shape_key_has_bent_is_smooth():
    pipe = half_pipe()
    pipe.data.shade_smooth()
    pipe.shape_key_add()
    wider = pipe.shape_key_add()
    for point in wider.data:
        point.co.y *= 2
    for frame, value in (1, 0), (100, 1):
        wider.value = value
        wider.keyframe_insert("value", frame=frame)
    assert height_kept() == pytest.approx(1, abs=0.01)


def shape_of(obj):
    return shape_from(obj, Surfaces(bpy.context.evaluated_depsgraph_get()).of_body(obj), np.diag(obj.scale))


def spindle():
    """Two cones, whose sides meet at 30° round the middle, and turn by 15° from one to the next."""
    narrow = 1 - np.tan(np.radians(15))
    obj = add("Spindle", solids.revolved([(0, -1), (narrow, -1), (1, 0), (narrow, 1), (0, 1)], 24))
    obj.data.shade_smooth()
    return obj, 2 * np.pi / 3 * (1 + narrow + narrow**2)


def mark(obj):
    for edge in obj.data.edges:
        edge.use_edge_sharp = len({obj.data.vertices[i].co.z for i in edge.vertices}) == 1


def by_angle(obj):
    select(obj)
    bpy.ops.object.shade_smooth_by_angle(angle=np.radians(20))


def by_modifier(obj):
    obj.modifiers.new("Split", "EDGE_SPLIT").split_angle = np.radians(20)


def as_imported(obj):
    mark(obj)
    normals = [corner.vector.copy() for corner in obj.data.corner_normals]
    obj.data.edges.foreach_set("use_edge_sharp", [False] * len(obj.data.edges))
    obj.data.normals_split_custom_set(normals)


@pytest.mark.parametrize("sharpen", [mark, by_angle, by_modifier, as_imported])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_sharp_edge_stays_sharp_however_it_was_made(sharpen, mirror):
    obj, volume = spindle()
    obj.scale.x = mirror
    assert shape_of(obj).volume != pytest.approx(volume, rel=5e-3)
    sharpen(obj)
    assert shape_of(obj).volume == pytest.approx(volume, rel=1e-3)


def test_a_smooth_cube_with_a_bevel_modifier_rests_on_its_face():
    floor().data.shade_smooth()
    cube = add("Cube", at=(0, 0, 0.15))
    cube.data.shade_smooth()
    bevel = cube.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments = 0.02, 4
    bpy.context.scene.frame_end = 30
    bake()
    assert shape_of(cube).bulge > 0
    assert position(cube, 30) == pytest.approx((0, 0, 0.1), abs=2e-5)


@pytest.mark.parametrize(
    "change",
    [lambda pipe: pipe.data.shade_smooth(), lambda pipe: setattr(pipe.koma, "surface", "FACETED")],
    ids=["shading", "setting"],
)
def test_a_change_of_surface_makes_a_bake_stale(scene, change):
    pipe = half_pipe()
    height_kept()
    assert not freshness.is_stale(scene)
    change(pipe)
    pipe.data.update()
    bpy.context.view_layer.update()
    assert freshness.is_stale(scene)
