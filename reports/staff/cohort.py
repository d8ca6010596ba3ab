"""A class at a glance: `index.html` and `grades.csv`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from statistics import median

from reports.gradebook.sheet import as_csv, inert
from reports.gradebook.term import Row
from reports.layout.blocks import Block, Diff, Paragraph, Picture
from reports.layout.listing import changed_lines
from reports.layout.pages import page, script
from reports.layout.prose import number, sentence
from reports.pictures.figures import scores_picture
from reports.record.model import Audit
from reports.staff.evidence import FaultGroup, OwnFault, fault_groups
from reports.staff.summary import (
    Mark,
    Overlap,
    Summary,
    among,
    assignment_ids,
    failure,
    grouped,
    is_in_doubt,
    report_link,
    summarise,
)
from reports.student.issues import Review
from reports.student.words import HELD, OUTCOMES, STATUSES
from rules.finding import Excerpt, Finding


@dataclass(frozen=True)
class _Lesson:
    """A fault to teach again. `holders` gives each student's anchor, and the example is from `source`."""

    label: str
    change: str
    holders: Mapping[str, str]
    source: str
    example: Sequence[Block]


@dataclass(frozen=True)
class _Column:
    """One assignment across the class."""

    id: str
    title: str
    marks: Mapping[str, Mark]
    probes: Mapping[str, str]
    lessons: Sequence[_Lesson]
    picture: Picture | None


