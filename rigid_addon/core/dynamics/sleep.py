"""A body is calm when it has stayed put for a while and is not gathering speed. An island of calm bodies sleeps."""

import math

from ..compiled.decorators import kernel
from ..integration.free_flight import derive_motion
from ..math.algebra import ZERO, chord, norm
from ..state.bodies import Body
from ..state.scene import Scene
from ..state.workspace import Workspace

# A body's unrest: asleep; awake but calm; not calm, or beside one that is not; struck hard.
QUIET, DROWSY, SETTLING, SHAKEN = range(4)

WATCH = 0.3  # s for which a body must stay put, or two of its own swing times if that is longer
STAY_PUT = 1e-4  # of its size, for a body on its own: a heap never gets as still as that
MOST_STAY_PUT = 2e-2
DOZING_CROWD = 32  # bodies in touch: in so large a group some may sleep while others settle
LINGER = 1.0  # s
STOPPED = 1e-8  # sizes per second: rounding error


@kernel
def _is_still(body: Body, seconds: float, leeway: float) -> bool:
    wander = norm(body.position - body.still_position) + chord(body.rotation, body.still_rotation) * body.radius
    body.still_time += seconds
    if wander > leeway * body.size:
        body.still_position, body.still_rotation, body.still_time = body.position, body.rotation, 0.0
    # However slowly a body starts to topple or drifts along, its speed does not fall. Settling and noise both do.
    pace = norm(body.velocity) + norm(body.spin) * body.radius
    gaining = pace > STOPPED * body.size and pace > body.pace * (1 - 1e-6)
    body.pace, body.gaining_time = pace, body.gaining_time + seconds if gaining else 0.0
    gravity = norm(body.acceleration)
    watch = max(WATCH, 2 * math.sqrt(body.radius / gravity)) if gravity > 0 and body.supported else WATCH
    if body.still_time > 2 * watch:  # or the slightest creep would add up to a move
        body.still_position, body.still_rotation, body.still_time = body.position, body.rotation, watch
    return body.still_time >= watch and body.gaining_time < watch / 2 and pace * watch < 4 * leeway * body.size


@kernel
def _leeway_for_lingering(body: Body, seconds: float) -> float:
    """A wedged body may tremble for ever. The longer it goes nowhere, the less still it has to be."""
    body.linger_time += seconds
    if norm(body.position - body.linger_position) > MOST_STAY_PUT * body.size or body.first_joint >= 0:
        body.linger_position, body.linger_time = body.position, 0.0
    return min(STAY_PUT * (body.linger_time / LINGER) ** 3, MOST_STAY_PUT / 2)


@kernel
def sleep_if_still(scene: Scene, workspace: Workspace) -> None:
    all_still = True
    for index in workspace.bodies:
        body = scene.bodies[index]
        leeway = max(min(STAY_PUT * body.company**1.5, MOST_STAY_PUT), _leeway_for_lingering(body, scene.step))
        body.calm = _is_still(body, scene.step, leeway)
        all_still &= body.calm
    for index in workspace.bodies:
        body = scene.bodies[index]
        if all_still or (body.calm and body.company >= DOZING_CROWD and scene.unrest[index] <= DROWSY):
            body.asleep, body.owed = True, 0.0
            body.momentum = body.angular_momentum = ZERO
            derive_motion(body)
