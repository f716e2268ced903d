"""Joints -> equations, and the target of each equation for each kind of solve."""

import math

from ..collision.narrow_phase import pose_at
from ..compiled.decorators import kernel
from ..compiled.lists import one_more, resize, zero
from ..constraints.joint_geometry import Pose, coordinate, frame_axis, jacobian
from ..integration.free_flight import turned_freely
from ..math.algebra import ZERO, Twist, in_world, norm, normalised, small_turn
from ..pipeline.preparation import body_of
from ..state.bodies import DYNAMIC, Body
from ..state.joints import AXES, TWIST, Axis
from ..state.scene import Scene
from ..state.solver import LOCK, LOWER_LIMIT, MOTOR, OPEN, SPRING, STEADIER, UPPER_LIMIT, Equation
from ..state.tolerances import BLOW, GRAZE
from ..state.workspace import Workspace
from .contact_equations import arrange_equations
from .direct import mobility, speed_of
from .layout import slot_of
from .whip import steadying_drag

LONGEST_PULL = 0.1  # of the size, in one interval, for a joint that starts out of place


@kernel
def _present_pose(body: Body, elapsed: float) -> Pose:
    position, rotation = pose_at(body, elapsed)
    return Pose(position, rotation)


@kernel
def _needs(axis: Axis, kind: int) -> bool:
    if axis.low == axis.high:
        return kind == LOCK
    if LOWER_LIMIT <= kind <= UPPER_LIMIT:
        return abs(axis.low if kind == LOWER_LIMIT else axis.high) < math.inf
    return (
        axis.stiffness + axis.damping > 0
        if kind == SPRING
        else kind == STEADIER or (kind == MOTOR and axis.motor_force > 0)
    )


@kernel
def _error(axis: Axis, kind: int) -> float:
    """How far the coordinate is from its lock or limit, counted as the coordinate is."""
    return axis.value - (axis.high if kind == UPPER_LIMIT else axis.low)


@kernel
def _violation(axis: Axis, kind: int) -> float:
    error = _error(axis, kind)
    return error if kind == LOCK else min(error, 0.0) if kind == LOWER_LIMIT else max(error, 0.0)


@kernel
def _lay_out_joint(scene: Scene, workspace: Workspace, index: int) -> bool:
    joint, displaced = scene.joints[index], False
    a, b = body_of(scene, joint.a), body_of(scene, joint.b)
    slot_a, slot_b = slot_of(workspace, a), slot_of(workspace, b)
    pose_a, pose_b = _present_pose(a, workspace.elapsed), _present_pose(b, workspace.elapsed)
    for number in range(AXES):
        axis = joint.axes[number]
        axis.value = coordinate(joint, number, pose_a, pose_b)
        for kind in range(STEADIER + 1):
            if not _needs(axis, kind) or (kind == STEADIER and number < TWIST and not (joint.radial and number)):
                continue
            equation = one_more(workspace.equations)
            zero(equation)
            equation.joint, equation.axis, equation.kind = index, number, kind
            equation.a, equation.b, equation.firmness = slot_a, slot_b, 1.0
            equation.along_a, equation.along_b = jacobian(joint, number, pose_a, pose_b)
            equation.length = min(a.size, b.size) if number < TWIST else 1.0
            if kind == STEADIER and number >= TWIST:  # about a plain axis: a ball joint may fold right back
                equation.along_a = equation.along_b = Twist(ZERO, frame_axis(joint, number - TWIST, pose_a))
            displaced |= kind < SPRING and abs(_violation(axis, kind)) > 2 * GRAZE * equation.length
    return displaced


@kernel
def lay_out_joints(scene: Scene, workspace: Workspace) -> bool:
    """Returns whether any joint is out of place by more than a substep may mend."""
    resize(workspace.equations, 0)
    displaced = False
    for index in workspace.joints:
        if not scene.joints[index].broken:
            displaced |= _lay_out_joint(scene, workspace, index)
    workspace.width = 0.0
    if len(workspace.equations):
        arrange_equations(workspace, False)
    return displaced


