"""A run's arrays -> the rows of a take. A body has none for the frames before it moves or after it has stopped."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...core import Motion
from ...core.inputs.checks import Floats, Indices
from ...core.math import quaternions
from ...core.motion import IMPACT, Records
from ..attributes import Attribute
from . import nodes

POSES_AT_ONCE = 100_000
BEFORE_ANY_IMPACT = -1.0  # s

KINDS = {
    "position": ("FLOAT_VECTOR", (3,)),
    nodes.ROTATION: ("QUATERNION", (4,)),
    nodes.TURN: ("FLOAT_VECTOR", (3,)),
    nodes.SPEED: ("FLOAT", ()),
    nodes.IMPACT_TIME: ("FLOAT", ()),
    nodes.IMPACT_STRENGTH: ("FLOAT", ()),
    nodes.VELOCITY: ("FLOAT_VECTOR", (3,)),
    nodes.SPIN: ("FLOAT_VECTOR", (3,)),
}


@dataclass(frozen=True)
class Run:
    """The part of a `Motion` that a take is made from, which Settle and live mode have too."""

    times: Floats
    positions: Floats
    rotations: Floats
    linear_velocities: Floats
    angular_velocities: Floats
    lifetimes: Floats
    impacts: Records
    is_still: bool = False  # it holds poses to start from, and is no bake

    @classmethod
    def of(cls, motion: Motion) -> "Run":
        velocities = motion.linear_velocities, motion.angular_velocities
        return cls(motion.times, motion.positions, motion.rotations, *velocities, motion.lifetimes, motion.impacts)

    @classmethod
    def still(cls, positions: Floats, rotations: Floats, absent: np.ndarray) -> "Run":
        """One frame. `absent` picks the bodies that are not in it."""
        lifetimes, at_rest = np.tile((0.0, np.inf), (len(positions), 1)), np.zeros((1, len(positions), 3))
        lifetimes[absent] = np.inf
        return cls(
            np.zeros(1), positions[None], rotations[None], at_rest, at_rest, lifetimes, np.empty(0, IMPACT), True
        )


class Rows:
    """Of some of a run's bodies. `centers` are their centres of mass, in metres and in their meshes' axes."""

    def __init__(self, run: Run, bodies: Indices, centers: Floats, unit: float, first_frame: int, fps: float) -> None:
        self._run, self._bodies, self._centers, self._unit = run, bodies, centers, unit
        self._blows = _strongest_blows(run, bodies)
        self._blows["time"] = (first_frame + np.interp(self._blows["time"], run.times, np.arange(len(run.times)))) / fps
        self.first, self.last = np.zeros((2, len(bodies)), np.intp)  # frames of the run

    def find_spans(self) -> Iterator[float]:
        """Fills in `first` and `last`, and yields the share done."""
        run, end = self._run, len(self._run.times) - 1
        for some in self._batches(slice(0, len(self._bodies))) if end else ():
            x, q, v = (rows[:, self._bodies[some]] for rows in (run.positions, run.rotations, run.linear_velocities))
            changes = (x[1:] != x[:-1]).any(axis=2) | (q[1:] != q[:-1]).any(axis=2) | (v[1:] != v[:-1]).any(axis=2)
            blows = self._blows_on(some)
            changes[(blows["frame"] - 1).clip(min=0), blows["body"] - some.start] = True
            arrivals, departures = run.lifetimes[self._bodies[some]].T
            changes &= (np.arange(1, end + 1)[:, None] > arrivals) & (np.arange(end)[:, None] < departures)
            self.first[some] = np.where(changes.any(axis=0), changes.argmax(axis=0), np.ceil(arrivals).clip(max=end))
            self.last[some] = np.where(changes.any(axis=0), end - changes[::-1].argmax(axis=0), self.first[some])
            yield some.stop / len(self._bodies)

    def table(self, page: slice) -> Iterator[dict[str, Attribute]]:
        """Yields the same attributes after each turn of filling them in, for a range of the bodies."""
        count, done = int((self.last - self.first + 1)[page].sum()), 0
        table = {name: Attribute(kind, np.empty((count, *shape), np.float32)) for name, (kind, shape) in KINDS.items()}
        for some in self._batches(page):
            columns = self._columns(some)
            for attribute, values in zip(table.values(), columns):
                attribute.values[done : done + len(values)] = values
            done += len(columns[0])
            yield table

    def _batches(self, bodies: slice) -> Iterator[slice]:
        size = max(POSES_AT_ONCE // len(self._run.times), 1)
        return (slice(begin, min(begin + size, bodies.stop)) for begin in range(bodies.start, bodies.stop, size))

    def _blows_on(self, some: slice) -> Records:
        return self._blows[slice(*self._blows["body"].searchsorted((some.start, some.stop)))]

    def _columns(self, some: slice) -> list[Floats]:
        """In the order of KINDS."""
        run, counts = self._run, (self.last - self.first + 1)[some]
        owners = np.repeat(np.arange(some.start, some.stop), counts)
        frames = self.first[owners] + np.arange(len(owners)) - np.repeat(counts.cumsum() - counts, counts)
        here, following = (frames, self._bodies[owners]), np.arange(len(owners)) + (frames < self.last[owners])
        q, spins = run.rotations[here], run.angular_velocities[here]
        expected = (spins + spins[following]) * ((run.times[frames[following]] - run.times[frames]) / 2)[:, None]
        blows = self._blows_on(some)
        keys = blows["body"] * len(run.times) + blows["frame"]
        blows = np.append(blows, np.array((-1, 0, BEFORE_ANY_IMPACT, 0), blows.dtype))
        latest = keys.searchsorted(owners * len(run.times) + frames, side="right") - 1
        blows = blows[np.where(blows["body"][latest] == owners, latest, -1)]
        return [
            (run.positions[here] + quaternions.rotate(q, self._centers[owners])) / self._unit,
            q,
            _nearest_turns(quaternions.turn_between(q, q[following]), expected),
            np.linalg.norm(run.linear_velocities[here], axis=1),
            blows["time"],
            blows["impulse"],
            run.linear_velocities[here],
            spins,
        ]


def _nearest_turns(shortest: Floats, expected: Floats) -> Floats:
    """Adds to each the whole turns about its own axis that bring it nearest to what the body's spin would do."""
    angles = np.linalg.norm(shortest, axis=1, keepdims=True)
    axes = np.where(angles > 1e-3, shortest, expected)  # so small a turn has no axis to speak of
    axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-30
    laps = np.round(((expected - shortest) * axes).sum(axis=1, keepdims=True) / (2 * np.pi))
    return np.asarray(shortest + 2 * np.pi * laps * axes)


def _strongest_blows(run: Run, bodies: Indices) -> Records:
    """For each body, numbered by its place in `bodies`, and for each frame that is the first to show any."""
    places = np.full(run.positions.shape[1], -1)
    places[bodies] = np.arange(len(bodies))
    struck = places[np.concatenate((run.impacts["body_a"], run.impacts["body_b"]))]
    chosen = np.flatnonzero(struck >= 0)
    blows = np.empty(len(chosen), [("body", np.intp), ("frame", np.intp), ("time", float), ("impulse", float)])
    blows["body"] = struck[chosen]
    for name in "time", "impulse":
        blows[name] = run.impacts[name][chosen % max(len(run.impacts), 1)]
    blows["frame"] = run.times.searchsorted(blows["time"]).clip(max=len(run.times) - 1)
    blows = blows[np.lexsort((-blows["impulse"], blows["frame"], blows["body"]))]
    return blows[np.diff(blows["body"] * len(run.times) + blows["frame"], prepend=-1) > 0]
