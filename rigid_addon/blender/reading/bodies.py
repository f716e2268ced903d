"""Objects -> bodies."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core import Body, Fracture, Keyed, Track
from ...core.inputs.checks import Floats
from ...core.limits import LEAST_GROWTH
from .. import units
from ..channels import POSE_PATHS, SCALE_PATHS
from ..constraints import can_move
from ..curves import animated_paths, may_vary
from ..dependencies import Changes
from ..findings import refusal
from . import placement, poses, shapes
from .meshes import STAND_IN, Surface, Surfaces
from .settings import SettingsReader
from .timeline import SAMPLES_PER_FRAME, Series, Timeline

MAX_DEFORMED_VERTICES = 50_000_000  # vertices x samples of one deforming body: 24 bytes each
KEYS_SET_ASIDE = "Their own location and rotation keys are set aside (to follow them, set Start to On Release)"
NO_FACES = "Collide with nothing, having no faces"
TAKEN_AS_RIGID = "Active bodies that change shape collide as they are at the start frame"
RESIZED = "Active bodies that change size once they are free collide at the size that they had then"


class BodyReader:
    """Made at the start frame. `watch` asks the timeline for what is animated, and `body` uses the samples."""

    def __init__(self, obj: Object, is_active: bool, surface: Surface, pose: Sequence[Floats], scene: Scene) -> None:
        self.obj, self.is_active, self.surface, self.scene = obj, is_active, surface, scene
        self.position, self.rotation, self.stretch = pose
        self.unit = units.metres_per_unit(scene)
        self.matrices: Series | None = None
        self.vertices: Series | None = None
        self.parent: Series | None = None
        self.rides = False  # on another active body
        self._mirrorings: Series | None = None
        self.fracture: Fracture | None = None
        self.notes: list[str] = []
        self.settings = SettingsReader(obj, is_active, scene)

    def watch(self, timeline: Timeline, changes: Changes, surfaces: Surfaces, parts: Sequence[Object]) -> None:
        obj = self.obj
        self.settings.watch(timeline, changes)
        deforms = changes.deforms(obj) or any(changes.deforms(part) or changes.moves_itself(part) for part in parts)
        deforms = deforms and self.surface is not STAND_IN
        if self.is_active:
            self._watch_active(timeline, changes, deforms)
            return
        if not (deforms or changes.moves(obj)):
            return
        frames = self._deformation_frames(timeline) if deforms else timeline.every_frame()
        self.matrices = timeline.watch(partial(poses.matrix_of, obj), frames)
        if deforms:
            self.vertices = timeline.watch(partial(self._read_vertices, surfaces, parts), frames, self.surface.vertices)

    def _watch_active(self, timeline: Timeline, changes: Changes, deforms: bool) -> None:
        obj, settings, release = self.obj, self.settings, self.settings.start()["release_frame"]
        is_constrained = any(map(can_move, obj.constraints))  # which, until it is free, is as good as a parent
        if obj.parent or is_constrained:
            is_moved = not self.rides and (is_constrained or changes.is_carried(obj))
            self.parent = timeline.watch_if(is_moved, partial(placement.parent_matrix, obj))
        frames = frozenset[float]() if release is None else timeline.until_release(min(release, timeline.last))
        if settings.may_be_animated:
            frames = timeline.with_leads()
        elif settings.follows_itself or may_grow(obj):
            frames |= timeline.every_frame()
        if frames and changes.moves(obj):
            self.matrices = timeline.watch(partial(poses.matrix_of, obj), frames)
            self._mirrorings = timeline.watch(partial(poses.mirroring, obj), frames) if may_grow(obj) else None
        elif not (_may_be_held(obj) or POSE_PATHS.isdisjoint(animated_paths(obj))):
            self.notes.append(KEYS_SET_ASIDE)
        if deforms:
            self.notes.append(TAKEN_AS_RIGID)
        elif _is_resized(obj) and not _may_be_held(obj):
            self.notes.append(RESIZED)

    def _deformation_frames(self, timeline: Timeline) -> frozenset[float]:
        count = len(self.surface.vertices) * timeline.last
        if count > MAX_DEFORMED_VERTICES:
            limit = f"{MAX_DEFORMED_VERTICES:,}"
            raise refusal(self.obj, f"deforms with {count:,} vertices × frames, and the limit is {limit}: use a proxy")
        return timeline.every_frame(SAMPLES_PER_FRAME if count * SAMPLES_PER_FRAME <= MAX_DEFORMED_VERTICES else 1)

    def _read_vertices(self, surfaces: Surfaces, parts: Sequence[Object]) -> np.ndarray:
        surface = surfaces.of_body(self.obj, parts)
        when = f"at frame {self.scene.frame_current}"
        if surface.vertices.shape != self.surface.vertices.shape:
            raise refusal(self.obj, f"changes its number of vertices {when}, so its motion cannot be followed")
        if surface.problem:
            raise refusal(self.obj, f"{surface.problem} {when}")
        return surface.vertices

    def body(self, still: bool, at_rest: bool) -> Body:
        """A `still` body is free from the start; one `at_rest` has no start velocity either."""
        settings = self.settings.values(still, at_rest)
        if not still:
            settings |= self.settings.start() | {"target": self.settings.target()}
            settings |= self._own_motion(settings) if self.is_active else self.motion()
        if np.linalg.det(self.stretch) == 0:
            raise refusal(self.obj, "has zero scale on an axis as it is released")
        if self.surface is STAND_IN:
            self.notes += [NO_FACES] * bool(settings["groups"])
            settings["groups"] = 0
        if (belt := settings.get("surface_velocity")) is not None:
            signs = np.sign(self.stretch.diagonal())  # of the object's axes along the body's, which are never mirrored
            is_keyed = isinstance(belt, Keyed)
            settings["surface_velocity"] = Keyed(belt.frames, belt.values * signs) if is_keyed else belt * signs + 0.0
        return Body(
            shapes.shape_from(self.obj, self.surface, self.stretch * self.unit),
            self.position * self.unit,
            self.rotation,
            name=self.obj.name,
            passive=not self.is_active,
            fracture=self.fracture,
            **settings,
        )

    def _own_motion(self, settings: dict[str, Any]) -> dict[str, Any]:
        """What an active body's own animation is to it. It takes the size that it has when it is released."""
        if self.matrices is None:
            return {}
        is_held = settings["release_frame"] is not None or bool(settings["animated"])
        grows = is_held and _is_resized(self.obj)
        upright = self.stretch
        if grows:  # a scale of zero at the start does not tell whether it is mirrored
            upright = Keyed(*self._mirrorings.arrays()).held_at(_first_release(settings))
        track, stretches = poses.follow(self.obj, self.matrices, upright, self.unit)
        motion: dict[str, Any] = {"target": track} if self.settings.follows_itself else {}
        if is_held and (grows or not poses.stands_still(track)):
            motion["track"] = _straight_before_releases(track, settings["animated"])
        if grows:
            last = min(int(track.frames.searchsorted(_first_release(settings))), len(stretches) - 1)
            largest = np.abs(stretches[last]).max() or 1.0
            self.stretch = (stretches[last] / largest).round(6) * float(f"{largest:.6g}")
            self.notes += [RESIZED] * poses.differs(stretches[last:], stretches[last])
            sizes = np.linalg.svd(stretches[: last + 1] @ np.linalg.pinv(self.stretch), compute_uv=False)[:, -1]
            motion["growth"] = Keyed(track.frames[: last + 1], np.append(sizes[:-1].clip(LEAST_GROWTH, 1), 1))
        return motion

    def motion(self) -> dict[str, Any]:
        """A passive body's track and deformation, if it has them."""
        animation: dict[str, Any] = {}
        if self.matrices is None:
            return animation
        track, stretches = poses.follow(self.obj, self.matrices, self.stretch, self.unit)
        if not poses.stands_still(track):
            animation["track"] = track
        if self.vertices or poses.differs(stretches, self.stretch):
            vertices = self.vertices.arrays()[1] if self.vertices else self.surface.vertices
            deformed = vertices @ stretches.transpose(0, 2, 1) * self.unit
            if poses.differs(deformed, deformed[0]):
                animation["deformation"] = Keyed(track.frames, deformed)
        return animation


