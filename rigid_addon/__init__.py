"""Koma: rigid-body simulation for Blender. Importing this loads neither bpy nor numba, so `core` runs anywhere."""

import os
import sys
from pathlib import Path

if sys.platform == "win32":
    # Blender 4.2 and 4.3 unpack a wheel without moving its `platlib` into place, and manifold3d's DLLs are in there.
    for _entry in sys.path:
        for _libraries in Path(_entry).absolute().glob("manifold3d-*.data/platlib"):
            os.add_dll_directory(str(_libraries))


def register() -> None:
    from . import blender

    blender.register()


def unregister() -> None:
    from . import blender

    blender.unregister()
