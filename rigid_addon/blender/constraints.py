"""Whether an object's own constraints would overrule the keys of a bake."""

from collections.abc import Iterator, Sequence
from typing import Any

from bpy.types import Object

from . import curves

ONLY_SCALE = ("COPY_SCALE", "LIMIT_SCALE", "MAINTAIN_VOLUME")
NEED_NO_TARGET = ("ACTION", "PIVOT")
SWITCHES = {  # a constraint with all of them off does nothing
    "COPY_LOCATION": [f"use_{axis}" for axis in "xyz"],
    "COPY_ROTATION": [f"use_{axis}" for axis in "xyz"],
    "LIMIT_LOCATION": [f"use_{end}_{axis}" for end in ("min", "max") for axis in "xyz"],
    "LIMIT_ROTATION": [f"use_limit_{axis}" for axis in "xyz"],
}
INHERITED = [f"use_{channel}_{axis}" for channel in ("location", "rotation", "scale") for axis in "xyz"]


def can_move(constraint: Any) -> bool:
    """Whether it may, at any frame. Of an object or of a bone."""
    if getattr(constraint, "target", True) is None and constraint.type not in NEED_NO_TARGET:
        return False
    if constraint.type in ONLY_SCALE and constraint.id_data.parent is None:
        return False
    switches = SWITCHES.get(constraint.type)
    if constraint.enabled and constraint.influence and (not switches or any(getattr(constraint, s) for s in switches)):
        return True
    animated = curves.animated_paths(constraint.id_data)
    return bool(animated) and any(path.startswith(constraint.path_from_id()) for path in animated)


def overruling(obj: Object, frames: Sequence[float]) -> Iterator[Any]:
    """Those that act in these frames. A plain Child Of is no more than a parent, for which a bake makes up."""
    for constraint in filter(can_move, obj.constraints):
        is_parent = constraint.type == "CHILD_OF" and all(getattr(constraint, name) for name in INHERITED)
        if not _influences(constraint, frames) <= ({0, 1} if is_parent else {0}):
            yield constraint


def _influences(constraint: Any, frames: Sequence[float]) -> set[float]:
    """Those that it has in these frames. What a driver or an NLA strip does is not known, and counts as a half."""
    paths = {constraint.path_from_id(name) for name in ("influence", "enabled", "mute")}
    if any(curve.data_path in paths for curve in curves.beside_the_action(constraint.id_data)):
        return {0.5}
    influence, enabled, mute = (curves.keying(constraint, name) for name in ("influence", "enabled", "mute"))

    def at(frame: float) -> float:
        is_on = enabled[0].evaluate(frame) if enabled else not mute[0].evaluate(frame) if mute else constraint.enabled
        return min(max(influence[0].evaluate(frame) if influence else constraint.influence, 0), 1) if is_on else 0

    return set(map(at, frames if influence or enabled or mute else frames[:1]))
