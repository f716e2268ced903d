"""A team of threads for one step.

One thread leads: it runs the step, and hands out tickets wherever that calls `share`. The others wait for
tickets. A step is therefore a single launch on any of numba's threading layers, and nothing depends on a helper
turning up. Shared items never write to the same place, so the bits do not depend on who took which.

Each thread is dealt a run of tickets, and takes from the others only when it has none left. It thus meets the same
items in stage after stage, and finds them in its own core's cache. Spare work, which the leader does not need yet,
fills the time in which it has no tickets to hand out.

Data passes between threads only through two kinds of counter, each written with release and read with acquire
ordering, as Arm needs: `tickets` carries the leader's writes to the helpers, and `finished` carries theirs back.
"""

import os
from functools import cache
from threading import Lock, local
from typing import Annotated, Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from .calls import NO_EXCEPTION, call_by_address, call_from_python, pass_on, python_exception
from .decorators import Task, cached, kernel, task
from .lists import LONGEST
from .records import BYTES, INTEGER, Inline, RecordType, offset, record
from .waiting import wait

MOST_THREADS = 1024  # there is room for the hands of so many


@record
class Hand:
    """The tickets that one thread is dealt."""

    tickets: int  # how many are left
    end: int  # the number of the one after its last
    padding: Annotated[Inline[int], 14]  # so that no two hands share a cache line


@record
class Deal:
    """One task that is being shared."""

    tickets: int
    finished: int  # how many of those have been used
    task: int
    owner: int  # the address of the leader's workspace
    items: int
    items_a_ticket: int
    seats: int  # how many hands have been dealt
    padding: Annotated[Inline[int], 9]
    hands: Annotated[Inline[Hand], MOST_THREADS]


@record
class Team:
    """The first field of a scene."""

    # These four are set for each run.
    arrivals: int
    dismissed: int
    exception: int  # one that a task has raised
    size: int

    cancelled: int  # set from Python, at any time
    padding: Annotated[Inline[int], 11]
    urgent: Deal  # the leader waits for it
    spare: Deal  # for a helper that has nothing else to do


@record
class Member:
    """The first field of a thread's workspace."""

    may_share: bool
    seat: int  # the number of its hand


