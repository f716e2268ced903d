"""A run can be cancelled however long a step takes, and the thread that makes this possible changes nothing else."""

import gc
import os
import signal
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from core_scenes import Z, cube, floor, scattered, world_of

from rigid_addon.core import Body, Keyed, World
from rigid_addon.core.run import background
from rigid_addon.core.run.driver import Driver

LAYERS = ["default", "workqueue"]


def falling():
    return world_of(Body(cube(0.2), Z), floor())


def wait_for_workers():
    for thread in threading.enumerate():
        if thread.name == "Koma":
            thread.join(60)
            assert not thread.is_alive()


class Gate:
    """Holds up each step from the tenth on until it is opened, and notes how the steps end."""

    def __init__(self, monkeypatch):
        self.reached, self.opened, self.errors = threading.Event(), threading.Event(), []
        take = Driver.take

        def held_up(driver, step, *others):
            self.driver = weakref.ref(driver)
            if step.time > 0.14:
                self.reached.set()
                assert self.opened.wait(60)
            try:
                return take(driver, step, *others)
            except InterruptedError as error:
                self.errors.append(str(error))
                raise

        monkeypatch.setattr(Driver, "take", held_up)


@pytest.fixture
def gate(monkeypatch):
    gate = Gate(monkeypatch)
    yield gate
    gate.opened.set()
    wait_for_workers()


@pytest.mark.parametrize("begin", [lambda world: world.recording(25), lambda world: world.settling(5)])
def test_polling_repeats_the_share_during_a_long_step_and_then_goes_on(gate, begin):
    shares, repeats = [], 0
    for share in begin(falling()).polling():
        shares.append(share)
        repeats += gate.reached.is_set()
        if repeats == 8:
            gate.opened.set()
    assert shares == sorted(shares) and len(set(shares)) < len(shares)
    assert sorted(set(shares) - {0}) == list(begin(falling()))


def test_plain_iteration_stays_at_one_turn_a_frame_during_a_long_step(gate):
    threading.Timer(4 * background.PATIENCE, gate.opened.set).start()
    assert list(falling().recording(9)) == pytest.approx(np.arange(1, 10) / 9)


@pytest.mark.parametrize("run", [lambda world, f: world.simulate(25, progress=f), lambda world, f: world.settle(5, f)])
def test_progress_cancels_within_a_step_which_is_then_broken_off_and_freed(gate, run):
    def cancel(_share):
        assert threading.current_thread() is threading.main_thread()
        if gate.reached.is_set():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(falling(), cancel)
    gc.collect()
    assert gate.driver() is not None
    gate.opened.set()
    wait_for_workers()
    gc.collect()
    assert gate.errors == ["the run was cancelled"] and gate.driver() is None


def test_a_frame_of_very_many_steps_can_be_given_up():
    recording = world_of(Body(cube(0.2)), step_size=1e-5, time_scale=100).recording(2, fps=1)
    polling = recording.polling()
    assert {next(polling) for _ in range(5)} <= {0, 0.5}
    recording.close()
    wait_for_workers()
    assert list(recording) == []
    with pytest.raises(RuntimeError, match="not finished"):
        _ = recording.motion


def test_the_result_comes_only_with_the_last_turn():
    recording = falling().recording(3)
    next(recording), next(recording)
    with pytest.raises(RuntimeError, match="not finished"):
        _ = recording.motion
    assert next(recording) == 1 and len(recording.motion.times) == 3
    assert list(recording) == [] and len(recording.motion.times) == 3


def test_an_error_in_a_step_comes_out_after_the_frames_before_it(monkeypatch):
    def run_out_of_memory(_keyed, frame):
        if frame > 3:
            raise MemoryError
        return -Z

    world, shares = World(gravity=Keyed([0], [-Z])), []
    world.add(Body(cube(0.2)))
    monkeypatch.setattr(Keyed, "at", run_out_of_memory)
    with pytest.raises(MemoryError):
        shares.extend(world.recording(10, fps=60))
    assert shares == pytest.approx([0.1, 0.2, 0.3, 0.4])


def test_the_length_of_a_stint_changes_no_bit(monkeypatch):
    world = world_of(*scattered(1, speed=8), gravity=0)
    usual = world.simulate(20)
    monkeypatch.setattr(background, "STINT", 0)
    assert np.array_equal(world.simulate(20).positions, usual.positions)


def program(name, layer):
    variables = {"PYTHONPATH": str(Path(__file__).parents[2]), "NUMBA_THREADING_LAYER": layer, "NUMBA_NUM_THREADS": "2"}
    command = [sys.executable, Path(__file__).with_name("cancelling_programs.py"), name]
    return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, encoding="utf-8")


def output_of(process):
    try:
        return process.communicate(timeout=300)[0].split()
    finally:
        process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C only to a whole console")
@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("name", ["endless_alone", "endless_as_a_team"])
def test_ctrl_c_ends_a_process_whose_compiled_step_never_would(name, layer):
    process = program(name, layer)
    assert process.stdout.readline() == "running\n"
    process.send_signal(signal.SIGINT)
    assert (output_of(process), process.returncode) == (["interrupted"], 0)


@pytest.mark.parametrize("layer", LAYERS)
def test_runs_given_up_at_any_moment_do_not_harm_the_next(layer):
    process = program("give_up_piles", layer)
    assert (output_of(process), process.returncode) == (["same"], 0)


def test_the_callers_limit_on_threads_holds():
    assert output_of(program("limit_threads", "default")) == ["2", "1"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.parametrize("layer", LAYERS)
def test_a_process_forked_between_two_turns_finishes_the_recording(layer):
    assert output_of(program("fork_between_turns", layer)) == ["same", "same"]
