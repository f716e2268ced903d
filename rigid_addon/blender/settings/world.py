"""`Scene.koma`, with the report of the last operation. Frame range, frame rate and gravity are the scene's own."""

from typing import TYPE_CHECKING, Any, cast

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, PropertyGroup, Scene

from .. import foreign_numba
from ..jobs import finish
from .fields import announce_change, choice, number, switch

if TYPE_CHECKING:
    from ...core import Motion

FINDINGS = (
    ("NOTE", "Note", "Something that Koma had to interpret or leave out", 0),
    ("OVERLAPPED", "Overlapped", "Bodies that began inside each other", 1),
    ("FELL", "Fell", "Bodies that fell out of the world", 2),
    ("RESTLESS", "Restless", "Bodies that never came to rest", 3),
    ("FAILED", "Failed", "Bodies whose motion stopped being finite, and which were frozen", 4),
    ("BROKEN", "Broken", "Joints that broke", 5),
    ("UNCONVERGED", "Unconverged", "Bodies whose contacts or joints could not be solved without a visible error", 6),
    ("UNPOURED", "Unpoured", "Bodies of a pour that never came out", 7),
    ("FRACTURED", "Fractured", "Bodies that broke", 8),
)


def step_size_field(**more: Any) -> Any:
    return FloatProperty(
        name="Step Size",
        description="The longest step of the simulation. Koma takes shorter ones by itself where it needs them",
        default=1 / 60,
        min=1e-5,
        max=0.1,
        soft_min=1e-4,
        soft_max=0.05,
        step=0.1,
        precision=4,
        unit="TIME_ABSOLUTE",
        **more,
    )


def time_limit_field(**more: Any) -> Any:
    return FloatProperty(
        name="Settle Limit",
        description="Settle and Drop Selected give up after this much simulated time",
        default=20,
        min=0.01,
        max=3600,
        step=100,
        precision=1,
        unit="TIME_ABSOLUTE",
        **more,
    )


class KomaName(PropertyGroup):
    name: StringProperty(name="Name")  # the one that it would inherit is read-only from Blender 5.3


class KomaFinding(PropertyGroup):
    kind: choice("Kind", "What was found", FINDINGS)
    text: StringProperty(name="Text")
    objects: CollectionProperty(type=KomaName)  # by name: a pointer would keep a deleted object in the file


class KomaBlow(PropertyGroup):
    name: StringProperty(name="Name")  # of its two bodies
    frame: IntProperty(name="Frame")
    impulse: FloatProperty(name="Impulse (N s)")


class KomaBrokenJoint(PropertyGroup):
    name: StringProperty(name="Name")
    position: FloatVectorProperty(name="Position (m)")  # by which it is known once it has another name
    frame: FloatProperty(name="Frame")  # from the start


class KomaReport(PropertyGroup):
    summary: StringProperty(name="Summary")
    seconds: number("Seconds", "How long it took")
    fingerprint: StringProperty(name="Fingerprint")  # of the scene as it was baked; empty if this is not a bake
    findings: CollectionProperty(type=KomaFinding)
    blows: CollectionProperty(type=KomaBlow)  # the strongest, strongest first
    has_logged_blows: BoolProperty(options={"HIDDEN"})
    first_frame: IntProperty(options={"HIDDEN"})
    frame_count: IntProperty(options={"HIDDEN"})  # 0 if no bake can go on from this one
    whole_frames: IntProperty(options={"HIDDEN"})  # how many pass before a body breaks
    broken_joints: CollectionProperty(type=KomaBrokenJoint)


class KomaTake(PropertyGroup):
    """A kept take. Each object holds its own part of it, in `Object.koma_takes`."""

    name: StringProperty(name="Name")
    uid: StringProperty(options={"HIDDEN"})
    first_frame: IntProperty(options={"HIDDEN"})
    object_count: IntProperty(options={"HIDDEN"})
    report: PointerProperty(type=KomaReport)


class KomaWeights(PropertyGroup):
    gravity: number("Gravity", "Multiplies the scene's gravity", 1, keyable=True)
    force: number("Force", "Multiplies Force fields", 1, keyable=True)
    wind: number("Wind", "Multiplies Wind fields", 1, keyable=True)
    vortex: number("Vortex", "Multiplies Vortex fields", 1, keyable=True)
    turbulence: number("Turbulence", "Multiplies Turbulence fields", 1, keyable=True)
    drag: number("Drag", "Multiplies Drag fields", 1, keyable=True)


class KomaWorld(PropertyGroup):
    step_size: step_size_field(options=set(), update=announce_change)
    time_scale: number(
        "Time Scale", "Simulated seconds for each second of the shot. Key it for slow motion",
        1, keyable=True, min=0, max=1000, soft_max=4,
    )  # fmt: skip
    settle_time: time_limit_field(options=set())
    field_collection: PointerProperty(
        type=Collection,
        name="Fields From",
        description="Use only the force fields in this collection",
        update=announce_change,
    )
    fields_in_scene_units: switch(
        "Fields in Scene Units", "Strengths and falloff count in the scene's units, as in Blender, and not in SI"
    )
    fields_wake: switch("Fields Wake", "A push from a force field frees a body whose Start is When Hit")
    weights: PointerProperty(type=KomaWeights)
    report: PointerProperty(type=KomaReport)
    takes: CollectionProperty(type=KomaTake)
    shown_take: StringProperty(options={"HIDDEN"})  # its uid; empty if what plays has not been kept

    record: switch("Record", "Play the timeline in live mode, and keep the performance as keyframes")
    show_shapes: switch("Shapes", "Draw what a selected body collides as, its centre of mass and principal axes", True)
    show_starts: switch("Start Motion", "Draw a selected body's start velocity and spin", True)
    show_joints: switch("Joints", "Draw a selected joint's axes and limits", True)

    def simulate(self, impacts: bool = False) -> "Motion":
        """The scene's motion as arrays, in SI units. Writes no keys and changes nothing."""
        foreign_numba.check()
        from ..baking import simulate

        return finish(simulate(cast(Scene, self.id_data), impacts=impacts))[1]


CLASSES = (KomaName, KomaFinding, KomaBlow, KomaBrokenJoint, KomaReport, KomaTake, KomaWeights, KomaWorld)
