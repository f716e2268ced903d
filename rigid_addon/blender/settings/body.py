"""`Object.koma`."""

from bpy.props import BoolVectorProperty, FloatVectorProperty, IntProperty, PointerProperty
from bpy.types import Collection, Object, PropertyGroup

from .fields import announce_change, choice, number, setting, switch
from .fracture import KomaFracture

GROUP_COUNT = 20  # as many as Blender's collision collections

ROLES = (
    ("NONE", "None", "Takes no part in the simulation", 0),
    ("ACTIVE", "Active", "Is moved by the simulation", 1),
    ("PASSIVE", "Passive", "Is an obstacle: stands still, or follows its own animation", 2),
    ("PART", "Part", "Is one solid with the body that it is parented to", 3),
)
SHAPES = (
    ("AUTO", "Auto", "As modelled, hollows included. A mesh close to a sphere, cylinder or capsule rolls as one", 0),
    ("CONVEX_HULL", "Convex Hull", "The mesh with its hollows filled in", 1),
    ("MESH", "Mesh", "As modelled, and never rounded", 2),
    ("SPHERE", "Sphere", "A true sphere fitted to the mesh", 3),
    ("CYLINDER", "Cylinder", "A true cylinder fitted to the mesh", 4),
    ("CAPSULE", "Capsule", "A true capsule fitted to the mesh", 5),
)
SURFACES = (
    ("AUTO", "As Shaded", "Faces that are shaded smooth collide as the curved surface that they show", 0),
    ("FACETED", "Faceted", "Collides as its flat faces, however they are shaded", 1),
)
BODIES = (
    ("WHOLE", "One", "All that the object shows is one body", 0),
    ("INSTANCES", "Instances", "Each instance that it shows at the start frame is a body", 1),
    ("LOOSE_PARTS", "Loose Parts", "Each separate solid of its mesh is a body", 2),
    ("POUR", "Pour", "Its faces emit bodies, and are themselves neither seen nor felt", 3),
)
STARTS = (
    ("AT_ONCE", "At Once", "Is simulated from the first frame", 0),
    ("RELEASE", "On Release", "Follows its own animation until a frame, and leaves with that velocity and spin", 1),
    ("WHEN_HIT", "When Hit", "Stays where it is until something hits it", 2),
    ("APPEAR", "Appear", "Is absent, to the simulation and to the render, until a frame", 3),
)


class KomaPour(PropertyGroup):
    collection: PointerProperty(
        type=Collection,
        name="From",
        description="Each object in this collection is poured equally often, at its own size and with its children",
        update=announce_change,
    )
    count: setting(IntProperty, "Count", "How many bodies come out", default=200, min=1, soft_max=20_000)
    frame_start: setting(IntProperty, "First Frame", "When the first comes out", default=1)
    frame_end: setting(IntProperty, "Last Frame", "When the last comes out, unless it waits for room", default=100)
    size_spread: number(
        "Size Spread", "Sizes are spread evenly between this much smaller and this much larger",
        min=0, max=0.9, subtype="FACTOR",
    )  # fmt: skip
    seed: setting(IntProperty, "Seed", "Another number gives other spots, turns and sizes", min=0)


