"""A failing run as a student reads it: the input, what should have come out, and what did."""

import re
from collections import Counter
from collections.abc import Sequence

from reference_impls.common.abilities import Describable
from reference_impls.common.composite import Presentable
from reference_impls.common.marking import Improvable
from reference_impls.common.task import Files
from reference_impls.common.text import printable, quote
from reference_impls.declared.comparison import STREAM
from reference_impls.declared.excerpts import shared_start
from rules.finding import Counterexample, Table
from rules.lab import LIMITS_EXCEEDED
from rules.subject import Subject, Trial

CUT = "…"  # stands where a part of a text was left out
WORD = re.compile(r"[^\s,{}\[\]()'\"]+")
_LARGEST_INPUT = 16 << 10
_KEPT_CHARACTERS = 4000
_SHOWN_LINES = 12
_SHORT_INPUT = 200  # characters
_NO_MESSAGE = "오류 메시지 없이 비정상 종료한다"
_ENDINGS = {"timed-out": "제한 시간 안에 끝나지 않는다", **LIMITS_EXCEEDED}


def counterexample_of(subject: Subject, trial: Trial, source: str = "") -> Counterexample | None:
    """Return None for an input that is too large to read. `source` names an input that is no course case."""
    case, run, task = trial.case, trial.run, subject.task
    if case.size > _LARGEST_INPUT and not isinstance(task, Presentable):
        return None
    observed = [flaw.text for flaw in trial.verdict.errors] if trial.produced else []
    if trial.produced and isinstance(task, Describable):
        observed += task.describe(case, run.outputs)
    error = f"{run.failure.kind}: {run.failure.message}".strip(": ") if run.failure else ""
    texts = (
        task.presented(case, run.outputs)
        if isinstance(task, Presentable)
        else (case.inputs, task.solve(case), run.outputs)
    )
    return Counterexample(
        command=run.command,
        inputs=tuple((name, _cut(text, _LARGEST_INPUT)) for name, text in _decoded(texts[0])),
        expected=kept_outputs(texts[1], texts[2]),
        actual=kept_outputs(texts[2], texts[1]),
        error="" if run.ok else printable(error or f"{_ENDINGS.get(run.ending, _NO_MESSAGE)}."),
        observed=tuple(dict.fromkeys(observed)),
        source=f"{quote(case.id)} 케이스" if subject.cases.get(case.id) == case else source,
        is_one_of_many=isinstance(task, Improvable),
    )


def is_short_case(example: Counterexample) -> bool:
    """Say whether it is the very input that its finding describes, and can be followed by hand.

    No smaller input replaces such a one, since that may fail for another reason.
    """
    return bool(example.source) and sum(len(text) for _, text in example.inputs) <= _SHORT_INPUT


def table_of(example: Counterexample) -> Table:
    """Lay a counterexample out in one table. Of long outputs, only the lines in which they differ are shown."""
    rows = [("명령", quote(example.command))]
    for name, text in example.inputs:
        rows += _rows("표준 입력" if name == STREAM else f"입력 {quote(name)}", text.splitlines())
    expected, actual = dict(example.expected), dict(example.actual)
    right = "맞는 결과의 예" if example.is_one_of_many else "기대한 결과"
    for label, ours, theirs in ((right, expected, actual), ("실제 결과", actual, expected)):
        for name, text in ours.items():
            lines, heading = text.splitlines(), label if name == STREAM else f"{label} {quote(name)}"
            differing = [line for line in lines if line not in theirs.get(name, "").splitlines()]
            if len(lines) > _SHOWN_LINES and 0 < len(differing) < len(lines):
                lines, heading = differing, f"{heading} 중 다른 줄"
            rows += _rows(heading, lines)
    if example.error:
        rows.append(("오류", quote(example.error)))
    elif not actual:
        rows.append(("실제 결과", "없음"))
    return Table(("구분", "내용"), tuple(rows), "이 증상이 나는 작은 입력")


def _rows(heading: str, lines: list[str]) -> list[tuple[str, str]]:
    """Equal lines of a long text are shown once, with their count."""
    cells = [quote(line) for line in lines]
    if len(lines) > _SHOWN_LINES:
        cells = [cell if count == 1 else f"{cell} ({count}줄)" for cell, count in Counter(cells).items()]
    if len(cells) > _SHOWN_LINES:
        cells = [*cells[: _SHOWN_LINES - 1], f"… 모두 {len(lines):,}줄"]
    return [("" if index else heading, cell) for index, cell in enumerate(cells or ["비어 있음"])]


def kept_outputs(ours: Files, theirs: Files) -> tuple[tuple[str, str], ...]:
    """Return one side's outputs, shortened so that what is kept of long ones shows how they differ from the other's."""
    others = dict(_decoded(theirs))
    return tuple((name, _cut(_differing_part(text, others.get(name, "")))) for name, text in _decoded(ours))


def _differing_part(text: str, other: str) -> str:
    """Of long outputs, keep the lines that only this one has, if that leaves any. Then skip a long common start."""
    if max(len(text), len(other)) <= _KEPT_CHARACTERS:
        return text
    lines, others = text.splitlines(), other.splitlines()
    own, theirs = unshared_lines(lines, others)
    if (own or theirs) and (own, theirs) != (lines, others):
        text, other = "\n".join([CUT, *own]), "\n".join([CUT, *theirs])
    shared = shared_start(text, other)
    return CUT + text[shared - _KEPT_CHARACTERS // 4 :] if shared > _KEPT_CHARACTERS // 2 else text


def unshared_lines(first: Sequence[str], second: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the lines that only the first has, and those that only the second has, whatever their order.

    A line that one of them merely repeats more often is in both, so such a difference is seen only by place. Where
    that would leave a line of two equally long texts without a counterpart, nothing is returned.
    """
    ours, theirs = ({_content(line) for line in lines} for lines in (first, second))
    missing = [line for line in first if line.strip() and _content(line) not in theirs]
    surplus = [line for line in second if line.strip() and _content(line) not in ours]
    return ([], []) if len(first) == len(second) and not (missing and surplus) else (missing, surplus)


def _content(line: str) -> tuple[tuple[str, ...], ...]:
    """Return what a line says, whatever its spacing and the order within a field."""
    return tuple(tuple(sorted(map(plain_word, WORD.findall(field)))) for field in line.strip().split("\t"))


def plain_word(word: str) -> str:
    """Return a word without the trailing zeros of a decimal."""
    return re.sub(r"(?<=\d)\.0*$|(\.\d*[1-9])0+$", r"\1", word)


def _decoded(files: Files) -> list[tuple[str, str]]:
    return [(name, data.decode(errors="replace").replace("\r\n", "\n")) for name, data in files.items()]


def _cut(text: str, limit: int = _KEPT_CHARACTERS) -> str:
    return printable(text if len(text) <= limit else text[:limit] + CUT)
