"""Excel workbooks. openpyxl is loaded only when one is read or written."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reference_impls.common.errors import InputError
from reference_impls.common.text import printable

Value = str | float | None
_WIDEST = 50


def tabs_of(path: Path) -> dict[str, list[list[str]]]:
    """Return each sheet's cells as the user sees them. A formula that was never calculated gives its own text."""
    values, formulas = _load(path, data_only=True), _load(path)
    return {
        tab.title: [[_text(cell, values[tab.title][cell.coordinate].value) for cell in row] for row in tab.iter_rows()]
        for tab in formulas.worksheets
    }


def changed(path: Path, tab: str, changes: Mapping[tuple[int, int], Value]) -> bytes:
    """Return the workbook with these cells changed, by row and column from 1."""
    from openpyxl.cell import MergedCell

    book = _load(path, rich_text=True)
    for (row, column), value in changes.items():
        cell = book[tab].cell(row, column)
        if isinstance(cell, MergedCell):
            raise InputError(f"{path}: {cell.coordinate} 칸이 병합되어 있어 채울 수 없다. 병합을 푼다.")
        _put(cell, value)
    return _saved(book)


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