def _straight_before_releases(track: Track, animated: bool | Keyed) -> Track:
    """As in Blender, the switch lets go with the mean velocity of the last frame, which eased keys need."""
    if not isinstance(animated, Keyed):
        return track
    releases = animated.frames[1:][np.diff(animated.values) < 0]
    kept = (track.frames % 1 == 0) | ~np.isin(np.ceil(track.frames), releases)
    return Track(track.frames[kept], track.positions[kept], track.rotations[kept])


def _may_be_held(obj: Object) -> bool:
    """Whether an active body may be on its own animation for a time."""
    return obj.koma.start in ("RELEASE", "APPEAR") or obj.koma.animated or "koma.animated" in animated_paths(obj)


def may_grow(obj: Object) -> bool:
    """Whether an active body's size at the start may not be the one with which it is released."""
    return _may_be_held(obj) and _is_resized(obj)


def _is_resized(obj: Object) -> bool:
    return not SCALE_PATHS.isdisjoint(animated_paths(obj)) and may_vary(obj, SCALE_PATHS)


def _first_release(settings: dict[str, Any]) -> float:
    """In frames, or infinity for never."""
    release, animated = settings["release_frame"] or 0, settings["animated"]
    if not isinstance(animated, Keyed):
        return np.inf if animated else release
    return float(animated.frames[(animated.frames >= release) & (animated.values == 0)].min(initial=np.inf))
