"""What holds in any scene: the conservation laws, the symmetries of space, and convergence."""

import itertools
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from core_scenes import (
    X,
    Y,
    Z,
    ball,
    box,
    cube,
    degrees_between,
    floor,
    run,
    scattered,
    turn,
)

from rigid_addon.core import Body, Joint
from rigid_addon.core.limits import MAX_STEP_SIZE, MIN_STEP_SIZE


def growth(energy):
    """The most that energy ever rises above an earlier value."""
    return (energy - np.minimum.accumulate(energy)).max()


@pytest.mark.parametrize("seed", range(12))
def test_with_no_outside_force_momentum_is_kept_and_energy_does_not_grow(seed):
    motion = run(1.5, *scattered(seed), gravity=0)
    scale = motion.masses @ np.linalg.norm(motion.linear_velocities[0], axis=1)
    assert abs(motion.linear_velocities[-1] - motion.linear_velocities[0]).max() > 0.1, "they do collide"
    assert abs(motion.momentum - motion.momentum[0]).max() < 1e-5 * scale
    assert abs(motion.angular_momentum - motion.angular_momentum[0]).max() < 1e-3 * scale * 0.45
    assert growth(motion.energy) < 1e-3 * motion.energy[0]


@pytest.mark.parametrize("seed", range(100, 108))
def test_a_random_fall_stays_finite_and_above_the_floor_and_gains_no_energy(seed):
    bodies = [replace(body, position=body.position + Z) for body in scattered(seed, 14)]
    motion = run(3, *bodies, floor(100))
    assert len(motion.failed) == 0
    assert motion.positions[:, :-1, 2].min() > 0
    assert growth(motion.energy) < 2e-3 * motion.energy[0]


def test_results_converge_as_the_step_shrinks():
    def end(step_size):
        thrown = Body(box(0.3, 0.2, 0.1), 0.3 * Z, turn((1, 2, 0), 25), linear_velocity=X, angular_velocity=2 * Y)
        motion = run(0.6, thrown, floor(), restitution=0.3, step_size=step_size, fps=10)
        return motion.positions[-1, 0], motion.rotations[-1, 0]

    position, rotation = end(1e-4)
    for step_size, metres, degrees in (1 / 60, 5e-3, 2), (1 / 240, 1.5e-3, 0.6), (1 / 960, 4e-4, 0.15):
        near_position, near_rotation = end(step_size)
        assert np.linalg.norm(near_position - position) < metres
        assert degrees_between(near_rotation, rotation) < degrees


@pytest.mark.parametrize(("step_size", "seconds", "fps"), [(MAX_STEP_SIZE, 4, 10), (MIN_STEP_SIZE, 0.05, 100)])
def test_the_longest_and_shortest_steps_are_stable(step_size, seconds, fps):
    stack = [Body(cube(0.1), (0.005 * i, 0, 0.05 + 0.1 * i)) for i in range(5)]
    bouncing = Body(box(0.1, 0.2, 0.3), (3, 0, 0.25), turn((1, 1, 0), 30), linear_velocity=-3 * Z, restitution=0.6)
    pendulum = Body(ball(0.05), (-2, 0, 1)), Joint("BALL", 6, position=(-2.5, 0, 1))
    motion = run(seconds, *stack, bouncing, *pendulum, floor(), step_size=step_size, fps=fps)
    assert abs(motion.positions[:, :5] - motion.positions[0, :5]).max() < 1e-3
    assert growth(motion.energy) < 2e-3 * motion.energy[0]
    assert np.linalg.norm(motion.positions[:, 6] - (-2.5, 0, 1), axis=1) == pytest.approx(0.5, abs=2e-3)


def test_hundreds_of_other_bodies_do_not_change_the_physics():
    stack = [Body(cube(0.2), (0.01 * i, 0, 0.1 + 0.2 * i), density=density) for i, density in enumerate([9, 9, 9000])]
    bouncing = Body(ball(0.05), (1, 0, 1), restitution=0.9)
    sliding = Body(box(0.2, 0.2, 0.1), (2, 0, 0.05), linear_velocity=3 * Y)
    row = [Body(ball(0.1), (0.2 * i - (i == 0), -2, 0.1), linear_velocity=X * 2 * (i == 0)) for i in range(4)]
    cast = [*stack, bouncing, sliding, *(replace(body, friction=0, restitution=1) for body in row)]
    random = np.random.default_rng(3)
    places = 0.35 * np.array(list(itertools.product(range(7), range(7), range(1, 7)))) + (12, 12, 0)
    crowd = [Body(cube(0.2), place, random.normal(size=4)) for place in places]
    alone, crowded = run(1.5, *cast, floor(60)), run(1.5, *cast, floor(60), *crowd)
    assert crowded.positions[:, : len(cast)] == pytest.approx(alone.positions[:, : len(cast)], abs=2e-4)


PILE = """
import hashlib, itertools, numpy as np
from core_scenes import Body, ball, cube, floor, run
random = np.random.default_rng(1)
places = 0.3 * np.array(list(itertools.product(range(7), range(7), range(1, 9))))
bodies = [Body(ball(0.1) if i % 4 == 0 else cube(0.17), p, random.normal(size=4)) for i, p in enumerate(places)]
motion = run(1, *bodies, floor(), restitution=0.2)
print(hashlib.sha256(motion.positions.tobytes() + motion.rotations.tobytes()).hexdigest())
"""


def test_one_thread_and_two_give_the_same_bits():
    def digest(threads):
        folders = os.pathsep.join(str(Path(__file__).parents[up]) for up in (0, 2))
        environment = os.environ | {"NUMBA_NUM_THREADS": str(threads), "PYTHONPATH": folders}
        return subprocess.check_output([sys.executable, "-c", PILE], env=environment, timeout=300)

    assert digest(1) == digest(2) != b""
