"""What a thread does while it waits for another."""

import ctypes
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .decorators import kernel

PAUSES = 1000  # some tens of microseconds, which outlasts most waits between threads that each have a core

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("koma_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)
_yield = types.ExternalFunction("koma_yield", types.int32())


@intrinsic
def _pause(_typing: Any) -> Any:
    """Idles the core for a moment. Arm's own hint for this does nothing on most cores, so a barrier stands in."""

    def emit(_context: Any, builder: ir.IRBuilder, _call: Any, _values: Any) -> None:
        is_x86 = builder.module.triple.startswith("x86")
        name, arguments = ("llvm.x86.sse2.pause", []) if is_x86 else ("llvm.aarch64.isb", [ir.IntType(32)(15)])
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return types.none(), emit


@kernel
def wait(turns_waited: int) -> None:
    """Pauses at first, and then offers the core to other threads: the awaited one may be without a core."""
    if turns_waited < PAUSES:
        _pause()
    else:
        _yield()
