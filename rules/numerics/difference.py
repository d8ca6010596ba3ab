"""How far apart two outputs are, judged without knowing what they mean."""

import io
import json
import math
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from itertools import zip_longest

from reference_impls.common.task import Files

# Sums in single precision, taken in another order, differ by about this much.
RELATIVE_NOISE, ABSOLUTE_NOISE = 1e-5, 1e-7
_FRACTION = re.compile(rb"([-+]?(?<![\d.])(?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]?\d))(?:[eE][-+]?\d+)?)")
_NUMBER = re.compile(rb"\s*[-+]?\.?\d[-+.\deE]*\s*")
_BRACES = re.compile(rb"\{([^{}\n]*)\}")


class Difference(IntEnum):
    """From none to the worst."""

    IDENTICAL = 0
    SAME_MEANING = 1
    FLOAT_NOISE = 2
    DIFFERENT = 3

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")

    @property
    def label(self) -> str:
        return ("바이트까지 같음", "내용은 같고 순서나 표기만 다름", "부동소수점 오차만큼 다름", "결과가 다름")[self]

    @property
    def change(self) -> str:
        """The same as a predicate, to follow a cause."""
        changes = "출력이 그대로다", "출력의 순서나 표기가 달라진다", "결과의 마지막 자리가 달라진다", "결과가 달라진다"
        return changes[self]


@dataclass(frozen=True)
class LineChange:
    """How many lines differ, position by position, and the first pair that does."""

    changed: int
    total: int
    name: str
    line: int
    before: str
    after: str


def compare_files(first: Files, second: Files) -> Difference:
    if first.keys() != second.keys():
        return Difference.DIFFERENT
    return max((compare_bytes(first[name], second[name]) for name in first), default=Difference.IDENTICAL)


def compare_bytes(first: bytes, second: bytes) -> Difference:
    """Understands text, JSON, NumPy arrays, zip files of those, and PyTorch checkpoints."""
    if first == second:
        return Difference.IDENTICAL
    try:
        if first.startswith(b"\x93NUMPY"):
            return _compare_arrays(first, second)
        if first.startswith(b"PK\x03\x04"):
            return max(compare_files(_members(first), _members(second)), Difference.SAME_MEANING)
    except (ValueError, EOFError, zipfile.BadZipFile):
        return Difference.DIFFERENT
    if b"\0" in first:
        return Difference.DIFFERENT
    tidy = _tidy(first), _tidy(second)
    if tidy[0] == tidy[1] or _reordered(tidy[0].splitlines(), tidy[1].splitlines()):
        return Difference.SAME_MEANING
    return Difference.FLOAT_NOISE if is_noise(first, second) or is_noise(*tidy) else Difference.DIFFERENT


def is_noise(first: bytes, second: bytes) -> bool:
    """Whether two texts are the same but for the last digits of fractions. Whole numbers are exact."""
    ours, theirs = _FRACTION.split(first), _FRACTION.split(second)
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), rel_tol=RELATIVE_NOISE, abs_tol=ABSOLUTE_NOISE)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def line_change(first: Files, second: Files) -> LineChange | None:
    """None if no line of text differs."""
    changed, total, example = 0, 0, None
    for name in sorted(first.keys() | second.keys()):
        texts = first.get(name, b""), second.get(name, b"")
        if any(b"\0" in text for text in texts):
            continue
        for number, (a, b) in enumerate(zip_longest(*(text.splitlines() for text in texts)), 1):
            total += 1
            if a != b:
                changed += 1
                example = example or (name, number, _shown(a), _shown(b))
    return LineChange(changed, total, *example) if example else None


def _shown(line: bytes | None) -> str:
    return (line or b"")[:400].decode(errors="replace")


def _tidy(text: bytes) -> bytes:
    """The text with the keys of JSON, or the items of each printed set or dict, in order."""
    try:
        return json.dumps(json.loads(text), sort_keys=True).encode()
    except (ValueError, RecursionError):
        return _BRACES.sub(lambda match: b"{%s}" % b",".join(sorted(map(bytes.strip, match[1].split(b",")))), text)


def _reordered(first: list[bytes], second: list[bytes]) -> bool:
    """The same records in another order. Lines that repeat, or are bare numbers, get their meaning from their place."""
    counts = Counter(first)
    moved = (a for a, b in zip(first, second, strict=False) if a != b and a.strip())
    return counts == Counter(second) and all(counts[line] == 1 and not _NUMBER.fullmatch(line) for line in moved)


def _compare_arrays(first: bytes, second: bytes) -> Difference:
    from rules.numerics.arrays import close

    return Difference.FLOAT_NOISE if close(first, second, RELATIVE_NOISE) else Difference.DIFFERENT


def _members(data: bytes) -> Files:
    from rules.numerics.arrays import with_tensors_as_arrays

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return with_tensors_as_arrays({name: archive.read(name) for name in archive.namelist()})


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
