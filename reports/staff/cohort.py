"""A class at a glance: `index.html` and `grades.csv`."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from reports.gradebook.sheet import inert
from reports.layout.blocks import Picture
from reports.layout.pages import page, script
from reports.layout.prose import number
from reports.pictures.figures import scores_picture
from reports.record.model import Audit
from reports.staff.concerns import (
    ABSENT,
    ADVICE,
    FAILED,
    OPTIONAL,
    STALE,
    UNCERTAIN,
    Concern,
    failure,
    grouped,
    stakes_text,
)
from reports.staff.fault_kinds import FaultKind, common_label
from reports.staff.overlaps import Overlap, among
from reports.staff.summary import Fault, Mark, Summary, report_link, summarise
from reports.student.words import HELD, OUTCOMES, STATUSES


@dataclass(frozen=True)
class FrequentFault:
    """One kind of fault: who has it, and whose shows it most clearly."""

    kind: FaultKind
    label: str
    holders: Mapping[str, Fault]
    clearest: str


@dataclass(frozen=True)
class _Column:
    """One assignment across the class."""

    id: str
    title: str
    marks: Mapping[str, Mark]
    probes: Mapping[str, str]
    faults: Sequence[FrequentFault]
    picture: Picture | None


def cohort_files(
    audits: Iterable[Audit],
    failures: Mapping[str, str],
    waiting: Collection[str] = (),
    gathering: int = 0,
    beside: Collection[str] = (),
    overlaps: Iterable[Overlap] = (),
) -> dict[str, bytes]:
    """Return the contents by path within the class's folder.

    `failures` gives the reason for each submission without an audit, `waiting` names those that a run has not reached,
    and `gathering` counts those that await further evidence. `beside` names the other files that the page may link to.
    """
    summaries, course = [], ""
    for audit in audits:
        if audit.submission.name not in failures:
            summaries.append(summarise(audit))
            course = audit.settings.course
    summaries += [Summary(name, concerns=[failure(name, reason)]) for name, reason in failures.items()]
    summaries += [Summary(name) for name in waiting]
    summaries.sort(key=lambda summary: summary.name)
    ids = assignment_ids(summaries)
    scores = [summary.score for summary in summaries if summary.score is not None]
    grades = {
        mark.grade: mark.result.score for s in summaries for mark in s.marks.values() if mark.result.score is not None
    }
    grades |= {summary.grade: summary.score for summary in summaries if summary.grade and summary.score is not None}
    index = page(
        "cohort.html",
        course=course,
        summaries=summaries,
        columns=[_column(name, summaries) for name in ids],
        groups=grouped(concern for summary in summaries for concern in summary.concerns),
        advice=ADVICE,
        optional=OPTIONAL,
        stakes_text=stakes_text,
        entry=_entry,
        grades=sorted(grades, key=lambda grade: -(grades[grade] or 0)),
        graded=len(scores),
        median=number(median(scores)) if scores else None,
        waiting=waiting,
        gathering=gathering,
        beside=beside,
        overlaps=among(overlaps, {s.name for s in summaries if s.marks}) if "similarity.html" in beside else [],
        statuses=STATUSES,
        outcomes=OUTCOMES,
        link=report_link,
        number=number,
        script=script("cohort.js"),
    )
    return {"index.html": index.encode(), "grades.csv": _grades(summaries, ids)}


def assignment_ids(summaries: Sequence[Summary]) -> list[str]:
    """Return the class's assignments, in the order of the fullest record."""
    return list(dict.fromkeys(name for s in sorted(summaries, key=lambda s: -len(s.marks)) for name in s.marks))


def frequent_faults(marks: Mapping[str, Mark]) -> list[FrequentFault]:
    """Gather the faults in one assignment's marks, which are given by submission. The commonest comes first."""
    alike: dict[FaultKind, dict[str, Fault]] = defaultdict(dict)
    for who, mark in marks.items():
        for kind, fault in mark.faults.items():
            alike[kind][who] = fault
    faults = []
    for kind, holders in alike.items():
        label = common_label(fault.label for fault in holders.values())
        clearest = max(holders, key=lambda who: holders[who].clarity)
        faults.append(FrequentFault(kind, label, holders, clearest))
    return sorted(faults, key=lambda fault: (-len(fault.holders), fault.kind))


def _column(name: str, summaries: Sequence[Summary]) -> _Column:
    marks = {summary.name: summary.marks[name] for summary in summaries if name in summary.marks}
    result = max((mark.result for mark in marks.values()), key=lambda result: bool(result.metric))
    return _Column(
        id=name,
        title=result.title,
        marks={who: mark for who, mark in marks.items() if mark.result.status != "absent"},
        probes={probe.id: probe.title for mark in marks.values() for probe in mark.probes.values()},
        faults=frequent_faults(marks),
        picture=scores_picture(result, {who: mark.case for who, mark in marks.items() if mark.case}),
    )


def _entry(concern: Concern) -> str:
    """Return the entry of an overrides file that settles a concern, with its blanks for the TA to fill."""
    if concern.kind in (FAILED, STALE, UNCERTAIN):
        return ""
    lines = ["[[overrides]]", f"submission = {_toml(concern.submission)}"]
    if concern.findings:
        findings = concern.findings[0] if len(concern.findings) == 1 else concern.findings
        lines += [f"finding = {_toml(findings)}", "confirm = true  # 철회하려면 dismiss = true"]
    else:
        lines.append(f"assignment = {_toml(concern.assignment)}")
        if concern.item:
            return "\n".join([*lines, f"item = {_toml(concern.item)}", "points ="])
        lines.append('entry = ""' if concern.kind == ABSENT else "score =")
    return "\n".join([*lines, 'reason = ""'])


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _grades(summaries: Sequence[Summary], ids: Sequence[str]) -> bytes:
    """With a byte-order mark, without which Korean Excel reads UTF-8 as CP949."""
    text = io.StringIO()
    writer = csv.writer(text)
    per_assignment = (f"{name} {part}" for name in ids for part in ("점수", "등급", "상태"))
    writer.writerow(map(inert, ["제출물", "총점", "등급", *per_assignment, "확인할 것", "보고서"]))
    for summary in summaries:
        row = [summary.name, _score(summary.score), summary.grade or HELD]
        for mark in map(summary.marks.get, ids):
            row += [_score(mark.result.score), mark.grade, STATUSES[mark.result.status]] if mark else ["", "", ""]
        concerns = dict.fromkeys(f"{concern.assignment} {concern.kind}".strip() for concern in summary.concerns)
        if not summary.marks and not concerns:
            concerns = {"아직 감사하지 않았다": None}
        row += [", ".join(concerns), f"./{summary.name}/report.html" if summary.marks else ""]
        writer.writerow(map(inert, row))
    return text.getvalue().encode("utf-8-sig")


def _score(score: float | None) -> str:
    return "" if score is None else number(score)
