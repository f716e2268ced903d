"""Koma as users get it: the Linux zip in a clean profile, and the wheel outside the checkout. Needs uv."""

import os
import re
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[2]
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def run(*command, folder=ROOT, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "KOMA_CACHE_DIR")}
    subprocess.run(command, cwd=folder, env=environment | variables, check=True, timeout=600)


def new_python(folder, *requirements):
    run("uv", "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder / "venv")
    run("uv", "pip", "install", "--quiet", "--python", folder / "venv", *requirements, folder=folder)
    return folder / "venv" / "bin" / "python"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def archive(home):
    run(sys.executable, "scripts/build_zips.py", "--platform", "linux-x64", "--python", PYTHON, "--output", home)
    return next(home.glob("*.zip"))


@pytest.fixture(scope="module")
def blender(home, archive):
    """Runs a function of session.py in a new Blender, whose profile has the zip installed."""
    # Blender brings a numpy of its own, where the bpy wheel would take the newest, which numba may not know yet.
    python = new_python(home, f"bpy=={version('bpy')}", f"numpy=={version('numpy')}")
    (home / "profile").mkdir()

    def session(*arguments):
        script = Path(__file__).with_name("session.py")
        run(python, script, *arguments, folder=home, HOME=str(home), BLENDER_USER_RESOURCES=str(home / "profile"))

    session("first_install", archive)
    return session


def test_a_read_only_install_compiles_and_bakes(home, blender):
    installed = home / "profile" / "extensions" / "user_default" / "koma"
    before = contents(installed)  # permissions do not stop root, so compare as well
    run("chmod", "-R", "a-w", installed)
    try:
        blender("first_bake")
    finally:
        run("chmod", "-R", "u+w", installed)
    assert contents(installed) == before
    assert not (home / ".cache" / "koma").exists()


@pytest.mark.parametrize("session", ["toggle", "example_and_preset", "command_line"])
def test_the_installed_zip(blender, session):
    blender(session)


def test_blender_refuses_the_zip_for_the_other_python(tmp_path):
    other = {"3.11": "3.13", "3.13": "3.11"}[PYTHON]
    run(sys.executable, "scripts/build_zips.py", "--platform", "linux-x64", "--python", other, "--output", tmp_path)
    verdict = tmp_path / "verdict"
    run(
        sys.executable, "scripts/zip_session.py", *tmp_path.glob("*.zip"), verdict, BLENDER_USER_RESOURCES=str(tmp_path)
    )
    assert verdict.read_text() == "refused"


def test_an_upgrade_keeps_the_settings_and_bakes(home, archive, blender):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(home / "next.zip", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if name == "blender_manifest.toml":
                data = re.sub(rb'(?m)^version = ".*"', b'version = "99.0.0"', data)
            new.writestr(name, data + b"UPGRADED = True\n" if name == "__init__.py" else data)
    blender("upgrade", home / "next.zip")


def test_the_wheel_runs_the_core_without_bpy_and_the_add_on_with_it(tmp_path):
    run("uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path)
    wheel = next(tmp_path.glob("*.whl"))
    python = new_python(tmp_path, wheel)
    run(python, ROOT / "examples" / "dice_batch.py", "4", folder=tmp_path, HOME=str(tmp_path))
    new_python(tmp_path, f"{wheel}[blender]")
    run(python, ROOT / "examples" / "dominoes.py", folder=tmp_path, HOME=str(tmp_path))
    assert (tmp_path / "dominoes.blend").exists()
