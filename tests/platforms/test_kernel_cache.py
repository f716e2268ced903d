"""The cache of compiled code, tried on a tiny kernel with two signatures."""

import os
import shutil
import sys

import pytest
from programs import lines_of, run, start

ANOTHER_PROCESSOR = {"NUMBA_CPU_NAME": "generic"}


def files(cache):
    return {path: path.read_bytes() for path in cache.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    cache = tmp_path_factory.mktemp("kernels")
    assert run("double", KOMA_CACHE_DIR=cache) == ["compiled 2"]
    return cache


@pytest.fixture
def cache(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "kernels")


def test_damaged_files_are_compiled_again_and_mended(cache):
    (cut_off, _), (changed, content) = files(cache).items()
    cut_off.write_bytes(b"")
    middle = len(content) // 2
    changed.write_bytes(content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :])
    assert run("double", KOMA_CACHE_DIR=cache) == ["compiled 2"]
    assert run("double", KOMA_CACHE_DIR=cache) == ["compiled 0"]


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode means nothing there")
def test_a_read_only_cache_is_used_and_what_it_lacks_is_compiled(cache):
    next(iter(files(cache))).unlink()
    before = files(cache)
    for path in (cache, *cache.rglob("*")):
        path.chmod(0o555)
    obeying_modes = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    assert run("double", wrapper=obeying_modes, KOMA_CACHE_DIR=cache) == ["compiled 1"]
    assert files(cache) == before


def test_machines_that_start_together_each_keep_their_own_code(filled, tmp_path):
    machines = [{}, ANOTHER_PROCESSOR]
    for process in [start("double", KOMA_CACHE_DIR=tmp_path, **machine) for machine in machines * 2]:
        lines_of(process)
    assert len(files(tmp_path)) == 4
    for path in files(filled):  # this processor's
        (tmp_path / path.relative_to(filled)).unlink()
    after = [run("double", KOMA_CACHE_DIR=tmp_path, **machine) for machine in machines]
    assert after == [["compiled 2"], ["compiled 0"]]
