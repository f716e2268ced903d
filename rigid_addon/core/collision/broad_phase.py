"""The broad phase. A pair exists for exactly as long as the roomy boxes of its two bodies meet."""

from ..compiled.decorators import kernel, task
from ..compiled.formulas import formula, larger, smaller
from ..compiled.lists import append, fill, one_more, pop, resize
from ..compiled.team import share
from ..math.algebra import TINY, Box, Vec3, box_gap, dot, grown, norm, overhang, placed, square, swept
from ..state.bodies import STATIC, Body, Proxy
from ..state.constants import COMPACT, REBUILD_AFTER, ROOM, STEPS_AHEAD
from ..state.scene import BroadPhase, Scene
from ..state.search import Search
from ..state.shapes import TRIANGLE
from ..state.workspace import Workspace
from .bvh import build_tree, refit_tree

BODIES_A_TICKET = 32


@formula
def closest_approach(offset: Vec3, travel: Vec3) -> float:
    """The least distance between two centres, as one travels in a straight line."""
    return norm(offset + travel * smaller(larger(-dot(offset, travel) / (square(travel) + TINY), 0.0), 1.0))


@kernel
def is_compact(body: Body, proxy: Proxy) -> bool:
    """Whether its sphere bounds it about as well as its box. The world's axes then decide none of its near pairs."""
    return body.radius < COMPACT * body.size + proxy.envelope.swing


@kernel
def box_in_envelope(scene: Scene, index: int) -> None:
    """Gives a body a new box if its envelope leaves the old one."""
    body, start, proxy = scene.bodies[index], scene.starts[index], scene.broad_phase.proxies[index]
    collider = scene.colliders[body.collider]
    ball = grown(Box(start.position, start.position), collider.radius)
    box = grown(placed(collider.bounds, start.axes, start.position), proxy.envelope.swing)
    box = ball if is_compact(body, proxy) else box
    box, travel = grown(box, proxy.envelope.stray), start.velocity * scene.step
    if not proxy.outgrown:
        if overhang(swept(box, travel), proxy.box) <= 0:
            return
        proxy.outgrown, proxy.old_box = True, proxy.box
        append(scene.broad_phase.outgrown, index)
    proxy.box = box if start.mode == STATIC else grown(swept(box, travel * STEPS_AHEAD), ROOM * body.size)


@kernel
def _former_box(proxy: Proxy) -> Box:
    return proxy.old_box if proxy.outgrown else proxy.box


@task
def _find_new_neighbours(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    stack, tree, proxies = own.search.stack, scene.broad_phase.hierarchy, scene.broad_phase.proxies
    for place in range(first, last):
        index = scene.broad_phase.outgrown[place]
        box, old_box, is_static = proxies[index].box, proxies[index].old_box, scene.states[index].mode == STATIC
        find = scene.broad_phase.finds[place]
        find.seat, find.first = own.member.seat, len(own.new_neighbours)
        fill(stack, 1, 0)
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
                append(own.new_neighbours, other)
        find.last = len(own.new_neighbours)


@kernel
def _add_pair(scene: Scene, a: int, b: int) -> None:
    broad, one, other = scene.broad_phase, scene.bodies[a], scene.bodies[b]
    if len(broad.spare_pairs) == 0:
        append(broad.spare_pairs, len(scene.pairs))
        one_more(scene.pairs)
        one_more(broad.links)
    index = pop(broad.spare_pairs)
    pair, link = scene.pairs[index], broad.links[index]
    in_order = one.rank < other.rank if one.radius == other.radius else one.radius > other.radius
    pair.a, pair.b = link.a, link.b = (a, b) if in_order else (b, a)
    link.near, link.is_new, pair.size = False, True, min(one.size, other.size)
    shape, other_shape = scene.colliders[one.collider], scene.colliders[other.collider]
    is_mesh = shape.kind == TRIANGLE or other_shape.kind == TRIANGLE
    pair.is_convex = shape.piece_count + other_shape.piece_count == 2 and not is_mesh


@kernel
def _add_new_pairs(scene: Scene) -> None:
    """In the order of the outgrown bodies, whichever thread found them."""
    for place in range(len(scene.broad_phase.outgrown)):
        find = scene.broad_phase.finds[place]
        for entry in range(find.first, find.last):
            _add_pair(scene, scene.broad_phase.outgrown[place], scene.workspaces[find.seat].new_neighbours[entry])
    for each in scene.workspaces:
        resize(each.new_neighbours, 0)


@kernel
def _drop_parted_pairs(broad: BroadPhase, search: Search) -> None:
    for index in range(len(broad.links)):
        link = broad.links[index]
        if link.a >= 0 and box_gap(search.boxes[link.a], search.boxes[link.b]) > 0:
            link.a, link.near = -1, False
            append(broad.spare_pairs, index)


@kernel
def _update_hierarchy(broad: BroadPhase, search: Search, count: int) -> None:
    resize(search.boxes, count)
    for index in range(count):
        search.boxes[index] = broad.proxies[index].box
    broad.outgrown_since_build += len(broad.outgrown)
    if len(broad.hierarchy) == 0 or broad.outgrown_since_build > REBUILD_AFTER * count:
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
    _drop_parted_pairs(broad, workspace.search)
    resize(broad.finds, len(broad.outgrown))
    share(scene, workspace, _find_new_neighbours, len(broad.outgrown), BODIES_A_TICKET)
    _add_new_pairs(scene)
    for index in broad.outgrown:
        broad.proxies[index].outgrown = False
    resize(broad.outgrown, 0)
