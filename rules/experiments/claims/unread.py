"""Scores in a report cannot be checked for a task whose metric no `Measure` describes. The report says so."""

import re
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.documents.claims.measures import MEASURES
from rules.documents.library import library
from rules.finding import Skip
from rules.subject import Subject

_SCORE_WORDS = r"score|error|loss|precision|recall|f1|auc|점수|오차|손실|정밀도|재현율"
_SCORE_NUMBER = re.compile(r"\d\.\d|\d ?%|\d ?/ ?\d")


def unread_claims(subject: Subject) -> Iterator[Skip]:
    """Yield a skip for each document that seems to state a score, if the task's scores cannot be read."""
    if subject.task.metric in MEASURES:
        return
    words = [_SCORE_WORDS, *(measure.words for measure in MEASURES.values()), re.escape(subject.task.metric.lower())]
    named = re.compile(rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z])")
    for document in library(subject.project).about(subject.entry):
        text = document.text.lower()
        if named.search(text) and _SCORE_NUMBER.search(text):
            yield Skip(
                f"{quote(document.path)} 문서의 수치",
                "이 과제의 측정값은 문서에서 읽어 내지 못해, 적힌 수치를 실행 결과와 대조하지 않았다.",
                "조교가 케이스별 결과와 직접 비교한다.",
                subject.assignment,
            )
