"""An island that touches nothing immovable keeps its angular momentum exactly.

Impulses keep it, but a body that is moved by δx without one, out of an overlap or to make up for a late blow, gains
δx × P. The sum of that is taken out again as a rigid turn of the whole island, which disturbs no contact.
"""

from ..compiled.decorators import kernel
from ..math.algebra import IDENTITY, NO_MATRIX, ZERO, Twist, cross, outer, solve_symmetric, square
from ..state.problem import IMMOVABLE, Problem
from ..state.scene import Scene
from ..state.workspace import Workspace


@kernel
def _is_isolated(problem: Problem) -> bool:
    anchors = 0
    for edge in problem.edges:
        anchors += min(edge.a, edge.b) == IMMOVABLE
    for row in problem.rows:
        anchors += max(row.a, row.b) == problem.count
    return anchors == 0


@kernel
def keep_angular_momentum(scene: Scene, workspace: Workspace) -> None:
    problem, paths, movers = workspace.problem, workspace.paths, workspace.island.movers
    gained, centre, inertia = ZERO, ZERO, NO_MATRIX
    for slot in range(problem.count if _is_isolated(problem) else 0):
        mass, moved = problem.inertias[slot].mass, paths.pushes[slot].linear + paths.offsets[slot].linear
        gained += cross(moved, problem.velocities[slot].linear) * mass
        centre += scene.states[movers[slot]].position * (mass / workspace.constraints.load.mass)
    if square(gained) == 0:
        return
    for slot in range(problem.count):
        arm = scene.states[movers[slot]].position - centre
        inertia += (
            problem.inertias[slot].tensor + (IDENTITY * square(arm) - outer(arm, arm)) * problem.inertias[slot].mass
        )
    spin = solve_symmetric(inertia, gained)
    for slot in range(problem.count):
        turn = Twist(cross(spin, scene.states[movers[slot]].position - centre), spin)
        problem.velocities[slot] -= turn
        paths.unkicked[slot] -= turn
