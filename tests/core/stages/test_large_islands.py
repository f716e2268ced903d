"""What happens in one place of a large island costs the rest of it nothing, and is still right."""

import itertools
from functools import partial

import numba
import numpy as np
import pytest
from core_scenes import G, X, Z, cube, floor
from stage_tools import STEP, Stages

from rigid_addon.core import Body, Crowd
from rigid_addon.core.compiled.lists import view
from rigid_addon.core.islands.grouping import find_islands
from rigid_addon.core.pipeline.advance import advance_islands
from rigid_addon.core.state.scene import MOVER

SIDE = 0.1


def raft(across, along, **settings):
    """Touching cubes on the floor, from the origin on."""
    cells = np.array(list(itertools.product(range(across), range(along), [0.5])))
    return Crowd(cube(SIDE), SIDE * cells, **settings)


def launch(stages, body, velocity):
    stages.engine.wake(body)
    stages.engine.states["momentum"][body] = stages.engine.bodies["mass"][body] * velocity


def assert_velocities_are_those_of_the_impulses(stages):
    """M (v - v*) = Jᵀ λ, whichever blocks the sweeps have passed by."""
    problem = stages.largest_workspace()["problem"]
    blocks, inertias, after, free = (view(problem[name][None]) for name in ("blocks", "inertias", "velocities", "free"))
    impulses, count = blocks["impulses"], problem["count"]
    normal = (impulses["normal"] * (np.arange(4)[:, None] < blocks["count"][:, None])).sum(axis=1)
    along_frame = np.stack([impulses["friction"][:, 0], impulses["friction"][:, 1], normal], axis=1)
    on_b = np.einsum("bil,bijl->blj", along_frame, blocks["frame"].reshape(len(blocks), 3, 3, -1))
    totals = np.zeros((len(after), 3))
    np.add.at(totals, blocks["b"], on_b)
    np.add.at(totals, blocks["a"], -on_b)
    gained = inertias["mass"][:count, None] * (after - free)[:count, :3]
    assert gained == pytest.approx(totals[:count], abs=1e-9)


def first_step_of_a_stack(across):
    stack = [Body(cube(SIDE), SIDE * np.array([10, 10, 1.5 + level])) for level in range(8)]
    stages = Stages(*stack, raft(across, across), floor(), gravity=G)
    stages.step()
    return stages


def test_a_stack_that_is_slow_to_converge_does_not_keep_the_whole_island_sweeping():
    def work_of_first_kick(across):
        stages = first_step_of_a_stack(across)
        assert np.abs(stages.engine.present()["velocity"]).max() < 0.01 * G * STEP
        assert_velocities_are_those_of_the_impulses(stages)
        return stages.largest_workspace()["problem"]["work"]

    assert work_of_first_kick(120) < 5 * work_of_first_kick(40)


def test_sweeps_keep_to_the_same_regions_on_any_number_of_threads(request):
    request.addfinalizer(partial(numba.set_num_threads, numba.get_num_threads()))
    together = first_step_of_a_stack(60)
    numba.set_num_threads(1)
    alone = first_step_of_a_stack(60)
    assert view(alone.largest_workspace()["problem"]["batches"][None])["is_settled"].any()
    assert np.array_equal(alone.engine.states["momentum"], together.engine.states["momentum"])


def test_a_landing_loosens_the_solve_less_the_more_bodies_are_far_from_it():
    def noise(along):
        falling = Body(cube(SIDE), SIDE * np.array([30, 30, 1.51]), linear_velocity=-1.0 * Z)
        stages = Stages(falling, raft(50, along), floor(100), gravity=G)
        stages.step()
        return stages.largest_workspace()["plan"]["noise"]

    assert noise(400) == pytest.approx(noise(100) / 2, rel=0.05)


def test_a_body_that_was_rolling_alone_does_not_shorten_a_crowds_intervals():
    roller = Body(cube(SIDE), SIDE * np.array([-3, 20, 0.5]), linear_velocity=X, angular_velocity=20 * Z, friction=0)
    stages, hastes = Stages(roller, raft(40, 40), floor(), gravity=G), []
    for _ in range(15):
        stages.engine.wake(slice(None))
        hastes.append(stages.engine.states["haste"][0] * STEP)
        stages.step()
        assert stages.largest_workspace()["plan"]["intervals"] == 1
    assert max(hastes) > 1 > hastes[-1]


@pytest.mark.parametrize("along, attempts", [(10, 2), (200, 1)])
def test_a_small_island_in_a_large_heap_lets_as_much_pass_as_the_heap_would(along, attempts):
    stages = Stages(Body(cube(SIDE), SIDE * np.array([10, 5, 1.5])), raft(100, along), floor(50), gravity=G)
    stages.put_to_sleep()
    stages.engine.bodies["acceleration"][0] *= 2.5
    stages.engine.wake(0)
    stages.step()
    assert stages.scene["attempts"] == attempts
    assert stages.engine.awake()[1:].any()
    stages.step(10)
    assert stages.engine.states["position"][0, 2] == pytest.approx(1.5 * SIDE, abs=0.01 * SIDE)


@pytest.mark.parametrize("speed", [0.01, 0.03, 1.0])
def test_a_heavy_ram_keeps_its_momentum_against_a_sleeping_row(speed):
    ram = Body(cube(SIDE), SIDE * np.array([-1, 0, 0.5]), density=1e6, friction=0, restitution=0)
    stages = Stages(ram, raft(250, 1, friction=0, restitution=0), floor(100, friction=0), gravity=G)
    stages.put_to_sleep()
    launch(stages, 0, speed * X)
    before = stages.engine.states["momentum"][:, 0].sum()
    stages.step(10)
    may_pass = G * STEP * stages.engine.bodies["mass"][-1]  # in each step: what a sleeper's weight could take up
    assert stages.engine.states["momentum"][:, 0].sum() == pytest.approx(before, abs=10 * may_pass)


def test_an_island_that_is_done_again_up_to_anothers_sleepers_leaves_every_body_listed_once():
    stages = Stages(raft(8, 70), floor(), gravity=G)
    stages.put_to_sleep()
    rows = np.round(stages.engine.states["position"][:, 1] / SIDE)
    stages.engine.wake((rows < 30) | (rows >= 40))
    stages.look_ahead(STEP)
    stages.run(find_islands, advance_islands)
    assert len(stages.table("islands", "starts")) == 3

    islanders, grown = stages.table("islands", "islanders"), np.flatnonzero(rows > 30)
    stages.scene["attempts"] = 1
    stages.engine.wake(grown)
    islanders["role"][grown], islanders["is_due"][grown] = MOVER, True
    stages.run(find_islands, advance_islands)
    assert len(stages.table("islands", "starts")) == 4
    assert sorted(stages.table("islands", "layout")) == list(range(len(rows)))
