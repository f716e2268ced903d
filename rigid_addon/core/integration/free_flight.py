"""A body on its own: its velocities from its momenta, and how it turns when nothing twists it."""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.formulas import formula, larger, select, smaller, sqrt
from ..math.algebra import (
    Z_AXIS,
    ZERO,
    Quat,
    Vec3,
    across,
    in_world,
    inverse,
    largest,
    matrix,
    norm,
    normalised,
    reciprocals,
    rotate,
    small_turn,
    times,
)
from ..state.bodies import DYNAMIC, FAILED, KINEMATIC, Body, State
from ..state.constants import ABSURD

LONGEST_PIECE = 0.3  # rad of free rotation, for which the splitting is good to 1e-7
GENTLE_TURN = 0.01  # rad: below this the second-order splitting is as good
MOST_PIECES = 10_000
OUTER = 1 / (2 - 2 ** (1 / 3))  # Yoshida's weights lift the splitting to fourth order
INNER = 1 - 2 * OUTER


@kernel
def derive_motion(body: Body, state: State) -> None:
    """v = P/m and ω = R I₀⁻¹ Rᵀ L."""
    state.axes = matrix(state.rotation)
    free = state.mode == DYNAMIC
    state.inverse_mass = 1 / body.mass if free else 0.0
    state.inverse_inertia = in_world(reciprocals(body.moments) if free else ZERO, state.axes)
    if state.mode != KINEMATIC:
        state.velocity = state.momentum * state.inverse_mass
        state.spin = state.inverse_inertia @ state.angular_momentum
    swinging = across(state.spin, state.axes @ Z_AXIS) if body.is_round else state.spin
    state.swing_rate = norm(swinging) if body.swing_radius else 0.0


@kernel
def spin_from(body: Body, rotation: Quat, angular_momentum: Vec3) -> Vec3:
    return rotate(rotation, times(reciprocals(body.moments), rotate(inverse(rotation), angular_momentum)))


@kernel
def freeze_if_not_finite(body: Body, state: State, last_good: State) -> None:
    measure = norm(state.position) + norm(state.velocity) + norm(state.spin) + norm(body.acceleration)
    if not measure + state.rotation.w < ABSURD:
        state.mode, state.position, state.rotation = FAILED, last_good.position, last_good.rotation
        state.momentum = state.angular_momentum = ZERO
        derive_motion(body, state)


@inlined_kernel
def _turn_about(rotation: Quat, momentum: Vec3, rates: Vec3) -> tuple[Quat, Vec3]:
    turn = small_turn(times(momentum, rates))
    return rotation * turn, rotate(inverse(turn), momentum)


@kernel
def turned_freely(rotation: Quat, angular_momentum: Vec3, moments: Vec3, seconds: float) -> Quat:
    """Symmetric-top splitting. With m the angular momentum in the body's frame and I₂ the middle moment,

        E = |m|²/2I₂ + m₁² (1/I₁ - 1/I₂)/2 + m₃² (1/I₃ - 1/I₂)/2.

    Each term alone is a steady turn, and the first commutes with the others. L is never touched.
    """
    momentum, rates = rotate(inverse(rotation), angular_momentum), reciprocals(moments)
    middle = max(min(rates.x, rates.y), min(max(rates.x, rates.y), rates.z))
    excess = rates - Vec3(middle, middle, middle)
    fast = Vec3(max(excess.x, 0.0), max(excess.y, 0.0), max(excess.z, 0.0))
    slow = excess - fast
    angle = (norm(momentum) * middle + norm(times(momentum, excess))) * seconds
    pieces = math.ceil(min(angle / LONGEST_PIECE, MOST_PIECES)) if angle > LONGEST_PIECE else 1
    piece = seconds / pieces
    is_symmetric = min(largest(fast), largest(-slow)) < 1e-9 * middle
    for _ in range(pieces):
        if is_symmetric or angle < GENTLE_TURN:
            rotation, momentum = _turn_about(rotation, momentum, slow * (piece / 2))
            rotation, momentum = _turn_about(rotation, momentum, fast * piece)
            rotation, momentum = _turn_about(rotation, momentum, slow * (piece / 2))
        else:
            for stage in range(7):
                if stage % 2:
                    rate = fast * (INNER if stage == 3 else OUTER)
                else:
                    rate = slow * ((OUTER if stage % 6 == 0 else OUTER + INNER) / 2)
                rotation, momentum = _turn_about(rotation, momentum, rate * piece)
        rotation = normalised(rotation * small_turn(momentum * (middle * piece)))
    return rotation


@formula
def time_to_close(gap: float, approach: float, pull: float) -> tuple[float, float]:
    """When gap = u t + a t²/2, or infinity for never, and the speed then."""
    squared = approach * approach + 2.0 * pull * gap
    speed, closes = sqrt(larger(squared, 0.0)), smaller(squared, larger(approach, pull)) > 0.0
    wait = select(approach > 0.0, 2.0 * gap, speed - approach) / select(approach > 0.0, approach + speed, pull)
    return select(closes, wait, math.inf), select(closes, speed, 0.0)
