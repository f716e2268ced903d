"""The axes that a joint leaves free, with their limits, and what it joins."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..settings.joint import AXES
from .bodies import centre_of
from .strokes import AXIS_COLOURS, Stroke, across, arc, arrow, path

ARM, SPAN = (1, 1, 1, 0.35), (1, 0.85, 0.1, 1)
Limits = tuple[float, float] | None


def joint_strokes(obj: Object, scene: Scene) -> Iterator[Stroke]:
    joint = obj.koma_joint
    here, rotation, scale = obj.matrix_world.decompose()
    if joint.kind in ("ROPE", "ROD") or (joint.kind == "SPRING" and joint.anchor):
        if joint.anchor or joint.body_a:
            end = joint.anchor.matrix_world.translation if joint.anchor else centre_of(joint.body_a, scene)
            yield Stroke("span", SPAN, path(here, end))
        return
    for body in filter(None, (joint.body_a, joint.body_b)):
        yield Stroke("arm", ARM, path(here, centre_of(body, scene)), width=1.0)
    frame, size = Matrix.LocRotScale(here[:], rotation, None), obj.empty_display_size * np.abs(scale[:]).max()
    for index, limits in freedoms(joint).items():
        figure = sliding if index < 3 else turning
        yield Stroke(AXES[index], AXIS_COLOURS[index % 3], figure(np.eye(3)[index % 3], limits, size), frame)


def freedoms(joint: Any) -> dict[int, Limits]:
    """The axes that are not locked, by their place in AXES."""
    if joint.kind == "GENERIC":
        axes = enumerate(getattr(joint, name) for name in AXES)
        return {i: (a.lower, a.upper) if a.mode == "LIMITED" else None for i, a in axes if a.mode != "LOCKED"}
    travel = (joint.lower, joint.upper) if joint.use_limits else None
    turn = (joint.angular_lower, joint.angular_upper) if joint.use_angular_limits else None
    by_kind: dict[str, dict[int, Limits]] = {
        "BALL": dict.fromkeys((3, 4, 5)),
        "HINGE": {5: turn},
        "SLIDER": {0: travel},
        "PISTON": {0: travel, 3: turn},
        "SPRING": dict.fromkeys((0, 1, 2)),
    }
    return by_kind.get(joint.kind, {})


def sliding(axis: np.ndarray, limits: Limits, size: float) -> np.ndarray:
    """Arrows both ways, or a rail with a stop at each end."""
    if limits is None:
        return np.vstack([arrow(np.zeros(3), way * 1.5 * size * axis, 0.25 * size) for way in (-1, 1)])
    ends = np.outer(limits, axis)
    return np.vstack([ends, *(end + arc(axis, 0.2 * size) for end in ends)])


def turning(axis: np.ndarray, limits: Limits, size: float) -> np.ndarray:
    """The axle with a whole circle, or with the sector that is allowed and a short spoke at the starting pose."""
    axle = path(-size * axis, size * axis)
    if limits is None:
        return np.vstack([axle, arc(axis, size)])
    rim, hub = arc(axis, size, *sorted(limits)), np.zeros(3)
    return np.vstack([axle, rim, path(rim[0], hub, rim[-1]), path(hub, 0.6 * size * across(axis)[0])])
