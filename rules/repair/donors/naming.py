"""Puts a donor's function into the student's names, and finds the donors that are most like the student's function."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

from rules.repair.donors.outline import Function, Outline, Statement
from rules.repair.donors.words import Word

NEW_NAME = "tmp"
_ANY_NAME = "$"
_LEAST_LIKENESS = 0.12  # of two functions, or of the ways in which two variables are used
_LARGEST_ALIGNMENT = 120 * 120  # pairs of statements
_SAME_NAME = 0.2  # what the same name adds to either likeness


@dataclass(frozen=True)
class _Habits:
    """A function without its author's names."""

    phrases: frozenset[object]
    uses: dict[str, set[object]]  # the words around each name
    form: str  # equal for two functions that differ only in their names


@lru_cache(maxsize=8192)
def _habits(function: Function) -> _Habits:
    phrases: set[object] = set()
    uses: dict[str, set[object]] = defaultdict(set)
    numbers = {name: number for number, name in enumerate(function.signature)}
    form = []
    for statement in (each for each in function.statements if not each.is_fixed):
        keys = statement.keys
        shape = ("", "", *(_ANY_NAME if key in function.own_names else key for key in keys), "", "")
        phrases.update((shape, *zip(shape[1:], shape[2:], shape[3:], strict=False)))
        for at, key in enumerate(keys, 2):
            if key in function.own_names:
                left, right = shape[at - 2 : at], shape[at + 1 : at + 3]
                uses[key].update(((shape, at), ("left", left), ("right", right), (left[1], right[0])))
        numbered = [numbers.setdefault(key, len(numbers)) if key in function.locals else key for key in keys]
        form.append((numbered, sum(1 for _ in statement.walk())))
    return _Habits(frozenset(phrases), uses, repr(form))


def nearest(function: Function, donors: Iterable[Outline], most: int) -> list[tuple[Function, int]]:
    """Return the donors' functions that are most like one, each with the number of donors that wrote it just so.

    The order in which the donors are given makes no difference.
    """
    ours = _habits(function)
    alike: dict[str, list[tuple[float, Function]]] = defaultdict(list)
    for other in (other for donor in donors for other in donor.functions):
        if len(function.statements) * len(other.statements) > _LARGEST_ALIGNMENT:
            continue
        theirs = _habits(other)
        likeness = _overlap(ours.phrases, theirs.phrases) + _SAME_NAME * (function.name == other.name != "")
        if likeness >= _LEAST_LIKENESS and theirs.form != ours.form:
            alike[theirs.form].append((-likeness, other))
    best = {form: min(found, key=lambda each: (each[0], _spelling(each[1]))) for form, found in alike.items()}
    forms = sorted(best, key=lambda form: (best[form][0], form))
    return [(best[form][1], len(alike[form])) for form in forms[:most]]


def _spelling(function: Function) -> list[tuple[Word, ...]]:
    return [statement.words for statement in (function.root, *function.statements)]


def renamed(donor: Function, function: Function, program: Outline) -> dict[Statement, tuple[Word, ...]]:
    """Return the words of each statement of `donor`, without the names, layout and comments of its author.

    A name becomes the one that `function` uses most alike. If there is none, it becomes a new, neutral name.
    """
    names = dict(zip(donor.signature, function.signature, strict=False))
    ours, theirs = _habits(function).uses, _habits(donor).uses
    # A name that the student never defined is more often a slip of the pen than a variable that lacks its start value.
    undefined = ours.keys() - function.locals - program.defined

    def likeness(old: str, new: str) -> float:
        is_local = new in function.locals or new in undefined
        if old.startswith(".") != new.startswith(".") or (old in donor.locals) != is_local:
            return 0
        return _overlap(theirs[old], ours[new]) * (0.5 if new in undefined else 1) + _SAME_NAME * (old == new)

    pairs = sorted((-likeness(old, new), old, new) for old in theirs for new in ours)
    names |= {name: name for name in theirs if name not in {*donor.locals, *names} and name in program.defined}
    for unlikeness, old, new in pairs:
        if -unlikeness >= _LEAST_LIKENESS and old not in names and new not in names.values():
            names[old] = new
    fresh = _fresh_names(program.used | program.defined | function.locals)
    for old in (old for old in theirs if old not in names):
        is_students_too = old not in donor.locals and old in program.used
        names[old] = old if is_students_too else next(fresh)

    def in_our_names(word: Word) -> Word:
        text = names[word.key].lstrip(".") if word.is_name and word.key in names else word.text
        return Word(text, word.role, word.gap and " ", word.binds)

    return {each: tuple(map(in_our_names, each.words)) for each in donor.statements if not each.is_fixed}


def _fresh_names(taken: frozenset[str]) -> Iterator[str]:
    names = (f"{NEW_NAME}{number if number > 1 else ''}" for number in count(1))
    return (name for name in names if name not in taken and f".{name}" not in taken)


def _overlap(first: frozenset[object] | set[object], second: frozenset[object] | set[object]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)
