"""Objects -> bodies."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core import Body, Fracture, Keyed
from ...core.inputs.checks import Floats
from .. import units
from ..channels import POSE_PATHS, SCALE_PATHS
from ..curves import animated_paths, may_vary
from ..dependencies import Changes
from ..findings import refusal
from . import placement, poses, shapes
from .meshes import Surface, Surfaces
from .timeline import SAMPLES_PER_FRAME, Series, Timeline

MAX_DEFORMED_VERTICES = 50_000_000  # vertices x samples of one deforming body: 24 bytes each
KEYS_SET_ASIDE = "Their own location and rotation keys are set aside (to follow them, set Start to On Release)"
TAKEN_AS_RIGID = "Active bodies that change shape or size collide as they are at the start frame"


class BodyReader:
    """Made at the start frame. `watch` asks the timeline for what is animated, and `body` uses the samples."""

    def __init__(self, obj: Object, is_active: bool, surface: Surface, pose: Sequence[Floats], scene: Scene) -> None:
        self.obj, self.is_active, self.surface, self.scene = obj, is_active, surface, scene
        self.position, self.rotation, self.stretch = pose
        self.unit = units.metres_per_unit(scene)
        self.matrices: Series | None = None
        self.vertices: Series | None = None
        self.parent: Series | None = None
        self.fracture: Fracture | None = None
        self.notes: list[str] = []

    def watch(self, timeline: Timeline, changes: Changes, surfaces: Surfaces, parts: Sequence[Object]) -> None:
        obj = self.obj
        deforms = changes.deforms(obj) or any(changes.deforms(part) or changes.moves_itself(part) for part in parts)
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
        obj, paths = self.obj, animated_paths(self.obj)
        if obj.parent:
            self.parent = timeline.watch_if(changes.is_carried(obj), partial(placement.parent_matrix, obj))
        if (release := start_of(obj, True, self.scene)["release_frame"]) is not None:
            if changes.moves(obj):
                frames = timeline.until_release(min(release, timeline.last))
                self.matrices = timeline.watch(partial(poses.matrix_of, obj), frames)
        elif not POSE_PATHS.isdisjoint(paths):
            self.notes.append(KEYS_SET_ASIDE)
        if deforms or (paths & SCALE_PATHS and may_vary(obj, SCALE_PATHS)):
            self.notes.append(TAKEN_AS_RIGID)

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
        return Body(
            shapes.shape_from(self.obj, self.surface, self.stretch * self.unit),
            self.position * self.unit,
            self.rotation,
            name=self.obj.name,
            passive=not self.is_active,
            fracture=self.fracture,
            **material_of(self.obj, self.is_active and not at_rest, self.scene),
            **({} if still else start_of(self.obj, self.is_active, self.scene) | self.motion()),
        )

    def motion(self) -> dict[str, Any]:
        """The track and the deformation, if it has them."""
        animation: dict[str, Any] = {}
        if self.matrices is None:
            return animation
        track, stretches = poses.follow(self.obj, self.matrices, self.stretch, self.unit)
        if not poses.stands_still(track):
            animation["track"] = track
        if not self.is_active and (self.vertices or poses.differs(stretches, self.stretch)):
            vertices = self.vertices.arrays()[1] if self.vertices else self.surface.vertices
            deformed = vertices @ stretches.transpose(0, 2, 1) * self.unit
            if poses.differs(deformed, deformed[0]):
                animation["deformation"] = Keyed(track.frames, deformed)
        return animation


def material_of(obj: Object, is_thrown: bool, scene: Scene) -> dict[str, Any]:
    """The settings that a single body, a crowd and a pour all have, as the core takes them."""
    settings, unit = obj.koma, units.metres_per_unit(scene)
    names = "density", "friction", "restitution", "rolling_friction", "linear_damping", "angular_damping", "glue"
    material = {name: getattr(settings, name) for name in names}
    material["mass"] = settings.mass * units.kilograms_per_unit(scene) if settings.use_mass else None
    material["groups"] = sum(1 << group for group, is_member in enumerate(settings.groups[:]) if is_member)
    if is_thrown:
        material["linear_velocity"] = [speed * unit for speed in settings.linear_velocity]
        material["angular_velocity"] = settings.angular_velocity[:]
    return material


def start_of(obj: Object, is_active: bool, scene: Scene) -> dict[str, Any]:
    """Of the ways to start, a passive body has only Appear."""
    start = obj.koma.start if is_active or obj.koma.start == "APPEAR" else "AT_ONCE"
    release = max(obj.koma.release_frame - scene.frame_start, 0) if start in ("RELEASE", "APPEAR") else None
    return {"release_frame": release, "waits_for_hit": start == "WHEN_HIT", "appears": start == "APPEAR"}
