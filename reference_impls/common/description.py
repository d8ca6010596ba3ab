"""What the wrong rows of an output have in common, shared by the tasks' descriptions."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
_CHANCE = 0.1  # a trait is told only if so many rows, drawn at random, would all have it less often than this


class Boundary(str):
    """A trait that puts a row on an edge of the task. It is told even where every row has it, as on a shrunk input."""


def shared_traits(
    noun: str, wrong: Collection[T], population: Collection[T], traits: Callable[[T], Iterable[str]]
) -> list[str]:
    """Return a Korean sentence for each of the two rarest traits that all the wrong rows have.

    `population` holds the wrong rows too. `traits` gives a row's traits as predicates, such as "경계점이다".
    """
    if not wrong:
        return []
    common = set.intersection(*(set(traits(row)) for row in wrong))
    having = Counter(trait for row in population for trait in common.intersection(traits(row)))
    rare = {trait for trait in common if (having[trait] / len(population)) ** len(wrong) < _CHANCE}
    telling = [trait for trait in common if trait in rare or isinstance(trait, Boundary)]
    subject = f"{noun} {len(wrong):,}개는 모두" if len(wrong) > 1 else f"{noun} 1개는"
    rarest = sorted(telling, key=lambda trait: (not isinstance(trait, Boundary), having[trait], trait))
    return [f"{opening} {trait}." for opening, trait in zip((subject, "또"), rarest, strict=False)]


def position_traits(row: int, count: int, file: str) -> Iterator[str]:
    """Yield the traits that a row has for its place in a file."""
    if row == 0:
        yield f"{file}의 첫 행이다"
    if row == count - 1:
        yield f"{file}의 마지막 행이다"
