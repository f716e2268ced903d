"""How much work an island gets. It follows from that island alone, never from the rest of the scene.

Each allowance is a number of visits to manifolds. A small island can afford to stop at every impact and to solve to
convergence. A crowd cannot, and takes a few short substeps instead, whose warm starts add up to the same end.
"""

import math

from ..compiled.decorators import kernel
from ..math.algebra import norm
from ..state.scene import Scene
from ..state.solver import Block, Report, Seat
from ..state.workspace import Workspace

BLOCKS_A_TICKET = 16
JUMBLE = 12  # manifolds
CROWD = 100  # blocks
LARGE = 600  # pairs: such an island gets the whole team, where smaller ones get a thread each

# Sweeps
SWEEP_ALLOWANCE = 900  # visits to blocks in one solve, and up to four times that under loads past HEAVY_LOAD
FIRST_ALLOWANCE = 200_000
FEWEST_SWEEPS, MOST_SWEEPS = 2, 100
ERROR = 3e-5  # of the size, for each manifold: how far the error left by a solve may move a contact in one step
ERROR_OF_MOTION = 1e-2  # and no more than this share of what motion there is, so that a wobble dies away
LEAST_ERROR = 1e-7
LOOSEST = 10.0  # times the error, for a solve that is slow to converge

# The direct solver
DEMANDING_LOAD, HEAVY_LOAD = 4.5, 100.0  # times a body's own weight
LIVELY = 0.2  # s: a tumbling island bears its loads too briefly to sag
CHAIN_WIDTH = 2.6  # bodies: a skyline this narrow is a chain or a tree, for which a direct solve is best
WIDEST_SKYLINE = 7.0  # a Jenga tower fits
DIRECT_ROUNDS = 4

# Substeps in a step
CROWD_SUBSTEPS, MOST_SUBSTEPS = 3, 32
SAG = 0.07  # its square is about the share of its size by which a contact gives under the mean load

# Intervals in a step
USUAL_STEP = 1 / 60  # s
IMPACT_ALLOWANCE = 80  # manifolds times intervals, for impacts that do not rebound
REBOUND_ALLOWANCE = 10_000  # more, times e⁴: errors in timing show in how high things bounce
ROUND_ALLOWANCE = 200_000  # rounds of impacts at one instant, times manifolds squared
ELASTIC_ROUND_ALLOWANCE = 50_000_000  # more, times e⁴
TURN_ALLOWANCE = 250
LONGEST_TURN = 0.1  # rad, for which lever arms are held fixed
ROCK_ALLOWANCE = 4000
LONGEST_ROCK = 0.5  # rad, or sizes of sliding
LONGEST_FALL = 0.15  # of √(size/g)
MOST_FORCED_INTERVALS = 16


@kernel
def island_weight(workspace: Workspace) -> int:
    return len(workspace.tickets) + len(workspace.joints) + 1


@kernel
def weigh_demand(report: Report, seat: Seat, lane: Block) -> None:
    """Sweeps pass a load on slowly where it far outweighs the lighter body that it goes through."""
    force = 0.0
    for index in range(0 if lane.bond > 0 else seat.count):  # glue carries stresses that no load calls for
        force += lane.forces.normal[index]
    lighter, heavier = max(lane.inverse_mass_a, lane.inverse_mass_b), min(lane.inverse_mass_a, lane.inverse_mass_b)
    load = force / seat.weight if seat.weight > 0 else 0.0
    report.load = max(report.load, load, lighter / heavier / 2 if heavier > 0 else 0.0)
    press, slip = lane.opened, lane.slipped
    speed, spin = press.x**2 + slip.x**2 + slip.y**2, press.y**2 + press.z**2 + slip.z**2
    report.liveliness = max(report.liveliness, math.sqrt(speed / seat.size**2 + spin))
    report.stress += force * lighter / seat.size


@kernel
def is_demanding(workspace: Workspace) -> bool:
    return workspace.heaviest_load > DEMANDING_LOAD * (1 + workspace.liveliness * LIVELY) and len(workspace.tickets) > 1


@kernel
def is_crowd(workspace: Workspace) -> bool:
    return len(workspace.blocks) > CROWD


@kernel
def may_need_direct_solve(workspace: Workspace) -> bool:
    """Once sweeps have been slow. In a heap they are slow because of friction, which a direct solve does not help."""
    heavy = workspace.heaviest_load > 2 * HEAVY_LOAD and len(workspace.tickets) < 4 * JUMBLE
    return heavy or 4 * len(workspace.joints) > len(workspace.tickets)


