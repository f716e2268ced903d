"""A marker for each blow, at the frame at which mechanics has it, and the user's markers left alone."""

import bpy
import pytest
from props import G, add, bake, floor, reopen

koma = bpy.ops.koma
HEIGHT, MASS = 1.0, 8.0
FALL = (2 * HEIGHT / G) ** 0.5  # s
BLOW = 1.5 * MASS * G * FALL  # N s, with a restitution of a half


def markers():
    return sorted((marker.frame, marker.name) for marker in bpy.context.scene.timeline_markers)


@pytest.fixture
def dropped(scene):
    scene.frame_start, scene.frame_end = 11, 70
    floor()
    return add("Box", at=(0, 0, HEIGHT + 0.1), restitution=0.5)


@pytest.mark.parametrize("time_scale", [1, 0.5])
def test_a_face_that_lands_flat_is_one_blow_with_all_its_impulse(dropped, scene, time_scale):
    scene.koma.time_scale = time_scale
    bake()
    first, second = ((11 + round(24 * falls * FALL / time_scale), "Box × Floor") for falls in (1, 2))
    for share, expected in (1.05, []), (0.95, [first]), (0.45, [first, second]):
        koma.mark_impacts(threshold=share * BLOW)
        assert markers() == expected
    koma.mark_impacts(threshold=0, limit=1)
    assert markers() == [first]


def test_only_markers_that_are_as_koma_made_them_are_replaced(dropped, scene, tmp_path):
    bake()
    koma.mark_impacts(threshold=0.2 * BLOW)
    renamed, moved, _ = sorted(scene.timeline_markers, key=lambda marker: marker.frame)
    scene.timeline_markers.new(renamed.name, frame=renamed.frame)
    renamed.name, moved.frame = "Thud", 5
    before = markers()
    reopen(tmp_path)
    koma.mark_impacts(threshold=0.2 * BLOW)
    assert markers() == before
    koma.mark_impacts(threshold=2 * BLOW)
    assert markers() == before[:-1]


def test_a_take_keeps_its_blows_and_clear_leaves_none(dropped):
    bake()
    koma.mark_impacts()
    before = markers()
    koma.keep_take(name="A")
    dropped.location.z = 3
    bake()
    koma.mark_impacts()
    assert markers() != before
    koma.clear()
    with pytest.raises(RuntimeError, match="press Bake"):
        koma.mark_impacts()
    koma.show_take(name="A")
    koma.mark_impacts()
    assert markers() == before
