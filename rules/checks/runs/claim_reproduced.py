"""The scores in the documents come out again. Those that could not be judged are listed here too."""

import re
from collections import defaultdict
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.documents.claims.measures import MEASURES
from rules.documents.library import library
from rules.experiments.claims import display
from rules.experiments.claims.checking import TOO_DEAR, Check, checks_of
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
_SCORE_WORDS = r"score|error|loss|precision|recall|f1|auc|점수|오차|손실|정밀도|재현율"
_SCORE_NUMBER = re.compile(r"\d\.\d|\d ?%|\d ?/ ?\d")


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
    yield from _unread_claims(subject)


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
