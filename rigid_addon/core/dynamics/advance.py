"""Takes each island through the step, in as many intervals as that island needs."""

import math

from ..collision.contacts import update_listed_pairs
from ..compiled.algebra import STILL, ZERO, dot, in_world, norm, normalised, small_turn, square
from ..compiled.decorators import kernel, task
from ..compiled.formulas import LANES
from ..compiled.lanes import lane_of
from ..compiled.lists import copy_list, fill, resize, zero
from ..compiled.records import List
from ..compiled.team import share
from ..state.bench import Bench, Island
from ..state.bodies import Body
from ..state.scene import Scene
from ..state.solver import Block, Report, Seat
from ..state.tolerances import MOST_REACH, SKIN
from .blocks import fill_block, prefetch_patches, press_and_slip, store_forces
from .effort import is_crowd, most_impact_rounds, weigh_demand
from .forecast import choose_interval
from .free_motion import derive_motion, turned_freely
from .impacts import is_striking, log_impacts, resolve_impacts
from .joint_equations import lay_out_joints
from .lasting_contact import catch_up, leapfrog
from .layout import lay_out
from .overlap import needs_push, push_apart
from .preparation import fail_if_not_finite
from .sleep import sleep_if_still
from .solver import share_blocks

LARGE = 600  # pairs: such an island gets the whole team, where smaller ones get a thread each
SORTED = 200  # pairs
BODIES_A_TICKET = 64


@kernel
def _survey_lane(scene: Scene, bench: Bench, lane: Block, seat: Seat, report: Report) -> None:
    weigh_demand(report, seat, lane)
    lag = seat.pull * max(scene.bodies[seat.pair.a].owed, scene.bodies[seat.pair.b].owed)
    for index in range(seat.count):
        point, approach = seat.patch.points[index], lag - dot(lane.row[index].lever, lane.opened)
        report.overlap = max(report.overlap, (norm(point.opening) if lane.bond > 0 else -point.gap) / seat.size)
        if lane.bond == 0 and (seat.landed >> index & 1 or is_striking(scene, lane, seat, index, approach)):
            seat.struck, report.struck = seat.struck | 1 << index, True
            report.rebounds |= seat.restitution * max(approach, point.approach) > seat.least_bounce


@task
def _fill_blocks(scene: Scene, bench: Bench, _own: Bench, first: int, last: int) -> None:
    for number in range(first, last):
        prefetch_patches(bench, number + 1, last)
        fill_block(scene, bench, number)
        block, report = bench.blocks[number], bench.reports[number]
        block.opened, block.slipped = press_and_slip(block, bench.velocities)
        zero(report)
        for place in range(LANES):
            if bench.seats[number * LANES + place].count:
                _survey_lane(scene, bench, lane_of(block, place), bench.seats[number * LANES + place], report)


@kernel
def _set_up(scene: Scene, bench: Bench) -> tuple[bool, bool]:
    """Returns whether anything has just struck, and whether anything is out of place."""
    if bench.intervals or bench.just_woken or len(bench.pairs) <= LARGE:
        share(scene, bench, update_listed_pairs, len(bench.pairs), 64)
    lay_out(scene, bench)
    struck, rebounds, overlap, displaced = False, False, 0.0, lay_out_joints(scene, bench)
    fill(bench.borne, len(bench.velocities), False)
    copy_list(bench.initial, bench.velocities)
    fill(bench.shifts, len(bench.velocities), STILL)
    fill(bench.pushes, len(bench.velocities), STILL)
    share_blocks(scene, bench, _fill_blocks)
    bench.heaviest_load = bench.mean_stress = bench.liveliness = 0.0
    for report in bench.reports:
        struck, rebounds, overlap = struck or report.struck, rebounds or report.rebounds, max(overlap, report.overlap)
        bench.heaviest_load = max(bench.heaviest_load, report.load)
        bench.liveliness = max(bench.liveliness, report.liveliness)
        bench.mean_stress += report.stress / len(bench.unsorted)
    bench.first_round = True
    if struck and is_crowd(bench) and not (rebounds or bench.glued or len(bench.joints)):
        struck = False  # lasting contact has stopped them, and that is all
        if scene.logs_impacts:
            log_impacts(scene, bench, 0.0)
    return struck, displaced or needs_push(scene, bench, overlap)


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
            body.size if len(bench.pairs) > SORTED else min(body.reach, MOST_REACH * body.size) / 2 + SKIN * body.size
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
        launched = bench.launched[slot]
        body.absorbed = (
            body.mass * (square(launched.linear) - square(after.linear) + 2 * dot(body.acceleration, drift.linear)) / 2
        )
        body.absorbed += dot(launched.angular - after.angular, inertia @ (launched.angular + after.angular)) / 2
        body.momentum += (after.linear - before.linear) * body.mass
        body.angular_momentum += inertia @ (after.angular - before.angular)
        _damp(body, seconds)
        body.supported = bench.borne[slot] if seconds > 0 else body.supported
        if len(bench.blocks) + len(bench.joints) == 0:  # in free flight nothing need be left owing
            body.momentum += body.acceleration * (body.mass * body.owed)
            body.owed = 0.0
        derive_motion(body)
        fail_if_not_finite(body)


@kernel
def _mean_decay(exponent: float) -> float:
    return -math.expm1(-exponent) / exponent if exponent > 0 else 1.0


@kernel
def _let_fall(scene: Scene, bench: Bench) -> None:
    for index in bench.bodies:
        body = scene.bodies[index]
        body.acceleration, body.withheld = body.acceleration + body.withheld, ZERO


@kernel
def _advance_interval(scene: Scene, bench: Bench) -> None:
    struck, overlapped = _set_up(scene, bench)
    if overlapped:
        push_apart(scene, bench)
    if (struck or bench.intervals == 0) and not is_crowd(bench):
        catch_up(scene, bench)
    if bench.intervals == 0:
        _take_snapshots(scene, bench)
    if struck:
        resolve_impacts(scene, bench)
        _let_fall(scene, bench)
    copy_list(bench.launched, bench.velocities)
    if struck and bench.looks < most_impact_rounds(bench) and _thrown_off_course(scene, bench):
        bench.interval, bench.looks = 0.0, bench.looks + 1
        _forget_landings(scene, bench)
    else:
        choose_interval(scene, bench)
        leapfrog(scene, bench)
        share_blocks(scene, bench, store_forces)
    share(scene, bench, _move_bodies, len(bench.bodies), BODIES_A_TICKET)


@kernel
def _forget_landings(scene: Scene, bench: Bench) -> None:
    for seat in bench.unsorted:
        for index in range(seat.count):
            seat.patch.points[index].absorbed = 0.0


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
    bench.just_woken = island.just_woken
    bench.company = scene.bodies[bench.bodies[0]].company
    bench.elapsed, bench.intervals, bench.looks, bench.contacts_stale = 0.0, 0, 0, False
    while bench.elapsed < scene.step * (1 - 1e-12):
        _advance_interval(scene, bench)
        bench.elapsed += bench.interval
        bench.intervals += 1
        bench.contacts_stale = True
    _let_fall(scene, bench)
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
