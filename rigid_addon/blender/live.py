"""Live mode: the simulation runs against the clock, and a hand moves its bodies."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from bpy.types import Scene

from ..core import Simulation
from ..core.run.background import Result, Work, in_background
from . import review, takeover, tracing, units
from .baking import Outcome, keep_poses
from .channels import Channels
from .findings import counted, publish
from .hand import Hand
from .jobs import Job, Progress, all_or_nothing
from .player.rows import Run
from .reading import Reading, read_scene
from .showing import LiveTakes, build_takes, show_takes
from .takeover.starts import sighting_kept
from .writing import show_poses, write_keys

Clock = Callable[[], float]  # s
MOST_FRAMES_A_TURN = 4  # a viewport that draws more slowly than this shows slow motion


class Performance:
    """A running simulation that the scene's objects follow."""

    def __init__(self, scene: Scene, reading: Reading, simulation: Simulation, record: bool, takes: LiveTakes) -> None:
        self.scene, self.reading, self.record, self.takes = scene, reading, record, takes
        self.objects = reading.active_objects(scene)
        self.bodies = np.array([placed.body for placed in reading.placements], np.intp)
        self.simulation = simulation
        self.poses = [self._moment()]  # every frame's, or else the latest
        self._shown = self.poses[0][:2]

    def _moment(self) -> tuple[Any, ...]:
        now = self.simulation
        return now.positions, now.rotations, now.linear_velocities, now.angular_velocities, now.time

    def run(self) -> Run:
        positions, rotations, velocities, spins, times = map(np.array, zip(*self.poses))
        if not self.record:
            return Run.still(positions[0], rotations[0], ~self.simulation.present)
        return Run(times, positions, rotations, velocities, spins, self.simulation.lifetimes, self.simulation.impacts)

    @property
    def has_ended(self) -> bool:
        return self.record and len(self.poses) == self.reading.frame_count

    def advance(self, frames: int, hand: Hand, clock: Clock) -> Job[None]:
        """Stops early rather than keep the interface waiting for longer than a frame."""
        unit, frame_time = units.metres_per_unit(self.scene), 1 / self.reading.fps
        deadline, busy = clock() + frame_time, self.progress()._replace(is_waiting=False)
        for frames_left in range(frames, 0, -1):
            if self.has_ended or clock() > deadline:
                break
            hand.act(self.simulation, unit, 1 / frames_left)
            yield from _patiently(self.simulation.stepping(frame_time), busy)
            self.poses.append(self._moment())
            if not self.record:
                del self.poses[0]

    def show(self, everything: bool = False) -> None:
        positions, rotations = self.poses[-1][:2]
        frame = self.reading.first_frame + len(self.poses) - 1
        if everything or frame != self.scene.frame_current:
            self.scene.frame_set(frame)  # moves the animated obstacles, but also every body that has keys
            changed = np.ones(len(positions), bool)
        else:
            changed = (positions != self._shown[0]).any(axis=1) | (rotations != self._shown[1]).any(axis=1)
        moved = np.flatnonzero(changed[self.bodies])
        if len(moved):
            movers = replace(self.reading, placements=[self.reading.placements[i] for i in moved])
            show_poses([self.objects[i] for i in moved], movers, positions, rotations)
        self.takes.follow(self.simulation)
        self._shown = positions, rotations

    def progress(self) -> Progress:
        if self.record:
            stage, share = "Live: recording", (len(self.poses) - 1) / (self.reading.frame_count - 1)
        else:
            stage, share = "Live: bodies at rest", float(self.simulation.at_rest[~self.simulation.passive].mean())
        return Progress(stage, share, holds_scene=True, is_waiting=True)


@all_or_nothing
def perform(scene: Scene, hand: Hand, record: bool, clock: Clock = perf_counter) -> Job[Outcome]:
    """Plays until the hand is done, then keeps the poses or the recorded keys. Closing the job restores everything."""
    with closing((yield from read_scene(scene, still=not record))) as reading:
        return (yield from _perform(scene, reading, hand, record, clock))


def _perform(scene: Scene, reading: Reading, hand: Hand, record: bool, clock: Clock) -> Job[Outcome]:
    simulation = yield from _patiently(_start(reading), Progress("Starting", 0.0, holds_scene=True))
    start = Run.still(simulation.positions, simulation.rotations, ~simulation.present)
    live_takes = LiveTakes(scene, reading, (yield from build_takes(scene, reading, start)))
    performance = Performance(scene, reading, simulation, record, live_takes)
    with sighting_kept(), restored_afterwards(scene), live_takes.shown():
        performance.show(everything=True)
        hand.is_playing = True
        began, played = clock(), 0
        while not hand.is_done:
            yield performance.progress()
            due = round((clock() - began) * reading.fps)
            if due > played:
                yield from performance.advance(min(due - played, MOST_FRAMES_A_TURN), hand, clock)
                performance.show()
                played = due
    hand.is_playing = False
    bodies, run = counted(reading.active_count, "body", "bodies"), performance.run()
    if record:
        takes = yield from build_takes(scene, reading, run)
        work = yield from write_keys(scene, reading, run.positions, run.rotations, run=run)
        show_takes(scene, reading, takes, replaces_all=True)
        summary = f"Recorded {bodies}, {counted(len(performance.poses), 'frame', 'frames')}"
    else:
        work = yield from keep_poses(scene, reading, run, replaces_all=True)
        summary = f"Kept the poses of {bodies}"
    findings = review.of_convergence(reading, performance.simulation.unconverged) + reading.findings + work.findings()
    publish(scene, summary, findings)
    if record:
        tracing.note(scene, reading, run, simulation.broken_joints)
    return Outcome(summary, findings, played / reading.fps)


def _start(reading: Reading) -> Work[Simulation]:
    yield None
    return reading.world.start(reading.fps, impacts=bool(reading.showings))


def _patiently(work: Work[Result], meanwhile: Progress) -> Job[Result]:
    """Lets the window answer Esc while the work takes long."""
    with closing(in_background(work)) as turns:
        while True:
            try:
                next(turns)
            except StopIteration as end:
                return end.value
            yield meanwhile


@contextmanager
def restored_afterwards(scene: Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    as_found = [(obj, Channels.of(obj)) for obj in scene.objects if obj.is_editable]
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        for obj, channels in as_found:
            channels.put_on(obj)
        takeover.view_layer_of(scene).update()
