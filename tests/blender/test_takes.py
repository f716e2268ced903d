"""A bake is one clip, and a kept take comes back exactly, whatever has been done since."""

import bpy
import numpy as np
import pytest
from props import FILE_OF_1_0, add, bake, floor, go_to, key, keys, matrix, position, reopen, select

from rigid_addon.blender import curves, freshness, player
from rigid_addon.blender.panels.sidebar import wrapped

koma = bpy.ops.koma
with_slots = pytest.mark.skipif(not curves.HAS_SLOTS, reason="slots came with Blender 4.4")


def what_plays():
    scene = bpy.context.scene
    report = scene.koma.report
    findings = [(entry.kind, entry.text, entry.objects.keys()) for entry in report.findings]
    return {obj.name: keys(obj) for obj in scene.objects}, report.summary, report.fingerprint, findings


def shown():
    settings = bpy.context.scene.koma
    return [take.name for take in settings.takes if take.uid == settings.shown_take]


@pytest.fixture
def boxes(scene):
    scene.frame_end = 12
    floor()
    boxes = [add(f"Box {i}", at=(i, 0, 0.3 + i / 5), angular_velocity=(i, 2, 1)) for i in range(3)]
    bake()
    return boxes


def bake_another():
    bpy.context.scene.gravity.x += 2
    bake()


@pytest.mark.parametrize("name", ["A", 'Sí "quizá" \\ 賽' * 30])
def test_a_take_comes_back_with_its_report_after_bakes_clear_and_reopening(boxes, tmp_path, name):
    first = what_plays()
    koma.keep_take(name=name)
    assert shown() == [name]
    bake_another()
    second = what_plays()
    assert shown() == [] and second != first
    koma.keep_take()
    koma.clear()
    assert not bpy.data.actions
    scene = reopen(tmp_path)
    for wanted, expected in (name, first), ("Take 1", second), (name, first):
        koma.show_take(name=wanted)
        assert what_plays() == expected and shown() == [wanted]
        assert freshness.is_stale(scene) == (expected is first)
    koma.clear()
    assert bpy.data.objects["Box 1"].location[:] == (1, 0, 0.5) and not bpy.data.actions


def test_an_edit_before_keeping_is_in_the_take_and_one_after_is_not(boxes):
    next(iter(curves.playing(boxes[0]))).modifiers.new("NOISE")
    boxes[0].animation_data.action.update_tag()
    path = [position(boxes[0], frame) for frame in range(1, 13)]
    before = keys(boxes[1])
    koma.keep_take(name="A")
    key(boxes[1], "location", {5: (7, 7, 7)})
    bake_another()
    koma.show_take(name="A")
    assert np.array_equal([position(boxes[0], frame) for frame in range(1, 13)], path) and keys(boxes[1]) == before
    koma.clear()
    assert keys(boxes[1])["location", 0] == [(1, 1), (5, 7)]
    koma.remove_take(name="A")
    assert not any("edited" in action.name for action in bpy.data.actions)


def test_objects_that_are_deleted_renamed_duplicated_or_added_since(boxes):
    before = keys(boxes[1])
    koma.keep_take(name="A")
    bpy.data.objects.remove(boxes[0])
    boxes[1].name = "Renamed"
    select(boxes[1])
    bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (0, 2, 0)})
    duplicate, added = bpy.context.object, add("Added", at=(0, 5, 1))
    duplicate.name = "A duplicate"
    bake()
    koma.show_take(name="A")
    assert keys(boxes[1]) == before and keys(duplicate) == keys(added) == {}
    assert position(duplicate, 9).tolist() == [1, 2, 0.5]


@pytest.mark.parametrize("bakes_again", [False, True])
def test_bake_starts_from_the_take_on_show_and_clear_gives_back_the_users_pose(boxes, bakes_again):
    box, before = boxes[0], keys(boxes[0])
    end = matrix(box, 12)
    koma.keep_take(name="A")
    koma.clear()
    box.location, box.rotation_mode = (0, 3, 1), "QUATERNION"
    for _ in range(2):
        koma.show_take(name="A")
    assert np.array_equal(matrix(box, 12), end)
    if bakes_again:
        bake()
        assert keys(box) == before
    koma.clear()
    expected = ((0, 0, pytest.approx(0.3)), "XYZ") if bakes_again else ((0, 3, 1), "QUATERNION")
    assert (box.location[:], box.rotation_mode) == expected


