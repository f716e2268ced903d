"""Contacts and rigid joints can only take energy away. A solve that was cut short, or went astray, may add some."""

import math

from ..compiled.algebra import ZERO, Twist, dot, power, times
from ..compiled.decorators import inlined_kernel, kernel
from ..state.bench import Bench
from ..state.bodies import Body
from ..state.scene import Scene
from ..state.solver import MOTOR, SPRING
from .direct import speed_of
from .sweep import scale_impulses

# Of the kinetic energy. Following a joint's curved path lends a little, and takes it back.
LEEWAY, JOINT_LEEWAY = 1e-3, 1e-2


@kernel
def is_driven(bench: Bench) -> bool:
    """Whether the island touches or holds on to something that moves by itself."""
    driven = False
    for slot in range(len(bench.bodies), len(bench.velocities)):
        driven |= power(bench.velocities[slot], bench.velocities[slot]) > 0
    return driven


@inlined_kernel
def _inertial_product(body: Body, a: Twist, b: Twist) -> float:
    """aᵀ M b"""
    return body.mass * dot(a.linear, b.linear) + dot(a.angular @ body.axes, times(body.moments, b.angular @ body.axes))


@kernel
def _free_velocity(scene: Scene, bench: Bench, slot: int) -> Twist:
    return bench.earlier[slot] + Twist(scene.bodies[bench.bodies[slot]].acceleration * bench.kick, ZERO)


@kernel
def keep_kick_passive(scene: Scene, bench: Bench) -> None:
    """Scales the kick's impulses by s, if need be, so that the energy s v·MΔv + s² Δv·MΔv / 2 that they add is nil."""
    energy = work = change = allowed = 0.0
    for slot in range(len(bench.bodies)):
        body, free = scene.bodies[bench.bodies[slot]], _free_velocity(scene, bench, slot)
        gained = bench.velocities[slot] - free
        energy += _inertial_product(body, free, free) / 2
        work += _inertial_product(body, free, gained)
        change += _inertial_product(body, gained, gained)
    for equation in bench.equations:
        if SPRING <= equation.kind <= MOTOR:
            speeds = abs(speed_of(equation, bench.velocities)) + abs(speed_of(equation, bench.earlier))
            allowed += abs(equation.impulse) * speeds
    leeway = JOINT_LEEWAY if len(bench.equations) else LEEWAY
    if not work + change / 2 > leeway * energy + allowed or is_driven(bench):
        return
    scale = (math.sqrt(work**2 + 2 * change * allowed) - work) / change
    for slot in range(len(bench.bodies)):
        free = _free_velocity(scene, bench, slot)
        bench.velocities[slot] = free + (bench.velocities[slot] - free) * scale
    for block in bench.blocks:
        scale_impulses(block, scale)
        block.least_impulse = block.bond * -bench.kick
    for equation in bench.equations:
        equation.impulse *= scale
