"""The two loops that the analyses would otherwise each write out."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def reachable(start: Iterable[T], step: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """These values, then all that steps lead to, nearest first and each once. It goes only as far as it is read."""
    order = list(dict.fromkeys(start))
    seen = set(order)
    for value in order:
        yield value
        for other in step(value):
            if other not in seen:
                seen.add(other)
                order.append(other)


def grouped(values: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """The values by their keys, in the order in which they came."""
    groups: dict[K, list[T]] = {}
    for value in values:
        groups.setdefault(key(value), []).append(value)
    return groups
