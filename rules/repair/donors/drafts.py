"""The changed programs that donors suggest, the likeliest first, and their edits to the student's files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nlargest
from itertools import combinations

from rules.help import Sources
from rules.repair.diffs import changed_lines
from rules.repair.donors.alignment import Alignment, Change
from rules.repair.donors.outline import Function, Outline, outline, parses
from rules.repair.donors.writing import arranged, is_plausible, written
from rules.repair.edits import Chain, Edit, Kind, Splice, line_splices

Choice = tuple[Alignment, tuple[Change, ...]]

_NEAR_DONOR = 13  # changes
_MOST_CHOICES = 2000
_EACH_LEFT, _EACH_TAKEN = 0.6, 0.3  # by how much a choice is less likely for each change that it leaves, or takes


@dataclass(frozen=True, eq=False)
class Draft:
    """`sources` are the program after the `changes` of an `alignment` were made to the draft `base`.

    The first draft is the program as it was handed in, and has no base.
    """

    sources: Sources
    language: str
    base: "Draft | None" = None
    alignment: Alignment | None = None
    changes: tuple[Change, ...] = ()
    original: Sources = field(default_factory=dict)

    @property
    def outline(self) -> Outline:
        return outline(self.sources, self.language)

    @property
    def steps(self) -> list["Draft"]:
        """The drafts that led to this one and itself, without the first."""
        return [*self.base.steps, self] if self.base else []

    def changed(self, alignment: Alignment, changes: Collection[Change]) -> "Draft | None":
        """Return None where the changes do not give a program that is worth a run."""
        function, root = alignment.function, arranged(alignment, changes)
        if not is_plausible(root, function, self.outline):
            return None
        text = written(root, function, self.language)
        if not parses(text, self.language) and parses(self.sources[function.path], self.language):
            return None
        sources = {**self.sources, function.path: text}
        return Draft(sources, self.language, self, alignment, tuple(changes), self.original or self.sources)

    def with_fewer_lines(self) -> Iterator["Draft"]:
        """Yield the draft with one changed run of lines as it was, whichever step changed it."""
        for path, old in self.original.items():
            splices = [_within(old, splice) for splice in line_splices(old, self.sources[path])]
            for left_out in splices:
                text = old
                for start, end, new in (splice for splice in reversed(splices) if splice is not left_out):
                    text = text[:start] + new + text[end:]
                yield replace(self, sources={**self.sources, path: text})

    @cached_property
    def size(self) -> int:
        """The number of lines that it changes."""
        changed = {path: text.encode() for path, text in self.sources.items() if text != self.original.get(path, text)}
        return changed_lines({path: self.original[path].encode() for path in changed}, changed)

    @cached_property
    def chain(self) -> Chain:
        """One edit for each function that differs from the original, so that each is told as a fault of its own."""
        edits = []
        for path, old in self.original.items():
            if self.sources[path] != old:
                program = outline(self.original, self.language)
                groups: dict[Function | None, list[Splice]] = defaultdict(list)
                for splice in line_splices(old, self.sources[path]):
                    groups[program.function_at(path, _line_of(old, splice))].append(_within(old, splice))
                edits += [_edit(path, old, splices) for splices in groups.values()]
        return tuple(edits)


def choices(alignments: Mapping[Alignment, int], most: int, is_usable: Callable[[Change], bool]) -> list[Choice]:
    """Return sets of at most `most` changes. `alignments` gives the number of donors that each stands for.

    A set is likely if it is small, if many donors agree on it, and if little else parts them from the student.
    """
    numbers: dict[Change, int] = {}
    scores: dict[frozenset[int], float] = defaultdict(float)
    first: dict[frozenset[int], Choice] = {}
    for alignment, donors in alignments.items():
        usable = [change for change in alignment.changes if is_usable(change)]
        numbered = {numbers.setdefault(change, len(numbers)): change for change in usable}
        weight = donors**0.5 * _EACH_LEFT ** len(alignment.changes)
        for chosen in _subsets(list(numbered), most):
            key = frozenset(chosen)
            scores[key] += weight * (_EACH_TAKEN / _EACH_LEFT) ** len(key)
            if key not in first:
                first[key] = alignment, tuple(numbered[number] for number in chosen)
    return [first[key] for key in nlargest(_MOST_CHOICES, scores, key=scores.__getitem__)]


def _subsets(changes: Sequence[int], most: int) -> Iterator[tuple[int, ...]]:
    """Of a donor that is far from the student, only neighbouring changes are combined."""
    reach = len(changes) if len(changes) <= _NEAR_DONOR else most
    for at, change in enumerate(changes):
        for size in range(most):
            yield from ((change, *rest) for rest in combinations(changes[at + 1 : at + reach], size))


def _within(text: str, splice: Splice) -> Splice:
    """`line_splices` gives the last line a line end, which the text does not have."""
    if splice.end <= len(text):
        return splice
    if splice.start > len(text):
        return Splice(len(text), len(text), "\n" + splice.text.removesuffix("\n"))
    if splice.text:
        return Splice(splice.start, len(text), splice.text.removesuffix("\n"))
    return Splice(splice.start, len(text), "")


def _edit(path: str, text: str, splices: Sequence[Splice]) -> Edit:
    """A line that was changed goes before one that only precedes a new line, as the place of the fault."""
    ordered = sorted(splices, key=lambda splice: splice.start == splice.end)
    lines = tuple(dict.fromkeys(_line_of(text, splice) for splice in ordered))
    old, new = ("\n".join(parts) for parts in zip(*(_old_and_new(text, splice) for splice in splices), strict=True))
    return Edit(path, tuple(splices), _kind(old, new), lines, old.strip(), new.strip())


def _line_of(text: str, splice: Splice) -> int:
    """A new line is placed at the last line of code before it."""
    before = text[: splice.start]
    return (before if splice.start < splice.end else before.rstrip()).count("\n") + 1


def _old_and_new(text: str, splice: Splice) -> tuple[str, str]:
    return text[splice.start : splice.end].strip(), splice.text.strip()


def _kind(old: str, new: str) -> Kind:
    """The reason says what changes. Why a donor wrote it so is not known."""
    if old.split() == new.split():
        return Kind("{old} 문장이 엉뚱한 블록에 들어 있다.", 1)
    if not new.strip():
        return Kind("{old} 문장은 실행되면 안 된다.", 1, removes_code=True)
    before, after = ([line.strip() for line in text.split("\n") if line.strip()] for text in (old, new))
    if set(before) <= set(after) and after[0] not in before:
        is_one_line = len(after) == len(before) + 1
        return Kind("{new} 줄이 빠져 있다." if is_one_line else "{new} 줄로 시작하는 처리가 빠져 있다.", 1)
    if "\n" in old + new:
        return Kind("{old} 줄을 비롯한 몇 줄을 함께 고쳐야 결과가 맞는다.", 1)
    return Kind("{old} 자리에는 {new} 코드가 와야 한다.", 1)
