"""The team of threads, on numba's usual threading layer and on `workqueue`, which is all that a Mac has."""

import sys

import pytest
from programs import run

LAYERS = ["default", "workqueue"]


@pytest.fixture(scope="module")
def relay_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("kernels")


@pytest.fixture(scope="module", params=LAYERS)
def endings(request, relay_cache):
    """Of four races on one thread and four on three. The second layer loads the code from the cache."""
    variables = {"NUMBA_THREADING_LAYER": request.param, "NUMBA_NUM_THREADS": 3, "NUMBA_BOUNDSCHECK": 1}
    lines = run("run_relay", KOMA_CACHE_DIR=relay_cache, **variables)
    return {threads: [line[2:] for line in lines if line.startswith(str(threads))] for threads in (1, 3)}


@pytest.mark.parametrize("threads", [1, 3])
def test_a_kernel_s_own_exception_comes_out(endings, threads):
    bad_value, too_long, bad_index, _ = endings[threads]
    assert bad_value.startswith("ValueError('the baton fell') Raised in the kernel commit_fault, at ")
    assert too_long.startswith("MemoryError('the simulation ran out of memory')")
    assert bad_index.startswith("IndexError(")


@pytest.mark.parametrize("threads", [1, 3])
def test_each_round_sees_all_of_the_last_even_after_a_failed_run(endings, threads):
    assert endings[threads][-1] == "right"


@pytest.mark.parametrize("layer", LAYERS)
def test_two_python_threads_simulate_at_once(layer):
    assert run("piles_on_python_threads", NUMBA_THREADING_LAYER=layer, NUMBA_NUM_THREADS=2) == ["same"]


def test_a_take_is_the_same_on_any_number_of_threads():
    assert run("pile_on_teams", NUMBA_THREADING_LAYER="default", NUMBA_NUM_THREADS=12) == ["same"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_process_forked_after_compiling_simulates():
    assert run("pile_in_a_fork", NUMBA_THREADING_LAYER="default", NUMBA_NUM_THREADS=2) == ["exit 0"]
