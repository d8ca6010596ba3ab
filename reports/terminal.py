"""The short verdict that a command prints when it is done."""

from rich import box
from rich.table import Table
from rich.text import Text

from reports.narrative.issues import Review
from reports.narrative.overview import key_verdict
from reports.prose import to_plain
from reports.record import Audit
from reports.words import HELD, grade_of, named, points


def verdict(audit: Audit) -> Table:
    """Every cell is a `Text`, so that nothing in a submission is read as console markup."""
    review = Review(audit)
    total = " ".join(filter(None, ["종합", audit.grade or HELD, points(audit.score)]))
    table = Table(box=box.SIMPLE_HEAD, caption=Text(to_plain(total), "bold"), caption_justify="right")
    table.add_column("과제", no_wrap=True)
    table.add_column("핵심 판정", overflow="fold")
    table.add_column("점수", justify="right", no_wrap=True)
    table.add_column("등급", no_wrap=True)
    for assignment in audit.assignments:
        cells = (named(assignment), key_verdict(review, assignment), points(assignment.score), grade_of(assignment))
        table.add_row(*(Text(to_plain(cell)) for cell in cells))
    return table
