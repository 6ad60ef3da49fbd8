"""Work on a bundle's archive that need not be done again for each speaker, such as the Gram matrix of negatives."""

import threading
from collections.abc import Callable, Hashable
from typing import TypeVar

from svkit.io.archive import Archive

T = TypeVar("T")


def remembered(archive: Archive, key: Hashable, make: Callable[[], T]) -> T:
    """What `make` returns. For an `archive` in memory it is made once for each `key`, and lives as long as that.

    The key must hold all else that the result depends on. Threads share the result, so nobody may change it.
    """
    if archive.memory is None:
        return make()
    lock, made = vars(archive.memory).setdefault("remembered", (threading.Lock(), {}))
    with lock:
        if key not in made:
            made[key] = make()
        result: T = made[key]
        return result
