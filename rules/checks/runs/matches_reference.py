"""The program agrees with our independent implementation on every required case."""

from collections.abc import Iterator

from reference_impls.common.composite import Composite
from reference_impls.common.text import quote
from rules.experiments.unseen import is_decided
from rules.finding import Assessment, Finding
from rules.rule import Rule, Stage
from rules.subject import Subject, largest

RULE = Rule(
    id="matches-reference",
    name="기대한 결과와 일치",
    why="따로 만든 구현과 결과가 맞는다는 것은 알고리즘을 제대로 옮겼다는 가장 강한 증거다.",
    theme="correctness",
    stage=Stage.CASES,
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding | Assessment]:
    trials = [trial for trial in subject.graded if is_decided(subject, trial)]
    right = [trial for trial in trials if trial.is_right]
    holds = None if len(right) == len(trials) < len(subject.required) else len(right) == len(trials)
    account = " ".join(f"{quote(trial.case.id)} 케이스: {trial.verdict.summary}" for trial in trials if trial.produced)
    detail = account or "비교할 결과를 얻지 못했다."
    yield Assessment("agrees", holds, "입력과 인자", "구현(제출물과 과목의 기준)", detail)
    if holds:
        summary = largest(reversed(right)).verdict.summary
        if isinstance(task := subject.task, Composite):
            summary = f"함수 {len({task.part_of(trial.case) for trial in right})}개의 결과가 모두 풀이와 같다."
        yield subject.finding(
            RULE.id,
            title=summary.split(". ")[0].rstrip("."),
            severity="strength",
            detail=account if len(right) > 1 else summary.partition(". ")[2],
            evidence=tuple(trial.run.evidence(f"{trial.case.id} 케이스") for trial in right),
        )
