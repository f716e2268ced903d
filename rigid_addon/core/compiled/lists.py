"""Lists that grow inside kernels, so that no buffer is ever full. Python lends, views and frees them."""

import ctypes
import mmap
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from .decorators import kernel
from .records import BYTES, INTEGER, NARROW, SHORT, Item, List, ListType, Place, RecordType, Storage

CACHE_LINE = 64  # bytes
LONGEST = 2**31 - 1  # items

# Python's raw allocator is there on every platform and needs no interpreter lock.
_allocate_zeros = types.ExternalFunction("PyMem_RawCalloc", types.int64(types.int64, types.int64))
_free = types.ExternalFunction("PyMem_RawFree", types.none(types.int64))
_free_from_python = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))
# Large lists are quicker on huge pages, which Linux gives only to those who ask. numpy asks likewise.
HUGE_PAGE, WANT_HUGE_PAGES = 1 << 21, getattr(mmap, "MADV_HUGEPAGE", 0)
_advise = types.ExternalFunction("madvise", types.int32(types.int64, types.int64, types.int32))


@intrinsic
def _storage_and_item_size(_typing: Any, items: ListType) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        return context.make_tuple(builder, call.return_type, [values[0], INTEGER(items.target.size)])

    return types.Tuple([Place(Storage, NARROW).type, types.int64])(items), emit


@intrinsic
def _copy_bytes(_typing: Any, _target: Any, _source: Any, _count: Any) -> Any:
    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        cgutils.raw_memcpy(builder, *(builder.inttoptr(value, BYTES) for value in values[:2]), values[2], 1)

    return types.none(types.int64, types.int64, types.int64), emit


@intrinsic
def zero(_typing: Any, target: RecordType) -> Any:
    """Zeroes a record, which must hold no list."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        cgutils.memset(builder, values[0], INTEGER(target.target.size), 0)

    return types.none(target), emit


def _bytes_through(builder: ir.IRBuilder, whole: ir.Value, part: ir.Value, kind: RecordType) -> ir.Value:
    start, last = (builder.ptrtoint(address, INTEGER) for address in (whole, part))
    return builder.add(builder.sub(last, start), INTEGER(kind.target.size))


@intrinsic
def copy_through(_typing: Any, target: RecordType, source: RecordType, part: RecordType) -> Any:
    """Copies a record as far as the end of one of its parts."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        cgutils.raw_memcpy(builder, values[0], values[1], _bytes_through(builder, values[1], values[2], part), 1)

    return types.none(target, source, part), emit


