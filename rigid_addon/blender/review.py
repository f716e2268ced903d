"""What went wrong in a run, for the report."""

import math

import numpy as np

from ..core import Body, Crowd, Motion, Pour, World
from ..core.inputs.checks import Flags, Indices
from ..core.math import quaternions
from ..core.motion import Records
from .findings import Finding, finding, listed
from .reading import Reading

RECENT_FRAMES = 6
NO_PIECES = np.empty(0, np.intp)


def of_motion(reading: Reading, motion: Motion) -> list[Finding]:
    world = reading.world
    is_moving = (
        (motion.masses > 0)
        & ~motion.at_rest[-1]
        & (motion.lifetimes[:, 0] < np.inf)
        & (motion.lifetimes[:, 1] == np.inf)
    )
    is_moving[motion.failed] = False
    fell = is_moving & _is_falling_below_everything(world, motion)
    overlapped = np.column_stack((motion.overlaps["body_a"], motion.overlaps["body_b"])).ravel()
    roots = np.array([piece.root for piece in motion.pieces], np.intp)
    return [
        *about(reading, "FAILED", "Frozen where their motion stopped being finite", motion.failed, roots),
        *of_convergence(reading, motion.unconverged, roots),
        *about(reading, "OVERLAPPED", "Began overlapped", overlapped),
        *of_pours(reading, np.flatnonzero(motion.lifetimes[:, 0] == np.inf)),
        *_of_fracture(reading, motion, roots),
        *about(reading, "FELL", "Fell out of the world", np.flatnonzero(fell), roots),
        *about(reading, "RESTLESS", "Still moving at the last frame", np.flatnonzero(is_moving & ~fell), roots),
        *finding("BROKEN", "Joints that broke", (world.joints[i].name for i in motion.broken_joints["joint"])),
    ]


def about(reading: Reading, kind: str, what: str, bodies: Indices, roots: Indices = NO_PIECES) -> list[Finding]:
    """One finding about these bodies, or none if there are none. `roots` has the body that each piece is from."""
    _, names, labels = _owners(reading.world, bodies, roots)
    return [Finding(kind, f"{what}: {listed(labels)}", tuple(names))] if names else []


def _owners(world: World, bodies: Indices, roots: Indices) -> tuple[Indices, list[str], list[str]]:
    """Each object that has some of the bodies: where its first is among them, its name, and what to call them."""
    owners: list[Body | Crowd] = [*world.bodies, *world.crowds]
    numbers = np.repeat(np.arange(len(owners)), [1] * len(world.bodies) + [len(crowd) for crowd in world.crowds])
    places = np.sort(np.unique(bodies, return_index=True)[1])
    numbers, firsts, counts = np.unique(np.append(numbers, numbers[roots])[bodies[places]], True, return_counts=True)
    order = firsts.argsort()
    names, firsts = [owners[number].name for number in numbers[order].tolist()], places[firsts[order]]
    is_alone = (bodies[firsts] < len(world.bodies)).tolist()
    labels = [
        f'"{name}"' if alone else f'{count:,} of "{name}"' for name, alone, count in zip(names, is_alone, counts[order])
    ]
    return firsts, names, labels


def _of_fracture(reading: Reading, motion: Motion, roots: Indices) -> list[Finding]:
    """Of each object's breaks, the first."""
    firsts, names, _ = _owners(reading.world, motion.breaks["body"], roots)
    cases = [
        f'"{name}" at frame {reading.first_frame + math.ceil(frame)}, at ({x:.3g}, {y:.3g}, {z:.3g}) m'
        for name, frame, (x, y, z) in zip(
            names, motion.breaks["frame"][firsts], motion.breaks["point"][firsts].round(4) + 0
        )
    ]
    pieces = np.count_nonzero(motion.lifetimes[len(motion.lifetimes) - len(roots) :, 1] == np.inf)
    findings = [Finding("FRACTURED", f"Broke into {pieces:,} pieces: {listed(cases)}", tuple(names))] if names else []
    for cause in np.unique(motion.unbreakable["cause"]).tolist():
        bodies = motion.unbreakable["body"][motion.unbreakable["cause"] == cause]
        findings += about(reading, "NOTE", f"Cannot be cut and stay whole, since {cause}", bodies)
    return findings


def of_pours(reading: Reading, absent: Indices) -> list[Finding]:
    spans = [reading.world.span(crowd) for crowd in reading.world.crowds if isinstance(crowd, Pour)]
    unpoured = [absent[(span.start <= absent) & (absent < span.stop)] for span in spans]
    return about(
        reading, "UNPOURED", "Never came out, for lack of room or time", np.concatenate([absent[:0], *unpoured])
    )


def of_convergence(reading: Reading, unconverged: Records, roots: Indices = NO_PIECES) -> list[Finding]:
    """A run that is not on the timeline, such as Settle's, has seconds in place of frames."""

    def when(frame: int) -> str:
        return (
            f"at frame {reading.first_frame + frame}"
            if reading.frame_count > 1
            else f"after {frame / reading.fps:.2f} s"
        )

    firsts, names, labels = _owners(reading.world, unconverged["body"], roots)
    cases = [f"{label} {when(frame)}" for label, frame in zip(labels, unconverged["frame"][firsts].tolist())]
    return [Finding("UNCONVERGED", f"Could not be solved accurately: {listed(cases)}", tuple(names))] if names else []


def _is_falling_below_everything(world: World, motion: Motion) -> Flags:
    """Below every passive body at the last frame, on the way down, and held by nothing."""
    down, x, q = motion.gravity[-1], motion.positions[-1], motion.rotations[-1]
    depths = [
        (x[i] @ down + body.shape.vertices @ quaternions.rotate(quaternions.inverse(q[i]), down)).max()
        for i, body in enumerate(world.bodies)
        if body.passive and body.groups
    ]
    centres = x + quaternions.rotate(q, motion.centers_of_mass)
    depths += (centres[len(world.bodies) :] @ down)[motion.masses[len(world.bodies) :] == 0].tolist()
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
