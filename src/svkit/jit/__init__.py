"""The decorators for compiled inner loops.

numba does not notice when a helper changes in another file, so compiled functions that call each other share a file.
Only those of this package may be called from anywhere.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from svkit.jit.cache import CacheFolder

Function = TypeVar("Function", bound=Callable[..., Any])

# The GIL is released, and sums may be reordered: inputs must be finite.
OPTIONS: Any = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
OPENING = threading.Lock()


def compiled(function: Function) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk."""
    loop, folder, sealed = cast(Any, None), cast(CacheFolder, None), 0

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal loop, folder, sealed
        with OPENING:
            if loop is None:
                folder = CacheFolder.open(function)
                loop = _cached_in(folder, function)
        result = loop(*arguments)
        if (known := len(loop.overloads)) > sealed:
            sealed = known
            folder.seal()
        return result

    numba.extending.overload(call, jit_options=OPTIONS, strict=False)(lambda *_: function)  # for compiled callers
    return cast(Function, call)


def helper(function: Function) -> Function:
    """Like `compiled`, for a `function` that only compiled code calls, and that neither makes nor returns an array.

    It counts no references to its arrays, which in a short loop would take longer than the arithmetic.
    """
    return cast(Function, numba.extending.register_jitable(**OPTIONS, forceinline=True, _nrt=False)(function))


def _cached_in(folder: CacheFolder, function: Callable[..., Any]) -> Any:
    """The setting is put back, since the user's program may have compiled functions of its own."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder.path)
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    finally:
        config.CACHE_DIR = usual
