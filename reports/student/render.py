"""Every file that is made from one audit record."""

from reports.layout.blocks import APPENDIX
from reports.layout.markdown import as_markdown, figure_files
from reports.layout.pages import page
from reports.layout.patches import patch_of, patch_path
from reports.record.model import Audit, dump_audit
from reports.student.document import compose
from reports.student.gradescope import results_json
from reports.student.issues import Review


def render_files(audit: Audit) -> dict[str, bytes]:
    """Return contents by path within the audit's folder. The record comes last, so a saved one implies the rest."""
    review = Review(audit)
    document = compose(review)
    patches = {path: patch_of(f, audit.findings).encode() for f in audit.findings if (path := patch_path(f))}
    return {
        **patches,
        **figure_files(document),
        APPENDIX: page("report.html", document=document, part="appendix").encode(),
        "report.md": as_markdown(document).encode(),
        "report.html": page("report.html", document=document, part="report").encode(),
        "results.json": results_json(review, document),
        "audit.json": dump_audit(audit),
    }


def single_page(audit: Audit) -> str:
    """Return the report and its appendix as one page, for a reader who gets no other file."""
    return page("report.html", document=compose(Review(audit)), part="both")


def single_markdown(audit: Audit) -> str:
    """Return the report and its appendix as one Markdown text, which refers to no other file."""
    return as_markdown(compose(Review(audit)), alone=True)
