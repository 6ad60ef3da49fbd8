"""The decorator for compiled inner loops.

numba does not notice when a helper changes in another file, so compiled functions that call each other share a file.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite.ir import FunctionType, IntType, VoidType
from numba.extending import intrinsic

from svkit.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile once and cache. The GIL is released, and sums may be reordered: inputs must be finite."""
    jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
    try:
        return cast(Function, jit(function))
    except RuntimeError:  # neither the install nor the home folder is writable
        vars(numba.config)["CACHE_DIR"] = os.environ["NUMBA_CACHE_DIR"] = str(_private_cache())
        return cast(Function, jit(function))


kernel = compiled  # the old name


def _maximum(context: Any, a: Any, b: Any) -> Any:
    """The larger of two floats, in compiled code. A running `max` does not vectorise; this does."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        function = builder.module.declare_intrinsic("llvm.maxnum", [kind], FunctionType(kind, [kind, kind]))
        return builder.call(function, values, fastmath=("fast",))

    return a(a, a), generate


def _prefetch(context: Any, array: Any, position: Any) -> Any:
    """Start to load a flat position of an array into the cache, in compiled code. One beyond the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, flag = context.make_array(array)(context, builder, values[0]).data, IntType(32)
        address = builder.bitcast(builder.gep(start, [values[1]]), IntType(8).as_pointer())
        kind = FunctionType(VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, flag(0), flag(2), flag(1)])  # to read, soon, as data
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate


maximum: Callable[[Any, Any], Any] = cast(Any, intrinsic(_maximum))
prefetch: Callable[[np.ndarray, int], None] = cast(Any, intrinsic(_prefetch))


def _private_cache() -> Path:
    folder = Path(tempfile.gettempdir(), f"svkit-cache-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():  # the cache holds machine code
        raise UserError(f"{folder} belongs to another user. Set NUMBA_CACHE_DIR to a folder of your own.")
    return folder
