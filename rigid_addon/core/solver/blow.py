"""A cluster's problem in velocities, from its island's: struck points are to rebound, and the rest only to hold."""

from ..compiled.decorators import JOINTS, kernel, task_for
from ..compiled.formulas import LANES
from ..compiled.lanes import copy_lane
from ..compiled.lists import append, copy_list, resize, zero
from ..compiled.team import call_with
from ..constraints.blocks import copy_impulses, lane_at, note_extent, weigh_points
from ..constraints.colouring import add_edge, assign_lanes, connect_lanes
from ..constraints.compliance import rigid_softness
from ..constraints.glue import holding_time
from ..constraints.joint_targets import aim_touching
from ..constraints.joints import break_if_overloaded
from ..constraints.rows import mobility
from ..math.algebra import ZERO, Vec3, dot
from ..state.island import Cluster
from ..state.problem import OPEN, Block
from ..state.scene import Scene
from ..state.workspace import Workspace
from .cluster import holds
from .forecast import closing_at, least_impact, touching_distance


@kernel
def striking_speed(scene: Scene, workspace: Workspace, lane: Block, index: int, opened: Vec3, press: Vec3) -> float:
    """How fast a point strikes in the round in hand, or 0."""
    lever = lane.points[index].lever
    approach, gap = -dot(lever, press), lane.terms.gap[index] + dot(lever, opened)
    has_landed = gap < touching_distance(scene, lane, approach) and not lane.terms.loaded[index]
    return approach if has_landed and approach > least_impact(workspace, lane) / 2 else 0.0


@kernel
def _aim_lane(scene: Scene, workspace: Workspace, cluster: Cluster, number: int, lane: Block) -> None:
    """Of a block that is all zeros. It takes only what sweeps read, since each field is a cache line to fetch."""
    contact, original = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
    copy_lane(lane, original, original.impulses)
    lane.terms.carried_press, lane.terms.carried_slip = original.terms.carried_press, original.terms.carried_slip
    lane.terms.rolling_mobility, lane.terms.bond, lane.terms.restitution = (
        original.terms.rolling_mobility,
        original.terms.bond,
        original.terms.restitution,
    )
    copy_impulses(lane.impulses, original.impulses, 1.0, contact.count)
    lane.softness = rigid_softness(lane.inverse_mass_a + lane.inverse_mass_b)
    lane.least_impulse = -lane.terms.bond * holding_time(lane.size, cluster.speed)
    lane.slip_target, lane.stretch, lane.terms.rolling_target = (
        -lane.terms.carried_slip,
        ZERO,
        -lane.terms.carried_press,
    )
    opened, press, _ = closing_at(workspace, original, cluster.time)
    for index in range(contact.count):
        point = lane.points[index]
        point.lever, point.response = original.points[index].lever, original.points[index].response
        approach = striking_speed(scene, workspace, original, index, opened, press)
        rebound = (
            lane.terms.restitution * approach
            if lane.terms.restitution * approach > original.terms.least_bounce
            else 0.0
        )
        gap = original.terms.gap[index] + dot(point.lever, opened)
        takes_part = approach > 0 or holds(contact, original, index, gap, cluster.speed)
        point.target = rebound - dot(point.lever, lane.terms.carried_press) if takes_part else OPEN


@kernel
def pose_problem(scene: Scene, workspace: Workspace, cluster: Cluster) -> None:
    whole, impacts, problem = workspace.problem, workspace.impacts, cluster.problem
    problem.count = len(cluster.slots)
    resize(problem.inertias, problem.count + 1)
    resize(problem.edges, 0)
    for number in cluster.lanes:
        lane = lane_at(whole, number)
        add_edge(problem, impacts.places[lane.a], impacts.places[lane.b], int(lane.count))
    assign_lanes(problem)
    zero(problem.inertias[problem.count])
    ahead = workspace.paths.lag + cluster.time
    for place in range(problem.count):
        slot = cluster.slots[place]
        problem.inertias[place] = whole.inertias[slot]
        problem.velocities[place] = whole.velocities[slot] + workspace.paths.trends[slot] * ahead
    copy_list(problem.free, problem.velocities)
    for number in range(len(problem.blocks)):
        zero(problem.blocks[number])
        zero(problem.terms[number])
        connect_lanes(problem, number)
        for place in range(number * LANES, (number + 1) * LANES):
            if problem.edge_in_lane[place] >= 0:
                _aim_lane(
                    scene, workspace, cluster, cluster.lanes[problem.edge_in_lane[place]], lane_at(problem, place)
                )
        note_extent(problem.blocks[number])
        weigh_points(problem.blocks[number])
    resize(problem.rows, 0)
    if len(cluster.joints):
        call_with(scene, _pose_joints, workspace, cluster, 0)


@task_for(JOINTS)
def _pose_joints(scene: Scene, workspace: Workspace, cluster: Cluster, _first: int, _last: int) -> None:
    whole, impacts, problem = workspace.problem, workspace.impacts, cluster.problem
    for joint in cluster.joints:
        for number in range(workspace.constraints.joint_starts[joint], workspace.constraints.joint_starts[joint + 1]):
            append(problem.rows, whole.rows[number])
            row, meaning = problem.rows[len(problem.rows) - 1], workspace.constraints.joint_rows[number]
            row.a, row.b = impacts.places[row.a] % (problem.count + 1), impacts.places[row.b] % (problem.count + 1)
            row.impulse, softness = 0.0, rigid_softness(mobility(problem, row))
            aim_touching(row, meaning, scene.joints[meaning.joint].axes[meaning.axis], softness)


@task_for(JOINTS)
def break_joints(scene: Scene, workspace: Workspace, cluster: Cluster, _first: int, _last: int) -> None:
    starts, first, cluster.has_broken = workspace.constraints.joint_starts, 0, False
    time = scene.time + workspace.plan.elapsed + cluster.time
    for number in cluster.joints:
        joint, last = scene.joints[workspace.island.joints[number]], first + starts[number + 1] - starts[number]
        if break_if_overloaded(joint, cluster.problem.rows, first, last, 0.0, time):
            cluster.has_broken = True
            for index in range(starts[number], starts[number + 1]):
                row = workspace.problem.rows[index]
                row.least = row.most = row.impulse = 0.0
                row.softness = 1.0
        first = last
