"""The colliders of many shapes, of which as many are cut up at once as there are cores."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..compiled import team
from ..shape import SLICE, Shape


def preparing(needed: Sequence[tuple[Shape, bool]]) -> Iterator[float]:
    """Each shape comes with whether it is for an active body. Yields the share done between slices, when no thread
    is at work, so it may be abandoned.
    """
    uncut: dict[Shape, None] = {}
    for shape, is_active in needed:
        if source := shape.uncut(is_active):
            uncut[source] = None
            yield 0.0
    count = len(uncut) + 1  # the rest count as one
    for done in _cutting_up(list(uncut)):
        yield done / count
    for number, (shape, is_active) in enumerate(needed):
        for share in shape.preparing(is_active):
            yield (len(uncut) + (number + share) / len(needed)) / count


def _cutting_up(shapes: list[Shape]) -> Iterator[int]:
    """Yields how many are done. In a slice, a thread that finishes one shape goes on to the next."""
    jobs = deque(shape.cutting_up() for shape in shapes)

    def work_a_slice(deadline: float) -> None:
        while time.perf_counter() < deadline:
            try:
                job = jobs.popleft()
            except IndexError:
                return
            if any(time.perf_counter() > deadline for _ in job):
                jobs.appendleft(job)

    while jobs:
        threads = min(team.most_threads(), len(jobs))
        with ThreadPoolExecutor(threads, "Koma") as pool:
            list(pool.map(work_a_slice, [time.perf_counter() + SLICE] * threads))
        yield len(shapes) - len(jobs)
