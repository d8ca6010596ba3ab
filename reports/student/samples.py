"""A counterexample as a reader sees it: the input, what should have come out, and what did.

Whatever is shortened, the first difference between the two outputs is shown and marked.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from reference_impls.declared.comparison import STREAM
from reference_impls.declared.excerpts import shared_start
from reference_impls.declared.judges import TEST_PASSED
from reports.layout.blocks import Panel, Sample, SampleLine
from rules.diagnosis.counterexample import CUT, WORD, plain_word, unshared_lines
from rules.finding import Counterexample

_INPUT_LINES, _OUTPUT_LINES, _WIDTH = 20, 4, 100
_EXPECTED, _ONE_RIGHT, _ACTUAL = "기대한 출력", "맞는 출력의 예", "실제 출력"

Texts = Sequence[tuple[str, str]]


class _Listed(str):
    """A file of single words as one line, after its name. Numbered files may hold the same lists in another order."""


def short_sample(example: Counterexample) -> Sample:
    """Return the inputs in a few lines, and of the outputs only the lines in which they differ."""
    panels = [_input_panel(name, text) for name, text in example.inputs]
    expected, actual = _lines(example.expected), _lines(example.actual)
    is_test = example.expected == ((STREAM, TEST_PASSED),) and example.command.startswith("pytest ")
    if example.error:
        panels += [_panel(_ONE_RIGHT, expected)] if example.expected and not is_test else []
        panels.append(Panel("오류", [SampleLine(line) for line in example.error.splitlines()[:_OUTPUT_LINES]]))
    elif is_test:  # after its verdict comes pytest's own account of the difference
        panels.append(_panel("테스트가 알린 것", actual[1:] or actual, _INPUT_LINES))
    elif not example.expected:  # a checker judges the output, and there is no one right answer
        panels.append(_panel(_ACTUAL, actual, _INPUT_LINES))
    else:
        panels += _compared(_expected_title(example), expected, actual)
    return Sample(example.command, panels)


def whole_sample(example: Counterexample) -> Sample:
    """Return every file as the record has it."""
    groups = (("입력", example.inputs), (_expected_title(example), example.expected), (_ACTUAL, example.actual))
    texts = [(_titled(title, name), text) for title, files in groups for name, text in files]
    texts += [("오류", example.error)] if example.error else []
    return Sample(example.command, [Panel(title, [*map(SampleLine, text.splitlines())]) for title, text in texts])


def _expected_title(example: Counterexample) -> str:
    return _ONE_RIGHT if example.is_one_of_many else _EXPECTED


def _titled(title: str, name: str) -> str:
    return title if name == STREAM else f"{title} {name}"


def _input_panel(name: str, text: str) -> Panel:
    """Where an input's lines are too many to show, a run of equal ones is shown once, and the rest is counted."""
    lines = text.splitlines()
    runs = [(line, 1) for line in lines]
    if len(runs) > _INPUT_LINES:
        runs = [(line, len(list(run))) for line, run in groupby(lines)]
    kept = runs if len(runs) <= _INPUT_LINES else runs[: _INPUT_LINES - 1]
    shown = [_window(line if count == 1 else f"{line}  (같은 줄 {count}개)", [], 0) for line, count in kept]
    if rest := len(lines) - sum(count for _, count in kept):
        shown.append(SampleLine(f"… 외 {rest:,}줄(전체는 부록에 있다)"))
    return Panel(_titled("입력", name), shown or [SampleLine("(없음)")])


def _lines(files: Texts) -> list[str]:
    """Return the lines of all outputs. A file that is a list of single words becomes one line."""
    lines: list[str] = []
    for name, text in files:
        own = text.rstrip("\n").splitlines()
        if name != STREAM and own and text.split() == own and (len(files) > 1 or len(text) <= _WIDTH):
            lines.append(_Listed(f"{name}: {' '.join(own)}"))
        else:
            lines += own
    return lines


