"""What the four tasks' files share: lines of tab-separated fields."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from reference_impls.common.errors import InputError
from reference_impls.common.task import Files, Flaw, Verdict
from reference_impls.common.text import decode, quote

NOTHING_WRITTEN = Verdict("missing", "결과 파일을 쓰지 않았다.")
_EXAMPLES = 3


class Line(NamedTuple):
    number: int
    text: str


def read_lines(data: bytes, name: str) -> list[Line]:
    """The lines that are not blank, without their line ends."""
    texts = decode(data, name).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [Line(number, text) for number, text in enumerate(texts, 1) if text.strip()]


def output_lines(data: bytes) -> list[Line]:
    """A program may write anything; what is not text counts as one unreadable line."""
    try:
        return read_lines(data, "")
    except InputError:
        return [Line(1, "(텍스트가 아닌 내용)")]


def write_rows(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def bad_line(name: str, line: Line, expected: str) -> InputError:
    return InputError(f"{quote(name)} {line.number}행을 읽을 수 없다: {quote(line.text, 60)}. {expected}")


def number(text: str) -> float | None:
    """A finite number, or None."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def flaws(kind: str, text: str, lines: Sequence[Line], file: str | None = None) -> list[Flaw]:
    """One flaw for all of these lines, or none. `{n}` in the text is their count."""
    if not lines:
        return []
    examples = tuple(quote(line.text, 80) for line in lines[:_EXAMPLES])
    return [Flaw(kind, text.format(n=f"{len(lines):,}"), examples, file, lines[0].number or None)]


def base_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def pick_output(name: str, written: Files, inputs: Files, fits: Callable[[str], object]) -> dict[str, str]:
    """The file with the expected name in any folder, else the largest one with an early line that `fits`."""
    named = [path for path in written if base_name(path) == name]
    if named:
        return {name: min(named, key=lambda path: (len(path), path))}
    alike = [
        path
        for path, data in sorted(written.items())
        if base_name(path) not in inputs and any(map(fits, data[:2000].decode(errors="replace").splitlines()[:3]))
    ]
    return {name: max(alike, key=lambda path: (name in path, len(written[path])))} if alike else {}
