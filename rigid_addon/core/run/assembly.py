"""Turns bodies and joints into the engine's tables.

Users place a mesh by its origin. The engine knows only the body frame: the centre of mass and the principal axes.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..animation import value_at
from ..body import Body
from ..geometry.collider import Collider
from ..inputs.checks import Flags, Floats, Indices
from ..joint import Axis, Joint
from ..math import quaternions
from ..pipeline.engine import BodyTables, Table, new_joints
from ..state.bodies import DYNAMIC, KINEMATIC, STATIC, WAITING

MATERIAL = ("groups", "friction", "restitution", "rolling_friction", "glue", "linear_damping", "angular_damping")
EVERY = slice(None)


class BodyFrames:
    """Where each body's own frame lies within its mesh."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        numbers = {shape: number for number, shape in enumerate(dict.fromkeys(body.shape for body in bodies))}
        shape_of = np.array([numbers[body.shape] for body in bodies], np.intp)

        def gathered(name: str, *size: int) -> Floats:
            return np.array([getattr(shape, name) for shape in numbers], float).reshape(-1, *size)[shape_of]

        self.volumes = gathered("volume")
        self.centers = gathered("center_of_mass", 3)
        self.moments = gathered("principal_moments", 3)  # per kg
        self.axes = gathered("principal_axes", 3, 3)
        self.turns = quaternions.from_matrices(self.axes)

    def from_mesh(self, positions: Floats, rotations: Floats, which: Any = EVERY) -> tuple[Floats, Floats]:
        """Poses of the body frames, from those of the meshes."""
        centers = positions + quaternions.rotate(rotations, self.centers[which])
        return centers, quaternions.multiply(rotations, self.turns[which])

    def to_mesh(self, positions: Floats, rotations: Floats, which: Indices) -> tuple[Floats, Floats]:
        """Poses of the meshes, from those of the body frames."""
        rotations = quaternions.multiply(rotations, quaternions.inverse(self.turns.take(which, axis=0)))
        return positions - quaternions.rotate(rotations, self.centers.take(which, axis=0)), rotations


def starting_poses(bodies: Sequence[Body]) -> tuple[Floats, Floats]:
    """Of the meshes."""
    poses = [body.track.at(0) if body.track else (body.position, body.rotation) for body in bodies]
    return np.array([pose[0] for pose in poses]).reshape(-1, 3), np.array([pose[1] for pose in poses]).reshape(-1, 4)


def body_tables(
    bodies: Sequence[Body], order: Indices, frames: BodyFrames, positions: Floats, rotations: Floats
) -> BodyTables:
    tables = BodyTables(len(bodies))
    models, states = tables.bodies, tables.states
    states["position"], states["rotation"] = frames.from_mesh(positions, rotations)
    states["mode"], models["rank"][order] = [_mode(body) for body in bodies], np.arange(len(bodies))
    for name in MATERIAL:
        models[name] = [getattr(body, name) for body in bodies]
    models["mass"] = [
        0.0 if body.passive else body.mass or body.density * volume
        for body, volume in zip(bodies, frames.volumes.tolist())
    ]
    models["moments"] = models["mass"][:, None] * frames.moments
    free = np.flatnonzero(states["mode"] == DYNAMIC)
    velocities = np.array([(*bodies[i].linear_velocity, *bodies[i].angular_velocity) for i in free.tolist()])
    launch(tables, free, *np.hsplit(velocities.reshape(-1, 6), 2))
    return tables


def launch(tables: BodyTables, which: Any, velocity: Floats, spin: Floats) -> None:
    # P = m v and L = R I₀ Rᵀ ω
    models, states = tables.bodies, tables.states
    q = states["rotation"][which]
    states["velocity"][which], states["spin"][which] = velocity, spin
    states["momentum"][which] = models["mass"][which, None] * velocity
    own_spin = quaternions.rotate(quaternions.inverse(q), spin)
    states["angular_momentum"][which] = quaternions.rotate(q, models["moments"][which] * own_spin)


