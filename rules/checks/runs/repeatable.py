"""The first level of reproducibility: the same program, input and environment give the same output."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.repetition import Repetition, repetition
from rules.finding import Assessment, Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="repeatable",
    name="반복 가능",
    why="같은 입력에서 늘 같은 출력이 나와야, 코드를 고친 뒤에 생긴 차이가 수정 때문인지 우연인지 가릴 수 있다.",
    theme="variation",
    stage=Stage.VARIATION,
)


_FIXED = "코드, 입력, 인자, 라이브러리"


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Assessment]:
    found = subject.derived(repetition)
    if found is None:
        yield Assessment("repeats", None, _FIXED, "없음", "비교할 두 번째 실행 결과를 얻지 못했다.")
        return
    varied = ", ".join(source.label for source in found.tried)
    if found.difference:
        causes = ", ".join(source.label for source in found.sources)
        unnamed = "원인은 밖에서 고정할 수 없는 것이다." if found.uncontrolled else "원인은 예산 안에서 가리지 못했다."
        detail = f"다시 실행하면 {found.difference.change}. " + (f"원인은 {causes}다." if causes else unnamed)
        yield Assessment("repeats", False, _FIXED, varied, detail)
    elif not found.courses:
        detail = "작은 입력에서는 출력이 바이트까지 같았다. 필수 케이스는 다시 실행하지 못했다."
        yield Assessment("repeats", None, _FIXED, varied, detail)
    else:
        yield Assessment("repeats", True, _FIXED, varied, _account(found))
        # Being steadily wrong, or steady by luck, earns no praise.
        right = all(trial.verdict.quality == "right" for trial in subject.required)
        is_steady = not any(study.variation.witness for study in found.studies)
        if right and is_steady and len(found.courses) == len(subject.required):
            yield _strength(subject, found)


def _account(found: Repetition) -> str:
    cases = ", ".join(quote(study.case.id) for study in found.courses)
    runs = sum(study.variation.runs for study in found.courses)
    if machine := dict.fromkeys(source.label for study in found.courses for source in study.variation.sources):
        return f"{cases} 케이스의 출력은 같은 컴퓨터에서는 그대로다. {', '.join(machine)} 조건을 바꿀 때만 달라진다."
    account = f"조건을 바꿔 가며 {cases} 케이스를 모두 {runs}번 실행했고, 출력이 바이트까지 같았다."
    if found.tiny and found.tiny.difference:
        account += f" 다만 따로 만든 작은 입력에서는 {found.tiny.difference.change}."
    return account


def _strength(subject: Subject, found: Repetition) -> Finding:
    study = found.courses[-1]
    return subject.finding(
        RULE.id,
        title="다시 실행해도 출력이 바이트까지 같다",
        severity="strength",
        detail=_account(found),
        evidence=(
            study.variation.control.evidence("기준 실행"),
            study.variation.last.evidence("조건을 모두 바꾼 실행"),
        ),
    )
