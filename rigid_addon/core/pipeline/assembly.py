"""An island's bodies, manifolds and joints -> its problem, with a survey of it."""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import append, fill, one_more, resize, zero
from ..compiled.records import List
from ..compiled.team import share
from ..constraints.contacts import fill_blocks, list_contacts
from ..constraints.joints import add_joints
from ..constraints.rows import if_jointed
from ..integration.drift import BODIES_A_TICKET, open_tallies
from ..math.algebra import STILL, TINY, ZERO, Twist, Vec3, in_world, norm, square
from ..solver.leapfrog import share_blocks
from ..state.bodies import DYNAMIC, Body, free_acceleration
from ..state.island import Heft, Survey
from ..state.problem import IMMOVABLE
from ..state.scene import MOVER, Scene
from ..state.workspace import Workspace


@kernel
def _give_slots(scene: Scene, workspace: Workspace) -> None:
    movers, workspace.paths.lag = workspace.island.movers, workspace.paths.opening_lag
    resize(movers, 0)
    for index in workspace.island.bodies:
        is_sure = scene.islands.islanders[index].role == MOVER and not workspace.island.has_failure
        is_free = is_sure or scene.states[index].mode == DYNAMIC
        scene.islands.slots[index] = len(movers) if is_free else IMMOVABLE
        if is_free:
            append(movers, index)
    workspace.problem.count = len(movers)


@inlined_kernel
def _add_heft(heft: Heft, body: Body, place: Vec3) -> None:
    gravity = norm(body.acceleration)
    heft.mass, heft.weight, heft.size = heft.mass + body.mass, heft.weight + body.mass * gravity, heft.size + body.size
    heft.moment, heft.gravity = heft.moment + place * body.mass, max(heft.gravity, gravity)
    heft.second_moment += body.mass * (square(place) + body.radius**2)


@task
def _fill_slots(scene: Scene, workspace: Workspace, _own: Workspace, first: int, last: int) -> None:
    """Sets every velocity back along its trend, until all lag as much as the most."""
    problem, paths = workspace.problem, workspace.paths
    origin = scene.states[workspace.island.movers[0]].position if last else ZERO
    for slot in range(first, last):
        body, state = scene.bodies[workspace.island.movers[slot]], scene.states[workspace.island.movers[slot]]
        inertia = problem.inertias[slot]
        inertia.mass, inertia.tensor, inertia.size = body.mass, in_world(body.moments, state.axes), body.size
        inertia.inverse_mass, inertia.inverse_tensor = state.inverse_mass, state.inverse_inertia
        paths.trends[slot] = state.trend if state.supported else free_acceleration(body)
        problem.velocities[slot] = Twist(state.velocity, state.spin) - paths.trends[slot] * (paths.lag - state.lag)
        paths.pushes[slot] = paths.offsets[slot] = STILL
        paths.ballast[slot] = 1.0
        _add_heft(workspace.constraints.hefts[slot // BODIES_A_TICKET], body, state.position - origin)


@kernel
def _begin_paths(scene: Scene, workspace: Workspace) -> None:
    problem, paths = workspace.problem, workspace.paths
    for twists in (paths.trends, paths.pushes, paths.offsets, paths.unkicked, problem.free):
        resize(twists, len(problem.velocities))
        for slot in range(problem.count, len(twists)):
            twists[slot] = STILL
    resize(paths.ballast, len(problem.velocities))
    for slot in range(problem.count, len(paths.ballast)):
        paths.ballast[slot] = 1.0
    open_tallies(workspace.constraints.hefts, problem.count)
    resize(problem.inertias, problem.count)
    zero(one_more(problem.inertias))
    resize(paths.blows, 0)
    paths.miss = 0.0
    share(scene, workspace, _fill_slots, problem.count, BODIES_A_TICKET)


@kernel
def _weigh(workspace: Workspace) -> None:
    load, movers = workspace.constraints.load, workspace.island.movers
    mass, weight, moment, second_moment, gravity, size = TINY, workspace.plan.sleeping_weight, ZERO, 0.0, 0.0, TINY
    for heft in workspace.constraints.hefts:
        mass, weight, size, gravity = (
            mass + heft.mass,
            weight + heft.weight,
            size + heft.size,
            max(gravity, heft.gravity),
        )
        moment, second_moment = moment + heft.moment, second_moment + heft.second_moment
    load.gravity, load.size = gravity, size / max(len(movers), 1)
    load.mass, load.acceleration = mass if len(movers) else 1.0, weight / mass
    load.radius = math.sqrt(max(second_moment / mass - square(moment / mass), TINY))


@inlined_kernel
def _typical_blow(surveys: List[Survey], parts: int) -> float:
    """The root mean square of the fastest in each part. A landing hides the solver's error only where it is felt."""
    total = 0.0
    for part in range(parts):
        fastest = 0.0
        for number in range(part * len(surveys) // parts, (part + 1) * len(surveys) // parts):
            fastest = max(fastest, surveys[number].blow)
        total += fastest * fastest
    return math.sqrt(total / parts)


@kernel
def _survey(scene: Scene, workspace: Workspace) -> None:
    whole, load = workspace.constraints.survey, workspace.constraints.load
    zero(whole)
    whole.blow = _typical_blow(workspace.constraints.surveys, int(workspace.plan.scale + 0.5))
    for part in workspace.constraints.surveys:
        whole.overlap, whole.fastest = max(whole.overlap, part.overlap), max(whole.fastest, part.fastest)
        whole.motion, whole.touching = whole.motion + part.motion, whole.touching + part.touching
        whole.pace += part.pace
        whole.turning, whole.rocking = max(whole.turning, part.turning), max(whole.rocking, part.rocking)
        whole.swinging, whole.sliding = max(whole.swinging, part.swinging), max(whole.sliding, part.sliding)
    resize(workspace.problem.rows, 0)
    resize(workspace.constraints.joint_rows, 0)
    fill(workspace.constraints.joint_starts, 1, 0)
    if_jointed(scene, workspace, add_joints)
    # The load is the island's weight, what its joints pull with, and the force that would stop it within a step.
    load.acceleration += whole.fastest / scene.usual_step


@task
def build_problem(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    _give_slots(scene, workspace)
    list_contacts(scene, workspace)
    _begin_paths(scene, workspace)
    _weigh(workspace)
    share_blocks(scene, workspace, fill_blocks)
    _survey(scene, workspace)
