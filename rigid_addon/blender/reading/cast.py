"""Which objects take part."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bpy.types import ID, Object, Scene

from .. import fields, player
from ..dependencies import Changes
from ..findings import Finding, Refusals, SceneError, finding, refusal
from ..jobs import Job, Progress
from ..roles import ancestors, can_be_body, has_surface
from ..takeover import view_layer_of
from .vetting import STAGE, check_bodies, check_crowd, check_each, check_joint


@dataclass
class Cast:
    bodies: list[Object]  # by name, which is the order of a motion's arrays and has no say in the take
    active: set[Object]
    parts: dict[Object, list[Object]]  # by the body that they belong to
    crowds: list[Object] = field(default_factory=list)  # objects that stand for many bodies; not among `bodies`
    joints: list[Object] = field(default_factory=list)
    fields: list[Object] = field(default_factory=list)
    carriers: dict[Object, Object] = field(default_factory=dict)  # the active body that another is parented to
    findings: list[Finding] = field(default_factory=list)
    as_seen: bool = False  # taken at the current frame and at rest, with unusable obstacles left out

    def take_crowds_apart(self, scene: Scene) -> None:
        """An obstacle that moves or deforms stays one body, which can follow all that it does."""
        changes = Changes(scene)
        self.crowds = [obj for obj in self.bodies if _is_crowd(obj, obj in self.active, changes, self.as_seen)]
        self.bodies = _by_name(set(self.bodies) - set(self.crowds))

    def sources(self) -> Iterator[Object]:
        """Those whose instances are read."""
        for obj in self.crowds:
            yield obj
            yield from obj.koma.pour.collection.all_objects if obj.koma.bodies == "POUR" else ()

    def everyone(self) -> Iterator[Object]:
        yield from self.bodies
        for parts in self.parts.values():
            yield from parts
        yield from self.joints
        yield from self.fields
        yield from (obj.koma.target for obj in self.active if obj.koma.target)
        yield from (joint.koma_joint.anchor for joint in self.joints if joint.koma_joint.anchor)


def from_settings(scene: Scene, still: bool, left_out: Container[ID]) -> Job[Cast]:
    """Every object that has a role, a joint or a force field."""
    present = set(view_layer_of(scene).objects)
    objects = _by_name(obj for obj in present if obj not in left_out)
    roles = {obj: obj.koma.role for obj in objects}
    bodies = [obj for obj in objects if roles[obj] in ("ACTIVE", "PASSIVE")]
    active = {obj for obj in bodies if roles[obj] == "ACTIVE"}
    cast = Cast(bodies, active, _parts_by_body((obj for obj in objects if roles[obj] == "PART"), set(bodies)))
    cast.joints = [obj for obj in objects if obj.koma_joint.kind != "NONE"]
    excluded = [obj.name for obj in scene.objects if obj not in present and _has_settings(obj)]
    cast.findings += finding("NOTE", "Left out, being in an excluded collection", excluded)
    if not active:
        because = f" ({cast.findings[0].text})" if excluded else ""
        raise SceneError(f"The scene has no active bodies: select a mesh and press Active{because}")
    yield Progress(STAGE, 0.0, holds_scene=True)
    _add_fields(cast, scene)
    cast.fields = [obj for obj in cast.fields if obj not in left_out]
    yield from _check(cast, scene, still)
    members, in_scene = set(cast.bodies), set(scene.objects)
    yield from check_each(cast.joints, lambda joint: check_joint(joint, members, in_scene, left_out))
    return cast


def from_selection(scene: Scene, selected: Sequence[Object]) -> Job[Cast]:
    """The selection as active bodies, their children as parts of them, and every other visible mesh as an obstacle."""
    layer = view_layer_of(scene)
    surfaces = [obj for obj in layer.objects if obj.visible_get(view_layer=layer) and has_surface(obj)]
    cutters = {cutter for obj in surfaces for cutter in _cutters(obj)}
    surfaces = [obj for obj in surfaces if obj not in cutters and not _is_bare_emitter(obj, selected)]
    yield Progress(STAGE, 0.0, holds_scene=True)
    with_surfaces = {holder for obj in surfaces for holder in (obj, *ancestors(obj))}
    chosen = {obj for obj in selected if can_be_body(obj) and obj in with_surfaces and obj.koma.role != "PASSIVE"}
    active = {obj for obj in chosen if chosen.isdisjoint(ancestors(obj))}
    if not active:
        raise SceneError("Select the meshes to drop: passive bodies stay where they are")
    parts = {obj for obj in surfaces if not active.isdisjoint(ancestors(obj))}
    bodies = _by_name(active | set(surfaces) - parts)
    cast = Cast(bodies, active, _parts_by_body(_by_name(parts), active), as_seen=True)
    yield from _check(cast, scene, still=True)
    return cast


def _check(cast: Cast, scene: Scene, still: bool) -> Job[None]:
    cast.take_crowds_apart(scene)
    keyed = cast.active.difference(cast.crowds)
    cast.carriers, findings = yield from check_bodies(cast.bodies + cast.crowds, keyed, scene, still)
    cast.findings += findings
    yield from check_each(cast.crowds, lambda obj: check_crowd(obj, obj in cast.active, cast.parts.get(obj, [])))


def _is_crowd(obj: Object, is_active: bool, changes: Changes, as_seen: bool) -> bool:
    if obj.koma.bodies == "WHOLE" or is_active:
        return bool(obj.koma.bodies != "WHOLE")
    return not as_seen and (obj.koma.bodies == "POUR" or not (changes.moves(obj) or changes.deforms(obj)))


def _is_bare_emitter(obj: Object, selected: Sequence[Object]) -> bool:
    return obj.koma.bodies == "POUR" and obj.koma.role != "NONE" and not player.shown(obj) and obj not in selected


def _cutters(obj: Object) -> Iterator[Object]:
    """The objects that its Boolean modifiers use and that are drawn as outlines: tools, and no part of the set."""
    for modifier in obj.modifiers:
        if modifier.type == "BOOLEAN":
            used = modifier.collection.all_objects if modifier.collection else ()
            used = used if modifier.operand_type == "COLLECTION" else filter(None, [modifier.object])
            yield from (cutter for cutter in used if cutter.display_type in ("WIRE", "BOUNDS"))


def _by_name(objects: Iterable[Object]) -> list[Object]:
    return sorted(objects, key=lambda obj: obj.name_full)


def _has_settings(obj: Object) -> bool:
    return obj.koma.role != "NONE" or obj.koma_joint.kind != "NONE"


def _parts_by_body(parts: Iterable[Object], bodies: set[Object]) -> dict[Object, list[Object]]:
    by_body: dict[Object, list[Object]] = {}
    refusals = Refusals()
    for part in parts:
        with refusals:
            body = next((ancestor for ancestor in ancestors(part) if ancestor in bodies), None)
            if body is None:
                raise refusal(part, "is a Part, but is not parented to an active or passive body")
            by_body.setdefault(body, []).append(part)
    refusals.raise_any()
    return by_body


def _add_fields(cast: Cast, scene: Scene) -> None:
    found = fields.switched_on(scene)
    cast.fields = [obj for obj in found if obj.field.type in fields.KINDS]
    for what, objects in fields.simplified(scene, found, cast.active):
        cast.findings += finding("NOTE", what, (obj.name for obj in objects))
