"""Faults that the audits of two submissions both found, and few others did."""

from collections.abc import Iterator

from rules.classroom import Classroom, Remark
from rules.rule import Rule

RULE = Rule(
    id="shared-fault",
    name="같은 결함",
    why="맞는 코드는 서로 닮지만 틀리는 방법은 여러 가지다. 같은 자료를 보고 같은 곳을 오해했을 수는 있다.",
    theme="copying",
)


@RULE.surveys
def survey(classroom: Classroom) -> Iterator[Remark]:
    for pair, rare in classroom.rare_in_common([member.faults for member in classroom.members]):
        words = classroom.members[pair.first].faults
        items = tuple(f"{words[fault]} (제출물 {count}개)" for fault, count in rare.items())
        yield Remark(RULE.id, pair, f"분반에서 드문 결함 {len(rare)}가지가 양쪽에 있다.", items)
