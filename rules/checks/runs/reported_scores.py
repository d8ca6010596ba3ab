"""The rules on the scores that the student's documents report."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.documents.claims import wording
from rules.documents.claims.measures import MEASURES, NUMBER, Number
from rules.documents.claims.reading import Claim
from rules.documents.library import library
from rules.experiments.claims import TOO_DEAR, Check, checks_of, claims_of
from rules.finding import Evidence, Figure, Finding, Series, Skip, Table
from rules.lab import RAISE_BUDGET
from rules.numerics.intervals import (
    CONFIRMING_LEVEL,
    CONFIRMING_RUNS,
    REFUTING_RUNS,
    Outcome,
    Sample,
    unsupported_digits,
)
from rules.rule import Rule, Stage
from rules.subject import Subject

# The scores in the documents come out again. Those that could not be judged are listed here too.
CLAIM_REPRODUCED = Rule(
    id="claim-reproduced",
    name="재현되는 보고 수치",
    why="문서의 점수가 제출한 코드에서 다시 나오면, 읽는 사람이 그 수치를 믿고 인용할 수 있다.",
    theme="results",
    stage=Stage.CLAIMS,
)

_MOST_NAMED = 6
_SCORE_WORDS = r"score|error|loss|precision|recall|f1|auc|점수|오차|손실|정밀도|재현율"
_SCORE_NUMBER = re.compile(r"\d\.\d|\d ?%|\d ?/ ?\d")


@CLAIM_REPRODUCED.examines
def examine_reproduced(subject: Subject) -> Iterator[Finding | Skip]:
    checks = subject.derived(checks_of)
    held = [check for check in checks if check.judgement.outcome == "reproduced"]
    consistent = [check for check in checks if check.judgement.outcome == "consistent"]
    if shown := held + consistent:
        label = shown[0].claim.measure.label
        count = f"{len(held)}개가 모두" if len(held) == len(checks) > 1 else f"{len(held)}개가"
        yield subject.finding(
            CLAIM_REPRODUCED.id,
            title=f"문서에 적힌 {label} 값 {count} 재현된다"
            if held
            else f"문서에 적힌 {label} 값이 실행 간 변동과 모순되지 않는다",
            severity="strength" if held else "note",
            detail=_agreement(held, consistent),
            tables=(_table([check for check in checks if check in shown]),),
            figures=_figures(shown),
            evidence=_evidence(shown),
            **_located([check.claim for check in shown]),
        )
    yield from _skips(subject, [check for check in checks if check.judgement.outcome == "not-checked"])
    yield from _unread_claims(subject)


def _agreement(held: list[Check], consistent: list[Check]) -> str:
    exact = sum(check.judgement.interval is None for check in held)
    interval = f"{CONFIRMING_LEVEL:.0%} 예측구간"
    counts = {
        "같은 데이터와 옵션으로 다시 실행한 점수와 적힌 자릿수까지 같다.": exact,
        f"시드를 바꿔 {CONFIRMING_RUNS}번 실행한 결과와의 차이가 {interval} 안에 든다.": len(held) - exact,
        f"{interval}은 벗어나지만 {REFUTING_RUNS}번 실행한 결과와 모순되지 않는다.": len(consistent),
    }
    told = {text: count for text, count in counts.items() if count}
    return " ".join(f"{count}개는 {text}" if len(told) > 1 else text for text, count in told.items())


def _skips(subject: Subject, unchecked: list[Check]) -> Iterator[Skip]:
    by_reason = defaultdict(list)
    for check in unchecked:
        by_reason[check.reason].append(check)
    for reason, checks in by_reason.items():
        values = ", ".join(quote(check.claim.text) for check in checks[:_MOST_NAMED])
        more = f" 외 {len(checks) - _MOST_NAMED}개" if len(checks) > _MOST_NAMED else ""
        seen = [f"{quote(c.claim.text)} → {c.measured}({len(c.runs)}회)" for c in checks[:_MOST_NAMED] if c.runs]
        remedies = {
            TOO_DEAR: RAISE_BUDGET,
            checks[0].claim.doubt: "점수 옆에 그 값을 낸 명령을 적는다.",
        }
        yield Skip(
            f"{quote(checks[0].claim.places[0].path)} 문서의 점수 {values}{more}",
            reason + (f" 다시 잰 값: {', '.join(seen)}." if seen else ""),
            remedies.get(reason, ""),
            subject.assignment,
        )


def _unread_claims(subject: Subject) -> Iterator[Skip]:
    """Yield a skip for each document that seems to state a score, if no `Measure` describes the task's metric."""
    if subject.task.metric in MEASURES:
        return
    words = [_SCORE_WORDS, *(measure.words for measure in MEASURES.values()), re.escape(subject.task.metric.lower())]
    named = re.compile(rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z])")
    for document in library(subject.project).about(subject.entry):
        text = document.text.lower()
        if named.search(text) and _SCORE_NUMBER.search(text):
            yield Skip(
                f"{quote(document.path)} 문서의 수치",
                "이 과제의 측정값은 문서에서 읽어 내지 못해, 적힌 수치를 실행 결과와 대조하지 않았다.",
                "조교가 케이스별 결과와 직접 비교한다.",
                subject.assignment,
            )


