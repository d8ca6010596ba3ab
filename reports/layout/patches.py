"""The findings' diffs, rewritten so that each applies after the ones before it on the page.

A record holds diffs and no source. A static fix is written against the submission, and a diagnosed cause against the
program as some earlier causes left it. So all diffs are first woven into one list of lines for each file, in which a
line knows who adds it and who removes it. The diff between any two sets of patches can be read from that list.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby, islice, permutations

from reference_impls.common.text import printable
from rules.finding import Finding
from rules.repair.diffs import Hunk, hunks

_BINARY = "\nGIT binary patch\n"
_ORDERS_TRIED = 24  # every order of four causes


def can_be_copied(diff: str) -> bool:
    """Say whether a page can show the diff exactly. It cannot show another encoding or a control character."""
    text = diff.replace("\r\n", "\n")
    return _BINARY not in diff and printable(text) == text


@dataclass(eq=False)
class _Line:
    text: str | None = None  # None where no diff shows it
    added_by: str = ""
    removed_by: set[str] = field(default_factory=set)

    def is_in(self, applied: Set[str]) -> bool:
        return (not self.added_by or self.added_by in applied) and self.removed_by.isdisjoint(applied)


class Weave:
    """The diffs of some findings, by the findings' ids. One that cannot be read line by line is kept as it is."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self._files: dict[str, list[_Line]] = defaultdict(list)
        self._paths = {finding.id: finding.path for finding in findings}
        self._unread: dict[str, str] = {}
        self._agreement = 0  # how many lines were seen by more than one diff
        causes: list[str] = []
        for finding in findings:
            bases = [set(causes[start:]) for start in range(len(causes) + 1)] if finding.reason else [set()]
            self._add(finding.id, finding.fix.diff if finding.fix else "", bases)
            causes += [finding.id] if finding.reason else []

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> "Weave":
        """The record does not say in which order causes were mended. It is the one in which their diffs agree best."""
        ordered = [finding for finding in findings if not finding.reason]
        for path in dict.fromkeys(finding.path for finding in findings):
            orders = islice(permutations(f for f in findings if f.reason and f.path == path), _ORDERS_TRIED)
            ordered += max(orders, key=lambda order: cls([*ordered, *order])._fit())
        return cls(ordered)

    def needs(self, name: str) -> set[str]:
        """Return a patch with those that write the lines which it changes."""
        lines = (line for lines in self._files.values() for line in lines)
        writers = {line.added_by for line in lines if line.added_by and name in line.removed_by}
        return {name}.union(*map(self.needs, writers))

    def clash(self, names: Set[str]) -> bool:
        """Say whether two of these patches change one line, or one file that cannot be read line by line."""
        paths = [self._paths[name] for name in names]
        return any(paths.count(self._paths[name]) > 1 for name in names & self._unread.keys()) or any(
            len(line.removed_by & names) > 1 for lines in self._files.values() for line in lines
        )

    def diff(self, before: Set[str], after: Set[str]) -> str:
        """Return what `git apply` takes from one set of applied patches to a larger one."""
        parts = [diff for name, diff in self._unread.items() if name in after - before]
        for target, lines in self._files.items():
            if body := "".join(_hunks(lines, before, after)):
                source = target.replace("b/", "a/", 1)
                parts.append(f"diff --git {source.strip()} {target.strip()}\n--- {source}\n+++ {target}\n{body}")
        return "".join(parts)

    def _fit(self) -> tuple[int, int]:
        return -len(self._unread), self._agreement

    def _add(self, name: str, diff: str, bases: Sequence[Set[str]]) -> None:
        """Weave a diff in over the base that fits it best. The first of equally good ones is taken."""
        own = [] if _BINARY in diff else list(hunks(diff))
        fits = [(agreement, base) for base in bases if (agreement := self._agrees(own, base)) is not None]
        if not own or not fits:
            self._unread[name] = diff
            return
        agreement, base = max(fits, key=lambda fit: fit[0])
        self._agreement += agreement
        for hunk in own:
            lines, old = self._files[hunk.target], self._under(hunk, base)
            at = lines.index(old[0])
            for mark, text in ((line[0], line[1:]) for line in hunk.lines):
                if mark == "+":
                    lines.insert(at, _Line(text, name))
                    at += 1
                    continue
                line = old.pop(0)
                line.text = text
                # What replaces a line follows it at once. What is only put in waits for others' replacements.
                at = lines.index(line) + 1 if mark == "-" else lines.index(old[0])
                if mark == "-":
                    line.removed_by.add(name)

    def _agrees(self, own: Sequence[Hunk], base: Set[str]) -> int | None:
        """Count the known lines that these hunks expect, or return None if they expect another text of one."""
        same = [
            line.text == expected[1:]
            for hunk in own
            for line, expected in zip(self._under(hunk, base), (t for t in hunk.lines if t[0] != "+"), strict=False)
            if line.text is not None
        ]
        return len(same) if all(same) else None

    def _under(self, hunk: Hunk, base: Set[str]) -> list[_Line]:
        """Return the lines on which a hunk lies, and the one after them."""
        lines, end = self._files[hunk.target], hunk.old_start + sum(line[0] != "+" for line in hunk.lines)
        lines += [_Line() for _ in range(end - sum(line.is_in(base) for line in lines))]
        return [line for line in lines if line.is_in(base)][hunk.old_start - 1 : end]


def _hunks(lines: Sequence[_Line], before: Set[str], after: Set[str]) -> Iterator[str]:
    """Yield the changes with one line of context. Beside a change, only the end of the file is unknown."""
    signs = {(True, True): " ", (True, False): "-", (False, True): "+"}
    rows = [(sign, line.text) for line in lines if (sign := signs.get((line.is_in(before), line.is_in(after))))]
    shown = {at + step for at, (sign, _) in enumerate(rows) if sign != " " for step in (-1, 0, 1)}
    old = new = 1
    for is_shown, group in groupby(enumerate(rows), lambda row: row[0] in shown and row[1][1] is not None):
        part = [row for _, row in group]
        olds, news = (sum(sign != other for sign, _ in part) for other in "+-")
        if is_shown:
            yield f"@@ -{old - (not olds)},{olds} +{new - (not news)},{news} @@\n"
            yield from (f"{sign}{text}" for sign, text in part)
        old, new = old + olds, new + news
