"""Which objects take part, and whether they can."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from bpy.types import Object, Scene

from ..channels import DELTA_PATHS, POSE_PATHS
from ..curves import animated_paths
from ..dependencies import blender_moves
from ..findings import Finding, SceneError, finding, refusal
from ..roles import ancestors, can_be_body, has_surface
from ..takeover import view_layer_of

FIELD_KINDS = ("FORCE", "WIND", "VORTEX", "TURBULENCE", "DRAG")


@dataclass
class Cast:
    bodies: list[Object]  # by name, so that the order in which they were made does not change the result
    active: set[Object]
    parts: dict[Object, list[Object]]  # by the body that they belong to
    joints: list[Object] = field(default_factory=list)
    fields: list[Object] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    as_seen: bool = False  # taken at the current frame and at rest, with unusable obstacles left out

    def everyone(self) -> Iterator[Object]:
        yield from self.bodies
        for parts in self.parts.values():
            yield from parts
        yield from self.joints
        yield from self.fields
        yield from (joint.koma_joint.anchor for joint in self.joints if joint.koma_joint.anchor)


def from_settings(scene: Scene) -> Cast:
    """Every object that has a role, a joint or a force field."""
    present = set(view_layer_of(scene).objects)
    objects = _by_name(present)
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
    _add_fields(cast, scene, objects)
    _check_bodies(cast, scene)
    members = set(bodies)
    for joint in cast.joints:
        _check_joint(joint, members, scene)
    return cast


def from_selection(scene: Scene, selected: Iterable[Object]) -> Cast:
    """The selection as active bodies, their children as parts of them, and every other visible mesh as an obstacle."""
    layer = view_layer_of(scene)
    surfaces = [obj for obj in layer.objects if obj.visible_get(view_layer=layer) and has_surface(obj)]
    with_surfaces = {holder for obj in surfaces for holder in (obj, *ancestors(obj))}
    chosen = {obj for obj in selected if can_be_body(obj) and obj in with_surfaces and obj.koma.role != "PASSIVE"}
    active = {obj for obj in chosen if chosen.isdisjoint(ancestors(obj))}
    if not active:
        raise SceneError("Select the meshes to drop")
    parts = {obj for obj in surfaces if not active.isdisjoint(ancestors(obj))}
    bodies = _by_name(active | set(surfaces) - parts)
    cast = Cast(bodies, active, _parts_by_body(_by_name(parts), active), as_seen=True)
    _check_bodies(cast, scene)
    return cast


def _by_name(objects: Iterable[Object]) -> list[Object]:
    return sorted(objects, key=lambda obj: obj.name_full)


def _has_settings(obj: Object) -> bool:
    return obj.koma.role != "NONE" or obj.koma_joint.kind != "NONE"


def _parts_by_body(parts: Iterable[Object], bodies: set[Object]) -> dict[Object, list[Object]]:
    by_body: dict[Object, list[Object]] = {}
    for part in parts:
        body = next((ancestor for ancestor in ancestors(part) if ancestor in bodies), None)
        if body is None:
            raise refusal(part, "is a Part, but is not parented to an active or passive body")
        by_body.setdefault(body, []).append(part)
    return by_body


def _add_fields(cast: Cast, scene: Scene, objects: list[Object]) -> None:
    collection = scene.koma.field_collection
    sources = _by_name(collection.all_objects) if collection else objects
    # As in Blender's own simulations, a field that is disabled in viewports is off.
    fields = [obj for obj in sources if obj.field and obj.field.type != "NONE" and not obj.hide_viewport]
    cast.fields = [obj for obj in fields if obj.field.type in FIELD_KINDS and obj.field.apply_to_location]
    unknown = (obj.name for obj in fields if obj.field.type not in FIELD_KINDS)
    rough = (obj.name for obj in cast.fields if obj.field.noise or obj.field.shape in ("SURFACE", "POINTS"))
    carried = (obj.name for obj in cast.fields if not cast.active.isdisjoint((obj, *ancestors(obj))))
    cast.findings += finding("NOTE", "Left out, being a kind of force field that Koma does not have", unknown)
    cast.findings += finding("NOTE", "Force fields taken without their noise, or as a point for a surface", rough)
    cast.findings += finding("NOTE", "Force fields that do not follow the active body they are on", carried)


def _check_bodies(cast: Cast, scene: Scene) -> None:
    editing = view_layer_of(scene).objects.active
    if editing and editing.mode == "EDIT":
        raise refusal(editing, "is in Edit Mode: go back to Object Mode first")
    for obj in cast.bodies:
        if not can_be_body(obj):
            raise refusal(obj, f"is a body, but an object of type {obj.type.title()} has no surface")
        carrier = next((ancestor for ancestor in ancestors(obj) if ancestor in cast.active), None)
        if carrier:
            raise refusal(
                obj,
                f'is parented to the active body "{carrier.name}": make its role Part, or unparent it and add a joint',
            )
        if obj in cast.active:
            _check_can_be_keyed(obj)
    contested = (obj.name for obj in cast.bodies if obj in cast.active and blender_moves(obj, scene))
    cast.findings += finding("NOTE", "Blender's own rigid-body world would move these too, so switch it off", contested)


def _check_can_be_keyed(obj: Object) -> None:
    if obj.library or obj.override_library:
        kind = "linked from another file" if obj.library else "a library override"
        raise refusal(obj, f"is {kind}, so it cannot be moved: make it local or passive")
    paths = animated_paths(obj)
    for constraint in obj.constraints:
        is_keyed = any(path.startswith(constraint.path_from_id()) for path in paths)
        if is_keyed or (constraint.enabled and constraint.influence > 0):
            raise refusal(obj, f'has the constraint "{constraint.name}", which would override the simulated motion')
    data = obj.animation_data
    if data is None:
        return
    for driver in data.drivers:
        if driver.data_path in POSE_PATHS and not driver.mute:
            raise refusal(obj, f"has a driver on {driver.data_path}, which would override the simulated motion")
    if not paths.isdisjoint({*DELTA_PATHS, "rotation_mode"}):
        raise refusal(obj, "has an animated delta transform or rotation mode, which would distort the simulated motion")
    if data.use_tweak_mode:
        raise refusal(obj, "has an NLA strip in Tweak Mode: leave Tweak Mode first")
    if data.use_nla and any(track.is_solo for track in data.nla_tracks):
        raise refusal(obj, "has a solo NLA track, which would override the simulated motion")


def _check_joint(obj: Object, bodies: set[Object], scene: Scene) -> None:
    joint = obj.koma_joint
    if joint.body_a is None:
        raise refusal(obj, "is a joint whose Body A is missing")
    if joint.body_b is None and joint.needs_body_b:
        raise refusal(obj, "is a joint whose Body B is missing: it was deleted")
    for end in joint.body_a, joint.body_b:
        if end and body_of(end, bodies) is None:
            if end.name not in scene.objects:
                cause = "has been deleted from the scene"
            else:
                cause = (
                    "is not an active or passive body" if end.koma.role == "NONE" else "is in an excluded collection"
                )
            raise refusal(obj, f'is a joint to "{end.name}", which {cause}')
    if joint.body_b and body_of(joint.body_a, bodies) == body_of(joint.body_b, bodies):
        raise refusal(obj, f'is a joint with the same body, "{joint.body_a.name}", at both ends')


def body_of(end: Object, bodies: Container[Object]) -> Object | None:
    """The body that a joint holds: the object itself, or the one that it is a part of."""
    candidates = ancestors(end) if end.koma.role == "PART" else (end,)
    return next((obj for obj in candidates if obj in bodies), None)
