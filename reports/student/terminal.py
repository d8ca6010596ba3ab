"""The short verdict that a command prints when it is done."""

from rich import box
from rich.table import Table
from rich.text import Text

from reports.layout.prose import to_plain
from reports.record.model import Audit
from reports.student.issues import Review, as_told
from reports.student.overview import key_verdict
from reports.student.words import HELD, grade_of, named, place_of, points
from rules.finding import SEVERITY_NAMES

_LISTED = 10


def verdict(audit: Audit) -> Table:
    """Return the table of verdicts. Every cell is a `Text`, so that users' text is never console markup."""
    review = as_told(audit)
    if not review.audit.assignments:
        return _worst_faults(review)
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


def _worst_faults(review: Review) -> Table:
    """Return what a review without grades found."""
    faults = review.faults()
    caption = f"고칠 것 {len(faults)}건" if faults else "고칠 것을 찾지 못했다"
    table = Table(box=box.SIMPLE_HEAD, caption=Text(caption, "bold"), caption_justify="right")
    table.add_column("심각도", no_wrap=True)
    table.add_column("위치", overflow="fold")
    table.add_column("지적", overflow="fold")
    for issue in faults[:_LISTED]:
        cells = (SEVERITY_NAMES[issue.lead.severity], place_of(issue.lead), issue.title)
        table.add_row(*(Text(to_plain(cell)) for cell in cells))
    return table
