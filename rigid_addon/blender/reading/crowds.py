"""Objects whose instances or loose parts are bodies -> crowds."""

from functools import partial
from typing import Any

import numpy as np
from bpy.types import ID, Depsgraph, Object

from ...core import Crowd, Keyed, Shape, Track
from ...core.crowd import FOLLOWING
from ...core.geometry.topology import members as indices_by_label
from ...core.inputs.checks import Flags, Floats, Indices
from ...core.math import quaternions
from .. import units
from ..dependencies import Changes
from ..findings import refusal
from ..jobs import Job, Progress
from ..player.figures import Figures
from . import members, overrides, poses, shapes
from .fractures import fracture_of
from .instances import Instances, Looks
from .settings import MOVING, SettingsReader
from .timeline import SAMPLES_PER_FRAME, Series, Timeline

MAX_TRACKED_POSES = 5_000_000  # instances x samples of their own animation
FLATTEST = 1e-6  # an instance whose least scale is less than this times its greatest has none
PROPORTIONS = 1e-5  # instances that are stretched alike to within this share a shape
POSES_AT_ONCE = 10_000


class CrowdReader:
    """Made at the start frame, as a BodyReader is."""

    def __init__(self, obj: Object, is_active: bool, depsgraph: Depsgraph, scraps: list[ID]) -> None:
        self.obj, self.is_active, self.scene, self._depsgraph = obj, is_active, depsgraph.scene, depsgraph
        self.unit, self.looks = units.metres_per_unit(self.scene), Looks(obj, scraps)
        is_split = obj.koma.bodies == "LOOSE_PARTS"
        self.keeps_own_geometry = is_active and not is_split
        instances = members.shown_by(obj, depsgraph, self.looks, not self.keeps_own_geometry)
        self.notes = self.looks.notes
        self._usable = self._find_usable(instances)
        self.instances = instances.chosen(self._usable)
        if len(self.instances) == 0:
            what = "faces" if is_split else "instances with faces"
            raise refusal(obj, f"shows no {what} at the start frame, so it has no bodies: choose other Bodies for it")
        self.members = (members.separate_solids if is_split else members.whole_instances)(self.instances, self.looks)
        self.count = len(self.members.instances)
        self._attributes = self.instances.chosen(self.members.instances).attributes
        self._given = given = self._attributes | self.members.settings
        self._own, self._fracture = SettingsReader(obj, is_active, self.scene), fracture_of(obj, depsgraph)
        self.notes += (f'The attribute "{name}" is no setting of Koma\'s' for name in overrides.unknown(given))
        self._matrices: Series | None = None

    def _find_usable(self, instances: Instances) -> Flags:
        for surface in self.looks.surfaces:
            if len(surface.triangles) and surface.problem:
                raise refusal(self.obj, surface.problem)
        linear = np.nan_to_num(instances.matrices[:, :3, :3], posinf=0, neginf=0)
        is_solid = abs(np.linalg.det(linear)) > FLATTEST * abs(linear).max(axis=(1, 2), initial=0) ** 3
        usable = is_solid & np.isfinite(instances.matrices).all(axis=(1, 2))
        if not usable.all():
            self.notes.append("Instances with zero scale, or numbers that are not finite, are left out")
        return np.asarray(usable)

    def watch(self, timeline: Timeline, changes: Changes) -> None:
        """Active bodies need their instances' poses until they are released, or throughout if they may go back."""
        self._own.watch(timeline, changes)
        settings = self._settings(False, False)
        last = min(int(np.nan_to_num(np.array(settings["release_frame"], float)).max()), timeline.last)
        if self._own.may_be_animated or self._own.follows_itself or any(np.any(settings.get(w)) for w in FOLLOWING):
            last = timeline.last
        if not (self.is_active and last and (changes.moves(self.obj) or changes.deforms(self.obj))):
            return
        if (count := last * self.count) > MAX_TRACKED_POSES:
            limit = f"{MAX_TRACKED_POSES:,}"
            raise refusal(self.obj, f"has animation to follow for {count:,} bodies × frames, and the limit is {limit}")
        frames = timeline.until_release(last)
        if count * SAMPLES_PER_FRAME > MAX_TRACKED_POSES:
            frames = frozenset(frame for frame in frames if frame % 1 == 0)
        self._matrices = timeline.watch(self._read_matrices, frames, self.instances.matrices)

    def _settings(self, still: bool, at_rest: bool) -> dict[str, Any]:
        own = self._own.values(still, at_rest) | self._own.start() | {"passive": not self.is_active}
        unused = ("release_frame", "waits_for_hit", "appears", *MOVING) * still
        unused += ("linear_velocity", "angular_velocity") * at_rest
        settings = overrides.overridden(self.obj, self.scene, own, self._given)
        return {name: value for name, value in settings.items() if name not in unused}

    def _read_matrices(self) -> Floats:
        now = members.shown_by(self.obj, self._depsgraph, Looks(self.obj, None), not self.keeps_own_geometry)
        if len(now) != len(self._usable) or not np.isfinite(now.matrices[self._usable]).all():
            when = f"at frame {self.scene.frame_current}"
            raise refusal(self.obj, f"changes its number of instances {when}, so their animation cannot be followed")
        return now.matrices[self._usable]

    def crowd(self, still: bool, at_rest: bool) -> Job[tuple[Crowd, Figures]]:
        """`still` and `at_rest` are as for a single body."""
        shown = self.instances.matrices[self.members.instances]
        placed = shown @ self.members.fits
        turns = yield from _rotations(placed[:, :3, :3])
        stretches = turns.transpose(0, 2, 1) @ placed[:, :3, :3]
        made, shape_numbers, scales = yield from self._shapes(stretches * self.unit)
        pose: tuple[Any, Any] = placed[:, :3, 3] * self.unit, quaternions.from_matrices(turns)
        bodies = partial(Crowd, made, shape_numbers=shape_numbers, scales=scales, name=self.obj.name)
        target: Track | Crowd | None = self._own.target()
        settings = self._settings(still, at_rest)
        if self._matrices and not still:
            tracks = yield from self._tracks(stretches)
            is_held = settings["animated"] or np.nan_to_num(np.array(settings["release_frame"], float)).any()
            pose, target = (tracks, target) if is_held else (pose, target or bodies(*tracks))
        crowd = bodies(*pose, fracture=self._fracture, target=target, **settings)
        into_body = np.tile(np.eye(4), (self.count, 1, 1))
        into_body[:, :3, :3] = turns.transpose(0, 2, 1)
        shown[:, :3, 3] -= placed[:, :3, 3]
        looks = self.looks.copies, self.instances.look_numbers[self.members.instances], self.members.parts
        return crowd, Figures(*looks, np.arange(self.count), into_body @ shown, self._attributes)

    def _shapes(self, stretches: Floats) -> Job[tuple[list[Shape], Indices, Floats]]:
        """One for each surface and each set of proportions, as large as the largest of its bodies."""
        sizes = abs(stretches).max(axis=(1, 2))
        proportions = np.rint(stretches / sizes[:, None, None] / PROPORTIONS).astype(np.int64).reshape(-1, 9)
        keys = np.column_stack((self.members.surface_numbers, proportions))
        numbers = np.unique(keys.view(f"V{keys.strides[0]}").ravel(), return_inverse=True)[1]
        made: list[Shape] = []
        scales, groups = np.empty(self.count), indices_by_label(numbers)
        shapes.make_room_for(len(groups), beside_the_last=True)
        for alike in groups:
            yield Progress("Making shapes", len(made) / len(groups), holds_scene=True)
            largest, stretch = sizes[alike].max(), proportions[alike[0]].reshape(3, 3) * PROPORTIONS
            scales[alike] = np.where(sizes[alike] > largest * (1 - PROPORTIONS), 1, sizes[alike] / largest)
            made.append(shapes.shape_from(self.obj, self.members.surfaces[keys[alike[0], 0]], stretch * largest))
        return made, numbers, scales

    def _tracks(self, stretches: Floats) -> Job[tuple[Keyed, Keyed]]:
        frames, matrices = self._matrices.arrays()
        positions, rotations, unstretch, is_resized = [], [], np.linalg.inv(stretches), False
        for sample in matrices:
            placed = sample[self.members.instances] @ self.members.fits
            is_resized |= poses.differs(np.linalg.det(placed[:, :3, :3] @ unstretch), np.ones(1))
            positions.append(placed[:, :3, 3] * self.unit)
            rotations.append(quaternions.from_matrices((yield from _rotations(placed[:, :3, :3] @ unstretch))))
        self.notes += ["Instances keep the size that they have at the start frame"] * is_resized
        return Keyed(frames, np.array(positions)), Keyed(frames, np.array(rotations))


def _rotations(linear: Floats) -> Job[Floats]:
    found = []
    for begin in range(0, len(linear), POSES_AT_ONCE):
        yield Progress("Reading poses", begin / len(linear), holds_scene=True)
        found.append(poses.nearest_rotations(linear[begin : begin + POSES_AT_ONCE]))
    return np.concatenate(found)
