"""What a round of impacts does to the bodies in it that can break."""

from ..compiled.decorators import kernel
from ..compiled.lists import append
from ..constraints.blocks import lane_at, lane_motion
from ..math.algebra import TINY, ZERO, Vec3, dot
from ..state.contacts import Shock
from ..state.scene import Scene
from ..state.workspace import Workspace


@kernel
def _strike(scene: Scene, workspace: Workspace, struck: int, shock: Shock) -> float:
    """Fills in the energy of the round and the contact that has the most of it. Returns the round's impulse.

    A point that approaches at v and takes the impulse j has brought the energy j v / 2 (1 + e).
    """
    impacts, problem = workspace.impacts, workspace.impacts.problem
    shock.energy = most = total = 0.0
    for place in range(len(problem.edge_in_lane)):
        if 0 <= problem.edge_in_lane[place] < struck:
            contact, lane = (
                workspace.constraints.contacts[impacts.lanes[problem.edge_in_lane[place]]],
                lane_at(problem, place),
            )
            press = lane_motion(lane, problem.free[lane.a], problem.free[lane.b])[0] + lane.carried_press
            energy, impulse, arm = 0.0, 0.0, ZERO
            for index in range(contact.count):
                part = max(lane.impulses.normal[index], 0.0)
                energy += part * max(-dot(lane.points[index].lever, press), 0.0) / (2 + 2 * contact.restitution)
                impulse, arm = impulse + part, arm + contact.manifold.points[index].arm * part
            shock.energy, total = shock.energy + energy, total + impulse
            if energy > most:
                most, b = energy, scene.states[contact.pair.b]
                shock.a, shock.b, shock.normal = contact.pair.a, contact.pair.b, contact.manifold.normal
                shock.point = b.position + b.velocity * impacts.time + arm / impulse
    return total


@kernel
def _note(
    scene: Scene, workspace: Workspace, body: int, energy: float, site: Vec3, heading: Vec3, speed: float
) -> None:
    model = scene.bodies[body]
    if energy > model.bearable_energy > 0 and speed > model.bearable_speed:
        append(workspace.impacts.shocks, workspace.impacts.strike)
        shock = workspace.impacts.shocks[len(workspace.impacts.shocks) - 1]
        shock.body, shock.energy, shock.site, shock.heading = body, energy, site, heading @ scene.states[body].axes


@kernel
def log_shocks(scene: Scene, workspace: Workspace, struck: int, speed: float) -> None:
    """A contact that only passes the blow on gets the share of its energy that it has of its impulse."""
    impacts, problem, strike = workspace.impacts, workspace.impacts.problem, workspace.impacts.strike
    total = _strike(scene, workspace, struck, strike)
    strike.time, strike.attempt = scene.time + workspace.plan.elapsed + impacts.time, scene.attempts
    for place in range(len(problem.edge_in_lane)):
        if problem.edge_in_lane[place] >= 0:
            contact = workspace.constraints.contacts[impacts.lanes[problem.edge_in_lane[place]]]
            manifold, impulse, hardest = contact.manifold, 0.0, 0
            impulses = lane_at(problem, place).impulses
            for index in range(contact.count):
                impulse += impulses.normal[index]
                hardest = index if impulses.normal[index] > impulses.normal[hardest] else hardest
            energy, point = strike.energy * min(impulse / (total + TINY), 1.0), manifold.points[hardest]
            _note(scene, workspace, contact.pair.a, energy, point.on_a, -manifold.normal, speed)
            _note(scene, workspace, contact.pair.b, energy, point.on_b, manifold.normal, speed)
