"""A document as plain text, for a reader who gets one file and opens it in an editor."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from reference_impls.common.text import printable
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
    Sample,
    Section,
)
from reports.layout.listing import changed_lines, span_of, underlined
from reports.layout.prose import sentences, to_plain
from rules.finding import Excerpt, Table

_MARGIN = "    "


def as_plain(document: Document) -> str:
    """Return the report and its appendix, without pictures. Each sentence has a line, since editors seldom wrap."""
    head = [f"{to_plain(document.title)}: {to_plain(document.subtitle)}"]
    if grade := " · ".join(filter(None, [document.grade, document.score])):
        head.append(f"종합 {to_plain(grade)}")
    return "\n\n".join(["\n".join(head), *plain_blocks([*document.sections, *document.appendix])]) + "\n"


def plain_blocks(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield each block as text. Pictures, and commands that need the audit's folder, are left out."""
    for block in blocks:
        match block:
            case Section():
                title = f"{block.title} ({block.badge})" if block.badge else block.title
                yield f"{'─' * 40}\n{to_plain(title)}\n{'─' * 40}"
                yield from plain_blocks(block.blocks)
            case Card():
                yield f"■ [{block.badge}] {to_plain(block.title)}\n  {to_plain(' · '.join(block.tags))}".rstrip()
                yield from (indent(text, "  ") for text in plain_blocks(block.blocks))
            case Fold():
                yield to_plain(block.summary)
                yield from plain_blocks(block.blocks)
            case Paragraph():
                yield _paragraph(block)
            case Bullets():
                items = enumerate((_paragraph(item).replace("\n", "\n   ") for item in block.items), 1)
                yield "\n".join(f"{number}. {item}" if block.ordered else f" · {item}" for number, item in items)
            case Command() if not block.needs_folder:
                yield _exhibit(f"{to_plain(block.where)}:", [block.text])
            case Table() | Grid():
                yield _table(block.table if isinstance(block, Grid) else block)
            case Excerpt():
                yield _exhibit(printable(span_of(block)), _numbered(block))
            case Sample():
                yield _exhibit("명령:", [block.command])
                yield from (_exhibit(f"{printable(panel.title)}:", underlined(panel)) for panel in block.panels)
            case Diff():
                yield _exhibit("수정안:", changed_lines(block.text))


def _paragraph(paragraph: Paragraph) -> str:
    text = "\n".join(map(to_plain, sentences(paragraph.text)))
    return f"{to_plain(paragraph.lead_in)} {text}".strip()


def _exhibit(title: str, lines: Iterable[str]) -> str:
    return title + "\n" + indent(printable("\n".join(lines)), _MARGIN).rstrip("\n")


def _numbered(excerpt: Excerpt) -> Iterator[str]:
    notes = dict(excerpt.notes)
    for number, line in enumerate(excerpt.lines, excerpt.first_line):
        yield f"{number:>4}  {line}" + (f"    ← {to_plain(notes[number])}" if notes.get(number) else "")


def _table(table: Table) -> str:
    """Give each cell its heading, since columns of Korean text line up in few fonts."""
    lines = [to_plain(table.caption)] if table.caption else []
    for first, *cells in filter(None, table.rows):
        lines.append(f" · {to_plain(first)}")
        named = zip(table.headers[1:], cells, strict=False)
        lines += [f"{_MARGIN}{to_plain(heading)}: {to_plain(cell)}" for heading, cell in named if cell]
    return "\n".join(lines)
