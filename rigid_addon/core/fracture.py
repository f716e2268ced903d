"""How a body breaks."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..strengths import STRENGTHS
from .geometry import cleanup
from .geometry.collider import Triangles
from .geometry.reading import read
from .inputs import checks
from .inputs.checks import Vector
from .limits import MAX_PIECES

PATTERNS = tuple(STRENGTHS)
# A blow at the speed v sets up the stress ρ c v however large the bodies are, so a slow one cracks nothing.
BEARABLE_SPEED = 1.0  # m/s, which is a fall of 5 cm


@dataclass(frozen=True, eq=False)
class Fracture:
    """Any number of bodies can share one. It cannot be changed: `dataclasses.replace` makes a variant."""

    pattern: str  # one of PATTERNS
    pieces: int = 100  # about how many the body comes to when it is shattered completely
    strength: float | None = None  # J/m² of crack; None for the pattern's own
    seed: int = 0
    zone: tuple[ArrayLike, ArrayLike] | None = None  # a closed mesh in the world at the start: only its inside breaks
    grain: Vector | None = None  # of WOOD, in the mesh's axes; None for the longest axis

    def __post_init__(self) -> None:
        with checks.naming("Fracture", ""):
            checks.choice("pattern", self.pattern, PATTERNS)
            checks.store(
                self,
                pieces=checks.whole_number("pieces", self.pieces, 2, MAX_PIECES),
                strength=None if self.strength is None else checks.positive("strength", self.strength),
                seed=checks.whole_number("seed", self.seed, 0, 2**63),
            )
            if self.zone is not None:
                solid = _closed(self.zone)
                checks.store(self, zone=(solid.vertices, solid.triangles))
            if self.grain is not None:
                checks.store(self, grain=checks.vector("grain", self.grain))
                if not any(self.grain):
                    raise ValueError("grain must be a direction, not zero")

    @property
    def crack_energy(self) -> float:
        """J/m²: the strength that is in force."""
        return self.strength or STRENGTHS[self.pattern]

    @property
    def bearable_speed(self) -> float:
        """m/s: no slower blow breaks the body. It is less for one that has been made weak."""
        return BEARABLE_SPEED * math.sqrt(min(self.crack_energy / STRENGTHS[self.pattern], 1.0))


def _closed(zone: tuple[ArrayLike, ArrayLike]) -> Triangles:
    if not isinstance(zone, tuple | list) or len(zone) != 2:
        raise ValueError("zone must be a pair: vertices and triangles")
    with checks.naming("zone", ""):
        solid = read(*cleanup.checked(*zone), lambda _: None).solid
    if solid is None:
        raise ValueError("zone must be a closed mesh, and this one encloses nothing")
    return solid
