"""What a round of impacts does to the bodies in it that can break.

A point that approaches at v and takes the impulse j has brought the energy j v / 2 (1 + e). A pair gets the share of
the round's energy that it has of its impulse, even if it only passes the blow on.
"""

from ..compiled.decorators import SHOCKS, kernel, task_for
from ..compiled.lists import one_more
from ..constraints.blocks import lane_at, lane_motion
from ..math.algebra import ZERO, Vec3, dot, norm, square, unit
from ..state.bodies import Body
from ..state.constants import PASSED_ON
from ..state.contacts import Shock
from ..state.island import Cluster, Contact
from ..state.problem import IMMOVABLE
from ..state.scene import Scene
from ..state.workspace import Workspace


@kernel
def _contact_at(workspace: Workspace, cluster: Cluster, place: int) -> Contact:
    return workspace.constraints.contacts[cluster.lanes[cluster.problem.edge_in_lane[place]]]


@kernel
def _impulse_at(workspace: Workspace, cluster: Cluster, place: int) -> tuple[float, float, Vec3]:
    """Of one of the cluster's lanes: the impulse, the energy that it has brought, and the impulse times its arm."""
    problem, impulse, energy, moment = cluster.problem, 0.0, 0.0, ZERO
    if problem.edge_in_lane[place] >= 0:
        contact, lane = _contact_at(workspace, cluster, place), lane_at(problem, place)
        press = lane_motion(lane, problem.free[lane.a], problem.free[lane.b])[0] + lane.terms.carried_press
        for index in range(contact.count):
            part = max(lane.impulses.normal[index], 0.0)
            energy += part * max(-dot(lane.points[index].lever, press), 0.0) / (2 + 2 * lane.terms.restitution)
            impulse, moment = impulse + part, moment + contact.manifold.points[index].arm * part
    return impulse, energy, moment


@kernel
def _impulse_of_pair(workspace: Workspace, cluster: Cluster, place: int) -> tuple[float, Vec3]:
    """Over all the manifolds of this lane's pair: the impulse, and the arm at which it acts."""
    lanes, pair = cluster.problem.edge_in_lane, _contact_at(workspace, cluster, place).pair
    total, moment, is_alone = 0.0, ZERO, len(pair.manifolds) == 1
    for other in range(place if is_alone else 0, place + 1 if is_alone else len(lanes)):
        if (
            lanes[other] >= 0
            and _contact_at(workspace, cluster, other).pair.a == pair.a
            and _contact_at(workspace, cluster, other).pair.b == pair.b
        ):
            impulse, _, part = _impulse_at(workspace, cluster, other)
            total, moment = total + impulse, moment + part
    return total, moment / total


@kernel
def _ground(scene: Scene, workspace: Workspace, cluster: Cluster) -> int:
    """The immovable body that the cluster presses hardest, or the world."""
    ground, most = len(scene.order), 0.0
    for place in range(len(cluster.problem.edge_in_lane)):
        impulse = _impulse_at(workspace, cluster, place)[0]
        if impulse > most:
            for body in (_contact_at(workspace, cluster, place).pair.a, _contact_at(workspace, cluster, place).pair.b):
                if scene.islands.slots[body] == IMMOVABLE:
                    ground, most = body, impulse
    return ground


@kernel
def _taker(scene: Scene, workspace: Workspace, cluster: Cluster, body: int, push: Vec3) -> int:
    """The body that a push on this one ends up in. A chip between a ball and a wall keeps little of it."""
    changes, slot = workspace.impacts.changes, scene.islands.slots[body]
    if slot == IMMOVABLE or scene.bodies[body].mass * dot(changes[slot].linear, push) > (1 - PASSED_ON) * dot(
        push, push
    ):
        return body
    most = total = 0.0
    for slot in cluster.slots:
        gain = scene.bodies[workspace.island.movers[slot]].mass * dot(changes[slot].linear, push)
        total += gain
        if gain > most:
            body, most = workspace.island.movers[slot], gain
    return _ground(scene, workspace, cluster) if -total > most else body


@kernel
def _trace(scene: Scene, workspace: Workspace, cluster: Cluster, place: int, shock: Shock) -> None:
    """From the lane that struck, back to the two bodies that the blow is between."""
    contact, time = _contact_at(workspace, cluster, place), cluster.time
    (impulse, arm), b = _impulse_of_pair(workspace, cluster, place), scene.states[contact.pair.b]
    shock.time, shock.attempt = scene.time + workspace.plan.elapsed + time, scene.attempts
    shock.witness = workspace.island.movers[cluster.slots[0]]
    shock.point, shock.normal = b.position + b.velocity * time + arm, contact.manifold.normal
    shock.a = _taker(scene, workspace, cluster, contact.pair.a, shock.normal * -impulse)
    shock.b = _taker(scene, workspace, cluster, contact.pair.b, shock.normal * impulse)


