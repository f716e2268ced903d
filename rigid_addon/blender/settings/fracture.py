"""`Object.koma.fracture`."""

from bpy.props import FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Material, Object, PropertyGroup

from ...strengths import STRENGTHS
from .fields import announce_change, choice, number, setting

PATTERNS = (
    ("NONE", "None", "Never breaks", 0),
    ("STONE", "Stone", "Breaks into chunks", 1),
    ("GLASS", "Glass", "Breaks along radial and ring cracks if it is a pane, and otherwise into shards", 2),
    ("WOOD", "Wood", "Splinters along its length", 3),
)


def _strength(fracture: "KomaFracture") -> float:
    """Another pattern brings its own again. One that was given before any pattern holds for all."""
    is_given = fracture.given_strength and fracture.given_for in (fracture.pattern, "NONE")
    return fracture.given_strength if is_given else STRENGTHS.get(fracture.pattern, 0.0)


def _give_strength(fracture: "KomaFracture", value: float) -> None:
    fracture.given_strength, fracture.given_for = value, fracture.pattern


class KomaFracture(PropertyGroup):
    pattern: choice("Pattern", "How the body breaks when a blow is more than it can bear", PATTERNS)
    strength: number(
        "Strength (J/m²)", "The energy that a blow must pay for each square metre of crack. 0 gives the pattern's own",
        min=0, step=1000, precision=0, get=_strength, set=_give_strength,
    )  # fmt: skip
    given_strength: FloatProperty(options={"HIDDEN"})
    given_for: StringProperty(options={"HIDDEN"})  # the pattern
    pieces: setting(
        IntProperty, "Pieces", "About how many it comes to if it is shattered completely", default=100, min=2, max=5000
    )
    seed: setting(IntProperty, "Seed", "Another number gives other cracks", min=0)
    zone: PointerProperty(
        type=Object,
        name="Zone",
        description="Only what is inside this object at the start frame can break. It may be hidden",
        update=announce_change,
    )
    inner_material: PointerProperty(
        type=Material,
        name="Inside",
        description="The material of the faces that cracks lay bare. Without one they have the object's first",
        update=announce_change,
    )
