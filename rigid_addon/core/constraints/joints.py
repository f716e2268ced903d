"""Joints -> rows at the start of an interval, and their loads back at its end."""

import math

from ..compiled.decorators import JOINTS, kernel, task_for
from ..compiled.lists import append, one_more, zero
from ..compiled.records import List
from ..integration.free_flight import time_to_close
from ..math.algebra import ZERO, Twist, Vec3, norm, power, square
from ..state.bodies import Body, pose_at
from ..state.constants import BLOW, LONGEST_ROCK, NEARLY, SMOOTH_SWING
from ..state.island import LOCK, LOWER_LIMIT, MOTOR, SPRING, STEADIER, UPPER_LIMIT, JointRow, Survey
from ..state.joints import AXES, TWIST, Axis, Joint
from ..state.newton import Row
from ..state.problem import IMMOVABLE
from ..state.scene import Scene
from ..state.workspace import Workspace
from .contacts import carried_motion
from .joint_geometry import coordinate, frame_axis, jacobian
from .rows import mobility, speed_of
from .tension import whip_rate_squared


@kernel
def _needs(joint: Joint, number: int, kind: int) -> bool:
    axis = joint.axes[number]
    if axis.low == axis.high:
        return kind == LOCK
    if LOWER_LIMIT <= kind <= UPPER_LIMIT:
        return abs(axis.low if kind == LOWER_LIMIT else axis.high) < math.inf
    if kind == STEADIER:
        return number >= TWIST or (joint.radial and number > 0)
    return axis.stiffness + axis.damping > 0 if kind == SPRING else kind == MOTOR and axis.motor_force > 0


@kernel
def offset_from_bound(axis: Axis, meaning: JointRow) -> float:
    """How far the coordinate is from its lock or limit, counted as the coordinate is."""
    return meaning.value - (axis.high if meaning.kind == UPPER_LIMIT else axis.low)


@kernel
def violation(axis: Axis, meaning: JointRow, change: float) -> float:
    """Of its lock or limit, after a change in the coordinate."""
    offset = offset_from_bound(axis, meaning) + change
    return offset if meaning.kind == LOCK else min(offset, 0.0) if meaning.kind == LOWER_LIMIT else max(offset, 0.0)


@kernel
def _length_of(a: Body, b: Body) -> float:
    """What a joint's error is seen against: more than a thin body's thickness, and less than its length."""
    thinner = a if a.size < b.size else b
    return math.sqrt(thinner.size * thinner.radius)


@kernel
def _add_rows(scene: Scene, workspace: Workspace, index: int) -> None:
    joint, problem = scene.joints[index], workspace.problem
    a, b = scene.states[joint.a], scene.states[joint.b]
    slot_a, slot_b = scene.islands.slots[joint.a], scene.islands.slots[joint.b]
    pose_a, pose_b = pose_at(a, workspace.plan.elapsed), pose_at(b, workspace.plan.elapsed)
    joint.state.twist = coordinate(joint, TWIST, pose_a, pose_b)
    for number in range(AXES if max(slot_a, slot_b) != IMMOVABLE else 0):
        for kind in range(STEADIER + 1):
            if not _needs(joint, number, kind):
                continue
            row, meaning = one_more(problem.rows), one_more(workspace.constraints.joint_rows)
            zero(row)
            row.a = problem.count if slot_a == IMMOVABLE else slot_a
            row.b = problem.count if slot_b == IMMOVABLE else slot_b
            row.along_a, row.along_b = jacobian(joint, number, pose_a, pose_b)
            if kind == STEADIER and number >= TWIST:  # about a plain axis: a ball joint may fold right back
                row.along_a = row.along_b = Twist(ZERO, frame_axis(joint, number - TWIST, pose_a))
            row.lever = 1.0 if number < TWIST else workspace.constraints.load.radius
            meaning.joint, meaning.axis, meaning.kind = index, number, kind
            meaning.value = coordinate(joint, number, pose_a, pose_b)
            meaning.carried = power(row.along_b, carried_motion(b)) - power(row.along_a, carried_motion(a))
            meaning.length = _length_of(scene.bodies[joint.a], scene.bodies[joint.b]) if number < TWIST else 1.0


