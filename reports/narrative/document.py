"""The order of a report's sections."""

from reference_impls.common.text import quote
from reports.blocks import Document, Section
from reports.narrative.appendix import history_section, points_section, scope_section, skipped_section
from reports.narrative.issues import Review
from reports.narrative.overview import overview
from reports.narrative.patterns import patterns_section, steps_section
from reports.narrative.results import assignment_section, findings_of, has_section
from reports.words import HELD, points


def compose(review: Review) -> Document:
    audit = review.audit
    shared = list(findings_of(review, None))
    sections = [
        overview(review),
        *(
            assignment_section(review, assignment)
            for assignment in audit.assignments
            if has_section(review, assignment)
        ),
        *([Section("저장소 전체", shared, "repository")] if shared else []),
        *patterns_section(review),
        *steps_section(review),
        *history_section(review),
        points_section(review),
        *skipped_section(audit),
        scope_section(audit),
    ]
    name = quote(audit.submission.name)
    return Document(f"{audit.settings.course} 코드 리뷰", name, audit.grade or HELD, points(audit.score), sections)
