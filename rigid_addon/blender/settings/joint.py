"""`Object.koma_joint`. The empty's pose is the joint's frame."""

from math import pi

from bpy.props import PointerProperty
from bpy.types import Context, Object, PropertyGroup

from .fields import announce_change, choice, number, switch

KINDS = (
    ("NONE", "None", "Is not a joint", 0),
    ("FIXED", "Fixed", "Holds two bodies as one", 1),
    ("BALL", "Ball", "Turns freely about the empty", 2),
    ("HINGE", "Hinge", "Turns about the empty's Z axis", 3),
    ("SLIDER", "Slider", "Slides along the empty's X axis", 4),
    ("PISTON", "Piston", "Slides along the empty's X axis and turns about it", 5),
    ("SPRING", "Spring", "Pulls back to the starting pose, with a damper", 6),
    ("ROPE", "Rope", "Keeps two points no further apart than its length", 7),
    ("ROD", "Rod", "Keeps two points at its length", 8),
    ("GENERIC", "Generic", "Has each of six axes free, limited, locked or sprung", 9),
)
AXIS_MODES = (
    ("LOCKED", "Locked", "Does not move", 0),
    ("FREE", "Free", "Moves without limit", 1),
    ("LIMITED", "Limited", "Moves between two limits", 2),
)
AXES = ("linear_x", "linear_y", "linear_z", "angular_x", "angular_y", "angular_z")


class KomaLinearAxis(PropertyGroup):
    mode: choice("Mode", "How body A may slide along this axis", AXIS_MODES)
    lower: number("Lower", "The least travel from the starting pose", -1, unit="LENGTH")
    upper: number("Upper", "The greatest travel from the starting pose", 1, unit="LENGTH")
    stiffness: number("Stiffness (N/m)", "A spring towards the starting pose; 0 is none", min=0)
    damping: number("Damping (N·s/m)", "Force against each unit of speed", min=0)
    motor_force: number("Motor Force (N)", "The most that a motor on this axis can push; 0 is no motor", min=0)
    motor_speed: number("Motor Speed", "The speed that the motor aims for", keyable=True, unit="VELOCITY")


class KomaAngularAxis(PropertyGroup):
    mode: choice("Mode", "How body A may turn about this axis", AXIS_MODES)
    lower: number("Lower", "The least turn from the starting pose", -pi / 4, unit="ROTATION", step=100)
    upper: number("Upper", "The greatest turn from the starting pose", pi / 4, unit="ROTATION", step=100)
    stiffness: number("Stiffness (N·m/rad)", "A spring towards the starting pose; 0 is none", min=0)
    damping: number("Damping (N·m·s/rad)", "Torque against each unit of spin", min=0)
    motor_force: number("Motor Torque (N·m)", "The most that a motor on this axis can twist; 0 is no motor", min=0)
    motor_speed: number("Turn per Second", "The spin that the motor aims for", keyable=True, unit="ROTATION", step=1000)


def _remember_body_b(joint: "KomaJoint", context: Context) -> None:
    # Blender empties the field, with no update, when the object is deleted. That must not pass for "the world".
    joint.needs_body_b = joint.body_b is not None
    announce_change(joint, context)


class KomaJoint(PropertyGroup):
    kind: choice("Kind", "How the joint lets its bodies move", KINDS)
    body_a: PointerProperty(type=Object, name="Body A", description="The first body", update=announce_change)
    body_b: PointerProperty(
        type=Object, name="Body B", description="The second body. Leave empty for the world", update=_remember_body_b
    )
    needs_body_b: switch("Needs Body B", "Body B was deleted. Turn this off to join body A to the world instead")
    enabled: switch(
        "Enabled",
        "The joint takes hold when this is first on, and lets go while it is off",
        True,
        keyable=True,
    )
    follows_empty: switch(
        "Follow Empty",
        "The empty's animation carries the end that no active body holds. Off, only its start counts",
        True,
    )
    collide: switch("Bodies Collide", "Let the two bodies collide while the joint holds. They always do once it breaks")

    anchor: PointerProperty(
        type=Object,
        name="End on A",
        update=announce_change,
        description="Marks the end that is tied to body A; this empty marks the other. Without one, a rope or rod "
        "is tied to A's centre of mass, and a spring has both ends at this empty",
    )
    length: number("Length", "0 takes the distance between the two ends at the start", min=0, unit="LENGTH")

    stiffness: number("Stiffness (N/m)", "Force for each metre of stretch from the starting pose", 1000, min=0)
    damping: number("Damping (N·s/m)", "Force against each unit of speed", min=0)
    angular_stiffness: number("Turn Stiffness (N·m/rad)", "Torque for each radian from the starting pose", min=0)
    angular_damping: number("Turn Damping (N·m·s/rad)", "Torque against each unit of spin", min=0)

    use_limits: switch("Limit Travel", "Stop the slide at two ends")
    lower: number("Lower", "The least travel from the starting pose", -1, unit="LENGTH")
    upper: number("Upper", "The greatest travel from the starting pose", 1, unit="LENGTH")
    use_angular_limits: switch("Limit Turn", "Stop the turn at two angles, which may lie beyond half a turn")
    angular_lower: number("Lower", "The least turn from the starting pose", -pi / 4, unit="ROTATION", step=100)
    angular_upper: number("Upper", "The greatest turn from the starting pose", pi / 4, unit="ROTATION", step=100)

    use_motor: switch("Motor", "Drive the joint at a speed")
    motor_velocity: number("Speed", "The speed that a slider's motor aims for", 1, keyable=True, unit="VELOCITY")
    motor_force: number("Greatest Force (N)", "The most that a slider's motor can push", 1000, min=0)
    motor_spin: number(
        "Turn per Second", "The spin that a hinge's motor aims for (radians in scripts)",
        pi, keyable=True, unit="ROTATION", step=1000,
    )  # fmt: skip
    motor_torque: number("Greatest Torque (N·m)", "The most that a hinge's motor can twist", 1000, min=0)

    break_force: number("Force (N)", "The joint breaks when it carries more force than this; 0 is never", min=0)
    break_torque: number("Torque (N·m)", "The joint breaks when it carries more torque than this; 0 is never", min=0)
    break_impulse: number("Impulse (N·s)", "The joint breaks at a blow greater than this; 0 is never", min=0)

    linear_x: PointerProperty(type=KomaLinearAxis, name="Along X")
    linear_y: PointerProperty(type=KomaLinearAxis, name="Along Y")
    linear_z: PointerProperty(type=KomaLinearAxis, name="Along Z")
    angular_x: PointerProperty(type=KomaAngularAxis, name="About X")
    angular_y: PointerProperty(type=KomaAngularAxis, name="About Y")
    angular_z: PointerProperty(type=KomaAngularAxis, name="About Z")


CLASSES = (KomaLinearAxis, KomaAngularAxis, KomaJoint)
