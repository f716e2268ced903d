"""Compiled functions on disk, in place of numba's own cache.

numba numbers a function's files through an index, so two machines that write at once can give one processor's code to
the other. Here a file is named for all that its code depends on, appears whole or not at all, and carries a checksum.
"""

import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from ... import kernel_cache

CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """The cache of one function. A file that is missing or damaged is compiled again, and kept if it can be."""

    def __init__(self, function: Callable[..., Any], part: str) -> None:
        self.name, self.part = f"{function.__module__}.{function.__qualname__}", part

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(code).digest():
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: CompileResult) -> None:
        if result.library.has_dynamic_globals:
            raise TypeError(f"{self.name} holds an address, which would be wrong in another process")
        code = serialize.dumps(result._reduce())
        with suppress(OSError):  # a read-only or full disk only costs the next process a compile
            _write_whole(self._path(signature, result.codegen), hashlib.sha256(code).digest() + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments = [str(kind) for kind in sigutils.normalize_signature(signature)[0]]
        compiler = numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK
        key = repr((self.name, arguments, codegen.magic_tuple(), compiler))
        # Short, since a Windows path ends at 260 characters.
        return kernel_cache.folder(self.part) / f"{hashlib.sha256(key.encode()).hexdigest()[:20]}.nbc"


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(uuid.uuid4().hex)  # tempfile's files could not be read by a farm's other users
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
