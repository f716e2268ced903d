"""Takes each island through the step, in as many intervals as that island needs."""

from ..compiled.decorators import kernel, task
from ..compiled.lists import copy_list, resize
from ..compiled.records import List
from ..compiled.team import share
from ..math.algebra import ZERO, norm
from ..state.scene import Scene
from ..state.tolerances import MOST_REACH, SKIN
from ..state.workspace import Island, Workspace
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
def _advance_interval(scene: Scene, workspace: Workspace) -> None:
    struck, overlapped = survey_island(scene, workspace)
    if overlapped:
        push_apart(scene, workspace)
    if (struck or workspace.intervals == 0) and not is_crowd(workspace):
        catch_up(scene, workspace)
    if workspace.intervals == 0:
        take_snapshots(scene, workspace)
    if struck:
        resolve_impacts(scene, workspace)
        _let_fall(scene, workspace)
    copy_list(workspace.launched, workspace.velocities)
    if struck and _thrown_off_course(scene, workspace):
        _look_again(workspace)
    else:
        choose_interval(scene, workspace)
        leapfrog(scene, workspace)
        share_blocks(scene, workspace, store_forces)
    share(scene, workspace, move_bodies, len(workspace.bodies), BODIES_A_TICKET)


@kernel
def _thrown_off_course(scene: Scene, workspace: Workspace) -> bool:
    """Whether an impact has sent a body towards things that its contacts did not allow for."""
    if workspace.looks >= most_impact_rounds(workspace):
        return False
    for slot in range(len(workspace.bodies)):
        body, change = scene.bodies[workspace.bodies[slot]], workspace.velocities[slot] - workspace.initial[slot]
        stray = (norm(change.linear) + norm(change.angular) * body.radius) * (scene.step - workspace.elapsed)
        allowed = min(body.reach, MOST_REACH * body.size) / 2 + SKIN * body.size
        if stray > (body.size if len(workspace.pairs) > SORTED else allowed):
            return True
    return False


@kernel
def _look_again(workspace: Workspace) -> None:
    """Ends the interval at once. Its landings have had their rebound."""
    workspace.interval, workspace.looks = 0.0, workspace.looks + 1
    for ticket in workspace.tickets:
        for index in range(ticket.count):
            ticket.manifold.points[index].absorbed = 0.0


@kernel
def _let_fall(scene: Scene, workspace: Workspace) -> None:
    """Gives their weight to bodies that have been waiting for a hit."""
    for index in workspace.bodies:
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
def _advance_island(scene: Scene, workspace: Workspace, island: Island) -> None:
    _take_members(workspace.bodies, scene.island_bodies, island.first_body, island.body_count)
    _take_members(workspace.pairs, scene.island_pairs, island.first_pair, island.pair_count)
    _take_members(workspace.joints, scene.island_joints, island.first_joint, island.joint_count)
    if len(workspace.pairs) <= SORTED:
        _sort_pairs(scene, workspace.pairs)
    workspace.just_woken = island.just_woken
    workspace.company = scene.bodies[workspace.bodies[0]].company
    workspace.elapsed, workspace.intervals, workspace.looks, workspace.contacts_stale = 0.0, 0, 0, False
    while workspace.elapsed < scene.step * (1 - 1e-12):
        _advance_interval(scene, workspace)
        workspace.elapsed += workspace.interval
        workspace.intervals += 1
        workspace.contacts_stale = True
    _let_fall(scene, workspace)
    sleep_if_still(scene, workspace)


@task
def _advance_listed_islands(scene: Scene, _workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    for number in range(first, last):
        if (scene.islands[number].pair_count > LARGE) == scene.taking_large_islands:
            _advance_island(scene, own, scene.islands[number])


@task
def advance_islands(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    count = len(scene.islands)
    scene.taking_large_islands = True
    share(scene, workspace, _advance_listed_islands, count, count)
    scene.taking_large_islands = False
    share(scene, workspace, _advance_listed_islands, count, 1 + count // 64)