def _counter(builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
    at = call.args[0].field(call.args[1].literal_value)[1]
    return builder.bitcast(offset(builder, values[0], at), INTEGER.as_pointer())


@intrinsic(prefer_literal=True)
def _add(_typing: Any, team: RecordType, name: types.StringLiteral, _amount: Any) -> Any:
    """Adds atomically, and returns what was there."""

    def emit(_context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        return builder.atomic_rmw("add", _counter(builder, call, values), values[2], "acq_rel")

    return types.int64(team, name, types.int64), emit


@intrinsic(prefer_literal=True)
def _read(_typing: Any, team: RecordType, name: types.StringLiteral) -> Any:
    def emit(_context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        return builder.load_atomic(_counter(builder, call, values), "acquire", 8)

    return types.int64(team, name), emit


@intrinsic(prefer_literal=True)
def _publish(_typing: Any, team: RecordType, name: types.StringLiteral, _value: Any) -> Any:
    def emit(_context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> None:
        builder.store_atomic(values[2], _counter(builder, call, values), "release", 8)

    return types.none(team, name, types.int64), emit


@intrinsic
def _arrive(_typing: Any, _team: Any) -> Any:
    """At the team of this address. Returns how many came before."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        return builder.atomic_rmw("add", builder.inttoptr(values[0], INTEGER.as_pointer()), INTEGER(1), "acq_rel")

    return types.int64(types.int64), emit


@intrinsic
def ticks(_typing: Any) -> Any:
    """The processor's own clock, in a unit of its own."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, _values: Any) -> ir.Value:
        kind = ir.FunctionType(INTEGER, [])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.readcyclecounter"), [])

    return types.int64(), emit


@intrinsic
def _address(_typing: Any, of: Any) -> Any:
    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        return builder.ptrtoint(values[0], INTEGER) if values[0].type == BYTES else values[0]

    return types.int64(of), emit


@kernel
def _stop_if_cancelled(team: Team) -> None:
    if _read(team, "cancelled"):
        raise InterruptedError("the run was cancelled")


@kernel
def _attempt(team: Team, work: int, owner: int, own: int, first: int, last: int) -> None:
    """Keeps an exception for later, since the other threads must not be left waiting."""
    exception = call_by_address(work, _address(team), owner, own, first, last)
    if exception != NO_EXCEPTION:
        _publish(team, "exception", exception)


@kernel
def _use_tickets(team: Team, deal: Deal, member: Member, most: int) -> int:
    used, seats = 0, _read(deal, "seats")
    for turn in range(seats):
        hand = deal.hands[(member.seat + turn) % seats]
        while used < most and _read(hand, "tickets") > 0:
            left = _add(hand, "tickets", -1)
            if left > 0:  # only now is the rest of the deal this thread's to read
                first = (hand.end - left) * deal.items_a_ticket
                last = min(first + deal.items_a_ticket, deal.items)
                _attempt(team, deal.task, deal.owner, _address(member), first, last)
                used += 1
    if used:
        _add(deal, "finished", used)
    return used


@kernel
def _deal(team: Team, deal: Deal, member: Member, work: int, items: int, items_a_ticket: int) -> None:
    """A small task is not worth the news of it reaching every thread."""
    deal.task, deal.owner, deal.items, deal.items_a_ticket = work, _address(member), items, items_a_ticket
    tickets = (items + items_a_ticket - 1) // items_a_ticket
    seats = min(team.size, tickets)
    _publish(deal, "finished", 0)
    _publish(deal, "tickets", tickets)
    _publish(deal, "seats", seats)
    for seat in range(seats):
        hand = deal.hands[seat]
        hand.end = tickets * (seat + 1) // seats
        _publish(hand, "tickets", hand.end - tickets * seat // seats)


@kernel
def _finish(team: Team, deal: Deal, member: Member) -> None:
    member.may_share, turns = False, 0
    _use_tickets(team, deal, member, deal.tickets)
    while _read(deal, "finished") < deal.tickets:
        wait(turns)
        turns += 1
    member.may_share = True
    pass_on(_read(team, "exception"))


@kernel
def _share(team: Team, member: Member, work: int, items: int, items_a_ticket: int) -> None:
    _stop_if_cancelled(team)
    own = _address(member)
    if not member.may_share or items < 2 * items_a_ticket:
        pass_on(call_by_address(work, _address(team), own, own, 0, items))
    else:
        _deal(team, team.urgent, member, work, items, items_a_ticket)
        _finish(team, team.urgent, member)


@kernel
def share(scene: Any, workspace: Any, work: Task, items: int, items_a_ticket: int) -> None:
    """Runs a task over range(items), with the team's help if this thread leads and there is enough to do."""
    _share(scene.team, workspace.member, _address(work), items, items_a_ticket)


@kernel
def share_during(scene: Any, workspace: Any, stage: Task, work: Task, items: int, items_a_ticket: int) -> None:
    """Calls a stage and shares a task, on which helpers work whenever the stage has no ticket for them."""
    team, member = scene.team, workspace.member
    if member.may_share:
        _deal(team, team.spare, member, _address(work), items, items_a_ticket)
        _attempt(team, _address(stage), _address(member), _address(member), 0, 0)
        _finish(team, team.spare, member)
    else:
        call(scene, workspace, stage)
        share(scene, workspace, work, items, items_a_ticket)


@kernel
def call_with(scene: Any, stage: Task, one: Any, other: Any, number: int) -> None:
    """Runs a task on this thread, with any two records. Unlike a kernel, it is compiled once however many call it."""
    if not _address(stage):
        raise NotImplementedError("a part of the engine was needed that had not been compiled")
    pass_on(call_by_address(_address(stage), _address(scene.team), _address(one), _address(other), number, 0))


@kernel
def call(scene: Any, workspace: Any, stage: Task) -> None:
    _stop_if_cancelled(scene.team)
    call_with(scene, stage, workspace, workspace, 0)


@task
def _take_part(team: Team, first: Member, member: Member, stage: int, seat: int) -> None:
    own, member.seat = _address(member), seat
    if own == _address(first):
        member.may_share = team.size > 1
        _attempt(team, stage, own, own, 0, 0)
        member.may_share = False
        _publish(team, "dismissed", 1)
    turns = 0
    while not _read(team, "dismissed"):
        if _read(team.urgent.hands[seat], "tickets") > 0:
            _use_tickets(team, team.urgent, member, LONGEST)
            turns = 0
        elif _read(team.spare, "finished") < _read(team.spare, "tickets") and _use_tickets(team, team.spare, member, 1):
            turns = 0
        wait(turns)
        turns += 1


def _launch(take_part: int, stage: int, scene: int, workspaces: int, workspace_size: int, threads: int) -> None:
    """The first to arrive leads, and gets the first workspace, so that only one grows to the size of a large island."""
    for thread in numba.prange(threads):
        workspace = workspaces + _arrive(scene) * workspace_size
        call_by_address(take_part, scene, workspaces, workspace, stage, np.int64(thread))


@cache
def compile_launcher() -> Any:
    _first_process()  # loading the launcher starts numba's threads
    return cached(_launch, "engine", types.none(*[types.int64] * 6), parallel=True, nogil=True)


@cache
def _first_process() -> int:
    return os.getpid()


class Errand:
    """The runs that another Python thread makes on behalf of this one, which can cancel them."""

    def __init__(self) -> None:
        self.threads = _allowed_threads() if _numba_has_started() else None
        self._is_cancelled = False
        self._scene: NDArray[Any] | None = None

    def take_on(self) -> None:
        """Called by the thread that makes the runs."""
        _this_thread.errand = self

    def watch(self, scene: NDArray[Any]) -> None:
        self._scene = scene
        if self._is_cancelled:
            self.cancel()

    def cancel(self) -> None:
        """The run raises InterruptedError at its next `call` or `share`, and leaves its scene fit only to be freed."""
        self._is_cancelled = True
        if self._scene is not None:
            self._scene["team"]["cancelled"] = 1


class _ThisThread(local):
    errand: Errand | None = None


_this_thread = _ThisThread()


def _numba_has_started() -> bool:
    try:
        numba.threading_layer()
    except ValueError:
        return False
    return True


def _allowed_threads() -> int:
    """`numba.set_num_threads` holds only for the Python thread that calls it, so an errand carries the number."""
    errand = _this_thread.errand
    return errand.threads if errand and errand.threads else int(numba.get_num_threads())


def most_threads() -> int:
    return min(int(numba.config.NUMBA_NUM_THREADS), MOST_THREADS)


def size() -> int:
    """A process forked from one that has used threads works alone: GNU OpenMP would end it."""
    return min(_allowed_threads(), MOST_THREADS) if _first_process() == os.getpid() else 1


# numba's workqueue layer, which is all that a Mac has, ends the process if two Python threads launch at once.
_launching = Lock()


def run(stage: Task, scene: NDArray[Any], workspaces: NDArray[Any], threads: int) -> None:
    """Releases the GIL, and raises what the stage raises. While another run has the helpers, this one works alone."""
    address, first_workspace = scene.ctypes.data, workspaces.ctypes.data
    if _this_thread.errand:
        _this_thread.errand.watch(scene)
    if threads > 1 and _launching.acquire(blocking=False):
        counters = scene.view(np.int64)
        try:
            counters[:4] = 0, 0, NO_EXCEPTION, threads
            compile_launcher()(
                _take_part.address, stage.address, address, first_workspace, workspaces.itemsize, threads
            )
        finally:
            _launching.release()
        exception = int(counters[2])
    else:
        exception = call_from_python(stage, address, first_workspace)
    if exception != NO_EXCEPTION:
        raise python_exception(exception)
