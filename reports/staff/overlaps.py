"""What the similarity pass leaves for the class's overview, which is rewritten without comparing any code."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Overlap:
    """Code that `students` share with each other, or with `others` outside the class. Identical files have no score."""

    students: list[str]
    others: list[str]
    path: str  # in the first student's submission
    score: float | None
    anchor: str  # in the similarity page


def among(overlaps: Iterable[Overlap], names: Collection[str]) -> list[Overlap]:
    """Return the overlaps without the students who have since left the class."""
    kept = (Overlap([n for n in o.students if n in names], o.others, o.path, o.score, o.anchor) for o in overlaps)
    return [overlap for overlap in kept if overlap.students and len(overlap.students) + len(overlap.others) > 1]
