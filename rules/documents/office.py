"""Text out of PDF and docx files. Extraction is dear, so its result is plain data that a memo can keep."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from threading import Lock
from typing import Any, TypedDict

from reference_impls.common.errors import InputError
from rules.documents.document import Document, Line, Row, Table, clean, split_lines, under

MOST_PAGES = 100
MOST_UNPACKED = 200 * 2**20
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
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


def extract_docx(data: bytes) -> list[Block]:
    import docx

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
                raise InputError(f"압축을 풀면 {MOST_UNPACKED // 2**20} MiB가 넘어 읽지 않았다.")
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
    for element in parent:
        if element.tag == f"{_WORD}p":
            yield Block(text=_text(element), level=levels.get(element.style, 0))
        elif element.tag == f"{_WORD}tbl":
            yield Block(rows=[[_cell(cell) for cell in row.tc_lst] for row in element.tr_lst])
        else:  # content controls wrap paragraphs
            yield from _blocks(element, levels)


def _cell(cell: Any) -> str:
    return "\n".join(map(_text, cell.iter(f"{_WORD}p")))


def _text(paragraph: Any) -> str:
    """With hyperlinks, tracked insertions and text boxes, which `Paragraph.text` leaves out in part."""
    return "".join(run.text for run in paragraph.iter(f"{_WORD}r"))


def docx_document(path: str, blocks: list[Block]) -> Document:
    lines: list[Line] = []
    tables = []
    outline: list[tuple[int, str]] = []
    number = 0
    for block in blocks:
        if level := block.get("level"):
            outline = under(outline, level, clean(block["text"]))
        section = tuple(title for _, title in outline)
        rows = []
        for cells in block["rows"] if "rows" in block else [[block["text"]]]:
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
    return Document(path, "docx", lines=tuple(lines), tables=tuple(tables))
