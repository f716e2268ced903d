"""The whole way from a scene to its keys, or to its settled poses."""

from contextlib import closing
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..core import Motion, Past, Recording, Settling
from . import continuing, freshness, review, tracing
from .channels import POSE_PATHS
from .continuing import Continuation
from .curves import animated_paths
from .findings import Finding, counted, finding, publish
from .jobs import Job, Progress, all_or_nothing, each, timed
from .player.rows import Run
from .reading import Reading, read_scene, read_what_can_be
from .showing import build_takes, show_takes
from .takeover import give_back, view_layer_of
from .takeover.own_work import KeptWork
from .writing import apply_poses, write_keys
from .writing.splicing import Kept


@dataclass(frozen=True)
class Outcome:
    summary: str
    findings: list[Finding]
    seconds: float


@dataclass(frozen=True)
class Bake(Outcome):
    motion: Motion
    names: list[str]  # of the motion's bodies
    timings: dict[str, float]  # seconds by stage: read meshes, shapes, the core's stages, write keys


def simulate(scene: Scene, step_size: float | None = None, impacts: bool = False) -> Job[tuple[Reading, Motion]]:
    """Changes nothing in the scene."""
    with closing((yield from read_scene(scene, step_size=step_size))) as reading:
        return reading, (yield from _record(reading, impacts))


@all_or_nothing
def bake(
    scene: Scene, step_size: float | None = None, from_frame: int | None = None, skip_refused: bool = False
) -> Job[Bake]:
    """A `step_size` becomes the scene's own once the bake has succeeded. Frames up to `from_frame` stay as they are."""
    began, goes_on = perf_counter(), from_frame is not None and from_frame > scene.frame_start
    if goes_on:
        continuing.check_frame(scene, from_frame)
    read = read_what_can_be if skip_refused else read_scene
    with closing((yield from read(scene, step_size=step_size))) as reading:
        kept = Continuation(scene, reading, from_frame) if goes_on else None
        return (yield from _bake(scene, reading, step_size, kept, began))


def _bake(
    scene: Scene, reading: Reading, step_size: float | None, kept: Continuation | None, began: float
) -> Job[Bake]:
    as_read = yield from freshness.fingerprint(scene, step_size)
    past = (yield from kept.read()) if kept else None
    # Blender keeps 32 bits, and a crowd's poses are most of the memory that a bake takes.
    motion = yield from _record(reading, True, np.float32 if reading.world.crowds else float, past)
    timings = {
        stage: reading.timings.get(stage, 0) + motion.timings.get(stage, 0)
        for stage in reading.timings | motion.timings
    }
    findings = review.of_motion(reading, motion) + reading.findings
    run = Run.of(motion)
    takes = yield from timed(build_takes(scene, reading, run, motion), timings, "write keys")
    if kept:
        yield from kept.keep_first_frames(motion, takes)
    view_layer_of(scene).update()
    is_as_read = yield from freshness.still_has(scene, as_read, step_size)
    log: dict[str, Any] = {"impacts": motion.impacts, "names": motion.names, "times": motion.times}
    writing = write_keys(
        scene,
        reading,
        motion.positions,
        motion.rotations,
        motion.subframes,
        run=run,
        kept=Kept(kept.frame, kept.keys, kept.blows) if kept else None,
        **log,
    )
    work = yield from timed(writing, timings, "write keys")
    show_takes(scene, reading, takes, replaces_all=True)
    if step_size:
        scene.koma.step_size = step_size
    if work.edited and is_as_read:  # the same keys, but now in the objects' own actions
        as_read = yield from freshness.fingerprint(scene)
    findings += work.findings()
    seconds = perf_counter() - began
    summary = f"Baked {counted(reading.active_count, 'body', 'bodies')}, {reading.frame_count:,} frames"
    summary += f", the same up to frame {kept.frame}," if kept else ""
    summary += f" in {seconds:.1f} s"
    publish(scene, summary, findings, seconds, as_read)
    tracing.note(scene, reading, run, motion.broken_joints, motion.breaks["frame"].min(initial=np.inf))
    return Bake(summary, findings, seconds, motion, motion.names.tolist(), timings)


@all_or_nothing
def settle(scene: Scene, time_limit: float, dropped: list[Object] | None = None) -> Job[Outcome]:
    """Simulates until all is at rest and keeps the poses: of the active bodies, or else of those `dropped`."""
    began = perf_counter()
    with closing((yield from read_scene(scene, still=True, dropped=dropped))) as reading:
        return (yield from _settle(scene, reading, time_limit, bool(dropped), began))


def _settle(scene: Scene, reading: Reading, time_limit: float, is_drop: bool, began: float) -> Job[Outcome]:
    settling = reading.world.settling(time_limit, fps=reading.fps)
    yield from _reporting("Settling", settling)
    settled = settling.settled
    work = yield from keep_poses(
        scene, reading, Run.still(settled.positions, settled.rotations, settled.absent), not is_drop
    )
    moved = {placed.session_uid for placed in reading.placements}
    objects = sorted((obj for obj in scene.objects if obj.session_uid in moved), key=lambda obj: obj.name)
    keyed = filter(None, (yield from each("Reporting", objects, _name_if_keyed)))
    findings = review.of_convergence(reading, settled.unconverged) + review.of_pours(reading, settled.absent)
    findings += review.about(reading, "RESTLESS", f"Did not settle in {time_limit:g} s", settled.unsettled)
    findings += reading.findings + work.findings()
    findings += finding("NOTE", "Their own keys will move these back when the frame changes", keyed)
    count = reading.active_count - len(settled.absent)
    summary = f"Settled {count - len(settled.unsettled):,} of {counted(count, 'body', 'bodies')}"
    outcome = Outcome(summary, findings, perf_counter() - began)
    # Whatever is left of a bake was made in another scene than this one.
    publish(scene, summary, findings, outcome.seconds, scene.koma.report.fingerprint if is_drop else "")
    return outcome


def keep_poses(scene: Scene, reading: Reading, run: Run, replaces_all: bool) -> Job[KeptWork]:
    """Leaves the active bodies as a run of one frame has them, without their bake."""
    takes = yield from build_takes(scene, reading, run)
    showing = reading.showing_objects(scene)
    work = yield from apply_poses(scene, reading, run.positions[0], run.rotations[0])
    work += (yield from give_back(showing, scene))[1]
    show_takes(scene, reading, takes, replaces_all)
    return work


def _name_if_keyed(obj: Object) -> str:
    return "" if POSE_PATHS.isdisjoint(animated_paths(obj)) else obj.name


def _record(reading: Reading, impacts: bool, dtype: type = float, past: Past | None = None) -> Job[Motion]:
    recording = reading.world.recording(
        reading.frame_count, reading.fps, impacts=impacts, subframes=True, dtype=dtype, after=past
    )
    yield from _reporting("Simulating", recording)
    return recording.motion


def _reporting(stage: str, turns: Recording | Settling) -> Job[None]:
    with closing(turns):
        for share in turns.polling():
            yield Progress(stage, share)
