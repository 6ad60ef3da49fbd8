"""Settings of the whole process. `svk` makes them, and a user's program that imports svkit keeps its own."""

import atexit
import ctypes
import gc
import os
import sys
from importlib import import_module
from types import ModuleType

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # of glibc's mallopt
LARGE_BYTES = 1 << 25


def tune_process() -> None:
    """This must come before NumPy is imported."""
    # Our own threads do the work. With one thread each, BLAS also sums in the same order on every run.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    # Importing and unloading numba makes millions of objects and little garbage; searching them costs 0.2 s.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # A thread that returns from a short loop waits this long for one that runs Python.
    sys.setswitchinterval(0.0005)
    # Until its limits have crept up to these, glibc hands freed arrays back, and the next ones fault on every page.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)
        mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BYTES)
    # numba imports this only to see that it is there, which takes a sixth of a small stage's time.
    _import_on_use("scipy.linalg.cython_blas")


def _import_on_use(name: str) -> None:
    """As importlib's LazyLoader, which would import the packages above the module at once."""

    def attribute(key: str) -> object:
        if key in ("__file__", "__path__"):  # what tools ask of every module
            raise AttributeError(key)
        if sys.modules.get(name) is stand_in:
            sys.modules.pop(name, None)
        return getattr(import_module(name), key)

    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = attribute
    sys.modules.setdefault(name, stand_in)
