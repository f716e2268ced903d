"""Emitters, and instances that appear."""

import bpy
import numpy as np
import pytest
from crowds import emitter, glowing, inventory, matrices, middles, model, rendered, scatter, vertices
from props import G, add, bake, floor, found, key, notes, position

from rigid_addon import solids
from rigid_addon.blender import curves, freshness


def test_a_pour_comes_out_at_an_even_rate_with_the_emitters_settings(scene):
    things = model(solid=solids.cube(0.02)), model(solid=solids.box(0.02, 0.02, 0.01), at=(9, 9, 9))
    things[1].scale = 2, 2, 2
    obj = emitter(*things, count=120, frame_start=4, frame_end=16, size_spread=0.25)
    obj.koma.linear_velocity, obj.koma.density, scene.use_gravity = (0, 0, -2), 500, False
    blocks = inventory()
    bake()
    assert [len(matrices(obj, frame)) for frame in (1, 3, 7, 10, 13, 18)] == pytest.approx(
        [0, 0, 30, 60, 90, 120], abs=6
    )
    places, sizes = middles(obj, 25), np.cbrt(np.linalg.det(matrices(obj, 25)))
    assert abs(places[:, :2]).max() < 0.55 and (places[:, 2].min(), places[:, 2].max()) == pytest.approx(
        (-0.75, 0.25), abs=0.1
    )
    assert (sizes.min(), sizes.max()) == pytest.approx((0.75, 2.5), rel=0.05) and (sizes < 1.3).sum() == 60
    assert abs(np.mean(matrices(obj, 25)[:, :3, :3] / sizes[:, None, None], axis=0)).max() < 0.2
    assert np.sort(scene.koma.simulate().masses) == pytest.approx(
        np.sort(4e-3 * sizes**3 / (1 + (sizes > 1.3))), rel=1e-3
    )
    assert not freshness.is_stale(scene)
    obj.koma.pour.seed = 1
    bpy.context.view_layer.update()
    assert freshness.is_stale(scene)
    bpy.ops.koma.clear()
    assert inventory() == blocks


def test_the_emitter_is_no_obstacle_and_may_be_animated():
    floor()
    obj, box = emitter(count=20, frame_end=20, width=0.2), add("Box", at=(0, 0, 2))
    key(obj, "location", {1: (0, 0, 1), 12: (0, 0, 1), 20: (4, 0, 1)})
    bpy.context.scene.frame_end = 48
    bake()
    assert position(box, 48)[2] < 0.3
    places = middles(obj, 48)
    assert len(places) == 20 and places[:, 2].max() < 0.3 and 3.5 < places[:, 0].max() < 4.5


def test_a_poured_thing_takes_its_children_along_wherever_its_collection_is(scene):
    stick, knob = model(solid=solids.box(0.2, 0.02, 0.02), at=(5, 0, 0)), model(solid=solids.cube(0.06), at=(0.1, 0, 0))
    knob.parent, knob.hide_viewport = stick, True
    obj = emitter(stick, knob, count=3, frame_end=3)
    scene.collection.children.link(obj.koma.pour.collection)
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    bake()
    sticks, knobs = middles(obj, 25).reshape(3, 2, 3).swapaxes(0, 1)
    assert np.linalg.norm(sticks - knobs, axis=1) == pytest.approx([0.1] * 3, abs=1e-5)
    assert knob.hide_viewport and knob.name not in scene.collection.objects


def test_the_report_says_how_many_never_came_out():
    add("Block", solids.cube(2), "PASSIVE")
    obj = emitter(count=7, frame_end=5)
    bake()
    assert 'Never came out, for lack of room or time: 7 of "Emitter"' in notes() and found("UNPOURED") == {"Emitter"}
    assert len(matrices(obj, 25)) == 0


def test_settle_pours_a_heap_for_a_bake_to_start_from():
    ground, obj = floor(), emitter(count=10, frame_end=10)
    bpy.ops.koma.settle()
    heap = middles(obj, 1)
    assert heap[:, 2] == pytest.approx([0.025] * 10, abs=0.06)
    ground.koma.role = "NONE"
    bake()
    assert middles(obj, 13) == pytest.approx(heap - (0, 0, G / 8), abs=2e-3)


def test_instances_appear_each_at_its_own_frame():
    floor(at=(0, 0, -5))
    obj = scatter([(-1, 0, 1), (1, 0, 1)], start="APPEAR", columns={"koma_release_frame": [5, 13]})
    box = add("Box", at=(1, 0, 1.3))
    bake()
    assert [len(vertices(obj, frame)) for frame in (1, 4.9, 5, 12, 13)] == [0, 0, 1, 1, 2]
    assert middles(obj, 13)[1] == pytest.approx((1, 0, 1)) and position(box, 13)[2] == pytest.approx(
        1.3 - G / 8, abs=1e-4
    )


@pytest.mark.parametrize("role", ["ACTIVE", "PASSIVE"])
def test_a_body_that_appears_is_absent_to_the_simulation_and_to_the_render(tmp_path, role):
    late, box = add("Late", solids.cube(1), role, start="APPEAR", release_frame=20), add("Box", at=(0, 0, 0.8))
    late.data.materials.append(glowing())
    trim = add("Trim", role="NONE", at=(1, 0, 0))
    trim.parent = late
    bake()
    assert position(box, 19)[2] == pytest.approx(0.8 - G * 0.75**2 / 2, abs=1e-4)
    assert (rendered(tmp_path, 19).max(), trim.hide_render) == (0, True)
    assert (rendered(tmp_path, 20).max(), trim.hide_render) == (pytest.approx(1, abs=0.01), False)
    bpy.ops.koma.clear()
    assert not (late.hide_render or trim.hide_render or curves.animated_paths(late) or curves.animated_paths(trim))


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [("collection", None, "no collection"), ("frame_end", -3, "last frame"), ("count", 10**8, "limit is 200,000")],
)
def test_a_pour_that_cannot_be_is_refused(setting, value, message):
    emitter(**{setting: value})
    with pytest.raises(RuntimeError, match=message):
        bake()
