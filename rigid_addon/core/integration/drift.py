"""The drift of a leapfrog: an island's paths go into its bodies' states (x, q, P, L), and into the caller's samples."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import fill, resize, zero
from ..compiled.records import Item, List
from ..compiled.team import share
from ..math.algebra import (
    STILL,
    Mat3,
    Pose,
    Twist,
    chord,
    dot,
    in_world,
    matrix,
    norm,
    normalised,
    small_turn,
    square,
    stride,
)
from ..state.bodies import FAILED, Body, State, free_acceleration
from ..state.problem import Inertia
from ..state.scene import Scene
from ..state.workspace import Workspace
from .free_flight import derive_motion, freeze_if_not_finite, spin_from, turned_freely
from .swirl import keep_angular_momentum

BODIES_A_TICKET = 64
ROUNDING = 1e-9  # of a change in velocity: what is left when an impulse is given and taken back


@inlined_kernel
def open_tallies(tallies: List[Item], bodies: int) -> None:
    """One for each ticket. Adding them up in order keeps the bits the same on any number of threads."""
    resize(tallies, (bodies + BODIES_A_TICKET - 1) // BODIES_A_TICKET)
    for tally in tallies:
        zero(tally)


@inlined_kernel
def shift_of(workspace: Workspace, slot: int) -> Twist:
    """A body's displacement in the interval, without its push, once it has been kicked."""
    return workspace.problem.velocities[slot] * workspace.plan.interval + workspace.paths.offsets[slot]


@inlined_kernel
def _mean_decay(exponent: float) -> float:
    return -math.expm1(-exponent) / exponent if exponent > 0 else 1.0


@kernel
def drifted(body: Body, state: State, inertia: Mat3, velocity: Twist, push: Twist, seconds: float) -> Pose:
    """Where a body is after a time at this mean velocity. It turns freely, with the L that the velocity stands for."""
    position = state.position + velocity.linear * (seconds * _mean_decay(body.linear_damping * seconds))
    momentum = state.angular_momentum + inertia @ (velocity.angular - state.spin)
    momentum *= _mean_decay(body.angular_damping * seconds)
    rotation = turned_freely(state.rotation, momentum, body.moments, seconds)
    if square(push.angular) > 0:
        rotation = normalised(small_turn(push.angular) * rotation)
    return Pose(position + push.linear, rotation)


@inlined_kernel
def inertial_product(inertia: Inertia, a: Twist, b: Twist) -> float:
    """aᵀ M b"""
    return inertia.mass * dot(a.linear, b.linear) + dot(a.angular, inertia.tensor @ b.angular)


