"""Compiling ahead of the first run."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from .. import child_compiler, kernel_cache
from . import geometry
from .compiled import team
from .compiled.decorators import ANY_SCENE, RARE_NEEDS, compile_tasks

Progress = Callable[[float], None]

FIRST_SHARE = 0.9  # of the time, when a helper does the second half meanwhile


def compile_first_half(progress: Progress | None = None) -> None:
    """What any scene needs of the engine. The halves can be compiled by two processes at once."""
    compile_tasks(ANY_SCENE, progress=progress)


def compile_second_half() -> None:
    geometry.warm_up()
    compile_tasks(*RARE_NEEDS)
    team.compile_launcher()


def compile_kernels(progress: Progress | None = None) -> None:
    """Compiles every kernel, or loads it from the cache. Otherwise that happens when each is first needed."""
    report = progress or (lambda _: None)
    report(0.0)
    with ExitStack() as stack:
        helper = None
        if not kernel_cache.folder("engine").exists():
            with suppress(OSError):  # then this process does it all
                helper = child_compiler.start(compile_second_half.__name__)
                stack.callback(child_compiler.stop, helper)
        compile_first_half(lambda share: report(FIRST_SHARE * share))
        if helper:
            helper.wait()
    compile_second_half()
    report(1.0)