def _mode(body: Body) -> int:
    if body.track or body.deformation or (body.release_frame is not None and not body.passive):
        return KINEMATIC
    return STATIC if body.passive else WAITING if body.waits_for_hit else DYNAMIC


def colliders_of(bodies: Sequence[Body], rooms: Flags) -> tuple[list[Collider], list[int]]:
    """The distinct colliders, and each body's number among them."""
    colliders: list[Collider] = []
    numbers: dict[object, int] = {}
    keys = [
        body if body.deformation else (body.shape, body.passive, room) for body, room in zip(bodies, rooms.tolist())
    ]
    for body, room, key in zip(bodies, rooms, keys):
        if key in numbers:
            continue
        numbers[key] = len(colliders)
        if body.deformation:
            colliders.append(body.shape.deformed(deformed_vertices(body, 0)))
        else:
            colliders.append(body.shape.walls() if room else body.shape.collider(not body.passive))
    return colliders, [numbers[key] for key in keys]


def deformed_vertices(body: Body, frame: float) -> Floats:
    """The vertices of its surface at a frame, in the body frame."""
    shape = body.shape
    vertices = body.deformation.at(frame) if body.deformation else shape.vertices
    return np.asarray((vertices - shape.center_of_mass) @ shape.principal_axes)


def engine_axes(joint: Joint) -> tuple[list[Axis], Floats]:
    """A joint's six axes in the engine's order, and the rotation of the frame to which that order belongs.

    The engine counts whole turns only about x, so the frame is cycled to put x on the axis that turns farthest.
    """
    axes = joint.six_axes()
    twist = max(range(3), key=lambda i: axes[3 + i].high - axes[3 + i].low)
    order = [(twist + i) % 3 for i in range(3)]
    cycle = np.array([(1.0, 0.0, 0.0, 0.0), (0.5, 0.5, 0.5, 0.5), (0.5, -0.5, -0.5, -0.5)][twist])
    return [axes[i] for i in order] + [axes[3 + i] for i in order], quaternions.multiply(
        np.array(joint.rotation), cycle
    )


def joint_table(joints: Sequence[Joint], ends: Sequence[tuple[int, int]], tables: BodyTables) -> Table:
    """The engine measures its side b from its side a, so a joint's body_a is side b."""
    table = new_joints(len(joints))
    if not joints:
        return table
    table["b"], table["a"] = np.transpose(ends) % (tables.world + 1)
    table["radial"] = [joint.spans_two_points for joint in joints]
    for name in "collide", "break_force", "break_torque", "break_impulse":
        table[name] = [getattr(joint, name) for joint in joints]
    near = np.array([joint.position for joint in joints])
    far = np.array([joint.position_b if joint.spans_two_points else joint.position for joint in joints])
    axes, rotations = zip(*map(engine_axes, joints))
    for name in "low", "high", "stiffness", "damping", "motor_force":
        table["axes"][name] = [[getattr(axis, name) for axis in six] for six in axes]
    table["axes"]["motor_speed"] = [[value_at(axis.motor_speed, 0) for axis in six] for six in axes]
    lengths = [
        joint.length if joint.spans_two_points and joint.length is not None else math.dist(start, end)
        for joint, start, end in zip(joints, near, far)
    ]
    for name in "low", "high", "rest":
        table["axes"][name][:, 0] += lengths
    for side, anchors in ("a", far), ("b", near):
        attach(table, side, anchors, np.array(rotations), tables.with_world["states"][table[side]])
    return table


def attach(joints: Table, side: str, anchors: Floats, rotations: Floats, holders: Table) -> None:
    """Fixes one side of each joint, at a pose given in the world, to the body whose position and rotation are given."""
    back = quaternions.inverse(holders["rotation"])
    joints[f"anchor_{side}"] = quaternions.rotate(back, anchors - holders["position"])
    joints[f"frame_{side}"] = quaternions.multiply(back, rotations)
