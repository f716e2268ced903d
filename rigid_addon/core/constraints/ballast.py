"""Ballast is inertia without weight, lent for one solve to a body that is far lighter than what it is up against.

It is the selective mass scaling of explicit finite elements. A light body under a heavy one rocks faster than a crowd
can afford to follow, and hides the heavy one from the sweeps. Ballast slows the first and cures the second.
"""

from ..compiled.decorators import kernel
from ..compiled.formulas import LANES
from ..compiled.lanes import sum_of_lanes
from ..compiled.lists import fill
from ..math.algebra import TINY, norm, packed, stride, unpacked
from ..state.constants import BALLAST_IN_DISTRESS, BALLAST_IN_PUSH, BALLAST_IN_RESCUE, LONGEST_ROCK
from ..state.problem import Block, Inertia
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blocks import find_mobilities, lane_at


@kernel
def _scale_body(inertia: Inertia, factor: float) -> None:
    inertia.mass, inertia.tensor = inertia.mass * factor, inertia.tensor * factor
    inertia.inverse_mass, inertia.inverse_tensor = inertia.inverse_mass / factor, inertia.inverse_tensor * (1 / factor)


@kernel
def _scale_block(block: Block, a: float, b: float) -> None:
    before = block.inverse_mass_a + block.inverse_mass_b
    block.inverse_mass_a, block.inverse_mass_b = block.inverse_mass_a / a, block.inverse_mass_b / b
    block.inverse_inertia_a = packed(unpacked(block.inverse_inertia_a) * (1.0 / a))
    block.inverse_inertia_b = packed(unpacked(block.inverse_inertia_b) * (1.0 / b))
    block.concern *= (block.inverse_mass_a + block.inverse_mass_b) / (before + TINY)
    find_mobilities(block)


@kernel
def _apply_ballast(workspace: Workspace) -> None:
    """Multiplies each body's inertia by its entry, wherever the problem holds it."""
    problem, factors, any_scaled = workspace.problem, workspace.paths.ballast, False
    for slot in range(problem.count):
        if factors[slot] != 1:
            _scale_body(problem.inertias[slot], factors[slot])
            any_scaled = True
    for number in range(len(problem.blocks) if any_scaled else 0):
        block = problem.blocks[number]
        a, b = factors[block.a], factors[block.b]
        if sum_of_lanes((a - 1.0) * (a - 1.0) + (b - 1.0) * (b - 1.0)) > 0:
            _scale_block(block, a, b)


@kernel
def _bear(scene: Scene, workspace: Workspace, slot: int, force: float) -> None:
    """A force F at an arm r makes a body rock at √(F / m r), which a drift h resolves if m ≥ h² F/r.

    That is a share h² g/r of the mass that F is the weight of. An island in distress takes a greater share, but only
    on bodies that are nearly still, since ballast that came on board at speed would bring energy with it.
    """
    if slot >= workspace.problem.count:
        return
    body, load, plan = scene.bodies[workspace.island.movers[slot]], workspace.constraints.load, workspace.plan
    steadying = plan.interval**2 * min(force, load.mass * norm(body.acceleration)) / body.radius
    braking = stride(workspace.problem.velocities[slot], body.radius) / plan.interval
    easing = BALLAST_IN_DISTRESS * plan.distress * min(force / (load.acceleration + braking + TINY), load.mass)
    workspace.paths.ballast[slot] = max(workspace.paths.ballast[slot], max(steadying, easing) / body.mass)


@kernel
def take_ballast_for_kick(scene: Scene, workspace: Workspace) -> None:
    """By the loads that bodies bore last. An island that converges, and follows all its vibrations, takes none."""
    problem, plan = workspace.problem, workspace.plan
    fill(workspace.paths.ballast, len(problem.velocities), 1.0)
    if plan.distress == 0 and workspace.constraints.survey.rocking * LONGEST_ROCK * plan.interval <= 1:
        return
    for number in range(len(problem.blocks) * LANES):
        lane, force = lane_at(problem, number), 0.0
        for index in range(int(lane.count)):
            force += lane.forces.normal[index] * lane.leverage
        _bear(scene, workspace, lane.a, abs(force))
        _bear(scene, workspace, lane.b, abs(force))
    # Joints steady their own vibrations.
    for number in range(len(problem.rows) if plan.distress else 0):
        force = norm(scene.joints[workspace.constraints.joint_rows[number].joint].state.force)
        _bear(scene, workspace, problem.rows[number].a, force)
        _bear(scene, workspace, problem.rows[number].b, force)
    _apply_ballast(workspace)


@kernel
def take_ballast_for_push(workspace: Workspace) -> None:
    """Masses only decide who makes way in a push, so a coarse island may even them out."""
    problem, plan, ballast = workspace.problem, workspace.plan, workspace.paths.ballast
    least = max(BALLAST_IN_PUSH * plan.coarseness, BALLAST_IN_RESCUE * plan.distress) * workspace.constraints.load.mass
    fill(ballast, len(problem.velocities), 1.0)
    for slot in range(problem.count):
        ballast[slot] = max(1.0, least / problem.count * problem.inertias[slot].inverse_mass)
    _apply_ballast(workspace)


@kernel
def shed_ballast(workspace: Workspace) -> None:
    for slot in range(workspace.problem.count):
        workspace.paths.ballast[slot] = 1 / workspace.paths.ballast[slot]
    _apply_ballast(workspace)
