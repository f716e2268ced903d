"""Programs that test_cancelling runs, each in a process of its own: `cancelling_programs.py FUNCTION`."""

import itertools
import multiprocessing
import signal
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np
from core_scenes import cube, floor, world_of

from rigid_addon import kernel_cache
from rigid_addon.core import Body
from rigid_addon.core.compiled import team
from rigid_addon.core.compiled.decorators import Task
from rigid_addon.core.compiled.records import dtype_of, record
from rigid_addon.core.run import background


@record
class Treadmill:
    team: team.Team
    has_begun: int


@record
class Walker:
    member: team.Member


def endless(threads):
    """Python speaks only once the kernel is under way, so the kernel must have released the GIL."""

    def pace(treadmill: Treadmill, _owner: Walker, _own: Walker, _first: int, _last: int) -> None:
        treadmill.has_begun = 1

    def walk(treadmill: Treadmill, walker: Walker, _own: Walker, _first: int, _last: int) -> None:
        while treadmill.has_begun >= 0:
            team.share(treadmill, walker, pacing, 100, 10)

    def work():
        yield None
        team.run(walking, treadmill, np.zeros(threads, dtype_of(Walker)), threads)

    team._take_part.compile()
    team.compile_launcher()
    pacing, walking, treadmill = Task(pace), Task(walk), np.zeros(1, dtype_of(Treadmill))
    with tempfile.TemporaryDirectory() as folder:
        kernel_cache.root = Path(folder)  # the cache does not notice edits to this file
        pacing.compile()
        walking.compile()
    turns = background.Turns(work())
    try:
        next(share for share in turns.polling() if treadmill["has_begun"][0])
        print("running", flush=True)
        next(turns)
    except KeyboardInterrupt:
        turns.close()
        print("interrupted")


def endless_alone():
    endless(1)


def endless_as_a_team():
    endless(2)


def pile():
    """Enough cubes to call for a team."""
    random, shape, places = np.random.default_rng(0), cube(0.17), itertools.product(range(6), range(6), range(1, 5))
    return world_of(*(Body(shape, 0.3 * np.array(place), random.normal(size=4)) for place in places), floor())


def say_if_same(motion, other):
    print("same" if np.array_equal(motion.positions, other.positions) else "different", flush=True)


def give_up_piles():
    world = pile()
    first = world.simulate(12)
    background.PATIENCE = 0.002
    for polls in range(1, 60, 3):
        recording = world.recording(100)
        list(itertools.islice(recording.polling(), polls))
        recording.close()
    say_if_same(world.simulate(12), first)


def limit_threads():
    run, sizes = team.run, set()
    team.run = lambda *arguments: (sizes.add(arguments[-1]), run(*arguments))
    for limit in 2, 1:
        numba.set_num_threads(limit)
        sizes.clear()
        pile().simulate(3)
        print(max(sizes))


def fork_between_turns():
    def finish():
        list(recording)
        say_if_same(recording.motion, whole)

    background.STINT = 0
    whole, recording = pile().simulate(12), pile().recording(12)
    list(itertools.islice(recording, 5))
    child = multiprocessing.get_context("fork").Process(target=finish)
    child.start()
    child.join()
    finish()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit it ignored
    globals()[sys.argv[1]]()
