"""Engines that run without Blender. Their time covers building the world and stepping it.

Each imports its library only when called, so that a process holds the memory of one engine alone.
"""

import os
from time import perf_counter
from typing import Any

import numpy as np

from .scenes import Part, Run, Setup, Unsupported

STEPS_PER_FRAME = 3  # at 24 frames a second this is 72 Hz, the nearest to the game engines' own 60 Hz


def koma_core(setup: Setup) -> Run:
    from rigid_addon.core import Body, Fracture, Shape, World

    start = perf_counter()
    distinct = dict.fromkeys(part.solid for part in setup.parts)
    shapes = {solid: Shape.from_mesh(solid.vertices, solid.triangles, smooth=setup.smooth) for solid in distinct}
    world = World(gravity=(0, 0, -setup.gravity))
    material = {"friction": setup.friction, "restitution": setup.restitution, "glue": setup.glue}
    for part in setup.parts:
        state = {"linear_velocity": part.velocity, "angular_velocity": part.spin, "passive": part.passive}
        state["fracture"] = Fracture("STONE", part.pieces) if part.pieces else None
        world.add(Body(shapes[part.solid], part.position, part.quaternion, density=part.density, **state, **material))
    motion = world.simulate(setup.frames, setup.fps)
    run = Run(motion.positions, motion.rotations, perf_counter() - start, motion.timings)
    run.pieces = {piece.body: piece.vertices for piece in motion.pieces}
    run.gone = motion.breaks["body"].tolist()
    return run


def koma_alone(setup: Setup) -> Run:
    import numba

    numba.set_num_threads(1)
    return koma_core(setup)


def rapier_collider(part: Part) -> Any:
    from rapier3d import Collider, TriMeshFlags

    mesh = part.solid.vertices.astype(np.float32), part.solid.triangles.astype(np.uint32)
    match part.form:
        case "BOX":
            return Collider.cuboid(*part.half_size)
        case "SPHERE":
            return Collider.ball(part.half_size[0])
        case "CONVEX_HULL":
            return Collider.convex_hull(mesh[0])
    if part.passive:
        return Collider.trimesh(*mesh, TriMeshFlags.FIX_INTERNAL_EDGES)
    return Collider.convex_decomposition(*mesh)


def rapier(setup: Setup) -> Run:
    from rapier3d import PhysicsWorld, RigidBody

    if setup.needs_koma:
        raise Unsupported
    start = perf_counter()
    world = PhysicsWorld(gravity=(0, 0, -setup.gravity))
    world.integration_parameters.dt = 1 / setup.fps / STEPS_PER_FRAME
    handles = []
    for part in setup.parts:
        body = RigidBody.fixed() if part.passive else RigidBody.dynamic().linvel(tuple(part.velocity))
        body = body.translation(tuple(part.position)).rotation(tuple(part.rotation.as_rotvec()))
        collider = rapier_collider(part).density(part.density).friction(setup.friction).restitution(setup.restitution)
        handles.append(world.add_body(body.gyroscopic_forces(True), [collider]))
    for _ in range((setup.frames - 1) * STEPS_PER_FRAME):
        world.step()
    seconds = perf_counter() - start
    # The binding reads poses one by one, which is no fault of Rapier's: take the last frame alone, off the clock.
    bodies = [world.rigid_bodies[handle] for handle in handles]
    rotations = [[getattr(body.rotation, component) for component in "wijk"] for body in bodies]
    return Run(np.array([[tuple(body.translation) for body in bodies]]), np.array([rotations]), seconds)


def jolt_body(world: Any, part: Part, setup: Setup) -> int:
    import culverin

    place = {"pos": tuple(map(float, part.position)), "rot": tuple(part.rotation.as_quat())}
    vertices = part.solid.vertices.astype(np.float32).tobytes()
    if part.form == "MESH":
        return world.create_mesh_body(*place.values(), vertices, part.solid.triangles.astype(np.uint32).tobytes())
    motion = culverin.MOTION_STATIC if part.passive else culverin.MOTION_DYNAMIC
    settings = place | {"motion": motion, "mass": part.mass, "friction": setup.friction}
    settings["restitution"] = setup.restitution
    if part.form == "CONVEX_HULL":
        return world.create_convex_hull(points=vertices, **settings)
    shape = culverin.SHAPE_BOX if part.form == "BOX" else culverin.SHAPE_SPHERE
    return world.create_body(size=tuple(part.half_size), shape=shape, **settings)


def jolt(setup: Setup) -> Run:
    from culverin import PhysicsWorld

    if setup.needs_koma or any(part.form == "MESH" and not part.passive for part in setup.parts):
        raise Unsupported
    start, room = perf_counter(), len(setup.parts) + 64
    capacities = {"max_bodies": room, "max_pairs": 32 * room, "max_contact_constraints": 16 * room}
    # The calling thread works too.
    resources = {"num_threads": max(1, (os.cpu_count() or 1) - 1), "temp_allocator_size": 2**29}
    world = PhysicsWorld(settings={"gravity": (0, 0, -setup.gravity)} | capacities | resources)
    handles = [jolt_body(world, part, setup) for part in setup.parts]
    world.step(0)  # carries out the queued additions
    for handle, part in zip(handles, setup.parts):
        if np.any(part.velocity):
            world.set_linear_velocity(handle, *part.velocity)
    for _ in range((setup.frames - 1) * STEPS_PER_FRAME):
        world.step(1 / setup.fps / STEPS_PER_FRAME)
    seconds, rows = perf_counter() - start, [world.get_index(handle) for handle in handles]
    positions = np.frombuffer(world.positions, np.float64).reshape(1, -1, 4)[:, rows, :3]
    rotations = np.frombuffer(world.rotations, np.float32).reshape(1, -1, 4)[:, rows][..., [3, 0, 1, 2]]
    return Run(positions, rotations, seconds)
