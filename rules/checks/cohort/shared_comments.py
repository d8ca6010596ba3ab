"""Comments that two submissions have word for word, and few others do."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.classroom import Classroom, Remark
from rules.rule import Rule

RULE = Rule(
    id="shared-comments",
    name="같은 주석",
    why="주석은 동작과 무관해서 과제가 같아도 저마다 다르게 쓴다. 과제 명세나 편집기가 넣은 문장일 수는 있다.",
    theme="copying",
)
_FEWEST_BYTES = 20  # about four English words, or three Korean ones


@RULE.surveys
def survey(classroom: Classroom) -> Iterator[Remark]:
    comments = classroom.texts(lambda file: filter(_is_long, file.comment_lines()))
    for pair, rare in classroom.rare_in_common(comments):
        ordered = sorted(rare, key=lambda text: (rare[text], -len(text), text))
        items = tuple(f"{quote(text)} ({rare[text]}곳에 있다)" for text in ordered)
        yield Remark(RULE.id, pair, f"드문 주석 {len(rare)}줄이 글자까지 같다.", items)


def _is_long(text: str) -> bool:
    return len(text.encode()) >= _FEWEST_BYTES
