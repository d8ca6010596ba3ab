"""Telling a printed time or a dated name from a result, by two runs that differ only in their stepped clocks."""

import ast
import math
import re
from dataclasses import dataclass
from typing import Literal

from reference_impls.common.task import Files
from rules.finding import Place
from rules.numerics.difference import without_times
from rules.source.project import Project

_GROWTH = 11  # the step of the agent's shifted clock, in steps of the unshifted one
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")
_DATE = re.compile(
    r"20\d\d[-/._]?[01]\d[-/._]?[0-3]\d(?:[ T_-]?[0-2]\d[:_-]?[0-5]\d(?:[:_-]?[0-5]\d(?:[.,]\d+)?)?)?"
    r"|[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d 20\d\d|20\d\d년 ?\d\d?월 ?\d\d?일"
)
_READS_CLOCK = re.compile(
    r"time\.(time|perf_counter|monotonic|process_time|strftime|ctime|asctime|localtime|gmtime)(_ns)?"
    r"|datetime\.date(time)?\.(now|utcnow|today)|timeit\.default_timer|logging\.basicConfig"
)


@dataclass(frozen=True)
class Mention:
    """A time in the output. `line` counts within the output, and a dated name has none."""

    kind: Literal["printed-time", "dated-name"]
    output: str
    line: int | None = None


def times_between(first: Files, later: Files, shift: int) -> list[Mention] | None:
    """Return the times in the first outputs, or None if the clock, `shift` seconds ahead, changed anything else."""
    old, new = sorted(first.keys() - later.keys()), sorted(later.keys() - first.keys())
    if len(old) != len(new):
        return None
    renamed = dict(zip(old, new, strict=True))
    mentions = [Mention("dated-name", name) for name in renamed]
    for name, data in first.items():
        other = later[renamed.get(name, name)]
        for before, after in renamed.items():
            other = other.replace(after.encode(errors="replace"), before.encode(errors="replace"))
        if data == other:
            continue
        lines = [text.decode(errors="surrogateescape").splitlines() for text in (data, other)]
        if b"\0" in data or len(lines[0]) != len(lines[1]):
            return None
        for number, (a, b) in enumerate(zip(*lines, strict=True), 1):
            if a != b:
                if not _differ_in_time(a, b, shift):
                    return None
                mentions.append(Mention("printed-time", name, number))
    return mentions


def has_result(outputs: Files, mentions: list[Mention]) -> bool:
    """Tell whether the outputs hold anything but times. If they do not, the time is the result."""
    timed = {(mention.output, mention.line) for mention in mentions}
    for name, data in outputs.items():
        for number, line in enumerate(data.decode(errors="replace").splitlines(), 1):
            if (name, number) not in timed and line.strip():
                return True
            rest = without_times(_DATE.sub("DATE", line))
            unlabelled = 1 if rest == line else 0  # then one of the line's numbers is the time
            if len(_NUMBER.findall(rest)) > unlabelled:
                return True
    return False


def clock_places(project: Project, coverage: dict[str, list[int]]) -> list[Place]:
    """Return the lines that ran and read the clock."""
    places = {
        Place(module.path, call.lineno)
        for module in project.modules
        for call in module.nodes(ast.Call)
        if call.lineno in coverage.get(module.path, ())
        and _READS_CLOCK.fullmatch(project.qualified(module, call.func) or "")
    }
    return sorted(places, key=lambda place: (place.path, place.line or 0))


def _differ_in_time(first: str, later: str, shift: int) -> bool:
    ours, theirs = (_NUMBER.split(without_times(_DATE.sub("DATE", line))) for line in (first, later))
    if ours[::2] != theirs[::2]:
        return False
    return all(a == b or _is_time(a, b, shift) for a, b in zip(ours[1::2], theirs[1::2], strict=True))


def _is_time(first: str, later: str, shift: int) -> bool:
    """Whatever its label or unit, a duration grows as the clock's step does, and a moment moves by the shift."""
    a, b = float(first), float(later)
    rounding = 0.501 * 10.0 ** -len(first.partition(".")[2])
    if a and abs(b - a * _GROWTH) <= rounding * (_GROWTH + 1):
        return True
    return any(math.isclose(b - a, shift * unit, rel_tol=1e-3) for unit in (1, 10**3, 10**6, 10**9))
