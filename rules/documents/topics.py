"""What a name or a heading is about: a well-known algorithm, or an assignment by its number."""

import re

# By the Korean name that reports use.
TOPICS = {
    "연관 규칙": r"apriori|association ?rule|frequent ?(?:item|pattern)|fp ?growth|연관 ?규칙",
    "결정 트리": r"decision ?tree|random ?forest|결정 ?(?:트리|나무)",
    "군집화": r"dbscan|k ?means|clustering|군집화|클러스터링",
    "추천 시스템": r"recommend(?:er|ation)|collaborative ?filter|matrix ?factori[sz]|추천 ?시스템|협업 ?필터",
    "나이브 베이즈": r"naive ?bayes|나이브 ?베이즈",
    "회귀": r"(?:linear|logistic) ?regression|(?:선형|로지스틱) ?회귀",
    "페이지랭크": r"page ?rank|페이지 ?랭크",
}
_NUMBER = r"(?<![a-z])(?:assignments?|assign|homework|hw|pa|project|lab|report|과제)[ #]*0?(\d{1,2})(?!\d)"


def topics_in(text: str) -> set[str]:
    text = _spaced(text)
    return {topic for topic, pattern in TOPICS.items() if re.search(pattern, text)}


def numbers_in(text: str) -> set[int]:
    """The assignment numbers in `hw2`, `Assignment #2` or `과제 2`."""
    return set(map(int, re.findall(_NUMBER, _spaced(text))))


def _spaced(text: str) -> str:
    return text.lower().replace("_", " ").replace("-", " ")
