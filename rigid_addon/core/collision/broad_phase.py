"""The broad phase. It links two bodies when their roomy boxes meet, and the mid phase notices when those part."""

import math

from ..compiled.decorators import kernel, task
from ..compiled.formulas import formula, larger, smaller
from ..compiled.lists import append, move_items, one_more, resize
from ..compiled.records import List
from ..compiled.team import share
from ..math.algebra import NO_BOX, TINY, Box, Vec3, box_gap, chord, dot, grown, norm, overhang, placed, square, swept
from ..state.bodies import STATIC, Body, Proxy
from ..state.constants import COMPACT, REBUILD_AFTER, ROOM, STEPS_AHEAD
from ..state.scene import BroadPhase, Scene
from ..state.search import Search
from ..state.workspace import Workspace
from .bvh import build_tree, is_empty, list_nodes, refit_tree
from .pairs import close_pair, link_of

QUERIES_A_TICKET = 16


@formula
def closest_approach(offset: Vec3, travel: Vec3) -> float:
    """The least distance between two centres, as one travels in a straight line."""
    return norm(offset + travel * smaller(larger(-dot(offset, travel) / (square(travel) + TINY), 0.0), 1.0))


@kernel
def _is_compact(body: Body, proxy: Proxy) -> bool:
    """Whether its sphere bounds it about as well as its box. The world's axes then decide none of its near pairs."""
    return body.radius < COMPACT * body.size + proxy.envelope.swing


@kernel
def box_in_envelope(scene: Scene, index: int, outgrown: List[int]) -> None:
    """Gives a body a new box, and lists it, if its envelope leaves the old one."""
    body, start, proxy = scene.bodies[index], scene.starts[index], scene.broad_phase.proxies[index]
    collider = scene.colliders[body.collider]
    ball = grown(Box(start.position, start.position), collider.radius)
    box = grown(placed(collider.bounds, start.axes, start.position), proxy.envelope.swing)
    box = ball if _is_compact(body, proxy) else box
    box, travel = grown(box, proxy.envelope.stray), start.velocity * scene.step
    reach, moved = collider.radius + proxy.envelope.stray, norm(start.position - proxy.centre)
    odometer = scene.broad_phase.odometers[index]
    odometer.of_sphere += moved + norm(travel - proxy.travel) + max(reach - proxy.reach, 0.0)
    proxy.path += (
        moved + chord(start.rotation, proxy.rotation) * body.swing_radius + collider.surface_speed * scene.step
    )
    proxy.path += max(collider.radius - proxy.radius, 0.0)
    odometer.of_surface = proxy.path + norm(travel) + proxy.envelope.stray + proxy.envelope.swing
    proxy.rotation, proxy.radius = start.rotation, collider.radius
    odometer.round = scene.broad_phase.round if proxy.moves else odometer.round
    proxy.centre, proxy.travel, proxy.reach = start.position, travel, reach
    if not proxy.outgrown:
        if overhang(swept(box, travel), proxy.box) <= 0:
            return
        proxy.outgrown, proxy.old_box = True, proxy.box
        append(outgrown, index)
    odometer.round = scene.broad_phase.round
    proxy.box = box if start.mode == STATIC else grown(swept(box, travel * STEPS_AHEAD), ROOM * body.size)


@kernel
def take_box_away(scene: Scene, index: int, outgrown: List[int]) -> None:
    proxy = scene.broad_phase.proxies[index]
    if not (proxy.outgrown or is_empty(proxy.box)):
        proxy.outgrown, proxy.old_box = True, proxy.box
        append(outgrown, index)
    proxy.box = NO_BOX


@kernel
def _former_box(proxy: Proxy) -> Box:
    return proxy.old_box if proxy.outgrown else proxy.box


@kernel
def _add_link(scene: Scene, a: int, b: int) -> None:
    link = one_more(scene.broad_phase.neighbours[b].links)
    link.a, link.b, link.pair, link.apart_until = a, b, -1, -math.inf
    link.may_close = link.is_dormant = False


@kernel
def _meet(scene: Scene, index: int, other: int, noted: List[int]) -> None:
    """The smaller body keeps the link. If that has outgrown its box it sees to this itself, on whichever thread."""
    one, two = scene.bodies[index], scene.bodies[other]
    is_larger = one.rank < two.rank if one.radius == two.radius else one.radius > two.radius
    if is_larger and scene.broad_phase.proxies[other].outgrown:
        return
    (a, b), is_linked = (index, other) if is_larger else (other, index), False
    for link in scene.broad_phase.neighbours[b].links:
        is_linked |= link.a == a
    if is_linked or (scene.states[a].mode == STATIC and scene.states[b].mode == STATIC):
        return
    if is_larger:
        append(noted, a << 32 | b)
    else:
        _add_link(scene, a, b)


@task
def _find_new_neighbours(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    stack, tree, proxies = own.search.stack, scene.broad_phase.hierarchy, scene.broad_phase.proxies
    for place in range(first, last):
        index = scene.broad_phase.outgrown[place]
        box, old_box = proxies[index].box, proxies[index].old_box
        if is_empty(box):
            continue
        list_nodes(tree, box, len(tree) + 1, stack, own.search.slices)
        for leaf in own.search.slices:
            other = ~tree[leaf].child
            if box_gap(old_box, _former_box(proxies[other])) > 0 and other != index:
                _meet(scene, index, other, own.noted)


@kernel
def gather_notes(scene: Scene, notes: List[int]) -> None:
    """Takes them from every thread. Their order is a matter of chance, so no result may depend on it."""
    resize(notes, 0)
    for each in scene.workspaces:
        move_items(notes, each.noted)


@kernel
def _unlink_the_absent(scene: Scene) -> None:
    broad, is_any_absent = scene.broad_phase, False
    for index in broad.outgrown:
        is_any_absent |= is_empty(broad.proxies[index].box)
    for index in range(len(scene.pairs) if is_any_absent else 0):
        pair = scene.pairs[index]
        if pair.a >= 0 and (is_empty(broad.proxies[pair.a].box) or is_empty(broad.proxies[pair.b].box)):
            close_pair(scene, link_of(scene, pair))


@kernel
def _update_hierarchy(broad: BroadPhase, search: Search, count: int) -> None:
    resize(search.boxes, count)
    for index in range(count):
        search.boxes[index] = broad.proxies[index].box
    broad.outgrown_since_build += len(broad.outgrown)
    lacks_a_leaf = False
    for index in broad.outgrown:
        lacks_a_leaf |= is_empty(broad.proxies[index].old_box)
    if lacks_a_leaf or broad.outgrown_since_build > REBUILD_AFTER * (len(broad.hierarchy) + 1) // 2:
        build_tree(broad.hierarchy, search)
        broad.outgrown_since_build = 0
    else:
        refit_tree(broad.hierarchy, search.boxes)


@task
def find_pairs(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    broad = scene.broad_phase
    if len(broad.outgrown) == 0:
        return
    _update_hierarchy(broad, workspace.search, len(scene.order))
    _unlink_the_absent(scene)
    share(scene, workspace, _find_new_neighbours, len(broad.outgrown), QUERIES_A_TICKET)
    gather_notes(scene, workspace.search.order)
    for both in workspace.search.order:
        _add_link(scene, both >> 32, both & 0xFFFFFFFF)
    for index in broad.outgrown:
        broad.proxies[index].outgrown = False
    resize(broad.outgrown, 0)
