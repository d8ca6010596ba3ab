"""`results.json` as a Gradescope autograder writes it."""

import json

from reports.grading.grade import FULL, is_wrong, was_set
from reports.layout.blocks import Document, Paragraph
from reports.layout.plain import plain_blocks
from reports.layout.prose import to_plain
from reports.record.model import AssignmentResult
from reports.student.issues import Review
from reports.student.overview import key_verdict
from reports.student.words import grade_of, named


def results_json(review: Review, document: Document) -> bytes:
    """A test for each assignment, worth its share of 100 points. Output is plain text, so student text stays text."""
    audit = review.audit
    assignments = [assignment for assignment in audit.assignments if was_set(assignment)]
    weights = sum(assignment.weight for assignment in assignments)
    tests = [_test(review, document, assignment, assignment.weight / weights) for assignment in assignments]
    summary = plain_blocks(block for block in document.sections[0].blocks if isinstance(block, Paragraph))
    settled = round(sum((a.score or 0) * a.weight / weights for a in assignments), 2)
    results = {"score": settled, "output": "\n\n".join(summary), "output_format": "text", "tests": tests}
    return (json.dumps(results, ensure_ascii=False, indent=1) + "\n").encode()


def unaudited_json(reason: str) -> bytes:
    """Say why an upload could not be opened. As for a held grade, the 0 that the format needs is not shown."""
    test = {"name": "제출물 열기", "output": to_plain(reason), "output_format": "text", "visibility": "after_published"}
    output = f"제출물을 열지 못해 채점하지 않았다. {to_plain(reason)}"
    results = {"score": 0, "output": output, "output_format": "text", "tests": [test]}
    return (json.dumps(results, ensure_ascii=False, indent=1) + "\n").encode()


def _test(review: Review, document: Document, assignment: AssignmentResult, share: float) -> dict[str, object]:
    sections = (section for section in document.sections if section.anchor == f"assignment-{assignment.id}")
    told = plain_blocks(block for section in sections for block in section.blocks)
    test: dict[str, object] = {
        "name": to_plain(f"{named(assignment)} ({grade_of(assignment)})"),
        "output": "\n\n".join([to_plain(key_verdict(review, assignment)), *told]),
        "output_format": "text",
    }
    if assignment.score is None:
        # The format has no "no grade". A test that is not shown yet keeps the partial total from the student too.
        return test | {"visibility": "after_published"}
    passed = assignment.status != "absent" and not is_wrong(assignment)
    return test | {
        "score": round(assignment.score * share, 2),
        "max_score": round(FULL * share, 2),
        "status": "passed" if passed else "failed",
    }
