"""Every contact and joint gives a little, so that whatever the user has built has one finite answer.

It is a spring of stiffness k = load / (SAG × size), beside a damper that relaxes it in one usual step T. Over a kick of
length τ it answers a speed with an impulse k T τ times that speed, and its softness is the reciprocal of this.
"""

from ..compiled.formulas import formula, larger, smaller
from ..math.algebra import TINY
from ..state.constants import MOST_GAIN, SAG, SOFTEST, STIFFEST


@formula
def softness_of(mass: float, acceleration: float, size: float, inverse_mass: float, step: float, kick: float) -> float:
    """In 1/kg. The load is the island's mass times its acceleration; the inverse mass is that of the two bodies."""
    gain = smaller(larger(acceleration * step * step / (SAG * size), SOFTEST), STIFFEST)
    return larger(step / (mass * gain * kick), inverse_mass * (1 / MOST_GAIN))


@formula
def rigid_softness(inverse_mass: float) -> float:
    """For an impact, which is over before anything can give. Any give would also set a flat blow spinning."""
    return inverse_mass * (1 / MOST_GAIN) + TINY
