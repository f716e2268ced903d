"""The order in which an island's impacts are taken.

A large island is split into territories, each of which takes its own in order of time, on a thread of its own. A round
that reaches a body at the border is put off, and then taken in order with the rest of those, by the whole island.
So are later rounds of the same bodies.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES
from ..compiled.lists import copy_list, move_items, resize
from ..compiled.team import call, share
from ..constraints.blocks import lane_at
from ..constraints.colouring import movers_of, node_at
from ..math.sorting import dequeue, enqueue
from ..state.island import WHOLE_ISLAND, Cluster
from ..state.problem import IMMOVABLE, Problem
from ..state.scene import Scene
from ..state.workspace import Workspace
from .cluster import list_neighbours
from .impacts import play_round

MOST_BLOWS = 0.7  # for each body, in a territory. In a denser hail the order would matter, so the rest are put off.
REGIONS_A_TERRITORY = 2  # as a power of two. In narrower ones, most bodies would be at a border.


@inlined_kernel
def _height_of_territories(problem: Problem) -> int:
    return min(REGIONS_A_TERRITORY, max(problem.height - 1, 0))


@kernel
def queue_impacts(workspace: Workspace) -> None:
    problem, impacts = workspace.problem, workspace.impacts
    list_neighbours(workspace)
    resize(impacts.clusters, 1 + (1 << problem.height - _height_of_territories(problem) if problem.height else 0))
    for territory in range(len(impacts.clusters)):
        impacts.clusters[territory].territory = impacts.clusters[territory].round = territory
        resize(impacts.clusters[territory].queue, 0)
    for block in range(len(impacts.forecasts)):
        if impacts.forecasts[block].soonest < workspace.plan.horizon:
            for number in range(block * LANES, (block + 1) * LANES):
                if lane_at(problem, number).terms.due < workspace.plan.horizon:
                    enqueue(impacts.clusters[WHOLE_ISLAND].queue, lane_at(problem, number).terms.due, number)


@kernel
def next_impact(workspace: Workspace, territory: int) -> float:
    queue = workspace.impacts.clusters[territory].queue
    while len(queue) and lane_at(workspace.problem, queue[0].item).terms.due != queue[0].key:
        dequeue(queue)
    return queue[0].key if len(queue) else math.inf


@kernel
def _find_homes(workspace: Workspace) -> None:
    """The contacts between territories are those of the batches above them. Joints lead anywhere."""
    problem, homes, lowest = workspace.problem, workspace.impacts.homes, _height_of_territories(workspace.problem)
    resize(homes, problem.count + 1)
    for slot in range(problem.count):
        homes[slot] = 1 + (problem.regions[slot] >> lowest)
    for height in range(lowest + 1, problem.height + 1):
        for number in range(1 << problem.height - height):
            batch = problem.batches[node_at(height, number)]
            for lane in range(batch.first * LANES, batch.last * LANES):
                if problem.edge_in_lane[lane] >= 0:
                    edge = problem.edges[problem.edge_in_lane[lane]]
                    homes[edge.a] = homes[edge.b] = WHOLE_ISLAND
    for row in problem.rows:
        homes[row.a] = homes[row.b] = WHOLE_ISLAND


@kernel
def _deal_out(workspace: Workspace) -> None:
    """The whole island's queue, to the territories that hold both bodies of a contact."""
    problem, homes, clusters = workspace.problem, workspace.impacts.homes, workspace.impacts.clusters
    due = workspace.search.queue
    copy_list(due, clusters[WHOLE_ISLAND].queue)
    resize(clusters[WHOLE_ISLAND].queue, 0)
    while len(due):
        time, number = dequeue(due)
        edge = problem.edges[problem.edge_in_lane[number]]
        one, other = movers_of(edge)
        if homes[one] != homes[other] or max(edge.a, edge.b) == IMMOVABLE:
            homes[one] = homes[other] = WHOLE_ISLAND
        enqueue(clusters[homes[one]].queue, time, number)


@task
def _take_turns(scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    """Of some territories or, given none, of the whole island."""
    end, clusters = workspace.plan.interval, workspace.impacts.clusters
    most_blows = MOST_BLOWS * workspace.problem.count / (len(clusters) - 1) if last else math.inf
    for territory in range(first + 1, last + 1) if last else range(1):
        cluster = clusters[territory]
        while cluster.budget > 0 and len(cluster.blows) < most_blows:
            due = next_impact(workspace, territory)
            if due >= end and due > 0:
                break
            play_round(scene, workspace, own, cluster)


@kernel
def _collect(workspace: Workspace, cluster: Cluster, allowance: float) -> None:
    workspace.plan.budget -= allowance - cluster.budget
    for number in cluster.deferred:
        if lane_at(workspace.problem, number).terms.due < workspace.plan.horizon:
            enqueue(
                workspace.impacts.clusters[WHOLE_ISLAND].queue, lane_at(workspace.problem, number).terms.due, number
            )
    resize(cluster.deferred, 0)
    move_items(workspace.paths.blows, cluster.blows)
    move_items(workspace.impacts.log, cluster.log)
    move_items(workspace.impacts.shocks, cluster.shocks)


@task
def resolve_impacts(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Those that are due before the plan's interval ends, or now if that is 0, for as long as the budget lasts."""
    plan, clusters = workspace.plan, workspace.impacts.clusters
    if plan.interval > 0 and len(clusters) > 1:
        _find_homes(workspace)
        _deal_out(workspace)
        allowance = plan.budget / len(clusters)
        for cluster in clusters:
            cluster.budget = allowance
        share(scene, workspace, _take_turns, len(clusters) - 1, 1)
        for territory in range(1, len(clusters)):
            for entry in clusters[territory].queue:
                enqueue(clusters[WHOLE_ISLAND].queue, entry.key, entry.item)
            _collect(workspace, clusters[territory], allowance)
    clusters[WHOLE_ISLAND].budget = plan.budget
    call(scene, workspace, _take_turns)
    _collect(workspace, clusters[WHOLE_ISLAND], plan.budget)
