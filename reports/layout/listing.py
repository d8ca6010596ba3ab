"""Source lines and patches, made ready to show."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import PurePosixPath

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.util import ClassNotFound
from rich.cells import cell_len

from reference_impls.common.text import printable
from reports.layout.blocks import Panel
from reports.layout.patches import can_be_copied
from rules.finding import Excerpt


def span_of(excerpt: Excerpt) -> str:
    last = excerpt.first_line + len(excerpt.lines) - 1
    start = f"{excerpt.path}:{excerpt.first_line}"
    return f"{start}–{last}" if last > excerpt.first_line else start


def highlighted(excerpt: Excerpt) -> list[tuple[int, Markup, str | None]]:
    """Each line's number, HTML and annotation. An empty annotation still marks its line."""
    source = "\n".join(printable(line.replace("\n", " ")) for line in excerpt.lines) + "\n"
    lines = highlight(source, _lexer(PurePosixPath(excerpt.path).suffix.lower()), HtmlFormatter(nowrap=True)).split(
        "\n"
    )
    notes, numbers = dict(excerpt.notes), range(excerpt.first_line, excerpt.first_line + len(excerpt.lines))
    return [(number, Markup(line), notes.get(number)) for number, line in zip(numbers, lines, strict=False)]


def changed_lines(diff: str) -> list[str]:
    """Return a patch's lines for a page. If it `can_be_copied`, they still apply."""
    if can_be_copied(diff):
        return [line for line in diff.removesuffix("\n").split("\n") if not line.startswith(("diff --git", "index "))]
    if "\nGIT binary patch\n" in diff:  # of a file in another encoding; a readable copy precedes it as comments
        diff = re.sub(
            r"(?ms)^diff --git(?:(?!^diff --git).)*?^GIT binary patch$.*?(?=^diff --git|^# |\Z)|^# ", "", diff
        )
    lines = diff.removesuffix("\n").split("\n")
    return [printable(line.removesuffix("\r")) for line in lines if not line.startswith(("diff --git", "index ", "\\"))]


def underlined(panel: Panel) -> Iterator[str]:
    """Yield a panel's lines for a format without colours. Carets stand under the marks of the first marked line."""
    first = next((line for line in panel.lines if line.marks), None)
    for line in panel.lines:
        yield printable(line.text)
        if line is first:
            signed = zip(map(printable, line.parts), cycle(" ^"))
            yield "".join(c if c == "\t" else sign * cell_len(c) for part, sign in signed for c in part).rstrip()


@cache
def _lexer(suffix: str) -> Lexer:
    try:
        return get_lexer_for_filename(f"source{suffix}", stripnl=False)
    except ClassNotFound:
        return TextLexer(stripnl=False)
