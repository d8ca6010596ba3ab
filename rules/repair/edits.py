"""Small edits as changes to the original text, so that any of them can be combined, and taken out again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import accumulate
from math import prod
from typing import NamedTuple

from reference_impls.common.task import Files
from rules.repair.saving import Changes, Text, saved
from rules.source.module import Module
from rules.source.project import Project

_NEAR_LINES = 3


class Splice(NamedTuple):
    """The characters from `start` to `end` become `text`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Kind:
    """A kind of edit. `reason` is a Korean sentence, in which `{old}` and `{new}` stand for the code."""

    reason: str
    prior: float  # how often the kind is the cure
    named: bool = False  # it is an idiom: it mends one known mistake, so its reason says why the program was wrong
    for_crash: bool = False  # it belongs on the lines of a traceback
    removes_code: bool = False  # so an edit that keeps the code is looked for before it is advised
    often_lucky: bool = False  # so it needs as much evidence as a general edit, although it is named
    harmless: bool = False  # it cannot spoil code that was right, so every copy of the mistake gets it
    guard: bool = False  # it steps round a missing value
    skips: bool = False  # it adds a test that keeps code from running, which can pass a few cases and mend nothing

    @property
    def explains(self) -> bool:
        """Whether its being the cure is itself evidence of the cause."""
        return self.named and not self.often_lucky

    def times(self, weight: float) -> "Kind":
        """Return the same kind for an edit that is so many times as likely."""
        return self if weight == 1 else replace(self, prior=self.prior * weight)


@dataclass(frozen=True)
class Edit:
    """One edit of one file. Edits of one kind and `family` are also tried together, as one mistake made many times."""

    path: str
    splices: tuple[Splice, ...]
    kind: Kind = field(compare=False)
    lines: tuple[int, ...] = field(compare=False)  # the faulty lines, the main one first
    old: str = field(default="", compare=False)
    new: str = field(default="", compare=False)
    family: str = field(default="", compare=False)
    files: Files | None = field(default=None, compare=False)  # a whole patch that somebody else wrote
    anchor: int = field(default=0, compare=False)  # a line that runs whenever the edit would, if `lines` may not

    def overlaps(self, other: "Edit") -> bool:
        pairs = ((ours, theirs) for ours in self.splices for theirs in other.splices)
        clashes = (a[:2] == b[:2] or (a.start < b.end and b.start < a.end) for a, b in pairs)
        return self.path == other.path and any(clashes)


Chain = tuple[Edit, ...]


def without(chain: Chain, *edits: Edit) -> Chain:
    return tuple(edit for edit in chain if edit not in edits)


def likelihood(chain: Chain) -> float:
    """Return how likely it is, before any run, that a chain undoes the student's slips."""
    return prod(edit.kind.prior for edit in chain)


def are_near(first: Edit, second: Edit) -> bool:
    return first.path == second.path and abs(first.lines[0] - second.lines[0]) <= _NEAR_LINES


def are_one_place(first: Chain, second: Chain) -> bool:
    """Say whether two chains start at one line, or at neighbours. A value can be mended where it is made or used."""
    return first[0].path == second[0].path and abs(first[0].lines[0] - second[0].lines[0]) <= 1


def narrowed(start: int, old: str, new: str) -> tuple[Splice, ...]:
    """Return the splices that turn `old` into `new` and leave what they share open to other edits."""
    end = start + len(old)
    if old and old in new:
        before, _, after = new.partition(old)
        splices = [Splice(start, start, before), Splice(end, end, after)]
    elif new and new in old:
        before, _, after = old.partition(new)
        splices = [Splice(start, start + len(before), ""), Splice(end - len(after), end, "")]
    else:
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        splices = [Splice(start + head, end - tail, new[head : len(new) - tail])]
    return tuple(splice for splice in splices if splice.text or splice.start < splice.end)


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """Count the items with which both begin."""
    differing = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def line_splices(old: str, new: str) -> tuple[Splice, ...]:
    """Return the splices of whole lines that turn one text into the other."""
    before, after = ([line + "\n" for line in text.split("\n")] for text in (old, new))
    starts = [0, *accumulate(map(len, before))]
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return tuple(Splice(starts[a], starts[b], "".join(after[c:d])) for tag, a, b, c, d in changes if tag != "equal")


class Patcher:
    """Applies chains of edits to a program's files."""

    def __init__(self, project: Project, texts: Sequence[Text]) -> None:
        self._project = project
        self.texts: Mapping[str, Text] = {text.path: text for text in texts}
        self._latest: tuple[Chain, Files] = (), {}

    def patch(self, chain: Chain) -> Files:
        """Return the new content of the files that change. Raises `Unfixable` if a file's encoding cannot hold it."""
        if chain and chain[0].files is not None:
            return chain[0].files
        if self._latest[0] != chain:
            self._latest = chain, self._files(chain)
        return self._latest[1]

    def _files(self, chain: Chain) -> Files:
        patch = {}
        for path in dict.fromkeys(edit.path for edit in chain):
            source = self.texts[path]
            old, new = source.text.split("\n"), self.text(chain, path).split("\n")
            # One unchanged line stays in the range, so that it is never empty.
            head = max(_shared(old, new) - 1, 0)
            tail = _shared(old[head + 1 :][::-1], new[head + 1 :][::-1])
            changes = {range(head, len(old) - tail): new[head : len(new) - tail]}
            if isinstance(source, Module) and source.cells:
                changes = _cell_changes(source, new)
            patch[path] = saved(self._project.files[path], source, changes)
        return patch

    def original_line(self, chain: Chain, path: str, line: int) -> int:
        """Return the line of the original file that a line of the patched one came from."""
        for splice in _splices(chain, path):
            text = self.texts[path].text
            first = text.count("\n", 0, splice.start) + 1
            added, removed = splice.text.count("\n"), text.count("\n", splice.start, splice.end)
            if line < first:
                break
            if line < first + added:
                return first
            line += removed - added
        return line

    def spanned_lines(self, edit: Edit) -> set[int]:
        """Return the lines of the original file in which an edit changes or removes text."""
        text = self.texts[edit.path].text
        spans = ((text.count("\n", 0, start), text.count("\n", 0, end - 1)) for start, end, _ in edit.splices)
        return {line + 1 for first, last in spans for line in range(first, last + 1)}

    def text(self, chain: Chain, path: str) -> str:
        """Return the text of one file under a chain."""
        text = self.texts[path].text
        for start, end, new in reversed(_splices(chain, path)):
            text = text[:start] + new + text[end:]
        return text


def _cell_changes(notebook: Module, new: list[str]) -> Changes:
    """A notebook is edited as one text. Return each changed cell's lines; those between two cells join the first."""
    old, starts = notebook.lines, [cell.first_line - 1 for cell in notebook.cells]
    spans = [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(old)], strict=True)]
    span_of = {number: span for span in spans for number in span}
    cells: Changes = {span: [] for span in spans}
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for step, line in enumerate(new[c:d]):
            cells[span_of[max(a - 1, 0) if tag == "insert" else min(a + step, b - 1)]].append(line)
    return {span: lines or [""] for span, lines in cells.items() if lines != old[span.start : span.stop]}


def _splices(chain: Chain, path: str) -> list[Splice]:
    return sorted(splice for edit in chain if edit.path == path for splice in edit.splices)
