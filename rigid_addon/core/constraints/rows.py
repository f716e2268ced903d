"""The algebra of a single row."""

from ..compiled.decorators import Task, inlined_kernel, kernel
from ..compiled.records import List
from ..compiled.team import call
from ..math.algebra import Twist, power
from ..state.newton import Row
from ..state.problem import Inertia, Problem
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blocks import response


@inlined_kernel
def speed_of(row: Row, motions: List[Twist]) -> float:
    return power(row.along_b, motions[row.b]) - power(row.along_a, motions[row.a])


@inlined_kernel
def response_of(inertia: Inertia, impulse: Twist) -> Twist:
    return response(impulse, inertia.inverse_mass, inertia.inverse_tensor)


@kernel
def mobility(problem: Problem, row: Row) -> float:
    """The speed that a unit impulse gives it."""
    on_a, on_b = response_of(problem.inertias[row.a], row.along_a), response_of(problem.inertias[row.b], row.along_b)
    return power(row.along_a, on_a) + power(row.along_b, on_b)


@kernel
def apply_row(problem: Problem, row: Row, impulse: float) -> None:
    problem.velocities[row.a] -= response_of(problem.inertias[row.a], row.along_a) * impulse
    problem.velocities[row.b] += response_of(problem.inertias[row.b], row.along_b) * impulse


@inlined_kernel
def if_jointed(scene: Scene, workspace: Workspace, stage: Task) -> None:
    if len(workspace.island.joints):
        call(scene, workspace, stage)
