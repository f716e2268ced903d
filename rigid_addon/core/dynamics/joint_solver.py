"""Solves all of an island's joints at once, so that no chain is too long and no end too heavy.

Each row that holds is taken as a very stiff damper of weight w, which gives the bodies' change of velocity from

    (M + Σ w Jᵀ J) Δv = Σ w Jᵀ (target - J v).

That matrix stays positive definite with loops and redundant rows, and repeating the solve removes what the stiffness
leaves. With the bodies in breadth-first order it is a narrow skyline, which Cholesky's method keeps.
"""

import math

from ..compiled.algebra import Twist, dot, in_world, power
from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import append, fill, resize
from ..compiled.records import List
from ..state.bench import Bench
from ..state.bodies import DYNAMIC
from ..state.scene import Scene
from ..state.solver import JointRow
from .preparation import body_of

STIFFNESS = 1e5  # times the inertia of all the jointed bodies
MOST_GUESSES = 12  # at which limits and motors are at their bounds


@inlined_kernel
def speed_of(row: JointRow, motions: List[Twist]) -> float:
    speed = power(row.along_b, motions[row.b]) if row.b < len(motions) else 0.0
    return speed - (power(row.along_a, motions[row.a]) if row.a < len(motions) else 0.0)


@inlined_kernel
def _response(bench: Bench, slot: int, along: Twist) -> Twist:
    return Twist(along.linear * bench.inverse_masses[slot], bench.inverse_inertias[slot] @ along.angular)


@kernel
def mobility(bench: Bench, row: JointRow) -> float:
    """The row's change of speed from a unit impulse."""
    on_a, on_b = _response(bench, row.a, row.along_a), _response(bench, row.b, row.along_b)
    return power(row.along_a, on_a) + power(row.along_b, on_b) + 1e-100


@kernel
def _visit_neighbours(scene: Scene, bench: Bench, index: int) -> None:
    link = scene.bodies[index].first_joint
    while link >= 0:
        joint = scene.joints[link]
        other = body_of(scene, joint.b if joint.a == index else joint.a)
        if not joint.broken and other.mode == DYNAMIC and bench.ranks[other.slot] < 0:
            bench.ranks[other.slot] = 0
            append(bench.jointed, other.slot)
        link = joint.next_of_a if joint.a == index else joint.next_of_b


