"""The broad phase. A link exists for exactly as long as the roomy boxes of its two bodies meet."""

import math

from ..compiled.decorators import kernel, task
from ..compiled.formulas import formula, larger, smaller
from ..compiled.lists import append, fill, one_more, pop, resize
from ..compiled.records import List
from ..compiled.team import share
from ..math.algebra import NO_BOX, TINY, Box, Vec3, box_gap, dot, grown, norm, overhang, placed, square, swept
from ..state.bodies import STATIC, Body, Proxy
from ..state.constants import COMPACT, REBUILD_AFTER, ROOM, STEPS_AHEAD
from ..state.scene import BroadPhase, Scene
from ..state.search import Search
from ..state.workspace import Workspace
from .bvh import build_tree, is_empty, refit_tree
from .pairs import DISTRICT, close_pair, district_of

BODIES_A_TICKET = 32
LINKS_A_TICKET = 256


@formula
def closest_approach(offset: Vec3, travel: Vec3) -> float:
    """The least distance between two centres, as one travels in a straight line."""
    return norm(offset + travel * smaller(larger(-dot(offset, travel) / (square(travel) + TINY), 0.0), 1.0))


@kernel
def is_compact(body: Body, proxy: Proxy) -> bool:
    """Whether its sphere bounds it about as well as its box. The world's axes then decide none of its near pairs."""
    return body.radius < COMPACT * body.size + proxy.envelope.swing


@kernel
def box_in_envelope(scene: Scene, index: int, outgrown: List[int]) -> None:
    """Gives a body a new box, and lists it, if its envelope leaves the old one."""
    body, start, proxy = scene.bodies[index], scene.starts[index], scene.broad_phase.proxies[index]
    collider = scene.colliders[body.collider]
    ball = grown(Box(start.position, start.position), collider.radius)
    box = grown(placed(collider.bounds, start.axes, start.position), proxy.envelope.swing)
    box = ball if is_compact(body, proxy) else box
    box, travel = grown(box, proxy.envelope.stray), start.velocity * scene.step
    reach, moved = collider.radius + proxy.envelope.stray, norm(start.position - proxy.centre)
    scene.broad_phase.odometers[index] += moved + norm(travel - proxy.travel) + max(reach - proxy.reach, 0.0)
    proxy.centre, proxy.travel, proxy.reach = start.position, travel, reach
    if not proxy.outgrown:
        if overhang(swept(box, travel), proxy.box) <= 0:
            return
        proxy.outgrown, proxy.old_box = True, proxy.box
        append(outgrown, index)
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


@task
def _find_new_neighbours(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    stack, tree, proxies = own.search.stack, scene.broad_phase.hierarchy, scene.broad_phase.proxies
    for place in range(first, last):
        index = scene.broad_phase.outgrown[place]
        box, old_box, is_static = proxies[index].box, proxies[index].old_box, scene.states[index].mode == STATIC
        fill(stack, 0 if is_empty(box) else 1, 0)
        while len(stack):
            node = tree[pop(stack)]
            if node.child >= 0:
                for child in range(node.child, node.child + 2):
                    if box_gap(tree[child].box, box) <= 0:
                        append(stack, child)
                continue
            other = ~node.child
            if (proxies[other].outgrown and other <= index) or (is_static and scene.states[other].mode == STATIC):
                continue
            if box_gap(old_box, _former_box(proxies[other])) > 0:
                append(own.noted, index << 32 | other)


@kernel
def gather_notes(scene: Scene, notes: List[int]) -> None:
    """Takes them from every thread. Their order is a matter of chance, so no result may depend on it."""
    resize(notes, 0)
    for each in scene.workspaces:
        for note in each.noted:
            append(notes, note)
        resize(each.noted, 0)


@kernel
def _add_link(scene: Scene, a: int, b: int) -> None:
    broad, one, other = scene.broad_phase, scene.bodies[a], scene.bodies[b]
    in_order = one.rank < other.rank if one.radius == other.radius else one.radius > other.radius
    a, b = (a, b) if in_order else (b, a)
    spares = district_of(scene, b).spare_links
    for _ in range(0 if len(spares) else DISTRICT):
        append(spares, len(broad.links))
        link = one_more(broad.links)
        link.a = link.pair = -1
    link = broad.links[pop(spares)]
    link.a, link.b, link.is_new, link.apart_until = a, b, True, -math.inf


@task
def _find_parted_links(scene: Scene, owner: Workspace, own: Workspace, first: int, last: int) -> None:
    links, boxes = scene.broad_phase.links, owner.search.boxes
    for index in range(first, last):
        if links[index].a >= 0 and box_gap(boxes[links[index].a], boxes[links[index].b]) > 0:
            append(own.noted, index)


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
    share(scene, workspace, _find_parted_links, len(broad.links), 4 * LINKS_A_TICKET)
    gather_notes(scene, workspace.search.order)
    for index in workspace.search.order:
        close_pair(scene, index)
        broad.links[index].a = -1
        append(district_of(scene, broad.links[index].b).spare_links, index)
    share(scene, workspace, _find_new_neighbours, len(broad.outgrown), BODIES_A_TICKET)
    gather_notes(scene, workspace.search.order)
    for both in workspace.search.order:
        _add_link(scene, both >> 32, both & 0xFFFFFFFF)
    for index in broad.outgrown:
        broad.proxies[index].outgrown = False
    resize(broad.outgrown, 0)
