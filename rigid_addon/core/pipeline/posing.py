"""From the poses of body frames to those of the meshes that users place."""

from ..compiled.decorators import task
from ..math.algebra import Pose, inverse, rotate, square
from ..state.scene import Scene
from ..state.workspace import Workspace


@task
def pose_meshes(scene: Scene, _workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """For one sample of each body."""
    for index in range(len(scene.meshes)):
        sample, mesh = scene.samples[index], scene.meshes[index]
        was, is_now = mesh.body, Pose(sample.position, sample.rotation)
        is_still = square(was.position - is_now.position) + square(was.rotation.v - is_now.rotation.v) == 0
        if not (is_still and was.rotation.w == is_now.rotation.w):  # a body that has not moved keeps its bits
            rotation = sample.rotation * inverse(mesh.frame.rotation)
            mesh.body, mesh.pose = is_now, Pose(sample.position - rotate(rotation, mesh.frame.position), rotation)
