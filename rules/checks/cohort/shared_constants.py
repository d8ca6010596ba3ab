"""Numbers and strings that two submissions have, and few others do."""

import re
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.classroom import Classroom, Remark
from rules.rule import Rule

RULE = Rule(
    id="shared-constants",
    name="같은 상수",
    why="시드, 학습률, 출력 문구는 작성자가 고르는 값이다. 과제 명세나 강의 자료에 나온 값일 수는 있다.",
    theme="copying",
)
# A number with three digits other than zero, or a text too long to be an obvious choice.
_DISTINCTIVE = re.compile(r"[0.]*[1-9][0.]*[1-9][0.]*[1-9][\d.]*|(?![\d.]+$).{12,}", re.S)


@RULE.surveys
def survey(classroom: Classroom) -> Iterator[Remark]:
    constants = classroom.texts(lambda file: filter(_DISTINCTIVE.fullmatch, file.constants()))
    for pair, rare in classroom.rare_in_common(constants):
        ordered = sorted(rare, key=lambda text: (rare[text], -len(text), text))
        items = tuple(f"{quote(text)} ({rare[text]}곳에 있다)" for text in ordered)
        yield Remark(RULE.id, pair, f"드문 숫자나 문자열 {len(rare)}개가 같다.", items)
