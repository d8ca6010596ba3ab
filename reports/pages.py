"""Self-contained HTML pages from the templates."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from reference_impls.common.text import printable
from reports.listing import changed_lines, highlighted, span_of
from reports.prose import to_html, to_plain
from rules.finding import Table

_NUMBER = re.compile(r"[-−+–]?[\d,.]*\s?(%|초|점|개|배|초 미만)?")
_LONG_CELL = 30


def page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def standalone(panel: str) -> str:
    """An inline picture as a file of its own, with the page's colours."""
    start, _, rest = str(panel).partition(">")
    style = f"<style>{page('colours.css')}{page('plot.css')}svg{{background:var(--paper)}}</style>"
    return f'{start} xmlns="http://www.w3.org/2000/svg">{style}{rest}\n'


def _columns(table: Table) -> list[str]:
    """How each column is set: numbers to the right, short words unbroken."""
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
        "span": span_of,
        "columns": _columns,
        "kind": lambda block: type(block).__name__,
    }
    return environment
