"""The end of an interval: the solver's velocities and displacements go back into each body's state (x, q, P, L)."""

import math

from ..compiled.algebra import Mat3, Twist, dot, in_world, norm, normalised, small_turn, square
from ..compiled.decorators import inlined_kernel, kernel, task
from ..state.bench import Bench
from ..state.bodies import FAILED, Body
from ..state.scene import Scene
from .free_motion import derive_motion, turned_freely
from .preparation import fail_if_not_finite


@inlined_kernel
def _kinetic_energy(body: Body, inertia: Mat3, motion: Twist) -> float:
    return (body.mass * square(motion.linear) + dot(motion.angular, inertia @ motion.angular)) / 2


@inlined_kernel
def _mean_decay(exponent: float) -> float:
    return -math.expm1(-exponent) / exponent if exponent > 0 else 1.0


@kernel
def _drift(body: Body, inertia: Mat3, drift: Twist, seconds: float) -> None:
    """The body turns freely, with the mean L of the interval."""
    body.position += drift.linear * _mean_decay(body.linear_damping * seconds)
    mean = body.angular_momentum + inertia @ (drift.angular / seconds - body.spin)
    mean *= _mean_decay(body.angular_damping * seconds)
    body.rotation = turned_freely(body.rotation, mean, body.moments, seconds)


@kernel
def _take_impulses(body: Body, inertia: Mat3, motion: Twist, seconds: float) -> None:
    body.momentum += (motion.linear - body.velocity) * body.mass
    body.angular_momentum += inertia @ (motion.angular - body.spin)
    if body.linear_damping + body.angular_damping > 0:
        body.momentum *= math.exp(-body.linear_damping * seconds)
        body.angular_momentum *= math.exp(-body.angular_damping * seconds)


@task
def move_bodies(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    for slot in range(first, last):
        body, push, motion = scene.bodies[bench.bodies[slot]], bench.pushes[slot], bench.velocities[slot]
        inertia, drift = in_world(body.moments, body.axes), bench.shifts[slot] - push
        if bench.interval > 0:
            _drift(body, inertia, drift, bench.interval)
            body.supported = bench.borne[slot]
        if norm(push.linear) + norm(push.angular) > 0:
            body.position += push.linear
            body.rotation = normalised(small_turn(push.angular) * body.rotation)
        gained = _kinetic_energy(body, inertia, motion) - _kinetic_energy(body, inertia, bench.launched[slot])
        body.absorbed = body.mass * dot(body.acceleration, drift.linear) - gained
        _take_impulses(body, inertia, motion, bench.interval)
        if len(bench.blocks) + len(bench.joints) == 0:  # in free flight nothing need be left owing
            body.momentum += body.acceleration * (body.mass * body.owed)
            body.owed = 0.0
        derive_motion(body)
        fail_if_not_finite(body)
        if body.mode == FAILED:
            bench.elapsed = scene.step  # the island is not what it was, and starts afresh in the next step


@kernel
def take_snapshots(scene: Scene, bench: Bench) -> None:
    """Better than those that the step began with: overlap is gone, and velocities have caught up."""
    for slot in range(len(bench.bodies)):
        body, push = scene.bodies[bench.bodies[slot]], bench.pushes[slot]
        body.snapshot.position = body.position + push.linear
        body.snapshot.rotation = normalised(small_turn(push.angular) * body.rotation)
        body.snapshot.velocity, body.snapshot.spin = bench.velocities[slot].linear, bench.velocities[slot].angular
