"""Takes each island through the step, in as many intervals as that island needs."""

from ..compiled.algebra import ZERO, norm
from ..compiled.decorators import kernel, task
from ..compiled.lists import copy_list, resize
from ..compiled.records import List
from ..compiled.team import share
from ..state.bench import Bench, Island
from ..state.scene import Scene
from ..state.tolerances import MOST_REACH, SKIN
from .blocks import store_forces
from .effort import LARGE, is_crowd, most_impact_rounds
from .forecast import choose_interval
from .impacts import resolve_impacts
from .lasting_contact import catch_up, leapfrog
from .moving import move_bodies, take_snapshots
from .overlap import push_apart
from .sleep import sleep_if_still
from .solver import share_blocks
from .survey import survey_island

SORTED = 200  # pairs
BODIES_A_TICKET = 64


@kernel
def _advance_interval(scene: Scene, bench: Bench) -> None:
    struck, overlapped = survey_island(scene, bench)
    if overlapped:
        push_apart(scene, bench)
    if (struck or bench.intervals == 0) and not is_crowd(bench):
        catch_up(scene, bench)
    if bench.intervals == 0:
        take_snapshots(scene, bench)
    if struck:
        resolve_impacts(scene, bench)
        _let_fall(scene, bench)
    copy_list(bench.launched, bench.velocities)
    if struck and _thrown_off_course(scene, bench):
        _look_again(bench)
    else:
        choose_interval(scene, bench)
        leapfrog(scene, bench)
        share_blocks(scene, bench, store_forces)
    share(scene, bench, move_bodies, len(bench.bodies), BODIES_A_TICKET)


@kernel
def _thrown_off_course(scene: Scene, bench: Bench) -> bool:
    """Whether an impact has sent a body towards things that its contacts did not allow for."""
    if bench.looks >= most_impact_rounds(bench):
        return False
    for slot in range(len(bench.bodies)):
        body, change = scene.bodies[bench.bodies[slot]], bench.velocities[slot] - bench.initial[slot]
        stray = (norm(change.linear) + norm(change.angular) * body.radius) * (scene.step - bench.elapsed)
        allowed = min(body.reach, MOST_REACH * body.size) / 2 + SKIN * body.size
        if stray > (body.size if len(bench.pairs) > SORTED else allowed):
            return True
    return False


@kernel
def _look_again(bench: Bench) -> None:
    """Ends the interval at once. Its landings have had their rebound."""
    bench.interval, bench.looks = 0.0, bench.looks + 1
    for ticket in bench.tickets:
        for index in range(ticket.count):
            ticket.patch.points[index].absorbed = 0.0


@kernel
def _let_fall(scene: Scene, bench: Bench) -> None:
    """Gives their weight to bodies that have been waiting for a hit."""
    for index in bench.bodies:
        body = scene.bodies[index]
        body.acceleration, body.withheld = body.acceleration + body.withheld, ZERO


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
