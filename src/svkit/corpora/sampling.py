"""Repeatable choices. They depend on the ids and the seed alone, not on the order of lists or on a library."""

import hashlib
from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T")


def shuffled(items: Iterable[T], seed: int) -> list[T]:
    """The `items`, which are names or rows that start with one, in the order of a hash of the name and the `seed`."""

    def rank(item: T) -> bytes:
        return hashlib.sha256(f"{seed} {item[0] if isinstance(item, tuple) else item}".encode()).digest()

    return sorted(items, key=rank)


def in_turns(groups: Iterable[Iterable[T]]) -> list[T]:
    """The first of each of the `groups`, then the second of each, and so on: any start is spread over them all."""
    return [item for turn in zip_longest(*groups) for item in turn if item is not None]