@kernel
def _is_too_much(body: Body, energy: float, speed: float) -> bool:
    return energy > body.bearable_energy > 0 and speed > body.bearable_speed


@kernel
def _log(
    scene: Scene, workspace: Workspace, cluster: Cluster, place: int, strike: int, energy: float, speed: float
) -> None:
    contact, impulses, hardest = _contact_at(workspace, cluster, place), lane_at(cluster.problem, place).impulses, 0
    for index in range(contact.count):
        hardest = index if impulses.normal[index] > impulses.normal[hardest] else hardest
    for is_b in (False, True):
        body, point = contact.pair.b if is_b else contact.pair.a, contact.manifold.points[hardest]
        if _is_too_much(scene.bodies[body], energy, speed):
            shock = one_more(cluster.shocks)
            shock.body, shock.energy, shock.site = body, energy, point.on_b if is_b else point.on_a
            shock.heading = contact.manifold.normal @ scene.states[body].axes * (1.0 if is_b else -1.0)
            _trace(scene, workspace, cluster, strike, shock)


@task_for(SHOCKS)
def log_shocks(scene: Scene, workspace: Workspace, cluster: Cluster, _first: int, _last: int) -> None:
    lanes, struck, speed, hardest = cluster.problem.edge_in_lane, cluster.struck, cluster.speed, 0
    total = brought = most = 0.0
    for place in range(len(lanes)):
        if 0 <= lanes[place] < struck:
            impulse, energy, _ = _impulse_at(workspace, cluster, place)
            total, brought = total + impulse, brought + energy
            if energy > most:
                hardest, most = place, energy
    for place in range(len(lanes) if brought > 0 else 0):
        impulse = _impulse_at(workspace, cluster, place)[0]
        if impulse > 0:
            pair = _contact_at(workspace, cluster, place).pair
            bound = brought * len(pair.manifolds) * impulse / total  # the pair's hardest manifold is within this
            if _is_too_much(scene.bodies[pair.a], bound, speed) or _is_too_much(scene.bodies[pair.b], bound, speed):
                energy = brought * min(_impulse_of_pair(workspace, cluster, place)[0] / total, 1.0)
                _log(scene, workspace, cluster, place, place if lanes[place] < struck else hardest, energy, speed)


@kernel
def _most_checked(scene: Scene, workspace: Workspace) -> tuple[int, float]:
    """The slot of the body from which the kick has taken the most energy, and that energy."""
    found, most = 0, 0.0
    for slot in range(workspace.problem.count):
        before, after = workspace.paths.unkicked[slot].linear, workspace.problem.velocities[slot].linear
        loss = scene.bodies[workspace.island.movers[slot]].mass * (square(before) - square(after)) / 2
        if loss > most:
            found, most = slot, loss
    return found, most


@task_for(SHOCKS)
def log_crush(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """After a kick. A striker that drives debris before it is stopped by lasting contact, which is a blow no less."""
    slot, loss = _most_checked(scene, workspace)
    if loss == 0:
        return
    striker, before = workspace.island.movers[slot], workspace.paths.unkicked[slot].linear
    check, model = before - workspace.problem.velocities[slot].linear, scene.bodies[striker]
    reach = 2 * model.radius + norm(before) * workspace.plan.interval
    for number in range(len(workspace.constraints.contacts)):
        contact, impulses = workspace.constraints.contacts[number], lane_at(workspace.problem, number).impulses
        if contact.count == 0:
            continue
        impulse, point = 0.0, contact.manifold.points[0]
        for index in range(contact.count):
            impulse += impulses.normal[index] * dot(contact.manifold.normal, unit(check))
        body, place = (
            contact.pair.b if impulse > 0 else contact.pair.a,
            scene.states[contact.pair.b].position + point.arm,
        )
        energy = loss * min(abs(impulse) / (model.mass * norm(check)), 1.0)
        is_near = body != striker and norm(place - scene.states[striker].position) < reach
        if is_near and _is_too_much(scene.bodies[body], energy, norm(check)):
            shock = one_more(workspace.impacts.shocks)
            shock.time, shock.attempt, shock.witness = scene.time + workspace.plan.elapsed, scene.attempts, striker
            shock.body, shock.energy, shock.site = body, energy, point.on_b if impulse > 0 else point.on_a
            shock.a, shock.b, shock.point, shock.normal = striker, body, place, unit(check)
            shock.heading = shock.normal @ scene.states[body].axes