@kernel
def _survey_joints(scene: Scene, workspace: Workspace, survey: Survey) -> float:
    """Returns the force that they put on the island, in N."""
    problem, force = workspace.problem, 0.0
    for index in workspace.island.joints:
        joint = scene.joints[index]
        tension, a, b = norm(joint.state.force), scene.states[joint.a], scene.states[joint.b]
        if joint.state.broken_at == math.inf:
            survey.whipping = max(survey.whipping, math.sqrt(whip_rate_squared(scene, joint, tension)) / LONGEST_ROCK)
            survey.swinging = max(survey.swinging, math.sqrt(max(square(a.spin), square(b.spin))) / SMOOTH_SWING)
            force = max(force, tension)
    for number in range(len(problem.rows)):
        row, meaning = problem.rows[number], workspace.constraints.joint_rows[number]
        axis = scene.joints[meaning.joint].axes[meaning.axis]
        if meaning.kind == SPRING:
            survey.swinging = max(survey.swinging, math.sqrt(axis.stiffness * mobility(problem, row)) / SMOOTH_SWING)
        elif meaning.kind < SPRING:
            survey.overlap = max(survey.overlap, abs(violation(axis, meaning, 0.0)) / meaning.length - NEARLY)
            if abs(offset_from_bound(axis, meaning)) < NEARLY * meaning.length:
                survey.fastest = max(
                    survey.fastest, abs(speed_of(row, problem.velocities) + meaning.carried) * row.lever
                )
    return force


@task_for(JOINTS)
def add_joints(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """To the island's problem, its survey and its load."""
    for index in workspace.island.joints:
        if scene.joints[index].state.broken_at == math.inf:
            _add_rows(scene, workspace, index)
        append(workspace.constraints.joint_starts, len(workspace.problem.rows))
    load = workspace.constraints.load
    load.acceleration += _survey_joints(scene, workspace, workspace.constraints.survey) / load.mass


@task_for(JOINTS)
def forecast_limits(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """When a joint will first reach a limit that it is clear of now. A coordinate closes as u t + a t²/2."""
    problem, paths, soonest = workspace.problem, workspace.paths, math.inf
    for number in range(len(problem.rows)):
        row, meaning = problem.rows[number], workspace.constraints.joint_rows[number]
        side = -1.0 if meaning.kind == UPPER_LIMIT else 1.0
        gap = side * offset_from_bound(scene.joints[meaning.joint].axes[meaning.axis], meaning)
        if LOWER_LIMIT <= meaning.kind <= UPPER_LIMIT and gap > NEARLY * meaning.length:
            pull = -side * speed_of(row, paths.trends)
            approach = pull * paths.lag - side * (speed_of(row, problem.velocities) + meaning.carried)
            soonest = min(soonest, time_to_close(gap, approach, pull)[0])
    workspace.plan.next_limit = soonest


@kernel
def impulse_on(rows: List[Row], first: int, last: int) -> tuple[Vec3, Vec3]:
    """What a joint's rows give its body b: linear, and angular about the anchor."""
    linear = angular = ZERO
    for number in range(first, last):
        row = rows[number]
        linear += row.along_b.linear * row.impulse
        angular += row.along_b.angular * (row.impulse if square(row.along_b.linear) == 0 else 0.0)
    return linear, angular


@kernel
def break_if_overloaded(joint: Joint, rows: List[Row], first: int, last: int, seconds: float, time: float) -> bool:
    """A joint that breaks keeps, as fixed impulses, just as much as it could bear. An impact takes no seconds."""
    linear, angular = impulse_on(rows, first, last)
    most = joint.break_force * seconds if seconds else min(joint.break_force * BLOW, joint.break_impulse)
    overload = max(norm(linear) / most, norm(angular) / (joint.break_torque * (seconds if seconds else BLOW)))
    if joint.state.broken_at < math.inf or not overload > 1:
        return False
    joint.state.broken_at = time
    for number in range(first, last):
        rows[number].least = rows[number].most = rows[number].impulse / overload
    return True


@task_for(JOINTS)
def store_joint_forces(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    rows, starts, kick = workspace.problem.rows, workspace.constraints.joint_starts, workspace.paths.kick
    for number in range(len(workspace.island.joints)):
        scene.joints[workspace.island.joints[number]].state.force = (
            impulse_on(rows, starts[number], starts[number + 1])[0] / kick
        )
    for number in range(len(rows)):
        meaning = workspace.constraints.joint_rows[number]
        if meaning.kind == MOTOR:
            scene.joints[meaning.joint].state.motor_forces[meaning.axis] = rows[number].impulse / kick