class KomaBody(PropertyGroup):
    role: choice("Role", "What this object does in the simulation", ROLES)
    bodies: choice("Bodies", "Whether the object is one body or many", BODIES)
    pour: PointerProperty(type=KomaPour)
    fracture: PointerProperty(type=KomaFracture)
    shape: choice("Shape", "What the object collides as", SHAPES)
    surface: choice("Surface", "Whether smooth shading makes it collide smooth", SURFACES)
    use_modifiers: switch(
        "Modifiers", "Collide as the mesh is shown. Turn off to leave out modifiers and shape keys", True
    )
    use_own_mesh: switch("Own Mesh", "Count this object's mesh too. Turn off to make the body of its parts alone", True)

    density: number(
        "Density (kg/m³)", "Mass for each cubic metre: wood 600, water 1000, steel 7850", 1000, min=1e-6, precision=0
    )
    use_mass: switch("Set Mass", "Give the mass itself instead of a density")
    mass: number("Mass", "The mass of the whole body", 1, min=1e-12, unit="MASS")

    friction: number(
        "Friction", "Coulomb's coefficient: ice 0.03, wood 0.5, rubber 1. A pair takes the geometric mean",
        0.5, min=0, soft_max=2, keyable=True,
    )  # fmt: skip
    restitution: number(
        "Restitution", "The share of its approach speed that an impact gives back. A pair takes the larger",
        min=0, max=1, subtype="FACTOR", keyable=True,
    )  # fmt: skip
    rolling_friction: number(
        "Rolling Friction", "Resistance to rolling as a share of the load: steel 0.001, a ball on carpet 0.05",
        min=0, soft_max=0.5, step=0.1, keyable=True,
    )  # fmt: skip
    linear_damping: number("Damping (1/s)", "Speed falls as exp(-damping × time)", min=0, soft_max=10, keyable=True)
    angular_damping: number(
        "Spin Damping (1/s)", "Spin falls as exp(-damping × time)", min=0, soft_max=10, keyable=True
    )
    glue: number(
        "Glue (Pa)",
        "Bonds the body to glued bodies that it touches at the start, until the stress on the shared area passes "
        "this. A pair takes the smaller. Mortar is about 1,000,000; 0 is no glue",
        min=0, step=100000, precision=0, keyable=True,
    )  # fmt: skip

    start: choice("Start", "When the simulation takes this body over", STARTS)
    release_frame: setting(
        IntProperty,
        "Release Frame",
        "The last frame that follows the animation, or the first that shows a body which appears",
        default=1,
    )
    linear_velocity: setting(
        FloatVectorProperty,
        "Velocity",
        "Start velocity of the centre of mass, along the world's axes",
        subtype="VELOCITY",
        unit="VELOCITY",
    )
    angular_velocity: setting(
        FloatVectorProperty,
        "Spin per Second",
        "Start spin about the world's axes, as the angle turned in a second (radians in scripts)",
        subtype="XYZ",
        unit="ROTATION",
        step=1000,
    )
    groups: setting(
        BoolVectorProperty,
        "Collision Groups",
        "Two bodies collide if they share a group",
        size=GROUP_COUNT,
        default=[group == 0 for group in range(GROUP_COUNT)],
        subtype="LAYER",
        keyable=True,
    )

    animated: switch(
        "Animated", "In every frame in which this is on, the body is where its own animation has it", keyable=True
    )
    target: PointerProperty(
        type=Object,
        name="Target",
        description="What the body follows. Without one, it follows its own animation or goes back to where it was",
        update=announce_change,
    )
    follow_position: number(
        "Follow Position", "How firmly the body is pulled to its target. At 1 it gets there, whatever it weighs",
        min=0, max=1, subtype="FACTOR", keyable=True,
    )  # fmt: skip
    follow_rotation: number(
        "Follow Rotation", "How firmly the body is turned to match its target",
        min=0, max=1, subtype="FACTOR", keyable=True,
    )  # fmt: skip
    surface_velocity: setting(
        FloatVectorProperty,
        "Surface Velocity",
        "The surface moves like a belt, along the object's own axes, while the body does not",
        keyable=True,
        subtype="VELOCITY",
        unit="VELOCITY",
    )
    lock_location: setting(
        BoolVectorProperty,
        "Lock Location",
        "Its centre cannot move along this axis of the world",
        subtype="XYZ",
    )
    lock_rotation: setting(
        BoolVectorProperty, "Lock Rotation", "The body cannot turn about this axis of the world", subtype="XYZ"
    )


CLASSES = (KomaPour, KomaFracture, KomaBody)
