"""Gives an island's bodies their slots, and its manifolds their seats in blocks.

Patches of one colour share no body that can move, so they can be solved side by side in lanes and on any threads.
"""

from ..compiled.decorators import kernel
from ..compiled.formulas import LANES
from ..compiled.lists import append, fill, one_more, prefetch, resize
from ..math.algebra import STILL, ZERO, Mat3, Twist
from ..state.bodies import DYNAMIC, Body
from ..state.contacts import MOST_POINTS
from ..state.scene import Scene
from ..state.workspace import Workspace
from .sleep import DOZING_CROWD

COLOURS = 62  # the manifolds of a body with more than this go in blocks of their own, solved one by one
IMMOVABLE = Mat3(ZERO, ZERO, ZERO)


@kernel
def _add_slot(workspace: Workspace, velocity: Twist, inverse_mass: float, inverse_inertia: Mat3) -> int:
    append(workspace.velocities, velocity)
    append(workspace.inverse_masses, inverse_mass)
    append(workspace.inverse_inertias, inverse_inertia)
    return len(workspace.velocities) - 1


@kernel
def slot_of(workspace: Workspace, body: Body) -> int:
    """A body that the island cannot move gets a new slot each time, so that no two lanes write to one."""
    return body.slot if body.inverse_mass > 0 else _add_slot(workspace, Twist(body.velocity, body.spin), 0.0, IMMOVABLE)


@kernel
def _take_colour(workspace: Workspace, a: int, b: int, colour: int) -> int:
    taken, bodies = workspace.colours_taken, len(workspace.bodies)
    used = (taken[a] if a < bodies else 0) | (taken[b] if b < bodies else 0)
    while colour < COLOURS and used >> colour & 1:
        colour += 1
    if a < bodies:
        taken[a] |= 1 << colour
    if b < bodies:
        taken[b] |= 1 << colour
    return colour


@kernel
def _list_manifolds(scene: Scene, workspace: Workspace) -> None:
    resize(workspace.tickets, 0)
    workspace.glued = False
    for place in range(len(workspace.pairs)):
        pair = scene.pairs[workspace.pairs[place]]
        prefetch(scene.pairs[workspace.pairs[min(place + 16, len(workspace.pairs) - 1)]], 0.2)
        soon = scene.pairs[workspace.pairs[min(place + 6, len(workspace.pairs) - 1)]]
        if soon.may_close:
            prefetch(soon.manifolds[0], 0.2)
        for number in range(len(pair.manifolds) if pair.may_close else 0):
            manifold = pair.manifolds[number]
            if not manifold.may_close:
                continue
            seat = one_more(workspace.tickets)
            seat.pair, seat.manifold, seat.count = pair, manifold, manifold.count
            workspace.glued |= manifold.bonded
            a, b = scene.bodies[pair.a], scene.bodies[pair.b]
            seat.a, seat.b = slot_of(workspace, a), slot_of(workspace, b)
            seat.tier = 2 if a.mode != DYNAMIC or b.mode != DYNAMIC else int(a.asleep or b.asleep)
            if seat.a >= len(workspace.bodies):
                workspace.velocities[seat.a] -= Twist(manifold.surface_velocity, ZERO)
            elif seat.b >= len(workspace.bodies):
                workspace.velocities[seat.b] += Twist(manifold.surface_velocity, ZERO)


@kernel
def _colour_manifolds(workspace: Workspace) -> int:
    """Returns how many colours they need. In a crowd the walls come last, so that what error is left is not in them."""
    fill(workspace.colours_taken, len(workspace.bodies), 0)
    colours = 0
    for tier in range(3 if workspace.company >= DOZING_CROWD else 1):
        first = min(colours, COLOURS // 2)
        for ticket in workspace.tickets:
            if ticket.tier == tier or workspace.company < DOZING_CROWD:
                colour = _take_colour(workspace, ticket.a, ticket.b, first)
                ticket.key, colours = colour * MOST_POINTS + MOST_POINTS - ticket.count, max(colours, colour + 1)
    return colours


@kernel
def _seat_manifolds(workspace: Workspace, colours: int) -> None:
    """A counting sort, which starts each colour on a new block."""
    starts = workspace.key_starts
    fill(starts, colours * MOST_POINTS, 0)
    for waiting in workspace.tickets:
        starts[waiting.key] += LANES if waiting.key >= COLOURS * MOST_POINTS else 1
    fill(workspace.colour_starts, 1, 0)
    seats = 0
    for key in range(len(starts)):
        starts[key], seats = seats, seats + starts[key]
        if key % MOST_POINTS == MOST_POINTS - 1:
            seats += -seats % LANES
            append(workspace.colour_starts, seats // LANES)
    resize(workspace.seats, seats)
    for seat in workspace.seats:
        seat.count = 0
    for waiting in workspace.tickets:
        seat = workspace.seats[starts[waiting.key]]
        seat.pair, seat.manifold, seat.a, seat.b = waiting.pair, waiting.manifold, waiting.a, waiting.b
        seat.count = waiting.count
        starts[waiting.key] += LANES if waiting.key >= COLOURS * MOST_POINTS else 1
    for seat in workspace.seats:
        if seat.count == 0:
            seat.a = seat.b = _add_slot(workspace, STILL, 0.0, IMMOVABLE)
    resize(workspace.blocks, seats // LANES)
    resize(workspace.reports, seats // LANES)


@kernel
def lay_out(scene: Scene, workspace: Workspace) -> None:
    resize(workspace.velocities, 0)
    resize(workspace.inverse_masses, 0)
    resize(workspace.inverse_inertias, 0)
    for index in workspace.bodies:
        body = scene.bodies[index]
        body.slot = _add_slot(workspace, Twist(body.velocity, body.spin), body.inverse_mass, body.inverse_inertia)
    _list_manifolds(scene, workspace)
    _seat_manifolds(workspace, _colour_manifolds(workspace))
