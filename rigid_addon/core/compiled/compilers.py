"""numba's compiler, cut to fit: the first compile is a wait that every user has."""

import gc
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from graphlib import TopologicalSorter
from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import ir as numba_ir
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.cpython.builtins import do_minmax
from numba.extending import lower_builtin

# For arrays, closures, literals, `with` and counted references, none of which the engine has.
NEEDLESS_PASSES = (
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NoPythonSupportedFeatureValidation,
    typed_passes.IRLegalization,
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.DeadBranchPrune,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)


_size_of = cache(cpu_target.target_context.get_abi_sizeof)  # numba asks LLVM for each variable, by parsing a module


class _Unfinished(JITCodeLibrary):
    """Code that is only linked into other code. numba would link, optimise and assemble it at every level of calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)  # there is no machine code to hand an environment to


class _Linked(JITCodeLibrary):
    """Code with all the kernels that it reaches."""

    _linking_libraries: list[Any]

    def finalize(self) -> None:
        callees, unseen = {}, list(self._linking_libraries)
        while unseen:
            if (library := unseen.pop()) not in callees:
                callees[library] = library._linking_libraries if isinstance(library, _Unfinished) else []
                unseen += callees[library]
        # Callers first, since the linker leaves out what nothing calls yet.
        self._linking_libraries = list(TopologicalSorter(callees).static_order())[::-1]
        super().finalize()


class _Sealed(_Linked):
    """A task. Nothing else can call its kernels, so LLVM may merge them and change their arguments."""

    _optimize_functions = _Unfinished._optimize_functions

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        # The engine's loops go round a few times, so unrolling them only adds branches to mispredict.
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_interleaving = tuning.loop_vectorization = tuning.slp_vectorization = False
        passes = binding.create_pass_builder(self._codegen._tm, tuning)
        passes.getModulePassManager().run(self._final_module, passes)


def _extreme(beats: Any) -> Any:
    """`min` or `max` of numbers, written in place. numba's own are functions, which are slow to look up and link."""

    def extreme(*_numbers: float) -> None:
        raise TypeError("only kernels can call this")

    def type_call(template: Any, kinds: Any, _keywords: Any) -> Any:
        kinds = [types.unliteral(kind) for kind in kinds]
        return template.context.unify_types(*kinds)(*kinds)

    template = type(f"Extreme_{beats.__name__}", (AbstractTemplate,), {"key": extreme, "generic": type_call})
    infer_global(extreme, types.Function(template))
    lower_builtin(extreme, types.VarArg(types.Any))(
        lambda context, builder, call, values: do_minmax(context, builder, call.args, values, beats)
    )
    return extreme


_STAND_INS = {"min": _extreme(operator.lt), "max": _extreme(operator.gt)}


@register_pass(mutates_CFG=False, analysis_only=False)
class _SwapExtremes(FunctionPass):
    _name = __name__

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(numba_ir.Assign):
                if isinstance(named := assignment.value, numba_ir.Global):
                    named.value = _STAND_INS.get(named.name, named.value)
        return True


_resolve_call = types.BaseFunction.get_call_type


@cache
def _resolved_call(function: Any, context: Any, kinds: tuple[types.Type, ...], _counts_references: bool) -> Any:
    signature = _resolve_call(function, context, kinds, {})
    return signature, function.get_impl_key(signature)


def _recall_call(function: Any, context: Any, kinds: Any, keywords: Any) -> Any:
    """numba tries every template of an operator, numpy's first, each time that it meets one."""
    if keywords:
        return _resolve_call(function, context, kinds, keywords)
    signature, implementation = _resolved_call(function, context, tuple(kinds), ConfigStack().top().nrt)
    function._impl_keys[signature.args] = implementation
    return signature


@contextmanager
def _hurrying() -> Iterator[None]:
    """The collector would go through numba's many objects again and again."""
    resolve, collects = types.BaseFunction.get_call_type, gc.isenabled()
    types.BaseFunction.get_call_type = _recall_call
    gc.disable()
    try:
        yield
    finally:
        types.BaseFunction.get_call_type = resolve
        if collects:
            gc.enable()


class _Compiler(Compiler):
    library: type

    def compile_extra(self, function: Any) -> Any:
        with _hurrying():
            return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        self.state.targetctx.get_abi_sizeof = _size_of
        self.state.library = self.library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _Unfusing(Compiler):
    """Rounds every product in a formula, so that a × a is exactly 0 and a shape is the same on every processor."""

    def define_pipelines(self) -> Any:
        context = self.state.targetctx  # a copy, for this function alone
        post_lowering = context.post_lowering

        def unfuse(module: ir.Module, library: Any) -> None:
            for block in (block for function in module.functions for block in function.blocks):
                for instruction in block.instructions:
                    if instruction.flags == ["contract"]:
                        instruction.flags = []
            post_lowering(module, library)

        context.post_lowering = unfuse
        return super().define_pipelines()


class ForKernels(_Compiler):
    library = _Unfinished

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0] not in NEEDLESS_PASSES]
        pipeline.add_pass_after(_SwapExtremes, untyped_passes.IRProcessing)
        pipeline.finalize()
        return [pipeline]


class ForTasks(ForKernels):
    library = _Sealed


class ForUnfusedKernels(_Unfusing, ForKernels):
    pass


class ForArrayKernels(_Unfusing, _Compiler):
    library = _Linked
