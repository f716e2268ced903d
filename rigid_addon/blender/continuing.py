"""A bake that keeps the first frames of the present one."""

import numpy as np
from bpy.types import NodeTree, Object, Scene

from ..core import Crowd, Motion, Past, Pour
from ..core.inputs.checks import Floats
from ..core.math import quaternions
from ..core.motion import BREAK, Records
from ..core.run.clock import Clock
from ..core.run.roster import Roster
from ..core.run.tracks import Tracks
from . import player, tracing, units
from .channels import Channels
from .findings import SceneError, refusal
from .jobs import PAUSE, Job, each
from .marking import Blow
from .player import nodes
from .player.building import BAKED_DIGEST, DIGEST
from .player.figures import Showing
from .player.rows import BEFORE_ANY_IMPACT, KINDS
from .player.stored import History
from .reading import Reading
from .reading.placement import Placement
from .showing import Takes
from .takeover import authorship, view_layer_of
from .takeover.authorship import TRACE, Edits, Keys
from .takeover.playback import Slot, baked_slot, is_posed_by_bake
from .writing.sampling import Batch, Samples

SAME_PLACE = 1e-5  # of a position's size, or of a metre if that is more: 32 bits tell no finer after some arithmetic
CHANGED = "has been moved or changed since the bake, so its first frames cannot be kept: bake them all"


def check_frame(scene: Scene, frame: int) -> None:
    report = scene.koma.report
    if not report.frame_count:
        raise SceneError("There is no bake to go on from, or it is from an earlier Koma: press Bake first")
    if report.first_frame != scene.frame_start:
        raise SceneError(f"The bake starts at frame {report.first_frame} and the scene does not: bake all frames")
    if frame > (last := min(report.first_frame + report.frame_count, scene.frame_end) - 1):
        raise SceneError(f"A bake can go on from frame {last} at the latest")


