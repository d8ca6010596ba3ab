"""Text out of PDF and docx files. Extraction is dear, so its result is plain data that a memo can keep."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from threading import Lock
from typing import Any, NamedTuple, TypedDict

from reference_impls.common.errors import InputError
from rules.documents.document import Document, Kind, Line, Row, Table, clean, split_lines, under

MOST_PAGES = 100
MOST_UNPACKED = 200 * 2**20
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_NUMBER = re.compile(r"[\d\W]*")
_MOST_SPAN = 256
_PDFIUM = Lock()  # the library is not thread-safe


class Pages(TypedDict):
    """`book` stands for a file too long to be a report, whose text is not extracted."""

    texts: list[str]
    landscape: bool
    book: bool


class Block(TypedDict, total=False):
    """A paragraph with its heading level (0 for body text), or a table."""

    text: str
    level: int
    rows: list[list[str]]


class Cell(NamedTuple):
    """A table's cell, with the rows and columns that it spans."""

    row: int
    column: int
    rows: int
    columns: int
    text: str


def extract_pdf(data: bytes) -> Pages:
    import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MOST_PAGES:
                return Pages(texts=[], landscape=False, book=True)
            landscape = all(width > height for width, height in map(pdf.get_page_size, range(len(pdf))))
            return Pages(texts=[_page_text(page) for page in pdf], landscape=landscape, book=False)
    except pypdfium2.PdfiumError:
        raise InputError("PDF 파일이 손상되었거나 암호가 걸려 있다.") from None


def _page_text(page: Any) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        # PDFium joins a line that ends in a hyphen to the next, and marks the place.
        return re.sub("[\x02\ufffe]", "-", text.get_text_range())


def pdf_document(path: str, pages: Pages) -> Document:
    lines = tuple(
        Line(text, number, page)
        for page, content in enumerate(pages["texts"], 1)
        for number, text in enumerate(split_lines(content), 1)
        if text
    )
    if pages["book"]:
        raise InputError(f"{MOST_PAGES}쪽이 넘는 PDF는 보고서로 보지 않아 읽지 않았다.")
    if not lines:
        raise InputError("PDF에 글자 정보가 없다. 그림으로만 저장된 문서는 읽지 못한다.")
    return Document(path, "pdf", "slides" if pages["landscape"] else "report", lines)


def too_large() -> InputError:
    return InputError(f"압축을 풀면 {MOST_UNPACKED // 2**20} MiB가 넘어 읽지 않았다.")


def opened_zip(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
        raise too_large()
    return archive


def table_of(cells: Sequence[Cell]) -> Block:
    """Put every cell in its own column. A merged label stands in each place that it covers, and a number only once."""
    grid: dict[int, dict[int, str]] = {cell.row: {} for cell in cells}
    across = Counter(cell.row for cell in cells)
    for cell in cells:
        repeated = "" if _NUMBER.fullmatch(cell.text) else cell.text
        # A cell that is a whole row is a title or a frame, and stays one cell.
        alone = across[cell.row] == 1 and cell.column == 0
        for row in grid.keys() & range(cell.row, cell.row + min(cell.rows, _MOST_SPAN)):
            for column in range(cell.column, min(cell.column + (1 if alone else cell.columns), _MOST_SPAN)):
                grid[row][column] = cell.text if (row, column) == (cell.row, cell.column) else repeated
    rows = (grid[number] for number in sorted(grid) if grid[number])
    return Block(rows=[[row.get(column, "") for column in range(max(row) + 1)] for row in rows])


def cell_text(blocks: Iterable[Block]) -> str:
    """Return the text of a cell's paragraphs, and of any table inside it."""
    lines: list[str] = []
    for block in blocks:
        if "rows" in block:
            lines.extend(map(" ".join, block["rows"]))
        else:
            lines.append(block["text"])
    return "\n".join(lines)


def extract_docx(data: bytes) -> list[Block]:
    import docx

    try:
        opened_zip(data).close()
        document = docx.Document(io.BytesIO(data))
        levels = {style.style_id: _level(style.name or "") for style in document.styles}
        return list(_blocks(document.element.body, levels))
    except InputError:
        raise
    except Exception:  # zip, zlib, XML and package errors have no common base
        raise InputError("docx 파일이 손상되었거나 암호가 걸려 있다.") from None


def _level(style: str) -> int:
    heading = re.fullmatch(r"(?i)heading (\d)", style)
    return int(heading[1]) if heading else 0


def _blocks(parent: Any, levels: dict[str, int]) -> Iterator[Block]:
    """Content controls and text boxes hold paragraphs of their own. Word saves a box twice, once as a fallback."""
    for element in parent:
        if element.tag == f"{_WORD}p":
            yield Block(text=_text(element), level=levels.get(element.style, 0))
        if element.tag == f"{_WORD}tbl":
            yield table_of(list(_cells(element, levels)))
        elif element.tag != _FALLBACK:
            yield from _blocks(element, levels)


def _cells(table: Any, levels: dict[str, int]) -> Iterator[Cell]:
    """Word keeps an empty cell wherever the one above continues."""
    above: dict[int, str] = {}
    for number, row in enumerate(table.tr_lst):
        column = row.grid_before
        for cell in row.tc_lst:
            text = cell_text(_blocks(cell, levels))
            if cell.vMerge == "continue" and not _NUMBER.fullmatch(above.get(column, "")):
                text = above.get(column, "")
            above[column] = text
            yield Cell(number, column, 1, cell.grid_span, text)
            column += cell.grid_span


def _text(parent: Any) -> str:
    """With hyperlinks and tracked insertions, which `Paragraph.text` leaves out in part."""
    return "".join(child.text if child.tag == f"{_WORD}r" else _text(child) for child in parent)


def document_of(path: str, kind: Kind, blocks: list[Block]) -> Document:
    lines: list[Line] = []
    tables = []
    outline: list[tuple[int, str]] = []
    number = 0
    for block in blocks:
        if level := block.get("level"):
            outline = under(outline, level, clean(block["text"]))
        section = tuple(title for _, title in outline)
        rows = []
        grid = block["rows"] if "rows" in block else [[block["text"]]]
        for cells in grid:
            number += 1
            if len(cells) == 1:  # a one-cell table is a frame round code or prose
                texts = filter(None, split_lines(cells[0]))
                lines += [Line(text, number, style="heading" if level else "prose", section=section) for text in texts]
            else:
                values = tuple(" ".join(clean(cell).split()) for cell in cells)
                lines.append(Line(" | ".join(values), number, style="table", section=section))
                rows.append(Row(values, lines[-1]))
        if rows:
            tables.append(Table(tuple(rows)))
    return Document(path, kind, lines=tuple(lines), tables=tuple(tables))
