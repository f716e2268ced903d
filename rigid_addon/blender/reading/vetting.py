"""Whether the bodies and joints can be simulated as they are set up. What cannot is refused by name."""

from collections.abc import Callable, Container, Iterable, Sequence

from bpy.types import ID, Object, Scene

from .. import constraints, curves
from ..channels import DELTA_PATHS, SCALE_PATHS, rotation_path
from ..dependencies import Changes, blender_moves
from ..findings import Finding, Refusals, SceneError, finding, refusal
from ..jobs import Item, Job, each
from ..leaders import Leaders
from ..roles import body_of, can_be_body
from ..takeover import view_layer_of

STAGE = "Checking the scene"
APART = "Move apart from the active body that they are parented to (to be one solid with it, make them Parts)"


def check_each(items: Iterable[Item], check: Callable[[Item], None], stage: str = STAGE) -> Job[None]:
    """Refuses all that fail at once."""
    refusals = Refusals()

    def gather(item: Item) -> None:
        with refusals:
            check(item)

    yield from each(stage, items, gather)
    refusals.raise_any()


def check_bodies(
    bodies: list[Object], active: set[Object], scene: Scene, still: bool
) -> Job[tuple[dict[Object, Object], list[Finding]]]:
    """Returns the carrier of each active body that is parented to another. With `still`, time stays where it is."""
    editing = view_layer_of(scene).objects.active
    if editing and editing.mode == "EDIT":
        raise SceneError(f'"{editing.name}" is in Edit Mode: go back to Object Mode first')
    leaders, changes = Leaders(active), Changes(scene)
    carriers, followers, contested = {}, [], []

    def check(obj: Object) -> None:
        if not can_be_body(obj):
            raise refusal(obj, f"is a body, but an object of type {obj.type.title()} has no surface")
        carrier = leaders.carrier(obj)
        if carrier and (obj in active or obj.koma.bodies != "WHOLE"):
            _check_can_ride(obj, carrier, changes)
            carriers[obj] = carrier
        if obj in active:
            _check_can_be_keyed(obj, [scene.frame_current, scene.frame_start] if still else None, scene)
            if blender_moves(obj, scene):
                contested.append(obj.name)
            if leader := leaders.through_parent(obj):
                raise refusal(obj, f'has a parent that is constrained to the active body "{leader.name}": use a joint')
        is_ever_held = obj not in active or obj.koma.start == "RELEASE" or "koma.animated" in curves.animated_paths(obj)
        if is_ever_held and leaders.of(obj):
            followers.append(obj.name)

    yield from check_each(bodies, check)
    return carriers, [
        *finding("NOTE", "Obstacles that collide without following their active target", followers),
        *finding("NOTE", APART, (obj.name for obj in carriers)),
        *finding("NOTE", "Blender's own rigid-body world would move these too, so switch it off", contested),
    ]


def _check_can_ride(obj: Object, carrier: Object, changes: Changes) -> None:
    """Its keys can make up for the carrier's simulated motion, if all that stands between the two is rigid."""
    is_rigid, link = obj.koma.bodies == "WHOLE" and not curves.may_vary(carrier, SCALE_PATHS), obj
    while is_rigid and link != carrier:
        is_rigid = link.parent_type == "OBJECT" and (link == obj or not changes.moves_itself(link))
        link = link.parent
    if not is_rigid:
        raise refusal(
            obj, f'is parented to the active body "{carrier.name}": make its role Part, or unparent it and add a joint'
        )


def _free_frames(obj: Object, scene: Scene) -> Sequence[int]:
    """Those after the start in which the simulation moves it."""
    settings = obj.koma
    release = max(settings.release_frame, scene.frame_start) if settings.start == "RELEASE" else scene.frame_start
    frames = range(release + 1, scene.frame_end + 1)
    keyed = curves.keying(settings, "animated")
    return [frame for frame in frames if not keyed[0].evaluate(frame)] if keyed else frames


def _check_can_be_keyed(obj: Object, frames: Sequence[int] | None, scene: Scene) -> None:
    if obj.library or obj.override_library:
        kind = "linked from another file" if obj.library else "a library override"
        raise refusal(obj, f"is {kind}, so it cannot be moved: make it local or passive")
    for constraint in constraints.overruling(obj, frames or _free_frames(obj, scene)) if obj.constraints else ():
        raise refusal(obj, f'has the constraint "{constraint.name}", which would override the simulated motion')
    data = obj.animation_data
    if data is None:
        return
    for driver in data.drivers:
        if driver.data_path in ("location", rotation_path(obj.rotation_mode)) and not driver.mute:
            raise refusal(obj, f"has a driver on {driver.data_path}, which would override the simulated motion")
    if curves.may_vary(obj, curves.animated_paths(obj) & {*DELTA_PATHS, "rotation_mode"}):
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


def check_joint(obj: Object, bodies: set[Object], in_scene: set[Object], left_out: Container[ID]) -> None:
    joint = obj.koma_joint
    if joint.body_a is None:
        raise refusal(obj, "is a joint whose Body A is missing")
    if joint.body_b is None and joint.needs_body_b:
        raise refusal(obj, "is a joint whose Body B is missing: it was deleted")
    for end in joint.body_a, joint.body_b:
        if end and body_of(end, bodies) is None:
            if end in left_out:
                cause = "is left out"
            elif end not in in_scene:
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
