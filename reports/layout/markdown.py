"""A document as GitHub-flavoured Markdown, with its pictures as SVG files beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import quote as in_url

from reference_impls.common.text import printable, quote
from reports.layout.blocks import (
    Block,
    Bullets,
    Card,
    Command,
    Diff,
    Document,
    Fold,
    Grid,
    Paragraph,
    Picture,
    Sample,
    Section,
    walk,
)
from reports.layout.listing import changed_lines, span_of, underlined
from reports.layout.pages import standalone
from reports.layout.patches import can_be_copied
from reports.layout.prose import to_html, to_markdown, to_plain
from rules.finding import SEVERITY_NAMES, Excerpt, Table

_LANGUAGES = {".py": "python", ".pyx": "cython", ".java": "java", ".c": "c", ".cpp": "cpp", ".cc": "cpp"}


def as_markdown(document: Document, alone: bool = False) -> str:
    """Return the report. If it travels `alone`, it holds its appendix and refers to no other file."""
    subtitle = to_markdown(document.subtitle)
    if grade := " · ".join(filter(None, [document.grade, document.score])):
        subtitle += f" — 종합 **{to_markdown(grade)}**"
    sections = [*document.sections, *document.appendix] if alone else document.sections
    body = _Writer(document, alone).blocks(sections, 2)
    return "\n\n".join([f"# {to_markdown(document.title)}", subtitle, *body]) + "\n"


def figure_files(document: Document) -> dict[str, bytes]:
    """Return the pictures that the Markdown refers to."""
    return {path: standalone(panel).encode() for panel, path in _Writer(document, False).paths.items()}


class _Writer:
    def __init__(self, document: Document, alone: bool) -> None:
        panels = (panel for block in walk(document.sections) if isinstance(block, Picture) for panel in block.panels)
        self.paths = {panel: f"figures/{index}.svg" for index, panel in enumerate(dict.fromkeys(panels), 1)}
        self._alone = alone

    def blocks(self, blocks: Iterable[Block], level: int) -> Iterator[str]:
        for block in blocks:
            match block:
                case Section():
                    title = f"{block.title} ({block.badge})" if block.badge else block.title
                    yield f"{'#' * level} {to_markdown(title)}"
                    yield from self.blocks(block.blocks, level + 1)
                case Card():
                    yield from self._card(block, level)
                case Fold():
                    yield f"<details><summary>{to_html(block.summary)}</summary>"
                    yield from self.blocks(block.blocks, level)
                    yield "</details>"
                case Picture() if not self._alone:
                    yield " ".join(f"![그림]({self.paths[panel]})" for panel in block.panels)
                    yield to_markdown(block.caption)
                case Command() if not (self._alone and block.needs_folder):
                    yield f"{to_markdown(block.where)}:\n\n{_fenced([printable(block.text)], 'sh')}"
                case Paragraph():
                    yield f"> {self._line(block)}" if block.tone == "notice" else self._line(block)
                case Bullets():
                    items = enumerate(map(self._line, block.items), 1)
                    yield "\n".join(f"{n}. {item}" if block.ordered else f"- {item}" for n, item in items)
                case Table() | Grid() | Excerpt() | Sample() | Diff():
                    yield _exhibit(block)

    def _card(self, card: Card, level: int) -> Iterator[str]:
        tags = to_markdown(" · ".join(card.tags))
        if card.brief:
            # The section's heading already says that its entries are minor faults or notes.
            badge = "" if card.badge in (SEVERITY_NAMES["minor"], SEVERITY_NAMES["note"]) else f"[{card.badge}] "
            title = f"**{badge}{to_markdown(card.title)}**" if card.blocks else badge + to_markdown(card.title)
            lines = [self._line(block) for block in card.blocks if isinstance(block, Paragraph)]
            yield " ".join(filter(None, [f"- {title}", tags and f"({tags})", *lines]))
        else:
            yield f"{'#' * level} [{card.badge}] {to_markdown(card.title)}"
            yield from filter(None, [tags, *self.blocks(card.blocks, level + 1)])

    def _line(self, paragraph: Paragraph) -> str:
        parts = [paragraph.label and f"**{to_markdown(paragraph.lead_in)}**", to_markdown(paragraph.text)]
        if not self._alone:
            parts += [
                f"[{to_markdown(link.label)}]({in_url(link.path, '/#', errors='replace')})" for link in paragraph.links
            ]
        return " ".join(filter(None, parts))


def _exhibit(block: Table | Grid | Excerpt | Sample | Diff) -> str:
    match block:
        case Table():
            return _table(block)
        case Grid():
            return _table(block.table)
        case Excerpt():
            return _excerpt(block)
        case Sample():
            panels = (line for panel in block.panels for line in (f"[{panel.title}]", *underlined(panel)))
            return _fenced(map(printable, ["[명령]", block.command, *panels]), "text")
        case Diff():
            return _fenced(changed_lines(block.text), "diff" if can_be_copied(block.text) else "text")


def _table(table: Table) -> str:
    head, *rows = ([to_markdown(cell, in_table=True) for cell in row] for row in (table.headers, *table.rows))
    text = "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
    return f"{to_markdown(table.caption)}\n\n{text}" if table.caption else text


def _excerpt(excerpt: Excerpt) -> str:
    language = _LANGUAGES.get(PurePosixPath(excerpt.path).suffix.lower(), "text")
    mark = {"python": "# ", "cython": "# ", "text": ""}.get(language, "// ")
    notes, width, lines = dict(excerpt.notes), len(str(excerpt.first_line + len(excerpt.lines))), []
    for number, line in enumerate(excerpt.lines, excerpt.first_line):
        lines.append(f"{number:>{width}}  {printable(line)}".rstrip())
        if note := notes.get(number):
            lines.append(f"{'':{width}}  {printable(line[: len(line) - len(line.lstrip())])}{mark}↑ {to_plain(note)}")
    return f"{quote(span_of(excerpt), 300)}\n\n{_fenced(lines, language)}"


def _fenced(lines: Iterable[str], language: str) -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
