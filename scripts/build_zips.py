"""Builds Koma's installable extension zips, one for each platform and Python, and has Blender validate them."""

import argparse
import importlib.util
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Blender's name for a platform -> the wheel tag asked of pip, and the Pythons that numba has wheels for there.
# Each zip holds one Python's wheels, because Blender 4.2 unpacks the wrong ones when it is given a choice.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", ("3.11", "3.13")),
    "macos-arm64": ("macosx_12_0_arm64", ("3.11", "3.13")),
    "windows-x64": ("win_amd64", ("3.11", "3.13")),
    "windows-arm64": ("win_arm64", ("3.13",)),
}
# Blender 5.1 moved from Python 3.11 to 3.13. A manifest's maximum is the first version that it does not fit.
BLENDER_BOUND = {"3.11": "blender_version_max", "3.13": "blender_version_min"}
FIRST_BLENDER_WITH_PYTHON_3_13 = "5.1.0"


def run_python(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, *arguments], check=True)


def extension_tool() -> Path:
    """The program behind `blender --command extension`. It comes with bpy and runs on plain Python."""
    bpy = importlib.util.find_spec("bpy")
    if bpy is None or bpy.origin is None:
        sys.exit("Building needs the bpy package, for Blender's own extension tool. Use Python 3.11 or 3.13.")
    return next(Path(bpy.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))


def download_wheels(folder: Path, platform: str, python: str) -> list[Path]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = [requirement for requirement in project["dependencies"] if "==" in requirement]
    target = ["--platform", PLATFORMS[platform][0], "--python-version", python]
    run_python("-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", *target, "-d", folder, *pinned)
    return sorted(folder.glob("*.whl"))


def build(platform: str, python: str, output: Path, any_blender: bool) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text()
    if not any_blender:
        bound = BLENDER_BOUND[python]
        manifest = re.sub(f"{bound} = .*", f'{bound} = "{FIRST_BLENDER_WITH_PYTHON_3_13}"', manifest)
    version = tomllib.loads(manifest)["version"]
    archive = output / f"koma-{version}-{platform}-py{python.replace('.', '')}.zip"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Blender wants the package's __init__.py beside the manifest.
        stage = shutil.copytree(ROOT / "rigid_addon", Path(scratch) / "koma")
        shutil.copy(ROOT / "LICENSE", stage)
        wheels = [f"./wheels/{wheel.name}" for wheel in download_wheels(stage / "wheels", platform, python)]
        additions = f"platforms = {json.dumps([platform])}\nwheels = {json.dumps(wheels)}\n"
        (stage / "blender_manifest.toml").write_text(manifest + additions)
        run_python(extension_tool(), "build", "--source-dir", stage, "--output-filepath", archive)
    run_python(extension_tool(), "validate", archive)
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, help="build for this platform alone")
    parser.add_argument("--python", choices=("3.11", "3.13"), help="build for this Python alone")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="folder for the zips (default: dist)")
    parser.add_argument(
        "--any-blender", action="store_true", help="for a Linux distribution's Blender, whose Python is not the usual"
    )
    options = parser.parse_args()
    targets = [
        (platform, python)
        for platform, (_, pythons) in PLATFORMS.items()
        for python in pythons
        if options.platform in (None, platform) and options.python in (None, python)
    ]
    if not targets:
        parser.error(f"numba has no wheel for Python {options.python} on {options.platform}")
    for platform, python in targets:
        build(platform, python, options.output, options.any_blender)


if __name__ == "__main__":
    main()
