"""Simulated poses -> objects: as keys, or as they stand. Poses are the core's: in metres, for all bodies."""

from collections.abc import Iterator, Sequence

import numpy as np
from bpy.types import Object, Scene

from ...core.inputs.checks import Floats
from .. import marking, takeover, tracing
from ..channels import Channels
from ..findings import SceneError, refusal
from ..jobs import PAUSE, Job, Progress, each
from ..player.rows import Run
from ..reading import MAX_KEYS, Reading
from ..reading.placement import Placement, riding
from ..takeover import Take, starts, trail
from ..takeover.authorship import Keys
from ..takeover.own_work import KeptWork
from . import turning
from .joints import carry_joints
from .sampling import Batch, Samples
from .splicing import Kept, spliced

POSES_PER_BATCH = 8_000  # small enough for a live interface and for the processor's cache
BODIES_PER_BATCH = 500


def write_keys(
    scene: Scene,
    reading: Reading,
    positions: Floats,
    rotations: Floats,
    subframes: np.ndarray | None = None,
    *,
    impacts: np.ndarray | None = None,
    names: Sequence[str] | np.ndarray = (),
    times: Floats | None = None,
    run: Run | None = None,
    kept: Kept | None = None,
) -> Job[KeptWork]:
    """Replaces the scene's bake, from arrays (frames, bodies, 3 and 4). Whatever may refuse comes before any change.

    `impacts`, `names` and `times` are a motion's. Without `times`, the Time Scale is taken to be 1. With the `run`
    that the poses are from, a later bake can go on from this one.
    """
    keys: dict[int, Keys] = {}
    for batch in _keys_in_batches(reading, positions, rotations, subframes):
        yield Progress("Writing keys", len(keys) / len(reading.placements), holds_scene=True)
        keys |= batch
    times = np.arange(len(positions)) / reading.fps if times is None else times
    blows = None if impacts is None else marking.strongest_blows(impacts, names, times, reading.first_frame)
    if kept and blows is not None:
        blows = marking.strongest([*kept.blows, *(blow for blow in blows if blow.frame > kept.frame)])
    takeover.check_can_give_back(scene.objects)
    takes, unturned = yield from _takes(scene, reading, keys, run, kept)
    with trail.unwatched():
        _, work = yield from takeover.give_back(_retired(scene, takes), scene)
        work += yield from takeover.take_over(takes, reading.first_frame, takeover.action_name(scene))
        yield from each("Starting the bake", unturned, lambda obj: obj.property_unset("koma_landing"))
        marking.store(scene, blows)
        yield from _updating(scene)
    starts.sight(scene)
    return work


def _takes(
    scene: Scene, reading: Reading, keys: dict[int, Keys], run: Run | None, kept: Kept | None
) -> Job[tuple[list[Take], list[Object]]]:
    """With the objects whose landing no longer holds."""
    objects, frames, unturned = reading.active_objects(scene), reading.appearances, []

    def moving(pair: tuple[Object, Placement]) -> Take:
        obj, placed = pair
        own, shape = keys[placed.body], reading.world.bodies[placed.body].shape
        if turning.holds(obj, placed.start, shape):
            own = turning.turned(own, placed, shape, np.array(obj.koma_landing.turn))
        elif obj.koma_landing.is_turned:
            if kept and placed.body in kept.keys:
                raise refusal(obj, "can no longer land as it was told to: reset its landing, or bake all frames")
            unturned.append(obj)
        if kept and placed.body in kept.keys:
            own = spliced(kept.keys[placed.body], own, placed.start.mode, kept.frame)
        trace = tracing.packed(run, placed.body, tracing.likeness(shape, placed)) if run else b""
        return Take(obj, placed.start, own, frames.get(placed.session_uid), trace=trace)

    def only_appearing(obj: Object) -> Take:
        return Take(obj, starts.own_start_of(obj, scene), {}, frames[obj.session_uid])

    takes = yield from each("Writing keys", zip(objects, reading.placements), moving)
    posed = set(objects)
    others = (obj for obj in scene.objects if obj.session_uid in frames and obj not in posed)
    takes += yield from each(
        "Writing keys", (o for o in others if o.is_editable and not o.override_library), only_appearing
    )
    return takes, unturned


def _retired(scene: Scene, takes: Sequence[Take]) -> list[Object]:
    """All that this bake has nothing for, but the active bodies of excluded collections."""
    taken, present = {take.obj for take in takes}, set(takeover.view_layer_of(scene).objects)
    return [obj for obj in scene.objects if obj not in taken and (obj in present or obj.koma.role != "ACTIVE")]


def apply_poses(scene: Scene, reading: Reading, positions: Floats, rotations: Floats) -> Job[KeptWork]:
    """Leaves the active bodies in these poses, arrays (bodies, 3 and 4), without their bake."""
    objects = reading.active_objects(scene)
    by_body = dict(zip((placed.body for placed in reading.placements), objects))
    poses: list[tuple[Object, Channels]] = []
    for batch in _batches(reading, BODIES_PER_BATCH, positions[None], rotations[None]):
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
    for batch in _batches(reading, max(len(objects), 1), positions[None], rotations[None]):
        for body, pose in _poses(batch, reading, positions, rotations):
            pose.put_on(by_body[body])


def _poses(batch: Batch, reading: Reading, positions: Floats, rotations: Floats) -> Iterator[tuple[int, Channels]]:
    """With each one's body."""
    bodies = [reading.world.bodies[i] for i in batch.indices]
    rows, zeros = np.arange(len(bodies)), np.zeros(len(bodies))
    start = Samples(rows, zeros, np.array([b.position for b in bodies]), np.array([b.rotation for b in bodies]))
    later = np.array([placed.carrier is not None for placed in batch.placements], float)
    end = Samples(rows, later, positions[batch.indices].astype(float), rotations[batch.indices].astype(float))
    for body, values in zip(batch.indices.tolist(), batch.values(start.merged_with(end))[1::2].tolist()):
        yield body, Channels(batch.mode, tuple(values))


def _batches(reading: Reading, size: int, positions: Floats, rotations: Floats) -> Iterator[Batch]:
    """The poses are those of the frames after the start."""

    def in_motion(placed: Placement) -> Placement:
        if (body := placed.carrier) is None:
            return placed
        return riding(placed, reading.world.bodies[body], positions[:, body], rotations[:, body])

    for mode in sorted({placed.start.mode for placed in reading.placements}):
        alike = [placed for placed in reading.placements if placed.start.mode == mode]
        for begin in range(0, len(alike), size):
            yield Batch(list(map(in_motion, alike[begin : begin + size])))


def _keys_in_batches(
    reading: Reading, positions: Floats, rotations: Floats, subframes: np.ndarray | None
) -> Iterator[dict[int, Keys]]:
    """By body."""
    key_count = 0
    size = min(max(POSES_PER_BATCH // len(positions), 1), BODIES_PER_BATCH)
    for batch in _batches(reading, size, positions[1:], rotations[1:]):
        samples = batch.samples(positions, rotations)
        if subframes is not None and len(subframes):
            samples = samples.merged_with(batch.subframes(subframes))
        samples, values = batch.refined(samples, [reading.world.bodies[i].shape for i in batch.indices])
        key_count += values.size
        if key_count > MAX_KEYS:
            raise SceneError(f"With sub-frames this bake would pass the limit of {MAX_KEYS:,} keys: shorten it")
        yield batch.keys(samples, values, reading.first_frame)
