"""A class at a glance: `index.html` and `grades.csv`."""

import base64
import csv
import hashlib
import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from reference_impls.common.text import printable
from reports.blocks import Picture
from reports.pages import page
from reports.pictures.scores import scores_picture
from reports.prose import number
from reports.record import Audit, RuleText
from reports.summary import CONCERNS, FAILED, Concern, Mark, Summary, report_link, summarise
from reports.words import HELD, OUTCOMES, STATUSES


@dataclass(frozen=True)
class _Column:
    """One assignment across the class."""

    id: str
    title: str
    marks: Mapping[str, Mark]
    probes: Mapping[str, str]
    faults: Sequence[tuple[str, int]]
    picture: Picture | None


def cohort_files(audits: Iterable[Audit], failures: Mapping[str, str]) -> dict[str, bytes]:
    """Contents by path within the cohort's folder. `failures` gives the reason for each submission without an audit."""
    summaries, course = [], ""
    rules: dict[str, RuleText] = {}
    for audit in audits:
        if audit.submission.name not in failures:
            summaries.append(summarise(audit))
            rules |= audit.rules
            course = audit.settings.course
    summaries += [Summary(name, None, None, {}, [Concern(FAILED, name, reason)]) for name, reason in failures.items()]
    summaries.sort(key=lambda summary: summary.name)
    ids = dict.fromkeys(name for s in sorted(summaries, key=lambda s: -len(s.marks)) for name in s.marks)
    columns = [_column(name, summaries) for name in ids]
    scores = [summary.score for summary in summaries if summary.score is not None]
    script = page("cohort.js")
    index = page(
        "cohort.html",
        course=course,
        summaries=summaries,
        columns=columns,
        rules=rules,
        concerns={kind: [c for s in summaries for c in s.concerns if c.kind == kind] for kind in CONCERNS},
        graded=len(scores),
        median=number(median(scores)) if scores else None,
        statuses=STATUSES,
        outcomes=OUTCOMES,
        link=report_link,
        number=number,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return {"index.html": index.encode(), "grades.csv": _grades(summaries, list(ids))}


def _column(name: str, summaries: Sequence[Summary]) -> _Column:
    marks = {summary.name: summary.marks[name] for summary in summaries if name in summary.marks}
    result = max((mark.result for mark in marks.values()), key=lambda result: bool(result.metric))
    faults = Counter(rule for mark in marks.values() for rule in mark.faults)
    return _Column(
        id=name,
        title=result.title,
        marks={who: mark for who, mark in marks.items() if mark.result.status != "absent"},
        probes={probe.id: probe.title for mark in marks.values() for probe in mark.probes.values()},
        faults=sorted(faults.items(), key=lambda item: (-item[1], item[0])),
        picture=scores_picture(result, {who: mark.case for who, mark in marks.items() if mark.case}),
    )


def _grades(summaries: Sequence[Summary], ids: Sequence[str]) -> bytes:
    """With a byte-order mark, without which Korean Excel reads UTF-8 as CP949."""
    text = io.StringIO()
    writer = csv.writer(text)
    per_assignment = (f"{name} {part}" for name in ids for part in ("점수", "등급", "상태"))
    writer.writerow(map(_inert, ["제출물", "총점", "등급", *per_assignment, "확인할 것", "보고서"]))
    for summary in summaries:
        row = [summary.name, _score(summary.score), summary.grade or HELD]
        for mark in map(summary.marks.get, ids):
            row += [_score(mark.result.score), mark.grade, STATUSES[mark.result.status]] if mark else ["", "", ""]
        concerns = dict.fromkeys(f"{concern.assignment} {concern.kind}".strip() for concern in summary.concerns)
        row += [", ".join(concerns), f"./{summary.name}/report.html" if summary.marks else ""]
        writer.writerow(map(_inert, row))
    return text.getvalue().encode("utf-8-sig")


def _score(score: float | None) -> str:
    return "" if score is None else number(score)


def _inert(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula, even one that splits lines at semicolons or tabs."""
    pieces = printable(" ".join(cell.split())).split(";")
    parts = (
        f"'{part}" if unicodedata.normalize("NFKC", part).lstrip(' "').startswith(tuple("=+-@")) else part
        for part in pieces
    )
    return ";".join(parts)
