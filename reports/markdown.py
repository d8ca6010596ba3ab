"""A document as GitHub-flavoured Markdown, with its pictures as SVG files beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from reference_impls.common.text import printable, quote
from reports.blocks import Block, Bullets, Card, Diff, Document, Fold, Grid, Paragraph, Picture, Section, walk
from reports.listing import changed_lines, span_of
from reports.pages import standalone
from reports.prose import to_html, to_markdown, to_plain
from rules.finding import Excerpt, Table

_LANGUAGES = {".py": "python", ".pyx": "cython", ".java": "java", ".c": "c", ".cpp": "cpp", ".cc": "cpp"}


def as_markdown(document: Document) -> str:
    writer = _Writer(document)
    grade = " · ".join(filter(None, [document.grade, document.score]))
    head = [f"# {to_markdown(document.title)}", f"{to_markdown(document.subtitle)} — 종합 **{to_markdown(grade)}**"]
    return "\n\n".join([*head, *writer.blocks(document.sections, 2)]) + "\n"


def figure_files(document: Document) -> dict[str, bytes]:
    """The pictures that the Markdown refers to."""
    return {path: standalone(panel).encode() for panel, path in _Writer(document).paths.items()}


class _Writer:
    def __init__(self, document: Document) -> None:
        panels = (panel for block in walk(document.sections) if isinstance(block, Picture) for panel in block.panels)
        self.paths = {panel: f"figures/{index}.svg" for index, panel in enumerate(dict.fromkeys(panels), 1)}

    def blocks(self, blocks: Iterable[Block], level: int) -> Iterator[str]:
        for block in blocks:
            match block:
                case Section():
                    yield f"{'#' * level} {to_markdown(block.title + f' ({block.badge})' * bool(block.badge))}"
                    yield from self.blocks(block.blocks, level + 1)
                case Card():
                    yield from self._card(block, level)
                case Fold():
                    yield from _details(block.summary, self.blocks(block.blocks, level))
                case Picture():
                    yield " ".join(f"![그림]({self.paths[panel]})" for panel in block.panels)
                    yield to_markdown(block.caption)
                case _:
                    yield _leaf(block)

    def _card(self, card: Card, level: int) -> Iterator[str]:
        body = [*filter(None, [to_markdown(" · ".join(card.tags))]), *self.blocks(card.blocks, level + 1)]
        badge = f"[{card.badge}] " * bool(card.badge)
        if card.folded:
            yield from _details(badge + card.title, body)
        else:
            yield from (f"{'#' * level} {badge}{to_markdown(card.title)}", *body)


def _details(summary: str, body: Iterable[str]) -> list[str]:
    return [f"<details><summary>{to_html(summary)}</summary>", *body, "</details>"]


def _leaf(block: Paragraph | Bullets | Table | Grid | Excerpt | Diff) -> str:
    match block:
        case Paragraph():
            return "> " * (block.tone == "notice") + _line(block)
        case Bullets():
            return "\n".join(
                f"{f'{n}.' if block.ordered else '-'} {_line(item)}" for n, item in enumerate(block.items, 1)
            )
        case Table() | Grid():
            return _table(block if isinstance(block, Table) else block.table)
        case Excerpt():
            return _excerpt(block)
        case Diff():
            return _fenced(changed_lines(block.text), "diff")


def _line(paragraph: Paragraph) -> str:
    label = paragraph.label + ":" * (not paragraph.label.endswith("."))
    return f"**{to_markdown(label)}** " * bool(paragraph.label) + to_markdown(paragraph.text)


def _table(table: Table) -> str:
    head, *rows = ([to_markdown(cell, in_table=True) for cell in row] for row in (table.headers, *table.rows))
    lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
    return f"{to_markdown(table.caption)}\n\n" * bool(table.caption) + "\n".join(lines)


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
