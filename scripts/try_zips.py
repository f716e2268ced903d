"""Installs each built zip in a clean profile of each Blender that is given, and bakes with those that it accepts.

Fails unless every Blender accepts exactly the zip for its platform and Python.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# As deep as on Windows, under a name that is hard on paths.
PROFILE = "Users/Éléonore Müller-Ångström de la Peña Łukasiewicz/AppData/Roaming/Blender Foundation/Blender/4.5"


def tried(python: str, archive: Path) -> str:
    """What came of a zip: "baked", "refused" or "FAILED"."""
    with tempfile.TemporaryDirectory() as scratch:
        profile, verdict = Path(scratch) / PROFILE, Path(scratch) / "verdict"
        profile.mkdir(parents=True)
        session = [*shlex.split(python), str(ROOT / "scripts" / "zip_session.py"), str(archive), str(verdict)]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        result = subprocess.run(session, env=environment | {"BLENDER_USER_RESOURCES": str(profile)}, timeout=1800)
        return verdict.read_text() if result.returncode == 0 else "FAILED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pythons", nargs="+", metavar="COMMAND", help='runs a Python that has bpy and no numba, as "wine python.exe"'
    )
    parser.add_argument("--zips", type=Path, default=ROOT / "dist", help="folder of the zips (default: dist)")
    options = parser.parse_args()
    archives = sorted(options.zips.resolve().glob("koma-*.zip"))
    if not archives:
        parser.error(f"{options.zips} holds no zips: run build_zips.py first")
    verdicts = {python: [tried(python, archive) for archive in archives] for python in options.pythons}
    for python, row in verdicts.items():
        print(python, *(f"  {verdict:8}{archive.name}" for verdict, archive in zip(row, archives)), sep="\n")
    sys.exit(any("FAILED" in row or "baked" not in row for row in verdicts.values()))


if __name__ == "__main__":
    main()
