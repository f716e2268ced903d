"""The only places where Koma calls numba's compiler."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from ... import kernel_cache

Function = TypeVar("Function", bound=Callable[..., Any])


def _kept_on_disk(part: str, function: Function, **options: Any) -> Function:
    others_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(kernel_cache.folder(part))
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy", **options)(function))
    finally:
        numba.config.CACHE_DIR = others_folder


def array_kernel(function: Function) -> Function:
    """Compiles a geometry routine that takes, allocates and returns numpy arrays."""
    return _kept_on_disk("geometry", function, no_cfunc_wrapper=True)
