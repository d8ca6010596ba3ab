"""The course file's `compare` table, and the comparison of two texts that it asks for."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest
from typing import Any, ClassVar, Literal

from reference_impls.common.lines import number

STREAM = "-"  # as an input's name it is standard input, and as an output's, standard output
_CELL = re.compile(r"\s*[,;]\s*|\s+")
# A number inside a cell, as in `mean=1.33` or `[33%`. Digits in a name (`x1`) or in a version (`1.2.3`) are text.
_NUMBER = re.compile(r"(?<![A-Za-z0-9_.])([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?!\.?[0-9])")


@dataclass(frozen=True)
class Difference:
    """The first place where two texts part. `line` is None if order does not count, and a text None if it has ended."""

    line: int | None
    expected: str | None
    actual: str | None


@dataclass(frozen=True)
class Comparison:
    """Trailing blanks and blank lines at the end count only where `trim` is False. Line ends never do."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}

    kind: Literal["exact", "unordered-lines", "table", "metric", "command"] = "exact"
    tolerance: float = 0  # table: the largest accepted difference between two numbers
    pattern: str = ""  # metric: a regular expression whose first group is the number
    threshold: float = 0
    higher_is_better: bool = True
    run: tuple[str, ...] = ()  # command: the checker
    trim: bool = True

    def __post_init__(self) -> None:
        try:
            groups = re.compile(self.pattern).groups
        except re.error as error:
            raise ValueError(f"pattern 정규식이 틀렸다 ({error})") from error
        if self.kind == "metric" and not groups:
            raise ValueError("metric 비교에는 숫자를 괄호로 묶은 pattern 정규식이 필요하다")
        if (self.kind == "command") != bool(self.run):
            raise ValueError('run 명령과 kind = "command" 값은 함께 적어야 한다')

    def mismatches(self, got: str, expected: str) -> tuple[int, int]:
        """Return how many lines differ, out of how many."""
        ours, theirs = self._lines(got), self._lines(expected)
        total = max(len(ours), len(theirs))
        if self.kind == "unordered-lines":
            return total - (Counter(ours) & Counter(theirs)).total(), total
        return sum(not self._same(first, second) for first, second in zip_longest(ours, theirs)), total

    def first_difference(self, got: str, expected: str) -> Difference | None:
        ours, theirs = self._lines(got), self._lines(expected)
        if self.kind == "unordered-lines":
            missing, extra = Counter(theirs) - Counter(ours), Counter(ours) - Counter(theirs)
            return Difference(None, next(iter(missing), None), next(iter(extra), None)) if missing or extra else None
        for line, (actual, wanted) in enumerate(zip_longest(ours, theirs), 1):
            if not self._same(actual, wanted):
                return Difference(line, wanted, actual)
        return None

    def value(self, text: str) -> float | None:
        """Return the last number that the pattern picks out."""
        matches = list(re.finditer(self.pattern, text))
        return number(matches[-1][1] or "") if matches else None

    def reaches(self, value: float) -> bool:
        return value >= self.threshold if self.higher_is_better else value <= self.threshold

    def _same(self, first: str | None, second: str | None) -> bool:
        if self.kind != "table" or first is None or second is None:
            return first == second
        cells = zip_longest(_CELL.split(first.strip()), _CELL.split(second.strip()), fillvalue="")
        return all(ours == theirs or self._same_cell(ours, theirs) for ours, theirs in cells)

    def _same_cell(self, first: str, second: str) -> bool:
        """The text around the numbers must be the very same. Splitting puts the numbers at the odd places."""
        ours, theirs = _NUMBER.split(first), _NUMBER.split(second)
        return ours[::2] == theirs[::2] and all(map(self._close, ours[1::2], theirs[1::2]))

    def _close(self, first: str, second: str) -> bool:
        """Whole numbers are compared exactly, since a float has only 15 digits."""
        if first.lstrip("+-").isdigit() and second.lstrip("+-").isdigit():
            return abs(Decimal(first) - Decimal(second)) <= self.tolerance
        ours, theirs = number(first), number(second)
        if ours is None or theirs is None:
            return first == second
        return abs(ours - theirs) <= self.tolerance * (1 + 1e-9)

    def _lines(self, text: str) -> list[str]:
        if not self.trim:
            return text.replace("\r\n", "\n").split("\n")
        return [line.rstrip() for line in text.rstrip().splitlines()]
