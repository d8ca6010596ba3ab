"""Where a profiled run spent its time."""

from collections.abc import Sequence

from rules.finding import Finding, Place
from rules.lab import Run
from rules.subject import Subject

_HOT = 0.25


def hot_lines(run: Run) -> list[Place]:
    """Return the hottest line, then the lines that spend much of the time in calls."""
    rows = run.readings.get("profile", [])
    if not rows:
        return []
    callers = sorted((row for row in rows[1:] if row["within"] >= _HOT), key=lambda row: row["within"])
    return [
        Place(rows[0]["path"], rows[0]["line"], f"실행 시간의 {rows[0]['share']:.0%}를 이 줄에서 쓴다"),
        *(Place(row["path"], row["line"], f"호출한 함수까지 합쳐 {row['within']:.0%}를 쓴다") for row in callers[:1]),
    ]


def scans_at(subject: Subject, places: Sequence[Place]) -> list[Finding]:
    """Return the findings of a needless scan that lie at one of these places."""
    hot = {(place.path, place.line) for place in places}
    return [
        scan
        for scan in subject.found("scan-in-loop")
        if hot & {(scan.path, scan.line), *((own.path, own.line) for own in scan.related)}
    ]
