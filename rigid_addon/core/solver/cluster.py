"""The part of an island that a blow reaches: the contacts that strike, and whatever holds their bodies.

Joints, glue, contacts that carry weight, and touching ones that would not rebound all hold. A cluster takes them in
until the blow that leaks past its edge is faint.
"""

import math

from ..compiled.decorators import kernel
from ..compiled.lists import append, fill, resize
from ..constraints.blocks import copy_impulses, lane_at, lane_motion
from ..math.algebra import STILL, dot, norm
from ..state.constants import MOST_REBOUNDS, NEARLY
from ..state.island import WHOLE_ISLAND, Cluster, Contact, Impacts
from ..state.problem import IMMOVABLE, Block
from ..state.scene import SLEEPER, Scene
from ..state.workspace import Workspace
from .forecast import closing_at


@kernel
def _note_neighbour(impacts: Impacts, count: int, slot: int, neighbour: int, counting: bool) -> None:
    if 0 <= slot < count:
        impacts.neighbour_starts[slot] += 1 if counting else -1
        if not counting:
            impacts.neighbours[impacts.neighbour_starts[slot]] = neighbour


@kernel
def list_neighbours(workspace: Workspace) -> None:
    """Each body's contacts and joints, by a counting sort."""
    problem, impacts, starts = workspace.problem, workspace.impacts, workspace.constraints.joint_starts
    fill(impacts.neighbour_starts, problem.count + 1, 0)
    for counting in (True, False):
        for number in range(len(problem.edge_in_lane)):
            if problem.edge_in_lane[number] >= 0:
                edge = problem.edges[problem.edge_in_lane[number]]
                _note_neighbour(impacts, problem.count, edge.a, number, counting)
                _note_neighbour(impacts, problem.count, edge.b, number, counting)
        for joint in range(len(starts) - 1):
            if starts[joint + 1] > starts[joint]:
                _note_neighbour(impacts, problem.count, problem.rows[starts[joint]].a, ~joint, counting)
                _note_neighbour(impacts, problem.count, problem.rows[starts[joint]].b, ~joint, counting)
        for slot in range(problem.count if counting else 0):
            impacts.neighbour_starts[slot + 1] += impacts.neighbour_starts[slot]
        resize(impacts.neighbours, impacts.neighbour_starts[problem.count])
    fill(impacts.places, len(problem.velocities), IMMOVABLE)
    fill(impacts.changes, len(problem.velocities), STILL)
    fill(impacts.joint_rounds, len(starts) - 1, -1)


@kernel
def _take_body(workspace: Workspace, cluster: Cluster, slot: int) -> None:
    impacts = workspace.impacts
    if slot < workspace.problem.count and impacts.places[slot] == IMMOVABLE:
        if cluster.territory == WHOLE_ISLAND or cluster.territory == impacts.homes[slot]:
            impacts.places[slot] = len(cluster.slots)
            append(cluster.slots, slot)
        else:
            cluster.trespasses = True


@kernel
def take_contact(scene: Scene, workspace: Workspace, cluster: Cluster, number: int) -> None:
    """A sleeper may border on several territories, so it belongs to none."""
    lane, contact = lane_at(workspace.problem, number), workspace.constraints.contacts[number]
    contact.round, islanders = cluster.round, scene.islands.islanders
    if cluster.territory != WHOLE_ISLAND and len(workspace.island.sleepers):
        cluster.trespasses |= islanders[contact.pair.a].role == SLEEPER or islanders[contact.pair.b].role == SLEEPER
    copy_impulses(lane.impulses, lane.terms.forces, 0.0, int(lane.count))
    append(cluster.lanes, number)
    _take_body(workspace, cluster, lane.a)
    _take_body(workspace, cluster, lane.b)


@kernel
def take_joints(scene: Scene, workspace: Workspace, cluster: Cluster) -> None:
    """All that lead from the cluster's bodies, however far."""
    impacts, place = workspace.impacts, 0
    while place < len(cluster.slots) and len(workspace.problem.rows):
        slot, place = cluster.slots[place], place + 1
        for index in range(impacts.neighbour_starts[slot], impacts.neighbour_starts[slot + 1]):
            joint = ~impacts.neighbours[index]
            if joint < 0 or impacts.joint_rounds[joint] == cluster.round:
                continue
            if scene.joints[workspace.island.joints[joint]].state.broken_at == math.inf:
                row = workspace.problem.rows[workspace.constraints.joint_starts[joint]]
                impacts.joint_rounds[joint] = cluster.round
                append(cluster.joints, joint)
                _take_body(workspace, cluster, row.a)
                _take_body(workspace, cluster, row.b)


@kernel
def holds(contact: Contact, lane: Block, index: int, gap: float, speed: float) -> bool:
    """Whether a point only holds in a blow of this speed, rather than wait for a round of its own."""
    is_dead = lane.terms.restitution * speed <= lane.terms.least_bounce or contact.rebounds >= MOST_REBOUNDS
    return lane.terms.loaded[index] > 0 or (is_dead and gap < NEARLY * lane.size)


@kernel
def _is_in_the_way(workspace: Workspace, cluster: Cluster, number: int, faint: float) -> bool:
    """Whether a contact holds against a change of velocity that is more than faint. Any does against -inf."""
    contact, lane = workspace.constraints.contacts[number], lane_at(workspace.problem, number)
    impacts = workspace.impacts
    press, slip = lane_motion(lane, impacts.changes[lane.a], impacts.changes[lane.b])
    if lane.terms.bond > 0:
        return (
            max(abs(press.x) + math.hypot(slip.x, slip.y), (norm(press) + abs(slip.z) - abs(press.x)) * lane.size)
            > faint
        )
    for index in range(contact.count):
        lever = lane.points[index].lever
        if -dot(lever, press) > faint:
            opened = closing_at(workspace, lane, cluster.time)[0]
            if holds(contact, lane, index, lane.terms.gap[index] + dot(lever, opened), cluster.speed):
                return True
    return False


@kernel
def grow(scene: Scene, workspace: Workspace, cluster: Cluster, faint: float) -> bool:
    """Takes in what the blow leaks past, and goes on from there until the cluster has doubled. False if nothing did."""
    impacts, contacts = workspace.impacts, workspace.constraints.contacts
    bodies, lanes, place = len(cluster.slots), len(cluster.lanes), 0
    while place < bodies or (place < len(cluster.slots) and len(cluster.lanes) < 2 * lanes):
        slot = cluster.slots[place]
        for index in range(impacts.neighbour_starts[slot], impacts.neighbour_starts[slot + 1]):
            number = impacts.neighbours[index]
            if number < 0 or contacts[number].round == cluster.round:
                continue
            if _is_in_the_way(workspace, cluster, number, faint if place < bodies else -math.inf):
                take_contact(scene, workspace, cluster, number)
        place += 1
    return len(cluster.lanes) > lanes


@kernel
def disband(impacts: Impacts, cluster: Cluster) -> None:
    for slot in cluster.slots:
        impacts.places[slot], impacts.changes[slot] = IMMOVABLE, STILL
    resize(cluster.slots, 0)
    resize(cluster.lanes, 0)
    resize(cluster.joints, 0)
    cluster.round, cluster.trespasses = cluster.round + len(impacts.clusters), False  # no two rounds have one number
