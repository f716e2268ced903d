"""Whether the bodies and joints can be simulated as they are set up. What cannot is refused by name."""

from bpy.types import Object, Scene

from ..channels import DELTA_PATHS, POSE_PATHS
from ..curves import animated_paths
from ..dependencies import blender_moves, targets
from ..findings import Finding, finding, refusal
from ..jobs import Job, each
from ..roles import ancestors, body_of, can_be_body
from ..takeover import view_layer_of

STAGE = "Checking the scene"


def check_bodies(bodies: list[Object], active: set[Object], scene: Scene) -> Job[list[Finding]]:
    editing = view_layer_of(scene).objects.active
    if editing and editing.mode == "EDIT":
        raise refusal(editing, "is in Edit Mode: go back to Object Mode first")
    followers, contested = [], []

    def check(obj: Object) -> None:
        if not can_be_body(obj):
            raise refusal(obj, f"is a body, but an object of type {obj.type.title()} has no surface")
        carrier = next((ancestor for ancestor in ancestors(obj) if ancestor in active), None)
        if carrier:
            raise refusal(
                obj,
                f'is parented to the active body "{carrier.name}": make its role Part, or unparent it and add a joint',
            )
        if obj in active:
            _check_can_be_keyed(obj)
            if blender_moves(obj, scene):
                contested.append(obj.name)
        if leader := _leader(obj, active):
            if obj in active:
                raise refusal(obj, f'has a parent that is constrained to the active body "{leader.name}": use a joint')
            followers.append(obj.name)

    yield from each(STAGE, bodies, check)
    findings = finding("NOTE", "Obstacles that collide without following their active target", followers)
    return findings + finding(
        "NOTE", "Blender's own rigid-body world would move these too, so switch it off", contested
    )


def _leader(obj: Object, active: set[Object]) -> Object | None:
    """An active body that a constraint on the object, or on one of its parents, is tied to."""
    constraints = (constraint for holder in (obj, *ancestors(obj)) for constraint in holder.constraints)
    tied = (target for c in constraints if c.enabled and c.influence for target in targets(c))
    carriers = (carrier for target in tied if isinstance(target, Object) for carrier in (target, *ancestors(target)))
    return next((carrier for carrier in carriers if carrier in active), None)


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


def check_crowd(obj: Object, is_active: bool, parts: list[Object]) -> None:
    """Of an object that stands for many bodies."""
    pour = obj.koma.pour if obj.koma.bodies == "POUR" else None
    if parts:
        raise refusal(
            parts[0], f'is a Part of "{obj.name}", which is many bodies: unparent it, or give it another role'
        )
    if is_active and (obj.library or obj.override_library):
        raise refusal(obj, "is linked or overridden, so it cannot be given a modifier: make it local or passive")
    if obj.type == "META" or (obj.type == "EMPTY" and pour):
        raise refusal(obj, f"is of type {obj.type.title()}, which cannot {'pour' if pour else 'be split'}: use a mesh")
    if pour and not is_active:
        raise refusal(obj, "pours bodies, which cannot be passive: make it Active")
    if pour and pour.collection is None:
        raise refusal(obj, "has no collection to pour from: choose one under Pour")
    if pour and pour.frame_end < pour.frame_start:
        raise refusal(obj, "has a pour whose last frame comes before its first")


def check_joint(obj: Object, bodies: set[Object], scene: Scene) -> None:
    joint = obj.koma_joint
    if joint.body_a is None:
        raise refusal(obj, "is a joint whose Body A is missing")
    if joint.body_b is None and joint.needs_body_b:
        raise refusal(obj, "is a joint whose Body B is missing: it was deleted")
    for end in joint.body_a, joint.body_b:
        if end and body_of(end, bodies) is None:
            if end.name not in scene.objects:
                cause = "has been deleted from the scene"
            elif end.koma.role != "NONE" and end.koma.bodies != "WHOLE":
                cause = "is many bodies, where a joint holds one"
            else:
                cause = (
                    "is not an active or passive body" if end.koma.role == "NONE" else "is in an excluded collection"
                )
            raise refusal(obj, f'is a joint to "{end.name}", which {cause}')
    if joint.body_b and body_of(joint.body_a, bodies) == body_of(joint.body_b, bodies):
        raise refusal(obj, f'is a joint with the same body, "{joint.body_a.name}", at both ends')
