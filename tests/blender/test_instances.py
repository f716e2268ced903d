"""Each instance and each loose part is a body."""

import bpy
import numpy as np
import pytest
from crowds import collection_of, inventory, matrices, middles, model, same_points, scatter, vertices
from props import G, add, bake, empty, floor, found, joint, key, link, notes, position, select

from rigid_addon import solids
from rigid_addon.blender import freshness
from rigid_addon.blender.baking import simulate
from rigid_addon.blender.jobs import finish

ROW = np.array([(x, 0.0, 1.0) for x in range(4)])


def lowest(obj, frame):
    return np.array([each[:, 2].min() for each in vertices(obj, frame)])


def test_instances_move_as_the_same_objects_do(scene):
    floor()
    random, wedge = np.random.default_rng(0), solids.box(0.3, 0.2, 0.1).shifted((0.2, 0, 0))
    turns, sizes = random.uniform(-0.3, 0.3, (4, 3)), [(1, 1, 1), (0.5, 0.5, 0.5), (-1, 1, 1), (1, 2, 1.5)]
    obj = scatter(ROW * (2, 1, 0.5), model(solid=wedge), columns={"turn": turns, "size": sizes})
    twins = [add("Twin", wedge, at=place + np.array((0, 3, 0))) for place in ROW * (2, 1, 0.5)]
    for twin, turn, size in zip(twins, turns, sizes):
        twin.rotation_euler, twin.scale = turn, size
    before = matrices(obj, 1)
    bake()
    assert matrices(obj, 1) == pytest.approx(before, abs=1e-6)
    assert matrices(obj, 25)[:, :3, 3] + (0, 3, 0) == pytest.approx(
        np.array([position(t, 25) for t in twins]), abs=2e-3
    )
    assert "Baked 8 bodies" in scene.koma.report.summary


def nested(scene):
    inner = scatter([(0, 0, 0), (0, 0.5, 0)], name="Inner", role="NONE")
    scene.collection.objects.unlink(inner)
    return scatter(ROW[:2], collection_of(inner, model(at=(0, 1, 0))), columns={"size": [(1, 1, 1), (0.7, 0.7, 0.7)]})


def collection_instance(_scene):
    obj = empty("Set")
    obj.instance_type, obj.instance_collection = "COLLECTION", collection_of(*(model(at=place) for place in ROW))
    obj.instance_collection.instance_offset, obj.koma.role, obj.koma.bodies = (0, 1, 0), "ACTIVE", "INSTANCES"
    return obj


def on_vertices(_scene):
    obj = link(bpy.data.objects.new("Points", bpy.data.meshes.new("Points")))
    obj.data.from_pydata(ROW.tolist(), [], [])
    add("Child", role="NONE").parent, obj.instance_type = obj, "VERTS"
    obj.koma.role, obj.koma.bodies = "ACTIVE", "INSTANCES"
    return obj


def array(_scene):
    obj = add("Dominoes", solids.box(0.1, 0.2, 0.15), at=(0, 0, 1), bodies="LOOSE_PARTS")
    modifier = obj.modifiers.new("Array", "ARRAY")
    modifier.count, modifier.relative_offset_displace = 5, (2, 0, 0)
    return obj


def text(_scene):
    obj = link(bpy.data.objects.new("Word", bpy.data.curves.new("Word", "FONT")), (0, 0, 0.5))
    obj.data.body, obj.data.extrude, obj.data.resolution_u = "Lo i", 0.05, 3
    obj.koma.role, obj.koma.bodies = "ACTIVE", "LOOSE_PARTS"
    return obj


