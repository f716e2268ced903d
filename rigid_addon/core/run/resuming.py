"""Gives free bodies and joints the state in which an earlier run has left them."""

from collections.abc import Sequence

import numpy as np

from ..inputs.checks import UNTURNED, Floats, Indices
from ..math import quaternions
from ..motion import Past
from ..pipeline.engine import Engine
from ..state.bodies import DYNAMIC, WAITING
from .assembly import launch
from .roster import Roster


def resume(engine: Engine, roster: Roster, past: Past, joint_order: Sequence[int], time: float) -> None:
    """`time` is that of the last frame, in s."""
    modes, velocity, spin = engine.states["mode"], past.linear_velocities[-1], past.angular_velocities[-1]
    waiting = np.flatnonzero(modes == WAITING)
    was_hit = past.linear_velocities[:, waiting].any(axis=2) | past.angular_velocities[:, waiting].any(axis=2)
    modes[waiting[was_hit.any(axis=0)]] = DYNAMIC
    free = np.flatnonzero(modes == DYNAMIC)
    rotations = past.rotations[-1, free].astype(float)
    rotations /= np.linalg.norm(rotations, axis=1, keepdims=True)
    engine.move(free, *roster.from_mesh(past.positions[-1, free], rotations, free))
    launch(engine.tables, free, velocity[free], spin[free])

    joints = engine.joints[: len(joint_order)]
    broken = np.argsort(joint_order)[past.broken_joints["joint"]]
    joints["state"]["broken_at"][broken] = np.minimum(past.broken_joints["time"], np.nextafter(time, 0))
    a, b = (quaternions.multiply(_rotations(roster, past, joints[side]), joints[f"frame_{side}"]) for side in "ab")
    turns = quaternions.multiply(quaternions.inverse(a), b)
    joints["state"]["twist"] = np.unwrap(2 * np.arctan2(turns[..., 1], turns[..., 0]), axis=0)[-1]
    joints["state"]["twist"] -= 2 * np.pi * np.round(np.arctan2(turns[0, :, 1], turns[0, :, 0]) / np.pi)


def _rotations(roster: Roster, past: Past, bodies: Indices) -> Floats:
    """Of their body frames, in every frame. The world may be among them."""
    own = bodies.clip(max=len(roster) - 1)
    return np.where((bodies == own)[:, None], quaternions.multiply(past.rotations[:, own], roster.turns[own]), UNTURNED)
