"""The mid phase: which pairs are near, that is, may touch within this step if their bodies keep to their envelopes.

Near pairs make the islands. The broad phase's boxes lie along the world's axes, but this test uses the bodies' own, so
that turning a scene does not regroup it.
"""

from ..compiled.decorators import kernel, task
from ..compiled.formulas import formula, smaller
from ..compiled.lists import append
from ..compiled.team import share
from ..math.algebra import (
    Mat3,
    Vec3,
    centre,
    cross,
    dot,
    magnitudes,
    norm,
    transposed,
    unit,
)
from ..state.constants import RETEST_EVERY, ROOM
from ..state.contacts import Link
from ..state.scene import Scene
from ..state.workspace import Workspace
from .broad_phase import LINKS_A_TICKET, closest_approach, gather_notes, is_compact
from .convex import nth_axis
from .pairs import close_pair, open_pair


@formula
def _reach(direction: Vec3, middle: Vec3, half: Vec3, swing: float, radius: float) -> float:
    """How far a body can extend in a direction of its own frame: it lies within both its box and its sphere."""
    return smaller(dot(middle, direction) + dot(half, magnitudes(direction)) + swing, radius)


@kernel
def _trial_axis(number: int, axes: Mat3) -> Vec3:
    """The fifteen that can separate two boxes, in a's frame. `axes` turns b's frame into that."""
    if number < 6:
        return nth_axis(number) if number < 3 else axes @ nth_axis(number - 3)
    return unit(cross(nth_axis(number % 3), axes @ nth_axis(number // 3 - 2)))


@kernel
def may_touch(scene: Scene, link: Link, were_near: bool) -> bool:
    one, other = scene.broad_phase.proxies[link.a], scene.broad_phase.proxies[link.b]
    offset, travel = other.centre - one.centre, other.travel - one.travel
    if closest_approach(offset, travel) > one.reach + other.reach:
        return False
    body_a, body_b, a, b = scene.bodies[link.a], scene.bodies[link.b], scene.starts[link.a], scene.starts[link.b]
    if body_a.groups & body_b.groups == 0:
        return False
    shape_a, shape_b = scene.colliders[body_a.collider], scene.colliders[body_b.collider]
    round_a, round_b, stray = one.envelope, other.envelope, one.envelope.stray + other.envelope.stray
    pace = norm(travel) + round_a.swing + round_b.swing
    # The broad phase would part a quick pair sooner or later, as the world's axes happen to lie.
    stays_linked = is_compact(body_a, one) and is_compact(body_b, other)
    if were_near and (stays_linked or pace * RETEST_EVERY < ROOM * min(body_a.size, body_b.size)):
        return True
    axes, offset, travel = transposed(a.axes) @ b.axes, offset @ a.axes, travel @ a.axes
    middle_a, middle_b = centre(shape_a.bounds), centre(shape_b.bounds)
    half_a, half_b = shape_a.bounds.high - middle_a, shape_b.bounds.high - middle_b
    for trial in range(15):
        number = (link.axis + trial) % 15
        axis = _trial_axis(number, axes)
        axis = axis if dot(offset + axes @ middle_b - middle_a, axis) > 0 else -axis
        gap = (
            dot(offset, axis)
            + min(dot(travel, axis), 0.0)
            - _reach(axis, middle_a, half_a, round_a.swing, shape_a.radius)
        )
        if gap - _reach(-axis @ axes, middle_b, half_b, round_b.swing, shape_b.radius) > stray:
            link.axis = number
            return False
    return True


@task
def _test_links(scene: Scene, _owner: Workspace, own: Workspace, first: int, last: int) -> None:
    outcomes = scene.outcomes
    for index in range(first, last):
        link = scene.broad_phase.links[index]
        if link.a < 0 or (outcomes[link.a].stands and outcomes[link.b].stands and not link.is_new):
            continue
        was_near, link.is_new = link.pair >= 0, False
        if was_near and scene.broad_phase.tags[link.pair].may_close:
            continue
        # A pair that an attempt at this step has used stays in the next, which restores it.
        if was_near and scene.attempts > 0 and scene.pairs[link.pair].saved_in == scene.number:
            continue
        if was_near != may_touch(scene, link, was_near and scene.number % RETEST_EVERY != 0):
            append(own.noted, index)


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
