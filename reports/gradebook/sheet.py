"""CSV files as spreadsheets save them. Every cell stays a string, so ids keep their leading zeros."""

import csv
import io
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote

_DELIMITERS = ",;\t"
_SHOWN_HEADERS = 30


@dataclass(frozen=True)
class Sheet:
    """A header and the rows below it, each at least as wide. Title rows and empty rows are gone."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    delimiter: str

    def columns(self, wanted: Callable[[str], bool]) -> list[int]:
        return [index for index, name in enumerate(self.header) if wanted(key(name))]

    def saved(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows([self.header, *self.rows])
        return text.getvalue().encode("utf-8-sig")


def key(cell: str) -> str:
    """A cell as it is compared: spacing, case and Unicode form do not matter."""
    return " ".join(unicodedata.normalize("NFKC", cell).split()).casefold()


def read_sheet(path: Path, wanted: Callable[[str], bool], column: str) -> Sheet:
    """The table under the first row that has a `wanted` cell beside others. `column` names that cell in errors."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: 읽을 수 없다 ({error.strerror}).") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: 엑셀 통합 문서다. CSV 형식으로 다시 저장해야 한다.")
    text = decode(data, str(path))
    widest: list[str] = []
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter)
        for index, row in enumerate(rows):
            if sum(map(bool, map(key, row))) > 1 and any(wanted(key(cell)) for cell in row):
                body = [cells + [""] * (len(row) - len(cells)) for cells in rows[index + 1 :]]
                return Sheet(path, row, body, delimiter)
        widest = max([widest, *rows[:10]], key=lambda cells: sum(map(bool, cells)))
    found = ", ".join(quote(cell, 60) for cell in widest[:_SHOWN_HEADERS]) or "없음"
    raise InputError(f"{path}: {column} 열이 있는 머리글 행을 찾지 못했다. 보이는 열: {found}")


def _rows(path: Path, text: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        return [row for row in reader if any(cell.strip() for cell in row)]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: CSV 형식이 아니다 ({error}).") from error
