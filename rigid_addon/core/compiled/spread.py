"""Records that lie anywhere in memory, read as if they were one wide record.

A list that is indexed with a number for each SIMD lane gives a spread, whose fields are lanes, or spreads again. So
`scene.states[pair.a].spin` reads the same for one pair and for a spread of them. A flag reads as 1.0 or 0.0.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from .formulas import DOUBLE, LANES, WIDE_DOUBLE, Floats
from .records import BYTES, INTEGER, InlineType, ListType, Place, Pointer, offset

NUMBERS = types.UniTuple(types.int64, LANES)


class Spread(types.Type):
    def __init__(self, of: Pointer) -> None:
        self.of = of
        super().__init__(f"Spread_{of}")


register_model(Spread)(lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(BYTES, LANES)))


def _type_across(place: Place) -> types.Type:
    if isinstance(place.type, Pointer):
        return Spread(place.type)
    return NUMBERS if place.type == types.int64 else Floats(float if place.kind is bool else place.kind, wide=True)


def _load_across(context: Any, builder: ir.IRBuilder, place: Place, addresses: list[ir.Value]) -> ir.Value:
    kind, loaded = _type_across(place), [place.load(context, builder, address) for address in addresses]
    if not isinstance(kind, Floats):
        return cgutils.pack_array(builder, loaded)
    if place.kind is bool:
        loaded = [builder.uitofp(flag, DOUBLE) for flag in loaded]
    columns = [WIDE_DOUBLE(ir.Undefined)] * kind.count
    for lane, value in enumerate(loaded):
        numbers = place.type.split(builder, value) if isinstance(place.type, Floats) else [value]
        columns = [builder.insert_element(column, number, INTEGER(lane)) for column, number in zip(columns, numbers)]
    return kind.join(builder, columns)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Spread

    def generic_resolve(self, owner: Spread, name: str) -> types.Type:
        return _type_across(owner.of.field(name)[0])


@lower_getattr_generic(Spread)
def _get_field(context: Any, builder: ir.IRBuilder, owner: Spread, value: ir.Value, name: str) -> ir.Value:
    place, at = owner.of.field(name)
    addresses = [offset(builder, record, at) for record in cgutils.unpack_tuple(builder, value)]
    return _load_across(context, builder, place, addresses)


@infer_global(operator.getitem)
class _Items(AbstractTemplate):
    def generic(self, kinds: Any, _keywords: Any) -> Any:
        items, index = kinds
        if isinstance(items, ListType) and (index == NUMBERS or isinstance(index, InlineType)):
            return _type_across(items.target)(items, index)
        return _type_across(items.of.target)(items, types.int64) if isinstance(items, Spread) else None


@lower_builtin(operator.getitem, ListType, types.UniTuple)
@lower_builtin(operator.getitem, ListType, InlineType)
def _get_items(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
    items, (storage, numbers) = call.args[0], values
    if isinstance(call.args[1], InlineType):  # a wide record's whole numbers
        numbers = builder.load(builder.bitcast(numbers, ir.ArrayType(INTEGER, LANES).as_pointer()))
    addresses = [items.item(context, builder, storage, number) for number in cgutils.unpack_tuple(builder, numbers)]
    return _load_across(context, builder, items.target, addresses)


@lower_builtin(operator.getitem, Spread, types.Integer)
def _get_item_of_each(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
    items, firsts = call.args[0].of, cgutils.unpack_tuple(builder, values[0])
    addresses = [items.item(context, builder, first, values[1]) for first in firsts]
    return _load_across(context, builder, items.target, addresses)


@intrinsic
def consecutive(_typing: Any, _first: Any, _end: Any) -> Any:
    """A number for each lane, from the first on. The last before the end fills any lanes that are left."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        last, numbers = builder.sub(values[1], INTEGER(1)), [builder.add(values[0], INTEGER(k)) for k in range(LANES)]
        clipped = [builder.select(builder.icmp_signed("<", number, last), number, last) for number in numbers]
        return cgutils.pack_array(builder, clipped)

    return NUMBERS(types.int64, types.int64), emit
