"""The contract of every task that reads rows: none of them is lost at the top or the bottom of a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reference_impls.common.errors import InputError
from reference_impls.common.history import Activation, Breach, History, Step, atoms, is_number, parts
from reference_impls.common.lines import number
from reference_impls.common.text import quote
from rules.subject import Subject, Trial

Bag = Counter[object]
_LEAST_ROWS = 4  # with fewer, any value may look like all of them but one


@dataclass(frozen=True)
class Row:
    """One of the lines of an input file."""

    name: str
    lines: Sequence[bytes]
    position: int

    @property
    def others(self) -> list[bytes]:
        return [*self.lines[: self.position], *self.lines[self.position + 1 :]]


def ignored_rows(subject: Subject, trial: Trial) -> Iterator[Row]:
    """Yield the first and last rows without which a wrong output would be right."""
    case = trial.case
    if trial.quality != "wrong":
        return
    for name, data in case.inputs.items():
        lines = [line for line in data.splitlines(keepends=True) if line.strip()]
        if len(lines) < _LEAST_ROWS:
            continue
        # The second line is the first row of a file with a header.
        for position in (len(lines) - 1, 0, 1):
            row = Row(name, lines, position)
            shorter = replace(case, inputs={**case.inputs, name: b"".join(row.others)})
            with suppress(InputError):
                if subject.task.judge(shorter, trial.run.outputs).quality == "right":
                    yield row


def lost_row(row: Row, history: History) -> Breach | None:
    """Return the line that drops a row. An output may also ignore a row that the program did hold."""
    at = _first_without(history, row.lines, row.others)
    if at is None:
        return None
    shown = quote(row.lines[row.position].decode(errors="replace").strip())
    return Breach(
        "all-rows",
        at,
        f"입력의 {'마지막' if row.position > 1 else '첫'} 행을 버린다.",
        f"{quote(row.name)} 파일의 {shown} 행이 여기서 빠지고, 결과는 그 행이 없는 입력의 정답과 같다.",
        "행을 위치로 버리지 말고, 빈 줄과 명세에 있는 머리글만 건너뛴다.",
    )


def _first_without(history: History, lines: Sequence[bytes], kept: Sequence[bytes]) -> Step | Activation | None:
    """Return where a variable gets the kept rows, and is never given all of them after that."""
    whole, short = list(_forms(lines, lines[0])), list(_forms(kept, lines[0]))
    found: dict[object, Step] = {}
    for step in history.steps:
        for name, value in step.writes.items():
            # Rows are counted first, since most values are nowhere near.
            if len(parts(value)) >= len(kept) - 1 and (bag := _bag(atoms(value))):
                if bag in short:
                    found.setdefault((step.activation, name), step)
                elif bag in whole:
                    found.pop((step.activation, name), None)
    first = next(iter(found.values()), None)
    if first is None:
        return None
    runs = sum(step.line == first.line for step in first.activation.steps)
    if runs == 1:
        return first
    # A line that adds one row at a time is right, and something else in its function ends the loop early.
    return first.activation if first.kind == "update" and runs >= len(kept) - 1 else None


def _forms(lines: Sequence[bytes], top: bytes) -> Iterator[Bag]:
    """Yield the cells of a table as a program may hold them: with or without its top line, and its first column."""
    tables = [lines]
    if lines[0] is top and any(number(cell) is None for cell in top.decode(errors="replace").split()):
        tables.append(lines[1:])  # the top line is a header
    for rows in tables:
        cells = [row.decode(errors="replace").split() for row in rows]
        yield _bag(cell for row in cells for cell in row)
        yield _bag(cell for row in cells for cell in row[1:])


def _bag(values: Iterable[object]) -> Bag:
    cells = (cell for value in values for cell in (value.split() if isinstance(value, str) else (value,)))
    numbers = ((number(cell) if isinstance(cell, str) else cell, cell) for cell in cells if cell is not None)
    return Counter(round(value, 4) if is_number(value) else cell for value, cell in numbers)
