"""Finding where in a history a behaviour changed, when some commits cannot tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Boundary(Generic[T]):
    """The first item that shows the behaviour, and the last before it that does not.

    `last_good` is None if it was there from the start. `untested` lie between the two and could not tell: unless
    there are none, any of them may be the real culprit.
    """

    last_good: T | None
    first_bad: T
    untested: tuple[T, ...] = ()


def bisect(items: Sequence[T], is_bad: Callable[[T], bool | None]) -> Boundary[T]:
    """Search items, oldest first, of which the last is known to be bad. `is_bad` gives None for one that cannot tell.

    It steps back from the end in growing strides before halving, so it finds the most recent change, and stays away
    from early commits, which seldom run.
    """
    good, bad, stride = -1, len(items) - 1, 1
    open_indices = list(range(bad))
    while open_indices:
        index = open_indices.pop(max(len(open_indices) - stride, 0) if good < 0 else len(open_indices) // 2)
        verdict = is_bad(items[index])
        if verdict:
            bad, stride = index, stride * 2
        elif verdict is not None:
            good = index
        open_indices = [other for other in open_indices if good < other < bad]
    return Boundary(items[good] if good >= 0 else None, items[bad], tuple(items[good + 1 : bad]))
