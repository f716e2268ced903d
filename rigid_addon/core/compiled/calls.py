"""Calling a task by its address, and carrying what it raises between threads and out to Python.

An exception travels as the address of numba's description of it, which is a constant in the compiled code.
"""

import ctypes
import pickle
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import callconv, cgutils
from numba.extending import intrinsic

from .decorators import Task
from .records import BYTES, INTEGER

NO_EXCEPTION = 0


@intrinsic
def call_by_address(_typing: Any, _task: Any, _scene: Any, _owner: Any, _own: Any, _first: Any, _last: Any) -> Any:
    """Calls a task, all by addresses, and returns its exception."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> ir.Value:
        result, exception = (cgutils.alloca_once(builder, INTEGER) for _ in range(2))
        outputs = [builder.bitcast(output, BYTES) for output in (result, exception)]
        pointers = [builder.inttoptr(value, BYTES) for value in values[1:4]]
        status = builder.call(builder.inttoptr(values[0], Task.pointer_type), [*outputs, *pointers, *values[4:]])
        raised = builder.icmp_signed(">=", status, callconv.RETCODE_USEREXC)
        return builder.select(raised, builder.load(exception), INTEGER(NO_EXCEPTION))

    return types.int64(*[types.int64] * 6), emit


@intrinsic
def pass_on(_typing: Any, _exception: Any) -> Any:
    """Raises an exception, if there is one, from the kernel that calls this."""

    def emit(context: Any, builder: ir.IRBuilder, _call: Any, values: Any) -> None:
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", values[0], INTEGER(NO_EXCEPTION))):
            output = context.call_conv._get_excinfo_argument(builder.function)
            builder.store(builder.inttoptr(values[0], callconv.excinfo_ptr_t), output)
            builder.ret(callconv.RETCODE_USEREXC)

    return types.none(types.int64), emit


_TaskFunction = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 7)


def call_from_python(work: Task, scene: int, workspace: int) -> int:
    """Like `call_by_address`, with no items. Other Python threads run meanwhile."""
    result, exception = ctypes.c_int64(), ctypes.c_int64()
    status = _TaskFunction(work.address)(
        ctypes.byref(result), ctypes.byref(exception), scene, workspace, workspace, 0, 0
    )
    return exception.value if status >= callconv.FIRST_USEREXC else NO_EXCEPTION


class _Description(ctypes.Structure):
    _fields_ = [("pickled", ctypes.c_void_p), ("length", ctypes.c_int32)]


def python_exception(exception: int) -> BaseException:
    description = _Description.from_address(exception)
    kind, arguments, place = pickle.loads(ctypes.string_at(description.pickled, description.length))
    error: BaseException = kind(*arguments)
    if place:
        error.add_note("Raised in the kernel {}, at {}:{}".format(*place))
    return error
