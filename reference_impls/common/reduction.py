"""Ways to make an input smaller, shared by the tasks' generators."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def without_chunks(items: Sequence[T]) -> Iterator[list[T]]:
    """Yield the items without each half, then without each quarter, and so on down to single items. None is empty."""
    size = len(items) // 2
    while size:
        for start in range(0, len(items), size):
            yield [*items[:start], *items[start + size :]]
        size //= 2
