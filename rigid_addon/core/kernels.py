"""Compiling ahead of the first run."""

from collections.abc import Callable

from . import geometry
from .compiled import team
from .compiled.decorators import ANY_SCENE, RARE_NEEDS, compile_tasks

Progress = Callable[[float], None]

GEOMETRY_SHARE = 0.55  # of the time of the second half


def compile_first_half(progress: Progress | None = None) -> None:
    """What any scene needs of the engine. The halves can be compiled by two processes at once."""
    compile_tasks(ANY_SCENE, progress=progress)


def compile_second_half(progress: Progress = lambda _: None) -> None:
    geometry.warm_up()
    compile_tasks(*RARE_NEEDS, progress=lambda share: progress(GEOMETRY_SHARE + (1 - GEOMETRY_SHARE) * share))
    team.compile_launcher()


def compile_kernels(progress: Progress | None = None) -> None:
    """Compiles every kernel, or loads it from the cache. Otherwise that happens when each is first needed."""
    report = progress or (lambda _: None)
    report(0.0)
    compile_first_half(lambda share: report(share / 2))
    compile_second_half(lambda share: report((1 + share) / 2))
    report(1.0)
