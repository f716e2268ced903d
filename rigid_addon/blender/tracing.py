"""What a bake stores beside its keys, so that a later one can go on from any of its frames."""

import math

import numpy as np
from bpy.types import Scene

from ..core import Shape
from ..core.inputs.checks import Floats
from ..core.motion import Records
from .player.rows import Run
from .reading import Reading
from .reading.placement import Placement

# A row of a trace. There is none for a frame that is the same as the one before. The first holds the likeness.
ROW = np.dtype([("frame", "<i4"), ("state", "<f4", 13)])  # position, rotation, velocity and spin, as in a Motion


def likeness(shape: Shape, placed: Placement) -> np.ndarray:
    """What must stay the same, besides the start, for a body's keys to mean the same."""
    size = np.sqrt(shape.principal_moments)
    return np.array(
        [*size, *(shape.center_of_mass + size.max()), *np.add(placed.delta_rotation, 2), 0, 0, 0], np.float32
    )


def packed(run: Run, body: int, likeness: np.ndarray) -> bytes:
    arrays = run.positions, run.rotations, run.linear_velocities, run.angular_velocities
    states = np.hstack([array[:, body] for array in arrays]).astype(np.float32)
    frames = np.flatnonzero(np.append(True, (states[1:] != states[:-1]).any(axis=1)))
    rows = np.empty(1 + len(frames), ROW)
    rows["frame"], rows["state"] = np.append(-1, frames), np.vstack((likeness, states[frames]))
    return rows.tobytes()


def fits(trace: bytes, likeness: np.ndarray) -> bool:
    return np.allclose(np.frombuffer(trace, ROW, 1)["state"], likeness, rtol=1e-4, atol=1e-4 * likeness[0])


def unpacked(trace: bytes, frame_count: int) -> Floats:
    rows = np.frombuffer(trace, ROW)
    return np.asarray(rows["state"][rows["frame"].searchsorted(np.arange(frame_count), side="right") - 1])


def note(scene: Scene, reading: Reading, run: Run, broken_joints: Records, first_break: float = math.inf) -> None:
    """In the report, which has just been published. `first_break` is the frame at which a body first breaks."""
    report, count = scene.koma.report, len(run.times)
    report.first_frame, report.frame_count = reading.first_frame, count
    report.whole_frames = math.ceil(min(first_break, count))
    for index, time in broken_joints.tolist():
        entry, joint = report.broken_joints.add(), reading.world.joints[index]
        entry.name, entry.position = joint.name, joint.position
        entry.frame = np.interp(time, run.times, np.arange(count))
