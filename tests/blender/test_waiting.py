"""No turn of a job does much for each body, and whatever happens between two turns leaves all or nothing done."""

import sys
from itertools import islice, pairwise
from types import SimpleNamespace

import bpy
import pytest
from props import add, bake, go_to, key, keys, position

from rigid_addon.blender import baking, curves, freshness, jobs, reading, watching, writing
from rigid_addon.blender.jobs import finish
from rigid_addon.blender.operators.simulating import clear
from rigid_addon.blender.operators.sliced import Run, SlicedOperator

JOBS = {"bake": baking.bake, "settle": lambda scene: baking.settle(scene, 0.2), "clear": clear}
CASES = [("bake", False), ("bake", True), ("settle", True), ("clear", True)]
# Assigning actions is done in one turn, and lists of objects are made in one. Reading a body's keys takes 500 calls.
MOST_CALLS_A_BODY = 50


def build(is_baked):
    """A plain body, one with its own animation, one keyed since the bake, and one that is no longer active."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 4
    _, animated, edited, retired = (add(name, at=(i, 0, 0)) for i, name in enumerate("ABCD"))
    key(animated, "location", {1: (1, 0, 0), 4: (1, 2, 0)})
    key(animated, "hide_render", {1: False, 3: True})
    if is_baked:
        bake()
        key(edited, "hide_render", {2: True})
    retired.koma.role, scene.gravity.x = "NONE", 3
    go_to(3)
    return scene


def state():
    bpy.context.view_layer.update()
    scene = bpy.context.scene
    objects = {
        obj.name: (keys(obj), [c.mute for c in curves.playing(obj)], obj.matrix_world.copy(), kept_keys(obj))
        for obj in bpy.data.objects
    }
    return objects, bpy.data.actions.keys(), scene.frame_current, scene.koma.report.fingerprint


def kept_keys(obj):
    kept = obj.koma_before_bake
    return kept.is_kept, [curves.digest(curve) for curve in curves.in_slot(kept.action, kept.slot_handle)]


def as_in_a_window(job):
    """Without the repeats that depend on how long the simulation takes."""
    stage = None
    for progress in job:
        bpy.context.view_layer.update()
        if progress.holds_scene or progress.stage != stage:
            yield progress
        stage = progress.stage


@pytest.mark.parametrize(("name", "is_baked"), CASES)
def test_closing_a_job_at_any_turn_leaves_all_or_nothing_done(name, is_baked):
    finish(JOBS[name](build(is_baked)))
    done = state()
    turns = list(as_in_a_window(JOBS[name](build(is_baked))))
    assert state() == done
    assert not turns[0].is_final and turns[-1].is_final
    assert all(progress.holds_scene for progress in turns if progress.is_final)
    for count, progress in enumerate(turns, 1):
        if count == 1 or turns[count - 2].is_final:
            build(is_baked)
        before, job = state(), JOBS[name](bpy.context.scene)
        assert list(islice(as_in_a_window(job), count))[-1].is_final == progress.is_final
        job.close()
        assert state() == (done if progress.is_final else before), progress


@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize(("name", "is_baked"), CASES)
def test_no_turn_does_much_for_each_body(monkeypatch, name, is_baked, is_keyed):
    def most_calls_in_a_turn(count):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.frame_end = 3
        boxes = [add(f"Box {i}", at=(i, 0, 0)) for i in range(count)]
        if is_baked:
            bake()
        for box in boxes if is_keyed else ():
            box.keyframe_insert("hide_render")
        bpy.context.view_layer.update()
        calls = [0]

        def tally(_frame, event, _argument):
            calls[-1] += event in ("call", "c_call")

        sys.setprofile(tally)
        try:
            for _ in JOBS[name](bpy.context.scene):
                calls.append(0)
                bpy.context.view_layer.update()  # Koma's handlers count too
                calls.append(0)
        finally:
            sys.setprofile(None)
        return max(calls)

    monkeypatch.setattr(writing, "BODIES_PER_BATCH", 5)
    monkeypatch.setattr(reading, "POSES_AT_ONCE", 5)
    most_calls_in_a_turn(1)  # loads whatever is loaded once
    assert most_calls_in_a_turn(200) <= 200 * MOST_CALLS_A_BODY


def test_baking_again_changes_what_plays_in_few_turns_and_leaves_none_muted():
    """After each such turn Blender copies the action. Before 4.4 each body's is used again, which spares a rebuild."""
    boxes = [add(f"Box {i}", at=(i, 0, 0)) for i in range(5)]
    bake()
    box, bpy.context.scene.gravity.x = boxes[0], 1
    pointers, looks = set(), []
    for _ in baking.bake(bpy.context.scene):
        pointers.add(tuple(curve.as_pointer() for curve in curves.playing(box)))
        looks.append([curves.digest(curve) for each in boxes for curve in curves.playing(each)])
    changes = sum(before != after for before, after in pairwise(looks))
    assert changes == 3 if curves.HAS_SLOTS else len(pointers) == 1  # muted, put back and replaced
    next(iter(curves.playing(box))).mute = True
    bake()
    assert [curve.mute for curve in curves.playing(box)] == [False] * 6


