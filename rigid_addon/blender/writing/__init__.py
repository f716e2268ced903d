"""Simulated poses -> objects: as keys, or as they stand. Poses are the core's: in metres, for all bodies."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from bpy.types import Object, Scene

from ...core.inputs.checks import Floats
from .. import takeover
from ..channels import Channels, channel_names
from ..findings import SceneError
from ..jobs import PAUSE, Job, Progress, each
from ..reading import MAX_KEYS, Reading
from ..takeover import Take, starts, trail
from ..takeover.authorship import Keys
from ..takeover.own_work import KeptWork
from .joints import carry_joints
from .sampling import Batch, Samples

POSES_PER_BATCH = 8_000  # small enough for a live interface and for the processor's cache
BODIES_PER_BATCH = 500


def write_keys(
    scene: Scene, reading: Reading, positions: Floats, rotations: Floats, subframes: np.ndarray | None = None
) -> Job[KeptWork]:
    """Replaces the scene's bake, from arrays (frames, bodies, 3 and 4). Whatever may refuse comes before any change."""
    keys: dict[int, Keys] = {}
    for batch in _keys_in_batches(reading, positions, rotations, subframes):
        yield Progress("Writing keys", len(keys) / len(reading.placements), holds_scene=True)
        keys |= batch
    objects = reading.active_objects(scene)
    takeover.check_can_give_back(scene.objects)
    frames = reading.appearances
    takes = [
        Take(obj, placed.start, keys[placed.body], frames.get(placed.session_uid))
        for obj, placed in zip(objects, reading.placements)
    ]
    posed = set(objects)
    others = [obj for obj in scene.objects if obj not in posed and obj.is_editable and not obj.override_library]
    takes += yield from each(
        "Finding start poses",
        (obj for obj in others if obj.session_uid in frames),
        lambda obj: Take(obj, starts.start_of(obj, scene), {}, frames[obj.session_uid]),
    )
    with trail.unwatched():
        work = yield from takeover.take_over(takes, reading.first_frame)
        work += (yield from takeover.give_back(_retired(scene, takes), scene))[1]
        yield from _updating(scene)
    starts.sight(scene)
    return work


def _retired(scene: Scene, takes: Sequence[Take]) -> list[Object]:
    """All that this bake has nothing for, but the active bodies of excluded collections."""
    taken, present = {take.obj for take in takes}, set(takeover.view_layer_of(scene).objects)
    return [obj for obj in scene.objects if obj not in taken and (obj in present or obj.koma.role != "ACTIVE")]


def apply_poses(scene: Scene, reading: Reading, positions: Floats, rotations: Floats) -> Job[KeptWork]:
    """Leaves the active bodies in these poses, arrays (bodies, 3 and 4), without their bake."""
    objects = reading.active_objects(scene)
    by_body = dict(zip((placed.body for placed in reading.placements), objects))
    poses: list[tuple[Object, Channels]] = []
    for batch in _batches(reading, BODIES_PER_BATCH):
        yield Progress("Working out poses", len(poses) / len(objects), holds_scene=True)
        poses += ((by_body[body], pose) for body, pose in _poses(batch, reading, positions, rotations))
    _, work = yield from takeover.give_back(reading.active_objects(scene), scene)
    yield from _updating(scene)  # or their own animation, coming back, would be evaluated over the poses
    yield from carry_joints(scene, reading, positions, rotations)
    yield from each("Setting poses", poses, lambda pair: pair[1].put_on(pair[0]))
    yield from _updating(scene)
    return work


def _updating(scene: Scene) -> Job[None]:
    yield PAUSE
    takeover.view_layer_of(scene).update()


def show_poses(objects: Sequence[Object], reading: Reading, positions: Floats, rotations: Floats) -> None:
    """Only sets the transforms of `reading.active_objects`."""
    by_body = dict(zip((placed.body for placed in reading.placements), objects))
    for batch in _batches(reading, max(len(objects), 1)):
        for body, pose in _poses(batch, reading, positions, rotations):
            pose.put_on(by_body[body])


def _poses(batch: Batch, reading: Reading, positions: Floats, rotations: Floats) -> Iterator[tuple[int, Channels]]:
    """With each one's body."""
    bodies = [reading.world.bodies[i] for i in batch.indices]
    rows, zeros = np.arange(len(bodies)), np.zeros(len(bodies))
    start = Samples(rows, zeros, np.array([b.position for b in bodies]), np.array([b.rotation for b in bodies]))
    end = Samples(rows, zeros, positions[batch.indices].astype(float), rotations[batch.indices].astype(float))
    for body, values in zip(batch.indices.tolist(), batch.values(start.merged_with(end))[1::2].tolist()):
        yield body, Channels(batch.mode, tuple(values))


def _batches(reading: Reading, size: int) -> Iterator[Batch]:
    for mode in sorted({placed.start.mode for placed in reading.placements}):
        alike = [placed for placed in reading.placements if placed.start.mode == mode]
        for begin in range(0, len(alike), size):
            yield Batch(alike[begin : begin + size])


def _keys_in_batches(
    reading: Reading, positions: Floats, rotations: Floats, subframes: np.ndarray | None
) -> Iterator[dict[int, Keys]]:
    """By body."""
    key_count = 0
    for batch in _batches(reading, min(max(POSES_PER_BATCH // len(positions), 1), BODIES_PER_BATCH)):
        samples = batch.samples(positions, rotations)
        if subframes is not None and len(subframes):
            samples = samples.merged_with(batch.subframes(subframes))
        samples, values = batch.refined(samples, [reading.world.bodies[i].shape for i in batch.indices])
        key_count += values.size
        if key_count > MAX_KEYS:
            raise SceneError(f"With sub-frames this bake would pass the limit of {MAX_KEYS:,} keys: shorten it")
        names = channel_names(batch.mode)
        channels = [_points(samples, column, reading.first_frame) for column in values.T]
        yield {body: dict(zip(names, points)) for body, *points in zip(batch.indices.tolist(), *channels)}


def _points(samples: Samples, values: Floats, first_frame: int) -> list[np.ndarray]:
    """Each body's points on one curve, less those that lie inside or at the end of a level stretch."""
    points = np.column_stack((samples.frames + first_frame, values)).astype(np.float32)
    begins = np.diff(samples.bodies, prepend=-1) != 0
    changes = (points[:, 1] != np.roll(points[:, 1], 1)) & ~begins
    needed = begins | changes | np.roll(changes, -1)
    points, bounds = points[needed], np.flatnonzero(begins[needed]).tolist()
    return [points[begin:end] for begin, end in pairwise([*bounds, len(points)])]
