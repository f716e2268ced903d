"""The first compile. In a window it runs in two child processes, which leave their results in the kernel cache.

If they cannot do it, Blender's own process compiles: on a thread for a button, and as it goes for a script.
"""

import hashlib
import platform
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import bpy

from .. import child_compiler, kernel_cache
from . import foreign_numba
from .jobs import Job, Progress

PACKAGE = kernel_cache.__package__ or ""
ANNOUNCEMENT = "Compiling Koma (first use only)"
LOADING = Progress("Loading Koma", 0.0, is_waiting=True)
USUAL_SECONDS = 35  # only paces the progress bar


class Compiler:
    """Child processes at work. They outlive a cancelled bake, so that the wait is not lost."""

    def __init__(self) -> None:
        self.began, self.children = time.monotonic(), [child_compiler.start(half) for half in child_compiler.HALVES]

    def stop(self) -> None:
        for child in self.children:
            child_compiler.stop(child)


_compiler: Compiler | None = None
_child_had_its_turn = False
_loading: Future[None] | None = None


def is_done() -> bool:
    """Whether there is nothing left for a child process to do."""
    return _child_had_its_turn or all(marker.exists() for marker in _markers())


def poll() -> Progress | None:
    """Starts the compile if it is needed, and says how far it is. None means that the core can be used."""
    if progress := _poll_waits():
        return progress
    foreign_numba.check()
    return None


def _poll_waits() -> Progress | None:
    global _child_had_its_turn
    if not is_done():
        with suppress(OSError):  # the child cannot be started, or the cache is read-only
            if progress := _poll_child():
                return progress
        _child_had_its_turn = True
    return LOADING if _loading and not _loading.done() else None


def _poll_child() -> Progress | None:
    global _compiler
    _compiler = _compiler or Compiler()
    statuses = [child.poll() for child in _compiler.children]
    if None in statuses:
        seconds = time.monotonic() - _compiler.began
        return Progress(ANNOUNCEMENT, min(seconds / USUAL_SECONDS, 0.95), is_waiting=True)
    _compiler = None
    if not any(statuses):
        for marker in _markers():
            marker.touch()
    return None


def in_background() -> Job[None]:
    """Compiles if need be, and then loads the result on a thread, which takes seconds once in each session."""
    global _loading
    while progress := _poll_waits():
        yield progress
    if _loading is None or _loading.exception():
        worker = ThreadPoolExecutor(1, "Koma")
        _loading = worker.submit(_load)
        worker.shutdown(wait=False)
    while not wait([_loading], timeout=0.01).done:
        yield LOADING
    _loading.result()


def _load() -> None:
    foreign_numba.check()
    from ..core import compile_kernels

    compile_kernels()


def announce() -> None:
    """For a script, which compiles as it goes and would otherwise seem to hang."""
    if not any(kernel_cache.folder("engine").glob("*.nbc")):
        print(f"{ANNOUNCEMENT}: this takes up to a minute", flush=True)


def _markers() -> list[Path]:
    return [kernel_cache.folder(part) / _marker_name() for part in kernel_cache.SOURCES]


@cache
def _marker_name() -> str:
    """Machines that share a cache need code of their own if their processors differ, so each leaves its own marker."""
    compiler = platform.node(), [numba.version for numba in distributions(name="numba")]
    return f"compiled-{hashlib.sha256(repr(compiler).encode()).hexdigest()[:12]}"


def register() -> None:
    if PACKAGE.startswith("bl_ext."):
        kernel_cache.root = Path(bpy.utils.extension_path_user(PACKAGE, path="kernels"))


def unregister() -> None:
    global _compiler, _child_had_its_turn
    if _compiler:
        _compiler.stop()
    _compiler, _child_had_its_turn = None, False
