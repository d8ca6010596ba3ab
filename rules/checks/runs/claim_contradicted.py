"""A document reports a score that the audit's own results speak against, though no rerun can refute it."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.documents.claims.claim import Claim
from rules.experiments.claims import display
from rules.experiments.claims.checking import Check, checks_of
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="claim-contradicted",
    name="감사 결과와 어긋나는 보고 수치",
    why="읽는 사람은 문서의 점수를 제출한 프로그램의 성능으로 믿는다.",
    remedy="제출할 코드로 점수를 다시 재고, 그 값을 낸 명령을 점수 옆에 적는다.",
    theme="results",
    minutes=10,
    stage=Stage.CLAIMS,
)

_LARGE = 0.03  # of the measured score


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    checks = [check for check in subject.derived(checks_of) if _is_about_the_program(check.claim)]
    if not checks:
        return
    if void := next((f for f in subject.findings.values() if f.voids and f.basis == "proven"), None):
        claims = [check.claim for check in checks]
        sign = 1 if claims[0].measure.higher_is_better else -1
        claim = max(claims, key=lambda claim: sign * claim.reported.value)
        title = f"문서가 성과로 적은 {claim.measure.label} 값({quote(claim.text)})은 알고리즘의 성능으로 볼 수 없다"
        yield _finding(subject, claim, title, "", void.id)
        return
    # A certain reading is refuted by `claim-not-reproduced`. An uncertain one is only set beside our measurement.
    doubted = [c for c in checks if c.claim.doubt and c.runs and c.judgement.outcome == "not-checked"]
    if overstated := [check for check in doubted if display.overstated(check) > _LARGE]:
        yield _beside_measurement(subject, max(overstated, key=display.overstated))


def _is_about_the_program(claim: Claim) -> bool:
    return not claim.rival and claim.places[0].cell is None and claim.measure.higher_is_better is not None


def _beside_measurement(subject: Subject, check: Check) -> Finding:
    claim, measured = check.claim, display.measured(check)
    title = f"문서에 적힌 {claim.measure.label} 값은 {quote(claim.text)}인데, 실행해서 잰 값은 {measured}이다"
    detail = f"{claim.doubt} 그래서 틀린 수치라고 단정하지 않는다."
    return replace(_finding(subject, claim, title, detail, None), evidence=display.evidence([check]))


def _finding(subject: Subject, claim: Claim, title: str, detail: str, cause: str | None) -> Finding:
    return subject.finding(
        RULE.id,
        title=title,
        severity="minor" if cause else "note",
        scope="hygiene",
        detail=detail,
        cause=cause,
        **display.located([claim]),
    )
