"""Batches of worlds: serial, on threads, on process pools and on Dask's LocalCluster."""

import itertools
import multiprocessing
import os
import sys
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import fields
from functools import partial
from unittest import mock

import numba
import numpy as np
import pytest
from core_scenes import X, Z, blocks_mesh, cube, floor, sheet, sheet_mesh, world_of
from smooth_scenes import globe, smooth

from rigid_addon.core import Body, Field, Joint, Keyed, Shape, Track, World, compile_kernels, run_batch
from rigid_addon.core.compiled import team
from rigid_addon.core.pipeline.engine import TEAM_WORK

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def pool(method, workers):
    compile_kernels()
    return ProcessPoolExecutor(workers, multiprocessing.get_context(method))


@pytest.fixture(scope="module", params=["threads", pytest.param("fork", marks=linux_only), "spawn", "dask"])
def executor(request):
    if request.param != "dask":
        workers = 1 if request.param == "spawn" else 2  # each new process takes seconds to load the kernels
        with ThreadPoolExecutor(workers) if request.param == "threads" else pool(request.param, workers) as executor:
            yield executor
        return
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
    compile_kernels()
    # Even with no dashboard the scheduler answers health checks, by default on a fixed port.
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        mock.patch.dict(os.environ),  # Dask leaves its workers' limits on threads there
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),  # each retry would cost a new worker
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client.get_executor()


def bracket():
    """Concave, and not yet cut into pieces."""
    line = (0, 0.1, 0.3)
    return Shape.from_mesh(*blocks_mesh(line, (0, 0.1), line, lambda x, y, z: x < 0.1 or z < 0.1))


