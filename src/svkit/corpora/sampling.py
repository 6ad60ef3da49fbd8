"""Repeatable choices. They depend on the ids and the seed alone, not on the order of lists or on a library."""

import hashlib
from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T")


def shuffled(items: Iterable[T], seed: int) -> list[T]:
    """Names, or rows that start with a name, in the order of that name's hash."""

    def rank(item: T) -> bytes:
        return hashlib.sha256(f"{seed} {item[0] if isinstance(item, tuple) else item}".encode()).digest()

    return sorted(items, key=rank)


def in_turns(groups: Iterable[Iterable[T]]) -> list[T]:
    """The first of each group, then the second of each, and so on: any start of it is spread over the groups."""
    return [item for turn in zip_longest(*groups) for item in turn if item is not None]