@pytest.mark.parametrize(
    ("make", "count"), [(nested, 6), (collection_instance, 4), (on_vertices, 4), (array, 5), (text, 4)]
)
def test_each_kind_starts_as_it_is_shown_lands_and_is_given_back(scene, make, count):
    floor()
    obj = make(scene)
    obj.parent = empty("Parent", (0.3, 0, 0.2))
    obj.parent.rotation_euler, obj.parent.scale = (0, 0, 0.5), (1.5, 1.5, 1.5)
    before, blocks, modifiers = vertices(obj, 1), inventory(), obj.modifiers.keys()
    for _ in range(2):
        bake()
        assert same_points(vertices(obj, 1), before)
        assert lowest(obj, 25) == pytest.approx([0] * count, abs=2e-3)
        assert len(scene.objects) == len(set(scene.objects.keys()) & set(blocks["objects"]))
        assert not freshness.is_stale(scene)
    bpy.ops.koma.clear()
    assert (inventory(), obj.modifiers.keys()) == (blocks, modifiers)
    assert same_points(vertices(obj, 25), before)


def test_equal_shapes_are_prepared_once_at_any_size(scene):
    random = np.random.default_rng(1)
    sizes = np.repeat(random.uniform(0.5, 2, (50, 1)), 3, axis=1)
    scatter(np.outer(range(50), (1, 0, 0)), columns={"turn": random.normal(size=(50, 3)), "size": sizes})
    row = array(scene)
    row.modifiers[0].count, row.location = 300, (0, 5, 0)
    reading, motion = finish(simulate(scene))
    assert [len(crowd.shapes) for crowd in reading.world.crowds] == [1, 1]
    assert motion.masses == pytest.approx([3] * 300 + list(8 * sizes[:, 0] ** 3), rel=1e-4)


def test_attributes_give_single_instances_their_own_settings(scene):
    scene.unit_settings.scale_length, scene.gravity.z = 0.5, -2 * G
    floor(at=(0, 0, 0.4), friction=1)
    columns = {
        "koma_velocity": [(0, 2, 0), (0, 2, 0), (0, 0, 0), (0, 2, 0)],
        "koma_friction": [0, 0.25, 1, 0.0],
        "koma_density": [0, 2000, 500, 1000.0],
        "koma_release_frame": [1, 1, 1, 13],
    }
    obj = scatter(ROW, columns=columns, density=100)
    assert scene.koma.simulate().masses[1:] == pytest.approx([0.1, 2, 0.5, 1], rel=1e-5)
    bake()
    assert middles(obj, 25)[:, 1] == pytest.approx([2, 2 / (2 * 0.5 * G), 0, 1], abs=3e-3)


def test_attributes_of_a_mesh_give_its_parts_their_own_settings():
    obj = add("Pair", solids.cube(0.2), bodies="LOOSE_PARTS")
    cube = solids.cube(0.2)
    obj.data.clear_geometry()
    obj.data.from_pydata(
        [*cube.vertices, *(cube.shifted((1, 0, 0)).vertices)], [], [*cube.faces.tolist(), *(cube.faces + 8).tolist()]
    )
    obj.data.attributes.new("koma_passive", "BOOLEAN", "FACE").data.foreach_set("value", [True] * 12 + [False] * 12)
    bake()
    assert middles(obj, 25)[:, 2] == pytest.approx([0, -G / 2], abs=1e-4)


def test_instances_collide_and_glue_with_ordinary_bodies():
    add("Wall", solids.box(0.2, 4, 4), "PASSIVE", at=(-0.2, 0, 0), glue=1e6)
    obj, box = scatter([(0, 0, 1), (2, 0, 1)], glue=1e6), add("Box", at=(0.02, 0, 1.3))
    bake()
    assert middles(obj, 25)[:, 2] == pytest.approx([1, 1 - G / 2], abs=2e-3)
    assert position(box, 25)[2] == pytest.approx(1.2, abs=2e-3)


def test_passive_instances_are_obstacles_and_get_no_modifier():
    obj, box = scatter(ROW, role="PASSIVE"), add("Box", at=(2, 0, 1.5))
    bake()
    assert position(box, 25)[2] == pytest.approx(1.2, abs=1e-3) and len(obj.modifiers) == 1


def test_instances_follow_their_animation_until_they_are_released():
    obj = scatter(ROW, start="RELEASE", release_frame=13)
    key(obj, "location", {1: (0, 0, 0), 25: (0, 4, 0)})
    bake()
    assert middles(obj, 7) == pytest.approx(ROW + np.array((0, 1, 0)), abs=1e-4)
    assert middles(obj, 25) == pytest.approx(ROW + np.array((0, 4, -G / 8)), abs=1e-3)


