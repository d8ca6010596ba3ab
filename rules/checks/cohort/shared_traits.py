"""The rules on what two submissions both have, and few others do."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence

from reference_impls.common.text import quote
from rules.classroom import Classroom, Remark
from rules.rule import Rule

# Comments that two submissions have word for word, and few others do.
SHARED_COMMENTS = Rule(
    id="shared-comments",
    name="같은 주석",
    why="주석은 동작과 무관해서 과제가 같아도 저마다 다르게 쓴다. 과제 명세나 편집기가 넣은 문장일 수는 있다.",
    theme="copying",
)
_FEWEST_BYTES = 20  # about four English words, or three Korean ones


@SHARED_COMMENTS.surveys
def survey_comments(classroom: Classroom) -> Iterator[Remark]:
    comments = classroom.texts(lambda file: (t for t in file.comment_lines() if len(t.encode()) >= _FEWEST_BYTES))
    return _on_texts(SHARED_COMMENTS, classroom, comments, "드문 주석 {}줄이 글자까지 같다.")


# Numbers and strings that two submissions have, and few others do.
SHARED_CONSTANTS = Rule(
    id="shared-constants",
    name="같은 상수",
    why="시드, 학습률, 출력 문구는 작성자가 고르는 값이다. 과제 명세나 강의 자료에 나온 값일 수는 있다.",
    theme="copying",
)
# A number with three digits other than zero, or a text too long to be an obvious choice.
_DISTINCTIVE = re.compile(r"[0.]*[1-9][0.]*[1-9][0.]*[1-9][\d.]*|(?![\d.]+$).{12,}", re.S)


@SHARED_CONSTANTS.surveys
def survey_constants(classroom: Classroom) -> Iterator[Remark]:
    constants = classroom.texts(lambda file: filter(_DISTINCTIVE.fullmatch, file.constants()))
    return _on_texts(SHARED_CONSTANTS, classroom, constants, "드문 숫자나 문자열 {}개가 같다.")


# Faults that the audits of two submissions both found, and few others did.
SHARED_FAULT = Rule(
    id="shared-fault",
    name="같은 결함",
    why="맞는 코드는 서로 닮지만 틀리는 방법은 여러 가지다. 같은 자료를 보고 같은 곳을 오해했을 수는 있다.",
    theme="copying",
)


@SHARED_FAULT.surveys
def survey_faults(classroom: Classroom) -> Iterator[Remark]:
    faults = [member.faults for member in classroom.members]
    return _on_audits(SHARED_FAULT, classroom, faults, "분반에서 드문 결함 {}가지가 양쪽에 있다.")


# A wrong output that two programs wrote byte for byte, and few others did.
SHARED_WRONG_OUTPUT = Rule(
    id="shared-wrong-output",
    name="같은 오답",
    why="틀린 출력이 바이트까지 같으면 두 프로그램이 같은 방식으로 틀린 것이다. 흔한 실수라면 우연일 수 있다.",
    theme="copying",
)


@SHARED_WRONG_OUTPUT.surveys
def survey_wrong_outputs(classroom: Classroom) -> Iterator[Remark]:
    outputs = [member.wrong_outputs for member in classroom.members]
    return _on_audits(SHARED_WRONG_OUTPUT, classroom, outputs, "케이스 {}개에서 틀린 출력이 바이트까지 같다.")


def _on_texts(rule: Rule, classroom: Classroom, texts: Sequence[set[str]], headline: str) -> Iterator[Remark]:
    for pair, rare in classroom.rare_in_common(texts):
        ordered = sorted(rare, key=lambda text: (rare[text], -len(text), text))
        items = tuple(f"{quote(text)} ({rare[text]}곳에 있다)" for text in ordered)
        yield Remark(rule.id, pair, headline.format(len(rare)), items)


def _on_audits(
    rule: Rule, classroom: Classroom, found: Sequence[Mapping[Hashable, str]], headline: str
) -> Iterator[Remark]:
    for pair, rare in classroom.rare_in_common(found):
        items = tuple(f"{found[pair.first][key]} (제출물 {count}개)" for key, count in rare.items())
        yield Remark(rule.id, pair, headline.format(len(rare)), items)
