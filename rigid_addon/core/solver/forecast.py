"""When each contact will next strike, if its bodies keep to their paths."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import below, either, formula, larger, smaller
from ..compiled.lanes import lane_of, least_of_lanes
from ..compiled.lists import resize
from ..compiled.team import share
from ..constraints.blocks import lane_press, press_and_slip
from ..constraints.contacts import BLOCKS_A_TICKET
from ..integration.free_flight import time_to_close
from ..math.algebra import TINY, ZERO, Vec3, dot
from ..state.constants import FAINT_IMPACT, LONGEST_BLOW, NEARLY, PROMPT, TOUCH, VISIBLE
from ..state.problem import Block
from ..state.scene import Scene
from ..state.workspace import Workspace


@inlined_kernel
def touching_distance(scene: Scene, block: Block, approach: float) -> float:
    """A point this close has landed."""
    return smaller(larger(approach * (50 * PROMPT * scene.usual_step), TOUCH * block.size), NEARLY * block.size)


@inlined_kernel
def least_impact(workspace: Workspace, block: Block) -> float:
    """In m/s. Lasting contact stops a slower landing as an impact would, but for the rebound.

    A coarse island also leaves to it those that are faint beside its fastest, or would land again within an interval.
    """
    faint = FAINT_IMPACT * workspace.constraints.survey.fastest * (1.0 - block.terms.restitution)
    brief = block.terms.restoring * workspace.plan.horizon
    return larger(block.terms.least_impact, workspace.plan.coarseness * larger(faint, brief))


@kernel
def closing_at(workspace: Workspace, lane: Block, time: float) -> tuple[Vec3, Vec3, Vec3]:
    """Presses: how far a contact has opened by a time within the interval, how fast, and its acceleration."""
    paths = workspace.paths
    trend = lane_press(lane, paths.trends)
    start = lane_press(lane, workspace.problem.velocities) + lane.terms.carried_press + trend * paths.lag
    opened = (start + trend * (time / 2)) * time
    return opened + lane_press(lane, paths.offsets) if time else opened, start + trend * time, trend


@formula
def _landing(gap: float, approach: float, pull: float, touch: float, least: float) -> tuple[float, float]:
    """How soon, and how fast."""
    wait, speed = time_to_close(larger(gap - touch * 0.5, 0.0), approach, pull)
    has_landed = below(least, approach) * below(gap, touch)
    return either(has_landed, 0.0, wait), either(has_landed, approach, speed)


@inlined_kernel
def predict(
    scene: Scene, workspace: Workspace, block: Block, count: int, time: float, opened: Vec3, press: Vec3, trend: Vec3
) -> float:
    """Sets when contacts are due, from their closing at this time. Returns the fastest that a point will strike."""
    block.terms.due, least, fastest = math.inf, least_impact(workspace, block), 0.0
    will_catch_up = workspace.paths.lag > 0 and workspace.plan.stops_for_impacts
    lift_off = either(block.terms.bond, math.inf, math.inf if will_catch_up else least)  # m/s
    for index in range(count):
        lever = block.points[index].lever
        gap, approach = block.terms.gap[index] + dot(lever, opened), -dot(lever, press)
        wait, speed = _landing(gap, approach, -dot(lever, trend), touching_distance(scene, block, approach), least)
        block.terms.loaded[index] = either(below(lift_off, -approach), 0.0, block.terms.loaded[index])
        strikes = either(block.terms.loaded[index], 0.0, below(least, speed))
        block.terms.leeway[index] = either(strikes, VISIBLE * block.size, 0.0)
        block.terms.due = either(strikes, smaller(block.terms.due, time + wait), block.terms.due)
        fastest = either(strikes, larger(fastest, speed), fastest)
    return fastest


@task
def _predict_blocks(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        block, paths, forecast = workspace.problem.blocks[number], workspace.paths, workspace.impacts.forecasts[number]
        trend = press_and_slip(block, paths.trends)[0]
        press = press_and_slip(block, workspace.problem.velocities)[0] + block.terms.carried_press + trend * paths.lag
        speed = predict(scene, workspace, block, lane_of(block, 0).most_points, 0.0, ZERO, press, trend)
        forecast.soonest = least_of_lanes(block.terms.due)
        forecast.longest = least_of_lanes(larger(block.terms.due, LONGEST_BLOW * block.terms.radius / (speed + TINY)))


@kernel
def forecast_impacts(scene: Scene, workspace: Workspace) -> None:
    impacts = workspace.impacts
    resize(impacts.forecasts, len(workspace.problem.blocks))
    share(scene, workspace, _predict_blocks, len(impacts.forecasts), BLOCKS_A_TICKET)
    whole = impacts.forecast
    whole.soonest = whole.longest = math.inf
    for forecast in impacts.forecasts:
        whole.soonest, whole.longest = min(whole.soonest, forecast.soonest), min(whole.longest, forecast.longest)
