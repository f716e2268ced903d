"""The window gets control back during a long step, and closing the job there, as Esc does, changes nothing."""

import threading

import pytest
from props import add, bake, floor, go_to, keys

from rigid_addon.blender import baking
from rigid_addon.blender.hand import Hand
from rigid_addon.blender.live import perform
from rigid_addon.core.pipeline.engine import Engine

JOBS = {
    "bake": baking.bake,
    "settle": lambda scene: baking.settle(scene, 5),
    "live": lambda scene: perform(scene, Hand(), record=False),
    "record": lambda scene: perform(scene, Hand(), record=True),
}


@pytest.mark.parametrize("slow", ["__init__", "step"])
@pytest.mark.parametrize("job", JOBS)
def test_a_job_is_cancelled_while_the_engine_is_busy(scene, monkeypatch, job, slow):
    def state():
        return scene.frame_current, scene.koma.report.summary, keys(box), box.matrix_world.copy()

    def held_up(*arguments):
        workers.append(threading.current_thread())
        assert may_go_on.wait(60)
        return method(*arguments)

    floor()
    box = add("Box", at=(0, 0, 1))
    bake()
    go_to(7)
    scene.gravity.x = 3
    before, workers, may_go_on, method = state(), [], threading.Event(), getattr(Engine, slow)
    monkeypatch.setattr(Engine, slow, held_up)
    turns = JOBS[job](scene)
    while not workers:
        next(turns)
    next(turns)
    turns.close()
    assert workers[0].is_alive()
    may_go_on.set()
    workers[0].join()
    assert state() == before
