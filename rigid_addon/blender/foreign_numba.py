"""Blender's add-ons share one numba, so another add-on's can take the place of Koma's. Many versions work."""

import importlib.util
import traceback
from functools import cache

from .findings import SceneError

BUNDLED = {"numba": "0.68.1", "llvmlite": "0.50.0"}


def check() -> None:
    """Refuses a numba that cannot run the core. This loads numba, so call it only when there is work to do."""
    if complaint := _complaint():
        raise SceneError(complaint)


@cache  # a library that failed half-way through its import cannot be tried again
def _complaint() -> str:
    try:
        if any(importlib.import_module(name).__version__ != version for name, version in BUNDLED.items()):
            from ..core import compile_kernels

            compile_kernels()
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 (an unknown version can fail in any way)
        traceback.print_exc()
        found = importlib.util.find_spec("numba")
        return (
            f"Koma cannot use the numba that Blender has ({found.origin if found else 'none'}). "
            f"It comes with numba {BUNDLED['numba']} and llvmlite {BUNDLED['llvmlite']}, which another add-on can "
            "replace with its own: if one has, disable it and restart Blender. The console has the cause"
        )
    return ""
