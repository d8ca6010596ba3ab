"""A score in the documents lies outside what the code gives."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.claims import display
from rules.experiments.claims.checking import Check, checks_of
from rules.finding import Finding, Severity
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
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


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    refuted = [check for check in subject.derived(checks_of) if check.judgement.outcome == "not-reproduced"]
    if not refuted:
        return
    refuted.sort(key=lambda check: -display.overstated(check))
    worst = refuted[0]
    label = worst.claim.measure.label
    yield subject.finding(
        RULE.id,
        title=f"문서에 적힌 {label} 값 {len(refuted)}개가 제출한 코드에서 나오지 않는다",
        severity=_severity(worst),
        scope="extra",
        note=f"다시 잰 값: {display.measured(worst)}",
        detail=_detail(worst),
        tables=(display.table(refuted),),
        figures=display.figures(refuted),
        evidence=display.evidence(refuted),
        proposed=True,
        **display.located([check.claim for check in refuted]),
    )


def _severity(check: Check) -> Severity:
    gap = display.overstated(check)
    return "major" if gap > _LARGE else "minor" if gap > _SMALL else "note"


def _detail(check: Check) -> str:
    runs = len(check.judgement.scores)
    if check.judgement.interval:
        how = (
            f"시드를 바꿔 {runs}번 실행한 결과는 {display.measured(check)}이고, 둘의 차이는 99.9% 예측구간을 벗어난다."
        )
    else:
        how = f"같은 데이터와 옵션으로 {runs}번 실행한 결과는 매번 {display.measured(check)}이다."
    gap = display.overstated(check)
    if abs(gap) <= _SMALL:
        how += " 차이가 작아서, 실행 환경에 따라 동점 처리나 난수가 달라진 탓일 수도 있다."
    elif gap < 0:
        how += " 지금의 코드가 문서보다 좋은 점수를 낸다."
    return f"문서의 값은 {quote(check.claim.text)}이다. {how}"
