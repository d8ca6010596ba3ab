"""Pairs of submissions, scored by their closest files and judged against what is usual in the class.

A submission is also held against each built-in reference implementation, by how much of that it holds.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rules.similarity.features import Hashes, Numbers, Profile
from rules.similarity.index import LEAST_WEIGHT, Floats, Index
from rules.similarity.sources import Language

# A pair is worth a look when it lies this many deviations, and at least this margin, above what is usual.
_DEVIATIONS, _MARGIN = 6, 0.2
HIGHEST_LINE = 0.7  # holds even in a class so full of close pairs that they are usual
# A class too small to have a distribution gets this line.
SMALL_CLASS, SMALL_CLASS_LINE = 8, 0.45
_NEIGHBOUR = 3  # a submission's third closest is taken as chance, so that pairs and threes do not raise the line
_STRING_SHARE = 0.02


@dataclass(frozen=True)
class Norm:
    """What is usual among the submissions in one language. `usual` is None where they are too few to tell."""

    language: Language
    submissions: int
    usual: float | None
    line: float


@dataclass(frozen=True)
class Match:
    """Two files of different submissions."""

    first: Profile
    second: Profile
    score: float
    norm: Norm

    @property
    def stands_out(self) -> bool:
        return self.score >= self.norm.line


@dataclass(frozen=True)
class Pair:
    """Two submissions by their numbers, the lower first. `matches` has their closest files, best first."""

    first: int
    second: int
    score: float
    matches: tuple[Match, ...]

    @property
    def stands_out(self) -> bool:
        return any(match.stands_out for match in self.matches)


class Ranking:
    """Compares each of the first `class_size` submissions with all the others. The rest are the archive."""

    def __init__(self, submissions: Sequence[Sequence[Profile]], class_size: int, starter: Sequence[Profile]) -> None:
        self._submissions = submissions
        self._class_size = class_size
        self._starter_strings = frozenset(text for file in starter for text in file.strings)
        by_language: dict[Language, list[tuple[int, Profile]]] = defaultdict(list)
        for owner, files in enumerate(submissions):
            for file in files:
                if len(file.features):
                    by_language[file.source.language].append((owner, file))
        self.indexes = {
            language: Index([file for _, file in held], [owner for owner, _ in held], class_size, starter)
            for language, held in sorted(by_language.items())
            if held[0][0] < class_size
        }
        self.norms: dict[Language, Norm] = {}
        self._close: dict[Language, list[tuple[Numbers, Numbers, Floats]]] = defaultdict(list)
        for language in self.indexes:
            self._scan(language)

    def pairs(self, every: bool = False) -> list[Pair]:
        """Return the pairs that stand out, or every pair, best first."""
        found: dict[tuple[int, int], list[Match]] = defaultdict(list)
        for language in self.indexes:
            for owners, match in self._matches(language, every):
                found[owners].append(match)
        keys = list(found)
        if every:
            keys = [(a, b) for a in range(self._class_size) for b in range(a + 1, len(self._submissions))]
        strings = [
            frozenset(text for file in files for text in file.strings) - self._starter_strings
            for files in self._submissions
        ]
        pairs = [_pair(a, b, found[a, b], _overlap(strings[a], strings[b])) for a, b in keys]
        return sorted(pairs, key=lambda pair: (-pair.score, pair.first, pair.second))

    def _matches(self, language: Language, every: bool) -> Iterator[tuple[tuple[int, int], Match]]:
        index, norm = self.indexes[language], self.norms[language]
        owners = index.owners.tolist()
        compared = map(index.compare, self._students(language)) if every else self._close[language]
        for own, others, scores in compared:
            kept = (others > own) & (scores >= (0 if every else norm.line))
            for row, other, score in zip(own[kept].tolist(), others[kept].tolist(), scores[kept].tolist(), strict=True):
                first, second = index.files[row], index.files[other]
                # What much of the class has weighs little, but files that stand out and are the same score in full.
                is_same = score >= norm.line and first.source.text == second.source.text
                yield (owners[row], owners[other]), Match(first, second, 1.0 if is_same else score, norm)

    def _students(self, language: Language) -> list[int]:
        return [owner for owner in np.unique(self.indexes[language].owners).tolist() if owner < self._class_size]

    def _scan(self, language: Language) -> None:
        """Keep the files that might stand out, and find how close a submission's neighbours usually are."""
        index, chance = self.indexes[language], []
        for owner in self._students(language):
            own, others, scores = index.compare(owner)
            close = scores >= _MARGIN
            self._close[language].append((own[close], others[close], scores[close]))
            best = np.zeros(len(self._submissions) + _NEIGHBOUR)
            np.maximum.at(best, index.owners[others], scores)
            chance.append(np.partition(best, -_NEIGHBOUR)[-_NEIGHBOUR])
        self.norms[language] = _norm(language, len(np.unique(index.owners)), np.array(chance))


def _norm(language: Language, submissions: int, chance: Floats) -> Norm:
    if submissions < SMALL_CLASS:
        return Norm(language, submissions, None, SMALL_CLASS_LINE)
    usual = float(np.median(chance))
    deviation = 1.4826 * float(np.median(np.abs(chance - usual)))  # as a standard deviation
    return Norm(language, submissions, usual, min(usual + max(_DEVIATIONS * deviation, _MARGIN), HIGHEST_LINE))


def _pair(first: int, second: int, matches: list[Match], strings: float) -> Pair:
    """Keep a match if it is the best of either file. The strings in common order pairs whose code scores alike."""
    kept, seen = [], set[Profile]()
    for match in sorted(matches, key=lambda match: (-match.score, match.first.source.path, match.second.source.path)):
        if not seen.issuperset((match.first, match.second)):
            kept.append(match)
            seen.update((match.first, match.second))
    code = kept[0].score if kept else 0.0
    return Pair(first, second, round(code + (1 - code) * _STRING_SHARE * strings, 4), tuple(kept))


def _overlap(first: frozenset[bytes], second: frozenset[bytes]) -> float:
    both = len(first & second)
    return both / max(len(first) + len(second) - both, 1)


# The references are public, so any number of students may hold one. Their code therefore counts in full however common
# it is in the class, and only starter code is left out.
# Any program shares the language's idioms with a reference. In a long, annotated file they reach a third of it.
LINE = 0.4
NORM = Norm("python", 0, None, LINE)


def reference_matches(files: Sequence[Profile], reference: Profile, starter: Sequence[Profile]) -> list[Match]:
    """Return the files that hold a large share of the reference, best first. A file's own size hides nothing."""
    counted, matches = _counted(reference, starter), []
    for file in files:
        if file.source.language == reference.source.language:
            held = len(np.intersect1d(counted, file.features, assume_unique=True))
            matches.append(Match(file, reference, held / max(len(counted), LEAST_WEIGHT), NORM))
    return sorted((match for match in matches if match.stands_out), key=lambda match: -match.score)


def shared_with_reference(match: Match, starter: Sequence[Profile]) -> dict[int, float]:
    """Return the features that a file has in common with a reference. All weigh the same."""
    return dict.fromkeys(np.intersect1d(_counted(match.second, starter), match.first.features).tolist(), 1.0)


def _counted(reference: Profile, starter: Sequence[Profile]) -> Hashes:
    features = reference.features
    for file in starter:
        features = np.setdiff1d(features, file.features, assume_unique=True)
    return features
