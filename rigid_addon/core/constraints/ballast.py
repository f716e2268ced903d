"""Ballast is inertia without weight, lent for one solve to a body that is far lighter than what it is up against.

It is the selective mass scaling of explicit finite elements. A light body under a heavy one rocks faster than a crowd
can afford to follow, and hides the heavy one from the sweeps. Ballast slows the first and cures the second.
"""

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import sum_of_lanes
from ..compiled.lists import fill
from ..compiled.team import share
from ..integration.drift import BODIES_A_TICKET
from ..math.algebra import TINY, norm, packed, stride, unpacked
from ..state.constants import BALLAST_IN_DISTRESS, BALLAST_IN_PUSH, BALLAST_IN_RESCUE, LONGEST_ROCK
from ..state.island import Paths, Plan, Survey
from ..state.problem import Block, Inertia
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blocks import find_mobilities, lane_at
from .contacts import BLOCKS_A_TICKET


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


@task
def _ballast_bodies(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for slot in range(first, last):
        if workspace.paths.ballast[slot] != 1:
            _scale_body(workspace.problem.inertias[slot], workspace.paths.ballast[slot])


@task
def _ballast_blocks(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        block = workspace.problem.blocks[number]
        a, b = workspace.paths.ballast[block.a], workspace.paths.ballast[block.b]
        if sum_of_lanes(abs(a - 1.0) + abs(b - 1.0)) > 0:
            _scale_block(block, a, b)


@kernel
def _apply_ballast(scene: Scene, workspace: Workspace) -> None:
    """Multiplies each body's inertia by its entry, wherever the problem holds it."""
    if workspace.paths.has_ballast:
        share(scene, workspace, _ballast_bodies, workspace.problem.count, BODIES_A_TICKET)
        share(scene, workspace, _ballast_blocks, len(workspace.problem.blocks), 4 * BLOCKS_A_TICKET)


@inlined_kernel
def _lend(paths: Paths, slot: int, factor: float) -> None:
    if factor > paths.ballast[slot]:
        paths.ballast[slot], paths.has_ballast = factor, True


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
    _lend(workspace.paths, slot, max(steadying, easing) / body.mass)


@inlined_kernel
def _calls_for_ballast(plan: Plan, survey: Survey) -> bool:
    return plan.distress > 0 or survey.rocking * LONGEST_ROCK * plan.interval > 1


@kernel
def take_ballast_for_kick(scene: Scene, workspace: Workspace) -> None:
    """By the loads that bodies bore last. An island that converges, and follows all its vibrations, takes none."""
    problem, plan = workspace.problem, workspace.plan
    if not _calls_for_ballast(plan, workspace.constraints.survey):
        return
    for number in range(len(problem.blocks)):
        if _calls_for_ballast(plan, workspace.constraints.surveys[number]):
            for place in range(number * LANES, (number + 1) * LANES):
                lane, force = lane_at(problem, place), 0.0
                for index in range(int(lane.count)):
                    force += lane.terms.forces.normal[index] * lane.terms.leverage
                _bear(scene, workspace, lane.a, abs(force))
                _bear(scene, workspace, lane.b, abs(force))
    # Joints steady their own vibrations.
    for number in range(len(problem.rows) if plan.distress else 0):
        force = norm(scene.joints[workspace.constraints.joint_rows[number].joint].state.force)
        _bear(scene, workspace, problem.rows[number].a, force)
        _bear(scene, workspace, problem.rows[number].b, force)
    _apply_ballast(scene, workspace)


@task
def _even_out(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    problem, plan = workspace.problem, workspace.plan
    least = max(BALLAST_IN_PUSH * plan.coarseness, BALLAST_IN_RESCUE * plan.distress) * workspace.constraints.load.mass
    for slot in range(first, last):
        _lend(workspace.paths, slot, least / problem.count * problem.inertias[slot].inverse_mass)


@kernel
def take_ballast_for_push(scene: Scene, workspace: Workspace) -> None:
    """Masses only decide who makes way in a push, so a coarse island may even them out."""
    share(scene, workspace, _even_out, workspace.problem.count, BODIES_A_TICKET)
    _apply_ballast(scene, workspace)


@kernel
def shed_ballast(scene: Scene, workspace: Workspace) -> None:
    paths = workspace.paths
    if paths.has_ballast:
        for slot in range(workspace.problem.count):
            paths.ballast[slot] = 1 / paths.ballast[slot]
        _apply_ballast(scene, workspace)
        fill(paths.ballast, len(paths.ballast), 1.0)
        paths.has_ballast = False
