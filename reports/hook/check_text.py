"""`auditor check` for a terminal: the code, the reason and the fix."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from reference_impls.common.text import printable
from rules.finding import SEVERITIES, SEVERITY_NAMES, Finding, Place, Severity, Skip
from rules.rule import Rule

_COLOURS = {"critical": "1;31", "major": "1;31", "minor": "1;33", "note": "1;36", "strength": "1;32"}
_MOST_RELATED = 5
_BY_PARAGRAPH = (".docx", ".hwp", ".hwpx")


class About(NamedTuple):
    """What the output needs of a rule, so that a remembered finding is shown without loading its rule."""

    id: str
    name: str
    why: str
    remedy: str
    blocks_from: Severity | None
    has_fix: bool

    @classmethod
    def of(cls, rule: Rule) -> "About":
        return cls(rule.id, rule.name, rule.why, rule.remedy, rule.blocks_from, rule.fix is not None)


class Checked(NamedTuple):
    """The outcome of one static pass. `findings` includes the silenced ones."""

    findings: list[Finding]
    skips: list[Skip]
    rules: Mapping[str, About]
    file_count: int
    fixed: tuple[Finding, ...] = ()

    @property
    def shown(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.silenced]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if blocks(finding, self.rules[finding.rule].blocks_from)]


def blocks(finding: Finding, least: Severity | None) -> bool:
    """Only a fault that is certain and changes a result stops a commit. `least` is its rule's `blocks_from`."""
    is_grave = least is not None and SEVERITIES.index(finding.severity) <= SEVERITIES.index(least)
    return is_grave and finding.basis != "suspected" and not finding.silenced


def within(place: Finding | Place) -> str:
    """Where the line is, in a file that an editor cannot open at a line; else nothing."""
    if place.cell or place.page:
        part = f"셀 {place.cell}" if place.cell else f"{place.page}쪽"
        return f"{part}, {place.line}행" if place.line else part
    return f"{place.line}번째 문단" if place.line and (place.path or "").lower().endswith(_BY_PARAGRAPH) else ""


def render_text(checked: Checked, locate: Callable[[str], str] = str, colour: bool = False) -> str:
    """`locate` spells a path from the project's root as the reader would type it."""

    def where(place: Finding | Place) -> str:
        path = locate(place.path or ".").replace("\n", "\\n")
        return f"{path} ({within(place)})" if within(place) else f"{path}:{place.line}" if place.line else path

    parts = []
    for finding in checked.shown:
        rule = checked.rules[finding.rule]
        head = printable(f"{where(finding)}: {_label(finding, rule)} [{finding.rule}] {finding.title}")
        body = printable("\n".join(_body(finding, rule, where)))
        parts.append((f"\x1b[{_COLOURS[finding.severity]}m{head}\x1b[0m" if colour else head) + f"\n{body}\n")
    parts += [printable(f"고침: {where(finding)} [{finding.rule}] {finding.title}") for finding in checked.fixed]
    parts += [skip_line(skip) for skip in checked.skips]
    return "\n".join([*parts, _summary(checked)]) + "\n"


def _label(finding: Finding, rule: About) -> str:
    name = SEVERITY_NAMES[finding.severity]
    if finding.basis == "suspected":
        return f"{name}, 의심"
    return name if finding.severity == "note" or blocks(finding, rule.blocks_from) else f"{name}, 권고"


def skip_line(skip: Skip) -> str:
    return printable(f"검사하지 못함: {skip.what}. {skip.reason} {skip.remedy}").rstrip()


def _body(finding: Finding, rule: About, where: Callable[[Place], str]) -> Iterator[str]:
    yield from _code(finding)
    shown = {(excerpt.path, finding.cell, finding.page, excerpt.first_line) for excerpt in finding.excerpts}
    related = [place for place in finding.related if (place.path, place.cell, place.page, place.line) not in shown]
    yield from (f"  관련: {where(place)} {place.note}".rstrip() for place in related[:_MOST_RELATED])
    if len(related) > _MOST_RELATED:
        yield f"  관련: 그 밖에 {len(related) - _MOST_RELATED}곳"
    yield f"  이유: {finding.detail or rule.why}"
    if finding.detail:
        yield f"        {rule.why}"
    yield f"  수정: {finding.remedy or rule.remedy}"


def _code(finding: Finding) -> Iterator[str]:
    """Each excerpt is one line."""
    lines = [excerpt.lines[0].expandtabs(4) for excerpt in finding.excerpts]
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    lines = [line[margin:] for line in lines]
    for excerpt, line in zip(finding.excerpts, lines, strict=False):
        yield f"  {'>' if excerpt.first_line == finding.line else ' '}{excerpt.first_line:5} | {line}".rstrip()
        for _, note in excerpt.notes:
            if note:
                yield f"{'':9}| {' ' * (len(line) - len(line.lstrip()))}^ {note}"


def _summary(checked: Checked) -> str:
    counts = Counter(finding.severity for finding in checked.shown)
    tally = ", ".join(f"{SEVERITY_NAMES[severity]} {counts[severity]}" for severity in SEVERITIES if counts[severity])
    blocking = len(checked.blocking)
    sentences = [f"파일 {checked.file_count}개를 검사했다."]
    if checked.fixed:
        sentences.append(f"{len(checked.fixed)}건을 고쳤다.")
    if counts:
        verdict = f"그중 {blocking}건이 커밋을 막는다." if blocking else "커밋을 막는 것은 없다."
        sentences.append(f"지적 {counts.total()}건({tally}). {verdict}")
    else:
        sentences.append("남은 지적은 없다." if checked.fixed else "지적할 것이 없다.")
    if silenced := len(checked.findings) - counts.total():
        sentences.append(f"숨긴 지적 {silenced}건은 조교의 감사 보고서에는 나온다.")
    if any(checked.rules[finding.rule].has_fix for finding in checked.shown) and not checked.fixed:
        sentences.append("수정안은 `--diff`로 볼 수 있고, 그중 안전한 것은 `--fix`가 적용한다.")
    return " ".join(sentences)
