"""Seams between bodies that lie flush.

A floor of tiles must act as one slab, but each tile alone shows its edges. So the plane of a contact that will not give
way is a cover for its body's new contacts: those with a face in that plane are found again, with its normal.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel, task
from ..compiled.lists import one_more, resize
from ..compiled.team import share
from ..math.algebra import ZERO, Vec3, dot
from ..state.bodies import axes_at
from ..state.constants import FLUSH, GRAZE
from ..state.contacts import Pair
from ..state.island import SECOND_LOOK
from ..state.scene import SLEEPER, Scene
from ..state.search import Search
from ..state.workspace import Workspace
from .convex import choose_piece, facing_normal, place_body
from .narrow_phase import PAIRS_A_TICKET, holds_firm, look_at_pairs, on_ground


@kernel
def _chain_pairs(scene: Scene, workspace: Workspace) -> bool:
    """Under each body, those that back it. Returns whether any pair is meeting."""
    findings, chains, meeting = workspace.findings, workspace.search.chains, False
    resize(chains.firsts, len(scene.bodies))
    resize(chains.nexts, 2 * len(findings))
    for index in workspace.island.bodies:
        chains.firsts[index] = 0
    for index in workspace.island.sleepers:
        chains.firsts[index] = 0
    for place in range(len(findings)):
        finding = findings[place]
        for end, index, backs in ((2 * place, finding.a, finding.backs_a), (2 * place + 1, finding.b, finding.backs_b)):
            chains.nexts[end] = first = chains.firsts[index]
            chains.firsts[index] = first + (end + 1 - first) * backs
        meeting |= finding.is_meeting
    return meeting


@kernel
def _has_face(scene: Scene, search: Search, index: int, piece: int, up: Vec3) -> bool:
    """Whether a piece of a body has one with this normal."""
    collider = scene.colliders[scene.bodies[index].collider]
    place_body(search.a, collider, axes_at(scene.states[index], search.elapsed), ZERO, scene.bodies[index].size)
    choose_piece(scene, search.a, collider, piece, search.elapsed)
    return search.a.padding == 0 and dot(facing_normal(scene, search.a, up), up) > FLUSH


@kernel
def _lies_under(scene: Scene, search: Search, pair: Pair, mover: int, up: Vec3, height: float) -> bool:
    """Whether a manifold with another normal may land wholly under this plane, on a piece that may be flush with it."""
    for manifold in pair.manifolds:
        if dot(manifold.normal, up if mover == pair.b else -up) < FLUSH:
            top = -math.inf
            for index in range(manifold.count):
                top = max(top, dot(on_ground(pair, mover, manifold, manifold.points[index]), up))
            ground, piece = (pair.a, manifold.piece_a) if mover == pair.b else (pair.b, manifold.piece_b)
            if top < height + GRAZE * pair.size + manifold.slide and _has_face(scene, search, ground, piece, up):
                return True
    return False


@inlined_kernel
def _is_clear_of(workspace: Workspace, place: int, is_b: bool, end: int) -> bool:
    """Of a backer's plane, if both have one manifold. Most are, which spares a visit to either."""
    footing, backer = workspace.footings[place], workspace.footings[end >> 1]
    point = footing.under_b if is_b else footing.under_a
    height = dot(point - (backer.under_b if end & 1 else backer.under_a), backer.normal) * (2 * (end & 1) - 1)
    return (min(workspace.findings[place].count, workspace.findings[end >> 1].count) > 0) & (height > footing.clearance)


@kernel
def _add_covers(scene: Scene, workspace: Workspace, search: Search, place: int, mover: int) -> bool:
    """To a pair, from the other contacts of one of its bodies. Returns whether there were any."""
    pairs, chains, findings, is_covered = workspace.island.pairs, workspace.search.chains, workspace.findings, False
    pair = scene.pairs[pairs[place]]
    end = chains.firsts[mover] - 1 if scene.islands.islanders[mover].role >= SLEEPER else -1
    while end >= 0:
        backer, is_clear, end = (
            end >> 1,
            _is_clear_of(workspace, place, mover == findings[place].b, end),
            chains.nexts[end] - 1,
        )
        if (backer == place) | is_clear:
            continue
        other = scene.pairs[pairs[backer]]
        for number in range(len(other.manifolds)):
            manifold = other.manifolds[number]
            up = manifold.normal if mover == other.b else -manifold.normal
            point = on_ground(other, mover, manifold, manifold.points[0])
            third = other.a + other.b - mover
            if _lies_under(scene, search, pair, mover, up, dot(point, up)) and holds_firm(scene, third, up):
                cover, axes = one_more(workspace.seams[place].covers), axes_at(scene.states[pair.a], search.elapsed)
                cover.covers_a, cover.gap = mover == pair.b, manifold.points[0].gap
                cover.normal = (up if cover.covers_a else -up) @ axes
                cover.point = (point + pair.offset if cover.covers_a else point) @ axes
                is_covered = True
    return is_covered


@task
def _find_covers(scene: Scene, workspace: Workspace, own: Workspace, first: int, last: int) -> None:
    own.search.elapsed = workspace.plan.elapsed
    for place in range(first, last):
        finding = workspace.findings[place]
        if finding.is_meeting:
            is_covered = _add_covers(scene, workspace, own.search, place, finding.b)
            finding.is_meeting = _add_covers(scene, workspace, own.search, place, finding.a) or is_covered


@task
def close_seams(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """After a look at the island's pairs."""
    if len(workspace.findings) > 1 and _chain_pairs(scene, workspace):
        share(scene, workspace, _find_covers, len(workspace.findings), 4 * PAIRS_A_TICKET)
        look_at_pairs(scene, workspace, SECOND_LOOK)
