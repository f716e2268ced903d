"""Glue: a patch that can pull as well as push, up to its strength times its area, until it has yielded too far."""

import math

from ..compiled.algebra import dot, square
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of, sum_of_lanes
from ..state.bench import Bench
from ..state.scene import Scene
from ..state.solver import Block
from .blocks import patch_of, press_and_slip

BOND_RECOVERY = 0.2  # of a bond's strain, undone in each substep
BREAKING_STRAIN = 5e-3  # of the size
SLIVER = 1e-4  # of the size squared: pieces that share less only meet along an edge


@task
def bond_touching_pieces(scene: Scene, _bench: Bench, _own: Bench, _first: int, _last: int) -> None:
    for pair in scene.pairs:
        a, b = scene.bodies[pair.a], scene.bodies[pair.b]
        if not pair.in_use or min(a.glue, b.glue) == 0:
            continue
        for patch in pair.patches:
            if patch.area > SLIVER * pair.size**2:
                patch.bonded = patch.may_close = pair.glued = pair.may_close = True
                for index in range(patch.count):  # the glue fills the gap, whatever it is
                    point = patch.points[index]
                    point.on_a += point.opening @ a.axes
                    point.opening, point.gap = point.opening * 0.0, 0.0


@kernel
def unbond(scene: Scene, bench: Bench, number: int) -> None:
    seat, lane = bench.seats[number], lane_of(bench.blocks[number // LANES], number % LANES)
    pair = scene.pairs[seat.pair]
    patch_of(scene, seat).bonded = False
    lane.bond = lane.least_impulse = 0.0
    lane.friction = math.sqrt(scene.bodies[pair.a].friction * scene.bodies[pair.b].friction)


@kernel
def has_yielded(lane: Block, count: int, strain: float) -> bool:
    """Whether it is at its strength and strained past the limit, by the press and slip in lane.strain."""
    load, torn = 0.0, False
    for index in range(count):
        impulse = lane.impulses.normal[index]
        load += impulse - lane.least_impulse
        torn |= (
            impulse <= 0.999 * lane.least_impulse and lane.gap[index] + dot(lane.row[index].lever, lane.opened) > strain
        )
    slip, span = lane.bond_slip + lane.slipped, lane.row[0].lever
    sheared = slip.x**2 + slip.y**2 + slip.z**2 * (span.y**2 + span.z**2) > strain**2
    return torn or (sheared and square(lane.impulses.friction) >= 0.998 * load**2)


@kernel
def break_strained_bonds(scene: Scene, bench: Bench, number: int) -> None:
    block = bench.blocks[number]
    if sum_of_lanes(block.bond) == 0:
        return
    block.opened, block.slipped = press_and_slip(block, bench.shifts)
    for place in range(LANES):
        seat, lane = bench.seats[number * LANES + place], lane_of(block, place)
        if lane.bond > 0 and has_yielded(lane, patch_of(scene, seat).count, BREAKING_STRAIN * seat.size):
            unbond(scene, bench, number * LANES + place)