# A score in the documents lies outside what the code gives.
CLAIM_NOT_REPRODUCED = Rule(
    id="claim-not-reproduced",
    name="재현되지 않는 보고 수치",
    why="보고한 점수가 제출한 코드에서 나오지 않으면, 읽는 사람은 그 수치가 어느 코드와 설정의 것인지 알 수 없다.",
    remedy="제출할 코드로 점수를 다시 재고, 그 값을 낸 명령과 라이브러리 버전을 점수 옆에 적는다.",
    theme="results",
    minutes=15,
    stage=Stage.CLAIMS,
)


# Of the measured score. Another platform's tie-breaks or random numbers can move a score by the smaller share.
_SMALL, _LARGE = 0.01, 0.03


@CLAIM_NOT_REPRODUCED.examines
def examine_refuted(subject: Subject) -> Iterator[Finding]:
    refuted = [check for check in subject.derived(checks_of) if check.judgement.outcome == "not-reproduced"]
    if not refuted:
        return
    refuted.sort(key=lambda check: -check.overstated)
    worst = refuted[0]
    label = worst.claim.measure.label
    yield subject.finding(
        CLAIM_NOT_REPRODUCED.id,
        title=f"문서에 적힌 {label} 값 {len(refuted)}개가 제출한 코드에서 나오지 않는다",
        severity="major" if worst.overstated > _LARGE else "minor" if worst.overstated > _SMALL else "note",
        scope="extra",
        note=f"다시 잰 값: {worst.measured}",
        detail=_refutation(worst),
        tables=(_table(refuted),),
        figures=_figures(refuted),
        evidence=_evidence(refuted),
        proposed=True,
        **_located([check.claim for check in refuted]),
    )


def _refutation(check: Check) -> str:
    runs = len(check.judgement.scores)
    if check.judgement.interval:
        how = f"시드를 바꿔 {runs}번 실행한 결과는 {check.measured}이고, 둘의 차이는 99.9% 예측구간을 벗어난다."
    else:
        how = f"같은 데이터와 옵션으로 {runs}번 실행한 결과는 매번 {check.measured}이다."
    if abs(check.overstated) <= _SMALL:
        how += " 차이가 작아서, 실행 환경에 따라 동점 처리나 난수가 달라진 탓일 수도 있다."
    elif check.overstated < 0:
        how += " 지금의 코드가 문서보다 좋은 점수를 낸다."
    return f"문서의 값은 {quote(check.claim.text)}이다. {how}"


# A document reports a score that the audit's own results speak against, though no rerun can refute it.
CLAIM_CONTRADICTED = Rule(
    id="claim-contradicted",
    name="감사 결과와 어긋나는 보고 수치",
    why="읽는 사람은 문서의 점수를 제출한 프로그램의 성능으로 믿는다.",
    remedy="제출할 코드로 점수를 다시 재고, 그 값을 낸 명령을 점수 옆에 적는다.",
    theme="results",
    stage=Stage.CLAIMS,
)


@CLAIM_CONTRADICTED.examines
def examine_contradicted(subject: Subject) -> Iterator[Finding]:
    checks = [check for check in subject.derived(checks_of) if _is_about_the_program(check.claim)]
    if not checks:
        return
    if void := next((f for f in subject.findings.values() if f.voids and f.basis == "proven"), None):
        claims = [check.claim for check in checks]
        sign = 1 if claims[0].measure.higher_is_better else -1
        claim = max(claims, key=lambda claim: sign * claim.reported.value)
        title = f"문서가 성과로 적은 {claim.measure.label} 값({quote(claim.text)})은 알고리즘의 성능으로 볼 수 없다"
        yield subject.finding(
            CLAIM_CONTRADICTED.id, title=title, severity="minor", scope="hygiene", cause=void.id, **_located([claim])
        )
        return
    # A certain reading is refuted by `claim-not-reproduced`. An uncertain one is only set beside our measurement.
    doubted = [c for c in checks if c.claim.doubt and c.runs and c.judgement.outcome == "not-checked"]
    if overstated := [check for check in doubted if check.overstated > _LARGE]:
        worst = max(overstated, key=lambda check: check.overstated)
        claim, measured = worst.claim, worst.measured
        yield subject.finding(
            CLAIM_CONTRADICTED.id,
            title=f"문서에 적힌 {claim.measure.label} 값은 {quote(claim.text)}인데, 실행해서 잰 값은 {measured}이다",
            severity="note",
            scope="hygiene",
            detail=f"{claim.doubt} 그래서 틀린 수치라고 단정하지 않는다.",
            evidence=_evidence([worst]),
            **_located([claim]),
        )


