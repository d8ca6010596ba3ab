"""The scores in the documents come out again. Those that could not be judged are listed here too."""

from collections import defaultdict
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.claims import display
from rules.experiments.claims.checking import TOO_DEAR, Check, checks_of
from rules.experiments.claims.unread import unread_claims
from rules.finding import Finding, Skip
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="claim-reproduced",
    name="재현되는 보고 수치",
    why="문서의 점수가 제출한 코드에서 다시 나오면, 읽는 사람이 그 수치를 믿고 인용할 수 있다.",
    theme="results",
    stage=Stage.CLAIMS,
)


_MOST_NAMED = 6


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Skip]:
    checks = subject.derived(checks_of)
    held = [check for check in checks if check.judgement.outcome == "reproduced"]
    consistent = [check for check in checks if check.judgement.outcome == "consistent"]
    if shown := held + consistent:
        label = shown[0].claim.measure.label
        count = f"{len(held)}개가 모두" if len(held) == len(checks) > 1 else f"{len(held)}개가"
        yield subject.finding(
            RULE.id,
            title=f"문서에 적힌 {label} 값 {count} 재현된다"
            if held
            else f"문서에 적힌 {label} 값이 실행 간 변동과 모순되지 않는다",
            severity="strength" if held else "note",
            detail=_detail(held, consistent),
            tables=(display.table([check for check in checks if check in shown]),),
            figures=display.figures(shown),
            evidence=display.evidence(shown),
            **display.located([check.claim for check in shown]),
        )
    yield from _skips(subject, [check for check in checks if check.judgement.outcome == "not-checked"])
    yield from unread_claims(subject)


def _detail(held: list[Check], consistent: list[Check]) -> str:
    exact = sum(check.judgement.interval is None for check in held)
    counts = {
        "{}개는 같은 데이터와 옵션으로 다시 실행한 점수와 적힌 자릿수까지 같다.": exact,
        "{}개는 시드를 바꿔 5번 실행해 얻은 95% 예측구간 안에 든다.": len(held) - exact,
        "{}개는 95% 예측구간은 벗어나지만 20번 실행한 결과와 모순되지 않는다.": len(consistent),
    }
    return " ".join(text.format(count) for text, count in counts.items() if count)


def _skips(subject: Subject, unchecked: list[Check]) -> Iterator[Skip]:
    by_reason = defaultdict(list)
    for check in unchecked:
        by_reason[check.reason].append(check)
    for reason, checks in by_reason.items():
        values = ", ".join(quote(check.claim.text) for check in checks[:_MOST_NAMED])
        more = f" 외 {len(checks) - _MOST_NAMED}개" if len(checks) > _MOST_NAMED else ""
        seen = [
            f"{quote(c.claim.text)} → {display.measured(c)}({len(c.runs)}회)" for c in checks[:_MOST_NAMED] if c.runs
        ]
        remedies = {
            TOO_DEAR: "`--budget` 값을 늘려 다시 감사한다.",
            checks[0].claim.doubt: "점수 옆에 그 값을 낸 명령을 적는다.",
        }
        yield Skip(
            f"{quote(checks[0].claim.places[0].path)} 문서의 점수 {values}{more}",
            reason + (f" 다시 잰 값: {', '.join(seen)}." if seen else ""),
            remedies.get(reason, ""),
            subject.assignment,
        )
