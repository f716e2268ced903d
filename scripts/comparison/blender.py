"""The engines inside Blender: the Koma add-on and the built-in solver. Both are judged by what the scene plays."""

import atexit
from time import perf_counter

import bpy
import numpy as np
from bpy.types import Object
from scipy.spatial.transform import Rotation

import rigid_addon
from rigid_addon.blender.jobs import finish

from .scenes import Link, Part, Run, Setup, Unsupported

rigid_addon.register()
atexit.register(rigid_addon.unregister)  # bpy 4 hangs on exit while classes are registered


def lay_out(setup: Setup) -> dict[Part | Link, Object]:
    """Starts a new file with a mesh object for each part and an empty for each link."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.gravity, scene.render.fps, scene.frame_end = (0, 0, -setup.gravity), setup.fps, setup.frames
    meshes = {solid: bpy.data.meshes.new("Solid") for solid in dict.fromkeys(part.solid for part in setup.parts)}
    for solid, mesh in meshes.items():
        mesh.from_pydata(solid.vertices.tolist(), [], solid.triangles.tolist())
        if setup.smooth:
            mesh.shade_smooth()
    objects = {}
    for number, item in enumerate([*setup.parts, *setup.links]):
        obj = objects[item] = bpy.data.objects.new(f"{number:06}", meshes[item.solid] if type(item) is Part else None)
        obj.location, obj.rotation_mode = item.position, "QUATERNION"
        scene.collection.objects.link(obj)
    for part in setup.parts:
        objects[part].rotation_quaternion = part.quaternion
    bpy.context.view_layer.update()
    return objects


def watch(setup: Setup, objects: dict[Part | Link, Object]) -> tuple[np.ndarray, np.ndarray]:
    """Plays the scene's last `setup.frames` frames, and returns the positions and rotations seen."""
    scene, matrices = bpy.context.scene, np.empty((setup.frames, len(setup.parts), 4, 4))
    for i, frame in enumerate(range(scene.frame_end - setup.frames + 1, scene.frame_end + 1)):
        scene.frame_set(frame)
        matrices[i] = [objects[part].matrix_world for part in setup.parts]
    rotations = Rotation.from_matrix(matrices[..., :3, :3].reshape(-1, 3, 3)).as_quat(scalar_first=True)
    return matrices[..., :3, 3], rotations.reshape(setup.frames, -1, 4)


def set_up_koma(setup: Setup) -> dict[Part | Link, Object]:
    """Says only what things are made of and how they start. Shapes and the step size stay at their defaults."""
    objects = lay_out(setup)
    for part in setup.parts:
        body = objects[part].koma
        body.role, body.density = ("PASSIVE" if part.passive else "ACTIVE"), part.density
        body.linear_velocity, body.angular_velocity = part.velocity, part.spin
        body.friction, body.restitution, body.glue = setup.friction, setup.restitution, setup.glue
    for link in setup.links:
        joint = objects[link].koma_joint
        joint.body_a, joint.body_b = objects[link.a], objects[link.b]
        joint.kind, joint.stiffness, joint.damping = (
            ("SPRING" if link.stiffness else "BALL"),
            link.stiffness,
            link.damping,
        )
    return objects


def koma_bake(setup: Setup) -> Run:
    """Timed from the call to the finished keyframes."""
    from rigid_addon.blender import baking  # loads numba, which the built-in solver's process should not hold

    if setup.breaks:
        raise Unsupported
    objects = set_up_koma(setup)
    start = perf_counter()
    stages = finish(baking.bake(bpy.context.scene)).timings
    seconds = perf_counter() - start
    return Run(*watch(setup, objects), seconds, stages)


def launch(obj: Object, part: Part, fps: int, release: int) -> None:
    """Blender's solver has no start velocity, but keeps the one that an animated body has when it is let go."""
    for frame in range(1, release + 2):
        time = (frame - release) / fps
        obj.location = np.add(part.position, np.multiply(part.velocity, time))
        obj.rotation_quaternion = (Rotation.from_rotvec(np.multiply(part.spin, time)) * part.rotation).as_quat(
            scalar_first=True
        )
        obj.rigid_body.kinematic = frame <= release
        for channel in "location", "rotation_quaternion", "rigid_body.kinematic":
            obj.keyframe_insert(channel, frame=frame)


def set_up_built_in(setup: Setup, tuned: bool) -> dict[Part | Link, Object]:
    objects, scene = lay_out(setup), bpy.context.scene
    bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    for role, items in ("collection", setup.parts), ("constraints", setup.links):
        members = bpy.data.collections.new(role)
        for item in items:
            members.objects.link(objects[item])
        setattr(world, role, members)  # this gives each member its rigid-body settings
    for part in setup.parts:
        body = objects[part].rigid_body
        body.type, body.collision_shape = ("PASSIVE" if part.passive else "ACTIVE"), part.form
        body.mass = 1 if part.passive else part.mass
        body.friction, body.restitution = np.sqrt([setup.friction, setup.restitution])  # a pair takes the product
        body.linear_damping = body.angular_damping = 0
        if tuned:
            body.use_margin, body.collision_margin = True, max(part.half_size.min(), 0) / 500
    for link in setup.links:
        joint = objects[link].rigid_body_constraint
        joint.object1, joint.object2 = objects[link.a], objects[link.b]
        joint.type, joint.use_spring_z = ("GENERIC_SPRING" if link.stiffness else "POINT"), True
        joint.spring_stiffness_z, joint.spring_damping_z = link.stiffness, link.damping
    if tuned:
        world.substeps_per_frame = world.solver_iterations = 100
    if any(np.any([part.velocity, part.spin]) for part in setup.parts):
        scene.frame_end += 2
        for part in setup.parts:
            if not part.passive:
                launch(objects[part], part, setup.fps, release=3)
    world.point_cache.frame_end = scene.frame_end
    return objects


def built_in(setup: Setup, tuned: bool = False) -> Run:
    """Blender's solver with no damping and the best shape for each body. Timed filling its cache, with no keys made.

    Tuned, it takes 100 substeps and 100 iterations, and has a margin of a thousandth of each body's thickness.
    """
    if setup.needs_koma:
        raise Unsupported
    objects, scene = set_up_built_in(setup, tuned), bpy.context.scene
    start = perf_counter()
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
    seconds = perf_counter() - start
    return Run(*watch(setup, objects), seconds)