@intrinsic
def stow_through(_typing: Any, target: RecordType, source: RecordType, part: RecordType) -> Any:
    """Likewise, past the caches, for a copy that will hardly ever be read. It must be an item of a list."""
    assert target.target.size % CACHE_LINE == 0, "whole lines are written"
    line = ir.VectorType(INTEGER, CACHE_LINE // 8).as_pointer()

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        size, flag = _bytes_through(builder, values[1], values[2], part), ir.IntType(32)(1)
        with cgutils.for_range_slice(builder, INTEGER(0), size, INTEGER(CACHE_LINE)) as (at, _):
            to, of = (builder.bitcast(builder.gep(address, [at]), line) for address in values[:2])
            store = builder.store(builder.load(of, align=8), to, align=CACHE_LINE)
            store.set_metadata("nontemporal", builder.module.add_metadata([flag]))

    return types.none(target, source, part), emit


@intrinsic
def finish_stowing(_typing: Any) -> Any:
    """Such stores are not ordered by the team's counters, so this must come before another thread reads them."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, _values: Any) -> None:
        builder.fence("seq_cst")

    return types.none(), emit


@intrinsic
def zero_through(_typing: Any, target: RecordType, part: RecordType) -> Any:
    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        cgutils.memset(builder, values[0], _bytes_through(builder, values[0], values[1], part), 0)

    return types.none(target, part), emit


def _emit_prefetch(builder: ir.IRBuilder, address: ir.Value) -> None:
    kind = ir.FunctionType(ir.VoidType(), [BYTES, SHORT, SHORT, SHORT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, SHORT(0), SHORT(2), SHORT(1)])  # to read, into L2


@intrinsic
def _fetch_line(_typing: Any, _address: Any) -> Any:
    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        _emit_prefetch(builder, builder.inttoptr(values[0], BYTES))

    return types.none(types.int64), emit


@intrinsic
def prefetch(_typing: Any, target: RecordType, start: types.Float, end: types.Float) -> Any:
    """Asks for a part of a record, given as shares of its size. Large scenes wait on memory more than on sums."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        size = ir.DoubleType()(target.target.size)
        first, last = (builder.fptosi(builder.fmul(share, size), INTEGER) for share in values[1:])
        with cgutils.for_range_slice(builder, first, last, INTEGER(CACHE_LINE)) as (at, _):
            _emit_prefetch(builder, builder.gep(values[0], [at]))

    return types.none(target, types.float64, types.float64), emit


@kernel
def prefetch_items(items: List[Item], first: int, count: int) -> None:
    storage, item_size = _storage_and_item_size(items)
    start = storage.data + first * item_size
    for line in range(start // CACHE_LINE, (start + count * item_size + CACHE_LINE - 1) // CACHE_LINE):
        _fetch_line(line * CACHE_LINE)


@kernel
def _grow(storage: Storage, length: int, item_size: int) -> None:
    capacity = min(max(length, 2 * storage.capacity), LONGEST)
    allocation = _allocate_zeros(capacity * item_size + CACHE_LINE, 1) if length <= LONGEST else 0
    if allocation == 0:
        raise MemoryError("the simulation ran out of memory")
    data = (allocation + CACHE_LINE - 1) & -CACHE_LINE
    if WANT_HUGE_PAGES and capacity * item_size > 2 * HUGE_PAGE:
        _advise((data + HUGE_PAGE) & -HUGE_PAGE, capacity * item_size - HUGE_PAGE, WANT_HUGE_PAGES)
    _copy_bytes(data, storage.data, storage.capacity * item_size)
    _free(storage.allocation)
    storage.data, storage.capacity, storage.allocation = data, capacity, allocation


@kernel
def resize(items: List[Item], length: int) -> None:
    """Items that were never in use are zero; the others keep what they last held. Growing moves them all."""
    storage, item_size = _storage_and_item_size(items)
    if length > storage.capacity:
        _grow(storage, length, item_size)
    storage.length = length


@kernel
def append(items: List[Item], item: Item) -> None:
    resize(items, len(items) + 1)
    items[len(items) - 1] = item


@kernel
def one_more(items: List[Item]) -> Item:
    """Lengthens a list of records, and returns the new one to be filled in."""
    resize(items, len(items) + 1)
    return items[len(items) - 1]


@kernel
def pop(items: List[Item]) -> Item:
    last = items[len(items) - 1]
    _storage_and_item_size(items)[0].length -= 1
    return last


@kernel
def fill(items: List[Item], length: int, item: Item) -> None:
    resize(items, length)
    for index in range(length):
        items[index] = item


@kernel
def copy_list(target: List[Item], source: List[Item]) -> None:
    resize(target, len(source))
    storage, item_size = _storage_and_item_size(source)
    _copy_bytes(_storage_and_item_size(target)[0].data, storage.data, len(source) * item_size)


@kernel
def move_items(target: List[Item], source: List[Item]) -> None:
    """To the end of the target."""
    for item in source:
        append(target, item)
    resize(source, 0)


@kernel
def swap_lists(one: List[Item], other: List[Item]) -> None:
    a, b = _storage_and_item_size(one)[0], _storage_and_item_size(other)[0]
    a.data, a.length, a.capacity, a.allocation, b.data, b.length, b.capacity, b.allocation = (
        b.data, b.length, b.capacity, b.allocation, a.data, a.length, a.capacity, a.allocation,
    )  # fmt: skip


def lend(storage: NDArray[Any], table: NDArray[Any]) -> None:
    """Points a list at a contiguous array, which the caller keeps alive."""
    storage[0] = table.ctypes.data, len(table), len(table), 0


def _items(address: int, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    memory = (ctypes.c_byte * (count * dtype.itemsize)).from_address(address) if count else b""
    return np.frombuffer(memory, dtype, count)


def view(storage: NDArray[Any]) -> NDArray[Any]:
    """A list's items, valid until it next grows."""
    return _items(int(storage["data"][0]), int(storage["length"][0]), storage.dtype.metadata["item"])  # type: ignore[index]


@cache
def _holds_lists(dtype: np.dtype[Any]) -> bool:
    return dtype.metadata is not None or any(_holds_lists(dtype[name]) for name in dtype.names or ())


def _allocations(records: NDArray[Any]) -> list[NDArray[np.int64]]:
    if records.dtype.metadata is None:
        names = [name for name in records.dtype.names or () if _holds_lists(records.dtype[name])]
        return [found for name in names for found in _allocations(records[name])]
    item, used = records.dtype.metadata["item"], records[records["capacity"] > 0]
    inner = used[["data", "capacity"]].tolist() if _holds_lists(item) else []
    return [used["allocation"], *(found for at, count in inner for found in _allocations(_items(at, count, item)))]


def release(records: NDArray[Any], *_on_loan: Any) -> None:
    """Frees every list that kernels grew in these records, at any depth."""
    for allocation in np.concatenate(_allocations(records)).tolist():
        _free_from_python(allocation)
