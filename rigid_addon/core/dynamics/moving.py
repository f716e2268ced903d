"""The end of an interval: the solver's velocities and displacements go back into each body's state (x, q, P, L)."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..integration.free_flight import derive_motion, turned_freely
from ..math.algebra import Mat3, Twist, dot, in_world, norm, normalised, small_turn, square
from ..pipeline.preparation import fail_if_not_finite
from ..state.bodies import FAILED, Body
from ..state.scene import Scene
from ..state.workspace import Workspace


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
def move_bodies(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for slot in range(first, last):
        body, push, motion = scene.bodies[workspace.bodies[slot]], workspace.pushes[slot], workspace.velocities[slot]
        inertia, drift = in_world(body.moments, body.axes), workspace.shifts[slot] - push
        if workspace.interval > 0:
            _drift(body, inertia, drift, workspace.interval)
            body.supported = workspace.borne[slot]
        if norm(push.linear) + norm(push.angular) > 0:
            body.position += push.linear
            body.rotation = normalised(small_turn(push.angular) * body.rotation)
        gained = _kinetic_energy(body, inertia, motion) - _kinetic_energy(body, inertia, workspace.launched[slot])
        body.absorbed = body.mass * dot(body.acceleration, drift.linear) - gained
        _take_impulses(body, inertia, motion, workspace.interval)
        if len(workspace.blocks) + len(workspace.joints) == 0:  # in free flight nothing need be left owing
            body.momentum += body.acceleration * (body.mass * body.owed)
            body.owed = 0.0
        derive_motion(body)
        fail_if_not_finite(body)
        if body.mode == FAILED:
            workspace.elapsed = scene.step  # the island is not what it was, and starts afresh in the next step


@kernel
def take_snapshots(scene: Scene, workspace: Workspace) -> None:
    """Better than those that the step began with: overlap is gone, and velocities have caught up."""
    for slot in range(len(workspace.bodies)):
        body, push = scene.bodies[workspace.bodies[slot]], workspace.pushes[slot]
        body.snapshot.position = body.position + push.linear
        body.snapshot.rotation = normalised(small_turn(push.angular) * body.rotation)
        body.snapshot.velocity, body.snapshot.spin = (
            workspace.velocities[slot].linear,
            workspace.velocities[slot].angular,
        )
