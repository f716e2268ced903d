"""The mid phase: which pairs are near, that is, may touch within this step if their bodies keep to their envelopes.

Near pairs make the islands. The broad phase's boxes lie along the world's axes, but this test uses the bodies' own, so
that turning a scene does not regroup it.
"""

import math
from functools import reduce

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES, Value, formula, larger, select, smaller, sqrt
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
from ..state.constants import RETEST_EVERY, ROOM
from ..state.contacts import Link
from ..state.scene import Scene
from ..state.workspace import Workspace
from .broad_phase import LINKS_A_TICKET, closest_approach, gather_notes, is_compact
from .pairs import close_pair, open_pair

PARALLEL_EDGES = 1e-12  # the squared sine below which two edges give no axis


class Bounds(Value):
    """A body lies within both its box, widened by its swing, and its sphere."""

    box: Box
    swing: float
    radius: float


def _reach(bounds: Bounds, direction: Vec3, way: float, length: float) -> float:
    """Along a direction of its own frame that has this length, or against it."""
    half = (bounds.box.high - bounds.box.low) * 0.5
    of_box = way * dot(centre(bounds.box), direction) + dot(half, magnitudes(direction)) + bounds.swing * length
    return smaller(of_box, bounds.radius * length)


@formula
def _gap_of_boxes(a: Bounds, b: Bounds, axes: Mat3, offset: Vec3, travel: Vec3, stray: float) -> float:
    """Positive if one of the fifteen axes that can separate two boxes does. `axes` turns b's frame into a's."""

    def gap_along(in_a: Vec3, in_b: Vec3, length: float) -> float:
        way = select(dot(offset - centre(a.box), in_a) + dot(centre(b.box), in_b) > 0.0, 1.0, -1.0)
        apart = way * dot(offset, in_a) + smaller(way * dot(travel, in_a), 0.0)
        return apart - _reach(a, in_a, way, length) - _reach(b, in_b, -way, length) - stray * length

    own, columns = (X_AXIS, Y_AXIS, Z_AXIS), transposed(axes)
    of_a, of_b = list(zip(own, (axes.x, axes.y, axes.z))), list(zip((columns.x, columns.y, columns.z), own))
    gaps = [gap_along(in_a, in_b, 1.0) for in_a, in_b in of_a + of_b]
    for one in of_a:
        for other in of_b:
            in_a, in_b = cross(one[0], other[0]), cross(one[1], other[1])
            gaps.append(select(square(in_a) > PARALLEL_EDGES, gap_along(in_a, in_b, sqrt(square(in_a))), -math.inf))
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
    pace = norm(travel) + one.envelope.swing + other.envelope.swing
    # The broad phase would part a quick pair sooner or later, as the world's axes happen to lie.
    stays_linked = is_compact(body_a, one) and is_compact(body_b, other)
    if were_near and (stays_linked or pace * RETEST_EVERY < ROOM * min(body_a.size, body_b.size)):
        return True
    shape_a, shape_b = scene.colliders[body_a.collider], scene.colliders[body_b.collider]
    axes, offset, travel = transposed(a.axes) @ b.axes, offset @ a.axes, travel @ a.axes
    of_a = Bounds(shape_a.bounds, one.envelope.swing, shape_a.radius)
    of_b = Bounds(shape_b.bounds, other.envelope.swing, shape_b.radius)
    return not _gap_of_boxes(of_a, of_b, axes, offset, travel, one.envelope.stray + other.envelope.stray) > 0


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
            is_doubtful = (link.pair >= 0) | (gap <= 0)
            kept, link.is_new = kept + is_doubtful, link.is_new & is_doubtful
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
