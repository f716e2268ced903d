"""Lands a baked body with another side up, by turning its whole take through a symmetry."""

from collections.abc import Sequence
from math import degrees

import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ..core import Shape
from ..core.inputs.checks import Floats
from ..core.math import quaternions
from ..core.symmetries import symmetries_of
from . import curves, player, takeover, units
from .channels import SCALE_PATHS, Channels, channel_names, orientation
from .findings import refusal
from .live import restored_afterwards
from .reading import placement, poses, shapes
from .reading.timeline import Series
from .takeover import authorship, starts, trail
from .takeover.authorship import Keys
from .takeover.playback import Slot, baked_slot, is_posed_by_bake, is_sole_user
from .writing import turning

MOST_TILT = np.radians(20)  # from upright, at which a side still counts as up: a die may lie on a slope
AXES = {f"{sign}{'XYZ'[i]}": np.eye(3)[i] * int(f"{sign}1") for i in range(3) for sign in "+-"}


def land(obj: Object, scene: Scene, direction: Sequence[float]) -> str:
    """The direction is in the object's own axes. Returns a summary."""
    up = np.array(direction)
    if not (np.isfinite(up).all() and up.any()):
        raise refusal(obj, "needs a direction to have up: this one has no length")
    keys = _keys_to_land(obj, scene)
    shape, stretch = _shape(obj, scene)
    with starts.sighting_kept(), trail.unwatched(), restored_afterwards(scene):
        scene.frame_set(scene.frame_end)  # its parent may move
        upward = _upward(obj, scene, keys)
    symmetries = symmetries_of(shape)
    turn, tilt = symmetries.nearest(_unit(stretch @ up), upward)
    if tilt > MOST_TILT and symmetries.is_trivial:
        raise refusal(obj, "has no symmetry of its shape and inertia, so it cannot land on another side")
    if tilt > MOST_TILT:
        raise refusal(obj, f"has no symmetry that brings that side up: it would end {degrees(tilt):.0f}° from upright")
    _turn(obj, scene, keys, shape, turn)
    return f'"{obj.name}" ends with that side up' + f", {degrees(tilt):.0f}° from upright" * (degrees(tilt) >= 1)


def reset(obj: Object, scene: Scene) -> str:
    if obj.koma_landing.is_turned and baked_slot(obj):
        back = quaternions.inverse(np.array(obj.koma_landing.turn))
        _turn(obj, scene, _checked_keys(obj, scene), _shape(obj, scene)[0], back)
    obj.property_unset("koma_landing")
    return f'"{obj.name}" lands as it was simulated'


def sides(obj: Object, scene: Scene, shape: Shape) -> list[tuple[str, tuple[float, ...]]]:
    """Those that can be had, as labels and values for `up`: the object's axes, and then any others by number."""
    stretch, symmetries = poses.split([obj])[2][0], symmetries_of(shape)
    upward = _upward(obj, scene, _keys_to_land(obj, scene))
    found = {
        name: axis for name, axis in AXES.items() if symmetries.nearest(_unit(stretch @ axis), upward)[1] <= MOST_TILT
    }
    offered = [_unit(stretch @ axis) for axis in found.values()]
    others = []
    for side in sorted(symmetries.images(upward), key=lambda side: (-side[::-1]).round(2).tolist()):
        if all(side @ other < np.cos(MOST_TILT) for other in offered):
            offered.append(side)
            others.append(_unit(np.linalg.solve(stretch, side)))
    found |= {f"Side {number}": side for number, side in enumerate(others, 1)}
    return [(name, tuple(side.tolist())) for name, side in found.items()] if len(found) > 1 else []


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))


def _shape(obj: Object, scene: Scene) -> tuple[Shape, Floats]:
    """At the size with which it ends."""
    with starts.sighting_kept(), trail.unwatched(), restored_afterwards(scene):
        scene.frame_set(scene.frame_end)
        surface, stretch = shapes.ingredients(obj, takeover.view_layer_of(scene).depsgraph)
    return shapes.shape_from(obj, surface, stretch), stretch


