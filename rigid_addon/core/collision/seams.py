"""Seams between bodies that lie flush.

A floor of tiles must act as one slab, but each tile alone shows its edges. So the plane of a contact that will not give
way is a cover for its body's new contacts: those with a face in that plane are found again, with its normal.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import one_more, resize
from ..compiled.team import call_for, share
from ..math.algebra import Vec3, dot, matrix
from ..state.bodies import pose_at
from ..state.constants import FLUSH, GRAZE
from ..state.contacts import ContactPoint, Manifold, Pair
from ..state.scene import Scene
from ..state.search import Search
from ..state.workspace import Workspace
from .narrow_phase import PAIRS_A_TICKET, holds_firm, update_pairs


@kernel
def _chain_pairs(scene: Scene, workspace: Workspace) -> bool:
    """Under each body, those that back it. Returns whether any pair is meeting."""
    pairs, links, chains, meeting = workspace.island.pairs, scene.broad_phase.links, workspace.search.chains, False
    resize(chains.firsts, len(scene.bodies))
    resize(chains.nexts, 2 * len(pairs))
    for index in pairs:
        chains.firsts[links[index].a] = chains.firsts[links[index].b] = -1
        meeting |= links[index].is_meeting
    for place in range(len(pairs) if meeting else 0):
        link = links[pairs[place]]
        if link.backs_a:
            chains.nexts[2 * place], chains.firsts[link.a] = chains.firsts[link.a], 2 * place
        if link.backs_b:
            chains.nexts[2 * place + 1], chains.firsts[link.b] = chains.firsts[link.b], 2 * place + 1
    return meeting


@inlined_kernel
def _on_ground(pair: Pair, mover: int, manifold: Manifold, point: ContactPoint) -> Vec3:
    """On the other body, from the mover's origin, in world axes."""
    return point.arm - manifold.normal * point.gap if mover == pair.b else point.arm + pair.offset


@kernel
def _lies_under(pair: Pair, mover: int, up: Vec3, height: float) -> bool:
    """Whether a manifold with another normal may land wholly under this plane."""
    for manifold in pair.manifolds:
        if dot(manifold.normal, up if mover == pair.b else -up) < FLUSH:
            top = -math.inf
            for index in range(manifold.count):
                top = max(top, dot(_on_ground(pair, mover, manifold, manifold.points[index]), up))
            if top < height + GRAZE * pair.size + manifold.slide:
                return True
    return False


@kernel
def _add_covers(scene: Scene, workspace: Workspace, search: Search, pair: Pair, mover: int) -> None:
    """From the other contacts of one of a pair's bodies."""
    chains = workspace.search.chains
    end = chains.firsts[mover]
    while end >= 0:
        other, end = scene.pairs[workspace.island.pairs[end // 2]], chains.nexts[end]
        if other.a + other.b == pair.a + pair.b:
            continue
        for manifold in other.manifolds:
            up = manifold.normal if mover == other.b else -manifold.normal
            point = _on_ground(other, mover, manifold, manifold.points[0])
            if holds_firm(scene, other.a + other.b - mover, up) and _lies_under(pair, mover, up, dot(point, up)):
                cover = one_more(search.covers)
                axes = matrix(pose_at(scene.states[pair.a], workspace.plan.elapsed).rotation)
                cover.covers_a, cover.gap = mover == pair.b, manifold.points[0].gap
                cover.normal = (up if cover.covers_a else -up) @ axes
                cover.point = (point + pair.offset if cover.covers_a else point) @ axes


@kernel
def _find_covers(scene: Scene, workspace: Workspace, search: Search, pair: Pair) -> bool:
    resize(search.covers, 0)
    _add_covers(scene, workspace, search, pair, pair.b)
    _add_covers(scene, workspace, search, pair, pair.a)
    return len(search.covers) > 0


@task
def _sift_pairs(scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    for place in range(first, last):
        index = workspace.island.pairs[place]
        link = scene.broad_phase.links[index]
        link.is_meeting = link.is_meeting and _find_covers(scene, workspace, own.search, scene.pairs[index])
    resize(own.search.covers, 0)


@task
def close_seams(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """After `update_pairs`. Covered pairs read each other's manifolds, so one thread takes those few, in order."""
    pairs, search = workspace.island.pairs, workspace.search
    if len(pairs) < 2 or not _chain_pairs(scene, workspace):
        return
    share(scene, workspace, _sift_pairs, len(pairs), PAIRS_A_TICKET)
    for place in range(len(pairs)):
        index = pairs[place]
        if scene.broad_phase.links[index].is_meeting and _find_covers(scene, workspace, search, scene.pairs[index]):
            call_for(scene, workspace, update_pairs, place)
    resize(search.covers, 0)
