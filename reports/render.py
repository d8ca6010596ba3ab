"""Every file that is made from one audit record."""

from reports.gradescope import results_json
from reports.markdown import as_markdown, figure_files
from reports.narrative.cards import patch_path
from reports.narrative.document import compose
from reports.narrative.issues import Review
from reports.pages import page
from reports.record import Audit, dump_audit


def render_files(audit: Audit) -> dict[str, bytes]:
    """Contents by path within the audit's folder. The record comes last, so that a saved one implies the rest."""
    review = Review(audit)
    document = compose(review)
    patches = {
        path: finding.fix.diff.encode() for finding in audit.findings if finding.fix and (path := patch_path(finding))
    }
    return {
        **patches,
        **figure_files(document),
        "report.md": as_markdown(document).encode(),
        "report.html": page("report.html", document=document).encode(),
        "results.json": results_json(review, document),
        "audit.json": dump_audit(audit),
    }
