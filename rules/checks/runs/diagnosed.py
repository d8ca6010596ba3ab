"""The rules under which the diagnosis reports what it found."""

from collections.abc import Iterable, Iterator

from rules.diagnosis import causes, steps
from rules.diagnosis.diagnose import diagnose
from rules.finding import Finding, Result
from rules.rule import Rule, Stage
from rules.subject import Subject

# The line that makes a program fail, shown by a patch that cures it.
LOCATED_FAULT = Rule(
    id=causes.RULE_ID,
    name="틀린 결과의 원인",
    why="이 줄을 고치면 실패하던 입력이 통과한다. 같은 수정으로 사라지는 증상은 모두 원인이 하나이므로 한 번만 센다.",
    remedy="작은 입력으로 증상을 재현해 보고, 패치를 적용한 뒤 같은 입력으로 다시 실행한다.",
    theme="correctness",
    minutes=5,
    stage=Stage.DIAGNOSIS,
)


@LOCATED_FAULT.examines
def examine_causes(subject: Subject) -> Iterable[Result]:
    return subject.derived(diagnose).results


# The first place at which a watched run departs from the algorithm. The diagnosis finds it, for want of a patch.
WRONG_STEP = Rule(
    id=steps.RULE_ID,
    name="처음 어긋나는 중간값",
    why="작은 입력으로 실행하면서 중간값을 지켜보면, 알고리즘이 정한 것과 처음 달라지는 곳이 여기다. "
    "뒤의 계산은 그 값을 이어받을 뿐이므로 여기부터 고친다.",
    remedy="보고서에 실린 입력으로 실행하면서 그 줄의 값을 출력해 보고, 손으로 계산한 값과 맞춰 본다.",
    theme="correctness",
    stage=Stage.DIAGNOSIS,
)


@WRONG_STEP.examines
def examine_steps(subject: Subject) -> Iterator[Finding]:
    """The diagnosis is one piece of work, and `located-fault` reports its links and all else."""
    results = subject.derived(diagnose).results
    return (result for result in results if isinstance(result, Finding) and result.rule == WRONG_STEP.id)
