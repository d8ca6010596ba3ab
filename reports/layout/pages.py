"""Self-contained HTML pages from the templates."""

import base64
import hashlib
import re
from functools import cache
from typing import NamedTuple
from urllib.parse import quote as in_url

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from reference_impls.common.text import printable
from reports.layout.blocks import APPENDIX, REPORT, Link
from reports.layout.listing import changed_lines, highlighted, span_of
from reports.layout.prose import to_html, to_plain
from rules.finding import Table

_NUMBER = re.compile(r"[-−+–]?[\d,.]*\s?(%|초|점|개|배|초 미만)?")
_LONG_CELL = 30


def page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def standalone(panel: str) -> str:
    """Return an inline picture as a file of its own, with the page's colours."""
    start, _, rest = str(panel).partition(">")
    style = f"<style>{page('colours.css')}{page('plot.css')}svg{{background:var(--paper)}}</style>"
    return f'{start} xmlns="http://www.w3.org/2000/svg">{style}{rest}\n'


def _address(link: Link, part: str) -> str:
    """Return a link's `href` in a page of the report, the appendix or both, or nothing if the page cannot reach it."""
    if link.content:
        return "data:text/x-diff;base64," + base64.b64encode(link.content.encode(errors="replace")).decode()
    name, _, anchor = link.path.partition("#")
    if name in (REPORT, APPENDIX):
        return f"{'' if part == 'both' else name}#{in_url(anchor, errors='replace')}"
    return "" if part == "both" else in_url(link.path, errors="replace")


def _verbatim(line: str) -> Markup:
    """Escape a patch's line. A browser would drop a carriage return that is not written as a reference."""
    return Markup(str(escape(line)).replace("\r", "&#13;"))


def _columns(table: Table) -> list[str]:
    """Return how each column is set: numbers to the right, short words unbroken."""
    kinds = []
    for index in range(len(table.headers)):
        cells = [to_plain(row[index]) for row in table.rows if index < len(row)]
        longest = max(map(len, cells), default=0)
        short = "short" if longest <= 12 else "long" if longest > _LONG_CELL else ""
        kinds.append("number" if longest and all(map(_NUMBER.fullmatch, cells)) else short)
    return kinds


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": to_html,
        "plain": to_plain,
        "printable": printable,
        "highlighted": highlighted,
        "changed_lines": changed_lines,
        "address": _address,
        "verbatim": _verbatim,
        "span": span_of,
        "columns": _columns,
        "kind": lambda block: type(block).__name__,
    }
    return environment


class Script(NamedTuple):
    """A page's one inline script, with the digest by which its content security policy admits it."""

    text: Markup
    digest: str


@cache
def script(template: str) -> Script:
    """Return a script from the templates."""
    text = page(template)
    return Script(Markup(text), "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode())
