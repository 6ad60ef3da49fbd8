"""The decorator for compiled inner loops.

numba does not notice when a helper changes in another file, so compiled functions that call each other share a file.
Only those of this package may be called from anywhere.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from xxhash import xxh3_64_hexdigest

from svkit.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])

# The GIL is released, and sums may be reordered: inputs must be finite.
OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
PACKAGE_DIGEST = xxh3_64_hexdigest(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(function: Function) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk."""
    loop = numba.jit(nopython=True, **OPTIONS)(function)
    try:
        loop._cache = _Cache(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        vars(numba.config)["CACHE_DIR"] = os.environ["NUMBA_CACHE_DIR"] = str(_private_cache())
        loop._cache = _Cache(function)
    return cast(Function, loop)


def helper(function: Function) -> Function:
    """Like `compiled`, and quicker to compile, for a `function` that only compiled code calls."""
    return cast(Function, numba.extending.register_jitable(**OPTIONS, forceinline=True)(function))


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first load its whole compiler, and SciPy: 0.25 s that finished code does not need."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(sig, codegen), PACKAGE_DIGEST


def _private_cache() -> Path:
    folder = Path(tempfile.gettempdir(), f"svkit-cache-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():  # the cache holds machine code
        raise UserError(f"{folder} belongs to another user. Set NUMBA_CACHE_DIR to a folder of your own.")
    return folder