def _is_about_the_program(claim: Claim) -> bool:
    return not claim.rival and claim.places[0].cell is None and claim.measure.higher_is_better is not None


# A score that changes from run to run is reported as one bare number.
MISSING_VARIANCE = Rule(
    id="missing-variance",
    name="편차 없는 보고 수치",
    why="한 번 실행한 점수만으로는 다른 사람이 얻은 값이 재현인지 아닌지, 개선이 우연인지 아닌지 가릴 수 없다.",
    remedy="시드를 바꿔 5번쯤 실행하고 평균, 표준편차, 실행 횟수를 함께 적는다.",
    theme="results",
    minutes=15,
    stage=Stage.CLAIMS,
)


@MISSING_VARIANCE.examines
def examine_variance(subject: Subject) -> Iterator[Finding]:
    bare = [check for check in subject.derived(checks_of) if _shows(check) and check.claim.reported.spread is None]
    documents = library(subject.project)
    if not bare or not documents.complete(subject.entry):
        return
    if any(check.claim.reported.runs > 1 for check in bare) or any(
        wording.SPREAD.search(line.text.lower())
        and any(check.claim.measure.named.search(line.text.lower()) for check in bare)
        for document in documents.about(subject.entry)
        for line in document.lines
        if line.style != "code"
    ):
        return
    check = max(bare, key=lambda check: len(check.runs))
    scores, claim = check.judgement.scores, check.claim
    low, high = claim.show(min(scores), 1), claim.show(max(scores), 1)
    detail = (
        f"시드만 바꿔 {len(scores)}번 실행하면 점수가 {low}에서 {high} 사이로 "
        f"달라진다(평균 ± 표준편차 {check.measured}). 문서에는 값만 있고 실행 횟수나 퍼짐이 없다."
    )
    if excess := unsupported_digits(claim.reported.step, Sample.of(scores).spread):
        detail += f" {quote(claim.text)}의 마지막 {excess}자리는 이 변동보다 훨씬 작아서 뜻이 없다."
    yield subject.finding(
        MISSING_VARIANCE.id,
        title=f"실행마다 달라지는 {claim.measure.label} 값을 편차 없이 보고한다",
        severity="minor",
        scope="extra",
        detail=detail,
        figures=() if any(subject.found("claim-reproduced", "claim-not-reproduced")) else _figures(bare),
        evidence=tuple(run.evidence(f"{number}번째 시드") for number, run in enumerate(check.runs[:2], 1)),
        cause=next((found.id for found in subject.found("unseeded-rng") if found.basis != "suspected"), None),
        proposed=True,
        **_located([check.claim for check in bare]),
    )


def _shows(check: Check) -> bool:
    """Whether the variation reaches the printed digits."""
    return len({check.claim.show(score) for score in check.judgement.scores}) > 1


# A reported score has nothing beside it to show whether it is good.
MISSING_BASELINE = Rule(
    id="missing-baseline",
    name="베이스라인 없는 보고 수치",
    why="단순한 방법의 점수가 옆에 없으면, 그 수치가 좋은 것인지 모델이 아무것도 배우지 못한 것인지 알 수 없다.",
    remedy="가장 흔한 클래스나 전체 평균처럼 학습 없이 얻는 점수를 함께 적는다.",
    theme="results",
    stage=Stage.CLAIMS,
)


