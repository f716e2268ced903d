"""Compiling ahead of the first run."""

from collections.abc import Callable

from . import geometry
from .pipeline.engine import compile_engine

GEOMETRY_SHARE = 0.27  # of the time


def compile_kernels(progress: Callable[[float], None] | None = None) -> None:
    """Compiles every kernel, or loads it from the cache. Otherwise that happens when each is first needed."""
    report = progress or (lambda _: None)
    report(0.0)
    geometry.warm_up()
    compile_engine(lambda share: report(GEOMETRY_SHARE + (1 - GEOMETRY_SHARE) * share))
    report(1.0)
