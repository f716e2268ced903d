"""An object's settings, keyed or not, as the core takes them for a single body, a crowd or a pour."""

from functools import partial
from typing import Any

from bpy.types import Object, Scene

from ...core import Keyed, Track
from ...core.crowd import FOLLOWING, SWITCHES
from .. import units
from ..curves import animated_paths
from ..dependencies import Changes
from ..findings import refusal
from ..roles import ancestors
from . import poses
from .timeline import Series, Timeline

MATERIAL = ("friction", "restitution", "rolling_friction", "linear_damping", "angular_damping", "glue", "groups")
STEERING = ("animated", *FOLLOWING)  # of active bodies
MOVING = ("surface_velocity", *STEERING)  # none of which applies while animation is held


class SettingsReader:
    """Made at the start frame. What is keyed or driven is known once the timeline has been played."""

    def __init__(self, obj: Object, is_active: bool, scene: Scene) -> None:
        self.obj, self._is_active, self._scene, self._unit = obj, is_active, scene, units.metres_per_unit(scene)
        self._keyed = {path.removeprefix("koma.") for path in animated_paths(obj) if path.startswith("koma.")}
        self._series: dict[str, Series] = {}
        self._target = obj.koma.target if obj.koma.target != obj and self._may_be_on(*FOLLOWING) else None
        self._target_matrices: Series | None = None

    @property
    def may_be_animated(self) -> bool:
        return self._may_be_on("animated")

    @property
    def follows_itself(self) -> bool:
        return self._target is None and self._may_be_on(*FOLLOWING)

    def _may_be_on(self, *names: str) -> bool:
        return self._is_active and any(name in self._keyed or getattr(self.obj.koma, name) for name in names)

    def watch(self, timeline: Timeline, changes: Changes) -> None:
        for name in self._keyed.intersection(MATERIAL + MOVING):
            frames = timeline.every_frame(1) if name in SWITCHES else timeline.every_frame()
            self._series[name] = timeline.watch(partial(self._read, name), frames)
        if (target := self._target) and timeline.last:
            if leader := next((each for each in (target, *ancestors(target)) if each.koma.role == "ACTIVE"), None):
                cause = f'has a target that the simulation moves, "{leader.name}": join them with a spring instead'
                raise refusal(self.obj, cause)
            self._target_matrices = timeline.watch_if(changes.moves(target), partial(poses.matrix_of, target))

    def _read(self, name: str) -> Any:
        value = getattr(self.obj.koma, name)
        if name == "groups":
            return sum(1 << group for group, is_member in enumerate(value[:]) if is_member)
        return [speed * self._unit for speed in value] if name == "surface_velocity" else value

    def _value(self, name: str) -> Any:
        value = self._series[name].setting() if name in self._series else self._read(name)
        if name == "animated" and isinstance(value, Keyed):  # a frame's pose comes of the time before it
            return Keyed(value.frames - 1, value.values)
        return int(value) if name == "groups" and not isinstance(value, Keyed) else value

    def values(self, still: bool, at_rest: bool) -> dict[str, Any]:
        """A `still` body has nothing that would keep it moving, and one `at_rest` has no start velocity either."""
        settings = self.obj.koma
        names = MATERIAL if still else MATERIAL + (MOVING if self._is_active else ("surface_velocity",))
        values = {name: self._value(name) for name in names}
        values["density"], values["locks"] = settings.density, (*settings.lock_location, *settings.lock_rotation)
        values["mass"] = settings.mass * units.kilograms_per_unit(self._scene) if settings.use_mass else None
        if self._is_active and not at_rest:
            values["linear_velocity"] = [speed * self._unit for speed in settings.linear_velocity]
            values["angular_velocity"] = settings.angular_velocity[:]
        return values

    def start(self) -> dict[str, Any]:
        """Of the ways to start, a passive body has only Appear."""
        settings = self.obj.koma
        start = settings.start if self._is_active or settings.start == "APPEAR" else "AT_ONCE"
        release = max(settings.release_frame - self._scene.frame_start, 0) if start in ("RELEASE", "APPEAR") else None
        return {"release_frame": release, "waits_for_hit": start == "WHEN_HIT", "appears": start == "APPEAR"}

    def target(self) -> Track | None:
        if not (self._target and self._target_matrices):
            return None
        return poses.follow(self._target, self._target_matrices, poses.mirroring(self._target), self._unit)[0]
