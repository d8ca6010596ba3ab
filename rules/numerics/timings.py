"""Recognising durations and times of day in printed text."""

import re

_AMOUNT = r"(?<![\w.])\d+(?:\.\d*)?(?:e[-+]?\d+)?"
_UNIT = r"(?:[nµμum]?s(?:ecs?|econds?)?|milliseconds?|min(?:s|utes?)?)(?![A-Za-z])"
_LABEL = (
    r"\b(?:elapsed(?:[ _]time)?|took|(?:run|running|training|execution|cpu|wall)[ _]?time)\b"
    r"|(?:소요|걸린|실행|수행) ?시간"
)
_TIME = re.compile(
    rf"{_AMOUNT} ?(?:{_UNIT}|초)"
    r"|(?:\d{4}[-/]\d\d[-/]\d\d[ T])?(?<![\d:])\d\d?:\d\d:\d\d(?:[.,]\d+)?"
    rf"|(?i:{_LABEL})[ :=]*{_AMOUNT}(?: ?{_UNIT})?"
)


def without_times(text: str) -> str:
    """Return the text with one fixed word for each duration or time of day that its unit or its label gives away."""
    return _TIME.sub("TIME", text)
