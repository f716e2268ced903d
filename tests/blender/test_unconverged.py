"""Where the solver ran out of budget, every report names the bodies and says when."""

import json

import bpy
import pytest
from props import add, bake, found, notes, reopen

from rigid_addon.blender.cli import execute
from rigid_addon.blender.hand import Hand
from rigid_addon.blender.jobs import finish
from rigid_addon.blender.live import perform
from rigid_addon.core.pipeline.engine import Engine


@pytest.fixture(autouse=True)
def two_of_three_give_up(scene, monkeypatch):
    """C after 0.26 s and A after 0.51 s. It is staged, since a scene that defeats the solver is a bug to mend."""
    step = Engine.step

    def step_and_give_up(engine, start, seconds, *others):
        samples = step(engine, start, seconds, *others)
        engine.tables.outcomes["unconverged"] = start + seconds > 0.51, False, 0.26 < start + seconds < 0.3
        return samples

    monkeypatch.setattr(Engine, "step", step_and_give_up)
    scene.frame_start, scene.frame_end = 101, 125
    for number, name in enumerate("ABC"):
        add(name, at=(-number, 0, 0))


def test_a_bake_gives_the_scenes_own_frames(tmp_path):
    bake()
    reopen(tmp_path)
    assert found("UNCONVERGED") == {"A", "C"}
    assert '"C" at frame 108, "A" at frame 114' in notes()


def test_what_happens_after_the_last_frame_is_left_out(scene):
    scene.frame_end = 110
    assert scene.koma.simulate().unconverged.tolist() == [(2, 7)]


def test_settling_gives_seconds():
    bpy.ops.koma.settle(time_limit=1)
    assert found("UNCONVERGED") == {"A", "C"}
    assert '"C" after 0.29 s, "A" after 0.54 s' in notes()


def test_a_live_recording_gives_frames(scene):
    hand, turns = Hand(), 0

    def tick(progress):
        nonlocal turns
        turns += hand.is_playing and progress.is_waiting
        hand.is_done = turns > 24

    finish(perform(scene, hand, True, lambda: turns / 24), tick)
    assert '"C" at frame 108, "A" at frame 114' in notes()


def test_the_command_line_lists_each_body_with_its_frame(tmp_path):
    reopen(tmp_path)
    assert execute(["bake", "--output", str(tmp_path / "out.blend"), "--report", str(tmp_path / "out.json")]) == 0
    report = json.loads((tmp_path / "out.json").read_text())
    assert report["unconverged"] == [{"object": "C", "frame": 108}, {"object": "A", "frame": 114}]
    assert [each["objects"] for each in report["findings"] if each["kind"] == "UNCONVERGED"] == [["C", "A"]]
