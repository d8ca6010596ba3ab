"""Excel workbooks. openpyxl is loaded only when one is read or written."""

import io
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from reference_impls.common.errors import InputError
from reference_impls.common.text import printable
from reports.gradebook.workbook_edit import Cell, edited

Value = str | float | None
_Range = tuple[str, tuple[int | None, ...]]  # a sheet and four bounds; whole rows or columns lack two
_WIDEST = 50


def tabs_of(path: Path) -> dict[str, list[list[str]]]:
    """Return each sheet's cells as the user sees them. A formula that was never calculated gives its own text."""
    values, formulas = _load(path, data_only=True), _load(path)
    return {
        tab.title: [[_text(cell, values[tab.title][cell.coordinate].value) for cell in row] for row in tab.iter_rows()]
        for tab in formulas.worksheets
    }


def changed(path: Path, tab: str, changes: Mapping[tuple[int, int], str | float]) -> bytes:
    """Return the workbook with these cells changed, by row and column from 1, and with nothing else lost."""
    from openpyxl.cell import MergedCell

    book = _load(path)
    for row, column in changes:
        cell = book[tab].cell(row, column)
        if isinstance(cell, MergedCell):
            raise InputError(f"{path}: {cell.coordinate} 칸이 병합되어 있어 채울 수 없다. 병합을 푼다.")
        if cell.data_type == "f":
            raise InputError(f"{path}: {cell.coordinate} 칸에 수식이 있어 덮어쓰지 않는다. 그 칸을 비운다.")
    cells = {(tab, row, column): value for (row, column), value in changes.items()}
    return edited(path.read_bytes(), cells, _dependents(book, cells.keys()))


def _dependents(book: Any, cells: Collection[Cell]) -> set[Cell]:
    """Return the formulas whose values may change with these cells, directly or through other formulas."""
    formulas = {
        (tab.title, cell.row, cell.column): _ranges_read(cell.value, tab.title)
        for tab in book.worksheets
        for row in tab.iter_rows()
        for cell in row
        if cell.data_type == "f"
    }
    found, newest = set[Cell](), set(cells)
    while newest:
        newest = {
            place
            for place, ranges in formulas.items()
            if place not in found and (ranges is None or any(_is_within(c, r) for r in ranges for c in newest))
        }
        found |= newest
    return found


def _ranges_read(formula: object, tab: str) -> list[_Range] | None:
    """Return the ranges that a formula reads, or None where a name, an array or a computed address hides them."""
    from openpyxl.formula.tokenizer import Tokenizer, TokenizerError
    from openpyxl.utils.cell import range_boundaries

    if not isinstance(formula, str) or re.search(r"\b(INDIRECT|OFFSET)\(", formula, re.I):
        return None
    try:
        operands = [token.value.rpartition("!") for token in Tokenizer(formula).items if token.subtype == "RANGE"]
        if any(":" in sheet or not re.search(r"[\d:]", cells) for sheet, _, cells in operands):
            return None
        return [(sheet.strip("'").replace("''", "'") or tab, range_boundaries(cells)) for sheet, _, cells in operands]
    except (TokenizerError, ValueError):
        return None


def _is_within(cell: Cell, area: _Range) -> bool:
    (tab, row, column), (sheet, (left, top, right, bottom)) = cell, area
    inside = (left or 1) <= column <= (right or column) and (top or 1) <= row <= (bottom or row)
    return inside and tab.casefold() == sheet.casefold()


def made(tabs: Mapping[str, Sequence[Sequence[Value]]]) -> bytes:
    """Return a new workbook with a sheet for each table, whose first row is its header."""
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        tab.freeze_panes = "A2"
        for line, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                _put(tab.cell(line, column), value)
        for cells in tab.columns:
            # A Korean letter is three bytes long and about two digits wide.
            width = max(len(str(cell.value or "").encode()) for cell in cells)
            tab.column_dimensions[cells[0].column_letter].width = min(width + 2, _WIDEST)
    return _saved(book)


def _load(path: Path, **options: bool) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), **options)
    except Exception as error:  # openpyxl lets the errors of zipfile and of its XML parser through
        raise InputError(f"{path}: xlsx 문서로 읽을 수 없다. xlsx나 CSV 형식으로 다시 저장해야 한다.") from error


def _text(cell: Any, calculated: object) -> str:
    value = cell.value if calculated is None else calculated
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _put(cell: Any, value: Value) -> None:
    if isinstance(value, str):
        cell.value = printable(value) or None
        cell.data_type = "s"  # never a formula
    else:
        cell.value = value


def _saved(book: Any) -> bytes:
    packed = io.BytesIO()
    book.save(packed)
    return packed.getvalue()
