"""One run of Blender for try_zips.py: `zip_session.py ZIP VERDICT_FILE`."""

import importlib
import platform
import sys
import time
from contextlib import suppress
from pathlib import Path

import bpy
import addon_utils

MODULE = "bl_ext.user_default.koma"
WINDOWS_PATH_LIMIT = 260  # characters


def is_meant_for_this_blender(archive: Path) -> bool:
    system = {"linux": "linux", "darwin": "macos", "win32": "windows"}[sys.platform]
    processor = "x64" if platform.machine() in ("x86_64", "AMD64") else "arm64"
    return archive.stem.endswith(f"-{system}-{processor}-py{sys.version_info.major}{sys.version_info.minor}")


def compile_as_a_window_does() -> None:
    for _ in importlib.import_module(f"{MODULE}.blender.compiling").in_background():
        time.sleep(0.2)


def drop_the_cube() -> None:
    cube = bpy.data.objects["Cube"]
    cube.koma.role = "ACTIVE"
    assert bpy.ops.koma.bake() == {"FINISHED"}
    bpy.context.scene.frame_set(25)
    assert abs(cube.matrix_world.translation.z + 9.81 / 2) < 1e-4


def try_installed(profile: Path) -> None:
    compile_as_a_window_does()
    compiled = set(profile.rglob("*.nbc"))
    drop_the_cube()
    assert set(profile.rglob("*.nbc")) == compiled, "Blender had to compile what the child process should have"
    assert max(len(str(path)) for path in compiled) < WINDOWS_PATH_LIMIT
    assert Path(sys.modules["numba"].__file__).absolute().is_relative_to(profile), "this numba is not the zip's"
    for example in ("CUP_OF_DICE", "WRECKING_BALL"):  # concave shapes, joints, and enough bodies for threads
        scene = importlib.import_module(f"{MODULE}.blender.examples").bake_in_new_file(example)
        assert scene.koma.report.summary.startswith("Baked")


def main() -> None:
    archive, verdict = (Path(argument).absolute() for argument in sys.argv[1:])
    profile = Path(bpy.utils.resource_path("USER")).absolute()
    with suppress(RuntimeError):  # some versions raise when they refuse a zip, and some only print
        bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    is_installed = (profile / "extensions" / "user_default" / "koma").exists()
    try:
        assert is_installed == is_meant_for_this_blender(archive)
        if is_installed:
            try_installed(profile)
    finally:
        if MODULE in bpy.context.preferences.addons:
            addon_utils.disable(MODULE)  # bpy 4 hangs or crashes at exit otherwise
    verdict.write_text("baked" if is_installed else "refused")


if __name__ == "__main__":
    main()
