"""A report as GitHub Actions shows it: annotations on the lines, and a job summary."""

from collections.abc import Iterator
from dataclasses import replace

from reports.layout.markdown import as_markdown
from reports.layout.prose import to_plain
from reports.record.model import Audit
from reports.student.issues import Issue, as_told
from reports.student.render import compose

_MOST_OF_A_KIND = 10  # GitHub shows no more for one step
_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(audit: Audit) -> Iterator[str]:
    """Yield a workflow command for each fault, the worst first."""
    review = as_told(audit)
    warnings = [issue for issue in review.faults() if issue.lead.severity == "minor"]
    for kind, issues in (("error", serious_faults(audit)), ("warning", warnings)):
        for issue in issues[:_MOST_OF_A_KIND]:
            lead = issue.lead
            # A notebook's line counts within its cell, and would mark the wrong line of the file.
            properties = {"file": lead.path, "line": None if lead.cell else lead.line, "title": review.rule(lead).name}
            listed = ",".join(f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items() if value)
            cell = f"{lead.cell}번 셀 {lead.line}행: " if lead.cell else ""
            yield f"::{kind} {listed}::{(cell + to_plain(issue.title)).translate(_MESSAGE)}"


def serious_faults(audit: Audit) -> list[Issue]:
    return [issue for issue in as_told(audit).faults() if issue.lead.severity in ("critical", "major")]


def job_summary(audit: Audit) -> str:
    """Return the report's first screen, and where the rest is."""
    document = compose(as_told(audit))
    first = as_markdown(replace(document, sections=document.sections[:1], appendix=[]), alone=True)
    return f"{first}\n입력과 수정안이 든 보고서 전체는 이 실행의 `auditor-report` 아티팩트에 있다.\n"
