"""The manual, run as a reader would run it."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# bpy 4 hangs on exit while classes are registered, even after an error.
TIDY_EXIT = """import atexit, sys
@atexit.register
def unregister():
    if "bpy" in sys.modules and hasattr(sys.modules["bpy"].types.Object, "koma"):
        sys.modules["rigid_addon"].unregister()
"""


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def run_script(script, folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, script, *arguments]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda page: page.name)
def test_the_snippets_of_a_page_run_in_order(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join([TIDY_EXIT, *snippets(page)]), encoding="utf-8")
    run_script(script, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_an_example_script_saves_its_file(tmp_path):
    run_script(ROOT / "examples" / "leaning_planks.py", tmp_path)
    assert (tmp_path / "leaning_planks.blend").stat().st_size > 0


def test_the_batch_of_dice_comes_to_rest_on_workers(tmp_path):
    assert "12 of 12 throws came to rest" in run_script(ROOT / "examples" / "dice_batch.py", tmp_path, "12")


def test_the_manifest_and_the_wheel_have_one_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
