"""The short verdict that a command prints when it is done."""

from collections.abc import Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from reports.layout.prose import to_plain
from reports.record.model import Audit
from reports.student.issues import as_told
from reports.student.overview import key_verdict
from reports.student.words import HELD, grade_of, named, place_of, points
from rules.finding import SEVERITY_NAMES

_LISTED = 10


def verdict(audit: Audit) -> Table:
    """Return the table of verdicts, or of the worst faults for a review without grades."""
    review = as_told(audit)
    if not review.audit.assignments:
        faults = review.faults()
        worst = [(SEVERITY_NAMES[i.lead.severity], place_of(i.lead), i.title) for i in faults[:_LISTED]]
        columns = Column("심각도", no_wrap=True), Column("위치", overflow="fold"), Column("지적", overflow="fold")
        return _table(columns, worst, f"고칠 것 {len(faults)}건" if faults else "고칠 것을 찾지 못했다")
    rows = [(named(a), key_verdict(review, a), points(a.score), grade_of(a)) for a in audit.assignments]
    told = Column("과제", no_wrap=True), Column("핵심 판정", overflow="fold")
    marks = Column("점수", justify="right", no_wrap=True), Column("등급", no_wrap=True)
    return _table([*told, *marks], rows, f"종합 {audit.grade or HELD} {points(audit.score)}")


def failed_steps(audit: Audit) -> list[str]:
    """Return one line on the steps in which the auditor itself failed, with the first error and its log, or none."""
    crashed = [skip for skip in audit.skipped if skip.crashed]
    return [to_plain(f"실패한 단계 {len(crashed)}개. {skip.what}: {skip.reason}") for skip in crashed[:1]]


def _table(columns: Sequence[Column], rows: Sequence[Sequence[str]], caption: str) -> Table:
    """Every cell is a `Text`, so that users' text is never console markup."""
    table = Table(*columns, box=box.SIMPLE_HEAD, caption=Text(to_plain(caption), "bold"), caption_justify="right")
    for cells in rows:
        table.add_row(*(Text(to_plain(cell)) for cell in cells))
    return table
