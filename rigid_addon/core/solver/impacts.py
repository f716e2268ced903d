"""Impacts, taken from a queue in order of time.

The points that strike at one instant are solved together, each for Newton's rebound of e times its approach, while the
rest of their cluster only holds. That may set other points approaching, which are next in the queue, and so a blow
travels through a row of bodies. If a round would gain energy, as Newton's law can with friction or with mixed
restitution, its impulses are scaled back until it does not.
"""

import math

from ..compiled.decorators import kernel
from ..compiled.formulas import LANES
from ..compiled.lanes import copy_lane
from ..compiled.lists import append, copy_list, one_more, resize, zero
from ..compiled.team import call
from ..constraints.blocks import copy_impulses, lane_at, lane_motion, note_extent, responses, weigh_points
from ..constraints.burden import burden_sleeper
from ..constraints.colouring import add_edge, assign_lanes, connect_lanes
from ..constraints.compliance import rigid_softness
from ..constraints.glue import holding_time, is_flying_apart
from ..constraints.joint_targets import aim_touching
from ..constraints.joints import break_if_overloaded
from ..constraints.rows import mobility
from ..math.algebra import TINY, ZERO, Vec3, dot
from ..math.sorting import dequeue, enqueue
from ..state.constants import (
    BLOW_RESIDUAL,
    CHEAP_SOLVE,
    FAINT_BLOW,
    FINEST,
    MOST_REBOUNDS,
    PAIR_WORK,
    PROMPT,
    STRONG_BLOW,
    WIDE_CLUSTER,
    WORST_RESIDUAL,
)
from ..state.island import WHOLE_ISLAND, Cluster, Contact, Impacts
from ..state.problem import OPEN, Block, Point
from ..state.scene import Scene
from ..state.workspace import Workspace
from .cluster import disband, grow, holds, take_contact, take_joints
from .forecast import closing_at, least_impact, predict, touching_distance
from .shocks import log_shocks
from .solve import converge, keep_passive, solve


@kernel
def _striking_speed(scene: Scene, workspace: Workspace, lane: Block, index: int, opened: Vec3, press: Vec3) -> float:
    """How fast a point strikes in the round in hand, or 0."""
    lever = lane.points[index].lever
    approach, gap = -dot(lever, press), lane.gap[index] + dot(lever, opened)
    has_landed = gap < touching_distance(scene, lane, approach) and not lane.loaded[index]
    return approach if has_landed and approach > least_impact(workspace, lane) / 2 else 0.0


@kernel
def _aim_lane(scene: Scene, workspace: Workspace, cluster: Cluster, number: int, lane: Block, speed: float) -> None:
    """Of a block that is all zeros. It takes only what sweeps read, since each field is a cache line to fetch."""
    contact, original = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
    copy_lane(lane, original, original.impulses)
    lane.carried_press, lane.carried_slip = original.carried_press, original.carried_slip
    lane.rolling_mobility, lane.bond, lane.restitution = original.rolling_mobility, original.bond, original.restitution
    copy_impulses(lane.impulses, original.impulses, 1.0, contact.count)
    lane.softness = rigid_softness(lane.inverse_mass_a + lane.inverse_mass_b)
    lane.least_impulse = -lane.bond * holding_time(lane.size, speed)
    lane.slip_target, lane.stretch, lane.rolling_target = -lane.carried_slip, ZERO, -lane.carried_press
    opened, press, _ = closing_at(workspace, original, cluster.time)
    for index in range(contact.count):
        point = lane.points[index]
        point.lever, point.response = original.points[index].lever, original.points[index].response
        approach = _striking_speed(scene, workspace, original, index, opened, press)
        rebound = lane.restitution * approach if lane.restitution * approach > original.least_bounce else 0.0
        gap = original.gap[index] + dot(point.lever, opened)
        takes_part = approach > 0 or holds(contact, original, index, gap, speed)
        point.target = rebound - dot(point.lever, lane.carried_press) if takes_part else OPEN


@kernel
def _pose_problem(scene: Scene, workspace: Workspace, cluster: Cluster, speed: float) -> None:
    """The cluster's, from the island's."""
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
        for place in range(number * LANES, (number + 1) * LANES):
            if problem.edge_in_lane[place] >= 0:
                _aim_lane(scene, workspace, cluster, cluster.lanes[problem.edge_in_lane[place]], lane_at(problem, place), speed)
        connect_lanes(problem, number)
        note_extent(problem.blocks[number])
        weigh_points(problem.blocks[number])
    resize(problem.rows, 0)
    for joint in cluster.joints:
        for number in range(workspace.constraints.joint_starts[joint], workspace.constraints.joint_starts[joint + 1]):
            append(problem.rows, whole.rows[number])
            row, meaning = problem.rows[len(problem.rows) - 1], workspace.constraints.joint_rows[number]
            row.a, row.b = impacts.places[row.a] % (problem.count + 1), impacts.places[row.b] % (problem.count + 1)
            row.impulse, softness = 0.0, rigid_softness(mobility(problem, row))
            aim_touching(row, meaning, scene.joints[meaning.joint].axes[meaning.axis], softness)


