"""How much work an island gets. It follows from that island alone, never from the rest of the scene.

Each allowance is a number of visits to patches. A small island can afford to stop at every impact and to solve to
convergence. A crowd cannot, and takes a few short substeps instead, whose warm starts add up to the same end.
"""

import math

from ..compiled.algebra import norm
from ..compiled.decorators import kernel
from ..state.bench import Bench
from ..state.scene import Scene

BLOCKS_A_TICKET = 16

SWEEP_ALLOWANCE = 3000  # visits to blocks in one solve
FEWEST_SWEEPS = 2
CROWD = 100  # blocks
CROWD_SUBSTEPS = 3  # in a step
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
def most_sweeps(bench: Bench) -> int:
    return max(SWEEP_ALLOWANCE // (len(bench.blocks) + 2 * len(bench.joints) + 1), FEWEST_SWEEPS)


@kernel
def tolerable_error(scene: Scene, sweeps: int) -> float:
    """In (sizes per second)². It is strict while that is cheap."""
    return (ERROR * min(1 + sweeps * sweeps / 16, LOOSEST) / scene.step) ** 2


@kernel
def substeps(scene: Scene, bench: Bench) -> int:
    return math.ceil(CROWD_SUBSTEPS * bench.interval / scene.step - 1e-6) if len(bench.blocks) > CROWD else 1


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
