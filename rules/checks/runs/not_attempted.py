"""A function is as the course handed it out, or is not there at all."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.composite import Composite
from reference_impls.common.text import quote
from rules.finding import Finding, Place
from rules.observation import Observation
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="not-attempted",
    name="시도하지 않은 함수",
    why="배포한 코드 그대로이거나 정의가 없는 함수는 아직 쓰지 않은 것이다. 우연히 맞은 호출에도 점수가 없다.",
    remedy="명세에 적힌 이름 그대로 함수를 구현한다.",
    theme="correctness",
    minutes=30,
    stage=Stage.CASES,
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding | Observation]:
    """A function that was handed out complete passes its cases, and is not mentioned."""
    for name, line in subject.marking.unattempted.items():
        cases = _cases_of(subject, name)
        if not any(one.failed for one in cases):
            continue
        finding = subject.finding(
            RULE.id,
            Place(subject.entry, line, "배포한 코드 그대로다" if line else ""),
            key=name,
            title=f"{quote(name)} 함수를 시도하지 않았다",
            severity="note",
            scope="required",
            detail="배포한 코드에서 바뀐 곳이 없다."
            if line
            else f"{quote(subject.entry)} 파일에 이 이름의 정의가 없다.",
        )
        if isinstance(subject.task, Composite):
            ending = (f"{name}: not attempted",)
            yield from (replace(one, verdict="failed", share=0, awarded=None, signature=ending) for one in cases)
            finding = replace(finding, severity="critical", scope="result", observed=tuple(one.id for one in cases))
        yield finding


def _cases_of(subject: Subject, name: str) -> list[Observation]:
    """Where the task has no parts, any case may be the function's."""
    task, cases = subject.task, (*subject.cases.values(), *subject.marking.hidden)
    ids = {case.id for case in cases if not isinstance(task, Composite) or task.part_of(case) == name}
    return [one for one in subject.observations.values() if one.kind in ("course", "hidden") and one.case in ids]
