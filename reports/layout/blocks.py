"""A report as a tree of blocks, so that Markdown and HTML always say the same. Every `str` is prose unless noted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rules.finding import Excerpt, Table

REPORT, APPENDIX = "report.html", "appendix.html"


@dataclass(frozen=True)
class Link:
    """A link to a file in the audit's folder. With `content`, a page holds the file itself."""

    label: str
    path: str
    content: str = ""


@dataclass(frozen=True)
class Paragraph:
    """`label` leads it in bold; `link` is the anchor of the part of the report that tells more."""

    text: str
    label: str = ""
    link: str = ""
    tone: str = ""  # "quiet", "notice" or a severity
    links: Sequence[Link] = ()

    @property
    def lead_in(self) -> str:
        """Its label as it stands before the text: with a colon, unless it is a sentence."""
        return self.label if self.label.endswith(".") or not self.label else f"{self.label}:"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Paragraph]
    ordered: bool = False


@dataclass(frozen=True)
class Grid:
    """A table whose rows lead to anchors."""

    table: Table
    links: Sequence[str]


@dataclass(frozen=True)
class Diff:
    text: str  # verbatim


@dataclass(frozen=True)
class Command:
    """A shell command that runs as it stands, in the place that `where` names."""

    where: str
    text: str  # verbatim
    needs_folder: bool = False  # it is left out of a report that travels without the audit's folder


@dataclass(frozen=True)
class SampleLine:
    """A verbatim line. `marks` are the start and the end of each part in which it differs from its counterpart."""

    text: str
    marks: Sequence[tuple[int, int]] = ()

    @property
    def parts(self) -> list[str]:
        """Its text in pieces, of which every second one is marked."""
        cuts = [0, *(end for mark in self.marks for end in mark), len(self.text)]
        return [self.text[start:end] for start, end in pairwise(cuts)]


@dataclass(frozen=True)
class Panel:
    title: str  # verbatim
    lines: Sequence[SampleLine]


@dataclass(frozen=True)
class Sample:
    """A run on a small input."""

    command: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Picture:
    """`panels` are SVG elements, shown side by side."""

    caption: str
    panels: Sequence[str]


@dataclass(frozen=True)
class Fold:
    summary: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Card:
    """One problem or strength. `tags` stand under its title, or for a `brief` one in its one paragraph."""

    anchor: str
    tone: str
    badge: str
    title: str
    tags: Sequence[str]
    blocks: Sequence[Block]
    brief: bool = False
    evidence: Link | None = None


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    anchor: str = ""
    badge: str = ""


Block = Paragraph | Bullets | Table | Grid | Excerpt | Diff | Command | Sample | Picture | Fold | Card | Section


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    grade: str
    score: str
    sections: Sequence[Section]
    appendix: Sequence[Section] = ()


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield every block, in reading order."""
    for block in blocks:
        yield block
        if isinstance(block, Fold | Card | Section):
            yield from walk(block.blocks)


def to_appendix(label: str, anchor: str) -> Link:
    """Return a link to a section of the appendix."""
    return Link(label, f"{APPENDIX}#{anchor}")
