"""Formulas: straight-line arithmetic, written once in plain Python, for floats and for SIMD lanes.

numba does not compile a formula. Where a kernel calls one, the formula is run on stand-ins that write each operation
into the kernel. So a formula has no branch (see `select`), costs no call, and adds almost nothing to the compile time.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, TypeVar, dataclass_transform

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_cast, lower_constant, lower_getattr_generic
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, models, register_model, typeof_impl

Function = TypeVar("Function", bound=Callable[..., Any])
Chosen = TypeVar("Chosen")

LANES = 4  # LLVM splits a vector that the processor is too narrow for
DOUBLE = ir.DoubleType()
WIDE_DOUBLE = ir.VectorType(DOUBLE, LANES)


@dataclass_transform(frozen_default=True)
class Value:
    """A few floats that travel together, as a vector's do. In a kernel they may all be lanes."""

    parts: ClassVar[dict[str, Any]]
    count: ClassVar[int]

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)
        cls.parts = dict(cls.__annotations__)
        cls.count = sum(1 if part is float else part.count for part in cls.parts.values())
        formula(cls)


def _floats(value: Any) -> list[Any]:
    if isinstance(value, Value):
        return [number for name in value.parts for number in _floats(getattr(value, name))]
    return [value]


def _assemble(kind: Any, numbers: Iterator[Any]) -> Any:
    return next(numbers) if kind is float else kind(*(_assemble(part, numbers) for part in kind.parts.values()))


class Floats(types.Type):
    """numba's type for a Value, or for lanes of floats or of Values."""

    def __init__(self, kind: Any, wide: bool) -> None:
        self.kind, self.wide = kind, wide
        self.count = 1 if kind is float else kind.count
        super().__init__(f"{'Wide' * wide}{kind.__name__}")

    def can_convert_from(self, _context: Any, other: types.Type) -> Conversion | None:
        """One value can fill every lane."""
        return Conversion.safe if self.wide and other == numba_type(self.kind, False) else None

    @property
    def element(self) -> ir.Type:
        return WIDE_DOUBLE if self.wide else DOUBLE

    def join(self, builder: ir.IRBuilder, numbers: list[ir.Value]) -> ir.Value:
        return cgutils.pack_array(builder, numbers, self.element)

    def split(self, builder: ir.IRBuilder, value: ir.Value) -> list[ir.Value]:
        return [builder.extract_value(value, index) for index in range(self.count)]


register_model(Floats)(lambda manager, of: models.PrimitiveModel(manager, of, ir.ArrayType(of.element, of.count)))


@cache
def numba_type(kind: Any, wide: bool) -> types.Type:
    return types.float64 if kind is float and not wide else Floats(kind, wide)


def _operand(builder: ir.IRBuilder, number: Any, wide: bool) -> ir.Value:
    if not isinstance(number, Traced):
        return WIDE_DOUBLE([float(number)] * LANES) if wide else DOUBLE(float(number))
    if wide and not number.wide:
        index = ir.IntType(32)
        first = builder.insert_element(WIDE_DOUBLE(ir.Undefined), number.value, index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))
    return number.value


def _is_wide(numbers: Any) -> bool:
    return any(isinstance(number, Traced) and number.wide for number in numbers)


def _emit(instruction: Callable[..., ir.Value], *numbers: Any) -> Any:
    builder, wide = next(number.builder for number in numbers if isinstance(number, Traced)), _is_wide(numbers)
    return Traced(builder, instruction(builder, *(_operand(builder, number, wide) for number in numbers)))


