"""A function agrees on the course's calls, and differs on a generated one that nobody has said is valid."""

from collections.abc import Iterator

from reference_impls.common.composite import Composite
from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of, table_of
from rules.experiments.parts import parts
from rules.finding import Finding
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="unchecked-input",
    name="명세 밖일 수 있는 입력에서의 차이",
    why="예시를 바꾸어 만든 입력은 적히지 않은 전제 조건을 어길 수 있다. 그래서 풀이와 달라도 감점하지 않는다.",
    remedy="이 입력이 명세에 맞는지 보고, 맞는다면 함수를 고친다.",
    theme="edges",
    minutes=10,
    stage=Stage.PROBES,
)


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    task = subject.task
    if not isinstance(task, Composite):
        return
    for part in parts(subject):
        case = task.doubtful(part.part) if all(trial.is_right for trial in part.required) else None
        if case is None:
            continue
        trial = subject.judged(subject.lab.run(Experiment(case), subject.marking.timing.limit))
        if trial.quality == "wrong":
            shown = counterexample_of(subject, trial)
            yield part.finding(
                RULE.id,
                title=f"{quote(part.part)} 함수가 예시를 바꾸어 만든 입력에서 풀이와 다르다",
                severity="note",
                scope="extra",
                detail=f"{trial.verdict.summary} 과목이 유효한 인자의 조건을 정하지 않아 감점하지 않는다.",
                counterexample=shown,
                tables=(table_of(shown),) if shown else (),
                evidence=(trial.run.evidence("새로 만든 입력"),),
            )
