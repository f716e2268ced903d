"""The broad phase. A pair exists for exactly as long as the roomy bounds of its two bodies meet."""

import math

from ..compiled.decorators import kernel, task
from ..compiled.lists import append, one_more, pop, resize
from ..compiled.team import share
from ..math.algebra import Box, box_gap, grown, intersection, norm, overhang, placed, swept
from ..state.bodies import STATIC, Body
from ..state.scene import Scene
from ..state.tolerances import SKIN
from ..state.workspace import Workspace
from .bvh import build_tree, refit_tree

ROOM = 0.2  # of a moving body's size, on every side
STEPS_AHEAD = 2.0  # of its travel
REBUILD_AFTER = 4  # changes of bounds for each body: by then the tree has grown baggy


@kernel
def keep_within_bounds(scene: Scene, index: int) -> None:
    """Gives a body new bounds if it might leave the old ones in this step."""
    body = scene.bodies[index]
    collider = scene.colliders[body.collider]
    ball = grown(Box(body.position, body.position), collider.radius)
    swing = min(norm(body.spin) * scene.step, 2.0) * collider.radius
    box = intersection(grown(placed(collider.bounds, body.axes, body.position), swing), ball)
    fall = 0.0 if body.inverse_mass == 0 else norm(body.acceleration) * scene.step**2
    box = grown(box, 1.5 * body.reach + fall + (0.0 if body.mode == STATIC else SKIN * body.size))
    travel = body.velocity * scene.step
    stray = norm(travel) + swing + fall + 1.5 * body.reach + collider.surface_speed * scene.step
    scene.odometers_ahead[index] = body.odometer + stray + (0.0 if body.mode == STATIC else SKIN / 2 * body.size)
    if not body.outgrew_bounds and overhang(swept(box, travel), body.bounds) <= 0:
        return
    if not body.outgrew_bounds:
        body.outgrew_bounds, body.old_bounds = True, body.bounds
        append(scene.outgrown, index)
    body.bounds = box if body.mode == STATIC else grown(swept(box, travel * STEPS_AHEAD), ROOM * body.size)
    scene.bounds_outgrown = True


@kernel
def _former_bounds(body: Body) -> Box:
    return body.old_bounds if body.outgrew_bounds else body.bounds


@task
def _find_new_neighbours(scene: Scene, _workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    stack, tree = own.search.stack, scene.tree
    for place in range(first, last):
        index = scene.outgrown[place]
        body = scene.bodies[index]
        bounds = body.bounds
        resize(stack, 0)
        append(stack, 0)
        while len(stack):
            node = tree[pop(stack)]
            if node.child >= 0:
                for child in range(node.child, node.child + 2):
                    if box_gap(tree[child].box, bounds) <= 0:
                        append(stack, child)
                continue
            other = scene.bodies[~node.child]
            if (other.outgrew_bounds and ~node.child <= index) or (body.mode == STATIC and other.mode == STATIC):
                continue
            if box_gap(body.old_bounds, _former_bounds(other)) > 0:
                append(own.new_pairs, place)
                append(own.new_pairs, ~node.child)


@kernel
def _add_pair(scene: Scene, first: int, second: int) -> None:
    first, second = min(first, second), max(first, second)
    one, other = scene.bodies[first], scene.bodies[second]
    if len(scene.spare_pairs) == 0:
        append(scene.spare_pairs, len(scene.pairs))
        one_more(scene.pairs)
        one_more(scene.watches)
    index = pop(scene.spare_pairs)
    pair, watch = scene.pairs[index], scene.watches[index]
    pair.a, pair.b = watch.a, watch.b = (first, second) if one.radius >= other.radius else (second, first)
    pair.may_close, pair.glued, pair.stamp, pair.closing, watch.safe_until = False, False, 0, 0.0, -math.inf
    pair.size, pair.gap, pair.searched_to, pair.simplex.count = min(one.size, other.size), math.inf, -math.inf, 0
    resize(pair.manifolds, 0)


@kernel
def _add_new_pairs(scene: Scene, workspace: Workspace) -> None:
    """In the order of the outgrown bodies, whichever thread found them."""
    taken = workspace.search.order
    resize(taken, len(scene.workspaces))
    for thread in range(len(taken)):
        taken[thread] = 0
    for place in range(len(scene.outgrown)):
        for thread in range(len(taken)):
            found = scene.workspaces[thread].new_pairs
            while taken[thread] < len(found) and found[taken[thread]] == place:
                _add_pair(scene, scene.outgrown[place], found[taken[thread] + 1])
                taken[thread] += 2
    for each in scene.workspaces:
        resize(each.new_pairs, 0)


@kernel
def _drop_parted_pairs(scene: Scene, workspace: Workspace) -> None:
    bounds = workspace.search.boxes
    for index in range(len(scene.pairs)):
        watch = scene.watches[index]
        if watch.a >= 0 and box_gap(bounds[watch.a], bounds[watch.b]) > 0:
            watch.a = -1
            append(scene.spare_pairs, index)


@kernel
def _update_tree(scene: Scene, workspace: Workspace) -> None:
    resize(workspace.search.boxes, len(scene.bodies))
    for index in range(len(scene.bodies)):
        workspace.search.boxes[index] = scene.bodies[index].bounds
    scene.outgrown_since_build += len(scene.outgrown)
    if len(scene.tree) == 0 or scene.outgrown_since_build > REBUILD_AFTER * len(scene.bodies):
        build_tree(scene.tree, workspace.search)
        scene.outgrown_since_build = 0
    else:
        refit_tree(scene.tree, workspace.search.boxes)


@task
def find_pairs(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    if not scene.bounds_outgrown:
        return
    _update_tree(scene, workspace)
    _drop_parted_pairs(scene, workspace)
    share(scene, workspace, _find_new_neighbours, len(scene.outgrown), 32)
    _add_new_pairs(scene, workspace)
    for index in scene.outgrown:
        scene.bodies[index].outgrew_bounds = False
    resize(scene.outgrown, 0)
    scene.bounds_outgrown = False
