"""A counterexample as a reader sees it: the input, what should have come out, and what did."""

import re
from collections import Counter
from collections.abc import Sequence

from reference_impls.declared.comparison import STREAM
from reports.layout.blocks import Sample
from rules.finding import Counterexample

_INPUT_LINES, _OUTPUT_LINES, _WIDTH = 10, 4, 120
_EXPECTED, _ACTUAL = "참조 구현의 출력", "제출물의 출력"

Texts = Sequence[tuple[str, str]]


def short_sample(example: Counterexample) -> Sample:
    """Return the inputs in a few lines, and of the outputs only the lines in which they differ."""
    panels = [(_titled("입력", name), _shortened(_counted(text), _INPUT_LINES)) for name, text in example.inputs]
    if example.error:
        return Sample(example.command, [*panels, ("오류", _shortened([example.error], 1))])
    expected, actual = _lines(example.expected), _lines(example.actual)
    missing, surplus = _without(expected, actual), _without(actual, expected)
    if (missing or surplus) and (missing, surplus) != (expected, actual):
        outputs = [("참조 구현에만 있는 줄", missing), ("제출물에만 있는 줄", surplus)]
        outputs = [(title, lines) for title, lines in outputs if lines]
    else:
        outputs = [(_EXPECTED, expected), (_ACTUAL, actual)]
    return Sample(example.command, [*panels, *((title, _shortened(lines, _OUTPUT_LINES)) for title, lines in outputs)])


def whole_sample(example: Counterexample) -> Sample:
    """Return every file as the record has it."""
    groups = (("입력", example.inputs), (_EXPECTED, example.expected), (_ACTUAL, example.actual))
    panels = [(_titled(title, name), text.removesuffix("\n")) for title, files in groups for name, text in files]
    if example.error:
        panels.append(("오류", example.error))
    return Sample(example.command, panels)


def _titled(title: str, name: str) -> str:
    return title if name == STREAM else f"{title} {name}"


def _counted(text: str) -> list[str]:
    """Return a text's lines. Where they are too many to show, equal ones are shown once with their count."""
    lines = text.splitlines()
    if len(lines) <= _INPUT_LINES:
        return lines
    return [line if count == 1 else f"{line}  (같은 줄 {count}개)" for line, count in Counter(lines).items()]


def _shortened(lines: Sequence[str], most: int) -> str:
    shown = [line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…" for line in lines]
    if len(shown) > most:
        shown = [*shown[: most - 1], f"… 외 {len(shown) - most + 1:,}줄"]
    return "\n".join(shown) or "(비어 있음)"


def _lines(files: Texts) -> list[str]:
    """Return the lines of all outputs. A short list of single words becomes one line, which is shown whole."""
    lines = []
    for name, text in files:
        own = [line for line in text.splitlines() if line.strip()]
        is_list = len(text.split()) == len(own)
        if is_list and name != STREAM and (len(files) > 1 or len(text) <= _WIDTH):
            lines.append(f"{name}: {' '.join(text.split())}")
        else:
            lines += own
    return lines


def _without(lines: Sequence[str], others: Sequence[str]) -> list[str]:
    unmatched, kept = Counter(map(_content, others)), []
    for line in lines:
        unmatched[_content(line)] -= 1
        if unmatched[_content(line)] < 0:
            kept.append(line)
    return kept


def _content(line: str) -> tuple[tuple[str, ...], ...]:
    """Return what a line says, whatever its spacing, its trailing zeros and the order within a field."""
    fields = (re.findall(r"[^\s,{}\[\]()'\"]+", field) for field in line.strip().split("\t"))
    return tuple(tuple(sorted(re.sub(r"(?<=\d)\.0*$|(\.\d*[1-9])0+$", r"\1", w) for w in words)) for words in fields)
