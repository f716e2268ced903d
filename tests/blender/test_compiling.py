"""The first compile, when the child process or numba is not as it should be."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from props import add, bake, go_to

from rigid_addon import kernel_cache
from rigid_addon.blender import compiling, foreign_numba
from rigid_addon.blender.jobs import finish

ROOT = Path(__file__).parents[2]
EVERY_WAY_IN = """
import bpy, rigid_addon
from rigid_addon.blender import cli, compiling, jobs
rigid_addon.register()
bpy.data.objects["Cube"].koma.role = "ACTIVE"
try:
    for way in (bpy.ops.koma.bake, bpy.context.scene.koma.simulate, lambda: jobs.finish(compiling.in_background())):
        try:
            way()
        except (ValueError, RuntimeError) as error:
            print("Told:", error)
    cli.execute(["bake", "--output", "baked.blend", "--report", "report.json"])
    print("Told:", "".join(open("report.json").read().splitlines()))
finally:
    rigid_addon.unregister()
"""


@pytest.fixture
def new_machine(monkeypatch, tmp_path):
    """A machine that has yet to compile, with a copy of the cache so that doing so is quick."""
    from rigid_addon.core import compile_kernels

    compile_kernels()
    for part in kernel_cache.SOURCES:
        shutil.copytree(kernel_cache.folder(part), tmp_path / kernel_cache.folder(part).name)
    monkeypatch.setattr(kernel_cache, "root", tmp_path)

    def arrive_at(name):
        compiling.unregister()
        compiling._marker_name.cache_clear()
        monkeypatch.setattr(platform, "node", lambda: name)

    arrive_at("render-01")
    yield arrive_at
    arrive_at("render-01")


def test_each_machine_of_a_farm_compiles_once(new_machine):
    finish(compiling.in_background())
    new_machine("render-02")
    assert not compiling.is_done()
    new_machine("render-01")
    assert compiling.is_done()


@pytest.mark.parametrize("fault", ["cannot start", "dies"])
def test_blender_s_own_process_takes_over_from_a_child_that(fault, new_machine, monkeypatch, tmp_path):
    if fault == "dies":
        monkeypatch.setenv("PYTHONHASHSEED", "not a number")  # Python stops at once
    else:
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    finish(compiling.in_background())
    assert compiling.poll() is None
    box = add("Box")
    bake()
    go_to(25)
    assert box.matrix_world.translation.z == pytest.approx(-9.81 / 2, abs=1e-4)
    new_machine("render-01")
    assert not compiling.is_done()  # the next session tries a child again


@pytest.mark.parametrize("source", ["raise ImportError('Numba needs NumPy 3')", "__version__ = '9.0.0'"])
def test_a_numba_that_cannot_be_used_gets_a_plain_message(source, tmp_path):
    (tmp_path / "numba.py").write_text(source)
    told = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)]), "KOMA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", EVERY_WAY_IN]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | told, text=True, timeout=300)
    messages = [line for line in output.splitlines() if line.startswith("Told:")]
    assert len(messages) == 4
    for message in messages:
        assert "Koma cannot use the numba" in message and "another add-on" in message and tmp_path.name in message


def test_the_bundled_versions_are_the_pinned_ones():
    pinned = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    assert {f"{name}=={version}" for name, version in foreign_numba.BUNDLED.items()} <= set(pinned)
