"""Long work as generators, so that one function serves a script, which blocks, and a window, which must not.

Closing a job cancels it. A job undoes in a `finally` whatever it changes before it yields `NO_RETURN`. From there on,
closing it runs the rest at once.

Assigning an action, making a curve or removing a data-block has Blender rebuild its whole dependency graph after the
slice, however few were changed. So such changes are avoided, or made together in one turn between two `PAUSE`s.
"""

import gc
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial, wraps
from time import perf_counter
from typing import Any, NamedTuple, ParamSpec, TypeVar

Result = TypeVar("Result")
Item = TypeVar("Item")
Arguments = ParamSpec("Arguments")

SLICE = 0.05  # s of work between two redraws


class Progress(NamedTuple):
    stage: str
    share: float  # of this stage, 0 to 1
    holds_scene: bool = False  # the scene is not as the user left it, so it must not be edited or saved
    is_waiting: bool = False  # for another process or for the window, so the slice ends here
    is_final: bool = False  # it is too late to cancel


Job = Generator[Progress, None, Result]

NO_RETURN = Progress("Finishing", 0.0, holds_scene=True, is_final=True)
PAUSE = Progress("Updating the scene", 0.0, holds_scene=True, is_waiting=True)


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


def take_slice(job: Job[Any]) -> Progress:
    """Raises StopIteration, which carries the job's result, at the end."""
    deadline = perf_counter() + SLICE
    progress = next(job)
    while perf_counter() < deadline and not progress.is_waiting:
        progress = next(job)
    return progress


def each(stage: str, items: Iterable[Item], step: Callable[[Item], Result]) -> Job[list[Result]]:
    """A turn for each item, with the scene held. One that a script has deleted meanwhile is passed over."""
    listed, results = list(items), []
    for done, item in enumerate(listed):
        yield Progress(stage, done / len(listed), holds_scene=True)
        with suppress(ReferenceError):
            results.append(step(item))
    return results


def all_or_nothing(start: Callable[Arguments, Job[Result]]) -> Callable[Arguments, Job[Result]]:
    """For an outermost job that may yield `NO_RETURN`."""

    @wraps(start)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> Job[Result]:
        is_final = False
        with _short_collections(), closing(start(*arguments, **options)) as job:
            while True:
                try:
                    progress = next(job)
                except StopIteration as end:
                    return end.value
                is_final |= progress.is_final
                try:
                    yield progress._replace(holds_scene=True, is_final=True) if is_final else progress
                except GeneratorExit:
                    if is_final:
                        finish(job)
                    raise

    return guarded


@contextmanager
def _short_collections() -> Iterator[None]:
    """A full garbage collection spends over 0.1 s on numba's objects, so it is kept to those made from here on."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


class Undo:
    """Steps that put things back, last first: in turns if the job goes on, and at once if it is closed or fails."""

    def __init__(self) -> None:
        self._steps: list[Callable[[], object] | None] = []

    def callback(self, step: Callable[..., object], *arguments: Any, **options: Any) -> None:
        self._steps.append(partial(step, *arguments, **options))

    def pause(self) -> None:
        self._steps.append(None)

    def unwinding(self) -> Job[None]:
        count = len(self._steps)
        while self._steps:
            yield Progress("Putting the scene back", 1 - len(self._steps) / count, holds_scene=True)
            if step := self._steps.pop():
                _unless_deleted(step)
            else:
                yield PAUSE

    def close(self) -> None:
        with ExitStack() as rest:
            for step in filter(None, self._steps):
                rest.callback(_unless_deleted, step)
            self._steps.clear()


def _unless_deleted(step: Callable[[], object]) -> None:
    with suppress(ReferenceError):
        step()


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
