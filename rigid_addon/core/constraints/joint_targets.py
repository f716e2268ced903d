"""What joints ask of the velocities, in each kind of solve. A lock or a limit is a spring as stiff as a contact."""

import math

from ..compiled.decorators import JOINTS, kernel, task_for
from ..integration.drift import drifted
from ..math.algebra import Pose, norm
from ..state.bodies import pose_at
from ..state.constants import LONGEST_PUSH, MOST_GAIN, MOST_GIVE, NEARLY
from ..state.island import LOCK, LOWER_LIMIT, MOTOR, SPRING, STEADIER, UPPER_LIMIT, JointRow
from ..state.joints import Axis, Joint
from ..state.newton import Row
from ..state.scene import Scene
from ..state.workspace import Workspace
from .compliance import softness_of
from .joint_geometry import coordinate
from .joints import impulse_on, offset_from_bound, violation
from .rows import mobility, speed_of
from .tension import steadying_drag


@kernel
def _aim(row: Row, meaning: JointRow, target: float, softness: float) -> None:
    row.target, row.softness = target - meaning.carried, softness
    row.driven = row.target if meaning.kind >= SPRING else -meaning.carried
    row.least = 0.0 if meaning.kind == LOWER_LIMIT else -math.inf
    row.most = 0.0 if meaning.kind == UPPER_LIMIT else math.inf


@kernel
def _switch_off(row: Row) -> None:
    row.target, row.driven, row.least, row.most, row.softness = 0.0, 0.0, 0.0, 0.0, 1.0


@kernel
def _softness(scene: Scene, workspace: Workspace, row: Row, joint: Joint, acceleration: float, kick: float) -> float:
    size = min(scene.bodies[joint.a].size, scene.bodies[joint.b].size)
    inverse_mass = mobility(workspace.problem, row) * row.lever**2
    softness = softness_of(workspace.constraints.load.mass, acceleration, size, inverse_mass, scene.usual_step, kick)
    return softness / row.lever**2


@kernel
def aim_touching(row: Row, meaning: JointRow, axis: Axis, softness: float) -> None:
    """Holds a lock, and a limit that has been reached. That is all that can answer an impact."""
    side = -1.0 if meaning.kind == UPPER_LIMIT else 1.0
    reached = meaning.kind == LOCK or side * offset_from_bound(axis, meaning) < NEARLY * meaning.length
    if reached and meaning.kind < SPRING:
        _aim(row, meaning, 0.0, softness)
    else:
        _switch_off(row)


@kernel
def _aim_motor(scene: Scene, row: Row, meaning: JointRow, softness: float, kick: float) -> None:
    """It is anchored as a contact is, and so keeps its speed exactly under a steady load."""
    joint, most = scene.joints[meaning.joint], MOST_GIVE * meaning.length / scene.usual_step
    axis, stretch = joint.axes[meaning.axis], softness * joint.state.motor_forces[meaning.axis] * kick
    _aim(row, meaning, axis.motor_speed + min(max(stretch, -most), most), softness)
    row.least, row.most = -axis.motor_force * kick, axis.motor_force * kick


@kernel
def _aim_spring(workspace: Workspace, row: Row, meaning: JointRow, axis: Axis, h: float) -> None:
    """impulse = -τ (k x + c u), with u the speed after the kick so far as stability needs it.

    A spring that the interval h resolves is left explicit, which keeps its energy. A stiffer one is taken at the end of
    the interval, which calms it.
    """
    give, kick = mobility(workspace.problem, row), workspace.paths.kick
    stretch = meaning.value - axis.rest + speed_of(row, workspace.paths.pushes)
    speed = speed_of(row, workspace.paths.unkicked) + meaning.carried
    stiff, thick = min(axis.stiffness * give * h * h, 1.0), min(axis.damping * give * h, 1.0)
    explicit = axis.damping * (1 - thick) / 2
    drag = kick * (axis.stiffness * h * stiff + axis.damping - explicit) + 1 / (MOST_GAIN * give)
    _aim(row, meaning, -kick * (axis.stiffness * stretch + explicit * speed) / drag, max(1 / drag, give / MOST_GAIN))


