"""A team of threads for one step.

One thread leads: it runs the step, and hands out tickets wherever that calls `share`. The others wait for
tickets. A step is therefore a single launch on any of numba's threading layers, and nothing depends on a helper
turning up. Shared items never write to the same place, so the bits do not depend on who took which.
"""

import ctypes
import os
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from .decorators import Task, cache_of, kernel, task
from .records import BYTES, INTEGER, RecordType, offset, record

MOST_THREADS = 8  # more would only wait for each other between the solver's colours


@record
class Team:
    """The first field of a scene."""

    tickets: int  # how many are left
    finished: int  # how many have been done
    issued: int
    task: int
    owner: int  # the address of the leader's bench
    items: int
    items_a_ticket: int
    arrivals: int
    dismissed: int
    failed: bool
    size: int


@record
class Member:
    """The first field of a thread's bench."""

    may_share: bool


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
def _pause(_typing: Any) -> Any:
    """Tells an x86 core that this thread is only waiting, so that it favours the other thread on that core."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, _values: Any) -> None:
        if builder.module.triple.startswith("x86"):
            kind = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse2.pause"), [])

    return types.none(), emit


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


@intrinsic
def _fails(_typing: Any, _task: Any, _scene: Any, _owner: Any, _own: Any, _first: Any, _last: Any) -> Any:
    """Calls a task, all by addresses, and says whether it raised."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        outputs = [builder.bitcast(cgutils.alloca_once(builder, BYTES), BYTES) for _ in ("result", "exception")]
        pointers = [builder.inttoptr(value, BYTES) for value in values[1:4]]
        status = builder.call(builder.inttoptr(values[0], Task.pointer_type), [*outputs, *pointers, *values[4:]])
        return builder.icmp_signed(">", status, status.type(0))

    return types.boolean(*[types.int64] * 6), emit


@kernel
def _use_tickets(team: Team, own: int) -> None:
    while _read(team, "tickets") > 0:
        left = _add(team, "tickets", -1)
        if left > 0:
            first = (team.issued - left) * team.items_a_ticket
            if _fails(team.task, _address(team), team.owner, own, first, min(first + team.items_a_ticket, team.items)):
                team.failed = True
            _add(team, "finished", 1)


@kernel
def _share(team: Team, member: Member, work: int, items: int, items_a_ticket: int) -> None:
    own = _address(member)
    if not member.may_share or items < 2 * items_a_ticket:
        if _fails(work, _address(team), own, own, 0, items):
            raise MemoryError
    else:
        member.may_share = False
        team.task, team.owner, team.items, team.items_a_ticket = work, own, items, items_a_ticket
        team.issued, team.finished = (items + items_a_ticket - 1) // items_a_ticket, 0
        _publish(team, "tickets", team.issued)
        _use_tickets(team, own)
        while _read(team, "finished") < team.issued:
            _pause()
        member.may_share = True
        if team.failed:
            raise MemoryError


@kernel
def share(scene: Any, bench: Any, work: Task, items: int, items_a_ticket: int) -> None:
    """Runs a task over range(items), with the team's help if this thread leads and there is enough to do."""
    _share(scene.team, bench.member, _address(work), items, items_a_ticket)


@task
def _take_part(team: Team, _owner: Member, member: Member, stage: int, _unused: int) -> None:
    own = _address(member)
    if _add(team, "arrivals", 1) == 0:
        member.may_share = team.size > 1
        team.failed |= _fails(stage, _address(team), own, own, 0, 0)
        member.may_share = False
        _publish(team, "dismissed", 1)
    while not _read(team, "dismissed"):
        _use_tickets(team, own)
        _pause()


def _launch(take_part: int, stage: int, scene: int, benches: int, bench_size: int, threads: int) -> None:
    for thread in numba.prange(threads):
        bench = benches + np.int64(thread) * bench_size
        _fails(take_part, scene, bench, bench, stage, 0)


@cache
def compile_launcher() -> Any:
    with cache_of("engine"):
        return numba.njit(types.none(*[types.int64] * 6), parallel=True, cache=True)(_launch)


@cache
def _first_process() -> int:
    return os.getpid()


def size() -> int:
    """A process forked from one that has used threads works alone: GNU OpenMP would end it."""
    return int(min(numba.get_num_threads(), MOST_THREADS)) if _first_process() == os.getpid() else 1


_FromPython = ctypes.PYFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 7)
_outputs = (ctypes.c_void_p * 2)()


def run(stage: Task, scene: NDArray[Any], benches: NDArray[Any], threads: int) -> None:
    team, address, first_bench = scene["team"], scene.ctypes.data, benches.ctypes.data
    if threads == 1:
        team["failed"] = _FromPython(stage.address)(_outputs, _outputs, address, first_bench, first_bench, 0, 0) > 0
    else:
        team["arrivals"], team["dismissed"], team["size"] = 0, 0, threads
        compile_launcher()(_take_part.address, stage.address, address, first_bench, benches.itemsize, threads)
    if team["failed"][0]:
        raise MemoryError("the simulation ran out of memory")