def test_renaming_replacing_removing_and_what_is_refused(boxes, scene):
    koma.keep_take(name="A")
    koma.keep_take(name="B")
    bake_another()
    second = what_plays()
    koma.keep_take(name="A")
    koma.rename_take(name="A", new_name="C")
    koma.remove_take(name="B")
    koma.clear()
    for operator, options, message in [
        (koma.keep_take, {}, "no bake"),
        (koma.show_take, {"name": "A"}, 'no take named "A"'),
        (koma.rename_take, {"name": "C"}, "needs a name"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            operator(**options)
    koma.show_take(name="C")
    koma.remove_take(name="C")
    assert what_plays() == second and not scene.koma.takes and not any(obj.koma_takes for obj in boxes)


@pytest.mark.parametrize("kind", ["LINK_COPY", "FULL_COPY"])
def test_a_copy_of_the_scene_has_the_takes_for_itself(boxes, scene, kind):
    before = list(map(keys, boxes))
    koma.keep_take(name="A")
    bpy.ops.scene.new(type=kind)
    other, bpy.context.window.scene = bpy.context.scene, scene
    koma.remove_take(name="A")
    bpy.context.window.scene = other
    bake_another()
    koma.show_take(name="A")
    assert [keys(obj) for obj in sorted(other.objects, key=lambda obj: obj.name)][:3] == before


def test_showing_a_take_can_be_undone(boxes):
    koma.keep_take(name="A")
    bake_another()
    second = what_plays()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    koma.show_take("EXEC_DEFAULT", True, name="A")
    bpy.ops.ed.undo()
    assert what_plays() == second and shown() == []


def test_a_take_holds_the_node_groups_that_play_instances(boxes):
    def play(obj, name):
        player.show(obj, player.marked(bpy.data.node_groups.new(name, "GeometryNodeTree")))
        player.remove_unused()

    play(boxes[0], "First")
    koma.keep_take(name="A")
    play(boxes[0], "Second")
    play(boxes[1], "Third")
    koma.show_take(name="A")
    assert list(map(player.shown, boxes)) == [*bpy.data.node_groups, None, None]
    assert player.clear(boxes) == 1 and bpy.data.node_groups.keys() == ["First"]
    koma.remove_take(name="A")
    assert not bpy.data.node_groups


def test_a_bake_of_version_1_0_can_be_kept():
    bpy.ops.wm.open_mainfile(filepath=FILE_OF_1_0)
    before = what_plays()
    koma.keep_take(name="Old")
    koma.clear()
    koma.show_take(name="Old")
    assert what_plays() == before


@with_slots
def test_a_body_that_leaves_the_bake_takes_only_its_slot_along(boxes):
    (action,) = bpy.data.actions
    assert [slot.name_display for slot in action.slots] == [box.name for box in boxes]
    before = keys(boxes[1])
    select(boxes[0])
    koma.drop_selected()
    assert len(action.slots) == 2 and keys(boxes[1]) == before


@with_slots
@pytest.mark.parametrize("kind", ["gltf", "fbx"])
def test_the_take_on_show_is_exported_as_one_clip(boxes, tmp_path, kind):
    ends = {box.name: position(box, 12) for box in boxes}
    koma.keep_take(name="A")
    bake_another()
    koma.keep_take(name="B")
    koma.show_take(name="A")
    go_to(1)
    if kind == "gltf":
        bpy.ops.export_scene.gltf(filepath=(path := str(tmp_path / "shot.glb")))
    else:
        path = str(tmp_path / "shot.fbx")
        bpy.ops.export_scene.fbx(filepath=path, bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    getattr(bpy.ops.import_scene, kind)(filepath=path)
    if kind == "gltf":
        assert bpy.data.actions.keys() == ["A"]
    for name, end in ends.items():
        assert position(bpy.data.objects[name], 13) == pytest.approx(end, abs=1e-3)


def test_a_paragraph_fits_and_loses_no_letter():
    text = 'Fell out of the world: "AVeryLongNameWithNoSpaceInIt.001" and 3 more'
    for width in range(1, 40):
        lines = list(wrapped(text, lambda line, width=width: len(line) <= width))
        assert max(map(len, lines)) <= width and "".join(lines).replace(" ", "") == text.replace(" ", "")
