"""Gives an island's bodies their slots, and its patches their seats in blocks.

Patches of one colour share no body that can move, so they can be solved side by side in lanes and on any threads.
"""

from ..compiled.algebra import STILL, ZERO, Mat3, Twist
from ..compiled.decorators import kernel
from ..compiled.formulas import LANES
from ..compiled.lists import append, fill, one_more, prefetch, resize
from ..state.bench import Bench
from ..state.bodies import DYNAMIC, Body
from ..state.contacts import MOST_POINTS
from ..state.scene import Scene
from .sleep import DOZING_CROWD

COLOURS = 62  # the patches of a body with more than this go in blocks of their own, solved one by one
IMMOVABLE = Mat3(ZERO, ZERO, ZERO)


@kernel
def _add_slot(bench: Bench, velocity: Twist, inverse_mass: float, inverse_inertia: Mat3) -> int:
    append(bench.velocities, velocity)
    append(bench.inverse_masses, inverse_mass)
    append(bench.inverse_inertias, inverse_inertia)
    return len(bench.velocities) - 1


@kernel
def slot_of(bench: Bench, body: Body) -> int:
    """A body that the island cannot move gets a new slot each time, so that no two lanes write to one."""
    return body.slot if body.inverse_mass > 0 else _add_slot(bench, Twist(body.velocity, body.spin), 0.0, IMMOVABLE)


@kernel
def _take_colour(bench: Bench, a: int, b: int, colour: int) -> int:
    taken, bodies = bench.colours_taken, len(bench.bodies)
    used = (taken[a] if a < bodies else 0) | (taken[b] if b < bodies else 0)
    while colour < COLOURS and used >> colour & 1:
        colour += 1
    if a < bodies:
        taken[a] |= 1 << colour
    if b < bodies:
        taken[b] |= 1 << colour
    return colour


@kernel
def _list_patches(scene: Scene, bench: Bench) -> None:
    resize(bench.tickets, 0)
    bench.glued = False
    for place in range(len(bench.pairs)):
        pair = scene.pairs[bench.pairs[place]]
        prefetch(scene.pairs[bench.pairs[min(place + 16, len(bench.pairs) - 1)]], 0.2)
        soon = scene.pairs[bench.pairs[min(place + 6, len(bench.pairs) - 1)]]
        if soon.may_close:
            prefetch(soon.patches[0], 0.2)
        for number in range(len(pair.patches) if pair.may_close else 0):
            patch = pair.patches[number]
            if not patch.may_close:
                continue
            seat = one_more(bench.tickets)
            seat.pair, seat.patch, seat.count = pair, patch, patch.count
            bench.glued |= patch.bonded
            a, b = scene.bodies[pair.a], scene.bodies[pair.b]
            seat.a, seat.b = slot_of(bench, a), slot_of(bench, b)
            seat.tier = 2 if a.mode != DYNAMIC or b.mode != DYNAMIC else int(a.asleep or b.asleep)
            if seat.a >= len(bench.bodies):
                bench.velocities[seat.a] -= Twist(patch.surface_velocity, ZERO)
            elif seat.b >= len(bench.bodies):
                bench.velocities[seat.b] += Twist(patch.surface_velocity, ZERO)


@kernel
def _colour_patches(bench: Bench) -> int:
    """Returns how many colours they need. In a crowd the walls come last, so that what error is left is not in them."""
    fill(bench.colours_taken, len(bench.bodies), 0)
    colours = 0
    for tier in range(3 if bench.company >= DOZING_CROWD else 1):
        first = min(colours, COLOURS // 2)
        for ticket in bench.tickets:
            if ticket.tier == tier or bench.company < DOZING_CROWD:
                colour = _take_colour(bench, ticket.a, ticket.b, first)
                ticket.key, colours = colour * MOST_POINTS + MOST_POINTS - ticket.count, max(colours, colour + 1)
    return colours


@kernel
def _seat_patches(bench: Bench, colours: int) -> None:
    """A counting sort, which starts each colour on a new block."""
    starts = bench.key_starts
    fill(starts, colours * MOST_POINTS, 0)
    for waiting in bench.tickets:
        starts[waiting.key] += LANES if waiting.key >= COLOURS * MOST_POINTS else 1
    fill(bench.colour_starts, 1, 0)
    seats = 0
    for key in range(len(starts)):
        starts[key], seats = seats, seats + starts[key]
        if key % MOST_POINTS == MOST_POINTS - 1:
            seats += -seats % LANES
            append(bench.colour_starts, seats // LANES)
    resize(bench.seats, seats)
    for seat in bench.seats:
        seat.count = 0
    for waiting in bench.tickets:
        seat = bench.seats[starts[waiting.key]]
        seat.pair, seat.patch, seat.a, seat.b = waiting.pair, waiting.patch, waiting.a, waiting.b
        seat.count = waiting.count
        starts[waiting.key] += LANES if waiting.key >= COLOURS * MOST_POINTS else 1
    for seat in bench.seats:
        if seat.count == 0:
            seat.a = seat.b = _add_slot(bench, STILL, 0.0, IMMOVABLE)
    resize(bench.blocks, seats // LANES)
    resize(bench.reports, seats // LANES)


@kernel
def lay_out(scene: Scene, bench: Bench) -> None:
    resize(bench.velocities, 0)
    resize(bench.inverse_masses, 0)
    resize(bench.inverse_inertias, 0)
    for index in bench.bodies:
        body = scene.bodies[index]
        body.slot = _add_slot(bench, Twist(body.velocity, body.spin), body.inverse_mass, body.inverse_inertia)
    _list_patches(scene, bench)
    _seat_patches(bench, _colour_patches(bench))
