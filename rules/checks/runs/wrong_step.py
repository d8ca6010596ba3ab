"""The first place at which a watched run departs from the algorithm. The diagnosis finds it, for want of a patch."""

from collections.abc import Iterator

from rules.diagnosis.diagnose import diagnose
from rules.diagnosis.steps import RULE_ID
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id=RULE_ID,
    name="처음 어긋나는 중간값",
    why="작은 입력으로 실행하면서 중간값을 지켜보면, 알고리즘이 정한 것과 처음 달라지는 곳이 여기다. "
    "뒤의 계산은 그 값을 이어받을 뿐이므로 여기부터 고친다.",
    remedy="보고서에 실린 입력으로 실행하면서 그 줄의 값을 출력해 보고, 손으로 계산한 값과 맞춰 본다.",
    theme="correctness",
    minutes=10,
    stage=Stage.DIAGNOSIS,
)


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    """The diagnosis is one piece of work, and `located-fault` reports its links and all else."""
    results = subject.derived(diagnose).results
    return (result for result in results if isinstance(result, Finding) and result.rule == RULE.id)
