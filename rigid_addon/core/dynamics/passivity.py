"""Contacts and rigid joints can only take energy away. A solve that was cut short, or went astray, may add some."""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..math.algebra import ZERO, Twist, dot, power, times
from ..state.bodies import Body
from ..state.scene import Scene
from ..state.solver import MOTOR, SPRING
from ..state.workspace import Workspace
from .direct import speed_of
from .sweep import scale_impulses

# Of the kinetic energy. Following a joint's curved path lends a little, and takes it back.
LEEWAY, JOINT_LEEWAY = 1e-3, 1e-2


@kernel
def is_driven(workspace: Workspace) -> bool:
    """Whether the island touches or holds on to something that moves by itself."""
    driven = False
    for slot in range(len(workspace.bodies), len(workspace.velocities)):
        driven |= power(workspace.velocities[slot], workspace.velocities[slot]) > 0
    return driven


@inlined_kernel
def _inertial_product(body: Body, a: Twist, b: Twist) -> float:
    """aᵀ M b"""
    return body.mass * dot(a.linear, b.linear) + dot(a.angular @ body.axes, times(body.moments, b.angular @ body.axes))


@kernel
def _free_velocity(scene: Scene, workspace: Workspace, slot: int) -> Twist:
    return workspace.earlier[slot] + Twist(scene.bodies[workspace.bodies[slot]].acceleration * workspace.kick, ZERO)


@kernel
def keep_kick_passive(scene: Scene, workspace: Workspace) -> None:
    """Scales the kick's impulses by s, if need be, so that the energy s v·MΔv + s² Δv·MΔv / 2 that they add is nil."""
    energy = work = change = allowed = 0.0
    for slot in range(len(workspace.bodies)):
        body, free = scene.bodies[workspace.bodies[slot]], _free_velocity(scene, workspace, slot)
        gained = workspace.velocities[slot] - free
        energy += _inertial_product(body, free, free) / 2
        work += _inertial_product(body, free, gained)
        change += _inertial_product(body, gained, gained)
    for equation in workspace.equations:
        if SPRING <= equation.kind <= MOTOR:
            speeds = abs(speed_of(equation, workspace.velocities)) + abs(speed_of(equation, workspace.earlier))
            allowed += abs(equation.impulse) * speeds
    leeway = JOINT_LEEWAY if len(workspace.equations) else LEEWAY
    if not work + change / 2 > leeway * energy + allowed or is_driven(workspace):
        return
    scale = (math.sqrt(work**2 + 2 * change * allowed) - work) / change
    for slot in range(len(workspace.bodies)):
        free = _free_velocity(scene, workspace, slot)
        workspace.velocities[slot] = free + (workspace.velocities[slot] - free) * scale
    for block in workspace.blocks:
        scale_impulses(block, scale)
        block.least_impulse = block.bond * -workspace.kick
    for equation in workspace.equations:
        equation.impulse *= scale
