"""A score that changes from run to run is reported as one bare number."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.documents.claims import wording
from rules.documents.library import library
from rules.experiments.claims import display
from rules.experiments.claims.checking import Check, checks_of
from rules.finding import Finding
from rules.numerics.intervals import Sample, unsupported_digits
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="missing-variance",
    name="편차 없는 보고 수치",
    why="한 번 실행한 점수만으로는 다른 사람이 얻은 값이 재현인지 아닌지, 개선이 우연인지 아닌지 가릴 수 없다.",
    remedy="시드를 바꿔 5번쯤 실행하고 평균, 표준편차, 실행 횟수를 함께 적는다.",
    theme="results",
    minutes=15,
    stage=Stage.CLAIMS,
)


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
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
        f"달라진다(평균 ± 표준편차 {display.measured(check)}). 문서에는 값만 있고 실행 횟수나 퍼짐이 없다."
    )
    if excess := unsupported_digits(claim.reported.step, Sample.of(scores).spread):
        detail += f" {quote(claim.text)}의 마지막 {excess}자리는 이 변동보다 훨씬 작아서 뜻이 없다."
    yield subject.finding(
        RULE.id,
        title=f"실행마다 달라지는 {claim.measure.label} 값을 편차 없이 보고한다",
        severity="minor",
        scope="extra",
        detail=detail,
        figures=() if any(subject.found("claim-reproduced", "claim-not-reproduced")) else display.figures(bare),
        evidence=tuple(run.evidence(f"{number}번째 시드") for number, run in enumerate(check.runs[:2], 1)),
        cause=next((found.id for found in subject.found("unseeded-rng") if found.basis != "suspected"), None),
        proposed=True,
        **display.located([check.claim for check in bare]),
    )


def _shows(check: Check) -> bool:
    """Whether the variation reaches the printed digits."""
    return len({check.claim.show(score) for score in check.judgement.scores}) > 1