@pytest.mark.parametrize("make", [lambda _: scatter(ROW), collection_instance])
def test_an_objects_own_keys_do_not_move_its_bodies(scene, make):
    obj = make(scene)
    key(obj, "rotation_euler", {1: (0, 0, 0), 25: (1, 2, 3)})
    start = middles(obj, 1)
    bake()
    assert middles(obj, 13) == pytest.approx(start - (0, 0, G / 8), abs=1e-4)


def test_settled_poses_stay_and_are_where_a_bake_starts(scene):
    floor()
    obj, blocks = scatter(ROW, linear_velocity=(0, 0, 3)), inventory()
    assert bpy.ops.koma.settle() == {"FINISHED"}
    assert lowest(obj, 1) == pytest.approx(0, abs=1e-3) and lowest(obj, 20) == pytest.approx(0, abs=1e-3)
    obj.location.x = 2
    bake()
    assert middles(obj, 7) == pytest.approx(ROW * (1, 1, 0.1) + (2, 0, 0.75 - G / 32), abs=2e-3)
    bpy.ops.koma.clear()
    assert lowest(obj, 7) == pytest.approx(0, abs=1e-3)
    bpy.ops.koma.clear()
    assert lowest(obj, 7) == pytest.approx(0.9, abs=1e-5) and inventory() == blocks


def test_dropping_instances_leaves_them_on_what_is_below():
    floor(role="NONE")
    select(obj := scatter(ROW))
    assert bpy.ops.koma.drop_selected() == {"FINISHED"}
    assert lowest(obj, 1) == pytest.approx([0] * 4, abs=1e-3)


def test_the_report_counts_an_objects_bodies():
    floor()
    scatter(
        [(0, 0, 0.1), (0.05, 0, 0.1), (30, 0, 0), (31, 0, 0), (32, 0, 0), (5, 0, 1)],
        columns={"size": [(1, 1, 1)] * 5 + [(0, 0, 0)]},
    )
    bake()
    assert 'Began overlapped: 2 of "Scatter"' in notes() and 'Fell out of the world: 3 of "Scatter"' in notes()
    assert found("FELL") == {"Scatter"} and "zero scale" in notes()


def test_changing_from_many_bodies_to_one_and_back_leaves_nothing_behind(scene):
    obj = array(scene)
    for bodies in "WHOLE", "LOOSE_PARTS", "WHOLE":
        obj.koma.bodies = bodies
        bake()
        assert np.vstack(vertices(obj, 25))[:, 2].mean() == pytest.approx(1 - G / 2, abs=1e-4)
        assert (len(bpy.data.node_groups) > 0, len(bpy.data.actions) > 0) == (bodies != "WHOLE", bodies == "WHOLE")


def test_a_hidden_objects_instances_are_read(scene):
    obj = scatter(ROW)
    obj.hide_viewport = True
    bake()
    assert obj.hide_viewport
    obj.hide_viewport = False
    assert middles(obj, 25)[:, 2] == pytest.approx([1 - G / 2] * 4, abs=1e-4)


def too_long(scene):
    scene.frame_end = 100_000
    scatter(np.outer(range(501), (1, 0, 0)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda _: add("Scatter", bodies="INSTANCES"), '"Scatter" shows no instances'),
        (
            lambda _: scatter(ROW, columns={"koma_friction": [1, -1, 1, 1.0]}),
            '"Scatter" has the value -1 in .*koma_friction',
        ),
        (lambda _: scatter(ROW, columns={"koma_velocity": [1.0] * 4}), "koma_velocity.*must be a vector"),
        (lambda _: joint("BALL", scatter(ROW)), '"Scatter", which is many bodies'),
        (too_long, "50,100,000 poses.*limit is 50,000,000"),
    ],
)
def test_what_cannot_be_done_is_refused_and_changes_nothing(scene, spoil, message):
    spoil(scene)
    blocks = inventory()
    with pytest.raises(RuntimeError, match=message):
        bake()
    assert inventory() == blocks
