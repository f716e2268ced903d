"""A body is calm when it has stayed put for a while and is not gathering speed.

It sleeps when it is calm, and its island has converged and overlaps nowhere. A jointed one waits for the whole island.
"""

import math

from ..compiled.decorators import kernel, task
from ..compiled.lists import fill
from ..integration.free_flight import derive_motion
from ..math.algebra import STILL, ZERO, Quat, Vec3, chord, norm
from ..math.union_find import root_of
from ..state.bodies import DYNAMIC, Body, Rest, State
from ..state.constants import COARSE_STAY_PUT, DEAD_STILL, STAY_PUT, WATCH
from ..state.scene import Scene
from ..state.workspace import Workspace

STEADY = 1 - 1e-6  # a pace that keeps this much of itself has not fallen


@kernel
def _distance(body: Body, state: State, position: Vec3, rotation: Quat) -> float:
    return norm(state.position - position) + chord(state.rotation, rotation) * body.radius


@kernel
def _watch(body: Body, state: State, start: State, rest: Rest, seconds: float, coarseness: float) -> None:
    rest.time, rest.leeway = rest.time + seconds, (STAY_PUT + COARSE_STAY_PUT * coarseness) * body.size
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


@task
def sleep_if_still(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    restless, parents = workspace.search.order, scene.islands.parents
    fill(restless, len(scene.order), 0)
    for rank in range(len(scene.order)):
        index = scene.order[rank]
        if scene.states[index].mode == DYNAMIC and not scene.rests[index].asleep:
            rest, outcome = scene.rests[index], scene.outcomes[index]
            _watch(scene.bodies[index], scene.states[index], scene.starts[index], rest, scene.step, outcome.coarseness)
            restless[root_of(parents, rank)] |= not (rest.calm and outcome.settled)
    for rank in range(len(scene.order)):
        index = scene.order[rank]
        state, rest = scene.states[index], scene.rests[index]
        if state.mode != DYNAMIC or rest.asleep or not (rest.calm and scene.outcomes[index].settled):
            continue
        if scene.first_joints[index] < 0 or not restless[root_of(parents, rank)]:
            rest.asleep, rest.imbalance = True, STILL
            state.momentum = state.angular_momentum = ZERO
            state.lag, state.kick, state.trend, state.stray_speed, state.haste = 0.0, STILL, STILL, 0.0, 0.0
            derive_motion(scene.bodies[index], state)
