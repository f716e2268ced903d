"""The function that Blender's executable calls for `--command koma`."""

import json

import bpy
import pytest
from props import G, add, position

from rigid_addon.blender import baking, cli
from rigid_addon.blender.cli import execute
from rigid_addon.core import Motion

RUN = ["bake", "--output", "out.blend", "--report", "out.json"]


@pytest.fixture(autouse=True)
def with_a_file_open_in_an_empty_folder(scene, tmp_path, tmp_path_factory, monkeypatch):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path_factory.mktemp("shots") / "shot.blend"))
    monkeypatch.chdir(tmp_path)


def test_it_bakes_with_overrides_and_reports(tmp_path, capsys):
    add('A "cube"')
    overrides = "--frame-start 10 --frame-end 58 --step-size 0.01"
    assert execute(f"bake --output out.blend --report out.json --arrays out.npz {overrides}".split()) == 0
    assert "Simulating: 50%" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.blend", "out.json", "out.npz"]
    report = json.loads((tmp_path / "out.json").read_text())
    assert (report["ok"], report["bodies"], report["step_size"]) == (True, ['A "cube"'], pytest.approx(0.01))
    assert report["findings"][0]["objects"] == ['A "cube"']
    assert Motion.load("out.npz").positions[48, 0, 2] == pytest.approx(-2 * G)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert position(bpy.data.objects['A "cube"'], 58)[2] == pytest.approx(-2 * G)


def test_the_startup_scene_is_not_baked_in_place_of_an_unreadable_file(capsys):
    bpy.ops.wm.read_homefile(use_empty=True)
    add("Cube")
    assert execute(["bake", "--output", "out.blend"]) == 1
    assert "No file is open" in capsys.readouterr().err


def test_it_bakes_another_scene(scene):
    cube = add("Cube")
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(cube)
    other.gravity = (2, 0, 0)
    assert execute(["bake", "--output", "out.blend", "--scene", "Other"]) == 0
    assert position(cube, 25) == pytest.approx((1, 0, 0), abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "scale", "cause"),
    [
        ("", 0, '"Cube" has zero scale'),
        ("--scene Nowhere", 1, 'no scene "Nowhere"'),
        ("--frame-start 30", 1, "30 to 25"),
        ("--frame-start -5", 1, "-5 to 25"),
        ("--step-size 0", 1, "step_size"),
        ("--step-size nan", 1, "step_size"),
    ],
)
def test_a_failure_is_reported_and_leaves_the_output_alone(tmp_path, capsys, arguments, scale, cause):
    add("Cube").scale.x = scale
    (tmp_path / "out.blend").write_text("earlier work")
    assert execute(f"bake --output out.blend --report out.json {arguments}".split()) == 1
    assert cause in capsys.readouterr().err
    report = json.loads((tmp_path / "out.json").read_text())
    assert not report["ok"]
    assert cause in report["error"]
    assert (tmp_path / "out.blend").read_text() == "earlier work"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("bake --help", 0),
        ("", 2),
        ("bake", 2),
        ("bake --output missing/out.blend", 2),
        ("bake --output out.blend --report shot.blend", 2),
    ],
)
def test_help_and_wrong_arguments_write_nothing(tmp_path, arguments, status):
    add("Cube")
    with pytest.raises(SystemExit) as end:
        execute(arguments.split())
    assert end.value.code == status
    assert not list(tmp_path.iterdir())


@pytest.fixture
def report(tmp_path):
    """Reads the report, which a run that succeeded has left."""
    add("Cube")
    assert execute(RUN) == 0
    return lambda: json.loads((tmp_path / "out.json").read_text())


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "not enough memory"),
        (KeyError("lost"), "KeyError: 'lost'"),
        (AssertionError(), "AssertionError"),
        (KeyboardInterrupt(), "Interrupted"),
    ],
)
def test_any_exception_replaces_the_last_runs_report(report, monkeypatch, capsys, error, message):
    def raise_it(*_):
        raise error

    monkeypatch.setattr(baking, "_record", raise_it)
    assert execute(RUN) == 1
    assert not report()["ok"] and message in report()["error"]
    printed = capsys.readouterr().err
    assert message in printed and "Traceback" not in printed


def test_a_run_that_is_killed_leaves_a_report_that_says_so(report, monkeypatch):
    seen = []
    monkeypatch.setattr(cli, "progress_printer", lambda: lambda _: seen.append(report()))
    assert execute(RUN) == 0 and report()["ok"]
    assert seen and all(not each["ok"] and "killed" in each["error"] for each in seen)


@pytest.mark.parametrize("slip", ["--frame-end soon", "--output missing/out.blend", "--unknown"])
def test_wrong_arguments_replace_the_last_runs_report(report, slip):
    with pytest.raises(SystemExit) as end:
        execute(["bake", *slip.split(), *RUN[1:]])
    assert end.value.code == 2
    assert not report()["ok"] and slip.split()[0] in report()["error"]


def test_on_a_full_disk_the_last_runs_report_goes(report, tmp_path, monkeypatch, capsys):
    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(type(tmp_path), "write_text", refuse)
    assert execute(RUN) == 1
    assert "No space left" in capsys.readouterr().err
    assert not (tmp_path / "out.json").exists()
