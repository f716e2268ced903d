"""The start of a step: everything that follows from what Python may have changed."""

from ..collision.broad_phase import keep_within_bounds
from ..collision.loading import follow_deformation
from ..compiled.decorators import kernel, task
from ..compiled.lists import resize
from ..integration.free_flight import derive_motion
from ..math.algebra import NO_BOX, ZERO, Quat, chord, largest, norm, square
from ..state.bodies import DYNAMIC, FAILED, KINEMATIC, STATIC, WAITING, Body
from ..state.joints import WORLD
from ..state.scene import Scene
from ..state.tolerances import GRAZE
from ..state.workspace import Workspace

THINNEST = 0.05  # of its radius: the least that a plate or a rod counts as thick
ABSURD = 1e15  # in any unit: a body past this is treated as non-finite


@kernel
def body_of(scene: Scene, index: int) -> Body:
    return scene.world if index == WORLD else scene.bodies[index]


@task
def size_bodies(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    scene.world.mode, scene.world.rotation = STATIC, Quat(1.0, ZERO)
    scene.world.size = ABSURD
    derive_motion(scene.world)
    resize(scene.odometers_ahead, len(scene.bodies))
    for body in scene.bodies:
        collider = scene.colliders[body.collider]
        thickness = -largest(collider.bounds.low - collider.bounds.high)
        body.radius, body.size, body.bounds = collider.radius, max(thickness / 2, THINNEST * collider.radius), NO_BOX
        body.snapshot.position, body.snapshot.rotation = body.position, body.rotation
        body.still_position, body.still_rotation = body.last_position, body.last_rotation = body.position, body.rotation


@kernel
def take_snapshot(body: Body) -> None:
    snapshot = body.snapshot
    snapshot.position, snapshot.rotation = body.position, body.rotation
    snapshot.velocity, snapshot.spin = body.velocity, body.spin


@kernel
def fail_if_not_finite(body: Body) -> None:
    measure = norm(body.position) + norm(body.velocity) + norm(body.spin) + norm(body.acceleration) + body.rotation.w
    if not measure < ABSURD:
        body.mode, body.position, body.rotation = FAILED, body.snapshot.position, body.snapshot.rotation
        body.momentum = body.angular_momentum = body.acceleration = ZERO
        derive_motion(body)


@kernel
def _read_odometer(body: Body, deformation: float) -> None:
    body.odometer += norm(body.position - body.last_position) + chord(body.rotation, body.last_rotation) * body.radius
    body.odometer += deformation
    body.last_position, body.last_rotation = body.position, body.rotation


@kernel
def _chain_joints(scene: Scene) -> None:
    for index in range(len(scene.joints)):
        joint = scene.joints[index]
        a, b = body_of(scene, joint.a), body_of(scene, joint.b)
        joint.next_of_a, joint.next_of_b = a.first_joint, b.first_joint
        a.first_joint = b.first_joint = index
    scene.world.first_joint = -1


@task
def prepare_bodies(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    for collider in scene.colliders:
        if collider.deforms:
            follow_deformation(scene, collider, workspace.search)
    scene.stamp += 1
    scene.moving = 0
    for index in range(len(scene.bodies)):
        body = scene.bodies[index]
        body.first_joint, body.backing = -1, 0.0
        body.asleep &= body.mode == DYNAMIC
        if body.asleep and not body.moves and body.reach == 0:
            continue
        derive_motion(body)
        fail_if_not_finite(body)
        take_snapshot(body)
        if body.mode == KINEMATIC:
            body.moves = square(body.velocity) + square(body.spin) + scene.colliders[body.collider].surface_speed > 0
        else:
            body.moves = body.mode == DYNAMIC and not body.asleep
        if body.mode != DYNAMIC and body.mode != WAITING:
            body.owed = 0.0
        body.reach = body.reach / 2 if body.moves and body.reach > GRAZE * body.size else 0.0  # blows come in runs
        body.calm = (body.calm and body.still_time > 0) or body.mode == WAITING
        _read_odometer(body, scene.colliders[body.collider].surface_speed * scene.step)
        scene.moving += body.moves
        keep_within_bounds(scene, index)
    _chain_joints(scene)
