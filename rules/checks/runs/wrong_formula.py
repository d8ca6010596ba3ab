"""A function computes one of the task's formulas wrongly. The score may look fine, so its numbers are watched."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.formulas import place_of, recognised_formulas
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="wrong-formula",
    name="정의와 다른 수식",
    why="수식이 틀려도 프로그램은 그럴듯한 결과를 낸다. 점수가 괜찮아 보여도 구현한 것은 그 알고리즘이 아니다.",
    remedy="손으로 계산할 수 있는 작은 예를 함수에 넣어 정의와 맞춰 본다.",
    theme="correctness",
    minutes=10,
    stage=Stage.ALGORITHM,
    kind="method",
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    functions = subject.derived(recognised_formulas)
    reported: set[str] = set()
    # The innermost function returns first, and a wrapper that hands its number on is not a second fault.
    for function in functions:
        quantity, error = function.formula.quantity, function.formula.error
        if error is None or quantity in reported:
            continue
        reported.add(quantity)
        place = place_of(subject, function.path, error)
        yield subject.finding(
            RULE.id,
            place,
            key=function.name,
            title=f"{quote(function.name)} 함수의 {quantity} 계산이 정의와 다르다",
            severity="major" if error.serious else "minor",
            cell=place.cell,
            note="여기서 정의와 다른 값이 나온다",
            detail=f"작은 입력으로 실행하면서 이 함수가 돌려주는 값을 참조 구현의 값과 맞춰 보았다. {error.mistake}",
            remedy=error.remedy,
            evidence=(function.run.evidence("함수의 값을 관찰한 실행"),),
        )
