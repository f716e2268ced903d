"""The kinds of compiled function that Koma has."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_constant
from numba.core.registry import CPUDispatcher
from numba.extending import models, register_model, typeof_impl

from .cache import KernelCache
from .compilers import ForArrayKernels, ForKernels, ForTasks, ForUnfusedKernels
from .records import BYTES, INTEGER, NARROW, Place

Function = TypeVar("Function", bound=Callable[..., Any])

# What a scene may need of the engine.
ANY_SCENE = "any scene"
RARE_NEEDS = CURVES, PIECES, JOINTS, SHOCKS, NEWCOMERS = "curves", "pieces", "joints", "shocks", "newcomers"

# The engine counts no references, and divides by zero as numpy does.
_ENGINE_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_ENGINE_OPTIONS |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def cached(function: Callable[..., Any], part: str, signature: Any = None, **options: Any) -> Any:
    """numba's `njit`, with the code kept in a part of Koma's cache. Given a signature, it compiles at once."""
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = KernelCache(function, part)
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher


def array_kernel(function: Function) -> Function:
    """Compiles a geometry routine that takes, allocates and returns numpy arrays."""
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, "pipeline_class": ForArrayKernels}
    return cast(Function, cached(function, "geometry", **options))


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # numba would compile one more copy for each constant that is passed.
        return super().get_call_template([types.unliteral(kind) for kind in args], kws)


def _inner(function: Function, compiler: type = ForKernels, **options: Any) -> Function:
    options |= _ENGINE_OPTIONS | {"nopython": True}
    return cast(Function, _Kernel(function, targetoptions=options, pipeline_class=compiler))


def kernel(function: Function) -> Function:
    """A function of the engine, which only other kernels and tasks can call."""
    return _inner(function)


def unfused_kernel(function: Function) -> Function:
    """A kernel for array kernels to call, which rounds as they do."""
    return _inner(function, ForUnfusedKernels)


def inlined_kernel(function: Function) -> Function:
    """A kernel so hot that its arguments must stay in registers."""
    return _inner(function, forceinline=True)


class Task:
    """A kernel that is compiled and cached on its own, and called through its address by `team`.

    It takes the scene, the workspace whose work it is, that of the thread that runs it, and a range of items.
    """

    # numba's convention: it returns a status, and first takes places for a result and an exception.
    pointer_type = ir.FunctionType(ir.IntType(32), [BYTES] * 5 + [INTEGER] * 2).as_pointer()

    def __init__(self, function: Callable[..., Any], need: str = ANY_SCENE) -> None:
        self.function, self.need, self.address = function, need, 0
        self.symbol, self._entry = f"{function.__module__}.{function.__name__}", ctypes.c_int64()
        binding.add_symbol(self.symbol, ctypes.addressof(self._entry))
        _tasks.append(self)

    def compile(self) -> None:
        parameters = [kind for name, kind in self.function.__annotations__.items() if name != "return"]
        signature = types.none(*(Place(kind, NARROW).type for kind in parameters))
        self.compiled = cached(self.function, "engine", signature, pipeline_class=ForTasks, **_ENGINE_OPTIONS)
        (result,) = self.compiled.overloads.values()
        self.address = self._entry.value = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


task = Task
_tasks: list[Task] = []


def task_for(need: str) -> Callable[[Callable[..., Any]], Task]:
    """A task that is compiled only when a scene has this need."""
    return lambda function: Task(function, need)


def compile_tasks(*needs: str, progress: Callable[[float], None] | None = None) -> None:
    wanted = [each for each in _tasks if each.need in needs and not each.address]
    for done, each in enumerate(wanted):
        with global_compiler_lock:  # another Python thread may be here too
            if not each.address:
                each.compile()
        if progress:
            progress((done + 1) / len(wanted))


class TaskAddress(types.Type):
    pass


_TASK_ADDRESS = TaskAddress("TaskAddress")
register_model(TaskAddress)(lambda manager, kind: models.PrimitiveModel(manager, kind, INTEGER))
typeof_impl.register(Task)(lambda _task, _context: _TASK_ADDRESS)


@lower_constant(TaskAddress)
def _address_by_name(_context: Any, builder: ir.IRBuilder, _kind: Any, named: Task) -> ir.Value:
    # The name is that of the task's entry, which is 0 until it has been compiled, in this process.
    declared = cgutils.get_or_insert_function(builder.module, Task.pointer_type.pointee, named.symbol)
    return builder.load(builder.bitcast(declared, INTEGER.as_pointer()))
