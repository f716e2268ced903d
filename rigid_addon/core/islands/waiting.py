"""A body that waits for a hit is a wall to its island until something lands on it. A mere touch does not set it off."""

from ..compiled.decorators import kernel
from ..constraints.blocks import lane_at, lane_motion
from ..integration.free_flight import derive_motion
from ..math.algebra import Twist, dot
from ..state.bodies import DYNAMIC, WAITING
from ..state.constants import GRAZE
from ..state.scene import Scene
from ..state.workspace import Workspace


@kernel
def _release(scene: Scene, a: int, b: int, speed: float) -> None:
    for index in (a, b):
        state = scene.states[index]
        if state.mode == WAITING:
            state.mode, state.stray_speed, scene.rests[index].time = DYNAMIC, speed, 0.0
            derive_motion(scene.bodies[index], state)


@kernel
def _landing_speed(scene: Scene, workspace: Workspace, number: int) -> float:
    """Of the points of a contact that land within the interval, from the velocities that it began with."""
    contact, lane = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
    a, b, fastest = scene.states[contact.pair.a], scene.states[contact.pair.b], 0.0
    press = lane_motion(lane, Twist(a.velocity, a.spin), Twist(b.velocity, b.spin))[0]
    for index in range(contact.count):
        approach = -dot(lane.points[index].lever, press) - dot(contact.manifold.surface_velocity, lane.frame.z)
        if lane.terms.gap[index] < approach * workspace.plan.interval or contact.rebounds:
            fastest = max(fastest, approach)
    return fastest


@kernel
def _was_released(scene: Scene, index: int) -> bool:
    return scene.starts[index].mode == WAITING and scene.states[index].mode == DYNAMIC


@kernel
def _pass_release_on(scene: Scene, a: int, b: int) -> bool:
    one_waits = scene.states[a].mode == WAITING or scene.states[b].mode == WAITING
    if not (one_waits and (_was_released(scene, a) or _was_released(scene, b))):
        return False
    _release(scene, a, b, 0.0)
    return True


@kernel
def release_struck_bodies(scene: Scene, workspace: Workspace) -> bool:
    """And with them those that wait in touch with them, or joined to them. Returns whether there were any."""
    if len(workspace.island.movers) == len(workspace.island.bodies):
        return False
    struck = False
    for number in range(len(workspace.constraints.contacts)):
        contact = workspace.constraints.contacts[number]
        if contact.count and (
            scene.states[contact.pair.a].mode == WAITING or scene.states[contact.pair.b].mode == WAITING
        ):
            speed = _landing_speed(scene, workspace, number)
            if speed * scene.usual_step > GRAZE * contact.pair.size:
                struck = True
                _release(scene, contact.pair.a, contact.pair.b, speed)
    spreading = struck
    while spreading:
        spreading = False
        for index in workspace.island.pairs:
            pair = scene.pairs[index]
            spreading |= pair.may_close and _pass_release_on(scene, pair.a, pair.b)
        for index in workspace.island.joints:
            spreading |= _pass_release_on(scene, scene.joints[index].a, scene.joints[index].b)
    return struck