@kernel
def most_sweeps(scene: Scene, workspace: Workspace) -> int:
    blocks = len(workspace.blocks) + 2 * len(workspace.joints) + 1
    if scene.time == 0 and workspace.intervals == 0:  # with no forces to start from, a standing structure would sag
        return min(max(FIRST_ALLOWANCE // blocks, FEWEST_SWEEPS), 10 * MOST_SWEEPS)
    return min(
        max(int(SWEEP_ALLOWANCE * min(max(workspace.heaviest_load / HEAVY_LOAD, 1.0), 4.0)) // blocks, FEWEST_SWEEPS),
        MOST_SWEEPS,
    )


@kernel
def most_impact_rounds(workspace: Workspace) -> int:
    return max(
        int((ROUND_ALLOWANCE + ELASTIC_ROUND_ALLOWANCE * workspace.restitution**4) / island_weight(workspace) ** 2), 1
    )


@kernel
def _crowding(workspace: Workspace) -> float:
    """From near 0 for a body on its own, whose motion can be checked by eye or by formula, up to 1 in a jumble."""
    return min(island_weight(workspace) / JUMBLE, 1.0) ** 2


@kernel
def lasting_tolerance(scene: Scene, workspace: Workspace) -> float:
    """In sizes per second. The higher a stack, the more a small error at each contact adds up."""
    allowed = min(
        ERROR_OF_MOTION * workspace.liveliness, ERROR * _crowding(workspace) * island_weight(workspace) / scene.step
    )
    return max(allowed, LEAST_ERROR / scene.step) / max(workspace.heaviest_load / DEMANDING_LOAD, 1.0)


@kernel
def impact_tolerance(workspace: Workspace, fastest: float, restitution: float) -> float:
    """An error in one rebound is magnified by the next."""
    return fastest * _crowding(workspace) ** 2 * 1e-3 ** (1 + 1.5 * restitution)


@kernel
def tolerable_error(workspace: Workspace, sweeps: int) -> float:
    """The square of the tolerance, which is strict only while that is cheap."""
    return (workspace.tolerance * min(1 + sweeps * sweeps / 16, LOOSEST)) ** 2


@kernel
def substeps(scene: Scene, workspace: Workspace) -> int:
    """Contacts that are swept and not solved outright act like springs, whose stiffness grows as 1/h²."""
    if 0 < workspace.width <= CHAIN_WIDTH or len(workspace.blocks) <= CROWD // 10:
        return 1
    rate = min(math.sqrt(workspace.mean_stress) / SAG, MOST_SUBSTEPS / scene.step)
    return math.ceil(
        max(rate, CROWD_SUBSTEPS / scene.step if is_crowd(workspace) or workspace.glued else 0.0) * workspace.interval
        - 1e-6
    )


@kernel
def may_stop_for_impacts(workspace: Workspace, restitution: float) -> bool:
    return (workspace.intervals + 2) * island_weight(workspace) < IMPACT_ALLOWANCE + REBOUND_ALLOWANCE * restitution**4


@kernel
def affordable_interval(scene: Scene, workspace: Workspace, allowance: int) -> float:
    """A longer step than the usual one gets a larger allowance."""
    return min(scene.step, USUAL_STEP) * island_weight(workspace) / allowance


@kernel
def longest_smooth_interval(scene: Scene, workspace: Workspace) -> float:
    """Short against the time that the island's bodies take to turn, and to fall their own size."""
    spin, size, gravity = 1e-100, 0.0, 1e-100
    for slot in range(len(workspace.bodies)):
        body = scene.bodies[workspace.bodies[slot]]
        spin = max(spin, norm(workspace.velocities[slot].angular))
        size, gravity = size + body.size / len(workspace.bodies), max(gravity, norm(body.acceleration))
    fall = max(LONGEST_FALL * math.sqrt(size / gravity), scene.step / 1000)
    # Under a great load a light body rocks quickly, as a link of a taut chain does.
    rocking = LONGEST_ROCK / (max(math.sqrt(workspace.mean_stress), workspace.liveliness) + 1e-100)
    fall = min(fall, max(rocking, affordable_interval(scene, workspace, ROCK_ALLOWANCE)))
    return min(max(LONGEST_TURN / spin, affordable_interval(scene, workspace, TURN_ALLOWANCE)), fall)
