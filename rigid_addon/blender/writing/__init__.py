"""Simulated poses -> objects: as keys, or as they stand. Poses are the core's: in metres, for all bodies."""

from collections.abc import Iterator, Sequence

import numpy as np
from bpy.types import Action, Object, Scene

from ...core.inputs.checks import Floats
from .. import takeover
from ..channels import Channels, channel_names
from ..findings import SceneError
from ..jobs import Job, Progress
from ..reading import MAX_KEYS, Reading
from ..takeover import authorship, removal, starts
from ..takeover.authorship import Keys
from ..takeover.own_work import KeptWork, keep_own_work
from .joints import carry_joints
from .sampling import Batch, Samples

POSES_PER_BATCH = 16_000  # small enough for a live interface and for the processor's cache


def write_keys(
    scene: Scene, reading: Reading, positions: Floats, rotations: Floats, subframes: np.ndarray | None = None
) -> Job[KeptWork]:
    """Replaces the scene's bake, from arrays (frames, bodies, 3 and 4). Until its last turn it changes no object."""
    objects = dict(zip((placed.body for placed in reading.placements), reading.active_objects(scene)))
    takeover.check_can_give_back(scene.objects)
    made: dict[int, Action] = {}
    refills: list[tuple[int, Keys]] = []
    blank, handle = takeover.blank_action()

    def fill(body: int, keys: Keys) -> None:
        obj = objects[body]
        made[body] = obj.animation_data.action if takeover.can_refill(obj, handle) else removal.copy_of(blank)
        authorship.write(made[body], handle, keys, reading.first_frame)

    try:
        for batch in _keys_in_batches(reading, positions, rotations, subframes):
            yield Progress("Writing keys", (len(made) + len(refills)) / len(objects), holds_scene=True)
            for body, keys in batch.items():
                if takeover.can_refill(objects[body], handle):
                    refills.append((body, keys))
                else:
                    fill(body, keys)
        work = keep_own_work(objects.values())
        for body, keys in refills:
            fill(body, keys)
        takeover.take_over({objects[placed.body]: (placed.start, made[placed.body]) for placed in reading.placements})
        work += takeover.give_back([obj for obj in scene.objects if obj.koma.role != "ACTIVE"], scene)[1]
    finally:
        removal.remove_unused()
    for body, action in made.items():
        if action.name != (name := f"Koma {objects[body].name}"):
            action.name = name  # the previous bake may have had this name until now
    takeover.view_layer_of(scene).update()
    starts.sight(scene)
    return work


def apply_poses(scene: Scene, reading: Reading, positions: Floats, rotations: Floats) -> KeptWork:
    """Leaves the active bodies in these poses, arrays (bodies, 3 and 4), without their bake."""
    objects = reading.active_objects(scene)
    _, work = takeover.give_back(objects, scene)
    takeover.view_layer_of(scene).update()  # or their own animation, coming back, would be evaluated over the poses
    carry_joints(scene, reading, positions, rotations)
    show_poses(objects, reading, positions, rotations)
    takeover.view_layer_of(scene).update()
    return work


def show_poses(objects: Sequence[Object], reading: Reading, positions: Floats, rotations: Floats) -> None:
    """Only sets the transforms of `reading.active_objects`."""
    by_body = dict(zip((placed.body for placed in reading.placements), objects))
    for batch in _batches(reading, len(objects)):
        bodies = [reading.world.bodies[i] for i in batch.indices]
        rows, zeros = np.arange(len(bodies)), np.zeros(len(bodies))
        start = Samples(rows, zeros, np.array([b.position for b in bodies]), np.array([b.rotation for b in bodies]))
        end = Samples(rows, zeros, positions[batch.indices], rotations[batch.indices])
        for body, values in zip(batch.indices.tolist(), batch.values(start.merged_with(end))[1::2].tolist()):
            Channels(batch.mode, tuple(values)).put_on(by_body[body])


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
    for batch in _batches(reading, max(POSES_PER_BATCH // len(positions), 1)):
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
    return np.split(points[needed], np.flatnonzero(begins[needed])[1:])