def run_until_final(scene):
    run = SlicedOperator.running = Run(baking.bake(scene), bpy.context)
    run.progress = next(progress for progress in run.job if progress.stage == "Storing keys")
    return run


def test_esc_and_edits_are_held_off_once_it_is_too_late_to_cancel(scene):
    add("Box")
    operator = SimpleNamespace(_run=run_until_final(scene))
    try:
        for kind, alt in ("ESC", False), ("G", False), ("TIMER0", False), ("WHEELUPMOUSE", True):
            event = SimpleNamespace(type=kind, alt=alt, ctrl=False)
            assert SlicedOperator.modal(operator, bpy.context, event) == {"RUNNING_MODAL"}
    finally:
        operator._run.stop()
    assert SlicedOperator.modal(operator, bpy.context, SimpleNamespace(type="TIMER")) == {"FINISHED"}


def test_saving_during_the_last_stage_saves_the_whole_bake(scene, tmp_path):
    add("Box")
    run_until_final(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert SlicedOperator.running is None
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert position(bpy.data.objects["Box"], 25)[2] == pytest.approx(-9.81 / 2, abs=1e-4)
    assert bpy.context.scene.koma.report.fingerprint and not freshness.is_stale(bpy.context.scene)


def test_undoing_during_the_last_stage_leaves_no_part_of_the_bake():
    scene = build(is_baked=True)
    before = state()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    run_until_final(scene)
    bpy.ops.ed.undo()
    assert SlicedOperator.running is None
    assert state() == before


def test_redoing_during_the_last_stage_leaves_the_whole_bake():
    finish(baking.bake(build(is_baked=True)))
    done = state()
    build(is_baked=True)
    bpy.ops.ed.undo_push()
    add("Undone")
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    run_until_final(bpy.context.scene)
    bpy.ops.ed.redo()
    assert state() == done


@pytest.mark.parametrize("is_baked", [False, True])
@pytest.mark.parametrize("stage", ["Finishing", "Making actions", "Storing keys"])
def test_a_body_that_a_script_deletes_during_the_last_stage_costs_the_others_nothing(stage, is_baked):
    job = baking.bake(build(is_baked))
    next(progress for progress in job if progress.stage == stage)
    bpy.data.objects.remove(bpy.data.objects["A"])
    finish(job)
    assert position(bpy.data.objects["C"], 4)[0] == pytest.approx(2 + 3 / 2 * (3 / 24) ** 2, abs=1e-5)


def test_the_check_for_changes_takes_turns_and_starts_again_after_a_change(monkeypatch):
    first = add("First")
    add("Second", at=(1, 0, 0))
    bake()
    monkeypatch.setattr(jobs, "SLICE", 0)
    for _ in range(4):
        assert watching._check() is not None
    first.koma.friction = 0.1
    bpy.context.view_layer.update()
    while watching._check() is not None:
        pass
    assert watching.bake_is_stale()
