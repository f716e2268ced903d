"""Long work as generators, so that one function serves a script, which blocks, and a window, which must not.

Closing a job cancels it. A job changes the file only after its last yield, or undoes the change in a `finally`.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from time import perf_counter
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Progress(NamedTuple):
    stage: str
    share: float  # of this stage, 0 to 1
    holds_scene: bool = False  # the scene is not as the user left it, so it must not be edited or saved
    is_waiting: bool = False  # for another process, so there is no point in asking again at once


Job = Generator[Progress, None, Result]


def finish(job: Job[Result], on_progress: Callable[[Progress], None] | None = None) -> Result:
    """Runs a job to its end. `on_progress` may cancel it by raising."""
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            if on_progress:
                on_progress(progress)


def timed(job: Job[Result], timings: dict[str, float], stage: str) -> Job[Result]:
    """Adds the seconds that a job works to `timings[stage]`, leaving out the pauses between its turns."""
    with closing(job):
        while True:
            began = perf_counter()
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            finally:
                timings[stage] = timings.get(stage, 0.0) + perf_counter() - began
            yield progress
