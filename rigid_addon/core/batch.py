"""Many worlds, one after another or on any `concurrent.futures` executor."""

import copy
import sys
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import length_hint
from typing import Any, Generic, TypeVar

import numba
from numba import cloudpickle

from .inputs import checks
from .run.background import PATIENCE
from .run.preparing import preparing
from .run.roster import needed_colliders
from .world import Progress, World

Result = TypeVar("Result")

KEPT_JOBS = 4  # in a worker, which is never told that a batch has ended


def run_batch(
    worlds: Iterable[Any],
    run: Callable[[World], Result],
    executor: Executor | None = None,
    *,
    make: Callable[[Any], World] | None = None,
    progress: Progress | None = None,
    total: int | None = None,
    in_flight: int = 64,
) -> Generator[Result | Exception, None, None]:
    """Yields `run(world)` for each world in order, or in its place the exception with which it failed.

    With `make`, `worlds` holds seeds or the like, and `make(seed)` gives the world on the worker. At most `in_flight`
    have been taken and not yet yielded. `total` is their number, for `progress`, if `worlds` has no length.
    """
    for argument, function in {"run": run, "make": make, "progress": progress}.items():
        if not callable(function) and (function is not None or argument == "run"):
            raise ValueError(f"{argument} must be a function, not {type(function).__name__}")
    if not isinstance(worlds, Iterable):
        raise ValueError(f"worlds must be an iterable, not {type(worlds).__name__}")
    if executor is not None and not isinstance(executor, Executor):
        raise ValueError(f"executor must be an Executor, such as a Dask client's get_executor(), not {executor!r}")
    in_flight = checks.whole_number("in_flight", in_flight, 1, sys.maxsize)
    count = length_hint(worlds) if total is None else checks.whole_number("total", total, 0, sys.maxsize)

    def report(done: int) -> None:
        if progress:
            progress(min(done / count, 1.0) if count else 0.0)

    def results() -> Generator[Result | Exception, None, None]:
        job = _Job(uuid.uuid4().hex, make, run)
        report(0)
        if executor is None:
            for done, item in enumerate(worlds, 1):
                outcome = _outcome_of(partial(job.do, item))
                report(done)
                yield outcome
        else:
            yield from _spread(job, worlds, executor, in_flight, report)
        if progress:
            progress(1.0)

    return results()


@dataclass(frozen=True)
class _Job(Generic[Result]):
    """What a batch does with each item. A worker keeps the first copy that it gets, so its shapes stay prepared."""

    key: str
    make: Callable[[Any], World] | None
    run: Callable[[World], Result]
    was_pickled: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.key, self.make, self.run)

    def do(self, item: Any) -> Result:
        world = self.make(item) if self.make else item
        checks.instance("what make returns" if self.make else "each of worlds", world, World)
        return self.run(world)


@lru_cache(KEPT_JOBS)
def _place_for(key: str) -> dict[str, _Job[Any]]:
    """By the key alone, since copies of a function need not be equal."""
    return {}


def _received(key: str, make: Callable[[Any], World] | None, run: Callable[[World], Result]) -> _Job[Result]:
    return _place_for(key).setdefault(key, _Job(key, make, run, was_pickled=True))


class _Parcel(Generic[Result]):
    """An item on its way to a worker. Dask would look into plain arguments, and run equal ones only once."""

    def __init__(self, job: _Job[Result], item: Any, number: int) -> None:
        self.job, self.item, self.number = job, item, number


def _run_world(parcel: _Parcel[Result]) -> Result:
    """On a worker. The other cores have worlds of their own, from which spinning helpers would only take time."""
    job, threads = parcel.job, numba.get_num_threads()
    numba.set_num_threads(1)  # for this Python thread alone
    try:
        return _fit_to_return(partial(job.do, parcel.item)) if job.was_pickled else job.do(parcel.item)
    finally:
        numba.set_num_threads(threads)


def _fit_to_return(work: Callable[[], Result]) -> Result:
    """Fails this world alone, where the way back would fail the batch."""
    try:
        result = work()
    except Exception as error:
        # An exception that cannot be rebuilt from its arguments breaks a process pool.
        if type(_outcome_of(partial(copy.copy, error))) is not type(error):
            raise RuntimeError(f"{type(error).__name__}: {error}") from error
        raise
    # Dask's executor waits for ever for a result that does not pickle. The callback spares copying arrays.
    cloudpickle.dumps(result, protocol=5, buffer_callback=lambda _: None)
    return result


def _spread(
    job: _Job[Result], items: Iterable[Any], executor: Executor, in_flight: int, report: Callable[[int], None]
) -> Iterator[Result | Exception]:
    flight: deque[Future[Result]] = deque()
    taken = 0

    def tell() -> None:
        report(taken - sum(not future.done() for future in flight))

    def oldest() -> Result | Exception:
        while not flight[0].done():
            wait([future for future in flight if future is flight[0] or not future.done()], PATIENCE, FIRST_COMPLETED)
            tell()
        tell()
        return _outcome_of(flight.popleft().result)

    try:
        for item in items:
            flight.append(_send(job, item, taken, executor, tell))
            taken += 1
            tell()
            if len(flight) == in_flight:
                yield oldest()
        while flight:
            yield oldest()
    finally:
        for future in reversed(flight):  # the workers are taking from the other end
            future.cancel()


def _send(job: _Job[Result], item: Any, number: int, executor: Executor, tell: Callable[[], None]) -> Future[Result]:
    if isinstance(item, World):
        item = copy.copy(item)  # a generator may change it and yield it again, before the executor has read it
        for _ in _preparing(item):
            tell()
    try:
        return executor.submit(_run_world, _Parcel(job, item, number))
    except Exception as error:  # Dask pickles here, and a pool that has lost a worker refuses here
        if "after shutdown" in str(error):  # the caller's mistake, which has no type of its own
            raise
        refused: Future[Result] = Future()
        refused.set_exception(error)
        return refused


def _preparing(world: World) -> Iterator[float]:
    """Colliders travel with their shapes. Left to the workers, they would be made again for every world."""
    with suppress(Exception):  # the world's own run meets the same fault, and reports it
        yield from (share for share in preparing(needed_colliders(world.bodies, world.crowds)) if share < 1)


def _outcome_of(work: Callable[[], Result]) -> Result | Exception:
    try:
        return work()
    except Exception as error:  # noqa: BLE001
        return error
