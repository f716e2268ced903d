"""The mid phase: which pairs are near, that is, may touch within this step if their bodies keep to their envelopes.

Near pairs make the islands. The broad phase's boxes lie along the world's axes, but this test uses the bodies' own, so
that turning a scene does not regroup it.
"""

import math
from functools import reduce

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.formulas import LANES, Value, either, formula, larger, select, smaller, sqrt
from ..compiled.lanes import in_lane
from ..compiled.lists import append, prefetch_items, resize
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
    box_gap,
    centre,
    cross,
    dot,
    inverse,
    magnitudes,
    norm,
    square,
    transposed,
)
from ..state.constants import DORMANT_STEPS, RETEST_EVERY, WIDENING
from ..state.contacts import Link
from ..state.scene import Scene
from ..state.search import Doubt
from ..state.workspace import Workspace
from .broad_phase import closest_approach, gather_notes
from .pairs import close_pair, colliders_of, drift_since_search, fetch_neighbours, open_pair

OWNERS_A_TICKET = 32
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


@kernel
def _drop_link(scene: Scene, links: List[Link], number: int) -> None:
    links[number] = links[len(links) - 1]
    if links[number].pair >= 0:
        scene.pairs[links[number].pair].link = number
    resize(links, len(links) - 1)


@kernel
def _list_doubts(scene: Scene, doubts: List[Doubt], owner: int) -> None:
    """Adds those of a body's links that may have come near or parted. No branch on that could be foreseen."""
    broad, count, number = scene.broad_phase, len(doubts), 0
    links, own, now, may_part = broad.neighbours[owner].links, broad.odometers[owner], broad.round, not broad.only_opens
    resize(doubts, count + len(links))
    while number < len(links):
        link = links[number]
        if link.a < 0:
            _drop_link(scene, links, number)
            continue
        other, doubts[count].link, doubts[count].number = broad.odometers[link.a], link, number
        mileage = either(link.is_dormant * 1.0, own.of_surface + other.of_surface, own.of_sphere + other.of_sphere)
        has_changed = (max(own.round, other.round) == now) & (mileage >= link.apart_until)
        count, number = count + (has_changed & (not link.may_close) & (may_part | (link.pair < 0))), number + 1
    resize(doubts, count)


@kernel
def _sift_by_spheres(scene: Scene, doubts: List[Doubt]) -> None:
    """Keeps those that are still in doubt. Bodies that were near are mostly taken to be so while their spheres meet."""
    broad, kept, is_retest = scene.broad_phase, 0, scene.number % RETEST_EVERY == 0
    for start in range(0, len(doubts), LANES):
        links = doubts[consecutive(start, len(doubts))].link
        one, other = broad.proxies[links.a], broad.proxies[links.b]
        gaps = closest_approach(other.centre - one.centre, other.travel - one.travel) - one.reach - other.reach
        mileages = broad.odometers[links.a].of_sphere + broad.odometers[links.b].of_sphere
        box_gaps = box_gap(one.box, other.box)
        for place in range(start, min(start + LANES, len(doubts))):
            link, gap, doubt = doubts[place].link, in_lane(gaps, place - start), doubts[kept]
            doubt.link, doubt.number, doubt.gap, was_near = link, doubts[place].number, gap, link.pair >= 0
            has_parted = (in_lane(box_gaps, place - start) > 0) & (not was_near)
            link.a, link.is_dormant = link.a | -int(has_parted), False
            link.apart_until = in_lane(mileages, place - start) + gap * (not was_near)
            kept += ((was_near & is_retest) | (was_near == (gap > 0))) & (not has_parted)
    resize(doubts, kept)


@inlined_kernel
def _bounds_of(scene: Scene, bodies: int) -> Bounds:
    collider = scene.colliders[scene.bodies[bodies].collider]
    return Bounds(collider.bounds, scene.broad_phase.proxies[bodies].envelope.swing, collider.radius)


@kernel
def _falls_dormant(scene: Scene, link: Link) -> bool:
    """If the gap that its pair's last search has found would last for many steps."""
    pair, broad = scene.pairs[link.pair], scene.broad_phase
    a, b, one, other = scene.starts[link.a], scene.starts[link.b], broad.proxies[link.a], broad.proxies[link.b]
    origin, rotation = (b.position - a.position) @ a.axes, inverse(a.rotation) * b.rotation
    gap = pair.searched_to - drift_since_search(pair, origin, rotation, other.radius)
    pace = norm(one.travel) + norm(other.travel) + one.envelope.swing + other.envelope.swing
    is_far = gap > WIDENING * (one.envelope.stray + other.envelope.stray) + DORMANT_STEPS * pace
    shape_a, shape_b = colliders_of(scene, pair)
    if is_far and len(pair.manifolds) == 0 and not (shape_a.deforms or shape_b.deforms):
        link.is_dormant, link.apart_until = True, one.path + other.path + gap
    return link.is_dormant


@kernel
def _note_changes(scene: Scene, doubts: List[Doubt], noted: List[int]) -> None:
    """Of the links whose pair is to be opened or closed."""
    for start in range(0, len(doubts), LANES):
        links = doubts[consecutive(start, len(doubts))].link
        one, other = scene.broad_phase.proxies[links.a], scene.broad_phase.proxies[links.b]
        axes, stray = scene.starts[links.a].axes, one.envelope.stray + other.envelope.stray
        offset, travel = (other.centre - one.centre) @ axes, (other.travel - one.travel) @ axes
        turn = transposed(axes) @ scene.starts[links.b].axes
        gaps = _gap_of_boxes(_bounds_of(scene, links.a), _bounds_of(scene, links.b), turn, offset, travel, stray)
        for place in range(start, min(start + LANES, len(doubts))):
            doubt, link = doubts[place], doubts[place].link
            share_a_group = scene.bodies[link.a].groups & scene.bodies[link.b].groups != 0
            is_near = (max(doubt.gap, in_lane(gaps, place - start)) <= 0) & share_a_group
            if (link.pair >= 0) != is_near or (is_near and _falls_dormant(scene, link)):
                append(noted, link.b << 32 | doubt.number)


@task
def _test_links(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    doubts = own.search.doubts
    for start in range(first, last, OWNERS_A_TICKET):
        resize(doubts, 0)
        for place in range(start, min(start + OWNERS_A_TICKET, last)):
            soon = fetch_neighbours(scene, scene.islands.layout, place, last).links
            prefetch_items(soon, 0, len(soon))
            _list_doubts(scene, doubts, scene.islands.layout[place])
        _sift_by_spheres(scene, doubts)
        _note_changes(scene, doubts, own.noted)


@task
def find_near_pairs(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Of the bodies whose envelopes have changed. Leaves the pairs that it has opened as those of the workspace."""
    share(scene, workspace, _test_links, len(scene.order), OWNERS_A_TICKET)
    gather_notes(scene, workspace.search.order)
    resize(workspace.island.pairs, 0)
    for note in workspace.search.order:
        link = scene.broad_phase.neighbours[note >> 32].links[note & 0xFFFFFFFF]
        if link.pair >= 0:
            close_pair(scene, link)
        else:
            open_pair(scene, link.b, note & 0xFFFFFFFF)
            append(workspace.island.pairs, link.pair)
    scene.broad_phase.round += 1
