"""How much work an island gets. It follows from that island alone, never from the rest of the scene.

Each allowance is a number of visits to patches. A small island can afford to stop at every impact and to solve to
convergence. A crowd cannot, and takes a few short substeps instead, whose warm starts add up to the same end.
"""

import math

from ..compiled.algebra import norm
from ..compiled.decorators import kernel
from ..state.bench import Bench
from ..state.contacts import Patch
from ..state.scene import Scene
from ..state.solver import Block, Report, Seat
from .blocks import SUPPORT

BLOCKS_A_TICKET = 16

SWEEP_ALLOWANCE = 3000  # visits to blocks in one solve
FEWEST_SWEEPS = 2
CROWD = 100  # blocks
CROWD_SUBSTEPS = 3  # in a step
MOST_SUBSTEPS = 32
SAG = 0.07  # its square is about the share of its size by which a contact gives under the mean load
DEMANDING_LOAD = 4.5  # times a body's own weight
DIRECT_ROUNDS = 4
CHAIN_WIDTH = 2.6  # bodies: a skyline this narrow is a chain or a tree, for which a direct solve is best
WIDEST_SKYLINE = 7.0  # a Jenga tower fits
MOST_SWEEPS = 100
ROUND_ALLOWANCE = 200_000  # rounds of impacts at one instant, times patches squared
ERROR = 1e-5  # of the size: how far the error left by a solve may move a contact in one step
LOOSEST = 30.0  # times that, for a solve that is slow to converge

IMPACT_ALLOWANCE = 100  # patches times intervals in one step, for impacts that do not rebound
REBOUND_ALLOWANCE = 10_000  # more, times e⁴: errors in timing show in how high things bounce
TURN_ALLOWANCE = 400
LONGEST_TURN = 0.1  # rad in an interval, for which lever arms are held fixed
LONGEST_FALL = 0.15  # of √(size/g)
MOST_FORCED_INTERVALS = 16


@kernel
def island_weight(bench: Bench) -> int:
    return len(bench.unsorted) + len(bench.joints) + 1


@kernel
def weigh_demand(report: Report, seat: Seat, lane: Block, patch: Patch) -> None:
    """Sweeps pass a load on slowly where it far outweighs the lighter body that it goes through."""
    force = 0.0
    for index in range(patch.count):
        force += abs(patch.points[index].force)
    lighter, heavier = max(lane.inverse_mass_a, lane.inverse_mass_b), min(lane.inverse_mass_a, lane.inverse_mass_b)
    load = force * SUPPORT / seat.least_load if seat.least_load > 0 else 0.0
    report.load = max(report.load, load, lighter / heavier / 2 if heavier > 0 else 0.0)
    report.stress += force * lighter / seat.size


@kernel
def is_demanding(bench: Bench) -> bool:
    return bench.heaviest_load > DEMANDING_LOAD and len(bench.unsorted) > 1


@kernel
def most_sweeps(bench: Bench) -> int:
    return min(max(SWEEP_ALLOWANCE // (len(bench.blocks) + 2 * len(bench.joints) + 1), FEWEST_SWEEPS), MOST_SWEEPS)


@kernel
def most_impact_rounds(bench: Bench) -> int:
    return max(ROUND_ALLOWANCE // island_weight(bench) ** 2, 1)


@kernel
def lasting_tolerance(scene: Scene, bench: Bench) -> float:
    """In sizes per second. The higher a stack, the more a small error at each contact adds up."""
    return ERROR / scene.step / max(bench.heaviest_load / DEMANDING_LOAD, 1.0)


@kernel
def impact_tolerance(fastest: float, restitution: float) -> float:
    """An error in one rebound is magnified by the next."""
    return fastest * 1e-3 ** (1 + 2 * restitution)


@kernel
def tolerable_error(bench: Bench, sweeps: int) -> float:
    """The square of the tolerance, which is strict only while that is cheap."""
    return (bench.tolerance * min(1 + sweeps * sweeps / 16, LOOSEST)) ** 2


@kernel
def substeps(scene: Scene, bench: Bench) -> int:
    """Contacts that are swept and not solved outright act like springs, whose stiffness grows as 1/h²."""
    if 0 < bench.width <= CHAIN_WIDTH or len(bench.blocks) <= CROWD // 10:
        return 1
    rate = min(math.sqrt(bench.mean_stress) / SAG, MOST_SUBSTEPS / scene.step)
    return math.ceil(
        max(rate, CROWD_SUBSTEPS / scene.step if len(bench.blocks) > CROWD else 0.0) * bench.interval - 1e-6
    )


@kernel
def may_stop_for_impacts(bench: Bench, restitution: float) -> bool:
    return (bench.intervals + 2) * island_weight(bench) < IMPACT_ALLOWANCE + REBOUND_ALLOWANCE * restitution**4


@kernel
def longest_smooth_interval(scene: Scene, bench: Bench) -> float:
    """Short against the time that the island's bodies take to turn, and to fall their own size."""
    spin, size, gravity = 1e-100, 0.0, 1e-100
    for slot in range(len(bench.bodies)):
        body = scene.bodies[bench.bodies[slot]]
        spin = max(spin, norm(bench.velocities[slot].angular))
        size, gravity = size + body.size / len(bench.bodies), max(gravity, norm(body.acceleration))
    affordable = scene.step * island_weight(bench) / TURN_ALLOWANCE
    fall = max(LONGEST_FALL * math.sqrt(size / gravity), scene.step / 1000)
    return min(max(LONGEST_TURN / spin, affordable), fall)
