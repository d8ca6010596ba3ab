"""Tables as spreadsheets save them, in CSV or xlsx. Every cell is a string, so ids keep their leading zeros."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from reference_impls.common.errors import InputError, os_errors_as
from reference_impls.common.text import decode, printable, quote
from reports.gradebook import workbook

_DELIMITERS = ",;\t"
_SHOWN_HEADERS = 30


@dataclass(frozen=True)
class Sheet:
    """A header and the rows below it, each at least as wide. Title rows and empty rows are gone.

    `lines` has each row's place in the file, from 1. `tab` is the sheet's name, if the file is a workbook. `places`
    has each column's place in the file, from 0, if they were put in another order. Saving puts them back.
    """

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str = ","
    tab: str | None = None
    places: tuple[int, ...] = ()
    _changes: dict[tuple[int, int], str | float] = field(default_factory=dict)

    def columns(self, wanted: Callable[[str], object]) -> list[int]:
        return [index for index, name in enumerate(self.header) if wanted(key(name))]

    def place(self, row: int) -> str:
        """Return the file and the line of a row, for a message."""
        return f"{self.path}:{self.lines[row]}"

    def led_by(self, *columns: int) -> "Sheet":
        """Return the table, as it was read, with these columns first."""
        order = (*columns, *(column for column in range(len(self.header)) if column not in columns))
        header, *rows = ([*(row[column] for column in order), *row[len(order) :]] for row in (self.header, *self.rows))
        return Sheet(self.path, header, rows, self.lines, self.delimiter, self.tab, order)

    def put(self, row: int, column: int, value: str | float) -> None:
        """Change one cell. A number stays a number in a workbook."""
        self.rows[row][column] = value if isinstance(value, str) else f"{value:.2f}"
        self._changes[row, self.places[column] if self.places else column] = value

    def saved(self) -> bytes:
        """Return the table as CSV."""
        return as_csv(self._in_file_order(), self.delimiter)

    def saved_as(self, path: Path) -> bytes:
        """Return the table in the format that a file's name asks for. A workbook keeps all its other cells."""
        if path.suffix.lower() in (".xls", ".xlsm", ".ods", ".numbers"):
            raise InputError(f"{path}: 이 형식으로는 쓸 수 없다. 이름을 .csv 또는 .xlsx로 끝낸다.")
        if path.suffix.lower() != ".xlsx":
            return self.saved()
        if self.tab is not None:
            changes = {(self.lines[row], column + 1): value for (row, column), value in self._changes.items()}
            return workbook.changed(self.path, self.tab, changes)
        header, *body = self._in_file_order()
        rows = [[self._changes.get((r, c), cell) for c, cell in enumerate(row)] for r, row in enumerate(body)]
        return workbook.made({"성적": [header, *rows]})

    def _in_file_order(self) -> list[list[str]]:
        restored = self.led_by(*sorted(range(len(self.places)), key=self.places.__getitem__))
        return [restored.header, *restored.rows]


def key(cell: str) -> str:
    """Return a cell as it is compared: spacing, case and Unicode form do not matter."""
    return " ".join(unicodedata.normalize("NFKC", cell).split()).casefold()


def inert(cell: str) -> str:
    """Return a CSV cell that no spreadsheet takes for a formula, even one that splits lines at semicolons or tabs."""
    pieces = printable(" ".join(cell.split())).split(";")
    starts = [unicodedata.normalize("NFKC", piece).lstrip(' "')[:1] for piece in pieces]
    return ";".join(f"'{p}" if start in tuple("=+-@") else p for p, start in zip(pieces, starts, strict=True))


def as_csv(rows: Iterable[Iterable[str]], delimiter: str = ",") -> bytes:
    """Return a CSV file with a byte-order mark, without which Korean Excel reads UTF-8 as CP949."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def read_sheet(path: Path, wanted: Callable[[str], object], column: str, tab: str | None = None) -> Sheet:
    """Return the table under the first header row that has a `wanted` cell. `column` names that cell."""
    found, widest = [], list[str]()
    for reading in _readings(path, tab):
        rows = {line: row for line, row in reading.rows.items() if any(cell.strip() for cell in row)}
        widest = max([widest, *list(rows.values())[:10]], key=lambda row: sum(map(bool, row)))
        if first := _header_line(rows, wanted):
            if reading.flaw:
                raise InputError(reading.flaw)
            lines = [line for line in rows if line > first]
            body = [rows[line] + [""] * (len(rows[first]) - len(rows[line])) for line in lines]
            found.append(Sheet(path, rows[first], body, lines, reading.delimiter, reading.tab))
            if reading.tab is None:
                break
    if len(found) > 1:
        names = ", ".join(quote(sheet.tab) for sheet in found)
        raise InputError(
            f"{path}: {column} 열이 있는 시트가 여럿이다: {names}. 하나만 남기거나 `--sheet` 옵션으로 고른다."
        )
    if not found:
        shown = ", ".join(quote(cell, 60) for cell in widest[:_SHOWN_HEADERS]) or "없음"
        raise InputError(f"{path}: {column} 열이 있는 머리글 행을 찾지 못했다. 보이는 열: {shown}")
    return found[0]


def _header_line(rows: dict[int, list[str]], wanted: Callable[[str], object]) -> int | None:
    """A cell that stands alone is a title, unless the table under it has just that one column."""
    filled = {line: [key(cell) for cell in row if cell.strip()] for line, row in rows.items()}
    last_wide = max((line for line, cells in filled.items() if len(cells) > 1), default=0)
    headers = (line for line, cells in filled.items() if len(cells) > 1 or line > last_wide)
    return next((line for line in headers if any(map(wanted, filled[line]))), None)


@dataclass(frozen=True)
class _Reading:
    """A file's rows by the line on which each starts. `flaw` says why they cannot be trusted."""

    rows: dict[int, list[str]]
    delimiter: str = ","
    tab: str | None = None
    flaw: str = ""


def _readings(path: Path, tab: str | None) -> Iterator[_Reading]:
    """Yield a reading for each tab of a workbook, or for each delimiter of a text."""
    with os_errors_as("읽을 수 없다", path):
        data = path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{path}: 옛 형식(.xls)이거나 암호가 걸린 엑셀 문서다. xlsx나 CSV 형식으로 다시 저장해야 한다."
        )
    if data.startswith(b"PK\x03\x04"):
        tabs = workbook.tabs_of(path)
        if tab is not None and tab not in tabs:
            raise InputError(f"{path}: 그런 시트가 없다: {quote(tab)} (있는 시트: {', '.join(map(quote, tabs))})")
        yield from (_Reading(dict(enumerate(rows, 1)), tab=name) for name, rows in tabs.items() if tab in (None, name))
        return
    text = decode(data, str(path))
    for delimiter in _DELIMITERS:
        # The strict reader stops at a stray quote. The lax one goes on, and shows whether this is the delimiter.
        rows, broken = _csv_rows(text, delimiter, strict=True)
        if broken:
            flaw = f"{path}:{broken}: 따옴표가 닫히지 않았거나 칸의 중간에서 닫힌다. 그 행의 따옴표를 고친다."
            yield _Reading(_csv_rows(text, delimiter, strict=False)[0], delimiter, flaw=flaw)
        else:
            yield _Reading(rows, delimiter)


def _csv_rows(text: str, delimiter: str, strict: bool) -> tuple[dict[int, list[str]], int | None]:
    """Return the rows by their first line, and the line of the row that could not be read, if there is one."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
    rows, line = {}, 1
    try:
        for row in reader:
            rows[line], line = row, reader.line_num + 1
    except csv.Error:
        return rows, line
    return rows, None
