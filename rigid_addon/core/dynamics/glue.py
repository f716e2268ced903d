"""Glue: a manifold that can pull as well as push, up to its strength times its area, until it has yielded too far."""

from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of, sum_of_lanes
from ..math.algebra import TINY, dot, square
from ..state.scene import Scene
from ..state.solver import Block
from ..state.tolerances import BLOW
from ..state.workspace import Workspace
from .blocks import press_and_slip

BREAKING_STRAIN = 2e-2  # of the size
SLIVER = 1e-4  # of the size squared: pieces that share less only meet along an edge


@task
def bond_touching_pieces(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    for number in scene.near_pairs:
        pair = scene.pairs[number]
        a, b = scene.bodies[pair.a], scene.bodies[pair.b]
        if min(a.glue, b.glue) == 0:
            continue
        for manifold in pair.manifolds:
            if manifold.area > SLIVER * pair.size**2:
                manifold.bonded = manifold.may_close = pair.glued = pair.may_close = True
                for index in range(manifold.count):  # the glue fills the gap, whatever it is
                    point = manifold.points[index]
                    point.on_a += point.opening @ a.axes
                    point.opening, point.gap = point.opening * 0.0, 0.0


@kernel
def holding_time(workspace: Workspace) -> float:
    """For how long glue can resist an impact: the faster that is, the sooner the glue has yielded too far."""
    return min(BLOW, BREAKING_STRAIN / (workspace.liveliness + TINY))


@kernel
def is_at_its_strength(lane: Block, count: int) -> bool:
    """In the last interval."""
    pulled = False
    for index in range(count):
        pulled |= lane.forces.normal[index] <= -0.999 * lane.bond
    return pulled or square(lane.forces.friction) >= (0.999 * lane.bond * count) ** 2


@kernel
def _has_yielded(lane: Block, count: int, strain: float) -> bool:
    """Whether it is at its strength and strained past the limit, after the displacement in opened and slipped."""
    torn = False
    for index in range(count):
        gap = lane.gap[index] + dot(lane.row[index].lever, lane.opened)
        torn |= lane.impulses.normal[index] <= 0.999 * lane.least_impulse and gap > strain
    slip, span = lane.bond_slip + lane.slipped, lane.row[0].lever
    sheared = slip.x**2 + slip.y**2 + slip.z**2 * (span.y**2 + span.z**2) > strain**2
    return torn or (sheared and square(lane.impulses.friction) >= (0.999 * lane.least_impulse * count) ** 2)


@kernel
def _is_flying_apart(lane: Block, count: int, strain: float) -> bool:
    """Whether the motion in opened and slipped has more energy than the glue can take up as it yields."""
    slip, mobility = lane.slipped, lane.slip_per_slip
    energy = (slip.x**2 + slip.y**2) / (mobility.x.x + mobility.y.y)
    for index in range(count):
        energy = max(energy, lane.row[index].mass * max(dot(lane.row[index].lever, lane.opened), 0.0) ** 2 / 2)
    return energy > lane.bond * count * strain


@kernel
def break_strained_bonds(workspace: Workspace, number: int, by_impact: bool) -> None:
    block = workspace.blocks[number]
    if sum_of_lanes(block.bond) == 0:
        return
    block.opened, block.slipped = press_and_slip(block, workspace.velocities if by_impact else workspace.shifts)
    for place in range(LANES):
        seat, lane = workspace.seats[number * LANES + place], lane_of(block, place)
        if lane.bond == 0:
            continue
        manifold, strain = seat.manifold, BREAKING_STRAIN * seat.size
        if _is_flying_apart(lane, manifold.count, strain) if by_impact else _has_yielded(lane, manifold.count, strain):
            manifold.bonded, lane.bond, lane.least_impulse = False, 0.0, 0.0


@task
def break_shattered_bonds(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        break_strained_bonds(workspace, number, True)
