"""What a student may be shown of a borrowed repair. It must be a mend of their own work, and never a solution.

A repair is shown only if all of these hold:
- It changes at most `MOST_LINES` lines.
- It holds no text and no long number that could tell whose it was, and no call that the course forbids.
- In each function, it writes less than half of what the donor wrote there.
- In each function, it writes less than the student's own code that the repaired program really needs.

Amounts are counted in words, without punctuation, and without the statements of the handout.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from rules.repair.donors.alignment import Alignment, Change
from rules.repair.donors.drafts import Draft
from rules.repair.donors.outline import Function, Outline, Statement, outline
from rules.repair.donors.words import Word, differences
from rules.repair.donors.writing import arranged, written

MOST_LINES = 3
_SAYS_NOTHING = frozenset(("return", *"()[]{},:;.'\""))
_ESCAPE_OR_FORMAT = re.compile(r"\\.|%[-+#\d.]*[a-zA-Z]{1,3}")
_TELLING = re.compile(r"[^\W\d_]{2,}|\d{5,}")
_ROUND_NUMBER = 2  # different digits, as in 1000000 or 99999


class Disclosure:
    """`public` is all the text that the student has anyway: their program, and the public cases with their answers."""

    def __init__(self, public: Iterable[str], starter: Iterable[Outline], forbidden: Iterable[str]) -> None:
        self._forbidden = {name.rpartition(".")[2] for name in forbidden}
        self._public = {piece for text in public for piece in _TELLING.findall(_ESCAPE_OR_FORMAT.sub(" ", text))}
        functions = (function for program in starter for function in program.functions)
        self._handed_out = {statement.keys for function in functions for statement in function.statements}

    def may_lend(self, change: Change) -> bool:
        """Names have been replaced already, so only a string or a number could still name a person."""
        if any(word.is_name and word.text in self._forbidden - self._public for word in change.words):
            return False
        literals = (_ESCAPE_OR_FORMAT.sub(" ", word.text) for word in change.words if word.role == "literal")
        pieces = (piece for text in literals for piece in _TELLING.findall(text))
        return all(each in self._public or (each.isdigit() and len(set(each)) <= _ROUND_NUMBER) for each in pieces)

    def allows(self, draft: Draft, works: Callable[[Draft], bool]) -> bool:
        """`works` says whether another draft does as well as this one."""
        if draft.size > MOST_LINES or not all(self.may_lend(change) for step in draft.steps for change in step.changes):
            return False
        for step in draft.steps:
            assert step.alignment
            before = _namesake(step.alignment.function, step.base, outline(draft.original, draft.language))
            after = _namesake(step.alignment.function, step.base, draft.outline)
            if before is None or after is None:
                return False
            own = self._own_words(before, after)
            lent = sum(self._count(statement) - own[statement] for statement in after.statements)
            if lent and 2 * lent >= sum(map(self._count, step.alignment.donor.statements)):
                return False
            if lent and not self._needs_more_than(lent, draft, after, own, works):
                return False
        return True

    def _count(self, statement: Statement) -> int:
        return 0 if statement.is_fixed or statement.keys in self._handed_out else _amount(statement.words)

    def _own_words(self, before: Function, after: Function) -> dict[Statement, int]:
        """Count, for each statement of the repaired function, the words that the student had written."""
        alignment = Alignment(after, before, {each: each.words for each in before.statements if not each.is_fixed})
        written_before = {statement.keys for statement in before.statements}
        own = {}
        for new, old in ((new, old) for new, old in alignment.rows if new):
            runs = differences(old.words if old else (), new.words)
            lent = 0 if new.keys in written_before else sum(_amount(new.words[theirs]) for _, theirs in runs)
            own[new] = max(self._count(new) - lent, 0)
        return own

    def _needs_more_than(
        self, lent: int, draft: Draft, function: Function, own: dict[Statement, int], works: Callable[[Draft], bool]
    ) -> bool:
        """Delete the student's statements, the last first, and count those without which the program fails.

        One borrowed line can do the whole job, and leave a long attempt standing idle around it.
        """
        alone = Alignment(function, function, {})
        deletions = {change.meaning[0]: change for change in alone.changes}
        deleted: list[Change] = []

        def needed(statements: Sequence[Statement]) -> Iterator[int]:
            for statement in reversed([each for each in statements if not each.is_fixed]):
                whole = [each for each in (statement, *statement.walk()) if not each.is_fixed]
                if all(own[each] == self._count(each) for each in whole):
                    more = [deletions[each] for each in whole]
                    text = written(arranged(alone, [*deleted, *more]), function, draft.language)
                    if works(Draft({**draft.sources, function.path: text}, draft.language, original=draft.original)):
                        deleted.extend(more)
                        continue
                yield own[statement]
                yield from needed(statement.body or ())

        return any(total > lent for total in accumulate(needed(function.root.body or ())))


def _amount(words: Sequence[Word]) -> int:
    return sum(word.text not in _SAYS_NOTHING for word in words)


def _namesake(function: Function, holder: Draft | None, other: Outline) -> Function | None:
    """Return the same function in another draft. Overloads have one name, and are told apart by their order."""
    assert holder

    def alike(program: Outline) -> list[Function]:
        return [
            each for each in program.functions if (each.path, each.root.keys) == (function.path, function.root.keys)
        ]

    ours, theirs = alike(holder.outline), alike(other)
    texts = [each.before for each in ours]
    return theirs[texts.index(function.before)] if len(ours) == len(theirs) else None
