"""Choose a pattern and press Bake: whole until hit, and then pieces that look as the object did."""

import bpy
import numpy as np
import pytest
from crowds import each_shown, emitter, inventory, matrices, model, same_points, scatter, vertices
from props import add, bake, corners, empty, floor, found, go_to, link, notes, position, reopen, select

from rigid_addon import solids
from rigid_addon.blender import attributes, freshness, player
from rigid_addon.blender.player import nodes, stored


def breakable(obj, pattern="GLASS", **settings):
    for name, value in ({"pattern": pattern, "pieces": 40} | settings).items():
        setattr(obj.koma.fracture, name, value)
    return obj


def ball(speed, at=(0, -0.5, 1)):
    return add("Ball", solids.ball(0.1), at=at, density=7850, linear_velocity=(0, speed, 0))


def pane(**settings):
    floor()
    return breakable(add("Pane", solids.box(1, 0.006, 2), "PASSIVE", at=(0, 0, 1)), **settings)


def suzanne(height=5):
    bpy.ops.mesh.primitive_monkey_add(size=0.22, location=(0, 0, height), calc_uvs=True)
    bpy.context.object.koma.role, bpy.context.scene.frame_end = "ACTIVE", 30
    return breakable(bpy.context.object)


def volume(obj, frame):
    def read(instance):
        mesh, matrix = instance.object.data, np.array(instance.matrix_world)[:3, :3]
        points = np.array([vertex.co for vertex in mesh.vertices])[
            attributes.numbers(mesh.loop_triangles, "vertices", 3)
        ]
        return np.linalg.det(points - points[0, 0]).sum() / 6 * abs(np.linalg.det(matrix))

    return sum(each_shown(obj, frame, read))


def test_a_ball_goes_through_a_pane_which_is_the_users_own_mesh_until_then(scene, tmp_path):
    obj, shot = pane(), ball(10)
    obj.rotation_euler.y, obj.location.z, obj.scale = np.pi / 2, 0.75, (1.5, 1, -1)
    blocks, whole = inventory(), vertices(obj, 1)
    bake()
    assert each_shown(obj, 1, lambda instance: instance.is_instance) == [False] and same_points(vertices(obj, 1), whole)
    assert position(shot, 10)[1] > 2 and len(vertices(obj, 10)) > 5
    assert volume(obj, 10) == pytest.approx(1.5 * 2 * 0.006, rel=0.005)
    assert len(scene.objects) == 3 and not freshness.is_stale(scene)
    assert found("FRACTURED") == {"Pane"} and '"Pane" at frame 2, at (0, -0.003, 0.99' in notes()
    pieces = vertices(obj, 20)
    obj = reopen(tmp_path).objects["Pane"]
    assert same_points(vertices(obj, 20), pieces)
    bpy.ops.koma.clear()
    assert inventory() == blocks and same_points(vertices(obj, 20), whole)


def test_what_does_not_break_gets_no_modifier():
    obj, _ = breakable(pane(), "STONE"), ball(0.1, (0, -0.15, 0.1))
    bake()
    assert len(obj.modifiers) == 0 and not found("FRACTURED") and len(bpy.data.node_groups) == 0


def test_a_glass_suzanne_shatters_and_stays_above_the_floor(scene):
    scene.unit_settings.scale_length, scene.gravity.z = 2, -9.81 / 2
    floor()
    obj = suzanne(2.5)
    obj.scale = 0.5, 0.5, 0.5
    bake()
    assert same_points(vertices(obj, 20), [corners(obj, 20)])
    assert len(vertices(obj, 30)) > 15 and np.vstack(vertices(obj, 30))[:, 2].min() > -2e-3


def faces_of(instance):
    mesh = instance.object.data
    read = {name: attributes.read(mesh.attributes[name]).values for name in ("koma_inner", "UVMap", "position")}
    corners = attributes.numbers(mesh.loops, "vertex_index")
    return (
        read["koma_inner"].repeat(3),
        np.repeat([mesh.materials[face.material_index].name for face in mesh.polygons], 3),
        read["UVMap"],
        read["position"][corners],
        np.array([each.vector for each in mesh.corner_normals]),
    )


