"""Lays a donor's statements beside the student's, and lists the changes that lead from one to the other.

Any subset of the changes describes a function. The empty one describes the student's, and the whole one the donor's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

from rules.repair.donors.outline import Function, Statement
from rules.repair.donors.words import Word, differences, rewritten

Words = tuple[Word, ...]
Pair = tuple[Statement | None, Statement | None]  # the student's and the donor's


@dataclass(frozen=True)
class Change:
    """Two changes are equal if they do the same to the student's function, whichever donor they came from."""

    action: Literal["rewrite", "insert", "delete", "move"]
    meaning: tuple[object, ...]
    row: int = field(compare=False)  # its place in `Alignment.rows`
    words: Words = field(default=(), compare=False)  # what the statement then says


@dataclass(eq=False)
class Alignment:
    """`rows` hold the statements of both functions in one order. `words` are the donor's, in the student's names."""

    function: Function
    donor: Function
    words: Mapping[Statement, Words]

    @cached_property
    def rows(self) -> list[Pair]:
        ours, theirs = self.function.statements, list(self.words)
        rows: list[Pair] = []
        matched = self._matches(ours, theirs)
        kept = {self.function.root, self.donor.root, *(ours[i] for i, _ in matched), *(theirs[j] for _, j in matched)}
        left = right = 0
        for i, j in (*matched, (len(ours), len(theirs))):
            rows += self._between(ours[left:i], theirs[right:j], kept, rows)
            rows += [(ours[i], theirs[j])] if i < len(ours) else []
            left, right = i + 1, j + 1
        return rows

    @cached_property
    def ancestors(self) -> list[tuple[list[int], list[int]]]:
        """For each row, the rows that hold it, innermost first: in the student's function, and in the donor's."""
        places = {statement: row for row, pair in enumerate(self.rows) for statement in pair if statement}
        return [
            (
                [places[outer] for outer in _outer(ours, self.function)],
                [places[outer] for outer in _outer(theirs, self.donor)],
            )
            for ours, theirs in self.rows
        ]

    @cached_property
    def changes(self) -> list[Change]:
        changes = []
        for row, (ours, theirs) in enumerate(self.rows):
            words = self.words[theirs] if theirs else ()
            keys = tuple(word.key for word in words)
            if ours is None:
                following = next((other for other, _ in self.rows[row:] if other), None)
                held = [other for at, (other, _) in enumerate(self.rows) if other and row in self.ancestors[at][1]]
                changes.append(Change("insert", (following, self._home(row, 1), keys, *held), row, words))
            elif theirs is None and not ours.is_fixed:
                changes.append(Change("delete", (ours,), row))
            elif theirs:
                if keys != ours.keys:
                    words = rewritten(ours.words, words, differences(ours.words, words))
                    changes.append(Change("rewrite", (ours, keys), row, words))
                if self._home(row, 0) is not self._home(row, 1):
                    changes.append(Change("move", (ours, self._home(row, 1)), row))
        return changes

    def _home(self, row: int, side: int) -> Statement | None:
        """Return the innermost statement that both functions have, and that holds a row on one side."""
        return next((self.rows[outer][0] for outer in self.ancestors[row][side] if all(self.rows[outer])), None)

    def _matches(self, ours: Sequence[Statement], theirs: Sequence[Statement]) -> list[tuple[int, int]]:
        """Return the pairs, in order, whose likenesses have the highest sum."""
        mine = [_traits(each, each.keys, self.function) for each in ours]
        other = [_traits(each, tuple(word.key for word in self.words[each]), self.donor) for each in theirs]
        best = [[0.0] * (len(theirs) + 1) for _ in range(len(ours) + 1)]
        for i in reversed(range(len(ours))):
            here, below = best[i], best[i + 1]
            for j in reversed(range(len(theirs))):
                here[j] = max(below[j], here[j + 1], below[j + 1] + _likeness(mine[i], other[j]))
        pairs, i, j = [], 0, 0
        while i < len(ours) and j < len(theirs):
            if best[i][j] == best[i + 1][j + 1] + _likeness(mine[i], other[j]):
                pairs.append((i, j))
                i, j = i + 1, j + 1
            elif best[i][j] == best[i + 1][j]:
                i += 1
            else:
                j += 1
        return pairs

    def _between(
        self, ours: list[Statement], theirs: list[Statement], kept: set[Statement], rows: list[Pair]
    ) -> Iterator[Pair]:
        """Merge the statements that have no partner. Those that lie in a deeper shared block come first."""

        def depth(statement: Statement, function: Function) -> int:
            return sum(outer in kept for outer in _outer(statement, function))

        is_at_start = not rows or rows[-1][0] is None or rows[-1][0].body is not None
        while ours and theirs:
            lead = depth(ours[0], self.function) - depth(theirs[0], self.donor)
            # What a donor has at the start of a block guards or prepares the rest. Elsewhere it finishes the work.
            if lead > 0 or ours[0].is_fixed or (lead == 0 and not is_at_start):
                yield ours.pop(0), None
            else:
                yield None, theirs.pop(0)
        yield from ((statement, None) for statement in ours)
        yield from ((None, statement) for statement in theirs)


def _outer(statement: Statement | None, function: Function) -> Iterator[Statement]:
    while statement and (statement := function.parents[statement]) is not function.root:
        yield statement


@dataclass(frozen=True)
class _Traits:
    keys: tuple[str, ...]
    phrases: frozenset[object]
    sort: tuple[bool, bool]  # only statements of one sort can be partners
    nesting: tuple[tuple[str, ...], ...]  # the first word of each statement around it, innermost first


def _traits(statement: Statement, keys: tuple[str, ...], function: Function) -> _Traits:
    nesting = tuple(outer.keys[:1] for outer in _outer(statement, function))
    return _Traits(keys, _phrases(keys), (statement.body is None, statement.is_fixed), nesting)


@lru_cache(maxsize=4096)
def _phrases(keys: tuple[str, ...]) -> frozenset[object]:
    return frozenset((*keys, *zip(("", *keys), keys, strict=False)))


def _likeness(ours: _Traits, theirs: _Traits) -> float:
    """The words count most, and the nesting tells equal statements apart. Below zero, the two are never partners."""
    if ours.sort != theirs.sort:
        return -1
    shared = 2 * len(ours.phrases & theirs.phrases) / (len(ours.phrases) + len(theirs.phrases) or 1)
    nested_alike = (ours.nesting[:1] == theirs.nesting[:1]) + (len(ours.nesting) == len(theirs.nesting))
    return shared + shared**2 + (nested_alike - 1) / 4