@kernel
def _break_joints(scene: Scene, workspace: Workspace, cluster: Cluster) -> bool:
    starts, first, broke = workspace.constraints.joint_starts, 0, False
    time = scene.time + workspace.plan.elapsed + cluster.time
    for number in cluster.joints:
        joint, last = scene.joints[workspace.island.joints[number]], first + starts[number + 1] - starts[number]
        if break_if_overloaded(joint, cluster.problem.rows, first, last, 0.0, time):
            broke = True
            for index in range(starts[number], starts[number + 1]):
                row = workspace.problem.rows[index]
                row.least = row.most = row.impulse = 0.0
                row.softness = 1.0
        first = last
    return broke


@kernel
def _note_changes(workspace: Workspace, cluster: Cluster) -> None:
    impacts = workspace.impacts
    for place in range(len(cluster.slots)):
        impacts.changes[cluster.slots[place]] = cluster.problem.velocities[place] - cluster.problem.free[place]


@kernel
def _hand_back_impulses(workspace: Workspace, cluster: Cluster) -> None:
    """To the island's lanes, for the grown cluster to start from."""
    problem = cluster.problem
    for place in range(len(problem.edge_in_lane)):
        if problem.edge_in_lane[place] >= 0:
            original = lane_at(workspace.problem, cluster.lanes[problem.edge_in_lane[place]])
            copy_impulses(original.impulses, lane_at(problem, place).impulses, 1.0, int(original.count))


@kernel
def _solve_cluster(scene: Scene, workspace: Workspace, own: Workspace, cluster: Cluster, speed: float, size: float, restitution: float) -> float:
    """Leaves the changes of velocity in the impacts' record, and returns the share of the impulses that was kept."""
    plan, problem = workspace.plan, cluster.problem
    coarseness, growing = plan.coarseness + FINEST, True
    faint = FAINT_BLOW * coarseness * speed * math.sqrt(1.0001 - restitution**2)
    problem.tolerance = BLOW_RESIDUAL * math.sqrt(coarseness) * faint / size
    problem.noise, problem.cheap = problem.tolerance * plan.coarseness, CHEAP_SOLVE * (1.01 - plan.coarseness)
    problem.worst_share = WORST_RESIDUAL
    problem.safe_error = math.inf  # the kick that follows is what keeps bodies apart
    grow(scene, workspace, cluster, speed, faint)
    while growing:
        if cluster.trespasses:
            return 0.0
        take_joints(scene, workspace, cluster)
        _pose_problem(scene, workspace, cluster, speed)
        problem.budget, problem.credit, problem.surprise = max(cluster.budget, 0.0) / 2, 0.0, 0.0
        solve(scene, own, problem, True)
        _note_changes(workspace, cluster)
        _hand_back_impulses(workspace, cluster)
        # A blow that has not thinned even so far has a heavy body behind it, and is followed to the ground.
        leniency = min(1 + plan.coarseness * len(problem.edges) / WIDE_CLUSTER, STRONG_BLOW / FAINT_BLOW)
        growing = grow(scene, workspace, cluster, speed, faint * leniency)
        while not growing and _break_joints(scene, workspace, cluster):  # then the rest of the blow falls on what is left
            call(scene, own, converge)
        cluster.budget -= problem.work + PAIR_WORK * len(problem.edges)
    kept = keep_passive(problem, problem.free)
    _note_changes(workspace, cluster)
    return kept


@kernel
def _log(scene: Scene, workspace: Workspace, cluster: Cluster, contact: Contact, lane: Block) -> None:
    impulse, arm = 0.0, ZERO
    for index in range(contact.count):
        part = lane.impulses.normal[index]
        impulse, arm = impulse + part, arm + contact.manifold.points[index].arm * part
    if impulse > 0:
        impact, pair, b = one_more(cluster.log), contact.pair, scene.states[contact.pair.b]
        impact.time, impact.impulse = scene.time + workspace.plan.elapsed + cluster.time, impulse
        impact.a, impact.b, impact.normal, impact.attempt = pair.a, pair.b, contact.manifold.normal, scene.attempts
        impact.point = b.position + b.velocity * cluster.time + arm / impulse


