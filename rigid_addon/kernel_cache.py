"""Where compiled code is kept. This imports neither numba nor bpy, so the add-on can ask cheaply."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

CORE = Path(__file__).parent / "core"
# numba misses edits to a function in another file, so a folder is named for all the source behind it.
SOURCES = {
    "geometry": ("compiled", "math", "geometry"),
    "engine": ("compiled", "math", "state", "collision", "integration", "constraints", "solver", "islands", "pipeline"),
}

# The add-on points this at the extension's own storage before it imports the core.
root = Path(os.environ.get("KOMA_CACHE_DIR") or Path.home() / ".cache" / "koma")


@cache
def fingerprint(part: str) -> str:
    # Cached code remembers the package's name, which Blender changes on install.
    digest = hashlib.sha256(f"{__package__} {sys.version_info[:2]}".encode())
    for package in SOURCES[part]:
        for path in sorted((CORE / package).glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def folder(part: str) -> Path:
    """The cache of one part of the core: "geometry" or "engine"."""
    return root / f"{part}-{fingerprint(part)}"
