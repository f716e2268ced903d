"""Which of the bodies that start deactivated Blender wakes at once.

Waking spreads from each body that is awake or animated, along joints and between bounding boxes that overlap.
"""

import numpy as np
from bpy.types import Object

from .conversion import Conversion

BOX_MARGIN = 0.02  # Blender units by which it widens each bounding box


def wake_neighbours(bodies: list[Object], joints: list[Object], conversion: Conversion) -> None:
    asleep = [obj for obj in bodies if obj.koma.role == "ACTIVE" and obj.koma.start == "WHEN_HIT"]
    awake = [obj for obj in bodies if _is_awake(obj, conversion)]
    if not (asleep and awake):
        return
    with conversion.playing():
        conversion.scene.frame_set(conversion.scene.frame_start)
        boxes = {obj: _bounding_box(obj) for obj in asleep + awake}
    asleep.sort(key=lambda obj: boxes[obj][0, 0])
    lows, highs = np.array([boxes[obj] for obj in asleep]).swapaxes(0, 1)
    groups, widest = np.array([obj.koma.groups[:] for obj in asleep]), (highs - lows)[:, 0].max()
    partners = _partners(joints)
    while awake:
        obj = awake.pop()
        low, high = boxes[obj]
        near = slice(*lows[:, 0].searchsorted((low[0] - widest, high[0])))
        touches = ((lows[near] <= high) & (highs[near] >= low)).all(axis=1) & (groups[near] @ obj.koma.groups[:])
        for other in [asleep[near.start + index] for index in np.flatnonzero(touches)] + partners.get(obj, []):
            if other.koma.role == "ACTIVE" and other.koma.start == "WHEN_HIT":
                other.koma.start = "AT_ONCE"
                awake.append(other)


def _is_awake(obj: Object, conversion: Conversion) -> bool:
    if obj.koma.role == "ACTIVE":
        return bool(obj.koma.start != "WHEN_HIT")
    return bool(conversion.values(obj.rigid_body, "kinematic").take(1, mode="clip"))


def _bounding_box(obj: Object) -> np.ndarray:
    """Its lowest and its highest corner, in the world."""
    matrix = np.array(obj.matrix_world)
    corners = np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
    return np.array((corners.min(axis=0) - BOX_MARGIN, corners.max(axis=0) + BOX_MARGIN))


def _partners(joints: list[Object]) -> dict[Object, list[Object]]:
    """Waking does not pass along a joint from a passive body."""
    partners: dict[Object, list[Object]] = {}
    for joint in (obj.koma_joint for obj in joints if obj.koma_joint.enabled):
        for one, other in (joint.body_a, joint.body_b), (joint.body_b, joint.body_a):
            if one.koma.role == "ACTIVE":
                partners.setdefault(one, []).append(other)
    return partners