def _keys_to_land(obj: Object, scene: Scene) -> Keys:
    if name := turning.one_way_setting(obj):
        raise refusal(obj, f"has a {name.replace('_', ' ')}, so it matters which way round it is")
    return _checked_keys(obj, scene)


def _checked_keys(obj: Object, scene: Scene) -> Keys:
    slot = baked_slot(obj)
    if not (slot and is_posed_by_bake(obj)):
        raise refusal(obj, "has no baked keys of its own to turn: make it Active and press Bake")
    if player.shown(obj):
        raise refusal(obj, "plays instances or pieces, which cannot be turned")
    takeover.check_can_give_back([obj])
    start = Channels.before_bake(obj)
    keys = authorship.written(slot, start)
    is_as_baked = start.mode == obj.rotation_mode and starts.start_of(obj, scene) == start
    if not (is_as_baked and list(keys) == channel_names(start.mode) and authorship.has_pose_as_written(slot, keys)):
        raise refusal(obj, "has been moved or keyed since it was baked: bake again first")
    for child in obj.children_recursive:
        if _would_be_missed(child, scene):
            raise refusal(obj, f'carries "{child.name}", which takes part and would turn with it: unparent that')
    return keys


def _would_be_missed(child: Object, scene: Scene) -> bool:
    is_field = child.field and child.field.type != "NONE"
    if child.koma.role in ("ACTIVE", "PASSIVE") or child.koma_joint.kind != "NONE" or is_field:
        return True
    return child.type == "EMPTY" and any(other.koma_joint.anchor == child for other in scene.objects)


def _upward(obj: Object, scene: Scene, keys: Keys) -> Floats:
    """Against gravity, in the body's axes at the last frame. Its parent is taken as it stands."""
    now = Channels.of(obj)
    last = [float(np.interp(scene.frame_end, *keys[name].T)) for name in channel_names(now.mode)[3:]]
    up = -scene.gravity if scene.use_gravity and scene.gravity.length else Vector((0, 0, 1))
    as_it_stands = quaternions.rotate(quaternions.inverse(poses.split([obj])[1][0]), _unit(np.array(up)))
    to_last = orientation(now.mode, last).inverted() @ orientation(now.mode, now.values[3:])
    return _unit(quaternions.rotate(np.array(to_last), as_it_stands))


def _turn(obj: Object, scene: Scene, keys: Keys, shape: Shape, turn: Floats) -> None:
    turn = turn.astype(np.float32).astype(float)  # as it is stored, so that a later bake gives the same keys
    if curves.may_vary(obj, SCALE_PATHS) and turning.shift(shape, turn).any():
        raise refusal(obj, "changes size, and would jump as it does: put its origin at its centre")
    parent = Series(lambda: None, placement.parent_matrix(obj)) if obj.parent else None
    keys = turning.turned(keys, placement.place(obj, 0, parent, units.metres_per_unit(scene)), shape, turn)
    with trail.unwatched():
        slot = _own_slot(obj, scene)
        authorship.write_pose(curves.editable(*slot)[0], slot.record, keys)
        slot.action.update_tag()
        trail.begin(obj, slot)
        landing, start = obj.koma_landing, Channels.before_bake(obj)
        landing.is_turned, landing.turn = True, quaternions.multiply(np.array(landing.turn), turn)
        start.store_in(landing.start)
        start.put_on(obj)  # or a hidden object would keep a pose that is in no record now
        obj.update_tag(refresh={"OBJECT", "TIME"})
        scene.koma.shown_take = ""
        takeover.view_layer_of(scene).update()
    starts.sight(scene)


def _own_slot(obj: Object, scene: Scene) -> Slot:
    """If anything else uses its slot, the scene's bake moves to a copy of the action."""
    slot = Slot(obj.animation_data.action, curves.slot_handle(obj.animation_data))
    if is_sole_user(slot):
        return slot
    copy = slot.action.copy()
    copy.use_fake_user = False
    for other in scene.objects:
        theirs = baked_slot(other)
        if other == obj or (theirs and theirs != slot and theirs.action == slot.action):
            curves.assign(other, copy, curves.slot_handle(other.animation_data))
    return Slot(copy, slot.handle)
