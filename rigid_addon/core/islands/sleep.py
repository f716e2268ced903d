"""A body is calm when it has stayed put for a while and is not gathering speed.

An island sleeps when it has converged and all its bodies are calm and inside nothing. While some still move, calm ones
without joints sleep ahead of them, once they are the majority: from then on that pays even if every step is done twice
for a sleeper that was struck. Once none moves they wait for each other, or they could wake each other for ever.
"""

import math

from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lists import fill
from ..compiled.team import share
from ..constraints.blocks import lane_at
from ..integration.drift import BODIES_A_TICKET
from ..integration.free_flight import derive_motion
from ..math.algebra import STILL, ZERO, Quat, Vec3, chord, norm
from ..state.bodies import DYNAMIC, Body, Outcome, Rest, State, is_movable
from ..state.constants import COARSE_STAY_PUT, DEAD_STILL, STAY_PUT, VISIBLE, WATCH
from ..state.scene import NOWHERE, SLEEPER, Scene
from ..state.workspace import Workspace
from .waking import own_shake, wake

CALM, WATCHED, MOVING = range(3)  # an island is what its least restful body is
STEADY = 1 - 1e-6  # a pace that keeps this much of itself has not fallen


@kernel
def _distance(body: Body, state: State, position: Vec3, rotation: Quat) -> float:
    return norm(state.position - position) + chord(state.rotation, rotation) * body.radius


@kernel
def _watch(body: Body, state: State, start: State, rest: Rest, seconds: float, outcome: Outcome) -> None:
    rest.coarseness, rest.heap_scale = outcome.coarseness, outcome.heap_scale
    rest.time, rest.leeway = rest.time + seconds, (STAY_PUT + COARSE_STAY_PUT * rest.coarseness) * body.size
    if _distance(body, state, rest.position, rest.rotation) > rest.leeway:
        rest.position, rest.rotation, rest.time = state.position, state.rotation, 0.0
    gravity = norm(body.acceleration)
    watch = max(WATCH, 2 * math.sqrt(body.radius / gravity)) if gravity > 0 and state.supported else WATCH
    # However slowly a body starts to topple or drifts along, its speed does not fall. Settling and noise both do.
    pace = _distance(body, state, start.position, start.rotation) / seconds
    gaining = pace * watch > DEAD_STILL * rest.leeway and pace > rest.pace * STEADY
    rest.pace, rest.gaining_time = pace, rest.gaining_time + seconds if gaining else 0.0
    if rest.time > 2 * watch:  # or the slightest creep would add up to a move
        rest.position, rest.rotation, rest.time = state.position, state.rotation, watch
    rest.calm = rest.time >= watch and rest.gaining_time < watch / 2 and pace * watch < 4 * rest.leeway


@kernel
def note_overlaps(scene: Scene, workspace: Workspace) -> None:
    if workspace.constraints.survey.overlap < VISIBLE:
        return
    for index in workspace.island.bodies:
        if scene.first_joints[index] >= 0:
            scene.rests[index].overlap = workspace.constraints.survey.overlap * scene.bodies[index].size
    for number in range(len(workspace.constraints.contacts)):
        if workspace.constraints.surveys[number // LANES].overlap > VISIBLE:
            lane, pair = lane_at(workspace.problem, number), workspace.constraints.contacts[number].pair
            for index in (pair.a, pair.b):
                if lane.terms.overlap > VISIBLE * lane.size and is_movable(scene.starts[index]):
                    scene.rests[index].overlap = max(scene.rests[index].overlap, lane.terms.overlap)


@kernel
def _put_to_sleep(body: Body, state: State, rest: Rest) -> None:
    rest.asleep = True
    state.momentum = state.angular_momentum = ZERO
    state.kick = state.trend = STILL
    state.lag = state.stray_speed = state.stray_push = state.haste = 0.0
    derive_motion(body, state)


@task
def _watch_bodies(scene: Scene, _owner: Workspace, _own: Workspace, first: int, last: int) -> None:
    for place in range(first, last):
        index = scene.islands.layout[place]
        islander, rest, outcome = scene.islands.islanders[index], scene.rests[index], scene.outcomes[index]
        if islander.island == NOWHERE or islander.role == SLEEPER:
            continue
        if scene.states[index].mode == DYNAMIC:
            _watch(scene.bodies[index], scene.states[index], scene.starts[index], rest, scene.step, outcome)
            rest.calm, rest.imbalance = rest.calm and rest.overlap == 0 and not outcome.unconverged, STILL
            islander.is_calm, islander.is_moving = rest.calm, rest.pace * WATCH > rest.leeway
        else:
            islander.island = NOWHERE


@kernel
def _poll_islands(scene: Scene) -> None:
    islands = scene.islands
    fill(islands.moods, len(islands.starts), CALM)
    fill(islands.majorities, len(islands.starts), 0)
    for islander in islands.islanders:
        if islander.island != NOWHERE:
            is_calm = islander.is_calm | (islander.role == SLEEPER)
            mood = (not is_calm) * (WATCHED + islander.is_moving)
            islands.moods[islander.island] = max(islands.moods[islander.island], mood)
            islands.majorities[islander.island] += 2 * is_calm - 1


@task
def sleep_if_still(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """A sleeper whose load has changed wakes, unless its island falls asleep."""
    islands, awake = scene.islands, 0
    share(scene, workspace, _watch_bodies, len(scene.order), BODIES_A_TICKET)
    _poll_islands(scene)
    for index in range(len(scene.order)):
        islander = islands.islanders[index]
        if islander.island == NOWHERE:
            continue
        mood, majority = islands.moods[islander.island], islands.majorities[islander.island]
        may_go_ahead = (mood == MOVING) & (majority >= 0) & (islander.shake == 0) & (scene.first_joints[index] < 0)
        if islander.role == SLEEPER:
            if mood != CALM and own_shake(scene, index) > 0:
                wake(scene, index)
        elif islander.is_calm and (mood == CALM or may_go_ahead):
            _put_to_sleep(scene.bodies[index], scene.states[index], scene.rests[index])
        else:
            awake += 1
        islander.island = NOWHERE
    scene.awake = awake
