"""From the poses of body frames to those of the meshes that users place."""

from ..compiled.decorators import task
from ..compiled.team import share
from ..integration.drift import BODIES_A_TICKET
from ..math.algebra import Pose, inverse, rotate, square
from ..state.scene import Scene
from ..state.workspace import Workspace


@task
def _pose_listed(scene: Scene, _owner: Workspace, _own: Workspace, first: int, last: int) -> None:
    frame = scene.frame
    for index in range(first, last):
        sample, mesh = scene.samples[index], scene.meshes[index]
        was, is_now = mesh.body, Pose(sample.position, sample.rotation)
        is_still = square(was.position - is_now.position) + square(was.rotation.v - is_now.rotation.v) == 0
        if not (is_still and was.rotation.w == is_now.rotation.w):  # a body that has not moved keeps its bits
            rotation = sample.rotation * inverse(mesh.frame.rotation)
            mesh.body, mesh.pose = is_now, Pose(sample.position - rotate(rotation, mesh.frame.position), rotation)
        frame.positions[index], frame.rotations[index] = mesh.pose.position, mesh.pose.rotation
        if square(sample.velocity) + square(sample.spin) != 0:  # zeros that are never written take no memory
            frame.velocities[index], frame.spins[index] = sample.velocity, sample.spin


@task
def pose_meshes(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Into the scene's frame, for one sample of each body."""
    share(scene, workspace, _pose_listed, len(scene.meshes), 4 * BODIES_A_TICKET)
