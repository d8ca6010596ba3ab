"""Markdown, in a file or in a notebook's cell."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.token import Token

from rules.documents.document import Line, Link, Row, Style, Table, split_lines, under

_STYLES: dict[str, Style] = {"fence": "code", "code_block": "code", "table_open": "table", "heading_open": "heading"}
# Editors such as Typora write, and show, a target with spaces in it, which CommonMark takes for plain text.
_SPACED_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\(([^()\n]{1,400}\.\w{2,4})\)")
_DECORATION = re.compile(r"\s*(```|~~~).*|[\s|:=-]*")


class _Verbatim(MarkdownIt):
    """Targets stay as they were written, `file:` ones included: nothing is rendered."""

    def normalizeLink(self, url: str) -> str:
        return url

    def validateLink(self, url: str) -> bool:
        return True


@cache
def _parser() -> MarkdownIt:
    return _Verbatim("commonmark").enable("table")


class Markdown:
    """Gathers lines, tables and links. Headings carry over from one `feed` to the next."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.tables: list[Table] = []
        self.links: list[Link] = []
        self._outline: list[tuple[int, str]] = []

    @property
    def section(self) -> tuple[str, ...]:
        return tuple(title for _, title in self._outline)

    def feed(self, text: str, cell: int | None = None) -> None:
        texts = split_lines(text)
        tokens = _parser().parse("\n".join(texts))
        styles = {at: _STYLES[t.type] for t in tokens if t.type in _STYLES for at in range(*t.map or (0,))}
        headings = {
            token.map[0]: (int(token.tag[1]), _plain(tokens[index + 1]))
            for index, token in enumerate(tokens)
            if token.type == "heading_open" and token.map
        }
        lines = []
        for index, line in enumerate(texts):
            if index in headings:
                self._outline = under(self._outline, *headings[index])
            lines.append(Line(line, index + 1, cell=cell, style=styles.get(index, "prose"), section=self.section))
        self.lines += [line for line in lines if not _DECORATION.fullmatch(line.text)]
        self.tables += _tables(tokens, lines)
        self.links += _links(tokens, lines)


def _plain(inline: Token) -> str:
    return "".join(child.content for child in inline.children or () if child.type in ("text", "code_inline")).strip()


def _tables(tokens: Sequence[Token], lines: Sequence[Line]) -> Iterator[Table]:
    rows: list[Row] = []
    cells: list[str] = []
    at = 0
    for token in tokens:
        if token.type == "tr_open" and token.map:
            cells, at = [], token.map[0]
        elif token.type == "inline":
            cells.append(_plain(token))
        elif token.type == "tr_close":
            rows.append(Row(tuple(cells), lines[at]))
        elif token.type == "table_close":
            yield Table(tuple(rows))
            rows = []


def _links(tokens: Sequence[Token], lines: Sequence[Line]) -> Iterator[Link]:
    for token in tokens:
        if token.map and token.type in ("inline", "html_block"):
            at, end = token.map
            for child in token.children or [token]:
                for offset, target, image in _targets(child):
                    yield Link(target, lines[min(at + offset, end - 1)], image)
                at += child.type in ("softbreak", "hardbreak") or child.content.count("\n")


def _targets(token: Token) -> list[tuple[int, str, bool]]:
    """Each as (lines below the token's first, target, whether it is an image)."""
    if token.type in ("image", "link_open"):
        return [(0, str(token.attrs.get("src") or token.attrs.get("href") or ""), token.type == "image")]
    if token.type == "text":
        return [(0, target, True) for target in _SPACED_IMAGE.findall(token.content)]
    if token.type.startswith("html"):
        tags = _Tags()
        tags.feed(token.content.replace("<![", "<!--["))  # the parser refuses marked sections that it does not know
        return tags.targets
    return []


class _Tags(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[tuple[int, str, bool]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if target := dict(attrs).get({"img": "src", "a": "href"}.get(tag, "")):
            self.targets.append((self.getpos()[0] - 1, target, tag == "img"))