class Continuation:
    """A body that the present bake lacks stays at its start until that frame, or on its own animation.

    Pieces cannot be made again from a take. So once something has broken, the run must come to the same by itself.
    """

    def __init__(self, scene: Scene, reading: Reading, frame: int) -> None:
        self._scene, self._reading, self.frame = scene, reading, frame
        self._count, self._unit = frame - reading.first_frame + 1, units.metres_per_unit(scene)
        self._runs_from_the_start = scene.koma.report.whole_frames < self._count
        self.keys: dict[int, Keys] = {}  # by body
        self.blows = [Blow(b.frame, b.impulse, b.name) for b in scene.koma.report.blows if b.frame <= frame]

    def read(self) -> Job[Past | None]:
        reading, scene = self._reading, self._scene
        self._roster = roster = Roster(reading.world.bodies, reading.world.crowds)
        self._states = self._unbaked_states()
        self._lifetimes = np.tile((np.inf, np.inf), (len(roster), 1))
        tracked, active = self._states[-1, :, :3].copy(), reading.active_objects(scene)
        for obj in set(filter(is_posed_by_bake, view_layer_of(scene).objects)).difference(active):
            raise refusal(obj, "is no longer active, so its first frames cannot be kept: bake them all")
        yield from each("Reading the bake", zip(active, reading.placements), self._read_body)
        crowds = {span.start: crowd for crowd, span in roster.spans()}
        for obj, showing in zip(reading.showing_objects(scene), reading.showings):
            if (take := _baked_take(obj)) and not showing.is_single:
                yield from self._read_crowd(obj, showing, crowds[int(showing.bodies[0])], take)
        self._check_held(tracked)
        positions, rotations, velocities, spins = np.split(self._states, (3, 7, 10), axis=2)
        past = Past(positions, rotations, velocities, spins, self._lifetimes, self._broken_joints())
        return None if self._runs_from_the_start else past

    def _unbaked_states(self) -> np.ndarray:
        rows = self._roster.rows
        states = np.zeros((self._count, len(rows), 13), np.float32)
        states[..., :3], states[..., 3:7] = rows["position"], rows["rotation"]
        states[-1, :, 7:10], states[-1, :, 10:] = rows["linear_velocity"], rows["angular_velocity"]
        if keys := list(self._roster.tracks()):
            tracks = Tracks(keys)
            for frame, row in enumerate(states):
                row[tracks.bodies, :7] = np.hstack(tracks.at(np.full(len(tracks.bodies), frame)))
        return states

    def _read_body(self, pair: tuple[Object, Placement]) -> None:
        obj, placed = pair
        slot = baked_slot(obj)
        if not (slot and is_posed_by_bake(obj)):
            return
        edits = Edits.on(obj)
        is_edited = edits.is_reworked or any(keys.frames[0] <= self.frame for keys in edits.pose_keys)
        if is_edited or TRACE not in slot.record or placed.start != Channels.before_bake(obj):
            raise refusal(obj, CHANGED)
        states = tracing.unpacked(slot.record[TRACE], self._count)
        likeness, keys = (
            tracing.likeness(self._reading.world.bodies[placed.body].shape, placed),
            authorship.written(slot),
        )
        if not (
            tracing.fits(slot.record[TRACE], likeness) and _is_near(states[0, :3], self._states[0, placed.body, :3])
        ):
            raise refusal(obj, CHANGED)
        if placed.parent and not obj.koma_landing.is_turned:
            self._check_parent(obj, placed, states, keys)
        self._check_appearance(obj, slot)
        self._states[:, placed.body], self.keys[placed.body] = states, keys

    def _check_parent(self, obj: Object, placed: Placement, states: Floats, keys: Keys) -> None:
        frames = np.arange(self._count)
        locations = Batch([placed]).values(
            Samples(0 * frames, frames.astype(float), *np.hsplit(states[:, :7].astype(float), [3]))
        )[:, :3]
        keyed = [np.interp(frames + self._reading.first_frame, *keys["location", axis].T) for axis in range(3)]
        if np.abs(locations - np.transpose(keyed)).max() > 10 * SAME_PLACE * max(np.abs(states[:, :3]).max(), 1):
            raise refusal(obj, f"has a parent that now moves otherwise before frame {self.frame}: bake all frames")

    def _check_held(self, tracked: Floats) -> None:
        """A body that is still held goes on from its animation, which must be where the bake has it."""
        rows, last = self._roster.rows, self._count - 1
        animated = rows["animated"].copy()
        for name, keyed, span in self._roster.keyed():
            if name == "animated":
                animated[span] = keyed.held_at(last - 0.5)
        held = np.flatnonzero(((rows["release_frame"] >= last) | animated) & ~rows["passive"])
        if len(held) and not _is_near(self._states[-1, held, :3], tracked[held]):
            name = self._roster.names()[held[np.abs(self._states[-1, held, :3] - tracked[held]).max(axis=1).argmax()]]
            raise SceneError(
                f'"{name}" would jump after frame {self.frame}, since its release has changed: bake all frames'
            )

    def _check_appearance(self, obj: Object, slot: Slot) -> None:
        first, shown = (
            self._reading.first_frame,
            (authorship.first_shown(slot), self._reading.appearances.get(obj.session_uid)),
        )
        if len({first if frame is None else min(max(frame, first), self.frame + 1) for frame in shown}) > 1:
            raise refusal(obj, CHANGED)

    def _read_crowd(self, obj: Object, showing: Showing, crowd: Crowd, take: NodeTree) -> Job[None]:
        own, count = slice(showing.bodies[0], showing.bodies[-1] + 1), len(showing.numbers)
        history = History(take)
        if take.get(BAKED_DIGEST) != showing.digest or not np.array_equal(history.numbers[:count], showing.numbers):
            raise refusal(obj, CHANGED)
        columns = [history.column(name) for name in ("position", nodes.ROTATION, nodes.VELOCITY, nodes.SPIN)]
        starts = self._states[0, own, :3].copy()
        for frame, states in enumerate(self._states[:, own], self._reading.first_frame):
            yield PAUSE
            centers, rotations, *rates = (column[history.rows(slice(count), frame)] for column in columns)
            states[:] = np.hstack(
                (centers * self._unit - quaternions.rotate(rotations, showing.centers), rotations, *rates)
            )
        if not (isinstance(crowd, Pour) or _is_near(self._states[0, own, :3], starts)):
            raise refusal(obj, CHANGED)
        self._lifetimes[own, 0] = (history.arrivals[:count] - self._reading.first_frame).clip(min=0)

    def _broken_joints(self) -> Records:
        world, frames = self._reading.world, range(self._count)
        clock, joints, found = Clock(self._reading.fps, world.step_size, world.time_scale), world.joints, []
        times = [clock.time_at(frame) for frame in frames]
        numbers = {joint.name: number for number, joint in enumerate(joints)}
        places = {np.array(joint.position, np.float32).tobytes(): number for number, joint in enumerate(joints)}
        for entry in self._scene.koma.report.broken_joints:
            number = numbers.get(entry.name, places.get(np.array(entry.position, np.float32).tobytes()))
            if number is not None and entry.frame < self._count - 1:
                found.append((number, np.interp(entry.frame, frames, times)))
        return np.array(found, BREAK)

    def keep_first_frames(self, motion: Motion, takes: Takes) -> Job[None]:
        """In the new takes. Keys are joined as they are written."""
        bodies = list(self.keys)
        if self._runs_from_the_start:
            poses = np.dstack((motion.positions[: self._count, bodies], motion.rotations[: self._count, bodies]))
            self._require(np.array_equal(poses.astype(np.float32), self._states[:, bodies, :7]))
        for obj, showing in zip(self._reading.showing_objects(self._scene), self._reading.showings):
            earlier, later = _baked_take(obj), takes.get(showing.session_uid)
            before = History(earlier) if earlier else None
            if before and (before.arrivals[int(showing.is_single) :] <= self.frame).any():
                self._require(later is not None)
                yield from self._splice(before, History(later))

    def _splice(self, before: History, after: History) -> Job[None]:
        shown = np.flatnonzero(before.arrivals <= self.frame)
        self._require(
            not self._runs_from_the_start or np.array_equal(shown, np.flatnonzero(after.arrivals <= self.frame))
        )
        places, frames = after.owners()
        chosen = np.flatnonzero(np.isin(places, shown))
        sources, frames = before.rows(places[chosen], np.minimum(frames[chosen], self.frame)), frames[chosen]
        is_kept = frames <= self.frame
        is_unstruck = after.column(nodes.IMPACT_TIME)[chosen] == BEFORE_ANY_IMPACT
        masks = {nodes.TURN: frames < self.frame, nodes.IMPACT_TIME: is_kept | is_unstruck}
        masks[nodes.IMPACT_STRENGTH] = masks[nodes.IMPACT_TIME]
        for name in KINDS:
            yield PAUSE
            values, mask = after.column(name), masks.get(name, is_kept)
            kept = before.column(name)[sources[mask]]
            if self._runs_from_the_start and name in ("position", nodes.ROTATION):
                self._require(np.array_equal(values[chosen[mask]], kept))
            values[chosen[mask]] = kept
            after.set_column(name, values)

    def _require(self, is_the_same: bool) -> None:
        if not is_the_same:
            whole = self._reading.first_frame + self._scene.koma.report.whole_frames - 1
            raise SceneError(
                f"Something breaks after frame {whole}, and your changes alter the frames up to {self.frame}: "
                f"key them to begin later, or bake from frame {whole}"
            )


def _baked_take(obj: Object) -> NodeTree | None:
    take = player.shown(obj)
    return None if take is None or take.get(DIGEST) else take


def _is_near(positions: Floats, others: Floats) -> bool:
    return bool(np.abs(positions - others).max() <= SAME_PLACE * max(np.abs(others).max(), 1))
