"""An object's location and rotation as its own fields hold them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bpy.types import Object
from mathutils import Euler, Quaternion

POSE_PATHS = frozenset(("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle"))
DELTA_PATHS = frozenset(("delta_location", "delta_rotation_euler", "delta_rotation_quaternion"))
SCALE_PATHS = frozenset(("scale", "delta_scale"))


def rotation_path(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def rotation_width(mode: str) -> int:
    return 3 if rotation_path(mode) == "rotation_euler" else 4


def channel_names(mode: str) -> list[tuple[str, int]]:
    """The data path and index of each number in `Channels.values`."""
    return [("location", i) for i in range(3)] + [(rotation_path(mode), i) for i in range(rotation_width(mode))]


def orientation(mode: Any, rotation: Sequence[float]) -> Quaternion:
    if mode == "QUATERNION":
        return Quaternion(rotation).normalized()
    return Quaternion(rotation[1:], rotation[0]) if mode == "AXIS_ANGLE" else Euler(rotation, mode).to_quaternion()


class Channels(NamedTuple):
    mode: Any  # a value of Object.rotation_mode
    values: tuple[float, ...]  # three of location, then three or four of rotation

    @classmethod
    def of(cls, obj: Object) -> "Channels":
        mode = obj.rotation_mode
        return cls(mode, obj.location[:] + getattr(obj, rotation_path(mode))[:])

    @classmethod
    def before_bake(cls, obj: Object) -> "Channels":
        return cls.stored_in(obj.koma_before_bake)

    @classmethod
    def stored_in(cls, kept: Any) -> "Channels":
        """A property group with the fields of `KomaPose`."""
        return cls(kept.rotation_mode, kept.location[:] + kept.rotation[: rotation_width(kept.rotation_mode)])

    def store_in(self, kept: Any) -> None:
        kept.rotation_mode, kept.location, kept.rotation = self.mode, self.values[:3], (*self.values[3:], 0.0)[:4]

    def by_name(self) -> dict[tuple[str, int], float]:
        return dict(zip(channel_names(self.mode), self.values))

    def put_on(self, obj: Object) -> None:
        """The object keeps its rotation mode: Blender converts the rotation if that is another one."""
        if Channels.of(obj) == self:
            return
        mode = obj.rotation_mode
        obj.rotation_mode = self.mode
        obj.location = self.values[:3]
        setattr(obj, rotation_path(self.mode), self.values[3:])
        obj.rotation_mode = mode
