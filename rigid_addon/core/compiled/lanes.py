"""Moving numbers between ordinary lists and SIMD lanes."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .decorators import inlined_kernel
from .formulas import LANES, WIDE_DOUBLE, Floats, Traced, larger, numba_type, smaller
from .records import INTEGER, ONE_LANE, InlineType, ListType, Place, RecordType

_LANE = ir.IntType(32)


def _rows(context: Any, builder: ir.IRBuilder, items: ListType, storage: ir.Value, indices: ir.Value) -> list[ir.Value]:
    """A pointer to each lane's item, as one vector: LLVM then transposes with shuffles."""
    row = ir.VectorType(ir.DoubleType(), items.target.size // 8).as_pointer()
    indices = builder.bitcast(indices, INTEGER.as_pointer())
    chosen = [builder.load(builder.gep(indices, [INTEGER(lane)])) for lane in range(LANES)]
    return [builder.bitcast(items.item(context, builder, storage, index), row) for index in chosen]


@intrinsic
def lane_of(_typing: Any, block: RecordType, _lane: types.Integer) -> Any:
    """One lane of a wide record, as an ordinary record."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        return builder.gep(values[0], [builder.mul(values[1], INTEGER(8))])

    return Place(block.target.kind, ONE_LANE).type(block, types.int64), emit


@intrinsic
def copy_lane(_typing: Any, target: RecordType, source: RecordType, part: RecordType) -> Any:
    """As far as the start of one of the source's parts."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        size = builder.sub(builder.ptrtoint(values[2], INTEGER), builder.ptrtoint(values[1], INTEGER))
        with cgutils.for_range_slice(builder, INTEGER(0), size, INTEGER(8 * LANES)) as (at, _):
            to, of = (builder.bitcast(builder.gep(value, [at]), INTEGER.as_pointer()) for value in values[:2])
            builder.store(builder.load(of), to)

    return types.none(target, source, part), emit


@intrinsic
def gather(_typing: Any, items: ListType, indices: InlineType) -> Any:
    """items[indices[lane]] in each lane."""
    wide = Floats(items.target.kind, wide=True)

    def emit(context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        columns = [WIDE_DOUBLE(ir.Undefined)] * wide.count
        for lane, address in enumerate(_rows(context, builder, items, *values)):
            row = builder.load(address, align=8)
            for at, column in enumerate(columns):
                columns[at] = builder.insert_element(column, builder.extract_element(row, _LANE(at)), _LANE(lane))
        return wide.join(builder, columns)

    return wide(items, indices), emit


@intrinsic
def scatter(_typing: Any, items: ListType, indices: InlineType, wide: Floats) -> Any:
    """The reverse of gather."""

    def emit(context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        columns = wide.split(builder, values[2])
        for lane, address in enumerate(_rows(context, builder, items, *values[:2])):
            row = address.type.pointee(ir.Undefined)
            for at, column in enumerate(columns):
                row = builder.insert_element(row, builder.extract_element(column, _LANE(lane)), _LANE(at))
            builder.store(row, address, align=8)

    return types.none(items, indices, wide), emit


@intrinsic
def in_lane(_typing: Any, wide: Floats, _lane: types.Integer) -> Any:
    narrow = numba_type(wide.kind, False)

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        numbers = [builder.extract_element(lanes, values[1]) for lanes in wide.split(builder, values[0])]
        return narrow.join(builder, numbers) if isinstance(narrow, Floats) else numbers[0]

    return narrow(wide, types.int64), emit


@intrinsic
def lane_numbers(_typing: Any) -> Any:
    wide = Floats(float, wide=True)
    return wide(), lambda _context, builder, *_: wide.join(builder, [WIDE_DOUBLE([float(k) for k in range(LANES)])])


@inlined_kernel
def only_lane(number: int) -> float:
    """A flag that is set in that lane."""
    return 1.0 - abs(lane_numbers() - float(number))


def _over_lanes(combine: Callable[[float, float], float]) -> Any:
    @intrinsic
    def reduced(_typing: Any, wide: Floats) -> Any:
        def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
            (lanes,) = wide.split(builder, values[0])
            numbers: Any = (Traced(builder, builder.extract_element(lanes, _LANE(lane))) for lane in range(LANES))
            return cast(Traced, reduce(combine, numbers)).value

        return types.float64(wide), emit

    return reduced


sum_of_lanes, most_of_lanes, least_of_lanes = map(_over_lanes, (operator.add, larger, smaller))


@intrinsic
def at_greatest(_typing: Any, keys: Floats, items: Floats) -> Any:
    """The item in the lane with the greatest key."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        rows = [kind.split(builder, value)[0] for kind, value in zip((keys, items), values)]
        best = [builder.extract_element(row, _LANE(0)) for row in rows]
        for lane in range(1, LANES):
            here = [builder.extract_element(row, _LANE(lane)) for row in rows]
            is_better = builder.fcmp_ordered(">", here[0], best[0])
            best = [builder.select(is_better, new, old) for new, old in zip(here, best)]
        return best[1]

    return types.float64(keys, items), emit
