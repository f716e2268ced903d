"""A take of many bodies plays by itself, renders rightly, and can be made real."""

import json
import subprocess
import sys

import bpy
import numpy as np
import pytest
from crowds import (
    each_shown,
    emitter,
    glowing,
    instance_attribute,
    inventory,
    matrices,
    middles,
    model,
    rendered,
    same_points,
    scatter,
    vertices,
)
from props import G, add, bake, corners, floor, go_to, select

from rigid_addon import solids
from rigid_addon.blender import baking, live, player
from rigid_addon.blender.hand import Hand, Pointer
from rigid_addon.blender.player import building

PAIR = [(-1, 0, 1), (1, 0, 1)]
WITHOUT_KOMA = """import bpy, json, os, sys
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
bpy.context.scene.frame_set(13)
found = [i.matrix_world.translation.z for i in bpy.context.evaluated_depsgraph_get().object_instances if i.is_instance]
print(json.dumps(found), flush=True)
os._exit(0)
"""


def row_of_parts(solid=None, **settings):
    obj = add("Row", solid or solids.cube(0.5), at=(-1, 0, 1), bodies="LOOSE_PARTS", **settings)
    obj.modifiers.new("Array", "ARRAY").relative_offset_displace = 4, 0, 0
    return obj


def test_a_saved_file_plays_without_koma_and_clears_with_it(tmp_path):
    scatter(PAIR)
    row_of_parts().location.y = 3
    bake()
    path = str(tmp_path / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    output = subprocess.run(
        [sys.executable, "-c", WITHOUT_KOMA, path], capture_output=True, text=True, timeout=120
    ).stdout
    assert json.loads(output.splitlines()[-1]) == pytest.approx([1 - G / 8] * 4, abs=1e-4)
    bpy.ops.wm.open_mainfile(filepath=path)
    bpy.ops.koma.clear()
    assert inventory()["node_groups"] == ["User"] and inventory()["objects"] == ["Model", "Row", "Scatter"]


def test_between_frames_the_centre_of_mass_goes_straight_and_a_fast_spin_keeps_its_way(scene):
    scene.use_gravity, spin = False, 200
    obj = scatter(
        [(0, 0, 0)],
        model(solid=solids.cube(0.2).shifted((1, 0, 0))),
        angular_velocity=(0, 0, spin),
        linear_velocity=(0, 24, 0),
    )
    bake()
    for frame in 3.25, 3.5, 8.9:
        angle = spin * (frame - 1) / 24
        assert middles(obj, frame)[0] == pytest.approx((1, frame - 1, 0), abs=1e-4)
        assert matrices(obj, frame)[0, :2, 0] == pytest.approx((np.cos(angle), np.sin(angle)), abs=1e-3)


def test_a_render_has_motion_blur_while_others_appear(scene, tmp_path):
    thing, scene.use_gravity, scene.render.use_motion_blur = model(), False, True
    thing.data.materials.append(glowing())
    columns = {"koma_release_frame": [3, 1], "koma_velocity": [(0, 0, 0), (24.0, 0, 0)]}
    scatter([(0, 0, -1), (-2, 0, 1)], thing, start="APPEAR", columns=columns)
    bake()
    scene.render.motion_blur_shutter = 1
    is_lit = rendered(tmp_path, 3).max(axis=2) > 0.02
    widths = is_lit[:24].any(axis=0).sum() / 12, is_lit[24:].any(axis=0).sum() / 12
    assert widths == pytest.approx((0.3, 1.2), abs=0.15)


@pytest.mark.parametrize("bodies", ["INSTANCES", "LOOSE_PARTS"])
def test_materials_uvs_and_a_users_own_attributes_stay(scene, tmp_path, bodies):
    thing, scene.use_gravity = model(solid=solids.cube(0.5)), False
    thing.data.uv_layers.new().data.foreach_set("uv", np.random.default_rng(0).random(72))
    thing.data.materials.append(glowing("UVMap", "GEOMETRY"))
    thing.data.materials.append(glowing("tint"))
    thing.data.polygons.foreach_set("material_index", np.arange(12) % 2)
    if bodies == "INSTANCES":
        obj = scatter(PAIR, thing, columns={"tint": [(0, 0, 1), (0.5, 0, 0)]})
    else:
        (obj := row_of_parts()).data = thing.data
    obj.koma.linear_velocity = 0, 0, -2
    before = rendered(tmp_path, 1)
    bake()
    scene.camera.location.z -= 2
    assert before.max() > 0.5 and abs(rendered(tmp_path, 25) - before).mean() < 0.01 * before.mean()


def test_speed_and_the_last_impact_are_attributes(tmp_path):
    floor()
    thing = model()
    thing.data.materials.append(glowing("koma_speed"))
    obj = scatter([(-1, 0, 1.1), (1, 0, 9)], thing)
    bake()
    landing = (2 / G) ** 0.5
    assert instance_attribute(obj, 7, "koma_speed") == pytest.approx([G / 4] * 2, rel=1e-4)
    assert instance_attribute(obj, 11, "koma_impact_strength").tolist() == [0, 0]
    assert instance_attribute(obj, 25, "koma_speed") == pytest.approx([0, G], abs=1e-3)
    assert instance_attribute(obj, 25, "koma_impact_strength") == pytest.approx([8 * G * landing, 0], rel=0.01)
    assert instance_attribute(obj, 25, "koma_impact_time")[0] == pytest.approx(landing + 1 / 24, abs=1e-3)
    assert instance_attribute(obj, 25, "koma_impact_age")[0] == pytest.approx(1 - landing, abs=1e-3)
    assert rendered(tmp_path, 7, size=96).max() == pytest.approx(G / 4, rel=0.05)


def test_a_take_of_several_pages_plays_as_one_and_stores_nothing_for_sleepers(scene, monkeypatch):
    monkeypatch.setattr(building, "ROWS_A_PAGE", 40)
    floor()
    obj, scene.frame_end = scatter([(x, 0, 0.1 + 0.2 * x) for x in range(9)]), 500
    heights = np.sort(scene.koma.simulate().positions[:, 1:, 2])
    bake()
    for frame in 1, 9, 500:
        assert np.sort(middles(obj, frame)[:, 2]) == pytest.approx(heights[frame - 1], abs=1e-5)
    assert len(set(each_shown(obj, 9, lambda instance: tuple(instance.persistent_id)))) == 9
    tables = [mesh for mesh in bpy.data.meshes if "Rows" in mesh.name]
    assert len(tables) > 2 and sum(len(mesh.vertices) for mesh in tables) < 9 * 30


def test_a_modifier_added_after_a_bake_is_part_of_the_next():
    obj = row_of_parts()
    bake()
    obj.modifiers.new("More", "ARRAY").relative_offset_displace = 0, 2, 0
    bake()
    assert len(middles(obj, 25)) == 4 and player.is_player(obj.modifiers[-1])


def test_a_copy_keeps_its_take_when_the_original_is_cleared(scene):
    obj = scatter(PAIR)
    bake()
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(twin := obj.copy())
    bpy.ops.koma.clear()
    scene.collection.objects.link(twin)
    assert middles(twin, 13)[:, 2] == pytest.approx([1 - G / 8] * 2, abs=1e-4)


def test_cancelling_at_any_turn_changes_nothing(scene):
    obj = scatter(PAIR)
    emitter(count=2, frame_end=2, at=(0, 3, 0))
    bake()
    obj.koma.linear_velocity, blocks, take = (0, 0, 5), inventory(), player.shown(obj)
    for turns in range(1, 1000, 3):
        job = baking.bake(scene)
        if any(next(job).is_final for _ in range(turns)):
            break
        job.close()
        assert (inventory(), player.shown(obj), obj.modifiers[-1].show_viewport) == (blocks, take, True)
    job.close()
    assert turns > 20 and middles(obj, 25)[0, 2] == pytest.approx(6 - G / 2, abs=1e-4)


@pytest.mark.parametrize("record", [False, True])
def test_in_live_mode_a_hand_holds_one_instance(scene, record):
    floor()
    obj, hand, blocks = scatter(PAIR), Hand(), inventory()
    ticks = iter(range(10**6))
    job = live.perform(scene, hand, record, lambda: next(ticks) / 96)
    while not hand.is_playing:
        next(job)
    hand.press(Pointer((1, -5, 1), (0, 1, 0), (0, 1, 0)))
    for _ in range(200):
        next(job)
    shown = [
        i.matrix_world.translation.z for i in bpy.context.evaluated_depsgraph_get().object_instances if i.is_instance
    ]
    assert shown == pytest.approx([0.1, 0.9], abs=0.05)
    hand.is_done = True
    list(job)
    assert middles(obj, 25)[:, 2] == pytest.approx([0.1, 0.9], abs=0.05)
    assert middles(obj, 1)[0, 2] == pytest.approx(1 if record else 0.1, abs=1e-3)
    bpy.ops.koma.clear()
    assert inventory() == blocks


@pytest.mark.parametrize("kind", ["instances", "parts", "pour"])
def test_make_real_gives_objects_that_move_as_the_take_does(scene, kind):
    floor()
    wedge, sizes = solids.box(0.3, 0.2, 0.1).shifted((0.1, 0, 0)), [(1, 1, 1), (-1, 2, 1)]
    obj = {
        "instances": lambda: scatter(PAIR, model(solid=wedge), columns={"size": sizes, "turn": [(1, 2, 3), (0, 1, 0)]}),
        "parts": lambda: row_of_parts(wedge),
        "pour": lambda: emitter(model(solid=wedge), count=2, frame_start=3, frame_end=10, size_spread=0.5),
    }[kind]()
    obj.koma.angular_velocity = 30, 0, 10
    bake()
    obj.location.x += 1
    expected = {frame: vertices(obj, frame) for frame in (3, 4.5, 11, 25)}
    select(obj)
    assert bpy.ops.koma.make_real() == {"FINISHED"}
    made = list(bpy.data.collections[f"{obj.name} Real"].objects)
    assert len(made) == 2 and obj.hide_render and (made[0].data == made[1].data) == (kind != "parts")
    bpy.ops.koma.clear()
    for frame, shown in expected.items():
        go_to(frame)
        assert same_points([corners(each, frame) for each in made if not each.hide_render], shown, 3e-3)
