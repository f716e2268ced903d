"""Compiling in a child process, which leaves its result in the kernel cache. This imports neither numba nor bpy."""

import ctypes
import os
import subprocess
import sys
import uuid
from pathlib import Path

from . import kernel_cache

HALVES = "compile_first_half", "compile_second_half"  # functions of `core.kernels`

# Compiled code remembers its package's name, so the child imports the same files under the same name.
CHILD = """
import importlib, importlib.util, os, sys, types
name, source, half, *dll_folders = sys.argv[1:]
for folder in dll_folders:
    os.add_dll_directory(folder)
top = name.partition(".")[0]
sys.modules[top] = types.ModuleType(top)
spec = importlib.util.spec_from_file_location(name, source)
sys.modules[name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[name])
getattr(importlib.import_module(name + ".core.kernels"), half)()
"""


def start(half: str) -> subprocess.Popen[bytes]:
    """Raises OSError if it cannot be started, or could keep nothing."""
    kernel_cache.root.mkdir(parents=True, exist_ok=True)
    probe = kernel_cache.root / uuid.uuid4().hex  # on Windows, only writing tells
    probe.touch()
    probe.unlink()
    # The child does not see an extension's bundled wheels unless it is told where they are.
    told = {"PYTHONPATH": os.pathsep.join(sys.path), "KOMA_CACHE_DIR": str(kernel_cache.root)}
    arguments = [__package__ or "", str(Path(__file__).with_name("__init__.py")), half, *_dll_folders()]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", CHILD, *arguments], env=os.environ | told, stdin=subprocess.DEVNULL
    )


def stop(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()


def _dll_folders() -> list[str]:
    """numba needs Visual C++'s runtime. Blender has loaded its own, which its python.exe would not find."""
    if sys.platform == "win32":
        import _winapi

        return [os.path.dirname(_winapi.GetModuleFileName(ctypes.CDLL("msvcp140.dll")._handle))]
    return []
