"""Solves a list of equations all at once, so that no chain is too long and no load too heavy.

Each equation that holds is taken as a very stiff damper of weight w, which gives the bodies' change of velocity from

    (M + Σ w Jᵀ J) Δv = Σ w Jᵀ (target - J v).

That matrix stays positive definite with loops and redundant equations, and repeating the solve removes what the
stiffness leaves. Which equations hold is found by guessing: any whose impulse would pass its bound is set there.
"""

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import fill
from ..compiled.records import List
from ..math.algebra import Twist, in_world, power, square
from ..state.scene import Scene
from ..state.solver import Equation
from ..state.workspace import Workspace
from .skyline import add_outer, add_to_unknowns, dot_with_unknowns, factor, part, substitute

STIFFNESS = 1e5  # times the inertia of all the bodies together
MOST_STIFFNESS = 1e10  # times that of its own two, whose masses would otherwise be lost in rounding
JOINT_GUESSES, CONTACT_GUESSES = 100, 16  # contacts have the sweeps to fall back on
HOPEFUL_GUESSES = 6  # after these no equation is taken on again, so that the guessing cannot cycle


@inlined_kernel
def speed_of(equation: Equation, motions: List[Twist]) -> float:
    return power(equation.along_b, motions[equation.b]) - power(equation.along_a, motions[equation.a])


@inlined_kernel
def _response(workspace: Workspace, slot: int, along: Twist) -> Twist:
    return Twist(along.linear * workspace.inverse_masses[slot], workspace.inverse_inertias[slot] @ along.angular)


@kernel
def mobility(workspace: Workspace, equation: Equation) -> float:
    """Its change of speed from a unit impulse."""
    on_a, on_b = _response(workspace, equation.a, equation.along_a), _response(workspace, equation.b, equation.along_b)
    return power(equation.along_a, on_a) + power(equation.along_b, on_b) + 1e-100


@kernel
def _enter_masses(scene: Scene, workspace: Workspace) -> tuple[float, float]:
    """Returns the bodies' whole mass, and a like measure for turning."""
    skyline, mass, moment = workspace.skyline, 0.0, 0.0
    fill(skyline.matrix, skyline.entries, 0.0)
    for slot in skyline.slots:
        body, first = scene.bodies[workspace.bodies[slot]], 6 * skyline.ranks[slot]
        inertia = in_world(body.moments, body.axes)
        for row in range(3):
            skyline.matrix[skyline.row_starts[first + row] + first + row] = body.mass
            entries, start = inertia.x if row == 0 else inertia.y if row == 1 else inertia.z, first + 3
            for column in range(row + 1):
                skyline.matrix[skyline.row_starts[start + row] + start + column] = part(Twist(entries, entries), column)
        mass, moment = mass + body.mass, moment + body.mass * body.radius**2
    return mass, moment


@kernel
def _assemble(scene: Scene, workspace: Workspace) -> None:
    skyline = workspace.skyline
    mass, moment = _enter_masses(scene, workspace)
    for equation in workspace.equations:
        if not equation.holds:
            continue
        along_a, along_b, a, b = (
            equation.along_a,
            equation.along_b,
            skyline.ranks[equation.a],
            skyline.ranks[equation.b],
        )
        give = square(along_b.linear) / mass if square(along_b.linear) > 0 else square(along_b.angular) / moment
        give = max(give / (STIFFNESS * equation.firmness), mobility(workspace, equation) / MOST_STIFFNESS)
        weight = equation.weight = 1 / (equation.softness + give)
        if a < b:
            a, b, along_a, along_b = b, a, along_b, along_a
        add_outer(skyline, a, along_a * weight, a, along_a)
        if b >= 0:
            add_outer(skyline, b, along_b * weight, b, along_b)
            add_outer(skyline, a, along_a * -weight, b, along_b)


@kernel
def _guess(workspace: Workspace, hopeful: bool) -> None:
    """An equation holds unless it is at a bound that its residual presses it against."""
    for equation in workspace.equations:
        residual = equation.target - speed_of(equation, workspace.velocities) - equation.softness * equation.impulse
        pinned = equation.impulse <= equation.least if residual <= 0 else equation.impulse >= equation.most
        holds = equation.least < equation.most and (equation.holds or (hopeful and not pinned))
        workspace.factored &= holds == equation.holds
        equation.holds, equation.residual = holds, residual


@kernel
def _find_changes(scene: Scene, workspace: Workspace) -> bool:
    """Returns whether every impulse would stay within its bounds."""
    skyline, within = workspace.skyline, True
    if not workspace.factored:
        _assemble(scene, workspace)
        factor(skyline)
        workspace.factored = True
    fill(skyline.unknowns, len(skyline.row_starts), 0.0)
    for equation in workspace.equations:
        if equation.holds:
            add_to_unknowns(skyline, equation.a, equation.along_a * (-equation.weight * equation.residual))
            add_to_unknowns(skyline, equation.b, equation.along_b * (equation.weight * equation.residual))
    substitute(skyline)
    for equation in workspace.equations:
        equation.change = 0.0
        if equation.holds:
            gained = dot_with_unknowns(skyline, equation.b, equation.along_b)
            gained -= dot_with_unknowns(skyline, equation.a, equation.along_a)
            equation.change = equation.weight * (equation.residual - gained)
            within &= equation.least <= equation.impulse + equation.change <= equation.most
    return within


@inlined_kernel
def _set_impulse(workspace: Workspace, equation: Equation, impulse: float) -> None:
    change, equation.impulse = impulse - equation.impulse, impulse
    workspace.velocities[equation.a] -= _response(workspace, equation.a, equation.along_a) * change
    workspace.velocities[equation.b] += _response(workspace, equation.b, equation.along_b) * change


@kernel
def solve_directly(scene: Scene, workspace: Workspace, most_guesses: int) -> tuple[float, float]:
    """Returns the size of the correction, as a sweep reports it. If no guess fits, it changes nothing."""
    energy = error = 0.0
    settled = True
    for equation in workspace.equations:
        equation.fallback = equation.impulse
    for guess in range(most_guesses):
        _guess(workspace, settled and guess < HOPEFUL_GUESSES)
        if guess and workspace.factored:
            break
        settled = _find_changes(scene, workspace)
        for equation in workspace.equations:
            wanted = equation.impulse + equation.change
            impulse = min(max(wanted, equation.least), equation.most)
            if impulse != wanted:
                equation.holds = workspace.factored = False
                _set_impulse(workspace, equation, impulse)
            elif settled and equation.holds:
                energy += abs(equation.change * equation.residual)
                error += (equation.residual / equation.length) ** 2
                _set_impulse(workspace, equation, impulse)
        for equation in workspace.equations:
            equation.fallback = equation.impulse if settled else equation.fallback
    for equation in workspace.equations:
        if not settled:  # half a guess would leave impulses without those that opposed them
            _set_impulse(workspace, equation, equation.fallback)
    return energy, error
