"""Kept takes. Keeping one packs the bake's keys away on its objects, and showing one writes them as a bake again.

So nothing that is done to the bake can change a kept take, and an exporter finds only the action that plays.
"""

from collections.abc import Iterable
from itertools import count
from typing import Any
from uuid import uuid4

import bpy
from bpy.types import Action, Object, PropertyGroup, Scene

from . import curves, player, takeover
from .channels import POSE_PATHS, Channels
from .findings import Finding, SceneError, counted, finding
from .jobs import NO_RETURN, PAUSE, Job, all_or_nothing, each
from .takeover import Take, authorship, starts, trail
from .takeover.authorship import TRACE, WRITTEN
from .takeover.playback import RECORDS, Slot, baked_slot, is_posed_by_bake, own_playback


def find(scene: Scene, name: str) -> Any:
    if take := _named(scene, name):
        return take
    raise SceneError(f'There is no take named "{name}"')


def _named(scene: Scene, name: str) -> Any:
    return next((take for take in scene.koma.takes if take.name == name), None)


def _part(obj: Object, uid: str) -> Any:
    return next((part for part in obj.koma_takes if part.take == uid), None)


def _local(objects: Iterable[Object]) -> list[Object]:
    return [obj for obj in objects if obj.is_editable and not obj.override_library]


@all_or_nothing
def keep(scene: Scene, name: str = "") -> Job[str]:
    """Replaces a take of that name. With no name it gets a number. Returns a summary."""
    baked = [obj for obj in _local(scene.objects) if baked_slot(obj) or player.shown(obj)]
    if not baked:
        raise SceneError("There is no bake to keep: press Bake")
    name = name or next(free for n in count(1) if not _named(scene, free := f"Take {n}"))
    yield NO_RETURN
    uid = uuid4().hex
    kept = yield from each("Keeping the take", baked, lambda obj: _keep_part(obj, uid))
    earlier = _named(scene, name)
    take, replaced = earlier or scene.koma.takes.add(), earlier.uid if earlier else ""
    take.name, take.uid, take.object_count = name, uid, len(kept)
    take.first_frame = next((slot.action[authorship.FIRST_FRAME] for slot in kept if slot), scene.frame_start)
    _copy(scene.koma.report, take.report)
    scene.koma.shown_take = uid
    _name_action(scene, name)
    if replaced:
        yield from _remove_parts(replaced)
    return f'{"Replaced" if replaced else "Kept"} the take "{name}"'


def _keep_part(obj: Object, uid: str) -> Slot | None:
    part, slot = obj.koma_takes.add(), baked_slot(obj)
    part.take, part.kept_as = uid, obj.name
    if tree := player.shown(obj):
        part.tree = tree
    if slot and (frame := authorship.first_shown(slot)) is not None:
        part.appears, part.appears_at = True, frame
    if slot and is_posed_by_bake(obj):
        start = Channels.before_bake(obj)
        keys = authorship.written(slot, start)
        part[WRITTEN], part[TRACE] = authorship.packed(keys), slot.record.get(TRACE, b"")
        start.store_in(part.start)
        if obj.koma_landing.is_turned:
            _copy(obj.koma_landing, part.landing)
        if not authorship.has_pose_as_written(slot, keys):
            part.edited = bpy.data.actions.new(f"Koma edited {obj.name}")
            _copy_pose(slot, Slot(part.edited, 0))
    return slot


def _copy_pose(source: Slot, target: Slot) -> None:
    collection, _ = curves.editable(*target)
    for curve in [curve for curve in collection if curve.data_path in POSE_PATHS]:
        collection.remove(curve)
    for curve in source.curves():
        if curve.data_path in POSE_PATHS:
            curves.add_copy(collection, curve)


def _copy(source: PropertyGroup, target: Any) -> None:
    """With the groups inside it."""
    for field in (field for field in source.bl_rna.properties if field.is_runtime):
        name, value = field.identifier, getattr(source, field.identifier)
        if field.type == "COLLECTION":
            getattr(target, name).clear()
            for item in value:
                _copy(item, getattr(target, name).add())
        elif isinstance(value, PropertyGroup):
            _copy(value, getattr(target, name))
        elif not field.is_readonly:
            setattr(target, name, value)


def _name_action(scene: Scene, name: str) -> None:
    """Exporters name a clip after its action."""
    slot = next(filter(None, map(baked_slot, scene.objects)), None)
    if slot and slot.action.is_editable and slot.action.get(RECORDS) is not None:
        slot.action.name = name


