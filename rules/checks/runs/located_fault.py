"""The line that makes a program fail, shown by a patch that cures it."""

from collections.abc import Iterable

from rules.diagnosis.causes import RULE_ID
from rules.diagnosis.diagnose import diagnose
from rules.finding import Result
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id=RULE_ID,
    name="틀린 결과의 원인",
    why="이 줄을 고치면 실패하던 입력이 통과한다. 같은 수정으로 사라지는 증상은 모두 원인이 하나이므로 한 번만 센다.",
    remedy="작은 입력으로 증상을 재현해 보고, 패치를 적용한 뒤 같은 입력으로 다시 실행한다.",
    theme="correctness",
    minutes=5,
    stage=Stage.DIAGNOSIS,
)


@RULE.examines
def examine(subject: Subject) -> Iterable[Result]:
    return subject.derived(diagnose).results
