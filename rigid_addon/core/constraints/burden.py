"""A sleeper is a wall to the bodies round it, and so it has to be told how the forces on it change."""

from ..compiled.decorators import kernel
from ..compiled.formulas import LANES
from ..math.algebra import Vec3
from ..state.contacts import Pair
from ..state.problem import Block, Impulses
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blocks import about_centre, lane_at, wrench_of


@kernel
def burden_sleeper(scene: Scene, pair: Pair, lane: Block, impulses: Impulses, scale: float) -> None:
    rest_a, rest_b, press = scene.rests[pair.a], scene.rests[pair.b], impulses.rolling
    if not (rest_a.asleep or rest_b.asleep):
        return
    for index in range(int(lane.count)):
        press += lane.points[index].lever * impulses.normal[index]
    wrench = wrench_of(lane.frame, press, Vec3(impulses.friction.x, impulses.friction.y, 0.0)) * scale
    if rest_a.asleep:
        rest_a.imbalance -= about_centre(wrench, lane.arm_a)
    else:
        rest_b.imbalance += about_centre(wrench, lane.arm_b)


@kernel
def _burden_with_kick(scene: Scene, workspace: Workspace, number: int) -> None:
    contact, lane, load = workspace.constraints.contacts[number], lane_at(workspace.problem, number), 0.0
    rest_a, rest_b = scene.rests[contact.pair.a], scene.rests[contact.pair.b]
    if contact.count and (rest_a.asleep or rest_b.asleep):
        burden_sleeper(scene, contact.pair, lane, lane.impulses, 1 / workspace.paths.kick)
        burden_sleeper(scene, contact.pair, lane, lane.terms.forces, -1.0)
        for index in range(contact.count):
            load += lane.terms.forces.normal[index]
        outcome = scene.outcomes[contact.pair.a if rest_a.asleep else contact.pair.b]
        outcome.grip = max(outcome.grip, lane.friction * load)


@kernel
def burden_sleepers(scene: Scene, workspace: Workspace) -> None:
    """With the change that this interval's kick has made in the forces. A blow may be over before the step is."""
    if len(workspace.island.sleepers):
        for batch in workspace.problem.batches:
            for number in range(batch.first_wall * LANES, batch.last * LANES):
                _burden_with_kick(scene, workspace, number)
    for index in workspace.island.sleepers:
        scene.outcomes[index].jolt += scene.rests[index].imbalance * workspace.paths.kick
