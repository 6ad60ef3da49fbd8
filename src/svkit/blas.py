"""One BLAS thread while svkit computes inside a user's program, as in `svk`: our own threads do the work."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any


class OneThread:
    """The limit is the whole process's, so the first caller sets it and the last one lifts it."""

    def __init__(self) -> None:
        self._lock, self._callers, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._callers and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._limit.close()


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (the compiled loops use its BLAS, which must be loaded to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


one_blas_thread = OneThread()
