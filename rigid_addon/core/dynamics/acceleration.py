"""Speeds up sweeps that converge slowly, as under a heavy load or up a tall stack.

What a sweep changes is taken as a gradient, and followed along Fletcher and Reeves's conjugate directions: the
nonsmooth nonlinear conjugate gradient method of Silcowitz-Hansen, Niebe and Erleben. Velocities are linear in the
impulses, so they are carried along in the same way.
"""

from typing import Any

from ..compiled.decorators import kernel
from ..compiled.formulas import formula
from ..compiled.lanes import lane_of
from ..compiled.lists import fill, resize, zero
from ..math.algebra import STILL
from ..state.workspace import Workspace


@formula
def _stride(value: Any, last: Any, direction: Any, share: float, keep: float) -> tuple[Any, Any, Any]:
    """The new value, twice, and the new direction."""
    onward = direction * share
    return value + onward, value + onward, (onward + value - last) * keep


@kernel
def forget_directions(workspace: Workspace) -> None:
    resize(workspace.momenta, len(workspace.blocks))
    for momentum in workspace.momenta:
        zero(momentum)
    fill(workspace.last_velocities, len(workspace.bodies), STILL)
    fill(workspace.velocity_directions, len(workspace.bodies), STILL)


@kernel
def accelerate(workspace: Workspace, ratio: float) -> None:
    """The ratio is that of the last two corrections' energies. One or more starts the directions afresh."""
    share, keep = (ratio, 1.0) if ratio < 1 else (0.0, 0.0)
    for number in range(len(workspace.blocks)):
        now, last, way = (
            workspace.blocks[number].impulses,
            workspace.momenta[number].last,
            workspace.momenta[number].direction,
        )
        for index in range(lane_of(workspace.blocks[number], 0).rows):
            now.normal[index], last.normal[index], way.normal[index] = _stride(
                now.normal[index], last.normal[index], way.normal[index], share, keep
            )
        now.friction, last.friction, way.friction = _stride(now.friction, last.friction, way.friction, share, keep)
        now.twist, last.twist, way.twist = _stride(now.twist, last.twist, way.twist, share, keep)
        now.rolling, last.rolling, way.rolling = _stride(now.rolling, last.rolling, way.rolling, share, keep)
    for each in workspace.equations:
        each.impulse, each.last, each.direction = _stride(each.impulse, each.last, each.direction, share, keep)
    velocities, lasts, ways = workspace.velocities, workspace.last_velocities, workspace.velocity_directions
    for slot in range(len(workspace.bodies)):
        velocities[slot], lasts[slot], ways[slot] = _stride(velocities[slot], lasts[slot], ways[slot], share, keep)
