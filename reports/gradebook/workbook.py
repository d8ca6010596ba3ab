"""Excel workbooks. openpyxl is loaded only when one is read or written.

Cells are changed inside a workbook's own XML, so that its pictures, lists, charts and all else stay as they are.
openpyxl would write the workbook anew, from only those parts that it understands.
"""

import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.dom.minidom import parseString

from reference_impls.common.errors import InputError
from reference_impls.common.text import printable

Cell = tuple[str, int, int]  # a sheet's name, and a row and a column from 1
Value = str | float | None
_Range = tuple[str, tuple[int | None, ...]]  # a sheet and four bounds; whole rows or columns lack two
_WIDEST = 50
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
# The format fixes the order of a workbook's elements, and these come before its calculation settings.
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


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
    return _edited(path.read_bytes(), cells, _dependents(book, cells.keys()))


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
                if isinstance(value, str):
                    tab.cell(line, column, printable(value) or None).data_type = "s"  # never a formula
                else:
                    tab.cell(line, column, value)
        for cells in tab.columns:
            # A Korean letter is three bytes long and about two digits wide.
            width = max(len(str(cell.value or "").encode()) for cell in cells)
            tab.column_dimensions[cells[0].column_letter].width = min(width + 2, _WIDEST)
    packed = io.BytesIO()
    book.save(packed)
    return packed.getvalue()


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


def _edited(data: bytes, changes: Mapping[Cell, str | float], stale: Collection[Cell]) -> bytes:
    """Return the workbook with these changes. The `stale` formulas lose their saved values, to be calculated again."""
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        main = next(path for kind, path in _relations(source, "").values() if kind.endswith("/officeDocument"))
        book, relations = parseString(source.read(main)), _relations(source, main)
        parts = {}
        for sheet in _all(book, "sheet"):
            name, path = sheet.getAttribute("name"), relations[sheet.getAttributeNS(_RELATIONS, "id")][1]
            own = {(row, column): value for (tab, row, column), value in changes.items() if tab == name}
            outdated = {(row, column) for tab, row, column in stale if tab == name}
            if own or outdated:
                parts[path] = _edited_sheet(source.read(path), own, outdated)
        if stale:
            _calculate_on_load(book)
            parts[main] = book.toxml("utf-8")
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as target:
            for path in source.namelist():
                target.writestr(path, parts.get(path) or source.read(path))
    return packed.getvalue()


def _relations(source: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """Return the type and the path of each part that a part refers to, by id."""
    folder, name = posixpath.split(part)
    listed = _all(parseString(source.read(posixpath.join(folder, "_rels", f"{name}.rels"))), "Relationship")
    paths = (posixpath.normpath(posixpath.join(folder, each.getAttribute("Target"))).lstrip("/") for each in listed)
    return {e.getAttribute("Id"): (e.getAttribute("Type"), path) for e, path in zip(listed, paths, strict=True)}


def _edited_sheet(
    data: bytes, changes: Mapping[tuple[int, int], str | float], stale: Collection[tuple[int, int]]
) -> bytes:
    from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

    document, line = parseString(data), 0
    for row in _all(_all(document, "sheetData")[0], "row"):
        # A row or a cell that does not state its place follows the one before it.
        line, column, cells = int(row.getAttribute("r") or line + 1), 0, {}
        for cell in _all(row, "c"):
            column = coordinate_to_tuple(cell.getAttribute("r"))[1] if cell.hasAttribute("r") else column + 1
            cell.setAttribute("r", f"{get_column_letter(column)}{line}")
            cells[column] = cell
            if (line, column) in stale:
                for value in _all(cell, "v"):
                    cell.removeChild(value)
        for column in sorted((column for place, column in changes if place == line), reverse=True):
            if column not in cells:
                following = min((other for other in cells if other > column), default=0)
                cells[column] = row.insertBefore(_new(row, "c"), cells.get(following))
                cells[column].setAttribute("r", f"{get_column_letter(column)}{line}")
            _put(cells[column], changes[line, column])
    return document.toxml("utf-8")


def _put(cell: Any, value: str | float) -> None:
    """Text goes in as text, and is never a formula."""
    for child in list(cell.childNodes):
        cell.removeChild(child)
    cell.setAttribute("t", "inlineStr" if isinstance(value, str) else "n")
    holder = cell.appendChild(_new(cell, "is")) if isinstance(value, str) else cell
    content = holder.appendChild(_new(cell, "t" if isinstance(value, str) else "v"))
    content.appendChild(cell.ownerDocument.createTextNode(printable(str(value))))


def _calculate_on_load(book: Any) -> None:
    root = book.documentElement
    if not _all(book, "calcPr"):
        last = [child for child in root.childNodes if child.localName in _BEFORE_CALCULATION][-1]
        root.insertBefore(_new(root, "calcPr"), last.nextSibling)
    _all(book, "calcPr")[0].setAttribute("fullCalcOnLoad", "1")


def _all(parent: Any, name: str) -> list[Any]:
    return list(parent.getElementsByTagNameNS("*", name))


def _new(relative: Any, name: str) -> Any:
    """Return an element in the namespace of another, under the same prefix."""
    qualified = f"{relative.prefix}:{name}" if relative.prefix else name
    return relative.ownerDocument.createElementNS(relative.namespaceURI, qualified)