@pytest.mark.parametrize("bodies", ["WHOLE", "LOOSE_PARTS"])
def test_outer_faces_keep_their_looks_and_inner_ones_get_their_own(bodies):
    floor()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.1, location=(0, 0, 0.2), segments=16, ring_count=8)
    obj = breakable(bpy.context.object, inner_material=bpy.data.materials.new("Inside"))
    obj.koma.role, obj.koma.bodies, obj.koma.linear_velocity, mesh = "ACTIVE", bodies, (0, 0, -15), obj.data
    mesh.shade_smooth()
    for name in "South", "North":
        mesh.materials.append(bpy.data.materials.new(name))
    mesh.polygons.foreach_set("material_index", [face.center.z > 0 for face in mesh.polygons])
    mesh.uv_layers[0].data.foreach_set("uv", np.ravel([mesh.vertices[each.vertex_index].co.xz for each in mesh.loops]))
    if bodies == "LOOSE_PARTS":
        obj.modifiers.new("Array", "ARRAY").relative_offset_displace = 0, 10, 0
    bake()
    is_inner, materials, uvs, points, normals = map(np.concatenate, zip(*each_shown(obj, 10, faces_of)))
    points[:, 1] = (points[:, 1] + 1) % 2 - 1
    assert set(materials[is_inner]) == {"Inside"} and is_inner.any()
    heights = points[~is_inner, 2].reshape(-1, 3).mean(axis=1).repeat(3)
    assert (materials[~is_inner] == np.where(heights > 0, "North", "South")).all()
    assert uvs[~is_inner] == pytest.approx(points[~is_inner][:, [0, 2]], abs=1e-5)
    outward = (normals * points / np.linalg.norm(points, axis=1, keepdims=True)).sum(axis=1)
    a, b, c = points[~is_inner].reshape(-1, 3, 3).swapaxes(0, 1)
    assert np.average(outward[~is_inner], weights=np.linalg.norm(np.cross(b - a, c - a), axis=1).repeat(3)) > 0.98
    assert np.quantile(outward[~is_inner], 0.01) > 0.998 or bpy.app.version < (4, 5), "older nodes drop custom normals"
    sides = [
        np.linalg.norm(np.diff(each[is_inner].reshape(-1, 3, each.shape[1]), axis=1), axis=2) for each in (uvs, points)
    ]
    assert sides[0] == pytest.approx(sides[1], abs=1e-4)


@pytest.mark.parametrize("kind", ["instances", "pour", "text"])
def test_many_bodies_break_each_by_itself(kind):
    floor()
    if kind == "instances":
        columns = {"koma_velocity": [(0, 0, 0), (0, 0, -20.0)], "size": [(1, 1, 1), (-1.5, 1.5, 1.5)]}
        obj = scatter([(-2, 0, 0.1), (2, 0, 1)], columns=columns)
    elif kind == "pour":
        obj = emitter(model(), count=2, frame_end=5, width=3)
        obj.koma.linear_velocity = 0, 0, -20
    else:
        obj = link(bpy.data.objects.new("Word", bpy.data.curves.new("Word", "FONT")), (0, 0, 1))
        obj.data.body, obj.data.extrude, obj.data.resolution_u = "Lo", 0.05, 2
        obj.koma.role, obj.koma.linear_velocity = "ACTIVE", (0, 0, -20)
    breakable(obj, "STONE", pieces=12)
    expected = 0.016 if kind == "pour" else volume(obj, 1)
    bake()
    assert len(matrices(obj, 12)) > 5 and volume(obj, 12) == pytest.approx(expected, rel=0.005)
    if kind == "instances":
        assert [len(each) for each in vertices(obj, 12) if each[:, 0].max() < -1.85 and each[:, 0].min() > -2.15] == [8]


@pytest.mark.parametrize("zone", ["mesh", "empty"])
def test_a_zone_confines_the_breaking(zone):
    region = add("Zone", solids.cube(2), "NONE") if zone == "mesh" else empty("Zone")
    region.location, region.scale, region.empty_display_type, region.hide_viewport = (0, 0, 1), (0.2,) * 3, "CUBE", True
    obj, _ = pane(zone=region), ball(10)
    bake()
    loose = sorted(each_shown(obj, 3, lambda i: [vertex.co[:] for vertex in i.object.data.vertices]), key=np.ptp)[:-1]
    assert len(loose) > 1 and abs(np.vstack(loose)).max() < 0.2001


