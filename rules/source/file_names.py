"""The one list of the words by which a file's name says that it is an answer key or a program's output."""

import re

# What the course hands out for checking. A program must not read it.
_ANSWER = r"answer|ideal|outputrsupport"
# What a program should write, as opposed to what it wrote.
_EXPECTED = rf"{_ANSWER}|expect|sample|truth|golden|reference|solution|(?<![a-z])(?:ans|key)(?![a-z])|정답|예시"
_OUTPUT = r"out(?:put)?s?(?![a-z])|result|predict|submission|cluster_\d|(?<![a-z])logs?(?![a-z])|결과"
_OUTPUT_FOLDER = r"(?:^|/)(?:out|(?:output|result|prediction|log)s?|결과)/"


def looks_like_answer(path: str) -> bool:
    """Tell whether a path is named like an answer key."""
    return bool(re.search(_ANSWER, path.lower()))


def looks_like_expected_output(path: str) -> bool:
    """Tell whether a path is named like an answer key, a sample or a model solution."""
    return bool(re.search(_EXPECTED, path.lower()))


def looks_like_output(path: str) -> bool:
    """Tell whether a file, or a folder above it, is named like something that a program wrote."""
    path = path.lower()
    return bool(re.search(_OUTPUT, path.rpartition("/")[2]) or re.search(_OUTPUT_FOLDER, path))