@task_for(JOINTS)
def aim_joints_at_present(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """For the half kick that brings velocities up to the present."""
    kick = workspace.paths.kick
    for number in range(len(workspace.problem.rows)):
        row, meaning = workspace.problem.rows[number], workspace.constraints.joint_rows[number]
        joint, row.impulse = scene.joints[meaning.joint], 0.0
        softness = _softness(scene, workspace, row, joint, workspace.constraints.load.acceleration, kick)
        if meaning.kind == SPRING:
            _aim_spring(workspace, row, meaning, joint.axes[meaning.axis], 2 * kick)
        elif meaning.kind == MOTOR:
            _aim_motor(scene, row, meaning, softness, kick)
        else:
            aim_touching(row, meaning, joint.axes[meaning.axis], softness)


@task_for(JOINTS)
def aim_joints_home(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """For the removal of overlap, in which a velocity stands for the displacement that it makes in a usual step."""
    for number in range(len(workspace.problem.rows)):
        row, meaning = workspace.problem.rows[number], workspace.constraints.joint_rows[number]
        joint, most, row.impulse = scene.joints[meaning.joint], LONGEST_PUSH * meaning.length, 0.0
        if meaning.kind >= SPRING:
            _switch_off(row)
            continue
        axis = joint.axes[meaning.axis]
        error = violation(axis, meaning, 0.0)
        offset = min(max(error, -most), most) if error else offset_from_bound(axis, meaning)
        softness = _softness(scene, workspace, row, joint, 0.0, scene.usual_step)
        _aim(row, meaning, meaning.carried - offset / scene.usual_step, softness)


@kernel
def _pose_ahead(scene: Scene, workspace: Workspace, index: int, slot: int) -> Pose:
    """Where the body would be at the end of the interval, at its present velocity."""
    problem, paths, plan, state = workspace.problem, workspace.paths, workspace.plan, scene.states[index]
    if slot == problem.count:
        return pose_at(state, plan.elapsed + plan.interval)
    mean = problem.velocities[slot] + paths.offsets[slot] * (1 / plan.interval)
    inertia = problem.inertias[slot].tensor * (1 / paths.ballast[slot])
    return drifted(scene.bodies[index], state, inertia, mean, paths.pushes[slot], plan.interval)


@kernel
def _aim_joint_ahead(scene: Scene, workspace: Workspace, joint: Joint, first: int, last: int) -> float:
    problem, paths, interval = workspace.problem, workspace.paths, workspace.plan.interval
    pose_a = _pose_ahead(scene, workspace, joint.a, problem.rows[first].a)
    pose_b = _pose_ahead(scene, workspace, joint.b, problem.rows[first].b)
    tension, moved = max(norm(joint.state.force), norm(impulse_on(problem.rows, first, last)[0]) / paths.kick), 0.0
    for number in range(first, last):
        row, meaning = problem.rows[number], workspace.constraints.joint_rows[number]
        axis, aimed = joint.axes[meaning.axis], row.target
        softness = _softness(scene, workspace, row, joint, workspace.constraints.load.acceleration, paths.kick)
        if meaning.kind == MOTOR:
            _aim_motor(scene, row, meaning, softness, paths.kick)
        elif meaning.kind == SPRING:
            _aim_spring(workspace, row, meaning, axis, interval)
        elif meaning.kind == STEADIER:
            drag = steadying_drag(scene, joint, meaning.axis, tension, interval) * paths.kick
            if drag > 0:
                _aim(row, meaning, 0.0, max(1 / drag, softness))
            elif row.impulse == 0:
                _switch_off(row)
        else:
            # The give relaxes over a usual step. Mending more than a little here would leave its speed behind.
            left, most = violation(axis, meaning, speed_of(row, paths.pushes)), NEARLY * meaning.length
            left -= min(max(left, -most), most) * min(interval / scene.usual_step, 1.0)
            change = coordinate(joint, meaning.axis, pose_a, pose_b) - meaning.value
            miss = offset_from_bound(axis, meaning) + change - left
            _aim(row, meaning, speed_of(row, problem.velocities) + meaning.carried - miss / interval, softness)
            is_slack = row.impulse == 0 and miss * (-1.0 if meaning.kind == UPPER_LIMIT else 1.0) > 0
            if meaning.kind == LOCK or not is_slack:
                moved = max(moved, abs(row.target - aimed) / meaning.length)
    return moved


@task_for(JOINTS)
def aim_joints_ahead(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """For the kick: each is to hold at the end of the drift, on its curved path, if its bodies move as they now do.

    Sets the miss to how much that has moved any target.
    """
    starts, moved = workspace.constraints.joint_starts, 0.0
    for number in range(len(workspace.island.joints)):
        joint = scene.joints[workspace.island.joints[number]]
        if joint.state.broken_at == math.inf and starts[number + 1] > starts[number]:
            moved = max(moved, _aim_joint_ahead(scene, workspace, joint, starts[number], starts[number + 1]))
    workspace.paths.miss = moved * workspace.plan.interval
