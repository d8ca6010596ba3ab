"""Where two files match, line by line."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from rules.similarity.features import features_of
from rules.similarity.sources import SourceFile
from rules.similarity.statements import Statement, parse

_NO_CODE = re.compile(r"\s*(#|//|/\*|$)")
_GAP = 4  # statements that may lie between two matched ones of one passage
_FEWEST_STATEMENTS = 3
_MOST_REPEATS = 8  # a feature that one file repeats more often says nothing about place


@dataclass
class Passage:
    """The numbers of the lines that match in each of two files."""

    first: set[int] = field(default_factory=set)
    second: set[int] = field(default_factory=set)


def passages(first: SourceFile, second: SourceFile, shared: Mapping[int, float]) -> list[Passage]:
    """Return the matching passages in the first file's order. `shared` weighs the features that count."""
    (left, left_places), (right, right_places) = _places(first, shared), _places(second, shared)
    votes: dict[tuple[int, int], float] = defaultdict(float)
    for feature, places in left_places.items():
        others = right_places[feature]
        if max(len(places), len(others)) <= _MOST_REPEATS:
            for here in places:
                for there in others:
                    votes[here, there] += shared[feature] / max(len(places), len(others))
    first_text, second_text = first.text.split("\n"), second.text.split("\n")
    result = []
    for run in _runs(_partners(votes, left, right)):
        if len(run) >= _FEWEST_STATEMENTS:
            passage = Passage()
            for here, there in run:
                passage.first.update(_lines(left[here], first_text))
                passage.second.update(_lines(right[there], second_text))
            result.append(passage)
    return result


def _lines(statement: Statement, text: list[str]) -> list[int]:
    """Return a statement's lines, without the blank lines and comments between its head and its body."""
    later = range(statement.first_line + 1, min(statement.last_line, len(text)) + 1)
    return [statement.first_line, *(line for line in later if not _NO_CODE.match(text[line - 1]))]


def _places(source: SourceFile, shared: Mapping[int, float]) -> tuple[list[Statement], dict[int, list[int]]]:
    """Return a file's statements, and for each shared feature the statements that have it."""
    parsed = parse(source)
    places: dict[int, list[int]] = defaultdict(list)
    features, numbers = features_of(parsed.statements)
    for feature, number in sorted(set(zip(features.tolist(), numbers.tolist(), strict=True))):
        if feature in shared:
            places[feature].append(number)
    return parsed.statements, places


def _partners(votes: Mapping[tuple[int, int], float], left: list[Statement], right: list[Statement]) -> dict[int, int]:
    """Pair statements of the same shape one to one. A pair gains from the votes of the pairs just before and after."""
    support = Counter[tuple[int, int]]()
    for (here, there), weight in votes.items():
        if left[here].words == right[there].words:
            around = sum(votes.get((here + step, there + step), 0) for step in (-2, -1, 1, 2))
            support[here, there] = round(1000 * (weight + around / 2))
    partners: dict[int, int] = {}
    taken = set()
    for here, there in sorted(support, key=lambda pair: (-support[pair], pair)):
        if here not in partners and there not in taken:
            partners[here] = there
            taken.add(there)
    return partners


def _runs(partners: Mapping[int, int]) -> list[list[tuple[int, int]]]:
    """Gather the pairs that lie close together in both files."""
    runs: list[list[tuple[int, int]]] = []
    for here, there in sorted(partners.items()):
        for run in reversed(runs[-_GAP:]):
            if any(here - a <= _GAP and abs(there - b) <= _GAP for a, b in run[-_GAP:]):
                run.append((here, there))
                break
        else:
            runs.append([(here, there)])
    return runs
