"""How the paths of two touching points curve apart within a drift, which a kick has to allow for in advance.

A corner stays where it is on its body. Between curved surfaces the point of contact travels over both, at ṗ_a and ṗ_b.
With v the slip and S the curvatures, Montana's equations of contact are

    ṗ_a = ṗ_b + v        ṅ = ω_a × n + S_a ṗ_a = ω_b × n − S_b ṗ_b
"""

from ..compiled.decorators import CURVES, inlined_kernel, kernel, task_for
from ..compiled.formulas import either
from ..compiled.lanes import lane_of
from ..math.algebra import TINY, ZERO, Twist, Vec3, across, at_arm, cross, dot, norm
from ..math.curvature import step_for_turn
from ..state.bodies import State
from ..state.constants import GENTLE, LONGEST_TURN
from ..state.contacts import Manifold
from ..state.island import Contact
from ..state.problem import Block
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blocks import lane_at


@inlined_kernel
def _swerve(state: State, spin: Vec3, arm: Vec3) -> Vec3:
    """The acceleration of a point of a freely turning body: ω × (ω × r) + I⁻¹ (L × ω) × r."""
    wobble = state.inverse_inertia @ cross(state.angular_momentum, state.spin)
    return cross(spin, cross(spin, arm)) + cross(wobble, arm)


@kernel
def _centre_of_pressure(block: Block, count: int, manifold: Manifold) -> tuple[Vec3, float]:
    """From b's origin, with the load. Without a load it is the lowest point."""
    pressure, load = ZERO, 0.0
    for index in range(count):
        force = abs(block.terms.forces.normal[index])
        pressure, load = pressure + either(force, manifold.points[index].arm * force, ZERO), load + force
    return either(load, pressure / (load + TINY), manifold.points[0].arm), load


@kernel
def bend_at_corners(scene: Scene, block: Block, contacts: Contact) -> None:
    """Of those lanes that are between polyhedra."""
    pair, (arm, load) = contacts.pair, _centre_of_pressure(block, lane_of(block, 0).most_points, contacts.manifold)
    a, b = scene.states[pair.a], scene.states[pair.b]
    is_round = scene.bodies[pair.a].is_round + scene.bodies[pair.b].is_round
    bend = block.frame @ (_swerve(b, b.spin, arm) - _swerve(a, a.spin, arm + pair.offset))
    block.terms.bend = either(is_round, ZERO, either(load, Vec3(bend.x, bend.y, 0.0), ZERO))


@inlined_kernel
def _coming_motion(state: State) -> Twist:
    """In the middle of the next drift, if that is as long as the last."""
    return Twist(state.velocity, state.spin) + state.trend * (2 * state.lag)


@task_for(CURVES)
def bend_on_curves(scene: Scene, workspace: Workspace, contact: Contact, number: int, _last: int) -> None:
    """In the lane of this number."""
    pair, manifold, lane, horizon = (
        contact.pair,
        contact.manifold,
        lane_at(workspace.problem, number),
        workspace.plan.horizon,
    )
    a, b, curve, normal = scene.states[pair.a], scene.states[pair.b], pair.curves[manifold.curve - 1], manifold.normal
    motion_a, motion_b = _coming_motion(a), _coming_motion(b)
    arm_b, load = _centre_of_pressure(lane, contact.count, manifold)
    spin_a, spin_b, arm_a, radius = motion_a.angular, motion_b.angular, arm_b + pair.offset, scene.bodies[pair.b].radius
    velocity = at_arm(motion_b, arm_b) + manifold.surface_velocity - at_arm(motion_a, arm_a)
    slip = across(velocity, normal)
    turn = cross(spin_b - spin_a, normal) - curve.of_a @ slip
    over_b, bends = step_for_turn(curve.of_a + curve.of_b, normal, turn, GENTLE / radius, 1e300)
    over_a = over_b + slip
    turning = cross(spin_a, normal) + curve.of_a @ over_a

    # The curvature is known only here, and says little of a point that would rove far within the interval.
    roving_b = norm(cross(spin_b, arm_b) + over_b) / radius
    lane.terms.roving = max(roving_b, norm(cross(spin_a, arm_a) + over_a) / scene.bodies[pair.a].radius, norm(turning))
    trust = min(LONGEST_TURN / (lane.terms.roving * max(2 * max(a.lag, b.lag), horizon * (load == 0)) + TINY), 1.0)
    bend = _swerve(b, spin_b, arm_b) + cross(spin_b, over_b) - _swerve(a, spin_a, arm_a) - cross(spin_a, over_a)
    bend = lane.frame @ bend * trust
    lane.terms.bend, lane.terms.lift = (
        Vec3(bend.x, bend.y, 0.0) if load > 0 else ZERO,
        bend.z + dot(velocity, turning) * trust,
    )
    # Along a gentle curve, such as a rim that lies nearly flat, the lowest point runs on between the manifold's own.
    unfollowed = turn - (curve.of_a + curve.of_b) @ over_b if pair.bulge > 0 else ZERO
    lane.terms.roving = max(lane.terms.roving, norm(unfollowed) / GENTLE)
    least_bend = bends.y if bends.y * radius > GENTLE else bends.x
    lane.terms.leverage = max(1 / (least_bend * radius), 1.0) if least_bend * radius > GENTLE else 1.0
