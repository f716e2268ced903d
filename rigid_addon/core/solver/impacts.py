"""Impacts, taken from a queue in order of time.

The points that strike at one instant are solved together, each for Newton's rebound of e times its approach, while the
rest of their cluster only holds. That may set other points approaching, which are next in the queue, and so a blow
travels through a row of bodies. If a round would gain energy, as Newton's law can with friction or with mixed
restitution, its impulses are scaled back until it does not.
"""

import math

from ..compiled.decorators import kernel
from ..compiled.lists import append, one_more
from ..compiled.team import call, call_with
from ..constraints.blocks import copy_impulses, lane_at, lane_motion, responses
from ..constraints.burden import burden_sleeper
from ..constraints.glue import is_flying_apart
from ..math.algebra import TINY, ZERO, dot
from ..math.sorting import dequeue, enqueue
from ..state.constants import (
    BLOW_RESIDUAL,
    CHEAP_SOLVE,
    COARSE_BLOW_RESIDUAL,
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
from ..state.problem import Block, Point
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blow import break_joints, pose_problem, striking_speed
from .cluster import disband, grow, take_contact, take_joints
from .forecast import closing_at, predict
from .shocks import log_shocks
from .solve import converge, keep_passive, solve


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
def _solve_cluster(scene: Scene, workspace: Workspace, own: Workspace, cluster: Cluster) -> float:
    """Leaves the changes of velocity in the impacts' record, and returns the share of the impulses that was kept."""
    plan, problem = workspace.plan, cluster.problem
    coarseness, growing = plan.coarseness + FINEST, True
    faint = FAINT_BLOW * coarseness * cluster.speed * math.sqrt(1.0001 - cluster.restitution**2)
    residual = BLOW_RESIDUAL * math.sqrt(coarseness) + COARSE_BLOW_RESIDUAL * coarseness**2
    problem.tolerance = residual * faint / cluster.size
    problem.noise, problem.cheap = problem.tolerance * plan.coarseness, CHEAP_SOLVE * (1.01 - plan.coarseness)
    problem.worst_share = WORST_RESIDUAL
    problem.safe_error = math.inf  # the kick that follows is what keeps bodies apart
    grow(scene, workspace, cluster, faint)
    while growing:
        if cluster.trespasses:
            return 0.0
        take_joints(scene, workspace, cluster)
        pose_problem(scene, workspace, cluster)
        problem.budget, problem.credit, problem.surprise = max(cluster.budget, 0.0) / 2, 0.0, 0.0
        solve(scene, own, problem, True)
        _note_changes(workspace, cluster)
        _hand_back_impulses(workspace, cluster)
        # A blow that has not thinned even so far has a heavy body behind it, and is followed to the ground.
        leniency = min(1 + plan.coarseness * len(problem.edges) / WIDE_CLUSTER, STRONG_BLOW / FAINT_BLOW)
        growing = grow(scene, workspace, cluster, faint * leniency)
        while not growing and len(cluster.joints):
            call_with(scene, break_joints, workspace, cluster, 0)
            if not cluster.has_broken:
                break
            call(scene, own, converge)  # the rest of the blow falls on what is left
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
def _deal_blows(scene: Scene, workspace: Workspace, cluster: Cluster) -> None:
    impacts, paths, problem = workspace.impacts, workspace.paths, cluster.problem
    for slot in cluster.slots:
        blow = one_more(cluster.blows)
        blow.slot, blow.time, blow.change = slot, cluster.time, impacts.changes[slot]
        workspace.problem.velocities[slot] += blow.change
        paths.offsets[slot] -= blow.change * blow.time
    for place in range(len(problem.edge_in_lane)):
        edge, lane = problem.edge_in_lane[place], lane_at(problem, place)
        if 0 <= edge < cluster.struck and scene.logs_impacts:
            _log(scene, workspace, cluster, workspace.constraints.contacts[cluster.lanes[edge]], lane)
        if edge >= 0 and len(workspace.island.sleepers):
            contact = workspace.constraints.contacts[cluster.lanes[edge]]
            burden_sleeper(scene, contact.pair, lane, lane.impulses, 1 / scene.usual_step)
        if lane.terms.bond > 0:
            press, slip = lane_motion(lane, problem.velocities[lane.a], problem.velocities[lane.b])
            if is_flying_apart(lane, press + lane.terms.carried_press, slip + lane.terms.carried_slip):
                original = lane_at(workspace.problem, cluster.lanes[edge])
                original.terms.bond = 0.0
                for index in range(int(lane.count)):
                    original.terms.loaded[index] = 0.0


@kernel
def _requeue(scene: Scene, workspace: Workspace, cluster: Cluster, number: int) -> None:
    contact, lane = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
    if contact.round != -2 - cluster.round:
        opened, press, trend = closing_at(workspace, lane, cluster.time)
        lane.terms.least_impact = lane.terms.least_impact if contact.rebounds < MOST_REBOUNDS else math.inf
        predict(scene, workspace, lane, contact.count, cluster.time, opened, press, trend)
        contact.round = -2 - cluster.round
        if lane.terms.due < workspace.plan.horizon:
            enqueue(cluster.queue, lane.terms.due, number)


@kernel
def _guess_changes(impacts: Impacts, lane: Block, point: Point, approach: float) -> None:
    """As if this point struck alone, without friction. That tells which of its neighbours will be in the way."""
    impulse = (1 + lane.terms.restitution) * approach / (dot(point.lever, point.response) + TINY)
    on_a, on_b = responses(lane, point.lever * impulse, ZERO)
    impacts.changes[lane.a] -= on_a
    impacts.changes[lane.b] += on_b


@kernel
def _take_what_is_due(scene: Scene, workspace: Workspace, cluster: Cluster) -> None:
    cluster.time, cluster.speed, cluster.size, cluster.restitution = cluster.queue[0].key, 0.0, math.inf, 0.0
    while len(cluster.queue) and cluster.queue[0].key <= cluster.time + PROMPT * scene.usual_step:
        due, number = dequeue(cluster.queue)
        contact, lane = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
        if due != lane.terms.due or contact.round == cluster.round:
            continue
        take_contact(scene, workspace, cluster, number)
        opened, press, _ = closing_at(workspace, lane, cluster.time)
        hardest, fastest = 0, 0.0
        for index in range(contact.count):
            approach = striking_speed(scene, workspace, lane, index, opened, press)
            hardest, fastest = index if approach > fastest else hardest, max(fastest, approach)
        if not cluster.trespasses:
            _guess_changes(workspace.impacts, lane, lane.points[hardest], fastest)
        cluster.speed, cluster.size = max(cluster.speed, fastest), min(cluster.size, lane.size)
        cluster.restitution = max(cluster.restitution, lane.terms.restitution)
    cluster.struck = len(cluster.lanes)


@kernel
def _put_off(impacts: Impacts, cluster: Cluster) -> None:
    for place in range(cluster.struck):
        append(cluster.deferred, cluster.lanes[place])
    for slot in cluster.slots:
        impacts.homes[slot] = WHOLE_ISLAND


@kernel
def _look_ahead(scene: Scene, workspace: Workspace, cluster: Cluster, kept: float) -> None:
    """A round that the energy has cut short will get no further by being repeated."""
    impacts = workspace.impacts
    for place in range(cluster.struck):
        workspace.constraints.contacts[cluster.lanes[place]].rebounds += 1 if kept > 0.5 else MOST_REBOUNDS // 2
        _requeue(scene, workspace, cluster, cluster.lanes[place])
    for slot in cluster.slots:
        for index in range(impacts.neighbour_starts[slot], impacts.neighbour_starts[slot + 1]):
            if impacts.neighbours[index] >= 0:
                _requeue(scene, workspace, cluster, impacts.neighbours[index])


@kernel
def play_round(scene: Scene, workspace: Workspace, own: Workspace, cluster: Cluster) -> None:
    _take_what_is_due(scene, workspace, cluster)
    is_blow = cluster.speed > 0 and len(cluster.slots) > 0 and not cluster.trespasses
    kept = _solve_cluster(scene, workspace, own, cluster) if is_blow else 1.0
    if cluster.trespasses:
        _put_off(workspace.impacts, cluster)
    else:
        if is_blow:
            _deal_blows(scene, workspace, cluster)
            if scene.logs_shocks:
                call_with(scene, log_shocks, workspace, cluster, 0)
        _look_ahead(scene, workspace, cluster, kept)
    disband(workspace.impacts, cluster)
