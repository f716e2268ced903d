"""The mid phase: which pairs are near, that is, may touch within this step if their bodies keep to their envelopes.

Near pairs make the islands. The broad phase's boxes lie along the world's axes, but this test uses the bodies' own, so
that turning a scene does not regroup it.
"""

from ..compiled.decorators import kernel, task
from ..compiled.formulas import formula, smaller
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
from .broad_phase import closest_approach, is_compact
from .convex import nth_axis
from .narrow_phase import forget_contacts

LINKS_A_TICKET = 256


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
    body_a, body_b, a, b = scene.bodies[link.a], scene.bodies[link.b], scene.starts[link.a], scene.starts[link.b]
    shape_a, shape_b = scene.colliders[body_a.collider], scene.colliders[body_b.collider]
    round_a, round_b = scene.broad_phase.proxies[link.a].envelope, scene.broad_phase.proxies[link.b].envelope
    offset, travel, stray = (
        b.position - a.position,
        (b.velocity - a.velocity) * scene.step,
        round_a.stray + round_b.stray,
    )
    spheres_apart = closest_approach(offset, travel) > shape_a.radius + shape_b.radius + stray
    if spheres_apart or body_a.groups & body_b.groups == 0:
        return False
    proxies, pace = scene.broad_phase.proxies, norm(travel) + round_a.swing + round_b.swing
    # The broad phase would part a quick pair sooner or later, as the world's axes happen to lie.
    stays_linked = is_compact(body_a, proxies[link.a]) and is_compact(body_b, proxies[link.b])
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
def _test_links(scene: Scene, _owner: Workspace, _own: Workspace, first: int, last: int) -> None:
    outcomes = scene.outcomes
    for index in range(first, last):
        link = scene.broad_phase.links[index]
        if link.a < 0 or (outcomes[link.a].stands and outcomes[link.b].stands and not link.is_new):
            continue
        # A pair that an attempt at this step has used stays in the next, which restores it.
        is_in_use = link.near and scene.attempts > 0 and scene.pairs[index].saved_in == scene.number
        were_touching = link.near and link.may_close
        near = were_touching or is_in_use or may_touch(scene, link, link.near and scene.number % RETEST_EVERY != 0)
        if near and not link.near:
            forget_contacts(scene.pairs[index])
            link.may_close = False
        link.near, link.is_new = near, False


@task
def find_near_pairs(scene: Scene, workspace: Workspace, _own: Workspace, _first: int, _last: int) -> None:
    """Of the bodies that have something to do."""
    share(scene, workspace, _test_links, len(scene.broad_phase.links), LINKS_A_TICKET)
