"""A wrong output that two programs wrote byte for byte, and few others did."""

from collections.abc import Iterator

from rules.classroom import Classroom, Remark
from rules.rule import Rule

RULE = Rule(
    id="shared-wrong-output",
    name="같은 오답",
    why="틀린 출력이 바이트까지 같으면 두 프로그램이 같은 방식으로 틀린 것이다. 흔한 실수라면 우연일 수 있다.",
    theme="copying",
)


@RULE.surveys
def survey(classroom: Classroom) -> Iterator[Remark]:
    for pair, rare in classroom.rare_in_common([member.wrong_outputs for member in classroom.members]):
        words = classroom.members[pair.first].wrong_outputs
        items = tuple(f"{words[output]} (제출물 {count}개)" for output, count in rare.items())
        yield Remark(RULE.id, pair, f"케이스 {len(rare)}개에서 틀린 출력이 바이트까지 같다.", items)
