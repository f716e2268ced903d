"""What contacts ask of the velocities, in each kind of lasting solve.

A contact is anchored: the force F that it carried last stands for a stretch, which goes into its target as
softness × F × τ. So what stands does not creep, and a load that statics leaves open is shared as by equal springs.
"""

from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES, either, formula, larger, select, smaller
from ..compiled.lanes import lane_of
from ..math.algebra import ZERO, dot, no_longer_than
from ..state.constants import CREEP_TIME, LONGEST_PUSH, MOST_GIVE, PUSHED_TO, RECOVERED_TO, TOUCH
from ..state.problem import OPEN, Block
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blocks import copy_impulses, press_and_slip, weigh_points
from .compliance import softness_of
from .glue import is_at_its_strength


@kernel
def _anchor(scene: Scene, workspace: Workspace, block: Block) -> None:
    """Starts from the last forces, and aims at no relative motion."""
    load, kick, count = workspace.constraints.load, workspace.paths.kick, lane_of(block, 0).most_points
    inverse_mass = block.inverse_mass_a + block.inverse_mass_b
    softness = softness_of(load.mass, load.acceleration, block.size, inverse_mass, scene.usual_step, kick)
    most = block.size * (MOST_GIVE / scene.usual_step)
    copy_impulses(block.impulses, block.terms.forces, kick, count)
    block.softness, block.least_impulse, block.slip_target = (
        softness,
        block.terms.bond * -kick,
        -block.terms.carried_slip,
    )
    block.stretch = no_longer_than(block.impulses.friction * softness, most)
    rolled = no_longer_than(block.impulses.rolling * (softness / block.size), most) / block.size
    block.terms.rolling_target = rolled - block.terms.carried_press
    for index in range(count):
        stretch = larger(smaller(block.impulses.normal[index] * softness, most), -most)
        block.points[index].target = stretch - dot(block.points[index].lever, block.terms.carried_press)
    weigh_points(block)


@task
def aim_at_present(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """For the half kick that brings velocities up to the present: points that touch must not close, or will strike."""
    for number in range(first, last):
        _anchor(scene, workspace, workspace.problem.blocks[number])
        for place in range(LANES):
            lane = lane_of(workspace.problem.blocks[number], place)
            for index in range(int(lane.count)):
                touches = (
                    lane.terms.bond > 0
                    or lane.terms.forces.normal[index] > 0
                    or lane.terms.gap[index] < TOUCH * lane.size
                )
                if lane.terms.leeway[index] > 0 or not touches:
                    lane.points[index].target = OPEN


@formula
def _room(gap: float, leeway: float, offset: float, bond: float) -> float:
    """An open gap may just close. An overlap must not deepen, but is not undone here, as that would add speed."""
    return select(bond > 0.0, 0.0, larger(gap + leeway, 0.0) + offset)


@formula
def _recovery(gap: float, size: float, slop: float, fastest: float) -> float:
    """In m/s. It works off what the solver's own error has added up to, before that is deep enough for a push."""
    return smaller(larger(-gap - RECOVERED_TO * slop * size, 0.0) / CREEP_TIME, fastest * size)


@formula
def _closing_time(force: float, interval: float, lag: float) -> float:
    """A pivot hovers by what the last drift's curve has lifted it, and must not drop all that in a much shorter one."""
    return select(force > 0.0, larger(interval, 2 * lag), interval)


@task
def aim_ahead(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """For the kick: no gap is to be negative at the end of the drift that follows it."""
    interval, plan = workspace.plan.interval, workspace.plan
    for number in range(first, last):
        block = workspace.problem.blocks[number]
        _anchor(scene, workspace, block)
        block.slip_target -= block.terms.bend * (interval / 2)
        offset = press_and_slip(block, workspace.paths.offsets)[0]
        for index in range(lane_of(block, 0).most_points):
            point = block.points[index]
            room = _room(
                block.terms.gap[index],
                block.terms.leeway[index],
                dot(point.lever, offset),
                block.terms.bond * point.lever.x,
            )
            point.target -= room / _closing_time(block.terms.forces.normal[index], interval, workspace.paths.lag)
            point.target -= block.terms.lift * (interval / 2)
            point.target += _recovery(
                block.terms.gap[index] + block.terms.leeway[index], block.size, plan.slop, plan.recovery
            )


@task
def aim_apart(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """For the removal of overlap, in which a velocity stands for the displacement that it makes in a usual step.

    Friction keeps a squeezed body in its place, but it also locks a wedge, so an island in distress does without.
    """
    step, load = scene.usual_step, workspace.constraints.load
    for number in range(first, last):
        block = workspace.problem.blocks[number]
        copy_impulses(block.impulses, block.terms.forces, 0.0, lane_of(block, 0).most_points)
        block.friction = block.terms.own_friction * (1 - workspace.plan.distress)
        block.softness = softness_of(
            load.mass, 0.0, block.size, block.inverse_mass_a + block.inverse_mass_b, step, step
        )
        weigh_points(block)
        block.least_impulse, block.slip_target, block.stretch, block.terms.rolling_target = 0.0, ZERO, ZERO, ZERO
        for index in range(lane_of(block, 0).most_points):
            point, gap = block.points[index], block.terms.gap[index]
            depth = smaller(larger(-gap - PUSHED_TO * workspace.plan.slop * block.size, 0.0), LONGEST_PUSH * block.size)
            point.target = either(gap, -gap, depth) * point.lever.x * (1 / step)
        for place in range(LANES):
            lane = lane_of(block, place)
            if lane.terms.bond > 0 and not is_at_its_strength(
                lane.terms.forces, int(lane.count), lane.terms.bond
            ):  # it has not yielded
                lane.least_impulse, lane.slip_target = -load.mass * lane.size / step, -lane.terms.bond_slip / step
                for index in range(int(lane.count)):
                    lane.points[index].target = -lane.terms.gap[index] / step


@task
def take_up_pushes(_scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        block = workspace.problem.blocks[number]
        opened, slipped = press_and_slip(block, workspace.paths.pushes)
        block.friction, block.terms.bond_slip = block.terms.own_friction, block.terms.bond_slip + slipped
        for index in range(lane_of(block, 0).most_points):
            block.terms.gap[index] += dot(block.points[index].lever, opened)