@kernel
def _aim_rigid(equation: Equation, target: float) -> None:
    equation.target, equation.softness = target, 0.0
    equation.least = 0.0 if equation.kind == LOWER_LIMIT else -math.inf
    equation.most = 0.0 if equation.kind == UPPER_LIMIT else math.inf


@kernel
def _switch_off(equation: Equation) -> None:
    equation.target = equation.least = equation.most = equation.softness = 0.0


@kernel
def _aim_motor(equation: Equation, axis: Axis, seconds: float) -> None:
    equation.target, equation.softness = axis.motor_speed, 0.0
    equation.least, equation.most = -axis.motor_force * seconds, axis.motor_force * seconds


@kernel
def _aim_spring(workspace: Workspace, equation: Equation, axis: Axis, stretch: float, speed: float) -> None:
    """impulse = -τ (k x + c u), with u the speed after the kick so far as stability needs it.

    A spring that the substep resolves is left explicit, which keeps its energy. A stiffer one is taken at the end
    of the substep, which calms it. `speed` is the equation's before the kick.
    """
    give, h = mobility(workspace, equation), workspace.substep
    stiff, thick = min(axis.stiffness * give * h * h, 1.0), min(axis.damping * give * h, 1.0)
    explicit = axis.damping * (1 - thick) / 2
    drag = workspace.kick * (axis.stiffness * h * stiff + axis.damping - explicit) + 1e-12 / give
    _aim_rigid(equation, -workspace.kick * (axis.stiffness * stretch + explicit * speed) / drag)
    equation.softness = 1 / drag


@kernel
def _aim_steadier(scene: Scene, workspace: Workspace, equation: Equation) -> None:
    joint = scene.joints[equation.joint]
    drag = steadying_drag(scene, joint, equation.axis, joint.tension, workspace.substep) * workspace.kick
    if drag > 0:
        _aim_rigid(equation, 0.0)
        equation.softness, workspace.factored = 1 / drag, False
    elif equation.impulse == 0:
        _switch_off(equation)


@kernel
def _aim_touching(scene: Scene, equation: Equation) -> None:
    """Holds a lock, and a limit that has been reached."""
    axis = scene.joints[equation.joint].axes[equation.axis]
    side = -1.0 if equation.kind == UPPER_LIMIT else 1.0
    reached = equation.kind == LOCK or side * _error(axis, equation.kind) < GRAZE * equation.length
    _aim_rigid(equation, 0.0 if reached else side * OPEN)


@kernel
def aim_joints_now(scene: Scene, workspace: Workspace) -> None:
    """For the half kick that brings velocities up to the present."""
    for equation in workspace.equations:
        axis, equation.impulse = scene.joints[equation.joint].axes[equation.axis], 0.0
        if equation.kind == SPRING:
            _aim_spring(workspace, equation, axis, axis.value - axis.rest, speed_of(equation, workspace.initial))
        elif equation.kind == MOTOR:
            _aim_motor(equation, axis, workspace.kick)
        elif equation.kind == STEADIER:
            _switch_off(equation)
        else:
            _aim_touching(scene, equation)


@kernel
def aim_joints_still(scene: Scene, workspace: Workspace) -> None:
    """For an impact, which is over before a spring or a motor can answer."""
    for equation in workspace.equations:
        equation.impulse = 0.0
        if equation.kind >= SPRING or scene.joints[equation.joint].broken:
            _switch_off(equation)
        else:
            _aim_touching(scene, equation)


@kernel
def aim_joints_home(scene: Scene, workspace: Workspace) -> None:
    """For the removal of overlap, where a step's travel stands for a displacement."""
    for equation in workspace.equations:
        equation.impulse = 0.0
        if equation.kind >= SPRING:
            _switch_off(equation)
            continue
        axis, most = scene.joints[equation.joint].axes[equation.axis], LONGEST_PULL * equation.length
        violation = _violation(axis, equation.kind)
        _aim_rigid(
            equation, -(min(max(violation, -most), most) if violation else _error(axis, equation.kind)) / scene.step
        )


