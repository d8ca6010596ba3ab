"""Addresses between a report, its appendix and its patches."""

from reports.layout.blocks import APPENDIX, Link
from reports.layout.patches import patch_of, patch_path
from reports.student.issues import Issue, Review
from rules.finding import Finding


def to_appendix(label: str, anchor: str) -> Link:
    """Return a link to a section of the appendix."""
    return Link(label, f"{APPENDIX}#{anchor}")


def evidence_anchor(issue: Issue) -> str:
    """Return the anchor of an issue in the appendix. In the report it is the id of the issue's lead."""
    return f"evidence-{issue.lead.id}"


def patch_links(review: Review, finding: Finding) -> list[Link]:
    """Return a link to the finding's patch, if one is saved."""
    path = patch_path(finding)
    return [Link("패치 파일", path, patch_of(finding, review.audit.findings))] if path else []
