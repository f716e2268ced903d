"""The start of a step: everything that follows from what Python may have changed."""

from ..collision.broad_phase import box_in_envelope, gather_notes, take_box_away
from ..collision.loading import follow_deformation
from ..collision.pairs import DISTRICT
from ..compiled.decorators import kernel, task
from ..compiled.lists import copy_list, fill, resize, zero
from ..compiled.records import List
from ..compiled.team import share
from ..integration.drift import BODIES_A_TICKET
from ..integration.free_flight import derive_motion, freeze_if_not_finite
from ..islands.waking import enrol
from ..math.algebra import NO_BOX, half_width, norm, square
from ..state.bodies import ABSENT, DYNAMIC, KINEMATIC, STATIC, pose_at
from ..state.constants import ABSURD, FORGETTING, SKIN, THINNEST
from ..state.problem import IMMOVABLE
from ..state.scene import NOWHERE, Scene
from ..state.shapes import SPHERE, TRIANGLE, Collider
from ..state.workspace import Workspace


@kernel
def _thinnest_piece(collider: Collider) -> float:
    """Half its width. A piece that lies askew in its body is thinner than its box, but no thicker."""
    least = ABSURD / 2
    for node in collider.tree:
        least = min(least, half_width(node.box))
    return 0.0 if collider.kind == TRIANGLE else least * collider.scale


@task
def size_bodies(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    world = len(scene.order)
    scene.bodies[world].size = ABSURD
    derive_motion(scene.bodies[world], scene.states[world])
    scene.starts[world] = scene.states[world]
    resize(scene.broad_phase.proxies, world)
    resize(scene.broad_phase.odometers, world)
    resize(scene.broad_phase.neighbours, world)
    resize(scene.islands.islanders, world + 1)
    resize(scene.islands.parents, world)
    scene.islands.islanders[world].island = NOWHERE
    resize(scene.broad_phase.districts, world // DISTRICT + 1)
    copy_list(scene.islands.layout, scene.order)
    for index in range(scene.first_added, world):
        body, state, proxy = scene.bodies[index], scene.states[index], scene.broad_phase.proxies[index]
        collider = scene.colliders[body.collider]
        body.radius, body.size = collider.radius, max(half_width(collider.bounds), THINNEST * collider.radius)
        body.swing_radius, body.thickness = 0.0 if collider.kind == SPHERE else body.radius, _thinnest_piece(collider)
        body.is_round = collider.kind > TRIANGLE
        scene.rests[index].position, scene.rests[index].rotation = state.position, state.rotation
        scene.starts[index], proxy.box, proxy.moves = state, NO_BOX, True
        scene.islands.islanders[index].rank, scene.islands.islanders[index].island = body.rank, NOWHERE


@kernel
def _chain_joints(scene: Scene) -> None:
    fill(scene.first_joints, len(scene.bodies), -1)
    for index in range(len(scene.joints) - 1, -1, -1):
        joint = scene.joints[index]
        joint.next_of_a, joint.next_of_b = scene.first_joints[joint.a], scene.first_joints[joint.b]
        scene.first_joints[joint.a] = scene.first_joints[joint.b] = index
        joint.start = joint.state


@kernel
def _allow_envelope(scene: Scene, index: int, outgrown: List[int]) -> None:
    """From its present speeds, and from how far it has strayed of late."""
    body, state, proxy = scene.bodies[index], scene.states[index], scene.broad_phase.proxies[index]
    stray = max(state.stray_speed, proxy.wariness * norm(state.velocity)) * scene.step + state.stray_push
    proxy.wariness *= FORGETTING
    fall = norm(body.acceleration) * scene.step * (scene.step / 2 + state.lag) if state.mode == DYNAMIC else 0.0
    surface = scene.colliders[body.collider].surface_speed * scene.step
    skin = 0.0 if state.mode == STATIC else SKIN * body.size
    proxy.envelope.stray = skin + (stray + fall + surface if proxy.moves else 0.0)
    spin = norm(state.spin) + norm(body.angular_acceleration) * scene.step
    proxy.envelope.swing = spin * body.swing_radius * scene.step + min(stray, body.swing_radius)
    box_in_envelope(scene, index, outgrown)


@kernel
def sample_standing(scene: Scene, index: int) -> None:
    """As it would be if no island moved it."""
    state = scene.states[index]
    for number in range(len(scene.sample_times)):
        sample, pose = scene.samples[number * len(scene.order) + index], pose_at(state, scene.sample_times[number])
        sample.position, sample.rotation = pose.position, pose.rotation
        sample.velocity = state.velocity + state.trend.linear * state.lag
        sample.spin = state.spin + state.trend.angular * state.lag


@task
def _prepare_listed(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    for place in range(first, last):
        index = scene.islands.layout[place]
        body, state, proxy = scene.bodies[index], scene.states[index], scene.broad_phase.proxies[index]
        is_awake = state.mode == DYNAMIC and not scene.rests[index].asleep
        if is_awake or proxy.moves or state.mode != scene.starts[index].mode or state.mode == KINEMATIC:
            derive_motion(body, state)
            freeze_if_not_finite(body, state, scene.starts[index])
            scene.starts[index] = state
            speed = square(state.velocity) + square(state.spin) + scene.colliders[body.collider].surface_speed
            proxy.moves = speed > 0 if state.mode == KINEMATIC else is_awake and state.mode == DYNAMIC
            if state.mode == ABSENT:
                take_box_away(scene, index, own.noted)
            else:
                _allow_envelope(scene, index, own.noted)
            enrol(scene, index, proxy.moves)
        zero(scene.outcomes[index])  # only now, since a body that a jolt has woken passes that on
        sample_standing(scene, index)


@task
def prepare_bodies(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    for collider in scene.colliders:
        if collider.deforms:
            follow_deformation(scene, collider, workspace.search)
    scene.number, scene.attempts = scene.number + 1, 0
    fill(scene.islands.slots, len(scene.bodies), IMMOVABLE)
    fill(scene.islands.starts, 1, 0)
    resize(scene.islands.bodies, 0)
    share(scene, workspace, _prepare_listed, len(scene.order), BODIES_A_TICKET)
    gather_notes(scene, scene.broad_phase.outgrown)
    _chain_joints(scene)