@kernel
def _pose_ahead(workspace: Workspace, body: Body, slot: int) -> Pose:
    """Where the body would be after this substep, at its present velocity."""
    seconds = workspace.drifted + workspace.substep
    if body.mode != DYNAMIC:
        return _present_pose(body, workspace.elapsed + seconds)
    push = workspace.pushes[slot]
    drift = workspace.shifts[slot] - push + workspace.velocities[slot] * workspace.substep
    gain = in_world(body.moments, body.axes) @ (drift.angular / seconds - workspace.initial[slot].angular)
    rotation = turned_freely(body.rotation, body.angular_momentum + gain, body.moments, seconds)
    return Pose(body.position + drift.linear + push.linear, normalised(small_turn(push.angular) * rotation))


@kernel
def aim_joints_ahead(scene: Scene, workspace: Workspace) -> None:
    """A round of Newton's method for a joint that holds at the end of the substep, however its bodies turn."""
    _sum_loads(scene, workspace, workspace.kick)
    posed, pose_a = -1, _present_pose(scene.world, 0.0)
    pose_b = pose_a
    for equation in workspace.equations:
        joint = scene.joints[equation.joint]
        axis = joint.axes[equation.axis]
        if joint.broken:
            _switch_off(equation)
        elif equation.kind == MOTOR:
            _aim_motor(equation, axis, workspace.kick)
        elif equation.kind == STEADIER:
            _aim_steadier(scene, workspace, equation)
        elif equation.kind == SPRING:
            stretch = axis.value - axis.rest + speed_of(equation, workspace.shifts)
            _aim_spring(workspace, equation, axis, stretch, speed_of(equation, workspace.earlier))
        else:
            if posed != equation.joint:
                posed = equation.joint
                pose_a = _pose_ahead(workspace, body_of(scene, joint.a), equation.a)
                pose_b = _pose_ahead(workspace, body_of(scene, joint.b), equation.b)
            # Mending a large error here would leave the speed of the mending behind.
            left = _violation(axis, equation.kind)
            left += speed_of(equation, workspace.pushes) if left else 0.0
            left -= min(max(left, -2 * GRAZE * equation.length), 2 * GRAZE * equation.length)
            miss = coordinate(joint, equation.axis, pose_a, pose_b) - axis.value + _error(axis, equation.kind) - left
            _aim_rigid(equation, speed_of(equation, workspace.velocities) - miss / workspace.substep)


@kernel
def _sum_loads(scene: Scene, workspace: Workspace, seconds: float) -> None:
    """A joint's tension is the most that it has borne since this was last reset."""
    for index in workspace.joints:
        scene.joints[index].force = scene.joints[index].torque = ZERO
    for equation in workspace.equations:
        joint = scene.joints[equation.joint]
        if equation.axis < TWIST:
            joint.force += equation.along_b.linear * (equation.impulse / seconds)
        else:
            joint.torque += equation.along_b.angular * (equation.impulse / seconds)
        workspace.borne[equation.a] = workspace.borne[equation.b] = True
    for index in workspace.joints:
        scene.joints[index].tension = max(scene.joints[index].tension, norm(scene.joints[index].force))


@kernel
def break_overloaded_joints(scene: Scene, workspace: Workspace, by_impact: bool) -> bool:
    """Notes each joint's load from the last solve. Returns whether any broke."""
    _sum_loads(scene, workspace, BLOW if by_impact else workspace.kick)
    broke = False
    for index in workspace.joints:
        joint = scene.joints[index]
        joint.tension = 0.0 if by_impact else norm(joint.force)
        strength = min(joint.break_force, joint.break_impulse / BLOW) if by_impact else joint.break_force
        if not joint.broken and (norm(joint.force) > strength or norm(joint.torque) > joint.break_torque):
            joint.broken, joint.broken_at, broke = True, scene.time + workspace.elapsed, True
    return broke