def medley(seed, concave, egg):
    """Some of everything that a world can hold, and for seed 0 enough bodies for a serial run to use helpers."""
    random = np.random.default_rng(seed)
    vertices = sheet_mesh(1, 2)[0]
    door = Body(cube(0.2), (2, 0, 1))
    world = world_of(
        floor(),
        Body(concave, (0, 0, 0.3), random.normal(size=4), angular_velocity=random.normal(size=3)),
        Body(egg, (0, 0, 0.9), random.normal(size=4), restitution=0.5),
        door,
        Body(cube(0.2), track=Track([0, 4], [(-1, 0, 0.5), (-0.5, 0, 0.5)], random.normal(size=(2, 4)))),
        Body(sheet(1, 2), (0, 2, 0.1), passive=True, deformation=Keyed([0, 12], [vertices, vertices + 0.3 * Z])),
        Body(egg, (0, 2, 0.3)),
        Joint("HINGE", door, position=(2.2, 0, 1), motor_speed=Keyed([0, 12], [0, 3]), motor_force=50),
        Field("TURBULENCE", Keyed([0, 12], [5, 20]), seed=seed),
        *(Body(cube(0.2), (4 + i // 2 * 0.3, 0, 0.12 + i % 2 * 0.25)) for i in range(0 if seed else TEAM_WORK)),
        time_scale=Keyed([0, 12], [1, 0.8]),
    )
    world.order = random.permutation(len(world.bodies))
    return world


def medleys():
    return partial(medley, concave=bracket(), egg=smooth(globe((0.1, 0.12, 0.16), 16)))


def bits(motion):
    values = {each.name: getattr(motion, each.name) for each in fields(motion) if each.name != "timings"}
    return {
        name: np.asarray(value).tolist() if name in ("names", "pieces") else value.tobytes()
        for name, value in values.items()
    }


def drop(height):
    return world_of(Body(cube(0.2), height * Z))


def height_of(world):
    return world.bodies[0].position[2]


@pytest.mark.parametrize("on_workers", [False, True], ids=["given", "made on the workers"])
def test_an_executor_gives_the_bits_of_a_plain_run_in_order(executor, on_workers):
    run, seeds = partial(World.simulate, frames=16, impacts=True, subframes=True), range(4)
    expected = [bits(run(world)) for world in map(medleys(), seeds)]
    worlds, make = (seeds, medleys()) if on_workers else (map(medleys(), seeds), None)
    assert [bits(motion) for motion in run_batch(worlds, run, executor, make=make, in_flight=3)] == expected
    assert len({each["positions"] for each in expected}) == len(seeds)


def test_a_world_that_is_changed_and_given_again_runs_as_it_was(executor):
    def growing():
        world = World()
        for count in range(1, 7):
            world.add(Body(cube(0.2), count * X))
            yield world

    motions = run_batch(growing(), partial(World.simulate, frames=2), executor)
    assert [len(motion.masses) for motion in motions] == [1, 2, 3, 4, 5, 6]


def alone(_, shape):
    return world_of(Body(shape))


def had_to_prepare(world):
    was_ready = True in world.bodies[0].shape._colliders
    world.simulate(2)
    return not was_ready


def test_convex_pieces_are_prepared_here_or_once_by_each_worker(executor):
    make = partial(alone, shape=bracket())
    assert list(run_batch(map(make, range(4)), had_to_prepare, executor)) == [False] * 4
    assert sum(run_batch(range(8), had_to_prepare, executor, make=partial(alone, shape=bracket()))) in (1, 2)


def team_size(_):
    return team.size()


def test_a_worker_steps_on_one_thread_and_gets_its_others_back(executor):
    threads = numba.get_num_threads()
    assert list(run_batch([World()] * 4, team_size, executor)) == [1] * 4
    assert executor.submit(numba.get_num_threads).result() == threads
    assert list(run_batch([World()], team_size)) == [team.size()]


def random_number(_):
    return os.urandom(16)


def test_equal_items_are_each_run(executor):
    assert len(set(run_batch([1] * 4, random_number, executor, make=drop))) == 4


class Awkward(Exception):
    def __init__(self, what, why):
        super().__init__(f"{what} {why}")


def fussy(world):
    height = world.simulate(2).positions[0, 0, 2]
    if height == 2:
        raise Awkward("too", "high")
    return threading.Lock() if height == 3 else height


def test_a_failed_world_gives_its_exception_in_its_place(executor):
    bad_step, unpicklable = drop(1), drop(5)
    bad_step.step_size, unpicklable.lock = -1, threading.Lock()
    worlds = [drop(1), bad_step, "a world", drop(2), drop(3), unpicklable, drop(6)]
    first, bad, stranger, awkward, lock, locked, last = run_batch(worlds, fussy, executor, in_flight=3)
    assert (first, last) == (1, 6)
    assert isinstance(bad, ValueError) and "step_size" in str(bad)
    assert isinstance(stranger, ValueError) and "worlds" in str(stranger)
    if isinstance(executor, ThreadPoolExecutor):
        assert isinstance(awkward, Awkward) and locked == 5
    else:
        assert str(awkward) == "Awkward: too high"
        assert isinstance(lock, Exception) and isinstance(locked, Exception)


def deadly(height):
    if height == 2:
        os._exit(1)
    return drop(height)


@pytest.mark.parametrize("executor", ["dask"], indirect=True)
def test_dask_goes_on_after_a_worker_dies(executor):
    first, dead, *rest = run_batch([1, 2, 3, 4], height_of, executor, make=deadly, in_flight=1)
    assert (first, type(dead).__name__, rest) == (1, "KilledWorker", [3, 4])


@linux_only
def test_a_pool_that_loses_a_worker_keeps_earlier_results_and_fails_the_rest():
    with pool("fork", 1) as executor:
        first, *rest = run_batch([1, 2, 3, 4, 5], height_of, executor, make=deadly, in_flight=2)
    assert first == 1
    assert [type(each) for each in rest] == [BrokenProcessPool] * 4


def test_a_serial_run_goes_on_after_a_failure():
    first, bad, last = run_batch([1, np.nan, 3], height_of, make=drop)
    assert (first, type(bad), last) == (1, ValueError, 3)


@pytest.fixture(params=["serial", "threads"])
def nearby(request):
    with ThreadPoolExecutor(2) as executor:
        yield executor if request.param == "threads" else None


def test_worlds_are_taken_only_as_results_are(nearby):
    heights = itertools.count()
    results = run_batch(heights, height_of, nearby, make=drop, in_flight=3)
    assert list(itertools.islice(results, 5)) == [0, 1, 2, 3, 4]
    assert next(heights) == (7 if nearby else 5)


@pytest.mark.parametrize(
    ("heights", "total", "expected"),
    [
        (lambda: range(4), None, {0, 0.25, 0.5, 0.75, 1}),
        (lambda: (each for each in range(4)), 4, {0, 0.25, 0.5, 0.75, 1}),
        (lambda: (each for each in range(4)), None, {0, 1}),
        (list, None, {0, 1}),
    ],
)
def test_progress_rises_to_one_on_the_caller_s_thread(nearby, heights, total, expected):
    shares, threads = [], set()

    def progress(share):
        shares.append(share)
        threads.add(threading.current_thread())

    list(run_batch(heights(), height_of, nearby, make=drop, progress=progress, total=total, in_flight=1))
    assert shares == sorted(shares) and set(shares) == expected
    assert threads == {threading.current_thread()}


class Stalled(Executor):
    """Finishes only the first of what it is given."""

    def __init__(self):
        self.futures = []

    def submit(self, function, *arguments):
        self.futures.append(Future())
        if len(self.futures) == 1:
            self.futures[0].set_result(function(*arguments))
        return self.futures[-1]


def test_progress_is_told_while_nothing_finishes_and_cancels_what_is_pending():
    executor, results, calls = Stalled(), [], itertools.count()

    def progress(_):
        if len(executor.futures) == 4 and next(calls) == 2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        results.extend(run_batch(range(1, 99), height_of, executor, make=drop, progress=progress, in_flight=3))
    assert results == [1]
    assert [future.cancelled() for future in executor.futures] == [False, True, True, True]


def test_closing_the_results_cancels_what_is_pending():
    executor = Stalled()
    results = run_batch(range(1, 99), height_of, executor, make=drop, in_flight=3)
    assert next(results) == 1
    results.close()
    assert [future.cancelled() for future in executor.futures] == [False, True, True]


def test_an_executor_serves_on_after_a_cancelled_batch(executor):
    def progress(share):
        if share:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        list(run_batch(range(1000), height_of, executor, make=drop, progress=progress, in_flight=8))
    assert list(run_batch([1, 2], height_of, executor, make=drop)) == [1, 2]


def test_reading_results_after_the_executor_is_shut_down_raises():
    with ThreadPoolExecutor(1) as executor:
        results = run_batch([drop(1)], height_of, executor)
    with pytest.raises(RuntimeError, match="shutdown"):
        next(results)


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("worlds", World()),
        ("run", None),
        ("executor", 4),
        ("make", 1),
        ("progress", 1),
        ("total", -1),
        ("in_flight", 0),
    ],
)
def test_a_bad_argument_is_named_at_once(argument, value):
    with pytest.raises(ValueError, match=f"^{argument} "):
        run_batch(**{"worlds": [], "run": World.settle, argument: value})


def imported(_):
    return set(sys.modules)


@pytest.mark.parametrize("executor", ["spawn"], indirect=True)
def test_a_batch_imports_no_dask(executor):
    (modules,) = run_batch([World()], imported, executor)
    assert "rigid_addon.core.batch" in modules and not modules & {"dask", "distributed"}
