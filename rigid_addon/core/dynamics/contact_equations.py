"""Hands an island's contacts to the direct solver, beside its joints: for towers and heavy loads, where sweeps crawl.

A manifold that sticks brings its friction too. One that slides leaves its friction to the sweeps.
"""

import math

from ..compiled.decorators import kernel
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import one_more, resize
from ..math.algebra import X_AXIS, Y_AXIS, Z_AXIS, ZERO, Twist, Vec3, cross, dot, norm
from ..state.scene import Scene
from ..state.solver import OPEN, Block, Seat
from ..state.tolerances import GRAZE
from ..state.workspace import Workspace
from .direct import CONTACT_GUESSES, solve_directly
from .effort import CHAIN_WIDTH
from .skyline import add_link, arrange, begin_links
from .sweep import friction_limit, pressure, wrench_of

# Where contacts form loops their loads are not determined, and a very stiff solve would invent huge ones.
FIRMNESS_IN_LOOPS = 1e-3


@kernel
def arrange_equations(workspace: Workspace, with_contacts: bool) -> float:
    """Returns the skyline's width in bodies."""
    begin_links(workspace.skyline, len(workspace.bodies), len(workspace.velocities))
    for equation in workspace.equations:
        add_link(workspace.skyline, equation.a, equation.b)
    for number in range(len(workspace.tickets) if with_contacts else 0):
        add_link(workspace.skyline, workspace.tickets[number].a, workspace.tickets[number].b)
    return math.sqrt(arrange(workspace.skyline))


@kernel
def _add_equation(
    workspace: Workspace,
    lane: Block,
    seat: Seat,
    wrench: Twist,
    target: float,
    impulse: float,
    least: float,
    most: float,
) -> None:
    equation = one_more(workspace.equations)
    equation.a, equation.b, equation.length, equation.softness = seat.a, seat.b, seat.size, 0.0
    equation.along_a = Twist(wrench.linear, cross(lane.arm_a, wrench.linear) + wrench.angular)
    equation.along_b = Twist(wrench.linear, cross(lane.arm_b, wrench.linear) + wrench.angular)
    equation.target, equation.impulse, equation.least, equation.most = target, impulse, least, most
    is_tree = workspace.width <= CHAIN_WIDTH and len(workspace.tickets) < 2 * len(workspace.bodies)
    equation.holds, equation.firmness = False, 1.0 if is_tree else FIRMNESS_IN_LOOPS


@kernel
def _add_manifold(scene: Scene, workspace: Workspace, lane: Block, seat: Seat) -> None:
    for index in range(seat.count):
        row, impulse = lane.row[index], lane.impulses.normal[index]
        most = math.inf if row.target > OPEN else lane.least_impulse
        _add_equation(
            workspace, lane, seat, wrench_of(lane.frame, row.lever, ZERO), row.target, impulse, lane.least_impulse, most
        )
    shape, friction = lane.shape, lane.impulses.friction
    limit = friction_limit(
        0.0 if workspace.frictionless else lane.friction, lane.load, -lane.least_impulse * seat.count
    )
    sticks = norm(friction) < 0.999 * limit
    for axis in range(3):
        pick = X_AXIS if axis == 0 else Y_AXIS if axis == 1 else Z_AXIS
        slip, impulse = Vec3(pick.x, pick.y, dot(shape, pick)), dot(friction, pick)
        free = sticks and (axis < 2 or shape.z > GRAZE * seat.size)
        least, most = (-limit, limit) if free else (impulse, impulse)
        _add_equation(
            workspace, lane, seat, wrench_of(lane.frame, ZERO, slip), dot(slip, lane.slip_target), impulse, least, most
        )


@kernel
def solve_with_contacts(scene: Scene, workspace: Workspace) -> tuple[float, float]:
    joint_equations = len(workspace.equations)
    for number in range(len(workspace.blocks)):
        block = workspace.blocks[number]
        block.load, block.shape = pressure(block)
        for place in range(LANES):
            if workspace.seats[number * LANES + place].count:
                _add_manifold(scene, workspace, lane_of(block, place), workspace.seats[number * LANES + place])
    workspace.factored = False
    correction = solve_directly(scene, workspace, CONTACT_GUESSES)
    equations, read = workspace.equations, joint_equations
    for number in range(len(workspace.seats)):
        seat, lane = workspace.seats[number], lane_of(workspace.blocks[number // LANES], number % LANES)
        if seat.count == 0:
            continue
        for index in range(seat.count):
            lane.impulses.normal[index] = equations[read].impulse
            read += 1
        friction = Vec3(equations[read].impulse, equations[read + 1].impulse, equations[read + 2].impulse)
        lane.impulses.twist += dot(lane.shape, friction - lane.impulses.friction)
        lane.impulses.friction = friction
        read += 3
    resize(equations, joint_equations)
    workspace.factored = False
    return correction
