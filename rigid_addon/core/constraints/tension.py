"""A taut chain vibrates sideways, the faster the tauter, and an explicit step must be short against that.

A tension F at arm r resists a body's turning with a stiffness F r, and along a rope of length l it resists sideways
motion with F/l. Intervals are shortened to resolve this as far as the island can afford. Beyond that the stiffness is
taken implicitly, as a damper h k, which calms only what the interval cannot follow.
"""

from ..compiled.decorators import kernel
from ..math.algebra import Vec3, dot, norm, rotate, square
from ..state.bodies import State
from ..state.joints import TWIST, Joint
from ..state.scene import Scene


@kernel
def _give(state: State, other: State, anchor: Vec3) -> float:
    """The arm times the body's inverse inertia across it."""
    arm, inertia = rotate(state.rotation, anchor), state.inverse_inertia
    if state.inverse_mass == 0 or square(arm) == 0:
        return 0.0
    give = inertia.x.x + inertia.y.y + inertia.z.z - dot(arm, inertia @ arm) / square(arm)
    if other.inverse_mass == 0:  # then it can only swing about the anchor
        give = 1 / (1 / give + square(arm) / state.inverse_mass)
    return norm(arm) * give


@kernel
def _rope_length(scene: Scene, joint: Joint) -> float:
    a, b = scene.states[joint.a], scene.states[joint.b]
    span = b.position + b.axes @ joint.anchor_b - a.position - a.axes @ joint.anchor_a
    return max(norm(span), min(scene.bodies[joint.a].size, scene.bodies[joint.b].size))


@kernel
def whip_rate_squared(scene: Scene, joint: Joint, tension: float) -> float:
    a, b = scene.states[joint.a], scene.states[joint.b]
    give = max(_give(a, b, joint.anchor_a), _give(b, a, joint.anchor_b))
    if joint.radial:
        give = max(give, (a.inverse_mass + b.inverse_mass) / _rope_length(scene, joint))
    return 2 * tension * give


@kernel
def steadying_drag(scene: Scene, joint: Joint, axis: int, tension: float, interval: float) -> float:
    """The damper for one axis, in N s/m or N m s/rad. It is zero while the interval is short enough."""
    a, b = scene.states[joint.a], scene.states[joint.b]
    share = min(max(whip_rate_squared(scene, joint, tension) * interval**2 - 1, 0.0), 1.0)
    arms = norm(joint.anchor_a) * (a.inverse_mass > 0) + norm(joint.anchor_b) * (b.inverse_mass > 0)
    return share * interval * tension * (arms if axis >= TWIST else 1 / _rope_length(scene, joint))
