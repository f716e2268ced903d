"""Records: C structs, declared as annotated classes, that kernels reach through one pointer and numpy sees as tables.

A kernel that is handed the scene reaches everything from there. Handing it dozens of arrays instead would multiply
both the length of every call and the time that numba takes to compile it.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, models, register_model

from .formulas import LANES, Floats, Value, numba_type

Item = TypeVar("Item")
Class = TypeVar("Class", bound=type)

BYTES = ir.IntType(8).as_pointer()
INTEGER, SHORT = ir.IntType(64), ir.IntType(32)
BY_REFERENCE = "by reference"  # a field `Annotated[Record, BY_REFERENCE]` points at a record that lives elsewhere
Short = Annotated[int, 32]  # a whole number of so many bits, for the tables that are long
Shorter = Annotated[int, 16]
Byte = Annotated[int, 8]
NARROW, WIDE, ONE_LANE = "", "Wide", "Lane"  # the ways to see a record


class Inline(Generic[Item]):
    """A fixed number of items within a record, declared as `Annotated[Inline[Item], count]`."""

    def __getitem__(self, index: int) -> Item:
        raise TypeError("only kernels can index this")

    def __setitem__(self, index: int, item: Item) -> None:
        raise TypeError("only kernels can index this")


class List(Inline[Item]):
    """Items on the heap, whose number can change (see `lists`)."""

    def __len__(self) -> int:
        raise TypeError("only kernels can measure this")

    def __iter__(self) -> Iterator[Item]:
        raise TypeError("only kernels can walk this")


def record(cls: Class) -> Class:
    cls.view = NARROW  # type: ignore[attr-defined]
    return cls


def wide_record(cls: Class) -> Class:
    """A record that holds every field once for each SIMD lane."""
    cls.view = WIDE  # type: ignore[attr-defined]
    return cls


@record
class Storage:
    """What a List is underneath."""

    data: int
    length: Short
    capacity: Short
    allocation: int  # the address to free; 0 while the data is on loan from numpy


def _bits_of(kind: Any) -> int:
    """Of a shortened whole number, or 0 for anything else."""
    return get_args(kind)[1] if get_origin(kind) is Annotated and get_args(kind)[0] is int else 0


@cache
def dtype_of(kind: Any, view: str = NARROW) -> np.dtype[Any]:
    lanes = (LANES,) if view else ()
    if _bits_of(kind):
        return np.dtype(f"int{_bits_of(kind)}")
    if get_origin(kind) is Annotated:
        inline, count = get_args(kind)
        if count is BY_REFERENCE:
            return np.dtype(("i8", lanes))  # each lane points at its own
        return np.dtype((dtype_of(get_args(inline)[0], view), (count,)))
    if get_origin(kind) is List:
        return np.dtype(dtype_of(Storage), metadata={"item": dtype_of(get_args(kind)[0])})
    if kind in (float, int, bool):
        return np.dtype(({float: "f8", int: "i8", bool: "i8" if view else "?"}[kind], lanes))
    if issubclass(kind, Value):
        return np.dtype(("f8", (kind.count, *lanes)))
    return np.dtype([(name, dtype_of(field, kind.view)) for name, field in kind.__annotations__.items()], align=True)


@dataclass(frozen=True)
class Place:
    """A kind of thing in memory, and how it is seen."""

    kind: Any
    view: str

    @property
    def size(self) -> int:
        return dtype_of(self.kind, self.view).itemsize

    @property
    def type(self) -> types.Type:
        return _type_of(self)

    def _floats(self, builder: ir.IRBuilder, address: ir.Value) -> list[ir.Value]:
        kind, stride = Floats(self.kind, self.view == WIDE), 8 * (LANES if self.view else 1)
        pointer = kind.element.as_pointer()
        return [builder.bitcast(offset(builder, address, index * stride), pointer) for index in range(kind.count)]

    def load(self, context: Any, builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
        kind = self.type
        if isinstance(kind, Pointer) and BY_REFERENCE not in get_args(self.kind):
            return address
        if isinstance(kind, Floats):
            return kind.join(builder, [builder.load(at, align=8) for at in self._floats(builder, address)])
        if bits := _bits_of(self.kind):
            return builder.sext(builder.load(builder.bitcast(address, ir.IntType(bits).as_pointer())), INTEGER)
        return context.unpack_value(builder, kind, builder.bitcast(address, context.get_data_type(kind).as_pointer()))

    def store(self, context: Any, builder: ir.IRBuilder, address: ir.Value, given: Any, value: ir.Value) -> None:
        kind = self.type
        value = context.cast(builder, value, given, kind)
        if isinstance(kind, Pointer) and BY_REFERENCE not in get_args(self.kind):
            cgutils.raw_memcpy(builder, address, value, INTEGER(1), self.size)
        elif isinstance(kind, Floats):
            for number, at in zip(kind.split(builder, value), self._floats(builder, address), strict=True):
                builder.store(number, at, align=8)
        elif bits := _bits_of(self.kind):
            builder.store(
                builder.trunc(value, ir.IntType(bits)), builder.bitcast(address, ir.IntType(bits).as_pointer())
            )
        else:
            context.pack_value(builder, kind, value, builder.bitcast(address, context.get_data_type(kind).as_pointer()))


class Pointer(types.Type):
    def __init__(self, target: Place) -> None:
        self.target = target
        super().__init__(f"{type(self).__name__}_{target.view}{target.kind}")


class RecordType(Pointer):
    def field(self, name: str) -> tuple[Place, int]:
        cls = self.target.kind
        return Place(cls.__annotations__[name], self.target.view), dtype_of(cls).fields[name][1]  # type: ignore[index]


class InlineType(Pointer):
    def item(self, _context: Any, builder: ir.IRBuilder, first: ir.Value, index: ir.Value) -> ir.Value:
        return builder.gep(first, [builder.mul(index, INTEGER(self.target.size))], inbounds=True)


class ListType(InlineType, types.IterableType):
    def item(self, context: Any, builder: ir.IRBuilder, storage: ir.Value, index: ir.Value) -> ir.Value:
        if numba.config.BOUNDSCHECK:
            cgutils.do_boundscheck(context, builder, index, _length(builder, storage))
        return super().item(context, builder, builder.load(builder.bitcast(storage, BYTES.as_pointer())), index)

    @property
    def iterator_type(self) -> types.Type:
        return Walk(self)


class Walk(types.SimpleIteratorType):
    def __init__(self, over: ListType) -> None:
        self.over = over
        super().__init__(f"Walk_{over}", over.target.type)


@cache
def _type_of(place: Place) -> types.Type:
    kind: Any = int if _bits_of(place.kind) else place.kind
    view = place.view
    if get_origin(kind) is Annotated:
        inline, count = get_args(kind)
        return Place(inline, view).type if count is BY_REFERENCE else InlineType(Place(get_args(inline)[0], view))
    if get_origin(kind) is List:
        return ListType(Place(get_args(kind)[0], NARROW))
    if kind in (int, bool):
        return InlineType(Place(int, NARROW)) if view == WIDE else {int: types.int64, bool: types.boolean}[kind]
    if kind is float or issubclass(kind, Value):
        return numba_type(kind, view == WIDE)
    return RecordType(Place(kind, view or kind.view))


def offset(builder: ir.IRBuilder, address: ir.Value, by: int) -> ir.Value:
    return builder.gep(address, [INTEGER(by)], inbounds=True)


def _length(builder: ir.IRBuilder, storage: ir.Value) -> ir.Value:
    return builder.zext(builder.load(builder.bitcast(offset(builder, storage, 8), SHORT.as_pointer())), INTEGER)


for _pointer in (RecordType, InlineType, ListType):
    register_model(_pointer)(models.OpaqueModel)
register_model(Walk)(
    lambda manager, walk: models.StructModel(
        manager, walk, [("over", walk.over), ("index", types.EphemeralPointer(types.int64))]
    )
)


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, owner: RecordType, name: str) -> types.Type:
        return owner.field(name)[0].type


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: ir.IRBuilder, owner: RecordType, address: ir.Value, name: str) -> ir.Value:
    place, at = owner.field(name)
    return place.load(context, builder, offset(builder, address, at))


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: ir.IRBuilder, call: Any, values: Any, name: str) -> None:
    place, at = call.args[0].field(name)
    place.store(context, builder, offset(builder, values[0], at), call.args[1], values[1])


def _type_for_sequences(called: Any, signature_for: Any) -> None:
    def generic(_template: Any, kinds: Any, _keywords: Any) -> Any:
        is_plain = isinstance(kinds[0], InlineType) and all(isinstance(kind, types.Number) for kind in kinds[1:2])
        return signature_for(kinds[0]) if is_plain else None

    infer_global(called)(type(f"Sequence_{called.__name__}", (AbstractTemplate,), {"generic": generic}))


_type_for_sequences(len, lambda items: types.int64(items))
_type_for_sequences(operator.getitem, lambda items: items.target.type(items, types.int64))
_type_for_sequences(operator.setitem, lambda items: types.none(items, types.int64, items.target.type))
lower_builtin(len, ListType)(lambda _context, builder, _call, values: _length(builder, values[0]))


@lower_builtin(operator.getitem, InlineType, types.Integer)
def _get_item(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
    return call.args[0].target.load(context, builder, call.args[0].item(context, builder, *values))


@lower_builtin(operator.setitem, InlineType, types.Integer, types.Any)
def _set_item(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> None:
    address = call.args[0].item(context, builder, values[0], values[1])
    call.args[0].target.store(context, builder, address, call.args[2], values[2])


@lower_builtin("getiter", ListType)
def _begin_walk(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
    walk = context.make_helper(builder, call.return_type)
    walk.over, walk.index = values[0], cgutils.alloca_once_value(builder, INTEGER(0))
    return walk._getvalue()


@lower_builtin("iternext", Walk)
@iternext_impl(RefType.UNTRACKED)
def _walk_on(context: Any, builder: ir.IRBuilder, call: Any, values: Any, result: Any) -> None:
    walk, items = context.make_helper(builder, call.args[0], values[0]), call.args[0].over
    index = builder.load(walk.index)
    more = builder.icmp_signed("<", index, _length(builder, walk.over))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(items.target.load(context, builder, items.item(context, builder, walk.over, index)))
        builder.store(builder.add(index, INTEGER(1)), walk.index)
