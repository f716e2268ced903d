"""The mid phase: which pairs are near, that is, may touch within this step if their bodies keep to their envelopes.

Near pairs make the islands. The broad phase's boxes lie along the world's axes, but this test uses the bodies' own, so
that turning a scene does not regroup it.
"""

import math
from functools import reduce

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES, formula, larger, select, smaller, sqrt
from ..compiled.lanes import in_lane
from ..compiled.lists import append, resize
from ..compiled.records import List
from ..compiled.spread import consecutive
from ..compiled.team import share
from ..math.algebra import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    Box,
    Mat3,
    Vec3,
    centre,
    cross,
    dot,
    magnitudes,
    norm,
    square,
    transposed,
)
from ..state.constants import PARALLEL, RETEST_EVERY, ROOM
from ..state.contacts import Link
from ..state.scene import Scene
from ..state.workspace import Workspace
from .broad_phase import LINKS_A_TICKET, closest_approach, gather_notes, is_compact
from .pairs import close_pair, open_pair


@formula
def _gap_of_boxes(
    axes: Mat3, offset: Vec3, travel: Vec3, box_a: Box, box_b: Box, swings: Vec3, radii: Vec3, stray: float
) -> float:
    """Positive if one of the fifteen axes that can separate two boxes does. `axes` turns b's frame into a's.

    A body lies within both its box, widened by its swing, and its sphere. The x of `swings` and `radii` is a's, and
    the y is b's.
    """
    half_a, half_b = (box_a.high - box_a.low) * 0.5, (box_b.high - box_b.low) * 0.5

    def gap_along(in_a: Vec3, in_b: Vec3, length: float) -> float:
        apart, middle_a, middle_b = dot(offset, in_a), dot(centre(box_a), in_a), dot(centre(box_b), in_b)
        way = select(apart + middle_b - middle_a > 0.0, 1.0, -1.0)
        reach_a = smaller(way * middle_a + dot(half_a, magnitudes(in_a)) + swings.x * length, radii.x * length)
        reach_b = smaller(dot(half_b, magnitudes(in_b)) - way * middle_b + swings.y * length, radii.y * length)
        return way * apart + smaller(way * dot(travel, in_a), 0.0) - reach_a - reach_b - stray * length

    own, columns = (X_AXIS, Y_AXIS, Z_AXIS), transposed(axes)
    of_a, of_b = list(zip(own, (axes.x, axes.y, axes.z))), list(zip((columns.x, columns.y, columns.z), own))
    gaps = [gap_along(in_a, in_b, 1.0) for in_a, in_b in of_a + of_b]
    for one in of_a:
        for other in of_b:
            in_a, in_b = cross(one[0], other[0]), cross(one[1], other[1])
            gaps.append(select(square(in_a) > PARALLEL, gap_along(in_a, in_b, sqrt(square(in_a))), -math.inf))
    return reduce(larger, gaps)


@inlined_kernel
def _gap_of_spheres(scene: Scene, link: Link) -> float:
    one, other = scene.broad_phase.proxies[link.a], scene.broad_phase.proxies[link.b]
    return closest_approach(other.centre - one.centre, other.travel - one.travel) - one.reach - other.reach


@kernel
def may_touch(scene: Scene, link: Link, were_near: bool) -> bool:
    body_a, body_b, a, b = scene.bodies[link.a], scene.bodies[link.b], scene.starts[link.a], scene.starts[link.b]
    if _gap_of_spheres(scene, link) > 0 or body_a.groups & body_b.groups == 0:
        return False
    one, other = scene.broad_phase.proxies[link.a], scene.broad_phase.proxies[link.b]
    offset, travel = other.centre - one.centre, other.travel - one.travel
    swings = Vec3(one.envelope.swing, other.envelope.swing, 0.0)
    # The broad phase would part a quick pair sooner or later, as the world's axes happen to lie.
    stays_linked, pace = is_compact(body_a, one) and is_compact(body_b, other), norm(travel) + swings.x + swings.y
    if were_near and (stays_linked or pace * RETEST_EVERY < ROOM * min(body_a.size, body_b.size)):
        return True
    shape_a, shape_b = scene.colliders[body_a.collider], scene.colliders[body_b.collider]
    axes, offset, travel = transposed(a.axes) @ b.axes, offset @ a.axes, travel @ a.axes
    radii, stray = Vec3(shape_a.radius, shape_b.radius, 0.0), one.envelope.stray + other.envelope.stray
    return not _gap_of_boxes(axes, offset, travel, shape_a.bounds, shape_b.bounds, swings, radii, stray) > 0


@inlined_kernel
def _mileage(scene: Scene, link: Link) -> float:
    return scene.broad_phase.odometers[max(link.a, 0)] + scene.broad_phase.odometers[link.b]


@kernel
def list_doubtful(scene: Scene, numbers: List[int], first: int, last: int) -> None:
    """Of these links, those that may have come near or parted. No branch is taken, since none could be foreseen."""
    links, count, kept = scene.broad_phase.links, 0, 0
    resize(numbers, last - first)
    for number in range(first, last):
        link, numbers[count] = links[number], number
        count += not ((link.a < 0) | link.may_close | (_mileage(scene, link) < link.apart_until))
    for start in range(0, count, LANES):
        gaps = _gap_of_spheres(scene, links[numbers[consecutive(start, count)]])
        for place in range(start, min(start + LANES, count)):
            number = numbers[kept] = numbers[place]
            link, gap = links[number], in_lane(gaps, place - start)
            link.apart_until = _mileage(scene, link) + gap * (link.pair < 0)
            kept += (link.pair >= 0) | (gap <= 0)
    resize(numbers, kept)


@task
def _test_links(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    numbers, outcomes = own.search.stack, scene.outcomes
    list_doubtful(scene, numbers, first, last)
    for number in numbers:
        link = scene.broad_phase.links[number]
        if outcomes[link.a].stands and outcomes[link.b].stands and not link.is_new:
            continue
        was_near, link.is_new = link.pair >= 0, False
        # A pair that an attempt at this step has used stays in the next, which restores it.
        if was_near and scene.attempts > 0 and scene.pairs[link.pair].saved_in == scene.number:
            continue
        if was_near != may_touch(scene, link, was_near and scene.number % RETEST_EVERY != 0):
            append(own.noted, number)


@task
def find_near_pairs(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Of the bodies that have something to do."""
    share(scene, workspace, _test_links, len(scene.broad_phase.links), LINKS_A_TICKET)
    gather_notes(scene, workspace.search.order)
    for index in workspace.search.order:
        if scene.broad_phase.links[index].pair >= 0:
            close_pair(scene, index)
        else:
            open_pair(scene, index)