def cohort_files(
    audits: Iterable[Audit],
    failures: Mapping[str, str],
    waiting: Collection[str] = (),
    gathering: int = 0,
    beside: Collection[str] = (),
    overlaps: Iterable[Overlap] = (),
    roster: Sequence[Row] = (),
) -> dict[str, bytes]:
    """Return the contents by path within the class's folder.

    `failures` gives the reason for each submission without an audit, `waiting` names those that a run has not reached,
    and `gathering` counts those that await further evidence. `beside` names the other files that the page may link to.
    `roster` has the term's marks by student.
    """
    audits = [audit for audit in audits if audit.submission.name not in failures]
    summaries = [summarise(Review(audit)) for audit in audits]
    summaries += [Summary(name, concerns=[failure(name, reason)]) for name, reason in failures.items()]
    summaries += [Summary(name) for name in waiting]
    summaries.sort(key=lambda summary: summary.name)
    ids, faults = assignment_ids(summaries), fault_groups(fault for s in summaries for fault in s.faults)
    scores = [summary.score for summary in summaries if summary.score is not None]
    missing = [row for row in roster if not row.submissions]
    grades = {mark.result.grade: mark.result.score for summary in summaries for mark in summary.marks.values()}
    grades |= {summary.grade: summary.score for summary in summaries} | {row.grade: row.total for row in missing}
    index = page(
        "cohort.html",
        course=audits[-1].settings.course if audits else "",
        summaries=summaries,
        people=people_of(roster),
        missing=missing,
        columns=[_column(id, summaries, faults) for id in ids],
        groups=grouped((concern for summary in summaries for concern in summary.concerns), faults),
        grades=sorted(filter(None, grades), key=lambda grade: -(grades[grade] or 0)),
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


def people_of(roster: Iterable[Row]) -> dict[str, str]:
    """Return the names and numbers of each submission's students."""
    people: dict[str, list[str]] = defaultdict(list)
    for row in roster:
        for name in row.submissions:
            people[name] += [f"{row.student.name} {row.student.number}".strip()] if row.student else []
    return {name: ", ".join(own) for name, own in people.items()}


def _column(id: str, summaries: Sequence[Summary], groups: Sequence[FaultGroup]) -> _Column:
    marks = {summary.name: summary.marks[id] for summary in summaries if id in summary.marks}
    result = max((mark.result for mark in marks.values()), key=lambda result: bool(result.metric))
    lessons = []
    for group in (group for group in groups if group.faults[0].assignment == id):
        own = [(fault, marks.get(fault.submission)) for fault in group.faults if fault.is_certain]
        if reviews := [(fault, mark.review) for fault, mark in own if mark and not is_in_doubt(mark.result)]:
            holders = {fault.submission: review.anchors[fault.lead.id] for fault, review in reviews}
            fault, review = max(reviews, key=lambda pair: max(map(_clarity, pair[0].findings)))
            lessons.append(_Lesson(group.label, fault.change, holders, fault.submission, _example(review, fault)))
    return _Column(
        id=id,
        title=result.title,
        marks={who: mark for who, mark in marks.items() if mark.result.status != "absent"},
        probes={probe.id: probe.title for mark in marks.values() for probe in mark.result.probes},
        lessons=sorted(lessons, key=lambda lesson: -len(lesson.holders)),
        picture=scores_picture(result, {who: mark.case for who, mark in marks.items() if mark.case}),
    )


def _grades(summaries: Sequence[Summary], ids: Sequence[str]) -> bytes:
    per_assignment = (f"{name} {part}" for name in ids for part in ("점수", "등급", "상태"))
    rows = [["제출물", "총점", "등급", *per_assignment, "확인할 것", "보고서"]]
    for summary in summaries:
        row = [summary.name, _score(summary.score), summary.grade or HELD]
        for mark in map(summary.marks.get, ids):
            row += [_score(mark.result.score), mark.grade, STATUSES[mark.result.status]] if mark else ["", "", ""]
        concerns = dict.fromkeys(f"{concern.assignment} {concern.kind.title}".strip() for concern in summary.concerns)
        if not summary.marks and not concerns:
            concerns = {"아직 감사하지 않았다": None}
        rows.append([*row, ", ".join(concerns), f"./{summary.name}/report.html" if summary.marks else ""])
    return as_csv(map(inert, row) for row in rows)


def _score(score: float | None) -> str:
    return "" if score is None else number(score)


def _example(review: Review, fault: OwnFault) -> list[Block]:
    """Return a fault as an example for the lecture. Paths often hold a student's name or number, so it shows none."""
    finding = max(fault.findings, key=_clarity)
    places = [own.path for own in fault.findings]
    places += [place.path for own in fault.findings for place in own.related]
    places += [excerpt.path for excerpt in finding.excerpts]
    paths = set(filter(None, [*places, *(result.entry for result in review.audit.assignments)]))
    names = sorted({*paths, *(PurePosixPath(path).name for path in paths)}, key=len, reverse=True)

    def unnamed(text: str) -> str:
        pattern = "|".join(map(re.escape, names))
        return re.sub(pattern, lambda path: f"example{PurePosixPath(path[0]).suffix}", text) if names else text

    blocks: list[Block] = [Paragraph(unnamed(finding.detail.partition("\n\n")[0] or sentence(finding.title)))]
    for excerpt in finding.excerpts[:1]:
        notes = tuple((line, unnamed(note)) for line, note in excerpt.notes)
        blocks.append(replace(excerpt, path=unnamed(excerpt.path), notes=notes))
    if shown := finding.counterexample:
        for title, files in (("입력", shown.inputs), ("나온 출력", shown.actual), ("맞는 출력", shown.expected)):
            blocks += [Excerpt(title, 1, tuple(unnamed(text).splitlines()[:12])) for _, text in files[:2] if text]
    if finding.fix and finding.fix.status == "verified":
        lines = [line for line in changed_lines(finding.fix.diff) if not line.startswith(("--- ", "+++ "))]
        blocks.append(Diff("\n".join(lines)))
    if why := review.rule(finding).why:
        blocks.append(Paragraph(why, "왜 중요한가"))
    if remedy := finding.remedy or review.rule(finding).remedy:
        blocks.append(Paragraph(unnamed(remedy), "고치는 법"))
    return blocks


def _clarity(finding: Finding) -> int:
    """Return how much an example of this finding would show."""
    return sum(map(bool, [finding.excerpts, finding.counterexample, finding.fix and finding.fix.status == "verified"]))