@kernel
def _deal_blows(scene: Scene, workspace: Workspace, cluster: Cluster, struck: int) -> None:
    """The first `struck` of the cluster's contacts are those that were due."""
    impacts, paths, problem = workspace.impacts, workspace.paths, cluster.problem
    for slot in cluster.slots:
        blow = one_more(cluster.blows)
        blow.slot, blow.time, blow.change = slot, cluster.time, impacts.changes[slot]
        workspace.problem.velocities[slot] += blow.change
        paths.offsets[slot] -= blow.change * blow.time
    for place in range(len(problem.edge_in_lane)):
        edge, lane = problem.edge_in_lane[place], lane_at(problem, place)
        if 0 <= edge < struck and scene.logs_impacts:
            _log(scene, workspace, cluster, workspace.constraints.contacts[cluster.lanes[edge]], lane)
        if edge >= 0 and len(workspace.island.sleepers):
            contact = workspace.constraints.contacts[cluster.lanes[edge]]
            burden_sleeper(scene, contact.pair, lane, lane.impulses, 1 / scene.usual_step)
        if lane.bond > 0:
            press, slip = lane_motion(lane, problem.velocities[lane.a], problem.velocities[lane.b])
            if is_flying_apart(lane, press + lane.carried_press, slip + lane.carried_slip):
                original = lane_at(workspace.problem, cluster.lanes[edge])
                original.bond = 0.0
                for index in range(int(lane.count)):
                    original.loaded[index] = 0.0


@kernel
def _requeue(scene: Scene, workspace: Workspace, cluster: Cluster, number: int) -> None:
    contact, lane = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
    if contact.round != -2 - cluster.round:
        opened, press, trend = closing_at(workspace, lane, cluster.time)
        lane.least_impact = lane.least_impact if contact.rebounds < MOST_REBOUNDS else math.inf
        predict(scene, workspace, lane, contact.count, cluster.time, opened, press, trend)
        contact.round = -2 - cluster.round
        if lane.due < workspace.plan.horizon:
            enqueue(cluster.queue, lane.due, number)


@kernel
def _guess_changes(impacts: Impacts, lane: Block, point: Point, approach: float) -> None:
    """As if this point struck alone, without friction. That tells which of its neighbours will be in the way."""
    impulse = (1 + lane.restitution) * approach / (dot(point.lever, point.response) + TINY)
    on_a, on_b = responses(lane, point.lever * impulse, ZERO)
    impacts.changes[lane.a] -= on_a
    impacts.changes[lane.b] += on_b


@kernel
def play_round(scene: Scene, workspace: Workspace, own: Workspace, cluster: Cluster) -> None:
    impacts, contacts = workspace.impacts, workspace.constraints.contacts
    cluster.time, speed, size, restitution = cluster.queue[0].key, 0.0, math.inf, 0.0
    while len(cluster.queue) and cluster.queue[0].key <= cluster.time + PROMPT * scene.usual_step:
        due, number = dequeue(cluster.queue)
        contact, lane = contacts[number], lane_at(workspace.problem, number)
        if due == lane.due and contact.round != cluster.round:
            take_contact(scene, workspace, cluster, number)
            size, restitution = min(size, lane.size), max(restitution, lane.restitution)
            opened, press, _ = closing_at(workspace, lane, cluster.time)
            hardest, fastest = 0, 0.0
            for index in range(contact.count):
                approach = _striking_speed(scene, workspace, lane, index, opened, press)
                hardest, fastest = index if approach > fastest else hardest, max(fastest, approach)
            if not cluster.trespasses:
                _guess_changes(impacts, lane, lane.points[hardest], fastest)
            speed = max(speed, fastest)
    struck, kept = len(cluster.lanes), 1.0
    is_blow = speed > 0 and len(cluster.slots) > 0
    if is_blow and not cluster.trespasses:
        kept = _solve_cluster(scene, workspace, own, cluster, speed, size, restitution)
    if cluster.trespasses:
        for place in range(struck):
            append(cluster.deferred, cluster.lanes[place])
        for slot in cluster.slots:
            impacts.homes[slot] = WHOLE_ISLAND
        disband(impacts, cluster)
        return
    if is_blow:
        _deal_blows(scene, workspace, cluster, struck)
        if scene.logs_shocks:
            log_shocks(scene, workspace, cluster, struck, speed)
    for place in range(struck):  # a round that the energy has cut short will get no further by being repeated
        contacts[cluster.lanes[place]].rebounds += 1 if kept > 0.5 else MOST_REBOUNDS // 2
        _requeue(scene, workspace, cluster, cluster.lanes[place])
    for slot in cluster.slots:
        for index in range(impacts.neighbour_starts[slot], impacts.neighbour_starts[slot + 1]):
            if impacts.neighbours[index] >= 0:
                _requeue(scene, workspace, cluster, impacts.neighbours[index])
    disband(impacts, cluster)
