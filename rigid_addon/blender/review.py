"""What went wrong in a run, for the report."""

from collections.abc import Iterable

import numpy as np

from ..core import Motion, World
from ..core.inputs.checks import Flags
from ..core.math import quaternions
from ..core.motion import Records
from .findings import Finding, finding, listed
from .reading import Reading

RECENT_FRAMES = 6


def of_motion(reading: Reading, motion: Motion) -> list[Finding]:
    world = reading.world

    def names(bodies: Iterable[int]) -> Iterable[str]:
        return (world.bodies[body].name for body in bodies)

    is_moving = (motion.masses > 0) & ~motion.at_rest[-1]
    is_moving[motion.failed] = False
    fell = is_moving & _is_falling_below_everything(world, motion)
    overlapped = np.column_stack((motion.overlaps["body_a"], motion.overlaps["body_b"])).ravel()
    return [
        *finding("FAILED", "Frozen where their motion stopped being finite", names(motion.failed)),
        *of_convergence(reading, motion.unconverged),
        *finding("OVERLAPPED", "Began overlapped", names(overlapped)),
        *finding("FELL", "Fell out of the world", names(np.flatnonzero(fell))),
        *finding("RESTLESS", "Still moving at the last frame", names(np.flatnonzero(is_moving & ~fell))),
        *finding("BROKEN", "Joints that broke", (world.joints[i].name for i in motion.broken_joints["joint"])),
    ]


def of_convergence(reading: Reading, unconverged: Records) -> list[Finding]:
    """A run that is not on the timeline, such as Settle's, has seconds in place of frames."""

    def when(frame: int) -> str:
        return (
            f"at frame {reading.first_frame + frame}"
            if reading.frame_count > 1
            else f"after {frame / reading.fps:.2f} s"
        )

    names = tuple(reading.world.bodies[body].name for body in unconverged["body"].tolist())
    cases = [f'"{name}" {when(frame)}' for name, frame in zip(names, unconverged["frame"].tolist())]
    return [Finding("UNCONVERGED", f"Could not be solved accurately: {listed(cases)}", names)] if names else []


def _is_falling_below_everything(world: World, motion: Motion) -> Flags:
    """Below every passive body at the last frame, on the way down, and held by nothing."""
    down, x, q = motion.gravity[-1], motion.positions[-1], motion.rotations[-1]
    depths = [
        (x[i] @ down + body.shape.vertices @ quaternions.rotate(quaternions.inverse(q[i]), down)).max()
        for i, body in enumerate(world.bodies)
        if body.passive
    ]
    centres = x + quaternions.rotate(q, motion.centers_of_mass)
    lowest = max(depths) if depths else (motion.positions[0] @ down).max()
    is_falling = (centres @ down > lowest) & (motion.linear_velocities[-1] @ down > 0)
    return np.asarray(is_falling & ~_is_swinging(motion) & ~_hangs(world, motion))


def _is_swinging(motion: Motion) -> Flags:
    """Whether something has turned a body aside or slowed its fall of late, as a ring that it is linked with would."""
    down, velocities = motion.gravity[-1], motion.linear_velocities[-RECENT_FRAMES:]
    falls, sideways = velocities @ down, np.linalg.norm(np.cross(velocities, down), axis=2)
    noise = 1e-4 * abs(falls[-1])
    return np.asarray(((np.diff(falls, axis=0) < -noise) | (np.diff(sideways, axis=0) > noise)).any(axis=0))


def _hangs(world: World, motion: Motion) -> Flags:
    """Whether unbroken joints lead from each body to the world or to a passive body."""
    broken = set(motion.broken_joints["joint"].tolist())
    neighbours: dict[int, list[int]] = {}
    for a, b in (world.ends(joint) for i, joint in enumerate(world.joints) if i not in broken):
        neighbours.setdefault(a, []).append(b)
        neighbours.setdefault(b, []).append(a)
    hangs = np.append(motion.masses == 0, True)  # the world is body -1
    frontier = [body for body in neighbours if hangs[body]]
    while frontier:
        for body in neighbours[frontier.pop()]:
            if not hangs[body]:
                hangs[body] = True
                frontier.append(body)
    return hangs[:-1]
