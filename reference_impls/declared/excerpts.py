"""Short quotations of a case's input and of the first line that differs, for the report on a wrong result."""

import shlex
from collections.abc import Sequence

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case
from reference_impls.common.text import decode, quote
from reference_impls.declared.comparison import STREAM, Difference

_WIDTH = 80
_MOST_FILES = 3


def text_of(data: bytes) -> str:
    """Return an output as text. One that is not text equals only the very same bytes."""
    try:
        return decode(data)
    except InputError:
        return f"\0{data.hex()}"


def stream_label(name: str) -> str:
    return "표준 출력" if name == STREAM else f"{quote(name)} 파일"


def show_input(case: Case) -> str:
    """Quote the arguments and the start of each input."""
    parts = []
    if case.args:
        parts.append(f"인자 {quote(shlex.join(case.args), _WIDTH)}")
    for name, data in list(case.inputs.items())[:_MOST_FILES]:
        label = "표준 입력" if name == STREAM else f"{quote(name)} 파일"
        parts.append(f"{label} {show_text(data)}")
    if len(case.inputs) > _MOST_FILES:
        parts.append(f"그 밖의 파일 {len(case.inputs) - _MOST_FILES:,}개")
    return "입력: " + (", ".join(parts) or "없음")


def show_text(data: bytes) -> str:
    """Quote the start of a file on one line."""
    text = text_of(data).strip()
    if text.startswith("\0"):
        return f"(텍스트가 아닌 {len(data):,}바이트)"
    return quote(" ⏎ ".join(text[: _WIDTH * 2].splitlines()), _WIDTH) if text else "(비어 있음)"


def shared_start(first: Sequence[object], second: Sequence[object]) -> int:
    """Return how many items two sequences have in common before they part."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (ours, theirs) in pairs if ours != theirs), min(len(first), len(second)))


def show_difference(difference: Difference) -> str:
    """Quote both lines. Long ones are shown from just before the place where they part."""
    shared = shared_start(difference.expected or "", difference.actual or "")
    start = shared - _WIDTH // 4 if shared > _WIDTH * 3 // 4 else 0
    expected, actual = (_show_line(line, start) for line in (difference.expected, difference.actual))
    if difference.line is None:
        return f"빠진 줄: {expected}, 기대하지 않은 줄: {actual}"
    return f"{difference.line:,}행의 기대한 출력: {expected}, 실제 출력: {actual}"


def _show_line(line: str | None, start: int) -> str:
    if line is None:
        return "없음"
    if line.startswith("\0"):
        return "(텍스트가 아닌 내용)"
    if not line:
        return "(빈 줄)"
    return quote(f"…{line[start:]}" if start else line, _WIDTH)