@all_or_nothing
def show(scene: Scene, name: str) -> Job[tuple[str, list[Finding]]]:
    """Returns a summary and findings. Objects that are not in the take stand as they do without a bake."""
    take = find(scene, name)
    uid, first_frame, object_count = take.uid, take.first_frame, take.object_count
    takeover.check_can_give_back(scene.objects)
    members = yield from _members(scene, uid)
    takes = list(filter(None, (yield from each("Reading the take", members, lambda obj: _unpacked(obj, uid, scene)))))
    keyed = {part.obj for part in takes}
    findings = _findings(scene, members, takes, object_count)
    with trail.unwatched():
        _, work = yield from takeover.give_back([obj for obj in scene.objects if obj not in keyed], scene)
        work += yield from takeover.take_over(takes, first_frame, name)
        yield PAUSE
        for obj in _local(scene.objects):  # in one turn, so that Blender rebuilds its dependency graph once
            _show_the_rest(obj, _part(obj, uid) if obj in members else None)
        player.remove_unused()
        _copy(find(scene, name).report, scene.koma.report)
        scene.koma.shown_take = uid
        yield PAUSE
        takeover.view_layer_of(scene).update()
    starts.sight(scene)
    return f'Showing the take "{name}"', findings + work.findings()


def _members(scene: Scene, uid: str) -> Job[set[Object]]:
    """Of an object and the duplicates made of it since, the one that has its name, or else is nearest to its start."""
    families: dict[str, list[Object]] = {}

    def sort(obj: Object) -> None:
        if part := _part(obj, uid):
            families.setdefault(part.kept_as, []).append(obj)

    def unlikeness(obj: Object) -> tuple[bool, bool, str]:
        part = _part(obj, uid)
        return obj.name != part.kept_as, starts.start_of(obj, scene) != Channels.stored_in(part.start), obj.name

    def choose(family: list[Object]) -> Object:
        return min(family, key=unlikeness) if len(family) > 1 else family[0]

    yield from each("Reading the take", _local(scene.objects), sort)
    return set((yield from each("Reading the take", families.values(), choose)))


def _unpacked(obj: Object, uid: str, scene: Scene) -> Take | None:
    part, own = _part(obj, uid), starts.own_start_of(obj, scene)
    frame = part.appears_at if part.appears else None
    if WRITTEN not in part:
        return Take(obj, own, {}, frame) if part.appears else None
    start = Channels.stored_in(part.start)
    return Take(
        obj, start, authorship.unpacked(part[WRITTEN]), frame, None if own == start else own, part.get(TRACE, b"")
    )


def _show_the_rest(obj: Object, part: Any) -> None:
    if player.shown(obj) != (tree := part.tree if part else None):
        player.show(obj, tree)
    if part and WRITTEN in part:
        if obj.rotation_mode != part.start.rotation_mode:
            obj.rotation_mode = part.start.rotation_mode
        obj.property_unset("koma_landing")
        if part.landing.is_turned:
            _copy(part.landing, obj.koma_landing)
        if part.edited and (slot := baked_slot(obj)):
            _copy_pose(Slot(part.edited, curves.BEFORE_SLOTS), slot)
            trail.note_edits(obj)


def _findings(scene: Scene, members: set[Object], takes: list[Take], object_count: int) -> list[Finding]:
    def is_keyed(obj: Object) -> bool:
        return any(curve.data_path in POSE_PATHS for curve in curves.in_slot(*own_playback(obj)[:2]))

    added = (obj.name for obj in scene.objects if obj.koma.role == "ACTIVE" and obj not in members)
    moved = (take.obj.name for take in takes if take.own_start and not is_keyed(take.obj))
    findings = finding("NOTE", "Not in this take", added)
    findings += finding("NOTE", "Moved since. Bake starts from the take's pose, and Clear gives back yours", moved)
    if missing := object_count - len(members):
        findings.append(Finding("NOTE", f"{counted(missing, 'object', 'objects')} of this take left the scene since"))
    return findings


def rename(scene: Scene, name: str, new_name: str) -> None:
    take = find(scene, name)
    if not new_name:
        raise SceneError("A take needs a name")
    if new_name != name and _named(scene, new_name):
        raise SceneError(f'There is a take named "{new_name}" already')
    take.name = new_name
    if take.uid == scene.koma.shown_take:
        _name_action(scene, new_name)


@all_or_nothing
def remove(scene: Scene, name: str) -> Job[str]:
    """What plays goes on playing. Returns a summary."""
    uid = find(scene, name).uid
    yield NO_RETURN
    scene.koma.takes.remove([take.uid for take in scene.koma.takes].index(uid))
    if scene.koma.shown_take == uid:
        scene.koma.shown_take = ""
    yield from _remove_parts(uid)
    return f'Removed the take "{name}"'


def _remove_parts(uid: str) -> Job[None]:
    """Unless a copy of the scene still lists the take."""
    edited: set[Action] = set()

    def remove_part(obj: Object) -> None:
        if part := _part(obj, uid):
            edited.update(filter(None, [part.edited]))
            part.edited = part.tree = None
            obj.koma_takes.remove([other.take for other in obj.koma_takes].index(uid))

    if not any(take.uid == uid for scene in bpy.data.scenes for take in scene.koma.takes):
        yield from each("Removing the take", _local(bpy.data.objects), remove_part)
        if spent := [action for action in edited if not action.users]:
            bpy.data.batch_remove(spent)
        player.remove_unused()
