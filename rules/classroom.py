"""A whole class, as the rules in `rules.checks.cohort` see it."""

import gc
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

from rules.similarity.features import Profile, profile_of
from rules.similarity.ranking import NORM, Match, Pair, Ranking, reference_matches, shared_with_reference
from rules.similarity.sources import SourceFile, Version

MOST_EXAMINED = 100  # pairs for which evidence is gathered; the rest are only listed
MOST_FILES = 4  # likewise, of one pair's matching files
_FEWEST_LINES = 3  # of a file whose sameness is worth telling
_Trait = TypeVar("_Trait", bound=Hashable)


@dataclass(frozen=True)
class Member:
    """One submission, with what its own audit found, if it had one."""

    name: str
    files: Sequence[SourceFile]
    skipped: Sequence[str] = ()  # why each source file that is not in `files` could not be read
    # Returns a file's versions, oldest first, or none where the history is missing or incomplete.
    versions: Callable[[SourceFile], Sequence[Version]] = lambda source: ()
    # Each gives words for the TA, by a key that is equal for the same fault or the same output.
    faults: Mapping[Hashable, str] = field(default_factory=dict)
    wrong_outputs: Mapping[Hashable, str] = field(default_factory=dict)
    programs: Mapping[str, str] = field(default_factory=dict)  # by path, the assignment that a file was graded for
    known_as: Literal["solution", "reference"] | None = None  # where it is no student's work


@dataclass(frozen=True)
class Remark:
    """A fact about a pair of submissions. Only the TA sees it, and it costs no marks."""

    rule: str
    pair: Pair
    text: str
    items: tuple[str, ...] = ()


@dataclass(frozen=True)
class Identical:
    """A file that several submissions have letter for letter. `paths` has its path in each, by member."""

    lines: int
    paths: Mapping[int, str]


class Classroom:
    """A class, with its starter code and all that it is compared with.

    `members` are the `size` students, then the archive, then from `submissions` on the `known` code: the course's
    solution and the references. The solution is ranked as one more submission, since it may be as close to honest work
    as a classmate is. The references come last, and stay out of the class's ranking.
    """

    def __init__(
        self,
        students: Sequence[Member],
        archive: Sequence[Member] = (),
        starter: Sequence[SourceFile] = (),
        known: Sequence[Member] = (),
    ) -> None:
        self.members = [*students, *archive, *sorted(known, key=lambda member: member.known_as == "reference")]
        self.submissions = len(students) + len(archive)
        self._ranked = sum(member.known_as != "reference" for member in self.members)
        self.size = len(students)
        self.starter = [profile_of(source) for source in starter]
        with _without_cycle_collection():
            self.profiles = [[profile_of(source) for source in member.files] for member in self.members]
        self.ranking = Ranking(self.profiles[: self._ranked], self.size, self.starter)

    @cached_property
    def offered(self) -> list[Pair]:
        """The pairs that are worth a look: those with known code and then the rest, each best first."""
        pairs = [*self.ranking.pairs(), *self._reference_pairs()]
        return sorted(pairs, key=lambda pair: (not self.is_known(pair), -pair.score))

    def is_known(self, pair: Pair) -> bool:
        """Say whether a pair's second member is the course's solution or a reference."""
        return pair.second >= self.submissions

    def _reference_pairs(self) -> Iterator[Pair]:
        for number in range(self._ranked, len(self.members)):
            for reference in self.profiles[number]:
                for student in range(self.size):
                    if matches := reference_matches(self.profiles[student], reference, self.starter):
                        yield Pair(student, number, round(matches[0].score, 4), tuple(matches))

    @property
    def examined(self) -> list[Pair]:
        """The pairs about which rules make remarks."""
        return self.offered[:MOST_EXAMINED]

    @cached_property
    def identical(self) -> list[Identical]:
        """The identical files, longest first. The score cannot show them once they are common, or if they are short."""
        given = {file.source.text.strip() for file in self.starter}
        holders: dict[str, dict[int, str]] = defaultdict(dict)
        for number, files in enumerate(self.profiles):
            for file in files:
                if len(file.features) and (text := file.source.text.strip()) not in given:
                    holders[text].setdefault(number, file.source.path)
        found = (
            Identical(sum(bool(line.strip()) for line in text.split("\n")), paths)
            for text, paths in holders.items()
            if len(paths) > 1 and min(paths) < self.size
        )
        return sorted((each for each in found if each.lines >= _FEWEST_LINES), key=lambda each: -each.lines)

    def shared_features(self, match: Match) -> dict[int, float]:
        """Return the weight of each piece of code that counts and that both files hold."""
        if match.norm is NORM:
            return shared_with_reference(match, self.starter)
        return self.ranking.indexes[match.norm.language].shared(match.first, match.second)

    def rare_in_common(self, traits: Sequence[Collection[_Trait]]) -> Iterator[tuple[Pair, dict[_Trait, int]]]:
        """Given each member's traits, yield the examined pairs that share rare ones, and how many have each."""
        holders = Counter(trait for own in traits for trait in own)
        most = min(max(self.submissions // 5, 2), 10)
        for pair in self.examined:
            both = (trait for trait in traits[pair.first] if trait in traits[pair.second])
            if rare := {trait: holders[trait] for trait in both if holders[trait] <= most}:
                yield pair, rare

    def texts(self, of: Callable[[Profile], Iterable[str]]) -> list[set[str]]:
        """Gather one kind of text from each member's files, leaving out what the starter code has."""
        given = {text for file in self.starter for text in of(file)}
        return [{text for file in files for text in of(file)} - given for files in self.profiles]


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Parsing makes millions of short-lived objects and no cycles, so looking for cycles meanwhile is wasted time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
