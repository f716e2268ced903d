"""Takes each island through the step, in as many intervals as that island needs."""

import math

from ..collision.contacts import update_listed_pairs
from ..compiled.algebra import STILL, dot, in_world, norm, normalised, small_turn
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill, resize
from ..compiled.records import List
from ..compiled.team import share
from ..state.bench import Bench, Island
from ..state.bodies import Body
from ..state.scene import Scene
from ..state.tolerances import MOST_REACH, SKIN
from .blocks import fill_block, patch_of, press_and_slip, store_forces
from .effort import weigh_demand
from .forecast import choose_interval
from .free_motion import derive_motion, turned_freely
from .impacts import has_landed, is_striking, resolve_impacts
from .joint_equations import lay_out_joints
from .lasting_contact import catch_up, leapfrog
from .layout import lay_out
from .overlap import allowed_overlap, push_apart
from .preparation import fail_if_not_finite
from .sleep import sleep_if_still
from .solver import share_blocks

LARGE = 600  # pairs: such an island gets the whole team, where smaller ones get a thread each
SORTED = 200  # pairs
BODIES_A_TICKET = 64


@task
def _fill_blocks(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    """Also notes which points are overlapped, and which have just struck."""
    slop = allowed_overlap(bench)
    for number in range(first, last):
        fill_block(scene, bench, number)
        block, report = bench.blocks[number], bench.reports[number]
        block.opened = press_and_slip(block, bench.velocities)[0]
        report.struck = report.overlapped = False
        report.load = report.stress = 0.0
        for place in range(LANES):
            seat, lane = bench.seats[number * LANES + place], lane_of(block, place)
            if seat.pair < 0:
                continue
            pair, patch = scene.pairs[seat.pair], patch_of(scene, seat)
            weigh_demand(report, seat, lane, patch)
            if patch.bonded:
                continue
            lag = seat.pull * max(scene.bodies[pair.a].owed, scene.bodies[pair.b].owed)
            for index in range(patch.count):
                point, approach = patch.points[index], lag - dot(lane.row[index].lever, lane.opened)
                if has_landed(seat, point) or is_striking(scene, seat, point, approach):
                    seat.struck, report.struck = seat.struck | 1 << index, True
                report.overlapped |= point.gap < -slop * seat.size


@kernel
def _set_up(scene: Scene, bench: Bench) -> tuple[bool, bool]:
    """Returns whether anything has just struck, and whether anything is out of place."""
    share(scene, bench, update_listed_pairs, len(bench.pairs), 64)
    lay_out(scene, bench)
    struck, overlapped = False, lay_out_joints(scene, bench)
    copy_list(bench.initial, bench.velocities)
    fill(bench.shifts, len(bench.velocities), STILL)
    fill(bench.pushes, len(bench.velocities), STILL)
    share_blocks(scene, bench, _fill_blocks)
    bench.heaviest_load = bench.mean_stress = 0.0
    for report in bench.reports:
        struck, overlapped = struck or report.struck, overlapped or report.overlapped
        bench.heaviest_load = max(bench.heaviest_load, report.load)
        bench.mean_stress += report.stress / len(bench.unsorted)
    bench.stat_intervals += 1
    bench.stat_patches += len(bench.unsorted)
    bench.stat_pairs += len(bench.pairs)
    bench.stat_bodies += len(bench.bodies)
    return struck, overlapped


@kernel
def _take_snapshots(scene: Scene, bench: Bench) -> None:
    for slot in range(len(bench.bodies)):
        body, push = scene.bodies[bench.bodies[slot]], bench.pushes[slot]
        body.snapshot.position = body.position + push.linear
        body.snapshot.rotation = normalised(small_turn(push.angular) * body.rotation)
        body.snapshot.velocity, body.snapshot.spin = bench.velocities[slot].linear, bench.velocities[slot].angular


@kernel
def _thrown_off_course(scene: Scene, bench: Bench) -> bool:
    """Whether an impact has sent a body towards things that its contacts did not allow for."""
    for slot in range(len(bench.bodies)):
        body, change = scene.bodies[bench.bodies[slot]], bench.velocities[slot] - bench.initial[slot]
        stray = (norm(change.linear) + norm(change.angular) * body.radius) * (scene.step - bench.elapsed)
        if stray > (
            body.size if len(bench.pairs) > SORTED else min(body.reach, MOST_REACH * body.size) + SKIN * body.size
        ):
            return True
    return False


@kernel
def _damp(body: Body, seconds: float) -> None:
    if body.linear_damping + body.angular_damping > 0:
        body.momentum *= math.exp(-body.linear_damping * seconds)
        body.angular_momentum *= math.exp(-body.angular_damping * seconds)


@task
def _move_bodies(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    """Each body turns freely with the mean L of the interval, and keeps the impulses that it was given."""
    seconds = bench.interval
    for slot in range(first, last):
        body, push = scene.bodies[bench.bodies[slot]], bench.pushes[slot]
        before, after, drift = bench.initial[slot], bench.velocities[slot], bench.shifts[slot] - push
        inertia = in_world(body.moments, body.axes)
        body.position += drift.linear * _mean_decay(body.linear_damping * seconds) + push.linear
        if seconds > 0:
            mean = body.angular_momentum + inertia @ (drift.angular / seconds - before.angular)
            mean *= _mean_decay(body.angular_damping * seconds)
            body.rotation = turned_freely(body.rotation, mean, body.moments, seconds)
        if norm(push.angular) > 0:
            body.rotation = normalised(small_turn(push.angular) * body.rotation)
        body.momentum += (after.linear - before.linear) * body.mass
        body.angular_momentum += inertia @ (after.angular - before.angular)
        _damp(body, seconds)
        if len(bench.blocks) + len(bench.joints) == 0:  # in free flight nothing need be left owing
            body.momentum += body.acceleration * (body.mass * body.owed)
            body.owed = 0.0
        derive_motion(body)
        fail_if_not_finite(body)


@kernel
def _mean_decay(exponent: float) -> float:
    return -math.expm1(-exponent) / exponent if exponent > 0 else 1.0


@kernel
def _advance_interval(scene: Scene, bench: Bench) -> None:
    struck, overlapped = _set_up(scene, bench)
    if overlapped:
        push_apart(scene, bench)
    if struck or bench.intervals == 0:
        catch_up(scene, bench)
    if bench.intervals == 0:
        _take_snapshots(scene, bench)
    if struck:
        resolve_impacts(scene, bench)
    if struck and bench.interval > 0 and _thrown_off_course(scene, bench):
        bench.interval = 0.0  # look again before moving
        _forget_landings(scene, bench)
    else:
        choose_interval(scene, bench)
        leapfrog(scene, bench)
        share_blocks(scene, bench, store_forces)
    share(scene, bench, _move_bodies, len(bench.bodies), BODIES_A_TICKET)


@kernel
def _forget_landings(scene: Scene, bench: Bench) -> None:
    for seat in bench.unsorted:
        patch = patch_of(scene, seat)
        for index in range(patch.count):
            patch.points[index].absorbed = 0.0


@kernel
def _take_members(target: List[int], source: List[int], first: int, count: int) -> None:
    resize(target, count)
    for index in range(count):
        target[index] = source[first + index]


@kernel
def _sort_pairs(scene: Scene, pairs: List[int]) -> None:
    """By their bodies, so that the result does not depend on the order in which the pairs were found."""
    for index in range(1, len(pairs)):
        moving, place = pairs[index], index
        key = scene.pairs[moving].a << 32 | scene.pairs[moving].b
        while place and scene.pairs[pairs[place - 1]].a << 32 | scene.pairs[pairs[place - 1]].b > key:
            pairs[place] = pairs[place - 1]
            place -= 1
        pairs[place] = moving


@kernel
def _advance_island(scene: Scene, bench: Bench, island: Island) -> None:
    _take_members(bench.bodies, scene.island_bodies, island.first_body, island.body_count)
    _take_members(bench.pairs, scene.island_pairs, island.first_pair, island.pair_count)
    _take_members(bench.joints, scene.island_joints, island.first_joint, island.joint_count)
    if len(bench.pairs) <= SORTED:
        _sort_pairs(scene, bench.pairs)
    bench.elapsed, bench.intervals, bench.interval, bench.contacts_stale = 0.0, 0, scene.step, False
    while bench.elapsed < scene.step * (1 - 1e-12):
        _advance_interval(scene, bench)
        bench.elapsed += bench.interval
        bench.intervals += 1
        bench.contacts_stale = True
    sleep_if_still(scene, bench)


@task
def _advance_listed_islands(scene: Scene, _bench: Bench, own: Bench, first: int, last: int) -> None:
    for number in range(first, last):
        if (scene.islands[number].pair_count > LARGE) == scene.taking_large_islands:
            _advance_island(scene, own, scene.islands[number])


@task
def advance_islands(scene: Scene, bench: Bench, _own: Bench, _first: int, _last: int) -> None:
    count = len(scene.islands)
    scene.taking_large_islands = True
    share(scene, bench, _advance_listed_islands, count, count)
    scene.taking_large_islands = False
    share(scene, bench, _advance_listed_islands, count, 1 + count // 64)
