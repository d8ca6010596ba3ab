"""A document cut into short statements, each of which can report one score: table cells and parts of sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rules.documents.claims.measures import NUMBER
from rules.documents.document import Document, Line, Row, Table

_LONGEST = 600  # characters; a longer line is a dump or a paragraph, of which the start is read
_MARKUP = re.compile(r"!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|</?[a-z][^<>]*>|https?://\S+|[*`${}\[\]]|^\s*(?:>|\d+[.)] )")
_OUT_OF = re.compile(r"(\d+) ?개? ?중에?서? ?(\d+) ?개?")
_SENTENCE_END = re.compile(r"(?<=[a-z가-힣%)])[.;!] ")


@dataclass(frozen=True)
class Statement:
    """In a table, `text` is one cell, `column` its heading, and `row` the row's other cells under their headings."""

    text: str
    line: Line
    index: int  # of the line, or of the table's first line, among the document's lines
    column: str | None = None
    row: tuple[tuple[str, str], ...] = ()


def plain(text: str) -> str:
    """Lower-case text without markup, and with `346개 중 323개` as a fraction."""
    bare = _MARKUP.sub(lambda match: "" if len(match[0]) == 1 else " ", text[:_LONGEST].lower().replace("\\_", "_"))
    return _OUT_OF.sub(r"\2/\1", " ".join(bare.split()))


def statements(document: Document) -> Iterator[Statement]:
    """The statements that hold a digit. A notebook's code is not a statement; what it printed is."""
    indices = {id(line): index for index, line in enumerate(document.lines)}
    indices_by_value = {line: index for index, line in enumerate(document.lines)}
    tabled = set()
    for table in (*document.tables, *_aligned(document.lines)):
        first = table.rows[0].line
        yield from _cells(table, indices.get(id(first), indices_by_value.get(first, 0)))
        tabled |= {row.line for row in table.rows}
    for index, line in enumerate(document.lines):
        if line not in tabled and not (document.kind == "notebook" and line.style == "code"):
            parts = _SENTENCE_END.split(plain(line.text))
            yield from (Statement(part, line, index) for part in parts if re.search(r"\d", part))


def _cells(table: Table, index: int) -> Iterator[Statement]:
    headings = [plain(cell) for cell in table.rows[0].cells]
    for row in table.rows[1:]:
        pairs = list(zip(headings, map(plain, row.cells), strict=False))
        for position, (heading, cell) in enumerate(pairs):
            if NUMBER.match(cell):
                # In a table of scores by setting, the corner names what the headings are values of.
                column = f"{headings[0]} = {heading}" if position and NUMBER.fullmatch(heading) else heading
                yield Statement(cell, row.line, index, column, (*pairs[:position], *pairs[position + 1 :]))


def _aligned(lines: Sequence[Line]) -> Iterator[Table]:
    """Tables that are only spaced text, as in a PDF: a line of words, then lines of one label and as many numbers."""
    rows: list[Row] = []
    for line in lines:
        text = "" if line.style == "table" else plain(line.text)
        words = tuple(word for word in text.split() if word != "|")
        numeric = len(words) > 1 and not NUMBER.match(words[0]) and all(map(NUMBER.fullmatch, words[1:]))
        if numeric and len(rows) == 1 and len(rows[0].cells) == len(words) - 1 > 1:
            rows[0] = Row(("", *rows[0].cells), rows[0].line)
        if numeric and rows and len(rows[0].cells) == len(words):
            rows.append(Row(words, line))
            continue
        if len(rows) > 1:
            yield Table(tuple(rows))
        rows = [] if any(map(NUMBER.fullmatch, words)) else [Row(words, line)]
    if len(rows) > 1:
        yield Table(tuple(rows))
