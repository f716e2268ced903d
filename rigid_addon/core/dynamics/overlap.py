"""Takes overlap away by moving bodies, which gives them no speed. The solver's velocities stand for displacements."""

from ..compiled.algebra import STILL, TINY, norm
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill
from ..state.bench import Bench
from ..state.scene import Scene
from ..state.tolerances import TOUCH, VISIBLE_OVERLAP
from .effort import CROWD
from .glue import is_at_its_strength
from .joint_equations import aim_joints_home
from .sleep import DOZING_CROWD
from .solver import AT_AN_INSTANT, share_blocks, solve

CROWD_SLOP = 2e-3  # of the size: chasing less than this would keep a heap from ever resting
CROWD_PUSH_EVERY = 4  # steps
UNYIELDING = 1e3  # times its strength, for glue that is being put back in place
LONGEST_PUSH = 0.1  # of the size, in one interval


@kernel
def allowed_overlap(bench: Bench) -> float:
    """As a share of the size."""
    return max(TOUCH, CROWD_SLOP * min(bench.company / CROWD, 1.0))


@kernel
def needs_push(scene: Scene, bench: Bench, overlap: float) -> bool:
    """A crowd always has a little overlap somewhere, and sees to it only now and then."""
    if len(bench.bodies) < bench.company:  # among sleepers there is no room to move
        return False
    lenient = bench.company >= DOZING_CROWD and scene.stamp % CROWD_PUSH_EVERY != 0
    return overlap > (VISIBLE_OVERLAP * 2 if lenient else allowed_overlap(bench))


@task
def _aim_apart(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    slop = allowed_overlap(bench) / 2
    for number in range(first * LANES, last * LANES):
        seat, lane = bench.seats[number], lane_of(bench.blocks[number // LANES], number % LANES)
        for index in range(seat.count):
            gap = lane.gap[index]
            distance = -gap if gap > 0 else min(max(-gap - slop * seat.size, 0.0), LONGEST_PUSH * seat.size)
            lane.row[index].target = distance / scene.step
            if lane.bond > 0 and not is_at_its_strength(lane, seat.count):  # what has yielded does not heal
                lane.row[index].target, lane.least_impulse = -gap / scene.step, -UNYIELDING * lane.bond * scene.step
                lane.slip_target = -lane.bond_slip / scene.step


@kernel
def push_apart(scene: Scene, bench: Bench) -> None:
    """Leaves the displacements in bench.pushes, and in bench.shifts for the gaps to come."""
    copy_list(bench.earlier, bench.velocities)
    fill(bench.velocities, len(bench.earlier), STILL)
    share_blocks(scene, bench, _aim_apart)
    aim_joints_home(scene, bench)
    bench.frictionless = True
    solve(scene, bench, AT_AN_INSTANT, allowed_overlap(bench) / 4 / scene.step)
    bench.frictionless = False
    for slot in range(len(bench.bodies)):
        push, body = bench.velocities[slot] * scene.step, scene.bodies[bench.bodies[slot]]
        # A body that is wedged asks for the impossible.
        push *= min(1.0, body.radius / (norm(push.linear) + 3 * norm(push.angular) * body.radius + TINY))
        bench.shifts[slot] = bench.pushes[slot] = push
    copy_list(bench.velocities, bench.earlier)