def _compared(right: str, expected: Sequence[str], actual: Sequence[str]) -> list[Panel]:
    """Show the lines that only one output has. Where that shows nothing, they differ in order or in spelling."""
    only_expected, only_actual = map(set, unshared_lines([*map(_body, expected)], [*map(_body, actual)]))
    missing = [line for line in expected if _body(line) in only_expected]
    surplus = [line for line in actual if _body(line) in only_actual]
    # A line may lie in the part of the other output that was cut off, unless the record kept only the unshared ones.
    if any(len(lines) > 1 and lines[-1].endswith(CUT) and lines[0] != CUT for lines in (expected, actual)):
        missing = surplus = []
    if (missing or surplus) and (missing, surplus) != (expected, actual):
        sides = ((f"{right}에만 있는 줄", missing, surplus), (f"{_ACTUAL}에만 있는 줄", surplus, missing))
        return [_panel(title, ours, others=theirs) for title, ours, theirs in sides]
    same = shared_start(expected, actual)
    skipped = 0 if same < _OUTPUT_LINES - 1 or expected == actual else same - 1
    is_numbered = skipped and not expected[0].startswith(CUT)
    start, expected, actual = f" ({skipped + 1:,}행부터)" if is_numbered else "", expected[skipped:], actual[skipped:]
    by_place = not missing and not surplus
    return [
        _panel(f"{right}{start}", expected, others=actual, by_place=by_place),
        _panel(f"{_ACTUAL}{start}", actual, others=expected, by_place=by_place),
    ]


def _panel(
    title: str, lines: Sequence[str], most: int = _OUTPUT_LINES, others: Sequence[str] = (), by_place: bool = False
) -> Panel:
    """Mark each line against the one of `others` that is in its place, or else that is most like it."""
    shown = []
    for at, line in enumerate(lines if len(lines) <= most else lines[: most - 1]):
        partners = others[at : at + 1] if by_place else others
        partner = max(partners, key=lambda other: _likeness(line, other), default=None)
        shown.append(_window(line, [], 0) if partner is None else _marked(line, partner))
    if len(lines) > most:
        shown.append(SampleLine("… 이하 생략" if lines[-1].endswith(CUT) else f"… 외 {len(lines) - len(shown):,}줄"))
    return Panel(title, shown or [SampleLine("(없음)")])


def _likeness(line: str, other: str) -> tuple[int, int]:
    """Lists are alike by the words that they share, and other lines by how they begin."""
    shared = (_words(_body(line)) & _words(_body(other))).total() if isinstance(line, _Listed) else 0
    return shared, shared_start(line, other)


def _body(line: str) -> str:
    """Return a line without the name of the file that it lists."""
    return line.partition(": ")[2] if isinstance(line, _Listed) else line


def _marked(line: str, other: str) -> SampleLine:
    """Mark the words that the other line lacks. If both have the same words, mark where the two lines part."""
    start, ours, theirs = shared_start(line, other), _words(_body(line)), _words(_body(other))
    spare, marks = theirs.copy(), []
    words = WORD.finditer(line, len(line) - len(_body(line)))
    # The keys of a dictionary are matched first, or a value that equals a later key would get that key marked.
    for word in sorted(words, key=lambda word: not line.startswith("':", word.end())):
        spare[plain_word(word[0])] -= 1
        marks += [word.span()] if spare[plain_word(word[0])] < 0 else []
    marks.sort()
    if moved := _differing_elements(line, other):
        marks = moved
    elif ours == theirs and line != other:
        end = len(line) - shared_start(line[start:][::-1], other[start:][::-1])
        marks = [(start, end)] if end > start else []
    # Where one line only lacks something, both are cut at the place where they part.
    return _window(line, marks, marks[0][0] if marks and marks[0][0] > start + _WIDTH // 4 else start)


def _differing_elements(line: str, other: str) -> list[tuple[int, int]]:
    """Compare two lists or arrays of one shape place by place. A set has no places, and other lines give nothing."""
    shape = WORD.sub("_", line)
    if not shape.startswith(("[", "_([")) or "{" in shape or "\t" in shape or shape != WORD.sub("_", other):
        return []
    pairs = zip(WORD.finditer(line), WORD.findall(other), strict=True)
    return [ours.span() for ours, theirs in pairs if plain_word(ours[0]) != plain_word(theirs)]


def _window(line: str, marks: Sequence[tuple[int, int]], focus: int) -> SampleLine:
    """Cut a long line on both sides of its focus."""
    start = max(focus - _WIDTH // 2, 0) if len(line) > _WIDTH else 0
    end, head = start + _WIDTH, "…" if start else ""
    kept = [(first - start + len(head), min(last, end) - start + len(head)) for first, last in marks]
    kept = [(max(first, len(head)), last) for first, last in kept if last > max(first, len(head))]
    return SampleLine(f"{head}{line[start:end]}{'…' if line[end:] else ''}", kept)


def _words(text: str) -> Counter[str]:
    return Counter(map(plain_word, WORD.findall(text)))
