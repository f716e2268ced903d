"""Whether the scene has changed since its bake, by a fingerprint of everything that the bake read.

The fingerprint does not depend on the current frame, the selection or the bake itself. Each object's share is
remembered until Blender reports a change to it, so that checking a large scene after a click is quick.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import ID, Armature, Collection, Curve, Key, Lattice, Mesh, MetaBall, NodeTree, Object, Scene

from . import attributes, curves, takeover
from .channels import POSE_PATHS, SCALE_PATHS, channel_names
from .dependencies import node_inputs, targets
from .jobs import Job, Progress, finish
from .player import own_collection, own_modifiers
from .settings.body import KomaBody
from .settings.joint import AXES, KomaJoint
from .takeover.authorship import Edits
from .takeover.playback import own_playback
from .takeover.starts import start_of

FIXED_TRANSFORMS = (*sorted(SCALE_PATHS), "delta_location", "delta_rotation_euler", "delta_rotation_quaternion")
SCENE_SETTINGS = (
    *("frame_start", "frame_end", "render.fps", "render.fps_base", "gravity", "use_gravity", "koma.time_scale"),
    *("unit_settings.system", "unit_settings.scale_length"),
)
BOOKKEEPING = {  # settings that change no motion
    *(field.identifier for field in ID.bl_rna.properties),
    *("texspace_location", "texspace_size", "hide", "select"),
    *("select_control_point", "select_left_handle", "select_right_handle"),
}
# Since 1.0.0. At their defaults they are left out, so that its bakes stay fresh.
ADDED = {
    "koma": (
        *("surface", "bodies", "animated", "target", "follow_position", "follow_rotation", "surface_velocity"),
        *("lock_location", "lock_rotation", "use_modifiers"),
    ),
    "koma_joint": ("enabled", "follows_empty"),
}
SCALARS = int | float | str | None
BONE_POSE = sorted({*POSE_PATHS, "rotation_mode", "scale"})

_known: dict[int, bytes] = {}  # digests by session_uid


def forget(block: ID | None = None) -> None:
    if block is None:
        _known.clear()
    else:
        _known.pop(block.session_uid, None)


def is_stale(scene: Scene) -> bool:
    return finish(checking(scene))


def checking(scene: Scene) -> Job[bool]:
    """`is_stale` as a job."""
    baked = scene.koma.report.fingerprint
    return bool(baked) and not (yield from still_has(scene, baked))


def still_has(scene: Scene, earlier: str, step_size: float | None = None) -> Job[bool]:
    return earlier == (yield from _fingerprint(scene, step_size or scene.koma.step_size))


def fingerprint(scene: Scene, step_size: float | None = None) -> Job[str]:
    forget()
    return (yield from _fingerprint(scene, step_size or scene.koma.step_size))


def _fingerprint(scene: Scene, step_size: float) -> Job[str]:
    waiting: list[ID] = [obj for obj in takeover.view_layer_of(scene).objects if _takes_part(obj)]
    digests: dict[ID, bytes] = {}
    while waiting:
        yield Progress("Noting the scene", len(digests) / (len(digests) + len(waiting)), holds_scene=True)
        block = waiting.pop()
        with suppress(ReferenceError):  # a script has deleted it meanwhile
            if block not in digests:
                if block.session_uid not in _known:
                    _known[block.session_uid] = _digest(_description(block, scene))
                digests[block] = _known[block.session_uid]
                waiting.extend(_sources(block))
    return _digest([float(np.float32(step_size)), *_description(scene, scene), *sorted(digests.values())]).hex()


def _digest(parts: Any) -> bytes:
    return hashlib.sha1(repr(list(parts)).encode()).digest()


def _takes_part(obj: Object) -> bool:
    return obj.koma.role != "NONE" or obj.koma_joint.kind != "NONE" or bool(obj.field and obj.field.type != "NONE")


def _sources(block: ID) -> Iterator[ID]:
    """What else decides how it moves and what shape it has."""
    if isinstance(block, Object):
        yield from filter(None, (block.parent, block.data, own_collection(block), block.koma_joint.anchor))
        yield from filter(None, [block.koma.target])
        if block.koma.bodies == "POUR" and block.koma.pour.collection:
            yield block.koma.pour.collection
        if block.koma.fracture.pattern != "NONE" and block.koma.fracture.zone:
            yield block.koma.fracture.zone
        bones = block.pose.bones if block.pose else ()
        for part in (*own_modifiers(block), *block.constraints, *(c for bone in bones for c in bone.constraints)):
            yield from targets(part)
    elif isinstance(block, Collection):
        yield from block.all_objects
    elif isinstance(block, NodeTree):
        yield from (target for node in block.nodes for part in (node, *node.inputs) for target in targets(part))
    elif isinstance(block, Curve):
        yield from filter(None, (block.bevel_object, block.taper_object))
    if getattr(block, "shape_keys", None):
        yield block.shape_keys
    if getattr(block, "animation_data", None):
        variables = (variable for curve in block.animation_data.drivers for variable in curve.driver.variables)
        yield from (target.id for v in variables for target in v.targets if isinstance(target.id, Object))


def _description(block: ID, scene: Scene) -> Iterator[Any]:
    own = []
    if getattr(block, "animation_data", None):
        playing = curves.in_slot(*own_playback(block)[:2]) if isinstance(block, Object) else curves.playing(block)
        own = [*playing, *curves.beside_the_action(block)]
        yield from ((curves.digest(curve), curve.driver and curve.driver.expression) for curve in own)
        yield from ((strip.frame_start, strip.frame_end, strip.mute) for strip in curves.strips(block))
    animated = {curve.data_path for curve in own}
    if isinstance(block, Object):
        yield from _object_description(block, scene, animated)
    elif isinstance(block, Scene):
        yield [_plain(block.path_resolve(path)) for path in SCENE_SETTINGS if path not in animated]
        yield _settings(block.koma.weights, animated), _plain(block.koma.field_collection)
        yield from (name for name in ("fields_in_scene_units", "fields_wake") if getattr(block.koma, name))
    else:
        yield from _data_description(block, animated)


def _data_description(block: ID, animated: set[str]) -> Iterator[Any]:
    if isinstance(block, Mesh):
        yield _numbers(block.vertices, "co", 3, np.float32), _numbers(block.loops, "vertex_index", 1, np.int32)
        yield from _shading(block)
        given = (each for each in attributes.users_own(block) if each.name.startswith("koma_"))
        yield from ((each.name, hashlib.sha1(attributes.read(each).values.tobytes()).digest()) for each in given)
    elif isinstance(block, Armature):
        yield [
            (_plain(bone.matrix_local), bone.length, bone.use_deform, bone.parent and bone.parent.name)
            for bone in block.bones
        ]
    elif isinstance(block, Curve | Lattice | MetaBall):
        yield [_settings(struct, animated) for struct in (block, *_control_points(block))]
    elif isinstance(block, Key):
        yield [(_settings(key, animated), _numbers(key.data, "co", 3, np.float32)) for key in block.key_blocks]
    elif isinstance(block, NodeTree):
        sockets = (socket for node in block.nodes for socket in node.inputs)
        yield [(socket.is_linked, animated or _plain(getattr(socket, "default_value", 0))) for socket in sockets]


def _shading(mesh: Mesh) -> Iterator[bytes]:
    """Nothing for a mesh that is shaded flat."""
    if mesh.has_custom_normals:
        yield _numbers(mesh.corner_normals, "vector", 3, np.float32)
    elif mesh.normals_domain != "FACE":
        yield _numbers(mesh.polygons, "use_smooth", 1, bool) + _numbers(mesh.edges, "use_edge_sharp", 1, bool)


def _control_points(block: Curve | Lattice | MetaBall) -> Iterator[Any]:
    if isinstance(block, Curve):
        for spline in block.splines:
            yield from (spline, *spline.points, *spline.bezier_points)
    else:
        yield from block.points if isinstance(block, Lattice) else block.elements


def _object_description(obj: Object, scene: Scene, animated: set[str]) -> Iterator[Any]:
    start = start_of(obj, scene)
    yield [value for (path, _), value in zip(channel_names(start.mode), start.values) if path not in animated]
    yield [getattr(obj, path)[:] for path in FIXED_TRANSFORMS if path not in animated]
    if edits := Edits.on(obj):
        yield sorted(edits.deleted), [curves.digest(curve) for curve in (*edits.whole.values(), *edits.pose_curves())]
    yield obj.parent and (obj.parent_bone, _plain(obj.matrix_parent_inverse))
    yield from _added_settings(obj, animated)
    structs = [obj.koma, *own_modifiers(obj), *obj.constraints]
    if obj.koma.bodies == "POUR":
        structs.append(obj.koma.pour)
    if obj.koma.fracture.pattern != "NONE":
        structs.append(obj.koma.fracture)
        yield _plain(obj.koma.fracture.inner_material)
    if obj.field and obj.field.type != "NONE":
        structs.append(obj.field)
        yield obj.hide_viewport and "hide_viewport" not in animated
    for bone in obj.pose.bones if obj.pose else ():
        structs += bone.constraints
        yield [_plain(getattr(bone, path)) for path in BONE_POSE if bone.path_from_id(path) not in animated]
    if obj.type == "MESH" and obj.vertex_groups and own_modifiers(obj):
        yield obj.vertex_groups.keys(), [[(g.group, g.weight) for g in vertex.groups] for vertex in obj.data.vertices]
    joint = obj.koma_joint
    if joint.kind != "NONE":
        structs += [joint, *(getattr(joint, axis) for axis in AXES)]
        yield _plain(joint.body_a), _plain(joint.body_b)
    yield [_settings(struct, animated) for struct in structs]
    if not any(path.startswith("modifiers") for path in animated):
        yield [_plain(value) for modifier in own_modifiers(obj) for value in node_inputs(modifier)]


def _added_settings(obj: Object, animated: set[str]) -> Iterator[tuple[str, Any]]:
    for group, names in ADDED.items():
        settings = getattr(obj, group)
        for name in names:
            if settings.is_property_set(name) and f"{group}.{name}" not in animated:
                field, value = settings.bl_rna.properties[name], _plain(getattr(settings, name))
                if any(value) if isinstance(value, list) else value != getattr(field, "default", None):
                    yield name, value


def _settings(struct: Any, animated: set[str]) -> list[Any]:
    group = "koma" if isinstance(struct, KomaBody) else "koma_joint" if isinstance(struct, KomaJoint) else ""
    skipped = BOOKKEEPING.union(ADDED.get(group, ()))
    settings = (setting for setting in curves.plain_settings(struct) if setting[0] not in skipped)
    return [_plain(value) for name, value in settings if not (animated and struct.path_from_id(name) in animated)]


def _plain(value: Any) -> Any:
    """A form whose text is the same in every session."""
    if isinstance(value, SCALARS):
        return value
    if isinstance(value, ID):
        return value.name
    if isinstance(value, set):
        return sorted(value)
    return [_plain(item) for item in value] if hasattr(value, "__len__") else None


def _numbers(collection: Any, attribute: str, width: int, kind: type) -> bytes:
    values: np.ndarray = np.empty(width * len(collection), kind)
    collection.foreach_get(attribute, values)
    return hashlib.sha1(values.tobytes()).digest()