def test_each_pattern_brings_its_strength_which_can_be_changed():
    fracture, shot = pane().koma.fracture, ball(10)
    glass = fracture.strength
    fracture.strength *= 1e6
    bake()
    assert position(shot, 10)[1] < 0
    fracture.pattern = "WOOD"
    assert 0 < glass < fracture.strength < 1e6 * glass


def test_what_cannot_be_cut_is_named_and_stays_whole():
    sheet = breakable(add("Sheet", solids.landscape(2, 2, lambda x, y: 0 * x), "PASSIVE"))
    compound = breakable(add("Compound", at=(0, 0, 0.5), linear_velocity=(0, 0, -20)))
    add("Knob", role="PART", at=(0, 0, 0.2)).parent = compound
    bake()
    assert found("NOTE") == {"Sheet", "Compound"} and notes().count("Cannot be cut") == 2
    assert not (player.shown(sheet) or player.shown(compound))


def test_an_open_zone_is_refused():
    pane(zone=add("Zone", solids.landscape(2, 2, lambda x, y: 0 * x), "NONE"))
    ball(10)
    with pytest.raises(RuntimeError, match='"Zone" is the fracture zone of "Pane", but encloses nothing'):
        bake()


def test_make_real_gives_the_whole_and_its_pieces_and_a_take_keeps_them():
    floor()
    obj = breakable(add("Vase", at=(0, 0, 2), linear_velocity=(0, 0, -15), angular_velocity=(1, 2, 3)), pieces=10)
    bake()
    bpy.ops.koma.keep_take(name="Smash")
    expected = {frame: vertices(obj, frame) for frame in (1, 2, 6, 20)}
    obj.koma.fracture.pattern = "NONE"
    bake()
    assert len(vertices(obj, 20)) == 1
    bpy.ops.koma.show_take(name="Smash")
    select(obj)
    bpy.ops.koma.make_real()
    made = bpy.data.collections["Vase Real"].objects
    for frame, shown in expected.items():
        go_to(frame)
        assert same_points([corners(each, frame) for each in made if not each.hide_render], shown, 1e-4)


def test_make_real_hides_a_source_that_appears_until_it_is_baked_again():
    floor()
    obj = breakable(add("Vase", at=(0, 0, 2), linear_velocity=(0, 0, -15), start="APPEAR", release_frame=4), pieces=10)
    bake()
    select(obj)
    bpy.ops.koma.make_real()
    obj.hide_viewport = False  # or Blender would not play its keys
    for frame in 1, 5, 20:
        go_to(frame)
        assert obj.hide_render
    bake()
    for frame in 1, 5:
        go_to(frame)
        assert obj.hide_render == (frame < 4)


def test_make_real_leaves_out_a_piece_that_breaks_again_before_it_is_seen():
    floor()
    obj = breakable(add("Vase", at=(0, 0, 2), linear_velocity=(0, 0, -15)), pieces=10)
    bake()
    *_, page = stored.pages(player.shown(obj))
    departures = page.of_figures(nodes.DEPARTURE)
    departures[0] = page.of_figures(nodes.ARRIVAL)[0]
    attributes.write(page.figures.data, nodes.DEPARTURE, attributes.Attribute("FLOAT", departures))
    select(obj)
    bpy.ops.koma.make_real()
    go_to(1)
    assert sum(not each.hide_render for each in bpy.data.collections["Vase Real"].objects) == 1


def test_copy_to_selected_takes_fracture_and_pour_along():
    source, target = breakable(emitter(count=7), "WOOD", strength=12, zone=empty()), add("Target")
    select(target, source)
    bpy.ops.koma.copy_settings()
    assert (target.koma.fracture.strength, target.koma.fracture.zone) == (12, source.koma.fracture.zone)
    assert (target.koma.pour.count, target.koma.pour.collection) == (7, source.koma.pour.collection)
