"""When each contact will next strike, if its bodies keep to their paths."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES
from ..compiled.lists import resize
from ..compiled.team import share
from ..constraints.blocks import lane_at, lane_press, press_and_slip
from ..constraints.contacts import BLOCKS_A_TICKET
from ..integration.free_flight import time_to_close
from ..math.algebra import ZERO, Vec3, dot
from ..state.constants import FAINT_IMPACT, LONGEST_BLOW, MOST_REBOUNDS, NEARLY, PROMPT, TOUCH, VISIBLE
from ..state.island import Contact
from ..state.problem import Block
from ..state.scene import Scene
from ..state.workspace import Workspace


@inlined_kernel
def touching_distance(scene: Scene, lane: Block, approach: float) -> float:
    """A point this close has landed."""
    return min(max(approach * 50 * PROMPT * scene.usual_step, TOUCH * lane.size), NEARLY * lane.size)


@inlined_kernel
def least_impact(workspace: Workspace, contact: Contact) -> float:
    """In m/s. Lasting contact stops a slower landing as an impact would, but for the rebound."""
    faint = FAINT_IMPACT * workspace.plan.coarseness * (1 - contact.restitution) * workspace.constraints.survey.fastest
    return max(contact.least_impact, faint) if contact.rebounds < MOST_REBOUNDS else math.inf


@kernel
def closing_at(workspace: Workspace, lane: Block, time: float) -> tuple[Vec3, Vec3, Vec3]:
    """Presses: how far a contact has opened by a time within the interval, how fast, and its acceleration."""
    paths = workspace.paths
    trend = lane_press(lane, paths.trends)
    start = lane_press(lane, workspace.problem.velocities) + lane.carried_press + trend * paths.lag
    opened = (start + trend * (time / 2)) * time
    return opened + lane_press(lane, paths.offsets) if time else opened, start + trend * time, trend


@inlined_kernel
def predict(
    scene: Scene, workspace: Workspace, number: int, time: float, opened: Vec3, press: Vec3, trend: Vec3
) -> float:
    """Sets when a contact is due, from its closing at this time. Returns the fastest that a point of it will strike."""
    contact, lane = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
    contact.due, least, fastest = math.inf, least_impact(workspace, contact), 0.0
    if contact.loaded + 1 == 1 << contact.count and workspace.paths.lag > 0:
        return fastest
    for index in range(contact.count):
        lever = lane.points[index].lever
        gap, approach = lane.gap[index] + dot(lever, opened), -dot(lever, press)
        touch = touching_distance(scene, lane, approach)
        wait, speed = time_to_close(max(gap - touch / 2, 0.0), approach, -dot(lever, trend))
        if approach > least and gap < touch:
            wait, speed = 0.0, approach
        if -approach > least and workspace.paths.lag == 0 and lane.bond == 0:  # it has been lifted off
            contact.loaded &= ~(1 << index)
        strikes = speed > least and not contact.loaded >> index & 1
        lane.leeway[index] = VISIBLE * lane.size if strikes else 0.0
        if strikes:
            contact.due, fastest = min(contact.due, time + wait), max(fastest, speed)
    return fastest


@task
def _predict_blocks(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        forecast = workspace.impacts.forecasts[number]
        forecast.soonest = forecast.longest = math.inf
        block, paths = workspace.problem.blocks[number], workspace.paths
        block.trend = press_and_slip(block, paths.trends)[0]
        block.press = (
            press_and_slip(block, workspace.problem.velocities)[0] + block.carried_press + block.trend * paths.lag
        )
        for place in range(number * LANES, (number + 1) * LANES):
            contact, lane = workspace.constraints.contacts[place], lane_at(workspace.problem, place)
            speed = predict(scene, workspace, place, 0.0, ZERO, lane.press, lane.trend) if contact.count else 0.0
            if speed > 0:
                radius = scene.bodies[contact.pair.b].radius
                forecast.soonest = min(forecast.soonest, contact.due)
                forecast.longest = min(forecast.longest, max(contact.due, LONGEST_BLOW * radius / speed))


@kernel
def forecast_impacts(scene: Scene, workspace: Workspace) -> None:
    impacts = workspace.impacts
    resize(impacts.forecasts, len(workspace.problem.blocks))
    share(scene, workspace, _predict_blocks, len(impacts.forecasts), BLOCKS_A_TICKET)
    whole = impacts.forecast
    whole.soonest = whole.longest = math.inf
    for forecast in impacts.forecasts:
        whole.soonest, whole.longest = min(whole.soonest, forecast.soonest), min(whole.longest, forecast.longest)
