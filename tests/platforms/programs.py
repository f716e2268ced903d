"""Small programs that the tests here run, each in a process of its own: `programs.py FUNCTION ARGUMENT...`."""

import itertools
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np

from rigid_addon import solids
from rigid_addon.core import Body, Fracture, Shape, World, compile_kernels
from rigid_addon.core.compiled import lists, team
from rigid_addon.core.compiled.decorators import array_kernel, kernel, task
from rigid_addon.core.compiled.records import List, dtype_of, record

ITEMS = 1000
ROUNDS = 2000
NO_FAULT, BAD_VALUE, TOO_LONG, BAD_INDEX = range(4)


def start(*arguments, wrapper=(), **variables):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    environment |= {name: str(value) for name, value in variables.items()}
    command = [*wrapper, sys.executable, __file__, *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8")


def lines_of(process):
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    return output.splitlines()


def run(*arguments, **options):
    return lines_of(start(*arguments, **options))


@array_kernel
def doubled(number):
    return 2 * number


def double():
    assert (doubled(21), doubled(0.25)) == (42, 0.5)
    print("compiled", doubled.stats.cache_misses.total())


@record
class Relay:
    team: team.Team
    fault: int
    old: List[int]
    new: List[int]


@record
class Runner:
    member: team.Member


@kernel
def commit_fault(relay: Relay) -> None:
    if relay.fault == BAD_VALUE:
        raise ValueError("the baton fell")
    if relay.fault == TOO_LONG:
        lists.resize(relay.new, 2**58)
    if relay.fault == BAD_INDEX:
        relay.new[ITEMS] = 0


@task
def hand_over(relay: Relay, _owner: Runner, _own: Runner, first: int, last: int) -> None:
    """Each item reads what another ticket wrote in the round before."""
    for item in range(first, last):
        relay.new[item] = relay.old[(item + ITEMS // 2) % ITEMS] + 1
    if last == ITEMS:
        commit_fault(relay)


@task
def race(relay: Relay, runner: Runner, _own: Runner, _first: int, _last: int) -> None:
    for _ in range(ROUNDS):
        team.share(relay, runner, hand_over, ITEMS, 10)
        lists.copy_list(relay.old, relay.new)


def run_relay():
    """Says how each race ends, alone and as a team. The last has no fault, and uses the same records."""
    for each in (team._take_part, hand_over, race):
        each.compile()
    relay, runners = np.zeros(1, dtype_of(Relay)), np.zeros(team.size(), dtype_of(Runner))
    for threads, fault in itertools.product((1, team.size()), (BAD_VALUE, TOO_LONG, BAD_INDEX, NO_FAULT)):
        old, new = np.arange(ITEMS, dtype=np.int64), np.zeros(ITEMS, np.int64)
        lists.lend(relay["old"], old)
        lists.lend(relay["new"], new)
        relay["fault"] = fault
        try:
            team.run(race, relay, runners, threads)
            print(threads, "right" if (new == np.arange(ITEMS) + ROUNDS).all() else "wrong")
        except (ValueError, MemoryError, IndexError) as error:
            print(threads, repr(error), *getattr(error, "__notes__", ()))


def pile(seed):
    """The bytes of a short fall of enough cubes to call for a team, and of a block that breaks among them."""
    cube, floor = (
        Shape.from_mesh(solid.vertices, solid.triangles) for solid in (solids.cube(0.17), solids.box(9, 9, 0.2))
    )
    random, world = np.random.default_rng(seed), World()
    for place in itertools.product(range(7), range(7), range(1, 7)):
        world.add(Body(cube, 0.3 * np.array(place), random.normal(size=4)))
    world.add(Body(cube, (3, 3, 0.1)))  # it begins in the floor
    world.add(Body(cube, (1, 1, 3), linear_velocity=(0, 0, -20), fracture=Fracture("GLASS", 10)))
    world.add(Body(floor, passive=True))
    motion = world.simulate(frames=16, fps=24)
    assert motion.pieces
    return motion.positions.tobytes() + motion.overlaps.tobytes()


def piles_on_python_threads():
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(pile, range(2)))
    print("same" if together == [pile(seed) for seed in range(2)] else "different")


def pile_on_teams():
    takes = set()
    for threads in 1, 2, 12:
        numba.set_num_threads(threads)
        takes.add(pile(0))
    print("same" if len(takes) == 1 else "different")


def pile_in_a_fork():
    compile_kernels()
    child = multiprocessing.get_context("fork").Process(target=pile, args=(0,))
    child.start()
    child.join()
    print("exit", child.exitcode)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
