"""A taut chain vibrates sideways, the faster the tauter, and an explicit step must be short against that.

A tension F at arm r resists a body's turning with a stiffness F r, and along a rope of length l it resists sideways
motion with F/l. Intervals are shortened to resolve this as far as the island can afford. Beyond that the stiffness is
taken implicitly, as a damper h k, which calms only what the substep cannot follow.
"""

import math

from ..compiled.decorators import kernel
from ..math.algebra import Vec3, dot, norm, rotate, square
from ..pipeline.preparation import body_of
from ..state.bodies import Body
from ..state.joints import TWIST, Joint
from ..state.scene import Scene
from ..state.solver import SPRING
from ..state.workspace import Workspace
from .direct import mobility
from .effort import affordable_interval

LONGEST_WHIP = 0.7  # rad of that vibration in one interval; 2 is unstable
LONGEST_SWING = 0.03  # rad of a body's turn or of a spring's phase
JOINT_ALLOWANCE = 4000  # joints and manifolds times intervals in one step, for the first
SWING_ALLOWANCE = 400  # and for the second
MOST_SWING_INTERVALS = 16


@kernel
def _give(body: Body, other: Body, anchor: Vec3) -> float:
    """The arm times the body's inverse inertia across it."""
    arm, inertia = rotate(body.rotation, anchor), body.inverse_inertia
    if body.inverse_mass == 0 or square(arm) == 0:
        return 0.0
    give = inertia.x.x + inertia.y.y + inertia.z.z - dot(arm, inertia @ arm) / square(arm)
    if other.inverse_mass == 0:  # then it can only swing about the anchor
        give = 1 / (1 / give + body.mass * square(arm))
    return norm(arm) * give


@kernel
def _length(joint: Joint, a: Body, b: Body) -> float:
    return max(joint.axes[0].value, min(a.size, b.size))


@kernel
def _rate_squared(joint: Joint, a: Body, b: Body, tension: float) -> float:
    give = max(_give(a, b, joint.anchor_a), _give(b, a, joint.anchor_b))
    if joint.radial:
        give = max(give, (a.inverse_mass + b.inverse_mass) / _length(joint, a, b))
    return 2 * tension * give


@kernel
def steadying_drag(scene: Scene, joint: Joint, axis: int, tension: float, substep: float) -> float:
    """The damper for one axis, in N s/m or N m s/rad. It is zero while the substep is short enough."""
    a, b = body_of(scene, joint.a), body_of(scene, joint.b)
    share = min(max(_rate_squared(joint, a, b, tension) * substep**2 - 1, 0.0), 1.0)
    arms = norm(joint.anchor_a) * (a.inverse_mass > 0) + norm(joint.anchor_b) * (b.inverse_mass > 0)
    return share * substep * tension * (arms if axis >= TWIST else 1 / _length(joint, a, b))


@kernel
def longest_joint_interval(scene: Scene, workspace: Workspace) -> float:
    whip, swing = 1e-100, 1e-100
    for index in workspace.joints:
        joint = scene.joints[index]
        whip = max(whip, _rate_squared(joint, body_of(scene, joint.a), body_of(scene, joint.b), norm(joint.force)))
    for equation in workspace.equations:
        swing = max(
            swing, square(workspace.velocities[equation.a].angular), square(workspace.velocities[equation.b].angular)
        )
        if equation.kind == SPRING:
            swing = max(
                swing, scene.joints[equation.joint].axes[equation.axis].stiffness * mobility(workspace, equation)
            )
    stable = max(LONGEST_WHIP / math.sqrt(whip), affordable_interval(scene, workspace, JOINT_ALLOWANCE))
    affordable = max(affordable_interval(scene, workspace, SWING_ALLOWANCE), scene.step / MOST_SWING_INTERVALS)
    return min(stable, max(LONGEST_SWING / math.sqrt(swing), affordable))
