"""A document as lines, tables and links, whatever its file format."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from rules.finding import Place

Kind = Literal["markdown", "text", "pdf", "docx", "hwp", "notebook"]
Role = Literal["report", "handout", "slides", "other"]
Style = Literal["prose", "heading", "code", "table", "output"]

_TYPESET = str.maketrans("\xa0‐‑−", " ---", "\u200b\ufeff\ufffe\xad\0")
_LONGEST_LINE = 5000  # beyond this it is an embedded picture or data


class Line(NamedTuple):
    """`number` counts within the page of a PDF or the cell of a notebook; in docx and hwp, paragraphs and rows."""

    text: str
    number: int | None
    page: int | None = None
    cell: int | None = None
    style: Style = "prose"
    section: tuple[str, ...] = ()  # the headings above it, outermost first; a heading is in its own section


class Row(NamedTuple):
    cells: tuple[str, ...]
    line: Line


class Table(NamedTuple):
    """The first row is the header."""

    rows: tuple[Row, ...]


class Link(NamedTuple):
    target: str
    line: Line
    image: bool = False


@dataclass(frozen=True)
class Document:
    """`copy_of` names the Markdown or docx file that this one only repeats."""

    path: str
    kind: Kind
    role: Role = "report"
    lines: tuple[Line, ...] = ()
    tables: tuple[Table, ...] = ()
    links: tuple[Link, ...] = ()
    copy_of: str | None = None

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def place(self, line: Line, note: str = "") -> Place:
        return Place(self.path, line.number, note, line.cell, line.page)

    def where(self, line: Line) -> dict[str, Any]:
        """The fields that put a `Finding` on this line."""
        return {"path": self.path, "line": line.number, "page": line.page, "cell": line.cell}


def clean(text: str) -> str:
    """Text in NFC, without the spaces, hyphens and ligatures that typesetting puts in."""
    text = re.sub("[\ufb00-\ufb06]", lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text.translate(_TYPESET)).rstrip()


def split_lines(text: str) -> list[str]:
    """Lines as an editor counts them: a form feed or a line separator starts none."""
    return [clean(line[:_LONGEST_LINE]) for line in re.split(r"\r\n?|\n", text)]


def under(outline: list[tuple[int, str]], level: int, title: str) -> list[tuple[int, str]]:
    """The open headings after one more heading."""
    return [*(heading for heading in outline if heading[0] < level), (level, title)]
