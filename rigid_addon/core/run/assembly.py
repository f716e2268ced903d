"""Turns bodies and joints into the engine's tables."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..animation import value_at
from ..compiled.records import dtype_of
from ..geometry.collider import Collider
from ..inputs.checks import Flags, Floats, Indices
from ..joint import Axis, Joint
from ..math import quaternions
from ..pipeline.engine import BodyTables, Table, new_joints
from ..state.bodies import Mesh
from .roster import EVERY, Roster

MATERIAL = ("groups", "friction", "restitution", "rolling_friction", "glue", "linear_damping", "angular_damping")
CYCLES = np.array([(1.0, 0.0, 0.0, 0.0), (0.5, 0.5, 0.5, 0.5), (0.5, -0.5, -0.5, -0.5)])  # turn x onto x, y and z


def body_tables(roster: Roster, order: Indices, positions: Floats, rotations: Floats) -> BodyTables:
    """With the meshes in these poses, and all still."""
    tables, rows = BodyTables(len(roster)), roster.rows
    models, states = tables.bodies, tables.states
    states["position"], states["rotation"] = roster.from_mesh(positions, rotations)
    models["rank"][order] = np.arange(len(roster))
    for name in MATERIAL:
        models[name] = rows[name]
    models["surface_velocity"] = surface_velocities(roster, EVERY)
    masses = np.where(np.isnan(rows["mass"]), rows["density"] * roster.volumes, rows["mass"])
    models["mass"] = np.where(rows["passive"], 0.0, masses)
    models["moments"] = models["mass"][:, None] * roster.moments
    return tables


def mesh_table(roster: Roster, which: slice, poses: tuple[Floats, Floats], tables: BodyTables) -> Table:
    """Rows of `state.bodies.Mesh`, for meshes in these poses whose bodies are as in the tables."""
    meshes, states = np.empty(len(tables.states), dtype_of(Mesh)), tables.states
    meshes["frame"], meshes["pose"] = np.hstack((roster.centers[which], roster.turns[which])), np.hstack(poses)
    meshes["body"] = np.hstack((states["position"], states["rotation"]))
    return meshes


def surface_velocities(roster: Roster, which: Any) -> Floats:
    """In the body frames."""
    return np.asarray(np.einsum("bi,bij->bj", roster.rows["surface_velocity"][which], roster.axes[which]))


def launch(tables: BodyTables, which: Any, velocity: Floats, spin: Floats) -> None:
    # P = m v and L = R I₀ Rᵀ ω
    models, states = tables.bodies, tables.states
    q = states["rotation"][which]
    states["velocity"][which], states["spin"][which] = velocity, spin
    states["momentum"][which] = models["mass"][which, None] * velocity
    own_spin = quaternions.rotate(quaternions.inverse(q), spin)
    states["angular_momentum"][which] = quaternions.rotate(q, models["moments"][which] * own_spin)


def colliders_of(roster: Roster, rooms: Flags) -> tuple[list[Collider], Indices]:
    """The distinct colliders, and each body's number among them."""
    passive, deforming = roster.rows["passive"], roster.deforming()
    keys = 3 * roster.rows["shape"] + passive + rooms
    keys[deforming] = ~np.array(deforming, np.intp)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)

    def collider(body: int) -> Collider:
        shape = roster.shape_of(body)
        if keys[body] < 0:
            return shape.deformed(roster.vertices_of(body, 0))
        return shape.walls() if rooms[body] else shape.collider(not passive[body])

    return [collider(body) for body in firsts.tolist()], numbers


def engine_axes(joint: Joint) -> tuple[list[Axis], Floats]:
    """A joint's six axes in the engine's order, and the rotation of the frame to which that order belongs.

    The engine counts whole turns only about x, so the frame is cycled to put x on the axis that turns farthest.
    """
    axes = joint.six_axes()
    twist = max(range(3), key=lambda i: axes[3 + i].high - axes[3 + i].low)
    order = [(twist + i) % 3 for i in range(3)]
    rotation = quaternions.multiply(np.array(joint.rotation), CYCLES[twist])
    return [axes[i] for i in order] + [axes[3 + i] for i in order], rotation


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


def gripping(joints: Table, tables: BodyTables) -> Table:
    """Fixes each to its side b as that lies now, or to side a if only that one is active. The other keeps its end."""
    states, masses = tables.with_world["states"], tables.with_world["bodies"]["mass"]
    for side, other, chosen in ("b", "a", masses[joints["b"]] > 0), ("a", "b", masses[joints["b"]] == 0):
        rows, holders = joints[chosen], states[joints[other][chosen]]
        anchors = holders["position"] + quaternions.rotate(holders["rotation"], rows[f"anchor_{other}"])
        attach(
            rows, side, anchors, quaternions.multiply(holders["rotation"], rows[f"frame_{other}"]), states[rows[side]]
        )
        rows["state"]["twist"] = 0.0
        joints[chosen] = rows
    return joints
