"""Takes overlap away by moving bodies, which gives them no speed. The solver does it, with displacements for velocities."""

from ..compiled.algebra import STILL
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill
from ..state.bench import Bench
from ..state.scene import Scene
from ..state.tolerances import TOUCH
from .blocks import patch_of
from .effort import CROWD
from .joint_equations import aim_joints_home
from .solver import AT_AN_INSTANT, share_blocks, solve

CROWD_SLOP = 2e-3  # of the size: chasing less than this would keep a heap from ever resting
LONGEST_PUSH = 0.1  # of the size, in one interval


@kernel
def allowed_overlap(bench: Bench) -> float:
    """As a share of the size."""
    return max(TOUCH, CROWD_SLOP * min(len(bench.blocks) / CROWD, 1.0))


@task
def _aim_apart(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    slop = allowed_overlap(bench) / 2
    for number in range(first * LANES, last * LANES):
        seat, lane = bench.seats[number], lane_of(bench.blocks[number // LANES], number % LANES)
        for index in range(patch_of(scene, seat).count if seat.pair >= 0 else 0):
            gap = lane.gap[index]
            distance = -gap if gap > 0 else min(max(-gap - slop * seat.size, 0.0), LONGEST_PUSH * seat.size)
            lane.row[index].target = distance / scene.step
            lane.least_impulse = -1e30 if lane.bond > 0 else 0.0


@kernel
def push_apart(scene: Scene, bench: Bench) -> None:
    """Leaves the displacements in bench.pushes, and in bench.shifts for the gaps to come."""
    copy_list(bench.earlier, bench.velocities)
    fill(bench.velocities, len(bench.earlier), STILL)
    share_blocks(scene, bench, _aim_apart)
    aim_joints_home(scene, bench)
    bench.frictionless = True
    bench.stat_push += len(bench.blocks)
    solve(scene, bench, AT_AN_INSTANT, allowed_overlap(bench) / 4 / scene.step)
    bench.frictionless = False
    for slot in range(len(bench.bodies)):
        bench.shifts[slot] = bench.pushes[slot] = bench.velocities[slot] * scene.step
    copy_list(bench.velocities, bench.earlier)