@kernel
def order_jointed_bodies(scene: Scene, bench: Bench) -> None:
    """Cuthill and McKee's order, reversed, and the skyline that it gives."""
    jointed, ranks, visited = bench.jointed, bench.ranks, 0
    fill(ranks, len(bench.velocities), -1)
    resize(jointed, 0)
    for row in bench.joint_rows:
        slot = min(row.a, row.b)
        if ranks[slot] < 0:
            ranks[slot] = 0
            append(jointed, slot)
        while visited < len(jointed):
            _visit_neighbours(scene, bench, bench.bodies[jointed[visited]])
            visited += 1
    resize(bench.first_columns, len(jointed))
    bench.jointed_mass = bench.jointed_inertia = 0.0
    for place in range(len(jointed)):
        rank, body = len(jointed) - 1 - place, scene.bodies[bench.bodies[jointed[place]]]
        ranks[jointed[place]], bench.first_columns[rank] = rank, 6 * rank
        bench.jointed_mass += body.mass
        bench.jointed_inertia += body.mass * body.radius**2
    for row in bench.joint_rows:
        early, late = min(ranks[row.a], ranks[row.b]), max(ranks[row.a], ranks[row.b])
        if early >= 0:
            bench.first_columns[late] = min(bench.first_columns[late], 6 * early)
    resize(bench.row_starts, 6 * len(jointed))
    entries = 0
    for line in range(6 * len(jointed)):  # entry (line, column) is matrix[row_starts[line] + column]
        bench.row_starts[line] = entries - bench.first_columns[line // 6]
        entries += line + 1 - bench.first_columns[line // 6]
    resize(bench.matrix, entries)


@kernel
def _part(twist: Twist, index: int) -> float:
    half = twist.linear if index < 3 else twist.angular
    return half.x if index % 3 == 0 else half.y if index % 3 == 1 else half.z


@kernel
def _add_outer(bench: Bench, late: int, left: Twist, early: int, right: Twist) -> None:
    """Adds left rightᵀ to the block of two ranks, on and under the diagonal."""
    for line in range(6):
        start, factor = bench.row_starts[6 * late + line] + 6 * early, _part(left, line)
        for column in range(line + 1 if late == early else 6):
            bench.matrix[start + column] += factor * _part(right, column)


@kernel
def _assemble(scene: Scene, bench: Bench) -> None:
    fill(bench.matrix, len(bench.matrix), 0.0)
    for slot in bench.jointed:
        body, first = scene.bodies[bench.bodies[slot]], 6 * bench.ranks[slot]
        inertia = in_world(body.moments, body.axes)
        for line in range(3):
            bench.matrix[bench.row_starts[first + line] + first + line] = body.mass
            across = inertia.x if line == 0 else inertia.y if line == 1 else inertia.z
            for column in range(line + 1):
                bench.matrix[bench.row_starts[first + 3 + line] + first + 3 + column] = _part(
                    Twist(across, across), column
                )
    for row in bench.joint_rows:
        if not row.active:
            continue
        is_linear = dot(row.along_b.linear, row.along_b.linear) > 0
        row.weight = 1 / (row.softness + 1 / (STIFFNESS * (bench.jointed_mass if is_linear else bench.jointed_inertia)))
        a, b = bench.ranks[row.a], bench.ranks[row.b]
        if a >= 0:
            _add_outer(bench, a, row.along_a * row.weight, a, row.along_a)
        if b >= 0:
            _add_outer(bench, b, row.along_b * row.weight, b, row.along_b)
        if a > b >= 0:
            _add_outer(bench, a, row.along_a * -row.weight, b, row.along_b)
        elif b > a >= 0:
            _add_outer(bench, b, row.along_b * -row.weight, a, row.along_a)


@kernel
def _factor(bench: Bench) -> None:
    """In place. The diagonal ends up holding its reciprocals."""
    matrix, starts, firsts = bench.matrix, bench.row_starts, bench.first_columns
    for line in range(len(starts)):
        here = starts[line]
        for column in range(firsts[line // 6], line + 1):
            there, entry = starts[column], matrix[here + column]
            for inner in range(max(firsts[line // 6], firsts[column // 6]), column):
                entry -= matrix[here + inner] * matrix[there + inner]
            if column < line:
                matrix[here + column] = entry * matrix[there + column]
            else:
                matrix[here + line] = 1 / math.sqrt(max(entry, 1e-15 * matrix[here + line]))


@kernel
def _substitute(bench: Bench) -> None:
    matrix, starts, unknowns = bench.matrix, bench.row_starts, bench.unknowns
    for line in range(len(starts)):
        value = unknowns[line]
        for column in range(bench.first_columns[line // 6], line):
            value -= matrix[starts[line] + column] * unknowns[column]
        unknowns[line] = value * matrix[starts[line] + line]
    for line in range(len(starts) - 1, -1, -1):
        unknowns[line] *= matrix[starts[line] + line]
        for column in range(bench.first_columns[line // 6], line):
            unknowns[column] -= matrix[starts[line] + column] * unknowns[line]


@kernel
def _load(bench: Bench, slot: int, wrench: Twist) -> None:
    for index in range(6 if bench.ranks[slot] >= 0 else 0):
        bench.unknowns[6 * bench.ranks[slot] + index] += _part(wrench, index)


@kernel
def _solved_speed(bench: Bench, slot: int, along: Twist) -> float:
    speed = 0.0
    for index in range(6 if bench.ranks[slot] >= 0 else 0):
        speed += bench.unknowns[6 * bench.ranks[slot] + index] * _part(along, index)
    return speed


@kernel
def _choose_active_rows(bench: Bench, may_add: bool) -> None:
    """A row holds unless it is at a bound that its residual presses it against."""
    for row in bench.joint_rows:
        row.residual = row.target - speed_of(row, bench.velocities) - row.softness * row.impulse
        pinned = (row.impulse <= row.least and row.residual <= 0) or (row.impulse >= row.most and row.residual >= 0)
        active = not pinned and row.least < row.most and (row.active or may_add)
        bench.factored &= active == row.active
        row.active = active


@kernel
def solve_joints(scene: Scene, bench: Bench) -> tuple[float, float]:
    """Returns the size of the correction, as a sweep reports it."""
    energy = error = 0.0
    for guess in range(MOST_GUESSES):
        _choose_active_rows(bench, guess < MOST_GUESSES // 2)
        if guess and bench.factored:
            break
        if not bench.factored:
            _assemble(scene, bench)
            _factor(bench)
            bench.factored = True
        fill(bench.unknowns, len(bench.row_starts), 0.0)
        for row in bench.joint_rows:
            if row.active:
                _load(bench, row.a, row.along_a * (-row.weight * row.residual))
                _load(bench, row.b, row.along_b * (row.weight * row.residual))
        _substitute(bench)
        for row in bench.joint_rows:
            wanted = row.impulse
            if row.active:
                gained = _solved_speed(bench, row.b, row.along_b) - _solved_speed(bench, row.a, row.along_a)
                wanted += row.weight * (row.residual - gained)
                energy += abs((wanted - row.impulse) * gained)
                error += (gained / row.length) ** 2
            impulse = min(max(wanted, row.least), row.most)
            if impulse != wanted and row.active:
                row.active = bench.factored = False
            bench.velocities[row.a] -= _response(bench, row.a, row.along_a) * (impulse - row.impulse)
            bench.velocities[row.b] += _response(bench, row.b, row.along_b) * (impulse - row.impulse)
            row.impulse = impulse
    return energy, error