def _arithmetic(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, Value) or isinstance(b, Value):
        return NotImplemented
    if name == "fmul" and 0 in (a, b):  # a written zero, as in a sparse vector, costs nothing
        return 0.0
    if name in ("fadd", "fsub") and b == 0:
        return a
    if name == "fadd" and a == 0:
        return b
    return _emit(lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",)), a, b)


def _intrinsic(name: str, number: Any) -> Any:
    def call(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        suffix = f"v{LANES}f64" if value.type == WIDE_DOUBLE else "f64"
        kind = ir.FunctionType(value.type, [value.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), [value])

    return _emit(call, number)


class Traced:
    """Stands in for a float, or for lanes of floats, while a formula runs."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value
        self.wide = isinstance(value.type, ir.VectorType)

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch: use select")

    def __neg__(self) -> Any:
        return _emit(ir.IRBuilder.fneg, self)

    def __abs__(self) -> Any:
        return _intrinsic("fabs", self)

    def __lt__(self, other: Any) -> Any:
        return _emit(lambda builder, a, b: builder.fcmp_ordered("<", a, b), self, other)

    def __gt__(self, other: Any) -> Any:
        return _emit(lambda builder, a, b: builder.fcmp_ordered(">", a, b), self, other)


for _method, _name in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    setattr(Traced, f"__{_method}__", lambda a, b, name=_name: _arithmetic(name, a, b))
    setattr(Traced, f"__r{_method}__", lambda b, a, name=_name: _arithmetic(name, a, b))


def _stand_in(builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> Any:
    if isinstance(kind, Floats):
        return _assemble(kind.kind, (Traced(builder, number) for number in kind.split(builder, value)))
    return Traced(builder, value)


def _outcome(builder: ir.IRBuilder, result: Any) -> tuple[types.Type, ir.Value]:
    if isinstance(result, tuple):
        kinds, values = zip(*(_outcome(builder, item) for item in result), strict=True)
        pack = cgutils.pack_array if len(set(kinds)) == 1 else cgutils.pack_struct
        return types.Tuple(kinds), pack(builder, values)
    numbers = _floats(result)
    wide = _is_wide(numbers)
    cls: Any = type(result) if isinstance(result, Value) else float
    kind, operands = numba_type(cls, wide), [_operand(builder, number, wide) for number in numbers]
    return kind, kind.join(builder, operands) if isinstance(kind, Floats) else operands[0]


def _trace(function: Callable[..., Any], builder: ir.IRBuilder, kinds: Any, values: Any) -> tuple[Any, ir.Value]:
    stand_ins = (_stand_in(builder, kind, value) for kind, value in zip(kinds, values, strict=True))
    return _outcome(builder, function(*stand_ins))


@cache
def _result_type(function: Callable[..., Any], kinds: tuple[types.Type, ...]) -> types.Type:
    """Found by a dry run."""
    arguments = [ir.ArrayType(kind.element, kind.count) if isinstance(kind, Floats) else DOUBLE for kind in kinds]
    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), arguments), "dry_run")
    return _trace(function, ir.IRBuilder(scratch.append_basic_block()), kinds, scratch.args)[0]


def _teach_numba(called: Any, function: Callable[..., Any], patterns: list[tuple[Any, ...]], for_floats: bool) -> None:
    def type_call(_template: Any, kinds: tuple[types.Type, ...], _keywords: Any) -> Any:
        if not all(isinstance(kind, Floats | types.Float | types.Integer) for kind in kinds):
            return None
        if not (for_floats or any(isinstance(kind, Floats) for kind in kinds)):
            return None
        kinds = tuple(kind if isinstance(kind, Floats) else types.float64 for kind in kinds)
        return _result_type(function, kinds)(*kinds)

    template = type(f"Formula_{called.__name__}", (AbstractTemplate,), {"key": called, "generic": type_call})
    infer_global(called, types.Function(template))
    for pattern in patterns:
        lower_builtin(called, *pattern)(
            lambda _, builder, call, values: _trace(function, builder, call.args, values)[1]
        )


def formula(function: Function) -> Function:
    """Lets kernels call this function of floats and Values. Other formulas and Python call it as it is."""
    _teach_numba(function, function, [(types.VarArg(types.Any),)], for_floats=True)
    return function


for _name in ("add", "sub", "mul", "truediv", "matmul"):
    for _called in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _patterns = [(Floats, Floats), (Floats, types.Float), (types.Float, Floats)]
        _teach_numba(_called, getattr(operator, _name), _patterns, for_floats=False)
for _called in operator.neg, abs:
    _teach_numba(_called, _called, [(Floats,)], for_floats=False)


@infer_getattr
class _Parts(AttributeTemplate):
    key = Floats

    def generic_resolve(self, whole: Floats, name: str) -> types.Type:
        return numba_type(whole.kind.parts[name], whole.wide)


@lower_getattr_generic(Floats)
def _get_part(_context: Any, builder: ir.IRBuilder, whole: Floats, value: ir.Value, name: str) -> ir.Value:
    return _trace(operator.attrgetter(name), builder, [whole], [value])[1]


@lower_cast(types.Float, Floats)
@lower_cast(Floats, Floats)
def _fill_lanes(_context: Any, builder: ir.IRBuilder, narrow: types.Type, wide: Floats, value: ir.Value) -> ir.Value:
    numbers = _floats(_stand_in(builder, narrow, value))
    return wide.join(builder, [_operand(builder, number, True) for number in numbers])


typeof_impl.register(Value)(lambda constant, _context: numba_type(constant.__class__, False))
lower_constant(Floats)(lambda _context, builder, _kind, constant: _outcome(builder, constant)[1])


def select(condition: Any, if_true: Chosen, if_false: Chosen) -> Chosen:
    """The branch of a formula: both sides are worked out, and each lane takes its own."""
    if not isinstance(condition, Traced):
        return if_true if condition else if_false
    builder = condition.builder
    wide = condition.wide or _is_wide(_floats(if_true) + _floats(if_false))
    chosen = (
        Traced(builder, builder.select(condition.value, _operand(builder, a, wide), _operand(builder, b, wide)))
        for a, b in zip(_floats(if_true), _floats(if_false), strict=True)
    )
    return _assemble(type(if_true) if isinstance(if_true, Value) else float, chosen)


@formula
def sqrt(number: float) -> float:
    return _intrinsic("sqrt", number) if isinstance(number, Traced) else number**0.5


@formula
def larger(a: float, b: float) -> float:
    return select(a > b, a, b)


@formula
def smaller(a: float, b: float) -> float:
    return select(a < b, a, b)


@formula
def below(a: float, b: float) -> float:
    """A flag that lanes can hold: 1.0 or 0.0."""
    return select(a < b, 1.0, 0.0)


@formula
def either(flag: float, if_set: Chosen, if_not: Chosen) -> Chosen:
    """`select` for kernels, on a number that is positive or not."""
    return select(flag > 0.0, if_set, if_not)
