"""Checked claims as tables, figures and evidence."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from reference_impls.common.text import quote
from rules.documents.claims.claim import Claim
from rules.experiments.claims.checking import Check
from rules.finding import Evidence, Figure, Series, Table
from rules.numerics.intervals import Outcome, Sample

_OUTCOMES: dict[Outcome, str] = {
    "reproduced": "재현됨",
    "consistent": "모순 없음",
    "not-reproduced": "재현 안 됨",
    "not-checked": "확인 못 함",
}
_MOST_FIGURES = 5


def located(claims: Sequence[Claim]) -> dict[str, Any]:
    """The fields that put a finding on the first of these claims, and point to the other documents that have them."""
    first = claims[0].places[0]
    others = {place.path: place for claim in reversed(claims) for place in claim.places if place.path != first.path}
    related = tuple(replace(place, note="여기에도 적혀 있다") for _, place in sorted(others.items()))
    return {"path": first.path, "line": first.line, "page": first.page, "cell": first.cell, "related": related}


def measured(check: Check) -> str:
    """Our score: one value, or a mean with its standard deviation."""
    scores, show = check.judgement.scores, check.claim.show
    if not check.varies:
        return show(scores[0]) if scores else "-"
    sample = Sample.of(scores)
    return f"{show(sample.mean, 1)} ± {show(sample.spread, 1)}"


def overstated(check: Check) -> float:
    """Return by what share the claim is better than our mean. A count has no better side."""
    mean = fmean(check.judgement.scores)
    gap = (check.claim.reported.value - mean) / (abs(mean) or 1)
    return {True: gap, False: -gap, None: abs(gap)}[check.claim.measure.higher_is_better]


def table(checks: Sequence[Check]) -> Table:
    headers = ("인자", "문서의 값", "다시 잰 값", "실행 수", "실패", "예측구간", "판정")
    rows = [
        (
            quote(check.claim.call.label) if check.claim.call else "-",
            quote(check.claim.text),
            measured(check),
            str(len(check.judgement.scores)),
            str(check.failed),
            _interval(check),
            _OUTCOMES[check.judgement.outcome],
        )
        for check in checks
    ]
    if any(check.judgement.interval or check.varies or check.failed for check in checks):
        return Table(headers, tuple(rows), "다시 잰 값은 시드를 바꿔 가며 실행한 평균 ± 표준편차다.")
    return Table((*headers[:4], headers[-1]), tuple((*row[:4], row[-1]) for row in rows))


def figures(checks: Sequence[Check]) -> tuple[Figure, ...]:
    """One picture of the scores that vary, each claim beside its runs."""
    series = [
        row
        for check in [check for check in checks if check.varies][:_MOST_FIGURES]
        for row in (
            Series(f"{_name(check)} 실행", check.judgement.scores),
            Series(f"{_name(check)} 문서", (check.claim.reported.value,)),
        )
    ]
    caption = "시드마다 나온 점수와 문서에 적힌 값"
    return (Figure("spread", caption, tuple(series), x_label=checks[0].claim.measure.label),) if series else ()


def evidence(checks: Sequence[Check]) -> tuple[Evidence, ...]:
    return tuple(check.runs[0].evidence(f"문서의 값 {quote(check.claim.text)}") for check in checks if check.runs)


def _name(check: Check) -> str:
    call = check.claim.call
    return " ".join((call.case.id, *call.options)) if call else ""


def _interval(check: Check) -> str:
    interval, show = check.judgement.interval, check.claim.show
    return f"{show(interval.low, 1)}–{show(interval.high, 1)} ({interval.level * 100:g}%)" if interval else "-"
