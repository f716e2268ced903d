"""Matrices of six by six, which act on twists: the blocks of the solver's sparse matrix."""

from collections.abc import Sequence

from ..compiled.formulas import Value, formula, larger, sqrt
from .algebra import STILL, ZERO, Mat3, Twist, Vec3

LOST_IN_ROUNDING = 1e-15  # of a diagonal entry: a pivot is never taken to be smaller


class Mat6(Value):
    """By columns."""

    c0: Twist
    c1: Twist
    c2: Twist
    c3: Twist
    c4: Twist
    c5: Twist


NO_BLOCK = Mat6(STILL, STILL, STILL, STILL, STILL, STILL)


def _numbers(twist: Twist) -> list[float]:
    return [number for part in (twist.linear, twist.angular) for number in (part.x, part.y, part.z)]


def _twist(numbers: Sequence[float]) -> Twist:
    return Twist(Vec3(*numbers[:3]), Vec3(*numbers[3:]))


def _columns(m: Mat6) -> list[Twist]:
    return [m.c0, m.c1, m.c2, m.c3, m.c4, m.c5]


@formula
def mass_matrix(mass: float, inertia: Mat3) -> Mat6:
    linear = (Twist(Vec3(*(mass if i == j else 0.0 for i in range(3))), ZERO) for j in range(3))
    return Mat6(*linear, *(Twist(ZERO, row) for row in (inertia.x, inertia.y, inertia.z)))


@formula
def plus_outer(m: Mat6, a: Twist, b: Twist) -> Mat6:
    """m + a bᵀ"""
    return Mat6(*(column + a * number for column, number in zip(_columns(m), _numbers(b))))


@formula
def minus_product(m: Mat6, a: Mat6, b: Mat6) -> Mat6:
    """m - a bᵀ"""
    for left, right in zip(_columns(a), _columns(b)):
        m = Mat6(*(column - left * number for column, number in zip(_columns(m), _numbers(right))))
    return m


@formula
def minus_applied(x: Twist, m: Mat6, y: Twist) -> Twist:
    """x - m y"""
    for column, number in zip(_columns(m), _numbers(y)):
        x -= column * number
    return x


@formula
def minus_applied_transposed(x: Twist, m: Mat6, y: Twist) -> Twist:
    """x - mᵀ y"""
    products = (sum(p * q for p, q in zip(_numbers(column), _numbers(y))) for column in _columns(m))
    return x - _twist(list(products))


@formula
def cholesky(m: Mat6) -> Mat6:
    """The lower triangle L of m = L Lᵀ, with the reciprocals of its diagonal in place of the diagonal."""
    given, lower = [_numbers(column) for column in _columns(m)], [[0.0] * 6 for _ in range(6)]
    for j in range(6):
        for i in range(j, 6):
            rest = given[j][i] - sum(lower[k][i] * lower[k][j] for k in range(j))
            lower[j][i] = rest * lower[j][j] if i > j else 1.0 / sqrt(larger(rest, LOST_IN_ROUNDING * abs(given[j][j])))
    return Mat6(*map(_twist, lower))


@formula
def over_transposed(m: Mat6, factor: Mat6) -> Mat6:
    """m L⁻ᵀ, for a factor from `cholesky`."""
    lower, columns = [_numbers(column) for column in _columns(factor)], _columns(m)
    for j in range(6):
        for k in range(j):
            columns[j] -= columns[k] * lower[k][j]
        columns[j] *= lower[j][j]
    return Mat6(*columns)


@formula
def solve_lower(factor: Mat6, b: Twist) -> Twist:
    """L⁻¹ b"""
    lower, x = [_numbers(column) for column in _columns(factor)], _numbers(b)
    for i in range(6):
        x[i] = (x[i] - sum(lower[k][i] * x[k] for k in range(i))) * lower[i][i]
    return _twist(x)


@formula
def solve_upper(factor: Mat6, b: Twist) -> Twist:
    """L⁻ᵀ b"""
    lower, x = [_numbers(column) for column in _columns(factor)], _numbers(b)
    for i in reversed(range(6)):
        x[i] = (x[i] - sum(lower[i][k] * x[k] for k in range(i + 1, 6))) * lower[i][i]
    return _twist(x)