@MISSING_BASELINE.observes
def observe_baseline(subject: Subject) -> Iterator[Finding]:
    documents = library(subject.project)
    claims = [claim for claim in subject.derived(claims_of) if claim.places[0].cell is None]
    # A count of rules, or agreement with an answer key, is read without a baseline.
    if not any(claim.call for claim in claims) or not claims[0].measure.needs_baseline:
        return
    text = "\n".join(document.text for document in documents.about(subject.entry)).lower()
    if wording.BASELINE.search(text) or not documents.complete(subject.entry):
        return
    tied = [(claim, claim.call.case) for claim in claims if claim.call]
    required = {trial.case.id for trial in subject.required}
    claim, case = max(tied, key=lambda pair: (pair[1].id in required, pair[1].size))
    baselines = {name: claim.score(metrics) for name, metrics in subject.task.baselines(case).items()}
    scores = {name: score for name, score in baselines.items() if score is not None}
    if not scores or _compares(text, claims, scores):
        return
    finding = subject.finding(
        MISSING_BASELINE.id,
        title=f"{claim.measure.label} 값을 견줄 베이스라인이 문서에 없다",
        severity="minor",
        basis="read",
        scope="extra",
        detail="문서에서 이 점수와 견줄 단순한 방법의 점수를 찾지 못했다.",
        remedy=f"점수 옆에 {', '.join(scores)} 같은 단순한 방법의 점수를 함께 적는다.",
        **_located([claim]),
    )
    same_data = [other for other, its in tied if its == case and other.unit == claim.unit]
    yield finding if case.id in subject.generated else _with_scores(finding, case, same_data, scores)


def _with_scores(finding: Finding, case: Case, claims: list[Claim], baselines: Mapping[str, float]) -> Finding:
    first = claims[0]
    out_of = f"/{first.total}" if first.unit == "count" else ""
    rows = [
        (name, first.show(score, first.unit == "plain").removesuffix(".0") + out_of)
        for name, score in baselines.items()
    ]
    listed = ", ".join(map(" ".join, rows))
    detail = f"{finding.detail} {quote(case.id)} 데이터에서 단순한 방법이 내는 점수는 {listed}이다."
    if level := [claim for claim in claims if any(map(claim.reported.matches, baselines.values()))]:
        detail += f" 문서의 값 가운데 하나({quote(level[0].text)})는 베이스라인과 똑같다."
    for claim in claims:
        options = f" ({quote(' '.join(claim.call.options))})" if claim.call and claim.call.options else ""
        rows.append((f"문서의 값{options}", claim.show(claim.reported.value) + out_of))
    table = Table(("방법", first.measure.label), tuple(rows), f"{quote(case.id)} 데이터")
    return replace(finding, detail=detail, tables=(table,))


def _compares(text: str, claims: list[Claim], baselines: Mapping[str, float]) -> bool:
    """Whether another method's score is given: by its name, or by a baseline's value that is not the program's own."""
    if any(claim.rival for claim in claims):
        return True
    own = {claim.reported.value for claim in claims if claim.call}
    numbers = [number for number in map(Number.of, NUMBER.finditer(text)) if number.decimals > 1]
    return any(n.reported(1).matches(score) for n in numbers if n.value not in own for score in baselines.values())


_OUTCOMES: dict[Outcome, str] = {
    "reproduced": "재현됨",
    "consistent": "모순 없음",
    "not-reproduced": "재현 안 됨",
    "not-checked": "확인 못 함",
}
_MOST_FIGURES = 5


def _located(claims: Sequence[Claim]) -> dict[str, Any]:
    """The fields that put a finding on the first of these claims, and point to the other documents that have them."""
    first = claims[0].places[0]
    others = {place.path: place for claim in reversed(claims) for place in claim.places if place.path != first.path}
    related = tuple(replace(place, note="여기에도 적혀 있다") for _, place in sorted(others.items()))
    return {"path": first.path, "line": first.line, "page": first.page, "cell": first.cell, "related": related}


def _table(checks: Sequence[Check]) -> Table:
    headers = ("인자", "문서의 값", "다시 잰 값", "실행 수", "실패", "예측구간", "판정")
    rows = [
        (
            quote(check.claim.call.label) if check.claim.call else "-",
            quote(check.claim.text),
            check.measured,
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


def _figures(checks: Sequence[Check]) -> tuple[Figure, ...]:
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


def _evidence(checks: Sequence[Check]) -> tuple[Evidence, ...]:
    return tuple(check.runs[0].evidence(f"문서의 값 {quote(check.claim.text)}") for check in checks if check.runs)


def _name(check: Check) -> str:
    call = check.claim.call
    return " ".join((call.case.id, *call.options)) if call else ""


def _interval(check: Check) -> str:
    interval, show = check.judgement.interval, check.claim.show
    return f"{show(interval.low, 1)}–{show(interval.high, 1)} ({interval.level * 100:g}%)" if interval else "-"
