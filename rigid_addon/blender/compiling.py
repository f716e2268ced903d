"""The first compile. In a window it runs in a child process, which leaves its result in the kernel cache."""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path

import bpy

from .. import kernel_cache
from .findings import SceneError
from .jobs import Job, Progress

PACKAGE = kernel_cache.__package__ or ""
ANNOUNCEMENT = "Compiling Koma (first use only)"
USUAL_SECONDS = 60  # only paces the progress bar

# Compiled code remembers its package's name, so the child imports the same files under the same name.
CHILD = """
import importlib, importlib.util, sys, types
name, source = sys.argv[1:]
top = name.partition(".")[0]
sys.modules[top] = types.ModuleType(top)
spec = importlib.util.spec_from_file_location(name, source)
sys.modules[name] = importlib.util.module_from_spec(spec)
importlib.import_module(name + ".core").compile_kernels()
"""


class Compiler:
    """A child process at work. It outlives a cancelled bake, so that the wait is not lost."""

    def __init__(self) -> None:
        # The child does not see an extension's bundled wheels unless it is told where they are.
        told = {"PYTHONPATH": os.pathsep.join(sys.path), "KOMA_CACHE_DIR": str(kernel_cache.root)}
        source = Path(kernel_cache.__file__).with_name("__init__.py")
        self.began = time.monotonic()
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", CHILD, PACKAGE, str(source)],
            env=os.environ | told,
            stdin=subprocess.DEVNULL,
            stderr=self.errors,
        )

    def last_words(self) -> str:
        self.errors.seek(0)
        lines = self.errors.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else f"exit code {self.process.returncode}"

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.errors.close()


_compiler: Compiler | None = None


def is_done() -> bool:
    return all(marker.exists() for marker in _markers())


def poll() -> Progress | None:
    """Starts the compile if it is needed, and says how far it is. None means done."""
    global _compiler
    if is_done():
        return None
    _compiler = _compiler or Compiler()
    if _compiler.process.poll() is None:
        seconds = time.monotonic() - _compiler.began
        return Progress(ANNOUNCEMENT, min(seconds / USUAL_SECONDS, 0.95), is_waiting=True)
    failure = _compiler.last_words() if _compiler.process.returncode else ""
    unregister()
    if failure:
        raise SceneError(f"Koma could not compile its simulator: {failure}")
    for marker in _markers():
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return None


def in_background() -> Job[None]:
    while progress := poll():
        yield progress


def announce() -> None:
    """For a script, which compiles as it goes and would otherwise seem to hang."""
    if not any(kernel_cache.folder("engine").glob("*.nbc")):
        print(f"{ANNOUNCEMENT}: this takes up to a minute", flush=True)


def _markers() -> list[Path]:
    return [kernel_cache.folder(part) / _marker_name() for part in kernel_cache.SOURCES]


@cache
def _marker_name() -> str:
    return f"compiled-by-numba-{version('numba')}"


def register() -> None:
    if PACKAGE.startswith("bl_ext."):
        kernel_cache.root = Path(bpy.utils.extension_path_user(PACKAGE, path="kernels", create=True))


def unregister() -> None:
    global _compiler
    if _compiler:
        _compiler.stop()
        _compiler = None
