"""Work on another thread, so that the caller can cancel it however long one step takes.

A thread costs more to start than a small scene's step does, so each takes as many turns as fit into a stint. None
outlives its stint: there is nothing to shut down, and a process may fork between two turns.
"""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, Self, TypeVar

from ..compiled import team

Result = TypeVar("Result")
Work = Generator[float | None, None, Result]  # yields the share done, or None where it may only be broken off
Stint = tuple[list[float], BaseException | None]  # the shares yielded, and what ended the work if it has ended

STINT = 0.25  # s after which a thread takes no further turn. OpenMP takes some milliseconds to give each its helpers.
PATIENCE = 0.1  # s for which the caller waits at a time


def in_background(work: Work[Result]) -> Work[Result]:
    """Yields the work's shares, and None now and then while there is no new one. Closing it cancels the work."""
    while True:
        shares, ending = yield from _wait_for_stint(work)
        yield from shares
        if isinstance(ending, StopIteration):
            return ending.value
        if ending is not None:
            try:
                raise ending
            finally:
                del ending  # its traceback holds this frame, and that cycle would hold the run's memory
        if not shares:
            yield None


def _wait_for_stint(work: Work[Result]) -> Generator[None, None, Stint]:
    """A thread that is abandoned keeps alive all that the work uses, until it has noticed."""
    errand, outcome = team.Errand(), SimpleQueue[Stint]()
    try:
        threading.Thread(target=lambda: outcome.put(_work_a_stint(work, errand)), name="Koma").start()
        while True:
            with suppress(Empty):
                return outcome.get(timeout=PATIENCE)
            yield None
    except BaseException:
        errand.cancel()
        raise


def _work_a_stint(work: Work[Result], errand: team.Errand) -> Stint:
    shares: list[float] = []
    deadline = time.perf_counter() + STINT
    errand.take_on()
    try:
        while True:
            if (share := next(work)) is not None:
                shares.append(share)
            if time.perf_counter() >= deadline:
                return shares, None
    except BaseException as ending:  # noqa: BLE001
        return shares, ending


class Turns(Generic[Result]):
    """An iterator over the shares of some work, which ends with 1 when the result is there."""

    def __init__(self, work: Work[Result]) -> None:
        self._work, self._share = in_background(work), 0.0
        self._result: Result | None = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> float:
        while not self._take_turn():
            pass
        return self._share

    def polling(self) -> Iterator[float]:
        """The same turns, but while one lasts the latest share comes again about ten times a second."""
        while True:
            try:
                self._take_turn()
            except StopIteration:
                return
            yield self._share

    def close(self) -> None:
        """Gives the run up. A step that is under way is broken off."""
        self._work.close()

    def _take_turn(self) -> bool:
        """Returns whether there is a new share."""
        try:
            share = next(self._work)
        except StopIteration as end:
            if end.value is None:
                raise
            self._result, share = end.value, 1.0
        if share is not None:
            self._share = share
        return share is not None