@task
def _note_kicks(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem, paths = workspace.problem, workspace.paths
    for slot in range(first, last):
        body, state = scene.bodies[workspace.island.movers[slot]], scene.states[workspace.island.movers[slot]]
        gravity, echo = free_acceleration(body), paths.echoes[slot // BODIES_A_TICKET]
        kick = (problem.velocities[slot] - paths.unkicked[slot]) * (1 / paths.kick)
        scale = stride(gravity, body.radius) + stride(problem.velocities[slot], body.radius) / scene.usual_step
        state.supported = stride(kick - gravity, body.radius) > ROUNDING * scale
        if state.supported:
            echo.repeated += inertial_product(problem.inertias[slot], kick, state.kick)
            echo.whole, echo.is_supported = echo.whole + inertial_product(problem.inertias[slot], kick, kick), True
        state.kick = kick if state.supported else gravity


@kernel
def _find_steady_share(scene: Scene, workspace: Workspace) -> None:
    """A kick may be a steady acceleration or a landing. The share of it that repeats the last one is taken as steady.

    That share is the same for all the bodies that are supported, so the trends add up to no momentum of their own.
    """
    paths, repeated, whole = workspace.paths, 0.0, 1e-300
    open_tallies(paths.echoes, workspace.problem.count)
    share(scene, workspace, _note_kicks, workspace.problem.count, BODIES_A_TICKET)
    paths.opening_lag = 0.0
    for echo in paths.echoes:
        paths.opening_lag = workspace.plan.interval / 2 if echo.is_supported else paths.opening_lag
        repeated, whole = repeated + echo.repeated, whole + echo.whole
    paths.steady = min(max(repeated / whole, 0.0), 1.0)


@inlined_kernel
def _trend(workspace: Workspace, state: State) -> Twist:
    return state.kick * (workspace.paths.steady if state.supported else 1.0)


@task
def _sample_bodies(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem, paths, interval = workspace.problem, workspace.paths, workspace.plan.interval
    number = paths.sample
    to_come, early, time = paths.to_come, paths.early, scene.sample_times[number] - workspace.plan.elapsed
    for slot in range(first, last):
        index = workspace.island.movers[slot]
        body, state, sample = scene.bodies[index], scene.states[index], scene.samples[number * len(scene.order) + index]
        mean = problem.velocities[slot] - early[slot] + _trend(workspace, state) * ((time - interval) / 2)
        pose = drifted(body, state, problem.inertias[slot].tensor, mean, paths.pushes[slot], time)
        velocity = problem.velocities[slot] - to_come[slot] + _trend(workspace, state) * (time - interval / 2)
        momentum = state.angular_momentum + problem.inertias[slot].tensor @ (velocity.angular - state.spin)
        sample.position, sample.rotation = pose.position, pose.rotation
        sample.velocity = velocity.linear * math.exp(-body.linear_damping * time)
        sample.spin = spin_from(body, pose.rotation, momentum * math.exp(-body.angular_damping * time))


@kernel
def _take_sample(scene: Scene, workspace: Workspace, number: int, time: float) -> None:
    """Without the blows that are yet to come, a path is a parabola through its two ends."""
    problem, workspace.paths.sample = workspace.problem, number
    to_come, early = workspace.paths.to_come, workspace.paths.early
    fill(to_come, problem.count, STILL)
    fill(early, problem.count, STILL)
    for blow in workspace.paths.blows:
        if blow.time > time:
            to_come[blow.slot] += blow.change
        early[blow.slot] += blow.change * min(blow.time / time, 1.0)
    share(scene, workspace, _sample_bodies, problem.count, BODIES_A_TICKET)


@kernel
def _note_envelope(scene: Scene, index: int, elapsed: float) -> None:
    state, start, envelope = scene.states[index], scene.starts[index], scene.outcomes[index].envelope
    envelope.stray = max(envelope.stray, norm(state.position - start.position - start.velocity * elapsed))
    envelope.swing = max(envelope.swing, chord(state.rotation, start.rotation) * scene.bodies[index].swing_radius)


@task
def _move_bodies(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem, paths, plan = workspace.problem, workspace.paths, workspace.plan
    for slot in range(first, last):
        index, inertia, velocity = (
            workspace.island.movers[slot],
            problem.inertias[slot].tensor,
            problem.velocities[slot],
        )
        body, state = scene.bodies[index], scene.states[index]
        mean = velocity + paths.offsets[slot] * (1 / plan.interval)
        pose = drifted(body, state, inertia, mean, paths.pushes[slot], plan.interval)
        state.position, state.rotation, state.lag = pose.position, pose.rotation, plan.interval / 2
        state.momentum += (velocity.linear - state.velocity) * body.mass
        state.angular_momentum += inertia @ (velocity.angular - state.spin)
        if body.linear_damping + body.angular_damping > 0:
            state.momentum *= math.exp(-body.linear_damping * plan.interval)
            state.angular_momentum *= math.exp(-body.angular_damping * plan.interval)
        if not state.supported:  # in free flight nothing need be left owing
            if square(body.angular_acceleration) > 0:
                tensor = in_world(body.moments, matrix(state.rotation))
                state.angular_momentum += tensor @ body.angular_acceleration * state.lag
            state.momentum, state.lag = state.momentum + body.acceleration * (body.mass * state.lag), 0.0
        state.haste, state.trend = plan.haste, _trend(workspace, state)
        derive_motion(body, state)
        freeze_if_not_finite(body, state, scene.starts[index])
        if state.mode == FAILED:
            workspace.island.has_failure = True
        _note_envelope(scene, index, plan.elapsed + plan.interval)


@task
def drift(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    plan = workspace.plan
    keep_angular_momentum(scene, workspace)
    _find_steady_share(scene, workspace)
    for number in range(len(scene.sample_times)):
        time = scene.sample_times[number] - plan.elapsed
        if time > 0 and (time <= plan.interval or plan.interval == scene.step - plan.elapsed):
            _take_sample(scene, workspace, number, time)
    share(scene, workspace, _move_bodies, workspace.problem.count, BODIES_A_TICKET)
