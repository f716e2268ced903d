"""Speeds up sweeps that converge slowly, as under a heavy load or up a tall stack.

What a sweep changes is taken as a gradient, and followed along Fletcher and Reeves's conjugate directions: the
nonsmooth nonlinear conjugate gradient method of Silcowitz-Hansen, Niebe and Erleben. Velocities are linear in the
impulses, so they are carried along in the same way.
"""

from typing import Any

from ..compiled.algebra import STILL
from ..compiled.decorators import kernel
from ..compiled.formulas import formula
from ..compiled.lanes import lane_of
from ..compiled.lists import fill, resize, zero
from ..state.bench import Bench


@formula
def _stride(value: Any, last: Any, direction: Any, share: float, keep: float) -> tuple[Any, Any, Any]:
    """The new value, twice, and the new direction."""
    onward = direction * share
    return value + onward, value + onward, (onward + value - last) * keep


@kernel
def forget_directions(bench: Bench) -> None:
    resize(bench.momenta, len(bench.blocks))
    for momentum in bench.momenta:
        zero(momentum)
    fill(bench.last_velocities, len(bench.bodies), STILL)
    fill(bench.velocity_directions, len(bench.bodies), STILL)


@kernel
def accelerate(bench: Bench, ratio: float) -> None:
    """The ratio is that of the last two corrections' energies. One or more starts the directions afresh."""
    share, keep = (ratio, 1.0) if ratio < 1 else (0.0, 0.0)
    for number in range(len(bench.blocks)):
        now, last, way = bench.blocks[number].impulses, bench.momenta[number].last, bench.momenta[number].direction
        for index in range(lane_of(bench.blocks[number], 0).rows):
            now.normal[index], last.normal[index], way.normal[index] = _stride(
                now.normal[index], last.normal[index], way.normal[index], share, keep
            )
        now.friction, last.friction, way.friction = _stride(now.friction, last.friction, way.friction, share, keep)
        now.twist, last.twist, way.twist = _stride(now.twist, last.twist, way.twist, share, keep)
        now.rolling, last.rolling, way.rolling = _stride(now.rolling, last.rolling, way.rolling, share, keep)
    for each in bench.equations:
        each.impulse, each.last, each.direction = _stride(each.impulse, each.last, each.direction, share, keep)
    velocities, lasts, ways = bench.velocities, bench.last_velocities, bench.velocity_directions
    for slot in range(len(bench.bodies)):
        velocities[slot], lasts[slot], ways[slot] = _stride(velocities[slot], lasts[slot], ways[slot], share, keep)
