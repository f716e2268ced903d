"""Glue: a contact that can pull as well as push, up to its strength times its area, until it has yielded too far."""

import math

from ..compiled.decorators import kernel
from ..math.algebra import TINY, ZERO, Twist, Vec3, dot, square
from ..state.bodies import axes_at
from ..state.constants import BLOW, BREAKING_STRAIN, SLIVER
from ..state.contacts import ContactPoint, Manifold, Pair
from ..state.problem import Block, Impulses
from ..state.scene import Scene
from .blocks import lane_motion

AT_ITS_BOUND = 0.999  # of a bound: an impulse that rounding has left this near it has reached it


@kernel
def _opening(scene: Scene, pair: Pair, point: ContactPoint, elapsed: float) -> Vec3:
    """From the point on a to the point on b, in world axes."""
    axes_a, axes_b = axes_at(scene.states[pair.a], elapsed), axes_at(scene.states[pair.b], elapsed)
    return pair.offset + axes_b @ point.on_b - axes_a @ point.on_a


@kernel
def bond_if_touching(scene: Scene, pair: Pair) -> None:
    if min(scene.bodies[pair.a].glue, scene.bodies[pair.b].glue) == 0:
        return
    for manifold in pair.manifolds:
        if manifold.area > SLIVER * pair.size**2:
            manifold.bonded = pair.glued = True
            for index in range(manifold.count):  # the glue fills the gap, whatever it is
                point = manifold.points[index]
                point.on_a += _opening(scene, pair, point, 0.0) @ scene.states[pair.a].axes


@kernel
def measure_slip(scene: Scene, lane: Block, pair: Pair, manifold: Manifold, elapsed: float) -> None:
    """The rigid slide and twist that best fit how far the glued points have parted."""
    slide, twist, spread = ZERO, 0.0, TINY
    for index in range(manifold.count):
        opening, lever = lane.frame @ _opening(scene, pair, manifold.points[index], elapsed), lane.points[index].lever
        slide += opening / manifold.count
        twist -= lever.z * opening.y + lever.y * opening.x
        spread += lever.y**2 + lever.z**2
    lane.terms.bond_slip = Vec3(slide.x, slide.y, twist / spread)


@kernel
def is_at_its_strength(impulses: Impulses, count: int, strength: float) -> bool:
    """The strength is that of one point, in the unit of the impulses."""
    pulled = False
    for index in range(count):
        pulled |= impulses.normal[index] <= -AT_ITS_BOUND * strength
    return pulled or square(impulses.friction) >= (AT_ITS_BOUND * strength * count) ** 2


@kernel
def _strain(lane: Block, opened: Vec3, slipped: Vec3) -> float:
    """In m: how far its points are from where they were glued, after a further press and slip."""
    slip, span = lane.terms.bond_slip + slipped, lane.points[0].lever
    strain = math.sqrt(slip.x**2 + slip.y**2 + slip.z**2 * (span.y**2 + span.z**2))
    for index in range(int(lane.count)):
        strain = max(strain, lane.terms.gap[index] + dot(lane.points[index].lever, opened))
    return strain


@kernel
def misfit(lane: Block, count: int) -> float:
    """The strain that only the step's own errors have left, and that is to be taken out as overlap is."""
    return 0.0 if is_at_its_strength(lane.terms.forces, count, lane.terms.bond) else _strain(lane, ZERO, ZERO)


@kernel
def has_yielded(lane: Block, shift_a: Twist, shift_b: Twist, seconds: float) -> bool:
    opened, slipped = lane_motion(lane, shift_a, shift_b)
    strain = _strain(lane, opened + lane.terms.carried_press * seconds, slipped + lane.terms.carried_slip * seconds)
    return strain > BREAKING_STRAIN * lane.size and is_at_its_strength(
        lane.impulses, int(lane.count), -lane.least_impulse
    )


@kernel
def holding_time(size: float, speed: float) -> float:
    """For how long glue can resist an impact: the faster that is, the sooner the glue has yielded too far."""
    return min(BLOW, BREAKING_STRAIN * size / (speed + TINY))


@kernel
def is_flying_apart(lane: Block, press: Vec3, slip: Vec3) -> bool:
    """Whether this motion has more energy than the glue can take up as it yields."""
    mobility = lane.slip_per_slip.diagonal
    energy = (slip.x**2 + slip.y**2) / (mobility.x + mobility.y)
    for index in range(int(lane.count)):
        point = lane.points[index]
        energy = max(energy, max(dot(point.lever, press), 0.0) ** 2 / dot(point.lever, point.response) / 2)
    return energy > lane.terms.bond * lane.count * BREAKING_STRAIN * lane.size
