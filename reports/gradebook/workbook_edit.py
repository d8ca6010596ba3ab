"""Changing cells inside a workbook's own XML, so that its pictures, lists, charts and all else stay as they are.

openpyxl would write the workbook anew, from only those parts that it understands.
"""

import io
import posixpath
import zipfile
from collections.abc import Collection, Mapping
from typing import Any
from xml.dom.minidom import parseString

from reference_impls.common.text import printable

Cell = tuple[str, int, int]  # a sheet's name, and a row and a column from 1
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
# The format fixes the order of a workbook's elements, and these come before its calculation settings.
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def edited(data: bytes, changes: Mapping[Cell, str | float], stale: Collection[Cell]) -> bytes:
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
